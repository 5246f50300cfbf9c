//! SARIF 2.1.0, within what GitHub code scanning takes.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::{self, Write};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{self, Each};
use super::line_hash::LineHashes;
use super::{View, escape, words};
use crate::fix::{Edit, Fix, Planner};
use crate::model::{Location, Related, Role, RuleId, Severity};
use crate::repo::Source;
use crate::rules::{self, Page, Tier};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub rejects a run with more.
const MAX_RESULTS: usize = 25_000;
/// GitHub shows only this many, the most severe.
const MAX_SHOWN_RESULTS: usize = 5_000;
const ENCODED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Rule {
    pub id: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// Markdown.
    pub help: String,
    pub tags: Vec<String>,
}

/// One result. Its strings are masked, but not escaped.
pub struct Alert<'a> {
    pub rule: &'a str,
    pub severity: Severity,
    pub message: String,
    /// The product's own words, which follow the message as they are.
    pub fix: &'a str,
    /// Where its repository is, if that is one of several.
    pub folder: &'a str,
    pub location: &'a Location,
    pub related: &'a [Related],
    pub fingerprint: Cow<'a, str>,
    pub line_hash: Option<String>,
    pub workload: Option<String>,
    pub patch: Option<Patch>,
}

/// The edits with which `--fix` would remove a finding.
pub struct Patch {
    source: Arc<Source>,
    fix: Fix,
}

#[derive(Serialize)]
struct Log<Results> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<Results>; 1],
}

#[derive(Serialize)]
struct Run<Results> {
    #[serde(flatten)]
    about: Value,
    results: Results,
}

pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let mut alerts = Vec::new();
    for view in views {
        let report = view.report;
        let mut planner = Planner::new(report.survey);
        let mut line_hashes = LineHashes::new(report.survey);
        alerts.extend(view.shown.iter().map(|finding| {
            Alert {
                rule: finding.rule.as_str(),
                severity: finding.severity,
                message: report.standalone(finding),
                fix: finding.help,
                folder: report.folder,
                location: &finding.location,
                related: &finding.related,
                fingerprint: report.fingerprint(finding),
                line_hash: line_hashes.at(&finding.location),
                workload: report.container_of(finding).map(|held| words::clipped(&report.id(held))),
                patch: planner
                    .plan(finding)
                    .ok()
                    .map(|fix| Patch { source: report.survey.repo.source(fix.file), fix }),
            }
        }));
    }
    log(out, None, rules::pages().map(Rule::from).collect(), alerts)
}

/// Without a `category`, the upload's own applies.
pub fn log(
    out: &mut dyn Write,
    category: Option<&str>,
    rules: Vec<Rule>,
    mut alerts: Vec<Alert>,
) -> io::Result<()> {
    alerts.sort_by_key(|alert| Reverse(alert.severity));
    let left_out = alerts.len().saturating_sub(MAX_RESULTS);
    alerts.truncate(MAX_RESULTS);

    let worst =
        |rule: &Rule| alerts.iter().find(|alert| alert.rule == rule.id).map(|alert| alert.severity);
    let descriptors: Vec<Value> = rules.iter().map(|rule| descriptor(rule, worst(rule))).collect();
    let mut about = json!({
        "tool": {"driver": {
            "name": "cagelint",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": descriptors,
        }},
        "columnKind": "unicodeCodePoints",
    });
    if let Some(category) = category {
        about["automationDetails"] = json!({"id": format!("{}/", category.trim_end_matches('/'))});
    }
    if alerts.len() > MAX_SHOWN_RESULTS {
        let mut text = format!("GitHub shows only the {MAX_SHOWN_RESULTS} most severe results.");
        if left_out > 0 {
            text += &format!(
                " The {left_out} least severe results are left out, past the limit of {MAX_RESULTS}."
            );
        }
        let notification = json!({"level": "warning", "message": {"text": text}});
        about["invocations"] =
            json!([{"executionSuccessful": true, "toolExecutionNotifications": [notification]}]);
    }

    let results = Each(alerts.iter().map(|alert| result(alert, &rules)));
    json::write(out, &Log { schema: SCHEMA, version: "2.1.0", runs: [Run { about, results }] })
}

