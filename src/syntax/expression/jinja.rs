//! Jinja, as Ansible uses it in values. What cannot be parsed is unknown.

use std::ops::Range;

use super::{Expr, For, Kind, Step};
use crate::model::{Span, Text, Written};
use crate::syntax::Value;

/// How many expressions may nest or follow each other in a chain.
const MAX_DEPTH: usize = 64;
/// Loosest first. Each is given with the function that it becomes.
const OPERATORS: [&[(&str, &str)]; 4] = [
    &[("or", "or")],
    &[("and", "and")],
    &[("==", "=="), ("!=", "!="), ("<=", "<="), (">=", ">="), ("<", "<"), (">", ">"), ("in", "in")],
    &[("~", "+"), ("+", "+"), ("*", "*"), ("/", "/")],
];
const COMPARISONS: usize = 2;

/// A string with `{{ … }}` and `{% … %}` in it.
pub fn template(text: &Text) -> Expr {
    let mut parser = Parser { text, at: 0, depth: 0 };
    match parser.parts() {
        Some(Expr { kind: kind @ Kind::Template(_), .. }) if parser.rest().is_empty() => {
            Expr { kind, span: text.origin.span }
        }
        Some(parsed) if parser.rest().is_empty() => parsed,
        _ => Expr { kind: Kind::Unknown, span: text.origin.span },
    }
}

