//! Which input settings a value depends on, and how they could be changed to make it test otherwise.

use std::rc::Rc;

use super::{Data, Key, Value};
use crate::model::Span;

/// Longer paths and wider tests are no longer followed; the values themselves stay exact.
const MAX_PATH_KEYS: usize = 32;
const MAX_LEVERS: usize = 16;

#[derive(Clone, Default)]
pub enum Cause {
    #[default]
    None,
    /// The value is, or stands in for, this setting.
    Setting(Rc<Setting>),
    Test(Rc<Test>),
}

/// A path of keys into the input. The root has no parent.
pub struct Setting {
    parent: Option<Rc<Setting>>,
    key: Key,
    depth: usize,
}

/// What is behind the outcome of a comparison or a condition.
#[derive(Default)]
pub struct Test {
    pub levers: Vec<Lever>,
    /// The settings that made it come out as it did.
    pub reasons: Vec<Span>,
}

/// Another value for a setting, which may turn a test round.
#[derive(Clone)]
pub struct Lever {
    setting: Rc<Setting>,
    pub value: Value,
    /// Where the setting is written now, if it is.
    pub span: Option<Span>,
}

impl Cause {
    /// The setting at the end of `keys`.
    pub fn at(keys: &[Key]) -> Self {
        let root = Self::Setting(Rc::new(Setting { parent: None, key: Key::default(), depth: 0 }));
        keys.iter().fold(root, |parent, key| Self::None.or_below(&parent, key))
    }

    pub(super) fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// This cause, or else the setting that `key` names below `parent`.
    pub(super) fn or_below(&self, parent: &Cause, key: &Key) -> Self {
        match (self, parent) {
            (Self::None, Self::Setting(parent)) if parent.depth < MAX_PATH_KEYS => {
                let depth = parent.depth + 1;
                Self::Setting(Rc::new(Setting {
                    parent: Some(Rc::clone(parent)),
                    key: key.clone(),
                    depth,
                }))
            }
            _ => self.clone(),
        }
    }
}

impl Setting {
    pub fn path(&self) -> Vec<Key> {
        let upwards = std::iter::successors(Some(self), |setting| setting.parent.as_deref());
        let mut keys: Vec<Key> =
            upwards.take(self.depth).map(|setting| setting.key.clone()).collect();
        keys.reverse();
        keys
    }
}

impl Lever {
    pub fn path(&self) -> Vec<Key> {
        self.setting.path()
    }
}

impl Test {
    /// What is behind the truth of each of `values`.
    pub(super) fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut test = Self::default();
        values.into_iter().for_each(|value| test.add_truth(value));
        test
    }

    /// Adds what is behind the outcome of comparing `subject` with `wanted`.
    pub(super) fn add_comparison(&mut self, subject: &Value, wanted: &Value, are_equal: bool) {
        match (&subject.cause, &wanted.data) {
            (Cause::Setting(_), _) if are_equal && subject.as_bool().is_none() => {
                self.reasons.extend(written_at(subject))
            }
            (Cause::Setting(setting), Data::Str(word))
                if !matches!(wanted.cause, Cause::Setting(_)) =>
            {
                let value =
                    word.parse::<bool>().map_or_else(|_| wanted.data.clone().into(), Value::from);
                let lever = Lever { setting: Rc::clone(setting), value, span: written_at(subject) };
                self.levers.extend((!word.is_empty()).then_some(lever));
            }
            _ => self.add_truth(subject),
        }
    }

    pub(super) fn into_cause(mut self) -> Cause {
        self.levers.truncate(MAX_LEVERS);
        self.reasons.truncate(MAX_LEVERS);
        if self.levers.is_empty() && self.reasons.is_empty() {
            Cause::None
        } else {
            Cause::Test(Rc::new(self))
        }
    }

    fn add_truth(&mut self, value: &Value) {
        if self.levers.len().max(self.reasons.len()) >= MAX_LEVERS {
            return;
        }
        match (&value.cause, &value.data) {
            (Cause::Test(test), _) => {
                self.levers.extend_from_slice(&test.levers);
                self.reasons.extend_from_slice(&test.reasons);
            }
            (
                Cause::Setting(setting),
                Data::Bool(_) | Data::Nil | Data::Unknown { is_set: false, .. },
            ) => {
                let span = written_at(value);
                self.levers.push(Lever {
                    setting: Rc::clone(setting),
                    value: (!value.is_truthy()).into(),
                    span,
                });
                self.reasons.extend(span);
            }
            _ => {}
        }
    }
}

fn written_at(value: &Value) -> Option<Span> {
    value.place.filter(|place| place.is_input).map(super::Place::entry)
}
