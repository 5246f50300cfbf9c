//! A pod spec: what it gives to each of its containers.

use super::container;
use super::declarations::labels_of;
use super::volumes::{Volumes, add_unmounted};
use crate::decode::engine::{Key, Settings, short_image_name};
use crate::knowledge::role_words::INIT_CONTAINER;
use crate::model::{
    ClueKind, Confinement, Dialect, Egress, Executor, Grant, Hidden, Namespace, Pod, Protection,
    Setting, Shape, Text, Workload,
};
use crate::syntax::Node;

pub(super) const CONTAINER_LISTS: [&str; 3] =
    ["initContainers", "containers", "ephemeralContainers"];
const NAMESPACES: [(&str, Namespace); 3] =
    [("hostNetwork", Namespace::Network), ("hostPID", Namespace::Pid), ("hostIPC", Namespace::Ipc)];
/// The older way to choose a profile: the field that overrules it, and the annotations for a
/// container and a pod.
const PROFILE_ANNOTATIONS: [(Confinement, &str, &str, Option<&str>); 2] = [
    (
        Confinement::AppArmor,
        "appArmorProfile",
        "container.apparmor.security.beta.kubernetes.io/",
        None,
    ),
    (
        Confinement::Seccomp,
        "seccompProfile",
        "container.seccomp.security.alpha.kubernetes.io/",
        Some("seccomp.security.alpha.kubernetes.io/pod"),
    ),
];

/// What surrounds a pod spec.
pub struct PodSource<'a> {
    pub executor: Executor,
    /// The `metadata` beside the spec.
    pub metadata: Option<&'a Node>,
    /// The `metadata` of the object that holds it.
    pub owner: Option<&'a Node>,
}

/// One workload per container. Keys are spelt as in a manifest.
pub fn pod_workloads(spec: &Node, source: &PodSource) -> Vec<Workload> {
    let containers =
        CONTAINER_LISTS.iter().flat_map(|list| spec.items_at(list)).filter(|item| item.is_map());
    let volumes = Volumes::of(spec);
    let workload = |container: &Node| {
        let image = container.text_at("image");
        let place = image.map_or(container.origin(), |image| &image.origin);
        let unnamed =
            Text::known(image.and_then(short_image_name).unwrap_or("container"), place.clone());
        workload_of(container, &unnamed, spec, &volumes, source)
    };
    let mut workloads: Vec<Workload> = containers.map(workload).collect();

    let init_containers = spec.items_at("initContainers").filter(|item| item.is_map()).count();
    for workload in &mut workloads[..init_containers] {
        workload.add_clue(ClueKind::Resource, Text::known(INIT_CONTAINER, workload.origin.span));
    }

    let lists = CONTAINER_LISTS.iter().flat_map(|list| spec.each(list)).map(|entry| &entry.value);
    let unknown = lists.flat_map(Node::texts).filter(|text| !text.is_known());
    if let Some(first) = workloads.first_mut() {
        unknown.for_each(|text| first.add_gap(Hidden::Setting("further containers"), text));
        if first.shape == Shape::Partial {
            add_unmounted(first, spec);
        }
    }
    workloads
}

/// One container under the settings of `spec`, which may be the container itself.
pub fn container_workload(
    container: &Node,
    fallback_name: &Text,
    spec: &Node,
    source: &PodSource,
) -> Workload {
    workload_of(container, fallback_name, spec, &Volumes::of(spec), source)
}

