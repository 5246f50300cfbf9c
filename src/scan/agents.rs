//! The verdict on each agent: how far it gets, by which route, and what to change first.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::{Survey, clipped};
use crate::authority::reach::{self, Cause, Route};
use crate::knowledge::probes;
use crate::knowledge::trees::Tree;
use crate::model::{ClueKind, Container, Location, Reach, Reading, Role, RuleId, Shape};
use crate::rules::{self, Tier};

/// Past this length, a condition is no longer a short clause.
const MAX_CONDITION_CHARS: usize = 80;
/// How many routes are searched for one that a rule reports. Each search runs the rules again.
const MAX_CHANGES_TRIED: usize = 64;

/// Its strings are free of secrets, but may hold any other character of a scanned file. Code in
/// them is between backticks.
#[derive(Debug)]
pub struct Verdict {
    /// An index into the survey's containers: the reading in which it gets furthest.
    pub container: usize,
    /// The furthest that it gets.
    pub reach: Reach,
    /// The route, as one sentence.
    pub sentence: String,
    /// The route's grants and neighbours, starting at the agent. Empty if it is contained.
    pub route: Vec<Step>,
    pub holds: Holds,
    /// A short clause that starts with "only". Nothing if the route holds by default.
    pub condition: Option<String>,
    /// How far it gets with no overlay, switch or branch. Nothing if it does not exist then.
    pub default_reach: Option<Reach>,
    /// How many other routes get as far.
    pub other_routes: usize,
    pub change: Option<Change>,
    /// The test or vendored tree that it lies in, unless the project uses that.
    pub tree: Option<Tree>,
}

#[derive(Debug)]
pub struct Step {
    pub label: String,
    pub location: Location,
}

/// When a route is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Holds {
    Default,
    /// On some branches of the code that starts it.
    Branch,
    /// With a further file applied.
    Overlay,
    /// With a chart's switch turned on.
    Switch,
}

/// The one change that helps most: it closes the furthest route that a rule reports.
#[derive(Debug)]
pub struct Change {
    pub rule: RuleId,
    pub help: &'static str,
    pub location: Location,
}

/// A route, with the reading that has it.
struct Candidate<'a> {
    index: usize,
    container: &'a Container,
    route: Route<'a>,
    holds: Holds,
}

/// One verdict for each sandbox, over all its readings. Those that get furthest come first, and
/// those in tests and vendored trees last.
pub fn agents(survey: &Survey) -> Vec<Verdict> {
    let mut readings: IndexMap<String, Vec<usize>> = IndexMap::new();
    for (index, container) in survey.containers.iter().enumerate() {
        readings.entry(container.workload.base_id()).or_default().push(index);
    }
    // An overlay that hands it an engine may make it a runner too, but the agent is still inside.
    let is_sandbox = |index: &usize| survey.containers[*index].role == Role::Sandbox;
    let readings: Vec<Vec<usize>> =
        readings.into_values().filter(|indices| indices.iter().any(is_sandbox)).collect();

    let mut verdicts: Vec<Verdict> =
        readings.par_iter().filter_map(|indices| verdict(survey, indices)).collect();
    verdicts.sort_by_cached_key(|verdict| {
        (verdict.tree.is_some(), verdict.is_out_of_sight(), Reverse(verdict.reach), verdict.holds)
    });

    // A few variables that a helper sets are no further agent.
    let is_fragment = |verdict: &Verdict| {
        let workload = &survey.containers[verdict.container].workload;
        let is_declared = workload
            .clues
            .iter()
            .any(|clue| matches!(clue.kind, ClueKind::Framework | ClueKind::Resource));
        verdict.is_out_of_sight() && workload.shape == Shape::Partial && !is_declared
    };
    if !verdicts.iter().all(is_fragment) {
        verdicts.retain(|verdict| !is_fragment(verdict));
    }
    verdicts
}

impl Verdict {
    /// Whether the files hold only its image, or a part of its launch that leads nowhere.
    pub fn is_out_of_sight(&self) -> bool {
        self.reach == Reach::Unknown && self.route.is_empty()
    }
}

