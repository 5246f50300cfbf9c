//! Names the variable or function in which a step of a value's trail lies.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::Step;
use crate::repo::Repo;

/// How far above a step its statement or function is looked for.
const MAX_LINES_BACK: usize = 400;
/// A minified file is one line, and only its start can declare anything.
const MAX_HEAD_BYTES: usize = 200;

static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let keywords = r"(?:(?:export|pub|const|let|var|mut|static|for) +\(?)*";
    let name = r"([A-Za-z_][A-Za-z0-9_.]*)";
    Regex::new(&format!(r"^{keywords}{name}(?: *: [^=(]+)?(?: *[:+]?=(?:[^=>]|$)| of | in )")).ok()
});
static FUNCTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let keywords = r"(?:(?:export|default|async|pub|pub\([a-z]+\)) +)*";
    let name = r"([A-Za-z_][A-Za-z0-9_]*)";
    Regex::new(&format!(r"^{keywords}(?:def|fn|func|function) +(?:\([^)]*\) *)?{name}")).ok()
});

/// The step's own note, or a more exact one if that only says that a value passes here.
pub fn note(repo: &Repo, step: &Step) -> String {
    if step.note != Step::VALUE {
        return step.note.clone();
    }

    let source = repo.source(step.span.file);
    let own = source.line_of(step.span.range().start);
    let mut depth = usize::MAX;

    // The step's own line, then each line above that encloses it, as indentation shows.
    for number in (1..=own).rev().take(MAX_LINES_BACK) {
        let Some(range) = source.line_range(number) else { continue };
        let line = &source.text[range];
        let line = &line[..line.floor_char_boundary(MAX_HEAD_BYTES)];
        let text = line.trim_start();
        let indent = line.len() - text.len();
        // A closing bracket ends a signature that starts further up.
        if text.is_empty() || text.starts_with(')') || indent >= depth {
            continue;
        }
        depth = indent;

        if let Some(function) = name_in(&FUNCTION, text) {
            return format!("it comes from `{function}`");
        }
        if let Some(variable) = name_in(&ASSIGNMENT, text) {
            return format!("it comes through `{variable}`");
        }
    }
    step.note.clone()
}

fn name_in<'a>(pattern: &Option<Regex>, line: &'a str) -> Option<&'a str> {
    Some(pattern.as_ref()?.captures(line)?.get(1)?.as_str())
}
