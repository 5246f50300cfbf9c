//! Enough of Groovy's lexical grammar to find calls and their string arguments.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    /// For a string, what is between its quotes.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    Text { interpolates: bool },
    Mark(u8),
}

/// The tokens of `code`, and the start of a string that never ends, if there is one.
pub fn tokens(code: &str) -> (Vec<Token>, Option<usize>) {
    let bytes = code.as_bytes();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let end_of = |from: usize, ending: &str| {
        code[from..].find(ending).map_or(code.len(), |at| from + at + ending.len())
    };
    let (mut tokens, mut at) = (Vec::<Token>::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let rest = &bytes[at..];
        let expects_value = tokens
            .last()
            .is_some_and(|last| matches!(last.kind, Kind::Mark(b'(' | b'~' | b'=' | b',')));
        if byte.is_ascii_whitespace() {
            at += 1;
        } else if rest.starts_with(b"//") || (at == 0 && rest.starts_with(b"#!")) {
            at = end_of(at, "\n");
        } else if rest.starts_with(b"/*") {
            at = end_of(at + 2, "*/");
        } else if matches!(byte, b'\'' | b'"') || (byte == b'/' && expects_value) {
            let width = if rest.starts_with(&[byte; 3]) { 3 } else { 1 };
            let Some(end) = string_end(bytes, at + width, &rest[..width]) else {
                return (tokens, Some(at));
            };
            tokens.push(Token {
                kind: Kind::Text { interpolates: byte != b'\'' },
                range: at + width..end,
            });
            at = end + width;
        } else {
            let length = rest.iter().take_while(|byte| is_word(byte)).count();
            let kind = if length == 0 { Kind::Mark(byte) } else { Kind::Word };
            tokens.push(Token { kind, range: at..at + length.max(1) });
            at += length.max(1);
        }
    }
    (tokens, None)
}

/// Quotes inside `${…}` do not end a string that interpolates.
fn string_end(bytes: &[u8], mut at: usize, quote: &[u8]) -> Option<usize> {
    let mut open_braces = 0_usize;
    loop {
        let rest = bytes.get(at..)?;
        match rest.first()? {
            b'\\' => at += 1,
            b'$' if quote[0] == b'"' && open_braces == 0 && rest.starts_with(b"${") => {
                (open_braces, at) = (1, at + 1)
            }
            b'{' if open_braces > 0 => open_braces += 1,
            b'}' if open_braces > 0 => open_braces -= 1,
            _ if open_braces == 0 && rest.starts_with(quote) => return Some(at),
            _ => {}
        }
        at += 1;
    }
}
