//! Ways from a sandbox to its host.

use super::{Destination, destinations};
use crate::authority::kit::{ENGINE_PORTS, describe_access, rewritable_script};
use crate::model::kit::{Access, AccessKind, HostCommand, Kit};
use crate::model::{RuleId, Workload};
use crate::rules::{Hit, Tier};

pub fn engine_api(kit: &Kit, hits: &mut Vec<Hit>) {
    for Destination { host, .. } in destinations(kit).into_iter().filter(leads_to_engine) {
        hits.push(
            Hit::new(
                RuleId::EngineApi,
                &host.origin,
                format!("It may connect to `{host}`, an engine's port"),
            )
            .about(host.as_str()),
        );
    }
    for access in kit.accesses.iter().filter(|access| relays_engine(access)) {
        let message =
            format!("It is given a relay to the engine's port on the host, {}", access.subject);
        hits.push(
            Hit::new(RuleId::EngineApi, &access.origin, message).about(access.subject.as_str()),
        );
    }
}

pub fn host_channel(kit: &Kit, workload: &Workload, hits: &mut Vec<Hit>) {
    let is_loopback = |destination: &Destination| {
        destination.service.is_none()
            && destination.pattern.is_host_machine()
            && !leads_to_engine(destination)
    };
    for Destination { host, pattern, .. } in destinations(kit).into_iter().filter(is_loopback) {
        let reach = if pattern.has_one_port() { "a service" } else { "every service" };
        let message = format!("`{host}` lets it reach {reach} on the host's loopback");
        hits.push(
            Hit::new(RuleId::HostChannel, &host.origin, message)
                .about(host.as_str())
                .tier(Tier::Loopback),
        );
    }
    for access in kit.accesses.iter().filter(|access| !relays_engine(access)) {
        let Some((name, tier)) = channel(access) else {
            continue;
        };
        let hit = Hit::new(
            RuleId::HostChannel,
            &access.origin,
            format!("It can {}", describe_access(access)),
        );
        hits.push(hit.about(format!("{name} {}", access.subject).trim_end()).tier(tier));
    }
    hits.extend(kit.host_commands.iter().filter_map(|command| rewritable(command, workload)));
}

fn leads_to_engine(destination: &Destination) -> bool {
    destination.service.is_none()
        && ENGINE_PORTS.iter().any(|port| destination.pattern.names_port(*port))
}

fn relays_engine(access: &Access) -> bool {
    matches!(access.kind, AccessKind::HostPort(Some(port)) if ENGINE_PORTS.contains(&port))
}

/// The name and tier of an access through which the agent acts on the host, or as the user.
fn channel(access: &Access) -> Option<(&'static str, Tier)> {
    Some(match access.kind {
        AccessKind::SshAgent(_) => ("ssh-agent", Tier::SshAgent),
        AccessKind::OwnDefinition if access.subject.is_empty() => {
            ("writableEnvFiles", Tier::Rewritable)
        }
        AccessKind::OwnDefinition => ("environment-file", Tier::EnvironmentFile),
        AccessKind::HostPort(_) => ("host-port", Tier::Loopback),
        AccessKind::OpenUrl => ("open-url", Tier::Main),
        AccessKind::Clipboard => ("clipboard", Tier::Main),
        AccessKind::Display => ("display", Tier::Main),
        AccessKind::HostMount => ("host-mount", Tier::Main),
        AccessKind::SkillsWrite => ("agent-skills", Tier::Skills),
        AccessKind::RegistryLogin => ("docker-auth", Tier::Main),
        AccessKind::KitRegistry => ("kit-registry", Tier::Main),
        AccessKind::Usb => ("usb-device", Tier::Main),
        AccessKind::Unreviewed | AccessKind::Setting => ("sbx", Tier::Main),
        AccessKind::SshSigning(_)
        | AccessKind::SshLogin(_)
        | AccessKind::SkillsRead
        | AccessKind::GitIdentity
        | AccessKind::PrivateEngine
        | AccessKind::Port
        | AccessKind::Volume
        | AccessKind::Include
        | AccessKind::Other => return None,
    })
}

fn rewritable(command: &HostCommand, workload: &Workload) -> Option<Hit> {
    let (script, mount) = rewritable_script(command, workload)?;
    let message = format!("It can rewrite `{script}`, which {} runs on the host", command.purpose);
    let origin = command.origin.clone().via(&mount.origin, "this workspace is writable");
    Some(
        Hit::new(RuleId::HostChannel, &origin, message)
            .about(script.as_str())
            .tier(Tier::Rewritable),
    )
}
