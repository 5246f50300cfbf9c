//! Source code makes a mount in one place, and converts it in others on its way to the engine.
//! Where the two could not be traced together, each conversion looks like one more mount.

use std::collections::HashMap;

use super::machines::package_of;
use crate::knowledge::sightings::SOURCE_FIELDS;
use crate::knowledge::{places, trees, words};
use crate::model::{ANY, Container, Grant, Mount, Role, Span};
use crate::repo::Repo;

/// Marks the conversions in each package that has a writable mount of a sandbox to report
/// elsewhere.
pub fn mark_relays(repo: &Repo, containers: &mut [Container]) {
    let has_relay = |container: &Container| {
        trees::is_source_code(&container.workload.unit) && container.workload.mounts().any(is_relay)
    };
    if !containers.iter().any(has_relay) {
        return;
    }

    let is_made_here = |mount: &Mount| {
        !mount.read_only
            && !is_relay(mount)
            && !places::is_temporary(mount)
            && !places::is_harmless(mount)
    };
    let mut makers: HashMap<_, Vec<Span>> = HashMap::new();
    for Container { workload, role, .. } in containers.iter() {
        let is_reported = *role == Role::Sandbox && trees::kind(&workload.unit).is_none();
        if is_reported && workload.mounts().any(is_made_here) {
            makers.entry(package_of(repo, &workload.unit)).or_default().push(workload.origin.span);
        }
    }

    for Container { workload, .. } in containers.iter_mut().filter(|own| has_relay(own)) {
        let mut makers = makers.get(&package_of(repo, &workload.unit)).into_iter().flatten();
        if makers.any(|maker| *maker != workload.origin.span) {
            for grant in &mut workload.grants {
                if let Grant::Mount(mount) = grant {
                    mount.is_relayed = is_relay(mount);
                }
            }
        }
    }
}

/// Whether neither side is written here, and the source is only called what any mount's is.
fn is_relay(mount: &Mount) -> bool {
    let name = mount.source.as_str().rsplit('.').next().unwrap_or_default();
    let words = words(name);
    let is_field =
        (0..words.len()).any(|start| SOURCE_FIELDS.contains(&words[start..].concat().as_str()));

    mount.source.pattern().chars().eq([ANY])
        && !mount.target.starts_with('/')
        && (is_field || name.contains("[…]"))
}
