//! GitLab CI: each job's image, services and scripts.

mod config;

use self::config::Config;
use super::pipeline::{Pipeline, apply_keys, hand_variables, short_or_long};
use super::scope::condition_of;
use super::{Scope, System};
use crate::decode::engine::Key;
use crate::model::{Executor, Text, Workload};
use crate::syntax::{Entry, Node};

const SCRIPT_KEYS: [&str; 3] = ["before_script", "script", "after_script"];

pub const SYSTEM: System = System {
    kind: "GitLab CI file",
    executor: Executor::GitlabCi,
    names: &["gitlab-ci"],
    folders: &["/.gitlab/ci", "/.gitlab-ci", "/.gitlab-ci.d"],
    marks: &[&["script:"], &["stage:", "extends:", "before_script:"]],
    fits: |document| document.entries().iter().any(|entry| is_job(&entry.value)),
    read,
};

fn is_job(node: &Node) -> bool {
    node.get("script").is_some()
        && ["stage", "extends", "before_script"].iter().any(|key| node.get(key).is_some())
}

fn read(pipeline: &mut Pipeline, scope: &Scope, documents: &[Node]) {
    let config = Config::load(pipeline.context, scope, documents);
    let mut global = scope.nested();
    global.set_all(config.section("variables").as_ref(), &Scope::expand);
    if let Some(workflow) = config.section("workflow") {
        add_rule_variables(&mut global, &workflow);
    }
    for entry in config.jobs() {
        job(pipeline, global.for_job(entry.key.as_str()), &entry);
    }
    config.report_limit(pipeline.context);
}

fn job(pipeline: &mut Pipeline, mut scope: Scope, Entry { key: name, value: job }: &Entry) {
    scope.set_all(job.get("variables"), &Scope::expand);
    add_rule_variables(&mut scope, job);
    for row in job.get("parallel").into_iter().flat_map(|parallel| parallel.items_at("matrix")) {
        scope.add_alternatives(row, None);
    }
    let services: Vec<Workload> = flattened(job.get("services"))
        .into_iter()
        .filter_map(|definition| service(pipeline, &scope, &scope.expanded(definition)))
        .collect();
    let image = job.get("image").map(|image| scope.expanded(image));
    // Without an image or a service, the job may as well run in the runner's own shell.
    let mut container = (image.is_some() || !services.is_empty()).then(|| {
        let mut workload = pipeline.job_container(
            &scope,
            name,
            image.as_ref().and_then(|image| short_or_long(image, "name")),
        );
        image.iter().for_each(|image| configure(&scope, &mut workload, image));
        workload
    });
    let lines = SCRIPT_KEYS.iter().flat_map(|key| flattened(job.get(key))).filter_map(Node::text);
    pipeline.run_lines(&scope, lines, container.as_mut());
    pipeline.add(&scope, container.into_iter().chain(services));
}

/// The variables that the `rules` of a job or workflow set, each under its rule's test.
fn add_rule_variables(scope: &mut Scope, holder: &Node) {
    for rule in flattened(holder.get("rules")) {
        if let Some(variables) = rule.get("variables") {
            scope.add_alternatives(variables, rule.text_at("if").map(condition_of).as_ref());
        }
    }
}

fn service(pipeline: &Pipeline, scope: &Scope, definition: &Node) -> Option<Workload> {
    let image = short_or_long(definition, "name")?;
    let aliases = definition.text_at("alias").map(|aliases| aliases.split(',')).unwrap_or_default();
    let mut workload = pipeline.service(aliases.first(), image);
    workload.hostnames.extend(aliases.iter().map(|alias| alias.trim().to_string()));
    configure(scope, &mut workload, definition);
    if is_docker_in_docker(image) {
        workload.set_privileged(Some(true), image.origin.clone());
        // A service gets every variable of its job. Only the daemon's own are not reported there
        // already.
        let mut daemon = scope.nested();
        daemon.variables.retain(|(name, _)| name == "DOCKER_TLS_CERTDIR");
        hand_variables(&mut workload, &daemon);
    }
    Some(workload)
}

fn configure(scope: &Scope, workload: &mut Workload, definition: &Node) {
    let keys = [("entrypoint", Key::Command), ("command", Key::Command), ("variables", Key::Env)];
    apply_keys(scope, workload, definition, &keys);
    for executor in ["docker", "kubernetes"].iter().filter_map(|executor| definition.get(executor))
    {
        apply_keys(scope, workload, executor, &[("user", Key::User)]);
    }
}

/// Such a daemon starts only on a runner that makes its services privileged.
fn is_docker_in_docker(image: &Text) -> bool {
    image.as_str().split(['/', ':', '-', '@']).any(|word| word == "dind")
}

/// A scalar, or the items of lists within lists.
fn flattened(node: Option<&Node>) -> Vec<&Node> {
    match node {
        Some(list) if list.is_list() => {
            list.items().iter().flat_map(|item| flattened(Some(item))).collect()
        }
        other => other.into_iter().collect(),
    }
}
