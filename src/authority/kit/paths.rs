//! The path patterns of a network policy.

use percent_encoding::percent_decode_str;

use super::{Match, glob};
use crate::model::{Text, path};

const EVERY_PATH: &str = "/**";

/// A runtime may or may not decode and clean a path first, so both readings must agree.
pub fn matches(pattern: &Text, requested: &str) -> Match {
    let (raw, cleaned) =
        (matches_as_given(pattern, requested), matches_as_given(pattern, &normalised(requested)));
    if raw == cleaned {
        raw
    } else {
        Match::Maybe("it is not specified how a request's path is normalised")
    }
}

/// Whether `pattern` matches every path at least as surely as `other` does. No pattern is every
/// path.
pub fn covers(pattern: Option<&Text>, other: Option<&Text>) -> bool {
    let Some(pattern) = pattern.filter(|pattern| pattern.as_str() != EVERY_PATH) else {
        return true;
    };
    let Some(other) = other else { return false };
    let folder = pattern.value().and_then(|pattern| pattern.strip_suffix("**"));
    let is_below = |folder: &str| {
        folder.ends_with('/') && !glob::has_wildcard(folder) && other.as_str().starts_with(folder)
    };
    let literal = other.value().filter(|other| !glob::has_wildcard(other));
    pattern.as_str() == other.as_str()
        || folder.is_some_and(is_below)
        || literal.is_some_and(|literal| matches_as_given(pattern, literal) == Match::Yes)
}

fn matches_as_given(pattern: &Text, requested: &str) -> Match {
    let Some(pattern) = pattern.value() else {
        let start = pattern.known_prefix();
        return Match::OPEN_ARGUMENT
            .only_if(glob::has_wildcard(start) || requested.starts_with(start));
    };
    if !glob::has_wildcard(pattern) && pattern == requested {
        return Match::Yes;
    }
    if !glob::matches(&pattern.to_ascii_lowercase(), &requested.to_ascii_lowercase(), '/') {
        return Match::No;
    }
    let is_partial = |segment: &str| glob::has_wildcard(segment) && !matches!(segment, "*" | "**");
    let stops_short = requested.split('/').count() < pattern.split('/').count();
    if !glob::matches(pattern, requested, '/') {
        Match::Maybe("it is not specified whether paths ignore letter case")
    } else if pattern.split('/').any(is_partial) {
        Match::Maybe("the specification does not define a wildcard inside a path segment")
    } else if stops_short || (pattern.ends_with("/*") && requested.ends_with('/')) {
        Match::Maybe("it is not specified whether a wildcard may stand for nothing")
    } else {
        Match::Yes
    }
}

fn normalised(requested: &str) -> String {
    let cleaned = path::join("/", &percent_decode_str(requested).decode_utf8_lossy());
    if requested.ends_with('/') && cleaned != "/" { cleaned + "/" } else { cleaned }
}
