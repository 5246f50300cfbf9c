//! An object on its way through the overlays, and how a patch selects it.

use std::collections::HashSet;

use regex::Regex;

use crate::model::Span;
use crate::syntax::Node;

pub struct Resource {
    /// Keeps the name that it was written with, so that its id is the same in every overlay.
    pub object: Node,
    /// Each name that it has had. A patch may use any of them.
    pub names: Vec<String>,
    pub namespaces: Vec<String>,
    /// The kustomizations that it has passed, innermost first.
    pub overlays: Vec<String>,
}

impl Resource {
    pub fn new(object: Node) -> Self {
        let field = |key| object.at(&["metadata", key]).and_then(Node::as_str);
        let (name, namespace) =
            (field("name").unwrap_or_default(), field("namespace").unwrap_or("default"));
        Self {
            names: vec![name.to_owned()],
            namespaces: vec![namespace.to_owned()],
            overlays: Vec::new(),
            object,
        }
    }

    /// The outermost overlay that no other copy of this object has taken.
    pub fn variant(&self, taken: &mut HashSet<(Span, String)>) -> Option<String> {
        let span = self.object.origin().span;
        let free =
            self.overlays.iter().rev().find(|overlay| taken.insert((span, (*overlay).clone())));
        free.or(self.overlays.last()).cloned()
    }

    /// The group and version of its `apiVersion`.
    pub fn group_and_version(&self) -> (&str, &str) {
        let whole = self.object.str_at("apiVersion").unwrap_or_default();
        whole.split_once('/').unwrap_or(("", whole))
    }

    /// Whether a strategic merge patch without a target names it.
    pub fn is_named_by(&self, patch: &Node) -> bool {
        let holds = |key, known: &[String]| {
            patch
                .at(&["metadata", key])
                .and_then(Node::as_str)
                .is_none_or(|wanted| known.iter().any(|name| name == wanted))
        };
        patch.str_at("kind") == self.object.str_at("kind")
            && holds("name", &self.names)
            && holds("namespace", &self.namespaces)
    }
}

/// A patch's `target`, or a replacement's `select`.
pub struct Target<'a> {
    selector: &'a Node,
    /// Group, version, kind, name and namespace.
    patterns: [Option<Pattern<'a>>; 5],
}

enum Pattern<'a> {
    Exact(&'a str),
    Regex(Regex),
}

impl<'a> Target<'a> {
    pub fn new(selector: &'a Node) -> Self {
        let pattern = |key| {
            let written = selector.str_at(key).filter(|written| !written.is_empty())?;
            let is_plain = written.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '.'));
            let compiled =
                (!is_plain).then(|| Regex::new(&format!("^(?:{written})$")).ok()).flatten();
            Some(compiled.map_or(Pattern::Exact(written), Pattern::Regex))
        };
        Self { selector, patterns: ["group", "version", "kind", "name", "namespace"].map(pattern) }
    }

    pub fn selects(&self, resource: &Resource) -> bool {
        let fits = |field: usize, value: &str| match &self.patterns[field] {
            None => true,
            Some(Pattern::Exact(wanted)) => *wanted == value,
            Some(Pattern::Regex(pattern)) => pattern.is_match(value),
        };
        let has = |key, section| {
            let held = resource.object.at(&["metadata", section]);
            self.selector.str_at(key).is_none_or(|selector| {
                requirements(selector).all(|requirement| meets(held, requirement))
            })
        };
        let (group, version) = resource.group_and_version();
        fits(2, resource.object.str_at("kind").unwrap_or_default())
            && resource.names.iter().any(|name| fits(3, name))
            && fits(0, group)
            && fits(1, version)
            && resource.namespaces.iter().any(|namespace| fits(4, namespace))
            && has("labelSelector", "labels")
            && has("annotationSelector", "annotations")
    }
}

/// Splits a label selector at the commas that are in no parentheses.
fn requirements(selector: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    let is_separator = move |c: char| {
        is_inside = (is_inside || c == '(') && c != ')';
        c == ',' && !is_inside
    };
    selector.split(is_separator).map(str::trim).filter(|requirement| !requirement.is_empty())
}

/// `key`, `!key`, `key=value`, `key!=value`, `key in (a,b)` or `key notin (a,b)`.
fn meets(labels: Option<&Node>, requirement: &str) -> bool {
    let label = |key: &str| labels.and_then(|labels| labels.str_at(key.trim()));
    let operators = [("!=", false), ("==", true), ("=", true), (" notin", false), (" in", true)];
    let comparison = operators
        .iter()
        .find_map(|(operator, wanted)| Some((requirement.split_once(operator)?, *wanted)));
    match (comparison, requirement.strip_prefix('!')) {
        (Some(((key, values), wanted)), _) => {
            values.split(['(', ',', ')']).any(|value| Some(value.trim()) == label(key)) == wanted
        }
        (None, Some(key)) => label(key).is_none(),
        (None, None) => label(requirement).is_some(),
    }
}
