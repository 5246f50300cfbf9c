//! Lists and maps: building, changing and taking them apart.

use super::Machine;
use super::strings::moved_to;
use crate::eval::code::form::{Element, Expression, Literal, Spread};
use crate::eval::code::heap::{Object, Shape, Slot, Value};
use crate::model::{Span, Unknown};

/// Items in one collection. Past it, one unknown stands for the rest.
const MAX_ITEMS: usize = 4096;
const MAX_MOVES: usize = 4;

impl Machine<'_, '_> {
    /// Evaluates the items, entries or arguments as written, with what is spread taken apart.
    pub(super) fn slots(&mut self, elements: &[Element]) -> Vec<Slot> {
        let mut slots = Vec::new();
        for element in elements {
            let key = element.key.as_ref().map(|key| (self.evaluate(key), key.span));
            let slot = Slot { key, ..Slot::new(self.evaluate(&element.value), element.value.span) };
            let added = match element.spread {
                Some(Spread::Items) => self.spread(Shape::List, &slot),
                Some(Spread::Entries) => self.spread(Shape::Map, &slot),
                None => vec![slot],
            };
            added.into_iter().for_each(|slot| self.place(&mut slots, slot));
        }
        slots
    }

    pub(super) fn record(
        &mut self,
        written_type: Option<&Expression>,
        elements: &[Element],
        span: Span,
    ) -> Value {
        let named = written_type.map(|written| self.evaluate(written));
        let mut record = Object { slots: self.slots(elements), ..Object::new(Shape::Map, span) };
        if let Some(named) = named {
            self.give_type(&mut record, named);
        }
        self.add_object(record)
    }

    pub(super) fn give_type(&self, object: &mut Object, named: Value) {
        if let Value::Class(class) = named {
            (object.class, object.path) = (Some(class), self.classes[class].class.name.to_string());
        } else if let Some(hidden) = self.heap.object(named) {
            object.path.clone_from(&hidden.path);
            object.imports.clone_from(&hidden.imports);
        }
    }

    /// The slots that `slot` contributes when it is spread into a list or a map.
    pub(super) fn spread(&mut self, shape: Shape, slot: &Slot) -> Vec<Slot> {
        let spread = Some(if shape == Shape::List { Spread::Items } else { Spread::Entries });
        let mut slots = Vec::new();
        for choice in self.heap.choices(slot.value, &self.guard) {
            let unknown =
                Slot { key: None, value: choice.value, spread, ..slot.within(&choice.guard) };
            if shape == Shape::Map {
                slots.extend(
                    self.unset_fields(choice.value)
                        .iter()
                        .map(|field| field.within(&unknown.guard)),
                );
            }
            let Some(object) = self.heap.object(choice.value) else {
                slots.extend(matches!(choice.value, Value::Scalar(_)).then_some(unknown));
                continue;
            };
            let is_pending = !object.imports.is_empty() && object.shape != Shape::Opaque;
            if object.open.is_some() {
                slots.push(unknown.clone());
            }
            for own in object.slots.iter().filter(|own| !own.guard.excludes(&self.guard)) {
                let mut own = own.within(&unknown.guard);
                if let (Shape::List, Some((key, span))) = (shape, own.key) {
                    own = Slot { key: None, value: key, span, ..own };
                }
                if !slot.span.contains(own.span)
                    && own.moves.len() < MAX_MOVES
                    && slot.span != object.span
                {
                    own.moves.push(slot.span);
                }
                own.from = own.from.or(is_pending.then_some(choice.value));
                slots.push(own);
            }
        }
        if self.spend(slots.len(), slot.span) { slots } else { Vec::new() }
    }

    pub(super) fn combine(&mut self, shape: Shape, parts: &[Slot], span: Span) -> Value {
        let mut slots = Vec::new();
        for part in parts {
            self.spread(shape, part).into_iter().for_each(|slot| self.place(&mut slots, slot));
        }
        self.add_collection(shape, slots, span)
    }

    /// A collection that can be changed without changing the one in `slot`.
    pub(super) fn copy(&mut self, shape: Shape, slot: &Slot) -> Value {
        match self.heap.object(slot.value).filter(|object| object.shape != Shape::Opaque) {
            Some(object) => self.add_object(object.clone()),
            None => self.combine(shape, std::slice::from_ref(slot), slot.span),
        }
    }

