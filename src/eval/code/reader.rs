//! Tracked values into trees and texts, each with the trail and conditions that lead to it.

use std::rc::Rc;

use indexmap::IndexSet;

use super::Trace;
use super::guard::Guard;
use super::heap::{Dependency, Object, Scalar, Shape, Slot, Value};
use super::interpreter::{truncated_part, with_trail};
use crate::model::{Origin, Span, Text, Unknown};
use crate::syntax::{Entry, Node, Value as NodeValue};

const SOURCE_STARTS: [&str; 5] = ["~/", "src=", "source=", "\"", "'"];
const MAX_DEPTH: usize = 24;
/// Values read for one use. Past it, or past the depth, the rest is unknown.
const MAX_VALUES: usize = 20_000;

/// What a library's names mean in the tree that is wanted.
pub trait Spelling {
    /// The key to write for one that the code uses.
    fn key(&self, _parent: &str, key: &str) -> String {
        key.to_owned()
    }

    /// The keys of the positional arguments of a call that builds a record.
    fn parameters(&self, name: &str) -> Option<&'static [&'static str]>;

    /// The value of a library's constant.
    fn constant(&self, name: &str) -> Option<&'static str>;

    /// Whether the value under this key is worth reading other files for.
    fn matters(&self, key: &str) -> bool;

    /// Whether the value under this key is a boolean.
    fn is_switch(&self, _key: &str) -> bool {
        false
    }
}

/// What another round must interpret to make the values that were read more precise.
#[derive(Clone, Default)]
pub struct Needs {
    /// Places in the functions whose callers are to be found, such as a parameter that was read.
    pub callers: IndexSet<Span>,
    pub(super) dependencies: IndexSet<Rc<Dependency>>,
}

/// One item of a flat list, with a text for each branch.
pub struct Item {
    pub values: Vec<Text>,
    /// An unknown that stands for any number of items.
    pub is_many: bool,
    /// A default that a caller may replace.
    pub is_replaceable: bool,
    pub guard: Guard,
}

pub struct Reader<'t> {
    trace: &'t Trace,
    spelling: &'t dyn Spelling,
    /// The use that the values are read for, with its note for the trail.
    destination: Option<(Span, &'static str)>,
    /// The path condition of that use. It is left out of the values' conditions.
    given: Guard,
    pub needs: Needs,
    /// Where the objects that were read are written.
    pub objects: Vec<Span>,
    /// Whether the value being read is worth another round.
    matters: bool,
    depth: usize,
    values: usize,
}

impl Item {
    fn new(values: Vec<Text>, is_many: bool, guard: &Guard) -> Self {
        Self { values, is_many, is_replaceable: false, guard: guard.clone() }
    }
}

impl Needs {
    pub fn add(&mut self, other: Needs) {
        self.callers.extend(other.callers);
        self.dependencies.extend(other.dependencies);
    }
}

