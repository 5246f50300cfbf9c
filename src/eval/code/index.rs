//! The repository's source files, each read and parsed at most once and shared between threads.
//!
//! Everything here is built on first use, so a scan with no launch in source code pays nothing.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Language;
use super::locate::Locator;
use super::mentions::{Phrase, is_in_name, module_name, occurrences};
use super::packages::Packages;
use crate::knowledge::sdks::LANGUAGES;
use crate::knowledge::{prefilter, trees};
use crate::repo::{self, Repo};
use crate::syntax::SyntaxError;
use crate::syntax::code::ir::{Module, Name};
use crate::syntax::code::parse;

/// Rust's `mod tests` is left out, since it is how a test is declared.
const IMPORT_WORDS: [&str; 3] = ["import", "from", "require"];

/// One language's view of the shared tables.
#[derive(Clone)]
pub struct Index<'a> {
    pub repo: &'a Repo,
    pub language: Language,
    include_tests: bool,
    tables: Arc<Tables>,
    filters: Arc<Filters>,
}

/// A repository is scanned with one set of options, so they are no part of any key.
#[derive(Default)]
struct Tables {
    by_path: Mutex<HashMap<String, Arc<File>>>,
    by_language: [OnceLock<Vec<Arc<File>>>; LANGUAGES.len()],
    packages: Packages,
}

/// Each file's words, by path. They outlive the tables, which a recorded reader gets anew.
#[derive(Default)]
struct Filters(Mutex<HashMap<String, Arc<OnceLock<Words>>>>);

#[derive(Default)]
pub struct File {
    pub path: String,
    words: Arc<OnceLock<Words>>,
    /// `None` if the file cannot be opened.
    module: OnceLock<Option<Result<Arc<Module>, SyntaxError>>>,
    wildcards: OnceLock<Vec<(Name, Arc<File>)>>,
}

/// A Bloom filter of a file's identifiers. It may claim one that the file lacks, never the reverse.
struct Words {
    bits: Box<[u64]>,
    /// Whether the file may pass on names that it does not mention.
    has_wildcard: bool,
}

impl<'a> Index<'a> {
    pub fn new(repo: &'a Repo, language: Language, include_tests: bool) -> Self {
        Self { repo, language, include_tests, tables: repo.shared(), filters: repo.common() }
    }

