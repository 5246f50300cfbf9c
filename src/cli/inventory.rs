//! `cagelint inventory`

use std::path::PathBuf;

use super::input::InputArgs;
use super::output::Outputs;
use super::policy::PolicyArgs;
use super::{Outcome, Verdict};
use crate::report::{Report, inventory};
use crate::scan;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, or `-` for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    outputs: Outputs<Format>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Markdown,
    Mermaid,
}

pub fn run(arguments: &Args) -> Outcome {
    let workspace = arguments.input.open(&arguments.paths)?;
    let session = arguments.policy.open(&arguments.input, workspace)?;
    let survey = session.survey()?;
    let judgement = scan::judge(&survey, &session.policy);
    let report = Report::new(&survey, &judgement, None);
    arguments.outputs.write(|format, out| match format {
        Format::Human => inventory::human(out, &report),
        Format::Json => inventory::json(out, &report),
        Format::Markdown => inventory::markdown(out, &report),
        Format::Mermaid => inventory::mermaid(out, &report),
    })?;
    Ok(Verdict::Pass)
}
