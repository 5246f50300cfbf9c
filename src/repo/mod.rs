//! The one interface through which files are read, so that a git ref is scanned like a folder.

mod disk;
mod draft;
pub mod git;
mod source;
mod sources;
mod walk;

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use disk::Disk;
pub use draft::Changes;
pub use source::Source;
pub use sources::Accesses;
use sources::Sources;

use crate::model::{FileId, Location, Span, path};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
const OPENING_BYTES: usize = 512;

/// A tree of files, addressed by repository path.
pub trait Store: Send + Sync {
    /// A regular file's bytes. Refuses one past [`MAX_FILE_BYTES`], or linked from outside.
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError>;
    /// The first bytes of a file of any size.
    fn read_start(&self, path: &str, length: usize) -> Result<Vec<u8>, ReadError>;
    /// What is directly in a folder, ignored files included, in any order.
    fn list(&self, folder: &str) -> Vec<Entry>;
    /// The files at or below a folder that a scan considers, in any order.
    fn walk(&self, folder: &str) -> Vec<String>;
    /// What a link at exactly this path points to, as written.
    fn link_target(&self, path: &str) -> Option<String>;
    /// What the user should know about the walks so far.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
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
    NotText,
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
            Self::NotText => formatter
                .write_str("it is not text; save it as UTF-8, or as UTF-16 with a byte order mark"),
            Self::Failed(cause) => formatter.write_str(cause),
        }
    }
}

/// Which files exist, as far as anyone has asked.
#[derive(Default)]
struct Listings {
    folders: RwLock<HashMap<String, Arc<[Entry]>>>,
    all_files: OnceLock<Vec<String>>,
}

/// At most one value of each type.
type Values = Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>;

/// A store, with every file that a span may point into.
pub struct Repo {
    store: Arc<dyn Store>,
    sources: Arc<RwLock<Sources>>,
    listings: Arc<Listings>,
    shared: Values,
    /// Unlike `shared`, these are the same for each handle that [`Repo::record`] lends.
    common: Arc<Values>,
    /// Only the handle that [`Repo::record`] lends has one.
    log: Option<Mutex<Accesses>>,
}

impl Repo {
    pub fn new(store: impl Store + 'static) -> Self {
        Self {
            store: Arc::new(store),
            sources: Arc::default(),
            listings: Arc::default(),
            shared: Mutex::default(),
            common: Arc::default(),
            log: None,
        }
    }

    /// The same files, some of them with other bytes or new, and none of them opened yet.
    #[must_use]
    pub fn with_changes(&self, changes: Changes) -> Self {
        let adds_files = changes.keys().any(|path| !self.is_file(path));
        let mut changed = Self::new(draft::Draft { base: Arc::clone(&self.store), changes });
        if !adds_files {
            changed.listings = Arc::clone(&self.listings);
        }
        changed
    }

    /// Runs a reader, and says what it asked for. The reader gets [`Repo::shared`] values of its
    /// own, since one that another reader had filled would hide the files behind it.
    pub fn record<T>(&self, reader: impl FnOnce(&Self) -> T) -> (T, Accesses) {
        let handle = Self {
            store: Arc::clone(&self.store),
            sources: Arc::clone(&self.sources),
            listings: Arc::clone(&self.listings),
            shared: Mutex::default(),
            common: Arc::clone(&self.common),
            log: Some(Mutex::default()),
        };
        let result = reader(&handle);

        let log = handle.log.unwrap_or_default();
        let mut accesses = log.into_inner().unwrap_or_else(PoisonError::into_inner);
        accesses.paths.sort_unstable();
        accesses.paths.dedup();
        accesses.words.sort_unstable();
        accesses.words.dedup();
        accesses.opened.sort_unstable_by_key(|source| source.id.0);
        accesses.opened.dedup_by_key(|source| source.id);
        (result, accesses)
    }

