//! The host paths that a container reaches, and the parts of them that another mount keeps from it.

use std::collections::HashMap;

use super::{Builder, Kind, Move, unspelt};
use crate::diff::Category;
use crate::knowledge::places;
use crate::model::{HostPath, Mount, MountKind, Origin, path};

/// Links that every Linux host has, each with its target.
const HOST_LINKS: [(&str, &str); 2] = [("/var/run", "/run"), ("/var/lock", "/run/lock")];
/// How far above the repository a mount is still known to hold it.
const MAX_CLIMB: usize = 16;
const EMPTY_FILE: &str = "/dev/null";

impl Builder<'_> {
    pub(super) fn mounts(&mut self, moved: Option<Move>) {
        for mount in &self.workload.mounts {
            if places::is_engine_socket(mount) {
                self.socket(mount);
            } else if mount.kind != MountKind::Expected && !places::is_harmless(mount) {
                self.place(Category::Mount, mount, moved, "");
            }
        }
        self.covers(moved);
    }

    pub(super) fn place(
        &mut self,
        category: Category,
        mount: &Mount,
        moved: Option<Move>,
        remark: &str,
    ) {
        let source = mount.real_source();
        let access = if mount.read_only { "read" } else { "write" };
        let noun = format!("{access} access to `{source}`{}{remark}", route(mount));
        let item = self.grant(category, noun, &mount.origin);
        item.keyed(key(&comparable(source, moved)), u8::from(!mount.read_only)).included_in =
            holders(source, moved);
    }

    /// A part of a mount that is mounted again read-only, or masked by something empty.
    fn covers(&mut self, moved: Option<Move>) {
        let workload = self.workload;
        let binds = || workload.mounts.iter().filter(|mount| mount.kind != MountKind::Expected);
        let by_target: HashMap<String, &Mount> =
            binds().map(|mount| (path::join("", &mount.target), mount)).collect();
        let beneath = |target: &str| {
            let target = path::join("", target);
            let mut folders = path::ancestors(&target).filter(|folder| !folder.is_empty());
            let (folder, outer) =
                folders.find_map(|folder| Some((folder, *by_target.get(folder)?)))?;
            Some((
                outer,
                HostPath::literal(
                    &format!("{}{}", outer.real_source(), &target[folder.len()..]),
                    "",
                ),
            ))
        };
        for mount in binds() {
            let Some((outer, place)) = beneath(&mount.target) else {
                continue;
            };
            let source = mount.real_source().as_str();
            if source == EMPTY_FILE {
                self.cover(outer, &place, true, &mount.origin, moved);
            } else if mount.read_only
                && !outer.read_only
                && unspelt(source) == unspelt(place.as_str())
            {
                self.cover(outer, &place, false, &mount.origin, moved);
            }
        }
        for tmpfs in &workload.tmpfs {
            if let Some((outer, place)) = beneath(&tmpfs.target) {
                self.cover(outer, &place, true, &tmpfs.origin, moved);
            }
        }
    }

    fn cover(
        &mut self,
        outer: &Mount,
        place: &HostPath,
        hides: bool,
        origin: &Origin,
        moved: Option<Move>,
    ) {
        let noun = format!("the {} over `{place}`", if hides { "mask" } else { "read-only mount" });
        let spelling = comparable(place, moved);
        let mut keys = holders(outer.real_source(), moved);
        keys.extend(parents(&spelling).chain([spelling.as_str()]).map(key));
        let item = self.add(Kind::Protection, Category::Mount, noun, origin);
        item.keyed(format!("cover {spelling}"), u8::from(hides)).restrains =
            Some((keys, u8::from(!hides)));
    }
}

pub(super) fn route(mount: &Mount) -> String {
    mount.via.as_ref().map(|via| format!(" through {via}")).unwrap_or_default()
}

/// The keys of the mounts that would hold a place.
pub(super) fn holders(source: &HostPath, moved: Option<Move>) -> Vec<String> {
    let place = comparable(source, moved);
    let mut keys: Vec<String> = parents(&place).chain(["/"]).map(key).collect();
    if let Some((link, _)) =
        HOST_LINKS.iter().find(|(link, _)| path::is_within(source.as_str(), link))
    {
        keys.push(key(path::parent(link)));
    }
    keys.extend(source.is_in_repository().then(|| key(".")));
    let climb = place.split('/').take_while(|name| *name == "..").count();
    if climb > 0 || source.is_in_repository() {
        keys.extend((climb + 1..=MAX_CLIMB).map(|higher| key(&vec![".."; higher].join("/"))));
    }
    keys
}

fn key(place: &str) -> String {
    format!("mount {place}")
}

fn comparable(source: &HostPath, moved: Option<Move>) -> String {
    let place = unspelt_path(source);
    let mut renames = moved.filter(|_| source.is_in_repository()).into_iter().chain(HOST_LINKS);
    match renames.find(|(from, _)| path::is_within(&place, from)) {
        Some((from, to)) => format!("{to}{}", &place[from.len()..]),
        None => place,
    }
}

/// A path that was put together from another's spelling no longer marks its unknown parts.
fn unspelt_path(source: &HostPath) -> String {
    let written = source.as_str();
    if source.is_resolved() && !written.contains('$') {
        written.to_owned()
    } else {
        unspelt(written)
    }
}

/// The folders that hold a place, as far up as its last `..`.
fn parents(place: &str) -> impl Iterator<Item = &str> {
    let ends = place.rmatch_indices('/').map(|(end, _)| end).filter(|end| *end > 0);
    ends.take_while(|end| place[end + 1..].split('/').next() != Some("..")).map(|end| &place[..end])
}
