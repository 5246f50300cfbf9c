//! Recognises the commands that start an agent or a cage, and those that run inside a cage.

use std::sync::LazyLock;

use memchr::memmem;

use super::{Permissions, jail, workload_of};
use crate::decode::Context;
use crate::decode::commands::{only_prints, word};
use crate::decode::engine::{Word, without_wrappers};
use crate::eval::shell::{Call, Field};
use crate::knowledge::agents::{AGENTS, Agent};
use crate::knowledge::jails::{self, JAILS, Jail};
use crate::knowledge::prefilter::Prefilter;
use crate::knowledge::{engines, find_term};
use crate::model::{Declaration, Executor, Span, Text, Workload, path};

/// How many words of wrappers, such as `op run --` or `pnpm dlx`, may stand before a program.
const MAX_WRAPPER_WORDS: usize = 8;
/// How far past an agent's name a short flag is sought.
const LINE_BYTES: usize = 1024;
const PACKAGE_RUNNERS: [&str; 6] = ["npx", "bunx", "pnpx", "pnpm", "yarn", "npm"];
/// Subcommands that only name a program.
const NAMING_VERBS: [&str; 7] = ["install", "i", "add", "update", "upgrade", "uninstall", "which"];
/// An agent's subcommands that set it up.
const MANAGING_VERBS: [&str; 8] =
    ["mcp", "extensions", "plugin", "install", "update", "upgrade", "login", "config"];

/// Tells the commands of one script that run on its own machine from those that it sends to a cage.
#[derive(Default)]
pub struct Processes {
    /// Where the scripts are written that a cage was given. Their commands are still to come.
    caged: Vec<Span>,
}

impl Processes {
    /// The agent or cage that the command starts, if it holds anything.
    pub fn read(&mut self, context: &mut Context, call: &Call) -> Option<Workload> {
        let leading = call.words.iter().take(MAX_WRAPPER_WORDS);
        if !leading.map(Field::as_str).any(may_matter) {
            return None;
        }

        let words: Vec<Word> = call.words.iter().map(word).collect();
        if words.iter().any(|word| self.is_caged(word.text())) {
            return None;
        }
        if enters_cage(&words) {
            self.note_caged(context, &words, call.input);
        }

        let switch = |name: &str| call.variables(name).pop().filter(|(found, _)| found == name);
        launch(context, &words, call.folder, |name| Some(switch(name)?.1.to_text()))
    }

    /// A script that is written by one which deals with cages is meant for such a cage.
    pub fn note_written(&mut self, context: &Context, script: &Field) {
        if !mentions_launch(script.as_str()) {
            return;
        }

        let script = script.to_text();
        if jails::is_hinted(&context.repo.source(script.origin.span.file).text) {
            self.caged.extend(script.parts().map(|(_, span, _)| span));
        }
    }

    fn is_caged(&self, word: &Text) -> bool {
        let place = word.span_of(0..word.len());
        self.caged.iter().any(|script| script.contains(place))
    }

    fn note_caged(&mut self, context: &mut Context, words: &[Word], input: Option<&Field>) {
        let input = input.map(Field::to_text);
        for text in words[1..].iter().map(Word::text).chain(&input) {
            if text.as_str().contains(char::is_whitespace) && mentions_launch(text.as_str()) {
                self.caged.extend(text.parts().map(|(_, span, _)| span));
            }
            if text.as_str().contains('.') {
                context.declare(Declaration::CagedCommand(text.clone()));
            }
        }
    }
}

/// The agent or cage that `words` start. `variable` looks into their environment.
fn launch(
    context: &mut Context,
    words: &[Word],
    folder: &str,
    variable: impl Fn(&str) -> Option<Text>,
) -> Option<Workload> {
    let own = without_wrappers(words);
    let is_in_vm = words[..words.len() - own.len()].iter().any(|word| word.program() == "lima");
    if is_in_vm || only_prints(own.first()?.program()) {
        return None;
    }

    for (at, word) in own.iter().enumerate().take(MAX_WRAPPER_WORDS) {
        let rest = &own[at + 1..];
        // After an unknown program the word may be a mere name, as in `conda create -n qwen -y`.
        let is_program = at == 0 || PACKAGE_RUNNERS.contains(&own[0].program());
        let has = |is_telling: &dyn Fn(&str) -> bool| {
            is_program
                || rest.iter().filter_map(|word| word.as_str().split('=').next()).any(is_telling)
        };

        if let Some(jail) = jail_of(word, rest)
            && has(&|word| jail.has_option(word) || jail.verbs.contains(&word))
        {
            return jail::read(context, jail, word, rest, folder, variable);
        }
        if let Some(agent) = agent_of(word)
            && has(&|word| word.starts_with("--") && granting_flags(agent).any(|flag| flag == word))
        {
            if only_manages(rest) {
                let flags = rest.iter().map(|word| word.text().span_of(0..word.text().len()));
                flags.for_each(|flag| context.rule_out(flag, "its command starts no agent"));
                return None;
            }

            let workload = agent_command(context, agent, word, rest, folder, variable);
            return (!workload.grants.is_empty()).then_some(workload);
        }
        if names_cage(word) || NAMING_VERBS.contains(&word.as_str()) {
            return None;
        }
    }
    None
}

/// Whether an agent's arguments ask for something other than a session.
fn only_manages(arguments: &[Word]) -> bool {
    arguments.first().is_some_and(|verb| MANAGING_VERBS.contains(&verb.as_str()))
        || arguments.iter().any(|word| matches!(word.as_str(), "--help" | "--version"))
}

