//! Where the file that starts an agent is itself run: in a cage, on a machine that lasts, or
//! anywhere. In a cage, what the agent may do is that cage's business.

use std::collections::{HashMap, HashSet};

use super::run_files::Files;
use crate::authority::merge;
use crate::decode::agents::{on_lasting_machine, on_open_events};
use crate::knowledge::models::MANIFESTS;
use crate::knowledge::sightings::{CAGED_COMPONENTS, has_word};
use crate::knowledge::trees::is_source_code;
use crate::model::{Cage, Declaration, Delivery, Executor, Grant, Shape, Shell, Workload, path};
use crate::repo::Repo;

/// Parts of the paths of files that run on a developer's machine or on a server.
const LASTING_PATHS: [&str; 6] =
    [".service", "devcontainer.json", ".husky/", ".githooks/", ".bashrc", ".zshrc"];
/// How an agentic workflow's compiled form ends.
const LOCK_ENDING: &str = ".lock.yml";

pub fn place(repo: &Repo, workloads: &mut Vec<Workload>, declared: &[(String, Declaration)]) {
    drop_compiled_agents(workloads);
    settle_sightings(repo, workloads);
    merge_twins(workloads);
    let processes = workloads.iter().filter(|workload| workload.is_process());
    let names: HashSet<String> = processes.map(|own| path::file_name(&own.unit).into()).collect();
    if names.is_empty() {
        return;
    }

    let mut caged = Files::new(repo, &names);
    let mut lasting = Files::new(repo, &names).with_recipes(declared);
    let mut lasting_commands = Vec::new();
    let mut open = Files::new(repo, &names).with_recipes(declared);
    let mut open_events = HashMap::new();
    for cage in workloads.iter().filter(|workload| workload.cage != Cage::None) {
        caged.add_run_by(cage);
    }
    for (unit, declaration) in declared {
        match declaration {
            Declaration::CagedCommand(word) => caged.add_named(word, path::parent(unit)),
            Declaration::LastingCommand(script) => {
                lasting.add_run(script, path::parent(unit));
                lasting_commands.push(&script.origin);
            }
            Declaration::OpenCommand { script, events } => {
                open.add_run(script, path::parent(unit));
                open_events.insert(script.origin.span, events);
            }
            _ => {}
        }
    }

    workloads.retain_mut(|workload| {
        if !workload.is_process() {
            return true;
        }

        let is_open = workload.grants.iter().any(|grant| matches!(grant, Grant::OpenTrigger(..)));
        if let Some(step) = open.sign_for(workload).filter(|_| !is_open)
            && let Some(events) = open_events.get(&step.span)
            && workload.shell().is_some()
        {
            let opening = workload.origin.clone().via(step, "this step runs it");
            on_open_events(workload, opening, events);
        }

        let holder = lasting_commands.iter().find(|own| own.span.contains(workload.origin.span));
        if let Some(sign) = holder.copied().or(lasting.sign_for(workload)) {
            on_lasting_machine(workload, sign);
        } else if is_caged(repo, workload, &caged) {
            return false;
        } else if LASTING_PATHS.iter().any(|part| workload.unit.contains(part)) {
            let sign = workload.origin.clone();
            on_lasting_machine(workload, &sign);
        }
        true
    });
}

fn is_caged(repo: &Repo, workload: &Workload, caged: &Files) -> bool {
    let unit = workload.unit.as_str();
    let is_in = |name: &str| path::ancestors(unit).any(|folder| folder.ends_with(name));
    // A dev container's own file starts things on the host, and a kit's files go into its microVM.
    if (is_in(".devcontainer") && !unit.ends_with("devcontainer.json")) || is_in("files/home") {
        return true;
    }

    match workload.executor {
        // The project's own settings hold on the host as well, wherever else they are copied.
        Executor::AgentSettings | Executor::Mcp => !unit.starts_with('.') && caged.has_path(unit),
        // A cage that is tried out in a container is still meant for a host.
        Executor::Jail(_) => false,
        Executor::Unknown if component_of(repo, unit).is_some() => true,
        // A traced command is sure to run, so its component must also be named for a cage.
        Executor::Agent
            if is_source_code(unit)
                && component_of(repo, unit)
                    .is_some_and(|folder| has_word(folder, CAGED_COMPONENTS)) =>
        {
            true
        }
        _ => caged.sign_for(workload).is_some(),
    }
}

