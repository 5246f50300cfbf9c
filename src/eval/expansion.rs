//! Variable expansion, as the interpreters that lower to shell share it.

use std::rc::Rc;

use super::shell::{Value, repository_path};
use crate::knowledge::variables::{self, Place};
use crate::model::{Budget, Limit, Span, Text, Unknown, Written};

const COPIED: Limit = Limit::mebibytes("its variables expand past", 64);
const NESTING: Limit = Limit::count("its variables expand past", 64, "levels");
/// What an expansion costs besides its text.
const OVERHEAD_BYTES: usize = 64;

/// Bounds the size and the depth of one file's expansions.
pub struct Expansions {
    budget: Budget,
    depth: usize,
    /// The first limit that stopped an expansion, and where.
    failure: Option<(Span, String)>,
}

impl Default for Expansions {
    fn default() -> Self {
        Self { budget: Budget::new(COPIED), depth: 0, failure: None }
    }
}

impl Expansions {
    /// Whether the expansion written at `span` may go ahead. If so, call [`Self::leave`] after it.
    pub fn enter(&mut self, span: Span) -> bool {
        if self.depth >= NESTING.amount() {
            self.failure.get_or_insert_with(|| (span, NESTING.to_string()));
            return false;
        }
        if let Some(cause) = self.budget.report() {
            self.failure.get_or_insert((span, cause));
        }
        if self.budget.is_exhausted() {
            return false;
        }
        self.depth += 1;
        true
    }

    pub fn leave(&mut self, value: Value) -> Value {
        self.depth -= 1;
        self.budget.charge(OVERHEAD_BYTES + value.size() * value.variant_count());
        value
    }

    /// Counts other work on the file, in bytes.
    pub fn charge(&self, bytes: usize) {
        self.budget.charge(bytes);
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget.is_exhausted()
    }

    /// The limit that stopped an expansion, and where. The caller must report it.
    #[must_use]
    pub fn finish(self) -> Option<(Span, String)> {
        // If only the last expansion went past the limit, nothing was skipped.
        _ = self.budget.report();
        self.failure
    }
}

/// A variable's value where it is used. It is uncertain, since a command line can override it.
pub fn used(value: &Value, written: &Text) -> Value {
    value.via(&Rc::new(written.clone())).uncertain()
}

/// A variable that the file does not set.
pub fn from_environment(name: &str, written: &Text, folder: &str) -> Value {
    let name = name.to_ascii_uppercase();
    match variables::place(&name) {
        Some(Place::Home) => known("~", written),
        // `CURDIR` is Make's name for it.
        place if place == Some(Place::Working) || name == "CURDIR" => {
            repository_path(folder, &written.origin)
        }
        _ => Value::unknown(written, Unknown::Environment).uncertain(),
    }
}

/// Known text that stands for what is `written`.
pub fn known(text: &str, written: &Text) -> Value {
    Text::known(text, written.origin.clone()).into()
}

/// `$( command )`, which leaves the command's output for the shell interpreter to work out.
pub fn substitution(command: &Value, written: &Text) -> Value {
    let edge = |at: usize| written.text_of(at..at);
    let mut value = known("$( ", &edge(0));
    value.push(command);
    value.push(&known(" )", &edge(written.len())));
    value
}
