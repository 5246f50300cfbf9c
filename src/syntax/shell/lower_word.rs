//! From tree-sitter's nodes to the parts of a word. Whatever is not an expansion is literal text.

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use super::ast::{Operator, Parameter, Part, Select, Statement, Word};
use super::lower::{Lowering, children, named};
use crate::model::{Text, Written};

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Double,
    Heredoc { expands: bool, strips_tabs: bool },
}

/// The length of the parameter's name that `text` starts with.
fn name_length(text: &str, is_braced: bool) -> usize {
    let run = |belongs: fn(&u8) -> bool| text.bytes().take_while(belongs).count();
    match text.as_bytes().first() {
        Some(b'0'..=b'9') if is_braced => run(u8::is_ascii_digit),
        Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
        _ => run(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'),
    }
}

impl Lowering<'_> {
    /// Joins nodes that the grammar splits, such as a word broken by a backslash at a line's end.
    pub fn words(&mut self, nodes: &[Node]) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::new();
        let mut end = None;
        for node in nodes.iter().filter(|node| !node.is_missing() && !node.is_error()) {
            let is_joined =
                end.is_some_and(|end| matches!(self.written(end..node.start_byte()), "" | "\\\n" | "\\\r\n"));
            let word = self.word(*node);
            match words.last_mut().filter(|_| is_joined) {
                Some(last) => last.extend(word),
                None => words.push(word),
            }
            end = Some(node.end_byte());
        }
        words
    }

    pub fn word(&mut self, node: Node) -> Word {
        let written = self.written(node.byte_range());
        let start = node.end_byte() - written.trim_start().len();
        self.parts(&[node], start..node.end_byte(), Quoting::None)
    }

    /// An array's elements, without the keys of `[key]=value`.
    pub fn elements(&mut self, array: Node) -> Vec<Word> {
        let nodes = named(array);
        let value_start = |this: &Self, node: &Node| {
            let written = this.written(node.byte_range());
            written.find("]=").filter(|_| written.starts_with('[')).map(|at| node.start_byte() + at + 2)
        };
        if !nodes.iter().any(|node| value_start(self, node).is_some()) {
            return self.words(&nodes);
        }
        let element = |node: &Node| {
            self.parts(&[*node], value_start(self, node).unwrap_or(node.start_byte())..node.end_byte(), Quoting::None)
        };
        nodes.iter().map(element).collect()
    }

    /// The node leaves out the indentation of the first line.
    pub fn heredoc(&mut self, body: Node, quoting: Quoting) -> Word {
        let start = self.written(0..body.start_byte()).trim_end_matches([' ', '\t']).len();
        self.parts(&named(body), start..body.end_byte(), quoting)
    }

    fn parts(&mut self, nodes: &[Node], range: Range<usize>, quoting: Quoting) -> Word {
        let mut word = Vec::new();
        let mut done = range.start;
        let mut pending: Vec<Node> = nodes.iter().rev().copied().collect();
        while let Some(node) = pending.pop() {
            if matches!(node.kind(), "concatenation" | "command_name" | "translated_string" | "number" | "ERROR") {
                pending.extend(named(node).into_iter().rev());
                continue;
            }
            // Inside quotes, a node takes in the white space before it.
            let own = node.end_byte() - self.written(node.byte_range()).trim_start().len()..node.end_byte();
            if own.start < done || own.end > range.end {
                continue;
            }
            if let Some(parts) = self.nested(|this| this.special(node, own.clone(), quoting)).flatten() {
                self.literal(done..own.start, quoting, &mut word);
                word.extend(parts);
                done = own.end;
            }
        }
        self.literal(done..range.end, quoting, &mut word);
        word
    }

    /// The parts of a node that is more than literal text.
    fn special(&mut self, node: Node, range: Range<usize>, quoting: Quoting) -> Option<Word> {
        let is_quoted = quoting != Quoting::None;
        let inside = |opening: usize| range.start + opening..(range.end - 1).max(range.start + opening);
        let written = |this: &Self| Rc::new(this.script.text_of(range.clone()));
        let part = match node.kind() {
            _ if range.len() < 2 => return None,
            "string" => {
                let parts = self.parts(&named(node), inside(1), Quoting::Double);
                return Some(self.quoted(parts, range));
            }
            "raw_string" if !is_quoted => return Some(self.quoted(vec![self.text_part(inside(1), true)], range)),
            "ansi_c_string" if !is_quoted => {
                let text = Rc::new(super::output::unescaped(&self.script.text_of(inside(2))));
                return Some(self.quoted(vec![Part::Literal { text, is_quoted: true }], range));
            }
            "expansion" => match self.parameter(&children(node), range.clone(), quoting) {
                Some(parameter) => Part::Parameter { parameter: Box::new(parameter), is_quoted },
                None => Part::Unknown(written(self)),
            },
            "command_substitution" => {
                Part::Substitution { body: self.substituted(node), written: written(self), is_quoted }
            }
            "process_substitution" => Part::Process { body: self.substituted(node), written: written(self) },
            "arithmetic_expansion" | "brace_expression" => Part::Unknown(written(self)),
            _ => return None,
        };
        Some(vec![part])
    }

    fn substituted(&mut self, node: Node) -> Statement {
        match named(node).as_slice() {
            [only] if only.kind() == "file_redirect" => Statement::Arithmetic(Rc::new(self.script.text_of(0..0))),
            nodes => self.block(nodes),
        }
    }

    /// Adds the quote marks, except around `"$@"`, which may be no word at all.
    fn quoted(&self, mut parts: Word, range: Range<usize>) -> Word {
        if matches!(parts.as_slice(), [Part::Parameter { parameter, .. }] if parameter.select == Select::Each) {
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
        parts.insert(0, mark(range.start));
        parts.push(mark(range.end - 1));
        parts
    }

    fn text_part(&self, range: Range<usize>, is_quoted: bool) -> Part {
        Part::Literal { text: Rc::new(self.script.text_of(range)), is_quoted }
    }

    /// Literal text without its escapes. Plain `$NAME` is found here, since the grammar misses it in
    /// patterns and heredocs.
    fn literal(&mut self, range: Range<usize>, quoting: Quoting, word: &mut Word) {
        let text = self.text;
        let bytes = text.as_bytes().get(..range.end).unwrap_or_default();
        let is_quoted = quoting != Quoting::None;
        let expands = !matches!(quoting, Quoting::Heredoc { expands: false, .. });
        let strips_tabs = matches!(quoting, Quoting::Heredoc { strips_tabs: true, .. });
        let (mut from, mut at) = (range.start, range.start);
        while at < bytes.len() {
            // What to leave out of the literal, what to put in its place, and what to pass after it.
            let (dropped, part, passed) = match &bytes[at..] {
                [b'\t', ..] if strips_tabs && (at == 0 || bytes[at - 1] == b'\n') => {
                    (bytes[at..].iter().take_while(|byte| **byte == b'\t').count(), None, 0)
                }
                _ if !expands => (0, None, 1),
                [b'\\', b'\n', ..] => (2, None, 0),
                [b'\\', b'\r', b'\n', ..] => (3, None, 0),
                [b'\\', b'$' | b'`' | b'\\', ..] => (1, None, 1),
                [b'\\', b'"', ..] if quoting == Quoting::Double => (1, None, 1),
                [b'\\', _, ..] if !is_quoted => (1, None, 1),
                [b'$', ..] if let Some((length, parameter)) = self.plain_parameter(at..range.end, quoting) => {
                    (length, Some(Part::Parameter { parameter: Box::new(parameter), is_quoted }), 0)
                }
                _ => (0, None, 1),
            };
            if dropped > 0 {
                word.extend((from < at).then(|| self.text_part(from..at, is_quoted)).into_iter().chain(part));
                from = at + dropped;
            }
            at += dropped + passed;
        }
        word.extend((from < bytes.len()).then(|| self.text_part(from..bytes.len(), is_quoted)));
    }

    /// The `$NAME` or flat `${…}` that `range` starts with, and its length.
    fn plain_parameter(&mut self, range: Range<usize>, quoting: Quoting) -> Option<(usize, Parameter)> {
        let rest = self.written(range.start + 1..range.end);
        if let Some(inside) = rest.strip_prefix('{') {
            let end = inside.find(['}', '{', '\n']).filter(|at| inside[*at..].starts_with('}'))?;
            return Some((end + 3, self.parameter(&[], range.start..range.start + end + 3, quoting)?));
        }
        let length = 1 + name_length(rest, false);
        let name = rest[..length - 1].to_owned();
        let written = Rc::new(self.script.text_of(range.start..range.start + length));
        (length > 1)
            .then(|| (length, Parameter { select: select(&name, None), name, operator: Operator::None, written }))
    }

    /// `${name[subscript] operator word}`. Lengths and indirect names have no parameter.
    fn parameter(&mut self, nodes: &[Node], range: Range<usize>, quoting: Quoting) -> Option<Parameter> {
        let inside = self.text.get(range.start + 2..range.end - 1)?;
        let (name, mut rest) = inside.split_at(name_length(inside, true));
        if name.is_empty() || (matches!(name, "#" | "!") && !rest.is_empty()) {
            return None;
        }
        let subscript = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        rest = subscript.map_or(rest, |(_, after)| after);
        let end = range.end - 1;
        let quoting = if quoting == Quoting::None { quoting } else { Quoting::Double };
        let mut operand = |skip: usize, to: usize| self.parts(nodes, end - rest.len() + skip..to, quoting);
        let colon = usize::from(rest.starts_with(':'));
        let operator = match &rest.as_bytes()[colon..] {
            [] | [b'?', ..] => Operator::None,
            [sign @ (b'-' | b'='), ..] => {
                Operator::Default { word: operand(colon + 1, end), assigns: *sign == b'=', counts_empty: colon == 1 }
            }
            [b'+', ..] => Operator::Alternate(operand(colon + 1, end)),
            _ if colon == 1 => rest[1..].parse().map_or(Operator::Other, Operator::From),
            [sign @ (b'#' | b'%'), more @ ..] => {
                let longest = more.first() == Some(sign);
                Operator::Strip { pattern: operand(1 + usize::from(longest), end), from_end: *sign == b'%', longest }
            }
            [b'/', more @ ..] => {
                let skip = 1 + usize::from(more.first() == Some(&b'/'));
                let slash = rest[skip..].find('/').map_or(rest.len(), |at| skip + at);
                Operator::Replace {
                    pattern: operand(skip, end - rest.len() + slash),
                    with: operand((slash + 1).min(rest.len()), end),
                }
            }
            _ => Operator::Other,
        };
        let written = Rc::new(self.script.text_of(range));
        Some(Parameter {
            name: name.to_owned(),
            select: select(name, subscript.map(|(index, _)| index)),
            operator,
            written,
        })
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
