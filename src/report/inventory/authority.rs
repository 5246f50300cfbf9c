//! What a container holds and what confines it, whichever rules are on.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexSet;
use serde::Serialize;

use crate::authority::kit;
use crate::knowledge::credentials::credential;
use crate::knowledge::{engines, kernel, places};
use crate::model::{
    Container, Egress, HostPath, Mount, MountKind, Origin, Setting, Shape, Workload,
};
use crate::report::Report;

/// Weightiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    EngineSocket,
    Neighbour,
    EngineApi,
    Privileged,
    Namespace,
    Capability,
    Unconfined,
    Device,
    WritableMount,
    ReadOnlyMount,
    Unknown,
    Credential,
    Port,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct Grant {
    pub kind: Kind,
    pub subject: String,
    /// Whether it is a mount of the repository's own files.
    #[serde(skip)]
    pub is_in_repository: bool,
    pub condition: Option<String>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct Protection {
    pub name: &'static str,
    pub condition: Option<String>,
}

/// Its strings are masked, but not escaped.
pub struct Authority<'a> {
    pub container: &'a Container,
    pub grants: Vec<Grant>,
    pub protections: Vec<Protection>,
    /// Each grant and deny of its Sandbox Kit.
    pub kit: Option<Vec<String>>,
}

/// Sandboxes first, and within a role those that hold most. A variant that changes nothing is left out.
pub fn distinct<'a>(report: &'a Report) -> Vec<Authority<'a>> {
    let mut all: Vec<Authority> =
        report.survey.live().map(|container| Authority::of(report, container)).collect();
    all.sort_by_key(|authority| authority.container.workload.variant().is_some());
    let mut seen = HashSet::new();
    let identity = |held: &Authority| (held.container.workload.base_id(), held.container.role);
    let keep: Vec<bool> = all
        .iter()
        .map(|held| seen.insert((identity(held), &held.grants, &held.protections)))
        .collect();
    let mut kept: Vec<Authority> =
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
    workload.mounts.iter().filter(|mount| mount.kind != MountKind::Expected)
}

pub fn condition(report: &Report, origin: &Origin) -> Option<String> {
    let terms: Vec<&str> =
        origin.conditions().iter().map(|condition| condition.text.as_str()).collect();
    (!terms.is_empty()).then(|| report.quote(&terms.join(" and ")))
}

impl<'a> Authority<'a> {
    pub fn of(report: &Report, container: &'a Container) -> Self {
        let sources = container.workload.mounts.iter().map(Mount::real_source);
        let own_files: HashSet<&str> =
            sources.filter(|path| path.is_in_repository()).map(HostPath::as_str).collect();
        let grant = |(kind, subject, origin): Held| Grant {
            kind,
            subject: report.quote(subject),
            is_in_repository: matches!(kind, Kind::WritableMount | Kind::ReadOnlyMount)
                && own_files.contains(subject),
            condition: condition(report, origin),
        };
        let distinct: IndexSet<Grant> =
            grants(&container.workload).into_iter().map(grant).collect();
        let mut grants: Vec<Grant> = distinct.into_iter().collect();
        grants.sort_by_key(|grant| (grant.is_in_repository, grant.kind));
        let protection = |(name, origin)| Protection { name, condition: condition(report, origin) };
        let kit = container.workload.kit.as_deref().map(kit::authority);
        let kit = kit.map(|lines| lines.iter().map(|line| report.quote(line)).collect());
        Self {
            container,
            grants,
            protections: protections(&container.workload).map(protection).collect(),
            kit,
        }
    }
}

impl Grant {
    /// Its subject is between backticks.
    pub fn label(&self) -> String {
        let subject = &self.subject;
        match self.kind {
            Kind::EngineSocket => format!("engine socket `{subject}`"),
            Kind::Neighbour => format!("commands `{subject}`"),
            Kind::EngineApi => format!("engine at `{subject}`"),
            Kind::Privileged => "privileged".to_owned(),
            Kind::Namespace => format!("host {subject} namespace"),
            Kind::Capability => format!("capability `{subject}`"),
            Kind::Unconfined => format!("{subject} off"),
            Kind::Device => format!("device `{subject}`"),
            Kind::WritableMount => format!("writes `{subject}`"),
            Kind::ReadOnlyMount => format!("reads `{subject}`"),
            Kind::Unknown => format!("unknown `{subject}`"),
            Kind::Credential => format!("credential `{subject}`"),
            Kind::Port => format!("publishes `{subject}`"),
        }
    }
}

