//! `cagelint inventory`

use std::path::PathBuf;

use super::input::InputArgs;
use super::output::{to_standard_output, with_progress};
use super::{Outcome, Verdict};
use crate::policy::Policy;
use crate::{report, scan};

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, or `-` for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long)]
    format: Option<String>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(arguments: &Args) -> Outcome {
    let workspace = arguments.input.open(&arguments.paths)?;
    let survey =
        with_progress(|progress| scan::survey(&workspace.repo, &workspace.request, &Policy::default(), progress));
    to_standard_output(|out| report::json::inventory(out, &survey))?;
    Ok(Verdict::Pass)
}
