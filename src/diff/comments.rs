//! Inline exceptions that are new, last longer or cover more than they did.

use std::collections::HashMap;

use jiff::civil::Date;

use super::pairing::Pair;
use super::{Category, Change, Side, severity};
use crate::model::{Container, Finding, RuleId, Severity};
use crate::policy::exceptions::{self, Exception};

/// An exception, with the container of each finding that it covers.
struct Comment<'a> {
    exception: Exception,
    covered: Vec<Option<&'a Container>>,
}

/// The last day of each use, by rule and by what it is used for.
type Uses<'a> = HashMap<(&'a str, String), Vec<Date>>;

/// Takes each side with its findings.
pub fn changes(
    (old, old_findings): (&Side, &[Finding]),
    (new, new_findings): (&Side, &[Finding]),
    pairs: &[Pair],
) -> Vec<Change> {
    let before = comments(old, old_findings);
    let after = comments(new, new_findings);
    let renamed: HashMap<String, String> = pairs
        .iter()
        .filter_map(|pair| Some((pair.old?.workload.base_id(), pair.new?.workload.base_id())))
        .collect();
    let holder = |container: &Option<&Container>| {
        container.map(|container| container.workload.base_id()).unwrap_or_default()
    };

    let mut by_container = Uses::new();
    let mut by_reason = Uses::new();
    for Comment { exception, covered } in &before {
        let last = exception.expires.unwrap_or(Date::MAX);
        by_reason.entry((&exception.rule, exception.reason.clone())).or_default().push(last);
        for id in covered.iter().map(holder) {
            let id = renamed.get(&id).cloned().unwrap_or(id);
            by_container.entry((&exception.rule, id)).or_default().push(last);
        }
    }

    let mut changes = Vec::new();
    for Comment { exception, covered } in &after {
        let is_written_before = take(&mut by_reason, exception, exception.reason.clone());
        let mut newly = covered.clone();
        newly.retain(|container| !take(&mut by_container, exception, holder(container)));
        if newly.is_empty() && (is_written_before || !covered.is_empty()) {
            continue;
        }

        let worst = RuleId::parse(&exception.rule)
            .map_or(Severity::Low, |rule| severity::worst_of_rule(old.config, rule));
        let sentence = format!("is now excepted from `{}`: {}", exception.rule, exception.reason);
        let holders: Vec<String> = newly.iter().map(holder).collect();
        let change =
            Change::new(Some(worst), Category::Policy, sentence, exception.location.clone())
                .detailed(&format!("{:?} {holders:?}", exception.expires));
        changes.push(match newly.first() {
            Some(Some(container)) => change.of(container),
            _ => change,
        });
    }
    changes
}

/// Uses up the shortest earlier use that lasted at least as long as this exception does.
fn take<'a>(uses: &mut Uses<'a>, exception: &'a Exception, purpose: String) -> bool {
    let Some(dates) = uses.get_mut(&(exception.rule.as_str(), purpose)) else {
        return false;
    };
    let lasting = dates
        .iter()
        .enumerate()
        .filter(|(_, date)| **date >= exception.expires.unwrap_or(Date::MAX));
    let shortest = lasting.min_by_key(|(_, date)| **date).map(|(index, _)| index);
    shortest.map(|index| dates.swap_remove(index)).is_some()
}

fn comments<'a>(side: &'a Side, findings: &[Finding]) -> Vec<Comment<'a>> {
    let survey = &side.survey;
    let mut exceptions = exceptions::collect(side.config, survey.repo, &survey.containers);
    exceptions.retain(|exception| exception.is_inline() && exception.fault.is_none());
    let matches = exceptions::matching_comments(&exceptions, findings, &survey.containers);

    let mut comments: Vec<_> = exceptions
        .into_iter()
        .map(|exception| Comment { exception, covered: Vec::new() })
        .collect();
    for (finding, indices) in findings.iter().zip(matches) {
        let container = finding.container.map(|index| &survey.containers[index]);
        indices.into_iter().for_each(|index| comments[index].covered.push(container));
    }
    comments
}
