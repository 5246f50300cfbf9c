//! One workload out of the several views that callers and branches give of one launch.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use indexmap::IndexMap;

use super::launch::Standing;
use crate::decode::engine::short_image_name;
use crate::knowledge::{places, words};
use crate::model::{
    ANY, Condition, Dialect, EnvVar, Gap, Hidden, Mount, Origin, Setting, Shape, Span, Text,
    Workload, path,
};

pub fn merged(mut views: Vec<(Standing, Workload)>) -> Vec<Workload> {
    views.sort_by_key(|(standing, _)| *standing);
    let mut launches: IndexMap<_, (Standing, Workload)> = IndexMap::new();
    for (standing, view) in views {
        // One function may build several containers of a pod, or start several images for its callers.
        let image = view.image.as_ref().and_then(short_image_name).unwrap_or_default();
        let name = if view.dialect == Dialect::Kubernetes { &view.name } else { image };
        let name = if standing.has_caller { String::new() } else { name.to_owned() };
        let span = view.origin.span;
        let known = launches.get_index_of(&(span.file, span.end, name.clone())).or_else(|| {
            let has_place =
                |(file, end, _): &(_, u32, String)| (*file, *end) == (span.file, span.end);
            launches.keys().position(has_place).filter(|_| standing.has_caller)
        });
        let index = known.unwrap_or_else(|| {
            launches.insert_full((span.file, span.end, name), (standing, without_grants(&view))).0
        });
        let (best, workload) = &mut launches[index];
        if (standing.is_only_returned, standing.has_caller)
            == (best.is_only_returned, best.has_caller)
        {
            add_grants(workload, &view, &|_| true);
            add_protections(workload, &view);
        } else if !standing.is_private && !standing.is_only_returned {
            // Other callers can take branches that those in sight do not.
            let seen = grant_places(workload);
            let view = Workload { gaps: Vec::new(), unguarded_image: None, ..view };
            let privileged = if view.privileged.enabled().is_some() {
                view.privileged.clone()
            } else {
                Setting::Absent
            };
            add_grants(workload, &Workload { privileged, ..view }, &|origin| {
                origin.is_conditional() && !seen.contains(&origin.span)
            });
        }
    }
    launches.into_values().map(|(_, workload)| without_echoes(workload)).collect()
}

/// One place in the code can take many forms. Beside a mount that says as much, a vaguer form of it
/// is only noise.
fn without_echoes(mut workload: Workload) -> Workload {
    workload.mounts.retain(|mount| !names_a_volume(mount));
    let is_telling =
        |mount: &Mount| mount.source.is_resolved() || places::exposure(mount).is_some();
    let is_socket = |mount: &&Mount| places::is_engine_socket(mount);
    let mut order: Vec<usize> = (0..workload.mounts.len()).collect();
    order.sort_by_key(|index| {
        let mount = &workload.mounts[*index];
        (mount.read_only, !mount.source.is_resolved(), mount.source.pattern().starts_with(ANY))
    });
    let (mut seen, mut echoes) = (HashSet::new(), HashSet::new());
    for index in order {
        let mount = &workload.mounts[index];
        if !seen.insert((mount.origin.span, is_socket(&mount))) && !is_telling(mount) {
            echoes.insert(index);
        }
    }
    let mounts = std::mem::take(&mut workload.mounts).into_iter().enumerate();
    workload.mounts =
        mounts.filter(|(index, _)| !echoes.contains(index)).map(|(_, mount)| mount).collect();
    let mut gaps = HashSet::new();
    workload.gaps.retain(|gap| gaps.insert((gap.origin.span, gap_identity(gap).0)));
    workload
}

/// An unknown source is taken for a host path, unless the code calls it a volume's name.
fn names_a_volume(mount: &Mount) -> bool {
    let written = words(mount.source.as_str());
    mount.source.pattern().chars().eq([ANY])
        && written.last().is_some_and(|word| word == "name")
        && written.iter().any(|word| word.starts_with("volume"))
}

