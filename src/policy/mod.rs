//! What the repository's owners decide: roles, the mount allowlist, exceptions and baselines.

mod allowlist;
mod base;
mod baseline;
mod comments;
pub mod config;
mod draft;
pub mod exceptions;
mod extent;
mod file;
mod insertion;
mod pattern;
mod roles;
mod values;

pub use allowlist::is_at_or_below;
pub use base::{Base, role_label};
pub use baseline::{Approved, Baseline};
pub use draft::{accept_entry, draft};
pub use file::{CONFIG_NAME, Config, ConfigError};
pub use insertion::exception_comment;
pub use pattern::{NamePattern, PathPattern, path_glob};
use rayon::prelude::*;
pub use values::RuleName;

use self::roles::Project;
use crate::model::{Container, Evidence, Role, Workload};
use crate::repo::Repo;

#[derive(Debug, Default)]
pub struct Policy {
    pub config: Config,
    /// Treats every service as a sandbox.
    pub strict: bool,
    pub ignores_exceptions: bool,
    /// Only some paths are scanned, so an exception's finding may lie elsewhere.
    pub is_partial: bool,
    /// Set by `--policy-from`.
    pub base: Option<Base>,
    pub baseline: Approved,
}

impl Policy {
    /// Gives each workload its role, and each of its mounts what the allowlist says of it.
    pub fn admit(&self, repo: &Repo, workloads: Vec<Workload>) -> Vec<Container> {
        let project = Project::new(repo);
        let mut containers: Vec<Container> =
            workloads.into_par_iter().map(|workload| self.container(workload, &project)).collect();
        roles::share(&mut containers, &project);
        containers
    }

    fn container(&self, mut workload: Workload, project: &Project) -> Container {
        let clearances: Vec<_> = workload
            .mounts()
            .map(|mount| allowlist::clearance(&self.config, &workload, mount))
            .collect();
        for (mount, clearance) in workload.mounts_mut().zip(clearances) {
            mount.clearance = clearance;
        }

        let (role, evidence) = match (self.declared_role(&workload), &self.base) {
            (Some(declared), _) => declared,
            (None, Some(base)) => base.role(&mut workload, project, self.strict),
            (None, None) => roles::infer(&workload, project, self.strict),
        };
        Container { id: workload.id(), role, evidence, workload }
    }

    fn declared_role(&self, workload: &Workload) -> Option<(Role, Option<Evidence>)> {
        let entry = self.config.settings.roles.iter().rfind(|entry| entry.picks(workload))?;
        let (role, text) = match entry.role {
            Role::Service if self.strict => (Role::Sandbox, "`--strict` is set".to_owned()),
            role => (role, format!("`{}` says so", self.config.reference(entry))),
        };
        Some((role, Some(Evidence { text, span: None })))
    }
}
