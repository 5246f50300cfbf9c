//! HCL blocks as maps, with `count`, `for_each` and `dynamic` expanded.

use super::functions::key_and_value;
use super::values::{entries, string, truthiness, under};
use super::{Binding, Round, Scope};
use crate::model::{Condition, Span, Text, Unknown};
use crate::syntax::expression::hcl::{Block, Body};
use crate::syntax::{Entry, Node, Value};

/// The key under which a block's map holds its last label.
pub const LABEL: &str = "@label";
/// What Terraform itself reads in a resource or a module call.
const META_ARGUMENTS: [&str; 5] = ["count", "for_each", "depends_on", "provider", "providers"];

impl Scope<'_> {
    /// Attributes and nested blocks become entries. A block that repeats gives several.
    pub fn block(&self, block: &Block) -> Node {
        let label = block.labels.last().map(|label| Entry {
            key: Text::known(LABEL, label.origin.clone()),
            value: string(label.clone()),
        });
        let entries = label.into_iter().chain(self.body(&block.body)).collect();
        Value::Map(entries, block.kind.origin.clone()).into()
    }

    fn body(&self, body: &Body) -> Vec<Entry> {
        let mut found = Vec::new();
        for (key, value) in &body.attributes {
            if !META_ARGUMENTS.contains(&key.as_str()) {
                found.extend(entries(key, self.eval(value)));
            }
        }

        for block in &body.blocks {
            if !self.evaluator.budget.spend(size_of::<Entry>()) {
                break;
            }
            match (block.kind.as_str(), block.labels.first()) {
                ("lifecycle", _) => {}
                ("dynamic", Some(kind)) => self.dynamic(block, kind, &mut found),
                _ => found.push(Entry { key: block.kind.clone(), value: self.block(block) }),
            }
        }
        found
    }

    fn dynamic(&self, block: &Block, kind: &Text, found: &mut Vec<Entry>) {
        let iterator = block.body.attribute("iterator").and_then(|name| name.as_str());
        self.repeat(block, iterator.unwrap_or(kind.as_str()), &mut |scope, conditions| {
            for content in block.body.blocks_of("content") {
                let mut entries = scope.body(&content.body);
                if let Some(labels) = block.body.attribute("labels") {
                    let labels = scope.eval(labels);
                    entries.extend(labels.iter().flat_map(Node::items).map(|label| Entry {
                        key: Text::known(LABEL, label.origin().clone()),
                        value: label.clone(),
                    }));
                }
                let map = Value::Map(entries, kind.origin.clone()).into();
                found.push(Entry { key: kind.clone(), value: under(map, conditions) });
            }
        });
    }

    /// Calls `visit` for each instance of a block, with the conditions under which it exists.
    /// `iterator` names the round of a `for_each`.
    pub fn repeat(
        &self,
        block: &Block,
        iterator: &str,
        visit: &mut dyn FnMut(&Scope, &[Condition]),
    ) {
        let mut is_taken = false;
        if let Some(collection) = block.body.attribute("for_each") {
            for Round { key, value, conditions } in self.rounds(collection) {
                let round = key_and_value(&key.values, &value.values, collection.span);
                if !self.evaluator.budget.spend_with(|| round.size()) {
                    return;
                }
                let round = Binding { values: [round].into(), is_default: value.is_default };
                visit(&self.with(iterator, &round), &conditions);
                is_taken = true;
            }
        } else if let Some(count) = block.body.attribute("count") {
            let counts = self.bind(|| self.eval(count));
            let mut positive =
                counts.values.iter().filter(|count| truthiness(count) != Some(false));
            let is_switch = counts.is_default && self.evaluator.pass == super::Pass::Switches;
            let conditions = match (positive.next(), positive.next()) {
                (Some(only), None) => Some(only.origin().conditions().to_vec()),
                (Some(_), Some(_)) => Some(Vec::new()),
                (None, _) => {
                    is_switch.then(|| vec![self.evaluator.condition(count.span, "not zero")])
                }
            };
            if let Some(conditions) = conditions {
                visit(&self.with("count", &self.counter(&counts.values, count.span)), &conditions);
                is_taken = true;
            }
        } else {
            return visit(self, &[]);
        }
        self.evaluator.note_branch(block.span, is_taken);
    }

    /// One instance stands for all, so its index is unknown unless it is the only one.
    fn counter(&self, counts: &[Node], span: Span) -> Binding {
        let index = if counts.iter().all(|count| matches!(count.as_str(), Some("0" | "1"))) {
            Text::known("0", span)
        } else {
            self.evaluator.unknown("count.index", Unknown::Computed, span)
        };
        let entry = Entry { key: Text::known("index", span), value: index.into() };
        vec![Value::Map(vec![entry], span.into()).into()].into()
    }
}
