//! Tests and branches.

use super::{Flow, Machine};
use crate::eval::code::Language;
use crate::eval::code::form::{Expression, Kind, Literal, Operator};
use crate::eval::code::guard::{Guard, MAX_OUTCOMES, Outcome};
use crate::eval::code::heap::{Choice, Shape, Value};
use crate::eval::code::trace::{Test, Wording};
use crate::model::{Span, Unknown};

#[derive(Clone, Copy, PartialEq)]
enum Truth {
    Known(bool),
    Depends(Outcome),
}

impl Truth {
    fn opposite(self) -> Self {
        match self {
            Self::Known(holds) => Self::Known(!holds),
            Self::Depends(outcome) => Self::Depends(outcome.opposite()),
        }
    }
}

impl Machine<'_, '_> {
    pub(super) fn branch(
        &mut self,
        test: &Expression,
        then: &Expression,
        otherwise: &Expression,
    ) -> Value {
        let outcome = match self.test(&test.kind, test.span) {
            Truth::Known(holds) => return self.evaluate(if holds { then } else { otherwise }),
            Truth::Depends(outcome) => outcome,
        };
        let sides = [(outcome, then), (outcome.opposite(), otherwise)].map(|(outcome, body)| {
            let value = self.under(&outcome.into(), |machine| machine.evaluate(body));
            (outcome, value, std::mem::take(&mut self.frame.flow))
        });
        let running = sides.iter().filter(|(.., flow)| *flow == Flow::Running);
        let choices: Vec<Choice> =
            running.map(|&(outcome, value, _)| Choice { guard: outcome.into(), value }).collect();
        let flows = sides.map(|(.., flow)| flow);
        self.frame.flow = flows[0].min(flows[1]);
        // Code after a check that throws is the only way on, so the check is no condition of it.
        if let [only] = choices.as_slice()
            && !flows.contains(&Flow::Thrown)
            && self.guard.0.len() < MAX_OUTCOMES
        {
            self.guard = self.guard.and(&only.guard);
        }
        self.either(choices, test.span)
    }

    /// `left or right`. An unknown with a fallback is taken to be the fallback, as a default is.
    pub(super) fn first_set(&mut self, left: &Expression, right: &Expression, span: Span) -> Value {
        let first = self.evaluate(left);
        if self.truth(first, left.span) == Truth::Known(true) {
            return first;
        }
        let fallback = self.evaluate(right);
        self.with_fallback(first, fallback, span)
    }

    pub(super) fn with_fallback(&mut self, first: Value, fallback: Value, span: Span) -> Value {
        let mut choices = self.heap.choices(first, &self.guard);
        for choice in &mut choices {
            let is_bare = self
                .heap
                .object(choice.value)
                .is_some_and(|object| object.shape == Shape::Opaque && object.slots.is_empty());
            choice.value = match self.plain_truth(choice.value) {
                Some(false) => fallback,
                _ if is_bare => self.default_for(choice.value, fallback, span),
                _ => choice.value,
            };
        }
        self.either(choices, span)
    }

    /// What to take for `unknown`, given the value that applies unless someone sets it.
    pub(super) fn default_for(&mut self, unknown: Value, default: Value, span: Span) -> Value {
        let Some(object) = self.heap.object(unknown).cloned() else {
            return default;
        };
        // A credential of the host is handed over whenever it is there, whatever stands in for it.
        let is_credential = object.open == Some(Unknown::Environment)
            && crate::knowledge::secrets::is_credential_name(
                object.written.trim_start_matches('$'),
            );
        let mut choices = self.heap.choices(default, &self.guard);
        for choice in &mut choices {
            let is_empty = self.plain_truth(choice.value) == Some(false)
                || self.heap.object(choice.value).is_some_and(|held| {
                    held.shape != Shape::Opaque && held.slots.is_empty() && held.class.is_none()
                });
            match self.heap.scalar(choice.value).cloned() {
                Some(mut scalar) if !is_credential && !scalar.text.is_empty() => {
                    scalar.replaceable = object.open.map(|why| (why, object.span));
                    scalar.text.origin.add_step(
                        object.span,
                        format!("the default applies unless `{}` is set", object.written),
                    );
                    scalar.imports.extend(object.imports.iter().cloned());
                    choice.value = self.heap.add_scalar(scalar);
                }
                _ if is_empty || is_credential => choice.value = unknown,
                _ => match self.heap.object_mut(choice.value) {
                    Some(instance) if instance.class.is_some() => instance.open = object.open,
                    Some(held) if held.shape == Shape::Opaque => choice.value = unknown,
                    _ => {}
                },
            }
        }
        self.either(choices, span)
    }

    pub(super) fn truth_value(&mut self, kind: &Kind, span: Span) -> Value {
        match self.test(kind, span) {
            Truth::Known(holds) => self.boolean(holds, span),
            Truth::Depends(_) => self.computed(span, &[]),
        }
    }

