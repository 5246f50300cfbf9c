//! Tracked values. They live in tables and refer to each other by index, so cycles cost nothing.

use std::rc::Rc;

use super::form::{Literal, Name, Spread};
use super::guard::Guard;
use super::split_last_name;
use crate::model::{FileId, Span, Text, Unknown};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Scalar(usize),
    Object(usize),
    Function(usize),
    Class(usize),
    Module(usize),
    /// One of several values, none of which is itself a choice.
    Either(usize),
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub guard: Guard,
    pub value: Value,
}

/// Stands for the module in an [`Import`] of code that is at hand, but long: a function, or the
/// methods that set a field.
const POSTPONED: &str = "#";

/// A name in another file, which is only read once a value turns out to depend on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Import {
    pub from: FileId,
    pub module: Name,
    pub name: Name,
}

#[derive(Clone)]
pub struct Scalar {
    pub text: Text,
    pub literal: Literal,
    /// For a default: who may put another value in its place, and where.
    pub replaceable: Option<(Unknown, Span)>,
    /// The list that this text joins, and with what.
    pub joined: Option<(Value, char)>,
    pub imports: Vec<Rc<Import>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    List,
    Map,
    /// Nothing is known of it, except what has been put into it since.
    Opaque,
}

#[derive(Clone)]
pub struct Object {
    pub(super) shape: Shape,
    pub span: Span,
    pub slots: Vec<Slot>,
    /// Its type or how it was reached, with imports spelt out, as in `docker.from_env().containers`.
    pub path: String,
    /// How a report shows it.
    pub written: String,
    /// Whether `written` is a name that the author chose.
    pub(super) is_named: bool,
    /// Whether it is an import or a built-in name, or a member of one, so that `path` can be trusted.
    pub(super) is_library: bool,
    /// Why it may hold more than its slots.
    pub(super) open: Option<Unknown>,
    pub(super) class: Option<usize>,
    /// Unknown members that have been read, so that each stays the same value.
    pub(super) members: Vec<(Name, Value)>,
    /// The branches in which it was made, which go without saying for its slots.
    pub(super) born: Guard,
    /// The call that returned it.
    pub(super) call: Option<usize>,
    /// The start of the chain of method calls that returned it.
    pub(super) root: Option<Value>,
    /// The module that it stands for, with the file that imports it.
    pub(super) namespace: Option<(FileId, Name)>,
    pub(super) imports: Vec<Rc<Import>>,
}

/// An item, an entry or an argument, where it was put in.
#[derive(Clone, Debug)]
pub struct Slot {
    pub(super) key: Option<(Value, Span)>,
    pub value: Value,
    pub span: Span,
    pub guard: Guard,
    /// Set if `value` is an unknown that stands for many items or entries.
    pub(super) spread: Option<Spread>,
    /// Where the collection that held it was added to another.
    pub(super) moves: Vec<Span>,
    /// The collection that it was copied from, if an import may yet change that.
    pub(super) from: Option<Value>,
}

#[derive(Default)]
pub struct Heap {
    pub scalars: Vec<Scalar>,
    pub objects: Vec<Object>,
    pub choices: Vec<Vec<Choice>>,
}

impl Import {
    pub fn postponed(at: Span, name: &Name) -> Self {
        Self { from: at.file, module: POSTPONED.into(), name: name.clone() }
    }

    pub fn is_postponed(&self) -> bool {
        &*self.module == POSTPONED
    }
}

impl From<Value> for Choice {
    fn from(value: Value) -> Self {
        Self { guard: Guard::default(), value }
    }
}

impl From<Text> for Scalar {
    fn from(text: Text) -> Self {
        Self {
            text,
            literal: Literal::String,
            replaceable: None,
            joined: None,
            imports: Vec::new(),
        }
    }
}

impl Scalar {
    /// The parameter whose default this is.
    pub fn parameter(&self) -> Option<Span> {
        self.replaceable.filter(|(why, _)| *why == Unknown::Caller).map(|(_, span)| span)
    }
}

impl Slot {
    pub fn new(value: Value, span: Span) -> Self {
        Self {
            key: None,
            value,
            span,
            guard: Guard::default(),
            spread: None,
            moves: Vec::new(),
            from: None,
        }
    }

    pub fn is_positional(&self) -> bool {
        self.key.is_none() && self.spread != Some(Spread::Entries)
    }

