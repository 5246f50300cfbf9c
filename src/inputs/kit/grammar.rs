//! Holds a document against a table of the keys that each of its maps may have.

use crate::model::Text;
use crate::model::kit::Kit;
use crate::syntax::{Entry, Node};

/// The dotted path of each map, with its keys. In a path, `*` is any key, and lists are not a step.
/// A key ends in `[]` if it holds a list, and then in `!` if it is required. The key `-` means that
/// one string may stand for the map.
pub type Grammar = &'static [(&'static str, &'static str)];

/// How far a misspelling may be from the key that is suggested for it.
const MAX_EDITS: usize = 2;

pub fn check(kit: &mut Kit, node: &Node, grammar: Grammar, owner: &str) {
    check_map(kit, node, grammar, "", owner);
}

pub fn has_key(grammar: Grammar, name: &str) -> bool {
    keys_at(grammar, "").is_some_and(|mut keys| keys.any(|key| bare(key) == name))
}

pub fn one_of(kit: &mut Kit, value: Option<&Text>, what: &str, allowed: &[&str]) {
    if let Some(value) =
        value.filter(|value| value.is_known() && !allowed.contains(&value.as_str()))
    {
        kit.reject(
            &value.origin,
            format!("{what} is one of {}, not `{value}`", allowed.join(", ")),
        );
    }
}

pub fn nearest<'a>(written: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_ascii_lowercase();
    let similar = names.filter(|name| name.len().abs_diff(written.len()) <= MAX_EDITS);
    let distances = similar
        .map(|name| (strsim::damerau_levenshtein(&written, &name.to_ascii_lowercase()), name));
    distances
        .filter(|(edits, name)| *edits <= MAX_EDITS.min(name.len() / 3))
        .min()
        .map(|(_, name)| name)
}

fn check_map(kit: &mut Kit, node: &Node, grammar: Grammar, path: &str, owner: &str) {
    let Some(keys) = keys_at(grammar, path) else {
        return;
    };
    if !node.is_map() && !node.is_null() {
        if node.is_list() || !keys.clone().any(|key| key == "-") {
            kit.reject(node.origin(), format!("{} must be a map", capitalised(owner)));
        }
        return;
    }
    let is_missing = |key: &&str| key.ends_with('!') && node.get(bare(key)).is_none();
    for key in keys.clone().filter(is_missing) {
        kit.reject(
            &super::anchor(node, &[]),
            format!("{} lacks `{}`", capitalised(owner), bare(key)),
        );
    }
    for entry in node.entries() {
        let name = entry.key.as_str();
        let Some(key) = keys.clone().find(|key| bare(key) == name || *key == "*") else {
            let hint = nearest(name, keys.clone().map(bare))
                .map(|near| format!("; `{near}` is"))
                .unwrap_or_default();
            kit.doubt(&entry.key.origin, format!("`{name}` is not a known key of {owner}{hint}"));
            continue;
        };
        let inner =
            if path.is_empty() { bare(key).to_owned() } else { format!("{path}.{}", bare(key)) };
        check_value(kit, entry, key.contains("[]"), grammar, &inner);
    }
}

fn check_value(kit: &mut Kit, entry: &Entry, holds_list: bool, grammar: Grammar, path: &str) {
    let name = &entry.key;
    match &entry.value {
        value if value.is_null() => {}
        value if !holds_list => check_map(kit, value, grammar, path, &format!("`{name}`")),
        value if !value.is_list() => kit.reject(&name.origin, format!("`{name}` must be a list")),
        list => list
            .items()
            .iter()
            .for_each(|item| check_map(kit, item, grammar, path, &format!("an entry of `{name}`"))),
    }
}

/// A row may name several paths that share their keys.
fn keys_at(
    grammar: Grammar,
    path: &str,
) -> Option<impl Iterator<Item = &'static str> + Clone + use<>> {
    let row = grammar.iter().find(|(paths, _)| paths.split(' ').any(|listed| listed == path));
    row.map(|(_, keys)| keys.split_whitespace())
}

fn bare(key: &str) -> &str {
    key.trim_end_matches(['!', '[', ']'])
}

fn capitalised(phrase: &str) -> String {
    let mut characters = phrase.chars();
    characters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(characters)
        .collect()
}
