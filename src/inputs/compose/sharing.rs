//! What one service takes from, or calls, another of its project.

use std::collections::HashMap;

use super::loader::MAX_CHAIN;
use crate::model::{Grant, Namespace, Text, Workload};
use crate::syntax::Node;

const JOINABLE: [(&str, Namespace); 2] = [("pid", Namespace::Pid), ("ipc", Namespace::Ipc)];

/// `containers` holds each service with its workload.
pub fn apply(containers: &mut [(&Node, Workload)]) {
    let places: HashMap<String, usize> = containers
        .iter()
        .enumerate()
        .map(|(place, (_, workload))| (workload.name.clone(), place))
        .collect();
    for place in 0..containers.len() {
        let service = containers[place].0;
        // `links: [dind:docker]` makes `dind` answer to `docker`.
        for (name, alias) in
            service.items_at("links").filter_map(|link| link.as_str()?.split_once(':'))
        {
            if let Some(linked) = places.get(name) {
                containers[*linked].1.hostnames.push(alias.to_owned());
            }
        }
        for (key, namespace) in JOINABLE {
            let mode = |service: &Node| service.entry(key)?.text();
            let joined = |written: &Text| {
                mode(containers[*places.get(written.as_str().strip_prefix("service:")?)?].0)
            };
            let Some(own) = mode(service) else { continue };
            let host = std::iter::successors(joined(&own), joined)
                .take(MAX_CHAIN)
                .find(|mode| mode.as_str() == "host");
            if let Some(host) = host {
                let origin = own
                    .origin
                    .via(&host.origin, "the service that it joins has the host's namespace");
                containers[place].1.grant(Grant::Namespace(namespace, origin));
            }
        }
    }
}