    fn test(&mut self, kind: &Kind, span: Span) -> Truth {
        self.depth += 1;
        let mut test = |operand: &Expression| self.test(&operand.kind, operand.span);
        let truth = match kind {
            Kind::Not(operand) => test(operand).opposite(),
            Kind::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let decisive = Truth::Known(*operator == Operator::Or);
                let left = test(left);
                match (left, if left == decisive { left } else { test(right) }) {
                    (_, right) if right == decisive => decisive,
                    (Truth::Known(_), only) | (only, Truth::Known(_)) => only,
                    _ => Truth::Depends(self.new_test(span, Wording::Holds)),
                }
            }
            Kind::Binary(Operator::Equal, left, right) => self.equality(left, right),
            _ => {
                let value = self.evaluate_kind(kind, span);
                self.truth(value, span)
            }
        };
        self.depth -= 1;
        truth
    }

    fn equality(&mut self, left: &Expression, right: &Expression) -> Truth {
        let (subject, other) = (self.evaluate(left), self.evaluate(right));
        let fixed = |value: Value| {
            self.heap.scalar(value).filter(|scalar| scalar.replaceable.is_none())?.text.value()
        };
        let equals = |value: Value| match (value, other) {
            (Value::Null, Value::Null) => Some(true),
            // Go's zero values are tracked as null.
            (Value::Null, _) => fixed(other).map(|text| {
                self.program.language == Language::Go && matches!(text, "" | "0" | "false")
            }),
            (Value::Scalar(index), Value::Null) => {
                self.heap.scalars[index].replaceable.is_none().then_some(false)
            }
            (_, Value::Null) => (self.heap.shape(value) != Some(Shape::Opaque)
                && self.plain_truth(value) == Some(true))
            .then_some(false),
            // Expanding a `~` that a user may write does not hand over the home folder.
            _ if fixed(other) == Some("~") => Some(fixed(value) == Some("~")),
            _ => Some(fixed(value)? == fixed(other)?),
        };
        if let Some(holds) = self.agreed(subject, equals) {
            return Truth::Known(holds);
        }
        match (other, self.heap.string(other).map(|text| format!("={text}"))) {
            (Value::Null, _) => {
                self.ask(subject, String::new(), left.span, Wording::IsSet).opposite()
            }
            (_, Some(question)) => {
                self.ask(subject, question, left.span, Wording::Equals(right.span))
            }
            _ => Truth::Depends(self.new_test(left.span, Wording::Equals(right.span))),
        }
    }

    fn truth(&mut self, value: Value, span: Span) -> Truth {
        if let Some(holds) = self.agreed(value, |value| self.plain_truth(value)) {
            return Truth::Known(holds);
        }
        let is_name = !self.source_text(span).contains(['(', ' ']);
        let question = if matches!(self.heap.shape(value), Some(Shape::List | Shape::Map)) {
            self.steps.to_string()
        } else {
            String::new()
        };
        self.ask(value, question, span, if is_name { Wording::IsSet } else { Wording::Holds })
    }

    /// The answer, if it is the same for every value that `value` may have.
    fn agreed(&self, value: Value, answer: impl Fn(Value) -> Option<bool>) -> Option<bool> {
        let answers =
            self.heap.choices(value, &self.guard).into_iter().map(|choice| answer(choice.value));
        answers.reduce(|one, other| one.filter(|_| one == other))?
    }

    /// An empty collection is not taken for false, since code out of sight may have filled it.
    fn plain_truth(&self, value: Value) -> Option<bool> {
        match value {
            Value::Null => Some(false),
            Value::Scalar(index) => {
                let scalar = &self.heap.scalars[index];
                let is_false = scalar.text.is_empty()
                    || (scalar.literal != Literal::String
                        && matches!(scalar.text.as_str(), "false" | "0"));
                (scalar.replaceable.is_none() && !scalar.text.is_wholly_unknown())
                    .then_some(!is_false)
            }
            Value::Object(index) => {
                let object = &self.heap.objects[index];
                let has_item =
                    object.slots.iter().any(|slot| slot.spread.is_none() && slot.guard.is_empty());
                (object.shape != Shape::Opaque && has_item).then_some(true)
            }
            Value::Either(_) => None,
            Value::Function(_) | Value::Class(_) | Value::Module(_) => Some(true),
        }
    }

    fn ask(&mut self, subject: Value, question: String, span: Span, wording: Wording) -> Truth {
        let key = (subject, question);
        let test =
            self.asked.get(&key).copied().unwrap_or_else(|| self.new_test(span, wording).test);
        self.asked.insert(key, test);
        Truth::Depends(Outcome { test, holds: true })
    }

    pub(super) fn new_test(&mut self, span: Span, wording: Wording) -> Outcome {
        self.trace.tests.push(Test { span, wording, conditions: Default::default() });
        Outcome { test: self.trace.tests.len() as u32 - 1, holds: true }
    }

    /// Walks a body that may be left early, or not run at all, with no effect on what follows.
    pub(super) fn loosely<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) {
        self.under(&Guard::default(), walk);
        self.frame.flow = Flow::Running;
    }

    pub(super) fn attempt(&mut self, body: &Expression, handlers: &[Expression]) {
        self.evaluate(body);
        let mut flow = std::mem::take(&mut self.frame.flow);
        for handler in handlers {
            let fails = self.new_test(handler.span, Wording::Fails);
            self.under(&fails.into(), |machine| machine.evaluate(handler));
            flow = flow.min(std::mem::take(&mut self.frame.flow));
        }
        self.frame.flow = flow;
    }
}
