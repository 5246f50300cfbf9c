//! Where the requests of a Sandbox Kit lead.

use super::{Cause, Route};
use crate::authority::kit::{
    ENGINE_PORTS, HostPattern, Policy, describe_access, rewritable_script,
};
use crate::model::kit::{AccessKind, Effect, Kit};
use crate::model::{Reach, Workload};

pub fn routes<'a>(workload: &'a Workload, kit: &'a Kit) -> Vec<Route<'a>> {
    let kits = kit.with_parts();
    let mut routes = Vec::new();
    let mut add = |reach, sentence: String, label: &str, origin| {
        routes.push(Route::new(reach, sentence, Cause::Setting).step(label, origin, workload));
    };

    for access in kits.iter().flat_map(|kit| &kit.accesses) {
        if let Some((reach, label)) = access_reach(access.kind) {
            add(reach, format!("It can {}", describe_access(access)), label, &access.origin);
        }
    }

    for command in &kit.host_commands {
        if let Some((script, _)) = rewritable_script(command, workload) {
            let sentence =
                format!("It can rewrite `{script}`, which {} runs on the host", command.purpose);
            add(Reach::HostUser, sentence, &format!("rewrites `{script}`"), &command.origin);
        }
    }

    let policy = Policy::of(kits.iter().copied());
    for part in &kits {
        for rule in part.network.iter().filter(|rule| rule.effect == Effect::Allow) {
            let host = &rule.host;
            let pattern = HostPattern::new(host, part.generation);
            if policy.denies(rule.phase, &pattern) {
                continue;
            }

            let label = format!("connects to `{host}`");
            if ENGINE_PORTS.iter().any(|port| pattern.names_port(*port)) {
                add(
                    Reach::HostRoot,
                    format!("It may connect to `{host}`, an engine's port"),
                    &label,
                    &host.origin,
                );
            } else if pattern.is_open_to_all() {
                add(
                    Reach::Network,
                    format!("`{host}` lets it connect anywhere"),
                    &label,
                    &host.origin,
                );
            } else if pattern.is_host_machine() {
                add(
                    Reach::Network,
                    format!("`{host}` lets it reach the host's loopback"),
                    &label,
                    &host.origin,
                );
            }
        }
    }

    let sentence = "It holds nothing of the host, and a network policy limits its microVM's egress";
    routes.push(Route::new(Reach::Contained, sentence, Cause::None));
    routes
}

/// With a label for the step.
fn access_reach(kind: AccessKind) -> Option<(Reach, &'static str)> {
    Some(match kind {
        AccessKind::HostPort(Some(port)) if ENGINE_PORTS.contains(&port) => {
            (Reach::HostRoot, "the engine's port")
        }
        AccessKind::SshAgent(_) => (Reach::HostUser, "the user's SSH agent"),
        AccessKind::OwnDefinition => (Reach::HostUser, "its own environment file"),
        AccessKind::HostMount => (Reach::HostFiles, "a shared host folder"),
        AccessKind::SkillsWrite => (Reach::HostFiles, "the shared skills"),
        AccessKind::Usb => (Reach::HostFiles, "a USB device"),
        AccessKind::HostPort(_) => (Reach::Network, "the host's loopback"),
        AccessKind::OpenUrl => (Reach::Network, "the user's browser"),
        AccessKind::Clipboard => (Reach::Network, "the user's clipboard"),
        AccessKind::SshSigning(_)
        | AccessKind::SshLogin(_)
        | AccessKind::RegistryLogin
        | AccessKind::SkillsRead
        | AccessKind::Display
        | AccessKind::KitRegistry
        | AccessKind::GitIdentity
        | AccessKind::PrivateEngine
        | AccessKind::Port
        | AccessKind::Volume
        | AccessKind::Include
        | AccessKind::Unreviewed
        | AccessKind::Setting
        | AccessKind::Other => return None,
    })
}
