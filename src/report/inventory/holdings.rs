//! What a container holds and what confines it, whichever rules are on.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexSet;
use serde::Serialize;

use crate::authority::{self, Class, kit, words};
use crate::model::{Container, Grant, Mount, MountKind, Origin, Workload};
use crate::report::Report;

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct GrantRecord {
    pub kind: Class,
    pub subject: String,
    /// Whether it is a mount of the repository's own files.
    #[serde(skip)]
    pub is_in_repository: bool,
    pub condition: Option<String>,
    /// The condition, cut short for a table.
    #[serde(skip)]
    pub clause: Option<String>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct ProtectionRecord {
    pub name: String,
    pub condition: Option<String>,
    /// The condition, cut short for a table.
    #[serde(skip)]
    pub clause: Option<String>,
}

/// Its strings are masked, but not escaped.
pub struct Holdings<'a> {
    pub report: &'a Report<'a>,
    pub container: &'a Container,
    pub grants: Vec<GrantRecord>,
    pub protections: Vec<ProtectionRecord>,
    /// Each grant and deny of its Sandbox Kit.
    pub kit: Option<Vec<String>>,
}

/// Sandboxes first, and within a role those that hold most. A variant that changes nothing is left
/// out.
pub fn distinct<'a>(report: &'a Report) -> Vec<Holdings<'a>> {
    let mut all: Vec<Holdings> =
        report.survey.live().map(|container| Holdings::of(report, container)).collect();
    all.sort_by_key(|authority| authority.container.workload.variant().is_some());
    let mut seen = HashSet::new();
    let identity = |held: &Holdings| (held.container.workload.base_id(), held.container.role);
    let keep: Vec<bool> = all
        .iter()
        .map(|held| seen.insert((identity(held), &held.grants, &held.protections)))
        .collect();
    let mut kept: Vec<Holdings> =
        all.into_iter().zip(keep).filter_map(|(held, keep)| keep.then_some(held)).collect();
    kept.sort_by_key(|held| {
        (
            Reverse(held.container.role),
            held.grants.is_empty(),
            held.grants.first().map(|grant| (grant.is_in_repository, grant.kind)),
        )
    });
    kept
}

/// A Dockerfile's `VOLUME` mounts nothing of the host.
pub fn host_mounts(workload: &Workload) -> impl Iterator<Item = &Mount> + Clone {
    workload.mounts().filter(|mount| mount.kind != MountKind::Expected)
}

pub fn condition(report: &Report, origin: &Origin) -> Option<String> {
    let terms: Vec<&str> =
        origin.conditions().iter().map(|condition| condition.text.as_str()).collect();
    (!terms.is_empty()).then(|| report.quote(&terms.join(" and ")))
}

pub fn clause(report: &Report, origin: &Origin) -> Option<String> {
    let terms = origin.conditions().iter().map(|condition| report.quote(&condition.text));
    crate::report::words::clause(&terms.collect::<Vec<_>>())
}

impl<'a> Holdings<'a> {
    pub fn of(report: &'a Report<'a>, container: &'a Container) -> Self {
        let workload = &container.workload;
        let kit = workload.kit.as_deref().map(kit::authority);
        Self {
            report,
            container,
            grants: grants(report, workload),
            protections: protections(report, workload),
            kit: kit.map(|lines| lines.iter().map(|line| report.quote(line)).collect()),
        }
    }
}

/// Weightiest first.
fn grants(report: &Report, workload: &Workload) -> Vec<GrantRecord> {
    let mut records = IndexSet::new();
    for grant in &workload.grants {
        let Some(kind) = authority::class(grant) else { continue };
        // The neighbour is listed in its place.
        if matches!(grant, Grant::EngineAddress(engine) if engine.is_neighbour) {
            continue;
        }

        let is_in_repository = matches!(kind, Class::WritableMount | Class::ReadOnlyMount)
            && grant.as_mount().is_some_and(|mount| mount.real_source().is_in_repository());
        records.insert(GrantRecord {
            kind,
            subject: report.quote(words::subject(grant)),
            is_in_repository,
            condition: condition(report, grant.origin()),
            clause: clause(report, grant.origin()),
        });
    }

    // The repository's own files say little of the host.
    records.sort_by_key(|record| (record.is_in_repository, record.kind));
    records.into_iter().collect()
}

fn protections(report: &Report, workload: &Workload) -> Vec<ProtectionRecord> {
    let record = |name: &str, origin| ProtectionRecord {
        name: report.quote(name),
        condition: condition(report, origin),
        clause: clause(report, origin),
    };

    let mut records = IndexSet::new();
    for (protection, origin) in workload.protections.enabled() {
        records.insert(record(words::protection(protection).label, origin));
    }
    for cover in authority::covers(workload) {
        records.insert(record(&words::cover_label(&cover), cover.origin));
    }
    records.into_iter().collect()
}
