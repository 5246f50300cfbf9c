//! One document in one spelling: interpolated, and with short forms written out so that they merge.

use super::shape;
use crate::decode::env_file;
use crate::model::Text;
use crate::syntax::variables::Expander;
use crate::syntax::{Entry, Node, Value};

/// Keys that take a list of `name[=value]` as well as a map.
const MAPS: [&str; 5] = ["environment", "labels", "annotations", "args", "networks"];
/// Keys that take a lone item as well as a list.
const LISTS: [&str; 3] = ["env_file", "tmpfs", "profiles"];

pub fn document(mut document: Node, expander: &Expander) -> Node {
    wrap_first_format(&mut document);
    if let Value::Map(sections, _) = &mut document.value {
        sections.retain(|section| !section.key.as_str().starts_with("x-"));
    }
    interpolate(&mut document, expander, 0);
    for service in services_mut(&mut document) {
        write_out(&mut service.value);
    }
    document
}

pub fn services_mut(document: &mut Node) -> &mut [Entry] {
    let services =
        entries_mut(document).iter_mut().find(|section| section.key.as_str() == "services");
    services.map_or(&mut [], |services| entries_mut(&mut services.value))
}

/// Removes an entry from a map.
pub fn take(map: &mut Node, key: &str) -> Option<Entry> {
    let Value::Map(entries, _) = &mut map.value else {
        return None;
    };
    let at = entries.iter().position(|entry| entry.key.as_str() == key)?;
    Some(entries.remove(at))
}

fn entries_mut(node: &mut Node) -> &mut [Entry] {
    match &mut node.value {
        Value::Map(entries, _) => entries,
        _ => &mut [],
    }
}

/// The first Compose format had its services at the top.
fn wrap_first_format(document: &mut Node) {
    let entries = document.entries();
    let has_sections = entries.iter().any(|entry| shape::is_section(entry.key.as_str()));
    if !has_sections && entries.iter().any(|entry| shape::has_image(&entry.value)) {
        wrap(document, "services");
    }
}

fn wrap(node: &mut Node, key: &str) {
    let origin = node.origin().clone();
    let value = std::mem::replace(&mut node.value, Value::Null(origin.clone())).into();
    node.value = Value::Map(vec![Entry { key: Text::known(key, origin.clone()), value }], origin);
}

/// Keys are never interpolated.
fn interpolate(node: &mut Node, expander: &Expander, depth: usize) {
    match &mut node.value {
        Value::Scalar { text, .. } if text.as_str().contains('$') => *text = expander.expand(text),
        Value::List(items, _) => {
            items.iter_mut().for_each(|item| interpolate(item, expander, depth + 1))
        }
        Value::Map(entries, _) => {
            for Entry { key, value } in entries {
                // `TOKEN=${TOKEN:-}` is written to hand on the host's value.
                let is_environment = depth == 2 && key.as_str() == "environment";
                let is_stand_in =
                    if is_environment { env_file::is_stand_in } else { expander.is_stand_in };
                interpolate(value, &Expander { is_stand_in, ..*expander }, depth + 1);
            }
        }
        Value::Scalar { .. } | Value::Null(_) => {}
    }
}

/// `settings` is a service, or its `build`.
fn write_out(settings: &mut Node) {
    for Entry { key, value } in entries_mut(settings) {
        let key = key.as_str();
        match &mut value.value {
            Value::List(items, origin) if MAPS.contains(&key) => {
                value.value = Value::Map(
                    items.iter().filter_map(Node::text).map(pair).collect(),
                    origin.clone(),
                );
            }
            Value::Scalar { text, .. } if LISTS.contains(&key) => {
                value.value = Value::List(vec![text.clone().into()], text.origin.clone());
            }
            Value::Scalar { .. } if key == "build" => wrap(value, "context"),
            Value::Scalar { .. } if key == "extends" => wrap(value, "service"),
            Value::Map(..) if key == "build" => write_out(value),
            _ => {}
        }
    }
}

fn pair(item: &Text) -> Entry {
    match item.split_once('=') {
        Some((key, value)) => Entry { key, value: value.into() },
        None => Entry { key: item.clone(), value: Value::Null(item.origin.clone()).into() },
    }
}
