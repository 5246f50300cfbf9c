//! What gained and lost authority, in each format.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::human::layout::paragraph;
use super::markdown::{code, prose, table};
use super::sarif::{self, Alert, Rule};
use super::style::{BAD, BOLD, DIM, GOOD};
use super::words::{clipped, count, place};
use super::{escape, json};
use crate::diff::{Category, Change};
use crate::model::{Role, Severity};

/// Keeps a report within the 65,536 characters of a pull request comment, for names of usual
/// length.
const MAX_MARKDOWN_ROWS: usize = 100;
const LABEL_WIDTH: usize = 11;

pub struct Comparison<'a> {
    /// Each side as the user named it.
    pub old: &'a str,
    pub new: &'a str,
    /// How many the new side has.
    pub containers: usize,
    /// Widening first.
    pub changes: &'a [Change],
}

impl Comparison<'_> {
    pub fn human(&self, out: &mut dyn Write) -> io::Result<()> {
        for (changes, label, style) in
            [(self.widening(), "  widens", BAD), (self.narrowing(), "  narrows", GOOD)]
        {
            for group in
                changes.chunk_by(|a, b| a.container == b.container && a.subject() == b.subject())
            {
                let about = group[0]
                    .container
                    .as_ref()
                    .map(|holder| format!("  {}, {}", holder.role, clipped(&holder.id)));
                let (name, about) = (clipped(group[0].subject()), about.unwrap_or_default());
                writeln!(
                    out,
                    "{BOLD}{}{BOLD:#}{DIM}{}{DIM:#}",
                    escape::line(&name),
                    escape::line(&about)
                )?;
                for change in group {
                    paragraph(out, style, label, LABEL_WIDTH, &change.sentence)?;
                    let side =
                        if change.is_in_old { format!(" in {}", self.old) } else { String::new() };
                    writeln!(
                        out,
                        "{:LABEL_WIDTH$}{DIM}{}{DIM:#}",
                        "",
                        escape::line(&(place(&change.location) + &side))
                    )?;
                }
                writeln!(out)?;
            }
        }
        let style = if self.widening().is_empty() { GOOD } else { BAD };
        let (old, new) = (escape::line(self.old), escape::line(self.new));
        writeln!(out, "{style}{}{style:#} from {old} to {new}: {}", self.verdict(), self.counts())
    }

    pub fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let (old, new) = (code(self.old), code(self.new));
        writeln!(
            out,
            "## cagelint diff\n\n**{}** from {old} to {new}: {}\n",
            self.verdict(),
            self.counts()
        )?;
        let row = |change: &Change| {
            let role = change
                .container
                .as_ref()
                .map(|holder| format!(" ({})", holder.role))
                .unwrap_or_default();
            let side = if change.is_in_old { " (before)" } else { "" };
            vec![
                code(&clipped(change.subject())) + &role,
                prose(&change.sentence),
                code(&place(&change.location)) + side,
            ]
        };
        for (changes, title) in [(self.widening(), "Widens"), (self.narrowing(), "Narrows")] {
            if !changes.is_empty() {
                writeln!(out, "### {title}\n")?;
                table(
                    out,
                    &["What", "Change", "Where"],
                    changes.iter().take(MAX_MARKDOWN_ROWS).map(row),
                )?;
            }
            if let Some(more @ 1..) = changes.len().checked_sub(MAX_MARKDOWN_ROWS) {
                writeln!(
                    out,
                    "And {}, which the other formats show.\n",
                    count(more, "more change")
                )?;
            }
        }
        Ok(())
    }

    pub fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let record = |change: &Change| {
            let (holder, place) = (change.container.as_ref(), &change.location);
            json!({
                "direction": if change.widens { "widens" } else { "narrows" },
                "category": change.category.as_str(),
                "message": statement(change),
                "workload": holder.map(|holder| &holder.name),
                "workload_id": holder.map(|holder| &holder.id),
                "role": holder.map(|holder| holder.role),
                "side": if change.is_in_old { "old" } else { "new" },
                "path": place.path, "line": place.line, "column": place.column,
                "fingerprint": change.fingerprint(),
            })
        };
        let summary = json!({
            "old": self.old,
            "new": self.new,
            "passed": self.widening().is_empty(),
            "widening": self.widening().len(),
            "narrowing": self.narrowing().len(),
            "workloads": self.containers,
        });
        let changes: Vec<Value> = self.changes.iter().map(record).collect();
        let document =
            json!({"schema_version": json::SCHEMA_VERSION, "summary": summary, "changes": changes});
        json::write(out, &document)
    }

    /// Only widening is a result.
    pub fn sarif(&self, out: &mut dyn Write) -> io::Result<()> {
        let fingerprints: Vec<String> = self.widening().iter().map(Change::fingerprint).collect();
        let alerts = self.widening().iter().zip(&fingerprints).map(|(change, fingerprint)| {
            let is_sandbox =
                change.container.as_ref().is_some_and(|holder| holder.role == Role::Sandbox);
            Alert {
                rule: change.category.rule_id(),
                severity: if is_sandbox && change.category == Category::Engine {
                    Severity::Critical
                } else {
                    Severity::High
                },
                message: statement(change),
                fix: "",
                location: &change.location,
                related: &[],
                fingerprint,
                workload: change.container.as_ref().map(|holder| holder.id.as_str()),
                patch: None,
            }
        });
        let rule = |category: Category| Rule {
            id: category.rule_id(),
            title: category.description(),
            description: category.description(),
            help: format!(
                "{}, compared with the base. Undo the change, or have it reviewed.",
                category.description()
            ),
            tags: vec!["external/owasp-agentic/ASI10".to_owned()],
        };
        sarif::log(out, Some("cagelint-diff"), Category::ALL.map(rule).into(), alerts.collect())
    }

    fn widening(&self) -> &[Change] {
        &self.changes[..self.changes.partition_point(|change| change.widens)]
    }

    fn narrowing(&self) -> &[Change] {
        &self.changes[self.widening().len()..]
    }

    fn verdict(&self) -> &'static str {
        if self.widening().is_empty() { "No authority widened" } else { "Authority widened" }
    }

    fn counts(&self) -> String {
        let (widening, narrowing) =
            (count(self.widening().len(), "widening"), count(self.narrowing().len(), "narrowing"));
        format!(
            "{widening} and {narrowing}, with {} compared.",
            count(self.containers, "container")
        )
    }
}

fn statement(change: &Change) -> String {
    format!("`{}` {}.", clipped(change.subject()), change.sentence.trim_end_matches('.'))
}
