//! An engine that is reached, or served, over the network.

use super::Hit;
use crate::knowledge::engines;
use crate::model::{Container, Role};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    for (variable, address) in
        engines::addresses(workload).filter(|(_, address)| engines::is_remote(address.as_str()))
    {
        let is_escape_path = container.role == Role::Sandbox
            && workload
                .neighbours
                .iter()
                .any(|neighbour| neighbour.address.as_ref() == Some(&variable.origin));
        if !is_escape_path {
            let message = format!(
                "`{}` points at the engine on `{}`",
                variable.name,
                engines::host_of(address.as_str())
            );
            hits.push(Hit::new(&variable.origin, message).about(variable.name.as_str()));
        }
    }
    if let Some((address, origin)) = engines::open_listener(workload) {
        let message =
            format!("An engine listens on `{address}` without checking client certificates");
        hits.push(Hit::new(&origin, message).about(address).tier("listener"));
    }
}
