//! Source code may build a container's options in one file and launch it in another. The first file
//! then gives a fragment whose grants the launch repeats.

use std::collections::HashSet;

use crate::model::{ClueKind, Setting, Shape, Span, Workload};

/// Takes from each fragment what a launch, or an earlier fragment, reports at the same place.
pub fn drop_repeated_grants(workloads: &mut Vec<Workload>) {
    let is_fragment =
        |workload: &Workload| workload.shape == Shape::Partial && is_created_by_code(workload);
    let mut reported: HashSet<Span> = HashSet::new();
    for launch in workloads
        .iter_mut()
        .filter(|workload| !is_fragment(workload) && is_created_by_code(workload))
    {
        retain_grants(launch, |span| {
            reported.insert(span);
            true
        });
    }
    workloads.retain_mut(|workload| {
        if !is_fragment(workload) {
            return true;
        }
        let (mut own, mut has_lost) = (Vec::new(), false);
        retain_grants(workload, |span| {
            own.push(span);
            has_lost |= reported.contains(&span);
            !reported.contains(&span)
        });
        reported.extend(own);
        !has_lost || workload.has_grants()
    });
}

fn is_created_by_code(workload: &Workload) -> bool {
    workload.clues.iter().any(|clue| clue.kind == ClueKind::Creator)
}

fn retain_grants(workload: &mut Workload, mut keeps: impl FnMut(Span) -> bool) {
    if workload.privileged.origin().is_some_and(|origin| !keeps(origin.span)) {
        workload.privileged = Setting::Absent;
    }
    workload.mounts.retain(|mount| keeps(mount.origin.span));
    workload.host_namespaces.retain(|(_, origin)| keeps(origin.span));
    workload.capabilities_added.retain(|(_, origin)| keeps(origin.span));
    workload.unconfined.retain(|(_, origin)| keeps(origin.span));
    workload.devices.retain(|device| keeps(device.origin.span));
    workload.environment.retain(|variable| keeps(variable.origin.span));
    workload.gaps.retain(|gap| keeps(gap.origin.span));
}