pub(super) fn workload_of(
    container: &Node,
    fallback_name: &Text,
    spec: &Node,
    volumes: &Volumes,
    source: &PodSource,
) -> Workload {
    let name = container
        .entry("name")
        .and_then(|entry| entry.text())
        .unwrap_or_else(|| fallback_name.clone());
    let mut origin = name.origin.clone();
    origin.inherit(container.origin());
    let mut workload = Workload::new(name.as_str(), source.executor, Dialect::Kubernetes, origin);
    workload.pod = Some(pod(spec, source));
    apply_metadata(&mut workload, source);
    apply_spec(&mut workload, spec);
    container::apply(&mut workload, container, spec);
    apply_profile_annotations(&mut workload, container, spec, source);
    volumes.mount_into(&mut workload, container);
    // Without an image it is a patch, or an operator's container in part.
    if container.entry("image").is_none() {
        workload.shape = Shape::Partial;
    }
    workload
}

fn pod(spec: &Node, source: &PodSource) -> Pod {
    Pod {
        namespace: source.owner.and_then(|owner| owner.str_at("namespace")).map(str::to_owned),
        labels: labels_of(source.metadata),
        service_account: spec
            .str_at("serviceAccountName")
            .or_else(|| spec.str_at("serviceAccount"))
            .map(str::to_owned),
    }
}

fn apply_metadata(workload: &mut Workload, source: &PodSource) {
    let sections = [source.owner, source.metadata].into_iter().flatten();
    let maps = sections
        .flat_map(|metadata| [metadata.get("labels"), metadata.get("annotations")])
        .flatten();
    for entry in maps.flat_map(Node::entries) {
        let key = entry.key.as_str();
        // Only our own are of use later, and a large chart has thousands of others.
        if key.starts_with("cagelint") {
            workload.labels.extend(entry.text().map(|value| (key.to_owned(), value)));
        }
    }
}

/// The container's field wins, then its annotation, then the pod's field, then the pod's
/// annotation.
fn apply_profile_annotations(
    workload: &mut Workload,
    container: &Node,
    spec: &Node,
    source: &PodSource,
) {
    let Some(annotations) = source.metadata.and_then(|metadata| metadata.get("annotations")) else {
        return;
    };
    for (confinement, field, own_prefix, pod_key) in PROFILE_ANNOTATIONS {
        let has_field = |holder: &Node| holder.at(&["securityContext", field, "type"]).is_some();
        let of_pod = || annotations.entry(pod_key.filter(|_| !has_field(spec))?);
        let chosen = annotations.entry(&format!("{own_prefix}{}", workload.name)).or_else(of_pod);
        let is_decided = has_field(container) || workload.is_unconfined(confinement);
        let turned_off =
            chosen.filter(|entry| !is_decided && entry.value.as_str() == Some("unconfined"));
        workload
            .grants
            .extend(turned_off.map(|entry| Grant::Unconfined(confinement, entry.origin())));
    }
}

fn apply_spec(workload: &mut Workload, spec: &Node) {
    if let Some(token) = spec.each("automountServiceAccountToken").last() {
        let is_withheld = token.value.as_bool().map(|is_mounted| !is_mounted);
        workload
            .protections
            .set(Protection::WithheldToken, Setting::new(is_withheld, token.origin()));
    }

    if let Some(users) = spec.each("hostUsers").find(|entry| entry.value.as_bool() == Some(false)) {
        workload.protections.turn_on(Protection::UserNamespace, users.origin());
    }

    for (key, namespace) in NAMESPACES {
        for entry in spec.each(key) {
            if entry.value.as_bool() == Some(true) {
                workload.grant(Grant::Namespace(namespace, entry.origin()));
                if namespace == Namespace::Network {
                    workload.egress = Setting::Known(Egress::Open, entry.origin());
                }
            } else if let Some(unknown) =
                entry.value.text().filter(|_| entry.value.as_bool().is_none())
            {
                workload.add_gap(Hidden::Setting(key), unknown);
            }
        }
    }
    for runtime in spec.each("runtimeClassName").filter_map(|entry| entry.text()) {
        Settings { workload, folder: "" }.apply(Key::Runtime, &runtime);
    }
    for spread in spec.entries().iter().filter(|entry| entry.key.is_wholly_unknown()) {
        workload.add_gap(Hidden::Options, &spread.key);
    }
}
