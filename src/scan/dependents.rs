//! Scans named files together with what uses them.
//!
//! Any file may import, source or build a named one, so the whole repository is read. The result
//! is then cut down to what concerns the named files.

use std::collections::HashSet;

use super::{Progress, Request, Survey, assemble, count_read, discover, findings};
use crate::model::{Container, Span};
use crate::policy::Policy;
use crate::repo::Repo;

pub fn survey<'a>(
    repo: &'a Repo,
    request: &Request,
    policy: &Policy,
    progress: &Progress,
) -> Survey<'a> {
    let named: HashSet<&str> = request.with_dependents.iter().map(String::as_str).collect();
    let owners = discover::units(repo, request, &request.targets);
    let everything = [request.targets.as_slice(), &[String::new()]].concat();

    let units = discover::units(repo, request, &everything);
    let read = discover::read_each(units, progress, |unit| {
        let (found, accesses) = discover::read_recorded(repo, request, unit);
        let is_wanted = owners.binary_search(unit).is_ok()
            || accesses.opened.iter().any(|source| named.contains(source.path.as_str()));
        (!found.is_empty()).then(|| (unit.path.clone(), found, is_wanted))
    });

    // Linking merges and drops workloads, so the wanted ones are remembered by unit and place.
    let mut workloads = HashSet::new();
    let mut problems = HashSet::new();
    let mut files_read = Vec::new();
    for (_, found, _) in read.iter().filter(|(_, _, is_wanted)| *is_wanted) {
        workloads.extend(found.workloads.iter().map(|own| (own.unit.clone(), own.origin.span)));
        workloads.extend(
            found
                .sightings
                .iter()
                .map(|sighting| (sighting.holder.unit.clone(), sighting.holder.origin.span)),
        );
        problems.extend(found.problems.iter().map(|problem| problem.origin.span));
        files_read.extend(found.read.iter().cloned());
    }

    let units = read.into_iter().map(|(unit, found, _)| (unit, found)).collect();
    let mut survey = assemble(repo, request, units, policy);
    let key =
        |container: &Container| (container.workload.unit.clone(), container.workload.origin.span);
    workloads.extend(linked_to(&survey, &named).into_iter().map(key));

    survey.containers.retain(|container| workloads.contains(&key(container)));
    survey.problems.retain(|problem| problems.contains(&problem.origin.span));
    survey.read = count_read(files_read.iter());
    survey
}

/// The containers that get a finding or their role from a named file. Linking may connect the two
/// though neither reads the other, as with a volume's claim or a built image.
fn linked_to<'a>(survey: &'a Survey, named: &HashSet<&str>) -> Vec<&'a Container> {
    let is_named = |span: Span| named.contains(survey.repo.source(span.file).path.as_str());

    let mut linked = Vec::new();
    for finding in findings(survey) {
        let mut related = finding.related.iter().map(|related| related.location.span);
        if is_named(finding.location.span) || related.any(is_named) {
            linked.extend(finding.container.map(|index| &survey.containers[index]));
        }
    }
    for container in &survey.containers {
        if container.evidence.as_ref().and_then(|evidence| evidence.span).is_some_and(is_named) {
            linked.push(container);
        }
    }
    linked
}
