//! A Kubernetes token in a sandbox.

use super::{Hit, is_whole};
use crate::model::{Container, Setting};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    match workload.pod.as_ref().map(|pod| &pod.mounts_token) {
        Some(Setting::Known(true, origin)) => {
            hits.push(Hit::new(origin, "Its service account's token is mounted"))
        }
        Some(Setting::Absent) if is_whole(workload) => {
            hits.push(Hit::new(
                &workload.origin,
                "Its service account's token is mounted by default",
            ));
        }
        _ => {}
    }
}
