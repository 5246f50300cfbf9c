//! Composes one workload with its mixins.

use std::collections::{BTreeMap, BTreeSet};

use super::version;
use crate::model::kit::{Claim, Kit, KitKind, Relation, RelationKind};
use crate::model::{Span, Workload};

const PACKAGE_NAMESPACES: [&str; 2] = ["deb/", "apk/"];

pub struct Member<'a> {
    /// Names the kit, and breaks ties in the order.
    pub reference: &'a str,
    pub kit: &'a Kit,
    pub span: Span,
}

impl<'a> Member<'a> {
    pub fn of(workload: &'a Workload) -> Option<Self> {
        Some(Self {
            reference: &workload.unit,
            kit: workload.kit.as_deref()?,
            span: workload.origin.span,
        })
    }
}

/// A sentence without its full stop.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub sentence: String,
    pub span: Option<Span>,
}

#[derive(Default)]
pub struct Resolution<'a> {
    /// Providers first. Whole only if nothing fails.
    pub order: Vec<&'a Member<'a>>,
    pub failures: Vec<Remark>,
    /// What the files cannot decide.
    pub assumptions: Vec<Remark>,
}

struct Resolver<'a> {
    members: Vec<&'a Member<'a>>,
    /// Each provided name, with the positions of the members that provide it.
    providers: BTreeMap<&'a str, Vec<(usize, &'a Relation)>>,
    /// For each member, those that must come before it.
    needs: Vec<BTreeSet<usize>>,
    resolution: Resolution<'a>,
}

