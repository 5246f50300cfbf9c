//! What a base commit decided in its scanned files. A change may tighten that, but not loosen it.

use std::collections::HashMap;

use super::roles::{self, Project};
use super::{Approved, Baseline};
use crate::model::{Container, Evidence, Finding, Role, Span, Workload};

pub(super) const ROLE_LABEL: &str = "cagelint.role";

#[derive(Debug)]
pub struct Base {
    /// The ref as the user wrote it.
    pub name: String,
    /// The findings that its exceptions accept.
    pub accepted: Approved,
    /// Each container's role, and the role that its label gives, by id.
    roles: HashMap<String, (Role, Option<Role>)>,
}

/// The role that a container's own label gives it, and where.
pub fn role_label(workload: &Workload) -> Option<(Role, Span)> {
    let mut labels = workload.labels.iter().rev().filter(|(key, _)| key == ROLE_LABEL);
    labels.find_map(|(_, value)| Some((Role::parse(value.as_str())?, value.origin.span)))
}

impl Base {
    pub fn new<'a>(
        name: &str,
        containers: &[Container],
        accepted: impl Iterator<Item = &'a Finding>,
    ) -> Self {
        let mut roles = HashMap::new();
        for container in containers {
            let label = role_label(&container.workload).map(|(role, _)| role);
            roles.entry(container.id.clone()).or_insert((container.role, label));
        }

        let accepted = Approved::from(&Baseline::new(accepted, containers, &str::to_owned));
        Self { name: name.to_owned(), accepted, roles }
    }

    /// For a role that a container has only because it had it.
    pub fn evidence(&self) -> Evidence {
        Evidence { text: format!("it is one in `{}`", self.name), span: None }
    }

    /// Drops a label that the base does not have, and never gives a lighter role than the base did.
    pub(super) fn role(
        &self,
        workload: &mut Workload,
        project: &Project,
        strict: bool,
    ) -> (Role, Option<Evidence>) {
        let before = self.roles.get(&workload.id()).or_else(|| self.roles.get(&workload.base_id()));
        let label = role_label(workload).map(|(role, _)| role);
        if label != Some(Role::Sandbox) && label != before.and_then(|(_, label)| *label) {
            workload.labels.retain(|(key, _)| key != ROLE_LABEL);
        }
        match (roles::infer(workload, project, strict), before) {
            ((role, _), Some((earlier, _))) if *earlier > role => (*earlier, Some(self.evidence())),
            (inferred, _) => inferred,
        }
    }
}
