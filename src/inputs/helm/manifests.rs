//! A template's output as parsed Kubernetes objects.

use super::files::Files;
use super::packed::Relocated;
use super::selection;
use crate::decode::kubernetes;
use crate::eval::template::{Traced, TracedSource};
use crate::model::{Problem, ProblemKind, Span};
use crate::syntax::{Node, Parsed, yaml};

/// How many lines are searched for a neighbour of an unknown line.
const NEARBY_LINES: usize = 200;
/// A loop can repeat one fault many times over.
const REPORTED_PROBLEMS: usize = 16;

#[derive(Default)]
pub struct Manifests {
    pub objects: Vec<Node>,
    pub problems: Vec<Problem>,
    pub may_refer_to_config_map: bool,
}

/// The ConfigMaps in a template's output. A fault in one leaves its data out of sight.
pub fn config_maps(files: &Files, output: &Traced, fallback: Span) -> Vec<Node> {
    let text = output.as_str();
    let ranges =
        selection::documents(text).filter(|range| selection::is_config_map(&text[range.clone()]));
    ranges
        .flat_map(|range| parse_document(files, output.slice(range), fallback).documents)
        .collect()
}

fn parse_document(files: &Files, document: Traced, fallback: Span) -> Parsed {
    let document = with_unknown_lines_shaped(document);
    let written = TracedSource { traced: &document, fallback };
    yaml::parse(&Relocated { written, archives: &files.archives.borrow(), repo: files.repo })
}

/// Each document is parsed alone, so that a fault in one hides no other.
/// `is_exact` says that Helm would have printed the same text.
pub fn parse(files: &Files, output: &Traced, fallback: Span, is_exact: bool) -> Manifests {
    let text = output.as_str();
    let mut manifests = Manifests {
        may_refer_to_config_map: kubernetes::may_refer_to_config_map(text),
        ..Manifests::default()
    };
    let matters = |document: &str| !document.trim().is_empty() && !selection::is_inert(document);
    for range in selection::documents(text).filter(|range| matters(&text[range.clone()])) {
        let parsed = parse_document(files, output.slice(range), fallback);
        manifests.problems.extend(parsed.error.map(|error| {
            let (kind, message) = if is_exact {
                (
                    ProblemKind::Unreadable,
                    format!("it renders to malformed YAML: {}", error.message),
                )
            } else {
                (
                    ProblemKind::Unresolved,
                    "This template gives no valid YAML without values or helpers that are missing"
                        .into(),
                )
            };
            Problem { kind, message, origin: error.span.into() }
        }));
        for object in parsed.documents {
            let spread =
                object.entries().iter().map(|entry| &entry.key).find(|key| key.is_wholly_unknown());
            manifests.problems.extend(object.unknown().or(spread).map(|unknown| Problem {
                kind: ProblemKind::Unresolved,
                message: format!("The objects that `{unknown}` renders cannot be known"),
                origin: unknown.origin.clone(),
            }));
            manifests.objects.push(object);
        }
    }
    manifests.problems.truncate(REPORTED_PROBLEMS);
    manifests
}

/// An unknown that fills a line stands for further entries or items, and must be written as one of
/// them.
fn with_unknown_lines_shaped(document: Traced) -> Traced {
    if document.is_known() {
        return document;
    }
    let text = document.as_str();
    let mut shaped = Traced::default();
    let mut done = 0;
    for unknown in document.unknown_ranges() {
        let before = text[..unknown.start].trim_end_matches(' ');
        let after = text[unknown.end..].trim_start_matches([' ', '\r']);
        if (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with('\n'))
        {
            let (opening, closing) = shape(before, unknown.start - before.len(), after);
            shaped.push_range(&document, done..unknown.start);
            shaped.push_str(opening);
            shaped.push_range(&document, unknown.clone());
            shaped.push_str(closing);
            done = unknown.end;
        }
    }
    shaped.push_range(&document, done..text.len());
    shaped
}

/// What to write around an unknown line, going by its neighbours at the same indentation.
fn shape(before: &str, indent: usize, after: &str) -> (&'static str, &'static str) {
    let previous = neighbour(before.lines().rev(), indent);
    let next = neighbour(after.lines(), indent);
    let is_item =
        |line: Option<&str>| line.is_some_and(|line| line.starts_with("- ") || line == "-");
    let last_line = before.trim_end().lines().next_back().unwrap_or_default();
    let opens_list =
        previous.is_some_and(|line| line.ends_with(':') && line == last_line.trim_start());
    if is_item(previous) || opens_list || (previous.is_none() && is_item(next)) {
        ("- ", "")
    } else if previous.is_some() || next.is_some() || last_line.trim_start().starts_with("- ") {
        ("", ": ~")
    } else {
        ("", "")
    }
}

/// The first line at this indentation, unless one that is indented less comes first.
fn neighbour<'a>(lines: impl Iterator<Item = &'a str>, indent: usize) -> Option<&'a str> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut content = lines
        .take(NEARBY_LINES)
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    content.find(|line| depth(line) <= indent).filter(|line| depth(line) == indent).map(str::trim)
}
