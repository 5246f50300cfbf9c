//! What a template computes with. Copies are cheap, and a map is shared by all of its copies.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{DependsOn, Limit, Meter, Traced};
use crate::model::Span;

pub type Key = gotmpl::parse::SmolStr;

#[derive(Clone, Default)]
pub struct Value {
    pub data: Data,
    pub place: Option<Place>,
    pub dependency: DependsOn,
}

#[derive(Clone, Default)]
pub enum Data {
    #[default]
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Arc<str>),
    /// A string that is put together from several places.
    Traced(Rc<Traced>),
    List(Rc<List>),
    Map(Rc<Map>),
    Object(Rc<Object>),
    /// Cannot be known from the files. `is_set` is the better guess at how it tests.
    Unknown {
        written: Arc<str>,
        is_set: bool,
    },
}

/// Where a value was written.
#[derive(Clone, Copy)]
pub struct Place {
    pub span: Span,
    /// The key that it was written under.
    pub key: Option<Span>,
    /// Written as data, and not in a template.
    pub is_input: bool,
}

pub struct List(Vec<Value>);

#[derive(Default)]
pub struct Map(RefCell<BTreeMap<Key, Value>>);

/// A value with methods, which its `kind` selects. It prints, tests and ranges as its `state`.
pub struct Object {
    pub kind: &'static str,
    pub state: Value,
}

