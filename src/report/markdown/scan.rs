//! A scan as Markdown, for a job summary or a pull request.

use std::io::{self, Write};

use super::{code, prose, table};
use crate::model::Finding;
use crate::report::outline::{Entry, Outline, RuleGroup, Section};
use crate::report::words::{self, count, place};
use crate::report::{Report, View};

/// A job summary or a comment has a size limit. A verbose report has every row.
const MAX_ROWS: usize = 40;
const MAX_LISTED_ROWS: usize = 200;

pub fn scan(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let report = view.report;
    let summary = &view.summary;
    let outline = Outline::new(view);

    writeln!(out, "## cagelint\n\n**{}:** {}\n", summary.verdict(), summary.grounds())?;
    writeln!(out, "{} {}\n", summary.counts(), summary.coverage.sentence())?;

    if !outline.first_changes.is_empty() {
        writeln!(out, "### Change first\n")?;
        for (number, (finding, _)) in (1..).zip(&outline.first_changes) {
            let (at, statement) =
                (code(&place(&finding.location)), prose(&report.standalone(finding)));
            writeln!(
                out,
                "{number}. **{}** {at}, {statement} {}",
                finding.severity,
                prose(finding.help)
            )?;
        }
        writeln!(out)?;
    }

    for section in &outline.sections {
        heading(out, report, section)?;
        let entries: Vec<&Entry> = section.entries().collect();
        let limit = if view.verbose { usize::MAX } else { MAX_ROWS };
        findings(out, report, &entries, limit, |finding| report.statement(finding, None))?;
        if !section.duplicates.is_empty() {
            let places = words::some_of(
                section.duplicates.iter().map(|duplicate| code(&place(&duplicate.location))),
            );
            writeln!(out, "The same in {}: {places}.\n", section.duplicate_count())?;
        }
    }

    if !outline.listed.is_empty() {
        writeln!(out, "### Other containers\n")?;
        let entries: Vec<&Entry> = outline.listed.iter().flat_map(|group| &group.entries).collect();
        findings(out, report, &entries, MAX_LISTED_ROWS, |finding| report.standalone(finding))?;
    }
    counted(out, &outline.counted)
}

fn heading(out: &mut dyn Write, report: &Report, section: &Section) -> io::Result<()> {
    let Some(container) = section.container else {
        return writeln!(out, "### {}\n", code(section.path));
    };
    let workload = &container.workload;
    writeln!(out, "### {} in {}\n", code(&report.quote(&workload.name)), code(&workload.unit))?;
    let grounds = container
        .evidence
        .as_ref()
        .map(|evidence| format!(", because {}", prose(&report.quote(&evidence.text))));
    writeln!(out, "A {}{}.\n", container.role, grounds.unwrap_or_default())
}

fn findings(
    out: &mut dyn Write,
    report: &Report,
    entries: &[&Entry],
    limit: usize,
    statement: impl Fn(&Finding) -> String,
) -> io::Result<()> {
    let row = |entry: &&Entry| {
        let finding = entry.finding;
        let also = entry
            .also(report)
            .map(|names| format!(" Also in {}.", prose(&names)))
            .unwrap_or_default();
        let (rule, at) = (code(finding.rule.as_str()), code(&place(&finding.location)));
        vec![
            finding.severity.to_string(),
            rule,
            at,
            prose(&statement(finding)) + &also,
            prose(finding.help),
        ]
    };
    table(
        out,
        &["Severity", "Rule", "Where", "Finding", "Fix"],
        entries.iter().take(limit).map(row),
    )?;
    match entries.len().saturating_sub(limit) {
        0 => Ok(()),
        more => writeln!(out, "And {}, which `--verbose` shows.\n", count(more, "more finding")),
    }
}

fn counted(out: &mut dyn Write, groups: &[RuleGroup]) -> io::Result<()> {
    if groups.is_empty() {
        return Ok(());
    }
    writeln!(out, "### Other findings\n")?;
    let row = |group: &RuleGroup| {
        let (severity, first) =
            (group.first.severity.to_string(), code(&place(&group.first.location)));
        vec![
            severity,
            code(group.first.rule.as_str()),
            group.count().to_string(),
            prose(group.title()),
            first,
        ]
    };
    table(out, &["Severity", "Rule", "Count", "Finding", "First at"], groups.iter().map(row))
}
