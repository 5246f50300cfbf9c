//! What the variables of Make, just and Task have in common.

use std::rc::Rc;

use crate::decode::Context;
use crate::eval::shell::{Value, repository_path};
use crate::knowledge::variables::{self, Place, Setter};
use crate::model::{Span, Text, Unknown};

/// What expanding one file's variables may copy.
const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// Variables and calls inside one another.
const MAX_NESTING: usize = 64;

/// Bounds the work that references can multiply.
#[derive(Default)]
pub struct Allowance {
    spent: usize,
    depth: usize,
    refused_at: Option<Span>,
}

impl Allowance {
    /// Whether the expansion written at `span` may go ahead. If so, [`Allowance::leave`] follows.
    pub fn enter(&mut self, span: Span) -> bool {
        let is_allowed = self.depth < MAX_NESTING && self.spent < MAX_EXPANDED_BYTES;
        if is_allowed {
            self.depth += 1;
        } else {
            self.refused_at.get_or_insert(span);
        }
        is_allowed
    }

    pub fn leave(&mut self, value: Value) -> Value {
        self.depth -= 1;
        self.spent += 64 + value.size() * value.readings();
        value
    }

    pub fn report(&self, context: &mut Context) {
        if let Some(span) = self.refused_at {
            let limit = MAX_EXPANDED_BYTES >> 20;
            context.unreadable(
                span,
                format!(
                    "its variables expand past the limit of {limit} MiB or {MAX_NESTING} levels"
                ),
            );
        }
    }
}

/// A variable's value where it is used. Any of them can be overridden from the command line.
pub fn used(value: &Value, written: &Text) -> Value {
    value.via(&Rc::new(written.clone())).opened()
}

/// A variable that the file does not set.
pub fn from_environment(name: &str, written: &Text, folder: &str) -> Value {
    let name = name.to_ascii_uppercase();
    // `CURDIR` is Make's own name for the working folder.
    let name = if name == "CURDIR" { "PWD" } else { &name };
    match variables::place_set_by(Setter::Host, name) {
        Some(Place::Home) => known(Place::Home.path(), written),
        Some(Place::Working) => repository_path(folder, &written.origin),
        _ => Value::unknown(written, Unknown::Environment).opened(),
    }
}

/// Text that stands for what is `written`.
pub fn known(text: &str, written: &Text) -> Value {
    Text::known(text, written.origin.clone()).into()
}

/// The output of a command, left for the shell to work out.
pub fn substitution(command: &Value, written: &Text) -> Value {
    let edge = |at: usize| crate::model::Written::text_of(written, at..at);
    let mut value = known("$( ", &edge(0));
    value.push(command);
    value.push(&known(" )", &edge(written.len())));
    value
}
