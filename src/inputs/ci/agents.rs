//! Agents in a pipeline: the runner that they are on, who can start them, and what they hold.

use std::borrow::Cow;

use super::Scope;
use super::pipeline::hand_variables;
use crate::decode::Context;
use crate::decode::agents::{into_container, on_lasting_machine, on_open_events};
use crate::model::{Cage, Declaration, Grant, Origin, Shell, Text, Workload};

/// What the files show of where a step runs, and of who can start it.
#[derive(Clone, Default)]
pub struct Runner {
    /// The job's container.
    pub container: Option<Origin>,
    /// What shows the runner to be self-hosted.
    pub self_hosted: Option<Origin>,
    /// The events through which someone without write access reaches the step.
    pub open_events: Vec<Text>,
}

/// The scope in which a step's script runs.
pub fn scope_of_script<'s>(
    context: &mut Context,
    scope: &'s Scope,
    script: &Text,
    container: Option<&Workload>,
) -> Cow<'s, Scope> {
    let mut scope = Cow::Borrowed(scope);
    if let (Some(container), None) = (container, &scope.runner.container) {
        scope.to_mut().runner.container = Some(container.origin.clone());
    }
    declare_command(context, &scope.runner, script);
    scope
}

/// The files and recipes that a step runs are on its runner too, and open to the same people.
pub fn declare_command(context: &mut Context, runner: &Runner, script: &Text) {
    if runner.container.is_none() && runner.self_hosted.is_some() {
        context.declare(Declaration::LastingCommand(script.clone()));
    }
    if !runner.open_events.is_empty() {
        let events = runner.open_events.clone();
        context.declare(Declaration::OpenCommand { script: script.clone(), events });
    }
}

/// Puts an agent or a cage that a script starts on its runner. Containers stay as they are.
pub fn place_command(scope: &Scope, workload: &mut Workload) {
    if workload.is_process() {
        let opening = workload.shell().map(|_| workload.origin.clone());
        place(scope, workload, opening);
    }
}

/// `opening` is what lets through anyone whom the workflow's events let in.
pub fn place(scope: &Scope, workload: &mut Workload, opening: Option<Origin>) {
    let runner = &scope.runner;
    if let Some(opening) = opening {
        on_open_events(workload, opening, &runner.open_events);
    }

    // Only a shell can read the step's variables. A job's container holds them itself.
    if let Some(container) = &runner.container {
        into_container(workload, container);
    } else if workload.cage == Cage::None && matches!(workload.shell(), Some((Shell::Host, _))) {
        hand_variables(workload, scope);
        for token in workload.environment.extract_if(.., |own| own.text().is_some_and(is_job_token))
        {
            workload.grants.push(Grant::Allowance("the job's token".to_owned(), token.origin));
        }
    }
    if let Some(sign) = &runner.self_hosted {
        on_lasting_machine(workload, sign);
    }
}

/// The job's own token is narrow and ends with the job, which is all that `secret-env` would ask.
fn is_job_token(value: &Text) -> bool {
    let written =
        value.as_str().to_ascii_lowercase().replace("secrets.github_token", "github.token");
    written.contains("github.token") && !written.contains("secrets.")
}
