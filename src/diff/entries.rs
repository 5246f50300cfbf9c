//! Config entries that were only rewritten to follow a rename.
//!
//! A new entry follows an old one if it grants no more, its globs are no looser, and all that it
//! matches was matched by the old one under an earlier name.

use std::collections::{BTreeMap, BTreeSet};

use super::config::{holds_place, lasts_as_long};
use super::{Category, Change, Side};
use crate::model::{Container, Finding};
use crate::policy::config::{AcceptEntry, MountEntry, Placed, RoleEntry};
use crate::policy::{Address, Lineage, NamePattern, PathPattern};

/// Pairs of an old entry and the new one that follows it, each by its offset in its config.
#[derive(Default)]
pub struct Followed(Vec<(usize, usize)>);

impl Followed {
    /// `findings` are the new side's.
    pub fn find(old: &Side, new: &Side, findings: &[Finding], lineage: &Lineage) -> Self {
        let mut followed = Self::default();
        if lineage.is_empty() {
            return followed;
        }

        let renames = Renames { containers: &new.survey.containers, findings, lineage };
        let (before, after) = (&old.config.settings, &new.config.settings);
        followed.add(&before.roles, &after.roles, |entry| renames.role_test(entry));
        followed.add(&before.mounts, &after.mounts, |entry| renames.mount_test(entry));
        followed.add(&before.accepts, &after.accepts, |entry| renames.accept_test(entry));
        followed
    }

    pub fn has_successor<T>(&self, old: &Placed<T>) -> bool {
        self.0.iter().any(|(start, _)| *start == old.start())
    }

    /// The offset of the old entry that a new one follows.
    pub fn predecessor<T>(&self, new: &Placed<T>) -> Option<usize> {
        self.0.iter().find(|(_, start)| *start == new.start()).map(|(old, _)| *old)
    }

    /// `test_for` takes a new entry that matches something renamed, and gives a test of old ones.
    fn add<'a, T: 'a, Test: Fn(&T) -> bool>(
        &mut self,
        before: &[Placed<T>],
        after: &'a [Placed<T>],
        test_for: impl Fn(&'a T) -> Option<Test>,
    ) {
        for new in after {
            if let Some(is_followed) = test_for(new)
                && let Some(old) = before.iter().find(|old| is_followed(old))
            {
                self.0.push((old.start(), new.start()));
            }
        }
    }
}

/// The new config's entries that still use a name from before a rename. That only narrows, but
/// `scan --policy-from` follows the rename, so nothing else would say so before the merge.
pub fn left_behind(new: &Side, findings: &[Finding], lineage: &Lineage) -> Vec<Change> {
    let containers = &new.survey.containers;
    let mut stale: Vec<(usize, &str)> = Vec::new();
    for container in containers {
        let Some(former) = lineage.former_workload(container) else { continue };
        let workload = &container.workload;
        if new.config.role_entry(workload).is_none() {
            stale.extend(
                new.config.role_entry(former).map(|entry| (entry.start(), &*workload.name)),
            );
        }
        for mount in workload.mounts().filter(|mount| mount.clearance.is_none()) {
            let mut entries = new.config.mount_entries(former).into_iter();
            let entry =
                entries.find(|entry| entry.covers(&lineage.former_mount(&container.id, mount)));
            stale.extend(entry.map(|entry| (entry.start(), &*workload.name)));
        }
    }

    for finding in findings {
        let Some(former) = lineage.former_address(finding, containers) else { continue };
        let current = Address::of(finding, containers);
        if new.config.accept_entries(finding.rule, &current).is_empty() {
            let name = current.workload.map_or(&finding.location.path, |workload| &workload.name);
            let entries = new.config.accept_entries(finding.rule, &former);
            stale.extend(entries.iter().map(|(_, entry)| (entry.start(), name.as_str())));
        }
    }

    let mut by_name: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for (offset, name) in stale {
        by_name.entry(name).or_default().insert(offset);
    }
    let change = |(name, offsets): (&str, BTreeSet<usize>)| {
        let entries = match offsets.len() {
            1 => "an entry that no longer matches".to_owned(),
            count => format!("{count} entries that no longer match"),
        };
        let sentence = format!("has {entries} `{name}` after a rename; update that in this change");
        let first =
            new.config.locate(new.survey.repo, offsets.first().copied().unwrap_or_default());
        Change::narrowing(Category::Policy, sentence, first)
    };
    by_name.into_iter().map(change).collect()
}

#[derive(Clone, Copy)]
struct Renames<'a> {
    containers: &'a [Container],
    findings: &'a [Finding],
    lineage: &'a Lineage,
}

