//! A YAML or JSON file parsed again for editing: where a span sits, and what is shared.

use std::collections::HashSet;
use std::sync::Arc;

use super::block_scalars::BlockScalars;
use super::layout::{Layout, New};
use super::{Edit, Planned, Refusal, UNFAMILIAR};
use crate::model::{Origin, Span, path};
use crate::repo::Source;
use crate::syntax::{Entry, Node, json, yaml};

const SHARED: Refusal =
    Refusal::Declined("it is written under an anchor that other parts of the file share");

pub struct Document {
    source: Arc<Source>,
    roots: Vec<Node>,
    is_json: bool,
    /// The spans of everything that an alias copies.
    aliased: HashSet<Span>,
    /// Every word after a `*`. `aliased` misses an anchor whose merged keys are all overridden.
    alias_names: HashSet<String>,
    block_scalars: BlockScalars,
}

/// A node with its map entry. A list's item has no entry.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub entry: Option<&'a Entry>,
    pub node: &'a Node,
}

impl Step<'_> {
    pub fn key(&self) -> &str {
        self.entry.map_or("", |entry| entry.key.as_str())
    }

    /// From its key, if it has one, to the end of its value.
    pub fn span(&self) -> Span {
        let value = self.node.origin();
        // An alias is written at the last step of its trail, not where its anchor is.
        let value = value.trail().last().map_or(value.span, |step| step.span);
        self.entry.and_then(|entry| entry.key.origin.span.through(value, u32::MAX)).unwrap_or(value)
    }
}

impl Document {
    pub fn parse(source: Arc<Source>) -> Planned<Self> {
        let (parsed, is_json) = match path::extension(&source.path).as_str() {
            "json" | "jsonc" => (json::parse(&*source), true),
            "yaml" | "yml" => (yaml::parse(&*source), false),
            _ => return Err(UNFAMILIAR),
        };
        if parsed.error.is_some() {
            return Err(UNFAMILIAR);
        }

        let mut roots = parsed.documents;
        let mut aliased = HashSet::new();
        for root in &mut roots {
            root.change_origins(&mut |origin| {
                if is_copy(origin) {
                    aliased.insert(origin.span);
                }
            });
        }
        let alias_names =
            source.text.split('*').skip(1).map(|rest| anchor_name(rest).to_owned()).collect();

        let mut block_scalars = BlockScalars::default();
        roots.iter().for_each(|root| block_scalars.collect(&source.text, root));
        Ok(Self { source, roots, is_json, aliased, alias_names, block_scalars })
    }

    /// The same edits, but each keeps the whole-line comments in what it removes.
    /// An inline exception goes, or it would pass to the next entry.
    pub fn keep_comments(&self, mut edits: Vec<Edit>) -> Vec<Edit> {
        let source = &self.source;
        let opener = if self.is_json { "//" } else { "#" };
        for edit in &mut edits {
            let first = source.line_of(edit.range.start);
            let last = source.line_of(edit.range.end);
            let lines = (first + 1..=last).filter_map(|line| source.line_range(line));
            let lines: Vec<&str> = lines.map(|line| &source.text[line]).collect();

            // Any deeper, a comment could become part of a block scalar above it.
            let indent =
                lines.first().map_or("", |line| &line[..line.len() - line.trim_start().len()]);
            let line_end = self.layout().line_end();
            let kept_length = edit.text.len();
            for comment in lines.iter().map(|line| line.trim_start()) {
                if comment.starts_with(opener) && !comment.contains("cagelint:") {
                    edit.text.extend([line_end, indent, comment]);
                }
            }

            let ends_line = source.line_range(last).is_some_and(|line| line.end <= edit.range.end);
            if edit.text.len() > kept_length && !ends_line {
                edit.text.extend([line_end, indent]);
            }
        }
        edits
    }

    /// The same edits, placed so that they change no string beside them.
    pub fn protect_block_scalars(&self, edits: Vec<Edit>) -> Planned {
        edits.into_iter().map(|edit| self.block_scalars.protect(&self.source, edit)).collect()
    }

