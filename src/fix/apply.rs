//! Applies fixes in memory, round by round, and keeps only those that a rescan confirms.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Edit, Fix, Planner, Refusal, encoding};
use crate::model::{Executor, Finding, RuleId, Shape, Workload, path};
use crate::repo::{Changes, Repo};
use crate::scan::Survey;

const NOT_CONFIRMED: &str = "a rescan with the fix still showed it, or showed something new";
const STOPS_CONTAINER: &str = "its switch also turns off a container";
const OUT_OF_ROUNDS: &str = "one run makes at most 64 fixes to a container; run it again";
/// Each round scans twice, and makes one fix to each container.
const MAX_ROUNDS: usize = 64;
const NOT_ON_DISK: &str = "its file is not one that can be written";

/// Identifies a finding across edits, which move its line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingKey {
    pub container: String,
    pub rule: RuleId,
    pub subject: String,
}

#[derive(Debug, Default)]
pub struct Repair {
    pub changes: Changes,
    pub fixed: Vec<FindingKey>,
    /// Each with the reason.
    pub declined: Vec<(FindingKey, &'static str)>,
    /// How many more could be fixed if unsafe fixes were allowed.
    pub withheld: usize,
}

struct Attempt {
    key: FindingKey,
    path: String,
    fix: Fix,
    /// Whether it edits elsewhere than at its finding, as turning off a chart's switch does.
    is_indirect: bool,
}

/// Runs until nothing more can be fixed, so a second run changes nothing. `scan` gives the
/// findings of a repository that count.
pub fn repair(
    repo: &Repo,
    allows_unsafe: bool,
    scan: impl for<'a> Fn(&'a Repo) -> (Survey<'a>, Vec<Finding>),
) -> Repair {
    let mut repair = Repair::default();
    let mut rejected: HashMap<FindingKey, &'static str> = HashMap::new();
    let mut has_stale_rejections = false;
    for round in 0.. {
        let current = repo.with_changes(repair.changes.clone());
        let (survey, findings) = scan(&current);
        let attempts = plan_round(&survey, &findings, allows_unsafe, &rejected, &mut repair);
        // A rejected fix may hold now that others have changed the text, as it would in a second run.
        if attempts.is_empty() && has_stale_rejections && round < MAX_ROUNDS {
            rejected.clear();
            has_stale_rejections = false;
            continue;
        }
        if attempts.is_empty() || round == MAX_ROUNDS {
            repair
                .declined
                .extend(attempts.into_iter().map(|attempt| (attempt.key, OUT_OF_ROUNDS)));
            break;
        }

        let mut changes = repair.changes.clone();
        changes.extend(edited(&current, &attempts));
        let draft = repo.with_changes(changes.clone());
        let (next_survey, next_findings) = scan(&draft);

        let failed =
            failures(&attempts, &tally(&survey, &findings), &tally(&next_survey, &next_findings));
        let stopping = stop_a_container(&attempts, &survey, &next_survey);
        if !stopping.is_empty() {
            rejected.extend(stopping.into_iter().map(|key| (key, STOPS_CONTAINER)));
        } else if failed.is_empty() {
            repair.changes = changes;
            has_stale_rejections = !rejected.is_empty();
            repair.fixed.extend(attempts.into_iter().map(|attempt| attempt.key));
        } else {
            rejected.extend(failed.into_iter().map(|key| (key, NOT_CONFIRMED)));
        }
    }
    repair
}

fn key_of(survey: &Survey, finding: &Finding) -> FindingKey {
    let container = finding.container.map(|index| survey.containers[index].workload.base_id());
    FindingKey {
        container: container.unwrap_or_else(|| finding.location.path.clone()),
        rule: finding.rule,
        subject: finding.subject.clone(),
    }
}

/// How often each finding occurs.
fn tally(survey: &Survey, findings: &[Finding]) -> HashMap<FindingKey, usize> {
    let mut counts = HashMap::new();
    for finding in findings {
        // A chart's switch that a fix turned off is still reported, for what it would grant.
        if !survey.workload_of(finding).is_some_and(Workload::is_dormant) {
            *counts.entry(key_of(survey, finding)).or_default() += 1;
        }
    }
    counts
}

/// Plans one fix for each container, so that a rescan can tell which fix went wrong. Records in
/// `repair` what cannot be fixed.
fn plan_round(
    survey: &Survey,
    findings: &[Finding],
    allows_unsafe: bool,
    rejected: &HashMap<FindingKey, &'static str>,
    repair: &mut Repair,
) -> Vec<Attempt> {
    repair.declined.clear();
    repair.withheld = 0;

    let mut planner = Planner::new(survey);
    let mut attempts = Vec::new();
    let mut edited_containers = HashSet::new();
    // The start and end of each edit so far. A file that cannot be written has no map.
    let mut edited_ranges: HashMap<String, Option<BTreeMap<usize, usize>>> = HashMap::new();
    for finding in findings {
        let key = key_of(survey, finding);
        if edited_containers.contains(&key.container) {
            continue;
        }

        let planned = match rejected.get(&key) {
            Some(reason) => Err(Refusal::Declined(reason)),
            None => planner.plan(finding),
        };
        let fix = match planned {
            Ok(fix) if fix.is_safe || allows_unsafe => fix,
            Ok(_) => {
                repair.withheld += 1;
                continue;
            }
            Err(Refusal::Declined(reason)) => {
                repair.declined.push((key, reason));
                continue;
            }
            Err(Refusal::NoRemedy) => continue,
        };

        let path = survey.repo.source(fix.file).path.clone();
        let ranges = edited_ranges
            .entry(path.clone())
            .or_insert_with(|| survey.repo.bytes(&path).is_ok().then(BTreeMap::new));
        let Some(ranges) = ranges else {
            repair.declined.push((key, NOT_ON_DISK));
            continue;
        };
        // It waits for a later round.
        if fix.edits.iter().any(|edit| touches(ranges, edit)) {
            continue;
        }

        ranges.extend(fix.edits.iter().map(|edit| (edit.range.start, edit.range.end)));
        edited_containers.insert(key.container.clone());
        let place = finding.location.span;
        let is_indirect = fix.file != place.file
            || fix.edits.iter().all(|edit| !place.range().contains(&edit.range.start));
        attempts.push(Attempt { key, path, fix, is_indirect });
    }
    attempts
}

/// Whether an edit overlaps or adjoins one of the ranges, given as start and end.
fn touches(ranges: &BTreeMap<usize, usize>, edit: &Edit) -> bool {
    ranges.range(..=edit.range.end).next_back().is_some_and(|(_, end)| *end >= edit.range.start)
}

fn edited(repo: &Repo, attempts: &[Attempt]) -> Changes {
    let mut by_file: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
    for attempt in attempts {
        by_file.entry(&attempt.path).or_default().extend(&attempt.fix.edits);
    }

    let edit_file = |(path, mut edits): (&str, Vec<&Edit>)| {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        // An edit that overlaps another is dropped, and the rescan then rejects its fix.
        edits.dedup_by(|later, earlier| later.range.start < earlier.range.end);
        Some((
            path.to_owned(),
            encoding::splice(&repo.bytes(path).ok()?, &repo.open(path).ok()?.text, &edits),
        ))
    };
    by_file.into_iter().filter_map(edit_file).collect()
}

/// The attempts whose finding remains, and those most likely to have caused each new finding.
fn failures(
    attempts: &[Attempt],
    before: &HashMap<FindingKey, usize>,
    after: &HashMap<FindingKey, usize>,
) -> Vec<FindingKey> {
    let count =
        |tally: &HashMap<FindingKey, usize>, key: &FindingKey| tally.get(key).copied().unwrap_or(0);
    let mut failed: Vec<&Attempt> = attempts
        .iter()
        .filter(|attempt| count(after, &attempt.key) >= count(before, &attempt.key))
        .collect();

    for (new, _) in after.iter().filter(|(key, times)| **times > count(before, key)) {
        let nearness = |attempt: &Attempt| {
            (attempt.key.container == new.container, new.container.starts_with(&attempt.path))
        };
        let nearest = attempts.iter().map(nearness).max();
        failed.extend(attempts.iter().filter(|attempt| Some(nearness(attempt)) == nearest));
    }
    failed.into_iter().map(|attempt| attempt.key.clone()).collect()
}

/// The attempts most likely to have stopped a chart from starting one of its containers.
fn stop_a_container(attempts: &[Attempt], before: &Survey, after: &Survey) -> Vec<FindingKey> {
    let remaining: HashSet<String> =
        after.live().map(|container| container.workload.id()).collect();
    let is_gone = |workload: &&Workload| {
        let is_rendered = workload.executor == Executor::Helm && workload.shape != Shape::Partial;
        is_rendered
            && !remaining.contains(&workload.id())
            && !remaining.contains(&workload.base_id())
    };

    let mut blamed = Vec::new();
    for gone in before.live().map(|container| &container.workload).filter(is_gone) {
        let id = gone.base_id();
        let nearness = |attempt: &Attempt| {
            (
                path::is_within(&attempt.path, &gone.unit),
                attempt.is_indirect,
                attempt.key.container == id,
            )
        };
        let nearest = attempts.iter().map(nearness).max();
        blamed.extend(attempts.iter().filter(|attempt| Some(nearness(attempt)) == nearest));
    }
    blamed.into_iter().map(|attempt| attempt.key.clone()).collect()
}
