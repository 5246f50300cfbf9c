//! A folder on disk as a store. Nothing outside it and the named paths is read.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{RwLock, mpsc};

use ignore::{WalkBuilder, WalkState};

use super::{Entry, MAX_FILE_BYTES, ReadError, Store, reading, writing};
use crate::model::path;

pub struct Disk {
    root: PathBuf,
    /// Canonical paths that the user named, which may lie outside the root.
    named: Vec<PathBuf>,
    honours_ignores: bool,
    /// Whether each folder seen so far is in bounds once links are followed.
    folders: RwLock<HashMap<String, bool>>,
}

impl Disk {
    /// `root` and `named` must be canonical.
    pub fn new(root: PathBuf, named: Vec<PathBuf>, honours_ignores: bool) -> Self {
        let named = named.into_iter().filter(|path| !path.starts_with(&root)).collect();
        Self { root, named, honours_ignores, folders: RwLock::default() }
    }

    /// The top of the git work tree that holds `path`.
    pub fn git_top(path: &Path) -> Option<&Path> {
        path.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// The repository path of an absolute path. It starts with `..` if that is outside `root`.
    pub fn relative(root: &Path, path: &Path) -> String {
        let below = path
            .to_str()
            .zip(root.to_str())
            .and_then(|(path, root)| path.strip_prefix(root)?.strip_prefix('/'));
        if let Some(below) = below {
            return below.to_owned();
        }

        let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
        let climb = root.components().skip(shared).map(|_| Component::ParentDir);
        let parts = climb.chain(path.components().skip(shared));
        parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// `git` in `folder`, without the settings through which a repository could run a program.
    pub fn git(folder: &Path) -> Command {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "core.fsmonitor=false",
            "-c",
            "protocol.allow=never",
            "--literal-pathspecs",
        ]);
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
        git.current_dir(folder).stdin(Stdio::null());
        git
    }

    fn in_bounds(&self, path: &Path) -> io::Result<bool> {
        let real = path.canonicalize()?;
        Ok(real.starts_with(&self.root) || self.named.iter().any(|named| real.starts_with(named)))
    }

    fn folder_in_bounds(&self, folder: &str) -> bool {
        if let Some(known) = reading(&self.folders).get(folder) {
            return *known;
        }

        // A folder that is no link is in bounds if its parent is, which saves resolving the path.
        let full = self.root.join(folder);
        let is_plain_child = !folder.is_empty()
            && !folder.contains('\\')
            && Path::new(folder).components().all(|part| matches!(part, Component::Normal(_)))
            && fs::symlink_metadata(&full).is_ok_and(|metadata| metadata.is_dir())
            && self.folder_in_bounds(path::parent(folder));
        let inside = is_plain_child || self.in_bounds(&full).unwrap_or(false);
        writing(&self.folders).insert(folder.to_owned(), inside);
        inside
    }

    fn read_checked(&self, path: &str) -> io::Result<Result<Vec<u8>, ReadError>> {
        let full = self.root.join(path);
        let climbs = path.starts_with("../") || Path::new(path).is_absolute();
        // The error must not reveal whether a file exists outside the repository.
        if climbs && !self.in_bounds(&full).unwrap_or(false) {
            return Ok(Err(ReadError::Outside));
        }

        let mut metadata = fs::symlink_metadata(&full)?;
        if metadata.is_symlink() || !self.folder_in_bounds(path::parent(path)) {
            if !self.in_bounds(&full).unwrap_or(false) {
                return Ok(Err(ReadError::Outside));
            }
            metadata = fs::metadata(&full)?;
        }

        // Opening a named pipe would block.
        if !metadata.is_file() {
            return Ok(Err(ReadError::NotAFile));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Ok(Err(ReadError::TooLarge));
        }

        let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or_default());
        fs::File::open(&full)?.take(metadata.len()).read_to_end(&mut bytes)?;
        Ok(Ok(bytes))
    }

    fn walk_unignored(&self, start: &Path, in_git: bool) -> Vec<String> {
        let (sender, found) = mpsc::channel();
        WalkBuilder::new(start)
            .standard_filters(false)
            .git_ignore(self.honours_ignores)
            .git_exclude(self.honours_ignores)
            .parents(in_git)
            .require_git(in_git)
            .threads(rayon::current_num_threads())
            .filter_entry(|entry| entry.file_name() != ".git")
            .build_parallel()
            .run(|| {
                let sender = sender.clone();
                Box::new(move |entry| {
                    let is_file = |entry: &ignore::DirEntry| {
                        entry.file_type().is_some_and(|kind| {
                            kind.is_file() || (kind.is_symlink() && entry.path().is_file())
                        })
                    };
                    let Some(file) = entry.ok().filter(is_file) else {
                        return WalkState::Continue;
                    };
                    match sender.send(Self::relative(&self.root, file.path())) {
                        Ok(()) => WalkState::Continue,
                        Err(_) => WalkState::Quit,
                    }
                })
            });
        drop(sender);
        found.into_iter().collect()
    }

    /// Files that git tracks although an ignore rule matches them.
    fn tracked_but_ignored(start: &Path) -> Vec<PathBuf> {
        let arguments = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
        let listing = Self::git(start).args(arguments).output().map(|output| output.stdout);
        let listing = String::from_utf8_lossy(&listing.unwrap_or_default()).into_owned();
        listing
            .split_terminator('\0')
            .map(|name| start.join(name))
            .filter(|path| path.is_file())
            .collect()
    }
}

impl Store for Disk {
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.read_checked(path).unwrap_or_else(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Err(ReadError::Missing),
            kind => Err(ReadError::Failed(kind.to_string())),
        })
    }

    fn list(&self, folder: &str) -> Vec<Entry> {
        if !self.folder_in_bounds(folder) {
            return Vec::new();
        }
        let entry = |entry: fs::DirEntry| {
            let kind = entry.file_type().ok()?;
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            Some(Entry { name: entry.file_name().to_string_lossy().into_owned(), is_folder })
        };
        fs::read_dir(self.root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(entry)
            .collect()
    }

    fn walk(&self, folder: &str) -> Vec<String> {
        let Ok(start) = self.root.join(folder).canonicalize() else {
            return Vec::new();
        };
        if !self.folder_in_bounds(folder) {
            return Vec::new();
        }

        let in_git = Self::git_top(&start).is_some();
        if !(in_git && self.honours_ignores) {
            return self.walk_unignored(&start, in_git);
        }

        std::thread::scope(|scope| {
            let tracked = scope.spawn(|| Self::tracked_but_ignored(&start));
            let mut files = self.walk_unignored(&start, in_git);
            let tracked = tracked.join().unwrap_or_default();
            files.extend(tracked.iter().map(|path| Self::relative(&self.root, path)));
            files
        })
    }

    fn link_target(&self, path: &str) -> Option<String> {
        let target = fs::read_link(self.root.join(path)).ok()?;
        self.folder_in_bounds(path::parent(path)).then(|| target.to_string_lossy().into_owned())
    }
}
