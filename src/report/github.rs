//! GitHub Actions annotations.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::{View, escape, outline};
use crate::model::Severity;
use crate::rules;

/// Worst first, since GitHub keeps only the first ten annotations of each level.
pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let mut entries = Vec::new();
    for view in views {
        entries.extend(outline::entries(view).into_iter().map(|entry| (view.report, entry)));
    }
    entries.sort_by_key(|(_, entry)| Reverse(entry.finding.severity));

    for (report, entry) in entries {
        let finding = entry.finding;
        let place = &finding.location;
        let level = match finding.severity {
            Severity::Critical | Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low => "notice",
        };
        write!(
            out,
            "::{level} file={},line={},endLine={}",
            property(&report.path(&place.path)),
            place.line,
            place.end_line
        )?;
        if place.end_line == place.line {
            write!(out, ",col={},endColumn={}", place.column, place.end_column)?;
        }

        let title = format!("cagelint {} ({})", finding.rule, finding.severity);
        write!(out, ",title={}::{}", property(&title), data(&report.standalone(finding)))?;
        let consequence = Some(rules::page(finding.rule).consequence.clone());
        let also = entry.also(report).map(|names| format!("Also: {names}"));
        for line in also.into_iter().chain(consequence).chain([format!("Fix: {}", finding.help)]) {
            write!(out, "%0A{}", data(&line))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    escape::line(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
