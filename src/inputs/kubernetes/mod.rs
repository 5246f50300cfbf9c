//! Kubernetes objects, whether written out, rendered from a chart, patched or built by code.

mod container;
mod declarations;
mod objects;
mod pod;

pub use objects::{is_object, workloads};
pub use pod::{PodSource, container_workload, pod_workloads};

use super::{Context, DocumentInput, Interest};
use crate::repo::Source;
use crate::syntax::Node;

pub const DOCUMENTS: &[DocumentInput] = &[DocumentInput { interest, read }];

/// One of these is in every object that can grant or withhold something.
const KEYWORDS: [&str; 6] =
    ["ontainers", "NetworkPolicy", "automountServiceAccountToken", "hostPath", "volumeName", "env"];

fn interest(_: &str, text: &str) -> Interest {
    let has_key =
        |key: &str| text.lines().any(|line| line.trim_start().trim_start_matches(['"', '-', ' ']).starts_with(key));
    if !text.contains("apiVersion") || !KEYWORDS.iter().any(|keyword| text.contains(keyword)) {
        Interest::None
    } else if has_key("apiVersion") && has_key("kind") && has_key("containers") {
        Interest::Certain
    } else {
        Interest::Possible
    }
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    let objects = documents.iter().flat_map(|document| std::iter::once(document).chain(document.items()));
    for object in objects.filter(|object| is_object(object)) {
        context.note_read("Kubernetes manifest", &source.path);
        for workload in workloads(context, object, "kubernetes") {
            context.add(workload);
        }
    }
}