/// Settles the sightings that depend on whether their package starts containers. If it does, an
/// agent's flag is most likely for one of them. If it does not, a loose credential goes to none.
fn settle_sightings(repo: &Repo, workloads: &mut Vec<Workload>) {
    let is_sighted = |own: &Workload| own.executor == Executor::Unknown;
    let is_agent = |own: &Workload| is_sighted(own) && own.is_process();
    let is_loose = |own: &Workload| {
        let is_loose = |grant: &Grant| matches!(grant, Grant::Credential(_, Delivery::Loose, _));
        is_sighted(own) && own.environment.is_empty() && own.grants.iter().all(is_loose)
    };
    if !workloads.iter().any(|own| is_agent(own) || is_loose(own)) {
        return;
    }

    let is_cage =
        |own: &&Workload| own.cage != Cage::None && own.shape != Shape::Image && !is_loose(own);
    let packages: HashSet<_> =
        workloads.iter().filter(is_cage).map(|own| package_of(repo, &own.unit)).collect();
    workloads.retain(|own| {
        let starts_containers = || packages.contains(&package_of(repo, &own.unit));
        if is_agent(own) {
            !starts_containers()
        } else if is_loose(own) && is_source_code(&own.unit) {
            starts_containers()
        } else {
            // Any package may read a file of settings.
            !is_loose(own) || !packages.is_empty()
        }
    });
}

/// The folder of the nearest manifest, and the file's ending, which stands for its language.
pub fn package_of(repo: &Repo, file: &str) -> (String, String) {
    let is_package = |folder: &&str| MANIFESTS.iter().any(|name| repo.holds(folder, name));
    (path::ancestors(file).find(is_package).unwrap_or_default().to_owned(), path::extension(file))
}

/// The folder around the file that is built into an image. A Dockerfile at the root only offers one
/// way to run a project.
fn component_of<'a>(repo: &Repo, file: &'a str) -> Option<&'a str> {
    path::ancestors(file).find(|folder| !folder.is_empty() && repo.holds(folder, "Dockerfile"))
}

/// Commands that take a grant from one place, such as the two arms of an `if`, start one process.
fn merge_twins(workloads: &mut Vec<Workload>) {
    let mut holders = HashMap::new();
    for workload in std::mem::take(workloads) {
        let own = workload.grants.iter().filter(|grant| !matches!(grant, Grant::LastingMachine(_)));
        let variables = workload.environment.iter().map(|variable| &variable.origin);
        let places: Vec<_> = match workload.executor {
            Executor::Agent | Executor::Jail(_) => (own.map(Grant::origin).chain(variables))
                .map(|origin| (origin.span, workload.base_id()))
                .collect(),
            _ => Vec::new(),
        };

        let twin = places.iter().find_map(|place| holders.get(place).copied());
        let index = twin.unwrap_or(workloads.len());
        holders.extend(places.into_iter().map(|place| (place, index)));
        match twin {
            Some(index) => merge_twin(&mut workloads[index], workload),
            None => workloads.push(workload),
        }
    }
}

fn merge_twin(kept: &mut Workload, mut twin: Workload) {
    // What a cage shares unasked sits at its program, and is to be reported once.
    for origin in twin.grants.iter_mut().map(Grant::origin_mut) {
        if origin.span == twin.origin.span && matches!(twin.executor, Executor::Jail(_)) {
            origin.span = kept.origin.span;
        }
    }
    merge(kept, twin);
}

/// An agentic workflow and its compiled form are one agent, unless the two disagree on its cage.
fn drop_compiled_agents(workloads: &mut Vec<Workload>) {
    let is_uncaged = |agent: &Workload| matches!(agent.shell(), Some((Shell::Host, _)));
    let agents = workloads.iter().filter(|workload| workload.executor == Executor::Agent);
    let sources: HashMap<String, bool> = agents
        .filter_map(|agent| Some((agent.unit.strip_suffix(".md")?.to_owned(), is_uncaged(agent))))
        .collect();

    workloads.retain(|workload| {
        let source = workload.unit.strip_suffix(LOCK_ENDING).and_then(|stem| sources.get(stem));
        match source {
            Some(is_source_uncaged) if workload.executor == Executor::Agent => {
                is_uncaged(workload) && !is_source_uncaged
            }
            _ => true,
        }
    });
}
