//! An engine's socket in a container.

use super::Hit;
use crate::knowledge::places;
use crate::model::{Container, MountKind};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for mount in container.workload.mounts.iter().filter(|mount| places::is_engine_socket(mount)) {
        let source = mount.real_source();
        let hit = match (mount.kind, mount.via.as_deref()) {
            (MountKind::Expected, _) => Hit::new(
                &mount.origin,
                format!("The image expects the engine's socket at `{}`", mount.target),
            )
            .tier("expected"),
            (_, Some("use_api_socket")) => Hit::new(
                &mount.origin,
                "The host's engine socket and registry logins are handed in",
            )
            .tier("api-socket"),
            (_, via) => {
                let route = via.map(|via| format!(" through {via}")).unwrap_or_default();
                let caveat =
                    if mount.read_only { "; read-only does not restrict a socket" } else { "" };
                Hit::new(
                    &mount.origin,
                    format!("The host's engine socket is mounted from `{source}`{route}{caveat}"),
                )
            }
        };
        hits.push(hit.about(source.as_str()));
    }
}
