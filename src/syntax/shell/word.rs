//! The parts of a word: quotes, escapes and expansions.

use std::ops::Range;
use std::rc::Rc;

use super::ast::{Operator, Parameter, Part, Select, Statement, Word, keys_name};
use super::compound::closing_parenthesis;
use super::{Parser, ends_word, unescaped};
use crate::model::Text;

/// A longer `{a,b,…}` stays as it is written.
const MAX_BRACE_ITEMS: usize = 64;
const MAX_QUALIFIERS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Double,
    Heredoc { expands: bool, strips_tabs: bool },
}

/// The length of the parameter's name that `text` starts with.
pub fn name_length(text: &[u8], is_braced: bool) -> usize {
    let run = |belongs: fn(&u8) -> bool| text.iter().take_while(|byte| belongs(byte)).count();
    match text.first() {
        Some(b'0'..=b'9') if is_braced => run(u8::is_ascii_digit),
        Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
        _ => run(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'),
    }
}

/// `a{b,c}` as two words, where the word is all literal.
pub fn with_braces_expanded(word: Word) -> Vec<Word> {
    let [Part::Literal { text, is_quoted: false }] = word.as_slice() else {
        return vec![word];
    };

    let braces = text.find('{').zip(text.find('}'));
    let Some((open, close)) = braces.filter(|(open, close)| open < close) else {
        return vec![word];
    };

    let items = text.slice(open + 1..close).split(',');
    if !(2..=MAX_BRACE_ITEMS).contains(&items.len()) {
        return vec![word];
    }

    let expand = |item: &Text| {
        let mut whole = text.slice(0..open);
        whole.push(item);
        whole.push(&text.slice(close + 1..text.len()));
        vec![Part::Literal { text: Rc::new(whole), is_quoted: false }]
    };

    items.iter().map(expand).collect()
}

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Word {
        self.parts(Quoting::None, ends_word)
    }

    /// Reads up to a byte that `stops`, unless quotes or an expansion hold it.
    pub(super) fn parts(&mut self, quoting: Quoting, mut stops: impl FnMut(u8) -> bool) -> Word {
        let is_quoted = quoting != Quoting::None;
        let (start, mut from, mut word) = (self.at, self.at, Vec::new());
        while let Some(byte) = self.rest().first() {
            let before = self.at;
            let special = match self.rest() {
                [b'\t', ..] if self.starts_stripped_line(quoting) => {
                    self.dropped(self.rest().iter().take_while(|byte| **byte == b'\t').count())
                }
                _ if matches!(quoting, Quoting::Heredoc { expands: false, .. }) => None,
                [b'\\', b'\n', ..] => self.dropped(2),
                [b'\\', b'\r', b'\n', ..] => self.dropped(3),
                [b'\\', next, ..]
                    if !is_quoted
                        || b"$`\\".contains(next)
                        || (*next == b'"' && quoting == Quoting::Double) =>
                {
                    self.push_literal(&mut word, from..before, is_quoted);
                    from = before + 1;
                    self.at = before + 2;
                    continue;
                }
                [b'<' | b'>', b'(', ..] if !is_quoted && before == start => {
                    self.at += 2;
                    let body = self.enclosed(before);
                    Some(vec![Part::Process { body, written: self.since(before) }])
                }
                // The group of a pattern, as in `@(a|b)`.
                [b'@' | b'?' | b'*' | b'+' | b'!', b'(', group @ ..]
                    if let Some(end) =
                        closing_parenthesis(group).filter(|end| !is_quoted && *end > 0) =>
                {
                    self.at += end + 3;
                    continue;
                }
                // Zsh's qualifiers of a pattern, as in `*.txt(N)`.
                [b'(', group @ ..]
                    if !is_quoted
                        && self.text.as_bytes()[from..before]
                            .iter()
                            .rev()
                            .take(MAX_QUALIFIERS)
                            .any(|byte| *byte == b'*')
                        && let Some(end) = closing_parenthesis(group)
                            .filter(|end| (1..=MAX_QUALIFIERS).contains(end)) =>
                {
                    self.at += end + 2;
                    continue;
                }
                _ if stops(*byte) => break,
                [b'$' | b'`' | b'"' | b'\'', ..] => {
                    self.nested(|parser| parser.special(quoting)).unwrap_or(Some(Vec::new()))
                }
                _ => None,
            };
            let Some(parts) = special else {
                self.at += 1;
                continue;
            };
            self.push_literal(&mut word, from..before, is_quoted);
            word.extend(parts);
            from = self.at;
        }

        self.push_literal(&mut word, from..self.at, is_quoted);
        word
    }

    fn starts_stripped_line(&self, quoting: Quoting) -> bool {
        matches!(quoting, Quoting::Heredoc { strips_tabs: true, .. })
            && self.text.as_bytes()[..self.at].ends_with(b"\n")
    }

    fn dropped(&mut self, length: usize) -> Option<Word> {
        self.at += length;
        Some(Vec::new())
    }

    fn literal(&self, range: Range<usize>, is_quoted: bool) -> Part {
        Part::Literal { text: Rc::new(self.script.text_of(range)), is_quoted }
    }

    fn push_literal(&self, word: &mut Word, range: Range<usize>, is_quoted: bool) {
        if !range.is_empty() {
            word.push(self.literal(range, is_quoted));
        }
    }

    fn since(&self, start: usize) -> Rc<Text> {
        Rc::new(self.script.text_of(start..self.at))
    }

    /// Quotes or an expansion. `None` if the next character is an ordinary one here.
    fn special(&mut self, quoting: Quoting) -> Option<Word> {
        let (start, is_quoted) = (self.at, quoting != Quoting::None);
        let part = match self.rest() {
            [b'"', ..] | [b'$', b'"', ..] if !is_quoted => return Some(self.double_quoted()),
            // Quotes nest inside `"${name:-…}"`.
            [b'"', ..] if quoting == Quoting::Double => return Some(self.double_quoted()),
            [b'\'', ..] if !is_quoted => {
                let inside = self.delimited(1, "'", false);
                return Some(self.quoted(vec![self.literal(inside, true)], start));
            }
            [b'$', b'\'', ..] if !is_quoted => {
                let inside = self.delimited(2, "'", true);
                let text = Rc::new(unescaped(&self.script.text_of(inside)));
                return Some(self.quoted(vec![Part::Literal { text, is_quoted: true }], start));
            }
            [b'`', ..] => {
                let inside = self.delimited(1, "`", true);
                let body = Statement::Sequence(self.within(inside, Self::program));
                Part::Substitution { body, written: self.since(start), is_quoted }
            }
            [b'$', b'(', ..] => {
                self.at += 1;
                if self.arithmetic().is_some() {
                    return Some(vec![self.computed(start, start + 3..self.at - 2)]);
                }
                self.at += 1;
                Part::Substitution {
                    body: self.enclosed(start),
                    written: self.since(start),
                    is_quoted,
                }
            }
            [b'$', b'{', ..] => self.braced(quoting),
            [b'$', rest @ ..] if name_length(rest, false) > 0 => {
                self.at += 1 + name_length(rest, false);
                let name = self.written(start + 1..self.at).to_owned();
                // Zsh needs no braces around a subscript.
                let subscript = self.take("[@]").then_some("@");
                let parameter = Parameter {
                    select: select(&name, subscript),
                    name,
                    subscript: Vec::new(),
                    operator: Operator::None,
                    written: self.since(start),
                };
                Part::Parameter { parameter: Box::new(parameter), is_quoted }
            }
            _ => return None,
        };

        if let Part::Parameter { parameter, .. } = &part {
            self.variables.push(parameter.name.clone());
        }
        Some(vec![part])
    }

    /// The arithmetic that started at `start`. Its quotes need not pair up.
    fn computed(&mut self, start: usize, inside: Range<usize>) -> Part {
        let quoting = Quoting::Heredoc { expands: true, strips_tabs: false };
        Part::Unknown {
            written: self.since(start),
            operands: self.within(inside, |parser| parser.parts(quoting, |_| false)),
        }
    }

    /// The statements up to the bracket that closes what opened at `start`.
    fn enclosed(&mut self, start: usize) -> Statement {
        let body = self.block();
        self.close(")", start);
        body
    }

    /// Consumes an opening quote of `opening` bytes and all up to `closer`. Returns what is
    /// between.
    fn delimited(&mut self, opening: usize, closer: &str, has_escapes: bool) -> Range<usize> {
        let start = self.at;
        self.at += opening;
        while !self.rest().is_empty() && !self.at_token(closer) {
            self.at += 1 + usize::from(has_escapes && matches!(self.rest(), [b'\\', _, ..]));
        }
        let inside = start + opening..self.at;
        self.close(closer, start);
        inside
    }

    fn double_quoted(&mut self) -> Word {
        let start = self.at;
        self.take("$");
        self.at += 1;
        let parts = self.parts(Quoting::Double, |byte| byte == b'"');
        self.close("\"", start);
        self.quoted(parts, start)
    }

    /// Adds the quote marks, except around `"$@"`, which may be no word at all.
    fn quoted(&self, mut parts: Word, start: usize) -> Word {
        if matches!(parts.as_slice(), [Part::Parameter { parameter, .. }] if parameter.select == Select::Each)
        {
            return parts;
        }

        for part in &mut parts {
            if let Part::Parameter { parameter, .. } = part
                && parameter.select == Select::Each
            {
                parameter.select = Select::Joined;
            }
        }

        let mark = |at: usize| Part::Literal {
            text: Rc::new(Text::known("", self.script.origin_of(at..at + 1))),
            is_quoted: true,
        };

        parts.insert(0, mark(start));
        parts.push(mark(self.at - 1));
        parts
    }

    /// `${name[subscript] operator word}`. Lengths are unknown.
    fn braced(&mut self, quoting: Quoting) -> Part {
        let start = self.at;
        self.at += 2;
        // Zsh's flags, as in `${=name}` and `${(q)name}`, change how a value is split or quoted.
        self.at += match self.rest() {
            [b'=' | b'~' | b'^', ..] => 1,
            [b'(', flags @ ..] => closing_parenthesis(flags).map_or(0, |end| end + 2),
            _ => 0,
        };

        let is_indirect =
            matches!(self.rest(), [b'!', next, ..] if *next != b'}') && self.take("!");
        let from = self.at;
        self.at += name_length(self.rest(), true);
        let name = self.written(from..self.at);
        let is_plain = !name.is_empty() && (!matches!(name, "#" | "!") || self.at_token("}"));
        let inner = if quoting == Quoting::None { quoting } else { Quoting::Double };
        let subscript = self.take("[").then(|| {
            let from = self.at;
            let word = self.parts(inner, |byte| byte == b']' || byte == b'}');
            let written = self.written(from..self.at);
            self.take("]");
            (written, word)
        });

        let (written, subscript) = subscript.unzip();
        let operator = self.operator(inner);
        self.close("}", start);
        let (name, operator) = match (is_indirect, written) {
            (false, _) => (name.to_owned(), operator),
            (true, Some(_)) => (keys_name(name), operator),
            (true, None) => (name.to_owned(), Operator::Indirect),
        };

        if !is_plain {
            return Part::Unknown { written: self.since(start), operands: Vec::new() };
        }

        let parameter = Parameter {
            select: select(&name, written),
            name,
            subscript: subscript.unwrap_or_default(),
            operator,
            written: self.since(start),
        };

        Part::Parameter { parameter: Box::new(parameter), is_quoted: quoting != Quoting::None }
    }

    /// Reads up to the closing brace.
    fn operator(&mut self, quoting: Quoting) -> Operator {
        let signs =
            [":-", ":=", ":+", ":?", "##", "%%", "//", "-", "=", "+", "?", "#", "%", "/", ":"];
        let sign = signs.into_iter().find(|sign| self.take(sign)).unwrap_or_default();
        let start = self.at;

        // Single quotes count in a pattern even where the whole is in double quotes.
        let quoting = if sign.starts_with(['#', '%', '/']) { Quoting::None } else { quoting };
        let word =
            self.parts(quoting, |byte| byte == b'}' || (byte == b'/' && sign.starts_with('/')));
        match sign {
            ":-" | ":=" | "-" | "=" => Operator::Default {
                word,
                assigns: sign.ends_with('='),
                counts_empty: sign.len() == 2,
            },
            ":+" | "+" => Operator::Alternate(word),
            "#" | "##" | "%" | "%%" => Operator::Strip {
                pattern: word,
                from_end: sign.starts_with('%'),
                longest: sign.len() == 2,
            },
            "/" | "//" => {
                self.take("/");
                Operator::Replace {
                    pattern: word,
                    with: self.parts(quoting, |byte| byte == b'}'),
                    everywhere: sign.len() == 2,
                }
            }
            ":" => self.written(start..self.at).parse().map_or(Operator::Other, Operator::From),
            _ if sign.ends_with('?') || word.is_empty() => Operator::None,
            _ => match self.written(start..self.at) {
                "@Q" => Operator::None,
                ",," | "@L" => Operator::Case { is_upper: false },
                "^^" | "@U" => Operator::Case { is_upper: true },
                _ => Operator::Other,
            },
        }
    }
}

fn select(name: &str, subscript: Option<&str>) -> Select {
    match (subscript.unwrap_or(name), subscript) {
        ("@", _) => Select::Each,
        ("*", _) => Select::Joined,
        (_, Some(index)) => index.parse().map_or(Select::AnyIndex, Select::Index),
        (_, None) => Select::Whole,
    }
}
