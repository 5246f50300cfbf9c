//! Helm values whose chart is not at hand, read by the keys that charts commonly use.

use std::sync::LazyLock;

use crate::decode::chart_layout::{VALUES_FOLDERS, is_named_for_values, is_values_file};
use crate::decode::{Context, kubernetes};
use crate::inputs::{DocumentInput, Interest};
use crate::knowledge::engines;
use crate::knowledge::prefilter::Prefilter;
use crate::model::{Executor, Text, path};
use crate::repo::Source;
use crate::syntax::Node;

pub const DOCUMENTS: &[DocumentInput] = &[DocumentInput { interest, read }];

const EXECUTOR: Executor = Executor::Helm;
/// One of these is in every file that holds a conventional key.
static KEYWORDS: LazyLock<Prefilter> = LazyLock::new(|| {
    let keys = [
        "privileged",
        "securityContext",
        "host",
        "capabilities",
        "env",
        "sock",
        "dind",
        "runners",
        "containers",
    ];
    Prefilter::new(keys.into_iter().chain(engines::cli_names()))
});
const SIDE_FOLDERS: [&str; 6] = ["ci", "test", "tests", "examples", "deploy", "config"];

fn interest(file: &str, text: &str) -> Interest {
    if !is_values_file(file) {
        Interest::None
    } else if !KEYWORDS.occurs_in(text) {
        Interest::filtered_out()
    } else if is_named_for_values(file) {
        Interest::Certain
    } else {
        Interest::Possible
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
        for workload in kubernetes::section_workloads(context, values, &name, EXECUTOR) {
            context.add(workload);
        }
    }
}

/// What stands before `values` in the file's name, else the nearest folder that has a name of its
/// own.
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
