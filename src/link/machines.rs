//! Where the file that starts an agent is itself run: in a cage, on a machine that lasts, or
//! anywhere. In a cage, what the agent may do is that cage's business.

use std::collections::{HashMap, HashSet};

use crate::authority::merge;
use crate::decode::agents::on_lasting_machine;
use crate::knowledge::models::MANIFESTS;
use crate::model::{
    Cage, ClueKind, Declaration, Executor, Grant, Origin, Shape, Shell, Text, Workload, path,
};
use crate::repo::Repo;

/// Parts of the paths of files that run on a developer's machine or on a server.
const LASTING_PATHS: [&str; 6] =
    [".service", "devcontainer.json", ".husky/", ".githooks/", ".bashrc", ".zshrc"];
/// Words that stand before the file that a command runs.
const RUNNERS: [&str; 20] = [
    "sh", "bash", "zsh", "source", ".", "exec", "sudo", "env", "nohup", "then", "do", "else",
    "node", "npx", "tsx", "bun", "python", "python3", "uv", "run",
];
/// How an agentic workflow's compiled form ends.
const LOCK_ENDING: &str = ".lock.yml";

pub fn place(repo: &Repo, workloads: &mut Vec<Workload>, declared: &[(String, Declaration)]) {
    drop_compiled_agents(workloads);
    drop_agents_of_launchers(repo, workloads);
    merge_twins(workloads);
    let processes = workloads.iter().filter(|workload| workload.is_process());
    let names: HashSet<String> = processes.map(|own| path::file_name(&own.unit).into()).collect();
    if names.is_empty() {
        return;
    }

    let mut caged = Files::new(repo, &names);
    let mut lasting = Files::new(repo, &names);
    let mut lasting_commands = Vec::new();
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
            _ => {}
        }
    }

    workloads.retain_mut(|workload| {
        if !workload.is_process() {
            return true;
        }

        let holder = lasting_commands.iter().find(|own| own.span.contains(workload.origin.span));
        if let Some(sign) = holder.copied().or(lasting.sign_of(&workload.unit)) {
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
        Executor::AgentSettings | Executor::Mcp => {
            !unit.starts_with('.') && caged.paths.contains_key(unit)
        }
        // A cage that is tried out in a container is still meant for a host.
        Executor::Jail(_) => false,
        Executor::Unknown if has_own_image(repo, unit) => true,
        _ => caged.sign_of(unit).is_some(),
    }
}

/// Code that starts containers most likely gives a sighted flag to an agent in one of them.
fn drop_agents_of_launchers(repo: &Repo, workloads: &mut Vec<Workload>) {
    let is_sighted_agent = |own: &Workload| own.is_process() && own.executor == Executor::Unknown;
    if !workloads.iter().any(is_sighted_agent) {
        return;
    }

    let cages = workloads.iter().filter(|own| own.cage != Cage::None && own.shape != Shape::Image);
    let packages: HashSet<_> = cages.map(|own| package_of(repo, &own.unit)).collect();
    workloads
        .retain(|own| !is_sighted_agent(own) || !packages.contains(&package_of(repo, &own.unit)));
}

/// The folder of the nearest manifest, and the file's ending, which stands for its language.
fn package_of(repo: &Repo, file: &str) -> (String, String) {
    let is_package = |folder: &&str| MANIFESTS.iter().any(|name| repo.holds(folder, name));
    (path::ancestors(file).find(is_package).unwrap_or_default().to_owned(), path::extension(file))
}

/// Whether the file is part of a component that is built into an image. A Dockerfile at the root
/// only offers one way to run a project.
fn has_own_image(repo: &Repo, file: &str) -> bool {
    path::ancestors(file).any(|folder| !folder.is_empty() && repo.holds(folder, "Dockerfile"))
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

/// The files that some commands run, each with the place that says so.
struct Files<'a> {
    repo: &'a Repo,
    /// The names of the files that are asked about. Shell scripts are followed besides.
    wanted: &'a HashSet<String>,
    paths: HashMap<String, Origin>,
    /// Those that are only known by name, such as `/app/start.sh`.
    names: HashMap<String, Origin>,
    dockerfiles: HashSet<String>,
}

impl<'a> Files<'a> {
    fn new(repo: &'a Repo, wanted: &'a HashSet<String>) -> Self {
        let (paths, names) = Default::default();
        Self { repo, wanted, paths, names, dockerfiles: HashSet::new() }
    }

    /// A name alone counts unless a path has shown which file of that name is meant.
    fn sign_of(&self, file: &str) -> Option<&Origin> {
        let name = path::file_name(file);
        self.paths.get(file).or_else(|| {
            let sign = self.names.get(name)?;
            (!self.paths.keys().any(|known| path::file_name(known) == name)).then_some(sign)
        })
    }

    fn add_run_by(&mut self, cage: &Workload) {
        let folder = path::parent(&cage.unit);
        for word in &cage.command {
            self.add_named(word, folder);
        }
        for clue in cage.clues.iter().filter(|clue| clue.kind == ClueKind::Software) {
            self.add_run(&clue.text, folder);
        }

        // Whatever a Dockerfile copies by name is meant for its image.
        for base in &cage.base_images {
            let source = self.repo.source(base.origin.span.file);
            if self.dockerfiles.insert(source.path.clone()) {
                self.add_named(&source.to_text(), path::parent(&source.path));
            }
        }
    }

    /// Every file that `text` names.
    fn add_named(&mut self, text: &Text, folder: &str) {
        let words = code_lines(text.as_str()).flat_map(words);
        self.add(words.map(|word| (word.to_owned(), folder.to_owned())).collect(), &text.origin);
    }

    /// Only the files that `script` runs, and not those that it lints or copies.
    fn add_run(&mut self, script: &Text, folder: &str) {
        self.add(programs(script.as_str(), folder), &script.origin);
    }

    fn add(&mut self, mut pending: Vec<(String, String)>, sign: &Origin) {
        while let Some((word, folder)) = pending.pop() {
            let name = path::file_name(&word);
            let is_script = path::extension(name) == "sh";
            // A bare word such as `sandbox` is seldom a file.
            let is_file = name.contains('.') || word.trim_start_matches('/').contains('/');
            if !is_file || !(is_script || self.wanted.contains(name)) {
                continue;
            }

            let Some(file) = self.resolve(&word, &folder) else {
                self.names.entry(name.to_owned()).or_insert_with(|| sign.clone());
                continue;
            };
            if self.paths.contains_key(&file) {
                continue;
            }
            if is_script && let Ok(script) = self.repo.open(&file) {
                pending.extend(programs(&script.text, path::parent(&file)));
            }
            self.paths.insert(file, sign.clone());
        }
    }

    fn resolve(&self, word: &str, folder: &str) -> Option<String> {
        let relative = word.trim_start_matches('/');
        let starts = std::iter::once(folder).chain(path::ancestors(folder));
        let beside = path::join(folder, path::file_name(word));
        let mut candidates = starts.map(|start| path::join(start, relative)).chain([beside]);
        candidates.find(|file| self.repo.is_file(file))
    }
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with('#'))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| c.is_whitespace() || "[],;&|".contains(c));
    words.map(|word| word.trim_matches(['"', '\'', '(', ')'])).filter(|word| !word.is_empty())
}

/// What each command of a script runs, with the folder to look in.
fn programs(script: &str, folder: &str) -> Vec<(String, String)> {
    let is_prefix = |word: &&str| {
        RUNNERS.contains(&path::file_name(word))
            || word.starts_with('-')
            || word.starts_with("$(")
            || word.contains('=')
    };
    let commands = code_lines(script).flat_map(|line| line.split([';', '&', '|']));
    let programs = commands.filter_map(|command| words(command).find(|word| !is_prefix(word)));
    programs.map(|program| (program.to_owned(), folder.to_owned())).collect()
}
