//! The protections that are a single switch.

use super::{Hit, lacking};
use crate::model::{Container, Role, Shape};

pub fn read_only(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    if container.role != Role::Service || workload.shape == Shape::LongRunning {
        hits.extend(
            lacking(workload, &workload.read_only_root)
                .map(|origin| Hit::new(origin, "Its root filesystem is writable")),
        );
    }
}

pub fn cap_drop(container: &Container, hits: &mut Vec<Hit>) {
    let origin = lacking(&container.workload, &container.workload.drops_all_capabilities);
    hits.extend(origin.map(|origin| Hit::new(origin, "It keeps the default capabilities")));
}

pub fn no_new_privileges(container: &Container, hits: &mut Vec<Hit>) {
    let origin = lacking(&container.workload, &container.workload.no_new_privileges);
    hits.extend(origin.map(|origin| Hit::new(origin, "Its processes can gain privileges")));
}
