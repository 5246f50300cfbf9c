//! Groups files into units, and reads each unit on its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::{Progress, Request};
use crate::decode::{Context, Found};
use crate::inputs::{Inputs, UNIT_INPUTS, documents};
use crate::model::path;
use crate::repo::Repo;

/// A unit's path, and the index of the input that reads it. Loose documents have none.
type Unit = (String, Option<usize>);

/// What each unit holds, by path.
pub fn read_units(repo: &Repo, request: &Request, progress: &Progress) -> Vec<(String, Found)> {
    let mut units: Vec<Unit> =
        request.targets.par_iter().flat_map(|target| units_at(repo, request, target)).collect();
    units.par_sort_unstable();
    units.dedup();
    progress.total.store(units.len(), Ordering::Relaxed);
    let read = |(unit, input): Unit| {
        let found = read_unit(repo, request, &unit, input);
        progress.done.fetch_add(1, Ordering::Relaxed);
        (!found.is_empty()).then_some((unit, found))
    };
    // Units differ in cost by orders of magnitude, so threads take them one at a time.
    units.into_par_iter().with_max_len(1).filter_map(read).collect()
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
        documents::STANDARD_INPUT => vec![(target.to_owned(), None)],
        _ if repo.is_folder(target) => {
            repo.walk(target).par_iter().flat_map_iter(|file| owners(file)).collect()
        }
        _ => owners(target),
    }
}

fn owners(repo: &Repo, file: &str) -> Vec<Unit> {
    let claims = UNIT_INPUTS
        .iter()
        .enumerate()
        .filter_map(|(index, input)| Some(((input.claim)(repo, file)?, Some(index))));
    let mut units: Vec<Unit> = claims.collect();
    if units.is_empty() && documents::is_document(file) {
        units.push((file.to_owned(), None));
    }
    units
}

/// A parser's panic costs one unit, not the scan.
fn read_unit(repo: &Repo, request: &Request, unit: &str, input: Option<usize>) -> Found {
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
