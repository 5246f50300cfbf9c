//! Applies policies, networks and volumes that are declared apart from the containers they affect.

use crate::model::{
    Declaration, Dialect, Egress, EgressPolicy, Mount, Origin, Pod, Setting, Span, Volume, Workload, path,
};

/// Declarations come with the path of the unit that makes them.
pub fn apply(workloads: &mut [Workload], declared: &[(String, Declaration)]) {
    if declared.is_empty() {
        return;
    }
    // A Compose project declares its own networks and volumes, under names of its own.
    for workload in workloads.iter_mut().filter(|workload| workload.dialect != Dialect::Compose) {
        let visible: Vec<&Declaration> = declared
            .iter()
            .filter(|(unit, _)| is_deployed_with(unit, workload))
            .map(|(_, declaration)| declaration)
            .collect();
        apply_egress(workload, &visible);
        apply_account(workload, &visible);
        let bound: Vec<Mount> = workload.volumes.iter().filter_map(|volume| bound_mount(volume, &visible)).collect();
        workload.mounts.extend(bound);
    }
}

/// A chart stands alone. Other files go together where one's folder, or that folder's parent,
/// holds the other, so that one example's policy does not vouch for every pod in the repository.
fn is_deployed_with(unit: &str, workload: &Workload) -> bool {
    let is_own = unit == workload.unit || workload.variant() == Some(unit);
    if is_own || workload.executor == "helm" {
        return is_own;
    }
    let (ours, theirs) = (path::parent(&workload.unit), path::parent(unit));
    let is_shared_folder =
        ["polic", "network", "security", "base", "common"].iter().any(|name| path::file_name(theirs).contains(name));
    workload.pod.is_none()
        || path::is_within(ours, theirs)
        || path::is_within(theirs, ours)
        || (is_shared_folder && path::is_within(ours, path::parent(theirs)))
}

fn apply_egress(workload: &mut Workload, declared: &[&Declaration]) {
    let internal = |network: &String| {
        declared.iter().find_map(|declaration| match declaration {
            Declaration::InternalNetwork { name, span } if name == network => Some(*span),
            _ => None,
        })
    };
    let Some(pod) = &workload.pod else {
        let spans: Option<Vec<Span>> = workload.networks.iter().map(internal).collect();
        if let Some(span) = spans.as_deref().and_then(<[Span]>::first) {
            workload.egress = Setting::Known(Egress::Internal, (*span).into());
        }
        return;
    };
    let policies = declared.iter().filter_map(|declaration| match declaration {
        Declaration::EgressPolicy(policy) if selects(policy, pod) => Some(policy),
        _ => None,
    });
    // Policies add up, so one that allows everything undoes the rest. None holds on the host's network.
    if let Some(policy) = policies.max_by_key(|policy| policy.allows_everything).filter(|_| workload.egress.is_absent())
    {
        let egress = if policy.allows_everything { Egress::Open } else { Egress::Policy };
        workload.egress = Setting::Known(egress, policy.span.into());
    }
}

fn selects(policy: &EgressPolicy, pod: &Pod) -> bool {
    // An object without a namespace lands wherever it is applied.
    let same_namespace = policy.namespace.is_none() || pod.namespace.is_none() || policy.namespace == pod.namespace;
    same_namespace
        && policy.selectors.iter().all(|selector| {
            let fits = |(key, value): &(String, String)| {
                *key == selector.key && (selector.values.is_empty() || selector.values.contains(value))
            };
            pod.labels.iter().any(fits) != selector.negated
        })
}

fn apply_account(workload: &mut Workload, declared: &[&Declaration]) {
    let Some(pod) = workload.pod.as_mut().filter(|pod| pod.mounts_token.is_absent()) else { return };
    let account = pod.service_account.as_deref().unwrap_or("default");
    let tokenless = declared.iter().find_map(|declaration| match declaration {
        Declaration::TokenlessAccount { name, span } if name == account => Some(Origin::from(*span)),
        _ => None,
    });
    pod.mounts_token = tokenless.map_or(Setting::Absent, |origin| Setting::Known(false, origin));
}

fn bound_mount(volume: &Volume, declared: &[&Declaration]) -> Option<Mount> {
    let alias = declared.iter().find_map(|declaration| match declaration {
        Declaration::VolumeAlias { name, volume: bound } if *name == volume.name => Some(bound),
        _ => None,
    });
    let backing = declared.iter().find_map(|declaration| match declaration {
        Declaration::BoundVolume { name, mount } if *name == volume.name || Some(name) == alias => Some(mount),
        _ => None,
    })?;
    let origin = backing.origin.clone().via(&volume.origin, format!("mounted at `{}` here", volume.target));
    let mount =
        Mount::bind(backing.source.clone(), volume.target.as_str(), volume.read_only || backing.read_only, origin);
    let via = if volume.name.contains(' ') { volume.name.clone() } else { format!("volume {}", volume.name) };
    Some(Mount { via: Some(via), ..mount })
}
