//! Compares the authority in two versions of a repository, through the model and never as text.

mod comments;
mod config;
mod containers;
mod coverage;
mod pairing;
mod precedence;

use std::collections::HashSet;

pub use pairing::pair;

pub use crate::authority::Category;
use crate::model::{Container, Location, Role, Span};
use crate::policy::Config;
use crate::repo::Repo;
use crate::scan::{self, Request, Survey, fingerprint};

/// One version of the repository.
pub struct Side<'a> {
    pub survey: Survey<'a>,
    pub config: &'a Config,
    /// Where its .gitignore files are read.
    pub ignore_files: &'a Repo,
    /// Its files with no ignore rule applied, where such rules hide any.
    pub unfiltered: Option<&'a Repo>,
}

/// Its strings are free of secrets, but may hold any other character of a scanned file.
#[derive(Debug)]
pub struct Change {
    pub widens: bool,
    pub category: Category,
    /// Follows the name of the container, or else of the file, and has no full stop.
    pub sentence: String,
    pub container: Option<Holder>,
    pub location: Location,
    /// Whether the location is in the old side's files, since the new ones have nothing to show.
    pub is_in_old: bool,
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

/// Widening first, then the heaviest role. `request` is what both sides were read with.
pub fn compare(old: &Side, new: &Side, request: &Request) -> Vec<Change> {
    let pairs =
        pair((old.survey.repo, &old.survey.containers), (new.survey.repo, &new.survey.containers));
    let mut changes = coverage::changes(old, new, request);
    let unseen: HashSet<String> = changes
        .iter()
        .filter(|change| change.widens)
        .map(|change| change.location.path.clone())
        .collect();
    // A container that can no longer be seen has not given anything up.
    let is_unseen = |pair: &pairing::Pair| {
        pair.new.is_none() && pair.old.is_some_and(|old| unseen.contains(&old.workload.unit))
    };
    changes.extend(
        pairs
            .iter()
            .filter(|pair| !is_unseen(pair))
            .flat_map(|pair| containers::changes(old, new, pair)),
    );
    changes.extend(config::changes(old, new));
    changes.extend(comments::changes(old, new, &pairs));
    let mask = |text: &mut String| {
        *text = new.survey.redactor.text(&old.survey.redactor.text(text)).into_owned()
    };
    for change in &mut changes {
        mask(&mut change.sentence);
        change.sentence = scan::clipped(std::mem::take(&mut change.sentence));
        change
            .container
            .iter_mut()
            .flat_map(|holder| [&mut holder.name, &mut holder.id, &mut holder.base_id])
            .for_each(mask);
    }
    // Every variant of a container repeats a change to its base file.
    let mut seen = HashSet::new();
    changes.retain(|change| {
        seen.insert((change.owner().to_owned(), change.sentence.clone(), change.location.line))
    });
    changes.sort_by_cached_key(|change| {
        let role = change.container.as_ref().map(|holder| holder.role);
        let id = change.container.as_ref().map_or(&change.location.path, |holder| &holder.id);
        (
            !change.widens,
            std::cmp::Reverse(role),
            id.clone(),
            change.location.path.clone(),
            change.location.line,
        )
    });
    changes
}

impl Change {
    fn new(widens: bool, category: Category, sentence: String, location: Location) -> Self {
        Self { widens, category, sentence, container: None, location, is_in_old: false }
    }

    fn in_old(self) -> Self {
        Self { is_in_old: true, ..self }
    }

    fn of(self, container: &Container) -> Self {
        let Container { id, role, workload, .. } = container;
        let holder = Holder {
            name: workload.name.clone(),
            id: id.clone(),
            base_id: workload.base_id(),
            role: *role,
        };
        Self { container: Some(holder), ..self }
    }

    fn owner(&self) -> &str {
        self.container.as_ref().map_or(&self.location.path, |holder| &holder.base_id)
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
}
