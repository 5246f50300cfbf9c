//! What a sandbox needs beside a read-only root to go on working: scratch space and a writable
//! home.

use std::cmp::Reverse;

use super::document::Document;
use super::layout::New;
use super::{Edit, Planned, UNFAMILIAR};
use crate::model::{Protection, Workload, path};
use crate::syntax::Node;

const SCRATCH: &str = "/tmp";
/// For a pod that names no home. An `emptyDir` starts empty, so it must not hide the image's own.
const POD_HOME: &str = "/home/sandbox";

/// Flags of `docker run`.
pub fn flags(workload: &Workload) -> Vec<String> {
    let scratch = lacks(workload, SCRATCH).then(|| format!("--tmpfs={SCRATCH}"));
    scratch
        .into_iter()
        .chain(homes(workload).iter().map(|home| format!("--volume={home}")))
        .collect()
}

/// Keys of a Compose service.
pub fn compose_keys(workload: &Workload, service: &Node) -> Vec<(&'static str, New<'static>)> {
    let mut keys = Vec::new();
    let mut volumes = homes(workload);
    if lacks(workload, SCRATCH) {
        // A `tmpfs` that is one string has no room for a second.
        if service.get("tmpfs").is_some_and(|tmpfs| !tmpfs.is_list()) {
            volumes.push(SCRATCH);
        } else {
            keys.push(("tmpfs", New::List(vec![SCRATCH])));
        }
    }
    if !volumes.is_empty() {
        keys.push(("volumes", New::List(volumes)));
    }
    keys
}

/// Adds `emptyDir` volumes to `edits`, which make the container's root read-only.
pub fn in_pod(
    document: &Document,
    pod: &Node,
    container: &Node,
    workload: &Workload,
    mut edits: Vec<Edit>,
) -> Planned {
    let named_home =
        workload.variable("HOME").map(|home| home.text().map_or("", |text| text.as_str()));
    let home = named_home.unwrap_or(POD_HOME);
    if !is_plain(home) || !is_plain(&workload.name) {
        return Err(UNFAMILIAR);
    }

    let mut places = vec![
        (format!("{}-tmp", workload.name), SCRATCH),
        (format!("{}-home", workload.name), home),
    ];
    places.retain(|(_, target)| lacks(workload, target));
    if places.is_empty() {
        return Ok(edits);
    }
    let is_taken =
        |name: &str| pod.items_at("volumes").any(|volume| volume.str_at("name") == Some(name));
    if places.iter().any(|(name, _)| is_taken(name)) {
        return Err(UNFAMILIAR);
    }

    let item = |name, key, value| New::Map(vec![("name", New::String(name)), (key, value)]);
    let mounts = places.iter().map(|(name, target)| item(name, "mountPath", New::String(target)));
    let volumes = places.iter().map(|(name, _)| item(name, "emptyDir", New::Map(Vec::new())));
    let mut keys = vec![("volumeMounts", New::Items(mounts.collect()))];
    if named_home.is_none() {
        keys.push(("env", New::Items(vec![item("HOME", "value", New::String(home))])));
    }
    edits.extend(document.set(container, &[], &keys)?);
    edits.extend(document.set(pod, &[], &[("volumes", New::Items(volumes.collect()))])?);

    // Where several blocks end on one line, the innermost is continued first.
    edits.sort_by_key(|edit| {
        let line = edit.text.trim_start_matches(['\r', '\n']);
        let content = line.trim_start();
        (Reverse(line.len() - content.len()), !content.starts_with('-'))
    });
    Ok(edits)
}

/// Whether scanned text can be written into any of the files with no quoting.
pub fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
}

/// The folders that may hold its home. The engine fills an anonymous volume from the image, owners
/// included, so this works without knowing the user's name.
fn homes(workload: &Workload) -> Vec<&'static str> {
    let mut homes = vec!["/home"];
    if !workload.protections.has(Protection::NonRoot) {
        homes.push("/root");
    }
    homes.retain(|home| lacks(workload, home));
    homes
}

/// Whether nothing is mounted at `folder` yet.
fn lacks(workload: &Workload, folder: &str) -> bool {
    let mut targets = (workload.mounts().map(|mount| &mount.target))
        .chain(workload.volumes.iter().map(|volume| &volume.target))
        .chain(workload.tmpfs.iter().map(|tmpfs| &tmpfs.target));
    !targets.any(|target| path::join("", target) == folder)
}
