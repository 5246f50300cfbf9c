//! A host path in a container, judged by what it exposes.

use super::Hit;
use crate::knowledge::places;
use crate::model::{Container, Mount, MountKind, Role};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let is_judged_here =
        |mount: &&Mount| mount.kind != MountKind::Expected && !places::is_engine_socket(mount);
    for mount in
        container.workload.mounts.iter().filter(is_judged_here).filter(|mount| !mount.is_allowed())
    {
        let hit = match places::exposure(mount) {
            _ if places::is_harmless(mount) => continue,
            Some(exposure) => Hit::new(
                &mount.origin,
                format!("{}, which {exposure}{}", describe(mount), objection(mount)),
            ),
            None if is_expected(mount, container.role) => continue,
            None => {
                let tier = if mount.read_only { "read-only" } else { "writable" };
                Hit::new(&mount.origin, describe(mount) + &objection(mount)).tier(tier)
            }
        };
        hits.push(hit.about(mount.source.as_str()));
    }
}

/// The repository's own files, where handing them over is the point of the mount.
fn is_expected(mount: &Mount, role: Role) -> bool {
    mount.real_source().is_in_repository()
        && (role != Role::Sandbox || mount.kind != MountKind::Bind)
}

fn describe(mount: &Mount) -> String {
    let access = if mount.read_only { "read" } else { "write to" };
    let place = match mount.source.as_str() {
        "." => "the repository's folder".to_owned(),
        source if mount.source.is_in_repository() => format!("the repository's `{source}`"),
        source if mount.source.is_resolved() => format!("the host's `{source}`"),
        source => format!("a host path chosen at run time, `{source}`"),
    };
    let link = mount
        .link_target
        .as_ref()
        .map(|target| format!(", a link to `{target}`"))
        .unwrap_or_default();
    let route = mount.via.as_ref().map(|via| format!(" (through {via})")).unwrap_or_default();
    format!("It can {access} {place}{link}{route}")
}

fn objection(mount: &Mount) -> String {
    let worded = mount.clearance.as_ref().and_then(|clearance| {
        Some(format!(
            "; `{}` covers the path, but {}",
            clearance.policy_ref,
            clearance.objection.as_ref()?
        ))
    });
    worded.unwrap_or_default()
}
