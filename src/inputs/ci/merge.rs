//! Makes one workload of a launch that a matrix, an anchor or a template reaches many times.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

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
            Entry::Occupied(known) => unite(&mut self.workloads[*known.get()].0, workload),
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
                Entry::Occupied(known) => unite(&mut distinct[*known.get()], workload),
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
    let namespaces = workload.host_namespaces.iter().map(|(namespace, origin)| placed(origin, namespace.as_str()));
    let capabilities = workload.capabilities_added.iter().map(|(name, origin)| placed(origin, name));
    let variables = workload.environment.iter().map(|variable| placed(&variable.origin, &variable.name));
    privileged.into_iter().chain(mounts).chain(namespaces).chain(capabilities).chain(variables).collect()
}

fn unite(kept: &mut Workload, other: Workload) {
    if kept.privileged.enabled().is_none() && other.privileged.enabled().is_some() {
        kept.privileged = other.privileged;
    }
    if kept.runs_as_root.enabled().is_none() && other.runs_as_root.enabled().is_some() {
        kept.runs_as_root = other.runs_as_root;
    }
    if !other.origin.is_conditional() {
        kept.origin = other.origin;
    }
    kept.unguarded_image = kept.unguarded_image.take().or(other.unguarded_image);
    add_new(&mut kept.mounts, other.mounts, |mount| (mount.source.clone(), mount.target.clone(), mount.read_only));
    add_new(&mut kept.host_namespaces, other.host_namespaces, |(namespace, _)| namespace.as_str());
    add_new(&mut kept.capabilities_added, other.capabilities_added, |(name, _)| name.clone());
    add_new(&mut kept.unconfined, other.unconfined, |(confinement, _)| confinement.as_str());
    add_new(&mut kept.devices, other.devices, ToString::to_string);
    add_new(&mut kept.volumes_from, other.volumes_from, ToString::to_string);
    add_new(&mut kept.environment, other.environment, |variable| (variable.name.clone(), variable.origin.span));
    add_new(&mut kept.gaps, other.gaps, |gap| gap.origin.span);
    add_new(&mut kept.networks, other.networks, String::clone);
    add_new(&mut kept.command, other.command, ToString::to_string);
    add_new(&mut kept.clues, other.clues, |clue| clue.text.origin.span);
}

fn add_new<T, K: Eq + Hash>(kept: &mut Vec<T>, others: Vec<T>, key: impl Fn(&T) -> K) {
    let known: HashSet<K> = kept.iter().map(&key).collect();
    kept.extend(others.into_iter().filter(|other| !known.contains(&key(other))));
}
