//! The options that say which policy holds, and a workspace under that policy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Failure;
use super::input::{InputArgs, Workspace, existing, globs};
use super::output::{warn_of, with_progress};
use crate::diff::{self, Version};
use crate::inputs::documents::STANDARD_INPUT;
use crate::model::{Container, Finding, Problem, ProblemKind, path};
use crate::policy::{Approved, Base, Baseline, CONFIG_NAME, Config, ConfigError, Policy};
use crate::repo::git::Commit;
use crate::repo::{Disk, ReadError, Repo, Source};
use crate::scan::{self, Survey};

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Policy")]
pub struct PolicyArgs {
    /// Read the policy from this file [default: cagelint.toml at the repository root]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Take the config, exceptions, role labels and baseline from this git ref
    #[arg(long, value_name = "REF")]
    pub policy_from: Option<String>,
    /// Treat every service as a sandbox
    #[arg(long)]
    pub strict: bool,
    /// Also report what exceptions accept
    #[arg(long)]
    pub no_exceptions: bool,
}

pub struct Session {
    pub workspace: Workspace,
    pub policy: Policy,
    /// The ref that `--policy-from` names, and its files.
    base: Option<(String, Repo)>,
    /// What the same scan finds in that ref.
    base_scan: Option<BaseScan>,
}

struct BaseScan {
    containers: Vec<Container>,
    problems: Vec<Problem>,
    findings: Vec<Finding>,
}

impl PolicyArgs {
    pub fn open(&self, input: &InputArgs, workspace: Workspace) -> Result<Session, Failure> {
        let mut base = None;
        if let Some(name) = &self.policy_from {
            let commit = Commit::open(&workspace.root, name).map_err(|cause| {
                Failure::of(format!("--policy-from {}", name.escape_debug()), cause)
            })?;
            base = Some((name.clone(), Repo::new(commit)));
        }

        let policy = Policy {
            strict: self.strict,
            ignores_exceptions: self.no_exceptions,
            ..Policy::default()
        };
        let mut session = Session { workspace, policy, base, base_scan: None };
        session.policy.config = session.config(self.config.as_deref())?;
        session.set_scope(input)?;

        if let Some((name, repo)) = &session.base {
            let survey = session.survey_of(repo);
            let accepted = scan::judge(&survey, &session.policy).accepted;
            let accepted = accepted.iter().map(|accepted| &accepted.finding);
            session.policy.base = Some(Base::new(name, &survey.containers, accepted));
            session.base_scan = Some(BaseScan {
                findings: scan::findings(&survey),
                containers: survey.containers,
                problems: survey.problems,
            });
        }
        Ok(session)
    }
}

impl Session {
    /// Fails if standard input was named and holds nothing that can be scanned.
    pub fn survey(&self) -> Result<Survey<'_>, Failure> {
        let survey = self.survey_of(&self.workspace.repo);
        warn_of(survey.repo);
        if survey.containers.iter().any(|container| container.workload.unit == STANDARD_INPUT) {
            return Ok(survey);
        }

