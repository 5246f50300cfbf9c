//! The report for a terminal. It ends with the verdict, since the end is what stays on the screen.

mod agents;
mod excerpt;
mod folded;
pub mod layout;
mod section;

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use anstyle::Style;

use self::layout::{Draft, MAX_LINES, Part, paragraph, row};
use super::outline::{self, Entry};
use super::style::{self, BAD, BOLD, DIM, GOOD, PLAIN};
use super::{Report, Summary, View, repositories};
use crate::model::{Role, Severity};

/// Where a finding's text starts, to the right of its severity.
const INDENT: usize = 12;
/// With the outcome above it, the verdict fits a screen of 25 lines.
const VERDICT_LINES: usize = 22;
/// Of many repositories, each gets at least this many lines for its findings.
const MIN_FINDING_LINES: usize = 5;
/// Further findings of one rule in one container wait until the others have had their turn.
const LEADING_PER_RULE: usize = 2;
const HINT: &str =
    "`--verbose` shows every finding in full; `--rule ID` and `--role ROLE` pick some.";

pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let [view] = views else {
        return many(out, views);
    };

    let ending = Draft::of(|out| {
        outcome(out, views)?;
        writeln!(out)?;
        agents::write(out, view, VERDICT_LINES)
    })?;
    let hint = Draft::of(|out| row(out, (PLAIN, ""), 0, &[(DIM, HINT)]))?;

    let room = MAX_LINES.saturating_sub(ending.lines() + hint.lines());
    if findings(out, view, room)? {
        hint.print(out)?;
    }
    ending.print(out)
}

/// One row for each repository, then a share of the room for each.
fn many(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    overview(out, views.iter().map(|view| view.report))?;

    let share = |lines: usize| lines / views.len().max(1);
    let room = share(MAX_LINES - 2 * VERDICT_LINES).max(MIN_FINDING_LINES);
    let mut is_folded = false;
    for view in views {
        row(out, (BOLD, "══"), 3, &[(BOLD, view.report.repository())])?;
        writeln!(out)?;
        is_folded |= findings(out, view, room)?;
        agents::write(out, view, share(VERDICT_LINES))?;
        writeln!(out)?;
    }

    if is_folded {
        row(out, (PLAIN, ""), 0, &[(DIM, HINT)])?;
    }
    outcome(out, views)
}

/// The table that leads a report on many repositories.
pub(super) fn overview<'a>(
    out: &mut dyn Write,
    reports: impl Iterator<Item = &'a Report<'a>>,
) -> io::Result<()> {
    let cells = |report| repositories::row(report).map(|text| vec![text]).to_vec();
    layout::table(out, &repositories::HEADS, &reports.map(cells).collect::<Vec<_>>())?;
    writeln!(out)
}

fn outcome(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let summary = Summary::new(views);
    paragraph(out, DIM, "", 0, &summary.coverage.sentence())?;
    paragraph(out, DIM, "", 0, &summary.counts())?;

    let colour = if summary.passed { GOOD } else { BAD };
    let label = format!("{}: ", summary.verdict());
    paragraph(out, colour, &label, label.len(), &summary.grounds())
}

/// Writes as many findings in full as `room` lines allow, and folds the rest. Returns whether any
/// were folded.
fn findings(out: &mut dyn Write, view: &View, room: usize) -> io::Result<bool> {
    let report = view.report;
    let entries = outline::entries(view);
    if view.selection.verbose {
        section::write_all(out, view, entries)?;
        return Ok(false);
    }

    let reserve = folded::least_room(report, &entries).min(room / 2);
    let mut full = Draft::default();
    let mut taken: Vec<usize> = Vec::new();
    for next in leading(view, &entries) {
        let mut indices = [taken.as_slice(), &[next]].concat();
        indices.sort_unstable();
        let chosen = indices.iter().map(|index| entries[*index].clone()).collect();
        let draft = Draft::of(|out| section::write_all(out, view, chosen))?;

        let for_the_rest = if indices.len() == entries.len() { 0 } else { reserve };
        if draft.lines() + for_the_rest > room {
            break;
        }
        full = draft;
        taken = indices;
    }
    full.print(out)?;

    let rest = entries.into_iter().enumerate().filter(|(index, _)| !taken.contains(index));
    let rest: Vec<Entry> = rest.map(|(_, entry)| entry).collect();
    let is_folded = !rest.is_empty();
    folded::write(out, report, rest, room - full.lines())?;
    Ok(is_folded)
}

/// The indices of the entries that deserve to be shown in full, most deserving first: the failing
/// findings of agents, or whatever the user picked. One that reads like an earlier one does not.
fn leading(view: &View, entries: &[Entry]) -> Vec<usize> {
    let report = view.report;
    // An overlay can make a runner of an agent's container, with the agent still inside.
    let agents = report.agents().iter().map(|agent| &report.survey.containers[agent.container]);
    let agents: HashSet<String> = agents.map(|agent| agent.workload.base_id()).collect();

    let mut said = HashSet::new();
    let mut per_rule = HashMap::new();
    let mut leading = Vec::new();
    for (index, Entry { finding, .. }) in entries.iter().enumerate() {
        let is_of_agent = || {
            report.container_of(finding).is_some_and(|container| {
                container.role == Role::Sandbox || agents.contains(&container.workload.base_id())
            })
        };
        let deserves = view.selection.picks() || (report.fails(finding) && is_of_agent());
        if deserves && said.insert((finding.rule, finding.severity, &finding.message)) {
            let number = per_rule.entry((finding.container, finding.rule)).or_insert(0);
            *number += 1;
            leading.push((*number > LEADING_PER_RULE, index));
        }
    }
    leading.sort_unstable();
    leading.into_iter().map(|(_, index)| index).collect()
}

fn heading(out: &mut dyn Write, parts: &[Part]) -> io::Result<()> {
    row(out, (BOLD, "━━"), 3, parts)
}

fn headline(out: &mut dyn Write, severity: Severity, parts: &[Part]) -> io::Result<()> {
    row(out, (style::of_severity(severity), &format!("  {severity}")), INDENT, parts)
}

/// A paragraph under a headline, with a word in the margin.
fn note(out: &mut dyn Write, style: Style, label: &str, text: &str) -> io::Result<()> {
    paragraph(out, style, &format!("{label:>0$}", INDENT - 2), INDENT, text)
}
