//! Exceptions and config entries that do nothing.

use std::collections::{HashMap, HashSet};

use super::{Survey, fingerprint};
use crate::model::{Dialect, FileId, Finding, Location, ProblemKind, Role, RuleId, Severity};
use crate::policy::config::Level;
use crate::policy::exceptions::Exception;
use crate::policy::{Policy, RuleName};
use crate::rules::{self, Tier};

struct Unused {
    location: Location,
    /// The rule of an exception, or the table of another entry.
    subject: String,
    message: String,
}

/// `is_matched` says of each exception whether a finding matched it.
pub fn findings(
    survey: &Survey,
    policy: &Policy,
    exceptions: &[Exception],
    is_matched: &[bool],
) -> Vec<Finding> {
    // What an entry is for may lie outside the paths that were scanned.
    if policy.is_partial {
        return Vec::new();
    }

    let mut unused = unused_exceptions(survey, policy, exceptions, is_matched);
    // Under `--policy-from` the config is the base's, which the change cannot tidy.
    if policy.base.is_none() {
        unused.extend(unused_entries(survey, policy));
    }

    let page = rules::page(RuleId::UnusedException);
    let mut repeats: HashMap<(String, String), usize> = HashMap::new();
    let finding = |Unused { location, subject, message }| {
        let subject = survey.redactor.text(&subject).into_owned();
        let repeat = repeats.entry((location.path.clone(), subject.clone())).or_default();
        *repeat += 1;

        let full_stop = if message.ends_with('?') { "" } else { "." };
        Finding {
            identity: String::new(),
            rule: page.id,
            severity: page.severity(Tier::Main, Role::Service).unwrap_or(Severity::Low),
            message: survey.redactor.text(&message).into_owned() + full_stop,
            help: page.fix(Tier::Main, Dialect::Other),
            dialect: Dialect::Other,
            fingerprint: fingerprint(&[
                page.id.as_str(),
                &location.path,
                &subject,
                &repeat.to_string(),
            ]),
            subject,
            location,
            related: Vec::new(),
            condition: None,
            conditions: Vec::new(),
            container: None,
            restraints: Vec::new(),
        }
    };
    unused.into_iter().map(finding).collect()
}

fn unused_exceptions(
    survey: &Survey,
    policy: &Policy,
    exceptions: &[Exception],
    is_matched: &[bool],
) -> Vec<Unused> {
    let problems = survey.problems.iter().filter(|problem| problem.kind == ProblemKind::Unreadable);
    let unreadable: HashSet<FileId> = problems.map(|problem| problem.origin.span.file).collect();

    let mut unused = Vec::new();
    for (exception, is_matched) in exceptions.iter().zip(is_matched) {
        let has_lapsed = exception.expires.is_some() && exception.fault.is_some();
        let can_be_judged = (exception.is_inline() || policy.base.is_none())
            && !unreadable.contains(&exception.location.span.file)
            && !is_off(policy, &exception.rule);
        if !can_be_judged || (*is_matched && !has_lapsed) {
            continue;
        }

        let message = match &exception.fault {
            Some(fault) => format!("This exception does not apply: it {fault}"),
            None => format!("This exception matches no `{}` finding", exception.rule),
        };
        let location = exception.location.clone();
        unused.push(Unused { location, subject: exception.rule.clone(), message });
    }
    unused
}

fn unused_entries(survey: &Survey, policy: &Policy) -> Vec<Unused> {
    let config = &policy.config;
    let mut used = HashSet::new();
    for workload in survey.containers.iter().map(|container| &container.workload) {
        used.extend(config.role_entries(workload).iter().map(|entry| entry.start()));
        for entry in config.mount_entries(workload) {
            if workload.mounts().any(|mount| entry.covers(mount)) {
                used.insert(entry.start());
            }
        }
    }

    let mut unused = Vec::new();
    let mut add = |start, table: &str, lack: &str| {
        if !used.contains(&start) {
            unused.push(Unused {
                location: config.locate(survey.repo, start),
                subject: table.to_owned(),
                message: format!("This `{table}` entry {lack}"),
            });
        }
    };
    for entry in &config.settings.roles {
        add(entry.start(), "[[workload]]", "matches no container");
    }
    for entry in &config.settings.mounts {
        add(entry.start(), "[[mount]]", "covers no mount");
    }
    unused
}

fn is_off(policy: &Policy, rule: &str) -> bool {
    let level = RuleId::parse(rule).and_then(|id| policy.config.settings.rules.get(&RuleName(id)));
    level == Some(&Level::Off)
}
