//! What containers, files and findings were called in an earlier version, so that its policy still
//! finds them. `diff` decides what was renamed; a copy has no earlier name.

use std::collections::HashMap;

use crate::authority::Names;
use crate::model::{Container, Finding, HostPath, Mount, Role, RuleId, Workload, path};

#[derive(Debug, Default)]
pub struct Lineage {
    /// By a container's id. It has one only if it, its file or one of its grants was renamed.
    pub predecessors: HashMap<String, Predecessor>,
    /// The earlier path of each file and folder that moved, by its path.
    pub moves: HashMap<String, String>,
    /// By a container's id, the heaviest role of any container that it may have been.
    pub former_roles: HashMap<String, Role>,
    /// The earlier version's findings, by their owner, rule and subject.
    fingerprints: HashMap<(String, RuleId, String), Vec<String>>,
}

#[derive(Debug)]
pub struct Predecessor {
    pub container: Container,
    /// Of the grants whose subject has changed with a variable, a neighbour or a folder.
    pub subjects: Names,
    /// Of the mount points that are written with a variable.
    pub targets: Names,
}

/// What an exception knows a finding by.
#[derive(Clone, Debug)]
pub struct Address<'a> {
    pub workload: Option<&'a Workload>,
    pub path: String,
    pub subject: &'a str,
    pub identity: &'a str,
}

impl<'a> Address<'a> {
    pub fn of(finding: &'a Finding, containers: &'a [Container]) -> Self {
        Self {
            workload: finding.container.map(|index| &containers[index].workload),
            path: finding.location.path.clone(),
            subject: &finding.subject,
            identity: &finding.identity,
        }
    }

    /// A finding about a file has no subject, so its message tells it from others.
    fn key(&self, finding: &Finding) -> (String, RuleId, String) {
        match self.workload {
            Some(workload) => (workload.base_id(), finding.rule, self.subject.to_owned()),
            None => (self.path.clone(), finding.rule, finding.message.clone()),
        }
    }
}

impl Lineage {
    pub fn is_empty(&self) -> bool {
        self.predecessors.is_empty() && self.moves.is_empty()
    }

    pub fn add_earlier_findings(&mut self, findings: &[Finding], containers: &[Container]) {
        for finding in findings {
            let key = Address::of(finding, containers).key(finding);
            self.fingerprints.entry(key).or_default().push(finding.fingerprint.clone());
        }
    }

    pub fn former_path(&self, file: &str) -> Option<String> {
        let mut places = std::iter::once(file).chain(path::ancestors(file));
        places.find_map(|place| Some(format!("{}{}", self.moves.get(place)?, &file[place.len()..])))
    }

    pub fn former_workload(&self, container: &Container) -> Option<&Workload> {
        Some(&self.predecessors.get(&container.id)?.container.workload)
    }

    /// A mount of the container with this id, as it was written before.
    pub fn former_mount(&self, id: &str, mount: &Mount) -> Mount {
        let mut former = mount.clone();
        if let Some(target) = self.former_target(id, &mount.target) {
            former.target = target.to_owned();
        }
        former.source = self.former_place(&mount.source);
        former.link_target = mount.link_target.as_ref().map(|target| self.former_place(target));
        former
    }

    pub fn former_target(&self, id: &str, target: &str) -> Option<&str> {
        self.predecessors.get(id)?.targets.get(target).map(String::as_str)
    }

    pub fn former_place(&self, place: &HostPath) -> HostPath {
        match self.former_path(place.as_str()) {
            Some(former) if place.is_resolved() => HostPath::literal(&former, ""),
            _ => place.clone(),
        }
    }

    /// Nothing if neither the finding's container nor its file was renamed.
    pub fn former_address<'a>(
        &'a self,
        finding: &'a Finding,
        containers: &'a [Container],
    ) -> Option<Address<'a>> {
        let container = finding.container.map(|index| &containers[index]);
        let predecessor = container.and_then(|container| self.predecessors.get(&container.id));
        let former_path = self.former_path(&finding.location.path);

        let mut address = Address::of(finding, containers);
        match predecessor {
            Some(Predecessor { container, subjects, .. }) => {
                address.workload = Some(&container.workload);
                address.subject = subjects.get(address.subject).unwrap_or(&finding.subject);
            }
            None if former_path.is_none() => return None,
            None => {}
        }
        address.path = former_path.unwrap_or(address.path);
        Some(address)
    }

    /// The fingerprints that a finding may have had.
    pub fn former_fingerprints(&self, finding: &Finding, containers: &[Container]) -> &[String] {
        let former = self.former_address(finding, containers);
        former
            .and_then(|former| self.fingerprints.get(&former.key(finding)))
            .map_or(&[], Vec::as_slice)
    }
}
