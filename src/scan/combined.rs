//! The scans of several repositories, each under its own policy, put together for one report.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::set_aside::SetAside;
use super::{Judgement, Redactor, Request, Survey, fingerprint};
use crate::model::{Container, Finding, Problem, Reading, path};
use crate::policy::Lineage;
use crate::repo::Repo;

/// Every path in it starts from the folder that holds the repositories.
#[derive(Default)]
pub struct Combined {
    containers: Vec<Container>,
    problems: Vec<Problem>,
    read: BTreeMap<&'static str, usize>,
    judgement: Judgement,
}

impl Combined {
    /// Adds the scan of the repository in `folder`. Its file ids must be no other scan's.
    pub fn add(&mut self, folder: &str, survey: Survey, judgement: Judgement) {
        let earlier_containers = self.containers.len();
        let moved = |mut finding: Finding| {
            let related = finding.related.iter_mut().map(|related| &mut related.location);
            for location in related.chain([&mut finding.location]) {
                location.path = path::join(folder, &location.path);
            }
            finding.container = finding.container.map(|index| earlier_containers + index);
            // Two repositories may well have the same finding in files of the same name.
            finding.fingerprint = fingerprint(&[folder, &finding.fingerprint]);
            finding
        };

        self.judgement.findings.extend(judgement.findings.into_iter().map(moved));
        self.judgement.baselined += judgement.baselined;
        for mut accepted in judgement.accepted {
            accepted.finding = moved(accepted.finding);
            accepted.policy_ref = path::join(folder, &accepted.policy_ref);
            self.judgement.accepted.push(accepted);
        }

        self.containers.extend(survey.containers.into_iter().map(|it| moved_container(folder, it)));
        self.problems.extend(survey.problems);
        for (kind, count) in survey.read {
            *self.read.entry(kind).or_default() += count;
        }
    }

    /// `repo` must have taken over the opened files of every scan.
    pub fn finish(self, repo: &Repo) -> (Survey<'_>, Judgement) {
        let workloads = self.containers.par_iter().map(|container| &container.workload);
        let survey = Survey {
            repo,
            redactor: Redactor::new(workloads),
            containers: self.containers,
            problems: self.problems,
            skips: Vec::new(),
            read: self.read,
            lineage: Lineage::default(),
            set_aside: SetAside::new(repo, &Request::default()),
        };
        (survey, self.judgement)
    }
}

fn moved_container(folder: &str, mut container: Container) -> Container {
    let workload = &mut container.workload;
    workload.unit = path::join(folder, &workload.unit);
    if let Reading::Variant(file) = &mut workload.reading {
        *file = path::join(folder, file);
    }
    for clearance in workload.mounts_mut().filter_map(|mount| mount.clearance.as_mut()) {
        clearance.policy_ref = format!("{folder}/{}", clearance.policy_ref);
    }

    container.id = container.workload.id();
    container
}
