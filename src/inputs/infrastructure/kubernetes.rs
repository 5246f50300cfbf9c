//! Terraform's Kubernetes and Helm resources, as the objects that they create.

use super::{blocks, documents, fields, texts};
use crate::decode::kubernetes::{self, Release};
use crate::decode::{Context, chart_layout};
use crate::model::{Executor, Text, Workload, path};
use crate::syntax::{Entry, Node, Value};

/// Blocks that repeat, and the list that they make in a manifest.
const LISTS: [(&str, &str); 16] = [
    ("container", "containers"),
    ("init_container", "initContainers"),
    ("env", "env"),
    ("env_from", "envFrom"),
    ("port", "ports"),
    ("ports", "ports"),
    ("volume", "volumes"),
    ("volume_mount", "volumeMounts"),
    ("volume_device", "volumeDevices"),
    ("volume_claim_template", "volumeClaimTemplates"),
    ("match_expressions", "matchExpressions"),
    ("egress", "egress"),
    ("ingress", "ingress"),
    ("to", "to"),
    ("rule", "rules"),
    ("subject", "subjects"),
];
/// Maps whose keys are the user's own.
const DATA: [&str; 6] = ["labels", "annotations", "match_labels", "data", "limits", "requests"];
const ACRONYMS: [&str; 3] = ["pid", "ipc", "ip"];

/// `kind` is the resource's type without `kubernetes_`, such as `cron_job_v1`.
pub fn resource(context: &mut Context, kind: &str, resource: &Node) -> Vec<Workload> {
    let kind = kind.trim_end_matches("_v1").replace("daemonset", "daemon_set");
    let group = if kind.contains("role") { "rbac.authorization.k8s.io/v1" } else { "v1" };

    let mut object = manifest(resource);
    if let Value::Map(entries, origin) = &mut object.value {
        for (key, value) in [("apiVersion", group), ("kind", &camel_case(&format!("_{kind}")))] {
            let text = |text: &str| Text::known(text, origin.clone());
            entries.push(Entry { key: text(key), value: text(value).into() });
        }
    }
    kubernetes::workloads(context, &object, Executor::Terraform)
}

/// `kubernetes_manifest` and `kubectl_manifest`, which hold an object as it is.
pub fn manifests(context: &mut Context, resource: &Node) -> Vec<Workload> {
    let mut workloads = Vec::new();
    for entry in fields(resource, "manifest").chain(fields(resource, "yamlbody")) {
        for object in documents(context, &entry.value) {
            workloads.extend(kubernetes::workloads(context, &object, Executor::Terraform));
        }
    }
    workloads
}

/// `root` is the folder in which Terraform runs.
pub fn release(context: &mut Context, resource: &Node, label: &Text, root: &str) -> Vec<Workload> {
    let name = texts(resource, "name").last().filter(Text::is_known);
    let chart = texts(resource, "chart").last();
    let mut folder = None;
    if let Some(chart) = chart.as_ref().and_then(Text::value) {
        let local =
            path::join(&path::join(root, resource.str_at("repository").unwrap_or(".")), chart);
        folder = chart_layout::is_chart(context.repo, &local).then_some(local);
    }

    let name = name.unwrap_or_else(|| label.clone());
    let mut release = Release { name, chart, folder, values: Vec::new() };
    for values in blocks(resource, "values") {
        let layers = documents(context, values);
        release.values.extend(layers.into_iter().filter(Node::is_map));
    }
    for setting in ["set", "setlist", "setsensitive"].iter().flat_map(|key| blocks(resource, key)) {
        let Some(keys) = setting.text_at("name") else {
            continue;
        };
        for value in setting.each("value") {
            // Helm gives `--set` values their type, unless told that they are strings.
            match value.text() {
                Some(text) if setting.str_at("type") != Some("string") => {
                    release.add_parameter(keys, &text.into());
                }
                _ => release.add_parameter(keys, &value.value),
            }
        }
    }
    release.workloads(context, "helm_release")
}

fn manifest(block: &Node) -> Node {
    let Value::Map(entries, origin) = &block.value else {
        return block.clone();
    };

    let mut converted: Vec<Entry> = Vec::new();
    for entry in entries {
        let name = entry.key.as_str();
        let key = |name: &str| Text::known(name, entry.key.origin.clone());
        let value = if DATA.contains(&name) { entry.value.clone() } else { manifest(&entry.value) };

        let list = LISTS.iter().find(|(block, _)| *block == name && value.is_map());
        if let Some((_, list)) = list {
            let earlier = converted.iter_mut().rfind(|entry| entry.key.as_str() == *list);
            match earlier.map(|entry| &mut entry.value.value) {
                Some(Value::List(items, _)) => items.push(value),
                _ => {
                    let items = Value::List(vec![value], origin.clone());
                    converted.push(Entry {
                        key: Text::known(*list, origin.clone()),
                        value: items.into(),
                    });
                }
            }
        } else if name == "persistent_volume_source" {
            converted.extend_from_slice(value.entries());
        } else {
            converted.push(Entry { key: key(&camel_case(name)), value });
        }
    }
    Value::Map(converted, origin.clone()).into()
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let capitals =
            if ACRONYMS.contains(&word) { word.len() } else { word.ceil_char_boundary(1) };
        joined.push_str(&word[..capitals].to_ascii_uppercase());
        joined.push_str(&word[capitals..]);
    }
    joined
}
