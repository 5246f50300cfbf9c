//! The record of each host mount.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;

use super::holdings::{condition, host_mounts};
use crate::model::{Container, Executor, path};
use crate::report::Report;
use crate::scan::fingerprint;

/// Its strings are masked, but not escaped.
#[derive(Serialize)]
pub struct Transition<'a> {
    pub transition_id: String,
    executor: Executor,
    pub host_path: Cow<'a, str>,
    pub container_path: Cow<'a, str>,
    pub access_mode: &'static str,
    pub purpose: Option<Cow<'a, str>>,
    pub policy_ref: Option<Cow<'a, str>>,
    pub allowlist_match: bool,
    read_only_required: bool,
    /// Why the entry that covers the path does not allow the mount.
    pub objection: Option<Cow<'a, str>>,
    via: Option<String>,
    resolved: bool,
    condition: Option<String>,
    pub path: String,
    pub line: usize,
}

pub fn transitions<'a>(report: &Report, container: &'a Container) -> Vec<Transition<'a>> {
    let redactor = &report.survey.redactor;
    let id = report.id(container);
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let mut transitions = Vec::new();
    for mount in host_mounts(&container.workload) {
        let mut host_path = redactor.text(mount.source.as_str());
        if !report.folder.is_empty() && mount.source.is_in_repository() {
            host_path = Cow::Owned(path::join(report.folder, &host_path));
        }
        let container_path = redactor.text(&mount.target);

        // Two branches of a script can mount the same thing.
        let first_id = fingerprint(&[&id, &host_path, &container_path]);
        let repeat =
            *repeats.entry(first_id.clone()).and_modify(|repeat| *repeat += 1).or_default();
        let (clearance, place) =
            (mount.clearance.as_ref(), report.survey.repo.locate(mount.origin.span));

        transitions.push(Transition {
            transition_id: if repeat == 0 {
                first_id
            } else {
                fingerprint(&[&first_id, &repeat.to_string()])
            },
            executor: container.workload.executor,
            host_path,
            container_path,
            access_mode: if mount.read_only { "read" } else { "read_write" },
            purpose: clearance.map(|clearance| redactor.text(&clearance.purpose)),
            policy_ref: clearance.map(|clearance| report.path(&clearance.policy_ref)),
            allowlist_match: mount.is_allowed(),
            read_only_required: clearance.is_some_and(|clearance| clearance.read_only_required),
            objection: clearance
                .and_then(|clearance| Some(redactor.text(clearance.objection.as_ref()?))),
            via: mount.via.as_ref().map(|via| redactor.text(&via.to_string()).into_owned()),
            resolved: mount.source.is_resolved(),
            condition: condition(report, &mount.origin),
            path: report.path(&place.path).into_owned(),
            line: place.line,
        });
    }
    transitions
}
