//! What `--fix` would change in a file, as a diff that shows no unchanged value.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use similar::{ChangeTag, TextDiff};

use super::escape;
use crate::fix::Repair;
use crate::repo::Source;
use crate::scan::{Focus, Survey, words};

pub fn write(
    out: &mut dyn Write,
    repair: &Repair,
    before: &Survey,
    after: &Survey,
) -> io::Result<()> {
    let subjects = repair.fixed.iter().map(|finding| finding.subject.as_str());
    let subjects = subjects.flat_map(|text| words(text).map(|word| &text[word])).collect();
    repair.changes.keys().try_for_each(|path| write_file(out, path, &subjects, before, after))
}

/// `subjects` are the words of the mounts, capabilities and other grants that are taken away.
fn write_file(
    out: &mut dyn Write,
    path: &str,
    subjects: &HashSet<&str>,
    before: &Survey,
    after: &Survey,
) -> io::Result<()> {
    let (Ok(old), Ok(new)) = (before.repo.open(path), after.repo.open(path)) else {
        return Ok(());
    };
    let path = escape::line(path);
    writeln!(out, "--- a/{path}\n+++ b/{path}")?;

    let gains = gains(&old, &new);
    let gain = |word: &str| gains.get(word).copied().unwrap_or_default();
    let diff = TextDiff::from_lines(&old.text, &new.text);
    for hunk in diff.unified_diff().iter_hunks() {
        writeln!(out, "{}", hunk.header())?;
        for change in hunk.iter_changes() {
            let (survey, source, index) = match change.old_index() {
                Some(index) => (before, &old, index),
                None => (after, &new, change.new_index().unwrap_or_default()),
            };
            let is_changed = |word: &str| match change.tag() {
                ChangeTag::Equal => false,
                ChangeTag::Delete => {
                    gain(word) < 0 && (subjects.contains(word) || word.starts_with('/'))
                }
                ChangeTag::Insert => gain(word) > 0,
            };

            let focus = Focus { mark: 0..0, shows_paths: false, is_reported: &is_changed };
            let line = source.line_range(index + 1).unwrap_or_default();
            let (text, _) = survey.redactor.elide(source, line, &focus);
            writeln!(out, "{}{}", change.tag(), escape::line(&text))?;
        }
    }
    Ok(())
}

/// How many more times each word occurs after the fix. A value that only moves gains nothing.
fn gains<'a>(old: &'a Source, new: &'a Source) -> HashMap<&'a str, isize> {
    let mut gains = HashMap::new();
    for (source, step) in [(old, -1), (new, 1)] {
        for word in words(&source.text) {
            *gains.entry(&source.text[word]).or_default() += step;
        }
    }
    gains
}
