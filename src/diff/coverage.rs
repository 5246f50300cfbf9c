//! What the scan could see before and cannot now: unreadable files, and files behind new ignore rules.

use std::collections::{BTreeMap, HashMap, HashSet};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Category, Change, Side};
use crate::model::{Location, ProblemKind, path};
use crate::policy::Policy;
use crate::repo::{self, Repo};
use crate::scan::{self, Progress, Request};

const IGNORE_FILE: &str = ".gitignore";

pub fn changes(old: &Side, new: &Side, request: &Request) -> Vec<Change> {
    let mut changes = new_problems(old, new);
    changes.extend(newly_ignored(old, new, request));
    changes
}

/// Each problem's kind, message and place, once.
fn problems<'a>(side: &'a Side) -> Vec<(ProblemKind, &'a str, Location)> {
    let placed =
        side.survey.problems.iter().map(|problem| {
            (problem.kind, problem.message.as_str(), side.locate(problem.origin.span))
        });
    let mut seen = HashSet::new();
    placed
        .filter(|(_, message, place)| seen.insert((*message, place.path.clone(), place.span.start)))
        .collect()
}

/// An edit to a file that stays unreadable could be anything, so only the same bytes are no change.
fn new_problems(old: &Side, new: &Side) -> Vec<Change> {
    let identity = |side: &Side, other: &Side, kind, message: &str, file: &str| {
        let content =
            (kind == ProblemKind::Unreadable).then(|| side.survey.repo.bytes(file).ok()).flatten();
        // Line ends differ between a commit and its checkout on Windows.
        let digest = content
            .map(|bytes| scan::fingerprint(&repo::decode(&bytes).lines().collect::<Vec<_>>()));
        let unless_renamed = other.survey.repo.is_file(file).then(|| file.to_owned());
        (message.to_owned(), digest, unless_renamed)
    };
    let mut known: HashMap<_, usize> = HashMap::new();
    for (kind, message, place) in problems(old) {
        *known.entry(identity(old, new, kind, message, &place.path)).or_default() += 1;
    }
    let mut changes = Vec::new();
    for (kind, message, place) in problems(new) {
        if let Some(count) = known
            .get_mut(&identity(new, old, kind, message, &place.path))
            .filter(|count| **count > 0)
        {
            *count -= 1;
            continue;
        }
        let sentence = match kind {
            ProblemKind::Unreadable => format!("has changed and cannot be read: {message}"),
            ProblemKind::Unresolved => {
                format!("now holds something that cannot be followed: {message}")
            }
        };
        changes.push(Change::new(true, Category::Coverage, sentence, place));
    }
    changes
}

fn newly_ignored(old: &Side, new: &Side, request: &Request) -> Vec<Change> {
    let Some(unfiltered) = new.unfiltered else {
        return Vec::new();
    };
    let (before, after) = (ignore_files(old.ignore_files), ignore_files(new.ignore_files));
    if before == after {
        return Vec::new();
    }
    let (before, after) = (matchers(&before), matchers(&after));
    let is_hidden = |file: &&String| {
        new.survey.repo.all_files().binary_search(file).is_err()
            && ignores(&after, file)
            && !ignores(&before, file)
    };
    let targets: Vec<String> = unfiltered.all_files().iter().filter(is_hidden).cloned().collect();
    let request = Request { targets, with_dependents: Vec::new(), ..request.clone() };
    let survey = scan::survey(unfiltered, &request, &Policy::default(), &Progress::default());
    let seen: HashSet<&str> = new.survey.live().map(|container| container.id.as_str()).collect();
    let hidden =
        survey.live().filter(|container| !seen.contains(container.id.as_str())).map(|container| {
            let sentence = format!("is hidden from the scan by a new rule in a {IGNORE_FILE}");
            Change::new(
                true,
                Category::Coverage,
                sentence,
                unfiltered.locate(container.workload.origin.span),
            )
            .of(container)
        });
    hidden.collect()
}

/// The rules of each folder that has some.
fn ignore_files(repo: &Repo) -> BTreeMap<&str, Vec<String>> {
    let files = repo.all_files().iter().filter(|file| path::file_name(file) == IGNORE_FILE);
    let lines = |file: &str| {
        Some(repo::decode(&repo.bytes(file).ok()?).lines().map(str::to_owned).collect())
    };
    files.filter_map(|file| Some((path::parent(file), lines(file)?))).collect()
}

fn matchers<'a>(rules: &BTreeMap<&'a str, Vec<String>>) -> HashMap<&'a str, Gitignore> {
    let matcher = |lines: &[String]| {
        let mut builder = GitignoreBuilder::new("");
        // Git passes over a line that is no valid glob, too.
        lines.iter().for_each(|line| drop(builder.add_line(None, line)));
        builder.build().ok()
    };
    rules.iter().filter_map(|(folder, lines)| Some((*folder, matcher(lines)?))).collect()
}

/// The innermost folder with a matching rule decides.
fn ignores(matchers: &HashMap<&str, Gitignore>, file: &str) -> bool {
    let mut verdicts = path::ancestors(file).filter_map(|folder| {
        let below = file[folder.len()..].trim_start_matches('/');
        Some(matchers.get(folder)?.matched_path_or_any_parents(below, false))
    });
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
