//! A launch as the code gives it, and its way to the shared decoders.

use std::collections::HashSet;

use super::{builders, commands, frameworks, pods, sdks};
use crate::decode::engine::{self, Settings, Word, short_image_name};
use crate::decode::{self, Context};
use crate::eval::code::{Call, Language, Needs, Reader, Run, Spelling, Trace};
use crate::model::{
    ClueKind, Declaration, Dialect, EnvValue, EnvVar, Executor, Gap, Grant, Hidden, Origin, Shape,
    Span, Text, Workload,
};
use crate::syntax::{Entry, Node, Value};

/// Expressions that stand for all of the host's variables.
const HOST_ENVIRONMENTS: [&str; 4] = ["os.environ", "process.env", "Bun.env", "environ"];

/// What the unknown parts of a text start with.
const UNKNOWN_SIGNS: [char; 4] = ['{', '$', '…', '('];

pub enum Form {
    /// With the places of words that a caller may replace.
    Argv(Vec<Word>, Vec<Span>),
    Script(Text),
    Options(Options),
    Decoded(Vec<Workload>),
    InternalNetwork(Text),
}

/// Options by name, as an SDK takes them.
pub struct Options {
    pub entries: Vec<Entry>,
    /// Flags of `docker run`, for frameworks that pass some on.
    pub flags: Vec<Word>,
    pub origin: Origin,
    pub dialect: Dialect,
    pub shape: Shape,
    pub framework: Option<&'static str>,
}

/// How good a view of a launch is, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    /// An argv that a function gives back, with no call that starts it in sight.
    pub is_only_returned: bool,
    /// Seen from a function on its own, although its caller is in sight.
    pub has_caller: bool,
    /// Whether only the callers in sight can reach that function.
    pub is_private: bool,
}

#[derive(Default)]
pub struct Launches {
    found: Vec<(Standing, Form)>,
    pub needs: Needs,
    /// The objects that are part of a launch, by where they are written.
    pub covered: HashSet<Span>,
}

impl Options {
    pub fn new(entries: Vec<Entry>, origin: Origin, dialect: Dialect) -> Self {
        Self {
            entries,
            flags: Vec::new(),
            origin,
            dialect,
            shape: Shape::LongRunning,
            framework: None,
        }
    }
}

/// Reads the arguments of a call that starts a container.
pub fn reader_for<'t>(trace: &'t Trace, spelling: &'t dyn Spelling, call: &Call) -> Reader<'t> {
    Reader::new(
        trace,
        spelling,
        Some((call.callee, "the container is launched here")),
        call.guard.clone(),
    )
}

/// An entry under a key that is written nowhere.
pub fn entry(key: &str, value: Node) -> Entry {
    Entry { key: Text::known(key, value.origin().clone()), value }
}

pub fn map(entries: Vec<Entry>, origin: &Origin) -> Node {
    Value::Map(entries, origin.clone()).into()
}

pub fn list(item: Node) -> Node {
    let origin = item.origin().clone();
    Value::List(vec![item], origin).into()
}

/// The start of the function around `span`, which stands for a container that is only partly in sight.
pub fn function_origin(trace: &Trace, span: Span) -> Origin {
    trace.enclosing(span).into_iter().next().map_or(span.into(), |name| name.origin)
}

impl Launches {
    pub fn find(trace: &Trace, language: Language) -> Self {
        let mut launches = Self { needs: trace.needs.clone(), ..Self::default() };
        for run in &trace.runs {
            commands::find(trace, run, &mut launches);
            builders::find(trace, run, &mut launches);
            sdks::find(trace, run, language, &mut launches);
            frameworks::find(trace, run, &mut launches);
        }
        // What is part of no launch is only known once all launches are.
        sdks::find_loose(trace, &mut launches);
        pods::find(trace, &mut launches);
        launches
    }

    pub fn add(&mut self, run: &Run, reader: Reader, form: Form) {
        self.add_with(run, false, reader, form);
    }

    pub fn add_with(&mut self, run: &Run, is_only_returned: bool, reader: Reader, form: Form) {
        self.needs.add(reader.needs);
        self.needs.callers.extend(is_only_returned.then(|| run.start()));
        self.covered.extend(reader.objects);
        self.found.push((
            Standing {
                is_only_returned,
                has_caller: run.has_caller,
                is_private: run.has_caller && !run.is_public,
            },
            form,
        ));
    }

