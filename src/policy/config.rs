//! What cagelint.toml may say. Its JSON Schema is derived from these types, comments included.

use std::collections::BTreeMap;
use std::ops::Deref;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Address;
use super::pattern::{NamePattern, PathPattern};
use super::values::{Expiry, HostPlace, InnerPath, Prose, RuleName};
use crate::knowledge::image_repository;
use crate::model::{Role, Severity, Workload};

/// The policy that cagelint holds a repository to.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "cagelint.toml")]
pub struct Settings {
    /// The lowest severity that fails a scan. The default is `high`.
    pub fail_on: Option<FailOn>,
    /// Paths that are not scanned.
    #[serde(default)]
    pub exclude: Vec<PathPattern>,
    /// A baseline, whose findings are left out. Its path starts from the repository root.
    pub baseline: Option<InnerPath>,
    /// Turns a rule off, or gives all of its findings one severity.
    #[serde(default)]
    pub rules: BTreeMap<RuleName, Level>,
    /// Gives containers their role. Where several entries match, the last one wins.
    #[serde(default, rename = "workload")]
    #[schemars(with = "Vec<RoleEntry>")]
    pub roles: Vec<Placed<RoleEntry>>,
    /// The allowlist of host mounts.
    #[serde(default, rename = "mount")]
    #[schemars(with = "Vec<MountEntry>")]
    pub mounts: Vec<Placed<MountEntry>>,
    /// Findings that are accepted risks.
    #[serde(default, rename = "accept")]
    #[schemars(with = "Vec<AcceptEntry>")]
    pub accepts: Vec<Placed<AcceptEntry>>,
}

/// An entry, with the bytes of its header.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Placed<T>(Spanned<T>);

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Low,
    Medium,
    #[default]
    High,
    Critical,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    ReadWrite,
}

/// Needs at least one of `name`, `path` and `image`. All that are given must match.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoleEntry {
    /// A glob over the container's name, or over its id if it holds a `#`.
    pub name: Option<NamePattern>,
    /// A glob over the file or chart that defines the container.
    pub path: Option<PathPattern>,
    /// A glob over the image, with or without its tag.
    pub image: Option<NamePattern>,
    /// Who is in the container.
    pub role: Role,
}

/// Needs `host`, `container` or both. It never covers an engine's socket.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MountEntry {
    /// Names the entry in the ledger. No two entries may share one.
    pub id: Prose,
    /// A glob over the container's name, or over its id if it holds a `#`.
    pub workload: Option<NamePattern>,
    /// A glob over the file or chart that defines the container.
    pub path: Option<PathPattern>,
    /// The host path and what is below it: absolute, from `~`, or from the repository root.
    pub host: Option<HostPlace>,
    /// The mount point and what is below it, for a source that is known only at run time.
    pub container: Option<Prose>,
    /// The most that the container may do there.
    pub access: Access,
    /// Why the container needs it.
    pub purpose: Prose,
}

/// Accepts each finding of the rule that matches every given `workload`, `path` and `subject`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptEntry {
    /// The rule's id.
    pub rule: RuleName,
    /// A glob over the container's name, or over its id if it holds a `#`.
    pub workload: Option<NamePattern>,
    /// A glob over the finding's file, or over the file or chart that defines its container.
    pub path: Option<PathPattern>,
    /// A glob over the mount, capability or variable concerned.
    pub subject: Option<NamePattern>,
    /// Why the risk is accepted.
    pub reason: Prose,
    /// The first day, in UTC, on which the entry no longer applies.
    pub expires: Option<Expiry>,
}

impl<T> Placed<T> {
    pub fn start(&self) -> usize {
        self.0.span().start
    }
}

impl<T> Deref for Placed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_ref()
    }
}

impl FailOn {
    pub fn threshold(self) -> Option<Severity> {
        match self {
            Self::Low => Some(Severity::Low),
            Self::Medium => Some(Severity::Medium),
            Self::High => Some(Severity::High),
            Self::Critical => Some(Severity::Critical),
            Self::Never => None,
        }
    }
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Low => Some(Severity::Low),
            Self::Medium => Some(Severity::Medium),
            Self::High => Some(Severity::High),
            Self::Critical => Some(Severity::Critical),
        }
    }
}

impl RoleEntry {
    pub fn picks(&self, workload: &Workload) -> bool {
        let has_image = |pattern: &NamePattern| {
            let image = workload.image.as_ref().map(|image| image.as_str());
            image.is_some_and(|image| {
                pattern.matches(image) || pattern.matches(image_repository(image))
            })
        };
        self.name.as_ref().is_none_or(|name| name.picks(workload))
            && self.path.as_ref().is_none_or(|path| path.picks(workload))
            && self.image.as_ref().is_none_or(has_image)
    }
}

impl AcceptEntry {
    /// Whether it covers a finding of its rule there, whatever its date.
    pub fn picks(&self, Address { workload, path: file, subject, identity }: &Address) -> bool {
        let is_theirs = |name: &NamePattern| workload.is_some_and(|workload| name.picks(workload));
        let is_there = |path: &PathPattern| {
            path.matches(file) || workload.is_some_and(|workload| path.picks(workload))
        };
        // A host path is reported without the `./` that people write.
        let is_about = |pattern: &NamePattern| {
            [subject, identity]
                .iter()
                .any(|text| pattern.matches(text) || pattern.matches(&format!("./{text}")))
        };

        self.workload.as_ref().is_none_or(is_theirs)
            && self.path.as_ref().is_none_or(is_there)
            && self.subject.as_ref().is_none_or(is_about)
    }

    pub fn expiry(&self) -> Option<Date> {
        self.expires.map(|expiry| expiry.0)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use schemars::generate::SchemaSettings;
    use schemars::transform::RecursiveTransform;

    /// TOML has no null, and editors mark one in a schema as a type that a key may take.
    fn without_null(schema: &mut schemars::Schema) {
        for key in ["type", "anyOf"] {
            let Some(serde_json::Value::Array(choices)) = schema.get_mut(key) else {
                continue;
            };
            choices.retain(|choice| choice != "null" && choice["type"] != "null");
        }
    }

    #[test]
    fn the_published_schema_is_current() {
        let generator = SchemaSettings::draft07()
            .with_transform(RecursiveTransform(without_null))
            .into_generator();
        let schema =
            serde_json::to_string_pretty(&generator.into_root_schema_for::<super::Settings>())
                .unwrap()
                + "\n";
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("cagelint.schema.json");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&file, &schema).unwrap();
        }
        let published = std::fs::read_to_string(file).unwrap();
        assert!(published.lines().eq(schema.lines()), "run `UPDATE_DOCS=1 cargo test`");
    }
}
