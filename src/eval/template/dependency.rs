//! Which input settings a value depends on, and which changes to them could flip a test on it.

use std::rc::Rc;

use super::{Data, Key, Value};
use crate::model::Span;

/// Longer paths and wider tests are no longer followed; the values themselves stay exact.
const MAX_PATH_KEYS: usize = 32;
const MAX_TOGGLES: usize = 16;

#[derive(Clone, Default)]
pub enum DependsOn {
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

/// The settings that decided a comparison or a condition.
#[derive(Default)]
pub struct Test {
    pub toggles: Vec<Toggle>,
    /// The settings that made it come out as it did.
    pub reasons: Vec<Span>,
}

/// Another value for a setting, which may flip a test.
#[derive(Clone)]
pub struct Toggle {
    setting: Rc<Setting>,
    pub value: Value,
    /// Where the setting is written now, if it is.
    pub span: Option<Span>,
}

impl DependsOn {
    /// The setting at the end of `keys`.
    pub fn at(keys: &[Key]) -> Self {
        let root = Self::Setting(Rc::new(Setting { parent: None, key: Key::default(), depth: 0 }));
        keys.iter().fold(root, |parent, key| Self::None.or_below(&parent, key))
    }

    pub(super) fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// This dependency, or else the setting that `key` names below `parent`.
    pub(super) fn or_below(&self, parent: &DependsOn, key: &Key) -> Self {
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

impl Toggle {
    pub fn path(&self) -> Vec<Key> {
        self.setting.path()
    }
}

impl Test {
    /// The settings that decide whether each of `values` is true.
    pub(super) fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut test = Self::default();
        values.into_iter().for_each(|value| test.add_truth(value));
        test
    }

    /// Adds the settings that decided the comparison of `subject` with `wanted`.
    pub(super) fn add_comparison(&mut self, subject: &Value, wanted: &Value, are_equal: bool) {
        match (&subject.dependency, &wanted.data) {
            (DependsOn::Setting(_), _) if are_equal && subject.as_bool().is_none() => {
                self.reasons.extend(written_at(subject))
            }
            (DependsOn::Setting(setting), Data::Str(word))
                if !matches!(wanted.dependency, DependsOn::Setting(_)) =>
            {
                let value =
                    word.parse::<bool>().map_or_else(|_| wanted.data.clone().into(), Value::from);
                let toggle =
                    Toggle { setting: Rc::clone(setting), value, span: written_at(subject) };
                if !word.is_empty() {
                    self.toggles.push(toggle);
                }
            }
            _ => self.add_truth(subject),
        }
    }

    pub(super) fn into_dependency(mut self) -> DependsOn {
        self.toggles.truncate(MAX_TOGGLES);
        self.reasons.truncate(MAX_TOGGLES);
        if self.toggles.is_empty() && self.reasons.is_empty() {
            DependsOn::None
        } else {
            DependsOn::Test(Rc::new(self))
        }
    }

    fn add_truth(&mut self, value: &Value) {
        if self.toggles.len().max(self.reasons.len()) >= MAX_TOGGLES {
            return;
        }

        match (&value.dependency, &value.data) {
            (DependsOn::Test(test), _) => {
                self.toggles.extend_from_slice(&test.toggles);
                self.reasons.extend_from_slice(&test.reasons);
            }
            (
                DependsOn::Setting(setting),
                Data::Bool(_) | Data::Nil | Data::Unknown { is_set: false, .. },
            ) => {
                let span = written_at(value);
                self.toggles.push(Toggle {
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
