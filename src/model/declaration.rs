//! What one file declares about containers that other files may start.

use super::{ClusterPower, Mount, Origin, Span, Text};

#[derive(Clone, Debug, PartialEq)]
pub enum Declaration {
    /// A launch in a shell library that a script has reached with real arguments.
    CalledLaunch {
        span: Span,
    },
    EgressPolicy(EgressPolicy),
    /// A service account that turns off its token for the pods that use it.
    TokenlessAccount {
        name: String,
        span: Span,
    },
    /// `docker network create --internal`, or the same through an SDK.
    InternalNetwork {
        name: String,
        span: Span,
    },
    /// A named volume or a claim that is backed by a host path.
    BoundVolume {
        name: String,
        mount: Mount,
    },
    /// A claim that is bound to a volume by name.
    VolumeAlias {
        name: String,
        volume: String,
    },
    /// A persistent volume on a host path, which any claim of its storage class may get.
    FreeVolume {
        class: String,
        labels: Vec<(String, String)>,
        mount: Mount,
    },
    /// A claim that names no volume.
    OpenClaim {
        name: String,
        class: String,
        selectors: Vec<Selector>,
        span: Span,
    },
    /// A Role or ClusterRole, with its strongest power and the rule that gives it.
    Role {
        name: RoleName,
        namespace: Option<String>,
        power: Option<(ClusterPower, Span)>,
    },
    RoleBinding(RoleBinding),
    /// A word of a command that is sent into a cage. It may name a file of the repository.
    CagedCommand(Text),
    /// A script that runs on a machine that lasts, such as an install hook.
    LastingCommand(Text),
    /// A script that anyone can have run, and the events through which they can.
    OpenCommand {
        script: Text,
        events: Vec<Text>,
    },
    /// A target, task or package script, which other commands run by its name.
    Recipe {
        name: String,
        scripts: Vec<Text>,
    },
    /// `docker build -t`, with the Dockerfile's repository path.
    BuiltImage {
        tag: String,
        dockerfile: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RoleName {
    pub name: String,
    pub is_cluster_role: bool,
}

/// A RoleBinding or ClusterRoleBinding.
#[derive(Clone, Debug, PartialEq)]
pub struct RoleBinding {
    pub role: RoleName,
    pub namespace: Option<String>,
    pub subjects: Vec<Subject>,
    pub origin: Origin,
}

/// The service accounts that a binding names. A part that is left out matches any.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub namespace: Option<String>,
    pub account: Option<String>,
}

/// A NetworkPolicy that governs egress.
#[derive(Clone, Debug, PartialEq)]
pub struct EgressPolicy {
    pub namespace: Option<String>,
    pub selectors: Vec<Selector>,
    pub allows_everything: bool,
    pub span: Span,
}

/// A label must (or must not) be present, with one of `values` if any are given.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    pub key: String,
    pub values: Vec<String>,
    pub negated: bool,
}
