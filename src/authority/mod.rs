//! What grants and protections mean: how they are derived, classed, ordered, merged and worded, and
//! where they lead. The rules, `diff` and `inventory` all ask here, so they cannot disagree.

mod class;
mod covers;
mod derive;
pub mod kit;
mod merge;
mod names;
mod order;
pub mod reach;
pub mod words;

pub use class::{Category, Class, class};
pub use covers::{Cover, covers};
pub use derive::{complete, engine_addresses};
pub use merge::{Identity, add_grants, fold_repeats, identity, merge};
pub use names::{Names, former_targets, respell, run_time_identity, without_variables};
pub use order::{Authority, Item, ItemKind, Move};