type Held<'a> = (Kind, &'a str, &'a Origin);

fn grants(workload: &Workload) -> Vec<Held<'_>> {
    let mut held: Vec<Held> = Vec::new();
    for mount in host_mounts(workload) {
        let kind = match mount.read_only {
            _ if places::is_engine_socket(mount) => Kind::EngineSocket,
            true => Kind::ReadOnlyMount,
            false => Kind::WritableMount,
        };
        held.push((kind, mount.real_source().as_str(), &mount.origin));
    }
    for neighbour in &workload.neighbours {
        held.push((
            Kind::Neighbour,
            &neighbour.name,
            neighbour.address.as_ref().unwrap_or(&workload.origin),
        ));
    }
    for (variable, address) in engines::addresses(workload) {
        let leads_next_door =
            workload.neighbours.iter().any(|next| next.address.as_ref() == Some(&variable.origin));
        if engines::is_remote(address.as_str()) && !leads_next_door {
            held.push((Kind::EngineApi, engines::host_of(address.as_str()), &variable.origin));
        }
    }
    match &workload.privileged {
        Setting::Known(true, origin) => held.push((Kind::Privileged, "", origin)),
        Setting::Unknown(origin) => held.push((Kind::Unknown, "privileged", origin)),
        _ => {}
    }
    held.extend(
        workload
            .host_namespaces
            .iter()
            .map(|(name, origin)| (Kind::Namespace, name.as_str(), origin)),
    );
    held.extend(
        workload
            .capabilities_added
            .iter()
            .map(|(name, origin)| (Kind::Capability, name.as_str(), origin)),
    );
    held.extend(
        workload.unconfined.iter().map(|(name, origin)| (Kind::Unconfined, name.as_str(), origin)),
    );
    held.extend(
        workload.devices.iter().map(|device| (Kind::Device, device.as_str(), &device.origin)),
    );
    held.extend(workload.gaps.iter().map(|gap| (Kind::Unknown, gap.written.as_str(), &gap.origin)));
    let credentials = workload.environment.iter().filter(|variable| credential(variable).is_some());
    held.extend(
        credentials.map(|variable| (Kind::Credential, variable.name.as_str(), &variable.origin)),
    );
    let ports = workload.ports.iter().filter(|port| port.beyond_loopback);
    held.extend(ports.map(|port| (Kind::Port, port.written.as_str(), &port.origin)));
    held
}

fn protections(workload: &Workload) -> impl Iterator<Item = (&'static str, &Origin)> {
    let egress =
        |wanted| workload.egress.origin().filter(|_| workload.egress.value() == Some(&wanted));
    let is_isolated = workload.runtime.value().is_some_and(|runtime| kernel::is_isolating(runtime));
    let held = [
        ("microVM", Some(&workload.origin).filter(|_| workload.shape == Shape::MicroVm)),
        ("own kernel", workload.runtime.origin().filter(|_| is_isolated)),
        ("no network", egress(Egress::None)),
        ("internal network", egress(Egress::Internal)),
        ("network policy", egress(Egress::Policy)),
        ("read-only root", workload.read_only_root.enabled()),
        ("capabilities dropped", workload.drops_all_capabilities.enabled()),
        ("no new privileges", workload.no_new_privileges.enabled()),
        (
            "non-root",
            workload
                .runs_as_root
                .origin()
                .filter(|_| workload.runs_as_root.value() == Some(&false)),
        ),
        ("memory limit", workload.limits.memory.enabled()),
        ("CPU limit", workload.limits.cpu.enabled()),
        ("process limit", workload.limits.processes.enabled()),
    ];
    held.into_iter().filter_map(|(name, origin)| Some((name, origin?)))
}
