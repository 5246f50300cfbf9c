//! What Sandbox Kits mean: which requests they allow, how they compose and when one widens.

mod authority;
pub mod constraint;
mod endings;
mod glob;
mod host_commands;
mod hosts;
mod network;
mod paths;
mod request;
mod resolve;
mod unread;
pub mod version;
mod widening;

pub use authority::{authority, describe_access, describe_rule, merged_authority};
pub use endings::is_a_customers;
pub use host_commands::rewritable_script;
pub use hosts::HostPattern;
pub use network::{Cancellation, Policy, Verdict};
pub use request::Request;
pub use resolve::{Member, Remark, is_package, resolve};
pub use unread::{unread_part, unread_reference};
pub use widening::{Change, changes};

pub const ENGINE_PORTS: [u16; 2] = [2375, 2376];

/// Whether a pattern matches. The specification leaves much of that to the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    No,
    /// Says what is open, as a clause.
    Maybe(&'static str),
    Yes,
}

impl Match {
    const OPEN_ARGUMENT: Self =
        Self::Maybe("it holds a value that is only known when the sandbox is created");

    fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::No }
    }
}
