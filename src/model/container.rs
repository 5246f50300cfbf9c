//! A workload together with who is in it.

use super::{Role, Span, Workload};

#[derive(Clone, Debug, PartialEq)]
pub struct Container {
    pub id: String,
    pub role: Role,
    /// A service by default has none.
    pub evidence: Option<Evidence>,
    pub workload: Workload,
}

/// Why a container has its role, worded to follow "because".
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub text: String,
    pub span: Option<Span>,
}
