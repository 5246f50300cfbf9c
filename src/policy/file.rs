//! Reads cagelint.toml. An error gives the line and, where it can, the correction.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::Address;
use super::config::{AcceptEntry, MountEntry, Placed, RoleEntry, Settings};
use super::index::Index;
use super::values::suggestion;
use crate::model::{Location, RuleId, Workload};
use crate::repo::{Repo, Source};

pub const CONFIG_NAME: &str = "cagelint.toml";

/// The default has no file and changes nothing.
#[derive(Debug, Default)]
pub struct Config {
    pub settings: Settings,
    source: Option<Arc<Source>>,
    roles: Index,
    mounts: Index,
    accepts: Index,
}

/// Why a config cannot be used.
#[derive(Debug)]
pub struct ConfigError {
    pub path: String,
    /// The line and column. A file that cannot be read has none.
    pub position: Option<(usize, usize)>,
    pub cause: String,
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, position, cause } = self;
        match position {
            Some((line, column)) => write!(formatter, "{path}:{line}:{column}: {cause}"),
            None => write!(formatter, "{path}: {cause}"),
        }
    }
}

impl Config {
    /// The name of the root's config. Any letter case is taken, as some filesystems would.
    pub fn name_in(repo: &Repo) -> Option<String> {
        let entries = repo.list("");
        let names = entries
            .iter()
            .map(|entry| &entry.name)
            .filter(|name| name.eq_ignore_ascii_case(CONFIG_NAME));
        names.max().cloned()
    }

    pub fn of_root(repo: &Repo) -> Result<Self, ConfigError> {
        Self::name_in(repo).map_or_else(|| Ok(Self::default()), |name| Self::read(repo, &name))
    }

    pub fn read(repo: &Repo, path: &str) -> Result<Self, ConfigError> {
        Self::parse(repo.open(path).map_err(|error| ConfigError {
            path: path.to_owned(),
            position: None,
            cause: format!("cannot be read: {error}"),
        })?)
    }

    pub fn parse(source: Arc<Source>) -> Result<Self, ConfigError> {
        let refusal = |(start, cause): (usize, String)| {
            let place = source.locate(source.span(start..start));
            ConfigError {
                path: source.path.clone(),
                position: Some((place.line, place.column)),
                cause,
            }
        };
        let settings: Settings =
            toml::from_str(&source.text).map_err(|error| refusal(explain(&error, &source.text)))?;
        if let Some(fault) = first_fault(&settings) {
            return Err(refusal(fault));
        }

        Ok(Self {
            roles: Index::new(settings.roles.iter().map(|entry| (&entry.name, &entry.path))),
            mounts: Index::new(settings.mounts.iter().map(|entry| (&entry.workload, &entry.path))),
            accepts: Index::new(
                settings.accepts.iter().map(|entry| (&entry.workload, &entry.path)),
            ),
            settings,
            source: Some(source),
        })
    }

    /// The `[[workload]]` entries that match a container, in order.
    pub fn role_entries(&self, workload: &Workload) -> Vec<&Placed<RoleEntry>> {
        let candidates = self.roles.candidates(Some(workload), None).into_iter();
        let entries = candidates.map(|position| &self.settings.roles[position]);
        entries.filter(|entry| entry.picks(workload)).collect()
    }

    /// The `[[workload]]` entry that decides a container's role.
    pub fn role_entry(&self, workload: &Workload) -> Option<&Placed<RoleEntry>> {
        self.role_entries(workload).pop()
    }

    /// The `[[mount]]` entries that are for a container, in order.
    pub fn mount_entries(&self, workload: &Workload) -> Vec<&Placed<MountEntry>> {
        let candidates = self.mounts.candidates(Some(workload), None).into_iter();
        let entries = candidates.map(|position| &self.settings.mounts[position]);
        entries.filter(|entry| entry.picks(workload)).collect()
    }

