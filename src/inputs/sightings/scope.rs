//! What surrounds a piece of text, and whether that shows it to be harmless.

use std::ops::Range;

use super::clause::{Definition, Entry};
use crate::knowledge::sightings::{self as table, has_word};
use crate::syntax::token_tree::Clause;

/// One step from the file down to a token. Scopes form a chain on the walk's stack.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub kind: ScopeKind<'a>,
    pub parent: Option<&'a Scope<'a>>,
}

#[derive(Clone, Copy)]
pub enum ScopeKind<'a> {
    File,
    /// The clauses of a group, before the current one, and then all of them.
    Siblings(&'a [Clause<'a>], &'a [Clause<'a>]),
    /// The value of a key or a variable.
    Value(Entry<'a>),
    /// The arguments of a call, or the fields of a struct, by the path that is written before them.
    Call(&'a str),
    Definition(Definition, &'a str, &'a Range<usize>),
    /// Statements, which the names around them say nothing about.
    Body,
    /// Runs only if the test at these bytes holds.
    Branch(&'a Range<usize>),
    /// Text that a command writes to a file or to another command.
    Written,
    /// A command with an engine and its verb.
    Launch,
    Harmless(Harmless),
}

/// Why text with the shape of a grant is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harmless {
    Prose,
    Message,
    Check,
    Denylist,
    Declaration,
    Copy,
    BuildStep,
    Foreign,
    OtherTrade,
    Pipeline,
    Unused,
    Unreachable,
    Test,
    Caged,
}

impl Harmless {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Prose => "it is prose",
            Self::Message => "it is part of a message",
            Self::Check => "it is compared or searched for",
            Self::Denylist => "it is in a list of what is refused or recognised",
            Self::Declaration => "it declares a type",
            Self::Copy => "it copies a mount that is made elsewhere",
            Self::BuildStep => "it is part of an image's build",
            Self::Foreign => "it is another program's option",
            Self::OtherTrade => "it is not about a container",
            Self::Pipeline => "the pipeline's reader has followed it",
            Self::Unused => "its variable is never read",
            Self::Caged => "the agent is meant to run in a cage",
            Self::Unreachable => "it is switched off",
            Self::Test => "it is part of a test",
        }
    }
}

impl<'a> Scope<'a> {
    pub const FILE: Self = Self { kind: ScopeKind::File, parent: None };

    pub fn inside(&'a self, kind: ScopeKind<'a>) -> Self {
        Self { kind, parent: Some(self) }
    }