/// The grants that are written within `file`, as a workload of their own.
pub fn written_in(workload: &Workload, file: Span) -> Option<Workload> {
    let mut part = Workload { shape: Shape::Partial, ..without_grants(workload) };
    let is_own = |origin: &Origin| {
        file.contains(origin.span)
            || origin
                .trail()
                .iter()
                .any(|step| file.contains(step.span) && !step.note.contains("launched"))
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

fn grant_places(workload: &Workload) -> Vec<Span> {
    let mounts = workload.mounts.iter().map(|mount| mount.origin.span);
    mounts.chain(workload.environment.iter().map(|variable| variable.origin.span)).collect()
}

fn add_grants(workload: &mut Workload, view: &Workload, is_wanted: &dyn Fn(&Origin) -> bool) {
    let is_stronger =
        view.privileged.value() != Some(&false) && workload.privileged.enabled().is_none();
    if is_stronger && view.privileged.origin().is_some_and(is_wanted) {
        workload.privileged = view.privileged.clone();
    }
    if workload.unguarded_image.is_none() {
        workload.unguarded_image = view.unguarded_image.clone().filter(is_wanted);
    }
    let adding = Adding { is_wanted };
    let mut mounts = view.mounts.clone();
    mounts.sort_by_key(|mount| mount.read_only);
    adding.add(&mut workload.mounts, &mounts, |mount| &mut mount.origin, mount_identity);
    adding.add(
        &mut workload.host_namespaces,
        &view.host_namespaces,
        |grant| &mut grant.1,
        |grant| grant.0.as_str(),
    );
    adding.add(
        &mut workload.capabilities_added,
        &view.capabilities_added,
        |grant| &mut grant.1,
        |grant| grant.0.clone(),
    );
    adding.add(
        &mut workload.unconfined,
        &view.unconfined,
        |grant| &mut grant.1,
        |grant| grant.0.as_str(),
    );
    adding.add(&mut workload.devices, &view.devices, |device| &mut device.origin, Text::to_string);
    adding.add(
        &mut workload.environment,
        &view.environment,
        |variable| &mut variable.origin,
        variable_identity,
    );
    adding.add(&mut workload.gaps, &view.gaps, |gap| &mut gap.origin, gap_identity);
}

struct Adding<'a> {
    is_wanted: &'a dyn Fn(&Origin) -> bool,
}

impl Adding<'_> {
    /// A grant that is met again holds in more branches, so it keeps only the conditions of both.
    fn add<T: Clone, K: Eq + Hash>(
        &self,
        known: &mut Vec<T>,
        more: &[T],
        origin: fn(&mut T) -> &mut Origin,
        identity: fn(&T) -> K,
    ) {
        if more.is_empty() {
            return;
        }
        let mut places: HashMap<K, usize> = known.iter().map(identity).zip(0..).collect();
        for mut grant in more.iter().cloned() {
            if !(self.is_wanted)(origin(&mut grant)) {
                continue;
            }
            let place = *places.entry(identity(&grant)).or_insert(known.len());
            match known.get_mut(place).map(origin) {
                Some(first) => *first = with_shared_conditions(first, origin(&mut grant)),
                None => known.push(grant),
            }
        }
    }
}

fn with_shared_conditions(first: &Origin, again: &Origin) -> Origin {
    let mut origin = Origin::from(first.span);
    let is_shared =
        |own: &&Condition| again.conditions().iter().any(|other| other.text == own.text);
    let mut conditions: Vec<&Condition> = first.conditions().iter().filter(is_shared).collect();
    // Two entries in unrelated branches still do not make the grant certain.
    if conditions.is_empty() && again.is_conditional() && first.span != again.span {
        conditions = first.conditions().iter().collect();
    }
    first.trail().iter().for_each(|step| origin.add_step(step.span, step.note.as_str()));
    origin.add_step(again.span, "it is also written here");
    conditions.into_iter().for_each(|condition| origin.add_condition(condition));
    origin
}

/// The forms that one mount takes in different branches are one, unless they are known to differ.
fn mount_identity(mount: &Mount) -> (String, String, Option<Span>) {
    let pattern = mount.source.pattern();
    let is_vague = pattern.starts_with(ANY)
        && !path::file_name(pattern).contains('.')
        && !pattern.contains("/.");
    let has_known_target = mount.target.contains('/');
    match (is_vague, has_known_target) {
        (true, true) => (String::new(), mount.target.clone(), None),
        (true, false) => (String::new(), String::new(), Some(mount.origin.span)),
        (false, _) => (
            pattern.to_owned(),
            String::new(),
            Some(mount.origin.span).filter(|_| !mount.source.is_resolved()),
        ),
    }
}

/// A variable that is copied from one map to another keeps the place of its value.
fn variable_identity(variable: &EnvVar) -> (String, Option<String>, Span) {
    let value = variable.text().filter(|value| !value.is_empty());
    let span = value.map_or(variable.origin.span, |value| value.span_of(0..value.len()));
    (variable.name.clone(), value.map(Text::to_string), span)
}

/// One gap in the environment says as much as many.
fn gap_identity(gap: &Gap) -> (&'static str, String) {
    let written = || gap.written.trim_matches(['{', '}']).trim_end_matches("[…]").to_owned();
    match gap.hides {
        Hidden::Environment => ("variables", String::new()),
        Hidden::Options | Hidden::Mounts => ("options", written()),
        Hidden::Network => ("network", String::new()),
        Hidden::Setting(name) => (name, String::new()),
    }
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
