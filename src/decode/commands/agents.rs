//! Agents that start a sandbox of their own, and take its options from the environment.

use crate::decode::Context;
use crate::decode::engine::{Key, Settings, apply_flags, split_words};
use crate::eval::shell::{Call, Field};
use crate::knowledge::agents::{AGENTS, Agent, SANDBOX_PREFIX, SandboxVariable};
use crate::model::{ClueKind, Dialect, EnvValue, Executor, Shape, Text, Workload, path};
use crate::syntax::truth;

/// The agents that take such options.
fn configurable() -> impl Iterator<Item = &'static Agent> {
    AGENTS.iter().filter(|agent| !agent.sandbox_variables.is_empty())
}

pub fn is_named_in(text: &str) -> bool {
    configurable().flat_map(|agent| agent.programs).any(|program| text.contains(program))
}

/// The sandbox of the agent that the command runs, if the environment grants it anything.
pub fn sandbox(context: &mut Context, call: &Call) -> Option<Workload> {
    let agent = call
        .words
        .iter()
        .find_map(agent_of)
        .filter(|_| !super::programs::only_prints(call.words[0].as_str()))?;
    let mut found: Option<Workload> = None;
    for (name, value) in call.variables(SANDBOX_PREFIX) {
        let rest = &name[SANDBOX_PREFIX.len()..];
        let fits = |(known, _): &&(&str, SandboxVariable)| {
            rest == *known || (known.ends_with('_') && rest.starts_with(known))
        };
        let Some((known, meaning)) = agent.sandbox_variables.iter().find(fits) else {
            continue;
        };
        let value = value.to_text();
        let origin = value.origin.clone();
        let workload = found.get_or_insert_with(|| new_sandbox(agent, &value));
        let mut settings = Settings { workload, folder: call.folder };
        match meaning {
            SandboxVariable::Mounts => {
                value.split(',').iter().for_each(|item| mount(&mut settings, &item.trim()))
            }
            SandboxVariable::Environment => {
                value.split(',').iter().for_each(|item| settings.apply(Key::Env, &item.trim()))
            }
            SandboxVariable::Flags => {
                apply_flags(context, workload, &split_words(&value), call.folder)
            }
            SandboxVariable::HostNetwork if truth(&value) == Some(true) => {
                settings.apply(Key::Network, &Text::known("host", origin))
            }
            SandboxVariable::HostNetwork => {}
            SandboxVariable::Forwarded => {
                settings.variable(&rest[known.len()..], EnvValue::Text(value), origin)
            }
        }
    }
    found.filter(Workload::has_grants)
}

fn agent_of(word: &Field) -> Option<&'static Agent> {
    let name = path::file_name(word.as_str()).split(['.', '@']).next()?;
    configurable().find(|agent| agent.programs.contains(&name) || agent.packages.contains(&name))
}

/// It is placed at its first variable, so that every command that sees it gives the same sandbox.
fn new_sandbox(agent: &Agent, first: &Text) -> Workload {
    let name = format!("{}-sandbox", agent.programs[0]);
    let mut workload =
        Workload::new(name, Executor::DOCKER, Dialect::Other, first.origin.span.into());
    workload.shape = Shape::Partial;
    workload.add_clue(ClueKind::Framework, Text::known(agent.name, first.origin.span));
    workload
}

/// A path without a target is mounted read-only at its own place.
fn mount(settings: &mut Settings, spec: &Text) {
    if spec.find(':').is_none() && !spec.known_prefix().is_empty() {
        settings.bind(spec, spec.as_str(), true, spec.origin.clone());
    } else {
        settings.apply(Key::Volume, spec);
    }
}
