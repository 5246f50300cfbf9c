//! Bounds on the time, memory and stack that one template may take.

use std::cell::Cell;
use std::fmt;

use crate::syntax::MAX_DEPTH;

pub const MAX_STEPS: usize = 4_000_000;
pub const MAX_TEXT_BYTES: usize = 16 << 20;
/// Blocks, parentheses and includes that are open at once.
pub const MAX_NESTING: usize = 1000;
/// Text costs steps too, so that the step limit also bounds memory.
const BYTES_PER_STEP: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Steps,
    Text,
    Nesting,
    Depth,
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Steps => write!(formatter, "it takes more than the limit of {MAX_STEPS} steps"),
            Self::Text => write!(
                formatter,
                "it makes text larger than the limit of {} MiB",
                MAX_TEXT_BYTES >> 20
            ),
            Self::Nesting => write!(
                formatter,
                "its blocks and includes nest past the limit of {MAX_NESTING} levels"
            ),
            Self::Depth => {
                write!(formatter, "a value nests deeper than the limit of {MAX_DEPTH} levels")
            }
        }
    }
}

#[derive(Default)]
pub struct Budget {
    spent: Cell<usize>,
}

impl Budget {
    pub fn spent(&self) -> usize {
        self.spent.get().min(MAX_STEPS)
    }

    pub fn spend(&self, steps: usize) -> Result<(), Limit> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get() > MAX_STEPS { Err(Limit::Steps) } else { Ok(()) }
    }

    /// Pays for reading or making one text of this length.
    pub fn spend_text(&self, bytes: usize) -> Result<(), Limit> {
        if bytes > MAX_TEXT_BYTES { Err(Limit::Text) } else { self.spend(bytes / BYTES_PER_STEP) }
    }

    /// Pays for visiting a part of a value, which may hold itself.
    pub fn descend(&self, depth: usize) -> Result<(), Limit> {
        if depth > MAX_DEPTH { Err(Limit::Depth) } else { self.spend(1) }
    }
}
