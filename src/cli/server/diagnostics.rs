//! Findings as diagnostics, and a rule's page on hover.

use serde_json::{Value, json};

use super::project::{PolicyError, Scan};
use super::protocol::{Position, Range};
use crate::model::{Finding, Location, RuleId, Severity};
use crate::report::{Report, escape};
use crate::rules;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

/// What is kept of a published diagnostic, to answer requests about its place.
pub struct Marker {
    pub range: Range,
    rule: RuleId,
    help: &'static str,
}

impl Marker {
    pub fn of(scan: &Scan, finding: &Finding) -> Self {
        Self { range: range_of(scan, &finding.location), rule: finding.rule, help: finding.help }
    }
}

/// The findings to show in one file.
pub fn findings_in<'a>(scan: &'a Scan, path: &str, min_severity: Severity) -> Vec<&'a Finding> {
    let is_shown =
        |finding: &&Finding| finding.location.path == path && finding.severity >= min_severity;
    scan.judgement.findings.iter().filter(is_shown).collect()
}

pub fn range_of(scan: &Scan, location: &Location) -> Range {
    Range::of(&scan.survey.repo.source(location.span.file), location.span.range())
}

pub fn diagnostic(scan: &Scan, finding: &Finding) -> Value {
    let severity = match finding.severity {
        Severity::Critical | Severity::High => ERROR,
        Severity::Medium => WARNING,
        Severity::Low => INFORMATION,
    };
    let statement = Report::new(&scan.survey, &scan.judgement, None).standalone(finding);

    // An editor cannot open a member of an archive or a `--set` value.
    let related =
        finding.related.iter().filter(|related| scan.survey.repo.is_file(&related.location.path));
    let related = related.map(|related| {
        let place = &related.location;
        json!({
            "location": {"uri": scan.uri(&place.path), "range": range_of(scan, place)},
            "message": escape::line(&related.message),
        })
    });

    json!({
        "range": range_of(scan, &finding.location),
        "severity": severity,
        "source": "cagelint",
        "code": finding.rule,
        "message": format!("{}\n{}", escape::line(&statement), finding.help),
        "relatedInformation": related.collect::<Vec<_>>(),
        "data": {"severity": finding.severity, "fingerprint": finding.fingerprint},
    })
}

/// The config's error, if `path` is the config and has one.
pub fn config_error(scan: &Scan, path: &str) -> Option<Value> {
    let Some(PolicyError::Config(error)) = &scan.policy_error else {
        return None;
    };
    if error.path != path {
        return None;
    }

    let source = scan.survey.repo.open(path).ok()?;
    let (line, _) = error.position?;
    Some(json!({
        "range": Range::of(&source, source.line_range(line)?),
        "severity": ERROR,
        "source": "cagelint",
        "message": escape::line(&error.cause),
    }))
}

/// The page of each rule that has a finding at `position`.
pub fn hover(markers: &[Marker], position: Position) -> Option<Value> {
    let mut here: Vec<&Marker> = Vec::new();
    for marker in markers.iter().filter(|marker| marker.range.touches(Range::at(position))) {
        if here.iter().all(|known| known.rule != marker.rule) {
            here.push(marker);
        }
    }

    let page = |marker: &&Marker| {
        let page = rules::page(marker.rule);
        format!(
            "{}\n\n## Risk\n\n{}\n\n## Fix\n\n{}\n\n`cagelint explain {}`",
            page.body.trim_end(),
            page.consequence,
            marker.help,
            page.id
        )
    };
    let pages: Vec<String> = here.iter().map(page).collect();
    Some(json!({
        "contents": {"kind": "markdown", "value": pages.join("\n\n---\n\n")},
        "range": here.first()?.range,
    }))
}
