//! Every container with its authority, and the mount ledger.

mod holdings;
mod ledger;
mod mermaid;
mod records;
mod tables;

pub use mermaid::mermaid;
pub use records::json;
pub use tables::{human, markdown};
