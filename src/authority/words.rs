//! How reports name grants and protections. Code is between backticks.

use super::{Class, Cover};
use crate::knowledge::engines;
use crate::model::{
    ClusterPower, Delivery, EngineService, Gap, Grant, Hidden, Mount, Protection, Shell,
};

/// The path, name or address that a grant is about. Empty where its class says it all.
pub fn subject(grant: &Grant) -> &str {
    match grant {
        Grant::Mount(mount) => mount.real_source().as_str(),
        Grant::Namespace(namespace, _) => namespace.as_str(),
        Grant::Unconfined(confinement, _) => confinement.as_str(),
        Grant::Device(name) | Grant::Group(name) => name.as_str(),
        Grant::Port(port) => &port.written,
        Grant::HostCommand(command) => &command.shown,
        Grant::Unknown(gap) => &gap.written,
        Grant::Neighbour(neighbour) => &neighbour.name,
        Grant::ClusterRole(role) => &role.name,
        Grant::Hooks(hooks) => &hooks.mount,
        Grant::EngineAddress(engine) => engines::host_of(&engine.address),
        Grant::Capability(name, _)
        | Grant::EngineListener(name, _)
        | Grant::ProxySection(name, _)
        | Grant::Allowance(name, _)
        | Grant::Credential(name, ..)
        | Grant::ServiceAccount(name, _)
        | Grant::ExecutableScratch(name, _) => name,
        Grant::Privileged(_)
        | Grant::UnguardedImage(_)
        | Grant::Shell(..)
        | Grant::LastingMachine(_)
        | Grant::OpenTrigger(..)
        | Grant::EngineClient(_)
        | Grant::ProxyWrites(_)
        | Grant::Sudo(_)
        | Grant::Root(_) => "",
    }
}

/// A noun phrase, to follow "gains" or "holds".
pub fn noun(grant: &Grant) -> String {
    let subject = subject(grant);
    match grant {
        Grant::Mount(mount) => mount_noun(mount, super::class(grant)),
        Grant::Privileged(_) => "privileged mode".to_owned(),
        Grant::Namespace(..) => format!("the host's {subject} namespace"),
        Grant::Capability(..) => format!("the capability `{subject}`"),
        Grant::Unconfined(..) => format!("freedom from {subject}"),
        Grant::Device(_) => format!("the device `{subject}`"),
        Grant::Group(_) => "the `docker` group".to_owned(),
        Grant::Port(_) => format!("the published port `{subject}`"),
        Grant::UnguardedImage(_) => "an image from the caller with no `--` before it".to_owned(),
        Grant::Unknown(gap) if gap.hides == Hidden::Privilege => {
            "a privileged setting that cannot be known".to_owned()
        }
        Grant::Unknown(gap) => {
            format!("{} from `{subject}`, which cannot be known from the files", hidden(gap))
        }
        Grant::Neighbour(neighbour) => {
            format!("command of `{subject}`, which {}", service(neighbour.service))
        }
        Grant::EngineAddress(engine) => match engine.port() {
            Some(port) => format!("the address of the engine on `{subject}` at port {port}"),
            None => format!("the address of the engine on `{subject}`"),
        },
        Grant::EngineListener(..) => format!("an engine that anyone can command on `{subject}`"),
        Grant::EngineClient(_) => "an engine's CLI".to_owned(),
        Grant::ProxyWrites(_) => "a socket proxy that allows writes".to_owned(),
        Grant::ProxySection(..) => format!("a socket proxy that opens `{subject}`"),
        Grant::Credential(_, Delivery::Literal | Delivery::Stock, _) => {
            format!("the credential `{subject}`, written in the repository")
        }
        Grant::Credential(_, Delivery::Bundle, _) => format!("every key of {subject}"),
        Grant::Credential(..) => format!("the credential `{subject}`"),
        Grant::ServiceAccount(..) => format!("the token of the service account `{subject}`"),
        Grant::ClusterRole(_) => format!("the Kubernetes role `{subject}`"),
        Grant::Hooks(hooks) => format!("write access to {}", quoted_list(&hooks.files)),
        Grant::Sudo(_) => "`sudo` with no password".to_owned(),
        Grant::Shell(Shell::Host, _) => "a shell with no approval and no cage".to_owned(),
        Grant::Shell(Shell::Caged, _) => "a shell with no approval, inside a cage".to_owned(),
        Grant::Shell(Shell::Ignored, _) => "a bypass that only older releases honour".to_owned(),
        Grant::LastingMachine(_) => "a machine that lasts".to_owned(),
        Grant::OpenTrigger(..) => "a trigger that anyone can use".to_owned(),
        Grant::HostCommand(_) => format!("the host command `{subject}`"),
        Grant::Allowance(..) => subject.to_owned(),
        Grant::Root(_) => "the root user".to_owned(),
        Grant::ExecutableScratch(..) => format!("executable scratch space at `{subject}`"),
    }
}

