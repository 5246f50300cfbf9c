//! What gained and lost authority, in each format.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::human::layout::paragraph;
use super::markdown::{code, prose, table};
use super::sarif::{self, Alert, Rule};
use super::style::{self, BAD, BOLD, DIM, GOOD};
use super::words::{clipped, count, place};
use super::{escape, json};
use crate::diff::{Category, Change};
use crate::model::Severity;

/// Keeps a report within the 65,536 characters of a pull request comment, for names of usual
/// length.
const MAX_MARKDOWN_ROWS: usize = 100;
/// Room for a direction and a severity.
const LABEL_WIDTH: usize = 21;

pub struct Comparison<'a> {
    /// Each side as the user named it.
    pub old: &'a str,
    pub new: &'a str,
    /// How many the new side has.
    pub containers: usize,
    /// Widening first.
    pub changes: &'a [Change],
    /// The least severity that fails.
    pub threshold: Option<Severity>,
    pub approval_code: Option<&'a str>,
    pub is_approved: bool,
    /// Whether any code was given. If it did not approve, the reader should learn why.
    pub has_other_approval: bool,
}

impl Comparison<'_> {
    pub fn passed(&self) -> bool {
        self.is_approved || self.failing() == 0
    }

    /// Why the widenings pass, or how to make them. Nothing if there are none.
    pub fn outcome(&self) -> Option<String> {
        let code = self.approval_code?;
        if self.is_approved {
            return Some(format!("Passed: `{code}` approves exactly these widenings."));
        }
        let level = match self.threshold {
            None => return Some("Passed: no severity is set to fail.".to_owned()),
            Some(Severity::Critical) => "critical".to_owned(),
            Some(threshold) => format!("{threshold} or worse"),
        };

        let failing = match self.failing() {
            0 => return Some(format!("Passed: no widening is {level}.")),
            1 => format!("1 widening is {level}"),
            failing => format!("{failing} widenings are {level}"),
        };
        let stale =
            if self.has_other_approval { ", and the approval is for another set" } else { "" };
        Some(format!(
            "Failed: {failing}{stale}. Once reviewed, this set passes with `--approve {code}`."
        ))
    }

    pub fn human(&self, out: &mut dyn Write) -> io::Result<()> {
        let belong_together = |a: &Change, b: &Change| {
            a.widens() == b.widens() && a.container == b.container && a.subject() == b.subject()
        };
        for group in self.changes.chunk_by(belong_together) {
            let name = clipped(group[0].subject());
            let holder = group[0].container.as_ref();
            let about = holder.map(|holder| format!("  {}, {}", holder.role, clipped(&holder.id)));
            let about = about.unwrap_or_default();
            writeln!(
                out,
                "{BOLD}{}{BOLD:#}{DIM}{}{DIM:#}",
                escape::line(&name),
                escape::line(&about)
            )?;

            for change in group {
                let (colour, label) = match change.severity {
                    Some(severity) => {
                        (style::of_severity(severity), format!("  widens   {severity}"))
                    }
                    None => (GOOD, "  narrows".to_owned()),
                };
                paragraph(out, colour, &label, LABEL_WIDTH, &change.sentence)?;

                let side =
                    if change.is_in_old { format!(" in {}", self.old) } else { String::new() };
                let at = place(&change.location) + &side;
                writeln!(out, "{:LABEL_WIDTH$}{DIM}{}{DIM:#}", "", escape::line(&at))?;
            }
            writeln!(out)?;
        }

        let colour = if self.passed() { GOOD } else { BAD };
        let (old, new) = (escape::line(self.old), escape::line(self.new));
        writeln!(
            out,
            "{colour}{}{colour:#} from {old} to {new}: {}",
            self.verdict(),
            self.counts()
        )?;
        self.outcome().map_or(Ok(()), |outcome| paragraph(out, DIM, "", 0, &outcome))
    }

    pub fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let (old, new) = (code(self.old), code(self.new));
        writeln!(
            out,
            "## cagelint diff\n\n**{}** from {old} to {new}: {}\n",
            self.verdict(),
            self.counts()
        )?;
        if let Some(outcome) = self.outcome() {
            writeln!(out, "{outcome}\n")?;
        }

        let row = |change: &Change| {
            let role = change
                .container
                .as_ref()
                .map(|holder| format!(" ({})", holder.role))
                .unwrap_or_default();
            let side = if change.is_in_old { " (before)" } else { "" };
            let cells = [
                code(&clipped(change.subject())) + &role,
                prose(&change.sentence),
                code(&place(&change.location)) + side,
            ];
            change.severity.iter().map(Severity::to_string).chain(cells).collect()
        };
        let heads = ["Severity", "What", "Change", "Where"];
        for (changes, title, heads) in
            [(self.widening(), "Widens", &heads[..]), (self.narrowing(), "Narrows", &heads[1..])]
        {
            if !changes.is_empty() {
                writeln!(out, "### {title}\n")?;
                table(out, heads, changes.iter().take(MAX_MARKDOWN_ROWS).map(row))?;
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
                "direction": if change.widens() { "widens" } else { "narrows" },
                "category": change.category.as_str(),
                "severity": change.severity,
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
            "passed": self.passed(),
            "fail_on": self.threshold,
            "failing": self.failing(),
            "approved": self.is_approved,
            "approval_code": self.approval_code,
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
        let alerts = self.widening().iter().zip(&fingerprints).map(|(change, fingerprint)| Alert {
            rule: change.category.rule_id(),
            severity: change.severity.unwrap_or(Severity::Low),
            message: statement(change),
            fix: "",
            folder: "",
            location: &change.location,
            related: &[],
            fingerprint: fingerprint.into(),
            line_hash: None,
            workload: change.container.as_ref().map(|holder| holder.id.clone()),
            patch: None,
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

    /// The widenings at the threshold or above, approved or not.
    fn failing(&self) -> usize {
        let fails =
            |change: &&Change| self.threshold.is_some() && change.severity >= self.threshold;
        self.changes.iter().filter(fails).count()
    }

    fn widening(&self) -> &[Change] {
        &self.changes[..self.changes.partition_point(Change::widens)]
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
