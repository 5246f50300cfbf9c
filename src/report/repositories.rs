//! The row for each repository, which leads a report on several.

use super::Report;

pub const HEADS: [&str; 5] = ["Repository", "Agents", "Furthest reach", "Failing", "Accepted"];

/// Not yet escaped.
pub fn row(report: &Report) -> [String; 5] {
    let agents = report.agents();
    // The first is the furthest of the project's own, since tests and lone images come last.
    let furthest = agents.first().map_or("no agent", |verdict| verdict.reach.as_str());
    [
        report.repository().to_owned(),
        agents.len().to_string(),
        furthest.to_owned(),
        report.failing().to_string(),
        report.accepted.len().to_string(),
    ]
}
