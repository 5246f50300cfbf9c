//! Loops over collections, and where the options that they make are placed.

use super::Machine;
use crate::eval::code::form::{Assignment, Expression};
use crate::eval::code::heap::{Shape, Slot, Value};
use crate::eval::code::trace::Wording;
use crate::model::Span;

/// One pass through a loop.
pub(super) struct Turn {
    pub item: Value,
    /// Where the item is written, if it is in sight.
    place: Option<Span>,
    /// How many objects there were before the loop.
    older_objects: usize,
}

impl Machine<'_, '_> {
    pub(super) fn for_each(
        &mut self,
        pattern: &Expression,
        collection: &Expression,
        body: &Expression,
    ) {
        let subject = self.evaluate(collection);
        self.iterate(subject, collection.span, |machine, item| {
            machine.scoped(|machine| {
                machine.bind(Assignment::Declare, pattern, item);
                machine.evaluate(body)
            });
        });
    }

    /// Visits each item, and one unknown item for any that are not in sight.
    pub(super) fn iterate(
        &mut self,
        collection: Value,
        span: Span,
        mut visit: impl FnMut(&mut Self, Value),
    ) {
        let older_objects = self.heap.objects.len();
        for slot in self.items(collection, span) {
            if slot.guard.excludes(&self.guard) || !self.spend(1, span) {
                continue;
            }
            let (item, guard) = match slot.spread {
                Some(_) => (
                    self.unknown_item(slot.value, span),
                    slot.guard.and(&self.new_test(span, Wording::HasItems).into()),
                ),
                None => (self.taken_from(&slot), slot.guard),
            };
            self.turns.push(Turn {
                item,
                place: slot.spread.is_none().then_some(slot.span),
                older_objects,
            });
            self.under(&guard, |machine| machine.loosely(|machine| visit(machine, item)));
            self.turns.pop();
        }
    }

    /// A loop that turns each item of a list into an option is the same for all, so the option's
    /// place is that of the item. If the items are out of sight, it is the loop's rather than a helper's.
    pub(super) fn at_loop_item(&self, collection: Value, mut slot: Slot) -> Slot {
        let Value::Object(index) = collection else {
            return slot;
        };
        let turns = || self.turns.iter().rev().filter(|turn| index < turn.older_objects);
        let Some(innermost) = turns().next() else {
            return slot;
        };
        let (value, span) = slot
            .key
            .filter(|(key, _)| self.heap.number(*key).is_none())
            .unwrap_or((slot.value, slot.span));
        let mut choices = self.heap.choices(value, &self.guard).into_iter();
        let text =
            choices.find_map(|choice| self.heap.scalar(choice.value)).map(|scalar| &scalar.text);
        let origins = text.iter().map(|text| &text.origin);
        let hops = origins.flat_map(|origin| {
            std::iter::once(origin.span).chain(origin.trail().iter().map(|step| step.span))
        });
        let passed = turns().find_map(|turn| {
            hops.clone().find(|hop| turn.place.is_some_and(|place| place.contains(*hop)))
        });
        // An unknown leaves no trail, and is taken to come from the item. So is a tuple that is built anew.
        let is_untraced =
            text.map_or(self.heap.shape(value) == Some(Shape::List), |text| !text.is_known());
        match passed.or(innermost.place.filter(|_| is_untraced)) {
            Some(place) if !place.contains(span) => {
                slot.moves.insert(0, span);
                (slot.key, slot.span) = (slot.key.map(|(key, _)| (key, place)), place);
            }
            None if is_untraced && let Some(call) = slot.moves.pop() => {
                slot.moves.insert(0, std::mem::replace(&mut slot.span, call));
            }
            _ => {}
        }
        slot
    }
}
