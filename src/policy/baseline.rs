//! The findings that a repository had when it adopted cagelint, so that only new ones fail.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Lineage;
use crate::authority::run_time_identity;
use crate::model::{Container, Finding, Restraint, Severity};

const SCHEMA_VERSION: u64 = 1;

#[derive(Debug, Deserialize, Serialize)]
pub struct Baseline {
    schema_version: u64,
    #[serde(rename = "baseline")]
    pub entries: Vec<BaselineEntry>,
}

/// Only the fingerprints, the severity and the restraints are compared. The other fields are for
/// whoever reviews the file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct BaselineEntry {
    #[serde(default)]
    pub path: String,
    #[serde(default)]
    pub workload: Option<String>,
    #[serde(default)]
    pub rule: String,
    #[serde(default)]
    pub subject: String,
    pub severity: Severity,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restraints: Vec<Restraint>,
    pub fingerprint: String,
    /// For a source that is known only at run time: a fingerprint without its variable's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mount_fingerprint: Option<String>,
}

/// Findings that were let through. One that has since grown worse is no longer among them.
#[derive(Debug, Default)]
pub struct Approved {
    by_fingerprint: HashMap<String, BaselineEntry>,
    /// The fingerprints of the entries that have each mount fingerprint.
    by_mount: HashMap<String, Vec<String>>,
}

impl Baseline {
    /// `mask` hides the secrets in a container's name.
    pub fn new<'a>(
        findings: impl Iterator<Item = &'a Finding>,
        containers: &[Container],
        mask: &dyn Fn(&str) -> String,
    ) -> Self {
        let entry = |finding: &Finding| BaselineEntry {
            path: finding.location.path.clone(),
            workload: finding.container.map(|index| mask(&containers[index].workload.name)),
            rule: finding.rule.to_string(),
            subject: finding.subject.clone(),
            severity: finding.severity,
            restraints: finding.restraints.clone(),
            fingerprint: finding.fingerprint.clone(),
            mount_fingerprint: mount_fingerprint(finding, containers),
        };
        let mut entries: Vec<BaselineEntry> = findings.map(entry).collect();
        entries.sort();
        Self { schema_version: SCHEMA_VERSION, entries }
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

impl From<&Baseline> for Approved {
    fn from(baseline: &Baseline) -> Self {
        let mut approved = Self::default();
        for entry in &baseline.entries {
            if let Some(mount) = &entry.mount_fingerprint {
                approved.by_mount.entry(mount.clone()).or_default().push(entry.fingerprint.clone());
            }
            approved.by_fingerprint.insert(entry.fingerprint.clone(), entry.clone());
        }
        approved
    }
}

impl Approved {
    /// The fingerprints of those `findings` that it holds, under their own or an earlier name.
    pub fn held(
        &self,
        findings: &[Finding],
        containers: &[Container],
        lineage: &Lineage,
    ) -> HashSet<String> {
        let mut held = HashSet::new();
        if self.by_fingerprint.is_empty() {
            return held;
        }

        // An entry stands for one finding, so it passes to another only once its own is gone.
        let mut taken: HashSet<&String> =
            findings.iter().map(|finding| &finding.fingerprint).collect();
        for finding in findings {
            let fits = |entry: &str| self.covers(entry, finding.severity, &finding.restraints);
            if fits(&finding.fingerprint) {
                held.insert(finding.fingerprint.clone());
                continue;
            }

            let renamed = lineage.former_fingerprints(finding, containers);
            let mut candidates = renamed.iter().chain(self.at_same_mount(finding, containers));
            if let Some(entry) = candidates.find(|entry| !taken.contains(entry) && fits(entry)) {
                taken.insert(entry);
                held.insert(finding.fingerprint.clone());
            }
        }
        held
    }

    /// Whether it has an entry with this fingerprint that is at least as bad.
    pub fn covers(&self, fingerprint: &str, severity: Severity, restraints: &[Restraint]) -> bool {
        self.by_fingerprint.get(fingerprint).is_some_and(|entry| {
            severity <= entry.severity
                && entry.restraints.iter().all(|restraint| restraints.contains(restraint))
        })
    }

    fn at_same_mount(&self, finding: &Finding, containers: &[Container]) -> &[String] {
        if self.by_mount.is_empty() {
            return &[];
        }
        let entries =
            mount_fingerprint(finding, containers).and_then(|key| self.by_mount.get(&key));
        entries.map_or(&[], Vec::as_slice)
    }
}

fn mount_fingerprint(finding: &Finding, containers: &[Container]) -> Option<String> {
    let workload = &containers[finding.container?].workload;
    let mount = workload.mounts().find(|mount| mount.source.as_str() == finding.subject)?;
    let parts = [finding.rule.as_str(), &workload.base_id(), &run_time_identity(mount)?];
    let digest = Sha256::digest(parts.join("\0"));
    Some(digest[..16].iter().map(|byte| format!("{byte:02x}")).collect())
}
