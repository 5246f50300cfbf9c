//! GitLab's Code Quality report.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::json::{self, Each};
use super::{View, escape};
use crate::model::Severity;

#[derive(Serialize)]
struct Issue<'a> {
    description: String,
    check_name: &'a str,
    fingerprint: Cow<'a, str>,
    severity: &'a str,
    location: Place<'a>,
}

#[derive(Serialize)]
struct Place<'a> {
    path: Cow<'a, str>,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
    end: usize,
}

pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let issues = super::shown(views).map(|(report, finding)| Issue {
        description: format!("{} {}", escape::line(&report.standalone(finding)), finding.help),
        check_name: finding.rule.as_str(),
        fingerprint: report.fingerprint(finding),
        severity: match finding.severity {
            Severity::Critical => "blocker",
            Severity::High => "critical",
            Severity::Medium => "major",
            Severity::Low => "minor",
        },
        location: Place {
            path: report.path(&finding.location.path),
            lines: Lines { begin: finding.location.line, end: finding.location.end_line },
        },
    });
    json::write(out, &Each(issues))
}
