//! `cagelint inventory`

use std::path::PathBuf;

use super::input::InputArgs;
use super::output::to_standard_output;
use super::policy::PolicyArgs;
use super::{Outcome, Verdict};
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, or `-` for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long)]
    format: Option<String>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(arguments: &Args) -> Outcome {
    let session = arguments.policy.open(&arguments.input, &arguments.paths)?;
    let survey = session.survey();
    to_standard_output(|out| report::json::inventory(out, &survey))?;
    Ok(Verdict::Pass)
}
