//! Writes an inline exception for a finding.

use super::comments::Syntax;
use super::extent::Outline;
use crate::model::{RuleId, path};
use crate::repo::Source;

/// A comment line that accepts `rule` for the code at `offset`, and the offset at which to insert
/// it. Nothing for a file that may not hold comments.
pub fn exception_comment(
    source: &Source,
    offset: usize,
    rule: RuleId,
    reason: &str,
) -> Option<(usize, String)> {
    if is_strict_json(&source.path) {
        return None;
    }

    // A comment inside a string or between continued lines would change the code.
    let syntax = Syntax::of(&source.path, &source.text);
    let start = Outline::new(&syntax.lex(&source.text).code).statement_start(offset)?;
    let rest = source.text.get(start..)?;
    if rest.starts_with("#!") {
        return None;
    }

    let indent = &rest[..rest.len() - rest.trim_start_matches([' ', '\t']).len()];
    let line_end = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
    let opener = syntax.line_comment();
    Some((start, format!("{indent}{opener} cagelint: ignore[{rule}] {reason}{line_end}")))
}

/// Dev containers and VS Code allow comments in their `.json` files.
fn is_strict_json(file: &str) -> bool {
    let allows_comments = file.to_ascii_lowercase().ends_with("devcontainer.json")
        || path::file_name(path::parent(file)) == ".vscode";
    path::extension(file) == "json" && !allows_comments
}
