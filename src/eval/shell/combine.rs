//! Independent choices inside one word, as in `$dir/$file`.
//!
//! Variants pair the alternatives of different choices by position. That shows every flag, but not
//! every path that two variables can spell. So choices that meet in one word are multiplied out.

use super::Value;
use super::field::Fragment;
use crate::model::{Condition, Unknown};

/// A word with more combinations keeps those that its variants show, and may also be unknown.
const MAX_COMBINATIONS: usize = 24;

impl Value {
    /// The same value, with one choice in place of the several that any one word holds.
    #[must_use]
    pub fn combined(self) -> Self {
        if self.choice_count() < 2 {
            return self;
        }

        let mut out = Self::default();
        out.inherit_flags(&self);
        // The word so far: from its first choice to its last, and what has followed since.
        let mut middle: Vec<Value> = Vec::new();
        for part in self.parts() {
            if part.has_separator() {
                flush(&mut middle, &mut out);
                out.push(&part);
            } else if middle.is_empty() && part.variant_count() == 1 {
                out.push(&part);
            } else {
                middle.push(part);
            }
        }
        flush(&mut middle, &mut out);
        out
    }
}

/// Moves the parts of one word to `out`, multiplying out its choices.
fn flush(parts: &mut Vec<Value>, out: &mut Value) {
    let is_choice = |part: &Value| part.variant_count() > 1;
    if parts.iter().filter(|part| is_choice(part)).count() > 1 {
        let end = parts.iter().rposition(is_choice).map_or(0, |last| last + 1);
        out.push(&product(&parts[..end]));
        parts.drain(..end);
    }
    for part in parts.drain(..) {
        out.push(&part);
    }
}

fn product(parts: &[Value]) -> Value {
    let variants: Vec<Vec<Value>> = parts.iter().map(variants_of).collect();
    let spellings: Vec<Vec<String>> = parts
        .iter()
        .map(|part| part.texts().map(|text| text.as_str().to_owned()).collect())
        .collect();

    // Each combination so far, with the variant that it takes of each part.
    let mut combinations = vec![(Value::default(), Vec::<usize>::new())];
    for (index, variants) in variants.iter().enumerate() {
        // One variable that is used twice has the same value both times.
        let twin = spellings[..index].iter().position(|earlier| *earlier == spellings[index]);
        let mut longer = Vec::new();
        for (start, taken) in &combinations {
            for (variant, end) in variants.iter().enumerate() {
                if twin.is_none_or(|twin| taken[twin] == variant) && !excludes(start, end) {
                    let mut whole = start.clone();
                    whole.push(end);
                    longer.push((whole, [taken.as_slice(), &[variant]].concat()));
                }
            }
        }
        if longer.len() > MAX_COMBINATIONS.max(variants.len()) || longer.is_empty() {
            return with_unknown(parts);
        }
        combinations = longer;
    }
    Value::choice(combinations.into_iter().map(|(whole, _)| whole))
}

fn variants_of(part: &Value) -> Vec<Value> {
    let variant = |index| part.text(index).as_ref().map(Value::from).unwrap_or_default();
    (0..part.variant_count()).map(variant).collect()
}

fn with_unknown(parts: &[Value]) -> Value {
    let mut word = Value::default();
    for part in parts {
        word.push(part);
    }
    let unknown = word.text(0).map(|first| Value::unknown(&first.to_text(), Unknown::Computed));
    Value::choice([word].into_iter().chain(unknown))
}

/// Whether two values come from different branches of one statement.
fn excludes(first: &Value, second: &Value) -> bool {
    let branches = |value: &Value| -> Vec<Branch> {
        let text = value.text(0);
        text.iter()
            .flat_map(|text| text.fragments())
            .flat_map(Fragment::branches)
            .cloned()
            .collect()
    };
    let others = branches(second);
    branches(first).iter().any(|ours| others.iter().any(|theirs| ours.excludes(theirs)))
}

/// The branch through which a value came.
#[derive(Clone)]
pub(super) struct Branch {
    pub condition: Condition,
    /// The same for all branches that were merged together, where the interpreter knows that.
    pub merge: Option<usize>,
}

impl Branch {
    fn excludes(&self, other: &Branch) -> bool {
        let is_same_statement = match (self.merge, other.merge) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.condition.span == other.condition.span,
        };
        is_same_statement && self.condition.text != other.condition.text
    }
}
