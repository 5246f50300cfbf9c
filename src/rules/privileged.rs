//! Privileged mode.

use super::Hit;
use crate::model::{Container, Shape};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let Some(origin) = container.workload.privileged.enabled() else {
        return;
    };
    hits.push(match container.workload.shape {
        Shape::MicroVm => Hit::new(origin, "It runs privileged inside its microVM").tier("microvm"),
        _ => Hit::new(origin, "It runs in privileged mode"),
    });
}
