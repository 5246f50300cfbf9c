//! The union of several kits' network rules, and what it answers.

use super::{HostPattern, Match, Request, paths};
use crate::model::Text;
use crate::model::kit::{Effect, Kit, NetworkRule, Phase};

const ANY_METHOD: &str = "ANY";

pub struct Policy<'a> {
    rules: Vec<Rule<'a>>,
}

struct Rule<'a> {
    written: &'a NetworkRule,
    host: HostPattern,
    /// The position of its kit among those given.
    kit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict<'a> {
    Allowed(&'a NetworkRule),
    Denied(&'a NetworkRule),
    /// No rule allows it.
    Unlisted,
    /// Whether this rule matches decides it, and the clause says why that is open.
    Unknown(&'a NetworkRule, &'static str),
}

/// A bare allow that makes another allow's methods and paths meaningless.
pub struct Cancellation<'a> {
    pub bare: &'a NetworkRule,
    pub bounded: &'a NetworkRule,
    pub is_across_kits: bool,
}

impl<'a> Policy<'a> {
    pub fn of(kits: impl IntoIterator<Item = &'a Kit>) -> Self {
        let rules_of = |(position, kit): (usize, &'a Kit)| {
            let rule = move |written: &'a NetworkRule| Rule {
                written,
                host: HostPattern::new(&written.host, kit.generation),
                kit: position,
            };
            kit.network.iter().map(rule)
        };
        Self { rules: kits.into_iter().enumerate().flat_map(rules_of).collect() }
    }

    /// Deny first. Of equally good rules, a bare one decides, then the first.
    pub fn decide(&self, phase: Phase, request: &Request) -> Verdict<'a> {
        let best = |effect| {
            let matches =
                self.with(phase, effect).map(|rule| (rule.matches(request), rule.written));
            matches
                .rev()
                .filter(|(found, _)| *found != Match::No)
                .max_by_key(|(found, rule)| (*found, rule.is_bare()))
        };
        match (best(Effect::Deny), best(Effect::Allow)) {
            (Some((Match::Yes, deny)), _) => Verdict::Denied(deny),
            (_, None) => Verdict::Unlisted,
            (Some((Match::Maybe(why), rule)), _) | (_, Some((Match::Maybe(why), rule))) => {
                Verdict::Unknown(rule, why)
            }
            (_, Some((_, allow))) => Verdict::Allowed(allow),
        }
    }

    /// The allows that match a request's host and port, whatever their methods and paths.
    pub fn allows_on_host(
        &self,
        phase: Phase,
        request: &Request,
    ) -> impl Iterator<Item = &'a NetworkRule> {
        let on_host = self
            .with(phase, Effect::Allow)
            .filter(|rule| rule.host.matches(&request.host, request.port) != Match::No);
        on_host.map(|rule| rule.written)
    }

    /// Whether a bare deny that always holds takes back all that `host` would allow.
    pub fn denies(&self, phase: Phase, host: &HostPattern) -> bool {
        self.with(phase, Effect::Deny).any(|deny| {
            deny.written.is_bare() && !is_optional_deny(deny.written) && deny.host.covers(host)
        })
    }

    /// Each bounded allow that is cancelled, with the first bare allow that does it.
    pub fn cancellations(&self) -> Vec<Cancellation<'a>> {
        let is_limited = |rule: &&Rule| {
            let NetworkRule { effect, methods, paths, .. } = rule.written;
            let is_any =
                methods.iter().any(|method| method.as_str() == ANY_METHOD) && paths.is_empty();
            *effect == Effect::Allow && !methods.is_empty() && !is_any
        };
        let cancel = |bounded: &Rule<'a>| {
            let mut allows = self.with(bounded.written.phase, Effect::Allow);
            let bare =
                allows.find(|rule| rule.written.is_bare() && rule.host.overlaps(&bounded.host))?;
            Some(Cancellation {
                bare: bare.written,
                bounded: bounded.written,
                is_across_kits: bare.kit != bounded.kit,
            })
        };
        self.rules.iter().filter(is_limited).filter_map(cancel).collect()
    }

    /// Its rules, cut down to the methods and paths that no rule of `other` with that effect
    /// covers.
    pub(super) fn beyond(&self, other: &Policy) -> Vec<NetworkRule> {
        let mut uncovered = Vec::new();
        for rule in self.rules.iter().filter(|rule| rule.host.flaw().is_none()) {
            let NetworkRule { phase, effect, methods, paths, .. } = rule.written;
            let on_host = other.with(*phase, *effect).filter(|wider| wider.host.covers(&rule.host));
            let is_as_sure =
                |wider: &&NetworkRule| is_optional_deny(rule.written) || !is_optional_deny(wider);
            let on_host: Vec<&NetworkRule> =
                on_host.map(|wider| wider.written).filter(is_as_sure).collect();
            if on_host.iter().any(|wider| wider.is_bare()) {
                continue;
            }
            if on_host.is_empty() || rule.written.is_bare() {
                uncovered.push(rule.written.clone());
                continue;
            }
            for path in each_path(paths) {
                let covers_path = |wider: &&&NetworkRule| {
                    each_path(&wider.paths).any(|wider| paths::covers(wider, path))
                };
                let on_path: Vec<_> = on_host.iter().filter(covers_path).collect();
                let is_new = |method: &&Text| {
                    !on_path.iter().any(|wider| lists_method(wider, method.as_str()))
                };
                let methods: Vec<Text> = methods.iter().filter(is_new).cloned().collect();
                if !methods.is_empty() {
                    let (host, paths) =
                        (rule.written.host.clone(), path.into_iter().cloned().collect());
                    uncovered.push(NetworkRule {
                        phase: *phase,
                        effect: *effect,
                        host,
                        methods,
                        paths,
                    });
                }
            }
        }
        uncovered
    }

    fn with(&self, phase: Phase, effect: Effect) -> impl DoubleEndedIterator<Item = &Rule<'a>> {
        self.rules
            .iter()
            .filter(move |rule| rule.written.phase == phase && rule.written.effect == effect)
    }
}

impl Rule<'_> {
    fn matches(&self, request: &Request) -> Match {
        let rule = self.written;
        let rest = match &request.http {
            _ if rule.is_bare() => Match::Yes,
            None => Match::Maybe(
                "it is not specified whether a deny with methods stops other protocols",
            )
            .only_if(rule.effect == Effect::Deny),
            Some((method, path)) => {
                let unlisted = Match::OPEN_ARGUMENT
                    .only_if(rule.methods.iter().any(|method| !method.is_known()));
                let method = if lists_method(rule, method) { Match::Yes } else { unlisted };
                method.min(
                    rule.paths
                        .iter()
                        .map(|pattern| paths::matches(pattern, path))
                        .max()
                        .unwrap_or(Match::Yes),
                )
            }
        };
        self.host.matches(&request.host, request.port).min(rest)
    }
}

/// An allow that a runtime may skip counts as granted, but such a deny cannot be relied on.
pub(super) fn is_optional_deny(rule: &NetworkRule) -> bool {
    rule.effect == Effect::Deny && rule.host.origin.is_conditional()
}

fn lists_method(rule: &NetworkRule, method: &str) -> bool {
    rule.methods
        .iter()
        .any(|listed| listed.as_str() == ANY_METHOD || listed.as_str().eq_ignore_ascii_case(method))
}

/// Each pattern, or one `None` for every path.
fn each_path(paths: &[Text]) -> impl Iterator<Item = Option<&Text>> {
    paths.iter().map(Some).chain(paths.is_empty().then_some(None))
}
