//! `cagelint rules`

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> super::Outcome {
    Err(super::Failure::of("rules", "not implemented"))
}
