//! What an expression gives: one tree for each alternative, under its conditions.

use crate::model::{Condition, Origin, Text};
use crate::syntax::{Entry, Node, Value, truth};

/// Never empty.
pub type Values = Vec<Node>;

/// Tags the unknown that stands for a missing name or key, which `try` and `default` replace.
pub(super) const UNDEFINED: &str = "!undefined";
/// Tags the unknown result of a call, which is shown as the first name that it is given.
pub(super) const UNNAMED: &str = "!unnamed";
/// Tags a list whose items are their own keys in a loop.
pub(super) const SET: &str = "!set";

pub fn is_undefined(node: &Node) -> bool {
    node.tag.as_deref() == Some(UNDEFINED)
}

/// Null, or a string, list or map with nothing in it.
pub fn is_empty(node: &Node) -> bool {
    node.text().is_none_or(Text::is_empty) && node.children().next().is_none()
}

pub(super) fn string(text: Text) -> Node {
    Value::Scalar { text, quoted: true }.into()
}

pub(super) fn truthiness(node: &Node) -> Option<bool> {
    match node.text() {
        Some(text) if text.is_wholly_unknown() => None,
        Some(text) => Some(truth(text).unwrap_or(true)),
        None if is_exact(node) => Some(!is_empty(node)),
        None => None,
    }
}

/// The truth of all alternatives, if they agree.
pub(super) fn shared_truth(values: &[Node]) -> Option<bool> {
    let first = truthiness(values.first()?)?;
    values.iter().all(|value| truthiness(value) == Some(first)).then_some(first)
}

/// Whether a list or map has the same members on every branch, so that they can be counted.
pub(super) fn is_exact(node: &Node) -> bool {
    let own = node.origin().conditions().len();
    node.unknown().is_none()
        && node.children().all(|child| child.origin().conditions().len() <= own)
        && node.items().iter().all(|item| item.unknown().is_none())
        && node.entries().iter().all(|entry| entry.key.is_known())
}

pub fn under(mut node: Node, conditions: &[Condition]) -> Node {
    if !conditions.is_empty() {
        node.change_origins(&mut |origin| {
            conditions.iter().for_each(|condition| origin.add_condition(condition));
        });
    }
    node
}

/// Whether the two come from different branches of one test.
pub(super) fn excludes(one: &Origin, other: &Origin) -> bool {
    let is_opposed = |own: &Condition| {
        !other.has_condition(own) && other.conditions().iter().any(|their| their.span == own.span)
    };
    one.conditions().iter().any(is_opposed)
}

/// One entry for each alternative. Readers let a later entry win unless it is conditional, so
/// nulls come first and conditional values last.
pub(super) fn entries(key: &Text, mut values: Values) -> impl Iterator<Item = Entry> {
    values.sort_by_key(|value| (!value.is_null(), value.origin().is_conditional()));
    values.into_iter().map(|value| Entry { key: key.clone(), value })
}

/// The entry that stands for all that an unknown map may hold.
pub fn spread(unknown: Text) -> Entry {
    Entry { key: unknown.clone(), value: unknown.into() }
}

/// The entries of a map, or the spread of an unknown one.
pub(super) fn into_entries(node: Node) -> Vec<Entry> {
    match node.value {
        Value::Map(entries, _) => entries,
        Value::Scalar { text, .. } if text.is_wholly_unknown() => vec![spread(text)],
        _ => Vec::new(),
    }
}

/// The items of a list. Any other value but null is its own only item.
pub(super) fn into_items(node: Node) -> Vec<Node> {
    match node.value {
        Value::List(items, _) => items,
        Value::Null(_) => Vec::new(),
        _ => vec![node],
    }
}

/// Appends a value as a template prints it. Lists and maps print as JSON, which is also YAML.
pub(super) fn print(node: &Node, out: &mut Text) {
    match &node.value {
        Value::Null(_) => {}
        Value::Scalar { text, .. } => out.push(text),
        _ => print_json(node, out),
    }
}

/// A tree as JSON, with each part still traced to its place.
pub fn to_json(node: &Node) -> Text {
    let mut text = Text::known("", node.origin().clone());
    print_json(node, &mut text);
    text.with_origin(node.origin().clone())
}

fn print_json(node: &Node, out: &mut Text) {
    match &node.value {
        Value::Null(_) => out.push_str("null"),
        Value::Scalar { text, quoted: false } => out.push(text),
        Value::Scalar { text, quoted: true } => print_quoted(text, out),
        Value::List(items, _) => {
            out.push_str("[");
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                print_json(item, out);
            }
            out.push_str("]");
        }
        Value::Map(entries, _) => {
            out.push_str("{");
            // A key may not repeat, so the last of its alternatives stands for all.
            let alternatives = entries.chunk_by(|a, b| a.key.as_str() == b.key.as_str());
            for (index, entry) in alternatives.filter_map(<[Entry]>::last).enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                print_quoted(&entry.key, out);
                out.push_str(": ");
                print_json(&entry.value, out);
            }
            out.push_str("}");
        }
    }
}

fn print_quoted(text: &Text, out: &mut Text) {
    let quote = Text::known("\"", text.origin.span);
    let mut escaped = text.clone();
    for (from, to) in [("\\", "\\\\"), ("\"", "\\\""), ("\n", "\\n")] {
        escaped = join(&split(&escaped, from), &Text::known(to, text.origin.span));
    }
    for part in [&quote, &escaped, &quote] {
        out.push(part);
    }
}

/// Splits at each `separator` that is outside the unknown parts.
pub(super) fn split(text: &Text, separator: &str) -> Vec<Text> {
    let (mut parts, mut start, mut offset) = (Vec::new(), 0, 0);
    for (run, _, unknown) in text.parts() {
        if unknown.is_none() && !separator.is_empty() {
            for (at, _) in run.match_indices(separator) {
                parts.push(text.slice(start..offset + at));
                start = offset + at + separator.len();
            }
        }
        offset += run.len();
    }
    parts.push(text.slice(start..text.len()));
    parts
}

/// `parts` must not be empty.
pub(super) fn join(parts: &[Text], separator: &Text) -> Text {
    let mut joined = parts[0].clone();
    for part in &parts[1..] {
        joined.push(separator);
        joined.push(part);
    }
    joined
}