impl Place {
    /// `key: value` where the two are written together, else the value alone.
    pub fn entry(self) -> Span {
        self.key.and_then(|key| key.through(self.span, 8)).unwrap_or(self.span)
    }
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Data::List(Rc::new(List(items.into_iter().collect()))).into()
    }

    pub fn map<K: Into<Key>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        Data::Map(Rc::new(Map(RefCell::new(entries.collect())))).into()
    }

    pub fn empty_map() -> Self {
        Data::Map(Rc::default()).into()
    }

    pub fn object(kind: &'static str, state: Value) -> Self {
        Data::Object(Rc::new(Object { kind, state })).into()
    }

    pub fn unknown(expression: &str, is_set: bool) -> Self {
        Data::Unknown { written: format!("{{{{ {expression} }}}}").into(), is_set }.into()
    }

    #[must_use]
    pub fn placed(self, place: Option<Place>) -> Self {
        Self { place, ..self }
    }

    #[must_use]
    pub fn with_dependency(self, dependency: DependsOn) -> Self {
        Self { dependency, ..self }
    }

    /// A map's key as a string that is written where the key of `value` is.
    pub fn key_of(key: &str, value: &Value) -> Self {
        if matches!(&value.data, Data::Unknown { written, .. } if **written == *key) {
            return value.clone();
        }
        let place =
            value.place.and_then(|place| Some(Place { span: place.key?, key: None, ..place }));
        Self::from(key).placed(place)
    }

    /// What an object stands for, or else the value itself.
    pub fn plain(&self) -> &Self {
        match &self.data {
            Data::Object(object) => &object.state,
            _ => self,
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Nil)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown { .. })
    }

    pub fn has_unknown_text(&self) -> bool {
        self.is_unknown() || matches!(&self.data, Data::Traced(traced) if !traced.is_known())
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(flag) = self.data { Some(flag) } else { None }
    }

    /// A string, with unknown parts as written.
    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Str(string) => Some(string),
            Data::Traced(traced) => Some(traced.as_str()),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self.data {
            Data::Int(number) => Some(number as f64),
            Data::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Data::List(list) = &self.plain().data { Some(&list.0) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Data::Map(map) = &self.plain().data { Some(map) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.as_map()?.entries().get(key).cloned()
    }

    /// Does nothing to what is not a map.
    pub fn insert(&self, key: impl Into<Key>, value: Value) {
        if let Some(map) = self.as_map() {
            map.0.borrow_mut().insert(key.into(), value);
        }
    }

    pub fn remove(&self, key: &str) {
        if let Some(map) = self.as_map() {
            map.0.borrow_mut().remove(key);
        }
    }

    /// A copy of a map's entries, so that the map may change while they are visited.
    pub fn entries(&self) -> Vec<(Key, Value)> {
        let copy = |map: &Map| {
            map.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
        };
        self.as_map().map(copy).unwrap_or_default()
    }

    pub fn length(&self) -> Option<usize> {
        let items = || self.as_list().map(<[Value]>::len);
        let entries = || self.as_map().map(|map| map.entries().len());
        self.as_str().map(str::len).or_else(items).or_else(entries)
    }

    pub fn is_truthy(&self) -> bool {
        match &self.data {
            Data::Nil => false,
            Data::Bool(flag) | Data::Unknown { is_set: flag, .. } => *flag,
            Data::Int(_) | Data::Float(_) => self.as_number() != Some(0.0),
            _ => self.length() != Some(0),
        }
    }

    pub fn equals(&self, other: &Value, meter: &Meter) -> Result<bool, Limit> {
        self.equals_at(other, meter, 0)
    }

    fn equals_at(&self, other: &Value, meter: &Meter, depth: usize) -> Result<bool, Limit> {
        meter.descend(depth)?;
        let all_equal = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>| {
            for (left, right) in pairs {
                if !left.equals_at(right, meter, depth + 1)? {
                    return Ok(false);
                }
            }
            Ok(true)
        };

        Ok(match (&self.plain().data, &other.plain().data) {
            (Data::Nil | Data::Unknown { is_set: false, .. }, Data::Nil) => true,
            (Data::Bool(left), Data::Bool(right)) => left == right,
            (Data::Int(left), Data::Int(right)) => left == right,
            (Data::Int(_) | Data::Float(_), _) => self.as_number() == other.as_number(),
            (Data::List(left), Data::List(right)) => {
                left.0.len() == right.0.len() && all_equal(&mut left.0.iter().zip(&right.0))?
            }
            (Data::Map(left), Data::Map(right)) => {
                let (left, right) = (left.entries(), right.entries());
                meter.spend(left.len())?;
                left.keys().eq(right.keys()) && all_equal(&mut left.values().zip(right.values()))?
            }
            _ => {
                meter.spend_text(self.as_str().map_or(0, str::len))?;
                self.plain().as_str().is_some_and(|left| Some(left) == other.plain().as_str())
            }
        })
    }

    /// Moves out what only this value holds, so that dropping it needs no recursion.
    fn release_into(self, pending: &mut Vec<Value>) {
        match self.data {
            Data::List(list) => {
                pending.extend(Rc::into_inner(list).iter_mut().flat_map(|list| list.0.drain(..)))
            }
            Data::Map(map) => pending
                .extend(Rc::into_inner(map).iter().flat_map(|map| map.0.take().into_values())),
            _ => {}
        }
    }
}

impl Map {
    pub fn entries(&self) -> Ref<'_, BTreeMap<Key, Value>> {
        self.0.borrow()
    }
}

// A loop can nest values far deeper than the stack could unwind them.
fn release(values: impl Iterator<Item = Value>) {
    let mut pending = Vec::new();
    for value in values {
        value.release_into(&mut pending);
        while let Some(inner) = pending.pop() {
            inner.release_into(&mut pending);
        }
    }
}

impl Drop for List {
    fn drop(&mut self) {
        release(self.0.drain(..));
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        release(self.0.take().into_values());
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, ..Self::default() }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Data::Bool(flag).into()
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Data::Int(number).into()
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        i64::try_from(count).unwrap_or(i64::MAX).into()
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Data::Float(number).into()
    }
}

impl From<&str> for Value {
    fn from(string: &str) -> Self {
        Data::Str(string.into()).into()
    }
}

impl From<String> for Value {
    fn from(string: String) -> Self {
        Data::Str(string.into()).into()
    }
}

impl From<Traced> for Value {
    fn from(traced: Traced) -> Self {
        let place = traced.place();
        Self::from(Data::Traced(Rc::new(traced))).placed(place)
    }
}
