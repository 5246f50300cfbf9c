//! The scripts of `package.json` and of its relatives.

use super::{Recipe, Step, add_recipes};
use crate::decode::{Context, commands};
use crate::eval::shell::repository_path;
use crate::inputs::{DocumentInput, Interest};
use crate::model::path;
use crate::repo::Source;
use crate::syntax::{Entry, Node};

pub const DOCUMENT: DocumentInput = DocumentInput { interest, read };

/// Each file's name, and the key that holds its scripts.
const MANIFESTS: [(&str, &str); 4] = [
    ("package.json", "scripts"),
    ("composer.json", "scripts"),
    ("deno.json", "tasks"),
    ("deno.jsonc", "tasks"),
];

/// Later entries of `config` stay unknown, since every script is searched for each.
const MAX_SETTINGS: usize = 200;

fn scripts_key(file: &str) -> Option<&'static str> {
    MANIFESTS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(path::file_name(file)))
        .map(|(_, key)| *key)
}

fn interest(file: &str, text: &str) -> Interest {
    if scripts_key(file).is_none() {
        Interest::None
    } else if commands::mentions_launch(text) {
        Interest::Certain
    } else {
        Interest::filtered_out()
    }
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    let Some(scripts) = scripts_key(&source.path).and_then(|key| documents.first()?.get(key))
    else {
        return;
    };

    context.note_read("package manifest", &source.path);
    let folder = path::parent(&source.path);
    let settings = documents
        .first()
        .and_then(|root| root.get("config"))
        .map(Node::entries)
        .unwrap_or_default();
    let environment = |script: &Entry| {
        let is_used = |(name, _): &(String, _)| {
            script.value.texts().any(|line| line.as_str().contains(name.as_str()))
        };
        let variable = |setting: &Entry| {
            Some((
                format!("npm_package_config_{}", setting.key),
                setting.value.text()?.clone().into(),
            ))
        };
        let start = ("INIT_CWD".to_owned(), repository_path(folder, &script.key.origin));
        settings
            .iter()
            .take(MAX_SETTINGS)
            .filter_map(variable)
            .filter(is_used)
            .chain([start])
            .collect()
    };

    let recipe = |script: &Entry| Recipe {
        name: script.key.clone(),
        folder: folder.to_owned(),
        environment: environment(script),
        steps: script
            .value
            .texts()
            .chain(script.value.text_at("command"))
            .map(|line| Step::Script(line.clone().into()))
            .collect(),
    };

    add_recipes(context, &scripts.entries().iter().map(recipe).collect::<Vec<_>>());
}
