//! Nomad jobs whose tasks use the Docker or Podman driver.

use std::collections::HashMap;
use std::rc::Rc;

use super::{blocks, docker, fields, parse_hcl, passes, texts};
use crate::decode::Context;
use crate::decode::engine::{Key, Settings};
use crate::eval::expression::terraform::{Config, Module};
use crate::eval::expression::{Evaluator, LABEL, Language, Scope, WORK};
use crate::inputs::UnitInput;
use crate::model::{Budget, ClueKind, Executor, Mount, Workload, path};
use crate::repo::Repo;
use crate::syntax::Node;
use crate::syntax::expression::hcl::Body;

pub const UNIT: UnitInput = UnitInput { claim, read };

/// Nomad makes these folders for each task, so they are not the host's own.
const TASK_FOLDERS: [&str; 3] = ["${NOMAD_ALLOC_DIR}", "${NOMAD_TASK_DIR}", "${NOMAD_SECRETS_DIR}"];

fn claim(_: &Repo, file: &str) -> Option<String> {
    matches!(path::extension(file).as_str(), "nomad" | "hcl").then(|| file.to_owned())
}

fn read(context: &mut Context, file: &str) {
    // Many other tools use the ending `.hcl`.
    let is_job = |text: &str| text.lines().any(|line| line.trim_start().starts_with("job "));
    let Some(source) = context.open_if(file, is_job) else {
        return;
    };
    context.note_read("Nomad job", file);
    let Some(body) = parse_hcl(context, &source) else {
        return;
    };

    let config = config(path::parent(file), body);
    let budget = Budget::new(WORK);
    passes::read(context, &budget, Language::Hcl, &|context, evaluator| {
        for workload in workloads(context, evaluator, &config) {
            context.add(workload);
        }
    });
    context.check_budget(&budget, source.span(0..0));
}

pub fn config(folder: &str, file: Body) -> Rc<Config> {
    Rc::new(Config::new(folder, [file]))
}

pub fn workloads(
    context: &mut Context,
    evaluator: &Evaluator,
    config: &Rc<Config>,
) -> Vec<Workload> {
    let module = Module::root(config, HashMap::new(), &|_| None);
    let scope = Scope::new(evaluator, &module);

    let mut workloads = Vec::new();
    for job in config.blocks.iter().filter(|block| block.kind.as_str() == "job") {
        let job = scope.block(job);
        // A task may stand directly in its job.
        for group in blocks(&job, "group").chain([&job]) {
            workloads.extend(blocks(group, "task").filter_map(|task| workload(&job, group, task)));
        }
    }

    for workload in &mut workloads {
        for mount in workload.mounts().filter(|mount| is_the_tasks_own(mount)) {
            context.rule_out(mount.origin.span, "it lies in the task's own folder");
        }
        workload.retain_mounts(|mount| !is_the_tasks_own(mount));
    }
    workloads
}

fn workload(job: &Node, group: &Node, task: &Node) -> Option<Workload> {
    texts(task, "driver").find(|name| matches!(name.value(), Some("docker" | "podman") | None))?;

    let mut workload = docker::named(task, task.text_at(LABEL)?, Executor::Nomad);
    let labels = [job, group].map(|block| block.str_at(LABEL).unwrap_or_default());
    workload.object = labels.join("/");
    workload.add_clue(ClueKind::Name, job.text_at(LABEL)?.clone());
    if matches!(job.str_at("type"), Some("batch" | "sysbatch")) {
        workload.mark_one_off();
    }

    let mut settings = Settings { workload: &mut workload, folder: "" };
    docker::apply_field(&mut settings, Key::User, task, "user");
    docker::apply_field(&mut settings, Key::Env, task, "env");
    for resources in blocks(task, "resources") {
        docker::apply_field(&mut settings, Key::Memory, resources, "memory");
    }
    for config in fields(task, "config") {
        docker::apply_all(&mut settings, &config.value);
    }

    Some(workload)
}

/// A relative source starts from the task's folder.
fn is_the_tasks_own(mount: &Mount) -> bool {
    let source = mount.source.as_str();
    let is_in_task_folder = TASK_FOLDERS.iter().any(|folder| source.starts_with(folder));
    mount.source.is_in_repository() || (is_in_task_folder && !source.contains(".."))
}