    /// Adds to the end, taking out the entry that a new one replaces.
    fn place(&mut self, slots: &mut Vec<Slot>, slot: Slot) {
        if let Some(key) = self.heap.key(&slot) {
            self.steps += slots.len() / 16;
            slots.retain_mut(|old| {
                self.heap.key(old) != Some(key) || old.guard.survives(&slot.guard)
            });
        }
        if slots.len() < MAX_ITEMS {
            slots.push(slot);
        } else if slots.len() == MAX_ITEMS {
            let written = format!("options past the limit of {MAX_ITEMS} items");
            let rest = self.add_object(Object {
                is_named: true,
                ..Object::opaque(written, Unknown::Computed, slot.span)
            });
            let spread = Some(if slot.key.is_some() { Spread::Entries } else { Spread::Items });
            slots.push(Slot { spread, ..Slot::new(rest, slot.span) });
        }
    }

    /// Changes the slots of each object that `subject` may be. `change` gets the slots to add, under
    /// the branches that lead here.
    fn change(
        &mut self,
        subject: Value,
        added: &[Slot],
        mut change: impl FnMut(&mut Self, &mut Vec<Slot>, Vec<Slot>),
    ) {
        for choice in self.heap.choices(subject, &self.guard) {
            let Some(object) = self.heap.object_mut(choice.value) else {
                continue;
            };
            let (guard, span) = (self.guard.without(&object.born), object.span);
            let mut slots = std::mem::take(&mut object.slots);
            if self.spend(added.len() * (1 + guard.0.len() / 8), span) {
                change(self, &mut slots, added.iter().map(|slot| slot.within(&guard)).collect());
            }
            self.heap
                .object_mut(choice.value)
                .into_iter()
                .for_each(|object| object.slots = std::mem::take(&mut slots));
        }
    }

    pub(super) fn add_slots(&mut self, subject: Value, added: Vec<Slot>) {
        let is_list = self.heap.shape(subject) == Some(Shape::List);
        self.change(subject, &added, |machine, slots, added| {
            for slot in added {
                let slot = machine.at_loop_item(subject, slot);
                let index = slot
                    .key
                    .and_then(|(key, _)| machine.heap.number(key))
                    .and_then(|at| usize::try_from(at).ok());
                match (is_list, index.filter(|at| *at < slots.len())) {
                    (true, Some(at)) if slot.guard.is_empty() => {
                        slots[at] = Slot { key: None, ..slot }
                    }
                    (true, _) => machine.place(slots, Slot { key: None, ..slot }),
                    (false, _) => machine.place(slots, slot),
                }
            }
        });
    }

    /// Where the position is not known, the items go after the first two, as options after a verb.
    pub(super) fn insert(
        &mut self,
        list: Value,
        position: Option<isize>,
        added: &[Slot],
        span: Span,
    ) {
        self.change(list, added, |machine, slots, added| {
            let at =
                position.map_or(2, |position| absolute(position, slots.len())).min(slots.len());
            if machine.spend(slots.len() / 16, span) {
                slots.splice(at..at, added);
            }
        });
    }

    /// Takes an entry out of a map.
    pub(super) fn remove(&mut self, map: Value, key: &str) {
        let guard = self.guard.clone();
        self.change(map, &[], |machine, slots, _| {
            slots
                .retain_mut(|old| machine.heap.key(old) != Some(key) || old.guard.survives(&guard));
        });
    }

    /// What iterating gives: a list's items or a map's keys.
    pub(super) fn items(&mut self, collection: Value, span: Span) -> Vec<Slot> {
        let mut items = self.spread(Shape::List, &Slot::new(collection, span));
        items.iter_mut().for_each(|item| item.moves.clear());
        items
    }

    /// The value in a slot, which remembers the slot as a place that it passed.
    pub(super) fn taken_from(&mut self, slot: &Slot) -> Value {
        self.across(slot.value, slot.span, |machine, value| match machine.heap.scalar(value) {
            Some(scalar) if !slot.span.contains(scalar.text.origin.span) => {
                let mut scalar = scalar.clone();
                let origin = moved_to(slot.span, &[&scalar.text.origin]);
                scalar.text = scalar.text.with_origin(origin);
                machine.heap.add_scalar(scalar)
            }
            _ => value,
        })
    }

