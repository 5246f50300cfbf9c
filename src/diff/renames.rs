//! What was renamed or moved between two versions.

use std::collections::{HashMap, HashSet};

use super::coverage;
use super::pairing::{Pair, Version};
use crate::authority::{Move, former_targets, respell};
use crate::model::{Container, path};
use crate::policy::{Lineage, Predecessor};

pub fn lineage(old: Version, new: Version, pairs: &[Pair]) -> Lineage {
    let mut lineage = Lineage::default();
    lineage.moves.extend(coverage::moved_files(old, new));

    for pair in pairs {
        let heaviest = pair.old.iter().chain(&pair.rivals).map(|old| old.role).max();
        if let Some((new, role)) = pair.new.zip(heaviest) {
            let known = lineage.former_roles.entry(new.id.clone()).or_insert(role);
            *known = role.max(*known);
        }
    }

    let mut seen = HashSet::new();
    for (before, after) in pairs.iter().filter_map(|pair| pair.old.zip(pair.new)) {
        // A container comes up again for each of its variants that is gone.
        if !seen.insert(&after.id) {
            continue;
        }
        lineage.moves.extend(moved_files(old, new, before, after));

        let mut subjects = respell(&before.workload, &after.workload).former_names;
        let targets = former_targets(&before.workload, &after.workload, &subjects);
        if let Some((from, to)) = moved_folder(old, new, before, after) {
            lineage.moves.insert(to.to_owned(), from.to_owned());
            subjects.extend(moved_mounts(after, (from, to)));
        }
        if is_renamed(before, after) || !subjects.is_empty() || !targets.is_empty() {
            let predecessor = Predecessor { container: before.clone(), subjects, targets };
            lineage.predecessors.insert(after.id.clone(), predecessor);
        }
    }
    lineage
}

/// A new variant is compared with the old default reading, but is not that reading renamed.
pub fn is_renamed(before: &Container, after: &Container) -> bool {
    let (old, new) = (&before.workload, &after.workload);
    old.base_id() != new.base_id() || old.variant().zip(new.variant()).is_some_and(|(a, b)| a != b)
}

/// The outermost folder that was renamed with the container's file in it.
pub fn moved_folder<'a>(
    old: Version,
    new: Version,
    before: &'a Container,
    after: &'a Container,
) -> Option<Move<'a>> {
    // A chart's unit is itself a folder.
    let folders = |side: Version, container: &'a Container| {
        let unit = container.workload.unit.as_str();
        side.repo.is_folder(unit).then_some(unit).into_iter().chain(path::ancestors(unit))
    };
    let pairs = folders(old, before).zip(folders(new, after));
    let mut renamed =
        pairs.take_while(|(from, to)| !new.repo.is_folder(from) && !old.repo.is_folder(to));

    let innermost = renamed.next()?;
    Some(renamed.fold(innermost, |inner, outer| {
        if path::file_name(inner.0) == path::file_name(inner.1) { outer } else { inner }
    }))
}

/// The new and old path of each file that defines the container, if the one replaced the other.
fn moved_files(
    old: Version,
    new: Version,
    before: &Container,
    after: &Container,
) -> Vec<(String, String)> {
    let files = |side: Version, container: &Container| {
        let workload = &container.workload;
        [
            Some(workload.unit.clone()),
            workload.variant().map(str::to_owned),
            Some(side.repo.source(workload.origin.span.file).path.clone()),
        ]
    };
    let pairs = files(new, after).into_iter().zip(files(old, before));
    let mut pairs: Vec<_> = pairs.filter_map(|(to, from)| to.zip(from)).collect();
    pairs.retain(|(to, from)| {
        old.repo.is_file(from) && !new.repo.is_file(from) && !old.repo.is_file(to)
    });
    pairs
}

/// The old source of each mount that lies in the moved folder, by its new source.
fn moved_mounts(container: &Container, (from, to): Move) -> HashMap<String, String> {
    let sources = container.workload.mounts().map(|mount| mount.source.as_str());
    let moved = sources.filter(|source| path::is_within(source, to));
    moved.map(|source| (source.to_owned(), format!("{from}{}", &source[to.len()..]))).collect()
}
