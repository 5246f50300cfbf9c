//! Applies the rules, and turns their hits into findings that are placed, masked and unique.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::Survey;
use crate::model::{
    Condition, Dialect, Finding, ProblemKind, Reading, Related, Restraint, Role, Severity, Span,
};
use crate::rules::{self, Group, Hit, Page};

/// Scanned text can make a message of any length.
const MAX_MESSAGE_CHARS: usize = 400;
const HOST_PATH: &str = "host-path";
/// The rules and tiers of a credential that is not written in the files.
const PASSED_THROUGH: [(&str, &str); 2] = [("secret-env", "passed"), ("secret-env", "model-key")];

struct Graded {
    page: &'static Page,
    severity: Severity,
    hit: Hit,
    container: Option<usize>,
    /// The container's id less its variant, or the file's path.
    owner: String,
    is_read_only: bool,
}

/// Sorted by place.
pub fn findings(survey: &Survey) -> Vec<Finding> {
    let mut graded: Vec<Graded> = (0..survey.containers.len())
        .into_par_iter()
        .flat_map_iter(|index| of_container(survey, index))
        .collect();
    graded.extend(of_problems(survey));
    let mut findings: Vec<Finding> = once_each(survey, graded)
        .into_par_iter()
        .map(|(graded, repeat)| finding(survey, graded, repeat))
        .collect();
    findings.par_sort_by(|a, b| {
        let place = |finding: &Finding| {
            (finding.location.line, finding.location.column, Reverse(finding.severity))
        };
        a.location.path.cmp(&b.location.path).then_with(|| place(a).cmp(&place(b)))
    });
    findings
}

/// A short digest of parts that hold no secret and no line number.
pub fn fingerprint(parts: &[&str]) -> String {
    let digest = Sha256::digest(parts.join("\0"));
    let mut first = [0; 16];
    first.copy_from_slice(&digest[..16]);
    format!("{:032x}", u128::from_be_bytes(first))
}

fn of_container(survey: &Survey, index: usize) -> Vec<Graded> {
    let container = &survey.containers[index];
    let is_dormant = container.workload.is_dormant();
    let owner = container.workload.base_id();
    let writable = container.workload.mounts.iter().filter(|mount| !mount.read_only);
    let writable: HashSet<_> =
        writable.map(|mount| (mount.origin.span, mount.source.as_str())).collect();
    let mut graded = Vec::new();
    // Of a switch that is off, only what it would grant over the host is worth a line.
    for rule in rules::all().iter().filter(|rule| !is_dormant || rule.page.group == Group::Escape) {
        for hit in rule.check(container) {
            let Some(severity) = rule.page.severity(hit.tier, container.role) else {
                continue;
            };
            let severity = if is_dormant { Severity::Low } else { severity };
            let is_read_only =
                rule.page.id == HOST_PATH && !writable.contains(&(hit.origin.span, &hit.subject));
            let (page, owner) = (&rule.page, owner.clone());
            graded.push(Graded {
                page,
                severity,
                hit,
                container: Some(index),
                owner,
                is_read_only,
            });
        }
    }
    graded
}

fn of_problems<'a>(survey: &'a Survey) -> impl Iterator<Item = Graded> + 'a {
    let mut seen = HashSet::new();
    survey.problems.iter().filter_map(move |problem| {
        let (id, message) = match problem.kind {
            ProblemKind::Unreadable => {
                (rules::UNREADABLE_INPUT, format!("This file cannot be read: {}", problem.message))
            }
            ProblemKind::Unresolved => (rules::UNRESOLVED, problem.message.clone()),
        };
        let page = &rules::find(id)?.page;
        let owner = survey.repo.source(problem.origin.span.file).path.clone();
        seen.insert((owner.clone(), problem.origin.span.start, message.clone())).then_some(())?;
        let hit = Hit::new(&problem.origin, message.as_str()).about(message);
        Some(Graded {
            page,
            severity: page.severity("", Role::Service)?,
            hit,
            container: None,
            owner,
            is_read_only: false,
        })
    })
}

