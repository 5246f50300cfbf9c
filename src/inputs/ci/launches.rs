//! Makes one workload of a launch that a matrix, an anchor or a template reaches many times.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::authority::{Identity, identity, merge};
use crate::model::{Span, Workload};

type Placed<T> = Vec<(Span, T)>;

#[derive(Default)]
pub struct Launches {
    /// Each with how often its script had passed the same place before, as a function's body is
    /// passed.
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

/// The place and kind of everything that a workload is handed.
fn grants(workload: &Workload) -> (Placed<Identity>, Placed<String>) {
    let grants = workload.grants.iter().filter(|grant| grant.as_gap().is_none());
    let variables = workload.environment.iter();
    (
        grants.map(|grant| (grant.origin().span, identity(grant))).collect(),
        variables.map(|variable| (variable.origin.span, variable.name.clone())).collect(),
    )
}
