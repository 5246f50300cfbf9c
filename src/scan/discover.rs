//! Groups files into units, and reads each unit on its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::{Progress, Request};
use crate::decode::{Context, Found};
use crate::inputs::{Inputs, UNIT_INPUTS, documents};
use crate::model::path;
use crate::repo::{Accesses, Repo};

/// Files that are read together, such as a Compose project or a chart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub path: String,
    /// The index of the input that reads it. A loose document has none.
    input: Option<usize>,
}

/// The units that own the files at or below `targets`, sorted.
pub fn units(repo: &Repo, request: &Request, targets: &[String]) -> Vec<Unit> {
    let mut units: Vec<Unit> =
        targets.par_iter().flat_map(|target| units_at(repo, request, target)).collect();
    units.par_sort_unstable();
    units.dedup();
    units
}

/// What `read` gives for each unit, in the units' order.
pub fn read_each<T: Send>(
    units: Vec<Unit>,
    progress: &Progress,
    read: impl Fn(&Unit) -> Option<T> + Sync,
) -> Vec<T> {
    progress.total.store(units.len(), Ordering::Relaxed);
    let read_and_count = |unit| {
        let result = read(&unit);
        progress.done.fetch_add(1, Ordering::Relaxed);
        result
    };
    // Units differ in cost by orders of magnitude, so threads take them one at a time.
    units.into_par_iter().with_max_len(1).filter_map(read_and_count).collect()
}

fn units_at(repo: &Repo, request: &Request, target: &str) -> Vec<Unit> {
    let is_excluded = |file: &str| {
        !request.excludes.is_empty()
            && std::iter::once(file)
                .chain(path::ancestors(file))
                .any(|path| request.excludes.is_match(path))
    };
    let owners = |file: &str| {
        if is_excluded(file) { Vec::new() } else { owners(repo, file) }
    };
    match target {
        documents::STANDARD_INPUT => vec![Unit { path: target.to_owned(), input: None }],
        _ if repo.is_folder(target) => {
            repo.walk(target).par_iter().flat_map_iter(|file| owners(file)).collect()
        }
        _ => owners(target),
    }
}

fn owners(repo: &Repo, file: &str) -> Vec<Unit> {
    let claims = UNIT_INPUTS.iter().enumerate().filter_map(|(index, input)| {
        Some(Unit { path: (input.claim)(repo, file)?, input: Some(index) })
    });
    let mut units: Vec<Unit> = claims.collect();
    if units.is_empty() && documents::is_document(file) {
        units.push(Unit { path: file.to_owned(), input: None });
    }
    units
}

/// A parser's panic costs one unit, not the scan.
pub fn read(repo: &Repo, request: &Request, unit: &Unit) -> Found {
    let Unit { path: unit, input } = unit;
    let mut context = Context::new(repo, &request.options, &Inputs, unit);
    let read =
        input.map_or(documents::read as fn(&mut Context, &str), |index| UNIT_INPUTS[index].read);
    let work = || {
        read(&mut context, unit);
        context.add_nested_launches();
    };
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        context.unreadable(repo.start_of(unit), "its reader failed, which is a fault of cagelint");
    }
    context.found
}

/// Also says which files the unit depends on.
pub fn read_recorded(repo: &Repo, request: &Request, unit: &Unit) -> (Found, Accesses) {
    repo.record(|repo| read(repo, request, unit))
}
