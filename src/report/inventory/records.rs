//! The inventory as JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexSet;
use serde::Serialize;

use super::holdings::{GrantRecord, Holdings, ProtectionRecord};
use super::ledger::{Transition, transitions};
use crate::model::{Cage, Executor, Hidden, ProblemKind, Protection, Role, Setting};
use crate::report::Report;
use crate::report::agent_records::VerdictRecord;
use crate::report::json::{self, Each, SCHEMA_VERSION};
use crate::report::summary::Coverage;
use crate::scan::{self, Accepted};

#[derive(Serialize)]
struct Document<'a, Workloads> {
    schema_version: u32,
    summary: Coverage,
    workloads: Workloads,
    accepted: Vec<AcceptedRecord<'a>>,
    not_read: Vec<NotRead>,
}

#[derive(Serialize)]
struct Record<'a> {
    id: String,
    name: Cow<'a, str>,
    executor: Executor,
    cage: Cage,
    variant: Option<Cow<'a, str>>,
    path: String,
    line: usize,
    role: Role,
    role_evidence: Option<Cow<'a, str>>,
    image: Option<Cow<'a, str>>,
    privileged: Option<bool>,
    read_only_rootfs: Option<bool>,
    host_namespaces: Vec<&'a str>,
    capabilities_added: Vec<Cow<'a, str>>,
    conditions: Vec<String>,
    grants: Vec<GrantRecord>,
    protections: Vec<ProtectionRecord>,
    mounts: Vec<Transition<'a>>,
    kit_authority: Option<Vec<String>>,
    #[serde(flatten)]
    verdict: Option<VerdictRecord>,
}

#[derive(Serialize)]
struct AcceptedRecord<'a> {
    rule: &'a str,
    severity: &'a str,
    workload_id: Option<String>,
    subject: &'a str,
    path: Cow<'a, str>,
    line: usize,
    reason: Cow<'a, str>,
    policy_ref: Cow<'a, str>,
    expires: Option<&'a str>,
}

/// A place where containers may be missing from the inventory.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct NotRead {
    pub path: String,
    pub line: usize,
    kind: &'static str,
    pub message: String,
}

pub fn json(out: &mut dyn Write, reports: &[Report]) -> io::Result<()> {
    let mut live = Vec::new();
    let mut accepted = Vec::new();
    for report in reports {
        for (index, container) in report.survey.containers.iter().enumerate() {
            if !container.workload.is_dormant() {
                live.push((report, index));
            }
        }
        accepted.extend(report.accepted.iter().map(|risk| accepted_record(report, risk)));
    }

    let document = Document {
        schema_version: SCHEMA_VERSION,
        summary: Coverage::new(reports),
        workloads: Each(live.iter().map(|(report, index)| record(report, *index))),
        accepted,
        not_read: reports.iter().flat_map(not_read).collect(),
    };
    json::write(out, &document)
}

pub fn not_read(report: &Report) -> Vec<NotRead> {
    let places = report.survey.problems.iter().map(|problem| {
        let place = report.survey.repo.locate(problem.origin.span);
        let kind =
            if problem.kind == ProblemKind::Unreadable { "unreadable" } else { "unresolved" };
        NotRead {
            path: report.path(&place.path).into_owned(),
            line: place.line,
            kind,
            message: report.quote(&problem.message),
        }
    });
    places.collect::<IndexSet<_>>().into_iter().collect()
}

fn record<'a>(report: &Report<'a>, index: usize) -> Record<'a> {
    let container = &report.survey.containers[index];
    let (workload, redactor) = (&container.workload, &report.survey.redactor);
    let place = report.survey.repo.locate(workload.origin.span);
    // Options that are out of sight could turn on what is not set.
    let unset = (!workload.has_gap(Hidden::Options)).then_some(false);
    let privileged = match workload.privileged() {
        Some(_) => Some(true),
        None if workload.has_gap(Hidden::Privilege) => None,
        None if workload.is_unprivileged => Some(false),
        None => unset,
    };
    let read_only_rootfs = match workload.protections.get(Protection::ReadOnlyRoot) {
        Setting::Absent => unset,
        setting => setting.value().copied(),
    };

    let Holdings { grants, protections, kit, .. } = Holdings::of(report, container);
    let conditions: IndexSet<String> =
        (workload.origin.conditions().iter().map(|condition| report.quote(&condition.text)))
            .chain(grants.iter().filter_map(|grant| grant.condition.clone()))
            .chain(protections.iter().filter_map(|protection| protection.condition.clone()))
            .collect();
    Record {
        id: report.id(container),
        name: redactor.text(&workload.name),
        executor: workload.executor,
        cage: workload.cage,
        variant: workload.variant().map(|file| report.path(file)),
        path: report.path(&place.path).into_owned(),
        line: place.line,
        role: container.role,
        role_evidence: container.evidence.as_ref().map(|evidence| redactor.text(&evidence.text)),
        image: workload.image.as_ref().map(|image| redactor.text(image.as_str())),
        privileged,
        read_only_rootfs,
        host_namespaces: workload.namespaces().map(|(namespace, _)| namespace.as_str()).collect(),
        capabilities_added: workload.capabilities().map(|name| redactor.text(name)).collect(),
        conditions: conditions.into_iter().collect(),
        grants,
        protections,
        mounts: transitions(report, container),
        kit_authority: kit,
        verdict: scan::verdict(report.survey, &[index])
            .map(|verdict| VerdictRecord::new(report, &verdict)),
    }
}

fn accepted_record<'a>(report: &'a Report, accepted: &'a Accepted) -> AcceptedRecord<'a> {
    let (finding, redactor) = (&accepted.finding, &report.survey.redactor);
    AcceptedRecord {
        rule: finding.rule.as_str(),
        severity: finding.severity.as_str(),
        workload_id: report.container_of(finding).map(|container| report.id(container)),
        subject: &finding.subject,
        path: report.path(&finding.location.path),
        line: finding.location.line,
        reason: redactor.text(&accepted.reason),
        policy_ref: report.path(&accepted.policy_ref),
        expires: accepted.expires.as_deref(),
    }
}
