//! GitHub Actions annotations.

use std::io::{self, Write};

use super::{View, escape, outline};
use crate::model::Severity;
use crate::rules;

/// Worst first, since GitHub keeps only the first ten annotations of each level.
pub fn scan(out: &mut dyn Write, view: &View) -> io::Result<()> {
    for entry in outline::entries(view) {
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
            property(&place.path),
            place.line,
            place.end_line
        )?;
        if place.end_line == place.line {
            write!(out, ",col={},endColumn={}", place.column, place.end_column)?;
        }

        let title = format!("cagelint {} ({})", finding.rule, finding.severity);
        write!(out, ",title={}::{}", property(&title), data(&view.report.standalone(finding)))?;
        let consequence = Some(rules::page(finding.rule).consequence.clone());
        let also = entry.also(view.report).map(|names| format!("Also: {names}"));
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
