//! A verdict as JSON, for `scan` and `inventory` alike.

use std::borrow::Cow;

use serde::Serialize;

use super::Report;
use crate::model::{Cage, Reach, RuleId};
use crate::scan::{Holds, Verdict};

#[derive(Serialize)]
pub struct AgentRecord<'a> {
    workload: Cow<'a, str>,
    workload_id: String,
    cage: Cage,
    path: String,
    line: usize,
    #[serde(flatten)]
    verdict: VerdictRecord,
    default_reach: Option<Reach>,
    other_routes: usize,
    change: Option<ChangeRecord>,
}

#[derive(Serialize)]
pub struct VerdictRecord {
    reach: Reach,
    route: Vec<StepRecord>,
    route_summary: String,
    by_default: bool,
    holds: Holds,
    route_condition: Option<String>,
}

#[derive(Serialize)]
struct StepRecord {
    label: String,
    path: String,
    line: usize,
}

#[derive(Serialize)]
struct ChangeRecord {
    rule: RuleId,
    help: &'static str,
    path: String,
    line: usize,
}

impl<'a> AgentRecord<'a> {
    pub fn new(report: &Report<'a>, verdict: &Verdict) -> Self {
        let survey = report.survey;
        let container = &survey.containers[verdict.container];
        let place = survey.repo.locate(container.workload.origin.span);
        let change = verdict.change.as_ref().map(|change| ChangeRecord {
            rule: change.rule,
            help: change.help,
            path: report.path(&change.location.path).into_owned(),
            line: change.location.line,
        });

        Self {
            workload: survey.redactor.text(&container.workload.name),
            workload_id: report.id(container),
            cage: container.workload.cage,
            path: report.path(&place.path).into_owned(),
            line: place.line,
            verdict: VerdictRecord::new(report, verdict),
            default_reach: verdict.default_reach,
            other_routes: verdict.other_routes,
            change,
        }
    }
}

impl VerdictRecord {
    pub fn new(report: &Report, verdict: &Verdict) -> Self {
        let steps = verdict.route.iter().map(|step| StepRecord {
            label: step.label.clone(),
            path: report.path(&step.location.path).into_owned(),
            line: step.location.line,
        });
        Self {
            reach: verdict.reach,
            route: steps.collect(),
            route_summary: verdict.sentence.clone(),
            by_default: verdict.holds == Holds::Default,
            holds: verdict.holds,
            route_condition: verdict.condition.clone(),
        }
    }
}
