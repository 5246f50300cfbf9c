//! Groups files into units, and reads each unit on its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::{Progress, Request};
use crate::decode::{Context, Found};
use crate::inputs::{Inputs, UNIT_INPUTS, documents, sightings};
use crate::model::path;
use crate::repo::{Accesses, Repo};

/// Files that are read together, such as a Compose project or a chart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub path: String,
    reader: Reader,
    /// Whether the file at `path` is also searched for sightings. One unit does so for each file.
    seeks_sightings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reader {
    Document,
    /// An index into the inputs that are known by path.
    Input(usize),
    None,
}

impl Unit {
    fn new(path: String, reader: Reader) -> Self {
        Self { path, reader, seeks_sightings: false }
    }
}

/// The units that own the files at or below `targets`, sorted.
pub fn units(repo: &Repo, request: &Request, targets: &[String]) -> Vec<Unit> {
    let mut units: Vec<Unit> =
        targets.par_iter().flat_map(|target| units_at(repo, request, target)).collect();
    units.par_sort_unstable();
    // Several files may name one unit, and only its own file asks for sightings.
    units.dedup_by(|later, earlier| {
        let is_same = later.path == earlier.path && later.reader == earlier.reader;
        earlier.seeks_sightings |= is_same && later.seeks_sightings;
        is_same
    });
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
        documents::STANDARD_INPUT => vec![Unit::new(target.to_owned(), Reader::Document)],
        _ if repo.is_folder(target) => {
            repo.walk(target).par_iter().flat_map_iter(|file| owners(file)).collect()
        }
        _ => owners(target),
    }
}

fn owners(repo: &Repo, file: &str) -> Vec<Unit> {
    let claims = UNIT_INPUTS.iter().enumerate().filter_map(|(index, input)| {
        Some(Unit::new((input.claim)(repo, file)?, Reader::Input(index)))
    });
    let mut units: Vec<Unit> = claims.collect();
    if units.is_empty() && documents::is_document(file) {
        units.push(Unit::new(file.to_owned(), Reader::Document));
    }

    match units.iter_mut().find(|unit| unit.path == file) {
        Some(own) => own.seeks_sightings = true,
        None => {
            units.push(Unit { path: file.to_owned(), reader: Reader::None, seeks_sightings: true })
        }
    }
    units
}

/// A parser's panic costs one unit, not the scan.
pub fn read(repo: &Repo, request: &Request, unit: &Unit) -> Found {
    let Unit { path: unit, reader, seeks_sightings } = unit;
    let mut context = Context::new(repo, &request.options, &Inputs, unit);
    let work = || {
        match reader {
            Reader::Document => documents::read(&mut context, unit),
            Reader::Input(index) => (UNIT_INPUTS[*index].read)(&mut context, unit),
            Reader::None => {}
        }
        context.add_nested_launches();
        if *seeks_sightings {
            check_ignore_file(&mut context, unit);
            sightings::read(&mut context, unit);
        }
    };
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        context.unreadable(repo.start_of(unit), "its reader failed, which is a fault of cagelint");
    }
    context.found
}

/// The walk lists an ignore file that it could not obey, so that it is reported here.
fn check_ignore_file(context: &mut Context, file: &str) {
    if path::file_name(file) == ".gitignore"
        && let Err(error) = context.repo.bytes(file)
    {
        let message =
            format!("This ignore file is not obeyed, so its folder is scanned whole: {error}");
        context.unresolved(context.repo.start_of(file).into(), message);
    }
}

/// Also says which files the unit depends on.
pub fn read_recorded(repo: &Repo, request: &Request, unit: &Unit) -> (Found, Accesses) {
    repo.record(|repo| read(repo, request, unit))
}
