//! The actions that run an agent, and agentic workflows, which are Markdown with front matter.

use std::borrow::Cow;

use super::triggers;
use crate::decode::Context;
use crate::decode::agents::{Permissions, workload, workload_of};
use crate::inputs::ci::pipeline::Pipeline;
use crate::inputs::ci::{Scope, agents, checkout_of};
use crate::knowledge::agents::{AGENTIC_WORKFLOW, AGENTS, Action};
use crate::knowledge::jails;
use crate::model::{Cage, Executor, Origin, Shape, Text, Unknown, Written, path};
use crate::repo::Source;
use crate::syntax::{Entry, Node, yaml};

const FENCE: &str = "---";

/// Adds the agent of a step that uses `action`, if that runs one.
pub fn follow_action(
    pipeline: &mut Pipeline,
    scope: &Scope,
    name: &str,
    used: &Text,
    given: &Node,
) {
    let mut actions = AGENTS
        .iter()
        .flat_map(|agent| agent.controls.actions.iter().map(move |action| (agent, action)));
    let named = actions.clone().find(|(_, action)| action.name == name);
    let alike = || actions.find(|(_, action)| given.get(action.own_input).is_some());
    let Some((agent, action)) = named.or_else(alike) else { return };

    let workload = workload_of(agent, Executor::Agent, used.origin.clone());
    let folder = checkout_of(pipeline.context.unit);
    let mut permissions = Permissions::new(pipeline.context, agent.controls, folder, workload);
    permissions.inherit(agent.controls.files, true);
    action.implies.iter().for_each(|effect| permissions.apply(*effect, used));
    permissions.variables(|name| scope.variable(name, &used.origin));
    permissions.inputs(action.inputs, given);
    let mut workload = permissions.finish();

    // An action hands its secret inputs on to the agent as variables.
    let mut scope = scope.nested();
    for input in given.entries() {
        if let Some(secret) = input.text().filter(is_secret)
            && !action.guarded_inputs.contains(&input.key.as_str())
        {
            scope.set(&input.key.as_str().to_ascii_uppercase().replace('-', "_"), secret);
        }
    }

    agents::place(&scope, &mut workload, opening(action, used, given));
    pipeline.add_process(&scope, workload);
}

/// The scope of the scripts that an action is given, which some actions run in a container.
pub fn scope_of_inputs<'s>(
    scope: &'s Scope,
    name: &str,
    used: &Text,
    given: &Node,
) -> Cow<'s, Scope> {
    let mut scope = Cow::Borrowed(scope);
    if given.get("image").is_some() || jails::is_hinted(name) {
        scope.to_mut().runner.container = Some(used.origin.clone());
    }
    scope
}

fn is_secret(value: &Text) -> bool {
    value.first_unknown() == Some(Unknown::Environment) && !value.as_str().contains("vars.")
}

/// What lets anyone past the action's own check of who started it.
fn opening(action: &Action, used: &Text, given: &Node) -> Option<Origin> {
    if action.actor_inputs.is_empty() {
        return Some(used.origin.clone());
    }
    let mut values = action.actor_inputs.iter().filter_map(|name| given.entry(name)?.text());
    values.find(|value| value.as_str().trim() == "*").map(|value| value.origin)
}

pub fn is_agentic_workflow(file: &str) -> bool {
    path::extension(file) == "md" && path::parent(file).ends_with(".github/workflows")
}

pub fn read_agentic_workflow(context: &mut Context, source: &Source) {
    let Some(front) = front_matter(source) else { return };
    let parsed = yaml::parse(&front);
    // Other Markdown may be kept there, such as the parts that workflows import.
    if !front.as_str().lines().any(|line| line.trim_start_matches(['"', '\'']).starts_with("on")) {
        return;
    }
    parsed.error.iter().for_each(|error| context.syntax_error(error));
    let Some((settings, events)) =
        parsed.documents.first().and_then(|settings| Some((settings, settings.entry("on")?)))
    else {
        return;
    };
    context.note_read("workflow", &source.path);

    let engine = settings.get("engine").and_then(|engine| engine.as_str().or(engine.str_at("id")));
    let name = engine.unwrap_or("copilot");
    let agent = workload(name, "An agentic workflow", Executor::Agent, events.key.origin.clone());
    let folder = checkout_of(&source.path);
    let mut permissions = Permissions::new(context, &AGENTIC_WORKFLOW, folder, agent);
    permissions.inputs(AGENTIC_WORKFLOW.keys, settings);
    let mut agent = permissions.finish();
    if agent.cage == Cage::Process {
        agent.cage = Cage::Container;
        agent.shape = Shape::Partial;
    }

    let mut scope = Scope::new(folder);
    scope.runner = triggers::runner(settings, settings, settings.get("runs-on"));
    let roles = events.value.entry("roles").or(settings.entry("roles"));
    let is_open = |roles: &&Entry| roles.value.texts().any(|role| role.as_str() == "all");
    agents::place(&scope, &mut agent, roles.filter(is_open).map(|roles| roles.origin()));
    context.add(agent);
}

fn front_matter(source: &Source) -> Option<Text> {
    let mut lines = source.text.split_inclusive('\n');
    let start = lines.next().filter(|first| first.trim_end() == FENCE)?.len();
    let length: usize = lines.take_while(|line| line.trim_end() != FENCE).map(str::len).sum();
    Some(source.text_of(start..start + length))
}
