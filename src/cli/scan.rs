//! `cagelint scan`

use std::path::{Path, PathBuf};

use super::fix::FixArgs;
use super::input::{InputArgs, Workspace};
use super::output::OutputArgs;
use super::policy::{PolicyArgs, Session};
use super::replace::replace;
use super::repositories::Repositories;
use super::{Failure, Outcome, Verdict};
use crate::inputs::is_main_compose_file;
use crate::policy::Baseline;
use crate::policy::config::FailOn;
use crate::repo::{self, Repo};
use crate::report::Report;
use crate::scan::{self, Judgement, Survey};

const BASELINE_NAME: &str = "cagelint-baseline.json";

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, or `-` for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 1 on a finding of this severity or worse [default: the config's, else high]
    #[arg(long, value_name = "SEVERITY", ignore_case = true)]
    fail_on: Option<FailOn>,
    /// List on standard error each file, call and sighting that was passed over, and why
    #[arg(long)]
    debug: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Leave out the findings that this file holds [default: the config's]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also report what the config's baseline holds
    #[arg(long, conflicts_with = "baseline")]
    no_baseline: bool,
    /// Record the open findings in this file, and pass [default: that of --baseline or the config,
    /// else cagelint-baseline.json]
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    write_baseline: Option<Option<PathBuf>>,
    #[command(flatten)]
    fix: FixArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    /// Naming any other file reads the whole repository, to find what uses it.
    pub fn names_one_unit(&self) -> bool {
        matches!(self.paths.as_slice(), [path] if path.to_str().is_some_and(is_main_compose_file))
    }

    fn open(&self, mut workspace: Workspace) -> Result<Session, Failure> {
        workspace.request.options.debug = self.debug;
        let mut session = self.policy.open(&self.input, workspace)?;
        if !self.no_baseline && self.write_baseline.is_none() {
            session.load_baseline(self.baseline.as_deref())?;
        }
        Ok(session)
    }

    fn apply_fixes(&self, session: &Session) -> Result<Option<Repo>, Failure> {
        self.fix.apply(&session.workspace, |repo| {
            let survey = session.survey_of(repo);
            let findings = scan::judge(&survey, &session.policy).findings;
            (survey, findings)
        })
    }

    /// Scans the `fixed` files if there are any, and writes the baseline if asked to.
    fn scan<'a>(
        &self,
        session: &'a Session,
        fixed: Option<&'a Repo>,
    ) -> Result<(Survey<'a>, Judgement), Failure> {
        let survey = match fixed {
            Some(fixed) => session.survey_of(fixed),
            None => session.survey()?,
        };
        if self.debug {
            list_skips(&survey);
        }

        let mut judgement = scan::judge(&survey, &session.policy);
        if let Some(named) = &self.write_baseline {
            let file = match named.as_ref().or(self.baseline.as_ref()) {
                Some(file) => file.clone(),
                None => default_baseline(session)?,
            };
            write_baseline(&file, &survey, &mut judgement)?;
        }
        judgement.drop_repeats(&survey);
        Ok((survey, judgement))
    }

    fn fail_on(&self, session: &Session) -> FailOn {
        self.fail_on.or(session.policy.config.settings.fail_on).unwrap_or_default()
    }

    /// `baseline` is the file that the config names.
    fn report(
        &self,
        root: &Path,
        baseline: Option<PathBuf>,
        survey: &Survey,
        judgement: &Judgement,
        fail_on: FailOn,
    ) -> Outcome {
        let report = Report::new(survey, judgement, fail_on.threshold());
        if !self.fix.dry_run {
            let named = self.paths.iter().chain(&self.baseline).chain(&baseline);
            let named: Vec<&Path> =
                named.chain(&self.policy.config).map(PathBuf::as_path).collect();
            self.output.spare_inputs(root, survey, &named)?;
            self.output.write(&report)?;
        }
        Ok(if report.failing() > 0 { Verdict::Fail } else { Verdict::Pass })
    }
}