fn mount_noun(mount: &Mount, class: Option<Class>) -> String {
    let source = mount.real_source();
    let route = mount.via.as_ref().map(|via| format!(" through {via}")).unwrap_or_default();
    let access = if mount.read_only { "read" } else { "write" };
    match class {
        Some(Class::ExpectedSocket) => {
            format!("a volume for an engine's socket at `{}`", mount.target)
        }
        Some(Class::EngineSocket) if super::order::is_socket_folder(source) => {
            format!("{access} access to `{source}`{route}, which holds the engine's socket")
        }
        Some(Class::EngineSocket) => format!("the engine's socket `{source}`{route}"),
        _ => format!("{access} access to `{source}`{route}"),
    }
}

/// A few words for a table's cell.
pub fn label(class: Class, subject: &str) -> String {
    match class {
        Class::EngineSocket => format!("engine socket `{subject}`"),
        Class::Neighbour => format!("commands `{subject}`"),
        Class::EngineApi => format!("engine at `{subject}`"),
        Class::EngineListener => format!("open engine on `{subject}`"),
        Class::Privileged => "privileged".to_owned(),
        Class::Namespace => format!("host {subject} namespace"),
        Class::Capability => format!("capability `{subject}`"),
        Class::Unconfined => format!("{subject} off"),
        Class::Device => format!("device `{subject}`"),
        Class::WritableMount => format!("writes `{subject}`"),
        Class::ReadOnlyMount => format!("reads `{subject}`"),
        Class::Unknown => format!("unknown `{subject}`"),
        Class::Credential => format!("credential `{subject}`"),
        Class::Port => format!("publishes `{subject}`"),
        Class::ServiceAccount => format!("service account `{subject}`"),
        Class::UnguardedImage => "caller's image".to_owned(),
        Class::ExpectedSocket => format!("expects `{subject}`"),
        Class::ProxyWrites => "proxies writes".to_owned(),
        Class::ProxySection => format!("proxies `{subject}`"),
        Class::EngineGroup => format!("group `{subject}`"),
        Class::EngineClient => "engine CLI".to_owned(),
        Class::ClusterRole => format!("role `{subject}`"),
        Class::Hooks => format!("rewrites hooks in `{subject}`"),
        Class::Sudo => "sudo".to_owned(),
        Class::NoCage => "shell with no cage".to_owned(),
        Class::CagedShell => "shell in its cage".to_owned(),
        Class::IgnoredBypass => "ignored bypass".to_owned(),
        Class::LastingMachine => "lasting machine".to_owned(),
        Class::OpenTrigger => "anyone can start it".to_owned(),
        Class::HostCommand => format!("runs `{subject}`"),
        Class::Allowance => subject.to_owned(),
        Class::Root => "root user".to_owned(),
        Class::ExecutableScratch => format!("executable tmpfs `{subject}`"),
    }
}

/// In a picture: the words on the arrow, and the host's resource at its end. Nothing for a grant
/// that is not the host's.
pub fn arrow(class: Class, subject: &str) -> Option<(&'static str, String)> {
    let subject = subject.to_owned();
    Some(match class {
        Class::EngineSocket | Class::EngineApi => ("controls the engine", subject),
        Class::Neighbour => ("escape path", subject),
        Class::EngineListener => ("serves an engine", subject),
        Class::Privileged => ("privileged", "kernel and all devices".to_owned()),
        Class::ClusterRole => ("is bound to", format!("role {subject}")),
        Class::Namespace => ("shares", format!("{subject} namespace")),
        Class::Capability => ("holds", format!("capability {subject}")),
        Class::Unconfined => ("bypasses", subject),
        Class::Device => ("opens", subject),
        Class::WritableMount => ("writes", subject),
        Class::ReadOnlyMount => ("reads", subject),
        Class::NoCage => ("runs any command", "the user's account".to_owned()),
        Class::Unknown => ("unknown", subject),
        Class::Credential
        | Class::Port
        | Class::ServiceAccount
        | Class::UnguardedImage
        | Class::ExpectedSocket
        | Class::ProxyWrites
        | Class::ProxySection
        | Class::EngineGroup
        | Class::EngineClient
        | Class::Hooks
        | Class::Sudo
        | Class::OpenTrigger
        | Class::LastingMachine
        | Class::CagedShell
        | Class::IgnoredBypass
        | Class::HostCommand
        | Class::Allowance
        | Class::Root
        | Class::ExecutableScratch => return None,
    })
}

