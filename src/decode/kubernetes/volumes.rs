//! A pod's volumes, and the mounts that bring them into a container.

use std::collections::{HashMap, HashSet};

use super::container::entries_at;
use super::declarations::claim_volume;
use super::pod::CONTAINER_LISTS;
use crate::model::{Hidden, HostPath, Mount, Origin, Protection, Setting, Text, Volume, Workload};
use crate::syntax::{Entry, Node};

pub struct Volumes<'a> {
    /// A name has several volumes where a template's branches disagree.
    by_name: HashMap<Option<&'a str>, Vec<&'a Node>>,
    unknown: Option<&'a Text>,
    has_host_path: bool,
}

impl<'a> Volumes<'a> {
    pub fn of(spec: &'a Node) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        spec.items_at("volumes")
            .for_each(|volume| by_name.entry(volume.str_at("name")).or_default().push(volume));
        let has_host_path = spec.items_at("volumes").any(|volume| volume.get("hostPath").is_some());
        Self { by_name, unknown: first_unknown(spec, "volumes"), has_host_path }
    }

    pub fn for_mount(&self, mount: &'a Node) -> &[&'a Node] {
        self.by_name.get(&mount.str_at("name")).map_or(&[], Vec::as_slice)
    }

    pub fn mount_into(&self, workload: &mut Workload, container: &'a Node) {
        let mut has_unmatched_mount = false;
        for mount in mounts_of(container).filter(|mount| mount.is_map()) {
            has_unmatched_mount |= self.for_mount(mount).is_empty();
            self.for_mount(mount).iter().for_each(|volume| mount_volume(workload, volume, mount));
        }
        // Only a host path or an unknown volume can turn an unknown mount into a grant.
        let unknown_mount = first_unknown(container, "volumeMounts")
            .filter(|_| self.has_host_path || self.unknown.is_some());
        if let Some(unknown) = unknown_mount.or(self.unknown.filter(|_| has_unmatched_mount)) {
            workload.add_gap(Hidden::Mounts, unknown);
        }
    }
}

/// Where a container takes volumes, as folders or as block devices.
pub fn mounts_of(container: &Node) -> impl Iterator<Item = &Node> {
    container.items_at("volumeMounts").chain(container.items_at("volumeDevices"))
}

fn first_unknown<'a>(node: &'a Node, key: &str) -> Option<&'a Text> {
    node.each(key).flat_map(|entry| entry.value.texts()).find(|text| !text.is_known())
}

/// Gives a container that is seen only in part the host paths whose mounts are out of sight.
pub fn add_unmounted(workload: &mut Workload, spec: &Node) {
    let containers = CONTAINER_LISTS.iter().flat_map(|list| spec.items_at(list));
    let mounted: HashSet<_> =
        containers.flat_map(mounts_of).map(|mount| mount.str_at("name")).collect();
    for volume in
        spec.items_at("volumes").filter(|volume| !mounted.contains(&volume.str_at("name")))
    {
        for path in entries_at(volume, &["hostPath", "path"]).into_iter().filter_map(Entry::text) {
            workload.grant(Mount::bind(HostPath::new(&path, "/"), "", false, path.origin));
        }
    }
}

fn mount_volume(workload: &mut Workload, volume: &Node, mount: &Node) {
    let place = mount.get("mountPath").or_else(|| mount.get("devicePath"));
    let target = place.and_then(Node::as_str).unwrap_or_default();
    let mut modes = mount.each("readOnly").map(|entry| entry.value.as_bool() == Some(true));
    let read_only = modes.next() == Some(true) && modes.all(|is_read_only| is_read_only);
    let used_at: &Origin = place.unwrap_or(mount).origin();
    if volume.get("hostPath").is_none() {
        let claim = volume.at(&["persistentVolumeClaim", "claimName"]).and_then(Node::as_str);
        let name = claim
            .map_or_else(|| volume.str_at("name").unwrap_or_default().to_owned(), claim_volume);
        workload.volumes.push(Volume {
            name,
            is_claim: claim.is_some(),
            target: target.to_owned(),
            read_only,
            origin: used_at.clone(),
        });
    }
    if let Some(token) = api_token(volume) {
        workload.protections.set(Protection::WithheldToken, Setting::Known(false, token));
    }

    let unknown = volume.get("hostPath").and_then(Node::unknown).cloned();
    for mut path in
        entries_at(volume, &["hostPath", "path"]).into_iter().filter_map(Entry::text).chain(unknown)
    {
        let mut origin = path.origin.clone().via(used_at, format!("mounted at `{target}` here"));
        origin.inherit(volume.origin());
        if let Some(sub_path) = mount.text_at("subPath").or_else(|| mount.text_at("subPathExpr")) {
            path.push_str("/");
            path.push(sub_path);
        }
        if !path.is_empty() {
            workload.grant(Mount::bind(HostPath::new(&path, "/"), target, read_only, origin));
        }
    }
}

/// Where a volume projects a token for the API server, which is the audience unless one is named.
fn api_token(volume: &Node) -> Option<Origin> {
    let sources = volume.get("projected")?.items_at("sources");
    let mut tokens = sources.filter_map(|source| source.entry("serviceAccountToken"));
    let is_for_api =
        |audience: &str| audience.is_empty() || audience.contains("kubernetes.default");
    let token = tokens.find(|token| token.value.str_at("audience").is_none_or(is_for_api))?;
    Some(token.key.origin.clone())
}
