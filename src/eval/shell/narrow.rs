//! Narrowing: in `[ -z "$DIR" ] && DIR=/srv`, each branch keeps only the values of `DIR` that lead
//! to it, so `DIR` is not empty afterwards. It applies where the body assigns the tested variable.

use super::evaluator::Shell;
use super::{Value, paths, pattern};
use crate::model::Unknown;
use crate::syntax::shell::ast::{Operator, Part, Select, Statement, Test, Word};

impl Shell<'_> {
    /// Narrows the tested variable for the branch in which `test` gives `outcome`. `body` is the
    /// statement that the test guards, and `enters_body` tells whether this branch runs it.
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

        self.spend(value.size() * value.variant_count());
        let fits = |arm: &Value| {
            (0..arm.variant_count())
                .any(|variant| variant_matches(arm, variant, &pattern) != Some(!outcome))
        };

        if !value.alternatives().iter().any(fits) {
            // Only a value from outside leads here.
            if enters_body {
                self.state
                    .set(&parameter.name, Value::unknown(&parameter.written, Unknown::Environment));
            }
        } else if !value.alternatives().iter().all(fits) {
            self.state
                .set(&parameter.name, value.map_alternatives(|arm| fits(arm).then(|| arm.clone())));
        }
    }
}

fn variant_matches(value: &Value, variant: usize, pattern: &str) -> Option<bool> {
    let Some(text) = value.text(variant) else {
        return pattern::matches(pattern, "");
    };
    let is_absolute = paths::is_absolute(text.to_text().known_prefix());
    match pattern {
        "/*" if is_absolute => Some(true),
        _ if is_absolute && !pattern.starts_with(['/', '*', '?', '[']) => Some(false),
        _ => pattern::matches(pattern, text.value()?),
    }
}

/// The variable that a word consists of.
fn variable(word: &Word) -> Option<&crate::syntax::shell::ast::Parameter> {
    let mut non_empty = word.iter().filter(|part| !part.is_quote_mark());
    let (Some(Part::Parameter { parameter, .. }), None) = (non_empty.next(), non_empty.next())
    else {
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
        Statement::Branch(body, _) => assigns(body, name),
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
