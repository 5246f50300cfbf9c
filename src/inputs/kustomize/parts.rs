//! Which files and folders are only parts of a kustomization, and so are not judged on their own.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use super::{FILE_NAMES, is_kustomization};
use crate::model::path;
use crate::repo::Repo;
use crate::syntax::{Node, yaml};

const BASE_WORDS: [&str; 2] = ["base", "bases"];
/// Lists whose items are paths, or hold them under one of [`PATH_KEYS`].
const FILE_LISTS: [&str; 7] = [
    "resources",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "transformers",
    "configMapGenerator",
];
const PATH_KEYS: [&str; 3] = ["path", "envs", "env"];
const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "env", "properties"];

/// What each kustomization names.
#[derive(Default)]
struct NamedFiles(Mutex<HashMap<String, Arc<BTreeSet<String>>>>);

/// Whether `folder` is a base, as seen from the folder `overlay`. Any other may be deployed as it
/// stands, so nothing that builds on it may speak for it. Folders above both say nothing about
/// either.
pub fn is_base(folder: &str, overlay: &str) -> bool {
    let shared =
        folder.split('/').zip(overlay.split('/')).take_while(|(left, right)| left == right).count();
    let mut words = folder.split('/').skip(shared).flat_map(|name| name.split(['-', '_', '.']));
    words.any(|word| BASE_WORDS.iter().any(|base| base.eq_ignore_ascii_case(word)))
}

/// A kustomization itself, or the nearest one above a file that names it.
pub fn claim(repo: &Repo, file: &str) -> Option<String> {
    if is_kustomization(file) {
        return Some(file.to_owned());
    }
    if !EXTENSIONS.iter().any(|extension| file.ends_with(extension)) {
        return None;
    }
    let kustomization_in = |folder: &str| {
        let entries = repo.list(folder);
        let is_listed =
            |name: &&str| entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).is_ok();
        FILE_NAMES.into_iter().find(is_listed).map(|name| path::join(folder, name))
    };
    path::ancestors(file)
        .filter_map(kustomization_in)
        .find(|above| named_files(repo, above).contains(file))
}

pub fn named_files(repo: &Repo, kustomization: &str) -> Arc<BTreeSet<String>> {
    let cache = repo.shared::<NamedFiles>();
    let mut cache = cache.0.lock().unwrap_or_else(PoisonError::into_inner);
    let read = || {
        let documents = repo
            .open(kustomization)
            .map(|source| yaml::parse(&*source).documents)
            .unwrap_or_default();
        let items = documents
            .iter()
            .take(1)
            .flat_map(|config| FILE_LISTS.iter().flat_map(|list| config.items_at(list)));
        let paths =
            items.flat_map(|item| PATH_KEYS.iter().filter_map(|key| item.get(key)).chain([item]));
        let joined = paths
            .flat_map(Node::texts)
            .map(|file| path::join(path::parent(kustomization), file.as_str()));
        Arc::new(joined.collect())
    };
    Arc::clone(cache.entry(kustomization.to_owned()).or_insert_with(read))
}
