//! Tracked values into trees and texts, each with the trail and conditions that lead to it.

use std::rc::Rc;

use indexmap::IndexSet;

use super::guard::Guard;
use super::heap::{Dependency, Object, Shape, Slot, Value};
use super::interpreter::{truncated_part, with_trail};
use super::{Run, Trace};
use crate::knowledge::sightings::{REQUESTS, has_word};
use crate::model::{Condition, FileId, Origin, Span, Text, Unknown};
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
    pub(super) callers: IndexSet<CallerRequest>,
    pub(super) dependencies: IndexSet<Rc<Dependency>>,
    /// The dependencies that may change a collection that was read. No unknown shows their absence.
    borrowers: IndexSet<Rc<Dependency>>,
}

/// Asks for the callers of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallerRequest {
    /// A place in the function, such as the parameter that was read.
    pub span: Span,
    /// How many members deep in that parameter the value lies.
    pub depth: usize,
}

/// A value that is empty unless a caller sets it.
pub struct OptionalValue {
    /// Where it is used.
    pub span: Span,
    /// Nothing for a field of a settings object, which the program's users fill in.
    pub parameter: Option<Span>,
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
    /// Where the objects that were read are written, and the keys of their entries.
    pub visited: Vec<Span>,
    /// Where values were read that are empty unless a caller sets them.
    pub optional: Vec<OptionalValue>,
    /// The files in which anything that was read is written.
    pub files: IndexSet<FileId>,
    /// Whether the value being read is worth another round.
    matters: bool,
    depth: usize,
    values: usize,
}

impl CallerRequest {
    fn new(span: Span, written: &str) -> Self {
        Self { span, depth: written.matches('.').count() }
    }
}

impl Item {
    pub fn new(values: Vec<Text>, is_many: bool, guard: &Guard) -> Self {
        Self { values, is_many, is_replaceable: false, guard: guard.clone() }
    }
}

impl Needs {
    /// Asks for the code that uses what a run's function returns or changes.
    pub fn add_callers_of(&mut self, run: &Run) {
        let span = Span { end: run.returned.span.start, ..run.returned.span };
        self.callers.insert(CallerRequest { span, depth: 1 });
    }

    pub fn add(&mut self, other: Needs) {
        self.callers.extend(other.callers);
        self.dependencies.extend(other.dependencies);
        self.borrowers.extend(other.borrowers);
    }

    /// The part that could add to what was read without showing as an unknown in it.
    #[must_use]
    pub fn unseen_changes(&self) -> Self {
        Self { dependencies: self.borrowers.clone(), ..Self::default() }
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
            visited: Vec::new(),
            optional: Vec::new(),
            files: destination.iter().map(|(span, _)| span.file).collect(),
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
                    own.is_replaceable |=
                        self.trace.heap.overriding_parameter(choice.value).is_some();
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
            self.note_object(&self.trace.heap.objects[source]);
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
            self.visited.push(object.span);
            self.files.insert(object.span.file);
            self.note_object(object);
        }
        has_room
    }

    /// Notes what may yet change a collection, or take its place.
    fn note_object(&mut self, object: &Object) {
        if !self.matters {
            return;
        }

        self.note_dependencies(&object.dependencies);
        if object.shape != Shape::Opaque {
            self.needs.borrowers.extend(object.dependencies.iter().cloned());
        }
        if let Some(setting) = object.overridden_by.map(|id| &self.trace.heap.objects[id])
            && setting.open == Some(Unknown::Caller)
        {
            self.needs.callers.insert(CallerRequest::new(setting.span, &setting.written));
        }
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

                scalar.text.clone()
            }
            Value::Object(id) => self.object_text(&self.trace.heap.objects[id], slot.span),
            _ => Text::unknown("…", Unknown::Computed, slot.span),
        };
        if self.matters {
            let setting = self.trace.heap.overriding_parameter(slot.value);
            self.needs
                .callers
                .extend(setting.map(|setting| CallerRequest::new(setting.span, &setting.written)));
            self.needs.callers.extend(decisive_parameters(&text));
        }
        self.files.insert(slot.span.file);
        self.files.extend(text.parts().map(|(_, span, _)| span.file));
        if !slot.guard.is_empty() && is_setting(&text) {
            self.optional.push(OptionalValue { span: slot.span, parameter: None });
        } else if let parameter @ Some(_) = self.trace.optional_parameter(&text) {
            self.optional.push(OptionalValue { span: slot.span, parameter });
        }

        let origin = self.slot_origin(with_trail(slot.span, &[&text.origin]), slot);
        text.with_origin(origin)
    }

    fn object_text(&mut self, object: &Object, span: Span) -> Text {
        if let Some(constant) = self.spelling.constant(object.type_name()) {
            return Text::known(constant, span);
        }
        if object.shape == Shape::Opaque || object.call.is_some() || !object.dependencies.is_empty()
        {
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

            let slot = Slot { guard, ..slot.clone() };
            let values = if self.spelling.is_switch(key.as_str()) {
                self.switch(&slot)
            } else {
                self.nodes_under(key.as_str(), &slot)
            };

            self.matters = mattered;
            entries.extend(values.into_iter().map(|value| Entry { key: key.clone(), value }));
        }
        entries
    }

    /// The values of a boolean. A default of `false` is no certainty.
    fn switch(&mut self, slot: &Slot) -> Vec<Node> {
        if self.trace.is_tested(slot) {
            return vec![Text::known("true", self.origin(slot.span, &slot.guard)).into()];
        }

        let heap = &self.trace.heap;
        let mut values = Vec::new();
        for choice in self.alternatives(slot) {
            let text = self.text(&choice);
            let setting = match heap.scalar(choice.value).and_then(|scalar| scalar.overridden_by) {
                Some(id) if text.as_str() == "false" => &heap.objects[id],
                _ => {
                    values.push(text.into());
                    continue;
                }
            };

            // A parameter is for callers to set, and those are searched for. A setting is for
            // users.
            let mut origin = text.origin;
            values.push(if setting.is_parameter {
                self.optional
                    .push(OptionalValue { span: slot.span, parameter: Some(setting.span) });
                Text::unknown(setting.written.as_str(), Unknown::Caller, origin).into()
            } else {
                origin.add_condition(&Condition {
                    span: slot.span,
                    text: format!("`{}` is set", setting.written),
                });
                Text::known("true", origin).into()
            });
        }
        values
    }

    /// Each key that a slot may have, with its guard. A positional slot gets the key `name`.
    fn keys(&mut self, slot: &Slot, name: &str) -> Vec<(Text, Guard)> {
        let Some((value, span)) = slot.key else {
            let key = Text::known(name, self.origin(slot.span, &slot.guard));
            return vec![(key, slot.guard.clone())];
        };

        self.visited.push(span);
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
fn decisive_parameters(text: &Text) -> impl Iterator<Item = CallerRequest> {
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
        (why == Some(Unknown::Caller) && is_decisive()).then(|| CallerRequest::new(span, part))
    })
}

/// Whether all of it is a field of something that a caller hands in, such as `config.extra_args`.
fn is_setting(text: &Text) -> bool {
    let path = text.as_str().trim_start_matches('{');
    let path = ["self.", "this."].iter().find_map(|own| path.strip_prefix(own)).unwrap_or(path);
    text.parts().all(|(.., why)| why == Some(Unknown::Caller))
        && path.contains('.')
        && !path.contains('(')
        && !has_word(path, REQUESTS)
}
