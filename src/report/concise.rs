//! One line for each finding, in the form that editors and `grep` read.

use std::io::{self, Write};

use super::{View, escape};
use crate::model::Location;

/// `path:line:column: severity rule message`, sorted by place.
pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    for (report, finding) in super::shown(views) {
        let Location { path, line, column, .. } = &finding.location;
        let path = report.path(path);
        let message = report.standalone(finding);
        let text =
            format!("{path}:{line}:{column}: {} {} {message}", finding.severity, finding.rule);
        writeln!(out, "{}", escape::line(&text))?;
    }
    Ok(())
}
