//! The `${…}` variables of `devcontainer.json`.

use crate::model::{Text, Unknown};
use crate::syntax::{Node, Value, placeholders};

/// Fills in every string. The project folder becomes `.`, and the host's home `~`.
pub fn substitute(node: &mut Node) {
    match &mut node.value {
        Value::Scalar { text, .. } if text.as_str().contains("${") => *text = filled(text),
        Value::List(items, _) => items.iter_mut().for_each(substitute),
        Value::Map(entries, _) => entries.iter_mut().for_each(|entry| substitute(&mut entry.value)),
        Value::Scalar { .. } | Value::Null(_) => {}
    }
}

fn filled(text: &Text) -> Text {
    // A host sets only one of the two, so they are written side by side to work on any.
    let names_home = text.as_str().contains(":HOME}");
    placeholders::substitute(text, "${", "}", |written, inside| {
        let known = |value: &str| Some(Text::known(value, written.origin.clone()));
        let mut parts = inside.splitn(3, ':');
        match (parts.next()?, parts.next(), parts.next()) {
            ("localWorkspaceFolder", None, _) => known("."),
            ("localEnv" | "env", Some("USERPROFILE"), _) if names_home => known(""),
            ("localEnv" | "env", Some("HOME" | "USERPROFILE"), _) => known("~"),
            ("localEnv" | "env", Some(_), Some(default)) if !default.is_empty() => known(default),
            ("localEnv" | "env", Some(_), _) => {
                Some(Text::unknown(written.as_str(), Unknown::Environment, written.origin.clone()))
            }
            // Any other is the shell's, in a command.
            (name, ..) if !name.starts_with(char::is_lowercase) => Some(written.clone()),
            _ => None,
        }
    })
}
