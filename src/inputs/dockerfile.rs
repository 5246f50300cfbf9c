//! Dockerfiles and Containerfiles on their own.

use super::{Inputs, UnitInput};
use crate::decode::image::{label, read};
use crate::decode::{Context, InputOptions};
use crate::model::{Shape, Workload};
use crate::repo::Repo;

pub const UNIT: UnitInput =
    UnitInput { claim: |_, file| label(file).map(|_| file.to_owned()), read };

/// The image of a Dockerfile, which the scan need not cover.
pub fn built_image(repo: &Repo, file: &str) -> Option<Workload> {
    let options = InputOptions::default();
    let mut context = Context::new(repo, &options, &Inputs, file);
    read(&mut context, file);
    context.found.workloads.into_iter().find(|workload| workload.shape == Shape::Image)
}
