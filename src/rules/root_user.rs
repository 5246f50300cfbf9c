//! A container that runs as root.

use super::{Hit, is_whole};
use crate::model::{Container, Role, Setting, Shape};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    let absence_counts =
        container.role != Role::Service && (is_whole(workload) || workload.shape == Shape::Image);
    match &workload.runs_as_root {
        Setting::Known(true, origin) => hits.push(Hit::new(origin, "It runs as root")),
        Setting::Absent if absence_counts => hits.push(Hit::new(
            &workload.origin,
            "It sets no user, so it is root unless its base image says otherwise",
        )),
        _ => {}
    }
}
