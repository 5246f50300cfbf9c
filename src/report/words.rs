//! Phrases that several formats share.

use crate::model::Location;

/// A name or path in a scanned file can be of any length.
const MAX_QUOTED_CHARS: usize = 200;
/// A list in a sentence names this many items, and counts the rest.
const MAX_LISTED: usize = 6;

/// `1 sandbox`, `2 sandboxes`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with(['s', 'x']) => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `path:line`, not yet escaped.
pub fn place(location: &Location) -> String {
    format!("{}:{}", location.path, location.line)
}

/// `a, b, c and 4 more`.
pub(super) fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MAX_LISTED);
    let listed = items.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {more} more") }
}

pub(super) fn clipped(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