/// The verdict on these readings of one container, given as indices into the survey's containers.
pub fn verdict(survey: &Survey, readings: &[usize]) -> Option<Verdict> {
    let mut candidates = Vec::new();
    for &index in readings {
        let container = &survey.containers[index];
        let mut routes = reach::routes(&container.workload);
        if let Some(unseen) = reach::out_of_sight(&container.workload) {
            routes.retain(|route| route.reach > Reach::Network);
            if routes.is_empty() {
                routes.push(unseen);
            }
        }
        candidates.extend(routes.into_iter().map(|route| Candidate::new(survey, index, route)));
    }
    candidates.sort_by_key(|candidate| (Reverse(candidate.rank()), candidate.holds));

    let best = candidates.first()?;
    let shown = |text: &str| clipped(survey.redactor.text(text).into_owned());
    let steps = best
        .route
        .steps
        .iter()
        .map(|step| Step { label: shown(&step.label), location: survey.repo.locate(step.span) });
    let by_default = candidates.iter().find(|candidate| candidate.holds == Holds::Default);
    let as_far = candidates
        .iter()
        .filter(|other| other.index == best.index && other.route.reach == best.route.reach);

    Some(Verdict {
        container: best.index,
        reach: best.route.reach,
        sentence: shown(&best.route.sentence) + ".",
        route: steps.collect(),
        holds: best.holds,
        condition: best.condition(&shown),
        default_reach: by_default.map(|candidate| candidate.route.reach),
        other_routes: as_far.count() - 1,
        change: candidates
            .iter()
            .take(MAX_CHANGES_TRIED)
            .find_map(|candidate| candidate.change(survey)),
        tree: survey.set_aside.tree(&best.container.workload.unit, Some(&best.container.workload)),
    })
}

impl<'a> Candidate<'a> {
    fn new(survey: &'a Survey, index: usize, mut route: Route<'a>) -> Self {
        route.conditions.retain(|condition| {
            let source = survey.repo.source(condition.span.file);
            !source.text.get(condition.span.range()).is_some_and(probes::is_probe)
        });

        let container = &survey.containers[index];
        let holds = match container.workload.reading {
            Reading::Switch(_) => Holds::Switch,
            Reading::Variant(_) => Holds::Overlay,
            Reading::Default if route.conditions.is_empty() => Holds::Default,
            Reading::Default => Holds::Branch,
        };
        Self { index, container, route, holds }
    }

    /// An unknown that is only there on request, such as a caller's extra flags, says less than
    /// the host paths that are known.
    fn rank(&self) -> (Reach, bool) {
        let is_on_request =
            !self.route.conditions.is_empty() || matches!(self.route.cause, Cause::None);
        if self.route.reach == Reach::Unknown && is_on_request {
            (Reach::Network, true)
        } else {
            (self.route.reach, false)
        }
    }

    fn condition(&self, shown: &dyn Fn(&str) -> String) -> Option<String> {
        let clause = match (&self.container.workload.reading, self.route.conditions.as_slice()) {
            (Reading::Variant(file), _) => format!("only with {}", shown(file)),
            (Reading::Switch(switch), _) => format!("only with {}", shown(&switch.text)),
            (Reading::Default, []) => return None,
            (Reading::Default, [first, rest @ ..]) => {
                let text = shown(&first.text);
                if text.chars().count() > MAX_CONDITION_CHARS {
                    return Some("only on some branches".to_owned());
                }
                let more = if rest.is_empty() { "" } else { ", among other conditions" };
                format!("only when {text}{more}")
            }
        };
        Some(clause)
    }

    fn change(&self, survey: &Survey) -> Option<Change> {
        let hit = rules::hit_on(self.container, &self.route)?;
        let location = survey.repo.locate(hit.origin.span);
        // An overlay may make a runner of it, but a runner's advice assumes that no agent is
        // inside.
        let tier = if hit.tier == Tier::Runner { Tier::Main } else { hit.tier };
        let help =
            rules::page(hit.rule).fix(tier, self.container.workload.dialect_in(&location.path));
        Some(Change { rule: hit.rule, help, location })
    }
}
