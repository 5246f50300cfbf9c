//! Path conditions: the branches that must be taken for a value to apply.

use smallvec::{SmallVec, smallvec};

use super::arena::TestId;

/// A guard stops growing here. That is safe: a weaker guard makes a value possible on more paths.
const MAX_OUTCOMES: usize = 48;

/// One outcome of a test that cannot be decided from the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub test: TestId,
    pub holds: bool,
}

/// A conjunction of outcomes. An empty guard always applies.
#[derive(Debug, Default, PartialEq)]
pub struct Guard(SmallVec<[Outcome; 4]>);

impl Outcome {
    pub fn opposite(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

// The derived clone copies item by item, and guards are cloned more than anything else.
impl Clone for Guard {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl From<Outcome> for Guard {
    fn from(outcome: Outcome) -> Self {
        Self(smallvec![outcome])
    }
}

impl Guard {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the two guards can never hold together.
    pub fn excludes(&self, other: &Guard) -> bool {
        self.0.iter().any(|outcome| other.0.contains(&outcome.opposite()))
    }

    pub(super) fn outcomes(&self) -> &[Outcome] {
        &self.0
    }

    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= MAX_OUTCOMES
    }

    pub(super) fn and(&self, other: &Guard) -> Self {
        let mut both = self.clone();
        both.0.extend(other.0.iter().filter(|outcome| !self.0.contains(outcome)).copied());
        both
    }

    pub(super) fn without(&self, other: &Guard) -> Self {
        Self(self.0.iter().filter(|outcome| !other.0.contains(outcome)).copied().collect())
    }

    /// The outcomes that both guards have, which hold whichever of the two applies.
    pub(super) fn common(&self, other: &Guard) -> Self {
        Self(self.0.iter().filter(|outcome| other.0.contains(outcome)).copied().collect())
    }

    /// Narrows the guard of an old value after a write that happens under `write`. Returns false if
    /// the write always replaces the old value.
    pub(super) fn survive_write(&mut self, write: &Guard) -> bool {
        if self.excludes(write) {
            return true;
        }

        match write.without(self).outcomes() {
            [] => return false,
            [only] if !self.is_full() => self.0.push(only.opposite()),
            // "Not all of these" is no conjunction, so the guard stays as it is.
            _ => {}
        }
        true
    }
}
