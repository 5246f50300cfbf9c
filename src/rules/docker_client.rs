//! An image that comes ready to use an engine.

use super::Hit;
use crate::knowledge::engines;
use crate::model::{ClueKind, Container, Written};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    let mut steps =
        workload.clues.iter().filter(|clue| clue.kind == ClueKind::Software).map(|clue| &clue.text);
    let installed = || {
        steps.find_map(|step| Some(step.origin_of(engines::client_installation(step.as_str())?)))
    };
    let image = workload
        .image
        .iter()
        .chain(&workload.base_images)
        .find(|image| engines::is_docker_image(image.as_str()));
    let group = workload.groups.iter().find(|group| group.as_str().contains("docker"));
    let origin = image.or(group).map(|text| text.origin.clone()).or_else(installed);
    hits.extend(
        origin.map(|origin| Hit::new(&origin, "It ships an engine's CLI or joins its group")),
    );
}