/// What a gap hides, to follow "takes".
pub fn hidden(gap: &Gap) -> &'static str {
    match gap.hides {
        Hidden::Options => "options",
        Hidden::Mounts => "mounts",
        Hidden::Environment => "variables",
        Hidden::Network => "its network",
        Hidden::Privilege => "its privilege",
        Hidden::Engine => "an engine's address",
        Hidden::Setting(name) => name,
    }
}

/// What a role allows, to follow "can".
pub fn power(power: ClusterPower) -> &'static str {
    match power {
        ClusterPower::Everything => "do anything that the cluster's API offers",
        ClusterPower::Escalate => "give itself more rights",
        ClusterPower::CreatePods => "create pods",
        ClusterPower::EnterPods => "run commands in other pods",
        ClusterPower::ReadSecrets => "read Secrets",
    }
}

/// Such as `` `a`, `b` and `c` ``.
pub fn quoted_list(names: &[String]) -> String {
    match names.split_last() {
        None => String::new(),
        Some((only, [])) => format!("`{only}`"),
        Some((last, first)) => format!("`{}` and `{last}`", first.join("`, `")),
    }
}

/// What a neighbour does, to follow its name.
pub fn service(service: EngineService) -> &'static str {
    match service {
        EngineService::HostEngine => "passes commands on to the host's engine",
        EngineService::PrivilegedEngine => "runs a privileged engine",
    }
}

/// A protection's two wordings.
pub struct ProtectionWords {
    /// For a table's cell, and `inventory`'s JSON.
    pub label: &'static str,
    /// To follow "loses".
    pub noun: &'static str,
}

pub fn protection(protection: Protection) -> ProtectionWords {
    let (label, noun) = match protection {
        Protection::MicroVm => ("microVM", "a microVM around it"),
        Protection::OwnKernel => ("own kernel", "a kernel of its own"),
        Protection::NoNetwork => ("no network", "isolation from every network"),
        Protection::InternalNetwork => {
            ("internal network", "egress limited to an internal network")
        }
        Protection::NetworkPolicy => ("network policy", "a network policy on its egress"),
        Protection::Sandbox => ("sandbox", "a sandbox around its commands"),
        Protection::SealedSandbox => {
            ("no retry outside", "the ban on commands outside its sandbox")
        }
        Protection::Approval => ("approval", "the need for approval of its commands"),
        Protection::ReadOnlyRoot => ("read-only root", "a read-only root filesystem"),
        Protection::DroppedCapabilities => {
            ("capabilities dropped", "the dropping of all capabilities")
        }
        Protection::NoNewPrivileges => ("no new privileges", "the ban on new privileges"),
        Protection::NonRoot => ("non-root", "a user other than root"),
        Protection::UserNamespace => ("user namespace", "a user namespace of its own"),
        Protection::MemoryLimit => ("memory limit", "a memory limit"),
        Protection::CpuLimit => ("CPU limit", "a CPU limit"),
        Protection::ProcessLimit => ("process limit", "a process limit"),
        Protection::WithheldToken => ("no token", "the withholding of its service account's token"),
        Protection::PinnedImage => ("pinned image", "an image pinned to a digest"),
        Protection::PartlyPinnedImage => {
            ("partly pinned image", "a digest on some of its base images")
        }
    };
    ProtectionWords { label, noun }
}

/// To follow "loses".
pub fn cover(cover: &Cover) -> String {
    let kind = if cover.hides { "mask" } else { "read-only mount" };
    format!("the {kind} over `{}`", cover.place)
}

/// For a table's cell, and `inventory`'s JSON.
pub fn cover_label(cover: &Cover) -> String {
    let state = if cover.hides { "masked" } else { "read-only" };
    format!("{state} `{}`", cover.place)
}
