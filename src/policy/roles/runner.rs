//! The signs of a container that holds an engine in order to start sandboxes.

use super::evidence;
use super::names::Name;
use super::subject::{Launcher, Subject};
use crate::authority::{Class, class};
use crate::knowledge::find_term;
use crate::knowledge::role_words::{
    IMAGE_SETTINGS, LAUNCH_SETTINGS, LAUNCHERS, OTHER_AGENTS, RUNNER_SOFTWARE, SERVERS,
};
use crate::model::{EnvVar, Evidence, Executor, Grant, Workload};

/// How far back from a sighting its line is searched.
const MAX_LINE_BYTES: usize = 1000;

/// Its settings, name or image say that it starts sandboxes.
pub fn starts_sandboxes(subject: &Subject) -> Option<Evidence> {
    let workload = subject.workload;
    let access = access(workload)?;
    let is_named_sandbox = subject.own_name.as_ref().is_some_and(Name::is_sandbox);

    let configures_sandbox = |variable: &&EnvVar| {
        let name = Name::new(&variable.name, variable.origin.span);
        let names_image =
            name.has_any(&["image"]) && name.has_any(IMAGE_SETTINGS) && !name.has_any(OTHER_AGENTS);
        let is_setting = name.has_any(&["sandbox"]) && name.has_any(LAUNCH_SETTINGS);
        names_image || (is_setting && holds_engine(workload) && !is_named_sandbox)
    };
    if let Some(variable) = workload.environment.iter().find(configures_sandbox) {
        let text =
            format!("{access}, and `{}` configures the sandboxes that it starts", variable.name);
        return Some(evidence(variable.origin.span, text));
    }

    // The server inside a sandbox may need privileged mode too.
    let is_only_privileged = workload.privileged().is_some() && !holds_engine(workload);
    let launches = |name: &&Name| {
        let is_software = RUNNER_SOFTWARE.iter().any(|term| find_term(&name.shown, term).is_some());
        let directs = name.is_launcher() || (name.has_any(SERVERS) && !is_only_privileged);
        if name.mentions_sandbox() {
            directs && !name.is_sandbox()
        } else {
            is_software && !name.has_any(&["runtime", "agent"])
        }
    };
    let name = subject.names().find(launches)?;
    Some(evidence(name.span, format!("{access}, and `{}` launches sandboxes", name.shown)))
}

/// A sighting has no image or name, but the line that gives it the engine may say who gets it.
pub fn sighted_software(subject: &Subject) -> Option<Evidence> {
    let workload = subject.workload;
    if workload.executor != Executor::Unknown {
        return None;
    }

    let span = workload.grants.iter().find(|grant| is_engine(grant))?.origin().span;
    let source = subject.project.repo.source(span.file);
    let (text, at) = (&source.text, span.range().start);
    let before = text.get(text.floor_char_boundary(at.saturating_sub(MAX_LINE_BYTES))..at)?;
    let line = before.rsplit('\n').next()?.to_ascii_lowercase();

    let software = RUNNER_SOFTWARE.iter().find(|term| find_term(&line, term).is_some())?;
    Some(evidence(span, format!("it can reach an engine, on a line that names `{software}`")))
}

/// An agent project's own server has no other use for the host's engine.
pub fn serves_agents(subject: &Subject) -> Option<Evidence> {
    let workload = subject.workload;
    let is_deployed =
        matches!(workload.executor, Executor::Compose | Executor::Kubernetes | Executor::Helm);
    if !is_deployed || subject.launcher != Launcher::Config || !holds_engine(workload) {
        return None;
    }
    if subject.is_helper() || subject.is_other_agent() || workload.unit.contains(".devcontainer") {
        return None;
    }

    let is_server = subject.names().any(|name| name.has_any(LAUNCHERS) || name.has_any(SERVERS));
    if !is_server && !workload.is_built && subject.model_variable().is_none() {
        return None;
    }
    let text = format!("it can reach an engine, and {}", subject.model_sign()?);
    Some(evidence(workload.origin.span, text))
}

/// In an agent project, a nested engine is there to run the sandboxes.
pub fn nested_engine(subject: &Subject) -> Option<Evidence> {
    let name =
        subject.names().chain(subject.creators.first()).find(|name| name.has_any(&["dind"]))?;
    if subject.launcher == Launcher::Pipeline
        || subject.is_for_development()
        || subject.is_other_agent()
    {
        return None;
    }
    let text = format!("`{}` runs an engine of its own, and {}", name.shown, subject.model_sign()?);
    Some(evidence(name.span, text))
}

/// How it could start a container, as a clause.
pub fn access(workload: &Workload) -> Option<&'static str> {
    let has_account =
        workload.grants.iter().any(|grant| matches!(grant, Grant::ServiceAccount(..)));
    if holds_engine(workload) || workload.privileged().is_some() {
        Some("it can reach an engine")
    } else if has_account || workload.mounts().any(|mount| mount.source.as_str().contains(".kube"))
    {
        Some("it can reach a cluster")
    } else {
        None
    }
}

fn holds_engine(workload: &Workload) -> bool {
    workload.grants.iter().any(is_engine)
}

fn is_engine(grant: &Grant) -> bool {
    matches!(class(grant), Some(Class::EngineSocket | Class::EngineApi | Class::Neighbour))
}
