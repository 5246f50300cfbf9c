//! Kubernetes manifests, and the Ansible playbooks that apply them.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;

use super::documents::STANDARD_INPUT;
use super::{DocumentInput, Interest};
use crate::decode::Context;
use crate::decode::kubernetes::{
    ConfigMaps, EXECUTOR, Filler, in_playbook, is_object, may_refer_to_config_map, only_describes,
    workloads,
};
use crate::knowledge::prefilter::Prefilter;
use crate::model::path;
use crate::repo::Source;
use crate::syntax::Node;

pub const DOCUMENTS: &[DocumentInput] = &[DocumentInput { interest, read }];

const KIND: &str = "Kubernetes manifest";

/// One of these is in every object that can grant or withhold something.
static KEYWORDS: LazyLock<Prefilter> = LazyLock::new(|| {
    Prefilter::new([
        "container",
        "image",
        "NetworkPolicy",
        "rbac.authorization",
        "automountService",
        "host",
        "volume",
        "env",
        "helm",
        "privileged",
        "patches",
    ])
});

fn interest(_: &str, text: &str) -> Interest {
    let has_key = |key: &str| {
        text.lines()
            .any(|line| line.trim_start().trim_start_matches(['"', '-', ' ']).starts_with(key))
    };
    if memmem::find(text.as_bytes(), b"apiVersion").is_none()
        || !KEYWORDS.occurs_in(text)
        || only_describes(text)
    {
        Interest::filtered_out()
    } else if has_key("apiVersion")
        && has_key("kind")
        && (has_key("containers") || text.contains("kind: HelmRelease"))
    {
        Interest::Certain
    } else {
        Interest::Possible
    }
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    let playbooks = documents.iter().filter(|document| document.is_list());
    let applied: Vec<Node> =
        playbooks.flat_map(|playbook| in_playbook(context, playbook)).collect();
    let written =
        documents.iter().flat_map(|document| std::iter::once(document).chain(document.items()));
    let objects = written.chain(&applied).filter(|object| is_object(object));
    let maps = may_refer_to_config_map(&source.text).then(|| ConfigMaps::of(objects.clone()));
    let folder = (source.path != STANDARD_INPUT).then(|| path::parent(&source.path));
    let mut filler = maps.as_ref().map(|maps| Filler::new(maps, folder));

    // A ConfigMap may hold any program's settings, and a playbook any task.
    let holds_free_text = !applied.is_empty()
        || objects.clone().any(|object| object.str_at("kind") == Some("ConfigMap"));
    for mut object in objects.map(Cow::Borrowed) {
        if holds_free_text {
            context.note_read(KIND, &source.path);
        } else {
            context.note_decoded(KIND, &source.path);
        }
        if let Some(filler) = &mut filler {
            filler.fill(context, object.to_mut());
        }
        for workload in workloads(context, &object, EXECUTOR) {
            context.add(workload);
        }
    }
}
