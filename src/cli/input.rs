//! The options that say what to read, and the repository that they lead to.

use std::io::Read;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use rayon::prelude::*;

use super::Failure;
use crate::decode::InputOptions;
use crate::inputs::documents::STANDARD_INPUT;
use crate::inputs::is_main_compose_file;
use crate::knowledge::trees;
use crate::policy::path_glob;
use crate::repo::{self, Disk, MAX_FILE_BYTES, ReadError, Repo};
use crate::scan::Request;

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Skip paths that match this glob, relative to the repository root
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Also read files that .gitignore hides
    #[arg(long)]
    pub no_ignore: bool,
    /// Also read test source code
    #[arg(long)]
    pub include_tests: bool,
    /// Render Helm charts with this values file
    #[arg(long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// Render Helm charts with this value
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Interpolate Compose files from this file in place of .env
    #[arg(long, value_name = "FILE")]
    pub env_file: Vec<PathBuf>,
}

/// A repository on disk, and what to read of it.
pub struct Workspace {
    pub root: PathBuf,
    pub repo: Repo,
    pub request: Request,
}

impl InputArgs {
    /// No path means the working folder.
    pub fn open(&self, paths: &[PathBuf]) -> Result<Workspace, Failure> {
        self.open_resolved(paths, resolved(paths)?)
    }

    /// `named` is what [`resolved`] gives for `paths`.
    pub fn open_resolved(
        &self,
        paths: &[PathBuf],
        mut named: Vec<PathBuf>,
    ) -> Result<Workspace, Failure> {
        let working = existing(Path::new("."))?;
        if paths.is_empty() {
            named.push(working.clone());
        }

        let mut workspace = self.open_at(root_for(&working, &named), named)?;
        if is_project(&workspace.root) {
            workspace.request.with_dependents =
                named_parts(&workspace.repo, &workspace.request.targets);
        }
        if paths.iter().any(|path| is_piped(path)) {
            workspace.repo.register(STANDARD_INPUT, standard_input()?);
            workspace.request.targets.push(STANDARD_INPUT.to_owned());
        }
        Ok(workspace)
    }

    /// `root` and `named` come from [`existing`].
    pub fn open_at(&self, root: PathBuf, mut named: Vec<PathBuf>) -> Result<Workspace, Failure> {
        let targets: Vec<String> = named.iter().map(|path| Disk::relative(&root, path)).collect();
        let mut files = |paths: &[PathBuf]| -> Result<Vec<String>, Failure> {
            let files: Vec<PathBuf> =
                paths.iter().map(|path| existing(path)).collect::<Result<_, _>>()?;
            named.extend_from_slice(&files);
            Ok(files.iter().map(|file| Disk::relative(&root, file)).collect())
        };
        let (values, env_files) = (files(&self.values)?, files(&self.env_file)?);
        if let Some(bare) = self.set.iter().find(|assignment| !assignment.contains('=')) {
            return Err(Failure::of(format!("--set {bare}"), "expected KEY=VALUE"));
        }

        let is_test = |path: &&String| trees::is_test(path) || trees::is_test(&format!("{path}/"));
        let options = InputOptions {
            named_tests: targets.iter().filter(is_test).cloned().collect(),
            debug: false,
            include_tests: self.include_tests,
            values,
            set: self.set.clone(),
            env_files,
        };
        let request = Request {
            targets,
            with_dependents: Vec::new(),
            excludes: globs(&self.exclude)?,
            options,
        };
        Ok(Workspace {
            repo: Repo::new(Disk::new(root.clone(), named, !self.no_ignore)),
            root,
            request,
        })
    }
}

fn is_piped(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The canonical form of each path but standard input.
pub fn resolved(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    // Collected twice, so that the failure is that of the first bad path.
    let results: Vec<_> =
        paths.par_iter().filter(|path| !is_piped(path)).map(|path| existing(path)).collect();
    results.into_iter().collect()
}

/// The named files that others may use. A Compose project's main file stands alone, which spares
/// the most common small scan a read of the whole repository.
pub fn named_parts(repo: &Repo, targets: &[String]) -> Vec<String> {
    let is_part = |file: &&String| {
        !file.starts_with("../") && repo.is_file(file) && !is_main_compose_file(file)
    };
    targets.iter().filter(is_part).cloned().collect()
}

/// Whether all that is below a root belongs together. A loose file in the home or temporary folder
/// must not lead to a search of everything there.
pub fn is_project(root: &Path) -> bool {
    let shared_folders = [std::env::home_dir(), Some(std::env::temp_dir())];
    let is_root = |folder: PathBuf| folder.canonicalize().is_ok_and(|folder| folder == root);
    root.parent().is_some() && !shared_folders.into_iter().flatten().any(is_root)
}

pub fn globs(patterns: &[String]) -> Result<GlobSet, Failure> {
    let globs: Vec<_> = patterns
        .iter()
        .map(|pattern| path_glob(pattern))
        .collect::<Result<_, _>>()
        .map_err(Failure)?;
    GlobSet::new(globs).map_err(|error| Failure::of("bad glob", error))
}

/// The canonical form of a path that must exist. A link to a file is not followed: its own name may
/// show the file's kind, and its target must pass the repository's bounds check.
pub fn existing(path: &Path) -> Result<PathBuf, Failure> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let resolved = match path.file_name() {
        Some(name) if path.is_symlink() && !path.is_dir() => {
            folder.canonicalize().map(|folder| folder.join(name))
        }
        _ => path.canonicalize(),
    };
    resolved.map_err(|error| Failure::of(format!("cannot read `{}`", path.display()), error))
}

/// The git top level of what is named, else that of the working folder, else the working folder.
/// A folder named elsewhere on the disk is its own root.
pub fn root_for(working: &Path, named: &[PathBuf]) -> PathBuf {
    let holds_all = |root: &&Path| named.iter().all(|path| path.starts_with(root));
    let here = Disk::git_top(working).unwrap_or(working);
    let first_folder = named
        .first()
        .and_then(|first| if first.is_dir() { Some(first.as_path()) } else { first.parent() });
    let candidates = [first_folder.and_then(Disk::git_top), Some(here), first_folder];
    candidates.into_iter().flatten().find(holds_all).unwrap_or(here).to_owned()
}

fn standard_input() -> Result<String, Failure> {
    let failure = |cause: &dyn std::fmt::Display| Failure::of("cannot read standard input", cause);
    let mut bytes = Vec::new();
    let size = std::io::stdin()
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| failure(&error))?;
    if size as u64 > MAX_FILE_BYTES {
        return Err(failure(&ReadError::TooLarge));
    }
    Ok(repo::decode(&bytes).into_owned())
}
