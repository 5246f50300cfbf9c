//! What starts a workload.

use serde::{Serialize, Serializer};

use super::Certainty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executor {
    /// A container engine, by its name in the table of engines.
    Engine(&'static str),
    Compose,
    ComposeHook,
    ComposeBuild,
    Dockerfile,
    DevContainer,
    Kubernetes,
    Helm,
    Terraform,
    Ecs,
    Nomad,
    Ansible,
    Kind,
    K3d,
    Mcp,
    /// An agent's CLI, action or SDK.
    Agent,
    AgentSettings,
    /// A cage that is no container engine, by its name in the table of those.
    Jail(&'static str),
    Kit,
    Sbx,
    GithubActions,
    GitlabCi,
    GitlabRunner,
    AzurePipelines,
    BitbucketPipelines,
    Buildkite,
    CircleCi,
    CloudBuild,
    Drone,
    Jenkins,
    TravisCi,
    Woodpecker,
    /// Its grants were sighted, with no launch in view.
    Unknown,
}

impl Executor {
    pub const DOCKER: Self = Self::Engine("docker");
    pub const PODMAN: Self = Self::Engine("podman");

    pub fn certainty(self) -> Certainty {
        if self == Self::Unknown { Certainty::Sighted } else { Certainty::Traced }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Engine(name) | Self::Jail(name) => name,
            Self::Compose => "compose",
            Self::ComposeHook => "compose-hook",
            Self::ComposeBuild => "compose-build",
            Self::Dockerfile => "dockerfile",
            Self::DevContainer => "devcontainer",
            Self::Kubernetes => "kubernetes",
            Self::Helm => "helm",
            Self::Terraform => "terraform",
            Self::Ecs => "ecs",
            Self::Nomad => "nomad",
            Self::Ansible => "ansible",
            Self::Kind => "kind",
            Self::K3d => "k3d",
            Self::Mcp => "mcp",
            Self::Agent => "agent",
            Self::AgentSettings => "agent-settings",
            Self::Kit => "kit",
            Self::Sbx => "sbx",
            Self::GithubActions => "github-actions",
            Self::GitlabCi => "gitlab-ci",
            Self::GitlabRunner => "gitlab-runner",
            Self::AzurePipelines => "azure-pipelines",
            Self::BitbucketPipelines => "bitbucket-pipelines",
            Self::Buildkite => "buildkite",
            Self::CircleCi => "circleci",
            Self::CloudBuild => "cloud-build",
            Self::Drone => "drone",
            Self::Jenkins => "jenkins",
            Self::TravisCi => "travis-ci",
            Self::Woodpecker => "woodpecker",
            Self::Unknown => "unknown",
        }
    }
}

impl Serialize for Executor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
