//! Kustomize: builds each kustomization as `kustomize build` would, and judges the result.

mod build;
mod generated;
mod json_patch;
mod parts;
mod patches;
mod resource;
mod strategic;
mod transform;

use std::collections::HashSet;

use self::build::Builder;
use crate::decode::kubernetes::{self, ConfigMaps, Filler};
use crate::decode::{Context, Embedded};
use crate::inputs::{UnitInput, documents};
use crate::model::{Executor, Reading, Workload, path};
use crate::syntax::Node;

pub const UNIT: UnitInput = UnitInput { claim: parts::claim, read };

const EXECUTOR: Executor = Executor::Kubernetes;
const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

fn is_kustomization(file: &str) -> bool {
    FILE_NAMES.iter().any(|name| name.eq_ignore_ascii_case(path::file_name(file)))
}

/// A workload belongs to the file that defines it, and each overlay that reaches it is a variant.
/// A grant in a shared base is thus one finding, however many overlays there are.
fn read(context: &mut Context, file: &str) {
    let resources = Builder::new(context).build(file);
    let mut taken = HashSet::new();
    let mut maps = ConfigMaps::default();
    resources
        .iter()
        .for_each(|resource| maps.add(&resource.object, resource.names.iter().map(String::as_str)));
    let mut filler = Filler::new(&maps, None);
    for mut resource in resources {
        filler.fill(context, &mut resource.object);
        let unit = context.repo.source(resource.object.origin().span.file).path.clone();
        let is_own = resource.overlays.len() == 1 && path::is_within(&unit, path::parent(file));
        let variant = resource.variant(&mut taken).filter(|_| !is_own);
        for mut workload in kubernetes::workloads(context, &resource.object, EXECUTOR) {
            workload.unit.clone_from(&unit);
            workload.reading = variant.clone().map_or(Reading::Default, Reading::Variant);
            context.add(workload);
        }
    }
    read_unused(context, file);
}

/// A file that a kustomization names, but whose objects it does not take, is still what it is.
fn read_unused(context: &mut Context, kustomization: &str) {
    let used: HashSet<String> = context.found.absorbed.iter().cloned().collect();
    for file in
        parts::named_files(context.repo, kustomization).iter().filter(|file| !used.contains(*file))
    {
        let is_own = || context.dispatcher.units_of(context.repo, file) == [kustomization];
        if !is_kustomization(file)
            && documents::is_document(file)
            && context.repo.is_file(file)
            && is_own()
        {
            let known = context.found.workloads.len();
            context.read_embedded(Embedded::File(file));
            let added = context.found.workloads[known..].iter_mut();
            added
                .filter(|workload| workload.unit == kustomization)
                .for_each(|workload| workload.unit.clone_from(file));
        }
    }
}

/// What the patches in a Flux or Argo CD resource grant. The objects that they are meant for are
/// out of sight.
pub fn inline_patch_workloads(
    context: &mut Context,
    object: &Node,
    executor: Executor,
) -> Vec<Workload> {
    let is_deployer =
        |group: &&str| group.contains(".toolkit.fluxcd.io") || group.starts_with("argoproj.io");
    let Some(spec) = object.str_at("apiVersion").filter(is_deployer).and(object.get("spec")) else {
        return Vec::new();
    };
    let spec = spec.at(&["template", "spec"]).unwrap_or(spec);
    let sources = spec
        .get("source")
        .into_iter()
        .chain(spec.items_at("sources"))
        .chain(spec.items_at("postRenderers"));
    let holders = sources.filter_map(|source| source.get("kustomize")).chain([spec]);
    let mut builder = Builder::new(context);
    builder.lacks_objects = true;
    let mut resources = Vec::new();
    for entry in holders.flat_map(|holder| holder.items_at("patches")) {
        match entry.text_at("patch") {
            // Patches of patches could nest without end.
            Some(patch) if patch.as_str().contains("patches") => {
                builder.context.unresolved(
                    patch.origin.clone(),
                    "The patches inside this patch are not followed",
                );
            }
            Some(_) => builder.patch("", entry, &mut resources),
            None => {}
        }
    }
    resources
        .iter()
        .flat_map(|resource| kubernetes::workloads(context, &resource.object, executor))
        .collect()
}
