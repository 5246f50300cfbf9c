//! Holds the findings against the policy: rule levels, then exceptions, then the baseline.

use std::collections::{HashMap, HashSet};

use super::{Survey, findings, fingerprint};
use crate::model::{Dialect, FileId, Finding, ProblemKind, Related, Role, RuleId, Workload, path};
use crate::policy::config::Level;
use crate::policy::exceptions::{self, Exception};
use crate::policy::{Policy, RuleName};
use crate::rules::{self, Tier};

#[derive(Debug, Default)]
pub struct Judgement {
    /// Those that stay open, sorted by place.
    pub findings: Vec<Finding>,
    pub accepted: Vec<Accepted>,
    /// How many the baseline already holds.
    pub baselined: usize,
}

/// A finding with the exception that accepts it.
#[derive(Debug)]
pub struct Accepted {
    pub finding: Finding,
    pub reason: String,
    /// `path:line` of the exception.
    pub policy_ref: String,
    pub expires: Option<String>,
}

pub fn judge(survey: &Survey, policy: &Policy) -> Judgement {
    let found = findings(survey)
        .into_iter()
        .filter_map(|finding| levelled(survey, policy, finding))
        .collect();
    let mut judgement = Judgement::default();
    if policy.ignores_exceptions {
        judgement.findings = found;
    } else {
        judgement.except(survey, policy, found);
    }
    let open = judgement.findings.len();
    judgement.findings.retain(|finding| !policy.baseline.holds(finding));
    judgement.baselined = open - judgement.findings.len();
    judgement
}

impl Survey<'_> {
    pub fn workload_of(&self, finding: &Finding) -> Option<&Workload> {
        finding.container.map(|index| &self.containers[index].workload)
    }
}

impl Judgement {
    /// Several projects may include one file, or borrow one chart. What it grants is then shown once, for the unit that
    /// holds the file if that is among them. A baseline must have them all, since each may be scanned alone.
    pub fn drop_repeats(&mut self, survey: &Survey) {
        let grant = |finding: &Finding| {
            let workload = survey.workload_of(finding)?;
            let key = (
                finding.location.span,
                finding.rule,
                finding.severity,
                finding.subject.clone(),
                &workload.name,
            );
            Some((key, workload.unit.as_str()))
        };
        let mut keepers = HashMap::new();
        for (finding, (key, unit)) in
            self.findings.iter().filter_map(|finding| Some((finding, grant(finding)?)))
        {
            let claim = (!path::is_within(&finding.location.path, unit), unit);
            keepers.entry(key).and_modify(|best| *best = claim.min(*best)).or_insert(claim);
        }
        self.findings
            .retain(|finding| grant(finding).is_none_or(|(key, unit)| keepers[&key].1 == unit));
    }

    fn except(&mut self, survey: &Survey, policy: &Policy, found: Vec<Finding>) {
        let exceptions = exceptions::collect(&policy.config, survey.repo, &survey.containers);
        let mut is_matched = vec![false; exceptions.len()];
        for (indices, finding) in
            exceptions::matches(&exceptions, &found, &survey.containers).into_iter().zip(found)
        {
            indices.iter().for_each(|index| is_matched[*index] = true);
            let about: Vec<&Exception> = indices.iter().map(|index| &exceptions[*index]).collect();
            self.file(survey, policy, finding, &about);
        }
        let unreadable =
            survey.problems.iter().filter(|problem| problem.kind == ProblemKind::Unreadable);
        let unreadable: HashSet<FileId> =
            unreadable.map(|problem| problem.origin.span.file).collect();
        let idle = exceptions.iter().zip(is_matched).filter(|(exception, is_matched)| {
            // Under `--policy-from` the config is the base's, which the change cannot tidy.
            let can_be_judged =
                !policy.is_partial && (exception.is_inline() || policy.base.is_none());
            let can_be_judged =
                can_be_judged && !unreadable.contains(&exception.location.span.file);
            let has_lapsed = exception.expires.is_some() && exception.fault.is_some();
            can_be_judged && (!is_matched || has_lapsed) && !is_off(policy, &exception.rule)
        });
        let unused = unused(survey, idle.map(|(exception, _)| exception));
        self.findings
            .extend(unused.into_iter().filter_map(|finding| levelled(survey, policy, finding)));
        self.findings.sort_by(|a, b| {
            (&a.location.path, a.location.line).cmp(&(&b.location.path, b.location.line))
        });
    }

    /// Accepts the finding, or leaves it open with a note on each exception that was meant for it.
    fn file(
        &mut self,
        survey: &Survey,
        policy: &Policy,
        mut finding: Finding,
        about: &[&Exception],
    ) {
        let unapproved = policy.base.as_ref().filter(|base| !base.accepted.holds(&finding));
        let obstacle = |exception: &Exception| {
            let base = unapproved.filter(|_| exception.is_inline());
            exception
                .fault
                .clone()
                .or_else(|| Some(format!("does not cover this in `{}`", base?.name)))
        };
        let Some(exception) = about.iter().find(|exception| obstacle(exception).is_none()) else {
            finding.related.extend(about.iter().filter_map(|exception| {
                let message = format!("this exception does not apply: it {}", obstacle(exception)?);
                Some(Related { location: exception.location.clone(), message })
            }));
            return self.findings.push(finding);
        };
        self.accepted.push(Accepted {
            finding,
            reason: survey.redactor.text(&exception.reason).into_owned(),
            policy_ref: format!("{}:{}", exception.location.path, exception.location.line),
            expires: exception.expires.map(|date| date.to_string()),
        });
    }
}

fn is_off(policy: &Policy, rule: &str) -> bool {
    policy
        .config
        .settings
        .rules
        .iter()
        .any(|(id, level)| id.0.as_str() == rule && *level == Level::Off)
}

/// A switch that is off, a test and a vendored tree stay low at any level.
fn levelled(survey: &Survey, policy: &Policy, mut finding: Finding) -> Option<Finding> {
    if let Some(level) = policy.config.settings.rules.get(&RuleName(finding.rule)) {
        let severity = level.severity()?;
        let workload = survey.workload_of(&finding);
        let stays_low = workload.is_some_and(Workload::is_dormant)
            || survey.set_aside.tree(&finding.location.path, workload).is_some();
        if !stays_low {
            finding.severity = severity;
        }
    }
    Some(finding)
}

fn unused<'a>(survey: &Survey, idle: impl Iterator<Item = &'a Exception<'a>>) -> Vec<Finding> {
    let mut repeats = HashMap::new();
    let finding = |exception: &'a Exception| {
        let page = rules::page(RuleId::UnusedException);
        let (path, rule) =
            (&exception.location.path, survey.redactor.text(&exception.rule).into_owned());
        let repeat: &mut usize = repeats.entry((path, rule.clone())).or_default();
        *repeat += 1;
        let message = match &exception.fault {
            Some(fault) => {
                format!("This exception does not apply: it {}", survey.redactor.text(fault))
            }
            None => format!("This exception matches no `{rule}` finding"),
        };
        Some(Finding {
            rule: page.id,
            severity: page.severity(Tier::Main, Role::Service)?,
            message: if message.ends_with('?') { message } else { message + "." },
            help: page.fix(Tier::Main, Dialect::Other),
            dialect: Dialect::Other,
            fingerprint: fingerprint(&[page.id.as_str(), path, &rule, &repeat.to_string()]),
            subject: rule,
            location: exception.location.clone(),
            related: Vec::new(),
            condition: None,
            container: None,
            restraints: Vec::new(),
        })
    };
    idle.filter_map(finding).collect()
}