    /// The nodes from a document's root down to the innermost one that holds `span`.
    pub fn chain_to(&self, span: Span) -> Planned<Vec<Step<'_>>> {
        let root =
            self.roots.iter().find(|root| root.origin().span.contains(span)).ok_or(UNFAMILIAR)?;
        let inner = |step: &Step<'_>| step.span().contains(span);
        Ok(std::iter::successors(Some(Step { entry: None, node: root }), |step| {
            children(step.node).find(inner)
        })
        .collect())
    }

    /// Sets keys in `map`, below the nested maps that `sections` names. Lists are appended to.
    pub fn set(&self, map: &Node, sections: &[&str], values: &[(&str, New)]) -> Planned {
        self.refuse_if_shared(map)?;
        if !map.is_map() {
            return Err(UNFAMILIAR);
        }

        if let [section, deeper @ ..] = sections {
            if let Some(inner) = map.get(section) {
                return self.set(inner, deeper, values);
            }
            let nested = deeper
                .iter()
                .rev()
                .fold(New::Map(values.to_vec()), |inner, key| New::Map(vec![(key, inner)]));
            return self.set(map, &[], &[(section, nested)]);
        }

        let mut edits = Vec::new();
        let mut added = Vec::new();
        for (key, value) in values {
            match (map.entry(key), value.items()) {
                (Some(entry), Some(items)) if entry.value.is_list() => {
                    self.refuse_if_shared(&entry.value)?;
                    edits.extend(self.layout().append(&entry.value, &items)?);
                }
                // A key of its own overrules one that a merge brings in.
                (Some(entry), _) if !is_copy(&entry.key.origin) => edits
                    .push(self.replace(Step { entry: Some(entry), node: &entry.value }, value)?),
                _ => added.push((*key, value.clone())),
            }
        }
        if !added.is_empty() {
            edits.extend(self.layout().add(map, &added)?);
        }
        Ok(edits)
    }

    pub fn replace(&self, step: Step, value: &New) -> Planned<Edit> {
        self.refuse_if_shared(step.node)?;
        Ok(self.layout().replace(step.node, value))
    }

    /// Removes adjacent children of the last node of `chain`, and that node too if it is emptied.
    pub fn remove(&self, chain: &[Step], run: &[Step]) -> Planned {
        let [outer @ .., parent] = chain else {
            return Err(UNFAMILIAR);
        };
        self.refuse_if_shared(parent.node)?;
        if children(parent.node).count() > run.len() {
            return self.layout().remove(parent.node, run);
        }
        match outer.last() {
            Some(holder) if parent.entry.is_some() && holder.node.entries().len() > 1 => {
                self.remove(outer, &[*parent])
            }
            _ => Ok(vec![self.layout().empty(*parent)]),
        }
    }

    /// Refuses a node that is an alias, or that an alias or a merge key uses.
    fn refuse_if_shared(&self, node: &Node) -> Planned<()> {
        let span = node.origin().span;
        let written = self.source.text.get(span.range()).unwrap_or_default();
        let anchor = written.strip_prefix('&').map(anchor_name);
        let mut keys =
            node.entries().iter().map(|entry| &entry.key.origin).filter(|key| !is_copy(key));
        let is_shared = self.aliased.contains(&span)
            || anchor.is_some_and(|name| self.alias_names.contains(name))
            || keys.any(|key| self.aliased.contains(&key.span));
        if is_shared { Err(SHARED) } else { Ok(()) }
    }

    fn layout(&self) -> Layout<'_> {
        Layout { source: &self.source, is_json: self.is_json }
    }
}

/// What is written directly inside a node, less what a merge key brings in.
pub fn children(node: &Node) -> impl Iterator<Item = Step<'_>> {
    let entries = node.entries().iter().filter(|entry| !is_copy(&entry.key.origin));
    let entries = entries.map(|entry| Step { entry: Some(entry), node: &entry.value });
    entries.chain(node.items().iter().map(|node| Step { entry: None, node }))
}

fn anchor_name(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_')).next().unwrap_or_default()
}

/// Whether an alias or a merge key brought the value here.
fn is_copy(origin: &Origin) -> bool {
    !origin.trail().is_empty()
}
