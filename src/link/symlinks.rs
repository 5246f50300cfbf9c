//! Finds where a mounted path of the repository really leads.

use crate::model::{HostPath, Workload, path};
use crate::repo::Repo;

/// Links may form a loop.
const MAX_HOPS: usize = 16;

pub fn follow(repo: &Repo, workloads: &mut [Workload]) {
    for mount in workloads.iter_mut().flat_map(Workload::mounts_mut) {
        let hops = std::iter::successors(hop(repo, &mount.source), |place| hop(repo, place));
        mount.link_target = hops.take(MAX_HOPS).last();
    }
}

/// The place with its first link replaced by that link's target.
fn hop(repo: &Repo, place: &HostPath) -> Option<HostPath> {
    if !place.is_in_repository() || !place.is_resolved() {
        return None;
    }

    let written = place.as_str();
    let mut ends = written.match_indices('/').map(|(end, _)| end).chain([written.len()]);
    ends.find_map(|end| {
        let (link, rest) = written.split_at(end);
        Some(HostPath::literal(&format!("{}{rest}", repo.link_target(link)?), path::parent(link)))
    })
}