    pub fn into_workloads(self, context: &mut Context, trace: &Trace) -> Vec<(Standing, Workload)> {
        let mut workloads = Vec::new();
        for (standing, form) in self.found {
            for mut workload in decode(context, form) {
                describe(context, trace, &mut workload);
                workloads.push((standing, workload));
            }
        }
        workloads
    }
}

fn decode(context: &mut Context, form: Form) -> Vec<Workload> {
    let surroundings =
        decode::commands::Surroundings { folder: "", variables: &[], fallback_name: "" };
    match form {
        Form::Argv(words, replaceable) => {
            let mut workloads = decode::commands::argv_workloads(context, &words, &surroundings);
            let is_guarded = words.iter().any(|word| word.as_str() == "--");
            for workload in workloads.iter_mut().filter(|workload| {
                !is_guarded
                    && !workload
                        .grants
                        .iter()
                        .any(|grant| matches!(grant, Grant::UnguardedImage(_)))
            }) {
                let image = workload
                    .image
                    .as_ref()
                    .filter(|image| replaceable.contains(&image.origin.span));
                workload
                    .grants
                    .extend(image.map(|image| Grant::UnguardedImage(image.origin.clone())));
            }
            workloads
        }
        Form::Script(script) => decode::commands::workloads(context, &script, &surroundings),
        Form::Options(options) => decode_options(context, options).into_iter().collect(),
        Form::Decoded(workloads) => workloads,
        Form::InternalNetwork(name) => {
            context.declare(Declaration::InternalNetwork {
                name: name.to_string(),
                span: name.origin.span,
            });
            Vec::new()
        }
    }
}

fn decode_options(context: &mut Context, options: Options) -> Option<Workload> {
    let mut workload = Workload::new("", Executor::DOCKER, options.dialect, options.origin.clone());
    workload.shape = options.shape;
    let mut settings = Settings { workload: &mut workload, folder: "" };
    options.entries.iter().for_each(|entry| settings.apply_entry(entry));
    engine::apply_flags(context, &mut workload, &options.flags, "");
    let given =
        workload.clues.iter().map(|clue| &clue.text).find(|name| !name.known_prefix().is_empty());
    workload.name = given
        .map(Text::as_str)
        .or_else(|| short_image_name(workload.image.as_ref()?))
        .unwrap_or_default()
        .to_owned();
    if let Some(framework) = options.framework {
        workload.add_clue(ClueKind::Framework, Text::known(framework, options.origin));
    }
    (options.shape != Shape::Partial
        || workload.has_grants()
        || workload.gaps().any(|gap| gap.hides != Hidden::Privilege))
    .then_some(workload)
}

fn known_start(name: &str) -> &str {
    name.split(UNKNOWN_SIGNS).next().unwrap_or_default().trim_end_matches(['-', '_', '.'])
}

/// Adds what the code around a launch says of it.
fn describe(context: &Context, trace: &Trace, workload: &mut Workload) {
    let span = workload.origin.span;
    let names = trace.enclosing(span);
    let file = context.repo.source(span.file);
    let own = known_start(&workload.name);
    // A name that differs between branches identifies none of them.
    let mut given = workload
        .clues
        .iter()
        .filter(|clue| clue.kind == ClueKind::Name && workload.dialect != Dialect::Kubernetes);
    let varies = given.any(|clue| {
        ![own, ""].contains(&known_start(clue.text.as_str())) && clue.text.origin.is_conditional()
    });
    let name =
        Some(own).filter(|own| !own.is_empty() && !varies).or(names.first().map(Text::as_str));
    workload.name = name.unwrap_or("container").to_owned();
    for name in names.into_iter().chain([Text::known(file.path.as_str(), span)]) {
        workload.add_clue(ClueKind::Creator, name);
    }
    let is_host = |gap: &Gap| {
        // A loop over them has one condition. With a second, it picks some out.
        let is_filtered = gap.written.contains('[') && gap.origin.conditions().len() > 1;
        let source = gap.written.trim_matches(['{', '}']).trim_end_matches("[…]");
        gap.hides == Hidden::Environment && HOST_ENVIRONMENTS.contains(&source) && !is_filtered
    };
    for grant in workload.grants.extract_if(.., |grant| grant.as_gap().is_some_and(is_host)) {
        workload.environment.push(EnvVar {
            name: "the host's environment".to_owned(),
            value: EnvValue::Bundle,
            origin: grant.origin().clone(),
        });
    }
}
