//! One reading of a chart: its templates, rendered under one set of values, as workloads.

use std::rc::Rc;
use std::sync::Arc;

use super::builtins::{self, Library, Placed};
use super::chart::{Chart, Usage};
use super::files::Files;
use super::instances::{Disabled, Instance, Instances};
use super::manifests::{self, Manifests};
use super::{selection, switches};
use crate::decode::Context;
use crate::decode::kubernetes::{self, ConfigMaps, Filler};
use crate::eval::template::{Candidate, Definition, Engine, Search, Template, Value};
use crate::knowledge::prefilter::Prefilter;
use crate::model::{
    Budget, ClueKind, Declaration, Executor, Limit, Problem, ProblemKind, Span, Text, Workload,
    path,
};
use crate::repo::Source;
use crate::syntax::Node;

/// For all the renderings of one chart together.
const CHART_STEPS: Limit = Limit::count("rendering the chart takes more than", 60_000_000, "steps");

pub struct Renderer<'a> {
    pub files: &'a Files<'a>,
    pub chart: Rc<Chart>,
    release_name: &'a str,
    /// Looks for grants in the branches that are not taken.
    grants: Option<Search<'static>>,
    /// Looks for helpers that matter even to an inert object.
    effects: Search<'static>,
    budget: Budget,
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    AllAndSwitches,
    /// The templates at or below these paths. Their faults are the trial's, and are not reported.
    Trial(&'a [String]),
}

#[derive(Default)]
pub struct Rendering {
    pub workloads: Vec<Workload>,
    pub declarations: Vec<Declaration>,
    /// Each with the path of the template in which it was met.
    pub candidates: Vec<(Candidate, String)>,
    pub disabled: Vec<Disabled>,
    /// The templates that start nothing, but may change what others see.
    pub preparations: Vec<String>,
    problems: Vec<Problem>,
}

