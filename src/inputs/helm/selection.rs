//! The prefilters that spare most templates from being rendered, and most output from being parsed.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;

use crate::eval::template::Mention;
use crate::knowledge::prefilter::{self, Prefilter};

/// Kinds that neither hold a pod nor bear on one.
const INERT_KINDS: [&str; 32] = [
    "APIService",
    "Certificate",
    "ClusterIssuer",
    "ConfigMap",
    "ConfigMapList",
    "CustomResourceDefinition",
    "EndpointSlice",
    "Endpoints",
    "Gateway",
    "GRPCRoute",
    "HorizontalPodAutoscaler",
    "HTTPRoute",
    "Ingress",
    "IngressClass",
    "Issuer",
    "MutatingWebhookConfiguration",
    "Namespace",
    "PodDisruptionBudget",
    "PodMonitor",
    "PodSecurityPolicy",
    "PriorityClass",
    "Probe",
    "PrometheusRule",
    "ResourceQuota",
    "Route",
    "Secret",
    "SecurityContextConstraints",
    "Service",
    "ServiceMonitor",
    "StorageClass",
    "ValidatingWebhookConfiguration",
    "VerticalPodAutoscaler",
];
/// A ConfigMap with one of these may keep a pod for a controller to start.
static POD_WORDS: LazyLock<Prefilter> = LazyLock::new(|| {
    Prefilter::new(["containers:", "containers\":", "kind: Pod", "podTemplate", "pod_template"])
});
const SILENT_ACTIONS: [&str; 8] =
    ["if", "else", "end", "range", "with", "define", "fail", "continue"];
const CHANGING_FUNCTIONS: [&str; 4] = ["set ", "merge ", "Merge ", "Overwrite "];

pub fn may_define(template: &str) -> bool {
    let opens_action = |at: usize| template[..at].trim_end().trim_end_matches('-').ends_with("{{");
    ["define", "block"].iter().any(|keyword| positions(template, keyword).any(opens_action))
}

/// Whether a template may print an object that is not inert, or change what other templates see.
pub fn may_matter(template: &str) -> bool {
    // A separator may also be printed by an action.
    let separates = |at: &usize| {
        ["\n", "}}", "\"", "`", "\\n"].iter().any(|before| template[..*at].ends_with(before))
    };
    let mut parts = between(template, positions(template, "---").filter(separates))
        .map(|range| &template[range]);
    let may_print_object = |part: &str| {
        if is_inert(part) { prints_at_top_level(part) } else { prints_anything(part) }
    };
    prefilter::passes(|| parts.any(may_print_object) || changes_shared_map(template))
}

/// Whether a helper that mentions this can matter, even where an inert object includes it.
pub fn reaches_further(mention: Mention) -> bool {
    match mention {
        Mention::Text(text) => text.contains("\n---"),
        Mention::Change(fields) => {
            fields.is_empty() || fields.iter().any(|field| field == "Values")
        }
        Mention::Fields(_) => false,
    }
}

/// Whether a value, wherever it is printed, could start a document that holds a pod.
pub fn may_inject_pod(value: &str) -> bool {
    value.contains("---") && prefilter::mentions(value, "containers")
}

/// The YAML documents of rendered text, less their separators.
pub fn documents(text: &str) -> impl Iterator<Item = Range<usize>> {
    let starts_line = move |at: &usize| *at == 0 || text[..*at].ends_with('\n');
    between(text, positions(text, "---").filter(starts_line))
}

/// Whether a document names its kind outright, and that is an inert one.
pub fn is_inert(document: &str) -> bool {
    let starts =
        positions(document, "kind:").filter(|at| *at == 0 || document[..*at].ends_with('\n'));
    let kind = |at: usize| {
        document[at + "kind:".len()..]
            .lines()
            .next()
            .unwrap_or_default()
            .trim()
            .trim_matches(['"', '\''])
    };
    let keeps_pod = |kind: &str| kind == "ConfigMap" && POD_WORDS.occurs_in(document);
    let mut kinds = starts.map(kind).peekable();
    !prefilter::is_off()
        && kinds.peek().is_some()
        && kinds.all(|kind| INERT_KINDS.contains(&kind) && !keeps_pod(kind))
}

/// Whether a template or a document may be a ConfigMap.
pub fn is_config_map(text: &str) -> bool {
    positions(text, "kind:").any(|at| {
        text[at + "kind:".len()..].trim_start_matches([' ', '"', '\'']).starts_with("ConfigMap")
    })
}

fn positions<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(text.as_bytes(), needle)
}

fn between(
    text: &str,
    separators: impl Iterator<Item = usize>,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    separators
        .chain([text.len()])
        .map(move |end| std::mem::replace(&mut start, end + "---".len())..end)
}

/// An action that starts a line and is not indented can print keys of the object itself.
fn prints_at_top_level(part: &str) -> bool {
    let line = |at: usize| part[at + 1..].lines().next().unwrap_or_default();
    let is_call =
        |line: &str| ["include", "template", "tpl", "toYaml"].contains(&first_word(&line[2..]));
    positions(part, "\n{{").map(line).any(|line| is_call(line) && !line.contains("indent"))
}

fn prints_anything(part: &str) -> bool {
    let is_blank = |text: &str| {
        text.lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line == "---" || line.starts_with('#'))
    };
    let mut rest = part;
    while let Some((text, action)) = rest.split_once("{{") {
        let is_comment = first_word(action).starts_with("/*");
        let inside = if is_comment {
            action.split_once("*/").map_or("", |(_, after)| after)
        } else {
            action
        };
        let Some((inside, after)) = inside.split_once("}}") else {
            return true;
        };
        let assigns = first_word(inside).starts_with('$')
            && matches!(
                inside.split_whitespace().find(|word| word.ends_with('=')),
                Some(":=" | "=")
            );
        if !is_blank(text)
            || !(is_comment || assigns || SILENT_ACTIONS.contains(&first_word(inside)))
        {
            return true;
        }
        rest = after;
    }
    !is_blank(rest)
}

fn first_word(action: &str) -> &str {
    action.trim_start_matches('-').split_whitespace().next().unwrap_or_default()
}

/// `set .Values…`, `set $ …`, or the same through a variable that holds a part of the values.
fn changes_shared_map(template: &str) -> bool {
    let holds_values = |variable: &str| {
        [" := .Values", " := $.Values"]
            .iter()
            .any(|binding| template.contains(&format!("{variable}{binding}")))
    };
    let is_shared = |target: &str| {
        matches!(target, "." | "$")
            || target.contains(".Values")
            || (target.starts_with('$') && holds_values(target.split('.').next().unwrap_or(target)))
    };
    let targets = CHANGING_FUNCTIONS.iter().flat_map(|name| {
        positions(template, name).map(|at| first_word(&template[at + name.len()..]))
    });
    // Each variable costs a search of the text, so a template that has very many is simply
    // rendered.
    targets
        .filter(|target| target.starts_with(['.', '$']))
        .enumerate()
        .any(|(index, target)| index > 64 || is_shared(target))
}
