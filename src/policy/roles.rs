//! Weighs the evidence for who is in a container.

use std::collections::HashMap;

use super::base::ROLE_LABEL;
use crate::knowledge::{
    agents, engines, find_term, image_repository, kernel, role_words, secrets, words,
};
use crate::model::{ClueKind, Container, Evidence, Executor, Role, Text, Workload, Written, path};

/// Each finds one sign of a sandbox. The most telling come first.
const SANDBOX_SIGNS: [fn(&Workload) -> Option<Evidence>; 7] =
    [framework, resource, agent_software, agent_state, isolating_runtime, sandbox_name, creator];

/// A label wins over the evidence. An agent that acts unasked is no runner, whatever else it can start.
pub fn infer(workload: &Workload, strict: bool) -> (Role, Option<Evidence>) {
    let labelled = super::role_label(workload).map(|(role, span)| {
        (role, Evidence { text: "its `cagelint.role` label says so".to_owned(), span: Some(span) })
    });
    let found = labelled
        .or_else(|| {
            misspelt_label(workload)
                .or_else(|| unattended_flag(workload))
                .map(|evidence| (Role::Sandbox, evidence))
        })
        .or_else(|| runner_sign(workload).map(|evidence| (Role::Runner, evidence)))
        .or_else(|| {
            SANDBOX_SIGNS
                .iter()
                .find_map(|sign| sign(workload))
                .map(|evidence| (Role::Sandbox, evidence))
        });
    match found {
        Some((Role::Service, _)) | None if strict => {
            (Role::Sandbox, Some(Evidence { text: "`--strict` is set".to_owned(), span: None }))
        }
        Some((role, evidence)) => (role, Some(evidence)),
        None => (Role::Service, None),
    }
}

/// An agent that one reading shows in a container is in it in the others too, unless they give it another image.
pub fn share_across_readings(containers: &mut [Container]) {
    let key = |workload: &Workload| {
        (
            workload.base_id(),
            workload.image.as_ref().map(|image| image_repository(image.as_str()).to_owned()),
        )
    };
    let shown = containers
        .iter()
        .filter(|container| container.role == Role::Sandbox && !container.workload.is_dormant());
    let shown: HashMap<_, Option<Evidence>> = shown
        .rev()
        .map(|container| (key(&container.workload), container.evidence.clone()))
        .collect();
    for container in containers.iter_mut().filter(|container| container.evidence.is_none()) {
        if let Some(evidence) = shown.get(&key(&container.workload)) {
            (container.role, container.evidence) = (Role::Sandbox, evidence.clone());
        }
    }
}

fn evidence(place: &Text, text: String) -> Evidence {
    Evidence { text, span: Some(place.origin.span) }
}

fn clues(workload: &Workload, kind: ClueKind) -> impl Iterator<Item = &Text> {
    workload.clues.iter().filter(move |clue| clue.kind == kind).map(|clue| &clue.text)
}

fn images(workload: &Workload) -> impl Iterator<Item = &Text> {
    workload.image.iter().chain(&workload.base_images)
}

/// Its own name, then its other names.
fn names(workload: &Workload) -> Vec<Text> {
    let own = Text::known(workload.name.as_str(), workload.origin.span);
    std::iter::once(own).chain(clues(workload, ClueKind::Name).cloned()).collect()
}

/// The last name of its image, such as `coding-agent`.
fn image_name(workload: &Workload) -> Option<Text> {
    let image = workload.image.as_ref()?;
    Some(Text::known(path::file_name(image_repository(image.as_str())), image.origin.span))
}

fn has_word(words: &[String], table: &[&str]) -> bool {
    words.iter().any(|word| table.contains(&word.as_str()))
}

/// The words that follow a sandbox's name in `words`, if it has one.
fn after_sandbox_name(words: &[String]) -> Option<&[String]> {
    let ends = role_words::SANDBOX_NAMES.iter().filter_map(|run| {
        Some(words.windows(run.len()).position(|window| window == *run)? + run.len())
    });
    ends.min().map(|end| &words[end..])
}

