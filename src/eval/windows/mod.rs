//! PowerShell and batch files, lowered to a list of commands.
//!
//! Both have case-insensitive variables. Every block is evaluated once, in the order written, and
//! an assignment inside a conditional block adds an alternative to the variable.

pub mod batch;
pub mod powershell;

use std::collections::HashMap;

use super::expansion::{Expansions, from_environment, used};
use super::recipe::Step;
use super::shell::Value;
use crate::model::{Condition, Text};

/// Deeper blocks are evaluated, but their conditions are not named.
const MAX_CONDITIONS: usize = 8;

/// The state of a script, as far as it has been evaluated.
pub struct Script<'a> {
    /// The repository path of the working folder.
    folder: &'a str,
    /// The repository path of the folder that holds the script.
    own_folder: &'a str,
    /// The condition of each open block, if it has one.
    blocks: Vec<Option<Condition>>,
    variables: HashMap<String, Value>,
    pub expansions: Expansions,
    pub commands: Vec<Step>,
}

impl<'a> Script<'a> {
    pub fn new(folder: &'a str, own_folder: &'a str, environment: &[(String, Text)]) -> Self {
        let variable =
            |(name, value): &(String, Text)| (name.to_ascii_lowercase(), value.clone().into());
        Self {
            folder,
            own_folder,
            blocks: Vec::new(),
            variables: environment.iter().map(variable).collect(),
            expansions: Expansions::default(),
            commands: Vec::new(),
        }
    }

    fn stored(&self, name: &str) -> Option<&Value> {
        self.variables.get(&name.to_ascii_lowercase())
    }

    fn variable(&mut self, name: &str, written: &Text) -> Value {
        if !self.expansions.enter(written.origin.span) {
            return Value::default();
        }
        let value = match self.stored(name) {
            Some(value) => used(value, written),
            None => from_environment(name, written, self.folder),
        };
        self.expansions.leave(value)
    }

    /// Inside a conditional block, the earlier value stays as an alternative.
    fn assign(&mut self, name: &str, value: Value) {
        let condition = self.blocks.iter().rev().take(MAX_CONDITIONS).flatten().next();
        let value = match (condition, self.stored(name)) {
            (Some(condition), Some(earlier)) => {
                Value::either(&[(Some(condition), &value), (None, earlier)], None)
            }
            (Some(condition), None) => value.when(condition),
            (None, _) => value,
        };
        self.variables.insert(name.to_ascii_lowercase(), value);
    }

    fn run(&mut self, mut words: Value) {
        for condition in self.blocks.iter().take(MAX_CONDITIONS).flatten() {
            words = words.when(condition);
        }
        self.commands.push(Step::Words(words));
    }
}
