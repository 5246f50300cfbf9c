//! Code that runs an agent's commands with no container: local executors, agents' CLIs, and cages
//! such as bubblewrap.

use super::commands::{arguments, with_local_unknowns, words};
use super::launch::{Launch, Launches};
use super::seeds::{Rule, owned};
use super::spelling::EngineOptions;
use crate::decode::Context;
use crate::decode::agents::{self, command_line_agents, granting_flags};
use crate::decode::commands::{self, Surroundings};
use crate::decode::engine::Word;
use crate::eval::code::{Call, Guard, Language, Reader, Run, Slot, Trace};
use crate::knowledge::agents::{LOCAL_EXECUTORS, LocalExecutor, uncaged_by};
use crate::knowledge::jails::{self, JAILS};
use crate::model::{Executor, Grant, Origin, Shell, Text, Workload};
use crate::syntax::Node;

/// Parts of the paths of calls that start a process on the program's own machine, in lower case.
const PROCESS_CALLS: [&str; 11] = [
    "subprocess",
    "os.system",
    "os.exec",
    "os.popen",
    "child_process",
    "spawn",
    "execa",
    "execsync",
    "execfile",
    "exec.command",
    "command.new",
];

pub fn seed_rules(language: Language) -> Vec<Rule> {
    let mut rules = Vec::new();
    for executor in LOCAL_EXECUTORS.iter().filter(|own| own.languages.contains(&language)) {
        let mut phrases: Vec<String> = (executor.classes.iter())
            .flat_map(|class| [format!("{class}("), format!("{class} as ")])
            .collect();
        for (key, value) in executor.options {
            phrases.extend([format!("{key}=\"{value}\""), format!("{key}='{value}'")]);
            // A key of one word, such as `runtime`, says too little without its value.
            if !key.chars().all(|letter| letter.is_ascii_lowercase()) {
                phrases.extend([(*key).to_owned(), format!("{key}=False")]);
            }
        }
        rules.push(Rule { phrases, requires: vec![owned(executor.libraries)] });
    }

    for agent in command_line_agents() {
        let flags: Vec<&str> =
            granting_flags(agent).filter(|flag| flag.starts_with("--")).collect();
        let starts = |program: &&str| ["\"", "'", "`", "/"].map(|sign| format!("{sign}{program}"));
        let programs = agent.programs.iter().flat_map(starts).collect();
        rules.push(Rule { phrases: owned(&flags), requires: vec![owned(&flags), programs] });
    }

    let jails: Vec<&str> = JAILS.iter().flat_map(|jail| jail.programs).copied().collect();
    rules.push(Rule { phrases: owned(&jails), requires: Vec::new() });
    rules
}

pub fn find(trace: &Trace, run: &Run, launches: &mut Launches) {
    for call in trace.calls(run) {
        for executor in LOCAL_EXECUTORS.iter().filter(|own| own.classes.contains(&call.name())) {
            let reader = Reader::new(trace, &EngineOptions, None, Guard::default());
            let origin = reader.origin(call.callee, &call.guard);
            add_executor(trace, run, executor, reader, origin, launches);
        }
        find_options(trace, run, &call.arguments, launches);
        find_command(trace, run, call, launches);
    }

    for (_, object) in trace.objects(run).filter(|(_, object)| object.is_record()) {
        find_options(trace, run, &object.slots, launches);
    }
    find_returned_cage(trace, run, launches);
}

/// The agents and cages that a command line starts. One word is a line for a shell.
pub fn workloads(context: &mut Context, words: &[Word], within: &Surroundings) -> Vec<Workload> {
    // Other flags may take back what one allows, so no flag here is also sighted.
    for word in words.iter().flat_map(Word::values) {
        if uncaged_by(word.as_str()).next().is_some() {
            context.rule_out(word.span_of(0..word.len()), "its command is traced");
        }
    }

    let mut found = match words {
        [line] => commands::workloads(context, &with_local_unknowns(line.text()), within),
        _ => commands::argv_workloads(context, words, within),
    };
    found.retain(|workload| matches!(workload.executor, Executor::Agent | Executor::Jail(_)));
    found
}