struct Parser<'a> {
    text: &'a Text,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Text and tags, up to a tag that continues or ends a statement.
    fn parts(&mut self) -> Option<Expr> {
        let (start, mut parts) = (self.at, Vec::new());
        while !self.rest().is_empty() {
            let rest = self.rest();
            let opens = |at: &usize| rest[at + 1..].starts_with(['{', '%']);
            let length = rest.match_indices('{').map(|(at, _)| at).find(opens);
            let length = length.unwrap_or(rest.len());
            // The line break after a folded scalar does not turn a list into a string.
            if length > 0 && rest != "\n" {
                parts.push(Expr::string(self.text.text_of(self.at..self.at + length)));
            }
            self.at += length;

            let tag = self.at;
            if self.eat("{{") {
                parts.push(self.interpolation(tag)?);
            } else if self.open("if") {
                parts.push(self.nested(|parser| parser.branches(tag))?);
            } else if self.open("for") {
                parts.push(self.nested(|parser| parser.repetition(tag))?);
            } else {
                break;
            }
        }
        Some(Expr::template(parts, self.span(start..self.at)))
    }

    fn interpolation(&mut self, start: usize) -> Option<Expr> {
        self.eat("-");
        let inside = self.at;
        if let Some(parsed) = self.expr()
            && self.close("}}").is_some()
        {
            return Some(parsed);
        }

        self.at = inside;
        self.at += self.rest().find("}}")? + 2;
        Some(self.made(Kind::Unknown, start))
    }

    fn branches(&mut self, start: usize) -> Option<Expr> {
        let test = self.expr()?;
        self.close("%}")?;
        let then = self.parts()?;

        let otherwise = if self.open("elif") {
            self.nested(|parser| parser.branches(start))?
        } else {
            if self.open("else") {
                self.close("%}")?;
            }
            let otherwise = self.parts()?;
            self.open("endif").then_some(())?;
            self.close("%}")?;
            otherwise
        };
        Some(self.made(Kind::If(Box::new([test, then, otherwise])), start))
    }

    fn repetition(&mut self, start: usize) -> Option<Expr> {
        let value_name = self.word()?.to_owned();
        self.expect("in")?;
        let collection = self.binary(0)?;
        self.close("%}")?;
        let value = self.parts()?;
        self.open("endfor").then_some(())?;
        self.close("%}")?;

        let each = For { key_name: None, value_name, collection, key: None, value, filter: None };
        Some(Expr::repeated(each, self.span(start..self.at)))
    }

    fn expr(&mut self) -> Option<Expr> {
        self.nested(|parser| {
            let start = parser.next_token();
            let value = parser.binary(0)?;
            if !parser.eat("if") {
                return Some(value);
            }

            let test = parser.binary(0)?;
            let nothing = Expr::string(Text::known("", value.span));
            let otherwise = if parser.eat("else") { parser.expr()? } else { nothing };
            Some(parser.made(Kind::If(Box::new([test, value, otherwise])), start))
        })
    }

    fn binary(&mut self, level: usize) -> Option<Expr> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.postfix();
        };
        let start = self.next_token();
        if level == COMPARISONS && self.eat("not") {
            let operand = self.nested(|parser| parser.binary(level))?;
            return Some(self.call("!", vec![operand], start));
        }

        let mut left = self.binary(level + 1)?;
        for _ in 0..MAX_DEPTH {
            let is_negated = level == COMPARISONS && self.eat("not");
            let Some((_, function)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) else {
                return Some(left);
            };
            let right = self.binary(level + 1)?;
            left = self.call(function, vec![left, right], start);
            if is_negated {
                left = self.call("!", vec![left], start);
            }
        }
        None
    }

    /// A value with its attributes, indexes, filters and tests.
    fn postfix(&mut self) -> Option<Expr> {
        let start = self.next_token();
        let mut value = self.primary()?;
        for _ in 0..MAX_DEPTH {
            value = if self.eat(".") {
                let name = self.word()?;
                if self.eat("(") {
                    self.filter(name, value, true, start)?
                } else {
                    self.indexed(
                        value,
                        Expr::string(Text::known(name, self.text.origin.span)),
                        start,
                    )
                }
            } else if self.eat("[") {
                let index = self.expr()?;
                self.expect("]")?;
                self.indexed(value, index, start)
            } else if self.eat("|") {
                let mut name = self.word()?;
                while self.eat(".") {
                    name = self.word()?;
                }
                let has_arguments = self.eat("(");
                self.filter(name, value, has_arguments, start)?
            } else if self.eat("is") {
                let is_negated = self.eat("not");
                let name = format!("is {}", self.word()?);
                let has_arguments = self.eat("(");
                let test = self.filter(&name, value, has_arguments, start)?;
                if is_negated { self.call("!", vec![test], start) } else { test }
            } else {
                return Some(value);
            };
        }
        None
    }

    fn filter(&mut self, name: &str, value: Expr, has_more: bool, start: usize) -> Option<Expr> {
        let mut arguments = vec![value];
        if has_more {
            arguments.extend(self.sequence(")", Self::argument)?);
        }

        if name == "ternary" {
            arguments.truncate(3);
            return Some(self.made(Kind::If(Box::new(arguments.try_into().ok()?)), start));
        }
        Some(self.call(name, arguments, start))
    }

    /// An argument's name is dropped.
    fn argument(&mut self) -> Option<Expr> {
        let value = self.expr()?;
        if self.eat("=") { self.expr() } else { Some(value) }
    }

    fn primary(&mut self) -> Option<Expr> {
        let start = self.next_token();
        if let Some(quote) = self.rest().chars().next().filter(|first| matches!(first, '"' | '\''))
        {
            let end = start + 1 + self.rest()[1..].find(quote)?;
            self.at = end + 1;
            let origin = self.text.origin_of(start..self.at);
            return Some(Expr::string(self.text.slice(start + 1..end).with_origin(origin)));
        }

        let kind = if self.eat("(") {
            let inner = self.expr()?;
            self.expect(")")?;
            return Some(inner);
        } else if self.eat("[") {
            Kind::List(self.sequence("]", Self::expr)?)
        } else if self.eat("{") {
            Kind::Map(self.sequence("}", |parser| {
                let key = parser.expr()?;
                parser.expect(":")?;
                Some((key, parser.expr()?))
            })?)
        } else {
            let word = self.word()?;
            let written = self.text.text_of(start..self.at);
            match word.to_ascii_lowercase().as_str() {
                "none" | "omit" => Kind::Literal(Value::Null(written.origin).into()),
                "true" | "false" => Kind::Literal(written.into()),
                _ if word.starts_with(|first: char| first.is_ascii_digit()) => {
                    Kind::Literal(written.into())
                }
                // Ansible's `lookup` is not Terraform's.
                "lookup" if self.eat("(") => {
                    Kind::Call("plugin".to_owned(), self.sequence(")", Self::argument)?)
                }
                _ if self.eat("(") => Kind::Call(word.into(), self.sequence(")", Self::argument)?),
                _ => Kind::Name(word.to_owned()),
            }
        };
        Some(self.made(kind, start))
    }

    fn sequence<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            self.eat(",");
        }
        Some(items)
    }

    fn indexed(&self, value: Expr, key: Expr, start: usize) -> Expr {
        let (base, mut steps) = match value.kind {
            Kind::Path(base, steps) => (base, steps),
            _ => (Box::new(value), Vec::new()),
        };
        steps.push(Step::Key(key));
        self.made(Kind::Path(base, steps), start)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Option<Expr>) -> Option<Expr> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Passes `{% keyword`, or nothing.
    fn open(&mut self, keyword: &str) -> bool {
        let start = self.at;
        let is_found = (self.eat("{%-") || self.eat("{%")) && self.eat(keyword);
        if !is_found {
            self.at = start;
        }
        is_found
    }

    fn close(&mut self, end: &str) -> Option<()> {
        self.eat("-");
        self.expect(end)
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    /// Passes `token` if it comes next, and is not just the start of a longer word.
    fn eat(&mut self, token: &str) -> bool {
        let Some(after) = self.rest().trim_start().strip_prefix(token) else {
            return false;
        };
        if token.ends_with(is_word) && after.starts_with(is_word) {
            return false;
        }
        self.at = self.text.len() - after.len();
        true
    }

    fn word(&mut self) -> Option<&'a str> {
        self.next_token();
        let rest = self.rest();
        let word = &rest[..rest.len() - rest.trim_start_matches(is_word).len()];
        self.at += word.len();
        (!word.is_empty()).then_some(word)
    }

    /// Passes white space, and gives the offset after it.
    fn next_token(&mut self) -> usize {
        self.at = self.text.len() - self.rest().trim_start().len();
        self.at
    }

    fn rest(&self) -> &'a str {
        &self.text.as_str()[self.at..]
    }

    fn call(&self, name: &str, arguments: Vec<Expr>, start: usize) -> Expr {
        self.made(Kind::Call(name.to_owned(), arguments), start)
    }

    fn made(&self, kind: Kind, start: usize) -> Expr {
        Expr { kind, span: self.span(start..self.at) }
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.text.span_of(range)
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
