//! Regular expressions in Go's syntax.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};

use super::strings::{range_in, splice, traced_part};
use super::{Call, CallError, Outcome, Table};
use crate::eval::template::traced::Mark;
use crate::eval::template::{Traced, Value};

const MAX_COMPILED_BYTES: usize = 1 << 20;
const CACHED_PATTERNS: usize = 256;
/// Paid on every use, so that the outcome does not depend on what the cache holds.
const STEPS_PER_USE: usize = 500;

thread_local! {
    static COMPILED: RefCell<HashMap<String, Option<Rc<Regex>>>> = RefCell::default();
}

pub const TABLE: Table = &[
    ("regexMatch", |call| Ok(pattern(call)?.is_match(&call.shown(1)?).into())),
    ("regexFind", |call| {
        let (regex, text) = (pattern(call)?, call.traced(1)?);
        traced_part(call, &text, regex.find(text.as_str()).map_or(0..0, |found| found.range()))
    }),
    ("regexFindAll", |call| {
        let (regex, text) = (pattern(call)?, call.traced(1)?);
        parts(
            call,
            &text,
            regex.find_iter(text.as_str()).take(limit(call)?).map(|found| found.as_str()),
        )
    }),
    ("regexSplit", |call| {
        let (regex, text) = (pattern(call)?, call.traced(1)?);
        parts(call, &text, regex.splitn(text.as_str(), limit(call)?))
    }),
    ("regexReplaceAll", |call| replace(call, true)),
    ("regexReplaceAllLiteral", |call| replace(call, false)),
    ("regexQuoteMeta", |call| {
        let escape = |character| {
            r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character])
        };
        call.map_text(|text| text.chars().flat_map(escape).collect())
    }),
];

/// The first argument, to be used on the second.
fn pattern(call: &Call) -> Result<Rc<Regex>, CallError> {
    let pattern = call.text(0)?;
    call.meter
        .spend(STEPS_PER_USE + pattern.len().saturating_mul(call.shown(1)?.len() + 64) / 64)?;
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() >= CACHED_PATTERNS {
            compiled.clear();
        }
        let compile = |pattern: &String| {
            RegexBuilder::new(&translated(pattern))
                .size_limit(MAX_COMPILED_BYTES)
                .build()
                .ok()
                .map(Rc::new)
        };
        compiled
            .entry(pattern.into_owned())
            .or_insert_with_key(compile)
            .clone()
            .ok_or(CallError::Invalid)
    })
}

/// Go's classes are ASCII, and it takes as literals some characters that are operators here.
fn translated(pattern: &str) -> String {
    let mut translated = String::new();
    let (mut is_in_class, mut follows_class, mut rest) = (false, false, pattern);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest, is_in_class));
        let literal =
            token.strip_prefix(r"\Q").map(|quoted| regex::escape(quoted.trim_end_matches(r"\E")));
        translated.push_str(match token {
            r"\d" => "[0-9]",
            r"\D" => "[^0-9]",
            r"\w" => "[0-9A-Za-z_]",
            r"\W" => "[^0-9A-Za-z_]",
            r"\s" => r"[\t\n\f\r ]",
            r"\S" => r"[^\t\n\f\r ]",
            r"\<" | r"\>" => &token[1..],
            "[" if is_in_class => r"\[",
            "-" if follows_class => r"\-",
            "&" => r"\&",
            "~" => r"\~",
            "{" if !after.starts_with(|next: char| next.is_ascii_digit()) => r"\{",
            _ => literal.as_deref().unwrap_or(token),
        });
        follows_class = [r"\d", r"\w", r"\s"].iter().any(|class| class.eq_ignore_ascii_case(token));
        is_in_class = token.starts_with('[') || (is_in_class && token != "]");
        rest = after;
    }

    translated
}

fn token_length(rest: &str, is_in_class: bool) -> usize {
    let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
    match rest.as_bytes() {
        [b'\\', b'p' | b'P' | b'x', b'{', ..] => through("}"),
        [b'\\', b'Q', ..] => through(r"\E"),
        [b'\\', ..] => rest.ceil_char_boundary(2),
        [b'[', b':', ..] if is_in_class => through(":]"),
        // A bracket that comes first in a class does not close it.
        [b'[', b']', ..] | [b'[', b'^', b']', ..] if !is_in_class => through("]"),
        _ => rest.ceil_char_boundary(1),
    }
}

fn limit(call: &Call) -> Result<usize, CallError> {
    Ok(usize::try_from(call.integer(2)?).unwrap_or(usize::MAX))
}

fn parts<'t>(call: &Call, text: &'t Traced, parts: impl Iterator<Item = &'t str>) -> Outcome {
    let parts = parts.map(|part| traced_part(call, text, range_in(text.as_str(), part)));
    parts.collect::<Result<Vec<_>, _>>().map(Value::list)
}

fn replace(call: &Call, expands: bool) -> Outcome {
    let (regex, text, replacement) = (pattern(call)?, call.traced(1)?, call.traced(2)?);
    let groups = if expands { replacement.as_str().matches('$').count() } else { 0 };
    call.meter.spend_text(groups.saturating_mul(text.as_str().len()))?;
    let edit = |captures: Captures| {
        let range = captures.get_match().range();
        if groups == 0 {
            return (range, replacement.clone());
        }
        let (mut expanded, mut traced) = (String::new(), Traced::default());
        captures.expand(replacement.as_str(), &mut expanded);
        let is_unknown = !text.slice(range.clone()).is_known();
        traced.push(&expanded, Mark { is_unknown, ..text.place_of(range.clone()).into() });
        (range, std::borrow::Cow::Owned(traced))
    };

    splice(call, &text, regex.captures_iter(text.as_str()).map(edit))
}
