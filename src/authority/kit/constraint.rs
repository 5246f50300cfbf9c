//! Which values an argument accepts.

use std::collections::HashSet;

use regex::bytes::{Regex, RegexBuilder};

use crate::model::Text;
use crate::model::kit::Constraint;

/// What one compiled `pattern` may take. A larger one counts as no constraint.
const MAX_PATTERN_BYTES: usize = 128 << 10;

/// No answer for a pattern that cannot be compiled.
pub fn admits_all<'a>(
    constraint: &Constraint,
    mut values: impl Iterator<Item = &'a str>,
) -> Option<bool> {
    match constraint {
        Constraint::None => Some(true),
        Constraint::OneOf(listed) => {
            let listed: HashSet<&str> = listed.iter().map(Text::as_str).collect();
            Some(values.all(|value| listed.contains(value)))
        }
        Constraint::Pattern(pattern) => {
            compile(pattern).map(|regex| values.all(|value| regex.is_match(value.as_bytes())))
        }
    }
}

/// Whether the installer can put a wildcard in it. The values of an `enum` are judged one by one.
pub fn is_open(constraint: &Constraint) -> bool {
    match constraint {
        Constraint::None => true,
        Constraint::OneOf(_) => false,
        Constraint::Pattern(pattern) => {
            compile(pattern).is_none_or(|regex| regex.is_match(b"**") || regex.is_match(b"*"))
        }
    }
}

/// A pattern matches the whole value. RE2's classes are ASCII, so it is matched against bytes,
/// which also keeps it small.
fn compile(pattern: &str) -> Option<Regex> {
    let build = |unicode| {
        RegexBuilder::new(&format!("^(?:{pattern})$"))
            .unicode(unicode)
            .size_limit(MAX_PATTERN_BYTES)
            .build()
    };
    match build(false) {
        Err(regex::Error::Syntax(_)) => build(true).ok(),
        built => built.ok(),
    }
}
