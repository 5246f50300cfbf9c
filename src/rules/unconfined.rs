//! A confinement that is turned off.

use super::Hit;
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for (confinement, origin) in &container.workload.unconfined {
        hits.push(
            Hit::new(origin, format!("It runs without {}", confinement.as_str()))
                .about(confinement.as_str()),
        );
    }
}