/// A database, a proxy or an MCP server stays a service whatever surrounds it.
fn is_plumbing(workload: &Workload) -> bool {
    let names_service = |name: &str| has_word(&words(name), role_words::SERVICES);
    workload.executor == Executor::Mcp
        || names_service(&workload.name)
        || image_name(workload).is_some_and(|name| names_service(name.as_str()))
}

fn runner_sign(workload: &Workload) -> Option<Evidence> {
    let has_access = engines::has_socket(workload)
        || engines::addresses(workload).next().is_some()
        || workload.privileged().is_some()
        || workload.mounts().any(|mount| mount.source.as_str().contains(".kube"));
    if !has_access || clues(workload, ClueKind::Framework).next().is_some() {
        return None;
    }
    let image_setting = workload.environment.iter().find(|variable| {
        let words = words(&variable.name);
        has_word(&words, &["image"]) && has_word(&words, role_words::IMAGE_SETTINGS)
    });
    if let Some(variable) = image_setting {
        let text =
            format!("it can reach an engine, and `{}` names a sandbox's image", variable.name);
        return Some(Evidence { text, span: Some(variable.origin.span) });
    }
    names(workload).into_iter().chain(image_name(workload)).find_map(|name| {
        let words = words(name.as_str());
        let launches =
            after_sandbox_name(&words).is_some_and(|rest| has_word(rest, role_words::LAUNCHERS));
        let is_launcher =
            role_words::RUNNER_SOFTWARE.iter().any(|term| find_term(name.as_str(), term).is_some())
                && !has_word(&words, &["runtime", "sandbox"]);
        (launches || is_launcher).then(|| {
            evidence(&name, format!("it can reach an engine, and `{name}` launches sandboxes"))
        })
    })
}

/// A slip of the keyboard must not lighten a role.
fn misspelt_label(workload: &Workload) -> Option<Evidence> {
    let (_, value) =
        workload.labels.iter().find(|(key, value)| key == ROLE_LABEL && value.is_known())?;
    Some(evidence(
        value,
        format!("its `cagelint.role` label, `{value}`, is none of sandbox, runner and service"),
    ))
}

fn framework(workload: &Workload) -> Option<Evidence> {
    clues(workload, ClueKind::Framework)
        .next()
        .map(|name| evidence(name, format!("{name} runs code in it")))
}

fn resource(workload: &Workload) -> Option<Evidence> {
    let is_agent = |kind: &str| role_words::RESOURCES.contains(&kind) && !is_other_agent(workload);
    let kind = clues(workload, ClueKind::Resource)
        .find(|kind| kind.as_str().starts_with("Sandbox") || is_agent(kind.as_str()))?;
    Some(evidence(kind, format!("it belongs to a resource of kind `{kind}`")))
}

fn unattended_flag(workload: &Workload) -> Option<Evidence> {
    let texts = workload.command.iter().chain(clues(workload, ClueKind::Software));
    term_in(texts, agents::all(|agent| agent.bypass_flags), |flag| {
        format!("it runs an agent with `{flag}`")
    })
}

fn agent_software(workload: &Workload) -> Option<Evidence> {
    if workload.executor == Executor::Mcp {
        return None;
    }
    let texts =
        images(workload).chain(clues(workload, ClueKind::Software)).chain(&workload.command);
    term_in(texts, agents::all(|agent| agent.packages), |term| format!("it runs `{term}`")).or_else(
        || {
            workload.command.iter().chain(clues(workload, ClueKind::Software)).find_map(|text| {
                let commands = text.as_str().split(['&', ';', '|', '\n']);
                let mut programs = commands.filter_map(|command| {
                    command.split_whitespace().find(|word| !["exec", "npx", "RUN"].contains(word))
                });
                let program = programs.find(|program| {
                    agents::all(|agent| agent.programs)
                        .any(|known| known == path::file_name(program))
                })?;
                Some(evidence(text, format!("it runs `{program}`")))
            })
        },
    )
}

fn term_in<'a>(
    mut texts: impl Iterator<Item = &'a Text>,
    terms: impl Iterator<Item = &'static str> + Clone,
    describe: fn(&str) -> String,
) -> Option<Evidence> {
    texts.find_map(|text| {
        let range = terms.clone().find_map(|term| find_term(text.as_str(), term))?;
        Some(Evidence {
            text: describe(&text.as_str()[range.clone()]),
            span: Some(text.origin_of(range).span),
        })
    })
}

