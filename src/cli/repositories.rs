//! Paths that lie in several repositories, each of which is held to its own policy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Failure;
use super::input::{Workspace, existing, root_for};
use super::output::note;
use crate::policy::Config;
use crate::repo::{Disk, Repo};
use crate::scan::{Combined, Judgement, Survey};

/// Named paths, by the root that each would have if it were named alone.
pub struct Repositories {
    working: PathBuf,
    paths: BTreeMap<PathBuf, Vec<PathBuf>>,
}

/// Gathers the scans of several repositories.
pub struct Collector {
    root: PathBuf,
    repo: Repo,
    combined: Combined,
}

impl Repositories {
    /// Nothing unless the paths have several roots, and one of those has a config that would be
    /// passed over. `can_split` is false where the options name one policy for all.
    pub fn of(paths: &[PathBuf], can_split: bool) -> Result<Option<Self>, Failure> {
        if paths.len() < 2 || paths.iter().any(|path| path.as_os_str() == "-") {
            return Ok(None);
        }

        let working = existing(Path::new("."))?;
        let named: Vec<PathBuf> =
            paths.iter().map(|path| existing(path)).collect::<Result<_, _>>()?;
        let common = root_for(&working, &named);
        // A submodule that is scanned with the work tree around it is under that tree's policy.
        if Disk::git_top(&common).is_some() && named.iter().all(|path| path.starts_with(&common)) {
            return Ok(None);
        }

        let mut by_root: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for path in &named {
            let root = root_for(&working, std::slice::from_ref(path));
            by_root.entry(root).or_default().push(path.clone());
        }
        let configured: Vec<&PathBuf> =
            by_root.keys().filter(|root| **root != common && has_config(root)).collect();
        if configured.is_empty() {
            return Ok(None);
        }

        let holds_another =
            |path: &PathBuf| by_root.keys().any(|root| root != path && root.starts_with(path));
        if !can_split || named.iter().any(holds_another) {
            for root in configured {
                let folder = Disk::relative(&working, root);
                note(&format!(
                    "the config in `{folder}` does not apply unless it is scanned alone"
                ));
            }
            return Ok(None);
        }
        Ok(Some(Self { working, paths: by_root }))
    }

    pub fn paths(&self) -> impl Iterator<Item = &[PathBuf]> {
        self.paths.values().map(Vec::as_slice)
    }

    pub fn collector(&self) -> Collector {
        let root = Disk::git_top(&self.working).unwrap_or(&self.working).to_owned();
        let named = self.paths.keys().cloned().collect();
        let repo = Repo::new(Disk::new(root.clone(), named, true));
        Collector { root, repo, combined: Combined::default() }
    }
}

impl Collector {
    /// Must be called before anything of the workspace is opened.
    pub fn prepare(&self, workspace: &Workspace) {
        workspace.repo.skip_ids_of(&self.repo);
    }

    pub fn add(&mut self, root: &Path, survey: Survey, judgement: Judgement) {
        let folder = Disk::relative(&self.root, root);
        self.repo.take_over(&folder, survey.repo);
        self.combined.add(&folder, survey, judgement);
    }

    /// The root that the result's paths start from, and the result.
    pub fn finish(&mut self) -> (&Path, Survey<'_>, Judgement) {
        let (survey, judgement) = std::mem::take(&mut self.combined).finish(&self.repo);
        (&self.root, survey, judgement)
    }
}

fn has_config(root: &Path) -> bool {
    Config::name_in(&Repo::new(Disk::new(root.to_owned(), Vec::new(), false))).is_some()
}
