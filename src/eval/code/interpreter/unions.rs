//! Values that differ between branches.

use super::{Interpreter, strings};
use crate::eval::code::heap::{Choice, Choices, Object, Value};
use crate::model::{Span, Unknown};

/// The members of one union. An unknown stands for any more.
const MAX_CHOICES: usize = 64;
/// How many members are compared with each other before the union is cut down to size.
const MAX_CANDIDATES: usize = MAX_CHOICES * 16;

impl Interpreter<'_, '_> {
    /// The values that `value` may have on the current path.
    pub(super) fn choices(&self, value: Value) -> Choices {
        self.heap.choices(value, &self.guard)
    }

    /// Joins choices into one value. Nested unions are flattened, and equal members are merged.
    pub(super) fn union(&mut self, choices: impl Into<Choices>, span: Span) -> Value {
        let choices = choices.into();
        if let [only] = choices.as_slice()
            && !matches!(only.value, Value::Union(_))
        {
            return only.value;
        }

        let mut members = self.flatten(choices);
        if members.len() > strings::MAX_EXACT_VARIANTS {
            let texts: Vec<_> = members.iter().map(|choice| self.heap.text(choice.value)).collect();
            let kept = strings::representatives(&texts);
            members = kept.into_iter().map(|at| members[at].clone()).collect();
        }

        if members.len() > MAX_CHOICES {
            members.truncate(MAX_CHOICES - 1);
            let written = format!("more than the limit of {MAX_CHOICES} alternatives");
            members.push(self.add_object(Object::opaque(written, Unknown::Computed, span)).into());
        }

        match members.as_slice() {
            [] => Value::Null,
            [only] => only.value,
            _ => Value::Union(self.heap.unions.add(members.into_vec())),
        }
    }

    fn flatten(&self, choices: Choices) -> Choices {
        let mut flat = Choices::new();
        for outer in choices {
            for inner in self.heap.choices(outer.value, &outer.guard) {
                let guard = outer.guard.and(&inner.guard);
                self.budget.charge(1 + (flat.len() + guard.outcomes().len()) / 8);

                match flat.iter().position(|known| self.is_same(known.value, inner.value)) {
                    Some(at) => flat[at].guard = flat[at].guard.common(&guard),
                    None if flat.len() > MAX_CANDIDATES => {}
                    None => flat.push(Choice { guard, value: inner.value }),
                }
            }
        }
        flat
    }

    /// Equal strings from different places stay apart, since a finding points at each.
    fn is_same(&self, one: Value, other: Value) -> bool {
        if one == other {
            return true;
        }
        let (Some(one), Some(other)) = (self.heap.scalar(one), self.heap.scalar(other)) else {
            return false;
        };

        let is_same_unknown = !one.text.is_known() && one.dependencies == other.dependencies;
        let is_same_place = one.text.origin.span == other.text.origin.span;
        (is_same_unknown || is_same_place) && strings::have_same_shape(&one.text, &other.text)
    }

    /// Applies `operation` to each value that `value` may have, under that value's guard.
    pub(super) fn map_choices(
        &mut self,
        value: Value,
        span: Span,
        mut operation: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        if !matches!(value, Value::Union(_)) {
            return operation(self, value);
        }

        let mut results = self.choices(value);
        for choice in &mut results {
            choice.value = if choice.value != Value::Null && self.spend(1, span) {
                self.under(&choice.guard, |this| operation(this, choice.value))
            } else {
                Value::Null
            };
        }
        self.union(results, span)
    }
}
