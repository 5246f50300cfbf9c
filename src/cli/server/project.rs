//! One repository with the editor's unsaved text laid over it, scanned again as little as possible.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Args;
use super::protocol::uri_of;
use crate::cli::Failure;
use crate::cli::input::{Workspace, is_project};
use crate::cli::policy::{PolicyArgs, path_inside};
use crate::policy::{Config, ConfigError, Policy};
use crate::repo::{Changes, Repo};
use crate::scan::{self, Cache, Judgement, Request, Survey};

/// File times can be this coarse, so a file written within it may change again with the same time.
const TIME_GRANULARITY: Duration = Duration::from_secs(2);

/// A file that is open in the editor.
pub struct Document {
    pub uri: String,
    pub version: Option<i64>,
    pub text: String,
}

pub struct Project {
    root: PathBuf,
    /// By repository path.
    documents: BTreeMap<String, Document>,
    /// Which files exist, as of the last look at the disk. Without it, another look is due.
    disk: Option<Repo>,
    /// The files of the last scan.
    scanned: Option<Repo>,
    cache: Cache,
    /// The documents whose text has changed since the last scan.
    edited: HashSet<String>,
    /// The state on disk of each file that the cache depends on, where that is known.
    stamps: HashMap<String, Stamp>,
    /// These stay while the config is invalid, as it often is while someone types in it.
    policy: Policy,
    request: Request,
}

/// A file's time and size, or nothing if it is missing.
type Stamp = Option<(SystemTime, u64)>;

/// The result of one scan.
pub struct Scan<'a> {
    root: &'a Path,
    pub documents: &'a BTreeMap<String, Document>,
    pub policy: &'a Policy,
    pub survey: Survey<'a>,
    pub judgement: Judgement,
    /// Why the current policy could not be used.
    pub policy_error: Option<PolicyError>,
}

pub enum PolicyError {
    Config(ConfigError),
    Other(String),
}

impl Project {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            documents: BTreeMap::new(),
            disk: None,
            scanned: None,
            cache: Cache::default(),
            edited: HashSet::new(),
            stamps: HashMap::new(),
            policy: Policy::default(),
            request: Request::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty()
    }

    pub fn set(&mut self, path: &str, document: Document) {
        self.documents.insert(path.to_owned(), document);
        self.edited.insert(path.to_owned());
    }

    pub fn close(&mut self, path: &str) {
        self.documents.remove(path);
        self.edited.insert(path.to_owned());
        self.check_disk();
    }

    /// Makes the next scan look for files that have changed on disk.
    pub fn check_disk(&mut self) {
        self.disk = None;
    }

    pub fn scan(&mut self, arguments: &Args) -> Result<Scan<'_>, Failure> {
        let started = SystemTime::now();
        let disk = match self.disk.take() {
            Some(disk) => disk,
            None => self.read_disk(arguments)?,
        };
        let current = disk.with_changes(texts(&self.documents));
        self.cache.invalidate(&current, &std::mem::take(&mut self.edited));
        let policy_error = self.load_policy(arguments, current).err();

        let repo = self.scanned.insert(disk.with_changes(texts(&self.documents)));
        self.disk = Some(disk);
        let survey = self.cache.survey(repo, &self.request, &self.policy);
        let mut judgement = scan::judge(&survey, &self.policy);
        judgement.drop_repeats(&survey);

        // A file that changed during the scan gets no stamp, so the next look reads it again.
        for path in self.cache.paths() {
            if !self.stamps.contains_key(path) {
                let stamp = stamp(&self.root, path);
                if stamp.is_none_or(|(time, _)| time < started - TIME_GRANULARITY) {
                    self.stamps.insert(path.clone(), stamp);
                }
            }
        }

        Ok(Scan {
            root: &self.root,
            documents: &self.documents,
            policy: &self.policy,
            survey,
            judgement,
            policy_error,
        })
    }

    /// Drops from the cache all that has changed on disk.
    fn read_disk(&mut self, arguments: &Args) -> Result<Repo, Failure> {
        let workspace = arguments.input.open_at(self.root.clone(), Vec::new())?;
        let disk = workspace.repo.with_changes(texts(&self.documents));
        if !self.scanned.as_ref().is_some_and(|scanned| disk.has_same_files_as(scanned)) {
            self.cache = Cache::default();
        }

        self.stamps.retain(|path, known| *known == stamp(&self.root, path));
        let changed = self.cache.paths().filter(|path| !self.stamps.contains_key(*path));
        self.cache.invalidate(&disk, &changed.cloned().collect());

        // As on the command line, a file that is named is scanned even if git ignores it.
        let mut targets: Vec<String> = self.documents.keys().cloned().collect();
        if is_project(&self.root) {
            targets.push(String::new());
        }
        self.request =
            Request { targets, excludes: self.request.excludes.clone(), ..workspace.request };
        Ok(disk)
    }

    fn load_policy(&mut self, arguments: &Args, repo: Repo) -> Result<(), PolicyError> {
        // The session's own error is only a message, and an editor wants the place.
        let config = match &arguments.config {
            Some(file) => path_inside(&self.root, file),
            None => Config::name_in(&repo),
        };
        if let Some(Ok(source)) = config.map(|path| repo.open(&path)) {
            Config::parse(source).map_err(PolicyError::Config)?;
        }

        let options = PolicyArgs {
            config: arguments.config.clone(),
            strict: arguments.strict,
            ..PolicyArgs::default()
        };
        let workspace = Workspace { root: self.root.clone(), repo, request: self.request.clone() };
        let mut session = options.open(&arguments.input, workspace)?;
        let baseline = session.load_baseline(arguments.baseline.as_deref());

        self.request.excludes = session.workspace.request.excludes;
        self.policy = session.policy;
        Ok(baseline?)
    }
}

impl Scan<'_> {
    /// A file's URI, as the editor spells it if the file is open.
    pub fn uri(&self, path: &str) -> String {
        match self.documents.get(path) {
            Some(document) => document.uri.clone(),
            None => uri_of(&self.root.join(path)),
        }
    }
}

impl From<Failure> for PolicyError {
    fn from(Failure(message): Failure) -> Self {
        Self::Other(message)
    }
}

fn texts(documents: &BTreeMap<String, Document>) -> Changes {
    documents.iter().map(|(path, open)| (path.clone(), open.text.clone().into_bytes())).collect()
}

fn stamp(root: &Path, path: &str) -> Stamp {
    let metadata = fs::metadata(root.join(path)).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
