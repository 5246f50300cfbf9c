//! `cagelint inventory`

use std::path::{Path, PathBuf};

use super::input::InputArgs;
use super::output::Outputs;
use super::policy::PolicyArgs;
use super::repositories::Repositories;
use super::{Outcome, Verdict};
use crate::report::{Report, inventory};
use crate::scan::{self, Judgement, Survey};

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
    let Some(repositories) = Repositories::of(&arguments.paths, arguments.policy.config.is_none())?
    else {
        let workspace = arguments.input.open(&arguments.paths)?;
        let session = arguments.policy.open(&arguments.input, workspace)?;
        let survey = session.survey()?;
        let judgement = scan::judge(&survey, &session.policy);
        return write(arguments, &session.workspace.root, &survey, &judgement);
    };

    let mut collector = repositories.collector();
    for paths in repositories.paths() {
        let workspace = arguments.input.open(paths)?;
        collector.prepare(&workspace);
        let session = arguments.policy.open(&arguments.input, workspace)?;
        let survey = session.survey()?;
        let judgement = scan::judge(&survey, &session.policy);
        collector.add(&session.workspace.root, survey, judgement);
    }
    let (root, survey, judgement) = collector.finish();
    write(arguments, root, &survey, &judgement)
}

fn write(arguments: &Args, root: &Path, survey: &Survey, judgement: &Judgement) -> Outcome {
    let named: Vec<&Path> = arguments.paths.iter().map(PathBuf::as_path).collect();
    arguments.outputs.spare_inputs(root, survey, &named)?;

    let report = Report::new(survey, judgement, None);
    arguments.outputs.write(|format, out| match format {
        Format::Human => inventory::human(out, &report),
        Format::Json => inventory::json(out, &report),
        Format::Markdown => inventory::markdown(out, &report),
        Format::Mermaid => inventory::mermaid(out, &report),
    })?;
    Ok(Verdict::Pass)
}
