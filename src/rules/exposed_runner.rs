//! A runner that can be reached from other machines.

use super::Hit;
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for port in container.workload.ports.iter().filter(|port| port.beyond_loopback) {
        hits.push(
            Hit::new(&port.origin, format!("It publishes `{}` beyond loopback", port.written))
                .about(port.written.as_str()),
        );
    }
}
