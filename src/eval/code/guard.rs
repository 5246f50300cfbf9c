//! The branches that must be taken for a value to apply.

use smallvec::{SmallVec, smallvec};

/// Past this, a branch is forgotten, which leaves a value possible in more places than it is.
pub(super) const MAX_OUTCOMES: usize = 48;

/// One outcome of a test that cannot be decided from the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub test: u32,
    pub holds: bool,
}

/// Outcomes that all hold. An empty guard always applies.
#[derive(Debug, Default, PartialEq)]
pub struct Guard(pub(super) SmallVec<[Outcome; 4]>);

impl Outcome {
    pub fn opposite(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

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

    pub fn excludes(&self, other: &Guard) -> bool {
        self.0.iter().any(|outcome| other.0.contains(&outcome.opposite()))
    }

    pub(super) fn and(&self, other: &Guard) -> Self {
        let mut both = self.clone();
        other
            .0
            .iter()
            .filter(|outcome| !self.0.contains(outcome))
            .for_each(|outcome| both.0.push(*outcome));
        both
    }

    pub(super) fn without(&self, other: &Guard) -> Self {
        Self(self.0.iter().filter(|outcome| !other.0.contains(outcome)).copied().collect())
    }

    /// What both have in common, which holds whichever of the two does.
    pub(super) fn shared(&self, other: &Guard) -> Self {
        self.without(&self.without(other))
    }

    /// Narrows the guard of a value that is overwritten under `newer`. False if nothing is left of it.
    pub(super) fn survives(&mut self, newer: &Guard) -> bool {
        if self.excludes(newer) {
            return true;
        }
        match newer.without(self).0.as_slice() {
            [] => return false,
            [only] if self.0.len() < MAX_OUTCOMES => self.0.push(only.opposite()),
            _ => {}
        }
        true
    }
}
