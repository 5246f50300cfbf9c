//! Tells several repositories from several parts of one, so that each gets its own policy.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::Failure;
use super::input::{InputArgs, Workspace, existing, named_parts, resolved, root_for};
use super::output::note;
use super::policy::{PolicyArgs, Session};
use crate::policy::Config;
use crate::repo::{Disk, Repo};

/// Outside git, a folder that holds one of these is the top of a project.
const PROJECT_SIGNS: [&str; 4] = [".github", ".gitignore", "LICENSE", "LICENSE.md"];

pub struct Repository {
    /// Where it is, from where reported paths start. Empty if it is the only one.
    pub folder: String,
    pub session: Session,
}

/// The named paths under their roots.
type Roots<'a> = IndexMap<&'a Path, Vec<PathBuf>>;

/// One session for each repository that `paths` name. A config or baseline that the user names is
/// written for one tree, so with either there is one session.
pub fn open(
    paths: &[PathBuf],
    input: &InputArgs,
    policy: &PolicyArgs,
    names_baseline: bool,
) -> Result<Vec<Repository>, Failure> {
    let as_one = |named: Vec<PathBuf>| -> Result<_, Failure> {
        let session = policy.open(input, input.open_resolved(paths, named)?)?;
        Ok(vec![Repository { folder: String::new(), session }])
    };
    let named = resolved(paths)?;
    if paths.len() < 2 || named.len() < paths.len() {
        return as_one(named);
    }

    let base = root_for(&existing(Path::new("."))?, &named);
    // A submodule that is scanned with the work tree around it is under that tree's policy.
    if Disk::git_top(&base).is_some() && named.iter().all(|path| path.starts_with(&base)) {
        return as_one(named);
    }

    let roots = by_root(&base, &named);
    if names_baseline || policy.config.is_some() || !are_separate(&base, &roots) {
        for root in roots.keys().filter(|root| **root != base && has_config(root)) {
            let folder = Disk::relative(&base, root);
            note(&format!("the config in `{folder}` does not apply unless it is scanned alone"));
        }
        return as_one(named);
    }
    if has_config(&base) && !roots.contains_key(base.as_path()) {
        note("the working folder's config does not apply, since each repository has its own");
    }

    let mut repositories = Vec::new();
    for (root, named) in roots {
        let folder = Disk::relative(&base, root);
        let session = policy.open(input, workspace(input, root, named)?);
        let session = session.map_err(|failure| failure.within(&folder))?;
        repositories.push(Repository { folder, session });
    }
    Ok(repositories)
}

fn workspace(input: &InputArgs, root: &Path, named: Vec<PathBuf>) -> Result<Workspace, Failure> {
    let mut workspace = input.open_at(root.to_owned(), named)?;
    workspace.request.with_dependents = named_parts(&workspace.repo, &workspace.request.targets);
    Ok(workspace)
}

/// A path's root is its git top level, or else the outermost named folder that holds it.
fn by_root<'a>(base: &'a Path, named: &'a [PathBuf]) -> Roots<'a> {
    let base_top = Disk::git_top(base);
    // Every path below the base has the base's folders above it, so those are looked at once.
    let top_of = |path: &'a Path| {
        let mut below = path.ancestors().take_while(|folder| *folder != base);
        let top = below.find(|folder| Disk::is_git_top(folder));
        top.or(base_top.filter(|_| path.starts_with(base)))
    };
    let facts: Vec<_> =
        named.par_iter().map(|path| (path.as_path(), path.is_dir(), top_of(path))).collect();
    let folders: Vec<&Path> =
        facts.iter().filter(|(_, is_folder, _)| *is_folder).map(|(path, ..)| *path).collect();

    let mut roots = Roots::new();
    for (path, _, top) in facts {
        let outermost = || folders.iter().copied().filter(|folder| path.starts_with(folder)).min();
        roots.entry(top.or_else(outermost).unwrap_or(base)).or_default().push(path.to_owned());
    }
    roots
}

fn are_separate(base: &Path, roots: &Roots) -> bool {
    let roots: Vec<&Path> = roots.keys().copied().collect();
    let holds_another = |root: &&Path| roots.iter().any(|it| it != root && it.starts_with(root));
    if roots.len() < 2 || roots.iter().any(holds_another) {
        return false;
    }
    if roots.iter().any(|root| !root.starts_with(base) || has_config(root)) {
        return true;
    }
    // A config above them all, where none has its own, is meant for them all.
    if has_config(base) {
        return false;
    }

    let has_sign = |root: &Path| PROJECT_SIGNS.iter().any(|name| root.join(name).exists());
    roots.iter().any(|root| Disk::git_top(root).is_some() || (has_sign(root) && !has_sign(base)))
}

fn has_config(root: &Path) -> bool {
    Config::name_in(&Repo::new(Disk::new(root.to_owned(), Vec::new(), false))).is_some()
}
