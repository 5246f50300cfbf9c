//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde::Serialize;

use super::json::{self, Each};
use super::{View, escape};
use crate::model::Severity;

#[derive(Serialize)]
struct Issue<'a> {
    description: String,
    check_name: &'a str,
    fingerprint: &'a str,
    severity: &'a str,
    location: Place<'a>,
}

#[derive(Serialize)]
struct Place<'a> {
    path: &'a str,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
    end: usize,
}

pub fn scan(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let issues = view.shown.iter().map(|finding| Issue {
        description: format!("{} {}", escape::line(&view.report.standalone(finding)), finding.help),
        check_name: finding.rule.as_str(),
        fingerprint: &finding.fingerprint,
        severity: match finding.severity {
            Severity::Critical => "blocker",
            Severity::High => "critical",
            Severity::Medium => "major",
            Severity::Low => "minor",
        },
        location: Place {
            path: &finding.location.path,
            lines: Lines { begin: finding.location.line, end: finding.location.end_line },
        },
    });
    json::write(out, &Each(issues))
}
