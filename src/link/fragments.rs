//! Source code may build a container's options in one file and launch it in another. The first file
//! then gives a fragment whose grants the launch repeats.

use std::collections::HashSet;

use crate::model::{ClueKind, Shape, Span, Workload};

/// Takes from each fragment what a launch, or an earlier fragment, reports at the same place.
pub fn drop_repeated_grants(workloads: &mut Vec<Workload>) {
    let is_fragment =
        |workload: &Workload| workload.shape == Shape::Partial && is_created_by_code(workload);
    let mut reported: HashSet<Span> = HashSet::new();
    let mut mounted: Vec<Span> = Vec::new();
    for launch in
        workloads.iter().filter(|workload| !is_fragment(workload) && is_created_by_code(workload))
    {
        reported.extend(launch.handed_over().map(|origin| origin.span));
        mounted.extend(launch.mounts().map(|mount| mount.origin.span));
    }

    workloads.retain_mut(|workload| {
        if !is_fragment(workload) {
            return true;
        }
        let own: Vec<Span> = workload.handed_over().map(|origin| origin.span).collect();
        // A launch may place a mount on the value of a field, and a fragment on the whole field.
        let is_repeat = |span: &Span| {
            reported.contains(span) || mounted.iter().any(|mount| span.contains(*mount))
        };
        let has_repeats = own.iter().any(is_repeat);
        workload.retain_handed_over(|origin| !is_repeat(&origin.span));
        reported.extend(own);
        !has_repeats || workload.has_grants()
    });
}

fn is_created_by_code(workload: &Workload) -> bool {
    workload.clues.iter().any(|clue| clue.kind == ClueKind::Creator)
}
