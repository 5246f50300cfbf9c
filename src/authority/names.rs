//! Grants that are known by a name which is not part of what they hand over: a variable that
//! stands for a path, or the name of a neighbour. Renaming those changes no authority.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::LazyLock;

use regex::Regex;

use super::words;
use crate::knowledge::places;
use crate::model::{Grant, Mount, Workload};

/// The ways in which shells, templates and format strings write a variable.
static VARIABLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$?\{+[^{}]*\}+|\$\([^()]*\)|\$\w+|%\w+%").ok());

/// Earlier names, by the later ones.
pub type Names = HashMap<String, String>;

/// A workload under the names that a later version of it uses.
pub struct Respelled<'a> {
    pub workload: Cow<'a, Workload>,
    /// Of the grants that were renamed.
    pub former_names: Names,
}

/// Text in which every variable has the same spelling.
pub fn without_variables(text: &str) -> Cow<'_, str> {
    VARIABLE.as_ref().map_or(Cow::Borrowed(text), |variable| variable.replace_all(text, "$$"))
}

/// Identifies a source that is known only at run time: by where it is mounted, and by what the
/// files do tell of it. So `${A}/.ssh` and `${SSH_AUTH_SOCK}` are not the same as `${B}`.
pub fn run_time_identity(mount: &Mount) -> Option<String> {
    if mount.source.is_resolved() {
        return None;
    }

    let target = target_identity(mount);
    let is_sensitive = places::exposure(mount).is_some();
    let is_socket = places::is_engine_socket(mount);
    Some(format!("{}\0{target}\0{is_sensitive}\0{is_socket}", mount.source.pattern()))
}

/// The earlier spelling of each mount point that holds a renamed variable, by its later one.
pub fn former_targets(old: &Workload, new: &Workload, names: &Names) -> Names {
    let old_targets: HashSet<&str> = old.mounts().map(|mount| mount.target.as_str()).collect();
    let by_source: HashMap<_, _> = old
        .mounts()
        .map(|mount| ((mount.source.as_str(), target_identity(mount)), &mount.target))
        .collect();

    let former = |mount: &Mount| {
        let source = names.get(mount.source.as_str()).map_or(mount.source.as_str(), String::as_str);
        let target = by_source.get(&(source, target_identity(mount)))?;
        Some((mount.target.clone(), String::clone(target)))
    };
    new.mounts().filter(|mount| !old_targets.contains(&*mount.target)).filter_map(former).collect()
}

fn target_identity(mount: &Mount) -> String {
    // A bare variable of a programming language looks like a relative path.
    let is_path = mount.target.contains(['/', '\\']);
    if is_path { without_variables(&mount.target).into_owned() } else { String::new() }
}

/// Each name that only `old` has may become one that only `new` has, where the two grants are
/// otherwise the same. One name never becomes two, so an added grant is still seen.
pub fn respell<'a>(old: &'a Workload, new: &Workload) -> Respelled<'a> {
    let old_grants = named_grants(old);
    let new_grants = named_grants(new);
    let in_old: HashSet<&Key> = old_grants.iter().map(|(key, _)| key).collect();
    let in_new: HashSet<&Key> = new_grants.iter().map(|(key, _)| key).collect();

    let mut added: HashMap<&str, VecDeque<usize>> = HashMap::new();
    let mut seen = HashSet::new();
    for (key, index) in &new_grants {
        if !in_old.contains(key) && seen.insert(key) {
            added.entry(&key.identity).or_default().push_back(*index);
        }
    }

    let mut respelled = Respelled { workload: Cow::Borrowed(old), former_names: HashMap::new() };
    let mut successors = HashMap::new();
    for (key, index) in old_grants.iter().filter(|(key, _)| !in_new.contains(key)) {
        let next_added = || added.get_mut(key.identity.as_str())?.pop_front();
        if let Some(successor) = *successors.entry(key).or_insert_with(next_added) {
            let successor = &new.grants[successor];
            take_name(&mut respelled.workload.to_mut().grants[*index], successor);
            let name = words::subject(successor).to_owned();
            respelled.former_names.entry(name).or_insert_with(|| key.name.to_owned());
        }
    }
    respelled
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    /// What the grant is, less its name.
    identity: String,
    name: &'a str,
}

/// The grants that can be renamed, each with its index.
fn named_grants(workload: &Workload) -> Vec<(Key<'_>, usize)> {
    let keyed = |(index, grant)| {
        Some((Key { identity: identity(grant)?, name: words::subject(grant) }, index))
    };
    workload.grants.iter().enumerate().filter_map(keyed).collect()
}

fn identity(grant: &Grant) -> Option<String> {
    match grant {
        Grant::Mount(mount) => Some(format!("mount {}", run_time_identity(mount)?)),
        Grant::Unknown(gap) => Some(format!("gap {:?}", gap.hides)),
        Grant::Port(port) => Some(format!("port {}", without_variables(&port.written))),
        Grant::Neighbour(neighbour) => Some(format!("neighbour {:?}", neighbour.service)),
        Grant::EngineAddress(engine) if engine.is_neighbour => {
            Some(format!("engine {} {:?}", engine.variable, engine.port()))
        }
        _ => None,
    }
}

/// Changes nothing but the name, so that a mount that also became writable still differs.
fn take_name(grant: &mut Grant, successor: &Grant) {
    match (grant, successor) {
        (Grant::Mount(old), Grant::Mount(new)) => {
            old.source.clone_from(&new.source);
            old.target.clone_from(&new.target);
        }
        (Grant::Unknown(old), Grant::Unknown(new)) => old.written.clone_from(&new.written),
        (Grant::Port(old), Grant::Port(new)) => old.written.clone_from(&new.written),
        (Grant::Neighbour(old), Grant::Neighbour(new)) => old.name.clone_from(&new.name),
        (Grant::EngineAddress(old), Grant::EngineAddress(new)) => {
            old.address.clone_from(&new.address);
        }
        _ => {}
    }
}
