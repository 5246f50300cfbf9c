//! Phrases that several formats share.

use std::borrow::Cow;

use crate::model::Location;

/// A name or path in a scanned file can be of any length.
const MAX_QUOTED_CHARS: usize = 200;
/// A list in a sentence names this many items, and counts the rest.
const MAX_LISTED: usize = 6;
/// How much of a test's source a short clause quotes.
const MAX_TEST_CHARS: usize = 40;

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

/// A path of the repository in `folder`, from where the paths of all repositories start.
pub fn under<'a>(folder: &str, path: &'a str) -> Cow<'a, str> {
    match path.strip_prefix('.') {
        _ if folder.is_empty() => Cow::Borrowed(path),
        // The id of a container whose unit is the root, such as a chart there.
        Some(name) if name.starts_with('#') => Cow::Owned(format!("{folder}{name}")),
        _ => Cow::Owned(format!("{folder}/{path}")),
    }
}

/// The first of some conditions, with the code in it cut short. Worded to follow "when".
pub(super) fn clause(conditions: &[impl AsRef<str>]) -> Option<String> {
    let (first, others) = conditions.split_first()?;
    let mut pieces = Vec::new();
    for (index, piece) in first.as_ref().split('`').enumerate() {
        let is_code = index % 2 == 1;
        pieces.push(match piece.char_indices().nth(MAX_TEST_CHARS) {
            Some((end, _)) if is_code => format!("{}…", piece[..end].trim_end()),
            _ => piece.to_owned(),
        });
    }

    let more = if others.is_empty() { "" } else { ", among other conditions" };
    Some(pieces.join("`") + more)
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
