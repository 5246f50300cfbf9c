//! `cagelint scan`

use std::path::{Path, PathBuf};

use super::fix::FixArgs;
use super::input::InputArgs;
use super::output::OutputArgs;
use super::policy::{PolicyArgs, Session};
use super::replace::replace;
use super::{Failure, Outcome, Verdict};
use crate::policy::config::FailOn;
use crate::policy::{Approved, Baseline, CONFIG_NAME};
use crate::repo;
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
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Leave out the findings that this file holds
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the open findings in this file, and pass [default: that of --baseline, else
    /// cagelint-baseline.json]
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    write_baseline: Option<Option<PathBuf>>,
    #[command(flatten)]
    fix: FixArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    /// The config does not count, since naming it scans everything.
    pub fn names_one_file(&self) -> bool {
        matches!(self.paths.as_slice(), [path] if path.is_file() && !path.ends_with(CONFIG_NAME))
    }
}

pub fn run(arguments: &Args) -> Outcome {
    let mut session = arguments.policy.open(&arguments.input, &arguments.paths)?;
    if let (Some(file), None) = (&arguments.baseline, &arguments.write_baseline) {
        session.policy.baseline = read_baseline(&session, file)?;
    }

    let fixed = arguments.fix.apply(&session.workspace, |repo| {
        let survey = session.survey_of(repo);
        let findings = scan::judge(&survey, &session.policy).findings;
        (survey, findings)
    })?;
    let survey = session.survey_of(fixed.as_ref().unwrap_or(&session.workspace.repo));
    let mut judgement = scan::judge(&survey, &session.policy);
    if let Some(named) = &arguments.write_baseline {
        let file = named.as_ref().or(arguments.baseline.as_ref());
        write_baseline(
            &file.cloned().unwrap_or(session.workspace.root.join(BASELINE_NAME)),
            &survey,
            &mut judgement,
        )?;
    }
    judgement.drop_repeats(&survey);

    let threshold = arguments
        .fail_on
        .or(session.policy.config.settings.fail_on)
        .unwrap_or_default()
        .threshold();
    let report = Report::new(&survey, &judgement, threshold);
    if !arguments.fix.dry_run {
        arguments.output.write(&report)?;
    }

    let verdict = if report.failing() > 0 { Verdict::Fail } else { Verdict::Pass };
    // The process is about to end, and freeing a large scan piece by piece takes time.
    std::mem::forget((survey, judgement));
    Ok(verdict)
}

fn read_baseline(session: &Session, file: &Path) -> Result<Approved, Failure> {
    let Some(source) = session.policy_file(file)? else {
        return Ok(Approved::default());
    };
    let baseline = Baseline::parse(&source.text);
    baseline
        .map(Approved::from)
        .map_err(|cause| Failure::of(format!("cannot use `{}`", file.display()), cause))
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
    let name = |finding| {
        survey
            .workload_of(finding)
            .map(|workload| survey.redactor.text(&workload.name).into_owned())
    };
    let baseline = Baseline::new(findings.iter().map(|finding| (finding, name(finding))));
    let text = serde_json::to_string_pretty(&baseline).map_err(|error| failure(&error))? + "\n";
    replace(file, text.as_bytes()).map_err(|error| failure(&error.kind()))
}
