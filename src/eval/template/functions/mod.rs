//! The functions of Go's `text/template`, Sprig and Helm, by name.

mod dicts;
mod encodings;
mod lists;
mod logic;
mod numbers;
mod patterns;
mod semver;
mod stand_ins;
mod strings;
mod words;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

pub use encodings::{base64_of, yaml_of};

use super::{Data, Limit, Meter, Object, Traced, Value};
use crate::model::Span;

type Outcome = Result<Value, CallError>;
type Function = fn(&Call) -> Outcome;
type Table = &'static [(&'static str, Function)];

const TABLES: [Table; 10] = [
    dicts::TABLE,
    encodings::TABLE,
    lists::TABLE,
    logic::TABLE,
    numbers::TABLE,
    patterns::TABLE,
    semver::TABLE,
    stand_ins::TABLE,
    strings::TABLE,
    words::TABLE,
];

/// Each function is also known by its `must` name, which differs only in how it fails.
static FUNCTIONS: LazyLock<HashMap<String, Function>> = LazyLock::new(|| {
    let names =
        |name: &str| [name.to_owned(), format!("must{}{}", name[..1].to_uppercase(), &name[1..])];
    let functions = TABLES.iter().copied().flatten();
    functions.flat_map(|(name, function)| names(name).map(|name| (name, *function))).collect()
});

pub enum CallError {
    /// The arguments are wrong or unknown.
    Invalid,
    /// The result differs on every run.
    Unknowable,
    Limit(Limit),
}

impl From<Limit> for CallError {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

pub struct Call<'a> {
    pub arguments: &'a [Value],
    pub meter: &'a Meter,
    /// The start of the action that makes the call.
    pub site: Span,
}

pub fn call(name: &str, call: &Call) -> Outcome {
    let mut result = FUNCTIONS.get(name).ok_or(CallError::Invalid)?(call)?;
    // A scalar that is computed from an input is changed by changing that input.
    if result.place.is_none()
        && matches!(result.data, Data::Str(_) | Data::Int(_) | Data::Float(_) | Data::Bool(_))
    {
        let is_scalar =
            |argument: &&Value| argument.as_map().is_none() && argument.as_list().is_none();
        let mut places =
            call.arguments.iter().filter(is_scalar).filter_map(|argument| argument.place);
        result.place = places.rfind(|place| place.is_input);
    }
    Ok(result)
}

/// The methods of the objects that functions here return.
pub fn call_method(object: &Object, method: &str, arguments: &[Value]) -> Option<Value> {
    semver::call_method(object, method, arguments)
        .or_else(|| stand_ins::call_method(object, method, arguments))
}

impl<'a> Call<'a> {
    fn get(&self, index: usize) -> Result<&'a Value, CallError> {
        self.arguments.get(index).ok_or(CallError::Invalid)
    }

    fn rest(&self, from: usize) -> &'a [Value] {
        self.arguments.get(from..).unwrap_or_default()
    }

    /// Any value as a string, with unknown parts as written. Nil is empty.
    fn shown(&self, index: usize) -> Result<Cow<'a, str>, CallError> {
        let Some(text) = self.get(index)?.as_str() else {
            return Ok(self.traced(index)?.as_str().to_owned().into());
        };
        self.meter.spend_text(text.len())?;
        Ok(text.into())
    }

    /// A string of which every part must be known.
    fn text(&self, index: usize) -> Result<Cow<'a, str>, CallError> {
        if self.get(index)?.has_unknown_text() {
            Err(CallError::Invalid)
        } else {
            self.shown(index)
        }
    }

    fn traced(&self, index: usize) -> Result<Cow<'a, Traced>, CallError> {
        let value = self.get(index)?;
        Ok(if value.is_nil() { Cow::default() } else { value.to_traced(self.meter)? })
    }

    fn integer(&self, index: usize) -> Result<i64, CallError> {
        numbers::to_integer(self.get(index)?)
    }

    /// An integer that cannot be less than zero.
    fn count(&self, index: usize) -> Result<usize, CallError> {
        Ok(usize::try_from(self.integer(index)?).unwrap_or_default())
    }

    fn list(&self, index: usize) -> Result<&'a [Value], CallError> {
        let value = self.get(index)?;
        let items = value.as_list().or(value.is_nil().then_some(&[])).ok_or(CallError::Invalid)?;
        self.meter.spend(items.len())?;
        Ok(items)
    }

    /// A map, or nil, which reads as an empty one.
    fn map(&self, index: usize) -> Result<&'a Value, CallError> {
        let value = self.get(index)?;
        let is_absent = value.is_nil() || (value.is_unknown() && !value.is_truthy());
        if is_absent || value.as_map().is_some() { Ok(value) } else { Err(CallError::Invalid) }
    }

    /// Applies `change` to the first argument. The result stands for the same setting.
    fn map_text(&self, change: impl FnOnce(&str) -> String) -> Outcome {
        let changed = change(&self.text(0)?);
        self.meter.spend_text(changed.len())?;
        Ok(Value::from(changed).with_dependency(self.get(0)?.dependency.clone()))
    }
}
