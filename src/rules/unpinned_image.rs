//! An image that can change under its name.

use super::Hit;
use crate::knowledge::image_repository;
use crate::model::{Container, Shape};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    // A kit names one of its runtime's templates, which are meant to move.
    if workload.shape == Shape::MicroVm {
        return;
    }
    let pulled =
        workload.image.iter().filter(|_| !workload.is_built && workload.shape != Shape::Image);
    for image in pulled.chain(&workload.base_images) {
        let Some(name) = image.value().filter(|name| !name.contains('@') && *name != "scratch")
        else {
            continue;
        };
        hits.push(
            Hit::new(&image.origin, format!("`{name}` is not pinned to a digest"))
                .about(image_repository(name)),
        );
    }
}
