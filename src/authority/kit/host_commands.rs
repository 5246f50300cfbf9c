//! Commands that a sandbox's launch runs on the host.

use crate::model::kit::HostCommand;
use crate::model::{HostPath, Mount, Workload};

/// A script of the command that the sandbox can write, with the workspace that lets it.
pub fn rewritable_script<'a>(
    command: &'a HostCommand,
    workload: &'a Workload,
) -> Option<(&'a HostPath, &'a Mount)> {
    command.scripts.iter().find_map(|script| {
        let holding = workload.mounts().filter(|mount| mount.source.holds(script));
        // The innermost mount decides, since it hides the others.
        let innermost = holding
            .max_by_key(|mount| (mount.source.as_str() != ".", mount.source.as_str().len()))?;
        (!innermost.read_only).then_some((script, innermost))
    })
}
