//! The verdict on each agent, in the words that every report for people uses.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::Report;
use super::words::count;
use crate::knowledge::trees::Tree;
use crate::model::{Container, Reach, RuleId, Severity};
use crate::scan::{Holds, Verdict};

pub const TITLE: &str = "How far each agent gets";

/// Its strings are masked, but not escaped. Code in them is between backticks.
pub struct Agent<'a> {
    pub verdict: &'a Verdict,
    pub reach: Reach,
    pub name: String,
    pub place: String,
    /// How far it gets, when, and by which route.
    pub account: String,
    /// A few words for a line that has no room for the account. Empty if it holds by default.
    pub caveat: &'static str,
    pub change: Option<Change>,
}

/// The one change that helps most.
pub struct Change {
    pub rule: RuleId,
    pub place: String,
    /// The place, without its path if that is the agent's own.
    pub near: String,
    pub advice: String,
}

/// Furthest first. Of those that get as far, the one with the worst finding leads.
pub fn agents<'a>(report: &'a Report) -> Vec<Agent<'a>> {
    let mut worst: HashMap<usize, Severity> = HashMap::new();
    for finding in report.findings {
        if let Some(container) = finding.container {
            let severity = worst.entry(container).or_insert(finding.severity);
            *severity = finding.severity.max(*severity);
        }
    }

    let mut verdicts: Vec<&Verdict> = report.agents().iter().collect();
    let rank = |it: &Verdict| (it.tree.is_some(), it.is_out_of_sight(), it.reach, it.holds);
    for equals in verdicts.chunk_by_mut(|one, next| rank(one) == rank(next)) {
        equals.sort_by_key(|verdict| Reverse(worst.get(&verdict.container)));
    }
    verdicts.into_iter().map(|verdict| Agent::new(report, verdict)).collect()
}

/// The agents, with those that read the same apart from names and places together.
pub fn alike<'a, 'b>(agents: &'b [Agent<'a>]) -> Vec<Vec<&'b Agent<'a>>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for agent in agents {
        let advice = agent.change.as_ref().map(|change| &change.advice);
        groups.entry((&agent.account, advice)).or_default().push(agent);
    }
    groups.into_values().collect()
}

/// `and 2 more like it`, or nothing for a group of one.
pub fn others(group: &[&Agent]) -> String {
    match group.len() - 1 {
        0 => String::new(),
        more => format!("and {more} more like it"),
    }
}

/// `And 3 more agents: 1 network, 2 unknown.`
pub fn tally(agents: &[&Agent]) -> String {
    let mut numbers = IndexMap::<_, usize>::new();
    for agent in agents {
        *numbers.entry(agent.reach.as_str()).or_default() += 1;
    }
    let parts: Vec<_> = numbers.iter().map(|(reach, number)| format!("{number} {reach}")).collect();
    format!("And {}: {}.", count(agents.len(), "more agent"), parts.join(", "))
}

pub fn no_agent(report: &Report) -> &'static str {
    if report.survey.containers.is_empty() {
        "No agent found."
    } else {
        "No agent found. If a container runs one, make it a `sandbox` in cagelint.toml, or use `--strict`."
    }
}

impl<'a> Agent<'a> {
    fn new(report: &Report, verdict: &'a Verdict) -> Self {
        let container = &report.survey.containers[verdict.container];
        let home = report.home(container);

        let change = verdict.change.as_ref().map(|change| {
            let accepted = report.accepted.iter().find(|accepted| {
                let finding = &accepted.finding;
                finding.rule == change.rule
                    && finding.location == change.location
                    && finding.container == Some(verdict.container)
            });
            let advice = match accepted {
                Some(accepted) => {
                    format!(
                        "{} (Accepted in `{}`.)",
                        change.help,
                        report.path(&accepted.policy_ref)
                    )
                }
                None => change.help.to_owned(),
            };
            Change {
                rule: change.rule,
                place: report.place(&change.location),
                near: report.place_from(&home, &change.location),
                advice,
            }
        });

        let caveat = match verdict.tree {
            Some(Tree::Vendored) => "in a vendored tree",
            Some(_) => "in a test or sample",
            None if verdict.holds == Holds::Default => "",
            None => "not by default",
        };
        let mut account = account(verdict, container);
        if verdict.tree.is_some() {
            account += &format!(" It is {caveat}.");
        }

        Self {
            verdict,
            reach: verdict.reach,
            name: report.quote(&container.workload.name),
            place: report.place(&home),
            account,
            caveat,
            change,
        }
    }
}

/// What a reach comes to, worded to start a sentence.
pub fn meaning(reach: Reach, container: &Container) -> &'static str {
    match reach {
        Reach::HostRoot if container.workload.pod.is_some() => "Root on the node or in the cluster",
        Reach::HostRoot => "Root on the host",
        Reach::HostUser => "All that the user can do",
        Reach::Unknown => "More than the files show",
        Reach::HostFiles => "Some of the host's files",
        Reach::Network => "The network",
        Reach::Contained => "Nothing outside its cage",
    }
}

fn account(verdict: &Verdict, container: &Container) -> String {
    if verdict.route.is_empty() {
        return verdict.sentence.clone();
    }

    let mut when = verdict.condition.clone().unwrap_or_else(|| "by default".to_owned());
    if let Some(reach) = verdict.default_reach.filter(|reach| *reach != verdict.reach) {
        when += &format!(" (by default: {})", reach.as_str());
    }
    let more = match verdict.other_routes {
        0 => String::new(),
        1 => " 1 more route gets as far.".to_owned(),
        routes => format!(" {routes} more routes get as far."),
    };
    format!("{}, {when}. {}{more}", meaning(verdict.reach, container), verdict.sentence)
}
