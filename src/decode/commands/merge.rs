//! Two readings of one launch call as one container, which is granted what either is.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::knowledge::places;
use crate::model::{ANY, ClueKind, Egress, Mount, Origin, Setting, Shape, Span, Text, Workload};

pub fn merge(kept: &mut Workload, other: Workload) {
    kept.origin = under_shared_conditions(&kept.origin, &other.origin);
    match (&kept.image, other.image) {
        (Some(image), Some(another)) if image.as_str() == another.as_str() => {}
        (Some(image), Some(another)) if image.is_known() || !another.is_known() => {
            kept.add_clue(ClueKind::Name, another)
        }
        (_, Some(another)) => (kept.image, kept.name) = (Some(another), other.name),
        (_, None) => {}
    }
    if other.shape == Shape::LongRunning {
        kept.shape = Shape::LongRunning;
    }
    grant(&mut kept.privileged, other.privileged);
    match other.runs_as_root {
        root if root.enabled().is_some() => grant(&mut kept.runs_as_root, root),
        other if kept.runs_as_root.enabled().is_none() => {
            protect(&mut kept.runs_as_root, other, |is_root| !is_root)
        }
        _ => {}
    }
    let protections = [
        (&mut kept.read_only_root, other.read_only_root),
        (&mut kept.drops_all_capabilities, other.drops_all_capabilities),
        (&mut kept.no_new_privileges, other.no_new_privileges),
        (&mut kept.limits.memory, other.limits.memory),
        (&mut kept.limits.cpu, other.limits.cpu),
        (&mut kept.limits.processes, other.limits.processes),
    ];
    protections.into_iter().for_each(|(kept, other)| protect(kept, other, |is_on| *is_on));
    protect(&mut kept.runtime, other.runtime, |_| true);
    protect(&mut kept.egress, other.egress, |egress| *egress != Egress::Open);
    kept.unguarded_image = kept.unguarded_image.take().or(other.unguarded_image);
    kept.network_of = kept.network_of.take().or(other.network_of);

    unite_mounts(&mut kept.mounts, other.mounts);
    unite(&mut kept.volumes, other.volumes, |volume| (volume.name.clone(), volume.target.clone()));
    unite(&mut kept.host_namespaces, other.host_namespaces, |(namespace, origin)| {
        (namespace.as_str(), origin.span)
    });
    unite(&mut kept.capabilities_added, other.capabilities_added, |(name, origin)| {
        (name.clone(), origin.span)
    });
    unite(&mut kept.unconfined, other.unconfined, |(kind, origin)| (kind.as_str(), origin.span));
    unite(&mut kept.environment, other.environment, |variable| {
        (variable.name.clone(), variable.text().map(Text::to_string))
    });
    unite(&mut kept.ports, other.ports, |port| port.written.clone());
    unite(&mut kept.tmpfs, other.tmpfs, |tmpfs| (tmpfs.target.clone(), tmpfs.executable));
    unite(&mut kept.gaps, other.gaps, |gap| gap.written.clone());
    unite(&mut kept.clues, other.clues, |clue| clue.text.to_string());
    unite(&mut kept.labels, other.labels, |(name, _)| name.clone());
    unite(&mut kept.networks, other.networks, String::clone);
    unite(&mut kept.hostnames, other.hostnames, String::clone);
    for (kept, other) in [
        (&mut kept.volumes_from, other.volumes_from),
        (&mut kept.devices, other.devices),
        (&mut kept.groups, other.groups),
        (&mut kept.command, other.command),
    ] {
        unite(kept, other, Text::to_string);
    }
}

/// What is reached in two ways depends only on what both do.
fn under_shared_conditions(kept: &Origin, other: &Origin) -> Origin {
    let mut origin = Origin::from(kept.span);
    kept.trail().iter().for_each(|step| origin.add_step(step.span, step.note.as_str()));
    let shared = kept
        .conditions()
        .iter()
        .filter(|own| other.conditions().iter().any(|theirs| theirs.text == own.text));
    shared.for_each(|condition| origin.add_condition(condition));
    origin
}

/// Every known source stays. One that is partly unknown gives way to a clearer reading of the same
/// option, since a path that is built in branches has more spellings than a reader can use.
fn unite_mounts(kept: &mut Vec<Mount>, mut others: Vec<Mount>) {
    // Where a mount is read-only in one reading only, it counts as writable.
    let writable: HashSet<_> = others
        .iter()
        .filter(|mount| !mount.read_only)
        .map(|mount| (mount.origin.span, &mount.source))
        .collect();
    kept.retain(|mount| {
        !mount.read_only || !writable.contains(&(mount.origin.span, &mount.source))
    });
    let origins: HashMap<_, _> =
        others.iter().map(|mount| (option(mount), &mount.origin)).collect();
    for mount in kept.iter_mut().filter(|mount| !is_telling(mount)) {
        if let Some(other) = origins.get(&option(mount)) {
            mount.origin = under_shared_conditions(&mount.origin, other);
        }
    }
    let ours = clearest(kept);
    others.retain(|mount| {
        is_telling(mount) || ours.get(&option(mount)).is_none_or(|best| *best < clarity(mount))
    });
    let theirs = clearest(&others);
    kept.retain(|mount| {
        is_telling(mount) || theirs.get(&option(mount)).is_none_or(|best| *best <= clarity(mount))
    });
    unite(kept, others, |mount| (mount.origin.span, mount.source.clone()));
}

/// A function may write many mounts at one place, so the target counts too where it is known.
fn option(mount: &Mount) -> (Span, Option<String>) {
    (
        mount.origin.span,
        Some(mount.target.clone()).filter(|target| !target.contains(['$', '%', '{'])),
    )
}

/// Writable comes first, so that no access is lost.
fn clarity(mount: &Mount) -> (bool, bool, bool) {
    (!mount.read_only, mount.source.is_resolved(), !mount.source.pattern().starts_with(ANY))
}

fn clearest(mounts: &[Mount]) -> HashMap<(Span, Option<String>), (bool, bool, bool)> {
    let mut clearest = HashMap::new();
    for mount in mounts {
        let best = clearest.entry(option(mount)).or_default();
        *best = clarity(mount).max(*best);
    }
    clearest
}

fn is_telling(mount: &Mount) -> bool {
    mount.source.is_resolved()
        || places::is_engine_socket(mount)
        || places::exposure(mount).is_some()
}

fn unite<T, K: Hash + Eq>(kept: &mut Vec<T>, others: Vec<T>, key: impl Fn(&T) -> K) {
    let known: HashSet<K> = kept.iter().map(&key).collect();
    kept.extend(others.into_iter().filter(|other| !known.contains(&key(other))));
}

fn grant(kept: &mut Setting<bool>, other: Setting<bool>) {
    let is_worse = other.enabled().is_some() || matches!(other, Setting::Unknown(_));
    if kept.enabled().is_none() && is_worse {
        *kept = other;
    }
}

/// A protection stays if it is in both, or if it is conditional, which counts as present. One that
/// only some callers ask for does not.
fn protect<T>(kept: &mut Setting<T>, other: Setting<T>, protects: impl Fn(&T) -> bool) {
    let is_on = |setting: &Setting<T>| setting.value().map_or(!setting.is_absent(), &protects);
    let is_conditional =
        |setting: &Setting<T>| setting.origin().is_some_and(Origin::is_conditional);
    let takes_other = match (is_on(kept), is_on(&other)) {
        (true, false) => !is_conditional(kept),
        (false, true) => is_conditional(&other),
        _ => false,
    };
    if takes_other {
        *kept = other;
    }
}
