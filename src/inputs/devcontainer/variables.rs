//! The `${…}` variables of `devcontainer.json`.

use crate::decode::env_file::is_stand_in;
use crate::knowledge::variables::is_home;
use crate::model::{Text, Unknown};
use crate::syntax::placeholders;

/// The project folder becomes `.`, and the host's home `~`.
pub fn filled(text: &Text) -> Text {
    // A host sets only one of the two, so they are written side by side to work on any.
    let names_home = text.as_str().contains(":HOME}");
    placeholders::substitute(text, "${", "}", |written, inside| {
        let known = |value: &str| Some(Text::known(value, written.origin.clone()));
        let mut parts = inside.splitn(3, ':');
        match (parts.next()?, parts.next(), parts.next()) {
            ("localWorkspaceFolder", None, _) => known("."),
            // These hold a plain name, so a source that starts with one is a volume.
            (
                "localWorkspaceFolderBasename"
                | "containerWorkspaceFolderBasename"
                | "devcontainerId",
                None,
                _,
            ) if !text.as_str().contains(&format!("/{written}")) => known(written.as_str()),
            ("localEnv" | "env", Some("USERPROFILE"), _) if names_home => known(""),
            ("localEnv" | "env", Some(name), _) if is_home(name) => known("~"),
            ("localEnv" | "env", Some(name), Some(default)) if !is_stand_in(name, default) => {
                known(default)
            }
            ("localEnv" | "env", Some(_), _) => {
                Some(Text::unknown(written.as_str(), Unknown::Environment, written.origin.clone()))
            }
            // Any other is the shell's, in a command.
            (name, ..) if !name.starts_with(char::is_lowercase) => Some(written.clone()),
            _ => None,
        }
    })
}
