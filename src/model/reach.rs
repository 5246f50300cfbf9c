//! How far code in a cage can get.

use serde::{Serialize, Serializer};

/// Ordered from the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Contained,
    /// Only the network, and the credentials that it is handed.
    Network,
    /// Some paths of the host.
    HostFiles,
    /// Something unresolved could give more than what is known.
    Unknown,
    /// What the user can do: no cage, a home or credential folder, code that the host will run.
    HostUser,
    /// Root on the host, or in the cluster.
    HostRoot,
}

impl Reach {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Contained => "contained",
            Self::Network => "network",
            Self::HostFiles => "host-files",
            Self::Unknown => "unknown",
            Self::HostUser => "host-user",
            Self::HostRoot => "host-root",
        }
    }
}

impl Serialize for Reach {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
