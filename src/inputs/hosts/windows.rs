//! What PowerShell and batch files share: variables without case, set under the blocks around them.

use std::collections::HashMap;

use super::definitions::{Allowance, from_environment, used};
use super::{Recipe, Step, batch, launches, powershell};
use crate::decode::commands::{self, Surroundings};
use crate::decode::{Context, WindowsShell};
use crate::eval::shell::Value;
use crate::model::{Condition, Text, Workload, path};

/// Deeper conditions are read, but not named.
const MAX_CONDITIONS: usize = 8;

/// A script, as far as it has been read. Every block is read once, in the order written.
pub struct Script<'a> {
    /// The repository paths of the working folder and of the folder that holds the script.
    pub folder: &'a str,
    pub own_folder: &'a str,
    /// The condition of each open block, if it has one.
    pub blocks: Vec<Option<Condition>>,
    pub allowance: Allowance,
    variables: HashMap<String, Value>,
    commands: Vec<Step>,
}

pub fn read(context: &mut Context, file: &str, kind: WindowsShell) {
    context.note_read(
        if kind == WindowsShell::Batch { "batch file" } else { "PowerShell script" },
        file,
    );
    let Some(source) = context.open_if(file, commands::may_launch) else {
        return;
    };
    let surroundings =
        Surroundings { folder: "", variables: &[], fallback_name: super::systemd::unit_name(file) };
    let found = follow(context, &source.to_text(), &surroundings, kind, path::parent(file));
    commands::add_launches(context, found);
}

/// The containers that a script starts, not yet added.
pub fn windows_workloads(
    context: &mut Context,
    script: &Text,
    surroundings: &Surroundings,
    kind: WindowsShell,
) -> Vec<Workload> {
    if !commands::may_launch(script.as_str()) {
        return Vec::new();
    }
    follow(context, script, surroundings, kind, surroundings.folder)
}

fn follow(
    context: &mut Context,
    text: &Text,
    surroundings: &Surroundings,
    kind: WindowsShell,
    own_folder: &str,
) -> Vec<Workload> {
    let Surroundings { folder, variables, fallback_name } = *surroundings;
    let variables = variables
        .iter()
        .map(|(name, value)| (name.to_ascii_lowercase(), value.clone().into()))
        .collect();
    let mut script = Script {
        folder,
        own_folder,
        blocks: Vec::new(),
        allowance: Allowance::default(),
        variables,
        commands: Vec::new(),
    };
    match kind {
        WindowsShell::PowerShell => powershell::read(&mut script, text),
        WindowsShell::Batch => batch::read(&mut script, text),
    }
    script.allowance.report(context);
    let name = Text::known(fallback_name, text.origin.at(text.span_of(0..0)));
    let recipe =
        Recipe { name, folder: folder.to_owned(), environment: Vec::new(), steps: script.commands };
    launches(context, &[recipe], &text.origin)
}

impl Script<'_> {
    pub fn stored(&self, name: &str) -> Option<&Value> {
        self.variables.get(&name.to_ascii_lowercase())
    }

    pub fn variable(&mut self, name: &str, written: &Text) -> Value {
        if !self.allowance.enter(written.origin.span) {
            return Value::default();
        }
        let value = self.stored(name).map_or_else(
            || from_environment(name, written, self.folder),
            |value| used(value, written),
        );
        self.allowance.leave(value)
    }

    /// Inside a conditional block, the earlier value stays as an alternative.
    pub fn assign(&mut self, name: &str, value: Value) {
        let value = match (
            self.blocks.iter().rev().take(MAX_CONDITIONS).flatten().next(),
            self.stored(name),
        ) {
            (Some(condition), Some(earlier)) => {
                Value::either(&[(Some(condition), &value), (None, earlier)])
            }
            (Some(condition), None) => value.when(condition),
            (None, _) => value,
        };
        self.variables.insert(name.to_ascii_lowercase(), value);
    }

    pub fn run(&mut self, words: Value) {
        let conditions = self.blocks.iter().take(MAX_CONDITIONS).flatten();
        self.commands
            .push(Step::Words(conditions.fold(words, |words, condition| words.when(condition))));
    }
}
