//! A sandbox that can use up the host.

use super::{Hit, lacking};
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    let limits = [
        ("memory", &workload.limits.memory),
        ("CPU", &workload.limits.cpu),
        ("process", &workload.limits.processes),
    ];
    // Kubernetes limits processes per node, and has no setting for it in a pod.
    let settable = &limits[..if workload.pod.is_some() { 2 } else { 3 }];
    let missing: Vec<&str> = settable
        .iter()
        .filter(|(_, limit)| lacking(workload, limit).is_some())
        .map(|(name, _)| *name)
        .collect();
    let listed = match missing.as_slice() {
        [] => return,
        [only] => (*only).to_owned(),
        [first @ .., last] => format!("{} or {last}", first.join(", ")),
    };
    hits.push(Hit::new(&workload.origin, format!("It has no {listed} limit")));
}
