//! Tracks values through source code without running it.
//!
//! A [`Program`] picks the functions to interpret and the files to load. The interpreter produces a
//! [`Trace`]: a heap of abstract values, and every call that leaves the known code. A [`Reader`]
//! turns those values into trees and texts, and records the [`Needs`] that would make them more
//! precise in another round.

mod arena;
mod guard;
mod heap;
mod index;
mod interpreter;
mod locate;
mod mentions;
mod packages;
mod program;
mod reader;
#[cfg(test)]
mod tests;
mod trace;

pub use guard::Guard;
pub use heap::{Object, Slot, Value};
pub use index::Index;
pub use mentions::{Comments, Phrase};
pub use program::Program;
pub use reader::{Item, Needs, OptionalValue, Reader, Spelling};
pub use trace::{Call, Run, Trace};

pub use crate::knowledge::sdks::Language;

/// Splits a path such as `os.path.join`, `path/filepath` or `std::env` before its last name.
fn split_last_name(path: &str) -> (&str, &str) {
    match memchr::memrchr3(b'.', b'/', b':', path.as_bytes()) {
        Some(at) => (path[..at].trim_end_matches(':'), &path[at + 1..]),
        None => ("", path),
    }
}
