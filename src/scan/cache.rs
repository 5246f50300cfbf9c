//! Keeps what each unit held, so that an edit rereads only the units that depend on its file.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::discover::{self, Unit};
use super::{Request, Survey, assemble};
use crate::decode::Found;
use crate::knowledge::sdks::Language;
use crate::policy::Policy;
use crate::repo::{self, Accesses, Repo};

/// Valid while the same files exist and the input options stay the same. Its owner must report
/// every change of content through [`Cache::invalidate`].
#[derive(Default)]
pub struct Cache {
    units: BTreeMap<Unit, (Found, Accesses)>,
}

impl Cache {
    /// Every path whose content some unit depends on. A path may repeat.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.units.values().flat_map(|(_, accesses)| &accesses.paths)
    }

    /// `repo` holds the files as they are now.
    pub fn invalidate(&mut self, repo: &Repo, changed: &HashSet<String>) {
        if changed.is_empty() {
            return;
        }
        self.units.retain(|_, (_, read)| !read.paths.iter().any(|path| changed.contains(path)));

        for path in changed.iter().filter(|path| Language::of(path).is_some()) {
            let bytes = repo.bytes(path).unwrap_or_default();
            let text = repo::decode(&bytes);
            self.units.retain(|_, (_, read)| !read.words.iter().any(|word| text.contains(word)));
        }
    }

    /// The same as [`super::survey`] gives for folders. It ends all earlier spans into `repo`.
    pub fn survey<'a>(
        &mut self,
        repo: &'a mut Repo,
        request: &Request,
        policy: &Policy,
    ) -> Survey<'a> {
        // An edit can hand a file to another unit, as when a kustomization starts to list it.
        let units = discover::units(repo, request, &request.targets);
        self.units.retain(|unit, _| units.binary_search(unit).is_ok());
        repo.restore(self.units.values().map(|(_, accesses)| accesses));
        let repo = &*repo;

        let missing: Vec<Unit> =
            units.into_iter().filter(|unit| !self.units.contains_key(unit)).collect();
        self.units.par_extend(missing.into_par_iter().with_max_len(1).map(|unit| {
            let read = discover::read_recorded(repo, request, &unit);
            (unit, read)
        }));

        let found = self.units.par_iter().filter(|(_, (found, _))| !found.is_empty());
        let found = found.map(|(unit, (found, _))| (unit.path.clone(), found.clone()));
        assemble(repo, request, found.collect(), policy)
    }
}