pub fn run(arguments: &Args) -> Outcome {
    let names_policy = arguments.policy.config.is_some()
        || arguments.baseline.is_some()
        || arguments.write_baseline.is_some();
    if let Some(repositories) = Repositories::of(&arguments.paths, !names_policy)? {
        return run_each(arguments, &repositories);
    }

    let session = arguments.open(arguments.input.open(&arguments.paths)?)?;
    let fixed = arguments.apply_fixes(&session)?;
    let (survey, judgement) = arguments.scan(&session, fixed.as_ref())?;

    let root = &session.workspace.root;
    let baseline = session.policy.config.baseline().map(|path| root.join(path));
    let outcome =
        arguments.report(root, baseline, &survey, &judgement, arguments.fail_on(&session));
    // The process is about to end, and freeing a large scan piece by piece takes time.
    std::mem::forget((survey, judgement));
    outcome
}

/// One report has one threshold, so the strictest of the repositories' holds.
fn run_each(arguments: &Args, repositories: &Repositories) -> Outcome {
    let mut collector = repositories.collector();
    let mut fail_on = FailOn::Never;
    for paths in repositories.paths() {
        let workspace = arguments.input.open(paths)?;
        collector.prepare(&workspace);
        let session = arguments.open(workspace)?;
        fail_on = fail_on.min(arguments.fail_on(&session));

        let fixed = arguments.apply_fixes(&session)?;
        let (survey, judgement) = arguments.scan(&session, fixed.as_ref())?;
        collector.add(&session.workspace.root, survey, judgement);
    }

    let (root, survey, judgement) = collector.finish();
    arguments.report(root, None, &survey, &judgement, fail_on)
}

/// The repository chooses this path, so no link on it may lead outside.
fn default_baseline(session: &Session) -> Result<PathBuf, Failure> {
    let root = &session.workspace.root;
    let path = session.policy.config.baseline().unwrap_or(BASELINE_NAME);
    let file = root.join(path);

    let nearest = file.ancestors().find_map(|place| place.canonicalize().ok());
    if !nearest.is_some_and(|real| real.starts_with(root)) {
        return Err(Failure::of(format!("cannot write `{path}`"), repo::ReadError::Outside));
    }
    Ok(file)
}

/// Moves the open findings into the file.
fn write_baseline(file: &Path, survey: &Survey, judgement: &mut Judgement) -> Result<(), Failure> {
    let failure = |cause: &dyn std::fmt::Display| {
        Failure::of(format!("cannot write `{}`", file.display()), cause)
    };
    if file.exists() && !file.is_file() {
        return Err(failure(&"it is not a regular file"));
    }
    // In `--write-baseline compose.yaml`, the user probably meant a path to scan.
    if let Some(bytes) = std::fs::read(file).ok().filter(|bytes| !bytes.is_empty()) {
        Baseline::parse(&repo::decode(&bytes))
            .map_err(|cause| failure(&format!("it exists, and {cause}")))?;
    }

    let findings = std::mem::take(&mut judgement.findings);
    judgement.baselined = findings.len();
    let mask = |text: &str| survey.redactor.text(text).into_owned();
    let baseline = Baseline::new(findings.iter(), &survey.containers, &mask);
    let text = serde_json::to_string_pretty(&baseline).map_err(|error| failure(&error))? + "\n";
    replace(file, text.as_bytes()).map_err(|error| failure(&error.kind()))
}

fn list_skips(survey: &Survey) {
    let mut lines: Vec<_> = survey
        .skips
        .iter()
        .map(|skip| (&skip.path, skip.span.map(|span| survey.repo.locate(span).line), &skip.reason))
        .collect();
    lines.sort();
    lines.dedup();

    for (path, line, reason) in lines {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        super::remark(&survey.redactor.text(&format!("{path}{line}: {reason}")));
    }
}
