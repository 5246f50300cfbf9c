//! An image that can change under its name.

use super::Hit;
use crate::knowledge::image_repository;
use crate::model::{Cage, RuleId, Shape, Workload};

pub fn check(workload: &Workload, hits: &mut Vec<Hit>) {
    // A kit names one of its runtime's templates, which are meant to move.
    if workload.cage == Cage::MicroVm {
        return;
    }

    let is_pulled = !workload.is_built && workload.shape != Shape::Image;
    let pulled = if is_pulled { workload.image.as_ref() } else { None };
    for image in pulled.into_iter().chain(&workload.base_images) {
        if let Some(name) = image.value()
            && !name.contains('@')
            && name != "scratch"
        {
            let message = format!("`{name}` is not pinned to a digest");
            hits.push(
                Hit::new(RuleId::UnpinnedImage, &image.origin, message)
                    .about(image_repository(name)),
            );
        }
    }
}
