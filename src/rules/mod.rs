//! A container in, hits out. Each rule's page gives its wording, severities and fixes.

mod agents;
mod grants;
mod images;
mod kit;
mod mounts;
mod page;
mod protections;

pub use page::{Group, Page, Tier, page, pages};

use crate::authority::reach::{Cause, Route};
use crate::model::{Container, Origin, Restraint, RuleId};

/// What a check found, before policy and severity are applied.
#[derive(Debug)]
pub struct Hit {
    pub rule: RuleId,
    pub tier: Tier,
    pub origin: Origin,
    /// A sentence without its full stop.
    pub message: String,
    /// The mount, capability or variable concerned. It identifies the finding, so holds no secret.
    pub subject: String,
    pub restraint: Option<Restraint>,
}

/// In the order of the rule index.
pub fn check(container: &Container) -> Vec<Hit> {
    let mut hits = Vec::new();
    grants::check(container, &mut hits);
    protections::check(container, &mut hits);
    images::check(&container.workload, &mut hits);
    kit::check(&container.workload, &mut hits);

    hits.sort_by_key(|hit| hit.rule);
    hits
}

/// The hit whose fix closes a route, if a rule reports one for the container's role.
pub fn hit_on(container: &Container, route: &Route) -> Option<Hit> {
    let hit = match route.cause {
        Cause::Grant(grant) => grants::hit_on(grant, container),
        Cause::Setting => {
            let span = route.steps.first()?.span;
            check(container).into_iter().find(|hit| {
                hit.origin.span == span
                    && (page(hit.rule).group == Group::Escape || hit.tier == Tier::AllowAll)
            })
        }
        Cause::OpenEgress => protections::open_egress(&container.workload),
        Cause::None => None,
    };
    hit.filter(|hit| page(hit.rule).severity(hit.tier, container.role).is_some())
}

impl Hit {
    pub fn new(rule: RuleId, origin: &Origin, message: impl Into<String>) -> Self {
        Self {
            rule,
            tier: Tier::Main,
            origin: origin.clone(),
            message: message.into(),
            subject: String::new(),
            restraint: None,
        }
    }

    #[must_use]
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    #[must_use]
    pub fn tier(self, tier: Tier) -> Self {
        Self { tier, ..self }
    }

    #[must_use]
    fn restrained(self, restraint: Restraint) -> Self {
        Self { restraint: Some(restraint), ..self }
    }
}
