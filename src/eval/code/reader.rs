//! Tracked values into trees and texts, each with the trail and conditions that lead to it.

use std::rc::Rc;

use indexmap::IndexSet;

use super::Trace;
use super::guard::Guard;
use super::heap::{Import, Object, Shape, Slot};
use super::machine::{cut_off_part, moved_to};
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
}

/// What reading found to be missing.
#[derive(Clone, Default)]
pub struct Needs {
    /// The parameters, or other places in functions, at which a caller has a say in what was read.
    pub callers: IndexSet<Span>,
    pub(super) imports: IndexSet<Rc<Import>>,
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
    /// The branches that lead to that use, which go without saying.
    given: Guard,
    pub needs: Needs,
    /// Where the objects that were read are written.
    pub objects: Vec<Span>,
    matters: bool,
    depth: usize,
    values: usize,
}

impl Needs {
    pub fn add(&mut self, other: Needs) {
        self.callers.extend(other.callers);
        self.imports.extend(other.imports);
    }
}

impl<'t> Reader<'t> {
    pub fn new(
        trace: &'t Trace,
        spelling: &'t dyn Spelling,
        destination: Option<(Span, &'static str)>,
        given: Guard,
    ) -> Self {
        let (needs, objects) = (Needs::default(), Vec::new());
        Self {
            trace,
            spelling,
            destination,
            given,
            needs,
            objects,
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

    /// The items of a list, or a lone text as one item.
    pub fn items(&mut self, slot: &Slot) -> Vec<Item> {
        let (mut items, mut values, mut is_replaceable) = (Vec::new(), Vec::new(), false);
        for choice in self.alternatives(slot) {
            let object =
                self.trace.object(choice.value).filter(|object| object.shape != Shape::Map);
            if let Some(object) =
                object.filter(|object| object.shape == Shape::List || !object.slots.is_empty())
                && slot.spread.is_none()
                && self.enter(object)
            {
                if object.shape == Shape::Opaque {
                    items.push(Item {
                        values: vec![self.text(&choice)],
                        is_many: true,
                        is_replaceable,
                        guard: choice.guard.clone(),
                    });
                }
                for own in object.slots.iter().filter(|own| own.is_positional()) {
                    items.extend(self.items(&own.within(&choice.guard)));
                }
                self.depth -= 1;
                continue;
            }
            is_replaceable |= self
                .trace
                .heap
                .scalar(choice.value)
                .is_some_and(|scalar| scalar.parameter().is_some());
            values.push(self.text(&choice));
        }
        // What was cut off a text may have been any option.
        let rest = values.iter().find_map(cut_off_part);
        if !values.is_empty() {
            items.push(Item {
                values,
                is_many: slot.spread.is_some(),
                is_replaceable,
                guard: slot.guard.clone(),
            });
        }
        items.extend(rest.map(|rest| Item {
            values: vec![rest],
            is_many: true,
            is_replaceable,
            guard: slot.guard.clone(),
        }));
        items
    }

    /// Where something at `span` is written, and the conditions under which `guard` holds.
    pub fn origin(&self, span: Span, guard: &Guard) -> Origin {
        self.completed(span.into(), guard)
    }

    fn completed(&self, mut origin: Origin, guard: &Guard) -> Origin {
        if let Some((span, note)) = self.destination {
            origin.add_step(span, note);
        }
        for outcome in guard.without(&self.given).0 {
            origin.add_condition(self.trace.condition(outcome));
        }
        origin
    }

    fn alternatives(&mut self, slot: &Slot) -> Vec<Slot> {
        self.note_imports(
            slot.from.and_then(|from| self.trace.object(from)).map_or(&[], |from| &from.imports),
        );
        if slot.guard.excludes(&self.given)
            || slot.guard.excludes(&slot.guard)
            || self.values > MAX_VALUES * 2
        {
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
            self.note_imports(&object.imports);
        }
        has_room
    }

    fn note_imports(&mut self, imports: &[Rc<Import>]) {
        if self.matters {
            self.needs.imports.extend(imports.iter().cloned());
        }
    }

    fn text(&mut self, slot: &Slot) -> Text {
        let trace = self.trace;
        let text = match (trace.heap.scalar(slot.value), trace.object(slot.value)) {
            (Some(scalar), _) => {
                self.note_imports(&scalar.imports);
                self.needs.callers.extend(scalar.parameter().filter(|_| self.matters));
                scalar.text.clone()
            }
            (_, Some(object))
                if let Some(constant) = self.spelling.constant(object.type_name()) =>
            {
                Text::known(constant, slot.span)
            }
            (_, Some(object)) if object.shape == Shape::Opaque || object.call.is_some() => {
                self.note_imports(&object.imports);
                object.unknown()
            }
            (_, Some(_)) if self.depth >= MAX_DEPTH || self.values >= MAX_VALUES => Text::unknown(
                format!("more than the limit of {MAX_VALUES} values or {MAX_DEPTH} levels"),
                Unknown::Computed,
                slot.span,
            ),
            _ => Text::unknown("…", Unknown::Computed, slot.span),
        };
        if self.matters {
            self.needs.callers.extend(decisive_parameters(&text));
        }
        let origin = self.placed(moved_to(slot.span, &[&text.origin]), slot);
        text.with_origin(origin)
    }

    fn placed(&self, mut origin: Origin, slot: &Slot) -> Origin {
        slot.moves.iter().take(3).for_each(|span| origin.add_step(*span, "it is added here"));
        self.completed(origin, &slot.guard)
    }

    fn nodes_under(&mut self, key: &str, slot: &Slot) -> Vec<Node> {
        let alternatives = self.alternatives(slot);
        let node = |choice: Slot| {
            let object = self.trace.object(choice.value).filter(|_| slot.spread.is_none());
            object
                .and_then(|object| self.collection(key, object, &choice))
                .unwrap_or_else(|| self.text(&choice).into())
        };
        alternatives.into_iter().map(node).collect()
    }

    /// Nothing for an object of which nothing is known.
    fn collection(&mut self, key: &str, object: &'t Object, slot: &Slot) -> Option<Node> {
        let call = object.call.map(|index| &self.trace.calls[index]);
        let built = call.and_then(|call| Some((call, self.spelling.parameters(call.name())?)));
        if (object.shape == Shape::Opaque && object.slots.is_empty() && built.is_none())
            || !self.enter(object)
        {
            return None;
        }
        let origin = self.placed(object.span.into(), slot);
        let inner = |own: &Slot| Slot {
            moves: [own.moves.as_slice(), &slot.moves].concat(),
            ..own.within(&slot.guard)
        };
        let rest = (object.shape == Shape::Opaque && built.is_none()).then(|| self.text(slot));
        let value = if object.shape == Shape::List
            || (rest.is_some() && object.slots.iter().all(Slot::is_positional))
        {
            let items = object.slots.iter().flat_map(|own| self.nodes_under(key, &inner(own)));
            NodeValue::List(rest.map(Node::from).into_iter().chain(items).collect(), origin)
        } else {
            let mut entries: Vec<Entry> = rest.into_iter().map(spread_entry).collect();
            if let Some((call, names)) = built {
                let keywords = call
                    .arguments
                    .iter()
                    .filter(|own| !own.is_positional() && object.shape == Shape::Opaque);
                for (own, name) in call
                    .positional()
                    .zip(names.iter().copied())
                    .chain(keywords.map(|own| (own, "")))
                {
                    entries.extend(self.entries_under(key, &inner(own), name));
                }
            }
            entries.extend(
                object.slots.iter().flat_map(|own| self.entries_under(key, &inner(own), "")),
            );
            NodeValue::Map(entries, origin)
        };
        self.depth -= 1;
        Some(value.into())
    }

    fn entries_under(&mut self, parent: &str, slot: &Slot, name: &str) -> Vec<Entry> {
        if slot.spread.is_some() {
            return self
                .alternatives(slot)
                .iter()
                .map(|choice| spread_entry(self.text(choice)))
                .collect();
        }
        let keys = match slot.key {
            Some((value, span)) => {
                let choices = self.alternatives(&Slot { value, span, ..slot.clone() });
                choices.into_iter().map(|choice| (self.text(&choice), choice.guard)).collect()
            }
            None => {
                vec![(Text::known(name, self.origin(slot.span, &slot.guard)), slot.guard.clone())]
            }
        };
        let mut entries = Vec::new();
        for (mut key, guard) in keys {
            if let Some(spelt) = key
                .value()
                .map(|own| self.spelling.key(parent, own))
                .filter(|spelt| spelt != key.as_str())
            {
                key = Text::known(spelt, key.origin);
            }
            let mattered = self.matters;
            self.matters &= self.spelling.matters(key.as_str());
            let values =
                if key.as_str().eq_ignore_ascii_case("privileged") && self.trace.is_tested(slot) {
                    vec![Text::known("true", self.origin(slot.span, &guard)).into()]
                } else {
                    self.nodes_under(key.as_str(), &Slot { guard, ..slot.clone() })
                };
            self.matters = mattered;
            entries.extend(values.into_iter().map(|value| Entry { key: key.clone(), value }));
        }
        entries
    }
}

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
