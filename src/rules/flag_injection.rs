//! An image from a caller, where a flag would be accepted in its place.

use super::Hit;
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let message = "The caller chooses the image, and no `--` stands before it";
    hits.extend(container.workload.unguarded_image.iter().map(|origin| Hit::new(origin, message)));
}
