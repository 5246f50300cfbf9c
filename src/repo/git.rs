//! A git commit as a store, read through `git` without touching the work tree.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use super::walk::IGNORE_FILE;
use super::{Disk, Entry, MAX_FILE_BYTES, ReadError, Store};
use crate::model::path;

/// Links may form a loop.
const MAX_LINK_HOPS: usize = 40;
const LINK_MODE: &str = "120000";

pub struct Commit {
    files: BTreeMap<String, Blob>,
    /// The repository, then each of its submodules that is checked out.
    databases: Vec<Database>,
}

struct Blob {
    id: String,
    is_link: bool,
    /// Its path is not UTF-8. Such a file cannot be read from disk, so it is unreadable here too,
    /// or `diff` would see a change.
    is_misnamed: bool,
    database: usize,
}

struct Database {
    folder: PathBuf,
    idle: Mutex<Vec<Batch>>,
}

/// A running `git cat-file --batch`. Each thread that reads takes one.
struct Batch {
    child: Child,
    replies: BufReader<ChildStdout>,
}

/// The work tree as git would commit it, so that a local `.env` is no difference from a commit.
pub struct WorkTree {
    disk: Disk,
    files: Vec<String>,
    ignored: HashSet<String>,
}

fn output(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    raw_output(folder, arguments).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Git's standard output, or the first line of its error.
fn raw_output(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let output =
        Disk::git(folder).args(arguments).output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => "`git` is needed, and is not on the PATH".to_owned(),
            kind => format!("`git` cannot be run: {kind}"),
        })?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr)
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned());
    }
    Ok(output.stdout)
}

/// The files below `folder` that git tracks, as paths from there. This reads no ignore file.
pub(super) fn tracked_files(folder: &Path) -> Result<Vec<String>, String> {
    let listing = output(folder, &["ls-files", "-z", "--cached"])?;
    Ok(listing.split_terminator('\0').map(str::to_owned).collect())
}

/// The id of the commit that a ref names. `A...B` names their merge base, and B defaults to `HEAD`.
pub fn resolve(root: &Path, name: &str) -> Result<String, String> {
    if Disk::git_top(root).is_none() {
        return Err("this is not a git repository".to_owned());
    }
    let Some((left, right)) = name.split_once("...") else {
        return commit_id(root, name);
    };

    let left = commit_id(root, left)?;
    let right = commit_id(root, if right.is_empty() { "HEAD" } else { right })?;
    let base = output(root, &["merge-base", &left, &right]);
    base.map(|id| id.trim().to_owned())
        .map_err(|cause| missing(root, cause, "the two have no commit in common"))
}

fn commit_id(root: &Path, name: &str) -> Result<String, String> {
    if name.starts_with(['-', '^']) {
        return Err("a ref cannot start with `-` or `^`".to_owned());
    }
    let id = output(
        root,
        &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")],
    );
    id.map(|id| id.trim().to_owned())
        .map_err(|cause| missing(root, cause, "git knows no such commit"))
}

/// Why a commit was not found: git's own error if it gave one, else `otherwise`, with advice for
/// a shallow clone.
fn missing(root: &Path, error: String, otherwise: &str) -> String {
    if !error.is_empty() {
        return error;
    }
    match output(root, &["rev-parse", "--is-shallow-repository"]) {
        Ok(answer) if answer.trim() == "true" => format!(
            "{otherwise} in this shallow clone; fetch the base with \
             `git fetch --unshallow origin BRANCH`, or check out with `fetch-depth: 0` on GitHub \
             or `GIT_DEPTH: 0` on GitLab"
        ),
        _ => otherwise.to_owned(),
    }
}

