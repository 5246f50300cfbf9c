//! Words into values, and values into variables.

use std::rc::Rc;

use super::ast::{Assignment, Part, Statement, Word};
use super::field::Fragment;
use super::shell::Shell;
use super::state::{file_key, reference_key};
use super::value::MAX_VALUE_BYTES;
use super::{Field, Value};
use crate::model::{Text, Unknown};

/// How the result of an expansion is used.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// As one string, which is assigned to the named variable, if any.
    String(Option<&'a str>),
    /// As words, split where an expansion is outside quotes.
    Words(Option<&'a str>),
    /// The same for the word in `${name:-word}`, whose literal text is split too.
    Operand,
}

impl<'a> Mode<'a> {
    pub fn splits(self) -> bool {
        !matches!(self, Self::String(_))
    }

    pub fn target(self) -> Option<&'a str> {
        match self {
            Self::String(target) | Self::Words(target) => target,
            Self::Operand => None,
        }
    }
}

impl Shell<'_> {
    pub(super) fn string(&mut self, word: &Word) -> Value {
        self.expand(word, Mode::String(None))
    }

    pub(super) fn list(&mut self, words: &[Word]) -> Value {
        self.list_for(words, None)
    }

    fn list_for(&mut self, words: &[Word], target: Option<&str>) -> Value {
        let mut list = Value::default();
        for word in words {
            list.push_word(&self.expand(word, Mode::Words(target)));
        }
        list
    }

    pub(super) fn expand(&mut self, word: &Word, mode: Mode) -> Value {
        let mut expanded = Value::default();
        for (index, part) in word.iter().enumerate() {
            let value = match part {
                Part::Literal { text, is_quoted: false } if matches!(mode, Mode::Operand) => {
                    Value::from(Fragment::from(Rc::clone(text))).split()
                }
                Part::Literal { text, is_quoted } => {
                    let mut fragment = Fragment::from(Rc::clone(text));
                    fragment.is_list = !is_quoted && mode.splits() && text.is_wholly_unknown();
                    fragment.into()
                }
                Part::Parameter { parameter, is_quoted } => {
                    let value = self.parameter(parameter, *is_quoted, mode);
                    // Nobody means `$FOLDER/etc` to be read with the folder still empty.
                    let is_folder = value.readings() > 1 && starts_with_slash(&word[index + 1..]);
                    if is_folder { value.map_arms(|arm| (!arm.is_blank()).then(|| arm.clone())) } else { value }
                }
                Part::Substitution { body, written, is_quoted } => {
                    let value = self.substitution(body, written);
                    if mode.splits() && !is_quoted { value.split() } else { value }
                }
                Part::Process { body, written } => {
                    let content = self.capture(|shell| _ = shell.subshell(|shell| shell.statement(body)));
                    let name = format!("/dev/fd/{}", written.origin.span.start);
                    self.state.set(&file_key(&name), content);
                    Text::known(name, written.origin.clone()).into()
                }
                Part::Unknown(written) => Value::unknown(written, Unknown::Computed),
            };
            if !self.spend(value.size()) {
                break;
            }
            expanded.push(&value);
        }
        expanded
    }

    /// What `$(…)` gives: the output without its last line ends.
    fn substitution(&mut self, body: &Statement, written: &Rc<Text>) -> Value {
        let output = self.capture(|shell| _ = shell.subshell(|shell| shell.statement(body)));
        let unknown = || Value::unknown(written, Unknown::Computed);
        if output.size() == 0 {
            return unknown();
        }
        self.spend(output.size() * output.readings());
        let trimmed = output.map(|words| {
            let Some(text) = Field::join(&words) else { return Value::default() };
            let text = text.slice(0..text.as_str().trim_end_matches(['\n', '\r']).len());
            let tells = |fragment: &Fragment| {
                fragment.text.first_unknown() != Some(Unknown::Computed) && !fragment.text.as_str().trim().is_empty()
                    || (!fragment.text.is_known() && !fragment.text.is_wholly_unknown())
            };
            if text.value().is_some() || text.fragments().iter().any(tells) {
                Value::from(&text).via(written)
            } else {
                unknown()
            }
        });
        trimmed.opened()
    }

    /// The variable that `name` stands for, which differs after `declare -n`.
    pub(super) fn referent(&self, name: &str) -> String {
        self.state.get(&reference_key(name)).and_then(|target| target.constant()).unwrap_or_else(|| name.to_owned())
    }

    pub(super) fn assigned_value(&mut self, assignment: &Assignment) -> Value {
        let name = assignment.name.as_str();
        let added = match assignment.values.as_slice() {
            words if assignment.is_array => self.list_for(words, Some(name)),
            [word] => self.expand(word, Mode::String(Some(name))),
            _ => Value::default(),
        };
        let earlier = self.state.get(&self.referent(name)).filter(|_| assignment.appends);
        let mut value = earlier.map(|earlier| Value::clone(earlier)).unwrap_or_default();
        if assignment.is_array && !value.is_array() && !value.is_blank() {
            value.push_word(&Value::default());
        }
        value.push(&added);
        self.spend(value.size() / 8);
        if value.is_cut && value.size() > MAX_VALUE_BYTES / 4 {
            value = Value::unknown(&assignment.name, Unknown::Computed);
            value.is_cut = true;
        }
        value
    }

    pub(super) fn assign(&mut self, name: &str, value: Value) {
        self.state.set(&self.referent(name), value);
    }
}

fn starts_with_slash(parts: &[Part]) -> bool {
    let mut texts = parts.iter().map(|part| if let Part::Literal { text, .. } = part { text.as_str() } else { "$" });
    texts.find(|text| !text.is_empty()).is_some_and(|text| text.starts_with('/'))
}
