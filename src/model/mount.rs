//! What is mounted into a container.

use super::{HostPath, Origin};

/// A host path in a container. Volumes that the engine manages are [`Volume`]s.
#[derive(Clone, Debug, PartialEq)]
pub struct Mount {
    pub source: HostPath,
    pub target: String,
    pub read_only: bool,
    pub kind: MountKind,
    /// An indirect route: `volumes_from`, `use_api_socket`, a named volume.
    pub via: Option<String>,
    /// Where `source` really leads, if it passes a link in the repository. Set by the link step.
    pub link_target: Option<HostPath>,
    /// What the allowlist says of it. Set by the policy.
    pub clearance: Option<Clearance>,
    pub origin: Origin,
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
    /// A Dockerfile's `VOLUME`, which mounts nothing of the host but shows what is expected.
    Expected,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    pub name: String,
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
            kind: MountKind::Bind,
            via: None,
            link_target: None,
            clearance: None,
            origin,
        }
    }

    /// The source with any link followed.
    pub fn real_source(&self) -> &HostPath {
        self.link_target.as_ref().unwrap_or(&self.source)
    }

    pub fn is_allowed(&self) -> bool {
        self.clearance.as_ref().is_some_and(|clearance| clearance.objection.is_none())
    }
}
