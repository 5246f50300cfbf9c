//! A decoded file, which converts byte offsets to lines and columns.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::model::{FileId, Location, Origin, Span, Text, Written};

const BLOCK: usize = 1024;

#[derive(Debug)]
pub struct Source {
    pub id: FileId,
    pub path: String,
    pub text: String,
    /// Built on first use, since most files never get a finding.
    line_starts: OnceLock<Vec<usize>>,
    /// The number of characters before each block of bytes. Built only for very long lines, where
    /// counting from the line's start would be slow.
    block_totals: OnceLock<Vec<usize>>,
}

impl Source {
    pub(super) fn new(id: FileId, path: String, text: String) -> Self {
        Self { id, path, text, line_starts: OnceLock::new(), block_totals: OnceLock::new() }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    /// The whole file as text that can be cut up and joined.
    pub fn to_text(&self) -> Text {
        self.text_of(0..self.text.len())
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset)
    }

    /// The bytes of a line, counted from 1, without its line end.
    pub fn line_range(&self, line: usize) -> Option<Range<usize>> {
        let starts = self.line_starts();
        let start = *starts.get(line.checked_sub(1)?)?;
        let end = starts.get(line).copied().unwrap_or(self.text.len());
        Some(start..start + self.text[start..end].trim_end_matches(['\n', '\r']).len())
    }

    pub fn locate(&self, span: Span) -> Location {
        let start = self.text.floor_char_boundary(span.range().start);
        let end = self.text.floor_char_boundary(span.range().end);
        // A YAML block's span includes the white space before the next key.
        let end = start + self.text[start..end].trim_end().len();

        let (line, column) = self.position(start);
        let (end_line, end_column) = self.position(end);
        Location {
            path: self.path.clone(),
            line,
            column,
            end_line,
            end_column,
            span: self.span(start..end),
        }
    }

    fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_of(offset);
        let start = self.line_starts()[line - 1];
        let before = if offset - start < BLOCK {
            self.text[start..offset].chars().count()
        } else {
            self.characters_before(offset) - self.characters_before(start)
        };
        (line, before + 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        // Every byte but a continuation byte starts a character.
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count();
        let totals = self.block_totals.get_or_init(|| {
            let running = self.text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
                *total += count(block);
                Some(*total)
            });
            std::iter::once(0).chain(running).collect()
        });
        totals[offset / BLOCK] + count(&self.text.as_bytes()[offset - offset % BLOCK..offset])
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|at| !bytes[*at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }
}

impl Written for Source {
    fn parseable(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.text)
    }

    fn origin_of(&self, range: Range<usize>) -> Origin {
        self.span(range).into()
    }

    fn text_of(&self, range: Range<usize>) -> Text {
        Text::known(self.text.get(range.clone()).unwrap_or_default(), self.span(range))
    }
}
