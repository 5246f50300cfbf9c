//! Finds which of the views that callers and branches give are of the same launch.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::launch::Standing;
use crate::authority;
use crate::decode::engine::short_image_name;
use crate::eval::code::Trace;
use crate::knowledge::words;
use crate::model::{
    ANY, Dialect, Grant, Mount, Origin, Protection, Setting, Shape, Span, Workload,
};

/// One workload for each launch.
pub fn merged(mut views: Vec<(Standing, Workload)>) -> Vec<Workload> {
    views.sort_by_key(|(standing, _)| *standing);
    let mut launches: IndexMap<_, (Standing, Workload)> = IndexMap::new();
    for (standing, mut view) in views {
        view.retain_mounts(|mount| !names_a_volume(mount));
        authority::fold_repeats(&mut view);

        // One function may build several containers of a pod, or start several images.
        let place = (view.origin.span.file, view.origin.span.end);
        let name = if view.dialect == Dialect::Kubernetes {
            &view.name
        } else {
            view.image.as_ref().and_then(short_image_name).unwrap_or_default()
        };
        let key = (place, if standing.has_caller { String::new() } else { name.to_owned() });

        // A function on its own is one more view of what its first caller launches.
        let mut index = launches.get_index_of(&key);
        if index.is_none() && standing.has_caller {
            index = launches.keys().position(|(other, _)| *other == place);
        }
        match index {
            Some(index) => {
                let (best, workload) = &mut launches[index];
                add_view(workload, *best, view, standing);
            }
            None => drop(launches.insert(key, (standing, view))),
        }
    }

    let mut workloads: Vec<Workload> =
        launches.into_values().map(|(_, workload)| workload).collect();
    workloads.iter_mut().for_each(authority::fold_repeats);
    workloads
}

fn add_view(workload: &mut Workload, best: Standing, mut view: Workload, standing: Standing) {
    if standing.is_only_returned == best.is_only_returned && standing.has_caller == best.has_caller
    {
        return authority::merge(workload, view);
    }
    if standing.is_private || standing.is_only_returned {
        return;
    }

    // Callers that are out of sight can take branches that those in sight do not.
    let seen: HashSet<Span> = workload.handed_over().map(|origin| origin.span).collect();
    view.grants.retain(|grant| !matches!(grant, Grant::Unknown(_) | Grant::UnguardedImage(_)));
    view.retain_handed_over(|origin| origin.is_conditional() && !seen.contains(&origin.span));
    authority::add_grants(workload, &mut view);
}

/// An unknown source is taken for a host path, unless the code calls it a volume's name.
fn names_a_volume(mount: &Mount) -> bool {
    let written = words(mount.source.as_str());
    mount.source.pattern().chars().eq([ANY])
        && written.last().is_some_and(|word| word == "name")
        && written.iter().any(|word| word.starts_with("volume"))
}

/// The grants that are written within `file`, as a workload of their own.
pub fn written_in(mut workload: Workload, file: Span, trace: &Trace) -> Option<Workload> {
    // To call something with a value is not to write it.
    let calls = trace.runs.iter().flat_map(|run| trace.calls(run));
    let callees: HashSet<Span> = calls.map(|call| call.callee).collect();
    let is_own = |origin: &Origin| {
        let mut steps = origin.trail().iter().map(|step| step.span);
        file.contains(origin.span)
            || steps.any(|span| file.contains(span) && !callees.contains(&span))
    };

    workload.retain_handed_over(is_own);
    workload.shape = Shape::Partial;
    workload.image = None;
    workload.protections.set(Protection::NonRoot, Setting::Absent);
    workload.has_grants().then_some(workload)
}