impl Commit {
    pub fn open(root: &Path, name: &str) -> Result<Self, String> {
        let mut commit = Self { files: BTreeMap::new(), databases: Vec::new() };
        let mut trees = vec![(String::new(), resolve(root, name)?)];
        while let Some((prefix, id)) = trees.pop() {
            let folder = root.join(&prefix);
            let listing = match raw_output(&folder, &["ls-tree", "-r", "-z", "--full-tree", &id]) {
                Err(cause) if prefix.is_empty() => return Err(cause),
                // Without its old commit, all that a submodule holds counts as new.
                listing => listing.unwrap_or_default(),
            };

            for bytes in listing.split(|byte| *byte == 0) {
                let record = String::from_utf8_lossy(bytes);
                let is_misnamed = str::from_utf8(bytes).is_err();
                let Some((about, name)) = record.split_once('\t') else {
                    continue;
                };
                let file = path::join(&prefix, name);
                match about.split(' ').collect::<Vec<_>>()[..] {
                    [mode, "blob", id] => {
                        let database = commit.databases.len();
                        commit.files.insert(
                            file,
                            Blob {
                                id: id.to_owned(),
                                is_link: mode == LINK_MODE,
                                is_misnamed,
                                database,
                            },
                        );
                    }
                    [_, "commit", id] if is_checked_out(&folder, name) => {
                        trees.push((file, id.to_owned()))
                    }
                    _ => {}
                }
            }
            commit.databases.push(Database { folder, idle: Mutex::default() });
        }
        Ok(commit)
    }

    /// With a `limit`, only that much of a file of any size.
    fn content(&self, blob: &Blob, limit: Option<usize>) -> Result<Vec<u8>, ReadError> {
        self.databases[blob.database].read(&blob.id, limit)
    }

    fn read_up_to(&self, file: &str, limit: Option<usize>) -> Result<Vec<u8>, ReadError> {
        let real = self.real(file)?;
        match self.files.get(&real) {
            Some(blob) if blob.is_misnamed => Err(ReadError::Missing),
            Some(blob) => self.content(blob, limit),
            None if self.below(&real).next().is_some() => Err(ReadError::NotAFile),
            None => Err(ReadError::Missing),
        }
    }

    fn target_of(&self, link: &str) -> Option<String> {
        let blob = self.files.get(link).filter(|blob| blob.is_link)?;
        Some(String::from_utf8_lossy(&self.content(blob, None).ok()?).into_owned())
    }

    /// The path with every link followed.
    fn real(&self, file: &str) -> Result<String, ReadError> {
        let mut real = file.to_owned();
        for _ in 0..MAX_LINK_HOPS {
            if real.starts_with('/') || path::is_within(&real, "..") {
                return Err(ReadError::Outside);
            }
            let mut ends = real.match_indices('/').map(|(end, _)| end).chain([real.len()]);
            let followed = ends.find_map(|end| {
                let (link, rest) = real.split_at(end);
                Some(path::join(path::parent(link), &(self.target_of(link)? + rest)))
            });
            match followed {
                Some(followed) => real = followed,
                None => return Ok(real),
            }
        }
        Err(ReadError::Outside)
    }

    /// Each file below a folder, by its path from there.
    fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, &'a Blob)> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.files
            .range(prefix.clone()..)
            .map_while(move |(file, blob)| Some((file.strip_prefix(&prefix)?, blob)))
    }

    fn leads_to_folder(&self, link: &str) -> bool {
        self.real(link).is_ok_and(|real| self.below(&real).next().is_some())
    }
}

/// Only a real folder strictly below `folder` counts, so that a commit cannot send git elsewhere.
fn is_checked_out(folder: &Path, name: &str) -> bool {
    let submodule = folder.join(name);
    submodule.join(".git").exists()
        && submodule.canonicalize().is_ok_and(|real| real == submodule && real != folder)
}

impl Store for Commit {
    fn read(&self, file: &str) -> Result<Vec<u8>, ReadError> {
        self.read_up_to(file, None)
    }

    fn read_start(&self, file: &str, length: usize) -> Result<Vec<u8>, ReadError> {
        self.read_up_to(file, Some(length))
    }

    fn list(&self, folder: &str) -> Vec<Entry> {
        let Ok(real) = self.real(folder) else {
            return Vec::new();
        };

        let mut entries: Vec<Entry> = Vec::new();
        let may_be_misnamed = real.contains(char::REPLACEMENT_CHARACTER);
        for (rest, blob) in
            self.below(&real).filter(|(_, blob)| !(blob.is_misnamed && may_be_misnamed))
        {
            let name = rest.split('/').next().unwrap_or(rest);
            if entries.last().is_none_or(|last| last.name != name) {
                let is_folder = name != rest
                    || (blob.is_link && self.leads_to_folder(&path::join(&real, name)));
                entries.push(Entry { name: name.to_owned(), is_folder });
            }
        }
        entries
    }

