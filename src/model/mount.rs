//! What is mounted into a container.

use std::fmt;

use super::{HostPath, Origin};

/// A host path in a container. Volumes that the engine manages are [`Volume`]s.
#[derive(Clone, Debug, PartialEq)]
pub struct Mount {
    pub source: HostPath,
    pub target: String,
    pub read_only: bool,
    /// Whether its mode is set where the scan cannot see. It then counts as writable.
    pub has_unseen_mode: bool,
    pub kind: MountKind,
    pub via: Option<Via>,
    /// Where `source` really leads, if it passes a link in the repository. Set by the link step.
    pub link_target: Option<HostPath>,
    /// Whether code only passes on here the mounts that it makes elsewhere. Set once roles are
    /// known.
    pub is_relayed: bool,
    /// What the allowlist says of it. Set by the policy.
    pub clearance: Option<Clearance>,
    pub origin: Origin,
}

/// What brings a host path in, where no mount names it directly.
#[derive(Clone, Debug, PartialEq)]
pub enum Via {
    VolumesFrom,
    ApiSocket,
    /// An engine relays the user's SSH agent into a microVM.
    SshForwarding,
    Volume(String),
    AnonymousVolume,
    /// A persistent volume claim, by its name as a volume.
    Claim(String),
    Secret(String),
    Config(String),
    /// A dev container's feature.
    Feature(String),
    /// The cage shares it unless told not to.
    Default,
    /// A sandbox that lets every Unix socket through.
    AllSockets,
}

/// The allowlist entry whose path covers a mount.
#[derive(Clone, Debug, PartialEq)]
pub struct Clearance {
    pub policy_ref: String,
    pub purpose: String,
    pub read_only_required: bool,
    /// Why the entry does not allow this mount after all, worded to follow "but".
    pub objection: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MountKind {
    Bind,
    /// The main workspace of a dev container or of `sbx`.
    Workspace,
    /// A Compose secret from a file.
    Secret,
    /// A part of a writable mount that is mounted again read-only. Set by the link step.
    Cover,
    /// A Dockerfile's `VOLUME`, which mounts nothing of the host but shows what is expected.
    Expected,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    pub name: String,
    /// Whether it is a persistent volume claim. `name` then says so, apart from Docker's volumes.
    pub is_claim: bool,
    pub target: String,
    pub read_only: bool,
    pub origin: Origin,
}

impl Mount {
    pub fn bind(
        source: HostPath,
        target: impl Into<String>,
        read_only: bool,
        origin: Origin,
    ) -> Self {
        let target = target.into();
        Self {
            source,
            target,
            read_only,
            has_unseen_mode: false,
            kind: MountKind::Bind,
            via: None,
            link_target: None,
            is_relayed: false,
            clearance: None,
            origin,
        }
    }

    /// The source with any link followed.
    pub fn real_source(&self) -> &HostPath {
        self.link_target.as_ref().unwrap_or(&self.source)
    }

    /// The last name of its target. Empty if that is chosen at run time.
    pub fn target_name(&self) -> &str {
        let name = self.target.rsplit_once('/').map_or("", |(_, name)| name);
        if name.contains(['$', '%', '{', '}']) { "" } else { name }
    }

    pub fn is_allowed(&self) -> bool {
        self.clearance.as_ref().is_some_and(|clearance| clearance.objection.is_none())
    }
}

impl Volume {
    pub fn via(&self) -> Via {
        if self.is_claim { Via::Claim(self.name.clone()) } else { Via::Volume(self.name.clone()) }
    }
}

impl fmt::Display for Via {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::VolumesFrom => write!(formatter, "volumes_from"),
            Self::ApiSocket => write!(formatter, "use_api_socket"),
            Self::SshForwarding => write!(formatter, "--ssh"),
            Self::Volume(name) => write!(formatter, "volume {name}"),
            Self::AnonymousVolume => write!(formatter, "a volume"),
            Self::Claim(name) => write!(formatter, "{name}"),
            Self::Secret(name) => write!(formatter, "secret {name}"),
            Self::Config(name) => write!(formatter, "config {name}"),
            Self::Feature(name) => write!(formatter, "feature {name}"),
            Self::Default => write!(formatter, "a default mount"),
            Self::AllSockets => write!(formatter, "access to every socket"),
        }
    }
}