fn find_options(trace: &Trace, run: &Run, slots: &[Slot], launches: &mut Launches) {
    if slots.iter().all(Slot::is_positional) {
        return;
    }

    for executor in LOCAL_EXECUTORS {
        let chosen = executor.options.iter().find_map(|(key, value)| {
            slots.iter().filter(|slot| trace.key(slot) == Some(key)).find_map(|slot| {
                let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
                let values = reader.nodes(slot);
                let mut texts = values.iter().flat_map(Node::texts);
                let text = texts.find(|text| text.as_str().eq_ignore_ascii_case(value))?;
                let origin = reader.origin(slot.span, &slot.guard);
                Some((reader, origin.via(&text.origin, "its value is set here")))
            })
        });

        if let Some((reader, origin)) = chosen
            && !slots.iter().any(|slot| trace.key(slot) == Some(executor.unless))
        {
            add_executor(trace, run, executor, reader, origin, launches);
        }
    }
}

fn add_executor(
    trace: &Trace,
    run: &Run,
    executor: &LocalExecutor,
    mut reader: Reader,
    origin: Origin,
    launches: &mut Launches,
) {
    if !trace.file_mentions(origin.span, executor.libraries) {
        return;
    }

    let shell = if executor.is_ignored { Shell::Ignored } else { Shell::Host };
    let name = executor.framework.to_ascii_lowercase().replace(' ', "-");
    let mut agent =
        agents::workload(&name, executor.framework, Executor::Agent, origin.span.into());
    reader.files.insert(origin.span.file);
    agent.grant(Grant::Shell(shell, origin));
    launches.add(run, reader, Launch::Decoded(vec![agent]));
}

fn find_command(trace: &Trace, run: &Run, call: &Call, launches: &mut Launches) {
    if call.arguments.is_empty() {
        return;
    }

    // An agent's command that any other call takes is most often on its way into a container.
    let path = call.path.to_ascii_lowercase();
    let is_local = (PROCESS_CALLS.iter().any(|part| path.contains(part)) || path == "$")
        && !jails::is_hinted(&path);
    if !is_local || matches!(call.name(), "arg" | "args") {
        return;
    }

    let adds = |other: &&Call| other.root == call.root && matches!(other.name(), "arg" | "args");
    let later: Vec<&Call> =
        trace.calls(run).filter(|other| call.starts_chain && adds(other)).collect();
    let slots = arguments(trace, call, &later);

    // A command that is wholly different on each branch is read once for each.
    let variants = match slots.as_slice() {
        [only] => trace.alternatives(only).into_iter().map(|choice| vec![choice]).collect(),
        _ => vec![slots],
    };
    for slots in variants {
        let started = Some((call.callee, "it is started here"));
        let mut reader = Reader::new(trace, &EngineOptions, started, call.guard.clone());
        let words = words(slots.iter().flat_map(|slot| reader.items(slot)).collect());
        let line: Vec<&str> = words.iter().flat_map(Word::values).map(Text::as_str).collect();
        if agents::mentions_launch(&line.join(" ")) {
            launches.add(run, reader, Launch::Process(words));
        }
    }
}

/// A cage's command line is the same wherever it goes, so a function that only builds it counts.
fn find_returned_cage(trace: &Trace, run: &Run, launches: &mut Launches) {
    let is_sign = |word: &str| {
        JAILS.iter().any(|jail| jail.signs.contains(&word) || jail.programs.contains(&word))
    };
    // It may be one of several results, as in Go's `return args, nil`.
    let results = trace.alternatives(&run.returned);
    let tuples = results.iter().filter_map(|result| trace.object(result.value));
    let members = tuples.flat_map(|tuple| &tuple.slots).filter(|slot| slot.is_positional());
    // Or it is put on a command that someone else starts, as in `cmd.Args = args`.
    let fields = trace.objects(run).flat_map(|(_, object)| &object.slots);
    let members = members.chain(fields.filter(|slot| trace.key(slot) == Some("Args")));
    let members: Vec<Slot> = members.flat_map(|member| trace.alternatives(member)).collect();

    for choice in results.into_iter().chain(members) {
        let choice = trace.joined_list(&choice, ' ').unwrap_or(choice);
        if !trace.is_list(choice.value) || !trace.holds_text(choice.value, 1, &is_sign) {
            continue;
        }

        let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
        let words = words(reader.items(&choice));
        launches.add_indirect(run, reader, Launch::Process(words));
    }
}
