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
mod index;
mod insertion;
mod lineage;
mod pattern;
mod roles;
mod values;

pub use allowlist::is_at_or_below;
pub use base::{Base, role_label};
pub use baseline::{Approved, Baseline, BaselineEntry};
pub use draft::{accept_entry, draft};
pub use file::{CONFIG_NAME, Config, ConfigError};
pub use insertion::exception_comment;
pub use lineage::{Address, Lineage, Predecessor};
pub use pattern::{NamePattern, PathPattern, path_glob};
use rayon::prelude::*;
pub use roles::can_start_containers;
pub use values::RuleName;

use self::roles::Project;
use crate::knowledge::image_repository;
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
        let project = Project::new(repo, &workloads);
        let mut containers: Vec<Container> =
            workloads.into_par_iter().map(|workload| self.container(workload, &project)).collect();
        roles::share(&mut containers, &project);
        containers
    }

    fn container(&self, mut workload: Workload, project: &Project) -> Container {
        let entries = self.config.mount_entries(&workload);
        for mount in workload.mounts_mut() {
            mount.clearance = allowlist::clearance(&self.config, &entries, mount);
        }

        let (role, evidence) = match (self.declared_role(&workload), &self.base) {
            (Some(declared), _) => declared,
            (None, Some(base)) => base.role(&mut workload, project, self.strict),
            (None, None) => roles::infer(&workload, project, self.strict),
        };
        Container { id: workload.id(), role, evidence, workload }
    }

    /// Gives each renamed container the role and the allowlist entries that it has in the base.
    /// One that now has a heavier role loses its predecessor, so that no exception follows it.
    pub fn follow(&self, containers: &mut [Container], lineage: &mut Lineage) {
        let Some(base) = &self.base else { return };
        for container in containers {
            if let Some(former) = lineage.predecessors.get(&container.id).map(|it| &it.container)
                && self.keeps_given_role(former, container)
            {
                container.role = former.role;
                container.evidence = Some(base.evidence());
            }
            if let Some(role) = lineage.former_roles.get(&container.id)
                && *role > container.role
            {
                container.role = *role;
                container.evidence = Some(base.evidence());
            }

            match lineage.predecessors.get(&container.id).map(|it| &it.container) {
                Some(former) if container.role > former.role => {
                    lineage.predecessors.remove(&container.id);
                }
                Some(former) => self.follow_mounts(&former.workload, container, lineage),
                None => {}
            }
        }
    }

    /// Whether a person gave the predecessor its role, and has given this container no other.
    fn keeps_given_role(&self, former: &Container, container: &Container) -> bool {
        let is_given =
            |workload| self.config.role_entry(workload).is_some() || role_label(workload).is_some();
        is_given(&former.workload)
            && !is_given(&container.workload)
            && has_same_image(former, container)
    }

    /// The entries for both names are weighed together, so that a stricter one still wins.
    fn follow_mounts(&self, former: &Workload, container: &mut Container, lineage: &Lineage) {
        let mut entries = self.config.mount_entries(former);
        entries.extend(self.config.mount_entries(&container.workload));
        for mount in container.workload.mounts_mut() {
            let followed = allowlist::clearance(
                &self.config,
                &entries,
                &lineage.former_mount(&container.id, mount),
            );
            mount.clearance = followed.or(mount.clearance.take());
        }
    }

    fn declared_role(&self, workload: &Workload) -> Option<(Role, Option<Evidence>)> {
        let entry = self.config.role_entry(workload)?;
        let (role, text) = match entry.role {
            Role::Service if self.strict => (Role::Sandbox, "`--strict` is set".to_owned()),
            role => (role, format!("`{}` says so", self.config.reference(entry))),
        };
        Some((role, Some(Evidence { text, span: None })))
    }
}

/// Whether the two run the same program, whatever its version.
pub fn has_same_image(a: &Container, b: &Container) -> bool {
    let [a, b] = [a, b].map(|container| container.workload.image.as_ref());
    a.map(|image| image_repository(image.as_str()))
        == b.map(|image| image_repository(image.as_str()))
}
