//! Parts of a mount that a second mount keeps from the container.

use std::collections::HashMap;

use super::order::normal_spelling;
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

    let mut covers = Vec::new();
    for mount in binds {
        let Some((outer, place)) = beneath(&mount.target) else {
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
