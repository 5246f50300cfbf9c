//! Compares the authority in two versions of a repository, through the model and never as text.

mod baseline;
mod comments;
mod config;
mod containers;
mod coverage;
mod entries;
mod pairing;
mod precedence;
mod renames;
mod roles;
mod severity;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use pairing::{Pair, Version, pair};
pub use renames::lineage;

pub use crate::authority::Category;
use crate::model::{Container, Location, Role, Severity, Span};
use crate::policy::{Baseline, Config};
use crate::repo::{Repo, Source};
use crate::scan::{self, Request, Survey, fingerprint};

/// One version of the repository.
pub struct Side<'a> {
    pub survey: Survey<'a>,
    pub config: &'a Config,
    pub baseline: Option<&'a (Arc<Source>, Baseline)>,
    /// Where its .gitignore files are read.
    pub ignore_files: &'a Repo,
    /// Its files with no ignore rule applied, where such rules hide any.
    pub unfiltered: Option<&'a Repo>,
}

pub struct Diff {
    /// Widenings first, and among them the worst container first.
    pub changes: Vec<Change>,
    /// Stands for exactly this set of widenings, if there are any. It holds no line number or
    /// commit, so it survives a rebase and any push that leaves the set alone.
    pub approval_code: Option<String>,
}

/// Its strings are free of secrets, but may hold any other character of a scanned file.
#[derive(Debug)]
pub struct Change {
    /// A narrowing has none.
    pub severity: Option<Severity>,
    pub category: Category,
    /// Follows the name of the container, or else of the file, and has no full stop.
    pub sentence: String,
    pub container: Option<Holder>,
    pub location: Location,
    /// Whether the location is in the old side's files, since the new ones have nothing to show.
    pub is_in_old: bool,
    /// What an approval must also depend on, though the sentence does not say it.
    detail: String,
}

/// The container that a change is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub name: String,
    pub id: String,
    /// The same for every variant.
    base_id: String,
    pub role: Role,
}

/// `request` is what both sides were read with.
pub fn compare(old: &Side, new: &Side, request: &Request) -> Diff {
    let pairs = pair(old.version(), new.version());
    let mut changes = coverage::changes(old, new, request);

    // A container that can no longer be seen has not given anything up.
    let unseen: HashSet<String> = changes.iter().map(|lost| lost.location.path.clone()).collect();
    let is_unseen = |pair: &&Pair| {
        pair.new.is_none() && pair.old.is_some_and(|old| unseen.contains(&old.workload.unit))
    };
    for pair in pairs.iter().filter(|pair| !is_unseen(pair)) {
        changes.extend(containers::changes(old, new, pair));
    }
    changes.extend(roles::changes(old, new, &pairs, &changes));
    changes.extend(of_policy(old, new, &pairs));

    let (earlier, later) = (&old.survey.redactor, &new.survey.redactor);
    for change in &mut changes {
        change.mask(|text| later.identity(&earlier.identity(text)).into_owned());
    }
    let approval_code = approval_code(&changes);
    for change in &mut changes {
        change.mask(|text| later.text(text).into_owned());
    }
    Diff { changes: for_display(changes), approval_code }
}

fn of_policy(old: &Side, new: &Side, pairs: &[Pair]) -> Vec<Change> {
    let old_findings = scan::findings(&old.survey);
    let new_findings = scan::findings(&new.survey);
    let mut lineage = lineage(old.version(), new.version(), pairs);
    lineage.add_earlier_findings(&old_findings, &old.survey.containers);

    let mut changes = Vec::new();
    // Entries are compared pair by pair, which most changes can be spared.
    if !old.config.has_same_text_as(new.config) {
        let followed = entries::Followed::find(old, new, &new_findings, &lineage);
        changes = config::changes(old, new, &followed);
    }
    changes.extend(entries::left_behind(new, &new_findings, &lineage));
    changes.extend(comments::changes((old, &old_findings), (new, &new_findings), pairs));
    changes.extend(baseline::changes(old, new, &new_findings, &lineage));
    changes
}

