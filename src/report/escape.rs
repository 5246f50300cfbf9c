//! Keeps scanned text and file names from acting on a terminal or a CI log.

use std::borrow::Cow;

/// One line that shows what the text holds, with nothing in it that a terminal or a runner obeys.
pub fn line(text: &str) -> Cow<'_, str> {
    if is_plain(text) {
        return Cow::Borrowed(text);
    }

    let mut safe = String::with_capacity(text.len() + 8);
    for (at, character) in text.char_indices() {
        match character {
            '\t' => safe.push(' '),
            _ if is_unprintable(character) => safe.extend(character.escape_default()),
            _ if completes_command(text, at) => safe.extend(['\\', character]),
            _ => safe.push(character),
        }
    }
    Cow::Owned(safe)
}

/// A quick test that nearly all text passes. What fails it may still be harmless.
pub(super) fn is_plain(text: &str) -> bool {
    // With no early exit, the compiler checks many bytes at once.
    let bytes = text.as_bytes();
    let is_printable_ascii =
        bytes.iter().fold(true, |so_far, byte| so_far & matches!(byte, b' '..=b'~'));
    let doubles = |(first, second): (&u8, &u8)| (first == second) & matches!(first, b'#' | b':');
    is_printable_ascii
        && !bytes
            .iter()
            .zip(bytes.iter().skip(1))
            .fold(false, |so_far, pair| so_far | doubles(pair))
}

/// Controls, line separators, and characters that hide or reorder the text around them.
pub(super) fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{ad}'
                | '\u{61c}'
                | '\u{180e}'
                | '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}'
                | '\u{feff}'
                | '\u{fff9}'..='\u{fffb}'
                | '\u{e0000}'..='\u{e007f}'
        )
}

/// Whether the byte at `at` would complete a CI runner's command. That is the bracket of `##[name]`
/// or `##vso[name]`, which a runner obeys anywhere in a line, or the second colon of `::name`,
/// which wrapping may move to the start of a line.
pub(super) fn completes_command(text: &str, at: usize) -> bool {
    match text.as_bytes().get(at) {
        Some(b'[') => {
            text[..at].trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).ends_with("##")
        }
        Some(b':') => {
            let starts_word =
                |before: &str| before.chars().next_back().is_none_or(char::is_whitespace);
            text[..at].strip_suffix(':').is_some_and(starts_word)
                && text[at + 1..].starts_with(char::is_alphabetic)
        }
        _ => false,
    }
}
