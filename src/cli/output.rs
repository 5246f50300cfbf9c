//! Where reports go, and in which format.

use std::io::{self, BufWriter, ErrorKind, Write};

use super::Failure;
use crate::model::{Finding, Severity};
use crate::report;
use crate::scan::{Progress, Survey};

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    #[arg(long)]
    format: Option<String>,
}

impl OutputArgs {
    pub fn write(&self, survey: &Survey, findings: &[Finding], threshold: Option<Severity>) -> Result<(), Failure> {
        to_standard_output(|out| report::json::scan(out, survey, findings, threshold))
    }
}

/// Runs `work`, showing its progress on a terminal once it has taken a second.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    work(&Progress::default())
}

/// A reader that stops early, as `head` does, is no failure.
pub fn to_standard_output(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::of("cannot write the report", error)),
        _ => Ok(()),
    }
}
