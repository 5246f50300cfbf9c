//! What the repository's owners decide: roles, the mount allowlist, exceptions and baselines.

mod roles;

use crate::model::{Container, Workload};

#[derive(Debug, Default)]
pub struct Policy {
    /// Treats every service as a sandbox.
    pub strict: bool,
}

impl Policy {
    /// Gives a workload its role.
    pub fn admit(&self, workload: Workload) -> Container {
        let (role, evidence) = roles::infer(&workload, self.strict);
        Container { id: workload.id(), role, evidence, workload }
    }
}
