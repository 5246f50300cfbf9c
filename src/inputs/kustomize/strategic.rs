//! Strategic merge patches.

use indexmap::IndexMap;

use super::resource::Resource;
use crate::syntax::{Entry, Node, Value};

/// Lists whose items are matched by a key. Every other list is replaced, as is each of a custom
/// resource.
const MERGE_KEYS: [(&str, &str); 9] = [
    ("containers", "name"),
    ("initContainers", "name"),
    ("ephemeralContainers", "name"),
    ("volumes", "name"),
    ("env", "name"),
    ("imagePullSecrets", "name"),
    ("volumeMounts", "mountPath"),
    ("volumeDevices", "devicePath"),
    ("ports", "containerPort"),
];
const DIRECTIVE: &str = "$patch";

/// False if the patch deletes the object.
pub fn apply(resource: &mut Resource, patch: &Node) -> bool {
    if patch.str_at(DIRECTIVE) == Some("delete") {
        return false;
    }
    let (group, _) = resource.group_and_version();
    let merger = Merger { knows_lists: !group.contains('.') || group.ends_with(".k8s.io") };
    // These only say which object is meant.
    let mut patch = patch.clone();
    remove(&mut patch, &["apiVersion", "kind"]);
    patch
        .get_mut("metadata")
        .into_iter()
        .for_each(|metadata| remove(metadata, &["name", "namespace"]));
    merger.merge(&mut resource.object, &patch, "");
    true
}

fn remove(map: &mut Node, keys: &[&str]) {
    if let Value::Map(entries, _) = &mut map.value {
        entries.retain(|entry| !keys.contains(&entry.key.as_str()));
    }
}

struct Merger {
    knows_lists: bool,
}

impl Merger {
    /// `key` is the one under which `base` stands.
    fn merge(&self, base: &mut Node, patch: &Node, key: &str) {
        let merge_key = MERGE_KEYS
            .iter()
            .find(|(list, _)| self.knows_lists && *list == key)
            .map(|(_, field)| *field);
        let replaces = std::iter::once(patch).chain(patch.items()).any(|node| {
            node.str_at(DIRECTIVE) == Some("replace")
                && (patch.is_map() || node.entries().len() == 1)
        });
        match (&mut base.value, &patch.value, merge_key) {
            (Value::Map(entries, _), Value::Map(changes, _), _) if !replaces => {
                self.merge_maps(entries, changes)
            }
            (Value::List(items, _), Value::List(changes, _), Some(field)) if !replaces => {
                self.merge_lists(items, changes, field)
            }
            _ => *base = without_directives(patch),
        }
    }

    fn merge_maps(&self, entries: &mut Vec<Entry>, changes: &[Entry]) {
        let mut by_key: IndexMap<String, Entry> =
            entries.drain(..).map(|entry| (entry.key.to_string(), entry)).collect();
        for change in changes.iter().filter(|change| !change.key.as_str().starts_with('$')) {
            let key = change.key.as_str();
            match by_key.get_mut(key) {
                _ if is_deletion(&change.value) => drop(by_key.swap_remove(key)),
                // A name that is repeated stays where it was defined.
                Some(entry) if key == "name" && entry.value.as_str() == change.value.as_str() => {}
                Some(entry) => {
                    entry.key = change.key.clone();
                    self.merge(&mut entry.value, &change.value, key);
                }
                None => drop(by_key.insert(
                    key.to_owned(),
                    Entry { key: change.key.clone(), value: without_directives(&change.value) },
                )),
            }
        }
        entries.extend(by_key.into_values());
    }

    /// The patch's items come first, which matters to a later patch that counts them.
    fn merge_lists(&self, items: &mut Vec<Node>, changes: &[Node], field: &str) {
        let places: IndexMap<String, usize> = items
            .iter()
            .enumerate()
            .filter_map(|(at, item)| Some((item.str_at(field)?.to_owned(), at)))
            .collect();
        let mut untouched: Vec<Option<Node>> = items.drain(..).map(Some).collect();
        for change in changes {
            let earlier =
                change.str_at(field).and_then(|name| untouched[*places.get(name)?].take());
            match earlier {
                _ if is_deletion(change) => {}
                Some(mut item) => {
                    self.merge(&mut item, change, "");
                    items.push(item);
                }
                None => items.push(without_directives(change)),
            }
        }
        items.extend(untouched.into_iter().flatten());
    }
}

fn is_deletion(change: &Node) -> bool {
    change.is_null() || change.str_at(DIRECTIVE) == Some("delete")
}

fn without_directives(patch: &Node) -> Node {
    let is_directive = |item: &Node| item.entries().len() == 1 && item.get(DIRECTIVE).is_some();
    match &patch.value {
        Value::Map(entries, origin) => {
            let kept = entries
                .iter()
                .filter(|entry| entry.key.as_str() != DIRECTIVE && !is_deletion(&entry.value));
            let copy = |entry: &Entry| Entry {
                key: entry.key.clone(),
                value: without_directives(&entry.value),
            };
            Value::Map(kept.map(copy).collect(), origin.clone()).into()
        }
        Value::List(items, origin) => {
            let kept = items.iter().filter(|item| !is_deletion(item) && !is_directive(item));
            Value::List(kept.map(without_directives).collect(), origin.clone()).into()
        }
        Value::Scalar { .. } | Value::Null(_) => patch.clone(),
    }
}