impl<'a> Renames<'a> {
    fn role_test(self, new: &'a RoleEntry) -> Option<impl Fn(&RoleEntry) -> bool> {
        let picked = self.renamed(|container| new.picks(&container.workload))?;
        Some(move |old: &RoleEntry| {
            old.role == new.role
                && old.image.as_ref().map(NamePattern::as_str)
                    == new.image.as_ref().map(NamePattern::as_str)
                && is_no_looser_name(&old.name, &new.name)
                && is_no_looser_path(&old.path, &new.path)
                && picked.iter().all(|(former, _)| old.picks(&former.workload))
                && picked.iter().any(|(_, current)| !old.picks(&current.workload))
        })
    }

    fn mount_test(self, new: &'a MountEntry) -> Option<impl Fn(&MountEntry) -> bool> {
        let picked = self.renamed(|Container { workload, .. }| {
            new.picks(workload) && workload.mounts().any(|mount| new.covers(mount))
        })?;
        let mut moved_back = new.clone();
        if let Some(host) = &mut moved_back.host {
            host.0 = self.lineage.former_place(&host.0);
        }
        if let Some(target) = &mut moved_back.container {
            let mut ids = picked.iter().map(|(_, current)| &current.id);
            if let Some(former) = ids.find_map(|id| self.lineage.former_target(id, &target.0)) {
                target.0 = former.to_owned();
            }
        }

        Some(move |old: &MountEntry| {
            old.access >= new.access
                && holds_place(old, &moved_back)
                && holds_place(&moved_back, old)
                && is_no_looser_name(&old.workload, &new.workload)
                && is_no_looser_path(&old.path, &new.path)
                && picked.iter().all(|(former, _)| old.picks(&former.workload))
                && (!holds_place(old, new)
                    || picked.iter().any(|(_, current)| !old.picks(&current.workload)))
        })
    }

    fn accept_test(self, new: &'a AcceptEntry) -> Option<impl Fn(&AcceptEntry) -> bool> {
        let mut picked = Vec::new();
        for finding in self.findings.iter().filter(|finding| finding.rule == new.rule.0) {
            let current = Address::of(finding, self.containers);
            if new.picks(&current) {
                let former = self.lineage.former_address(finding, self.containers);
                picked.push((former.unwrap_or_else(|| current.clone()), current));
            }
        }

        Some(move |old: &AcceptEntry| {
            old.rule == new.rule
                && lasts_as_long(old, new)
                && is_no_looser_name(&old.workload, &new.workload)
                && is_no_looser_path(&old.path, &new.path)
                && is_no_looser_name(&old.subject, &new.subject)
                && picked.iter().all(|(former, _)| old.picks(former))
                && picked.iter().any(|(_, current)| !old.picks(current))
        })
    }

    /// The picked containers as they were and as they are, if any of them was renamed.
    fn renamed(
        self,
        picks: impl Fn(&Container) -> bool,
    ) -> Option<Vec<(&'a Container, &'a Container)>> {
        let mut has_renamed = false;
        let mut picked = Vec::new();
        for container in self.containers.iter().filter(|container| picks(container)) {
            match self.lineage.predecessors.get(&container.id) {
                Some(predecessor) => {
                    has_renamed = true;
                    picked.push((&predecessor.container, container));
                }
                // `diff` pairs no switch that is off.
                None if container.workload.is_dormant() => {}
                None => picked.push((container, container)),
            }
        }
        has_renamed.then_some(picked)
    }
}

fn is_no_looser_name(old: &Option<NamePattern>, new: &Option<NamePattern>) -> bool {
    is_no_looser(old.as_ref().map(NamePattern::as_str), new.as_ref().map(NamePattern::as_str))
}

fn is_no_looser_path(old: &Option<PathPattern>, new: &Option<PathPattern>) -> bool {
    is_no_looser(old.as_ref().map(PathPattern::as_str), new.as_ref().map(PathPattern::as_str))
}

/// A glob that is dropped, or gains a wildcard, would also match containers that are yet to come.
fn is_no_looser(old: Option<&str>, new: Option<&str>) -> bool {
    let wildcards = |glob: &str| glob.matches(['*', '?', ',']).count();
    old.is_none_or(|old| new.is_some_and(|new| wildcards(new) <= wildcards(old)))
}
