//! A scan's results in each format.

mod agent_records;
pub mod concise;
pub mod diff;
pub mod dry_run;
pub mod escape;
mod excerpt;
pub mod github;
pub mod gitlab;
pub mod html;
pub mod human;
pub mod inventory;
pub mod json;
mod line_hash;
pub mod markdown;
mod outline;
pub mod pages;
mod repositories;
pub mod sarif;
pub mod style;
mod summary;
mod verdict;
pub mod words;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use summary::Summary;

use crate::model::{Container, Finding, Location, Role, RuleId, Severity};
use crate::scan::{self, Accepted, Judgement, Survey, Verdict};

/// Everything that a scan found in one repository, with its policy applied.
pub struct Report<'a> {
    /// Where the repository is, if it is one of several. Every path that is shown starts with it.
    folder: &'a str,
    survey: &'a Survey<'a>,
    /// Those that are neither accepted nor in the baseline, sorted by place.
    findings: &'a [Finding],
    /// The least severity that fails the scan.
    threshold: Option<Severity>,
    accepted: &'a [Accepted],
    baselined: usize,
    agents: OnceLock<Vec<Verdict>>,
}

/// Which findings the user asked to see, and how fully. An empty list stands for all.
pub struct Selection {
    pub min_severity: Severity,
    pub rules: Vec<RuleId>,
    pub roles: Vec<Role>,
    pub verbose: bool,
}

/// As much of a report as the user asked to see. Each format takes one for each repository.
pub struct View<'a> {
    report: &'a Report<'a>,
    selection: &'a Selection,
    /// Sorted by place.
    shown: Vec<&'a Finding>,
}

impl<'a> Report<'a> {
    pub fn new(
        survey: &'a Survey<'a>,
        judgement: &'a Judgement,
        threshold: Option<Severity>,
    ) -> Self {
        let Judgement { findings, accepted, baselined } = judgement;
        let agents = OnceLock::new();
        Self { folder: "", survey, findings, threshold, accepted, baselined: *baselined, agents }
    }

    #[must_use]
    pub fn in_folder(self, folder: &'a str) -> Self {
        Self { folder, ..self }
    }

    /// How many findings are at the threshold or above it.
    pub fn failing(&self) -> usize {
        self.findings.iter().filter(|finding| self.fails(finding)).count()
    }

    fn fails(&self, finding: &Finding) -> bool {
        self.threshold.is_some_and(|threshold| finding.severity >= threshold)
    }

    fn agents(&self) -> &[Verdict] {
        self.agents.get_or_init(|| scan::agents(self.survey))
    }

    fn container_of(&self, finding: &Finding) -> Option<&'a Container> {
        self.survey.containers.get(finding.container?)
    }

    fn home(&self, container: &Container) -> Location {
        self.survey.repo.locate(container.workload.origin.span)
    }

    fn repository(&self) -> &'a str {
        if self.folder.is_empty() { "." } else { self.folder }
    }

    /// A path in the repository, or an id that starts with one, as it is shown.
    fn path<'p>(&self, path: &'p str) -> Cow<'p, str> {
        words::under(self.folder, path)
    }

    /// `path:line`, not yet escaped.
    fn place(&self, location: &Location) -> String {
        format!("{}:{}", self.path(&location.path), location.line)
    }

    /// `there` as a reader at `here` needs it: without its path if that is the same.
    fn place_from(&self, here: &Location, there: &Location) -> String {
        if here.path == there.path { format!("line {}", there.line) } else { self.place(there) }
    }

    /// A container's id, masked.
    fn id(&self, container: &Container) -> String {
        let mut id = container.workload.base_id();
        if let Some(file) = container.workload.variant() {
            id += &format!("@{}", self.path(file));
        }
        self.path(&self.survey.redactor.text(&id)).into_owned()
    }

    /// Two repositories can hold the same finding, so the fingerprint takes in the folder.
    fn fingerprint<'f>(&self, finding: &'f Finding) -> Cow<'f, str> {
        if self.folder.is_empty() {
            return Cow::Borrowed(&finding.fingerprint);
        }
        Cow::Owned(scan::fingerprint(&[self.folder, &finding.fingerprint]))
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
        self.qualified(finding, given, finding.condition.clone())
    }

    /// The statement, with its conditions cut to one short clause.
    fn brief_statement(&self, finding: &Finding, given: Option<&str>) -> String {
        self.qualified(finding, given, words::clause(&finding.conditions))
    }

    fn qualified(&self, finding: &Finding, given: Option<&str>, when: Option<String>) -> String {
        let variant = self.container_of(finding).and_then(|container| container.workload.variant());
        let variant = variant.filter(|file| *file != finding.location.path && Some(*file) != given);
        let variant = variant.map(|file| format!("with `{}`", self.path(file)));
        let condition = when.map(|condition| format!("when {condition}"));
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

impl Selection {
    /// Whether the user named rules or roles.
    fn picks(&self) -> bool {
        !self.rules.is_empty() || !self.roles.is_empty()
    }

    fn includes(&self, report: &Report, finding: &Finding) -> bool {
        let has_role = |container: &Container| self.roles.contains(&container.role);
        finding.severity >= self.min_severity
            && (self.rules.is_empty() || self.rules.contains(&finding.rule))
            && (self.roles.is_empty() || report.container_of(finding).is_some_and(has_role))
    }
}

impl<'a> View<'a> {
    pub fn new(report: &'a Report<'a>, selection: &'a Selection) -> Self {
        let shown = report.findings.iter().filter(|finding| selection.includes(report, finding));
        Self { report, selection, shown: shown.collect() }
    }

    /// The statement with all its conditions only if the report is verbose.
    fn statement(&self, finding: &Finding, given: Option<&str>) -> String {
        if self.selection.verbose {
            self.report.statement(finding, given)
        } else {
            self.report.brief_statement(finding, given)
        }
    }
}

/// The shown findings of every repository, each with its report.
fn shown<'a>(views: &'a [View<'a>]) -> impl Iterator<Item = (&'a Report<'a>, &'a Finding)> + Clone {
    views.iter().flat_map(|view| view.shown.iter().map(move |finding| (view.report, *finding)))
}
