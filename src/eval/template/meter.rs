//! Bounds on the time, memory and stack that one template may take.

use crate::model::{Budget, Limit};
use crate::syntax::MAX_DEPTH;

const STEPS: Limit = Limit::count("it takes more than", 4_000_000, "steps");
pub const TEXT: Limit = Limit::mebibytes("it makes text larger than", 16);
/// Blocks, parentheses and includes that are open at once.
pub const NESTING: Limit = Limit::count("its blocks and includes nest past", 1000, "levels");
const DEPTH: Limit = Limit::count("a value nests deeper than", MAX_DEPTH, "levels");
/// Text costs steps too, so that the step limit also bounds memory.
const BYTES_PER_STEP: usize = 16;

/// Prices a template's work. Its [`Budget`] reports running out as an error, which ends the
/// rendering.
pub struct Meter(Budget);

impl Default for Meter {
    fn default() -> Self {
        Self(Budget::new(STEPS))
    }
}

impl Meter {
    pub fn spent(&self) -> usize {
        self.0.spent().min(STEPS.amount())
    }

    pub fn spend(&self, steps: usize) -> Result<(), Limit> {
        self.0.try_spend(steps)
    }

    /// Pays for reading or making one text of this length.
    pub fn spend_text(&self, bytes: usize) -> Result<(), Limit> {
        if bytes > TEXT.amount() { Err(TEXT) } else { self.spend(bytes / BYTES_PER_STEP) }
    }

    /// Pays for visiting a part of a value. A value may contain itself.
    pub fn descend(&self, depth: usize) -> Result<(), Limit> {
        if depth > DEPTH.amount() { Err(DEPTH) } else { self.spend(1) }
    }
}
