//! Scratch space from which programs can run.

use super::Hit;
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for tmpfs in container.workload.tmpfs.iter().filter(|tmpfs| tmpfs.executable) {
        hits.push(
            Hit::new(
                &tmpfs.origin,
                format!("Programs can run from the tmpfs at `{}`", tmpfs.target),
            )
            .about(tmpfs.target.as_str()),
        );
    }
}
