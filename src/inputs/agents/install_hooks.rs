//! The scripts that a package manager runs by itself, on the machine of whoever installs.

use crate::decode::Context;
use crate::inputs::{DocumentInput, Interest};
use crate::model::{Declaration, path};
use crate::repo::Source;
use crate::syntax::Node;

pub const DOCUMENT: DocumentInput = DocumentInput { interest, read };

const HOOKS: [&str; 4] = ["preinstall", "install", "postinstall", "prepare"];

fn interest(file: &str, text: &str) -> Interest {
    if path::file_name(file) != "package.json" {
        Interest::None
    } else if text.contains("install\"") || text.contains("\"prepare\"") {
        Interest::Possible
    } else {
        Interest::filtered_out()
    }
}

fn read(context: &mut Context, _: &Source, documents: &[Node]) {
    let Some(scripts) = documents.first().and_then(|manifest| manifest.get("scripts")) else {
        return;
    };
    for command in HOOKS.iter().filter_map(|hook| scripts.entry(hook)?.text()) {
        context.declare(Declaration::LastingCommand(command));
    }
}
