//! Containers that Python, JavaScript, TypeScript, Go and Rust code starts.

mod builders;
mod commands;
mod files;
mod frameworks;
mod launch;
mod marks;
mod pods;
mod sdks;
mod spelling;
mod views;

use launch::Launches;

use crate::decode::Context;
use crate::eval::code::{Language, Program, Trace};
use crate::inputs::UnitInput;
use crate::model::{Span, path};
use crate::repo::Repo;

pub const UNIT: UnitInput = UnitInput { claim, read };

/// How often a file is traced, each time with the imports and callers that it turned out to need.
const MAX_ROUNDS: usize = 8;
/// Past this many rounds, another one follows only while all of them together have been cheap.
const ASSURED_ROUNDS: usize = 3;
const CHEAP_STEPS: usize = 60_000;

fn claim(_: &Repo, file: &str) -> Option<String> {
    let may_be_source = Language::of(file).is_some() || !path::file_name(file).contains('.');
    (may_be_source && !files::is_foreign(file)).then(|| file.to_owned())
}

fn read(context: &mut Context, file: &str) {
    let language =
        Language::of(file).or_else(|| Language::of_script(&context.repo.opening(file).ok()?));
    let Some(language) = language.filter(|_| is_scanned(context, file)) else {
        return;
    };
    let mut marks = Vec::new();
    let is_marked = |text: &str| {
        marks = marks::find(text, language);
        !marks.is_empty()
    };
    let Some(source) = context.open_if(file, is_marked) else {
        return;
    };
    context.note_read("source file", file);
    let mut program = match Program::new(
        context.repo,
        &source,
        language,
        &marks,
        context.options.include_tests,
    ) {
        Ok(program) => program,
        Err(error) => return context.syntax_error(&error),
    };
    let (trace, launches) = explore(context, &mut program, language);
    if let Some((span, cause)) = &trace.limit_reached {
        context.unreadable(
            if span.file == source.id { *span } else { source.span(0..0) },
            cause.as_str(),
        );
    }
    let workloads = views::merged(launches.into_workloads(context, &trace));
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
    // A launch is reported by the file that holds it. Another file reports only what it adds.
    let own = source.span(0..source.text.len());
    for workload in workloads {
        let part = if own.contains(workload.origin.span) {
            Some(workload)
        } else {
            views::written_in(workload, own, &trace)
        };
        part.into_iter().for_each(|part| context.add(part));
    }
}

fn is_scanned(context: &Context, file: &str) -> bool {
    context.options.include_tests || !files::is_test(file)
}

/// Traces until no further file would tell more about a launch.
fn explore(context: &Context, program: &mut Program, language: Language) -> (Trace, Launches) {
    let mut trace = program.trace();
    let mut launches = Launches::find(&trace, language);
    let mut steps = trace.steps;
    for round in 1..MAX_ROUNDS {
        let may_go_on =
            trace.limit_reached.is_none() && (round < ASSURED_ROUNDS || steps < CHEAP_STEPS);
        if !may_go_on || !program.follow(&launches.needs, || nearby_files(context, language)) {
            break;
        }
        let richer = program.trace();
        // The last trace is whole, and shows as unknown what this one was to tell.
        if richer.limit_reached.is_some() {
            break;
        }
        steps += richer.steps;
        (launches, trace) = (Launches::find(&richer, language), richer);
    }
    (trace, launches)
}

/// The files in which callers are sought: those of the file's own folder, and of the one above.
fn nearby_files(context: &Context, language: Language) -> Vec<String> {
    let files_in = |folder: &str| {
        let entries = context.repo.list(folder);
        entries
            .iter()
            .filter(|entry| !entry.is_folder)
            .map(|entry| path::join(folder, &entry.name))
            .collect::<Vec<_>>()
    };
    let files = path::ancestors(context.unit).take(2).flat_map(files_in);
    files.filter(|file| Language::of(file) == Some(language) && is_scanned(context, file)).collect()
}
