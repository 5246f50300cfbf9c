//! What the containers of one project get from each other: mounts, a network stack, an engine.

use std::collections::HashMap;

use crate::knowledge::engines;
use crate::model::{
    EngineService, Grant, Hidden, Mount, MountKind, Namespace, Neighbour, Origin, Setting, Text,
    Via, Workload,
};

/// `volumes_from` and shared network stacks may form chains, and loops.
const MAX_CHAIN: usize = 32;
/// More engines than this within one container's reach tell a reader nothing new.
const MAX_ENGINES: usize = 8;
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "0.0.0.0"];

type Names = HashMap<String, usize>;

pub fn join(project: &mut [Workload]) {
    let named = project.iter().enumerate().flat_map(|(index, workload)| {
        workload.hostnames.iter().chain([&workload.name]).map(move |name| (name.clone(), index))
    });
    let names: Names = named.collect();
    let inherited: Vec<_> =
        (0..project.len()).map(|index| inherited_mounts(project, &names, index)).collect();
    for (index, (mounts, unknown)) in inherited.into_iter().enumerate() {
        project[index].grants.extend(mounts.into_iter().map(Grant::Mount));
        unknown.iter().for_each(|source| project[index].add_gap(Hidden::Mounts, source));
        share_network(project, &names, index);
        share_namespaces(project, &names, index);
    }
    let servers: Vec<usize> = (0..project.len())
        .filter(|index| serves_engine(&project[*index]))
        .take(MAX_ENGINES)
        .collect();
    for index in 0..project.len() {
        let neighbours = commanded(project, &names, &servers, index);
        project[index].grants.extend(neighbours.into_iter().map(Grant::Neighbour));
    }
}

/// The mounts that `volumes_from` brings, and the sources that are not in the project or are past
/// the limit.
fn inherited_mounts(project: &[Workload], names: &Names, heir: usize) -> (Vec<Mount>, Vec<Text>) {
    let (mut mounts, mut unknown) = (Vec::new(), Vec::new());
    let mut seen = vec![heir];
    let mut pending: Vec<(&Text, &Text, bool)> =
        project[heir].volumes_from.iter().rev().map(|source| (source, source, false)).collect();
    while let Some((first, source, inherited_read_only)) = pending.pop() {
        let name = source.as_str().trim_start_matches("container:").trim_start_matches("service:");
        let (name, mode) = name.rsplit_once(':').unwrap_or((name, ""));
        let read_only = inherited_read_only || mode == "ro";
        let Some(&holder) = names.get(name).filter(|_| seen.len() <= MAX_CHAIN) else {
            unknown.push(first.clone());
            continue;
        };
        if seen.contains(&holder) {
            continue;
        }
        seen.push(holder);
        let handed_on = project[holder]
            .mounts()
            .filter(|mount| matches!(mount.kind, MountKind::Bind | MountKind::Workspace));
        mounts.extend(handed_on.map(|mount| Mount {
            read_only: read_only || mount.read_only,
            via: Some(Via::VolumesFrom),
            origin: first.origin.clone().via(&mount.origin, format!("mounted into `{name}` here")),
            ..mount.clone()
        }));
        pending.extend(project[holder].volumes_from.iter().map(|next| (first, next, read_only)));
    }
    (mounts, unknown)
}

fn share_network(project: &mut [Workload], names: &Names, index: usize) {
    let Some(reference) = project[index].network_of.clone() else {
        return;
    };
    let next = |at: &usize| names.get(project[*at].network_of.as_ref()?.as_str()).copied();
    let owner = std::iter::successors(next(&index), next).take(MAX_CHAIN).last();
    let Some(owner) =
        owner.map(|owner| project[owner].clone()).filter(|owner| owner.network_of.is_none())
    else {
        project[index].egress = Setting::Unknown(reference.origin);
        return;
    };
    let workload = &mut project[index];
    for (namespace, origin) in
        owner.namespaces().filter(|(shared, _)| *shared == Namespace::Network)
    {
        let note = format!("`{}` is on the host's network", owner.name);
        workload.grant(Grant::Namespace(namespace, reference.origin.clone().via(origin, note)));
    }
    workload.egress = owner.egress;
    workload.networks = owner.networks;
}