    pub fn is_spread(&self) -> bool {
        self.spread.is_some()
    }

    /// The same item, applying only where `outer` does.
    #[must_use]
    pub fn within(&self, outer: &Guard) -> Self {
        Self { guard: outer.and(&self.guard), ..self.clone() }
    }
}

impl Object {
    pub(super) fn new(shape: Shape, span: Span) -> Self {
        Self {
            shape,
            span,
            slots: Vec::new(),
            path: String::new(),
            written: String::new(),
            is_named: false,
            is_library: false,
            open: None,
            class: None,
            members: Vec::new(),
            born: Guard::default(),
            call: None,
            root: None,
            namespace: None,
            imports: Vec::new(),
        }
    }

    pub(super) fn opaque(written: impl Into<String>, why: Unknown, span: Span) -> Self {
        let written = written.into();
        Self { path: written.clone(), written, open: Some(why), ..Self::new(Shape::Opaque, span) }
    }

    /// The last name of its path, such as `HostConfig`.
    pub fn type_name(&self) -> &str {
        split_last_name(self.path.strip_suffix("()").unwrap_or(&self.path)).1
    }

    /// Whether it was written out in the code, rather than received from elsewhere.
    pub fn is_record(&self) -> bool {
        self.shape == Shape::Map
    }

    pub fn made_under(&self) -> &Guard {
        &self.born
    }

    /// Whether it is an imported name itself, not something reached through one.
    pub(super) fn is_import(&self) -> bool {
        self.imports.first().is_some_and(|import| self.path.ends_with(&*import.name))
    }

    pub(super) fn library(written: &str, span: Span) -> Self {
        Self { is_library: true, is_named: true, ..Self::opaque(written, Unknown::Computed, span) }
    }

    /// As part of a longer text, where it must not pass for a literal name.
    pub(super) fn unknown_part(&self) -> Text {
        let written = match self.written.strip_prefix('$') {
            Some(variable) => format!("${{{variable}}}"),
            None => format!("{{{}}}", self.written),
        };
        Text::unknown(written, self.open.unwrap_or(Unknown::Computed), self.span)
    }

    pub(super) fn unknown(&self) -> Text {
        Text::unknown(self.written.as_str(), self.open.unwrap_or(Unknown::Computed), self.span)
    }
}

impl Heap {
    pub fn add_scalar(&mut self, scalar: impl Into<Scalar>) -> Value {
        self.scalars.push(scalar.into());
        Value::Scalar(self.scalars.len() - 1)
    }

    pub fn scalar(&self, value: Value) -> Option<&Scalar> {
        if let Value::Scalar(index) = value { self.scalars.get(index) } else { None }
    }

    pub fn object(&self, value: Value) -> Option<&Object> {
        if let Value::Object(index) = value { self.objects.get(index) } else { None }
    }

    pub fn object_mut(&mut self, value: Value) -> Option<&mut Object> {
        if let Value::Object(index) = value { self.objects.get_mut(index) } else { None }
    }

    pub fn shape(&self, value: Value) -> Option<Shape> {
        self.object(value).map(|object| object.shape)
    }

    /// The string, if all of it is known.
    pub fn string(&self, value: Value) -> Option<&str> {
        self.scalar(value)?.text.value()
    }

    pub fn number(&self, value: Value) -> Option<isize> {
        self.scalar(value)
            .filter(|scalar| scalar.literal == Literal::Number)?
            .text
            .as_str()
            .parse()
            .ok()
    }

    pub fn key(&self, slot: &Slot) -> Option<&str> {
        self.string(slot.key?.0)
    }

    /// The values that `value` may have where `guard` holds.
    pub fn choices(&self, value: Value, guard: &Guard) -> Vec<Choice> {
        let Value::Either(index) = value else {
            return vec![value.into()];
        };
        possible(&self.choices[index], guard)
    }
}

/// Those that `guard` allows, each with what is left to decide. If it allows none, a branch has been
/// forgotten, so all remain possible.
pub fn possible(choices: &[Choice], guard: &Guard) -> Vec<Choice> {
    let allowed = choices.iter().filter(|choice| !choice.guard.excludes(guard));
    let allowed: Vec<Choice> = allowed
        .map(|choice| Choice { guard: choice.guard.without(guard), value: choice.value })
        .collect();
    if allowed.is_empty() {
        choices.iter().map(|choice| choice.value.into()).collect()
    } else {
        allowed
    }
}
