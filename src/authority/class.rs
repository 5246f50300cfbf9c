//! Sorts grants into the classes that `inventory` lists and the categories that `diff` reports.

use serde::Serialize;

use crate::knowledge::places;
use crate::model::{Grant, MountKind, Shell};

/// Weightiest first. The names are those of `inventory`'s JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    EngineSocket,
    Neighbour,
    ClusterRole,
    EngineApi,
    EngineListener,
    Privileged,
    NoCage,
    OpenTrigger,
    Namespace,
    Capability,
    Unconfined,
    Device,
    Hooks,
    WritableMount,
    ReadOnlyMount,
    Unknown,
    Credential,
    Port,
    ServiceAccount,
    UnguardedImage,
    ExpectedSocket,
    ProxyWrites,
    ProxySection,
    EngineGroup,
    EngineClient,
    Root,
    Sudo,
    ExecutableScratch,
    LastingMachine,
    CagedShell,
    IgnoredBypass,
    HostCommand,
    Allowance,
}

/// The kinds of change that `diff` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Mount,
    Engine,
    Privilege,
    Agent,
    Credential,
    Network,
    Protection,
    Kit,
    Role,
    Policy,
    Coverage,
}

/// Nothing for a setting that hands over nothing, such as a port on the loopback.
pub fn class(grant: &Grant) -> Option<Class> {
    Some(match grant {
        Grant::Mount(mount) => match (mount.kind, places::is_engine_socket(mount)) {
            (MountKind::Expected, true) => Class::ExpectedSocket,
            (MountKind::Expected | MountKind::Cover, false) => return None,
            (_, true) => Class::EngineSocket,
            (_, false) if mount.read_only => Class::ReadOnlyMount,
            (_, false) => Class::WritableMount,
        },
        Grant::Privileged(_) => Class::Privileged,
        Grant::Namespace(..) => Class::Namespace,
        Grant::Capability(..) => Class::Capability,
        Grant::Unconfined(..) => Class::Unconfined,
        Grant::Device(_) => Class::Device,
        Grant::Group(name) if name.as_str().contains("docker") => Class::EngineGroup,
        Grant::Group(_) => return None,
        Grant::Port(port) if port.beyond_loopback => Class::Port,
        Grant::Port(_) => return None,
        Grant::UnguardedImage(_) => Class::UnguardedImage,
        Grant::Shell(Shell::Host, _) => Class::NoCage,
        Grant::Shell(Shell::Caged, _) => Class::CagedShell,
        Grant::Shell(Shell::Ignored, _) => Class::IgnoredBypass,
        Grant::LastingMachine(_) => Class::LastingMachine,
        Grant::OpenTrigger(..) => Class::OpenTrigger,
        Grant::HostCommand(_) => Class::HostCommand,
        Grant::Allowance(..) => Class::Allowance,
        Grant::Unknown(_) => Class::Unknown,
        Grant::Neighbour(_) => Class::Neighbour,
        Grant::EngineAddress(_) => Class::EngineApi,
        Grant::EngineListener(..) => Class::EngineListener,
        Grant::EngineClient(_) => Class::EngineClient,
        Grant::ProxyWrites(_) => Class::ProxyWrites,
        Grant::ProxySection(..) => Class::ProxySection,
        Grant::Credential(..) => Class::Credential,
        Grant::ServiceAccount(..) => Class::ServiceAccount,
        Grant::ClusterRole(_) => Class::ClusterRole,
        Grant::Hooks(_) => Class::Hooks,
        Grant::Sudo(_) => Class::Sudo,
        Grant::Root(_) => Class::Root,
        Grant::ExecutableScratch(..) => Class::ExecutableScratch,
    })
}

impl Class {
    pub fn category(self) -> Category {
        match self {
            Self::WritableMount | Self::ReadOnlyMount | Self::Hooks => Category::Mount,
            Self::EngineSocket
            | Self::Neighbour
            | Self::EngineApi
            | Self::EngineListener
            | Self::ExpectedSocket
            | Self::ProxyWrites
            | Self::ProxySection
            | Self::EngineGroup
            | Self::EngineClient => Category::Engine,
            Self::Privileged
            | Self::Namespace
            | Self::Capability
            | Self::Unconfined
            | Self::Device
            | Self::UnguardedImage
            | Self::ClusterRole
            | Self::Sudo
            | Self::Root
            | Self::ExecutableScratch => Category::Privilege,
            Self::Credential | Self::ServiceAccount => Category::Credential,
            Self::NoCage
            | Self::OpenTrigger
            | Self::LastingMachine
            | Self::CagedShell
            | Self::IgnoredBypass
            | Self::HostCommand
            | Self::Allowance => Category::Agent,
            Self::Port => Category::Network,
            Self::Unknown => Category::Coverage,
        }
    }

    /// Whether any grant of this class leads out of the cage by itself.
    pub fn is_escape(self) -> bool {
        self <= Self::Privileged
    }
}

impl Category {
    pub const ALL: [Self; 11] = [
        Self::Mount,
        Self::Engine,
        Self::Privilege,
        Self::Agent,
        Self::Credential,
        Self::Network,
        Self::Protection,
        Self::Kit,
        Self::Role,
        Self::Policy,
        Self::Coverage,
    ];

    pub fn as_str(self) -> &'static str {
        self.rule_id().trim_start_matches("widened-")
    }

    /// Its rule in SARIF.
    pub fn rule_id(self) -> &'static str {
        match self {
            Self::Mount => "widened-mount",
            Self::Engine => "widened-engine",
            Self::Privilege => "widened-privilege",
            Self::Agent => "widened-agent",
            Self::Credential => "widened-credential",
            Self::Network => "widened-network",
            Self::Protection => "widened-protection",
            Self::Kit => "widened-kit",
            Self::Role => "widened-role",
            Self::Policy => "widened-policy",
            Self::Coverage => "widened-coverage",
        }
    }

    /// What widening means in this category.
    pub fn description(self) -> &'static str {
        match self {
            Self::Mount => "A container reaches more of the host's files",
            Self::Engine => "A container reaches a container engine",
            Self::Privilege => "A container gets more from the host's kernel",
            Self::Agent => "An agent may do more unasked, or more people can start it",
            Self::Credential => "A container is handed a credential",
            Self::Network => "A container can connect further, or be reached from further",
            Self::Protection => "A container loses a protection",
            Self::Kit => "A Sandbox Kit allows more",
            Self::Role => "A container's role changes",
            Self::Policy => "The policy is loosened",
            Self::Coverage => "The scan sees less than it did",
        }
    }
}