fn agent_state(workload: &Workload) -> Option<Evidence> {
    let mounts = workload.mounts().map(|mount| (&mount.target, &mount.origin));
    let mut targets =
        mounts.chain(workload.volumes.iter().map(|volume| (&volume.target, &volume.origin)));
    let folder = targets.find(|(target, _)| {
        agents::all(|agent| agent.state).any(|name| name == path::file_name(target))
    });
    let folder = folder.map(|(target, origin)| {
        (format!("it keeps an agent's state in `{}`", path::file_name(target)), origin)
    });
    let setting = || {
        let variable = workload.environment.iter().find(|variable| {
            agents::all(|agent| agent.variables).any(|start| variable.name.starts_with(start))
        })?;
        Some((format!("`{}` configures an agent", variable.name), &variable.origin))
    };
    folder
        .or_else(setting)
        .filter(|_| !is_plumbing(workload))
        .map(|(text, origin)| Evidence { text, span: Some(origin.span) })
}

fn isolating_runtime(workload: &Workload) -> Option<Evidence> {
    let runtime = workload.runtime.value().filter(|runtime| kernel::is_isolating(runtime))?;
    Some(Evidence {
        text: format!("it runs under `{runtime}`"),
        span: workload.runtime.origin().map(|origin| origin.span),
    })
}

fn sandbox_name(workload: &Workload) -> Option<Evidence> {
    let is_agent = |words: &[String], is_image: bool| {
        let others: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with("agent") && word.parse::<u32>().is_err())
            .collect();
        // Many vendors ship an image that is just called `agent`.
        let is_plain = others.iter().all(|word| role_words::AGENT_QUALIFIERS.contains(word))
            && !(is_image && others.is_empty());
        has_word(words, &["agent", "agents"])
            && (is_plain || has_model_key(workload))
            && !is_other_agent(workload)
    };
    let candidates = names(workload)
        .into_iter()
        .map(|name| (name, false))
        .chain(image_name(workload).map(|name| (name, true)));
    let (name, is_image) = candidates.into_iter().find(|(name, is_image)| {
        let words = words(name.as_str());
        let is_sandbox =
            after_sandbox_name(&words).map(|rest| !has_word(rest, role_words::LAUNCHERS));
        !has_word(&words, role_words::SERVICES)
            && is_sandbox.unwrap_or_else(|| is_agent(&words, *is_image))
    })?;
    let is_own = name.as_str() == workload.name && !is_image && workload.executor != Executor::Mcp;
    let text =
        if is_image { format!("its image is `{name}`") } else { format!("it is named `{name}`") };
    (is_own || !is_plumbing(workload)).then(|| evidence(&name, text))
}

fn is_other_agent(workload: &Workload) -> bool {
    let mut described = names(workload).into_iter().chain(images(workload).cloned());
    clues(workload, ClueKind::Resource).any(|kind| kind.as_str() == "DaemonSet")
        || described
            .any(|name| has_word(&words(image_repository(name.as_str())), role_words::OTHER_AGENTS))
}

fn creator(workload: &Workload) -> Option<Evidence> {
    let creator = clues(workload, ClueKind::Creator).find(|creator| {
        // A folder far above, such as `agents/`, holds all sorts of things.
        let nearest: Vec<String> = creator.as_str().rsplit('/').take(2).flat_map(words).collect();
        let words = words(creator.as_str());
        // Package names run words together, as in `sandboxbackend`.
        let is_compound = |word: &String| {
            word.starts_with("sandbox")
                || (word.ends_with("agent") && word.len() > "useragent".len())
        };
        let is_telling = has_word(&nearest, role_words::SANDBOX_CREATORS)
            || words.iter().any(is_compound)
            || (has_word(&words, role_words::TASK_CREATORS) && has_model_key(workload));
        after_sandbox_name(&words).is_some()
            || (is_telling && !has_word(&words, role_words::OTHER_AGENTS))
    })?;
    (!is_plumbing(workload)).then(|| evidence(creator, format!("it is created by `{creator}`")))
}

fn has_model_key(workload: &Workload) -> bool {
    workload.environment.iter().any(|variable| secrets::is_model_key(&variable.name))
}