impl<'t> Reader<'t> {
    pub fn new(
        trace: &'t Trace,
        spelling: &'t dyn Spelling,
        destination: Option<(Span, &'static str)>,
        given: Guard,
    ) -> Self {
        Self {
            trace,
            spelling,
            destination,
            given,
            needs: Needs::default(),
            objects: Vec::new(),
            matters: true,
            depth: 0,
            values: 0,
        }
    }

    /// One tree for each value that the slot may hold.
    pub fn nodes(&mut self, slot: &Slot) -> Vec<Node> {
        self.nodes_under("", slot)
    }

    /// The entries for a keyed or spread slot, or for a positional one under `name`.
    pub fn entries(&mut self, slot: &Slot, name: &str) -> Vec<Entry> {
        self.entries_under("", slot, name)
    }

    /// The items of a list, or a lone text as one item. Nested lists are flattened.
    pub fn items(&mut self, slot: &Slot) -> Vec<Item> {
        let mut items = Vec::new();
        let mut own = Item::new(Vec::new(), slot.is_spread(), &slot.guard);

        for choice in self.alternatives(slot) {
            match self.trace.object(choice.value) {
                Some(list) if is_list(list) && !slot.is_spread() && self.enter(list) => {
                    if list.shape == Shape::Opaque {
                        items.push(Item::new(vec![self.text(&choice)], true, &choice.guard));
                    }
                    for inner in list.slots.iter().filter(|inner| inner.is_positional()) {
                        items.extend(self.items(&inner.within(&choice.guard)));
                    }
                    self.depth -= 1;
                }
                _ => {
                    let scalar = self.trace.heap.scalar(choice.value);
                    own.is_replaceable |= scalar.and_then(Scalar::parameter).is_some();
                    own.values.push(self.text(&choice));
                }
            }
        }

        // The lost end of a truncated text may have held any number of items.
        let rest = own.values.iter().find_map(truncated_part);
        if !own.values.is_empty() {
            items.push(own);
        }
        items.extend(rest.map(|rest| Item::new(vec![rest], true, &slot.guard)));
        items
    }

    /// Where something at `span` is written, and the conditions under which `guard` holds.
    pub fn origin(&self, span: Span, guard: &Guard) -> Origin {
        self.with_conditions(span.into(), guard)
    }

    fn with_conditions(&self, mut origin: Origin, guard: &Guard) -> Origin {
        if let Some((span, note)) = self.destination {
            origin.add_step(span, note);
        }
        for &outcome in guard.without(&self.given).outcomes() {
            origin.add_condition(self.trace.condition(outcome));
        }
        origin
    }

    fn alternatives(&mut self, slot: &Slot) -> Vec<Slot> {
        if let Some(source) = slot.from {
            self.note_dependencies(self.trace.heap.dependencies(source));
        }

        let is_infeasible = slot.guard.excludes(&self.given) || slot.guard.excludes(&slot.guard);
        if is_infeasible || self.values > MAX_VALUES * 2 {
            return Vec::new();
        }

        let alternatives = self.trace.alternatives(&slot.within(&self.given));
        self.values += alternatives.len();
        alternatives
    }

    /// Whether there is room to read an object. If so, the depth is one more.
    fn enter(&mut self, object: &Object) -> bool {
        let has_room = self.depth < MAX_DEPTH && self.values < MAX_VALUES;
        if has_room {
            self.depth += 1;
            self.objects.push(object.span);
            self.note_dependencies(&object.dependencies);
        }
        has_room
    }

    fn note_dependencies(&mut self, dependencies: &[Rc<Dependency>]) {
        if self.matters {
            self.needs.dependencies.extend(dependencies.iter().cloned());
        }
    }

    fn text(&mut self, slot: &Slot) -> Text {
        let text = match slot.value {
            Value::Scalar(id) => {
                let scalar = &self.trace.heap.scalars[id];
                self.note_dependencies(&scalar.dependencies);
                if self.matters {
                    self.needs.callers.extend(scalar.parameter());
                }
                scalar.text.clone()
            }
            Value::Object(id) => self.object_text(&self.trace.heap.objects[id], slot.span),
            _ => Text::unknown("…", Unknown::Computed, slot.span),
        };
        if self.matters {
            self.needs.callers.extend(decisive_parameters(&text));
        }

        let origin = self.slot_origin(with_trail(slot.span, &[&text.origin]), slot);
        text.with_origin(origin)
    }

    fn object_text(&mut self, object: &Object, span: Span) -> Text {
        if let Some(constant) = self.spelling.constant(object.type_name()) {
            return Text::known(constant, span);
        }
        if object.shape == Shape::Opaque || object.call.is_some() {
            self.note_dependencies(&object.dependencies);
            return object.as_unknown();
        }

        let written = if self.depth >= MAX_DEPTH || self.values >= MAX_VALUES {
            format!("more than the limit of {MAX_VALUES} values or {MAX_DEPTH} levels")
        } else {
            "…".to_owned()
        };
        Text::unknown(written, Unknown::Computed, span)
    }

    fn slot_origin(&self, mut origin: Origin, slot: &Slot) -> Origin {
        for span in slot.moves.iter().take(3) {
            origin.add_step(*span, "it is added here");
        }
        self.with_conditions(origin, &slot.guard)
    }

    fn nodes_under(&mut self, key: &str, slot: &Slot) -> Vec<Node> {
        let mut nodes = Vec::new();
        for choice in self.alternatives(slot) {
            let collection = match self.trace.object(choice.value) {
                Some(object) if !slot.is_spread() => self.collection(key, object, &choice),
                _ => None,
            };
            nodes.push(collection.unwrap_or_else(|| self.text(&choice).into()));
        }
        nodes
    }

    /// Returns `None` for an object of which nothing is known.
    fn collection(&mut self, key: &str, object: &'t Object, slot: &Slot) -> Option<Node> {
        let arguments = self.constructor_arguments(object);
        if (object.is_blank() && arguments.is_none()) || !self.enter(object) {
            return None;
        }

        let origin = self.slot_origin(object.span.into(), slot);
        let nested = |inner: &Slot| Slot {
            moves: [inner.moves.as_slice(), &slot.moves].concat(),
            ..inner.within(&slot.guard)
        };
        let is_unknown = object.shape == Shape::Opaque && arguments.is_none();
        let rest = is_unknown.then(|| self.text(slot));

        let value = if object.shape == Shape::List
            || (is_unknown && object.slots.iter().all(Slot::is_positional))
        {
            let items = object.slots.iter().flat_map(|inner| self.nodes_under(key, &nested(inner)));
            NodeValue::List(rest.map(Node::from).into_iter().chain(items).collect(), origin)
        } else {
            let mut entries: Vec<Entry> = rest.into_iter().map(spread_entry).collect();
            let own = object.slots.iter().map(|inner| (inner, ""));
            for (inner, name) in arguments.into_iter().flatten().chain(own) {
                entries.extend(self.entries_under(key, &nested(inner), name));
            }
            NodeValue::Map(entries, origin)
        };

        self.depth -= 1;
        Some(value.into())
    }

    /// For the result of a known constructor, its arguments, with a key for each positional one.
    fn constructor_arguments(&self, object: &Object) -> Option<Vec<(&'t Slot, &'static str)>> {
        let call = &self.trace.calls[object.call?];
        let names = self.spelling.parameters(call.name())?;
        let mut arguments: Vec<_> = call.positional().zip(names.iter().copied()).collect();

        // A record already has the keywords as its entries.
        if object.shape == Shape::Opaque {
            let keywords = call.arguments.iter().filter(|slot| !slot.is_positional());
            arguments.extend(keywords.map(|slot| (slot, "")));
        }
        Some(arguments)
    }

    fn entries_under(&mut self, parent: &str, slot: &Slot, name: &str) -> Vec<Entry> {
        if slot.is_spread() {
            let choices = self.alternatives(slot);
            return choices.iter().map(|choice| spread_entry(self.text(choice))).collect();
        }

        let mut entries = Vec::new();
        for (key, guard) in self.keys(slot, name) {
            let key = self.respelt(parent, key);
            let mattered = self.matters;
            self.matters &= self.spelling.matters(key.as_str());

            let values = if self.spelling.is_switch(key.as_str()) && self.trace.is_tested(slot) {
                vec![Text::known("true", self.origin(slot.span, &guard)).into()]
            } else {
                self.nodes_under(key.as_str(), &Slot { guard, ..slot.clone() })
            };

            self.matters = mattered;
            entries.extend(values.into_iter().map(|value| Entry { key: key.clone(), value }));
        }
        entries
    }

    /// Each key that a slot may have, with its guard. A positional slot gets the key `name`.
    fn keys(&mut self, slot: &Slot, name: &str) -> Vec<(Text, Guard)> {
        let Some((value, span)) = slot.key else {
            let key = Text::known(name, self.origin(slot.span, &slot.guard));
            return vec![(key, slot.guard.clone())];
        };

        let choices = self.alternatives(&Slot { value, span, ..slot.clone() });
        choices.into_iter().map(|choice| (self.text(&choice), choice.guard)).collect()
    }

    fn respelt(&self, parent: &str, key: Text) -> Text {
        match key.value().map(|own| self.spelling.key(parent, own)) {
            Some(spelt) if spelt != key.as_str() => Text::known(spelt, key.origin),
            _ => key,
        }
    }
}

/// A list, or an unknown to which items have been added.
fn is_list(object: &Object) -> bool {
    object.shape != Shape::Map && !object.is_blank()
}

/// An unknown key with an unknown value, which stands for any number of entries.
fn spread_entry(unknown: Text) -> Entry {
    let why = unknown.first_unknown().unwrap_or(Unknown::Computed);
    let key = Text::unknown(unknown.as_str(), why, unknown.origin.clone());
    Entry { value: key.clone().into(), key }
}

/// Where the parts are written that a caller chooses, if they start a value or a host path.
fn decisive_parameters(text: &Text) -> impl Iterator<Item = Span> {
    let mut end = 0;
    text.parts().filter_map(move |(part, span, why)| {
        let start = end;
        end = start + part.len();
        let is_decisive = || {
            let word = text.as_str()[..start].rsplit(' ').next().unwrap_or_default();
            word.is_empty()
                || (word.starts_with('-') && word.ends_with('='))
                || SOURCE_STARTS.iter().any(|start| word.ends_with(start))
        };
        (why == Some(Unknown::Caller) && is_decisive()).then_some(span)
    })
}
