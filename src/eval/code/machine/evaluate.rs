//! The value of each kind of expression.

use std::cell::OnceCell;

use super::{Closure, Flow, MAX_DEPTH, Machine};
use crate::eval::code::form::{Expression, Kind, Literal, Operator};
use crate::eval::code::heap::{Choice, Scalar, Shape, Slot, Value};
use crate::eval::code::{Language, parse};
use crate::model::{Span, Text};

impl Machine<'_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Value {
        if self.depth >= MAX_DEPTH {
            self.cut_short(expression.span, || {
                format!("its calls nest deeper than the limit of {MAX_DEPTH} levels")
            });
        }
        if self.depth >= MAX_DEPTH || !self.spend(1, expression.span) {
            return Value::Null;
        }
        self.depth += 1;
        let value = self.evaluate_kind(&expression.kind, expression.span);
        self.depth -= 1;
        value
    }

    pub(super) fn evaluate_kind(&mut self, kind: &Kind, span: Span) -> Value {
        match kind {
            Kind::Null => Value::Null,
            Kind::Literal(literal, text) => self.literal(*literal, text, span),
            Kind::Template(parts)
                if let [Expression { kind: Kind::Literal(_, text), span: inside }] =
                    parts.as_slice() =>
            {
                self.steps += text.len() / 64;
                self.heap.add_scalar(Text::known(text, *inside).with_origin(span.into()))
            }
            Kind::Template(parts) => {
                let parts = self.evaluate_all(parts);
                self.concatenate(&parts, span)
            }
            Kind::Name(name) => self.look_up(name, span),
            Kind::Member(subject, name) => {
                let subject = self.evaluate(subject);
                self.member(subject, name, span)
            }
            Kind::Index(subject, index) => {
                let (subject, index) = (self.evaluate(subject), self.evaluate(index));
                self.index(subject, index, span)
            }
            Kind::Slice(parts) => {
                let [subject, start, end] = parts.each_ref().map(|part| self.evaluate(part));
                self.across(subject, span, |machine, subject| {
                    machine.slice(subject, start, end, span)
                })
            }
            Kind::List(elements) => {
                let slots = self.slots(elements);
                self.add_collection(Shape::List, slots, span)
            }
            Kind::Record(written_type, elements) => {
                self.record(written_type.as_deref(), elements, span)
            }
            Kind::Call(callee, arguments) => self.call(callee, arguments, span),
            Kind::Binary(Operator::Or, left, right) => self.first_set(left, right, span),
            Kind::Binary(Operator::And, left, right) => {
                self.branch(left, right, &Expression { span, kind: Kind::Null })
            }
            Kind::Binary(Operator::Equal, ..) | Kind::Not(_) => self.truth_value(kind, span),
            Kind::Binary(operator, left, right) => {
                let (left, right) = (
                    Slot::new(self.evaluate(left), left.span),
                    Slot::new(self.evaluate(right), right.span),
                );
                self.operate(*operator, &left, &right, span)
            }
            Kind::Function(function) => {
                let Self { frame, .. } = self;
                let closure = Closure {
                    function: function.clone(),
                    scope: frame.scope,
                    class: frame.class,
                    receiver: None,
                };
                self.add_closure(closure)
            }
            Kind::Class(class) => self.define_class(class),
            Kind::Import(module, name) => self.import(module, name.as_ref(), span),
            Kind::Other(parts) => {
                self.evaluate_all(parts);
                // What surrounds a `return` here is not understood, so it may not be taken.
                self.frame.flow = Flow::Running;
                self.computed(span, &[])
            }
            _ => self.execute(kind, span),
        }
    }

    fn execute(&mut self, kind: &Kind, span: Span) -> Value {
        match kind {
            Kind::If(parts) => return self.branch(&parts[0], &parts[1], &parts[2]),
            Kind::Block(parts) => return self.scoped(|machine| machine.sequence(parts)),
            Kind::Sequence(parts) => return self.sequence(parts),
            Kind::Deferred(parsed) => return self.deferred(parsed, span),
            Kind::Assign(assignment, target, value) => {
                return self.assign(*assignment, target, value);
            }
            Kind::Collect(empty, loops) => {
                let collection = self.evaluate(empty);
                let outer = self.frame.collector.replace(collection);
                self.in_new_scope(|machine| machine.evaluate(loops));
                self.frame.collector = outer;
                return collection;
            }
            Kind::Emit(element) => {
                let slots = self.slots(std::slice::from_ref(element));
                self.frame
                    .collector
                    .into_iter()
                    .for_each(|collection| self.add_slots(collection, slots.clone()));
            }
            Kind::For(parts) => self.for_each(&parts[0], &parts[1], &parts[2]),
            Kind::Loop(body) => self.loosely(|machine| machine.evaluate(body)),
            Kind::Try(body, handlers) => self.attempt(body, handlers),
            Kind::Return(value) => {
                let guard = self.guard.clone();
                let value = self.evaluate(value);
                if self.frame.flow == Flow::Running {
                    self.frame.returns.push(Choice { guard, value });
                    self.frame.flow = Flow::Returned;
                }
            }
            Kind::Leave => self.frame.flow = Flow::Left,
            Kind::Throw => self.frame.flow = Flow::Thrown,
            _ => return self.computed(span, &[]),
        }
        Value::Null
    }

    fn evaluate_all(&mut self, parts: &[Expression]) -> Vec<Value> {
        parts.iter().map(|part| self.evaluate(part)).collect()
    }

    fn sequence(&mut self, parts: &[Expression]) -> Value {
        let mut last = Value::Null;
        for (index, part) in parts.iter().enumerate() {
            if self.frame.flow != Flow::Running {
                break;
            }
            if index + 1 < parts.len() || self.program.language != Language::Rust {
                self.perform(part);
            } else {
                last = self.evaluate(part);
            }
        }
        last
    }

    fn deferred(&mut self, parsed: &OnceCell<Box<Expression>>, span: Span) -> Value {
        let body = parsed.get_or_init(|| {
            self.steps += span.range().len() / 16;
            let unknown = Expression { span, kind: Kind::Other(Vec::new()) };
            let body = parse::body(&self.module(), span);
            body.unwrap_or_else(|| Expression { span, kind: Kind::Return(unknown.into()) }).into()
        });
        self.evaluate(body)
    }

    pub(super) fn scoped(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.program.language == Language::Python { walk(self) } else { self.in_new_scope(walk) }
    }

    pub(super) fn literal(&mut self, literal: Literal, text: &str, span: Span) -> Value {
        self.steps += text.len() / 64;
        self.heap.add_scalar(Scalar { literal, ..Text::known(text, span).into() })
    }

    pub(super) fn string(&mut self, text: &str, span: Span) -> Value {
        self.literal(Literal::String, text, span)
    }

    pub(super) fn boolean(&mut self, holds: bool, span: Span) -> Value {
        self.literal(Literal::Boolean, if holds { "true" } else { "false" }, span)
    }

    pub(super) fn operate(
        &mut self,
        operator: Operator,
        left: &Slot,
        right: &Slot,
        span: Span,
    ) -> Value {
        let operands = [left.value, right.value];
        let choices = operands.map(|value| self.heap.choices(value, &self.guard)).concat();
        let has_shape =
            |shape| choices.iter().any(|choice| self.heap.shape(choice.value) == Some(shape));
        let is_text = |choice: &Choice| {
            self.heap.scalar(choice.value).is_some_and(|scalar| scalar.literal == Literal::String)
        };
        match operator {
            Operator::Percent if choices.first().is_some_and(is_text) => {
                let listed =
                    self.heap.object(right.value).filter(|object| object.shape != Shape::Opaque);
                let arguments =
                    listed.map_or_else(|| vec![right.clone()], |object| object.slots.clone());
                self.format(left.value, &arguments, '%', span)
            }
            Operator::Add if has_shape(Shape::List) => {
                self.combine(Shape::List, &[left.clone(), right.clone()], span)
            }
            Operator::Union if has_shape(Shape::Map) => {
                self.combine(Shape::Map, &[left.clone(), right.clone()], span)
            }
            Operator::Add if choices.iter().any(is_text) => self.concatenate(&operands, span),
            Operator::Divide if choices.iter().any(is_text) => self.join_path(&operands, span),
            _ => self.computed(span, &operands),
        }
    }
}
