//! One line for each finding, in the form that editors and `grep` read.

use std::io::{self, Write};

use super::{View, escape};
use crate::model::Location;

/// `path:line:column: severity rule message`, sorted by place.
pub fn scan(out: &mut dyn Write, view: &View) -> io::Result<()> {
    for finding in &view.shown {
        let Location { path, line, column, .. } = &finding.location;
        let message = view.report.standalone(finding);
        let text =
            format!("{path}:{line}:{column}: {} {} {message}", finding.severity, finding.rule);
        writeln!(out, "{}", escape::line(&text))?;
    }
    Ok(())
}