impl From<&'static Page> for Rule {
    fn from(page: &'static Page) -> Self {
        let weaknesses =
            page.cwe.iter().map(|id| format!("external/cwe/{}", id.to_ascii_lowercase()));
        let risks = page.asi.iter().map(|id| format!("external/owasp-agentic/{id}"));
        let tags = weaknesses.chain(risks).collect();
        Self {
            id: page.id.as_str(),
            title: &page.title,
            description: &page.consequence,
            help: page.body.to_owned(),
            tags,
        }
    }
}

/// GitHub takes an alert's severity from its rule, so a rule is scored as its worst result.
fn descriptor(rule: &Rule, worst: Option<Severity>) -> Value {
    let on_its_page = || {
        let page = rules::page(RuleId::parse(rule.id)?);
        Role::ALL.into_iter().filter_map(|role| page.severity(Tier::Main, role)).max()
    };
    let severity = worst.or_else(on_its_page).unwrap_or(Severity::Medium);
    let score = match severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
    };

    let tags: Vec<&str> =
        std::iter::once("security").chain(rule.tags.iter().map(String::as_str)).collect();
    json!({
        "id": rule.id,
        "name": rule.id,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.description},
        "help": {"text": rule.help, "markdown": rule.help},
        "defaultConfiguration": {"level": level(severity)},
        "properties": {"tags": tags, "precision": "high", "security-severity": score},
    })
}

fn result(alert: &Alert, rules: &[Rule]) -> Value {
    let mut location = json!({"physicalLocation": physical(alert.folder, alert.location)});
    if let Some(id) = &alert.workload {
        location["logicalLocations"] = json!([{"fullyQualifiedName": id, "kind": "resource"}]);
    }

    let mut text = format!("{} {}", literal(&alert.message), without_placeholders(alert.fix))
        .trim_end()
        .to_owned();
    let mut related = Vec::new();
    for (id, step) in (1..).zip(alert.related) {
        let note = literal(&step.message);
        // GitHub shows a related location only if the message links to it.
        text += &format!("\n[{note}]({id})");
        related.push(json!({
            "id": id,
            "physicalLocation": physical(alert.folder, &step.location),
            "message": {"text": note},
        }));
    }

    let mut result = json!({
        "ruleId": alert.rule,
        "level": level(alert.severity),
        "message": {"text": text},
        "locations": [location],
        "partialFingerprints": {"cagelint/v1": alert.fingerprint},
        "properties": {"severity": alert.severity},
    });
    if let Some(hash) = &alert.line_hash {
        result["partialFingerprints"]["primaryLocationLineHash"] = hash.as_str().into();
    }
    if let Some(index) = rules.iter().position(|rule| rule.id == alert.rule) {
        result["ruleIndex"] = index.into();
    }
    if !related.is_empty() {
        result["relatedLocations"] = related.into();
    }
    if let Some(patch) = &alert.patch {
        result["fixes"] = json!([fix(alert.folder, patch, alert.fix)]);
    }
    result
}

fn fix(folder: &str, Patch { source, fix }: &Patch, help: &str) -> Value {
    let replacement = |edit: &Edit| {
        // Each end is placed on its own, since a located span loses its trailing white space.
        let [start, end] =
            [edit.range.start, edit.range.end].map(|at| source.locate(source.span(at..at)));
        let deleted = Location { end_line: end.line, end_column: end.column, ..start };
        json!({"deletedRegion": region(&deleted), "insertedContent": {"text": edit.text}})
    };
    let caveat = if fix.is_safe { "" } else { " This may change how the workload behaves." };
    let replacements: Vec<Value> = fix.edits.iter().map(replacement).collect();
    json!({
        "description": {"text": without_placeholders(help) + caveat},
        "artifactChanges": [
            {"artifactLocation": artifact(folder, &source.path), "replacements": replacements},
        ],
    })
}

fn physical(folder: &str, place: &Location) -> Value {
    json!({"artifactLocation": artifact(folder, &place.path), "region": region(place)})
}

fn artifact(folder: &str, path: &str) -> Value {
    json!({"uri": utf8_percent_encode(&words::under(folder, path), ENCODED_IN_PATHS).to_string()})
}

fn region(place: &Location) -> Value {
    json!({
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// In a SARIF message, square brackets make a link.
fn literal(text: &str) -> String {
    without_placeholders(
        &escape::line(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]"),
    )
}

fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
