//! Finds the containers in an object, wherever its kind keeps them.

use std::borrow::Cow;

use super::pod::{CONTAINER_LISTS, workload_of};
use super::volumes::{Volumes, mounts_of};
use super::{PodSource, defaults, pod_workloads};
use crate::model::{ClueKind, Executor, Workload};
use crate::syntax::{Entry, Node, Value, yaml};

/// Keys under which Argo Workflows and Tekton keep containers, beside no `containers` list.
const LONE_CONTAINER_KEYS: [&str; 5] = ["container", "script", "steps", "sidecars", "stepTemplate"];
/// Settings of a pod that such resources also take at a level above its containers.
const INHERITED_KEYS: [&str; 7] = [
    "hostNetwork",
    "hostPID",
    "hostIPC",
    "securityContext",
    "runtimeClassName",
    "serviceAccountName",
    "automountServiceAccountToken",
];

pub fn containers(object: &Node, executor: Executor) -> Vec<Workload> {
    let claim_templates = object.at(&["spec", "volumeClaimTemplates"]).map_or(&[][..], Node::items);
    let mut search = Search {
        executor,
        owner: object.get("metadata"),
        claim_templates,
        levels: Vec::new(),
        found: Vec::new(),
    };
    search.visit(object, None);
    search.found
}

struct Search<'a> {
    executor: Executor,
    owner: Option<&'a Node>,
    claim_templates: &'a [Node],
    /// The maps above that hold settings of a pod.
    levels: Vec<(&'a Node, Volumes<'a>)>,
    found: Vec<Workload>,
}

impl<'a> Search<'a> {
    /// `metadata` is the nearest one above.
    fn visit(&mut self, node: &'a Node, metadata: Option<&'a Node>) {
        node.items().iter().for_each(|item| self.visit(item, metadata));
        if !node.is_map() {
            return;
        }
        let metadata = node.get("metadata").or_else(|| node.get("podMetadata")).or(metadata);
        let source = PodSource { executor: self.executor, metadata, owner: self.owner };
        self.lone_containers(node, &source);
        if let Some(patch) =
            node.text_at("podSpecPatch").and_then(|patch| yaml::parse(patch).documents.pop())
        {
            self.found.extend(pod_workloads(&patch, &source));
        }
        if is_pod_spec(node) {
            return self.pod(node, &source);
        }
        let depth = self.levels.len();
        let has_settings =
            INHERITED_KEYS.iter().chain(&["volumes"]).any(|key| node.get(key).is_some());
        self.levels.extend(has_settings.then(|| (node, Volumes::of(node))));
        for entry in node
            .entries()
            .iter()
            .filter(|entry| !matches!(entry.key.as_str(), "metadata" | "status"))
        {
            if entry.key.as_str() == "containerSet" {
                self.pod(&defaults::with_shared_mounts(&entry.value), &source);
            } else {
                self.visit(&entry.value, metadata);
            }
        }
        self.levels.truncate(depth);
    }

    fn pod(&mut self, spec: &Node, source: &PodSource) {
        let mut spec = self.with_inherited(spec);
        let templates = std::mem::take(&mut self.claim_templates);
        if !templates.is_empty() {
            spec = Cow::Owned(defaults::with_template_claims(&spec, self.owner, templates));
        }
        self.found.extend(pod_workloads(&spec, source));
    }

    fn lone_containers(&mut self, node: &Node, source: &PodSource) {
        for entry in
            node.entries().iter().filter(|entry| LONE_CONTAINER_KEYS.contains(&entry.key.as_str()))
        {
            let template = node.get("stepTemplate").filter(|_| entry.key.as_str() == "steps");
            if entry.key.as_str() == "stepTemplate" && node.items_at("steps").next().is_some() {
                continue;
            }
            let is_container = |item: &Cow<Node>| {
                item.text_at("image")
                    .or_else(|| item.at(&["securityContext", "privileged"])?.text())
                    .is_some()
            };
            let items = entry.value.items().iter().map(|item| match template {
                Some(template) => Cow::Owned(defaults::over_template(item, template)),
                None => Cow::Borrowed(item),
            });
            let containers: Vec<Cow<Node>> =
                items.chain([Cow::Borrowed(&entry.value)]).filter(is_container).collect();
            if containers.is_empty() {
                continue;
            }
            let spec = self.with_inherited(node);
            let volumes = Volumes::of(&spec);
            for container in &containers {
                let mut workload = workload_of(
                    container,
                    node.text_at("name").unwrap_or(&entry.key),
                    &spec,
                    &volumes,
                    source,
                );
                let script = container.text_at("script").or_else(|| container.text_at("source"));
                script
                    .into_iter()
                    .for_each(|script| workload.add_clue(ClueKind::Software, script.clone()));
                self.found.push(workload);
            }
        }
    }

    /// `spec` with the settings that it lacks, and the volumes that it mounts, from the levels
    /// above.
    fn with_inherited<'n>(&self, spec: &'n Node) -> Cow<'n, Node> {
        if self.levels.is_empty() {
            return Cow::Borrowed(spec);
        }
        let mut entries = spec.entries().to_vec();
        let containers =
            spec.children().flat_map(|child| std::iter::once(child).chain(child.items()));
        let mut mounts: Vec<&Node> = containers.flat_map(mounts_of).collect();
        mounts.sort_by_key(|mount| mount.str_at("name"));
        mounts.dedup_by_key(|mount| mount.str_at("name"));
        for (level, volumes) in self.levels.iter().rev() {
            let lacking = INHERITED_KEYS
                .iter()
                .filter(|key| entries.iter().all(|own| own.key.as_str() != **key));
            let inherited: Vec<Entry> =
                lacking.filter_map(|key| level.entry(key)).cloned().collect();
            entries.extend(inherited);
            if let Some(listed) = level.entry("volumes") {
                let mounted = mounts
                    .iter()
                    .flat_map(|mount| volumes.for_mount(mount))
                    .map(|volume| (*volume).clone());
                let value = Value::List(mounted.collect(), listed.value.origin().clone()).into();
                entries.push(Entry { key: listed.key.clone(), value });
            }
        }
        Cow::Owned(Value::Map(entries, spec.origin().clone()).into())
    }
}

fn is_pod_spec(node: &Node) -> bool {
    let is_container = |item: &Node| item.get("name").or_else(|| item.get("image")).is_some();
    CONTAINER_LISTS.iter().flat_map(|list| node.items_at(list)).any(is_container)
}
