//! Kustomize: builds each kustomization as `kustomize build` would, and judges the result.

mod build;
mod json_patch;
mod patches;
mod resource;
mod strategic;
mod transform;
mod tree;

use std::collections::HashSet;

use self::build::Builder;
use super::{Context, UnitInput, kubernetes};
use crate::model::{Reading, path};

pub const UNIT: UnitInput = UnitInput { claim: |_, file| is_kustomization(file).then(|| file.to_owned()), read };

const EXECUTOR: &str = "kubernetes";
const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

fn is_kustomization(file: &str) -> bool {
    FILE_NAMES.iter().any(|name| name.eq_ignore_ascii_case(path::file_name(file)))
}

/// A workload belongs to the file that defines it, and each overlay that reaches it is a variant.
/// A grant in a shared base is thus one finding, however many overlays there are.
fn read(context: &mut Context, file: &str) {
    let resources = Builder::new(context).build(file);
    let mut taken = HashSet::new();
    for resource in resources {
        let unit = context.repo.source(resource.object.origin().span.file).path.clone();
        let is_own = resource.overlays.len() == 1 && path::is_within(&unit, path::parent(file));
        let variant = resource.variant(&mut taken).filter(|_| !is_own);
        for mut workload in kubernetes::workloads(context, &resource.object, EXECUTOR) {
            workload.unit.clone_from(&unit);
            workload.reading = variant.clone().map_or(Reading::Default, Reading::Variant);
            context.add(workload);
        }
    }
}
