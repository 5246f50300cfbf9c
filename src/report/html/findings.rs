//! The findings on the page, by container. Each is one line that unfolds.

use std::io::{self, Write};

use super::{badge, code, prose, text};
use crate::model::Finding;
use crate::report::excerpt::{self, Line};
use crate::report::outline::{self, Entry, Section};
use crate::report::words::count;
use crate::report::{Report, View};
use crate::rules;

pub fn write(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let report = view.report;
    let sections = outline::sections(report, outline::entries(view));
    if !sections.is_empty() {
        writeln!(out, "<h2>Findings</h2>")?;
    }
    sections.iter().try_for_each(|found| section(out, view, found))?;

    if report.accepted.is_empty() {
        return Ok(());
    }
    writeln!(out, "<h2>Accepted risks</h2>\n<ul class=\"card\">")?;
    for accepted in report.accepted {
        let finding = &accepted.finding;
        let until = accepted.expires.as_ref().map(|date| format!(", until {date}"));
        writeln!(
            out,
            "<li>{} {} <small>{}</small><br>Reason: {} <small>{}{}</small></li>",
            badge(finding.severity.as_str()),
            prose(&report.standalone(finding)),
            text(&report.place(&finding.location)),
            text(&report.quote(&accepted.reason)),
            text(&report.path(&accepted.policy_ref)),
            text(&until.unwrap_or_default()),
        )?;
    }
    writeln!(out, "</ul>")
}

/// It starts open if it fails the scan.
fn section(out: &mut dyn Write, view: &View, section: &Section) -> io::Result<()> {
    let report = view.report;
    let findings = || section.entries().map(|entry| entry.finding);
    let Some(worst) = findings().map(|finding| finding.severity).max() else {
        return Ok(());
    };

    let title = match section.container {
        Some(container) => format!(
            "<b>{}</b> {} <small>{}</small>",
            text(&report.quote(&container.workload.name)),
            container.role,
            text(&report.place(&report.home(container)))
        ),
        None => format!("<b>{}</b>", text(&report.path(section.path))),
    };
    let is_open = view.selection.verbose || findings().any(|finding| report.fails(finding));
    writeln!(
        out,
        r#"<details class="card"{}><summary>{} {title} <small>· {}</small></summary>"#,
        open(is_open),
        badge(worst.as_str()),
        count(findings().count(), "finding")
    )?;

    if let Some(container) = section.container
        && let Some(why) = &container.evidence
    {
        let why = prose(&report.quote(&why.text));
        writeln!(out, r#"<p class="why">A {} because {why}.</p>"#, container.role)?;
    }
    section.entries().try_for_each(|found| entry(out, view, found))?;
    writeln!(out, "</details>")
}

fn entry(out: &mut dyn Write, view: &View, entry: &Entry) -> io::Result<()> {
    let (report, finding) = (view.report, entry.finding);
    let page = rules::page(finding.rule);
    writeln!(
        out,
        r#"<details class="finding"{}><summary>{} {}</summary>"#,
        open(view.selection.verbose),
        badge(finding.severity.as_str()),
        prose(&report.brief_statement(finding, None)),
    )?;

    writeln!(out, "<dl>")?;
    let mut fact = |name: &str, value: String| writeln!(out, "<dt>{name}</dt><dd>{value}</dd>");
    fact("Where", code(&report.place(&finding.location)) + &source(report, finding))?;
    if let Some(condition) = &finding.condition {
        fact("When", prose(condition))?;
    }
    for step in outline::trail(finding) {
        let at = report.place_from(&finding.location, &step.location);
        fact("Via", format!("{}: {}", text(&at), prose(&step.message)))?;
    }
    if let Some(names) = entry.also(report) {
        fact("Also", prose(&names))?;
    }
    fact("Risk", prose(&page.consequence))?;
    fact("Fix", prose(finding.help))?;
    fact("Rule", format!("{} {}", prose(&page.title), code(finding.rule.as_str())))?;
    writeln!(out, "</dl></details>")
}

fn source(report: &Report, finding: &Finding) -> String {
    let line = |Line { number, text: line, mark }: Line| {
        let [before, marked, after] =
            [&line[..mark.start], &line[mark.clone()], &line[mark.end..]].map(text);
        format!("<span><i>{number}</i>{before}<mark>{marked}</mark>{after}</span>")
    };
    let lines: String = excerpt::of(report.survey, finding).into_iter().map(line).collect();
    if lines.is_empty() { lines } else { format!("<pre>{lines}</pre>") }
}

fn open(is_open: bool) -> &'static str {
    if is_open { " open" } else { "" }
}
