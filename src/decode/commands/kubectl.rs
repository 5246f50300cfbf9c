//! `kubectl`: manifests that a script writes and applies, `run` and `debug`.

use super::options;
use crate::decode::Context;
use crate::decode::engine::{Key, Settings, Word, after_options, short_image_name};
use crate::decode::kubernetes::{self, PodSource};
use crate::eval::shell::{Call, Field};
use crate::knowledge::prefilter;
use crate::model::{Executor, Grant, Hidden, Namespace, Origin, Shape, Text, Workload, Written};
use crate::syntax::{Node, Value, json, yaml};

const GLOBAL_VALUED: [&str; 9] = [
    "-n",
    "--namespace",
    "--context",
    "--kubeconfig",
    "--cluster",
    "--user",
    "-s",
    "--server",
    "--as",
];
const SWITCHES: [&str; 13] = [
    "--rm",
    "-i",
    "-t",
    "-it",
    "-ti",
    "--stdin",
    "--tty",
    "--attach",
    "--command",
    "--privileged",
    "-q",
    "--quiet",
    "--expose",
];

/// What a profile of `kubectl debug` grants.
struct Profile {
    name: &'static str,
    grants: &'static [(Key, &'static str)],
    shares_node_namespaces: bool,
    mounts_node_root: bool,
}

const DEFAULT_PROFILE: Profile =
    Profile { name: "general", grants: &[], shares_node_namespaces: true, mounts_node_root: true };
const PROFILES: [Profile; 4] = [
    Profile { name: "sysadmin", grants: &[(Key::Privileged, "true")], ..DEFAULT_PROFILE },
    Profile {
        name: "netadmin",
        grants: &[(Key::CapAdd, "NET_ADMIN,NET_RAW")],
        mounts_node_root: false,
        ..DEFAULT_PROFILE
    },
    Profile {
        name: "baseline",
        grants: &[],
        shares_node_namespaces: false,
        mounts_node_root: false,
    },
    Profile {
        name: "restricted",
        grants: &[],
        shares_node_namespaces: false,
        mounts_node_root: false,
    },
];

pub fn is_client(program: &Word) -> bool {
    let is_variable =
        !program.text().is_known() && program.as_str().to_ascii_lowercase().contains("kubectl");
    is_variable || matches!(program.program(), "kubectl" | "oc" | "microk8s.kubectl")
}

