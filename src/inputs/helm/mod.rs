//! Helm charts, rendered in-process.

use super::{Context, UnitInput};
use crate::model::Workload;
use crate::repo::Repo;
use crate::syntax::Node;

pub const UNIT: UnitInput = UnitInput { claim: |_, _| None, read: |_, _| {} };

/// Whether a repository folder holds a chart.
pub fn is_chart(repo: &Repo, folder: &str) -> bool {
    repo.holds(folder, "Chart.yaml")
}

/// The folder of the chart called `name`. Of several, the nearest to the folder `near`.
pub fn find_chart(_repo: &Repo, _name: &str, _near: &str) -> Option<String> {
    None
}

/// The containers, not yet added, of the chart in `folder` under `values`, of which the last wins.
pub fn release_workloads(_context: &mut Context, _folder: &str, _release: &str, _values: &[&Node]) -> Vec<Workload> {
    Vec::new()
}
