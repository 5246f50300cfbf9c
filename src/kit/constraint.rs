//! Which values an argument accepts.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};

use crate::model::Text;
use crate::model::kit::Constraint;

/// What one compiled `pattern` may take. A larger one counts as no constraint.
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// A pattern that cannot be compiled holds nothing back.
pub fn admits_all<'a>(constraint: &Constraint, mut values: impl Iterator<Item = &'a str>) -> bool {
    match constraint {
        Constraint::None => true,
        Constraint::OneOf(listed) => {
            let listed: HashSet<&str> = listed.iter().map(Text::as_str).collect();
            values.all(|value| listed.contains(value))
        }
        Constraint::Pattern(pattern) => compile(pattern).is_none_or(|regex| values.all(|value| regex.is_match(value))),
    }
}

pub fn admits(constraint: &Constraint, value: &str) -> bool {
    admits_all(constraint, std::iter::once(value))
}

/// A pattern matches the whole value. RE2's classes are ASCII, which also keeps them small.
pub fn compile(pattern: &str) -> Option<Regex> {
    let build =
        |unicode| RegexBuilder::new(&format!("^(?:{pattern})$")).unicode(unicode).size_limit(MAX_PATTERN_BYTES).build();
    build(false).or_else(|_| build(true)).ok()
}
