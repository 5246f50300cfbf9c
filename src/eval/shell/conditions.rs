//! Tests, which are decided only if every variant of their operands gives the same answer.

use super::evaluator::{Shell, Status};
use super::{Value, pattern};
use crate::syntax::shell::ast::{Test, Word};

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
            Test::Compares(left, right, holds) => {
                let left = self.string(left);
                let right: i64 = self.string(right).certain_constant()?.parse().ok()?;
                self.decide(&left, |left| Some(holds(left.parse::<i64>().ok()?.cmp(&right))))
            }
            Test::Other(words) => {
                // The words may still run commands.
                for word in words {
                    self.string(word);
                }
                None
            }
        }
    }

    pub(super) fn matches(&mut self, subject: &Value, pattern: &Word) -> Status {
        if crate::syntax::shell::ast::literal(pattern) == Some("*") {
            return Some(true);
        }
        let pattern = self.string(pattern).certain_constant()?;
        self.spend(subject.size());
        self.decide(subject, |text| pattern::matches(&pattern, text))
    }

    /// The result of `test`, if it is the same for every variant of the value.
    fn decide(&self, value: &Value, test: impl Fn(&str) -> Status) -> Status {
        if value.is_uncertain || value.is_truncated || self.tests_are_unknown {
            return None;
        }
        let result = |variant| match value.text(variant) {
            Some(text) => test(text.value()?),
            None => test(""),
        };
        let first = result(0)?;
        (1..value.variant_count()).all(|variant| result(variant) == Some(first)).then_some(first)
    }
}
