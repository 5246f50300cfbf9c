//! The command line: one file per command.

mod completions;
mod diff;
mod explain;
mod fix;
mod init;
mod input;
mod inventory;
mod kit;
mod output;
mod policy;
mod replace;
mod repositories;
mod rules;
mod scan;
mod server;

use std::fmt::Display;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::report::escape;

/// Enough for the parsers and evaluators to recurse up to their depth limits.
pub const STACK_BYTES: usize = 32 << 20;

/// Finds where a repository hands an AI agent's container authority over the host.
#[derive(Parser)]
#[command(
    name = "cagelint",
    version,
    after_help = "Exit codes: 0 nothing at the threshold, 1 something is, 2 bad usage or a failure."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    /// Report what each container is handed
    Scan(Box<scan::Args>),
    /// List every container with its authority, and the mount ledger
    Inventory(inventory::Args),
    /// Report what gained or lost authority between two folders or git refs
    Diff(diff::Args),
    /// Write a cagelint.toml from what the repository holds
    Init(init::Args),
    /// Show a rule's page
    Explain(explain::Args),
    /// List the rules
    Rules(rules::Args),
    /// Evaluate and compose Docker Sandbox Kits
    Kit(kit::Args),
    /// Show findings in an editor, as a language server on standard input and output
    Server(server::Args),
    /// Print completions for a shell
    Completions(completions::Args),
}

/// Exit code 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Pass,
    Fail,
}

/// Bad usage or config, or a failure of cagelint: exit code 2, with this message.
#[derive(Debug)]
struct Failure(String);

type Outcome = Result<Verdict, Failure>;

impl Failure {
    /// `what: cause`
    fn of(what: impl Display, cause: impl Display) -> Self {
        Self(format!("{what}: {cause}"))
    }

    /// Says in which of several repositories it happened.
    fn within(self, folder: &str) -> Self {
        if folder.is_empty() { self } else { Self(format!("in `{folder}`, {}", self.0)) }
    }
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if !error.use_stderr() => error.exit(),
        // A usage error quotes arguments, which may be file names from a hook or a glob.
        Err(error) => {
            error.render().to_string().lines().for_each(remark);
            return ExitCode::from(2);
        }
    };

    // A reader's panic becomes a finding, and its message may quote a secret.
    if std::env::var_os("CAGELINT_DEBUG").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }

    // For one unit, waking a second thread costs more than it saves.
    let is_one_unit =
        matches!(&cli.command, Command::Scan(arguments) if arguments.names_one_unit());
    let threads = match cli.threads {
        Some(threads) => threads.get(),
        None if is_one_unit => 1,
        // Rayon's default: one for each core.
        None => 0,
    };
    // Handing the work to a new thread takes a third of a small scan, so this one joins the pool.
    // It needs a stack as large as the others'.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let outcome = (pool.use_current_thread().build())
        .map_err(|error| Failure::of("cannot start threads", error))
        .and_then(|pool| stacker::grow(STACK_BYTES, || pool.install(|| guarded(cli.command))));

    match outcome {
        Ok(Verdict::Pass) => ExitCode::SUCCESS,
        Ok(Verdict::Fail) => ExitCode::from(1),
        Err(Failure(message)) => {
            output::note(&message);
            ExitCode::from(2)
        }
    }
}

fn guarded(command: Command) -> Outcome {
    let run = std::panic::AssertUnwindSafe(|| match command {
        Command::Scan(arguments) => scan::run(&arguments),
        Command::Inventory(arguments) => inventory::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Rules(arguments) => rules::run(&arguments),
        Command::Kit(arguments) => kit::run(&arguments),
        Command::Server(arguments) => server::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    });
    std::panic::catch_unwind(run)
        .unwrap_or_else(|_| Err(Failure::of("internal error", "set CAGELINT_DEBUG=1 to see where")))
}

/// One line on standard error. If that is closed, the exit code is all that is left to say.
fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape::line(line));
}
