//! Agents and cages that are no containers: settings, command lines and where they run.

mod command;
mod jail;
mod permissions;
mod profiles;
mod values;

pub use command::{Processes, command_line_agents, granting_flags, mentions_launch};
pub use jail::lima_mounts;
pub use permissions::{Permissions, Scope};

use crate::knowledge::agents::Agent;
use crate::model::{
    Cage, ClueKind, Dialect, Executor, Grant, HostCommand, Origin, Protection, Shape, Shell, Text,
    Workload,
};

/// How many words of a host command are shown.
const SHOWN_WORDS: usize = 3;

/// An agent with no cage and nothing handed to it yet.
pub fn workload(name: &str, framework: &str, executor: Executor, origin: Origin) -> Workload {
    let mut workload = Workload::new(name, executor, Dialect::Other, origin.clone());
    workload.cage = Cage::None;
    workload.shape = Shape::OneOff;
    workload.add_clue(ClueKind::Framework, Text::known(framework, origin));
    workload
}

pub fn workload_of(agent: &Agent, executor: Executor, origin: Origin) -> Workload {
    workload(agent.controls.id, agent.name, executor, origin)
}

/// Records that the agent runs on a machine that lasts, if that weighs on anything it holds.
pub fn on_lasting_machine(workload: &mut Workload, sign: &Origin) {
    let is_at_stake =
        |grant: &Grant| matches!(grant, Grant::Shell(Shell::Host, _) | Grant::OpenTrigger(..));
    if workload.grants.iter().any(is_at_stake) && workload.lasting_machine().is_none() {
        workload.grant(Grant::LastingMachine(sign.clone()));
    }
}

/// Records that anyone can start the agent through these events, which `opening` lets in.
pub fn on_open_events(workload: &mut Workload, mut opening: Origin, events: &[Text]) {
    if events.is_empty() {
        return;
    }

    opening.add_step(workload.origin.span, "the agent is started here");
    for event in events {
        opening.add_step(event.origin.span, "anyone can cause this event");
    }
    let names: Vec<&str> = events.iter().map(Text::as_str).collect();
    workload.grant(Grant::OpenTrigger(names.join(", "), opening));
}

/// Moves a process into a container. What it was handed is then the container's, not the host's.
pub fn into_container(workload: &mut Workload, container: &Origin) {
    workload.grants.retain_mut(|grant| match grant {
        Grant::Shell(shell, _) => {
            *shell = Shell::Caged;
            true
        }
        Grant::OpenTrigger(..) | Grant::LastingMachine(_) => true,
        _ => false,
    });
    workload.environment.clear();
    workload.cage = Cage::Container;
    workload.shape = Shape::Partial;
    workload.protections.turn_on(Protection::Sandbox, container.clone());
}

/// A hook or a tool server. Arguments may be secrets, so only plain leading words are shown.
pub fn host_command(words: &[&str], origin: Origin) -> Grant {
    let is_plain = |word: &str| {
        let is_name = word.chars().all(|c| c.is_ascii_lowercase() || "@/._-".contains(c));
        is_name && (word == "-y" || !word.starts_with('-'))
    };
    let program = words.iter().take(1).filter(|program| !program.contains('='));
    let arguments = words.iter().skip(1).take_while(|word| is_plain(word));

    let mut shown: Vec<&str> = program.chain(arguments).take(SHOWN_WORDS).copied().collect();
    if shown.len() < words.len() {
        shown.push("…");
    }
    Grant::HostCommand(HostCommand { shown: shown.join(" "), line: words.join(" "), origin })
}
