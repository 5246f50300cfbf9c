//! The findings that are not shown in full, by rule, in as much detail as there is room for.

use std::collections::HashSet;
use std::io::{self, Write};

use indexmap::IndexSet;

use super::layout::{self, Draft};
use super::{INDENT, heading, headline, note};
use crate::model::{Finding, Severity};
use crate::report::Report;
use crate::report::outline::{self, Entry, RuleGroup};
use crate::report::style::{self, BOLD, DIM, GOOD, PLAIN};
use crate::report::words::count;
use crate::rules::{self, Group};

/// The heading, and the blank line at the end.
const FRAME_LINES: usize = 2;
/// How many lines for the places of failing findings come before any finding in full.
const RESERVED_PLACES: usize = 12;

/// How much is said of each rule, beyond its own line.
#[derive(Clone, Copy)]
struct Detail {
    /// How many places are listed, of findings that fail the scan.
    failing: usize,
    /// The same, of other findings above low.
    lesser: usize,
    /// Whether places get their whole message, and a failing rule its fix.
    explains: bool,
}

/// Fullest first.
const DETAILS: [Detail; 11] = [
    Detail { failing: 100, lesser: 5, explains: true },
    Detail { failing: 100, lesser: 0, explains: true },
    Detail { failing: 100, lesser: 3, explains: false },
    Detail { failing: 100, lesser: 0, explains: false },
    Detail { failing: 20, lesser: 0, explains: false },
    Detail { failing: 10, lesser: 0, explains: false },
    Detail { failing: 6, lesser: 0, explains: false },
    Detail { failing: 4, lesser: 0, explains: false },
    Detail { failing: 3, lesser: 0, explains: false },
    Detail { failing: 2, lesser: 0, explains: false },
    LEAST,
];
const LEAST: Detail = Detail { failing: 0, lesser: 0, explains: false };

/// Enough for a line for each rule, and for some places of failing findings.
pub fn least_room(report: &Report, entries: &[Entry]) -> usize {
    let mut lines = HashSet::new();
    let mut failing = 0;
    for Entry { finding, .. } in entries {
        let rule = if is_passing_protection(report, finding) { None } else { Some(finding.rule) };
        lines.insert((rule, finding.severity));
        failing += usize::from(report.fails(finding));
    }

    // The missing protections of one severity take two lines or so.
    let wrapped = lines.iter().filter(|(rule, _)| rule.is_none()).count();
    FRAME_LINES + lines.len() + wrapped + failing.min(RESERVED_PLACES)
}

pub fn write<'a>(
    out: &mut dyn Write,
    report: &Report<'a>,
    entries: Vec<Entry<'a>>,
    room: usize,
) -> io::Result<()> {
    let groups = outline::by_rule(report, entries);
    if groups.is_empty() {
        return Ok(());
    }
    heading(out, &[(BOLD, "Findings in short")])?;

    for detail in DETAILS {
        let draft = Draft::of(|out| list(out, report, &groups, detail))?;
        if draft.lines() + FRAME_LINES <= room {
            draft.print(out)?;
            return writeln!(out);
        }
    }

    // Even a line for each rule is too much. One more line counts those that are left out.
    let (listed, left_out) =
        groups.split_at(room.saturating_sub(FRAME_LINES + 1).min(groups.len()));
    listed.iter().try_for_each(|group| rule(out, report, group, rule_width(listed), LEAST))?;
    if !left_out.is_empty() {
        let more = count(left_out.iter().map(RuleGroup::count).sum(), "more finding");
        layout::line(out, (PLAIN, ""), INDENT, &[(DIM, &format!("and {more}"))])?;
    }
    writeln!(out)
}

fn list(
    out: &mut dyn Write,
    report: &Report,
    groups: &[RuleGroup],
    detail: Detail,
) -> io::Result<()> {
    for equals in groups.chunk_by(|one, next| one.first.severity == next.first.severity) {
        let mut protections = Vec::new();
        let mut missing = 0;
        for group in equals {
            if is_passing_protection(report, group.first) {
                protections.push(group.first.rule.as_str());
                missing += group.count();
            } else {
                rule(out, report, group, rule_width(groups), detail)?;
            }
        }

        if missing > 0 {
            let text =
                format!("{}: {}", count(missing, "missing protection"), protections.join(", "));
            headline(out, equals[0].first.severity, &[(PLAIN, &text)])?;
        }
    }
    Ok(())
}

fn rule_width(groups: &[RuleGroup]) -> usize {
    let grants = groups.iter().filter(|group| !is_protection(group.first));
    grants.map(|group| group.first.rule.as_str().len()).max().unwrap_or_default()
}

fn rule(
    out: &mut dyn Write,
    report: &Report,
    group: &RuleGroup,
    rule_width: usize,
    detail: Detail,
) -> io::Result<()> {
    let first = group.first;
    let fails = report.fails(first);
    let places = if fails {
        detail.failing
    } else if first.severity > Severity::Low {
        detail.lesser
    } else {
        0
    };

    let label = format!("  {}", first.severity);
    let name = format!("{:rule_width$} {:>4}", first.rule, group.count());
    let label = (style::of_severity(first.severity), label.as_str());
    let weight = if fails { BOLD } else { PLAIN };
    if places == 0 {
        let more = if group.entries.len() > 1 { ", …" } else { "" };
        let room = layout::width().saturating_sub(INDENT + name.len() + 2);
        let at = layout::tail(&(report.place(&first.location) + more), room);
        return layout::line(out, label, INDENT, &[(weight, &name), (DIM, &at)]);
    }
    layout::line(out, label, INDENT, &[(weight, &name), (PLAIN, group.title())])?;

    // A line that counts one more place might as well name it.
    let places = if group.entries.len() <= places + 1 { group.entries.len() } else { places };
    let (named, unnamed) = group.entries.split_at(places);
    named.iter().try_for_each(|entry| place(out, report, entry, detail))?;
    if !unnamed.is_empty() {
        let more = format!("and {}", count(unnamed.len(), "more place"));
        layout::line(out, (PLAIN, ""), INDENT + 2, &[(DIM, &more)])?;
    }

    if fails && detail.explains {
        let fixes: IndexSet<&str> = named.iter().map(|entry| entry.finding.help).collect();
        fixes.iter().try_for_each(|fix| note(out, GOOD, "fix", fix))?;
    }
    Ok(())
}

fn place(out: &mut dyn Write, report: &Report, entry: &Entry, detail: Detail) -> io::Result<()> {
    let finding = entry.finding;
    let indent = INDENT + 2;
    let at = report.place(&finding.location);
    let mut name = report.name_of(finding).unwrap_or_default();
    if let Some(names) = entry.also(report) {
        name += &format!(" (also {names})");
    }

    let statement = report.brief_statement(finding, None);
    if detail.explains {
        return layout::row(
            out,
            (PLAIN, ""),
            indent,
            &[(DIM, &at), (BOLD, &name), (PLAIN, &statement)],
        );
    }

    let what = if finding.subject.is_empty() { &statement } else { &finding.subject };
    let room = layout::width() - indent;
    let left = room.saturating_sub(layout::columns(&name) + layout::columns(what) + 4);
    let at = layout::tail(&at, left.max(room / 2));
    layout::line(out, (PLAIN, ""), indent, &[(DIM, &at), (BOLD, &name), (PLAIN, what)])
}

fn is_protection(finding: &Finding) -> bool {
    rules::page(finding.rule).group == Group::Protection
}

/// These read the same wherever they are, so all of one severity share a paragraph.
fn is_passing_protection(report: &Report, finding: &Finding) -> bool {
    is_protection(finding) && !report.fails(finding)
}
