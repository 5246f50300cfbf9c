//! What the scan could see before and cannot now: unreadable files, and newly ignored ones.

use std::collections::{BTreeMap, HashMap, HashSet};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Category, Change, Side, Version};
use crate::authority::{Authority, without_variables};
use crate::model::{Location, ProblemKind, Severity, path};
use crate::policy::Policy;
use crate::repo::{self, Repo};
use crate::scan::{self, Progress, Request};

const IGNORE_FILE: &str = ".gitignore";

pub fn changes(old: &Side, new: &Side, request: &Request) -> Vec<Change> {
    let mut changes = new_problems(old, new);
    changes.extend(newly_ignored(old, new, request));
    changes
}

/// What makes a problem the same in two versions.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    message: String,
    /// An edit to a file that stays unreadable could be anything, so its content counts.
    digest: Option<String>,
    /// The file, unless only one side has it and so it may have been renamed.
    path: Option<String>,
}

struct Listed<'a> {
    identity: Identity,
    kind: ProblemKind,
    message: &'a str,
    place: Location,
}

/// Each problem of `side`, once.
fn problems<'a>(side: Version<'a>, other: Version) -> Vec<Listed<'a>> {
    let mut seen = HashSet::new();
    let mut listed = Vec::new();
    for problem in side.problems {
        let place = side.repo.locate(problem.origin.span);
        if !seen.insert((&problem.message, place.path.clone(), place.span.start)) {
            continue;
        }

        let mut digest = None;
        if problem.kind == ProblemKind::Unreadable
            && let Ok(bytes) = side.repo.bytes(&place.path)
        {
            // Line ends differ between a commit and its checkout on Windows.
            digest = Some(scan::fingerprint(&repo::decode(&bytes).lines().collect::<Vec<_>>()));
        }
        let identity = Identity {
            message: without_variables(&problem.message).into_owned(),
            digest,
            path: other.repo.is_file(&place.path).then(|| place.path.clone()),
        };
        listed.push(Listed { identity, kind: problem.kind, message: &problem.message, place });
    }
    listed
}

/// Each problem of the new side, with the file that had it on the old side, if any did.
fn matched<'a>(old: Version, new: Version<'a>) -> Vec<(Listed<'a>, Option<String>)> {
    let mut known: HashMap<Identity, Vec<String>> = HashMap::new();
    for problem in problems(old, new).into_iter().rev() {
        known.entry(problem.identity).or_default().push(problem.place.path);
    }

    let with_former_file = |problem: Listed<'a>| {
        let file = known.get_mut(&problem.identity).and_then(Vec::pop);
        (problem, file)
    };
    problems(new, old).into_iter().map(with_former_file).collect()
}

/// The new and old path of each file that moved together with its problem.
pub fn moved_files(old: Version, new: Version) -> Vec<(String, String)> {
    let pairs = matched(old, new).into_iter();
    let pairs = pairs.filter_map(|(problem, former)| Some((problem.place.path, former?)));
    pairs.filter(|(to, from)| to != from).collect()
}

fn new_problems(old: &Side, new: &Side) -> Vec<Change> {
    let mut changes = Vec::new();
    for (problem, former_file) in matched(old.version(), new.version()) {
        if former_file.is_some() {
            continue;
        }

        let Listed { identity, kind, message, place } = problem;
        let (severity, lead) = match kind {
            ProblemKind::Unreadable => (Severity::High, "has changed and cannot be read"),
            ProblemKind::Unresolved => {
                (Severity::Medium, "now holds something that cannot be followed")
            }
        };
        let change =
            Change::new(Some(severity), Category::Coverage, format!("{lead}: {message}"), place);
        changes.push(change.detailed(&identity.digest.unwrap_or_default()));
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
        request.targets.iter().any(|target| path::is_within(file, target))
            && new.survey.repo.all_files().binary_search(file).is_err()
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
            let place = unfiltered.locate(container.workload.origin.span);
            Change::new(Some(Severity::High), Category::Coverage, sentence, place)
                .detailed(&Authority::of(container, None).signature())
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
