//! A host path in a container, judged by what it exposes.

use std::collections::HashSet;

use super::{Hit, Tier};
use crate::authority::Class;
use crate::knowledge::places;
use crate::model::{Container, HostPath, Mount, MountKind, Restraint, Role, RuleId, Span, Via};

pub struct Judge<'a> {
    role: Role,
    /// One option may be read-only on one branch and writable on another.
    writable: HashSet<(Span, &'a HostPath)>,
    /// The options, each with its target, that mount a listed place on some branch.
    exposing: HashSet<(Span, &'a str)>,
}

impl<'a> Judge<'a> {
    pub fn new(container: &'a Container) -> Self {
        let writable = container.workload.mounts().filter(|mount| !mount.read_only);
        let writable = writable.map(|mount| (mount.origin.span, &mount.source)).collect();
        let exposing = container.workload.mounts();
        let exposing =
            exposing.filter(|mount| !mount.is_allowed() && places::exposure(mount).is_some());
        let exposing = exposing.map(|mount| (mount.origin.span, mount.target.as_str())).collect();
        Self { role: container.role, writable, exposing }
    }

    pub fn hit(&self, mount: &Mount, class: Class) -> Option<Hit> {
        if matches!(class, Class::EngineSocket | Class::ExpectedSocket) {
            return Some(socket(mount, self.role));
        }
        if mount.is_allowed() || places::is_harmless(mount) {
            return None;
        }
        if mount.via == Some(Via::SshForwarding) {
            let message = "It can log in and sign with the user's SSH keys";
            let hit = Hit::new(RuleId::HostChannel, &mount.origin, message);
            return Some(hit.about("ssh-agent").tier(Tier::SshAgent));
        }

        let (tier, remark) = match places::exposure(mount) {
            Some(exposure) => {
                let tier = if exposure.is_login { Tier::Login } else { Tier::Main };
                (tier, format!(", which {}", exposure.words))
            }
            None if self.is_expected(mount) || self.is_overshadowed(mount) => return None,
            None if places::is_temporary(mount) => {
                (Tier::Temporary, ", which is made for this run".to_owned())
            }
            None if mount.is_relayed => {
                let message = format!("It is given each mount that reaches `{}`", mount.source);
                let hit = Hit::new(RuleId::HostPath, &mount.origin, message);
                return Some(hit.about(mount.source.as_str()).tier(Tier::Relayed));
            }
            None if mount.read_only => (Tier::ReadOnly, String::new()),
            None if mount.has_unseen_mode => {
                (Tier::Unknown, ", and whether it can write there is set elsewhere".to_owned())
            }
            None => (Tier::Writable, String::new()),
        };
        let message = format!("{}{remark}{}", describe(mount), objection(mount));
        let hit = Hit::new(RuleId::HostPath, &mount.origin, message)
            .about(mount.source.as_str())
            .tier(tier);

        let is_writable = self.writable.contains(&(mount.origin.span, &mount.source));
        Some(if is_writable { hit } else { hit.restrained(Restraint::ReadOnly) })
    }

    /// The repository's own files, where handing them over is the point of the mount.
    fn is_expected(&self, mount: &Mount) -> bool {
        mount.real_source().is_in_repository()
            && (self.role != Role::Sandbox || mount.kind != MountKind::Bind)
    }

    /// An ordinary path adds nothing to an option that can also mount a listed place. In a
    /// sandbox, every path counts.
    fn is_overshadowed(&self, mount: &Mount) -> bool {
        self.role != Role::Sandbox
            && self.exposing.contains(&(mount.origin.span, mount.target.as_str()))
    }
}

fn socket(mount: &Mount, role: Role) -> Hit {
    let source = mount.real_source();
    let (tier, message) = if mount.kind == MountKind::Expected {
        (Tier::Expected, format!("The image expects the engine's socket at `{}`", mount.target))
    } else if mount.via == Some(Via::ApiSocket) {
        (Tier::ApiSocket, "The host's engine socket and registry logins are handed in".to_owned())
    } else {
        let route = mount.via.as_ref().map(|via| format!(" through {via}")).unwrap_or_default();
        let caveat = if mount.read_only { "; read-only does not restrict a socket" } else { "" };
        let tier = if role == Role::Runner { Tier::Runner } else { Tier::Main };
        (tier, format!("The host's engine socket is mounted from `{source}`{route}{caveat}"))
    };
    Hit::new(RuleId::DockerSocket, &mount.origin, message).about(source.as_str()).tier(tier)
}

fn describe(mount: &Mount) -> String {
    let access = if mount.read_only || mount.has_unseen_mode { "read" } else { "write to" };
    let place = match mount.source.as_str() {
        "." => "the repository's folder".to_owned(),
        source if mount.source.is_in_repository() => format!("the repository's `{source}`"),
        source if mount.source.is_resolved() => format!("the host's `{source}`"),
        source => format!("a host path chosen at run time, `{source}`"),
    };
    let link = mount
        .link_target
        .as_ref()
        .map(|target| format!(", a link to `{target}`"))
        .unwrap_or_default();
    let route = mount.via.as_ref().map(|via| format!(" (through {via})")).unwrap_or_default();
    format!("It can {access} {place}{link}{route}")
}

fn objection(mount: &Mount) -> String {
    if let Some(clearance) = &mount.clearance
        && let Some(objection) = &clearance.objection
    {
        return format!("; `{}` covers the path, but {objection}", clearance.policy_ref);
    }
    String::new()
}