/// Counts each variant and each whole sentence, though a report folds and clips them.
fn approval_code(changes: &[Change]) -> Option<String> {
    let digest = |change: &Change| {
        let holder = change.container.as_ref();
        Some(fingerprint(&[
            change.severity?.as_str(),
            change.category.as_str(),
            holder.map_or(&change.location.path, |holder| &holder.id),
            holder.map_or("", |holder| holder.role.as_str()),
            &fingerprint(&[&change.sentence]),
            &fingerprint(&[&change.detail]),
        ]))
    };
    let mut digests: Vec<String> = changes.iter().filter_map(digest).collect();
    digests.sort_unstable();
    (!digests.is_empty()).then(|| fingerprint(&[&digests.concat()]))
}

fn for_display(mut changes: Vec<Change>) -> Vec<Change> {
    for change in &mut changes {
        change.sentence = scan::clipped(std::mem::take(&mut change.sentence));
    }

    // Every variant of a container repeats a change to its base file. The worst one is kept.
    changes.sort_by_key(|change| Reverse(change.severity));
    let mut seen = HashSet::new();
    changes.retain(|change| {
        seen.insert((change.owner().to_owned(), change.sentence.clone(), change.location.line))
    });

    let mut worst = HashMap::new();
    for change in &changes {
        worst.entry(change.group().to_owned()).or_insert(change.severity);
    }
    changes.sort_by_cached_key(|change| {
        let role = change.container.as_ref().map(|holder| holder.role);
        let rank = if change.widens() { worst[change.group()] } else { None };
        let place = (change.location.path.clone(), change.location.line);
        (Reverse(rank), Reverse(role), change.group().to_owned(), Reverse(change.severity), place)
    });
    changes
}

impl Change {
    /// It widens if it has a severity.
    fn new(
        severity: Option<Severity>,
        category: Category,
        sentence: String,
        location: Location,
    ) -> Self {
        Self {
            severity,
            category,
            sentence,
            container: None,
            location,
            is_in_old: false,
            detail: String::new(),
        }
    }

    fn narrowing(category: Category, sentence: String, location: Location) -> Self {
        Self::new(None, category, sentence, location)
    }

    fn in_old(self) -> Self {
        Self { is_in_old: true, ..self }
    }

    fn detailed(self, detail: &str) -> Self {
        Self { detail: detail.to_owned(), ..self }
    }

    fn of(self, container: &Container) -> Self {
        let holder = Holder {
            name: container.workload.name.clone(),
            id: container.id.clone(),
            base_id: container.workload.base_id(),
            role: container.role,
        };
        Self { container: Some(holder), ..self }
    }

    fn mask(&mut self, mask: impl Fn(&str) -> String) {
        self.sentence = mask(&self.sentence);
        if let Some(Holder { name, id, base_id, .. }) = &mut self.container {
            for text in [name, id, base_id] {
                *text = mask(text);
            }
        }
    }

    /// The container without its variant, or else the file.
    fn owner(&self) -> &str {
        self.container.as_ref().map_or(&self.location.path, |holder| &holder.base_id)
    }

    /// What a report lists it under.
    fn group(&self) -> &str {
        self.container.as_ref().map_or(&self.location.path, |holder| &holder.id)
    }

    pub fn widens(&self) -> bool {
        self.severity.is_some()
    }

    /// The name that the sentence follows.
    pub fn subject(&self) -> &str {
        self.container.as_ref().map_or(&self.location.path, |holder| &holder.name)
    }

    pub fn fingerprint(&self) -> String {
        fingerprint(&[self.category.as_str(), self.owner(), &self.sentence])
    }
}

impl Side<'_> {
    fn locate(&self, span: Span) -> Location {
        self.survey.repo.locate(span)
    }

    fn version(&self) -> Version<'_> {
        Version::of(&self.survey)
    }
}
