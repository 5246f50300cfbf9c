//! Containers that Python, JavaScript, TypeScript, Go and Rust code starts.

mod builders;
mod commands;
mod files;
mod frameworks;
mod launch;
mod marks;
mod merge;
mod pods;
mod sdks;
mod spelling;

use super::{Context, UnitInput};
use crate::model::{Span, Workload, path};
use crate::repo::Repo;
use crate::syntax::code::{Language, Program, Trace};
use launch::Launches;

pub const UNIT: UnitInput = UnitInput { claim, read };

/// How often the trace is repeated with the imports that it turned out to need.
const MAX_IMPORT_DEPTH: usize = 4;
/// Files beside a launch whose calls into it are followed.
const MAX_CALLERS: usize = 8;

fn claim(_: &Repo, file: &str) -> Option<String> {
    (Language::of(file).is_some() && !files::is_foreign(file)).then(|| file.to_owned())
}

fn read(context: &mut Context, file: &str) {
    let Some(language) = Language::of(file).filter(|_| is_scanned(context, file)) else { return };
    let mut marks = Vec::new();
    let is_marked = |text: &str| {
        marks = marks::find(text, language);
        !marks.is_empty() && !files::is_generated(text, language)
    };
    let Some(source) = context.open_if(file, is_marked) else { return };
    context.note_read("source file", file);
    let mut program = match Program::new(context.repo, &source, language, &marks, context.options.include_tests) {
        Ok(program) => program,
        Err(error) => return context.syntax_error(&error),
    };
    let (trace, launches) = explore(context, &mut program, language);
    if let Some((span, cause)) = &trace.cut_short {
        context.unreadable(if span.file == source.id { *span } else { source.span(0..0) }, cause.as_str());
    }
    let workloads = merge::merged(launches.into_workloads(context, &trace));
    let is_lost = |damage: &&Span| {
        let is_near = |at: usize| damage.range().contains(&at);
        marks.iter().any(|mark| is_near(*mark))
            && !workloads.iter().any(|workload| damage.contains(workload.origin.span))
    };
    if let Some(damage) = program.damaged().iter().find(is_lost) {
        context.unreadable(
            Span { end: damage.start, ..*damage },
            "a syntax error hides what looks like a container's launch",
        );
    }
    for workload in workloads {
        if let Some(workload) = own_part(context, workload, source.span(0..source.text.len())) {
            context.add(workload);
        }
    }
}

fn is_scanned(context: &Context, file: &str) -> bool {
    context.options.include_tests || !files::is_test(file)
}

/// Traces until no further file would tell more about a launch.
fn explore(context: &Context, program: &mut Program, language: Language) -> (Trace, Launches) {
    let (mut has_sought_callers, mut depth) = (false, 0);
    loop {
        let t0 = std::time::Instant::now(); //DEBUG
        let trace = program.trace();
        let t1 = t0.elapsed(); //DEBUG
        let launches = Launches::find(&trace, language);
        if std::env::var("CLD").is_ok() {
            eprintln!("{} round {depth} trace {t1:?} all {:?}", context.unit, t0.elapsed());
        } //DEBUG
        let mut can_tell_more = depth < MAX_IMPORT_DEPTH && program.follow(&launches.needs);
        if launches.needs.caller && !std::mem::replace(&mut has_sought_callers, true) {
            let nearby = nearby_files(context, language);
            can_tell_more |= nearby.iter().filter(|file| program.add_caller(file)).take(MAX_CALLERS).count() > 0;
        }
        if !can_tell_more || trace.cut_short.is_some() {
            return (trace, launches);
        }
        depth += 1;
    }
}

/// The folders in which callers of the file are sought: its own, and the one above.
fn nearby_folders(file: &str) -> impl Iterator<Item = &str> {
    path::ancestors(file).take(2)
}

fn nearby_files(context: &Context, language: Language) -> Vec<String> {
    let files_in = |folder: &str| {
        let entries = context.repo.list(folder);
        entries.iter().filter(|entry| !entry.is_folder).map(|entry| path::join(folder, &entry.name)).collect::<Vec<_>>()
    };
    let files = nearby_folders(context.unit).flat_map(files_in);
    files.filter(|file| Language::of(file) == Some(language) && is_scanned(context, file)).collect()
}

/// A launch is reported by the file that holds it. Another file reports only what it adds to that
/// launch, and only if it lies too far away to have been seen from there.
fn own_part(context: &Context, workload: Workload, own: Span) -> Option<Workload> {
    if own.contains(workload.origin.span) {
        return Some(workload);
    }
    let holder = context.repo.source(workload.origin.span.file);
    if nearby_folders(&holder.path).any(|folder| folder == path::parent(context.unit)) {
        return None;
    }
    merge::written_in(&workload, own)
}
