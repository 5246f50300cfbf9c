//! The report for a terminal. Its last lines, which stay on the screen, say what to change first.

mod excerpt;
pub mod layout;
mod section;

use std::io::{self, Write};

use anstyle::Style;
use indexmap::IndexSet;

use self::layout::paragraph;
use self::section::Sections;
use super::outline::{Outline, RuleGroup};
use super::style::{self, BAD, BOLD, DIM, GOOD};
use super::words::{count, place};
use super::{Report, View, escape};
use crate::model::{Finding, Severity};

/// Where a finding's text starts, to the right of its severity.
const INDENT: usize = 12;
const VERBOSE_HINT: &str = "--verbose shows each in full";

pub fn scan(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let outline = Outline::new(view);
    let mut sections = Sections::new(view);
    outline.sections.iter().try_for_each(|section| sections.write(out, section))?;
    listed(out, view.report, &outline.listed)?;
    counted(out, &outline.counted)?;

    let summary = &view.summary;
    paragraph(out, DIM, "", 0, &summary.coverage.sentence())?;
    paragraph(out, DIM, "", 0, &summary.counts())?;
    let colour = if summary.passed { GOOD } else { BAD };
    writeln!(out, "{colour}{}:{colour:#} {}", summary.verdict(), summary.grounds())?;
    first_changes(out, view.report, &outline.first_changes)
}

fn listed(out: &mut dyn Write, report: &Report, groups: &[RuleGroup]) -> io::Result<()> {
    if !groups.is_empty() {
        writeln!(out, "{BOLD}━━ Other containers, by rule{BOLD:#}  {DIM}{VERBOSE_HINT}{DIM:#}\n")?;
    }
    for group in groups {
        headline(
            out,
            group.first.severity,
            &format!("{} ({})", group.title(), group.count()),
            group.first.rule.as_str(),
        )?;
        for entry in &group.entries {
            let finding = entry.finding;
            let also =
                entry.also(report).map(|names| format!(" (also {names})")).unwrap_or_default();
            let detail = match report.name_of(finding) {
                Some(name) => format!("{name}{also}  {}", finding.subject),
                None => finding.message.clone(),
            };
            mention(out, finding, &detail)?;
        }
        let fixes: IndexSet<&str> = group.entries.iter().map(|entry| entry.finding.help).collect();
        fixes.iter().try_for_each(|fix| note(out, GOOD, "fix", fix))?;
        writeln!(out)?;
    }
    Ok(())
}

fn counted(out: &mut dyn Write, groups: &[RuleGroup]) -> io::Result<()> {
    let Some(width) = groups.iter().map(|group| group.first.rule.as_str().len()).max() else {
        return Ok(());
    };
    writeln!(out, "{BOLD}━━ Other findings{BOLD:#}  {DIM}{VERBOSE_HINT}{DIM:#}\n")?;
    for group in groups {
        let (severity, rule, number) = (group.first.severity, group.first.rule, group.count());
        let colour = style::of_severity(severity);
        write!(
            out,
            "  {colour}{severity:8}{colour:#}  {rule:width$} {number:>4}  {}",
            group.title()
        )?;
        if let [only] = group.entries.as_slice() {
            write!(out, "  {DIM}{}{DIM:#}", escape::line(&place(&only.finding.location)))?;
        }
        writeln!(out)?;
    }
    writeln!(out)
}

fn first_changes(
    out: &mut dyn Write,
    report: &Report,
    changes: &[(&Finding, usize)],
) -> io::Result<()> {
    let Some((first, _)) = changes.first() else {
        return Ok(());
    };
    writeln!(out, "\n{BOLD}Change first{BOLD:#}")?;
    for (finding, more) in changes {
        let more = if *more == 0 {
            String::new()
        } else {
            format!(", and {}", count(*more, "more place"))
        };
        headline(
            out,
            finding.severity,
            &place(&finding.location),
            &format!("{}{more}", finding.rule),
        )?;
        note(out, DIM, "", &report.standalone(finding))?;
        note(out, GOOD, "fix", finding.help)?;
    }
    writeln!(
        out,
        "\n{DIM}For a rule's reasons and examples: cagelint explain {}{DIM:#}",
        first.rule
    )
}

fn headline(out: &mut dyn Write, severity: Severity, title: &str, aside: &str) -> io::Result<()> {
    let colour = style::of_severity(severity);
    write!(out, "  {colour}{severity:8}{colour:#}  {BOLD}{}{BOLD:#}", escape::line(title))?;
    if aside.is_empty() { writeln!(out) } else { writeln!(out, "  {DIM}[{aside}]{DIM:#}") }
}

/// A finding in one line that starts with its place.
fn mention(out: &mut dyn Write, finding: &Finding, detail: &str) -> io::Result<()> {
    writeln!(
        out,
        "{:INDENT$}{}",
        "",
        escape::line(format!("{}  {detail}", place(&finding.location)).trim_end())
    )
}

/// A paragraph under a headline, with a word in the margin.
fn note(out: &mut dyn Write, style: Style, label: &str, text: &str) -> io::Result<()> {
    paragraph(out, style, &format!("{label:>0$}", INDENT - 2), INDENT, text)
}
