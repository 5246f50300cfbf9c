//! Parts of a mount that a second mount keeps from the container.

use std::collections::{HashMap, HashSet};

use super::order::normal_spelling;
use crate::knowledge::places::exposure;
use crate::knowledge::trees;
use crate::model::{HostPath, Mount, MountKind, Origin, Workload, path};

const EMPTY_FILE: &str = "/dev/null";

/// A part of a mount that is mounted again read-only, or masked by something empty.
pub struct Cover<'a> {
    pub outer: &'a Mount,
    /// The covered part, as a path on the host.
    pub place: HostPath,
    /// Whether it stops reading as well as writing.
    pub hides: bool,
    pub origin: &'a Origin,
}

pub fn covers(workload: &Workload) -> Vec<Cover<'_>> {
    let binds = workload.mounts().filter(|mount| mount.kind != MountKind::Expected);
    let by_target: HashMap<String, &Mount> =
        binds.clone().map(|mount| (path::join("", &mount.target), mount)).collect();
    let beneath = |target: &str| {
        let target = path::join("", target);
        let mut folders = path::ancestors(&target).filter(|folder| !folder.is_empty());
        let (folder, outer) = folders.find_map(|folder| Some((folder, *by_target.get(folder)?)))?;
        let place = format!("{}{}", outer.real_source(), &target[folder.len()..]);
        Some((outer, HostPath::literal(&place, "")))
    };

    let workspace = workload.mounts().find(|mount| mount.kind == MountKind::Workspace);
    let mut covers = Vec::new();
    for mount in binds {
        let Some((outer, place)) =
            in_workspace(workspace, mount).or_else(|| beneath(&mount.target))
        else {
            continue;
        };
        let source = mount.real_source().as_str();
        let hides = source == EMPTY_FILE;
        let is_same_place = normal_spelling(source) == normal_spelling(place.as_str());
        if hides || (is_same_place && mount.read_only && !outer.read_only) {
            covers.push(Cover { outer, place, hides, origin: &mount.origin });
        }
    }
    for tmpfs in &workload.tmpfs {
        if let Some((outer, place)) = beneath(&tmpfs.target) {
            covers.push(Cover { outer, place, hides: true, origin: &tmpfs.origin });
        }
    }
    covers
}

/// Marks each read-only cover, which gives nothing that the mount beneath it does not.
pub(super) fn mark(workload: &mut Workload) {
    let mut places = HashSet::new();
    for cover in covers(workload) {
        // Without the mount beneath, the cover would be a grant of its own.
        let is_always_over =
            cover.outer.origin.conditions().iter().all(|own| cover.origin.has_condition(own));
        if !cover.hides && is_always_over {
            places.insert((cover.origin.span, normal_spelling(cover.place.as_str())));
        }
    }
    if places.is_empty() {
        return;
    }

    // In source code, the mount beneath may be only one of the values that its source can have.
    let is_code = trees::is_source_code(&workload.unit);
    let may_cover = |mount: &&mut Mount| mount.read_only && !(is_code && exposure(mount).is_some());
    for mount in workload.mounts_mut().filter(may_cover) {
        if places.contains(&(mount.origin.span, normal_spelling(mount.real_source().as_str()))) {
            mount.kind = MountKind::Cover;
        }
    }
}

/// A dev container's workspace is mounted under the checkout's name, which the files do not hold.
/// A mount lies over it if its target has the same ending as its source.
fn in_workspace<'a>(workspace: Option<&'a Mount>, mount: &Mount) -> Option<(&'a Mount, HostPath)> {
    let workspace = workspace?;
    let source = mount.real_source();
    if !workspace.real_source().holds(source) {
        return None;
    }

    let root = path::join("", workspace.real_source().as_str());
    let part = source.as_str().strip_prefix(&root)?.trim_start_matches('/');
    let folder = mount.target.trim_end_matches('/').strip_suffix(part)?.strip_suffix('/')?;
    let is_workspace = folder.contains('$')
        || (root.is_empty()
            && workspace.target == "/workspaces"
            && path::parent(folder) == workspace.target);
    is_workspace.then(|| (workspace, source.clone()))
}
