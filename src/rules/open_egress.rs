//! A sandbox that can connect anywhere.

use super::{Hit, is_whole};
use crate::model::{Container, Egress, Setting};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    if !is_whole(workload)
        || !matches!(workload.egress, Setting::Absent | Setting::Known(Egress::Open, _))
    {
        return;
    }
    let has_proxy = workload.environment.iter().any(super::unreachable_proxy::is_proxy_variable);
    let caveat = if has_proxy { "; a proxy variable is only advice" } else { "" };
    let mut hit = Hit::new(&workload.origin, format!("It can connect anywhere{caveat}"));
    workload
        .egress
        .origin()
        .into_iter()
        .for_each(|origin| hit.origin.add_step(origin.span, "this leaves egress open"));
    hits.push(hit);
}