    pub fn locator(&self) -> Locator<'_> {
        Locator { repo: self.repo, language: self.language, packages: &self.tables.packages }
    }

    pub fn file(&self, path: &str) -> Arc<File> {
        let mut files = self.tables.by_path.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || {
            let mut filters = self.filters.0.lock().unwrap_or_else(PoisonError::into_inner);
            let words = Arc::clone(filters.entry(path.to_owned()).or_default());
            Arc::new(File { path: path.to_owned(), words, ..File::default() })
        };
        Arc::clone(files.entry(path.to_owned()).or_insert_with(new))
    }

    pub fn parse(&self, file: &File) -> Option<Result<Arc<Module>, SyntaxError>> {
        let parse = || {
            let source = self.repo.open(&file.path).ok()?;
            Some(parse::module(&source, self.language, self.include_tests).map(Arc::new))
        };
        file.module.get_or_init(parse).clone()
    }

    /// Whether a file is the project's own running code.
    pub fn is_scanned(&self, path: &str) -> bool {
        !trees::is_vendored(path)
            && !trees::is_generated(path)
            && (self.include_tests || !trees::is_test(path))
    }

    /// The project's files in which `word` may occur, by path.
    pub fn files_mentioning(&self, word: &str) -> Vec<Arc<File>> {
        let list = || {
            let paths = self.repo.all_files().iter();
            let own = paths.filter(|path| Language::of(path) == Some(self.language));
            own.filter(|path| self.is_scanned(path)).map(|path| self.file(path)).collect()
        };
        let files: &Vec<_> = self.tables.by_language[self.language as usize].get_or_init(list);

        // Threads start at different files, so that they share the work of the first pass.
        let start = rayon::current_thread_index().unwrap_or_default() * files.len()
            / rayon::current_num_threads();
        for file in &files[start.min(files.len())..] {
            self.words(file);
        }

        self.repo.note_search(word);
        let found = files.iter().filter(|file| self.has_words_of(file, word));
        found.inspect(|file| self.repo.note_read(&file.path)).cloned().collect()
    }

    /// Whether the project's own running code imports the file, going by its module's name.
    pub fn is_imported(&self, file: &str) -> bool {
        let module = module_name(file);
        let imports = |line: &str| {
            occurrences(line, module).next().is_some()
                && IMPORT_WORDS.iter().any(|word| occurrences(line, word).next().is_some())
        };
        let users = self.files_mentioning(module);
        users.iter().any(|user| self.text_satisfies(user, |text| text.lines().any(imports)))
    }

    pub fn may_mention(&self, file: &File, name: &str) -> bool {
        self.repo.note_read(&file.path);
        self.has_words_of(file, name)
    }

    fn has_words_of(&self, file: &File, name: &str) -> bool {
        prefilter::passes(|| {
            let words = self.words(file);
            name.split(|letter| !is_in_name(letter))
                .all(|word| word.is_empty() || words.contains(word))
        })
    }

    /// Whether the file's text passes `check`. It is not kept in memory for that.
    pub fn text_satisfies(&self, file: &File, check: impl FnOnce(&str) -> bool) -> bool {
        if let Some(Some(Ok(module))) = file.module.get() {
            return check(&module.source.text);
        }
        self.repo.bytes(&file.path).is_ok_and(|bytes| check(&repo::decode(&bytes)))
    }

    /// Whether the file may define `name`, or pass it on.
    pub fn may_export(&self, file: &File, name: &str) -> bool {
        name == "default" || self.may_mention(file, name) || self.words(file).has_wildcard
    }

    /// The wildcard imports of `module` through which `name` may come.
    pub fn wildcards_with(&self, module: &Module, name: &str) -> Vec<Name> {
        let from = &module.source.path;
        let locate = |wildcard: &Name| {
            Some((wildcard.clone(), self.file(&self.locator().module(from, wildcard)?)))
        };

        let file = self.file(from);
        let targets =
            file.wildcards.get_or_init(|| module.wildcards.iter().filter_map(locate).collect());
        let targets = targets.iter().filter(|(_, target)| self.may_export(target, name));
        targets.map(|(wildcard, _)| wildcard.clone()).collect()
    }

    fn words<'f>(&self, file: &'f File) -> &'f Words {
        file.words.get_or_init(|| {
            let bytes = self.repo.unrecorded_bytes(&file.path).unwrap_or_default();
            Words::of(&repo::decode(&bytes), self.language)
        })
    }
}

impl Words {
    fn of(text: &str, language: Language) -> Self {
        let has_wildcard = match language {
            Language::Python => Phrase::new("import *").occurs_in(text),
            Language::JavaScript => Phrase::new("export *").occurs_in(text),
            Language::Rust => text.contains("::*"),
            Language::Go => false,
        };
        // Code has about one distinct word in 40 bytes, so each gets at least 20 bits.
        let length = (text.len() / 128).max(4).next_power_of_two();
        let mut bits = vec![0; length].into_boxed_slice();

        let is_separator =
            |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_';
        for word in text.as_bytes().split(is_separator).filter(|word| !word.is_empty()) {
            let (index, mask) = position(word, length);
            bits[index] |= mask;
        }
        Self { bits, has_wildcard }
    }

    fn contains(&self, word: &str) -> bool {
        let (index, mask) = position(word.as_bytes(), self.bits.len());
        self.bits[index] & mask == mask
    }
}

/// Three bits within one of `length` blocks, so that a look-up touches memory once.
fn position(word: &[u8], length: usize) -> (usize, u64) {
    let hash = FixedState::default().hash_one(word);
    let mask = [0, 6, 12].iter().fold(0, |mask, shift| mask | 1 << (hash >> shift & 63));
    ((hash >> 32) as usize & (length - 1), mask)
}