    fn walk(&self, folder: &str) -> Vec<String> {
        let Ok(real) = self.real(folder) else {
            return Vec::new();
        };
        let leads_to_file =
            |link: &str| self.real(link).ok().is_none_or(|real| self.files.contains_key(&real));
        let files = self.below(&real).map(|(rest, blob)| (path::join(&real, rest), blob));
        files
            .filter(|(file, blob)| !blob.is_link || leads_to_file(file))
            .map(|(file, _)| file)
            .collect()
    }

    fn link_target(&self, link: &str) -> Option<String> {
        self.target_of(&path::join(&self.real(path::parent(link)).ok()?, path::file_name(link)))
    }
}

impl Database {
    /// A batch that has failed, or has a large file still to send, is dropped.
    fn read(&self, id: &str, limit: Option<usize>) -> Result<Vec<u8>, ReadError> {
        let failed = |_: io::Error| {
            ReadError::Failed("git does not have its content; is this a partial clone?".into())
        };
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut batch = spare.map_or_else(|| Batch::start(&self.folder), Ok).map_err(failed)?;

        let size = batch.request(id).map_err(failed)?;
        if size as u64 > MAX_FILE_BYTES {
            return batch.receive(limit.ok_or(ReadError::TooLarge)?).map_err(failed);
        }

        // A line end follows the content.
        let mut bytes = batch.receive(size + 1).map_err(failed)?;
        idle().push(batch);
        bytes.truncate(size.min(limit.unwrap_or(size)));
        Ok(bytes)
    }
}

impl Batch {
    fn start(folder: &Path) -> io::Result<Self> {
        let mut git = Disk::git(folder);
        git.args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = git.spawn()?;
        let replies = BufReader::new(child.stdout.take().ok_or(ErrorKind::BrokenPipe)?);
        Ok(Self { child, replies })
    }

    /// Asks for an object, and gives its size.
    fn request(&mut self, id: &str) -> io::Result<usize> {
        let requests = self.child.stdin.as_mut().ok_or(ErrorKind::BrokenPipe)?;
        requests.write_all(format!("{id}\n").as_bytes())?;

        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse().ok());
        size.ok_or(ErrorKind::NotFound.into())
    }

    fn receive(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.replies.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // It only reads, so there is nothing to lose and nothing to report.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl WorkTree {
    pub fn open(root: &Path) -> Self {
        let listing = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-per-directory=.gitignore",
            "--directory",
        ];
        // Git would wait for ever on an ignore file that is a pipe, and the walk finds those.
        let disk = Disk::new(root.to_owned(), Vec::new(), true);
        let files = disk.walk("");
        let is_pipe = |file: &String| {
            path::file_name(file) == IGNORE_FILE
                && disk.read_start(file, 0) == Err(ReadError::NotAFile)
        };
        let listing = if disk.warnings().is_empty() && !files.iter().any(is_pipe) {
            output(root, &listing).unwrap_or_default()
        } else {
            String::new()
        };

        let ignored = listing
            .split_terminator('\0')
            .map(|name| name.trim_end_matches('/').to_owned())
            .collect();
        Self { disk, files, ignored }
    }

    fn is_ignored(&self, file: &str) -> bool {
        std::iter::once(file).chain(path::ancestors(file)).any(|path| self.ignored.contains(path))
    }
}

impl Store for WorkTree {
    fn read(&self, file: &str) -> Result<Vec<u8>, ReadError> {
        if self.is_ignored(file) { Err(ReadError::Missing) } else { self.disk.read(file) }
    }

    fn read_start(&self, file: &str, length: usize) -> Result<Vec<u8>, ReadError> {
        if self.is_ignored(file) {
            Err(ReadError::Missing)
        } else {
            self.disk.read_start(file, length)
        }
    }

    fn warnings(&self) -> Vec<String> {
        self.disk.warnings()
    }

    fn list(&self, folder: &str) -> Vec<Entry> {
        let mut entries = self.disk.list(folder);
        entries.retain(|entry| !self.is_ignored(&path::join(folder, &entry.name)));
        entries
    }

    fn walk(&self, folder: &str) -> Vec<String> {
        if folder.is_empty() { self.files.clone() } else { self.disk.walk(folder) }
    }

    fn link_target(&self, link: &str) -> Option<String> {
        if self.is_ignored(link) { None } else { self.disk.link_target(link) }
    }
}
