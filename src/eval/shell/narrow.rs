//! Tests that guard a correction of the variable that they ask about, as in
//! `[ -z "$DIR" ] && DIR=/srv`. Each side goes on with only the values that lead to it.

use super::ast::{Operator, Part, Select, Statement, Test, Word};
use super::evaluator::Shell;
use super::{Value, pattern, place};
use crate::model::Unknown;

impl Shell<'_> {
    /// Enters the side of `test` on which it comes out as `outcome`. `body` runs on either side.
    pub(super) fn narrow(
        &mut self,
        test: &Statement,
        outcome: bool,
        body: &Statement,
        enters_body: bool,
    ) {
        let (subject, pattern) = match test {
            Statement::Not(inner) => return self.narrow(inner, !outcome, body, enters_body),
            Statement::Chain(only, links) if links.is_empty() => {
                return self.narrow(only, outcome, body, enters_body);
            }
            Statement::Test(Test::Empty(subject)) => (subject, None),
            Statement::Test(Test::Matches(subject, pattern)) => (subject, Some(pattern)),
            _ => return,
        };
        let Some(parameter) = variable(subject).filter(|parameter| assigns(body, &parameter.name))
        else {
            return;
        };
        let Some(value) =
            self.state.get(&parameter.name).filter(|value| !value.is_array()).cloned()
        else {
            return;
        };
        let Some(pattern) =
            pattern.map_or(Some(String::new()), |pattern| self.string(pattern).constant())
        else {
            return;
        };
        self.spend(value.size() * value.readings());
        let fits = |arm: &Value| {
            (0..arm.readings()).any(|reading| verdict(arm, reading, &pattern) != Some(!outcome))
        };
        if !value.arms().iter().any(fits) {
            // Only a value from outside leads here.
            if enters_body {
                self.state
                    .set(&parameter.name, Value::unknown(&parameter.written, Unknown::Environment));
            }
        } else if !value.arms().iter().all(fits) {
            self.state.set(&parameter.name, value.map_arms(|arm| fits(arm).then(|| arm.clone())));
        }
    }
}

fn verdict(value: &Value, reading: usize, pattern: &str) -> Option<bool> {
    let Some(text) = value.text(reading) else {
        return pattern::matches(pattern, "");
    };
    let is_absolute = place::is_absolute(text.to_text().known_prefix());
    match pattern {
        "/*" if is_absolute => Some(true),
        _ if is_absolute && !pattern.starts_with(['/', '*', '?', '[']) => Some(false),
        _ => pattern::matches(pattern, text.value()?),
    }
}

/// The variable that a word consists of.
fn variable(word: &Word) -> Option<&super::ast::Parameter> {
    let mut solid = word.iter().filter(|part| !part.is_quote_mark());
    let (Some(Part::Parameter { parameter, .. }), None) = (solid.next(), solid.next()) else {
        return None;
    };
    let is_plain = match &parameter.operator {
        Operator::Default { word, .. } => word.is_empty(),
        operator => matches!(operator, Operator::None),
    };
    (is_plain && parameter.select == Select::Whole).then_some(parameter)
}

fn assigns(statement: &Statement, name: &str) -> bool {
    match statement {
        Statement::Command(command) => command
            .assignments
            .iter()
            .chain(&command.declared)
            .any(|assignment| assignment.name.as_str() == name),
        Statement::Sequence(statements) => {
            statements.iter().any(|statement| assigns(statement, name))
        }
        Statement::If(arms, otherwise) => arms
            .iter()
            .map(|arm| &arm.body)
            .chain(otherwise.as_deref())
            .any(|body| assigns(body, name)),
        _ => false,
    }
}