pub fn resolve<'a>(members: &'a [Member<'a>]) -> Resolution<'a> {
    let mut members: Vec<&Member> = members.iter().collect();
    members.sort_by_key(|member| member.reference);
    let needs = vec![BTreeSet::new(); members.len()];
    let mut resolver =
        Resolver { members, providers: BTreeMap::new(), needs, resolution: Resolution::default() };
    resolver.check_members();
    resolver.collect_providers();
    for (position, member) in resolver.members.clone().into_iter().enumerate() {
        member.kit.relations.iter().for_each(|relation| resolver.relate(position, relation));
    }
    resolver.check_claims();
    resolver.sort();
    resolver.resolution
}

impl<'a> Resolver<'a> {
    fn fail(&mut self, span: impl Into<Option<Span>>, sentence: String) {
        self.resolution.failures.push(Remark { sentence, span: span.into() });
    }

    fn references(&self, is_meant: impl Fn(&Kit) -> bool) -> Vec<&'a str> {
        self.members
            .iter()
            .filter(|member| is_meant(member.kit))
            .map(|member| member.reference)
            .collect()
    }

    fn has_set(&self) -> bool {
        self.members.iter().any(|member| member.kit.kind == KitKind::Set)
    }

    fn check_members(&mut self) {
        match self.references(|kit| kit.kind == KitKind::Workload)[..] {
            [] if !self.has_set() => {
                self.fail(None, "There must be one workload, but every kit is a mixin".to_owned())
            }
            [] | [_] => {}
            ref several => {
                self.fail(
                    None,
                    format!(
                        "There must be one workload, not {}: {}",
                        several.len(),
                        several.join(", ")
                    ),
                );
            }
        }
        let older = self.references(|kit| kit.generation != Some(3));
        if !older.is_empty() && older.len() < self.members.len() {
            self.fail(
                None,
                format!(
                    "Kits older than v3 cannot share a sandbox with v3 kits: {}",
                    older.join(", ")
                ),
            );
        }
        for member in self.members.clone() {
            for fault in member.kit.faults.iter().filter(|fault| fault.is_certain) {
                self.fail(fault.origin.span, fault.message.clone());
            }
        }
    }

    fn collect_providers(&mut self) {
        for (position, member) in self.members.clone().into_iter().enumerate() {
            for provide in member
                .kit
                .relations
                .iter()
                .filter(|relation| relation.kind == RelationKind::Provides)
            {
                if let Some((other, _)) = self.provider(&provide.name, position) {
                    let (first, name) = (self.members[other].reference, &provide.name);
                    self.fail(
                        provide.origin.span,
                        format!("{first} and {} both provide `{name}`", member.reference),
                    );
                }
                self.providers.entry(&provide.name).or_default().push((position, provide));
            }
        }
    }

    /// A kit never meets, or conflicts with, its own relations.
    fn provider(&self, name: &str, asking: usize) -> Option<(usize, &'a Relation)> {
        self.providers.get(name)?.iter().find(|(position, _)| *position != asking).copied()
    }

    fn relate(&mut self, position: usize, relation: &Relation) {
        let (kit, wanted, span) =
            (self.members[position].reference, spelt(relation), relation.origin.span);
        let Some((other, provide)) = self.provider(&relation.name, position) else {
            if relation.kind == RelationKind::Requires {
                self.unmet(&relation.name, span, &format!("{kit} requires `{wanted}`"));
            }
            return;
        };
        let provider = self.members[other].reference;
        let offered = provide.bounds.first().map(|(_, version)| version.as_str());
        let fits = relation.bounds.is_empty()
            || offered.is_some_and(|offer| version::satisfies(offer, &relation.bounds));
        let verb =
            if relation.kind == RelationKind::Requires { "requires" } else { "integrates with" };
        match relation.kind {
            RelationKind::Provides => {}
            RelationKind::Conflicts => {
                self.fail(
                    span,
                    format!("{kit} conflicts with `{wanted}`, which {provider} provides"),
                );
            }
            _ if fits => drop(self.needs[position].insert(other)),
            _ => {
                let offered = offered.map_or("it with no version".to_owned(), |version| {
                    format!("version {version}")
                });
                self.fail(
                    span,
                    format!("{kit} {verb} `{wanted}`, but {provider} provides {offered}"),
                );
            }
        }
    }

    fn unmet(&mut self, name: &str, span: Span, requirement: &str) {
        let doubt =
            if is_package(name) && !self.providers.keys().any(|provided| is_package(provided)) {
                "only the published workload can show"
            } else if self.has_set() {
                "only the kits that a set lists can provide"
            } else {
                return self.fail(span, format!("{requirement}, which no other kit provides"));
            };
        self.resolution
            .assumptions
            .push(Remark { sentence: format!("{requirement}, which {doubt}"), span: Some(span) });
    }

    fn check_claims(&mut self) {
        let mut owners: BTreeMap<&str, (&Member, &Claim)> = BTreeMap::new();
        for member in self.members.clone() {
            for claim in &member.kit.claims {
                let (owner, first) = *owners.entry(&claim.what).or_insert((member, claim));
                let agrees = claim.terms.is_some() && claim.terms == first.terms;
                if !agrees && !std::ptr::eq(owner, member) {
                    let how = if claim.terms.is_some() { ", on different terms" } else { "" };
                    let sentence = format!(
                        "{} and {} both claim {}{how}",
                        owner.reference, member.reference, claim.what
                    );
                    self.fail(claim.origin.span, sentence);
                }
            }
        }
    }

    fn sort(&mut self) {
        let mut waiting: BTreeSet<usize> = (0..self.members.len()).collect();
        while let Some(&ready) =
            waiting.iter().find(|position| self.needs[**position].is_disjoint(&waiting))
        {
            waiting.remove(&ready);
            self.resolution.order.push(self.members[ready]);
        }
        // What nothing waits for only hangs off a cycle, and is no part of it.
        while let Some(&end) =
            waiting.iter().find(|end| !waiting.iter().any(|other| self.needs[*other].contains(end)))
        {
            waiting.remove(&end);
        }
        if let Some(first) = waiting.first() {
            let cycle: Vec<&str> =
                waiting.iter().map(|position| self.members[*position].reference).collect();
            self.fail(
                self.members[*first].span,
                format!("These kits depend on each other in a cycle: {}", cycle.join(", ")),
            );
        }
    }
}

/// Publishing a workload generates such names from its packages, so source files never show them.
pub fn is_package(name: &str) -> bool {
    PACKAGE_NAMESPACES.iter().any(|namespace| name.starts_with(namespace))
}

fn spelt(relation: &Relation) -> String {
    let bounds: Vec<String> = relation
        .bounds
        .iter()
        .map(|(comparison, version)| format!(" {} {version}", comparison.sign()))
        .collect();
    format!("{}{}", relation.name, bounds.join(","))
}
