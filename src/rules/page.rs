//! A rule's page: the one source of its wording, severities and fixes.

use crate::model::{Dialect, Role, Severity};

/// What a rule is about, which decides how reports fold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Authority over the host.
    Escape,
    Credential,
    /// A protection that is missing.
    Protection,
    /// What the scan itself could not see or use.
    Coverage,
}

#[derive(Debug)]
pub struct Page {
    pub id: &'static str,
    pub title: &'static str,
    /// One sentence on what the container can do as a result.
    pub consequence: &'static str,
    pub group: Group,
    pub asi: Vec<&'static str>,
    pub cwe: Vec<&'static str>,
    /// The Markdown below the front matter.
    pub body: &'static str,
    /// Each key is split at its dots.
    fields: Vec<(Vec<&'static str>, &'static str)>,
}

impl Page {
    pub(super) fn parse(text: &'static str) -> Self {
        let (front, body) = text.trim_start_matches('-').split_once("\n---").unwrap_or_default();
        let pairs = front.lines().filter_map(|line| line.split_once(": "));
        let fields: Vec<_> = pairs
            .map(|(key, value)| (key.split('.').collect::<Vec<_>>(), value.trim_matches('"')))
            .collect();
        let field = |name: &str| {
            fields.iter().find(|(key, _)| *key == [name]).map_or("", |(_, value)| *value)
        };
        let group = match field("group") {
            "escape" => Group::Escape,
            "credential" => Group::Credential,
            "protection" => Group::Protection,
            _ => Group::Coverage,
        };
        Self {
            id: field("id"),
            title: field("title"),
            consequence: field("consequence"),
            group,
            asi: field("asi").split(", ").collect(),
            cwe: field("cwe").split(", ").collect(),
            body: body.trim_start(),
            fields,
        }
    }

    /// Nothing where the page says `-`, which means not reported.
    pub fn severity(&self, tier: &str, role: Role) -> Option<Severity> {
        let grades = self.field(&["severity", tier]).or_else(|| self.field(&["severity"]))?;
        let mut by_role = Role::ALL.into_iter().zip(grades.split(" / "));
        Severity::parse(by_role.find(|(listed, _)| *listed == role)?.1)
    }

    /// The name of each case that has severities of its own. The main case's name is empty.
    pub fn tiers(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().filter_map(|(key, _)| {
            Some(key.strip_prefix(&["severity"])?.first().copied().unwrap_or_default())
        })
    }

    /// The most specific fix that the page gives.
    pub fn fix(&self, tier: &str, dialect: Dialect) -> &'static str {
        let dialect = match dialect {
            Dialect::Compose => "compose",
            Dialect::Kubernetes => "kubernetes",
            Dialect::DockerCli => "cli",
            Dialect::Dockerfile => "dockerfile",
            Dialect::DevContainer => "devcontainer",
            Dialect::EngineApi => "api",
            Dialect::PythonSdk => "python",
            Dialect::Kit => "kit",
            Dialect::Other => "other",
        };
        let keys: [&[&str]; 4] =
            [&["fix", tier, dialect], &["fix", tier], &["fix", dialect], &["fix"]];
        keys.into_iter().find_map(|key| self.field(key)).unwrap_or_default()
    }

    fn field(&self, parts: &[&str]) -> Option<&'static str> {
        self.fields.iter().find(|(key, _)| key == parts).map(|(_, value)| *value)
    }
}
