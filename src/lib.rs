//! cagelint finds where a repository hands an AI agent's container authority over the host.
//!
//! Its interface is the command line; this library only runs that.

mod authority;
mod cli;
mod decode;
mod diff;
mod eval;
mod fix;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod inputs;
mod knowledge;
mod link;
mod model;
mod policy;
mod repo;
mod report;
mod rules;
mod scan;
mod syntax;

pub use cli::run;
