//! A store with some files changed in memory: a fix before it is written, or an editor's text.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Entry, MAX_FILE_BYTES, ReadError, Store};
use crate::model::path;

/// The new bytes of each changed file, by repository path.
pub type Changes = BTreeMap<String, Vec<u8>>;

pub(super) struct Draft {
    pub base: Arc<dyn Store>,
    pub changes: Changes,
}

impl Store for Draft {
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        match self.changes.get(path) {
            Some(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => Err(ReadError::TooLarge),
            Some(bytes) => Ok(bytes.clone()),
            None => self.base.read(path),
        }
    }

    fn read_start(&self, path: &str, length: usize) -> Result<Vec<u8>, ReadError> {
        match self.changes.get(path) {
            Some(bytes) => Ok(bytes[..length.min(bytes.len())].to_vec()),
            None => self.base.read_start(path, length),
        }
    }

    fn warnings(&self) -> Vec<String> {
        self.base.warnings()
    }

    fn list(&self, folder: &str) -> Vec<Entry> {
        let mut entries = self.base.list(folder);
        for file in self.changes.keys().filter(|file| path::is_within(file, folder)) {
            let below = file[folder.len()..].trim_start_matches('/');
            let name = below.split('/').next().unwrap_or_default();
            if !name.is_empty() && entries.iter().all(|entry| entry.name != name) {
                entries.push(Entry { name: name.to_owned(), is_folder: name != below });
            }
        }
        entries
    }

    /// Leaves out a file that exists only here, since no ignore rule has been applied to it.
    fn walk(&self, folder: &str) -> Vec<String> {
        self.base.walk(folder)
    }

    fn link_target(&self, path: &str) -> Option<String> {
        self.base.link_target(path)
    }
}
