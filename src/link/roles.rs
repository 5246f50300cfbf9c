//! Gives a pod the powers of the roles that its service account is bound to.

use std::collections::HashMap;

use super::declarations::is_deployed_with;
use crate::model::{
    ClusterPower, ClusterRole, Declaration, Grant, Pod, Protection, RoleBinding, RoleName, Span,
    Workload,
};

/// The ClusterRoles that every cluster has, and that give a power.
const BUILT_IN: [(&str, ClusterPower); 3] = [
    ("cluster-admin", ClusterPower::Everything),
    ("admin", ClusterPower::CreatePods),
    ("edit", ClusterPower::CreatePods),
];

/// A role in the files.
struct Defined<'a> {
    unit: &'a str,
    namespace: Option<&'a str>,
    power: Option<(ClusterPower, Span)>,
}

#[derive(Default)]
struct Index<'a> {
    roles: HashMap<&'a RoleName, Vec<Defined<'a>>>,
    /// Each with its unit, by the account that it names. A group of accounts names none.
    bindings: HashMap<Option<&'a str>, Vec<(&'a str, &'a RoleBinding)>>,
}

/// Declarations come with the path of the unit that makes them.
pub fn bind(workloads: &mut [Workload], declarations: &[(String, Declaration)]) {
    let mut index = Index::default();
    for (unit, declaration) in declarations {
        match declaration {
            Declaration::Role { name, namespace, power } => {
                let role = Defined { unit, namespace: namespace.as_deref(), power: *power };
                index.roles.entry(name).or_default().push(role);
            }
            Declaration::RoleBinding(binding) => {
                for subject in &binding.subjects {
                    index
                        .bindings
                        .entry(subject.account.as_deref())
                        .or_default()
                        .push((unit, binding));
                }
            }
            _ => {}
        }
    }

    for workload in workloads {
        if let Some(pod) = &workload.pod
            && !workload.protections.has(Protection::WithheldToken)
        {
            let roles = index.roles_of(workload, pod);
            workload.grants.extend(roles.into_iter().map(Grant::ClusterRole));
        }
    }
}

impl Index<'_> {
    fn roles_of(&self, workload: &Workload, pod: &Pod) -> Vec<ClusterRole> {
        let account = pod.service_account.as_deref().unwrap_or("default");
        let named =
            [Some(account), None].into_iter().filter_map(|key| self.bindings.get(&key)).flatten();

        let mut roles: Vec<ClusterRole> = Vec::new();
        for (unit, binding) in named {
            let names_pod = binding.subjects.iter().any(|subject| {
                subject.account.as_deref().is_none_or(|name| name == account)
                    && may_be_same(subject.namespace.as_deref(), pod.namespace.as_deref())
            });
            let is_known = roles.iter().any(|role| role.name == binding.role.name);
            if names_pod && !is_known && is_deployed_with(unit, workload) {
                roles.extend(self.role(workload, binding));
            }
        }
        roles
    }

    fn role(&self, workload: &Workload, binding: &RoleBinding) -> Option<ClusterRole> {
        let RoleName { name, is_cluster_role } = &binding.role;
        let mut origin = binding.origin.clone();
        origin.add_step(workload.origin.span, "this container has the account's token");

        let built_in = BUILT_IN.iter().find(|(listed, _)| *is_cluster_role && listed == name);
        if let Some((_, power)) = built_in {
            return Some(ClusterRole { name: name.clone(), power: *power, origin });
        }

        let defined = self.roles.get(&binding.role)?.iter().filter(|role| {
            is_deployed_with(role.unit, workload)
                && (*is_cluster_role || may_be_same(role.namespace, binding.namespace.as_deref()))
        });
        let (power, rule) =
            defined.filter_map(|role| role.power).min_by_key(|(power, _)| *power)?;
        origin.add_step(rule, "this rule of the role allows it");
        Some(ClusterRole { name: name.clone(), power, origin })
    }
}

/// An object without a namespace lands wherever it is applied.
fn may_be_same(one: Option<&str>, other: Option<&str>) -> bool {
    one.is_none() || other.is_none() || one == other
}
