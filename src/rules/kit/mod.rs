//! Checks of what a Sandbox Kit or `sbx` asks for, each named after the rule that it reports under.

mod channels;
mod credentials;
mod egress;
mod validity;

use std::collections::HashSet;

use super::Hit;
use crate::authority::kit::{HostPattern, Policy, constraint};
use crate::model::kit::{Constraint, Effect, HostTemplate, Kit, KitArgument};
use crate::model::{Origin, Text, Workload};

/// A host that the sandbox may connect to, or that a credential is sent to.
struct Destination<'a> {
    host: Text,
    pattern: HostPattern,
    service: Option<&'a str>,
}

pub fn check(workload: &Workload, hits: &mut Vec<Hit>) {
    let Some(kit) = &workload.kit else { return };
    channels::engine_api(kit, hits);
    channels::host_channel(kit, workload, hits);
    credentials::secret_env(kit, hits);
    credentials::credential_scope(kit, hits);
    egress::open_egress(kit, hits);
    validity::invalid_kit(kit, hits);
}

/// The hosts that a kit names, those that its arguments can make, and those that it makes of its
/// parts' arguments. What a part names by itself is reported in that part's own file.
fn destinations(kit: &Kit) -> Vec<Destination<'_>> {
    let destination = |host: &Text, service| Destination {
        host: host.clone(),
        pattern: HostPattern::new(host, kit.generation),
        service,
    };
    let policy = Policy::of([kit]);
    let allows = kit.network.iter().filter(|rule| rule.effect == Effect::Allow);
    let allowed = allows.map(|rule| (rule.phase, destination(&rule.host, None)));
    let mut found: Vec<_> = allowed
        .filter(|(phase, allowed)| !policy.denies(*phase, &allowed.pattern))
        .map(|(_, allowed)| allowed)
        .collect();
    for credential in &kit.credentials {
        found.extend(
            credential
                .domains
                .iter()
                .map(|domain| destination(domain, Some(credential.service.as_str()))),
        );
    }
    let mut seen: HashSet<_> =
        found.iter().map(|known| (known.host.to_string(), known.service)).collect();
    for owner in kit.with_parts() {
        for (template, argument) in
            owner.arguments.iter().flat_map(|argument| uses(owner, argument))
        {
            let values = match &argument.constraint {
                _ if !std::ptr::eq(owner, kit) => argument.given.as_slice(),
                Constraint::OneOf(listed) => listed,
                _ => &[],
            };
            let hosts = values.iter().map(|value| filled(template, argument, value));
            let service = template.service.as_deref();
            found.extend(
                hosts
                    .filter(|host| seen.insert((host.to_string(), service)))
                    .map(|host| destination(&host, service)),
            );
        }
    }
    found
}

/// Each host that the argument goes into, paired with it.
fn uses<'a>(
    kit: &'a Kit,
    argument: &'a KitArgument,
) -> impl Iterator<Item = (&'a HostTemplate, &'a KitArgument)> {
    let reference = argument.reference();
    let templates = kit
        .host_templates
        .iter()
        .filter(move |template| template.host.as_str().contains(&reference));
    templates.map(move |template| (template, argument))
}

/// Each host whose name the installer can make a wildcard, or anything else.
fn open_uses(kit: &Kit) -> impl Iterator<Item = (&HostTemplate, &KitArgument, Origin)> {
    let is_open = |argument: &&KitArgument| {
        uses(kit, argument).next().is_some() && constraint::is_open(&argument.constraint)
    };
    let decides_name = |(template, argument): &(&HostTemplate, &KitArgument)| {
        HostPattern::new(&template.host, None).name_depends_on(&argument.reference())
    };
    kit.arguments
        .iter()
        .filter(is_open)
        .flat_map(|argument| uses(kit, argument))
        .filter(decides_name)
        .map(|(template, argument)| {
            let mut origin = Origin::from(template.host.origin.span);
            origin.add_step(argument.origin.span, "the argument is declared here");
            (template, argument, origin)
        })
}

/// The host with `value` in the argument's place, cited where the value is written.
fn filled(template: &HostTemplate, argument: &KitArgument, value: &Text) -> Text {
    let (host, reference) = (&template.host, argument.reference());
    let mut filled = value.slice(0..0);
    let mut done = 0;
    for (at, _) in host.as_str().match_indices(&reference) {
        filled.push(&host.slice(done..at));
        filled.push(value);
        done = at + reference.len();
    }
    filled.push(&host.slice(done..host.len()));
    filled.with_origin(
        value.origin.clone().via(&host.origin.span.into(), "the value goes into this host"),
    )
}
