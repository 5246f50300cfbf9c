//! Finds the config entries that may match a container, without trying every one.

use std::collections::HashMap;

use super::{NamePattern, PathPattern};
use crate::model::{Workload, path};

/// Stands for a glob that is missing or has wildcards, so that the entry must always be tried.
const ANY: &str = "";

/// The positions of one table's entries, by the literal name and then the literal path in each.
#[derive(Debug, Default)]
pub struct Index(HashMap<String, HashMap<String, Vec<usize>>>);

impl Index {
    pub fn new<'a>(
        selectors: impl Iterator<Item = (&'a Option<NamePattern>, &'a Option<PathPattern>)>,
    ) -> Self {
        let mut index = Self::default();
        for (position, (name, path)) in selectors.enumerate() {
            let name = name.as_ref().and_then(NamePattern::literal).unwrap_or(ANY);
            let path = path.as_ref().and_then(PathPattern::literal).unwrap_or(ANY);
            let by_path = index.0.entry(name.to_owned()).or_default();
            by_path.entry(path.to_owned()).or_default().push(position);
        }
        index
    }

    /// In the config's order. `file` is one more path that an entry may name.
    pub fn candidates(&self, workload: Option<&Workload>, file: Option<&str>) -> Vec<usize> {
        if self.0.is_empty() {
            return Vec::new();
        }

        let mut names = vec![ANY.to_owned()];
        let mut files = Vec::from_iter(file);
        if let Some(workload) = workload {
            names.extend([workload.name.clone(), workload.base_id(), workload.id()]);
            files.push(&workload.unit);
            files.extend(workload.variant());
        }
        let folders = files.iter().flat_map(|file| path::ancestors(file));
        let paths: Vec<&str> = folders.chain(files.iter().copied()).chain([ANY]).collect();

        let mut positions = Vec::new();
        for by_path in names.iter().filter_map(|name| self.0.get(name)) {
            positions.extend(paths.iter().filter_map(|path| by_path.get(*path)).flatten());
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
