//! A scan's results in each format.

mod agent_records;
pub mod concise;
pub mod diff;
pub mod dry_run;
pub mod escape;
mod excerpt;
pub mod github;
pub mod gitlab;
pub mod human;
pub mod inventory;
pub mod json;
mod line_hash;
pub mod markdown;
mod outline;
pub mod pages;
pub mod sarif;
pub mod style;
mod summary;
pub mod words;

pub use summary::Summary;

use crate::model::{Container, Finding, Severity};
use crate::scan::{Accepted, Judgement, Survey};

/// Everything that a scan found, with the policy applied.
pub struct Report<'a> {
    survey: &'a Survey<'a>,
    /// Those that are neither accepted nor in the baseline, sorted by place.
    findings: &'a [Finding],
    /// The least severity that fails the scan.
    threshold: Option<Severity>,
    accepted: &'a [Accepted],
    baselined: usize,
}

/// As much of a report as the user asked to see.
pub struct View<'a> {
    report: &'a Report<'a>,
    /// Sorted by place.
    shown: Vec<&'a Finding>,
    verbose: bool,
    pub summary: Summary<'a>,
}

impl<'a> Report<'a> {
    pub fn new(
        survey: &'a Survey<'a>,
        judgement: &'a Judgement,
        threshold: Option<Severity>,
    ) -> Self {
        let Judgement { findings, accepted, baselined } = judgement;
        Self { survey, findings, threshold, accepted, baselined: *baselined }
    }

    /// How many findings are at the threshold or above it.
    pub fn failing(&self) -> usize {
        self.findings.iter().filter(|finding| self.fails(finding)).count()
    }

    fn fails(&self, finding: &Finding) -> bool {
        self.threshold.is_some_and(|threshold| finding.severity >= threshold)
    }

    fn container_of(&self, finding: &Finding) -> Option<&'a Container> {
        self.survey.containers.get(finding.container?)
    }

    /// Scanned text as a reader should get it: masked and of bounded length, but not yet escaped.
    fn quote(&self, text: &str) -> String {
        words::clipped(&self.survey.redactor.text(text))
    }

    /// The name of a finding's container, not yet escaped.
    fn name_of(&self, finding: &Finding) -> Option<String> {
        Some(self.quote(&self.container_of(finding)?.workload.name))
    }

    /// A finding's message, followed by when it applies. The variant `given` is already on show, so
    /// it is not repeated.
    fn statement(&self, finding: &Finding, given: Option<&str>) -> String {
        let variant = self.container_of(finding).and_then(|container| container.workload.variant());
        let variant = variant.filter(|file| *file != finding.location.path && Some(*file) != given);
        let variant = variant.map(|file| format!("with `{file}`"));
        let condition = finding.condition.as_ref().map(|condition| format!("when {condition}"));
        match variant.into_iter().chain(condition).collect::<Vec<_>>().as_slice() {
            [] => finding.message.clone(),
            terms => format!("{} Applies {}.", finding.message, terms.join(", ")),
        }
    }

    /// The statement after its container's role and name, for formats that list findings singly.
    pub fn standalone(&self, finding: &Finding) -> String {
        let statement = self.statement(finding, None);
        match self.container_of(finding) {
            Some(container) => format!(
                "{} `{}`: {statement}",
                container.role,
                self.quote(&container.workload.name)
            ),
            None => statement,
        }
    }
}

impl<'a> View<'a> {
    pub fn new(report: &'a Report<'a>, min_severity: Severity, verbose: bool) -> Self {
        let shown =
            report.findings.iter().filter(|finding| finding.severity >= min_severity).collect();
        Self { report, shown, verbose, summary: Summary::new(report, min_severity) }
    }
}
