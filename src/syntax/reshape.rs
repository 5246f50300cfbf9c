//! Measures and merges trees.

use indexmap::IndexMap;

use super::{Entry, Node, Value};
use crate::model::Text;

impl Node {
    /// Roughly the bytes that a copy takes.
    pub fn size(&self) -> usize {
        let keys: usize = self.entries().iter().map(|entry| entry.key.len()).sum();
        size_of::<Self>()
            + keys
            + self.text().map_or(0, Text::len)
            + self.children().map(Self::size).sum::<usize>()
    }

    /// How many levels lie below it.
    pub fn height(&self) -> usize {
        self.children().map(|child| 1 + child.height()).max().unwrap_or(0)
    }

    /// A list's items, or a map's values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.entries().iter().map(|entry| &entry.value))
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Value::Map(entries, _) = &mut self.value else {
            return None;
        };
        entries.iter_mut().rfind(|entry| entry.key.as_str() == key).map(|entry| &mut entry.value)
    }

    /// Maps merge, and anything else is replaced.
    pub fn merge(&mut self, layer: Self) {
        match (&mut self.value, layer.value) {
            (Value::Map(entries, _), Value::Map(additions, _)) => {
                let mut by_key: IndexMap<String, Entry> =
                    entries.drain(..).map(|entry| (entry.key.to_string(), entry)).collect();
                for addition in additions {
                    match by_key.get_mut(addition.key.as_str()) {
                        Some(earlier) => {
                            earlier.key = addition.key;
                            earlier.value.merge(addition.value);
                        }
                        None => drop(by_key.insert(addition.key.to_string(), addition)),
                    }
                }
                entries.extend(by_key.into_values());
            }
            (_, value) => *self = Self { value, tag: layer.tag },
        }
    }
}