/// Joining a namespace of a container that has the host's is joining the host's.
fn share_namespaces(project: &mut [Workload], names: &Names, index: usize) {
    for (namespace, reference) in project[index].joined_namespaces.clone() {
        let next = |at: &usize| {
            let (_, name) =
                project[*at].joined_namespaces.iter().find(|(joined, _)| *joined == namespace)?;
            names.get(name.as_str()).copied()
        };
        let chain = std::iter::successors(names.get(reference.as_str()).copied(), next);
        let shared = chain.take(MAX_CHAIN).find_map(|owner| {
            let (_, origin) = project[owner].namespaces().find(|(own, _)| *own == namespace)?;
            Some(
                reference
                    .origin
                    .clone()
                    .via(origin, format!("`{}` has the host's", project[owner].name)),
            )
        });
        if let Some(origin) = shared {
            project[index].grant(Grant::Namespace(namespace, origin));
        }
    }
}

fn serves_engine(workload: &Workload) -> bool {
    service(workload).is_some()
        && (engines::proxy_allows_writes(workload).is_some() || engines::is_daemon(workload))
}

/// What a client of this container's engine API would command.
fn service(workload: &Workload) -> Option<EngineService> {
    if engines::has_socket(workload) {
        (engines::proxy_allows_writes(workload) != Some(false)).then_some(EngineService::HostEngine)
    } else {
        workload.privileged().map(|_| EngineService::PrivilegedEngine)
    }
}

fn commanded(
    project: &[Workload],
    names: &Names,
    servers: &[usize],
    index: usize,
) -> Vec<Neighbour> {
    let client = &project[index];
    let shares_network =
        |other: &Workload| client.networks.iter().any(|network| other.networks.contains(network));
    let shares_stack = |other: &Workload| {
        (client.pod.is_some() && shares_network(other))
            || client.network_of.as_ref().is_some_and(|name| name.as_str() == other.name)
    };
    let shares_volume = |other: &Workload| {
        let holds_socket = |target: &str| {
            ["/run", "docker", "dind", "sock"].iter().any(|part| target.contains(part))
        };
        client.object == other.object
            && other.volumes.iter().any(|theirs| {
                holds_socket(&theirs.target)
                    && client.volumes.iter().any(|ours| ours.name == theirs.name)
            })
    };
    let mut found: Vec<(usize, Option<&Origin>)> = Vec::new();
    for (variable, address) in engines::addresses(client) {
        let host = engines::host_of(address.as_str());
        let is_local = |server: &usize| {
            if engines::is_remote(address.as_str()) {
                LOOPBACK.contains(&host) && shares_stack(&project[*server])
            } else {
                shares_volume(&project[*server])
            }
        };
        let named = names.get(host).copied().filter(|server| shares_network(&project[*server]));
        found.extend(
            named
                .or_else(|| servers.iter().copied().find(is_local))
                .map(|server| (server, Some(&variable.origin))),
        );
    }
    for &server in servers {
        let other = &project[server];
        let needs_no_key = engines::proxy_allows_writes(other).is_some()
            || engines::open_listener(other).is_some();
        if !found.iter().any(|(known, _)| *known == server)
            && ((needs_no_key && shares_network(other)) || shares_volume(other))
        {
            found.push((server, None));
        }
    }
    let neighbour = |(server, address): (usize, Option<&Origin>)| {
        let other = &project[server];
        Some(Neighbour {
            name: other.name.clone(),
            service: service(other)?,
            span: other.origin.span,
            origin: address.unwrap_or(&client.origin).clone(),
        })
    };
    found.into_iter().filter(|(server, _)| *server != index).filter_map(neighbour).collect()
}
