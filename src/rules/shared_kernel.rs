//! A sandbox on the host's own kernel.

use super::{Hit, is_whole};
use crate::knowledge::kernel;
use crate::model::{Container, Setting};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    let is_shared = match &workload.runtime {
        Setting::Known(runtime, _) => !kernel::is_isolating(runtime),
        Setting::Absent => true,
        Setting::Unknown(_) => false,
    };
    if is_shared && is_whole(workload) {
        hits.push(Hit::new(&workload.origin, "It shares the host's kernel"));
    }
}
