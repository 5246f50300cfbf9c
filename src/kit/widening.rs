//! How the authority of a kit differs between two versions.

use crate::model::{Span, Workload};

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub widens: bool,
    /// `network`, `credential`, `access`, `host-command` or `argument`.
    pub category: &'static str,
    /// Follows the workload's name and has no full stop.
    pub sentence: String,
    pub span: Span,
    /// Whether `span` lies in the old side's files.
    pub is_in_old: bool,
}

/// Mounts, variables and privilege are left to the comparison that all workloads get.
pub fn changes(_old: Option<&Workload>, _new: Option<&Workload>) -> Vec<Change> {
    Vec::new()
}
