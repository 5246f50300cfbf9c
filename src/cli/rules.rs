//! `cagelint rules`

use super::output::Outputs;
use super::{Outcome, Verdict};
use crate::report::pages;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    outputs: Outputs<Format>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Markdown,
}

pub fn run(arguments: &Args) -> Outcome {
    arguments.outputs.write(|format, out| match format {
        Format::Human => pages::index(out),
        Format::Json => pages::index_as_json(out),
        Format::Markdown => pages::index_as_markdown(out),
    })?;
    Ok(Verdict::Pass)
}
