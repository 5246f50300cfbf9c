//! Files that hold commands in a syntax of their own. Each is reduced to recipes for the shell.

mod batch;
mod definitions;
mod just;
mod make;
mod package;
mod powershell;
mod quadlet;
mod systemd;
mod taskfile;
mod windows;

pub use windows::windows_workloads;

use crate::decode::commands::{self, Surroundings};
use crate::decode::{Context, WindowsShell};
use crate::eval::shell::{Value, logical_lines};
use crate::inputs::{DocumentInput, UnitInput};
use crate::model::{Origin, Text, Workload, path};
use crate::repo::Repo;

pub const UNIT: UnitInput = UnitInput { claim, read };
pub const DOCUMENTS: &[DocumentInput] = &[package::DOCUMENT, taskfile::DOCUMENT];

type Read = fn(&mut Context, &str);

/// A target, task, script or unit: commands that run under one name.
struct Recipe {
    name: Text,
    /// The repository path of its working folder.
    folder: String,
    environment: Vec<(String, Value)>,
    steps: Vec<Step>,
}

enum Step {
    Script(Value),
    Words(Value),
}

fn reader_of(file: &str) -> Option<Read> {
    let name = path::file_name(file).to_ascii_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_document = super::documents::is_document(&name)
        || matches!(ending, "md" | "txt" | "py" | "js" | "ts" | "go" | "rs");
    let read: Read = match (stem, ending) {
        (_, "mk" | "make" | "mak" | "makefile") => make::read,
        ("makefile" | "gnumakefile", _) if !is_document => make::read,
        ("justfile", "") | (_, "just" | "justfile") => just::read,
        (_, "service") => systemd::read,
        (_, "conf") if path::parent(file).ends_with(".service.d") => systemd::read,
        (_, "container" | "pod" | "network" | "volume") => quadlet::read,
        (_, "ps1" | "psm1") => {
            |context, file| windows::read(context, file, WindowsShell::PowerShell)
        }
        (_, "bat" | "cmd") => |context, file| windows::read(context, file, WindowsShell::Batch),
        _ => return None,
    };
    Some(read)
}

fn claim(_: &Repo, file: &str) -> Option<String> {
    reader_of(file).map(|_| file.to_owned())
}

fn read(context: &mut Context, file: &str) {
    if let Some(read) = reader_of(file) {
        read(context, file);
    }
}

/// The containers that the recipes start. A launch call that several share is one container.
fn launches(context: &mut Context, recipes: &[Recipe], origin: &Origin) -> Vec<Workload> {
    let folder = recipes.first().map_or("", |recipe| &recipe.folder);
    let surroundings = Surroundings { folder, variables: &[], fallback_name: "" };
    commands::follow(context, &surroundings, None, origin, |shell| {
        for recipe in recipes {
            let exports_engine = recipe
                .environment
                .iter()
                .any(|(_, value)| value.texts().any(|text| commands::may_launch(text.as_str())));
            let is_wanted = |script: &Value| {
                exports_engine
                    || script.is_cut
                    || script.texts().any(|text| {
                        commands::may_launch(text.as_str()) || commands::may_source(text.as_str())
                    })
            };
            shell.as_routine(&recipe.name, &recipe.folder, |shell| {
                recipe
                    .environment
                    .iter()
                    .for_each(|(name, value)| shell.export(name, value.clone()));
                for step in &recipe.steps {
                    match step {
                        Step::Script(script) if is_wanted(script) => shell.run_script(script),
                        Step::Script(_) => {}
                        Step::Words(words) => shell.run_words(words),
                    }
                }
            });
        }
    })
}

fn add_recipes(context: &mut Context, recipes: &[Recipe]) {
    if let Some(first) = recipes.first() {
        let found = launches(context, recipes, &first.name.origin);
        commands::add_launches(context, found);
    }
}

/// A script without the marks, such as `@`, that tell a runner how to treat each of its lines.
fn without_line_marks(script: &Value) -> Value {
    script.map(|words| {
        let mut out = Value::default();
        for text in &words {
            for line in logical_lines(text.as_str(), '\\') {
                let command =
                    text.as_str()[line.clone()].trim_start_matches(['@', '-', '+', ' ', '\t']);
                let end =
                    text.as_str()[line.end..].find('\n').map_or(line.end, |at| line.end + at + 1);
                out.push(&(&text.slice(line.end - command.len()..end)).into());
            }
        }
        out
    })
}