pub fn command(context: &mut Context, call: &Call, words: &[Word]) -> Vec<Workload> {
    let mut rest = after_options(&words[1..], &GLOBAL_VALUED);
    while rest.len() > 1 && rest[0].is_list {
        rest = after_options(&rest[1..], &GLOBAL_VALUED);
    }
    let Some((verb, rest)) = rest.split_first() else {
        return Vec::new();
    };
    let is_rehearsal = rest
        .iter()
        .any(|word| word.as_str().starts_with("--dry-run") && word.as_str() != "--dry-run=none");
    let origin = &verb.text().origin;
    match verb.as_str() {
        "apply" | "create" | "replace" if !is_rehearsal => {
            let mut files = options::values(rest, &["-f", "--filename"]);
            files.extend(options::switch(rest, "-f-").map(|joined| joined.slice(2..3)));
            files.iter().flat_map(|file| applied(context, call, file.as_str())).collect()
        }
        "run" if !is_rehearsal => run(context, rest, origin),
        "debug" => debug(rest, origin, words[0].program() == "oc").into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The containers in a manifest that the script itself supplies. Other files are read on their own.
pub fn applied(context: &mut Context, call: &Call, file: &str) -> Vec<Workload> {
    let manifests: Vec<Field> = match file {
        "-" | "/dev/stdin" => call.input.cloned().into_iter().collect(),
        _ => call.written_to(file),
    };
    let mut found = Vec::new();
    for manifest in manifests.iter().filter(|manifest| manifest.as_str().contains("kind")) {
        let parsed = yaml::parse(manifest);
        if let Some(error) =
            parsed.error.filter(|_| prefilter::mentions(manifest.as_str(), "containers"))
        {
            match manifest.value() {
                Some(_) => context.syntax_error(&error),
                None => context.unresolved(
                    error.span.into(),
                    "This manifest cannot be read past here until it is filled in",
                ),
            }
        }
        for object in parsed.documents.iter().filter(|object| kubernetes::is_object(object)) {
            found.extend(kubernetes::workloads(context, object, Executor::Kubernetes));
        }
    }
    found
}

fn run(context: &mut Context, words: &[Word], origin: &Origin) -> Vec<Workload> {
    let overrides = options::values(words, &["--overrides"]).pop();
    let patch = overrides.as_ref().and_then(|text| overridden(context, text));
    let spec = patch.as_ref().and_then(|patch| patch.get("spec"));
    let metadata = patch.as_ref().and_then(|patch| patch.get("metadata"));
    let source = PodSource { executor: Executor::Kubernetes, metadata, owner: metadata };
    let name = options::operands(words, &SWITCHES)
        .first()
        .map_or_else(|| Text::known("pod", origin.clone()), |name| (*name).clone());
    let mut found = spec.map(|spec| kubernetes::pod_workloads(spec, &source)).unwrap_or_default();
    if found.is_empty() {
        found.push(container(&name, words, spec, &source));
    }
    for workload in &mut found {
        workload.object = format!("Pod/{name}");
        workload.origin.add_source(origin, "started here");
        if let Some(privileged) = options::switch(words, "--privileged") {
            workload.set_privileged(Some(true), privileged.origin.clone());
        }
        if let Some(unread) = overrides.as_ref().filter(|_| patch.is_none()) {
            // Overrides that are written out may hold a secret, so only their start is shown.
            let shown = if unread.is_wholly_unknown() {
                unread.clone()
            } else {
                Text::known("--overrides", unread.origin.clone())
            };
            workload.add_gap(Hidden::Options, &shown);
        }
        if options::switch(words, "--rm").is_some()
            || options::values(words, &["--restart"])
                .iter()
                .any(|policy| policy.as_str() == "Never")
        {
            workload.mark_one_off();
        }
    }
    found
}

/// Unknown parts outside strings are not JSON, but they are YAML.
fn overridden(context: &mut Context, text: &Text) -> Option<Node> {
    let parsed = json::parse(text);
    let parsed =
        if parsed.error.is_some() && !text.is_known() { yaml::parse(text) } else { parsed };
    if let Some(error) = parsed.error.filter(|_| text.is_known()) {
        context
            .unresolved(text.origin_of(0..1).at(error.span), "These overrides are not valid JSON");
    }
    parsed.documents.into_iter().next().filter(Node::is_map)
}

/// The container that `--image` and its fellow options describe.
fn container(name: &Text, words: &[Word], spec: Option<&Node>, source: &PodSource) -> Workload {
    let empty: Node = Value::Map(Vec::new(), name.origin.clone()).into();
    let mut workload = kubernetes::container_workload(&empty, name, spec.unwrap_or(&empty), source);
    let mut settings = Settings { workload: &mut workload, folder: "" };
    for (key, option) in [(Key::Image, "--image"), (Key::Env, "--env")] {
        options::values(words, &[option]).iter().for_each(|value| settings.apply(key, value));
    }
    let command = words.iter().skip_while(|word| word.as_str() != "--").skip(1);
    workload.command.extend(command.map(|word| word.text().clone()));
    if let Some(image) = workload
        .image
        .as_ref()
        .and_then(short_image_name)
        .filter(|_| name.known_prefix().is_empty())
    {
        workload.name = image.to_owned();
    }
    workload
}

/// A debugging pod on a node, or a debugging container in a pod if its profile grants anything.
fn debug(words: &[Word], origin: &Origin, is_openshift: bool) -> Option<Workload> {
    let target = words
        .iter()
        .map(Word::text)
        .find(|word| ["node/", "nodes/", "no/"].iter().any(|kind| word.as_str().starts_with(kind)));
    let chosen = options::values(words, &["--profile"]).pop();
    let name = chosen
        .as_ref()
        .map_or(if is_openshift && target.is_some() { "sysadmin" } else { "" }, Text::as_str);
    let profile = PROFILES.iter().find(|profile| profile.name == name).unwrap_or(&DEFAULT_PROFILE);
    let source = PodSource { executor: Executor::Kubernetes, metadata: None, owner: None };
    let mut workload = container(&Text::known("debugger", origin.clone()), words, None, &source);
    workload.shape = Shape::Partial;
    let mut settings = Settings { workload: &mut workload, folder: "" };
    for (key, value) in profile.grants {
        settings.apply(
            *key,
            &Text::known(*value, chosen.as_ref().map_or(origin, |chosen| &chosen.origin).clone()),
        );
    }
    if let Some(node) = target {
        if profile.mounts_node_root {
            settings.bind(
                &Text::known("/", node.origin.clone()),
                "/host",
                false,
                node.origin.clone(),
            );
        }
        let shared = [Namespace::Pid, Namespace::Network, Namespace::Ipc]
            .map(|namespace| Grant::Namespace(namespace, node.origin.clone()));
        if profile.shares_node_namespaces {
            workload.grants.extend(shared);
        }
    }
    workload.has_grants().then_some(workload)
}