/// Keeps one finding for each grant, from the reading in which it weighs most, the default first.
/// Each comes with the count of earlier ones that share its owner, rule and subject.
fn once_each(survey: &Survey, mut graded: Vec<Graded>) -> Vec<(Graded, usize)> {
    graded.sort_by_key(|graded| Reverse(graded.severity));
    let reading =
        |graded: &Graded| graded.container.map(|index| &survey.containers[index].workload.reading);
    let mut kept: HashMap<(&str, &str, &str), Vec<&Graded>> = HashMap::new();
    let mut repeats = Vec::with_capacity(graded.len());
    for graded in &graded {
        let earlier = kept.entry((&graded.owner, graded.page.id, &graded.hit.subject)).or_default();
        // A second file that grants the same again is a second thing to change; a switch is not.
        let is_repeat = |other: &&Graded| {
            other.hit.origin.span == graded.hit.origin.span
                || graded.page.group == Group::Protection
                || matches!(reading(graded), Some(Reading::Switch(_)))
        };
        repeats.push((!earlier.iter().any(is_repeat)).then(|| {
            earlier.push(graded);
            earlier.len() - 1
        }));
    }
    graded.into_iter().zip(repeats).filter_map(|(graded, repeat)| Some((graded, repeat?))).collect()
}

fn finding(survey: &Survey, graded: Graded, repeat: usize) -> Finding {
    let Graded { page, severity, hit, container, owner, is_read_only } = graded;
    let workload = container.map(|index| &survey.containers[index].workload);
    let location = survey.repo.locate(hit.origin.span);
    let dialect =
        workload.map_or(Dialect::Other, |workload| workload.dialect.in_file(&location.path));
    let switch = workload.and_then(|workload| match &workload.reading {
        Reading::Switch(condition) => Some(condition),
        _ => None,
    });
    let mut conditions: Vec<&Condition> = Vec::new();
    for condition in switch
        .into_iter()
        .chain(workload.into_iter().flat_map(|workload| workload.origin.conditions()))
        .chain(hit.origin.conditions())
    {
        if conditions.iter().all(|known| known.text != condition.text) {
            conditions.push(condition);
        }
    }
    let shown = |text: &str| clipped(survey.redactor.text(text).into_owned());
    let steps = hit.origin.trail().iter().map(|step| (step.span, step.note.clone()));
    let mut seen: Vec<Span> = vec![hit.origin.span];
    let mut related = Vec::new();
    for (span, note) in steps.chain(
        conditions
            .iter()
            .map(|condition| (condition.span, format!("applies when {}", condition.text))),
    ) {
        if !seen.contains(&span) {
            seen.push(span);
            related.push(Related { location: survey.repo.locate(span), message: shown(&note) });
        }
    }
    let condition = conditions
        .iter()
        .map(|condition| condition.text.as_str())
        .collect::<Vec<_>>()
        .join(" and ");
    let subject = shown(&hit.subject);
    let restraints = [
        (Restraint::ReadOnly, is_read_only),
        (Restraint::PassedThrough, PASSED_THROUGH.contains(&(page.id, hit.tier))),
        (Restraint::Variant, workload.is_some_and(|workload| workload.variant().is_some())),
        (Restraint::Conditional, !conditions.is_empty()),
    ];
    Finding {
        rule: page.id,
        severity,
        message: shown(&hit.message) + ".",
        help: page.fix(hit.tier, dialect),
        dialect,
        fingerprint: fingerprint(&[page.id, &owner, &subject, &repeat.to_string()]),
        subject: if container.is_some() { subject } else { String::new() },
        location,
        related,
        condition: (!condition.is_empty()).then(|| shown(&condition)),
        container,
        restraints: restraints
            .into_iter()
            .filter_map(|(restraint, holds)| holds.then_some(restraint))
            .collect(),
    }
}

pub fn clipped(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_MESSAGE_CHARS) {
        text.replace_range(end.., "…");
    }
    text
}
