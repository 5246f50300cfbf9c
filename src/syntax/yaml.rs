//! YAML as Compose, Helm and kubectl read it: anchors, merge keys and tags, with exact spans.

use std::collections::{HashMap, HashSet};
use std::io::{Chain, Read};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use libyaml_safer::{Encoding, Event, EventData, Parser, ScalarStyle};

use super::{Entry, MAX_DEPTH, Node, Parsed, SyntaxError, Value, keep_last_of_each};
use crate::model::{Budget, Limit, Text, Written};

/// What aliases may copy in one file. A long scalar counts once per 64 bytes.
const ALIAS_NODES: Limit = Limit::count("aliases expand past", 250_000, "nodes");

/// It does not name the alias, which may be a password that starts with a star.
const NO_ANCHOR: &str =
    "this alias has no finished anchor before it; a value that starts with `*` needs quotes";

/// Reads every document. Those before an error are kept.
pub fn parse(written: &impl Written) -> Parsed {
    let text = written.parseable();
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);

    // The parser panics on some files that lack a final line end.
    let line_end: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    parser.set_input(text.as_bytes().chain(line_end));
    let mut builder = Builder {
        written,
        text: &text,
        parser,
        anchors: HashMap::new(),
        weight: 0,
        copied: Budget::new(ALIAS_NODES),
        position: 0,
        parsed: Parsed::default(),
    };

    let outcome = catch_unwind(AssertUnwindSafe(|| builder.documents()));
    let error =
        outcome.unwrap_or_else(|_| Err(builder.error(builder.position, "the YAML is malformed")));
    Parsed { error: error.err(), ..builder.parsed }
}

struct Anchored {
    node: Node,
    weight: usize,
}

struct Builder<'a, W> {
    written: &'a W,
    text: &'a str,
    parser: Parser<Chain<&'a [u8], &'a [u8]>>,
    /// Kept across documents, as Go's parser does.
    anchors: HashMap<String, Anchored>,
    weight: usize,
    copied: Budget,
    position: usize,
    parsed: Parsed,
}

