//! What was read, what was found and the verdict, as numbers and as sentences.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::Report;
use super::words::count;
use crate::model::{Role, Severity};
use crate::scan::Survey;

#[derive(Serialize)]
pub struct Summary<'a> {
    pub passed: bool,
    fail_on: Option<Severity>,
    failing: usize,
    /// Open findings, shown or not.
    total: usize,
    #[serde(flatten, serialize_with = "in_order")]
    by_severity: IndexMap<Severity, usize>,
    min_severity: Severity,
    hidden: usize,
    pub hidden_failing: usize,
    accepted: usize,
    baselined: usize,
    #[serde(flatten)]
    pub(super) coverage: Coverage<'a>,
}

/// What the scan read, and the containers that it found there.
#[derive(Serialize)]
pub(super) struct Coverage<'a> {
    #[serde(serialize_with = "in_order")]
    workloads: IndexMap<Role, usize>,
    read: &'a BTreeMap<&'static str, usize>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(report: &Report<'a>, min_severity: Severity) -> Self {
        let at = |severity| {
            report.findings.iter().filter(|finding| finding.severity == severity).count()
        };
        let hidden = report.findings.iter().filter(|finding| finding.severity < min_severity);
        let failing = report.failing();
        Self {
            passed: failing == 0,
            fail_on: report.threshold,
            failing,
            total: report.findings.len(),
            by_severity: Severity::ALL
                .into_iter()
                .map(|severity| (severity, at(severity)))
                .collect(),
            min_severity,
            hidden: hidden.clone().count(),
            hidden_failing: hidden.filter(|finding| report.fails(finding)).count(),
            accepted: report.accepted.len(),
            baselined: report.baselined,
            coverage: Coverage::new(report.survey),
        }
    }

    /// `Findings: 1 critical, 3 low. Not shown: 3 below medium, 1 accepted.`
    pub(super) fn counts(&self) -> String {
        let found =
            tally(self.by_severity.iter().map(|(severity, number)| (*number, severity.as_str())));
        let below = format!("below {}", self.min_severity);
        let apart = [
            (self.hidden, below.as_str()),
            (self.accepted, "accepted"),
            (self.baselined, "in the baseline"),
        ];
        let found = found.map_or("No findings.".to_owned(), |found| format!("Findings: {found}."));
        found
            + &tally(apart.into_iter())
                .map(|apart| format!(" Not shown: {apart}."))
                .unwrap_or_default()
    }

    /// `Passed` or `Failed`.
    pub fn verdict(&self) -> &'static str {
        if self.passed { "Passed" } else { "Failed" }
    }

    /// Worded to follow the verdict and a colon.
    pub fn grounds(&self) -> String {
        let level = match self.fail_on {
            None => return "no severity is set to fail the scan.".to_owned(),
            Some(Severity::Critical) => "critical".to_owned(),
            Some(threshold) => format!("{threshold} or worse"),
        };
        let hidden = match self.hidden_failing {
            0 => String::new(),
            hidden => {
                format!(", and `--min-severity {}` hides {hidden} of them", self.min_severity)
            }
        };

        match self.failing {
            0 => format!("nothing is {level}."),
            1 => format!("1 finding is {level}{}.", hidden.replace("1 of them", "it")),
            failing => format!("{failing} findings are {level}{hidden}."),
        }
    }
}

impl<'a> Coverage<'a> {
    /// A container counts once however many variants it has, under its most exposed role.
    pub(super) fn new(survey: &'a Survey) -> Self {
        let mut roles = IndexMap::new();
        for container in survey.live() {
            let role = roles.entry(container.workload.base_id()).or_insert(container.role);
            *role = container.role.max(*role);
        }
        let holding = |role| (role, roles.values().filter(|held| **held == role).count());
        Self { workloads: Role::ALL.into_iter().map(holding).collect(), read: &survey.read }
    }

    /// `Read 2 Compose files, 1 Dockerfile. Containers: 1 sandbox, 3 services.`
    pub(super) fn sentence(&self) -> String {
        let read: Vec<String> =
            self.read.iter().map(|(kind, number)| count(*number, kind)).collect();
        let roles = self.workloads.iter().filter(|(_, number)| **number > 0);
        let roles: Vec<String> =
            roles.map(|(role, number)| count(*number, role.as_str())).collect();

        if read.is_empty() {
            "Read no file that starts a container.".to_owned()
        } else if roles.is_empty() {
            format!("Read {}. No containers.", read.join(", "))
        } else {
            format!("Read {}. Containers: {}.", read.join(", "), roles.join(", "))
        }
    }
}

/// `2 high, 1 low`, or nothing if every number is zero.
fn tally<'a>(numbers: impl Iterator<Item = (usize, &'a str)>) -> Option<String> {
    let parts: Vec<_> = numbers
        .filter(|(number, _)| *number > 0)
        .map(|(number, of)| format!("{number} {of}"))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn in_order<S: Serializer>(
    counts: &IndexMap<impl Serialize, usize>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(counts)
}
