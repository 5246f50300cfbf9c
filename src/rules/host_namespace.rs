//! A namespace that is shared with the host.

use super::Hit;
use crate::model::{Container, Namespace};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for (namespace, origin) in &container.workload.host_namespaces {
        let (name, effect) = match namespace {
            Namespace::Pid => ("PID", "sees the host's processes and their environments"),
            Namespace::Network => {
                ("network", "reaches services that listen only on the host's loopback")
            }
            Namespace::Ipc => ("IPC", "reaches the shared memory of the host's processes"),
            Namespace::Uts => ("UTS", "shares the host's name"),
            Namespace::User => ("user", "has the host's root as its own"),
            Namespace::Cgroup => ("cgroup", "sees the host's control groups"),
        };
        let hit =
            Hit::new(origin, format!("It shares the host's {name} namespace, so it {effect}"));
        hits.push(hit.about(namespace.as_str()).tier(namespace.as_str()));
    }
}
