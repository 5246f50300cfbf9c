//! The one interface through which files are read, so that a git ref is scanned like a folder.

mod disk;
mod draft;
pub mod git;
mod source;

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use disk::Disk;
pub use draft::Changes;
pub use source::Source;

use crate::model::{FileId, Location, Span, path};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
const OPENING_BYTES: usize = 512;

/// A tree of files, addressed by repository path.
pub trait Store: Send + Sync {
    /// A regular file's bytes. Refuses one past [`MAX_FILE_BYTES`], or linked from outside.
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError>;
    /// What is directly in a folder, ignored files included, in any order.
    fn list(&self, folder: &str) -> Vec<Entry>;
    /// The files at or below a folder that a scan considers, in any order.
    fn walk(&self, folder: &str) -> Vec<String>;
    /// What a link at exactly this path points to, as written.
    fn link_target(&self, path: &str) -> Option<String>;
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    pub is_folder: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReadError {
    Missing,
    Outside,
    NotAFile,
    TooLarge,
    Failed(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => formatter.write_str("it is not in the repository"),
            Self::Outside => formatter.write_str("it lies outside the repository"),
            Self::NotAFile => formatter.write_str("it is not a regular file"),
            Self::TooLarge => {
                write!(formatter, "it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
            }
            Self::Failed(cause) => formatter.write_str(cause),
        }
    }
}

#[derive(Default)]
struct Sources {
    by_id: Vec<Arc<Source>>,
    by_path: HashMap<String, Arc<Source>>,
}

/// A store, with every file that a span may point into.
pub struct Repo {
    store: Arc<dyn Store>,
    sources: RwLock<Sources>,
    folders: RwLock<HashMap<String, Arc<[Entry]>>>,
    all_files: OnceLock<Vec<String>>,
    shared: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Repo {
    pub fn new(store: impl Store + 'static) -> Self {
        Self {
            store: Arc::new(store),
            sources: RwLock::default(),
            folders: RwLock::default(),
            all_files: OnceLock::new(),
            shared: Mutex::default(),
        }
    }

    /// The same files, some of them with other bytes, and none of them opened yet.
    #[must_use]
    pub fn with_changes(&self, changes: Changes) -> Self {
        Self::new(draft::Draft { base: Arc::clone(&self.store), changes })
    }

    /// Reads and decodes a file once, and keeps it for the rest of the run.
    pub fn open(&self, path: &str) -> Result<Arc<Source>, ReadError> {
        self.open_if(path, |_| true)?.ok_or(ReadError::Missing)
    }

    /// Like [`Repo::open`], but keeps nothing of a file whose text is not `wanted`.
    pub fn open_if(
        &self,
        path: &str,
        wanted: impl FnOnce(&str) -> bool,
    ) -> Result<Option<Arc<Source>>, ReadError> {
        let known = reading(&self.sources).by_path.get(path).cloned();
        if let Some(source) = known {
            return Ok(wanted(&source.text).then_some(source));
        }

        let bytes = self.store.read(path)?;
        let text = decode(&bytes);
        Ok(wanted(&text).then(|| self.register(path, text.into_owned())))
    }

    /// The start of a file's text. Decoding all of a program or an archive would be slow.
    pub fn opening(&self, path: &str) -> Result<String, ReadError> {
        self.store
            .read(path)
            .map(|bytes| decode(&bytes[..bytes.len().min(OPENING_BYTES)]).into_owned())
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.store.read(path)
    }

    /// Adds text that is no file, so that spans can point into it: standard input, or a member of
    /// an archive.
    pub fn register(&self, path: &str, text: String) -> Arc<Source> {
        let mut sources = writing(&self.sources);
        if let Some(known) = sources.by_path.get(path) {
            return Arc::clone(known);
        }
        let source = sources.push(path, text);
        sources.by_path.insert(path.to_owned(), Arc::clone(&source));
        source
    }

    /// A span for a finding about a file that cannot be read.
    pub fn start_of(&self, path: &str) -> Span {
        writing(&self.sources).push(path, String::new()).span(0..0)
    }

    pub fn source(&self, id: FileId) -> Arc<Source> {
        Arc::clone(&reading(&self.sources).by_id[id.0 as usize])
    }

    /// Every file opened so far, by path.
    pub fn opened(&self) -> Vec<Arc<Source>> {
        let mut opened: Vec<_> = reading(&self.sources).by_path.values().cloned().collect();
        opened.sort_by(|a, b| a.path.cmp(&b.path));
        opened
    }

    pub fn locate(&self, span: Span) -> Location {
        self.source(span.file).locate(span)
    }

    /// What is directly in a folder, by name. Each folder is listed once.
    pub fn list(&self, folder: &str) -> Arc<[Entry]> {
        if let Some(known) = reading(&self.folders).get(folder) {
            return Arc::clone(known);
        }
        let mut entries = self.store.list(folder);
        entries.sort_unstable();
        Arc::clone(writing(&self.folders).entry(folder.to_owned()).or_insert(entries.into()))
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.is_folder_at(path::parent(path), path::file_name(path)) == Some(false)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        path.is_empty()
            || self.is_folder_at(path::parent(path), path::file_name(path)) == Some(true)
    }

    /// Whether `folder` directly holds a file of this name.
    pub fn holds(&self, folder: &str, name: &str) -> bool {
        self.is_folder_at(folder, name) == Some(false)
    }

    pub fn walk(&self, folder: &str) -> Cow<'_, [String]> {
        if folder.is_empty() {
            return Cow::Borrowed(self.all_files());
        }
        Cow::Owned(self.sorted_walk(folder))
    }

    /// Every file that a scan of the root considers, sorted. The first call walks the whole tree.
    pub fn all_files(&self) -> &[String] {
        self.all_files.get_or_init(|| self.sorted_walk(""))
    }

    /// The one value of its type that all units share, such as an index or a cache.
    pub fn shared<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let value = shared.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value).downcast().unwrap_or_default()
    }

    pub fn link_target(&self, path: &str) -> Option<String> {
        self.store.link_target(path)
    }

    fn sorted_walk(&self, folder: &str) -> Vec<String> {
        let mut files = self.store.walk(folder);
        files.sort_unstable();
        files.dedup();
        files
    }

    fn is_folder_at(&self, folder: &str, name: &str) -> Option<bool> {
        let entries = self.list(folder);
        let at = entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()?;
        Some(entries[at].is_folder)
    }
}

impl Sources {
    fn push(&mut self, path: &str, text: String) -> Arc<Source> {
        let id = FileId(u32::try_from(self.by_id.len()).unwrap_or(u32::MAX));
        let source = Arc::new(Source::new(id, path.to_owned(), text));
        self.by_id.push(Arc::clone(&source));
        source
    }
}

/// UTF-8, or UTF-16 behind its byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

// A reader that panics is caught and leaves these tables whole, so poisoning means nothing.
fn reading<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

fn writing<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}
