//! Files that configure an agent or its cage without naming a container, or show where one runs.

mod install_hooks;
mod lima;
mod settings;

use super::DocumentInput;

pub const DOCUMENTS: &[DocumentInput] =
    &[settings::DOCUMENT, lima::DOCUMENT, install_hooks::DOCUMENT];
