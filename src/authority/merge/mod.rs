//! Makes one workload of several readings of one launch: its callers, branches or matrix entries.
//!
//! The result is granted what any reading is, and protected by what all are. That does not depend
//! on the order of the readings. Only the spelling does, where two say the same.

mod mounts;
mod repeats;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::mem::{Discriminant, discriminant, take};

pub use repeats::fold_repeats;

use super::words;
use crate::knowledge::kernel;
use crate::model::{
    Cage, ClueKind, Egress, EnvVar, Grant, Hidden, Origin, Protection, Setting, Shape, Span, Text,
    Workload,
};

/// What a grant is, apart from where it is written and under which conditions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    kind: Discriminant<Grant>,
    subject: String,
    is_read_only: bool,
}

pub fn identity(grant: &Grant) -> Identity {
    Identity {
        kind: discriminant(grant),
        subject: words::subject(grant).to_owned(),
        is_read_only: grant.as_mount().is_some_and(|mount| mount.read_only),
    }
}

pub fn merge(kept: &mut Workload, mut other: Workload) {
    kept.origin.keep_shared_conditions(&other.origin);
    if other.shape == Shape::LongRunning {
        kept.shape = Shape::LongRunning;
    }
    if other.cage == Cage::None {
        kept.cage = Cage::None;
    }
    kept.is_unprivileged &= other.is_unprivileged;
    add_grants(kept, &mut other);
    merge_protections(kept, &mut other);

    match (&kept.image, other.image) {
        (_, None) => {}
        (Some(image), Some(another)) if image.as_str() == another.as_str() => {}
        (Some(image), Some(another)) if image.is_known() || !another.is_known() => {
            kept.add_clue(ClueKind::Name, another);
        }
        (_, Some(another)) => {
            kept.image = Some(another);
            kept.name = other.name;
        }
    }

    kept.network_of = kept.network_of.take().or(other.network_of);
    other.joined_namespaces.retain(|joined| !kept.joined_namespaces.contains(joined));
    kept.joined_namespaces.extend(other.joined_namespaces);
    unite(&mut kept.clues, other.clues, |clue| clue.text.to_string());
    unite(&mut kept.labels, other.labels, |(name, _)| name.clone());
    unite(&mut kept.networks, other.networks, String::clone);
    unite(&mut kept.hostnames, other.hostnames, String::clone);
    unite(&mut kept.command, other.command, Text::to_string);
}

/// The granting half of [`merge`]: moves the grants of `other`, and the settings that may become
/// grants, into `kept`.
pub fn add_grants(kept: &mut Workload, other: &mut Workload) {
    kept.drop_replaced_variables();
    other.drop_replaced_variables();
    kept.is_merged = true;

    mounts::drop_weaker(kept, other);
    unite_placed(&mut kept.grants, take(&mut other.grants), placed_identity, Grant::origin_mut);
    if kept.privileged().is_some() {
        kept.grants.retain(|grant| !grant.hides(Hidden::Privilege));
    }

    let variable =
        |variable: &EnvVar| (variable.name.clone(), variable.text().map(Text::to_string));
    unite_placed(&mut kept.environment, take(&mut other.environment), variable, |own| {
        &mut own.origin
    });
    unite(&mut kept.volumes, take(&mut other.volumes), |volume| {
        (volume.name.clone(), volume.target.clone())
    });
    unite(&mut kept.volumes_from, take(&mut other.volumes_from), Text::to_string);
    unite(&mut kept.tmpfs, take(&mut other.tmpfs), |tmpfs| {
        (tmpfs.target.clone(), tmpfs.executable)
    });
}

/// The same grant in a second place is a second thing to change. An unknown is named once.
fn placed_identity(grant: &Grant) -> (Identity, Option<Span>) {
    let place = if grant.as_gap().is_some() { None } else { Some(grant.origin().span) };
    (identity(grant), place)
}

fn unite<T, K: Hash + Eq>(kept: &mut Vec<T>, others: Vec<T>, key: impl Fn(&T) -> K) {
    let known: HashSet<K> = kept.iter().map(&key).collect();
    kept.extend(others.into_iter().filter(|other| !known.contains(&key(other))));
}

/// Like [`unite`], but what both have holds under the conditions of either.
fn unite_placed<T, K: Hash + Eq>(
    kept: &mut Vec<T>,
    others: Vec<T>,
    key: impl Fn(&T) -> K,
    origin: fn(&mut T) -> &mut Origin,
) {
    let mut known: HashMap<K, usize> = kept.iter().map(&key).zip(0..).collect();
    for mut other in others {
        match known.entry(key(&other)) {
            Entry::Occupied(index) => {
                meet_again(origin(&mut kept[*index.get()]), origin(&mut other))
            }
            Entry::Vacant(index) => {
                index.insert(kept.len());
                kept.push(other);
            }
        }
    }
}

/// A grant that is met again holds in more branches, so it keeps only the conditions of both.
fn meet_again(first: &mut Origin, again: &Origin) {
    // Two entries in unrelated branches still do not make the grant certain.
    let is_unrelated = first.span != again.span
        && again.is_conditional()
        && !again.conditions().iter().any(|condition| first.has_condition(condition));
    if !is_unrelated {
        first.keep_shared_conditions(again);
    }
    first.add_step(again.span, "it is also written here");
}

fn merge_protections(kept: &mut Workload, other: &mut Workload) {
    let mentioned: Vec<Protection> =
        kept.protections.mentioned().chain(other.protections.mentioned()).collect();
    for protection in mentioned {
        let theirs = other.protections.get(protection);
        let precedence = |setting: &Setting<bool>| match setting.disabled() {
            Some(_) => Precedence::TurnedOff,
            None => Precedence::of(setting, |is_on| *is_on),
        };
        if precedence(theirs) > precedence(kept.protections.get(protection)) {
            kept.protections.set(protection, theirs.clone());
        }
    }

    let runtime =
        |setting: &Setting<String>| Precedence::of(setting, |name| kernel::is_isolating(name));
    if runtime(&other.runtime) > runtime(&kept.runtime) {
        kept.runtime = take(&mut other.runtime);
    }

    // Of two limits on egress, the looser holds.
    let egress = |setting: &Setting<Egress>| {
        let looseness = std::cmp::Reverse(setting.value().copied());
        (Precedence::of(setting, |egress| *egress != Egress::Open), looseness)
    };
    if egress(&other.egress) > egress(&kept.egress) {
        kept.egress = take(&mut other.egress);
    }
}

/// Which reading of a protection stands for all: the last here wins. One that only some callers ask
/// for is missing. One that is under a condition counts as present, with that condition.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Always,
    Unknown,
    Missing,
    UnknownAtTimes,
    AtTimes,
    TurnedOff,
}

impl Precedence {
    fn of<T>(setting: &Setting<T>, protects: impl Fn(&T) -> bool) -> Self {
        match setting {
            Setting::Absent => Self::Missing,
            Setting::Known(value, _) if !protects(value) => Self::Missing,
            Setting::Known(_, origin) if origin.is_conditional() => Self::AtTimes,
            Setting::Known(..) => Self::Always,
            Setting::Unknown(origin) if origin.is_conditional() => Self::UnknownAtTimes,
            Setting::Unknown(_) => Self::Unknown,
        }
    }
}