        for problem in &survey.problems {
            let source = survey.repo.source(problem.origin.span.file);
            if problem.kind == ProblemKind::Unreadable && source.path == STANDARD_INPUT {
                let line = source.line_of(problem.origin.span.range().start);
                let at = if line > 1 { format!(" at line {line}") } else { String::new() };
                let cause = survey.redactor.text(&problem.message);
                return Err(Failure::of(format!("cannot scan standard input{at}"), cause));
            }
        }
        Ok(survey)
    }

    /// Reads the same paths, under the same policy, in another version of the files.
    pub fn survey_of<'a>(&self, repo: &'a Repo) -> Survey<'a> {
        let mut survey = with_progress(|progress| {
            scan::survey(repo, &self.workspace.request, &self.policy, progress)
        });
        self.follow_renames(&mut survey);
        survey
    }

    /// Lets the base's policy find the containers that it knows under another name.
    fn follow_renames(&self, survey: &mut Survey) {
        let (Some((_, repo)), Some(base)) = (&self.base, &self.base_scan) else {
            return;
        };
        let old = Version { repo, containers: &base.containers, problems: &base.problems };
        let new = Version::of(survey);

        let pairs = diff::pair(old, new);
        let mut lineage = diff::lineage(old, new, &pairs);
        lineage.add_earlier_findings(&base.findings, &base.containers);

        self.policy.follow(&mut survey.containers, &mut lineage);
        survey.lineage = lineage;
    }

    /// Loads the baseline that the user named, or else the one that the config names.
    pub fn load_baseline(&mut self, named: Option<&Path>) -> Result<(), Failure> {
        let source = match (named, self.policy.config.baseline()) {
            (Some(file), _) => self.policy_file(file)?,
            (None, Some(path)) => match self.policy_repo().open(path) {
                Ok(source) => Some(source),
                Err(ReadError::Missing) if self.base.is_some() => None,
                Err(error) => {
                    let what = format!("cannot read `{path}`, the baseline that the config names");
                    return Err(Failure::of(what, error));
                }
            },
            (None, None) => None,
        };

        if let Some(source) = source {
            self.policy.baseline = Approved::from(&parse_baseline(&source)?);
        }
        Ok(())
    }

    /// Where the policy's files are read.
    fn policy_repo(&self) -> &Repo {
        self.base.as_ref().map_or(&self.workspace.repo, |(_, base)| base)
    }

    /// A file of policy that the user named. Under `--policy-from`, one in the repository is the
    /// base's, and there is none if only the change has it.
    fn policy_file(&self, file: &Path) -> Result<Option<Arc<Source>>, Failure> {
        let root = &self.workspace.root;
        let Some(path) = path_inside(root, file) else {
            return named_file(root, file).map(Some);
        };
        match self.policy_repo().open(&path) {
            Ok(source) => Ok(Some(source)),
            Err(_) if self.base.is_none() => named_file(root, file).map(Some),
            Err(ReadError::Missing) => existing(file).map(|_| None),
            Err(error) => Err(unreadable(file, &error)),
        }
    }

    fn config(&self, named: Option<&Path>) -> Result<Config, Failure> {
        let config = match named {
            Some(file) => {
                self.policy_file(file)?.map_or_else(|| Ok(Config::default()), Config::parse)
            }
            None => Config::of_root(self.policy_repo()),
        };
        config.map_err(|error| refusal(self.base.as_ref().map(|(name, _)| name.as_str()), &error))
    }

    /// Naming the config or its baseline scans everything, since either can affect any file.
    fn set_scope(&mut self, input: &InputArgs) -> Result<(), Failure> {
        let request = &mut self.workspace.request;
        let config = &self.policy.config;
        for target in &mut request.targets {
            let is_config = target.eq_ignore_ascii_case(CONFIG_NAME) || target == config.path();
            if is_config || config.baseline() == Some(target) {
                target.clear();
            }
        }

        request.excludes = excludes(input, config)?;
        self.policy.is_partial =
            !input.exclude.is_empty() || !request.targets.iter().any(String::is_empty);
        Ok(())
    }
}

pub fn parse_baseline(source: &Source) -> Result<Baseline, Failure> {
    Baseline::parse(&source.text)
        .map_err(|cause| Failure::of(format!("cannot use `{}`", source.path), cause))
}

/// The repository path of a named file. Links inside the repository are not followed: a change
/// could otherwise link its policy file to the outside, where it would be trusted as the user's.
pub fn path_inside(root: &Path, file: &Path) -> Option<String> {
    let absolute = std::path::absolute(file).ok()?;
    let top = absolute
        .ancestors()
        .filter(|folder| folder.canonicalize().is_ok_and(|real| real == root))
        .last()?;
    Some(path::join("", &Disk::relative(top, &absolute))).filter(|path| !path.starts_with("../"))
}

/// A file that the user named, which may lie outside the root.
pub fn named_file(root: &Path, file: &Path) -> Result<Arc<Source>, Failure> {
    let named = existing(file)?;
    let repo = Repo::new(Disk::new(root.to_owned(), vec![named.clone()], false));
    repo.open(&Disk::relative(root, &named)).map_err(|error| unreadable(file, &error))
}

fn unreadable(file: &Path, error: &ReadError) -> Failure {
    Failure::of(format!("cannot read `{}`", file.display()), error)
}

/// Those of the command line and of the config.
pub fn excludes(input: &InputArgs, config: &Config) -> Result<globset::GlobSet, Failure> {
    let configured = config.settings.exclude.iter().map(|pattern| pattern.as_str().to_owned());
    globs(&input.exclude.iter().cloned().chain(configured).collect::<Vec<_>>())
}

/// A config's error, with the ref or folder that holds the config if that is not the work tree.
pub fn refusal(side: Option<&str>, error: &ConfigError) -> Failure {
    Failure(side.map_or_else(|| error.to_string(), |side| format!("in `{side}`, {error}")))
}