    /// Closes every file, and reopens those of earlier readers so that their spans hold again.
    pub fn restore<'a>(&mut self, readers: impl Iterator<Item = &'a Accesses>) {
        self.sources = Arc::new(RwLock::new(Sources::of(readers)));
        self.shared = Mutex::default();
    }

    /// Whether every listing that `earlier` has given is the same here.
    pub fn has_same_files_as(&self, earlier: &Self) -> bool {
        let folders = reading(&earlier.listings.folders).clone();
        earlier.listings.all_files.get().is_none_or(|files| files == self.all_files())
            && folders.iter().all(|(folder, entries)| self.list(folder) == *entries)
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
        let known = reading(&self.sources).at(path);
        let Some(source) = known else {
            let bytes = self.bytes(path)?;
            let text = decode(&bytes);
            return Ok(wanted(&text).then(|| self.register(path, text.into_owned())));
        };

        self.note_read(path);
        if !wanted(&source.text) {
            return Ok(None);
        }
        self.log(|log| log.opened.push(Arc::clone(&source)));
        Ok(Some(source))
    }

    /// The start of a file's text. Reading all of a program or an archive would be slow.
    pub fn opening(&self, path: &str) -> Result<String, ReadError> {
        self.note_read(path);
        Ok(decode(&self.store.read_start(path, OPENING_BYTES)?).into_owned())
    }

    /// Like [`Repo::open_if`], for a file that must be text. One with a NUL near its start is not,
    /// unless it is a script that carries an archive.
    pub fn open_text_if(
        &self,
        path: &str,
        wanted: impl FnOnce(&str) -> bool,
    ) -> Result<Option<Arc<Source>>, ReadError> {
        let mut is_text = true;
        let source = self.open_if(path, |text| {
            let start = &text.as_bytes()[..text.len().min(OPENING_BYTES)];
            is_text = start.starts_with(b"#!") || !start.contains(&0);
            is_text && wanted(text)
        })?;
        if is_text { Ok(source) } else { Err(ReadError::NotText) }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.store.warnings()
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.note_read(path);
        self.store.read(path)
    }

    /// Adds text that is no file, so that spans can point into it: standard input, or a member of
    /// an archive.
    pub fn register(&self, path: &str, text: impl Into<String>) -> Arc<Source> {
        let source = writing(&self.sources).get_or_insert(path, text);
        self.log(|log| log.opened.push(Arc::clone(&source)));
        source
    }

    /// A span for a finding about a file that cannot be read.
    pub fn start_of(&self, path: &str) -> Span {
        let source = writing(&self.sources).allocate(path, String::new());
        self.log(|log| log.placeholders.push(Arc::clone(&source)));
        source.span(0..0)
    }

    pub fn source(&self, id: FileId) -> Arc<Source> {
        reading(&self.sources).with_id(id)
    }

    /// Every file opened so far, by path.
    pub fn opened(&self) -> Vec<Arc<Source>> {
        let mut opened = reading(&self.sources).all();
        opened.sort_by(|a, b| a.path.cmp(&b.path));
        opened
    }

    pub fn locate(&self, span: Span) -> Location {
        self.source(span.file).locate(span)
    }

    /// What is directly in a folder, by name. Each folder is listed once.
    pub fn list(&self, folder: &str) -> Arc<[Entry]> {
        if let Some(known) = reading(&self.listings.folders).get(folder) {
            return Arc::clone(known);
        }
        let mut entries = self.store.list(folder);
        entries.sort_unstable();
        Arc::clone(
            writing(&self.listings.folders).entry(folder.to_owned()).or_insert(entries.into()),
        )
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
        self.listings.all_files.get_or_init(|| self.sorted_walk(""))
    }

    /// The one value of its type that all units share, such as an index or a cache.
    pub fn shared<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        value_in(&self.shared)
    }

    /// The same for a value that also outlives [`Repo::record`]. Whoever takes an answer from it
    /// must say what that rests on, with [`Repo::note_read`] or [`Repo::note_search`].
    pub fn common<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        value_in(&self.common)
    }

    /// A file's bytes, with no record that they were read.
    pub fn unrecorded_bytes(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.store.read(path)
    }

    /// Records that a result depends on a file's content.
    pub fn note_read(&self, path: &str) {
        self.log(|log| log.paths.push(path.to_owned()));
    }

    /// Records that a result depends on every file that comes to hold `word`.
    pub fn note_search(&self, word: &str) {
        self.log(|log| log.words.push(word.to_owned()));
    }

    pub fn link_target(&self, path: &str) -> Option<String> {
        self.note_read(path);
        self.store.link_target(path)
    }

    fn log(&self, note: impl FnOnce(&mut Accesses)) {
        if let Some(log) = &self.log {
            note(&mut log.lock().unwrap_or_else(PoisonError::into_inner));
        }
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

fn value_in<T: Any + Default + Send + Sync>(values: &Values) -> Arc<T> {
    let mut values = values.lock().unwrap_or_else(PoisonError::into_inner);
    let value = values.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
    Arc::clone(value).downcast().unwrap_or_default()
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
