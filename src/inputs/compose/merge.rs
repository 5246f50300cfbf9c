//! Compose's rules for laying one file, or one service, over another.

use std::collections::{HashMap, HashSet};

use crate::model::{FileId, Text, path};
use crate::syntax::{Entry, Node, Value};

/// Lists that are one value, and so replace what was there.
const COMMANDS: [&str; 3] = ["command", "entrypoint", "test"];

/// Lays `over` on `base`. `!reset` entries stay until [`drop_resets`], since they also apply to
/// the files below. Notes each file that loses a setting in `overruled`.
pub fn merge(base: &mut Node, over: Node, overruled: &mut HashSet<FileId>) {
    merge_maps(base, over, "", overruled);
}

fn merge_maps(base: &mut Node, over: Node, parent: &str, overruled: &mut HashSet<FileId>) {
    let (Value::Map(entries, _), Value::Map(additions, _)) = (&mut base.value, over.value) else { return };
    let index: HashMap<&str, usize> = entries.iter().enumerate().map(|(at, entry)| (entry.key.as_str(), at)).collect();
    let places: Vec<_> = additions.iter().map(|addition| index.get(addition.key.as_str()).copied()).collect();
    for (addition, place) in additions.into_iter().zip(places) {
        match place {
            Some(place) => merge_entry(&mut entries[place], addition, parent, overruled),
            None => entries.push(addition),
        }
    }
}

fn merge_entry(base: &mut Entry, over: Entry, parent: &str, overruled: &mut HashSet<FileId>) {
    let key = over.key.as_str();
    let is_command = parent != "services" && COMMANDS.contains(&key);
    if is_command || is_reset(&base.value) || base.value.is_null() {
        *base = over;
        return;
    }
    match (&mut base.value.value, &over.value.value) {
        _ if is_tagged(&over.value) => replace(base, over, overruled),
        (_, Value::Null(_)) if parent != "environment" => {}
        (Value::Map(..), Value::Map(..)) => merge_maps(&mut base.value, over.value, key, overruled),
        (Value::List(items, _), Value::List(additions, _)) => {
            items.extend_from_slice(additions);
            overruled.extend(keep_unique(key, items).iter().map(|dropped| dropped.origin().span.file));
        }
        _ => replace(base, over, overruled),
    }
}

fn replace(base: &mut Entry, over: Entry, overruled: &mut HashSet<FileId>) {
    overruled.insert(base.key.origin.span.file);
    *base = over;
}

/// Keeps the last item of each identity in the list under `key`, and returns the others.
pub fn keep_unique(key: &str, items: &mut Vec<Node>) -> Vec<Node> {
    if items.len() < 2 || COMMANDS.contains(&key) {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    items.reverse();
    let dropped = items.extract_if(.., |item| identity(key, item).is_some_and(|name| !seen.insert(name))).collect();
    items.reverse();
    dropped
}

/// Mounts and devices are the same if they land on the same path.
fn identity(key: &str, item: &Node) -> Option<String> {
    match (key, item.text()) {
        ("volumes" | "devices", Some(spec)) => {
            let is_path = |field: &&Text| !field.is_known() || field.as_str().contains(['/', '\\']);
            spec.split(':').iter().rfind(is_path).map(|target| path::join("", target.as_str()))
        }
        ("volumes" | "devices", None) => item.str_at("target").map(|target| path::join("", target)),
        ("secrets" | "configs", None) => item.str_at("target").or(item.str_at("source")).map(str::to_owned),
        (_, text) => text.map(Text::to_string),
    }
}

/// Removes what is tagged `!reset`, and the `!override` tags, which have done their work.
pub fn drop_resets(node: &mut Node) {
    node.tag = None;
    match &mut node.value {
        Value::Map(entries, _) => {
            entries.retain(|entry| !is_reset(&entry.value));
            entries.iter_mut().for_each(|entry| drop_resets(&mut entry.value));
        }
        Value::List(items, _) => {
            items.retain(|item| !is_reset(item));
            items.iter_mut().for_each(drop_resets);
        }
        Value::Null(_) | Value::Scalar { .. } => {}
    }
}

pub fn has_tags(node: &Node) -> bool {
    is_tagged(node) || node.entries().iter().any(|entry| has_tags(&entry.value))
}

/// What a copy of the node costs, in the items of a budget.
pub fn weight(node: &Node) -> usize {
    let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    let keys: usize = node.entries().iter().map(|entry| entry.key.len()).sum();
    1 + (keys + node.text().map_or(0, Text::len)) / 16 + children.map(weight).sum::<usize>()
}

fn is_reset(node: &Node) -> bool {
    node.tag.as_deref() == Some("!reset")
}

fn is_tagged(node: &Node) -> bool {
    is_reset(node) || node.tag.as_deref() == Some("!override")
}
