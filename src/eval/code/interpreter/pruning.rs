//! Which calls to follow. Most of a program has no bearing on its launches.

use super::{Closure, Interpreter, Invocation};
use crate::eval::code::heap::{Dependency, Shape, Value};
use crate::eval::code::mentions::occurrences;
use crate::knowledge::engines::LAUNCH_VERBS;
use crate::knowledge::words;
use crate::syntax::code::ir::{Expression, Function, Kind};

/// The first or second name of a callee that only shows its arguments, in lower case.
const LOGGERS: [&str; 9] =
    ["log", "logger", "_logger", "logging", "debuglogger", "console", "print", "slog", "klog"];
/// Words in the names of functions that only show or check what they are given.
const REPORTING: [&str; 5] = ["log", "print", "redact", "assert", "redacted"];
/// Past this many steps in one run, only calls that lead to a seed are followed.
const SOFT_STEPS: usize = 100_000;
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

pub(super) enum Decision {
    Follow,
    /// Only if its result turns out to matter.
    Postpone(Dependency),
    Skip,
}

pub(super) fn is_long(function: &Function) -> bool {
    function.span.range().len() > SHORT_FUNCTION_BYTES
}

impl Interpreter<'_, '_> {
    /// Evaluates an expression whose value is dropped.
    pub(super) fn statement(&mut self, statement: &Expression) {
        let was_logging = self.is_logging;
        if let Kind::Call(callee, _) = &statement.kind {
            let mut names = self.trace.source_text(callee.span).split('.').take(2);
            let logs =
                names.any(|name| LOGGERS.iter().any(|logger| logger.eq_ignore_ascii_case(name)));
            (self.discarded_call, self.is_logging) = (Some(statement.span), was_logging || logs);
        }
        self.evaluate(statement);
        self.is_logging = was_logging;
    }

    pub(super) fn decide(&self, closure: &Closure, call: Invocation) -> Decision {
        let function = &closure.function;
        if self.program.has_seed(function.span) {
            return Decision::Follow;
        }
        let is_discarded = self.discarded_call == Some(call.span);
        let has_collection = call.arguments.iter().any(|slot| self.may_carry_a_launch(slot.value));
        let reports =
            || words(&function.name).iter().any(|word| REPORTING.contains(&word.as_str()));
        if self.is_over_soft_budget()
            || self.is_logging
            || ((is_discarded || has_collection) && reports())
            || (is_discarded && !has_collection && !self.may_have_side_effects(closure, call))
        {
            return Decision::Skip;
        }
        // Once a call is known to matter, all that it calls in turn is walked at once.
        let is_outermost = self.stack.last().is_some_and(|caller| self.program.has_seed(*caller));
        let dependency = || Dependency::Function(function.span);
        if is_outermost
            && is_long(function)
            && !is_discarded
            && !has_collection
            && !self.program.follows(&dependency())
        {
            return Decision::Postpone(dependency());
        }
        Decision::Follow
    }

    fn is_over_soft_budget(&self) -> bool {
        let spent = self.budget.spent();
        spent - self.steps_before_run >= SOFT_STEPS || spent >= super::STEPS.amount() / 2
    }

    /// Whether it is a collection, a builder, a callback or a command line.
    fn may_carry_a_launch(&self, value: Value) -> bool {
        match value {
            Value::Object(index) => {
                let object = &self.heap.objects[index];
                (object.shape != Shape::Opaque && object.class.is_none())
                    || self.language.has_builders()
            }
            Value::Scalar(index) => LAUNCH_VERBS.iter().any(|verb| {
                self.heap.scalars[index].text.as_str().split(' ').any(|word| word == *verb)
            }),
            Value::Union(index) => {
                self.heap.unions[index].iter().any(|choice| self.may_carry_a_launch(choice.value))
            }
            Value::Function(_) => true,
            _ => false,
        }
    }

    fn may_have_side_effects(&self, closure: &Closure, call: Invocation) -> bool {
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
                .any(|method| self.trace.source_text(function.span).contains(method))
    }

    /// Whether a method changes this field of its receiver, or any.
    pub(super) fn changes_field(&self, method: &Function, field: Option<&str>) -> bool {
        let text = self.trace.source_text(method.span);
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
