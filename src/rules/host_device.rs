//! A host device in a container.

use super::Hit;
use crate::knowledge::kernel::{self, Reach};
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for device in &container.workload.devices {
        let hit = match kernel::device(device.as_str()) {
            Some(Reach::Host) => {
                Hit::new(&device.origin, format!("`{device}` gives it the host's disks or memory"))
            }
            Some(Reach::Lesser) => {
                Hit::new(&device.origin, format!("It is handed the host's device `{device}`"))
                    .tier("other")
            }
            None => continue,
        };
        hits.push(hit.about(device.as_str()));
    }
}
