//! `cagelint inventory`

use std::path::{Path, PathBuf};

use super::input::InputArgs;
use super::output::Outputs;
use super::policy::PolicyArgs;
use super::repositories::{self, Repository};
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
    /// List every row, however long the report gets
    #[arg(long, short, help_heading = "Output")]
    verbose: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Markdown,
    Mermaid,
}

pub fn run(arguments: &Args) -> Outcome {
    let Args { paths, input, policy, .. } = arguments;
    let mut repositories = repositories::open(paths, input, policy, false)?;
    // The leading rows count failing findings, as a scan would.
    if repositories.len() > 1 {
        for Repository { folder, session } in &mut repositories {
            session.load_baseline(None).map_err(|failure| failure.within(folder))?;
        }
    }

    let mut scans = Vec::new();
    for repository in &repositories {
        let survey = repository.session.survey()?;
        let mut judgement = scan::judge(&survey, &repository.session.policy);
        judgement.drop_repeats(&survey);
        scans.push((repository, survey, judgement));
    }

    let named: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
    let mut reports = Vec::new();
    for (Repository { folder, session }, survey, judgement) in &scans {
        arguments.outputs.spare_inputs(&session.workspace.root, survey, &named)?;
        let threshold = session.policy.config.settings.fail_on.unwrap_or_default().threshold();
        reports.push(Report::new(survey, judgement, threshold).in_folder(folder));
    }
    arguments.outputs.write(|format, out| match format {
        Format::Human => inventory::human(out, &reports, arguments.verbose),
        Format::Json => inventory::json(out, &reports),
        Format::Markdown => inventory::markdown(out, &reports),
        Format::Mermaid => inventory::mermaid(out, &reports),
    })?;
    Ok(Verdict::Pass)
}
