//! Applies fixes in memory, round by round, and keeps only those that a rescan bears out.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Edit, Fix, Planner, Refusal, encoding};
use crate::model::{Finding, Shape, Workload, path};
use crate::repo::{Changes, Repo};
use crate::scan::Survey;

const NOT_BORNE_OUT: &str = "a rescan with the fix still showed it, or showed something new";
const STOPS_CONTAINER: &str = "its switch also turns off a container";
const OUT_OF_ROUNDS: &str = "one run makes at most 64 fixes to a container; run it again";
/// Each round scans twice, and makes one fix to each container.
const MAX_ROUNDS: usize = 64;
const NOT_ON_DISK: &str = "its file is not one that can be written";

/// A finding, named without its line, which fixes move.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Note {
    pub container: String,
    pub rule: &'static str,
    pub subject: String,
}

#[derive(Debug, Default)]
pub struct Repair {
    pub changes: Changes,
    pub fixed: Vec<Note>,
    /// Each with the reason.
    pub declined: Vec<(Note, &'static str)>,
    /// How many more could be fixed if unsafe fixes were allowed.
    pub withheld: usize,
}

struct Attempt {
    note: Note,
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
    let mut rejected: HashMap<Note, &'static str> = HashMap::new();
    for round in 0.. {
        let current = repo.with_changes(repair.changes.clone());
        let (survey, findings) = scan(&current);
        let attempts = plan_round(&survey, &findings, allows_unsafe, &rejected, &mut repair);
        if attempts.is_empty() || round == MAX_ROUNDS {
            repair
                .declined
                .extend(attempts.into_iter().map(|attempt| (attempt.note, OUT_OF_ROUNDS)));
            break;
        }
        let mut changes = repair.changes.clone();
        changes.extend(edited(&current, &attempts));
        let draft = repo.with_changes(changes.clone());
        let (next_survey, next_findings) = scan(&draft);
        let failed =
            failures(&attempts, &tally(&survey, &findings), &tally(&next_survey, &next_findings));
        let stopping = stopping(&attempts, &survey, &next_survey);
        if !stopping.is_empty() {
            rejected.extend(stopping.into_iter().map(|note| (note, STOPS_CONTAINER)));
        } else if failed.is_empty() {
            repair.changes = changes;
            repair.fixed.extend(attempts.into_iter().map(|attempt| attempt.note));
        } else {
            rejected.extend(failed.into_iter().map(|note| (note, NOT_BORNE_OUT)));
        }
    }
    repair
}

fn note(survey: &Survey, finding: &Finding) -> Note {
    let container = finding.container.map(|index| survey.containers[index].workload.base_id());
    Note {
        container: container.unwrap_or_else(|| finding.location.path.clone()),
        rule: finding.rule,
        subject: finding.subject.clone(),
    }
}

fn tally(survey: &Survey, findings: &[Finding]) -> HashMap<Note, usize> {
    let mut counts = HashMap::new();
    // A switch that a fix turns off is still listed, as what it would grant.
    let is_live =
        |finding: &&Finding| !survey.workload_of(finding).is_some_and(Workload::is_dormant);
    findings
        .iter()
        .filter(is_live)
        .for_each(|finding| *counts.entry(note(survey, finding)).or_default() += 1);
    counts
}

/// One fix for each container, so that a rescan can tell which fix went wrong. Also notes what is left.
fn plan_round(
    survey: &Survey,
    findings: &[Finding],
    allows_unsafe: bool,
    rejected: &HashMap<Note, &'static str>,
    repair: &mut Repair,
) -> Vec<Attempt> {
    let mut planner = Planner::new(survey);
    let (mut attempts, mut busy) = (Vec::new(), HashSet::new());
    let mut taken: HashMap<String, Option<BTreeMap<usize, usize>>> = HashMap::new();
    (repair.declined, repair.withheld) = (Vec::new(), 0);
    for finding in findings {
        let note = note(survey, finding);
        if busy.contains(&note.container) {
            continue;
        }
        let fix = match rejected
            .get(&note)
            .map_or_else(|| planner.plan(finding), |reason| Err(Refusal::Declined(reason)))
        {
            Ok(fix) if fix.is_safe || allows_unsafe => fix,
            Ok(_) => {
                repair.withheld += 1;
                continue;
            }
            Err(Refusal::Declined(reason)) => {
                repair.declined.push((note, reason));
                continue;
            }
            Err(Refusal::NoRemedy) => continue,
        };
        let path = survey.repo.source(fix.file).path.clone();
        let ranges = taken
            .entry(path.clone())
            .or_insert_with(|| survey.repo.bytes(&path).ok().map(|_| BTreeMap::new()));
        match ranges {
            None => repair.declined.push((note, NOT_ON_DISK)),
            Some(ranges) if fix.edits.iter().any(|edit| touches(ranges, edit)) => {}
            Some(ranges) => {
                ranges.extend(fix.edits.iter().map(|edit| (edit.range.start, edit.range.end)));
                busy.insert(note.container.clone());
                let place = finding.location.span;
                let is_indirect = fix.file != place.file
                    || fix.edits.iter().all(|edit| !place.range().contains(&edit.range.start));
                attempts.push(Attempt { note, path, fix, is_indirect });
            }
        }
    }
    attempts
}

/// Whether an edit overlaps or adjoins one of the ranges, given as start and end.
fn touches(ranges: &BTreeMap<usize, usize>, edit: &Edit) -> bool {
    ranges.range(..=edit.range.end).next_back().is_some_and(|(_, end)| *end >= edit.range.start)
}

fn edited(repo: &Repo, attempts: &[Attempt]) -> Changes {
    let mut by_file: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
    attempts
        .iter()
        .for_each(|attempt| by_file.entry(&attempt.path).or_default().extend(&attempt.fix.edits));
    let edit_file = |(path, mut edits): (&str, Vec<&Edit>)| {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        // Left unapplied, overlapping edits fail their rescan.
        edits.dedup_by(|later, earlier| later.range.start < earlier.range.end);
        Some((
            path.to_owned(),
            encoding::splice(&repo.bytes(path).ok()?, &repo.open(path).ok()?.text, &edits),
        ))
    };
    by_file.into_iter().filter_map(edit_file).collect()
}

/// The attempts whose finding stayed, and those nearest to each finding that is new.
fn failures(
    attempts: &[Attempt],
    before: &HashMap<Note, usize>,
    after: &HashMap<Note, usize>,
) -> Vec<Note> {
    let count = |tally: &HashMap<Note, usize>, note: &Note| tally.get(note).copied().unwrap_or(0);
    let mut failed: Vec<&Attempt> = attempts
        .iter()
        .filter(|attempt| count(after, &attempt.note) >= count(before, &attempt.note))
        .collect();
    for (new, _) in after.iter().filter(|(note, times)| **times > count(before, note)) {
        let nearness = |attempt: &Attempt| {
            (attempt.note.container == new.container, new.container.starts_with(&attempt.path))
        };
        let nearest = attempts.iter().map(nearness).max();
        failed.extend(attempts.iter().filter(|attempt| Some(nearness(attempt)) == nearest));
    }
    failed.into_iter().map(|attempt| attempt.note.clone()).collect()
}

/// The attempts nearest to each container that a chart no longer starts.
fn stopping(attempts: &[Attempt], before: &Survey, after: &Survey) -> Vec<Note> {
    let remaining: HashSet<String> =
        after.live().map(|container| container.workload.id()).collect();
    let is_gone = |workload: &&Workload| {
        let is_rendered = workload.executor == "helm" && workload.shape != Shape::Partial;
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
                attempt.note.container == id,
            )
        };
        let nearest = attempts.iter().map(nearness).max();
        blamed.extend(attempts.iter().filter(|attempt| Some(nearness(attempt)) == nearest));
    }
    blamed.into_iter().map(|attempt| attempt.note.clone()).collect()
}
