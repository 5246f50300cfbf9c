//! A store with some files changed in memory, so that a fix is scanned before it is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Entry, ReadError, Store};

/// The new bytes of each changed file, by repository path.
pub type Changes = BTreeMap<String, Vec<u8>>;

pub(super) struct Draft {
    pub base: Arc<dyn Store>,
    pub changes: Changes,
}

impl Store for Draft {
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.changes.get(path).map_or_else(|| self.base.read(path), |bytes| Ok(bytes.clone()))
    }

    fn list(&self, folder: &str) -> Vec<Entry> {
        self.base.list(folder)
    }

    fn walk(&self, folder: &str) -> Vec<String> {
        self.base.walk(folder)
    }

    fn link_target(&self, path: &str) -> Option<String> {
        self.base.link_target(path)
    }
}
