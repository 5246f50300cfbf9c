//! A scan as Markdown, for a job summary or a pull request.

use std::io::{self, Write};

use super::{code, prose, table};
use crate::model::Finding;
use crate::report::outline::{Entry, Outline, RuleGroup, Section};
use crate::report::verdict::{self, Agent};
use crate::report::words::{self, count};
use crate::report::{Report, Summary, View, repositories};

/// A job summary or a comment has a size limit. A verbose report has every row.
const MAX_ROWS: usize = 40;
const MAX_LISTED_ROWS: usize = 200;
const MAX_AGENT_ROWS: usize = 12;

pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let summary = Summary::new(views);
    writeln!(out, "## cagelint\n\n**{}:** {}\n", summary.verdict(), summary.grounds())?;
    let totals = format!("{} {}\n", summary.counts(), summary.coverage.sentence());

    if let [view] = views {
        agents(out, view)?;
        writeln!(out, "{totals}")?;
        return details(out, view);
    }

    overview(out, views.iter().map(|view| view.report))?;
    writeln!(out, "{totals}")?;
    for view in views {
        writeln!(out, "## {}\n", code(view.report.repository()))?;
        agents(out, view)?;
        details(out, view)?;
    }
    Ok(())
}

/// The table that leads a report on many repositories.
pub fn overview<'a>(
    out: &mut dyn Write,
    reports: impl Iterator<Item = &'a Report<'a>>,
) -> io::Result<()> {
    let row = |report| {
        let mut cells = repositories::row(report);
        cells[0] = code(&cells[0]);
        cells.to_vec()
    };
    table(out, &repositories::HEADS, reports.map(row))
}

fn agents(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let agents = verdict::agents(view.report);
    if agents.is_empty() {
        return writeln!(out, "{}\n", verdict::no_agent(view.report));
    }

    let mut groups = verdict::alike(&agents);
    let mut counted = Vec::new();
    if view.selection.verbose {
        groups = agents.iter().map(|agent| vec![agent]).collect();
    } else if groups.len() > MAX_AGENT_ROWS {
        counted = groups.split_off(MAX_AGENT_ROWS).concat();
    }

    let row = |group: &Vec<&Agent>| {
        let agent = group[0];
        let who =
            format!("{} at {} {}", code(&agent.name), code(&agent.place), verdict::others(group));
        let change = agent.change.as_ref();
        let change =
            change.map(|change| format!("{}: {}", code(&change.place), prose(&change.advice)));
        let reach = format!("**{}**", agent.reach.as_str());
        vec![reach, who.trim_end().to_owned(), prose(&agent.account), change.unwrap_or_default()]
    };
    writeln!(out, "### {}\n", verdict::TITLE)?;
    table(out, &["Reach", "Agent", "Route", "Change first"], groups.iter().map(row))?;
    if counted.is_empty() { Ok(()) } else { writeln!(out, "{}\n", verdict::tally(&counted)) }
}

fn details(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let report = view.report;
    let outline = Outline::new(view);
    for section in &outline.sections {
        heading(out, report, section)?;
        let entries: Vec<&Entry> = section.entries().collect();
        let limit = if view.selection.verbose { usize::MAX } else { MAX_ROWS };
        findings(out, report, &entries, limit, |finding| view.statement(finding, None))?;
        if !section.duplicates.is_empty() {
            let places = words::some_of(
                section.duplicates.iter().map(|duplicate| code(&report.place(&duplicate.location))),
            );
            writeln!(out, "The same in {}: {places}.\n", section.duplicate_count())?;
        }
    }

    if !outline.listed.is_empty() {
        writeln!(out, "### Other containers\n")?;
        let entries: Vec<&Entry> = outline.listed.iter().flat_map(|group| &group.entries).collect();
        findings(out, report, &entries, MAX_LISTED_ROWS, |finding| report.standalone(finding))?;
    }
    counted(out, report, &outline.counted)
}

fn heading(out: &mut dyn Write, report: &Report, section: &Section) -> io::Result<()> {
    let Some(container) = section.container else {
        return writeln!(out, "### {}\n", code(&report.path(section.path)));
    };
    let workload = &container.workload;
    writeln!(
        out,
        "### {} in {}\n",
        code(&report.quote(&workload.name)),
        code(&report.path(&workload.unit))
    )?;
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
        let (rule, at) = (code(finding.rule.as_str()), code(&report.place(&finding.location)));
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

fn counted(out: &mut dyn Write, report: &Report, groups: &[RuleGroup]) -> io::Result<()> {
    if groups.is_empty() {
        return Ok(());
    }
    writeln!(out, "### Other findings\n")?;
    let row = |group: &RuleGroup| {
        let (severity, first) =
            (group.first.severity.to_string(), code(&report.place(&group.first.location)));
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
