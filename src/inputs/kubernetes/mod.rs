//! Kubernetes objects, whether written out, rendered from a chart, patched or built by code.

mod cluster;
mod config_maps;
mod container;
mod declarations;
mod defaults;
mod embedded;
mod nodes;
mod objects;
mod pod;
mod search;
mod volumes;

pub use config_maps::{ConfigMaps, Filler, may_refer_to_config_map};
pub use objects::{is_object, workloads};
pub use pod::{PodSource, container_workload, pod_workloads};

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use memchr::memmem;

use super::documents::STANDARD_INPUT;
use super::{Context, DocumentInput, Interest};
use crate::model::path;
use crate::repo::Source;
use crate::syntax::Node;

pub const DOCUMENTS: &[DocumentInput] = &[DocumentInput { interest, read }];

const EXECUTOR: &str = "kubernetes";

/// One of these is in every object that can grant or withhold something.
static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = [
        "ontainer",
        "image",
        "NetworkPolicy",
        "automountService",
        "host",
        "volume",
        "Volume",
        "env",
        "elm",
        "privileged",
        "patches",
    ];
    AhoCorasick::new(words).expect("a few short words")
});

fn interest(_: &str, text: &str) -> Interest {
    let has_key = |key: &str| {
        text.lines()
            .any(|line| line.trim_start().trim_start_matches(['"', '-', ' ']).starts_with(key))
    };
    if memmem::find(text.as_bytes(), b"apiVersion").is_none()
        || !KEYWORDS.is_match(text)
        || only_describes(text)
    {
        Interest::None
    } else if has_key("apiVersion")
        && has_key("kind")
        && (has_key("containers") || text.contains("kind: HelmRelease"))
    {
        Interest::Certain
    } else {
        Interest::Possible
    }
}

/// Whether each document of a YAML file is a CustomResourceDefinition. Such files are large and start nothing.
pub fn only_describes(text: &str) -> bool {
    const DEFINITION: &[u8] = b"\nkind: CustomResourceDefinition";
    let bytes = text.as_bytes();
    let has_content = |document: &&[u8]| {
        document
            .split(|byte| *byte == b'\n')
            .any(|line| !matches!(line.trim_ascii(), [] | b"---" | [b'#', ..]))
    };
    let mut start = 0;
    let document = |end: usize| &bytes[std::mem::replace(&mut start, end)..end];
    let mut documents =
        memmem::find_iter(bytes, b"\n---").chain([bytes.len()]).map(document).filter(has_content);
    // Other line breaks could hide a further document, and a second `kind` would win.
    documents.all(|document| {
        memmem::find(document, DEFINITION).is_some()
            && memmem::find_iter(document, b"\nkind").count() == 1
    }) && !["\r---", "\u{85}", "\u{2028}", "\u{2029}"]
        .iter()
        .any(|hidden| memmem::find(bytes, hidden.as_bytes()).is_some())
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    let playbooks = documents.iter().filter(|document| document.is_list());
    let applied: Vec<Node> =
        playbooks.flat_map(|playbook| embedded::in_playbook(context, playbook)).collect();
    let written =
        documents.iter().flat_map(|document| std::iter::once(document).chain(document.items()));
    let objects = written.chain(&applied).filter(|object| is_object(object));
    let maps = may_refer_to_config_map(&source.text).then(|| ConfigMaps::of(objects.clone()));
    let folder = (source.path != STANDARD_INPUT).then(|| path::parent(&source.path));
    let mut filler = maps.as_ref().map(|maps| Filler::new(maps, folder));
    for mut object in objects.map(Cow::Borrowed) {
        context.note_read("Kubernetes manifest", &source.path);
        if let Some(filler) = &mut filler {
            filler.fill(context, object.to_mut());
        }
        for workload in workloads(context, &object, EXECUTOR) {
            context.add(workload);
        }
    }
}
