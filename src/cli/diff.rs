//! `cagelint diff`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::{InputArgs, existing, named_parts};
use super::output::{Outputs, note, warn_of, with_progress};
use super::policy::{excludes, named_file, parse_baseline, path_inside, refusal};
use super::{Failure, Outcome, Verdict};
use crate::decode::InputOptions;
use crate::diff::{self, Side};
use crate::model::path;
use crate::policy::config::FailOn;
use crate::policy::{Baseline, Config, Policy};
use crate::repo::git::{self, Commit, WorkTree};
use crate::repo::{Disk, ReadError, Repo, Source};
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
    /// Compare each side's baseline at this path in it [default: the config's]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Compare only the containers in this file or folder. Repeat it for several
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 1 on a widening of this severity or worse
    #[arg(long, value_name = "SEVERITY", ignore_case = true, default_value = "low")]
    fail_on: FailOn,
    /// Pass the widenings for which a failing diff printed this code, and no other set of them
    #[arg(long, value_name = "CODE")]
    approve: Vec<String>,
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
    baseline: Option<(Arc<Source>, Baseline)>,
}

enum Files {
    Commit(Repo),
    WorkTree { repo: Repo, unfiltered: Repo },
    Folder { repo: Repo, unfiltered: Repo },
}

pub fn run(arguments: &Args) -> Outcome {
    let working = existing(Path::new("."))?;
    let root = Disk::git_top(&working).unwrap_or(&working);

    let (old, old_error) = arguments.version(root, Some(&arguments.old))?;
    let (new, new_error) = arguments.version(root, arguments.new_name())?;
    if let Some(failure) = new_error {
        return Err(failure);
    }
    // The change that repairs a config must be able to pass.
    if let Some(Failure(error)) = old_error {
        note(&format!("the old config counts as empty: {error}"));
    }

    let request = arguments.request(root, &old, &new)?;
    let (before, after) =
        with_progress(|progress| (old.side(&request, progress), new.side(&request, progress)));
    for (version, side) in [(&old, &before), (&new, &after)] {
        warn_of(side.survey.repo);
        // A commit's files may also be in the work tree.
        let folder = existing(Path::new(&version.name)).ok().filter(|folder| folder.is_dir());
        arguments.outputs.spare_inputs(folder.as_deref().unwrap_or(root), &side.survey, &[])?;
    }
    let diff = diff::compare(&before, &after, &request);

    let is_given = |code: &String| arguments.approve.iter().any(|it| it.eq_ignore_ascii_case(code));
    let comparison = Comparison {
        old: &old.name,
        new: &new.name,
        containers: after.survey.live().count(),
        changes: &diff.changes,
        threshold: arguments.fail_on.threshold(),
        approval_code: diff.approval_code.as_deref(),
        is_approved: diff.approval_code.as_ref().is_some_and(is_given),
        has_other_approval: !arguments.approve.is_empty(),
    };
    arguments.outputs.write(|format, out| match format {
        Format::Human => comparison.human(out),
        Format::Json => comparison.json(out),
        Format::Sarif => comparison.sarif(out),
        Format::Markdown => comparison.markdown(out),
    })?;

    if comparison.passed() {
        return Ok(Verdict::Pass);
    }
    // SARIF has no place for the verdict and the code.
    if matches!(arguments.outputs.printed()?, None | Some(Format::Sarif)) {
        note(&comparison.outcome().unwrap_or_default());
    }
    Ok(Verdict::Fail)
}

impl Args {
    /// As in git, `A...B` alone compares B with where it left A.
    fn new_name(&self) -> Option<&str> {
        if self.new.is_some() || Path::new(&self.old).is_dir() {
            return self.new.as_deref();
        }
        self.old.split_once("...").map(|(_, end)| end).filter(|end| !end.is_empty())
    }

    /// No name means the work tree. An invalid config or baseline counts as empty, and its error
    /// is returned.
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
        let mut error = config.as_ref().err().map(|error| refusal(name, error));
        let policy = Policy { config: config.unwrap_or_default(), ..Policy::default() };

        let baseline =
            self.baseline(root, files.repo(), &policy.config).unwrap_or_else(|failure| {
                error.get_or_insert(failure);
                None
            });
        let name = name.unwrap_or("work tree").to_owned();
        Ok((Version { name, files, policy, baseline }, error))
    }

    /// One outside the repository is the same for both sides, and needs no comparing.
    fn baseline(
        &self,
        root: &Path,
        repo: &Repo,
        config: &Config,
    ) -> Result<Option<(Arc<Source>, Baseline)>, Failure> {
        let named = self.baseline.as_deref().map(|file| repository_path(root, file));
        let Some(path) = named.as_deref().or(config.baseline()) else {
            return Ok(None);
        };
        match repo.open(path) {
            Ok(source) => Ok(Some((Arc::clone(&source), parse_baseline(&source)?))),
            Err(error) if error == ReadError::Missing || path.starts_with("../") => Ok(None),
            Err(error) => Err(Failure::of(format!("cannot read `{path}`"), error)),
        }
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
        let policy_files = self.config.iter().chain(&self.baseline);
        let policy_files =
            policy_files.filter(|file| !repository_path(root, file).starts_with("../"));
        for file in
            input.values.iter().chain(&input.env_file).chain(&self.paths).chain(policy_files)
        {
            let path = repository_path(root, file);
            if !old.has(&path) && !new.has(&path) {
                let cause = "neither side has it; give its path from their root";
                return Err(Failure::of(format!("cannot read `{}`", file.display()), cause));
            }
        }

        let paths = |files: &[PathBuf]| -> Vec<String> {
            files.iter().map(|file| repository_path(root, file)).collect()
        };
        let options = InputOptions {
            include_tests: input.include_tests,
            values: paths(&input.values),
            set: input.set.clone(),
            env_files: paths(&input.env_file),
            ..InputOptions::default()
        };
        Ok(Request {
            targets: if self.paths.is_empty() { vec![String::new()] } else { paths(&self.paths) },
            with_dependents: Vec::new(),
            excludes: excludes(input, &old.policy.config)?,
            options,
        })
    }
}

/// A relative path starts from each side's root.
fn repository_path(root: &Path, file: &Path) -> String {
    let file = root.join(file);
    path_inside(root, &file).unwrap_or_else(|| path::join("", &Disk::relative(root, &file)))
}

impl Files {
    fn repo(&self) -> &Repo {
        let (Self::Commit(repo) | Self::WorkTree { repo, .. } | Self::Folder { repo, .. }) = self;
        repo
    }
}

impl Version {
    fn has(&self, path: &str) -> bool {
        self.files.repo().is_file(path) || self.files.repo().is_folder(path)
    }

    fn side(&self, request: &Request, progress: &Progress) -> Side<'_> {
        // A .gitignore that hides itself is no part of a commit, but is part of a folder.
        let (ignore_files, unfiltered) = match &self.files {
            Files::Commit(repo) => (repo, None),
            Files::WorkTree { repo, unfiltered } => (repo, Some(unfiltered)),
            Files::Folder { unfiltered, .. } => (unfiltered, Some(unfiltered)),
        };

        let mut request = request.clone();
        request.targets.retain(|target| self.has(target));
        request.with_dependents = named_parts(self.files.repo(), &request.targets);
        Side {
            survey: scan::survey(self.files.repo(), &request, &self.policy, progress),
            config: &self.policy.config,
            baseline: self.baseline.as_ref(),
            ignore_files,
            unfiltered,
        }
    }
}
