//! Agents that start a sandbox of their own, and take its options from the environment.

use crate::decode::Context;
use crate::decode::engine::{Key, Settings, apply_flags, split_words};
use crate::eval::shell::{Call, Field};
use crate::model::{ClueKind, Dialect, EnvValue, Shape, Text, Workload, path};
use crate::syntax::truth;

/// What the names of all their variables start with.
pub const PREFIX: &str = "SANDBOX_";

#[derive(Clone, Copy)]
enum Meaning {
    /// Values of an option, with commas between.
    List(Key),
    /// Flags of `docker run`.
    Flags,
    HostNetwork,
    /// The rest of its name is a variable of the sandbox.
    Forwarded,
}

struct Agent {
    name: &'static str,
    /// Its programs, packages or Python modules.
    programs: &'static [&'static str],
    variables: &'static [(&'static str, Meaning)],
}

const AGENTS: [Agent; 2] = [
    Agent {
        name: "OpenHands",
        programs: &["openhands", "openhands-ai"],
        variables: &[
            ("VOLUMES", Meaning::List(Key::Volume)),
            ("USE_HOST_NETWORK", Meaning::HostNetwork),
            ("ENV_", Meaning::Forwarded),
        ],
    },
    Agent {
        name: "Gemini CLI",
        programs: &["gemini", "gemini-cli"],
        variables: &[
            ("MOUNTS", Meaning::List(Key::Volume)),
            ("ENV", Meaning::List(Key::Env)),
            ("FLAGS", Meaning::Flags),
        ],
    },
];

pub fn is_named_in(text: &str) -> bool {
    AGENTS.iter().flat_map(|agent| agent.programs).any(|program| text.contains(program))
}

/// The sandbox of the agent that the command runs, if the environment grants it anything.
pub fn sandbox(context: &mut Context, call: &Call) -> Option<Workload> {
    let agent = call
        .words
        .iter()
        .find_map(agent_of)
        .filter(|_| !super::programs::only_prints(call.words[0].as_str()))?;
    let mut found: Option<Workload> = None;
    for (name, value) in call.variables(PREFIX) {
        let rest = &name[PREFIX.len()..];
        let fits = |(known, _): &&(&str, Meaning)| {
            rest == *known || (known.ends_with('_') && rest.starts_with(known))
        };
        let Some((known, meaning)) = agent.variables.iter().find(fits) else {
            continue;
        };
        let value = value.to_text();
        let origin = value.origin.clone();
        let workload = found.get_or_insert_with(|| new_sandbox(agent, &value));
        let mut settings = Settings { workload, folder: call.folder };
        match meaning {
            Meaning::List(Key::Volume) => {
                value.split(',').iter().for_each(|item| mount(&mut settings, &item.trim()))
            }
            Meaning::List(key) => {
                value.split(',').iter().for_each(|item| settings.apply(*key, &item.trim()))
            }
            Meaning::Flags => apply_flags(context, workload, &split_words(&value), call.folder),
            Meaning::HostNetwork if truth(&value) == Some(true) => {
                settings.apply(Key::Network, &Text::known("host", origin))
            }
            Meaning::HostNetwork => {}
            Meaning::Forwarded => {
                settings.variable(&rest[known.len()..], EnvValue::Text(value), origin)
            }
        }
    }
    found.filter(Workload::has_grants)
}

fn agent_of(word: &Field) -> Option<&'static Agent> {
    let name = path::file_name(word.as_str()).split(['.', '@']).next()?;
    AGENTS.iter().find(|agent| agent.programs.contains(&name))
}

/// It is placed at its first variable, so that every command that sees it gives the same sandbox.
fn new_sandbox(agent: &Agent, first: &Text) -> Workload {
    let name = format!("{}-sandbox", agent.programs[0]);
    let mut workload = Workload::new(name, "docker", Dialect::Other, first.origin.span.into());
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
