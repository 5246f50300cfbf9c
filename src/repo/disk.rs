//! A folder on disk as a store. Nothing outside it and the named paths is read.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::RwLock;

use super::{Entry, MAX_FILE_BYTES, ReadError, Store, reading, walk, writing};
use crate::model::path;

pub struct Disk {
    root: PathBuf,
    /// Canonical paths that the user named, which may lie outside the root.
    named: Vec<PathBuf>,
    honours_ignores: bool,
    /// Whether each folder seen so far is in bounds once links are followed.
    folders: RwLock<HashMap<String, bool>>,
    warnings: RwLock<BTreeSet<String>>,
}

impl Disk {
    /// `root` and `named` must be canonical.
    pub fn new(root: PathBuf, named: Vec<PathBuf>, honours_ignores: bool) -> Self {
        let named = named.into_iter().filter(|path| !path.starts_with(&root)).collect();
        Self {
            root,
            named,
            honours_ignores,
            folders: RwLock::default(),
            warnings: RwLock::default(),
        }
    }

    /// The top of the git work tree that holds `path`.
    pub fn git_top(path: &Path) -> Option<&Path> {
        path.ancestors().find(|folder| Self::is_git_top(folder))
    }

    pub fn is_git_top(folder: &Path) -> bool {
        folder.join(".git").exists()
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

    /// With a `limit`, reads only that much of a file of any size.
    fn read_checked(
        &self,
        path: &str,
        limit: Option<u64>,
    ) -> io::Result<Result<Vec<u8>, ReadError>> {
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
        let length = metadata.len().min(limit.unwrap_or(u64::MAX));
        if length > MAX_FILE_BYTES {
            return Ok(Err(ReadError::TooLarge));
        }

        let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or_default());
        fs::File::open(&full)?.take(length).read_to_end(&mut bytes)?;
        Ok(Ok(bytes))
    }

    fn read_up_to(&self, path: &str, limit: Option<u64>) -> Result<Vec<u8>, ReadError> {
        self.read_checked(path, limit).unwrap_or_else(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Err(ReadError::Missing),
            kind => Err(ReadError::Failed(kind.to_string())),
        })
    }

    fn warn_of(&self, walk: &walk::Walk) {
        let mut warnings = writing(&self.warnings);
        if let Some(file) = &walk.unusable {
            warnings.insert(format!(
                "`{}` is not obeyed, since it is no regular file of the repository or is too \
                 large; nothing is ignored",
                Self::relative(&self.root, file)
            ));
        }
        if let Some(cause) = &walk.git_error {
            warnings.insert(format!(
                "files that git tracks but a .gitignore matches are not scanned, unless \
                 --no-ignore is given: {cause}"
            ));
        }
    }
}

impl Store for Disk {
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.read_up_to(path, None)
    }

    fn read_start(&self, path: &str, length: usize) -> Result<Vec<u8>, ReadError> {
        self.read_up_to(path, Some(length as u64))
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

        let walk = walk::walk(&self.root, &start, self.honours_ignores);
        self.warn_of(&walk);
        walk.files.iter().map(|file| Self::relative(&self.root, file)).collect()
    }

    fn warnings(&self) -> Vec<String> {
        reading(&self.warnings).iter().cloned().collect()
    }

    fn link_target(&self, path: &str) -> Option<String> {
        let target = fs::read_link(self.root.join(path)).ok()?;
        self.folder_in_bounds(path::parent(path)).then(|| target.to_string_lossy().into_owned())
    }
}
