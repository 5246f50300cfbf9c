//! The variables that a project is interpolated with. The scanner's own play no part.

use std::sync::Arc;

use crate::decode::Context;
use crate::decode::env_file::{self, Variables};
use crate::knowledge::variables::{Setter, Variable, set_by};
use crate::model::{Budget, EnvValue, Span, Text};
use crate::repo::Source;

/// What every host sets, in the spelling of a host path.
pub fn of_the_host(span: Span) -> Variables {
    let span = Span { end: span.start, ..span };
    let value =
        |variable: &Variable| (variable.name.to_owned(), Text::known(variable.place.path(), span));
    set_by(Setter::Host).map(value).collect()
}

/// `outer` with the variables of `files` under it. Among the files, the last wins.
pub fn with_files(
    context: &mut Context,
    outer: &Variables,
    files: &[Arc<Source>],
    budget: &Budget,
) -> Variables {
    let mut variables = outer.clone();
    for file in files {
        context.note_read("env file", &file.path);
        for variable in env_file::evaluate(context, file, &variables, budget) {
            if let (EnvValue::Text(value), false) =
                (variable.value, outer.contains_key(&variable.name))
            {
                variables.insert(variable.name, value);
            }
        }
    }
    variables
}

/// The way from one repository folder to another.
pub fn way(from: &str, to: &str) -> String {
    let climb = from.split('/').filter(|part| !part.is_empty()).map(|_| "/..");
    format!(".{}/{to}", climb.collect::<String>())
}
