//! `cagelint diff`

use std::path::{Path, PathBuf};

use super::input::{InputArgs, existing};
use super::output::{Outputs, note, with_progress};
use super::policy::{excludes, named_file, refusal};
use super::{Failure, Outcome, Verdict};
use crate::decode::InputOptions;
use crate::diff::{self, Side};
use crate::model::path;
use crate::policy::{Config, Policy};
use crate::repo::git::{self, Commit, WorkTree};
use crate::repo::{Disk, Repo};
use crate::report::diff::Comparison;
use crate::scan::{self, Progress, Request};

#[derive(clap::Args)]
pub struct Args {
    /// A folder or a git ref; `main...` is where this branch left main
    old: String,
    /// A folder or a git ref [default: the work tree]
    new: Option<String>,
    /// Read each side's policy from this path in it [default: cagelint.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    outputs: Outputs<Format>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Sarif,
    Markdown,
}

/// One side's files and policy.
struct Version {
    name: String,
    files: Files,
    policy: Policy,
}

enum Files {
    Commit(Repo),
    WorkTree { repo: Repo, unfiltered: Repo },
    Folder { repo: Repo, unfiltered: Repo },
}

pub fn run(arguments: &Args) -> Outcome {
    let working = existing(Path::new("."))?;
    let root = Disk::git_top(&working).unwrap_or(&working);
    // As in git, `A...B` alone compares B with where it left A.
    let range_end =
        arguments.old.split_once("...").map(|(_, end)| end).filter(|end| !end.is_empty());
    let new_name =
        arguments.new.as_deref().or(range_end.filter(|_| !Path::new(&arguments.old).is_dir()));
    let (old, old_fault) = arguments.version(root, Some(&arguments.old))?;
    let (new, new_fault) = arguments.version(root, new_name)?;
    new_fault.map_or(Ok(()), Err)?;
    // The change that repairs a config must be able to pass.
    if let Some(Failure(fault)) = old_fault {
        note(&format!("the old config counts as empty: {fault}"));
    }
    let request = arguments.request(root, &old, &new)?;
    let (before, after) =
        with_progress(|progress| (old.side(&request, progress), new.side(&request, progress)));
    let changes = diff::compare(&before, &after, &request);
    let containers = after.survey.live().count();
    let comparison = Comparison { old: &old.name, new: &new.name, containers, changes: &changes };
    arguments.outputs.write(|format, out| match format {
        Format::Human => comparison.human(out),
        Format::Json => comparison.json(out),
        Format::Sarif => comparison.sarif(out),
        Format::Markdown => comparison.markdown(out),
    })?;
    Ok(if changes.iter().any(|change| change.widens) { Verdict::Fail } else { Verdict::Pass })
}

impl Args {
    /// No name means the work tree. An invalid config counts as empty, and its error is returned.
    fn version(
        &self,
        root: &Path,
        name: Option<&str>,
    ) -> Result<(Version, Option<Failure>), Failure> {
        let files = self.files(root, name)?;
        let config = match self.config.as_deref().map(|file| (file, repository_path(root, file))) {
            Some((file, path)) if path.starts_with("../") => Config::parse(named_file(root, file)?),
            Some((_, file)) if files.repo().is_file(&file) => Config::read(files.repo(), &file),
            Some(_) => Ok(Config::default()),
            None => Config::of_root(files.repo()),
        };
        let fault = config.as_ref().err().map(|error| refusal(name, error));
        let policy = Policy { config: config.unwrap_or_default(), ..Policy::default() };
        Ok((Version { name: name.unwrap_or("work tree").to_owned(), files, policy }, fault))
    }

    fn files(&self, root: &Path, name: Option<&str>) -> Result<Files, Failure> {
        let disk = |root: &Path, honours_ignores| {
            Repo::new(Disk::new(root.to_owned(), Vec::new(), honours_ignores))
        };
        let folder = |root: &Path| Files::Folder {
            repo: disk(root, !self.input.no_ignore),
            unfiltered: disk(root, false),
        };
        let Some(name) = name else {
            if self.input.no_ignore || Disk::git_top(root).is_none() {
                return Ok(folder(root));
            }
            return Ok(Files::WorkTree {
                repo: Repo::new(WorkTree::open(root)),
                unfiltered: disk(root, false),
            });
        };
        if !Path::new(name).is_dir() {
            let commit = Commit::open(root, name);
            let commit = commit.map_err(|cause| {
                Failure::of(format!("`{name}` is neither a folder nor a git ref"), cause)
            })?;
            return Ok(Files::Commit(Repo::new(commit)));
        }
        // Preferring the folder would let a change bring its own base.
        if git::resolve(root, name).is_ok() {
            let advice = format!("write `./{name}` for the folder or `{name}~0` for the ref");
            return Err(Failure::of(format!("`{name}` is both a folder and a git ref"), advice));
        }
        Ok(folder(&existing(Path::new(name))?))
    }

    /// The old side's excludes hold for both, so that a change cannot exclude itself.
    fn request(&self, root: &Path, old: &Version, new: &Version) -> Result<Request, Failure> {
        let input = &self.input;
        let config =
            self.config.iter().filter(|file| !repository_path(root, file).starts_with("../"));
        for file in input.values.iter().chain(&input.env_file).chain(config) {
            if ![old, new]
                .iter()
                .any(|version| version.files.repo().is_file(&repository_path(root, file)))
            {
                let cause = "neither side has it; give its path from their root";
                return Err(Failure::of(format!("cannot read `{}`", file.display()), cause));
            }
        }
        let paths =
            |files: &[PathBuf]| files.iter().map(|file| repository_path(root, file)).collect();
        let options = InputOptions {
            include_tests: input.include_tests,
            values: paths(&input.values),
            set: input.set.clone(),
            env_files: paths(&input.env_file),
        };
        Ok(Request {
            targets: vec![String::new()],
            with_dependents: Vec::new(),
            excludes: excludes(input, &old.policy.config)?,
            options,
        })
    }
}

/// A relative path starts from each side's root.
fn repository_path(root: &Path, file: &Path) -> String {
    path::join("", &Disk::relative(root, &root.join(file)))
}

impl Files {
    fn repo(&self) -> &Repo {
        let (Self::Commit(repo) | Self::WorkTree { repo, .. } | Self::Folder { repo, .. }) = self;
        repo
    }
}

impl Version {
    fn side(&self, request: &Request, progress: &Progress) -> Side<'_> {
        // A .gitignore that hides itself is no part of a commit, but is part of a folder.
        let (ignore_files, unfiltered) = match &self.files {
            Files::Commit(repo) => (repo, None),
            Files::WorkTree { repo, unfiltered } => (repo, Some(unfiltered)),
            Files::Folder { unfiltered, .. } => (unfiltered, Some(unfiltered)),
        };
        let survey = scan::survey(self.files.repo(), request, &self.policy, progress);
        Side { survey, config: &self.policy.config, ignore_files, unfiltered }
    }
}