    /// Innermost first.
    pub fn chain(&self) -> impl Iterator<Item = ScopeKind<'a>> {
        std::iter::successors(Some(*self), |scope| scope.parent.copied()).map(|scope| scope.kind)
    }

    /// The scopes of the current statement, innermost first.
    fn statement(&self) -> impl Iterator<Item = ScopeKind<'a>> {
        self.chain().take_while(|kind| !matches!(kind, ScopeKind::Body | ScopeKind::Definition(..)))
    }

    /// The keys, variables and calls of the current statement, innermost first.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.statement().flat_map(|kind| {
            let (call, left) = match kind {
                ScopeKind::Call(path) => (Some(path), [].as_slice()),
                ScopeKind::Value(entry) => (None, entry.left),
                _ => (None, [].as_slice()),
            };
            call.into_iter().chain(left.iter().rev().map(|token| token.text))
        })
    }

    /// For each group around it, innermost first: the clauses before this place, and all of them.
    pub fn siblings(&self) -> impl Iterator<Item = (&'a [Clause<'a>], &'a [Clause<'a>])> {
        self.chain().filter_map(|kind| match kind {
            ScopeKind::Siblings(before, all) => Some((before, all)),
            _ => None,
        })
    }

    /// For each group around it within its function, the clauses from this place on.
    pub fn following(&self) -> impl Iterator<Item = &'a [Clause<'a>]> {
        let inside = self.chain().take_while(|kind| !matches!(kind, ScopeKind::Definition(..)));
        inside.filter_map(|kind| match kind {
            ScopeKind::Siblings(before, all) => Some(&all[before.len()..]),
            _ => None,
        })
    }

    /// The functions and classes around it, innermost first.
    pub fn definitions(&self) -> impl Iterator<Item = (Definition, &'a str, &'a Range<usize>)> {
        self.chain().filter_map(|kind| match kind {
            ScopeKind::Definition(definition, name, range) => Some((definition, name, range)),
            _ => None,
        })
    }

    /// Whether one of the nearest names has a listed word.
    pub fn is_named(&self, listed: &[&str]) -> bool {
        const NEAREST: usize = 5;
        self.names().take(NEAREST).any(|name| has_word(name, listed))
    }

    /// Like [`Scope::is_named`], but the function's name counts too, for what it returns.
    pub fn is_about(&self, listed: &[&str]) -> bool {
        self.is_named(listed)
            || self.definitions().next().is_some_and(|(_, name, _)| has_word(name, listed))
    }

    pub fn is_written(&self) -> bool {
        self.chain().any(|kind| matches!(kind, ScopeKind::Written))
    }

    /// Whether it is in a pipeline's script or in a step's inputs, which programs out of sight may
    /// use.
    pub fn leaves_pipeline(&self) -> bool {
        let is_input = |name: &str| {
            table::STEP_INPUTS.contains(&name) || matches!(name, "run" | "script" | "commands")
        };
        let is_declared = self.names().any(|name| name == "parameters");
        (self.names().any(is_input) && !is_declared) || self.definitions().next().is_some()
    }

    /// The variable of a pipeline whose value this is.
    pub fn pipeline_variable(&self) -> Option<&'a str> {
        let mut pairs = self.names().zip(self.names().skip(1));
        pairs.find(|(_, outer)| table::PIPELINE_VARIABLES.contains(outer)).map(|(name, _)| name)
    }

    pub fn harmless(&self) -> Option<Harmless> {
        let is_lasting = |kind| match kind {
            ScopeKind::Harmless(
                reason @ (Harmless::Unreachable | Harmless::Test | Harmless::Prose),
            ) => Some(reason),
            ScopeKind::Definition(Definition::Type, ..) => Some(Harmless::Declaration),
            ScopeKind::Definition(Definition::Function, name, _) => {
                table::starts_with_word(name, table::MESSAGE_FUNCTIONS).then_some(Harmless::Message)
            }
            _ => None,
        };
        // Another program's string may hold a launch, which that program then runs.
        let is_launch = self.statement().any(|kind| matches!(kind, ScopeKind::Launch));
        let is_local = |kind| match kind {
            ScopeKind::Harmless(Harmless::Foreign) if is_launch => None,
            ScopeKind::Harmless(reason) => Some(reason),
            ScopeKind::Call(path) => call_purpose(path),
            ScopeKind::Value(entry) => value_purpose(entry.name()),
            _ => None,
        };
        // What is run is run, whether its result is then compared, logged or thrown.
        let is_run = |kind: &ScopeKind| matches!(kind, ScopeKind::Call(path) if runs_command(path));
        let mut around = self.statement().take_while(|kind| !is_run(kind));
        self.chain().find_map(is_lasting).or_else(|| around.find_map(is_local))
    }
}

fn runs_command(path: &str) -> bool {
    // A regular expression's `exec` has no name before its dot.
    path != ".exec"
        && !has_word(path, table::DENYLISTS)
        && table::starts_with_word(super::clause::last_name(path), table::RUNNING_CALLS)
}

pub fn call_purpose(path: &str) -> Option<Harmless> {
    let name = super::clause::last_name(path);
    let receiver =
        path.split(['.', ':']).rev().filter(|part| !part.is_empty()).nth(1).unwrap_or_default();
    let is_one_of =
        |listed| table::ends_with_word(name, listed) || table::starts_with_word(name, listed);

    if is_one_of(table::MESSAGE_CALLS) || table::ends_with_word(receiver, table::MESSAGE_CALLS) {
        Some(Harmless::Message)
    } else if is_one_of(table::CHECK_CALLS) {
        Some(Harmless::Check)
    } else if table::OTHER_RECEIVERS.contains(&receiver) {
        Some(Harmless::OtherTrade)
    } else {
        has_word(path, table::DENYLISTS).then_some(Harmless::Denylist)
    }
}

pub fn value_purpose(name: &str) -> Option<Harmless> {
    if table::ends_with_word(name, table::MESSAGE_KEYS) {
        Some(Harmless::Message)
    } else if table::sets_key(name, table::FOREIGN_FLAGS) {
        Some(Harmless::Foreign)
    } else {
        (has_word(name, table::DENYLISTS) || table::sets_key(name, table::ADMISSION_KEYS))
            .then_some(Harmless::Denylist)
    }
}