    /// The `[[accept]]` entries that cover a finding, in order, each with its position.
    pub fn accept_entries(
        &self,
        rule: RuleId,
        address: &Address,
    ) -> Vec<(usize, &Placed<AcceptEntry>)> {
        let candidates = self.accepts.candidates(address.workload, Some(&address.path)).into_iter();
        let entries = candidates.map(|position| (position, &self.settings.accepts[position]));
        entries.filter(|(_, entry)| entry.rule.0 == rule && entry.picks(address)).collect()
    }

    pub fn path(&self) -> &str {
        self.source.as_ref().map_or(CONFIG_NAME, |source| &source.path)
    }

    pub fn has_same_text_as(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|config| config.source.as_ref());
        ours.map(|source| &source.text) == theirs.map(|source| &source.text)
    }

    /// The repository path of the baseline that it names.
    pub fn baseline(&self) -> Option<&str> {
        self.settings.baseline.as_ref().map(|path| path.0.as_str())
    }

    /// `path:line` of an entry.
    pub fn reference<T>(&self, entry: &Placed<T>) -> String {
        format!(
            "{}:{}",
            self.path(),
            self.source.as_ref().map_or(1, |source| source.line_of(entry.start()))
        )
    }

    /// The line that holds an offset, as a place in `repo` that reports can quote.
    pub fn locate(&self, repo: &Repo, offset: usize) -> Location {
        let Some(source) = &self.source else {
            return repo.locate(repo.start_of(CONFIG_NAME));
        };
        let source = repo.register(&source.path, source.text.as_str());
        source.locate(source.span(source.line_range(source.line_of(offset)).unwrap_or_default()))
    }

    /// Where a top-level key or a rule's level is set.
    pub fn offset_of(&self, keys: &[&str]) -> Option<usize> {
        let parsed = crate::syntax::toml::parse(self.source.as_deref()?);
        Some(parsed.documents.first()?.at(keys)?.origin().span.range().start)
    }
}

/// Rewords serde's errors for someone who is editing TOML.
fn explain(error: &toml::de::Error, text: &str) -> (usize, String) {
    let start = error.span().map_or(0, |span| span.start);
    let message = error.message().replacen("unknown field", "unknown key", 1);
    let message = message.replacen("missing field", "missing key", 1).replacen(
        "unknown variant",
        "unknown value",
        1,
    );

    let mut quoted = message.split('`').skip(1).step_by(2);
    let cause = match (message.split_once(", expected"), quoted.next()) {
        (Some((fault, _)), Some(written)) if message.starts_with("unknown") => {
            suggestion(written, quoted)
                .map_or_else(|| message.clone(), |advice| format!("{fault}{advice}"))
        }
        _ if message.starts_with("invalid type: map, expected a sequence") => {
            "this is a list of entries, so each header takes two brackets, as in `[[mount]]`"
                .to_owned()
        }
        _ => message.clone(),
    };

    let before =
        text.get(..start).and_then(|before| before.rsplit('\n').next()).unwrap_or_default();
    let key = before
        .trim_end()
        .strip_suffix('=')
        .and_then(|before| before.trim_end().rsplit([' ', '{', ',']).next());
    (start, key.map_or_else(|| cause.clone(), |key| format!("`{key}`: {cause}")))
}

/// What the types alone cannot rule out.
fn first_fault(settings: &Settings) -> Option<(usize, String)> {
    for entry in &settings.roles {
        if entry.name.is_none() && entry.path.is_none() && entry.image.is_none() {
            return Some((
                entry.start(),
                "this `[[workload]]` needs a `name`, a `path` or an `image`".to_owned(),
            ));
        }
    }

    let mut ids = HashSet::new();
    for entry in &settings.mounts {
        if entry.host.is_none() && entry.container.is_none() {
            return Some((
                entry.start(),
                "this `[[mount]]` needs a `host` or a `container`".to_owned(),
            ));
        }
        if !ids.insert(&entry.id.0) {
            return Some((
                entry.start(),
                format!("another `[[mount]]` already has the id `{}`", entry.id.0),
            ));
        }
    }
    None
}