/// The agent that a cage is told to run, as it would be without that cage.
pub fn inner_agent(context: &mut Context, words: &[Word], folder: &str) -> Option<Workload> {
    let at = words.iter().take(MAX_WRAPPER_WORDS).position(|word| agent_of(word).is_some())?;
    Some(agent_command(
        context,
        agent_of(&words[at])?,
        &words[at],
        &words[at + 1..],
        folder,
        |_| None,
    ))
}

fn agent_command(
    context: &mut Context,
    agent: &'static Agent,
    program: &Word,
    arguments: &[Word],
    folder: &str,
    variable: impl Fn(&str) -> Option<Text>,
) -> Workload {
    let workload = workload_of(agent, Executor::Agent, program.text().origin.clone());
    let mut permissions = Permissions::new(context, agent.controls, folder, workload);
    permissions.inherit(agent.controls.files, false);
    permissions.variables(variable);
    permissions.flags(arguments);
    permissions.finish()
}

/// The agents that have flags.
pub fn command_line_agents() -> impl Iterator<Item = &'static Agent> {
    AGENTS.iter().filter(|agent| !agent.controls.flags.is_empty())
}

/// The spellings of the flags that can grant an agent something.
pub fn granting_flags(agent: &Agent) -> impl Iterator<Item = &'static str> {
    let flags = agent.controls.flags.iter().filter(|flag| flag.effect.may_grant());
    flags.flat_map(|flag| flag.names.split(' '))
}

/// By its program, its package or the name of the variable that holds it.
fn agent_of(word: &Word) -> Option<&'static Agent> {
    let is_named = |agent: &Agent, value: &Text| {
        let name = path::file_name(value.as_str()).to_ascii_lowercase();
        if value.is_wholly_unknown() {
            return agent.programs.iter().any(|program| find_term(&name, program).is_some());
        }

        let name = name.split('@').next().unwrap_or_default();
        let name = name.strip_suffix(".exe").or(name.strip_suffix(".cmd")).unwrap_or(name);
        agent.programs.contains(&name) || agent.packages.contains(&name)
    };
    if word.as_str().contains([' ', '=']) && !word.text().is_wholly_unknown() {
        return None;
    }
    command_line_agents().find(|agent| word.values().any(|value| is_named(agent, value)))
}

fn jail_of(word: &Word, arguments: &[Word]) -> Option<&'static Jail> {
    let named = word.values().find_map(|value| jails::of_program(path::file_name(value.as_str())));
    if named.is_some() || word.text().is_known() {
        return named;
    }

    // A variable that is followed by another program is only a wrapper, such as `$SUDO`.
    let next = arguments.first()?;
    if jails::of_program(next.program()).is_some() {
        return None;
    }
    let written = word.as_str().to_ascii_lowercase();
    JAILS.into_iter().find(|jail| {
        jail.programs.iter().any(|program| find_term(&written, program).is_some())
            || arguments.iter().any(|argument| jail.signs.contains(&argument.as_str()))
    })
}

fn names_cage(word: &Word) -> bool {
    !word.as_str().starts_with('-') && !word.as_str().contains('=') && is_cage(word.program())
}

fn is_cage(program: &str) -> bool {
    jails::RUNNERS.contains(&program)
        || jails::of_program(program).is_some()
        || engines::of_program(program).is_some()
        || jails::is_hinted(program)
}

/// The second word counts too, as in `$CLI sandbox create`.
fn enters_cage(words: &[Word]) -> bool {
    let own = without_wrappers(words);
    let Some(program) = own.first() else { return false };
    let is_subcommand = |word: &Word| word.as_str() == "sandbox" && !only_prints(program.program());
    words[0].program() == "lima" || names_cage(program) || own.get(1).is_some_and(is_subcommand)
}

/// A quick look at a word, which lets most commands go.
fn may_matter(word: &str) -> bool {
    static NAMES: LazyLock<Prefilter> = LazyLock::new(|| {
        let agents = command_line_agents().flat_map(|agent| agent.programs);
        let jails = JAILS.into_iter().flat_map(|jail| jail.programs.iter().chain(jail.signs));
        Prefilter::new(agents.chain(jails))
    });
    let name = path::file_name(word);
    !name.contains(' ') && (is_cage(name) || NAMES.passes(name))
}

/// Whether text names a cage's program, or an agent beside a flag that can grant it something.
pub fn mentions_launch(text: &str) -> bool {
    static JAIL_WORDS: LazyLock<Prefilter> = LazyLock::new(|| {
        let words = JAILS.into_iter().flat_map(|jail| jail.programs.iter().chain(jail.signs));
        Prefilter::new(words)
    });
    static AGENT_NAMES: LazyLock<Prefilter> =
        LazyLock::new(|| Prefilter::new(command_line_agents().flat_map(|agent| agent.programs)));

    let has_flag = |agent: &Agent| {
        let is_there = |flag: &str| {
            if flag.starts_with("--") {
                find_term(text, flag).is_some()
            } else {
                has_short_flag(text, agent, flag)
            }
        };
        Prefilter::new(agent.programs).occurs_in(text) && granting_flags(agent).any(is_there)
    };
    JAIL_WORDS.occurs_in(text)
        || (AGENT_NAMES.occurs_in(text) && command_line_agents().any(has_flag))
}

/// A short flag belongs to many programs, so it must be on the agent's own line.
fn has_short_flag(text: &str, agent: &Agent, flag: &str) -> bool {
    let mut starts =
        agent.programs.iter().flat_map(|program| memmem::find_iter(text.as_bytes(), program));
    starts.any(|start| {
        let window = &text[start..text.floor_char_boundary(start + LINE_BYTES)];
        if !window.contains(flag) {
            return false;
        }
        let command = window.replace("\\\n", " ").replace("\\\r\n", " ");
        command.lines().next().is_some_and(|line| line.split([' ', '\t']).any(|word| word == flag))
    })
}
