//! The list of rules. Each has a page in `rules/`, named after its id.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! rule_ids {
    ($($variant:ident = $id:literal,)*) => {
        /// In the order of the index.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum RuleId {
            $($variant,)*
        }

        impl RuleId {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $id,)*
                }
            }

            /// The text of its page, which `rules::page` parses.
            pub fn page_text(self) -> &'static str {
                match self {
                    $(Self::$variant => include_str!(concat!("../../rules/", $id, ".md")),)*
                }
            }
        }
    };
}

rule_ids! {
    DockerSocket = "docker-socket",
    EngineApi = "engine-api",
    EscapePath = "escape-path",
    ClusterAuthority = "cluster-authority",
    Privileged = "privileged",
    NoCage = "no-cage",
    OpenTrigger = "open-trigger",
    HostPath = "host-path",
    WritableHooks = "writable-hooks",
    HostNamespace = "host-namespace",
    DangerousCapability = "dangerous-capability",
    Unconfined = "unconfined",
    HostDevice = "host-device",
    HostChannel = "host-channel",
    SecretEnv = "secret-env",
    CredentialScope = "credential-scope",
    FlagInjection = "flag-injection",
    ExposedSandbox = "exposed-sandbox",
    ExposedRunner = "exposed-runner",
    MissingReadOnly = "missing-read-only",
    MissingCapDrop = "missing-cap-drop",
    MissingNoNewPrivileges = "missing-no-new-privileges",
    RootUser = "root-user",
    MissingLimits = "missing-limits",
    OpenEgress = "open-egress",
    ServiceAccountToken = "service-account-token",
    UnreachableProxy = "unreachable-proxy",
    ExecTmpfs = "exec-tmpfs",
    SharedKernel = "shared-kernel",
    UnpinnedImage = "unpinned-image",
    DockerClient = "docker-client",
    InvalidKit = "invalid-kit",
    Unresolved = "unresolved",
    UnreadableInput = "unreadable-input",
    UnusedException = "unused-exception",
}

impl RuleId {
    pub fn parse(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.as_str() == id)
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for RuleId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
