//! A sandbox that can command a neighbour which holds the host.

use super::Hit;
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for neighbour in &container.workload.neighbours {
        let message = format!("It can command `{}`, which {}", neighbour.name, neighbour.authority);
        let mut hit =
            Hit::new(neighbour.address.as_ref().unwrap_or(&container.workload.origin), message);
        hit.origin
            .add_step(neighbour.span, format!("`{}` {}", neighbour.name, neighbour.authority));
        hits.push(hit.about(neighbour.name.as_str()));
    }
}
