//! Which calls are worth walking into. Most of a program has no bearing on its launches.

use super::{Closure, Invocation, Machine};
use crate::eval::code::VERBS;
use crate::eval::code::form::{Expression, Function, Kind};
use crate::eval::code::heap::{Import, Shape, Value};
use crate::eval::code::mentions::occurrences;
use crate::knowledge::words;

/// The first or second name of a callee that only shows its arguments, in lower case.
const LOGGERS: [&str; 9] =
    ["log", "logger", "_logger", "logging", "debuglogger", "console", "print", "slog", "klog"];
/// Words in the names of functions that only show or check what they are given.
const REPORTING: [&str; 5] = ["log", "print", "redact", "assert", "redacted"];
const SHORT_FUNCTION_BYTES: usize = 400;
/// What follows a name where a statement changes it.
const CHANGES: [&str; 5] = [" = ", " += ", " |= ", ": ", "["];
const CHANGING_METHODS: [&str; 8] = [
    ".append(",
    ".extend(",
    ".push(",
    ".insert(",
    ".update(",
    ".setdefault(",
    ".add(",
    ".unshift(",
];

pub(super) enum Worth {
    Walking,
    /// Only if its result turns out to matter.
    Asking(Import),
    Nothing,
}

pub(super) fn is_long(function: &Function) -> bool {
    function.span.range().len() > SHORT_FUNCTION_BYTES
}

impl Machine<'_, '_> {
    /// Evaluates an expression whose value is dropped.
    pub(super) fn perform(&mut self, statement: &Expression) {
        let was_logging = self.is_logging;
        if let Kind::Call(callee, _) = &statement.kind {
            let mut names = self.source_text(callee.span).split('.').take(2);
            let logs =
                names.any(|name| LOGGERS.iter().any(|logger| logger.eq_ignore_ascii_case(name)));
            (self.dropped, self.is_logging) = (Some(statement.span), was_logging || logs);
        }
        self.evaluate(statement);
        self.is_logging = was_logging;
    }

    pub(super) fn worth(&self, closure: &Closure, call: Invocation) -> Worth {
        let function = &closure.function;
        if self.program.is_marked(function.span) {
            return Worth::Walking;
        }
        let is_dropped = self.dropped == Some(call.span);
        let has_collection = call.arguments.iter().any(|slot| self.may_carry_a_launch(slot.value));
        let reports =
            || words(&function.name).iter().any(|word| REPORTING.contains(&word.as_str()));
        if !self.has_leisure()
            || self.is_logging
            || ((is_dropped || has_collection) && reports())
            || (is_dropped && !has_collection && !self.may_leave_a_trace(closure, call))
        {
            return Worth::Nothing;
        }
        // Once a call is known to matter, all that it calls in turn is walked at once.
        let is_outermost = self.stack.last().is_some_and(|caller| self.program.is_marked(*caller));
        let import = || Import::postponed(function.span, &function.name);
        if is_outermost
            && is_long(function)
            && !is_dropped
            && !has_collection
            && !self.program.follows(&import())
        {
            return Worth::Asking(import());
        }
        Worth::Walking
    }

    /// Whether it is a collection, a builder, a callback or a command line.
    fn may_carry_a_launch(&self, value: Value) -> bool {
        match value {
            Value::Object(index) => {
                let object = &self.heap.objects[index];
                (object.shape != Shape::Opaque && object.class.is_none())
                    || self.program.language.has_builders()
            }
            Value::Scalar(index) => VERBS.iter().any(|verb| {
                self.heap.scalars[index].text.as_str().split(' ').any(|word| word == *verb)
            }),
            Value::Either(index) => {
                self.heap.choices[index].iter().any(|choice| self.may_carry_a_launch(choice.value))
            }
            Value::Function(_) => true,
            _ => false,
        }
    }

    fn may_leave_a_trace(&self, closure: &Closure, call: Invocation) -> bool {
        let function = &closure.function;
        let is_nested = function.owner.is_none() && self.scopes[closure.scope].parent.is_some();
        is_nested
            || call.arguments.iter().any(|slot| {
                self.heap.shape(slot.value) == Some(Shape::Map)
                    || self.heap.string(slot.value).is_some()
            })
            || self.changes_field(function, None)
            || CHANGING_METHODS
                .iter()
                .any(|method| self.source_text(function.span).contains(method))
    }

    /// Whether a method changes this field of its receiver, or any.
    pub(super) fn changes_field(&self, method: &Function, field: Option<&str>) -> bool {
        let text = self.source_text(method.span);
        let Some(receiver) =
            method.receiver.as_deref().filter(|_| text.contains(field.unwrap_or(".")))
        else {
            return false;
        };
        let mut members = occurrences(text, receiver)
            .filter_map(|at| text[at + receiver.len()..].strip_prefix('.'));
        members.any(|member| {
            let rest =
                member.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
            field.is_none_or(|field| field == &member[..member.len() - rest.len()])
                && CHANGES.iter().chain(&CHANGING_METHODS).any(|change| rest.starts_with(change))
        })
    }
}
