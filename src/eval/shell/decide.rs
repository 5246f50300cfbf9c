//! Tests whose outcome the script itself settles.

use super::ast::{Test, Word};
use super::evaluator::{Shell, Status};
use super::{Value, pattern};

/// The status that all agree on.
fn agreed(statuses: impl IntoIterator<Item = Status>) -> Status {
    statuses.into_iter().reduce(|a, b| a.filter(|_| a == b)).flatten()
}

impl Shell<'_> {
    pub(super) fn test(&mut self, test: &Test) -> Status {
        match test {
            Test::Empty(word) => {
                let value = self.string(word);
                self.decide(&value, |text| Some(text.is_empty()))
            }
            Test::Matches(subject, pattern) => {
                let subject = self.string(subject);
                self.matches(&subject, pattern)
            }
            Test::Compares(left, right, outcomes) => {
                let (left, right) = (self.string(left), self.string(right));
                let right: i64 = right.constant().filter(|_| !right.is_open)?.parse().ok()?;
                self.decide(&left, |left| {
                    let left: i64 = left.parse().ok()?;
                    Some(outcomes[usize::from(left >= right) + usize::from(left > right)])
                })
            }
            Test::Other(words) => {
                words.iter().for_each(|word| drop(self.string(word)));
                None
            }
        }
    }

    pub(super) fn matches(&mut self, subject: &Value, pattern: &Word) -> Status {
        if super::ast::literal(pattern) == Some("*") {
            return Some(true);
        }
        let pattern = self.string(pattern);
        let pattern = pattern.constant().filter(|_| !pattern.is_open)?;
        self.spend(subject.size());
        self.decide(subject, |text| pattern::matches(&pattern, text))
    }

    /// What `question` says of the value, if it is known and the answer is the same in every reading.
    fn decide(&self, value: &Value, question: impl Fn(&str) -> Status) -> Status {
        let answer = |reading| {
            value.text(reading).map_or_else(|| question(""), |text| question(text.value()?))
        };
        let is_settled = !(value.is_open || value.is_cut || self.is_undecided);
        is_settled.then(|| agreed((0..value.readings()).map(answer))).flatten()
    }
}
