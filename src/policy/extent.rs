//! Finds the entry or statement that a comment is about, from brackets, continuations and indents.

use std::ops::Range;

use super::comments::indent;

/// The lines of a file that hold code, after comments are blanked and strings filled in.
pub struct Outline(Vec<Line>);

struct Line {
    /// With any comment on it.
    range: Range<usize>,
    indent: usize,
    /// How many more brackets it opens than it closes.
    opens: isize,
    is_continued: bool,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A YAML key with nothing after it, whose list may stand at its own indent.
    Key,
    Item,
    /// A TOML or INI header.
    Section,
    Other,
}

impl Outline {
    pub fn new(code: &[u8]) -> Self {
        let mut start = 0;
        let lines = code.split(|byte| *byte == b'\n').filter_map(|line| {
            let range = start..start + line.len();
            start = range.end + 1;
            let count = |marks: &[u8]| {
                line.iter().filter(|byte| marks.contains(byte)).count().cast_signed()
            };
            let kind = match line.trim_ascii() {
                b"" | b"\\" => return None,
                [b'-'] | [b'-', b' ', ..] => Kind::Item,
                [.., b':'] => Kind::Key,
                [b'[', name @ .., b']'] if indent(line) == 0 && !name.contains(&b' ') => {
                    Kind::Section
                }
                _ => Kind::Other,
            };
            let ends_with = |mark: &str| line.trim_ascii_end().ends_with(mark.as_bytes());
            let is_continued = ["\\", " `", " ^"].into_iter().any(ends_with);
            Some(Line {
                range,
                indent: indent(line),
                opens: count(b"([{") - count(b")]}"),
                is_continued,
                kind,
            })
        });
        Self(lines.collect())
    }

    /// Whether code stands on the line that holds `offset`.
    pub fn shares_line(&self, offset: usize) -> bool {
        self.0.get(self.line_from(offset)).is_some_and(|line| line.range.start <= offset)
    }

    /// What a comment at `offset` covers: the statement on its line, or else the next one.
    pub fn extent(&self, offset: usize) -> Range<usize> {
        let here = self.line_from(offset);
        let Some(line) = self.0.get(here) else {
            return offset..offset;
        };
        let is_inside = here > 0 && self.0[here - 1].is_continued;
        // A shell allows a comment only at the end of a continued command, or between backticks.
        let ends_statement =
            self.shares_line(offset) && !line.is_continued && (is_inside || line.opens < 0);

        let first = if ends_statement { self.first_of(here) } else { here };
        let last = if ends_statement || is_inside { here } else { self.last_of(here) };
        self.0[first].range.start..self.0[last].range.end
    }

    /// The start of the line that holds `offset`, or of the first line that it continues.
    pub fn statement_start(&self, offset: usize) -> Option<usize> {
        let mut index = self.line_from(offset);
        while index > 0 && self.0[index - 1].is_continued {
            index -= 1;
        }
        Some(self.0.get(index)?.range.start).filter(|start| *start <= offset)
    }

    fn line_from(&self, offset: usize) -> usize {
        self.0.partition_point(|line| line.range.end < offset)
    }

    fn first_of(&self, last: usize) -> usize {
        let mut open = 0;
        let starts = |index: &usize| {
            open += self.0[*index].opens;
            open >= 0 && !(*index > 0 && self.0[index - 1].is_continued)
        };
        (0..=last).rev().find(starts).unwrap_or(last)
    }

    /// The last line of the statement that starts at `first`. A bracket that is never closed, as
    /// in prose or a `case` pattern, does not extend it.
    fn last_of(&self, first: usize) -> usize {
        let head = &self.0[first];
        let mut open = head.opens;
        let mut last = first;
        for (index, line) in self.0.iter().enumerate().skip(first + 1) {
            let is_below = line.indent > head.indent
                || (line.indent == head.indent
                    && head.kind == Kind::Key
                    && line.kind == Kind::Item)
                || (head.kind == Kind::Section && line.kind != Kind::Section);
            let is_joined = is_below || self.0[index - 1].is_continued;
            if !is_joined && open <= 0 {
                break;
            }

            open += line.opens;
            if open <= 0 || (is_joined && last + 1 == index) {
                last = index;
            }
        }
        last
    }
}
