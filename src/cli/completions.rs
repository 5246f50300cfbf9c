//! `cagelint completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::output::to_standard_output;
use super::{Cli, Outcome, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(arguments: &Args) -> Outcome {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "cagelint", &mut script);
    to_standard_output(|out| out.write_all(&script))?;
    Ok(Verdict::Pass)
}
