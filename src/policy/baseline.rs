//! The findings that a repository had when it adopted cagelint, so that only new ones fail.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::model::{Finding, Restraint, Severity};

const SCHEMA_VERSION: u64 = 1;

#[derive(Debug, Deserialize, Serialize)]
pub struct Baseline {
    schema_version: u64,
    baseline: Vec<Known>,
}

/// Only the fingerprint, the severity and the restraints are compared. The other fields are for
/// whoever reviews the file.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
struct Known {
    #[serde(default)]
    path: String,
    #[serde(default)]
    workload: Option<String>,
    #[serde(default)]
    rule: String,
    #[serde(default)]
    subject: String,
    severity: Severity,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    restraints: Vec<Restraint>,
    fingerprint: String,
}

/// Findings by fingerprint. One that has since grown worse is no longer among them.
#[derive(Debug, Default)]
pub struct Approved(HashMap<String, (Severity, Vec<Restraint>)>);

impl Baseline {
    /// Takes each finding with its container's name.
    pub fn new<'a>(findings: impl Iterator<Item = (&'a Finding, Option<String>)>) -> Self {
        let known = |(finding, workload): (&Finding, Option<String>)| Known {
            path: finding.location.path.clone(),
            workload,
            rule: finding.rule.to_string(),
            subject: finding.subject.clone(),
            severity: finding.severity,
            restraints: finding.restraints.clone(),
            fingerprint: finding.fingerprint.clone(),
        };
        let mut baseline: Vec<Known> = findings.map(known).collect();
        baseline.sort();
        Self { schema_version: SCHEMA_VERSION, baseline }
    }

    /// The error quotes nothing of the file, which may be something else that holds a secret.
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            schema_version: u64,
        }
        let malformed = |error: serde_json::Error| {
            format!("it is not a baseline as `--write-baseline` writes it (line {})", error.line())
        };

        let Versioned { schema_version } = serde_json::from_str(text).map_err(malformed)?;
        if schema_version > SCHEMA_VERSION {
            return Err(format!(
                "its format version is {schema_version}, and this cagelint reads up to \
                 {SCHEMA_VERSION}; upgrade cagelint"
            ));
        }
        serde_json::from_str(text).map_err(malformed)
    }
}

impl From<Baseline> for Approved {
    fn from(baseline: Baseline) -> Self {
        Self(
            baseline
                .baseline
                .into_iter()
                .map(|known| (known.fingerprint, (known.severity, known.restraints)))
                .collect(),
        )
    }
}

impl<'a> FromIterator<&'a Finding> for Approved {
    fn from_iter<I: IntoIterator<Item = &'a Finding>>(findings: I) -> Self {
        let entry = |finding: &Finding| {
            (finding.fingerprint.clone(), (finding.severity, finding.restraints.clone()))
        };
        Self(findings.into_iter().map(entry).collect())
    }
}

impl Approved {
    pub fn holds(&self, finding: &Finding) -> bool {
        self.0.get(&finding.fingerprint).is_some_and(|(severity, restraints)| {
            finding.severity <= *severity
                && restraints.iter().all(|restraint| finding.restraints.contains(restraint))
        })
    }
}
