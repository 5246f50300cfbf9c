//! `cagelint scan`

use std::path::PathBuf;

use super::input::InputArgs;
use super::output::{OutputArgs, with_progress};
use super::{Outcome, Verdict};
use crate::model::Severity;
use crate::policy::Policy;
use crate::scan;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, or `-` for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Treat every service as a sandbox
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(arguments: &Args) -> Outcome {
    let workspace = arguments.input.open(&arguments.paths)?;
    let policy = Policy { strict: arguments.strict };
    let survey = with_progress(|progress| scan::survey(&workspace.repo, &workspace.request, &policy, progress));
    let findings = scan::findings(&survey);
    let threshold = Severity::High;
    arguments.output.write(&survey, &findings, Some(threshold))?;
    Ok(if findings.iter().any(|finding| finding.severity >= threshold) { Verdict::Fail } else { Verdict::Pass })
}