    /// The item at a position, if no branch or unknown can shift it.
    pub(super) fn item_at(&mut self, list: Value, position: isize) -> Option<Value> {
        let slots = &self.heap.object(list)?.slots;
        let at = absolute(position, slots.len());
        let passed = if position < 0 { slots.get(at..)? } else { slots.get(..=at)? };
        self.steps += passed.len() / 16;
        let slot = slots
            .get(at)
            .filter(|_| passed.iter().all(|slot| slot.spread.is_none() && slot.guard.is_empty()))?
            .clone();
        Some(self.taken_from(&slot))
    }

    pub(super) fn unknown_item(&mut self, collection: Value, span: Span) -> Value {
        let (written, why) = match (self.heap.object(collection), self.heap.scalar(collection)) {
            (Some(object), _) => (object.written.trim_end_matches("[…]"), object.open),
            (_, scalar) => ("", scalar.and_then(|scalar| scalar.text.first_unknown())),
        };
        let parameter = self.heap.object(collection).filter(|_| why == Some(Unknown::Caller));
        let span = parameter.map_or(span, |parameter| parameter.span);
        let item = Object::opaque(format!("{written}[…]"), why.unwrap_or(Unknown::Computed), span);
        let is_named = self.heap.object(collection).is_some_and(|object| object.is_named);
        self.add_object(Object { is_named, imports: self.imports_of(collection), ..item })
    }

    /// Each entry of a map, or index and item of a list, as a list of two.
    pub(super) fn pairs(&mut self, collection: Value, span: Span) -> Value {
        let mut pairs = self.spread(Shape::Map, &Slot::new(collection, span));
        for (index, pair) in pairs.iter_mut().enumerate() {
            pair.moves.clear();
            if pair.spread.is_some() {
                pair.spread = Some(Spread::Items);
                continue;
            }
            let number = || (self.literal(Literal::Number, &index.to_string(), span), span);
            let (key, key_span) = pair.key.take().unwrap_or_else(number);
            let both = vec![Slot::new(key, key_span), Slot::new(pair.value, pair.span)];
            pair.value = self.add_collection(Shape::List, both, pair.span);
        }
        self.add_collection(Shape::List, pairs, span)
    }

    /// The reverse of [`Self::pairs`]. A map is taken as it is.
    pub(super) fn entries_of(&mut self, slot: &Slot) -> Vec<Slot> {
        let mut entries = self.spread(Shape::Map, slot);
        for entry in entries.iter_mut().filter(|entry| entry.key.is_none()) {
            match self.heap.object(entry.value).map(|pair| pair.slots.as_slice()) {
                Some([key, value]) if entry.spread.is_none() => {
                    *entry =
                        Slot { key: Some((key.value, key.span)), ..value.within(&entry.guard) };
                }
                _ => entry.spread = Some(Spread::Entries),
            }
        }
        entries
    }

    pub(super) fn slice(&mut self, subject: Value, start: Value, end: Value, span: Span) -> Value {
        let range = |length: usize| {
            let bound = |value: Value, default: usize| match value {
                Value::Null => Some(default),
                _ => Some(absolute(self.heap.number(value)?, length).min(length)),
            };
            Some(bound(start, 0)?..bound(end, length)?)
        };
        if let Some(list) = self.heap.object(subject).filter(|object| object.shape == Shape::List) {
            let slots = range(list.slots.len())
                .and_then(|range| list.slots.get(range))
                .unwrap_or(&list.slots)
                .to_vec();
            return self.add_collection(Shape::List, slots, span);
        }
        let known = self.heap.scalar(subject).filter(|scalar| scalar.text.is_known());
        match known.and_then(|scalar| Some(scalar.text.slice(range(scalar.text.len())?))) {
            Some(text) => self.with_text(subject, text),
            None => self.computed(span, &[subject]),
        }
    }
}

/// A position that may count from the end.
fn absolute(position: isize, length: usize) -> usize {
    usize::try_from(position).unwrap_or_else(|_| length.saturating_add_signed(position))
}
