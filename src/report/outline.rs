//! The order and grouping in which people read findings.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::{Report, View, words};
use crate::model::{Container, Finding, Severity};
use crate::rules::{self, Group};

/// Past this many containers, the rest are listed by rule, unless the report is verbose.
const MAX_SECTIONS: usize = 20;
const FIRST_CHANGES: usize = 3;

/// One thing to change.
#[derive(Clone)]
pub struct Entry<'a> {
    pub finding: &'a Finding,
    /// The same text at the same place, for other containers.
    repeats: Vec<&'a Finding>,
}

/// The findings of one container, or of one file.
pub struct Section<'a> {
    pub container: Option<&'a Container>,
    pub path: &'a str,
    pub grants: Vec<Entry<'a>>,
    pub protections: Vec<Entry<'a>>,
}

/// The entries of one rule at one severity. There is at least one.
pub struct Fold<'a> {
    pub first: &'a Finding,
    pub entries: Vec<Entry<'a>>,
}

/// Each list is worst first.
pub struct Outline<'a> {
    pub sections: Vec<Section<'a>>,
    /// What got no section, and is worth a line each.
    pub listed: Vec<Fold<'a>>,
    /// What is worth a line for each rule.
    pub counted: Vec<Fold<'a>>,
    /// The worst finding of each of the worst rules, with how many more there are like it.
    pub first_changes: Vec<(&'a Finding, usize)>,
}

/// Worst first: by severity, then kind of rule, role, certainty, rule and place.
pub fn entries<'a>(view: &View<'a>) -> Vec<Entry<'a>> {
    let mut findings = view.shown.clone();
    findings.sort_by_cached_key(|finding| {
        let container = view.report.container_of(finding);
        let is_optional =
            finding.condition.is_some() || container.is_some_and(|held| held.workload.variant().is_some());
        let role = container.map(|container| container.role);
        let rule = rules::all().iter().position(|rule| rule.page.id == finding.rule);
        (Reverse(finding.severity), group(finding) as u8, Reverse(role), is_optional, rule)
    });
    let mut entries: IndexMap<_, Entry> = IndexMap::new();
    for finding in findings {
        let key = (finding.rule, finding.severity, finding.location.span, &finding.message);
        let entry = entries.entry(key).and_modify(|entry| entry.repeats.push(finding));
        entry.or_insert(Entry { finding, repeats: Vec::new() });
    }
    entries.into_values().collect()
}

impl<'a> Outline<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let report = view.report;
        let entries = entries(view);
        let first_changes = first_changes(report, &entries);
        let mut sections: IndexMap<_, Section> = IndexMap::new();
        let (mut listed, mut counted) = (Vec::new(), Vec::new());
        for entry in entries {
            let finding = entry.finding;
            let is_routine = !view.verbose && !report.fails(finding);
            if is_routine && finding.severity == Severity::Low {
                counted.push(entry);
                continue;
            }
            let is_protection = group(finding) == Group::Protection && finding.severity < Severity::High;
            let (container, path) = (report.container_of(finding), finding.location.path.as_str());
            let owner = container.map_or((path.to_owned(), None), |held| (held.workload.base_id(), Some(held.role)));
            if view.verbose || sections.len() < MAX_SECTIONS || sections.contains_key(&owner) {
                let empty = Section { container, path, grants: Vec::new(), protections: Vec::new() };
                let section = sections.entry(owner).or_insert(empty);
                if is_protection { &mut section.protections } else { &mut section.grants }.push(entry);
            } else {
                if is_routine { &mut counted } else { &mut listed }.push(entry);
            }
        }
        Self {
            sections: sections.into_values().collect(),
            listed: folds(listed),
            counted: folds(counted),
            first_changes,
        }
    }
}

impl Entry<'_> {
    /// The other containers that the same line applies to, not yet escaped.
    pub fn also(&self, report: &Report) -> Option<String> {
        let own = report.container_of(self.finding)?;
        let others: Vec<&Container> = self.repeats.iter().filter_map(|finding| report.container_of(finding)).collect();
        let name = |other: &&Container| {
            let is_namesake = other.workload.name == own.workload.name;
            format!("`{}`", report.quote(if is_namesake { &other.id } else { &other.workload.name }))
        };
        (!others.is_empty()).then(|| words::some_of(others.iter().map(name)))
    }
}

impl Fold<'_> {
    /// How many findings it stands for.
    pub fn count(&self) -> usize {
        self.entries.iter().map(|entry| 1 + entry.repeats.len()).sum()
    }

    pub fn title(&self) -> &'static str {
        rules::find(self.first.rule).map_or("", |rule| rule.page.title)
    }
}

fn group(finding: &Finding) -> Group {
    rules::find(finding.rule).map_or(Group::Coverage, |rule| rule.page.group)
}

fn folds(entries: Vec<Entry>) -> Vec<Fold> {
    let mut folds = IndexMap::new();
    for entry in entries {
        let first = entry.finding;
        folds.entry((first.rule, first.severity)).or_insert(Fold { first, entries: Vec::new() }).entries.push(entry);
    }
    folds.into_values().collect()
}

/// While the scan fails, only what fails it.
fn first_changes<'a>(report: &Report, entries: &[Entry<'a>]) -> Vec<(&'a Finding, usize)> {
    let is_failing = entries.iter().any(|entry| report.fails(entry.finding));
    let matters =
        |finding: &&Finding| if is_failing { report.fails(finding) } else { finding.severity > Severity::Low };
    let mut by_rule = IndexMap::new();
    for finding in entries.iter().map(|entry| entry.finding).filter(matters) {
        by_rule.entry(finding.rule).and_modify(|(_, more)| *more += 1).or_insert((finding, 0));
    }
    by_rule.into_values().take(FIRST_CHANGES).collect()
}
