//! What Sandbox Kits mean: which requests they allow, how they compose and when one widens.

mod widening;

pub use widening::{Change, changes};
