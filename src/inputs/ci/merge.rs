//! Makes one workload of a launch that a matrix, an anchor or a template reaches many times.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::decode::commands::merge;
use crate::model::{Origin, Span, Workload};

#[derive(Default)]
pub struct Launches {
    /// Each with how often its script had passed the same place before, as a function's body is passed.
    workloads: Vec<(Workload, usize)>,
    by_place: HashMap<(String, Span, usize), usize>,
    count: usize,
}

impl Launches {
    /// The readings of one place in one job are alternatives, so their grants add up.
    pub fn insert(&mut self, workload: Workload, repeat: usize) {
        self.count += 1;
        match self.by_place.entry((workload.object.clone(), workload.origin.span, repeat)) {
            Entry::Occupied(known) => merge(&mut self.workloads[*known.get()].0, workload),
            Entry::Vacant(place) => {
                place.insert(self.workloads.len());
                self.workloads.push((workload, repeat));
            }
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Jobs that reach one place with the same grants share the first job's workload.
    pub fn into_distinct(self) -> Vec<Workload> {
        let mut distinct: Vec<Workload> = Vec::new();
        let mut by_grants = HashMap::new();
        for (workload, repeat) in self.workloads {
            match by_grants.entry((workload.origin.span, repeat, grants(&workload))) {
                Entry::Occupied(known) => merge(&mut distinct[*known.get()], workload),
                Entry::Vacant(place) => {
                    place.insert(distinct.len());
                    distinct.push(workload);
                }
            }
        }
        distinct
    }
}

/// The place and subject of everything that a workload is handed.
fn grants(workload: &Workload) -> Vec<(Span, String)> {
    let placed = |origin: &Origin, subject: &str| (origin.span, subject.to_owned());
    let privileged = workload.privileged.enabled().map(|origin| placed(origin, ""));
    let mounts = workload.mounts.iter().map(|mount| placed(&mount.origin, mount.source.as_str()));
    let namespaces = workload
        .host_namespaces
        .iter()
        .map(|(namespace, origin)| placed(origin, namespace.as_str()));
    let capabilities =
        workload.capabilities_added.iter().map(|(name, origin)| placed(origin, name));
    let variables =
        workload.environment.iter().map(|variable| placed(&variable.origin, &variable.name));
    privileged
        .into_iter()
        .chain(mounts)
        .chain(namespaces)
        .chain(capabilities)
        .chain(variables)
        .collect()
}
