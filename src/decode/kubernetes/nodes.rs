//! Builds the parts of a pod that a controller would write out.

use crate::model::{Origin, Text};
use crate::syntax::{Entry, Node, Value};

pub fn entry(key: &str, value: Node) -> Entry {
    Entry { key: Text::known(key, value.origin().clone()), value }
}

pub fn map(entries: Vec<Entry>, origin: &Origin) -> Node {
    Value::Map(entries, origin.clone()).into()
}

pub fn list(items: Vec<Node>, origin: &Origin) -> Node {
    Value::List(items, origin.clone()).into()
}
