//! Bounds on the work that one input may cause.
//!
//! Work that is skipped could hide a grant, so a budget that runs out must be reported. Its owner
//! calls [`Budget::report`] and turns the message into a finding. Debug builds, and so all tests,
//! panic when an exhausted budget is dropped without that call.

use std::cell::Cell;
use std::fmt;

/// How much of something is allowed. It prints as the message for going past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// The start of the message, such as "following it takes more than".
    lead: &'static str,
    amount: usize,
    unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    /// Spent in bytes, and shown in MiB.
    Bytes,
    Count(&'static str),
}

impl Limit {
    /// Prints as "`lead` the limit of `amount` `unit`".
    pub const fn count(lead: &'static str, amount: usize, unit: &'static str) -> Self {
        Self { lead, amount, unit: Unit::Count(unit) }
    }

    /// Prints as "`lead` the limit of `mebibytes` MiB", and is spent in bytes.
    pub const fn mebibytes(lead: &'static str, mebibytes: usize) -> Self {
        Self { lead, amount: mebibytes << 20, unit: Unit::Bytes }
    }

    pub const fn amount(&self) -> usize {
        self.amount
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lead, amount, unit } = self;
        match unit {
            Unit::Bytes => write!(formatter, "{lead} the limit of {} MiB", amount >> 20),
            Unit::Count(unit) => write!(formatter, "{lead} the limit of {amount} {unit}"),
        }
    }
}

/// Counts work against a [`Limit`]. Once it has run out, it refuses everything.
#[derive(Debug)]
pub struct Budget {
    limit: Limit,
    spent: Cell<usize>,
    is_reported: Cell<bool>,
}

impl Budget {
    pub const fn new(limit: Limit) -> Self {
        Self { limit, spent: Cell::new(0), is_reported: Cell::new(false) }
    }

    /// Counts work that is already done. The next [`Budget::spend`] notices if it was too much.
    pub fn charge(&self, amount: usize) {
        self.spent.set(self.spent.get().saturating_add(amount));
    }

    /// Pays for work that is about to be done. If this is false, the work must be skipped.
    #[must_use]
    pub fn spend(&self, amount: usize) -> bool {
        self.charge(amount);
        !self.is_exhausted()
    }

    /// Like [`Budget::spend`], for a cost that takes time to work out.
    #[must_use]
    pub fn spend_with(&self, cost: impl FnOnce() -> usize) -> bool {
        !self.is_exhausted() && self.spend(cost())
    }

    /// Like [`Budget::spend`], for a caller that reports by passing the error on.
    pub fn try_spend(&self, amount: usize) -> Result<(), Limit> {
        if self.spend(amount) {
            return Ok(());
        }
        self.is_reported.set(true);
        Err(self.limit)
    }

    pub fn spent(&self) -> usize {
        self.spent.get()
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > self.limit.amount
    }

    /// The message that names the limit, the first time that it is asked for after running out.
    #[must_use]
    pub fn report(&self) -> Option<String> {
        if !self.is_exhausted() || self.is_reported.replace(true) {
            return None;
        }
        Some(self.limit.to_string())
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        debug_assert!(
            !self.is_exhausted() || self.is_reported.get() || std::thread::panicking(),
            "a budget ran out and was not reported: {}",
            self.limit
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEPS: Limit = Limit::count("it takes more than", 10, "steps");

    #[test]
    fn allows_exactly_its_limit() {
        let budget = Budget::new(STEPS);

        assert!(budget.spend(10));
        assert_eq!(budget.report(), None);
    }

    #[test]
    fn refuses_everything_after_running_out_and_reports_once() {
        let budget = Budget::new(STEPS);

        assert!(!budget.spend(usize::MAX));
        assert!(!budget.spend(0));
        assert!(!budget.spend_with(|| unreachable!("the cost is not needed")));
        assert_eq!(budget.report().unwrap(), "it takes more than the limit of 10 steps");
        assert_eq!(budget.report(), None);
    }

    #[test]
    fn bytes_are_shown_in_mebibytes() {
        let limit = Limit::mebibytes("it expands past", 2);

        assert_eq!(limit.amount(), 2 * 1024 * 1024);
        assert_eq!(limit.to_string(), "it expands past the limit of 2 MiB");
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "was not reported")]
    fn running_out_in_silence_is_a_bug() {
        Budget::new(STEPS).charge(11);
    }
}
