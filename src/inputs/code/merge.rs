//! One workload out of the several views that callers and branches give of one launch.

use indexmap::IndexMap;

use super::launch::Standing;
use crate::model::{Dialect, Mount, Origin, Setting, Shape, Span, Workload};

pub fn merged(mut views: Vec<(Standing, Workload)>) -> Vec<Workload> {
    views.sort_by_key(|(standing, _)| *standing);
    let mut launches: IndexMap<_, (Standing, Workload)> = IndexMap::new();
    for (standing, view) in views {
        // One function may build several containers of a pod.
        let name =
            if view.dialect == Dialect::Kubernetes && !standing.has_caller { view.name.clone() } else { String::new() };
        let span = view.origin.span;
        let known = launches.get_index_of(&(span.file, span.end, name.clone())).or_else(|| {
            let has_place = |(file, end, _): &(_, u32, String)| (*file, *end) == (span.file, span.end);
            launches.keys().position(has_place).filter(|_| standing.has_caller)
        });
        let index = known
            .unwrap_or_else(|| launches.insert_full((span.file, span.end, name), (standing, without_grants(&view))).0);
        let (best, workload) = &mut launches[index];
        if (standing.is_only_returned, standing.has_caller) == (best.is_only_returned, best.has_caller) {
            add_grants(workload, &view, &|_| true);
            add_protections(workload, &view);
        } else if !standing.is_private && !standing.is_only_returned {
            // Other callers can take branches that those in sight do not.
            let seen = places(workload);
            let view = Workload { gaps: Vec::new(), unguarded_image: None, ..view };
            let privileged =
                if view.privileged.enabled().is_some() { view.privileged.clone() } else { Setting::Absent };
            add_grants(workload, &Workload { privileged, ..view }, &|origin| {
                origin.is_conditional() && !seen.contains(&origin.span)
            });
        }
    }
    launches.into_values().map(|(_, workload)| workload).collect()
}

/// The grants that are written within `file`, as a workload of their own.
pub fn written_in(workload: &Workload, file: Span) -> Option<Workload> {
    let mut part = Workload { shape: Shape::Partial, ..without_grants(workload) };
    let is_own = |origin: &Origin| {
        file.contains(origin.span)
            || origin.trail().iter().any(|step| file.contains(step.span) && !step.note.contains("launched"))
    };
    add_grants(&mut part, workload, &is_own);
    (part.runs_as_root, part.image) = (Setting::Absent, None);
    part.has_grants().then_some(part)
}

fn without_grants(workload: &Workload) -> Workload {
    Workload {
        privileged: if workload.privileged.value() == Some(&false) {
            workload.privileged.clone()
        } else {
            Setting::Absent
        },
        mounts: Vec::new(),
        host_namespaces: Vec::new(),
        capabilities_added: Vec::new(),
        unconfined: Vec::new(),
        devices: Vec::new(),
        environment: Vec::new(),
        gaps: Vec::new(),
        unguarded_image: None,
        ..workload.clone()
    }
}

fn places(workload: &Workload) -> Vec<Span> {
    let mounts = workload.mounts.iter().map(|mount| mount.origin.span);
    mounts.chain(workload.environment.iter().map(|variable| variable.origin.span)).collect()
}

fn add_grants(workload: &mut Workload, view: &Workload, is_wanted: &dyn Fn(&Origin) -> bool) {
    fn add<T: Clone, K: Eq + std::hash::Hash>(
        known: &mut Vec<T>,
        more: &[T],
        is_wanted: impl Fn(&T) -> bool,
        identity: impl Fn(&T) -> K,
    ) {
        let mut seen: std::collections::HashSet<K> =
            if more.is_empty() { return } else { known.iter().map(&identity).collect() };
        known.extend(more.iter().filter(|item| is_wanted(item) && seen.insert(identity(item))).cloned());
    }
    let is_stronger =
        |setting: &Setting<bool>| setting.value() != Some(&false) && workload.privileged.enabled().is_none();
    if view.privileged.origin().is_some_and(is_wanted) && is_stronger(&view.privileged) {
        workload.privileged = view.privileged.clone();
    }
    if workload.unguarded_image.is_none() {
        workload.unguarded_image = view.unguarded_image.clone().filter(is_wanted);
    }
    let mut mounts = view.mounts.clone();
    mounts.sort_by_key(|mount| mount.read_only);
    add(&mut workload.mounts, &mounts, |mount| is_wanted(&mount.origin), mount_identity);
    add(
        &mut workload.host_namespaces,
        &view.host_namespaces,
        |(_, origin)| is_wanted(origin),
        |(namespace, _)| namespace.as_str(),
    );
    add(
        &mut workload.capabilities_added,
        &view.capabilities_added,
        |(_, origin)| is_wanted(origin),
        |(name, _)| name.clone(),
    );
    add(
        &mut workload.unconfined,
        &view.unconfined,
        |(_, origin)| is_wanted(origin),
        |(confinement, _)| confinement.as_str(),
    );
    add(&mut workload.devices, &view.devices, |device| is_wanted(&device.origin), |device| device.to_string());
    let value = |variable: &crate::model::EnvVar| variable.text().map(ToString::to_string);
    add(
        &mut workload.environment,
        &view.environment,
        |variable| is_wanted(&variable.origin),
        |variable| (variable.name.clone(), variable.origin.span, value(variable)),
    );
    add(&mut workload.gaps, &view.gaps, |gap| is_wanted(&gap.origin), |gap| gap.origin.span);
}

/// The forms that one entry takes in different branches are one mount, unless they are known to differ.
fn mount_identity(mount: &Mount) -> (Span, String, String) {
    let pattern = mount.source.pattern();
    let last_name = crate::model::path::file_name(pattern);
    let is_vague = !mount.source.is_resolved() && !pattern.starts_with(['/', '~']) && !last_name.contains('.');
    let source = if is_vague { "" } else { pattern };
    (mount.origin.span, source.to_owned(), if is_vague { mount.target.clone() } else { String::new() })
}

/// A protection that only some views have is conditional, and so counts as present.
fn add_protections(workload: &mut Workload, view: &Workload) {
    fn fill<T: Clone>(setting: &mut Setting<T>, other: &Setting<T>) {
        if setting.is_absent() {
            setting.clone_from(other);
        }
    }
    fill(&mut workload.read_only_root, &view.read_only_root);
    fill(&mut workload.drops_all_capabilities, &view.drops_all_capabilities);
    fill(&mut workload.no_new_privileges, &view.no_new_privileges);
    fill(&mut workload.runs_as_root, &view.runs_as_root);
    fill(&mut workload.limits.memory, &view.limits.memory);
    fill(&mut workload.limits.cpu, &view.limits.cpu);
    fill(&mut workload.limits.processes, &view.limits.processes);
    fill(&mut workload.runtime, &view.runtime);
    fill(&mut workload.egress, &view.egress);
}
