//! A decoded file, and the way from its byte offsets to lines and columns.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::model::{FileId, Location, Origin, Span, Text, Written};

#[derive(Debug)]
pub struct Source {
    pub id: FileId,
    pub path: String,
    pub text: String,
    /// Built on first use, since most files never get a finding.
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(super) fn new(id: FileId, path: String, text: String) -> Self {
        Self { id, path, text, line_starts: OnceLock::new() }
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
        // A block's span runs on to the next key.
        let end = start + self.text[start..end].trim_end().len();
        let ((line, column), (end_line, end_column)) = (self.position(start), self.position(end));
        Location { path: self.path.clone(), line, column, end_line, end_column, span: self.span(start..end) }
    }

    fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_of(offset);
        (line, self.text[self.line_starts()[line - 1]..offset].chars().count() + 1)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n"));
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
