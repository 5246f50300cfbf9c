//! Helm values whose chart is not at hand, read by the keys that charts commonly use.

mod releases;
mod sections;
mod switches;

pub use releases::{Release, release_workloads};
pub use sections::section_workloads;

use super::{Context, DocumentInput, Interest, kubernetes};
use crate::model::{Text, path};
use crate::repo::Source;
use crate::syntax::Node;

pub const DOCUMENTS: &[DocumentInput] = &[DocumentInput { interest, read }];

const EXECUTOR: &str = "helm";
/// One of these is in every file that holds a conventional key.
const KEYWORDS: [&str; 10] = [
    "privileged",
    "ecurityContext",
    "host",
    "capabilities",
    "nv",
    "ock",
    "dind",
    "ocker",
    "runners",
    "ontainers",
];
const SIDE_FOLDERS: [&str; 6] = ["ci", "test", "tests", "examples", "deploy", "config"];
const VALUES_FOLDERS: [&str; 3] = ["values", "helm-values", "helm"];

/// How sure it is, by its path alone, that a file holds values.
fn interest_by_path(file: &str) -> Interest {
    let name = path::file_name(file).to_ascii_lowercase();
    if !name.contains(".yaml") && !name.contains(".yml") {
        Interest::None
    } else if name.split(['.', '-', '_']).any(|word| word == "values" || word == "helmfile") {
        Interest::Certain
    } else if VALUES_FOLDERS.contains(&path::file_name(path::parent(file))) {
        Interest::Possible
    } else {
        Interest::None
    }
}

pub fn is_values_file(file: &str) -> bool {
    interest_by_path(file) != Interest::None
}

fn interest(file: &str, text: &str) -> Interest {
    match interest_by_path(file) {
        interest
            if interest != Interest::None
                && KEYWORDS.iter().any(|keyword| text.contains(keyword)) =>
        {
            interest
        }
        _ => Interest::None,
    }
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    // Compose and Kubernetes files keep their own readers, whatever they are called.
    let is_compose = |document: &Node| {
        document.get("services").is_some_and(|services| {
            services.entries().iter().any(|service| service.value.text_at("image").is_some())
        })
    };
    for values in documents.iter().filter(|document| {
        document.is_map() && !kubernetes::is_object(document) && !is_compose(document)
    }) {
        context.note_read("Helm values file", &source.path);
        let name = Text::known(release_name(&source.path), source.span(0..0));
        for workload in section_workloads(context, values, &name, EXECUTOR) {
            context.add(workload);
        }
    }
}

/// What stands before `values` in the file's name, else the nearest folder that has a name of its own.
fn release_name(file: &str) -> &str {
    let name = path::file_name(file);
    let before = name
        .split("values")
        .next()
        .unwrap_or(name)
        .split('.')
        .next()
        .unwrap_or(name)
        .trim_end_matches(['-', '_']);
    let mut names = std::iter::once(before).chain(path::ancestors(file).map(path::file_name));
    names
        .find(|name| {
            !name.is_empty() && !VALUES_FOLDERS.contains(name) && !SIDE_FOLDERS.contains(name)
        })
        .unwrap_or("release")
}