impl<'a> Renderer<'a> {
    pub fn new(files: &'a Files<'a>, chart: Rc<Chart>, release_name: &'a str) -> Self {
        Self {
            files,
            chart,
            release_name,
            grants: None,
            effects: Search::new(selection::reaches_further),
            budget: Budget::new(CHART_STEPS),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget.is_exhausted()
    }

    pub fn render(&mut self, context: &mut Context, given: &Value, wanted: Wanted) -> Rendering {
        let Instances { enabled: instances, disabled, .. } =
            Instances::new(self.files, &self.chart, given);
        let templates = builtins::templates(self.files, &instances);
        let library = Library::new(self.files, &instances, &templates);
        let contexts =
            builtins::contexts(&instances, self.release_name, builtins::is_upgrade(given));
        match wanted {
            Wanted::AllAndSwitches => self.grants = Some(switches::search(&instances)),
            Wanted::All => self.grants = None,
            Wanted::Trial(_) => {}
        }
        let declared = context.found.declarations.len();
        let mut rendering = Rendering { disabled, ..Rendering::default() };
        let mut outputs = Vec::new();
        for (placed, template) in self.select(&templates, &instances, &library, wanted) {
            if self.is_exhausted() {
                break;
            }
            let dot = dot_of(placed, &instances, &contexts);
            let output = self.run(
                &template,
                dot,
                &library,
                (placed, &instances[placed.instance]),
                &mut rendering,
            );
            outputs.push((placed, template, output));
        }
        let needs_maps = !matches!(wanted, Wanted::Trial(_))
            && outputs.iter().any(|(.., output)| output.may_refer_to_config_map);
        let maps =
            needs_maps.then(|| self.config_maps(&templates, &instances, &contexts, &library));
        if let Err(limit) = self.budget.try_spend(0) {
            rendering.problems.push(unreadable(limit.to_string(), self.chart.name.origin.span));
        }

        let mut filler = maps.as_ref().map(|maps| Filler::new(maps, None));
        for (placed, template, mut output) in outputs {
            if let Some(filler) = filler.as_mut().filter(|_| output.may_refer_to_config_map) {
                output.objects.iter_mut().for_each(|object| filler.fill(context, object));
            }
            let workloads = self.workloads(context, &output.objects, &instances[placed.instance]);
            if workloads.is_empty()
                && self.effects.finds_in(&Definition::whole(&template), &library)
            {
                rendering.preparations.push(placed.path.clone());
            }
            rendering.workloads.splice(0..0, workloads);
        }
        if !matches!(wanted, Wanted::Trial(_)) {
            for instance in &instances {
                rendering.workloads.extend(self.workloads(
                    context,
                    &self.plain_objects(&instance.chart),
                    instance,
                ));
            }
            rendering.problems.drain(..).for_each(|problem| self.files.report(problem));
        }
        rendering.declarations = context.found.declarations.split_off(declared);
        rendering
    }

    fn select<'t>(
        &mut self,
        templates: &'t [Placed<'t>],
        instances: &[Instance],
        library: &Library,
        wanted: Wanted,
    ) -> Vec<(&'t Placed<'t>, Rc<Template>)> {
        let load = |placed: &Placed, is_needed: &dyn Fn(&str) -> bool| {
            self.files.template_if(
                &path::join(&instances[placed.instance].chart.folder, &placed.file.name),
                false,
                is_needed,
            )
        };
        let (mut helpers, mut is_injected) = (Vec::new(), false);
        if !matches!(wanted, Wanted::Trial(_)) {
            let names = library
                .helper_names()
                .into_iter()
                .filter(|name| self.effects.finds_in_named(name, library));
            helpers.extend(names.map(|name| format!("\"{name}\"")));
            is_injected = instances
                .first()
                .is_some_and(|root| has_text(&root.values, selection::may_inject_pod));
        }
        let choose = |placed: &Placed| match (wanted, placed.file.usage) {
            (_, Usage::Partial) => None,
            (Wanted::Trial(paths), _)
                if !paths.iter().any(|path| path::is_within(&placed.path, path)) =>
            {
                None
            }
            (_, Usage::Rendered) => placed.file.parsed.clone(),
            (Wanted::Trial(paths), Usage::Inert) => {
                paths.contains(&placed.path).then(|| load(placed, &|_| true))?
            }
            (_, Usage::Inert) if helpers.is_empty() && !is_injected => None,
            (_, Usage::Inert) => {
                load(placed, &|text| is_injected || helpers.iter().any(|name| text.contains(name)))
            }
        };
        templates.iter().filter_map(|placed| Some((placed, choose(placed)?))).collect()
    }

    fn run(
        &mut self,
        template: &Rc<Template>,
        dot: &Value,
        library: &Library,
        (placed, instance): (&Placed, &Instance),
        rendering: &mut Rendering,
    ) -> Manifests {
        let mut engine =
            Engine::new(library, self.grants.as_mut().filter(|_| !instance.is_borrowed));
        let outcome = engine.render(template, dot);
        let engine_steps = engine.meter.spent();
        rendering
            .candidates
            .extend(engine.candidates.drain(..).map(|candidate| (candidate, placed.path.clone())));
        let output = outcome
            .map_err(|(limit, span)| rendering.problems.push(unreadable(limit.to_string(), span)));
        let output = output.unwrap_or_default();
        self.budget.charge(engine_steps + output.as_str().len() / 2);
        let mut manifests =
            manifests::parse(self.files, &output, template.start(), !engine.has_failed);
        rendering.problems.append(&mut manifests.problems);
        manifests
    }

    /// Rendered only for a chart whose containers take variables from one.
    fn config_maps(
        &mut self,
        templates: &[Placed],
        instances: &[Instance],
        contexts: &[Value],
        library: &Library,
    ) -> ConfigMaps {
        let mut objects = Vec::new();
        for placed in templates.iter().filter(|placed| placed.file.makes_config_map) {
            let file = path::join(&instances[placed.instance].chart.folder, &placed.file.name);
            let template = placed
                .file
                .parsed
                .clone()
                .or_else(|| self.files.template_if(&file, false, |_| true));
            let Some(template) = template.filter(|_| !self.is_exhausted()) else {
                continue;
            };
            let mut engine = Engine::new(library, None);
            let output =
                engine.render(&template, dot_of(placed, instances, contexts)).unwrap_or_default();
            self.budget.charge(engine.meter.spent() + output.as_str().len() / 2);
            objects.extend(manifests::config_maps(self.files, &output, template.start()));
        }
        ConfigMaps::of(&objects)
    }

    /// Helm installs whatever lies in `crds/` as it is.
    fn plain_objects(&self, chart: &Chart) -> Vec<Node> {
        let containers = Prefilter::new(["containers"]);
        let matters = |text: &str| {
            selection::documents(text).any(|range| {
                containers.passes(&text[range.clone()]) && !selection::is_inert(&text[range])
            })
        };
        let names = chart.files_in(self.files, "crds").into_iter();
        let names =
            names.filter(|name| matches!(path::extension(name).as_str(), "yaml" | "yml" | "json"));
        let sources =
            names.filter_map(|name| self.files.open_if(&path::join(&chart.folder, &name), matters));
        let parse = |source: Arc<Source>| {
            let manifests =
                manifests::parse(self.files, &(&source.to_text()).into(), source.span(0..0), true);
            manifests.problems.into_iter().for_each(|problem| self.files.report(problem));
            manifests.objects
        };
        sources.flat_map(parse).collect()
    }

    fn workloads(
        &self,
        context: &mut Context,
        objects: &[Node],
        instance: &Instance,
    ) -> Vec<Workload> {
        let objects = objects.iter().filter(|object| object.text_at("kind").is_some());
        let mut workloads: Vec<Workload> = objects
            .flat_map(|object| kubernetes::workloads(context, object, Executor::Helm))
            .collect();
        let name = &instance.chart.name;
        for workload in &mut workloads {
            let origin =
                self.files.archives.borrow().relocated(self.files.repo, name.origin.clone());
            workload.add_clue(ClueKind::Name, Text::known(name.as_str(), origin));
        }
        workloads
    }
}

/// The `.` of a template that is about to be rendered.
fn dot_of<'a>(placed: &Placed, instances: &[Instance], contexts: &'a [Value]) -> &'a Value {
    let names = [
        ("Name", placed.path.clone()),
        ("BasePath", format!("{}/templates", instances[placed.instance].path)),
    ];
    let dot = &contexts[placed.instance];
    dot.insert("Template", Value::map(names.map(|(field, name)| (field, name.into()))));
    dot
}

fn unreadable(message: String, span: Span) -> Problem {
    Problem { kind: ProblemKind::Unreadable, message, origin: span.into() }
}

/// Only for values that no template has changed yet, and that therefore hold no cycle.
fn has_text(value: &Value, is_wanted: fn(&str) -> bool) -> bool {
    value.as_str().is_some_and(is_wanted)
        || value.as_list().is_some_and(|items| items.iter().any(|item| has_text(item, is_wanted)))
        || value
            .as_map()
            .is_some_and(|map| map.entries().values().any(|item| has_text(item, is_wanted)))
}
