//! Kubernetes objects that code builds. They count once built, since a controller or a helper far
//! away usually sends them.

use super::launch::{Form, Launches, entry, function_origin, list, map};
use super::spelling::{EMBEDDED, Manifest};
use crate::decode::kubernetes::{PodSource, container_workload, pod_workloads};
use crate::eval::code::{Guard, Object, Reader, Run, Slot, Spelling, Trace, Value};
use crate::knowledge::credentials::credential;
use crate::model::{
    ClueKind, EnvValue, EnvVar, Executor, Gap, Hidden, Shape, Span, Text, Workload,
};
use crate::syntax::{self, Entry, Node};

const EXECUTOR: Executor = Executor::Kubernetes;
const BARE: PodSource = PodSource { executor: EXECUTOR, metadata: None, owner: None };

/// Largest first, since a part is only read on its own if nothing larger holds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Spec,
    Container,
    /// The value of this field of a container.
    Field(&'static str),
    /// An item of this list of a container.
    Item(&'static str),
    Volume,
}

/// By the name of the type, or of the field on an object that comes from elsewhere.
const PARTS: [(&str, Part); 7] = [
    ("podSpec", Part::Spec),
    ("spec", Part::Spec),
    ("container", Part::Container),
    ("securityContext", Part::Field("securityContext")),
    ("envVar", Part::Item("env")),
    ("envFromSource", Part::Item("envFrom")),
    ("volume", Part::Volume),
];

pub fn find(trace: &Trace, launches: &mut Launches) {
    let parts_in = |run| {
        trace
            .objects(run)
            .filter_map(move |(value, object)| Some((part(trace, object)?, run, value, object)))
    };
    let mut parts: Vec<(Part, &Run, Value, &Object)> =
        trace.runs.iter().flat_map(parts_in).collect();
    parts.sort_by_key(|(part, ..)| *part);
    for group in parts.chunk_by(|one, other| one.0 == other.0) {
        let loose: Vec<_> =
            group.iter().filter(|(.., object)| !launches.covered.contains(&object.span)).collect();
        for &(part, run, value, object) in loose {
            let destination =
                (part == Part::Spec).then(|| (start_of(object.span), "the pod is built here"));
            let given =
                if part == Part::Spec { object.made_under().clone() } else { Guard::default() };
            let mut reader = Reader::new(trace, &Manifest, destination, given);
            let Some(mut node) =
                reader.nodes(&Slot::new(value, object.span).within(object.made_under())).pop()
            else {
                continue;
            };
            inline_embedded(&mut node);
            let mut workloads = if part == Part::Spec {
                whole_pod(trace, run, &mut reader, value, &node)
            } else {
                Vec::new()
            };
            if workloads.is_empty() {
                workloads.extend(fragment(trace, part, node, object.span));
            }
            if !workloads.is_empty() {
                reader.needs.callers.insert(run.start());
                launches.add(run, reader, Form::Decoded(workloads));
            }
        }
    }
}

fn start_of(span: Span) -> Span {
    Span { end: span.start + 1, ..span }
}

fn part(trace: &Trace, object: &Object) -> Option<Part> {
    let lists_containers = |slot: &Slot| {
        let items = trace
            .object(slot.value)
            .filter(|_| trace.key(slot) == Some("containers"))
            .map_or(&[][..], |list| &list.slots);
        let mut fields = items
            .iter()
            .filter_map(|item| trace.object(item.value))
            .flat_map(|container| &container.slots);
        fields.any(|field| trace.key(field) == Some("image"))
    };
    if object.is_record() && object.slots.iter().any(lists_containers) {
        return Some(Part::Spec);
    }
    let name = Manifest.key("", object.type_name().trim_start_matches("V1"));
    let (_, part) = PARTS.iter().find(|(known, _)| *known == name)?;
    let is_typed = object.type_name().starts_with("V1") || object.path.contains("k8s.io/api/core");
    let is_field = !object.is_record() && matches!(part, Part::Spec | Part::Field(_));
    (is_typed || (is_field && trace.file_mentions(object.span, &["k8s.io/api/core", "kubernetes"])))
        .then_some(*part)
}

fn whole_pod(
    trace: &Trace,
    run: &Run,
    reader: &mut Reader,
    spec: Value,
    node: &Node,
) -> Vec<Workload> {
    let holder = trace.objects(run).find(|(_, object)| {
        object.slots.iter().any(|slot| slot.value == spec && !slot.is_positional())
    });
    let slots = holder.map_or(&[][..], |(_, object)| &object.slots);
    let is_metadata =
        |slot: &&Slot| trace.key(slot).is_some_and(|key| Manifest.key("", key) == "metadata");
    let metadata = slots
        .iter()
        .find(is_metadata)
        .and_then(|slot| reader.entries(slot, "").pop())
        .map(|entry| entry.value);
    let source = PodSource { metadata: metadata.as_ref(), owner: metadata.as_ref(), ..BARE };
    let mut workloads = pod_workloads(node, &source);
    let name = metadata
        .as_ref()
        .and_then(|metadata| metadata.text_at("name"))
        .filter(|name| !name.known_prefix().is_empty());
    for workload in &mut workloads {
        name.into_iter().for_each(|name| workload.add_clue(ClueKind::Name, name.clone()));
    }
    workloads
}

/// A part whose pod is out of sight, if it grants anything. Parts of one function are one workload.
fn fragment(trace: &Trace, part: Part, mut node: Node, span: Span) -> Option<Workload> {
    let origin = function_origin(trace, span);
    // What an object held before it was changed here is its maker's affair.
    if let syntax::Value::Map(entries, _) = &mut node.value {
        entries.retain(|entry| entry.key.is_known());
    }
    let (container, spec) = match part {
        Part::Spec => (Vec::new(), node.entries().to_vec()),
        Part::Container => (node.entries().to_vec(), Vec::new()),
        Part::Field(key) => (vec![entry(key, node)], Vec::new()),
        Part::Item(key) => (vec![entry(key, list(node))], Vec::new()),
        Part::Volume => {
            let mount = map(node.entry("name").cloned().into_iter().collect(), node.origin());
            (vec![entry("volumeMounts", list(mount))], vec![entry("volumes", list(node))])
        }
    };
    let unnamed = Text::known("", origin.clone());
    let mut workload =
        container_workload(&map(container, &origin), &unnamed, &map(spec, &origin), &BARE);
    workload.shape = Shape::Partial;
    let is_named = |gap: &Gap| matches!(gap.hides, Hidden::Setting(_) | Hidden::Privilege);
    workload.grants.retain(|grant| grant.as_gap().is_none_or(is_named));
    if part != Part::Container {
        // A name in lower case is that of a variable in the code, which says nothing of the value.
        let is_telling = |variable: &EnvVar| {
            variable.value != EnvValue::PassedThrough || !variable.name.contains(char::is_lowercase)
        };
        workload
            .environment
            .retain(|variable| is_telling(variable) && credential(variable).is_some());
    }
    (workload.has_grants() || workload.has_gap(Hidden::Privilege)).then_some(workload)
}

/// Go writes a struct that is embedded in another as a field, where a manifest writes its fields.
fn inline_embedded(node: &mut Node) {
    match &mut node.value {
        syntax::Value::List(items, _) => items.iter_mut().for_each(inline_embedded),
        syntax::Value::Map(entries, _) => {
            entries.iter_mut().for_each(|entry| inline_embedded(&mut entry.value));
            let embedded: Vec<Entry> =
                entries.extract_if(.., |entry| entry.key.as_str() == EMBEDDED).collect();
            entries.extend(embedded.iter().flat_map(|entry| entry.value.entries()).cloned());
        }
        _ => {}
    }
}
