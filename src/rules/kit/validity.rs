//! What the specification rejects, and denies that it accepts but that stop nothing.

use crate::authority::kit::HostPattern;
use crate::model::kit::{Effect, Kit, NetworkRule};
use crate::model::{RuleId, Text};
use crate::rules::{Hit, Tier};

pub fn invalid_kit(kit: &Kit, hits: &mut Vec<Hit>) {
    for fault in &kit.faults {
        let tier = if fault.is_certain { Tier::Main } else { Tier::Unknown };
        hits.push(
            Hit::new(RuleId::InvalidKit, &fault.origin, fault.message.as_str())
                .about(fault.message.as_str())
                .tier(tier),
        );
    }
    for deny in kit.network.iter().filter(|rule| rule.effect == Effect::Deny) {
        if let Some((part, why)) = dead_part(deny, kit.generation) {
            let message = format!("The deny of `{part}` can never match, since {why}");
            hits.push(
                Hit::new(RuleId::InvalidKit, &part.origin, message)
                    .about(part.as_str())
                    .tier(Tier::DeadDeny),
            );
        }
    }
}

/// The host or path that no request can have, and why.
fn dead_part(deny: &NetworkRule, generation: Option<u8>) -> Option<(&Text, &'static str)> {
    let host = HostPattern::new(&deny.host, generation);
    let unenforced =
        (generation == Some(2) && host.is_extended()).then_some("v2 does not enforce that form");
    let has_query =
        |path: &&Text| path.as_str().split_once('?').is_some_and(|(_, query)| query.contains('='));
    let query =
        deny.paths.iter().find(has_query).map(|path| (path, "a query is no part of a path"));
    host.flaw().or(unenforced).map(|why| (&deny.host, why)).or(query)
}
