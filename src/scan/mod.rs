//! The pipeline: discover, read, link, give roles, apply the rules.

mod discover;
mod findings;
mod judge;
mod redact;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicUsize;

pub use findings::{clipped, findings, fingerprint};
use globset::GlobSet;
pub use judge::{Accepted, Judgement, judge};
use rayon::prelude::*;
pub use redact::Redactor;

use crate::decode::InputOptions;
use crate::link;
use crate::model::{Container, Problem};
use crate::policy::{Policy, share_across_readings};
use crate::repo::Repo;

/// What to read.
#[derive(Debug, Default)]
pub struct Request {
    /// Repository paths of files and folders. The root is the empty string.
    pub targets: Vec<String>,
    pub excludes: GlobSet,
    pub options: InputOptions,
}

/// Counts units, for a display that polls it.
#[derive(Debug, Default)]
pub struct Progress {
    pub total: AtomicUsize,
    pub done: AtomicUsize,
}

/// Every container that the files start, before any rule is applied.
pub struct Survey<'a> {
    pub repo: &'a Repo,
    /// In a fixed order. Includes those that exist only if a switch is turned on.
    pub containers: Vec<Container>,
    pub problems: Vec<Problem>,
    /// How many things of each kind were read.
    pub read: BTreeMap<&'static str, usize>,
    pub redactor: Redactor,
}

pub fn survey<'a>(
    repo: &'a Repo,
    request: &Request,
    policy: &Policy,
    progress: &Progress,
) -> Survey<'a> {
    let units = discover::read_units(repo, request, progress);
    let mut read = BTreeMap::new();
    for (kind, _) in units.iter().flat_map(|(_, found)| &found.read).collect::<BTreeSet<_>>() {
        *read.entry(*kind).or_default() += 1;
    }
    let redactor = Redactor::new(units.par_iter().flat_map_iter(|(_, found)| &found.workloads));
    let (workloads, problems) = link::link(repo, units);
    let mut containers: Vec<Container> =
        workloads.into_par_iter().map(|workload| policy.admit(workload)).collect();
    share_across_readings(&mut containers);
    Survey { repo, containers, problems, read, redactor }
}

impl Survey<'_> {
    /// The containers that the files start as they stand.
    pub fn live(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().filter(|container| !container.workload.is_dormant())
    }
}
