//! Text that is read several times, once for each way that its branches can go.

use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::authority;
use crate::model::Workload;

/// Merges the workloads that are written in the same place under the same name.
pub fn merged_variants(workloads: Vec<Workload>) -> impl Iterator<Item = Workload> {
    let mut merged = IndexMap::new();
    for workload in workloads {
        match merged.entry((workload.origin.span, workload.base_id())) {
            Entry::Occupied(mut earlier) => authority::merge(earlier.get_mut(), workload),
            Entry::Vacant(free) => {
                free.insert(workload);
            }
        }
    }
    merged.into_values()
}
