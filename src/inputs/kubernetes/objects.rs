//! Finds the pods in an object, wherever its kind keeps them.

use super::declarations::declare;
use super::{PodSource, container_workload, pod_workloads};
use crate::inputs::Context;
use crate::model::{ClueKind, Shape, Text, Workload};
use crate::syntax::{Node, Value};

/// Kinds that describe or match pods without starting any.
const DESCRIBING_KINDS: [&str; 14] = [
    "CustomResourceDefinition",
    "ConfigMap",
    "Secret",
    "ClusterPolicy",
    "Policy",
    "ValidatingAdmissionPolicy",
    "MutatingAdmissionPolicy",
    "ConstraintTemplate",
    "PodSecurityPolicy",
    "SecurityContextConstraints",
    "Kustomization",
    "Component",
    "HelmRelease",
    "Application",
];
const ONE_OFF_KINDS: [&str; 4] = ["Job", "CronJob", "Task", "Workflow"];
/// Keys under which Argo Workflows and Tekton keep containers, beside no `containers` list.
const LONE_CONTAINER_KEYS: [&str; 4] = ["container", "script", "steps", "sidecars"];

pub fn is_object(node: &Node) -> bool {
    node.text_at("apiVersion").is_some() && node.text_at("kind").is_some()
}

/// The containers of one object, not yet added. What it declares for others goes to `context`.
pub fn workloads(context: &mut Context, object: &Node, executor: &'static str) -> Vec<Workload> {
    let Some(kind) = object.entry("kind").and_then(|entry| entry.text()) else { return Vec::new() };
    if DESCRIBING_KINDS.contains(&kind.as_str()) {
        return Vec::new();
    }
    let members = object.items_at("items").chain(object.items_at("objects"));
    let members: Vec<&Node> = members.filter(|member| member.text_at("kind").is_some()).collect();
    if !members.is_empty() {
        return members.into_iter().flat_map(|member| workloads(context, member, executor)).collect();
    }
    declare(context, object, kind.as_str());
    let metadata = object.get("metadata");
    let name = metadata.and_then(|metadata| metadata.text_at("name").or_else(|| metadata.text_at("generateName")));
    let mut search = Search { executor, owner: metadata, found: Vec::new() };
    search.visit(object, None, None);
    if search.found.is_empty() {
        search.podless_agent(object, &kind, name);
    }
    for workload in &mut search.found {
        workload.object = name.map_or_else(|| kind.to_string(), |name| format!("{kind}/{name}"));
        workload.add_clue(ClueKind::Resource, kind.clone());
        name.into_iter().for_each(|name| workload.add_clue(ClueKind::Name, name.clone()));
        if ONE_OFF_KINDS.contains(&kind.as_str()) {
            workload.mark_one_off();
        }
        // The containers of one pod are neighbours.
        workload.networks.push(workload.object.clone());
    }
    search.found
}

struct Search<'a> {
    executor: &'static str,
    owner: Option<&'a Node>,
    found: Vec<Workload>,
}

impl<'a> Search<'a> {
    /// `metadata` is the nearest one above, and `volumes` the nearest map that lists volumes.
    fn visit(&mut self, node: &'a Node, metadata: Option<&'a Node>, volumes: Option<&'a Node>) {
        let source = PodSource { executor: self.executor, metadata, owner: self.owner };
        match &node.value {
            Value::List(items, _) => items.iter().for_each(|item| self.visit(item, metadata, volumes)),
            Value::Map(..) if is_pod_spec(node) => self.found.extend(pod_workloads(node, &source)),
            Value::Map(entries, _) => {
                let metadata = node.get("metadata").or_else(|| node.get("podMetadata")).or(metadata);
                let volumes = node.get("volumes").map_or(volumes, |_| Some(node));
                for entry in entries.iter().filter(|entry| !matches!(entry.key.as_str(), "metadata" | "status")) {
                    let candidates = std::iter::once(&entry.value).chain(entry.value.items());
                    let is_lone = LONE_CONTAINER_KEYS.contains(&entry.key.as_str());
                    for container in candidates.filter(|candidate| is_lone && candidate.text_at("image").is_some()) {
                        let name = node.text_at("name").unwrap_or(&entry.key);
                        self.found.push(container_workload(container, name, volumes.unwrap_or(node), &source));
                    }
                    self.visit(&entry.value, metadata, volumes);
                }
            }
            Value::Scalar { .. } | Value::Null(_) => {}
        }
    }

    /// An agent resource lists `env` and mounts itself, and leaves the rest to its controller.
    fn podless_agent(&mut self, object: &Node, kind: &Text, name: Option<&Text>) {
        let is_agent = ["Agent", "Sandbox", "MCPServer", "Runner"].iter().any(|word| kind.as_str().contains(word));
        let Some(holder) = object.get("spec").filter(|_| is_agent).and_then(first_with_settings) else { return };
        let source = PodSource { executor: self.executor, metadata: self.owner, owner: self.owner };
        let mut workload = container_workload(holder, name.unwrap_or(kind), holder, &source);
        workload.shape = Shape::Partial;
        self.found.push(workload);
    }
}

fn is_pod_spec(node: &Node) -> bool {
    let is_container = |item: &Node| item.get("name").or_else(|| item.get("image")).is_some();
    node.items_at("containers").chain(node.items_at("initContainers")).any(is_container)
}

fn first_with_settings(node: &Node) -> Option<&Node> {
    let has_settings = ["env", "envFrom", "volumeMounts", "securityContext"].iter().any(|key| node.get(key).is_some());
    if has_settings {
        return Some(node);
    }
    node.entries().iter().find_map(|entry| first_with_settings(&entry.value))
}