impl<W: Written> Builder<'_, W> {
    fn documents(&mut self) -> Result<(), SyntaxError> {
        loop {
            let event = self.next()?;
            match event.data {
                EventData::StreamEnd => return Ok(()),
                EventData::StreamStart { .. }
                | EventData::DocumentStart { .. }
                | EventData::DocumentEnd { .. } => {}
                _ => {
                    let document = self.node(event, 0)?;
                    self.parsed.documents.extend((!document.is_null()).then_some(document));
                }
            }
        }
    }

    fn next(&mut self) -> Result<Event, SyntaxError> {
        let event = self.parser.parse().map_err(|error| {
            let at = error.problem_mark().map_or(self.position, |mark| self.offset(mark.index));
            let context = error.context().map(|context| format!(" {context}")).unwrap_or_default();
            self.error(at, format!("{}{context}", error.problem()))
        })?;
        self.position = self.offset(event.end_mark.index);
        Ok(event)
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Node, SyntaxError> {
        let start = self.offset(event.start_mark.index);
        if depth > MAX_DEPTH {
            return Err(self.error(start, super::too_deep()));
        }

        let weight_before = self.weight;
        self.weight += 1;
        let (value, anchor, tag) = match event.data {
            EventData::Alias { anchor } => return self.alias(&anchor, start..self.position, depth),
            EventData::Scalar { anchor, tag, value, style, .. } => {
                self.weight += value.len() / 64;
                let decorated = anchor.is_some() || tag.is_some();
                let is_string = tag.as_deref() == Some("tag:yaml.org,2002:str");
                (
                    self.scalar(&value, style, start..self.position, decorated, is_string),
                    anchor,
                    tag,
                )
            }
            EventData::SequenceStart { anchor, tag, .. } => (self.list(start, depth)?, anchor, tag),
            EventData::MappingStart { anchor, tag, .. } => (self.map(start, depth)?, anchor, tag),
            _ => return Err(self.error(start, "expected a value")),
        };

        let node = Node { value, tag: tag.map(String::into_boxed_str) };
        if let Some(anchor) = anchor {
            let weight = self.weight - weight_before;
            self.charge(weight, start)?;
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight });
        }

        Ok(node)
    }

    fn scalar(
        &self,
        value: &str,
        style: ScalarStyle,
        mut range: Range<usize>,
        decorated: bool,
        is_string: bool,
    ) -> Value {
        let quoted = style != ScalarStyle::Plain || is_string;
        if !quoted && matches!(value, "" | "~" | "null" | "Null" | "NULL") {
            return Value::Null(self.written.origin_of(range));
        }

        if decorated {
            range.start = range.end - without_properties(&self.text[range.clone()]).len();
        }

        let raw = &self.text[range.clone()];
        let text = if raw == value {
            self.written.text_of(range)
        } else {
            let opening = match style {
                ScalarStyle::Literal | ScalarStyle::Folded => {
                    raw.find(['\n', '\r']).map_or(raw.len(), |end| end + 1)
                }
                ScalarStyle::Plain => 0,
                _ => raw.len().min(1),
            };
            let whole = self.written.text_of(range);
            whole.slice(opening..whole.len()).decoded(value)
        };

        Value::Scalar { text, quoted }
    }

    fn list(&mut self, start: usize, depth: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            let event = self.next()?;
            if matches!(event.data, EventData::SequenceEnd) {
                return Ok(Value::List(items, self.written.origin_of(start..self.position)));
            }
            items.push(self.node(event, depth + 1)?);
        }
    }

    fn map(&mut self, start: usize, depth: usize) -> Result<Value, SyntaxError> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        loop {
            let event = self.next()?;
            if matches!(event.data, EventData::MappingEnd) {
                break;
            }
            let key = self.node(event, depth + 1)?;
            let event = self.next()?;
            let value = self.node(event, depth + 1)?;
            match key.value {
                Value::Scalar { text, quoted: false } if text.as_str() == "<<" => {
                    merge_sources(value, &mut merged)
                }
                Value::Scalar { text, .. } => entries.push(Entry { key: text, value }),
                _ => entries.push(Entry { key: Text::known("", key.origin().clone()), value }),
            }
        }

        if let Some(repeated) = keep_last_of_each(&mut entries) {
            self.parsed.repeated_key.get_or_insert(repeated);
        }

        if !merged.is_empty() {
            // The map's own keys win, then those of the earliest source.
            let mut taken: HashSet<String> =
                entries.iter().map(|entry| entry.key.to_string()).collect();
            entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.to_string())));
        }

        Ok(Value::Map(entries, self.written.origin_of(start..self.position)))
    }

    fn alias(
        &mut self,
        anchor: &str,
        range: Range<usize>,
        depth: usize,
    ) -> Result<Node, SyntaxError> {
        let Some(weight) = self.anchors.get(anchor).map(|anchored| anchored.weight) else {
            return Err(self.error(range.start, NO_ANCHOR));
        };

        self.charge(weight, range.start)?;
        self.weight += weight;
        let mut node = self.anchors[anchor].node.clone();
        if depth + node.height() > MAX_DEPTH {
            return Err(self.error(range.start, super::too_deep()));
        }

        let span = self.written.origin_of(range).span;
        let note = format!("used through `*{anchor}`");
        node.change_origins(&mut |origin| origin.add_step(span, note.as_str()));
        Ok(node)
    }

    fn charge(&mut self, weight: usize, at: usize) -> Result<(), SyntaxError> {
        self.copied.try_spend(weight).map_err(|limit| self.error(at, limit.to_string()))
    }

    fn offset(&self, index: u64) -> usize {
        self.text.floor_char_boundary(usize::try_from(index).unwrap_or(usize::MAX))
    }

    fn error(&self, at: usize, message: impl Into<String>) -> SyntaxError {
        // At the very end there is no character to point at, so take the last one.
        let at =
            self.text.floor_char_boundary(at.min(self.text.trim_end().len().saturating_sub(1)));
        let span = self.written.origin_of(at..self.text.ceil_char_boundary(at + 1)).span;
        SyntaxError { message: message.into(), span }
    }
}

/// A scalar as written, less the anchor and tag before it.
fn without_properties(mut raw: &str) -> &str {
    while raw.starts_with(['&', '!']) {
        raw = raw.trim_start_matches(|c: char| !c.is_whitespace()).trim_start();
    }
    raw
}

fn merge_sources(source: Node, merged: &mut Vec<Entry>) {
    match source.value {
        Value::Map(entries, _) => merged.extend(entries),
        Value::List(items, _) => items.into_iter().for_each(|item| merge_sources(item, merged)),
        Value::Scalar { .. } | Value::Null(_) => {}
    }
}
