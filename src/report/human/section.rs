//! One container in the human report: who is in it, its grants and its missing protections.

use std::collections::HashMap;
use std::io::{self, Write};

use super::excerpt::Excerpts;
use super::layout::paragraph;
use super::{INDENT, headline, note};
use crate::model::Finding;
use crate::report::outline::{Entry, Section};
use crate::report::style::{self, BOLD, DIM, GOOD};
use crate::report::words::{count, place};
use crate::report::{Report, View, escape};
use crate::rules;

/// Of one rule in one container. The rest get their place alone, unless the report is verbose.
const MAX_EXCERPTS: usize = 3;
const MAX_TRAIL_STEPS: usize = 3;

pub struct Sections<'a> {
    report: &'a Report<'a>,
    verbose: bool,
    excerpts: Excerpts<'a>,
    /// The container under which each block of missing protections was spelt out.
    blocks: HashMap<Vec<(&'a str, &'a str)>, String>,
}

impl<'a> Sections<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let excerpts = Excerpts::new(view.report.survey);
        Self { report: view.report, verbose: view.verbose, excerpts, blocks: HashMap::new() }
    }

    pub fn write(&mut self, out: &mut dyn Write, section: &Section<'a>) -> io::Result<()> {
        self.heading(out, section)?;
        let advice = |finding: &'a Finding| (finding.rule, finding.severity, finding.help);
        let mut alike = indexmap::IndexMap::<_, Vec<&Entry>>::new();
        section.grants.iter().for_each(|entry| alike.entry(advice(entry.finding)).or_default().push(entry));
        for ((rule, severity, help), entries) in alike {
            let page = rules::find(rule).map(|rule| &rule.page);
            headline(out, severity, page.map_or("", |page| page.title), rule)?;
            self.grants(out, &entries)?;
            note(out, DIM, "risk", page.map_or("", |page| page.consequence))?;
            note(out, GOOD, "fix", help)?;
            writeln!(out)?;
        }
        self.protections(out, section)
    }

    fn heading(&self, out: &mut dyn Write, section: &Section) -> io::Result<()> {
        let Some(container) = section.container else {
            return writeln!(out, "{BOLD}━━ {}{BOLD:#}\n", escape::line(section.path));
        };
        let workload = &container.workload;
        let name = self.report.quote(&workload.name);
        let object =
            if workload.object.is_empty() { "" } else { " in " }.to_owned() + &self.report.quote(&workload.object);
        let home = place(&self.report.survey.repo.locate(workload.origin.span));
        let (name, object, home) = (escape::line(&name), escape::line(&object), escape::line(&home));
        writeln!(out, "{BOLD}━━ {name}{BOLD:#}{object}  {DIM}{home}{DIM:#}")?;
        let evidence = container.evidence.as_ref().map(|evidence| self.report.quote(&evidence.text));
        let grounds = evidence.unwrap_or_else(|| "nothing shows that it runs an agent".to_owned());
        paragraph(out, DIM, "", 3, &format!("A {}, because {grounds}.", container.role))?;
        writeln!(out)
    }

    /// Findings that share their rule, severity and fix.
    fn grants(&mut self, out: &mut dyn Write, entries: &[&Entry]) -> io::Result<()> {
        let on_one_line =
            |first: &&Entry, next: &&Entry| place(&first.finding.location) == place(&next.finding.location);
        for (index, line) in entries.chunk_by(on_one_line).enumerate() {
            for entry in line {
                note(out, DIM, "", &self.report.statement(entry.finding))?;
            }
            let (entry, finding) = (line[0], line[0].finding);
            let is_drawn = self.verbose || index < MAX_EXCERPTS;
            // In a file that did not parse, nothing says which of its words are secrets.
            let is_safe = finding.rule != rules::UNREADABLE_INPUT;
            match (is_drawn && is_safe).then(|| self.excerpts.draw(&finding.location)).flatten() {
                Some(drawing) => drawing.iter().try_for_each(|line| writeln!(out, "{:1$}{line}", "", INDENT - 1))?,
                None => note(out, DIM, "at", &format!("{}:{}", place(&finding.location), finding.location.column))?,
            }
            let steps = if self.verbose { usize::MAX } else { usize::from(is_drawn) * MAX_TRAIL_STEPS };
            let elsewhere = finding.related.iter().filter(|step| place(&step.location) != place(&finding.location));
            for step in elsewhere.take(steps) {
                note(out, DIM, "via", &format!("{}: {}", place(&step.location), step.message))?;
            }
            if let Some(names) = entry.also(self.report) {
                note(out, DIM, "also", &format!("The same line applies to {names}."))?;
            }
        }
        Ok(())
    }

    fn protections(&mut self, out: &mut dyn Write, section: &Section<'a>) -> io::Result<()> {
        let (Some(worst), Some(container)) = (section.protections.first(), section.container) else { return Ok(()) };
        let findings = || section.protections.iter().map(|entry| entry.finding);
        let home = place(&self.report.survey.repo.locate(container.workload.origin.span));
        let title = count(section.protections.len(), "missing protection");
        let block: Vec<_> = findings().map(|finding| (finding.message.as_str(), finding.help)).collect();
        let is_all_here = findings().all(|finding| place(&finding.location) == home);
        if let Some(name) = self.blocks.get(&block).filter(|_| is_all_here && !self.verbose && block.len() > 1) {
            headline(out, worst.finding.severity, &format!("{title}, as for `{name}` above"), "")?;
            note(out, DIM, "", &findings().map(|finding| finding.rule).collect::<Vec<_>>().join(", "))?;
            return writeln!(out);
        }
        self.blocks.insert(block, self.report.quote(&container.workload.name));
        headline(out, worst.finding.severity, &title, "")?;
        for entry in &section.protections {
            let finding = entry.finding;
            let at = Some(place(&finding.location)).filter(|at| *at != home).map(|at| format!(" ({at})"));
            let also = entry.also(self.report).map(|names| format!(" Also in {names}."));
            let (message, help) = (finding.message.trim_end_matches('.'), finding.help);
            let text =
                format!("{message}{}. {help}{} [{}]", at.unwrap_or_default(), also.unwrap_or_default(), finding.rule);
            let grade = if finding.severity == worst.finding.severity { "" } else { finding.severity.as_str() };
            let label = format!("{grade:>0$} -", INDENT - 1);
            paragraph(out, style::of_severity(finding.severity), &label, INDENT + 2, &text)?;
        }
        writeln!(out)
    }
}
