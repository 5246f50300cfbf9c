//! Passes embedded text to the input that reads its kind.

use super::{UNIT_INPUTS, ci, compose, documents, helm, kit, kustomize, recipes};
use crate::decode::{ComposeServices, Context, Dispatcher, Embedded};
use crate::model::{Text, Workload};
use crate::repo::{Repo, Source};

pub struct Inputs;

impl Dispatcher for Inputs {
    fn read(&self, context: &mut Context, embedded: Embedded) -> Vec<Workload> {
        match embedded {
            Embedded::File(file) => {
                documents::read(context, file);
                Vec::new()
            }
            Embedded::Compose { source, documents } => {
                compose::read_documents(context, source, documents);
                Vec::new()
            }
            Embedded::Chart { folder, release, values } => {
                helm::release_workloads(context, folder, release, values)
            }
            Embedded::Patches { object, executor } => {
                kustomize::inline_patch_workloads(context, object, executor)
            }
            Embedded::RunnerConfig(config) => ci::runner_workloads(config),
            Embedded::SbxCommand { words, launch } => kit::sbx_command(context, words, launch),
            Embedded::WindowsScript { script, surroundings, shell } => {
                recipes::windows_workloads(context, script, surroundings, shell)
            }
        }
    }

    fn compose_services(
        &self,
        context: &mut Context,
        files: &[&Text],
        folder: &str,
    ) -> ComposeServices {
        compose::services(context, files.iter().copied(), folder)
    }

    fn read_as_kit(&self, context: &mut Context, dockerfile: &Source) -> bool {
        kit::read_dockerfile(context, dockerfile)
    }

    fn units_of(&self, repo: &Repo, file: &str) -> Vec<String> {
        UNIT_INPUTS.iter().filter_map(|input| (input.claim)(repo, file)).collect()
    }
}
