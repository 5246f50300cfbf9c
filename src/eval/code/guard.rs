//! Path conditions: the branches that must be taken for a value to apply.

use smallvec::{SmallVec, smallvec};

use super::arena::{Id, TestId};

/// A guard stops growing here. That is safe: a weaker guard makes a value possible on more paths.
const MAX_OUTCOMES: usize = 48;

/// One outcome of a test that cannot be decided from the files. It is one number, since guards are
/// compared all the time: the test, and in the lowest bit whether it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome(u32);

/// A conjunction of outcomes. An empty guard always applies.
#[derive(Debug, Default, PartialEq)]
pub struct Guard(SmallVec<[Outcome; 7]>);

impl Outcome {
    /// The outcome in which `test` holds.
    pub fn of(test: TestId) -> Self {
        // The step budget keeps the number of tests far below this.
        Self(u32::try_from(test.index() << 1 | 1).unwrap_or(u32::MAX))
    }

    pub fn test(self) -> TestId {
        TestId::new((self.0 >> 1) as usize)
    }

    pub fn holds(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn opposite(self) -> Self {
        Self(self.0 ^ 1)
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
        for outcome in other.0.iter().filter(|outcome| !self.0.contains(outcome)) {
            both.0.push(*outcome);
        }
        both
    }

    pub(super) fn without(&self, other: &Guard) -> Self {
        let mut rest = Self::default();
        for outcome in self.0.iter().filter(|outcome| !other.0.contains(outcome)) {
            rest.0.push(*outcome);
        }
        rest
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

        let mut further = write.0.iter().copied().filter(|outcome| !self.0.contains(outcome));
        match (further.next(), further.next()) {
            (None, _) => return false,
            (Some(only), None) if !self.is_full() => self.0.push(only.opposite()),
            // "Not all of these" is no conjunction, so the guard stays as it is.
            _ => {}
        }
        true
    }
}
