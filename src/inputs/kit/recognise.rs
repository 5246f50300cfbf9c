//! Tells kits and environment files from the many other files that have a `schemaVersion`.

use super::grammar::{self, Grammar};
use super::tables;
use crate::inputs::Interest;
use crate::model::path;
use crate::repo::Source;
use crate::syntax::Node;

const FRONTENDS: [&str; 2] = ["docker/sandbox-kit", "docker/runtime-kit"];
const DESCRIPTOR_KINDS: [&str; 4] = ["workload", "mixin", "set", "sandbox"];
const LEGACY_KINDS: [&str; 3] = ["sandbox", "mixin", "agent"];
/// Paths that only a v1 or v2 kit has.
const LEGACY_SIGNS: [&[&str]; 10] = [
    &["permissions", "network"],
    &["caps", "network"],
    &["network", "allowedDomains"],
    &["network", "serviceDomains"],
    &["sandbox", "image"],
    &["agent", "image"],
    &["security", "privileged"],
    &["environment", "variables"],
    &["setup", "install"],
    &["commands", "install"],
];
const ENVIRONMENT_SIGNS: [&str; 5] =
    ["workspace", "additionalWorkspaces", "kits", "sandboxOptions", "bindings"];

#[derive(Clone, Copy)]
pub enum Form {
    Descriptor,
    Legacy(u8),
    Environment,
}

pub fn interest(file: &str, text: &str) -> Interest {
    let is_candidate = is_environment_name(file)
        || has_frontend(text)
        || has_schema_version(text)
        || (is_spec_name(file) && text.contains("schemaVersion"));
    match is_candidate {
        false => Interest::None,
        true if is_certain(file, text) && !needs_own_parse(text) => Interest::Certain,
        true => Interest::Possible,
    }
}

/// Whether the file is ours even if it cannot be parsed.
pub fn is_certain(file: &str, text: &str) -> bool {
    let has_kind = |kind: &&str| value_after(text, "\nkind").any(|value| value.starts_with(kind));
    is_environment_name(file)
        || has_frontend(text)
        || text.contains(tables::DESCRIPTOR_ANNOTATION)
        || (tables::NAMESPACES.iter().any(|namespace| text.contains(namespace))
            && text.contains("capabilities"))
        || (has_schema_version(text)
            && !text.contains("apiVersion")
            && ["mixin", "workload"].iter().any(has_kind))
        || (is_spec_name(file) && ["mixin", "sandbox"].iter().any(has_kind))
        || (is_spec_name(file) && text.contains("allowedDomains"))
}

pub fn needs_own_parse(text: &str) -> bool {
    text.contains("${{")
}

pub fn form(source: &Source, document: &Node) -> Option<Form> {
    if !document.is_map() || document.get("apiVersion").is_some() {
        return None;
    }
    if is_environment_name(&source.path) {
        return Some(Form::Environment);
    }
    let (version, kind) = (document.str_at("schemaVersion"), document.str_at("kind"));
    let is_one_of = |kinds: &[&str]| kind.is_some_and(|kind| kinds.contains(&kind));
    let has_sign = LEGACY_SIGNS.iter().any(|keys| document.at(keys).is_some());
    // A mistake in `kind` or `schemaVersion` must not hide a kit that shows itself in every other
    // way.
    let is_plainly_legacy =
        has_sign && is_spec_name(&source.path) && is_mostly(document, tables::V2);
    let is_legacy = match kind {
        _ if is_plainly_legacy => true,
        Some("agent") => has_sign,
        _ => {
            is_one_of(&LEGACY_KINDS)
                && (has_sign || is_spec_name(&source.path) || fits(document, tables::V2))
        }
    };
    match version {
        _ if has_frontend(&source.text) || has_kit_capability(document) => Some(Form::Descriptor),
        Some("3")
            if is_one_of(&DESCRIPTOR_KINDS) && (has_sign || is_mostly(document, tables::V3)) =>
        {
            Some(Form::Descriptor)
        }
        Some("2") if is_legacy => Some(Form::Legacy(2)),
        Some("1") if is_legacy => Some(Form::Legacy(1)),
        Some("1") if kind.is_none() && document.text_at("agent").is_some() => {
            let has_sign = ENVIRONMENT_SIGNS.iter().any(|key| document.get(key).is_some());
            (has_sign && fits(document, tables::ENVIRONMENT)).then_some(Form::Environment)
        }
        _ => is_plainly_legacy.then_some(Form::Legacy(2)),
    }
}

pub fn is_spec_name(file: &str) -> bool {
    ["spec.yaml", "spec.yml"].iter().any(|name| path::file_name(file).eq_ignore_ascii_case(name))
}

fn is_environment_name(file: &str) -> bool {
    let mut endings = path::file_name(file).rsplit('.');
    let mut next_is = |names: &[&str]| {
        endings.next().is_some_and(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
    };
    next_is(&["yaml", "yml"]) && next_is(&["sbxenv"])
}

/// Whether the first line is a `# syntax=` directive that names the kit builder.
pub fn has_frontend(text: &str) -> bool {
    let directive =
        text.strip_prefix('#').and_then(|comment| comment.trim_start().strip_prefix("syntax"));
    let line = directive.and_then(|rest| rest.lines().next());
    line.is_some_and(|line| FRONTENDS.iter().any(|frontend| line.contains(frontend)))
}

/// Any version will do beside a kit's capability types.
fn has_schema_version(text: &str) -> bool {
    let is_low =
        |value: &str| matches!(value.as_bytes(), [b'1'..=b'3', next, ..] if !next.is_ascii_digit());
    let mut versions = value_after(text, "schemaVersion").peekable();
    versions.peek().is_some() && (versions.any(is_low) || text.contains(tables::NAMESPACES[0]))
}

/// The rest of the text after each `key:`, in YAML or JSON, with the opening quote taken off.
fn value_after<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let is_padding = |character: char| character.is_whitespace() || matches!(character, '"' | '\'');
    memchr::memmem::find_iter(text.as_bytes(), key).filter_map(move |at| {
        let value = text[at + key.len()..].trim_start_matches(is_padding).strip_prefix(':')?;
        Some(value.trim_start_matches(is_padding))
    })
}

fn has_kit_capability(document: &Node) -> bool {
    let members = |item| {
        std::iter::once(item)
            .chain(Node::at(item, &["group", "capabilities"]).into_iter().flat_map(Node::items))
    };
    let mut types =
        document.items_at("capabilities").flat_map(members).filter_map(|item| item.str_at("type"));
    types.any(|name| tables::NAMESPACES.iter().any(|namespace| name.starts_with(namespace)))
}

fn foreign_keys(document: &Node, grammar: Grammar) -> usize {
    document.entries().iter().filter(|entry| !grammar::has_key(grammar, entry.key.as_str())).count()
}

fn fits(document: &Node, grammar: Grammar) -> bool {
    foreign_keys(document, grammar) == 0
}

/// A stray key leaves a kit a kit, but several with nothing else to go by are another format.
fn is_mostly(document: &Node, grammar: Grammar) -> bool {
    foreign_keys(document, grammar) <= document.entries().len().saturating_sub(2).div_ceil(2)
}
