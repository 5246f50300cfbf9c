//! A capability beyond the engine's defaults that weakens the cage.

use super::Hit;
use crate::knowledge::kernel::{self, Reach};
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for (name, origin) in &container.workload.capabilities_added {
        let Some((reach, allows)) = kernel::capability(name) else {
            continue;
        };
        let hit = Hit::new(origin, format!("With `{name}` it can {allows}")).about(name.as_str());
        hits.push(if reach == Reach::Host { hit } else { hit.tier("lesser") });
    }
}
