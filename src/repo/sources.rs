//! The table of opened files, which gives each the id that spans refer to.

use std::collections::HashMap;
use std::sync::Arc;

use super::Source;
use crate::model::FileId;

#[derive(Default)]
pub(super) struct Sources {
    by_id: Vec<Arc<Source>>,
    by_path: HashMap<String, Arc<Source>>,
    /// Ids below `by_id.len()` that no file has.
    free_ids: Vec<FileId>,
}

/// What one reader asked of a repository. Its result can change only if one of `paths` does, if a
/// changed file holds one of `words`, or if a file is added or removed.
#[derive(Debug, Default)]
pub struct Accesses {
    /// Every path whose content was asked for, whether or not it exists or was of interest.
    pub paths: Vec<String>,
    /// What it searched all source files for. Those that had a word are among `paths`.
    pub words: Vec<String>,
    /// The files that the reader kept, and may have spans into.
    pub opened: Vec<Arc<Source>>,
    /// The stand-ins for files that could not be read.
    pub(super) placeholders: Vec<Arc<Source>>,
}

impl Sources {
    /// A table of the files that earlier readers opened, each under the id that it had.
    pub fn of<'a>(readers: impl Iterator<Item = &'a Accesses>) -> Self {
        let mut slots: Vec<Option<&Arc<Source>>> = Vec::new();
        let mut by_path = HashMap::new();
        for accesses in readers {
            for source in accesses.opened.iter().chain(&accesses.placeholders) {
                let index = source.id.0 as usize;
                slots.resize(slots.len().max(index + 1), None);
                slots[index] = Some(source);
            }
            for source in &accesses.opened {
                by_path.insert(source.path.clone(), Arc::clone(source));
            }
        }

        let vacant = Arc::new(Source::new(FileId(u32::MAX), String::new(), String::new()));
        let free_ids = (0..).zip(&slots).filter(|(_, slot)| slot.is_none());
        Self {
            free_ids: free_ids.map(|(id, _)| FileId(id)).collect(),
            by_id: slots.iter().map(|slot| Arc::clone(slot.unwrap_or(&vacant))).collect(),
            by_path,
        }
    }

    pub fn with_id(&self, id: FileId) -> Arc<Source> {
        Arc::clone(&self.by_id[id.0 as usize])
    }

    pub fn at(&self, path: &str) -> Option<Arc<Source>> {
        self.by_path.get(path).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Source>> {
        self.by_path.values().cloned().collect()
    }

    /// The file at `path`, which gets `text` unless it is already open.
    pub fn get_or_insert(&mut self, path: &str, text: impl Into<String>) -> Arc<Source> {
        if let Some(known) = self.at(path) {
            return known;
        }
        let source = self.allocate(path, text.into());
        self.by_path.insert(path.to_owned(), Arc::clone(&source));
        source
    }

    /// Gives text an id, but does not make it the content of `path`.
    pub fn allocate(&mut self, path: &str, text: String) -> Arc<Source> {
        let next_id = FileId(u32::try_from(self.by_id.len()).unwrap_or(u32::MAX));
        let id = self.free_ids.pop().unwrap_or(next_id);
        let source = Arc::new(Source::new(id, path.to_owned(), text));
        match self.by_id.get_mut(id.0 as usize) {
            Some(slot) => *slot = Arc::clone(&source),
            None => self.by_id.push(Arc::clone(&source)),
        }
        source
    }
}
