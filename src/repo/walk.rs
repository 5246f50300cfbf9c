//! Lists the files below a folder, less those that git would ignore.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{Disk, MAX_FILE_BYTES, git};

pub(super) const IGNORE_FILE: &str = ".gitignore";

#[derive(Default)]
pub(super) struct Walk {
    pub files: Vec<PathBuf>,
    /// An ignore file above the walk that could not be obeyed, so that nothing was ignored. One
    /// inside the walk is among `files`, whatever its type, and becomes a finding.
    pub unusable: Option<PathBuf>,
    /// Why files that git tracks, but that an ignore rule matches, may be missing.
    pub git_error: Option<String>,
}

/// `root` and `start` are canonical.
pub(super) fn walk(root: &Path, start: &Path, honours_ignores: bool) -> Walk {
    if !honours_ignores {
        return Walk { files: every_file(start), ..Walk::default() };
    }

    let top = Disk::git_top(start);
    // The walker opens the ignore file of every folder above, even where it does not apply.
    let unusable_in = |folder: &Path| {
        let bounds = folder.starts_with(top.unwrap_or(start)).then_some(root);
        let files = [(folder.join(IGNORE_FILE), bounds), (folder.join(".git/info/exclude"), None)];
        files.into_iter().find(|(file, bounds)| !is_usable(file, *bounds)).map(|(file, _)| file)
    };
    if let Some(file) = start.ancestors().find_map(unusable_in) {
        let mut walk = Walk { files: every_file(start), ..Walk::default() };
        if file == start.join(IGNORE_FILE) {
            walk.files.push(file);
        } else {
            walk.unusable = Some(file);
        }
        return walk;
    }

    let Some(top) = top else {
        return unignored(root, start, false);
    };
    std::thread::scope(|scope| {
        let tracked = scope.spawn(|| git::tracked_files(start));
        let mut walk = unignored(root, start, true);
        match tracked.join().unwrap_or_else(|_| Ok(Vec::new())) {
            Ok(tracked) => walk.add_missing(start, &tracked),
            Err(cause) if walk.has_ignore_rules(top, start) => walk.git_error = Some(cause),
            Err(_) => {}
        }
        walk
    })
}

impl Walk {
    fn add_missing(&mut self, start: &Path, tracked: &[String]) {
        let known: HashSet<_> = self.files.iter().map(|file| file.as_os_str()).collect();
        let files = tracked.iter().map(|name| start.join(name));
        let missing: Vec<PathBuf> =
            files.filter(|file| !known.contains(file.as_os_str()) && file.is_file()).collect();
        self.files.extend(missing);
    }

    fn has_ignore_rules(&self, top: &Path, start: &Path) -> bool {
        let mut above = start.ancestors().take_while(|folder| folder.starts_with(top));
        self.files.iter().any(|file| file.ends_with(IGNORE_FILE))
            || above.any(|folder| folder.join(IGNORE_FILE).exists())
    }
}

/// Whether an ignore file is missing or can be read. A pipe would block the walk, and a link that
/// leaves `bounds` would let something outside the repository hide its files.
fn is_usable(file: &Path, bounds: Option<&Path>) -> bool {
    let Ok(metadata) = fs::metadata(file) else {
        return true;
    };
    let is_inside = |root: &Path| {
        !file.is_symlink() || file.canonicalize().is_ok_and(|real| real.starts_with(root))
    };
    metadata.is_dir()
        || (metadata.is_file() && metadata.len() <= MAX_FILE_BYTES && bounds.is_none_or(is_inside))
}

fn unignored(root: &Path, start: &Path, in_git: bool) -> Walk {
    let (sender, set_apart) = mpsc::channel();
    let root = root.to_owned();
    let may_enter = move |entry: &DirEntry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        if is_folder && !is_usable(&entry.path().join(IGNORE_FILE), Some(&root)) {
            let _ = sender.send(entry.path().to_owned());
            return false;
        }
        true
    };

    let mut builder = WalkBuilder::new(start);
    builder.standard_filters(false).git_ignore(true).git_exclude(true);
    builder.parents(in_git).require_git(in_git);
    let mut walk = Walk { files: run(builder, may_enter), ..Walk::default() };

    for folder in set_apart.try_iter() {
        walk.files.extend(every_file(&folder));
        walk.files.push(folder.join(IGNORE_FILE));
    }
    walk
}

fn every_file(start: &Path) -> Vec<PathBuf> {
    let mut builder = WalkBuilder::new(start);
    builder.standard_filters(false);
    run(builder, |_| true)
}

fn run(
    mut builder: WalkBuilder,
    may_enter: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
) -> Vec<PathBuf> {
    builder.threads(rayon::current_num_threads());
    builder.filter_entry(move |entry| entry.file_name() != ".git" && may_enter(entry));

    let (sender, found) = mpsc::channel();
    builder.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            if let Some(file) = entry.ok().filter(is_file) {
                let _ = sender.send(file.into_path());
            }
            WalkState::Continue
        })
    });
    drop(sender);
    found.into_iter().collect()
}

fn is_file(entry: &DirEntry) -> bool {
    let kind = entry.file_type();
    kind.is_some_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
}
