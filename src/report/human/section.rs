//! One container in the human report: who is in it, its grants and its missing protections.

use std::collections::HashSet;
use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::excerpt::Excerpts;
use super::layout::paragraph;
use super::{INDENT, headline, mention, note};
use crate::model::{Finding, Location, Related, Severity};
use crate::report::outline::{Entry, Section};
use crate::report::style::{self, BOLD, DIM, GOOD};
use crate::report::words::{count, place};
use crate::report::{Report, View, escape};
use crate::rules;

/// Of one rule in one container. The rest get their place alone, unless the report is verbose.
const MAX_EXCERPTS: usize = 3;
const MAX_TRAIL_STEPS: usize = 3;
/// Limits the duplicates that are named, unless they fail the scan.
const MAX_PASSING_DUPLICATES: usize = 8;

pub struct Sections<'a> {
    report: &'a Report<'a>,
    verbose: bool,
    excerpts: Excerpts<'a>,
    /// The message and fix of each missing protection that has been shown in full.
    explained: HashSet<(&'a str, &'a str)>,
}

impl<'a> Sections<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let excerpts = Excerpts::new(view.report.survey);
        Self { report: view.report, verbose: view.verbose, excerpts, explained: HashSet::new() }
    }

    pub fn write(&mut self, out: &mut dyn Write, section: &Section<'a>) -> io::Result<()> {
        let variant = section.variant(self.report);
        self.heading(out, section, variant)?;

        let mut alike = IndexMap::<_, Vec<&Entry>>::new();
        for entry in &section.grants {
            let Finding { rule, severity, help, .. } = *entry.finding;
            alike.entry((rule, severity, help)).or_default().push(entry);
        }
        for ((rule, severity, help), entries) in alike {
            let page = rules::page(rule);
            headline(out, severity, &page.title, rule.as_str())?;
            self.grants(out, &entries, variant)?;
            note(out, DIM, "risk", &page.consequence)?;
            note(out, GOOD, "fix", help)?;
            writeln!(out)?;
        }

        self.protections(out, section)?;
        self.duplicates(out, section)
    }

    fn heading(
        &self,
        out: &mut dyn Write,
        section: &Section,
        variant: Option<&str>,
    ) -> io::Result<()> {
        let Some(container) = section.container else {
            return writeln!(out, "{BOLD}━━ {}{BOLD:#}\n", escape::line(section.path));
        };
        let (workload, role) = (&container.workload, container.role);
        let home = self.report.survey.repo.locate(workload.origin.span);
        let (name, at) = (self.report.quote(&workload.name), place(&home));
        writeln!(
            out,
            "{BOLD}━━ {}{BOLD:#}  {role}  {DIM}{}{DIM:#}",
            escape::line(&name),
            escape::line(&at)
        )?;

        let object = Some(&workload.object)
            .filter(|object| !object.is_empty() && !object.ends_with(&workload.name));
        let facts = [
            container
                .evidence
                .as_ref()
                .map(|why| format!("A {role} because {}.", self.report.quote(&why.text))),
            object.map(|object| format!("In `{}`.", self.report.quote(object))),
            variant.filter(|file| *file != home.path).map(|file| format!("As read with `{file}`.")),
        ];
        let facts: Vec<String> = facts.into_iter().flatten().collect();
        if !facts.is_empty() {
            paragraph(out, DIM, "", 3, &facts.join(" "))?;
        }
        writeln!(out)
    }

    /// Findings that share their rule, severity and fix.
    fn grants(
        &mut self,
        out: &mut dyn Write,
        entries: &[&Entry],
        variant: Option<&str>,
    ) -> io::Result<()> {
        let on_one_line = |first: &&Entry, next: &&Entry| {
            place(&first.finding.location) == place(&next.finding.location)
        };
        for (index, line) in entries.chunk_by(on_one_line).enumerate() {
            for entry in line {
                note(out, DIM, "", &self.report.statement(entry.finding, variant))?;
            }

            let entry = line[0];
            let finding = entry.finding;
            let is_drawn = self.verbose || index < MAX_EXCERPTS;
            let drawing = if is_drawn { self.excerpts.draw(finding) } else { None };
            match drawing {
                Some(drawing) => drawing
                    .iter()
                    .try_for_each(|line| writeln!(out, "{:1$}{line}", "", INDENT - 1))?,
                None => note(
                    out,
                    DIM,
                    "at",
                    &format!("{}:{}", place(&finding.location), finding.location.column),
                )?,
            }

            let steps = if self.verbose {
                usize::MAX
            } else if is_drawn {
                MAX_TRAIL_STEPS
            } else {
                0
            };
            let elsewhere = finding
                .related
                .iter()
                .filter(|step| place(&step.location) != place(&finding.location));
            let worded = |step: &Related| {
                format!("{}: {}", seen_from(&finding.location, &step.location), step.message)
            };
            for step in elsewhere.map(worded).collect::<IndexSet<_>>().iter().take(steps) {
                note(out, DIM, "via", step)?;
            }
            if let Some(names) = entry.also(self.report) {
                note(out, DIM, "also", &format!("The same line applies to {names}."))?;
            }
        }
        Ok(())
    }

    fn protections(&mut self, out: &mut dyn Write, section: &Section<'a>) -> io::Result<()> {
        let (Some(first), Some(container)) = (section.protections.first(), section.container)
        else {
            return Ok(());
        };
        let worst = first.finding.severity;
        let home = self.report.survey.repo.locate(container.workload.origin.span);
        headline(out, worst, &count(section.protections.len(), "missing protection"), "")?;

        let mut already_explained = Vec::new();
        for entry in &section.protections {
            let finding = entry.finding;
            let at = (place(&finding.location) != place(&home))
                .then(|| seen_from(&home, &finding.location));
            let also = entry.also(self.report).map(|names| format!(" Also in {names}."));
            let is_new = self.explained.insert((&finding.message, finding.help));
            if !is_new && !self.verbose && at.is_none() && also.is_none() {
                already_explained.push(finding.rule.as_str());
                continue;
            }

            let at = at.map(|at| format!(" ({at})")).unwrap_or_default();
            let message = finding.message.trim_end_matches('.');
            let text = format!(
                "{message}{at}. {}{} [{}]",
                finding.help,
                also.unwrap_or_default(),
                finding.rule
            );
            bullet(out, Some(finding.severity).filter(|severity| *severity != worst), &text)?;
        }
        if !already_explained.is_empty() {
            bullet(out, None, &format!("As above: {}", already_explained.join(", ")))?;
        }
        writeln!(out)
    }

    fn duplicates(&self, out: &mut dyn Write, section: &Section) -> io::Result<()> {
        let duplicates = &section.duplicates;
        let Some(first) = duplicates.first() else {
            return Ok(());
        };
        writeln!(out, "   {BOLD}The same in {}{BOLD:#}", section.duplicate_count())?;
        let named = if self.report.fails(first) {
            duplicates.len()
        } else {
            duplicates.len().min(MAX_PASSING_DUPLICATES)
        };
        for duplicate in &duplicates[..named] {
            mention(out, duplicate, &self.report.name_of(duplicate).unwrap_or_default())?;
        }
        if named < duplicates.len() {
            note(out, DIM, "", &format!("and {} that --verbose shows", duplicates.len() - named))?;
        }
        writeln!(out)
    }
}

fn bullet(out: &mut dyn Write, severity: Option<Severity>, text: &str) -> io::Result<()> {
    let label = format!("  {:8}  -", severity.map_or("", Severity::as_str));
    paragraph(out, severity.map_or(DIM, style::of_severity), &label, INDENT + 2, text)
}

/// `there` as a reader at `here` needs it: without its path if that is the same.
fn seen_from(here: &Location, there: &Location) -> String {
    if here.path == there.path { format!("line {}", there.line) } else { place(there) }
}
