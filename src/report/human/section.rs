//! One container in the human report: who is in it, its grants and its missing protections.

use std::collections::HashSet;
use std::io::{self, Write};

use indexmap::IndexMap;

use super::excerpt::Excerpts;
use super::layout::{self, paragraph};
use super::{INDENT, heading, headline, note};
use crate::model::{Certainty, Finding, Severity};
use crate::report::outline::{self, Entry, Section};
use crate::report::style::{self, BOLD, DIM, GOOD, PLAIN};
use crate::report::words::count;
use crate::report::{Report, View};
use crate::rules;

/// Unless the report is verbose.
const MAX_TRAIL_STEPS: usize = 3;

struct Writer<'a> {
    view: &'a View<'a>,
    report: &'a Report<'a>,
    excerpts: &'a Excerpts<'a>,
    section: &'a Section<'a>,
    variant: Option<&'a str>,
    /// The steps of trails that this section has shown.
    steps: HashSet<(String, &'a str)>,
}

/// The entries in full, by container.
pub fn write_all<'a>(
    out: &mut dyn Write,
    view: &'a View<'a>,
    entries: Vec<Entry<'a>>,
) -> io::Result<()> {
    let report = view.report;
    let excerpts = &Excerpts::new(report);
    for section in &outline::sections(report, entries) {
        let variant = section.variant(report);
        Writer { view, report, excerpts, section, variant, steps: HashSet::new() }.write(out)?;
    }
    Ok(())
}

impl<'a> Writer<'a> {
    fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.introduce(out)?;
        writeln!(out)?;

        let mut alike = IndexMap::<_, Vec<&Entry>>::new();
        for entry in &self.section.grants {
            let Finding { rule, severity, help, .. } = *entry.finding;
            alike.entry((rule, severity, help)).or_default().push(entry);
        }
        for ((rule, severity, help), entries) in alike {
            let page = rules::page(rule);
            headline(out, severity, &[(BOLD, &page.title), (DIM, &format!("[{rule}]"))])?;
            self.grants(out, &entries)?;
            note(out, DIM, "risk", &page.consequence)?;
            note(out, GOOD, "fix", help)?;
            writeln!(out)?;
        }

        self.protections(out)
    }

    fn introduce(&self, out: &mut dyn Write) -> io::Result<()> {
        let report = self.report;
        let Some(container) = self.section.container else {
            return heading(out, &[(BOLD, &report.path(self.section.path))]);
        };
        let (workload, role) = (&container.workload, container.role);
        let home = report.home(container);
        let name = report.quote(&workload.name);
        heading(out, &[(BOLD, &name), (PLAIN, role.as_str()), (DIM, &report.place(&home))])?;

        let mut facts = Vec::new();
        if let Some(why) = &container.evidence {
            facts.push(format!("A {role} because {}.", report.quote(&why.text)));
        }
        let is_traced = workload.executor.certainty() == Certainty::Traced;
        if is_traced && !workload.object.is_empty() && !workload.object.ends_with(&workload.name) {
            facts.push(format!("In `{}`.", report.quote(&workload.object)));
        }
        if let Some(file) = self.variant.filter(|file| *file != home.path) {
            facts.push(format!("Only with `{}`.", report.path(file)));
        }
        if facts.is_empty() { Ok(()) } else { paragraph(out, DIM, "", 3, &facts.join(" ")) }
    }

    /// Findings that share their rule, severity and fix.
    fn grants(&mut self, out: &mut dyn Write, entries: &[&Entry<'a>]) -> io::Result<()> {
        let report = self.report;
        let on_one_line = |first: &&Entry, next: &&Entry| {
            report.place(&first.finding.location) == report.place(&next.finding.location)
        };
        for line in entries.chunk_by(on_one_line) {
            for entry in line {
                note(out, DIM, "", &self.view.statement(entry.finding, self.variant))?;
            }

            let finding = line[0].finding;
            let margin = INDENT - 1;
            if let Some(drawing) = self.excerpts.draw(finding, layout::width() - margin) {
                drawing.iter().try_for_each(|line| writeln!(out, "{:margin$}{line}", ""))?;
            } else {
                let at = format!("{}:{}", report.place(&finding.location), finding.location.column);
                note(out, DIM, "at", &at)?;
            }

            self.trail(out, finding)?;
            if let Some(names) = line[0].also(report) {
                note(out, DIM, "also", &format!("The same line applies to {names}."))?;
            }
        }
        Ok(())
    }

    fn trail(&mut self, out: &mut dyn Write, finding: &'a Finding) -> io::Result<()> {
        let verbose = self.view.selection.verbose;
        let mut shown = 0;
        for step in outline::trail(finding) {
            if !verbose && shown == MAX_TRAIL_STEPS {
                break;
            }
            let is_new = self.steps.insert((self.report.place(&step.location), &step.message));
            if is_new || verbose {
                let at = self.report.place_from(&finding.location, &step.location);
                note(out, DIM, "via", &format!("{at}: {}", step.message))?;
                shown += 1;
            }
        }
        Ok(())
    }

    fn protections(&self, out: &mut dyn Write) -> io::Result<()> {
        let (report, entries) = (self.report, &self.section.protections);
        let (Some(first), Some(container)) = (entries.first(), self.section.container) else {
            return Ok(());
        };
        let worst = first.finding.severity;
        let home = report.home(container);
        headline(out, worst, &[(BOLD, &count(entries.len(), "missing protection"))])?;

        for entry in entries {
            let finding = entry.finding;
            let mut text = finding.message.trim_end_matches('.').to_owned();
            if report.place(&finding.location) != report.place(&home) {
                text += &format!(" ({})", report.place_from(&home, &finding.location));
            }
            text += &format!(". {}", finding.help);
            if let Some(names) = entry.also(report) {
                text += &format!(" Also in {names}.");
            }
            text += &format!(" [{}]", finding.rule);
            bullet(out, Some(finding.severity).filter(|severity| *severity != worst), &text)?;
        }
        writeln!(out)
    }
}

fn bullet(out: &mut dyn Write, severity: Option<Severity>, text: &str) -> io::Result<()> {
    let label = format!("  {:8}  -", severity.map_or("", Severity::as_str));
    paragraph(out, severity.map_or(DIM, style::of_severity), &label, INDENT + 2, text)
}
