//! The tokens of source code.

use super::lexer::{Lexer, Reach};
use super::{Kind, Style, Token};

/// Longer ones first.
const OPERATORS: [&str; 15] =
    ["===", "!==", "...", "==", "!=", "=>", ":=", "+=", "<=", ">=", "&&", "||", "??", "->", "=~"];
const STRING_PREFIXES: [&str; 10] = ["$", "f", "r", "b", "u", "s", "fr", "rf", "br", "rb"];
const MAX_REGEX_BYTES: usize = 300;

impl<'t> Lexer<'t> {
    /// `follows_value` tells a division from a regular expression.
    pub fn code_token(&mut self, follows_value: bool) -> Token<'t> {
        let word_end = self.word_end();
        let word = &self.text[self.at..word_end];
        let may_prefix = word.is_empty() || STRING_PREFIXES.contains(&word);
        if may_prefix && let Some(string) = self.string(word_end) {
            return string;
        }
        if !word.is_empty() {
            return self.take_whole(Kind::Word, word_end);
        }

        if let Some(list) = self.word_list() {
            return list;
        }
        if let Some(heredoc) = self.heredoc() {
            return heredoc;
        }
        if !follows_value && let Some(end) = self.regex_end() {
            return self.take_whole(Kind::Operator, end);
        }
        let rest = self.rest(self.at);
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(operator.as_bytes()));
        self.take_whole(Kind::Operator, self.at + operator.map_or(1, |operator| operator.len()))
    }

    /// Ruby's `%w[a b]` and Elixir's `~w(a b)`, as a string of those words.
    fn word_list(&mut self) -> Option<Token<'t>> {
        let closer = match (self.style, self.rest(self.at)) {
            (Style::Python, [b'%' | b'~', b'w' | b'W', b'[', ..]) => b"]",
            (Style::Python, [b'%' | b'~', b'w' | b'W', b'(', ..]) => b")",
            _ => return None,
        };
        let start = self.at + 3;
        let end = self.closing(start, closer, Reach::File).unwrap_or_else(|end| end);
        Some(self.take(Kind::Quoted, start..end, end + 1))
    }

    fn word_end(&self) -> usize {
        let is_letter =
            |byte: u8| byte.is_ascii_alphanumeric() || b"_$".contains(&byte) || byte >= 0x80;
        let mut end = self.at;
        loop {
            end += match self.rest(end) {
                [byte, ..] if is_letter(*byte) => 1,
                [b'.', next, ..] if is_letter(*next) => 1,
                [b':', b':', ..] | [b'?', b'.', ..] => 2,
                [b'!', b'(' | b'[' | b'{', ..] if end > self.at => 1,
                _ => return end,
            };
        }
    }

    /// The string whose opening quote is at `at`. One that is never closed ends with its line.
    fn string(&mut self, at: usize) -> Option<Token<'t>> {
        if self.style == Style::Rust && self.text[self.at..at].ends_with('r') {
            return self.raw_string(at);
        }
        let (quote, reach): (&[u8], _) = match (self.rest(at), self.style) {
            ([b'"', ..], Style::Rust) => (b"\"", Reach::File),
            // Any other apostrophe starts a lifetime.
            ([b'\'', b'\\', ..] | [b'\'', _, b'\'', ..], Style::Rust) => (b"'", Reach::Line),
            (_, Style::Rust) => return None,
            ([b'"', b'"', b'"', ..], _) => (b"\"\"\"", Reach::File),
            ([b'\'', b'\'', b'\'', ..], _) => (b"'''", Reach::File),
            ([b'"', ..], _) => (b"\"", Reach::Line),
            ([b'\'', ..], _) => (b"'", Reach::Line),
            ([b'`', ..], _) => {
                let end = self.template_end(at + 1);
                return Some(self.take(Kind::Quoted, at + 1..end, end + 1));
            }
            _ => return None,
        };

        let start = at + quote.len();
        Some(match self.closing(start, quote, reach) {
            Ok(end) => self.take(Kind::Quoted, start..end, end + quote.len()),
            Err(end) => self.take(Kind::Quoted, start..end, end),
        })
    }

    fn raw_string(&mut self, at: usize) -> Option<Token<'t>> {
        let hashes = self.rest(at).iter().take_while(|byte| **byte == b'#').count();
        if self.byte(at + hashes) != b'"' {
            return None;
        }
        let start = at + hashes + 1;
        let end = self.past(start, format!("\"{}", "#".repeat(hashes)).as_bytes());
        Some(self.take(Kind::Quoted, start..(end - hashes - 1).max(start), end))
    }

    /// Where the closing backtick stands. JavaScript allows further ones inside `${…}`.
    fn template_end(&self, mut at: usize) -> usize {
        let is_script = self.style == Style::JavaScript;
        let mut depth = 0_usize;
        loop {
            match self.rest(at) {
                [] => return self.text.len(),
                [b'`', ..] if depth == 0 => return at,
                [b'\\', ..] if is_script => at += 1,
                [b'$', b'{', ..] if is_script && depth == 0 => {
                    depth = 1;
                    at += 1;
                }
                [b'{', ..] if depth > 0 => depth += 1,
                [b'}', ..] => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
    }

    /// A regular expression may hold quotes and brackets that open nothing.
    fn regex_end(&self) -> Option<usize> {
        let closes_tag = self.at > 0 && self.byte(self.at - 1) == b'<';
        if self.style != Style::JavaScript || self.byte(self.at) != b'/' || closes_tag {
            return None;
        }
        let mut is_in_class = false;
        let mut at = self.at + 1;
        while at < self.at + MAX_REGEX_BYTES {
            match self.byte(at) {
                0 | b'\n' => break,
                b'\\' => at += 1,
                b'[' => is_in_class = true,
                b']' => is_in_class = false,
                b'/' if !is_in_class => return Some(at + 1),
                _ => {}
            }
            at += 1;
        }
        None
    }
}
