//! Finds the files that a container can write and the host later runs.

use crate::authority::covers;
use crate::knowledge::sdks::Language;
use crate::knowledge::{agents, places};
use crate::model::{Grant, Hooks, HostPath, Mount, MountKind, Workload, path};
use crate::repo::Repo;

/// The parts of `.git` that make git run commands.
const GIT_PARTS: [&str; 2] = [".git/hooks", ".git/config"];
const DEV_CONTAINER: &str = ".devcontainer";
/// Beside the agents' own folders, what editors and agents start commands from.
const PROJECT_SETTINGS: [&str; 3] = [DEV_CONTAINER, ".mcp.json", ".cursor"];
/// The files in an agent's folder that name hooks and MCP servers.
const AGENT_SETTINGS: [&str; 2] = ["settings.json", "config.toml"];

/// Something that the host runs.
struct Hook {
    /// How a report names it.
    shown: String,
    place: HostPath,
}

pub fn add(repo: &Repo, workload: &mut Workload) {
    let is_writable = |mount: &&Mount| !mount.read_only && mount.kind != MountKind::Expected;
    let mut grants = Vec::new();
    let mut covered = None;
    for mount in workload.mounts().filter(is_writable) {
        let source = mount.real_source();
        let mut hooks = candidates(repo, workload, source);
        hooks.retain(|hook| source.holds(&hook.place));
        // A listed place is reported for worse than this.
        if hooks.is_empty() || places::exposure(mount).is_some() {
            continue;
        }

        let covers = covered.get_or_insert_with(|| covers(workload));
        hooks.retain(|hook| {
            !covers
                .iter()
                .any(|cover| std::ptr::eq(cover.outer, mount) && cover.place.holds(&hook.place))
        });

        let mut files: Vec<String> = Vec::new();
        for hook in hooks {
            if !files.contains(&hook.shown) {
                files.push(hook.shown);
            }
        }
        if !files.is_empty() {
            grants.push(Grant::Hooks(Hooks {
                mount: source.to_string(),
                files,
                origin: mount.origin.clone(),
            }));
        }
    }
    workload.grants.extend(grants);
}

/// The hooks that a mount of `source` might hold.
fn candidates(repo: &Repo, workload: &Workload, source: &HostPath) -> Vec<Hook> {
    let hook = |shown: &str, place: &str| Hook {
        shown: shown.to_owned(),
        place: HostPath::literal(place, ""),
    };
    let agent_folders = || agents::all(|agent| agent.state);
    let mut hooks = Vec::new();

    if source.as_str().starts_with("~/.") {
        for folder in agent_folders().map(|name| format!("~/{name}")) {
            hooks.extend(AGENT_SETTINGS.map(|file| hook(&folder, &format!("{folder}/{file}"))));
        }
        return hooks;
    }
    if !source.is_resolved() || !(source.is_in_repository() || source.as_str().starts_with("..")) {
        return hooks;
    }

    // A scan may be of an export, but what is run is a checkout.
    hooks.extend(GIT_PARTS.map(|part| hook(".git", part)));

    let project =
        if source.is_in_repository() { path::join("", source.as_str()) } else { String::new() };
    let is_settings =
        |name: &str| PROJECT_SETTINGS.into_iter().chain(agent_folders()).any(|own| own == name);
    for entry in repo.list(&project).iter() {
        if is_settings(&entry.name) {
            let settings = path::join(&project, &entry.name);
            hooks.push(hook(&settings, &settings));
        }
    }
    // A folder of that name deeper down is more likely state than settings.
    if is_settings(&project) {
        hooks.push(hook(&project, &project));
    }

    // The files that start it decide what it is handed next time.
    for file in workload.variant().into_iter().chain([workload.unit.as_str()]) {
        let folder = path::ancestors(file).find(|folder| path::file_name(folder) == DEV_CONTAINER);
        // A program's `.` is wherever its user starts it, and CI runs a workflow as it was
        // committed.
        let is_elsewhere =
            (project.is_empty() && Language::of(file).is_some()) || file.starts_with(".github/");
        if !is_elsewhere && repo.is_file(file) {
            hooks.push(hook(folder.unwrap_or(file), file));
        }
    }
    hooks
}
