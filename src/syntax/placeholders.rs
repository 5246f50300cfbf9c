//! Template expressions inside otherwise ordinary text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::{Text, Unknown, Written};

/// Replaces each `open … close` with what `value` makes of it, given the expression as written
/// and its trimmed inside. Where `value` gives nothing, the expression becomes an unknown part.
pub fn substitute(
    text: &Text,
    open: &str,
    close: &str,
    mut value: impl FnMut(&Text, &str) -> Option<Text>,
) -> Text {
    let mut out = text.slice(0..0);
    let mut done = 0;
    for range in expressions(text.as_str(), open, close) {
        let written = text.text_of(range.clone());
        let inside = text.as_str()[range.start + open.len()..range.end - close.len()].trim();
        let unknown = || Text::unknown(written.as_str(), Unknown::Computed, written.origin.clone());
        out.push(&text.slice(done..range.start));
        out.push(&value(&written, inside).unwrap_or_else(unknown));
        done = range.end;
    }
    out.push(&text.slice(done..text.len()));
    out
}

/// Replaces each match of `pattern` with what `value` makes of it, given the match as written.
pub fn substitute_matches(
    text: &Text,
    pattern: &Regex,
    mut value: impl FnMut(Text, &Captures) -> Text,
) -> Text {
    let mut out = text.slice(0..0);
    let mut done = 0;
    for captures in pattern.captures_iter(&text.parseable()) {
        let range = captures.get_match().range();
        out.push(&text.slice(done..range.start));
        done = range.end;
        out.push(&value(text.text_of(range), &captures));
    }
    out.push(&text.slice(done..text.len()));
    out
}

/// A Jinja or Go template as the file that it roughly renders to: every branch is taken, and
/// every value is unknown.
pub fn without_template_tags(text: &Text) -> Text {
    let blank = |written: &Text| Text::known("", written.origin.clone());
    let text = substitute(text, "{%", "%}", |written, _| Some(blank(written)));
    substitute(&text, "{{", "}}", |written, inside| {
        let first = inside.trim_start_matches('-').split_whitespace().next().unwrap_or_default();
        let controls = ["if", "else", "end", "range", "with", "define"].contains(&first);
        (controls || first.starts_with("/*") || inside.contains(":=")).then(|| blank(written))
    })
}

/// Text for Python's `str.format`, with each `{name}` unknown.
pub fn without_format_fields(text: &Text) -> Text {
    static FIELD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\{[A-Za-z_][A-Za-z0-9_]*\}").ok());
    let unknown = |field: Text, _: &Captures| {
        Text::unknown(field.as_str(), Unknown::Computed, field.origin.clone())
    };
    FIELD.as_ref().map_or_else(|| text.clone(), |field| substitute_matches(text, field, unknown))
}

pub fn has_template_tags(text: &str) -> bool {
    let opens_tag = |range: Range<usize>| !text[..range.start].ends_with('$');
    expressions(text, "{{", "}}").any(opens_tag) || expressions(text, "{%", "%}").next().is_some()
}

fn expressions<'a>(
    text: &'a str,
    open: &'a str,
    close: &'a str,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(open)?;
        from = start + open.len() + text[start + open.len()..].find(close)? + close.len();
        Some(start..from)
    })
}
