//! An agent's own settings, in a project or meant for a user's home.

use crate::decode::Context;
use crate::decode::agents::{Permissions, Scope, on_lasting_machine, workload_of};
use crate::inputs::{DocumentInput, Interest};
use crate::knowledge::agents::{AGENTS, Agent};
use crate::knowledge::words;
use crate::model::{Executor, path};
use crate::repo::Source;
use crate::syntax::Node;

pub const DOCUMENT: DocumentInput = DocumentInput { interest, read };

const HOOKS_FILE: &str = "hooks.json";
/// Words in a folder's name which show that its files are copied to a user's home.
const HOME_WORDS: [&str; 3] = ["home", "dotfiles", "skel"];
/// And those which show that they are copied somewhere, if anywhere.
const SAMPLE_WORDS: [&str; 6] = ["template", "templates", "example", "examples", "samples", "docs"];

/// How a file is known to be an agent's.
enum Kind<'p> {
    /// By its place in the project at this folder. It overrules that many weaker files.
    Project {
        folder: &'p str,
        rank: usize,
    },
    Named,
    Signed,
}

fn identify<'p>(file: &'p str, text: &str) -> Option<(&'static Agent, Kind<'p>)> {
    let in_project = |agent: &'static Agent| {
        agent.controls.files.iter().enumerate().rev().find_map(|(rank, name)| {
            let above = file.strip_suffix(name)?;
            let folder = if above.is_empty() { above } else { above.strip_suffix('/')? };
            Some((agent, Kind::Project { folder, rank }))
        })
    };
    let elsewhere = |agent: &'static Agent| {
        let is_signed =
            |(ending, sign): &(&str, &str)| file.ends_with(ending) && text.contains(sign);
        let is_named = |ending: &&str| match ending.strip_suffix('/') {
            Some(folder) => path::parent(file).ends_with(folder),
            None => file.ends_with(ending),
        };
        if agent.controls.other_files.iter().any(is_named) {
            Some((agent, Kind::Named))
        } else {
            agent.controls.signs.iter().any(is_signed).then_some((agent, Kind::Signed))
        }
    };
    AGENTS.iter().find_map(in_project).or_else(|| AGENTS.iter().find_map(elsewhere))
}

fn interest(file: &str, text: &str) -> Interest {
    match identify(file, text) {
        // An editor's settings are mostly about other things, and it forgives their errors.
        Some(_) if file.ends_with(".vscode/settings.json") && !text.contains("\"chat.") => {
            Interest::filtered_out()
        }
        Some((_, Kind::Project { .. })) => Interest::Certain,
        Some(_) => Interest::Possible,
        None => Interest::None,
    }
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    let Some(((agent, kind), settings)) =
        identify(&source.path, &source.text).zip(documents.first())
    else {
        return;
    };
    let (folder, rank) = match kind {
        Kind::Project { folder, rank } => (folder, Some(rank)),
        Kind::Named | Kind::Signed => ("", None),
    };
    let has_word = |table: &[&str]| words(folder).iter().any(|word| table.contains(&word.as_str()));
    let is_project = rank.is_some() && !has_word(&HOME_WORDS);

    let start = settings.entries().first().map_or(settings.origin(), |entry| &entry.key.origin);
    let workload = workload_of(agent, Executor::AgentSettings, start.clone());
    let mut permissions = Permissions::new(context, agent.controls, folder, workload);
    permissions.inherit(&agent.controls.files[..rank.unwrap_or_default()], false);
    permissions.settings(settings, if is_project { Scope::Project } else { Scope::User });
    let mut workload = permissions.finish();

    if is_project
        && !has_word(&SAMPLE_WORDS)
        && let Some((_, origin)) = workload.shell()
    {
        let origin = origin.clone();
        on_lasting_machine(&mut workload, &origin);
    }

    // Several agents read a plugin's hooks, and the file starts none of them.
    if path::file_name(&source.path) == HOOKS_FILE {
        "hooks".clone_into(&mut workload.name);
        workload.clues.clear();
    }

    let is_restrained = workload.protections.enabled().next().is_some();
    let holds_anything = !workload.grants.is_empty() || is_restrained;
    if holds_anything || (rank.is_some() && path::parent(&source.path) != ".vscode") {
        context.note_read("agent config", &source.path);
    }
    if holds_anything {
        context.add(workload);
    }
}
