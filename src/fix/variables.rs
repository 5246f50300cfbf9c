//! Keeps a fix from changing a variable that something other than its launch uses.

use regex::Regex;

use super::{Planned, Refusal};
use crate::model::Finding;
use crate::repo::{Repo, Source};

const USED_ELSEWHERE: Refusal =
    Refusal::Declined("it is written in a variable that something else may use");

/// Refuses unless each variable that carries the finding's flag is used only on the way to the
/// launch.
pub fn check(repo: &Repo, finding: &Finding) -> Planned<()> {
    let source = repo.source(finding.location.span.file);
    let mut uses = Vec::new();
    for step in finding.related.iter().map(|related| related.location.span) {
        let Some(name) = referenced_name(&repo.source(step.file), step.range()) else { continue };
        // Any script may source the file that sets it.
        if step.file != source.id {
            return Err(USED_ELSEWHERE);
        }
        uses.push((name, step.range()));
    }

    for (name, _) in &uses {
        let pattern = format!(r"\$[({{]?{name}\b|%{name}%|\bexport\s+{name}\b");
        let mentions = Regex::new(&pattern).map_err(|_| USED_ELSEWHERE)?;
        for at in mentions.find_iter(&source.text).map(|mention| mention.start()) {
            let leads_to_launch = uses.iter().any(|(_, range)| range.contains(&at));
            if !leads_to_launch && !is_harmless(&source, at, name) {
                return Err(USED_ELSEWHERE);
            }
        }
    }
    Ok(())
}

/// The name in `$NAME`, `${NAME[@]}`, `$(NAME)` or `%NAME%`.
fn referenced_name(source: &Source, range: std::ops::Range<usize>) -> Option<String> {
    let written = source.text.get(range)?.trim_start_matches('"').strip_prefix(['$', '%'])?;
    let letters = written.trim_start_matches(['{', '(']).chars();
    let name: String = letters.take_while(|it| it.is_ascii_alphanumeric() || *it == '_').collect();
    name.starts_with(|first: char| !first.is_ascii_digit()).then_some(name)
}

/// Whether the mention at `at` is in a comment, or only adds to the variable: `A="$A --rm"`.
fn is_harmless(source: &Source, at: usize, name: &str) -> bool {
    let line_start = source.line_range(source.line_of(at)).map_or(at, |line| line.start);
    let before = source.text[line_start..at].trim();
    let assigned = before.trim_end_matches(['"', '(', ' ']).strip_suffix('=');
    before.starts_with('#')
        || assigned.is_some_and(|left| {
            left.trim_end_matches([':', ' ']).rsplit([' ', '\t', ';']).next() == Some(name)
        })
}
