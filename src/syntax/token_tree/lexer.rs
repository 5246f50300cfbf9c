//! A cursor over text, with the scanning that all styles share.

use std::ops::Range;

use super::{Kind, Style, Token};

pub struct Lexer<'t> {
    /// Ends where the range to parse ends.
    pub text: &'t str,
    pub at: usize,
    pub style: Style,
    /// Where the current line's here-documents end.
    heredoc_end: Option<usize>,
    /// Set once a search for a closing mark has reached the end, so that no other repeats it.
    pub has_unclosed_mark: bool,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str, range: Range<usize>, style: Style) -> Self {
        let text = text.get(..range.end).unwrap_or_default();
        Self { text, at: range.start, style, heredoc_end: None, has_unclosed_mark: false }
    }

    /// The byte at `at`, or zero past the end.
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn rest(&self, at: usize) -> &'t [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The length of the line break at `at`, or zero.
    pub fn line_break(&self, at: usize) -> usize {
        match self.rest(at) {
            [b'\r', b'\n', ..] => 2,
            [b'\n' | b'\r', ..] => 1,
            [b'\\', b'n', ..] if self.style == Style::Embedded => 2,
            _ => 0,
        }
    }

    pub fn line_end(&self, from: usize) -> usize {
        if self.style == Style::Embedded {
            return (from..self.text.len())
                .find(|at| self.line_break(*at) > 0)
                .unwrap_or(self.text.len());
        }
        memchr::memchr2(b'\n', b'\r', self.rest(from)).map_or(self.text.len(), |end| from + end)
    }

    /// Just past the next `mark`, or the end of the text.
    pub fn past(&self, from: usize, mark: &[u8]) -> usize {
        memchr::memmem::find(self.rest(from), mark)
            .map_or(self.text.len(), |at| from + at + mark.len())
    }

    /// Skips spaces, comments and escaped line breaks.
    pub fn skip_blanks(&mut self) {
        loop {
            let is_code = self.style.is_code();
            let has_slash_comments = is_code && self.style != Style::Python;
            self.at = match self.rest(self.at) {
                [b' ' | b'\t', ..] => self.at + 1,
                [b'\\', b'\\', b'\n', ..] => self.at + 3,
                [b'\\', b'\n' | b'\r', ..] => self.at + 1 + self.line_break(self.at + 1),
                [b'#', b'{', ..] if self.style == Style::Embedded => return,
                [b'#', b' ' | b'!' | b'#', ..] => self.line_end(self.at),
                [b'#', ..] if !has_slash_comments => self.line_end(self.at),
                [b'/', b'/', next, ..] if has_slash_comments || (!is_code && *next == b' ') => {
                    self.line_end(self.at)
                }
                [b'/', b'*', ..] if has_slash_comments => self.past(self.at + 2, b"*/"),
                [b'{', b'#', b' ' | b'\n' | b'\r' | b'-', ..] if !is_code => {
                    self.past(self.at, b"#}")
                }
                [b'<', b'#', b' ' | b'\n' | b'\r', ..] if !is_code => self.past(self.at, b"#>"),
                [b'<', b'!', b'-', b'-', ..] => self.past(self.at, b"-->"),
                [b'{', b'{', b'/', b'*', ..] | [b'{', b'{', b'-', b' ', b'/', b'*', ..] => {
                    self.past(self.past(self.at, b"*/"), b"}}")
                }
                _ => return,
            };
        }
    }

    /// Passes line breaks and empty lines. Gives the indentation of the line that it stops in.
    pub fn next_line(&mut self) -> usize {
        let mut indent = 0;
        while self.line_break(self.at) > 0 {
            self.at = self.heredoc_end.take().unwrap_or(self.at + self.line_break(self.at));
            indent = self.rest(self.at).iter().take_while(|byte| b" \t".contains(byte)).count();
            self.skip_blanks();
        }
        indent
    }

    /// Takes the token that ends at `end`.
    pub fn take(&mut self, kind: Kind, inside: Range<usize>, end: usize) -> Token<'t> {
        let range = self.at..self.text.ceil_char_boundary(end.max(self.at + 1));
        self.at = range.end;
        let text = self.text.get(inside.clone()).unwrap_or_default();
        Token { kind, range, text, text_start: inside.start, clauses: Vec::new() }
    }

    pub fn take_whole(&mut self, kind: Kind, end: usize) -> Token<'t> {
        self.take(kind, self.at..end, end)
    }

    /// Where the next unescaped `quote` stands, or else where the search stopped.
    pub fn closing(&self, from: usize, quote: &[u8], limit: Reach) -> Result<usize, usize> {
        let mut at = from;
        while at < self.text.len() {
            match self.byte(at) {
                b'\\' => at += 2,
                b'\n' | b'\r' if limit == Reach::Line => return Err(at),
                byte if byte == quote[0] && self.rest(at).starts_with(quote) => return Ok(at),
                _ => at += 1,
            }
        }
        Err(self.text.len())
    }

    /// `<<TAG`, as a string that holds the lines up to `TAG`.
    pub fn heredoc(&mut self) -> Option<Token<'t>> {
        let marker = self.rest(self.at).strip_prefix(b"<<")?;
        let lead = marker.iter().take(3).take_while(|byte| b"-~ '\"\\".contains(byte)).count();
        let length = marker[lead..]
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
            .count();
        let tag = &marker[lead..lead + length];
        let is_shift = self.style.is_code() && marker.starts_with(b" ");
        if !tag.first().is_some_and(u8::is_ascii_uppercase) || is_shift || self.has_unclosed_mark {
            return None;
        }

        let start = self.heredoc_end.unwrap_or_else(|| self.past(self.at, b"\n"));
        let mut end = start;
        while self.text.as_bytes()[end..self.past(end, b"\n")].trim_ascii() != tag {
            if end >= self.text.len() {
                self.has_unclosed_mark = true;
                return None;
            }
            end = self.past(end, b"\n");
        }
        self.heredoc_end = Some(self.past(end, b"\n"));

        let has_quote = matches!(marker.get(lead + length), Some(b'\'' | b'"'));
        let mut token = self.take(
            Kind::Quoted,
            start..end,
            self.at + 2 + lead + length + usize::from(has_quote),
        );
        token.range.end = end;
        Some(token)
    }
}

/// How far a string may run.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Line,
    File,
}
