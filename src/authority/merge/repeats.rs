//! Source code gives one grant in many forms, one for each branch that builds it. This folds them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::mem::take;

use super::mounts::clarity;
use super::{Identity, identity, unite_placed};
use crate::knowledge::places;
use crate::model::{ANY, EnvVar, Gap, Grant, Hidden, Mount, Span, Text, Workload, path};

/// Grants with the same form are one.
#[derive(PartialEq, Eq, Hash)]
enum Form {
    Exact(Identity),
    /// A source's pattern and, if parts of it are unknown, where it is written.
    Source(String, Option<Span>),
    /// A source that says nothing, by its pattern and its target.
    Target(String, String),
    /// A source that says nothing, with an unknown target.
    Place(Span),
    Port(Span),
    Gap(Hidden, String),
}

/// Keeps the first of each grant, with the places of the others in its trail.
pub fn fold_repeats(workload: &mut Workload) {
    let mut grants = take(&mut workload.grants);
    grants.sort_by_key(|grant| grant.as_mount().is_some_and(|mount| mount.read_only));
    unite_placed(&mut workload.grants, grants, form, Grant::origin_mut);

    let variables = take(&mut workload.environment);
    unite_placed(&mut workload.environment, variables, variable_form, |own| &mut own.origin);

    drop_vaguer_mounts(workload);
    let mut gaps = HashSet::new();
    workload.grants.retain(|grant| {
        grant.as_gap().is_none_or(|gap| gaps.insert((gap.origin.span, broad_kind(gap))))
    });
}

fn form(grant: &Grant) -> Form {
    match grant {
        Grant::Mount(mount) => mount_form(mount),
        Grant::Unknown(gap) if broad_kind(gap) == Hidden::Options => {
            let collection = gap.written.trim_matches(['{', '}']).trim_end_matches("[…]");
            Form::Gap(Hidden::Options, collection.to_owned())
        }
        // One gap in the environment, or in one setting, says as much as many.
        Grant::Unknown(gap) => Form::Gap(gap.hides, String::new()),
        // A port that is chosen at run time has a spelling for each candidate.
        Grant::Port(port) if port.beyond_loopback => Form::Port(port.origin.span),
        _ => Form::Exact(identity(grant)),
    }
}

fn broad_kind(gap: &Gap) -> Hidden {
    if gap.hides == Hidden::Mounts { Hidden::Options } else { gap.hides }
}

fn mount_form(mount: &Mount) -> Form {
    let pattern = mount.source.pattern();
    let says_nothing = pattern.starts_with(ANY)
        && !path::file_name(pattern).contains('.')
        && !pattern.contains("/.");
    if mount.source.is_resolved() {
        Form::Source(pattern.to_owned(), None)
    } else if !says_nothing {
        Form::Source(pattern.to_owned(), Some(mount.origin.span))
    } else if mount.target.contains('/') {
        Form::Target(pattern.to_owned(), mount.target.clone())
    } else {
        Form::Place(mount.origin.span)
    }
}

/// A variable that is copied from one map to another keeps the place of its value.
fn variable_form(variable: &EnvVar) -> (String, Option<String>, Span) {
    let value = variable.text().filter(|value| !value.is_empty());
    let span = value.map_or(variable.origin.span, |value| value.span_of(0..value.len()));
    (variable.name.clone(), value.map(Text::to_string), span)
}

/// Beside a mount that is written in the same place and says as much, a vaguer one is only noise.
fn drop_vaguer_mounts(workload: &mut Workload) {
    let mut mounts: Vec<(usize, &Mount)> = workload.mounts().enumerate().collect();
    mounts.sort_by_key(|(_, mount)| Reverse(clarity(mount)));

    let mut seen = HashSet::new();
    let mut is_kept = vec![true; mounts.len()];
    for (index, mount) in mounts {
        // A helper makes many mounts in one place, and their targets tell them apart.
        let option = (mount.origin.span, places::is_engine_socket(mount));
        let is_first = seen.insert((option, mount.target_name()));
        seen.insert((option, ""));
        is_kept[index] =
            is_first || mount.source.is_resolved() || places::exposure(mount).is_some();
    }

    let mut verdicts = is_kept.into_iter();
    workload.retain_mounts(|_| verdicts.next() != Some(false));
}
