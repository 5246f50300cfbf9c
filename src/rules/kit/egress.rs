//! A network policy that holds less back than it seems to.

use std::collections::HashSet;

use super::{destinations, open_uses};
use crate::authority::kit::{Cancellation, Policy, describe_rule};
use crate::model::RuleId;
use crate::model::kit::Kit;
use crate::rules::{Hit, Tier};

pub fn open_egress(kit: &Kit, hits: &mut Vec<Hit>) {
    let mut open = destinations(kit);
    open.retain(|destination| {
        destination.service.is_none() && destination.pattern.is_open_to_all()
    });
    for host in open.iter().map(|destination| &destination.host) {
        let message = format!("`{host}` lets it connect to a host that anyone sets up");
        hits.push(
            Hit::new(RuleId::OpenEgress, &host.origin, message)
                .about(host.as_str())
                .tier(Tier::AllowAll),
        );
    }
    for (template, argument, origin) in
        open_uses(kit).filter(|(template, ..)| template.service.is_none())
    {
        if !open.iter().any(|destination| destination.host.origin.span == origin.span) {
            let (name, host) = (&argument.name, &template.host);
            let message = format!(
                "Nothing limits the argument `{name}`, so the installer can make `{host}` a wildcard"
            );
            hits.push(
                Hit::new(RuleId::OpenEgress, &origin, message)
                    .about(host.as_str())
                    .tier(Tier::Argument),
            );
        }
    }
    for Cancellation { bare, bounded, .. } in cancellations(kit) {
        if open.iter().any(|destination| destination.host.origin.span == bare.host.origin.span) {
            continue;
        }
        let message = format!(
            "The bare allow of `{}` cancels the limit to {}",
            bare.host,
            describe_rule(bounded)
        );
        let origin = bare.host.origin.clone().via(&bounded.host.origin, "this limit has no effect");
        hits.push(
            Hit::new(RuleId::OpenEgress, &origin, message)
                .about(format!("{} {}", bare.phase, bare.host))
                .tier(Tier::Cancelled),
        );
    }
}

/// Those within the kit, and those that only arise when it is put together with its parts.
fn cancellations(kit: &Kit) -> Vec<Cancellation<'_>> {
    let mut found = Policy::of([kit]).cancellations();
    if !kit.parts.is_empty() {
        found.extend(
            Policy::of(kit.with_parts())
                .cancellations()
                .into_iter()
                .filter(|found| found.is_across_kits),
        );
    }
    let mut seen = HashSet::new();
    found.retain(|cancellation| seen.insert(cancellation.bare.host.origin.span));
    found
}
