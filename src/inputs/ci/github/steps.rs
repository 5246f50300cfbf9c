//! The steps of a job or of a composite action.

use std::collections::HashSet;

use super::{inputs, triggers};
use crate::decode::commands::{self, Surroundings};
use crate::decode::engine::Key;
use crate::eval::github_expression::Expressions;
use crate::inputs::ci::Scope;
use crate::inputs::ci::agents::declare_command;
use crate::inputs::ci::pipeline::{Pipeline, apply_keys, hand_variables};
use crate::inputs::ci::scope::condition_of;
use crate::model::{ClueKind, Text, Unknown, Workload, path};
use crate::syntax::{Node, Value};

/// Names the file through which a step sets variables for later ones.
const ENV_FILE: &str = "GITHUB_ENV";
const ACTION_FILES: [&str; 2] = ["action.yml", "action.yaml"];

pub struct Steps<'s, 'a, 'c> {
    pub pipeline: &'s mut Pipeline<'a, 'c>,
    pub expressions: &'s Expressions<'s>,
    /// The job's container, in which every step runs.
    pub container: Option<&'s mut Workload>,
    /// The shell of a step that names none.
    pub shell: &'s str,
}

impl Steps<'_, '_, '_> {
    pub fn follow(&mut self, job_scope: &Scope, job: &Node) {
        let mut inherited = job_scope.nested();
        for step in job.items_at("steps") {
            let mut scope = inherited.nested();
            scope.only_if(step.text_at("if"));
            triggers::restrict(&mut scope.runner, step.text_at("if"));
            scope.set_all(step.get("env"), &|scope, value| self.expressions.text(scope, value));
            if let Some(used) = step.text_at("uses") {
                self.action(&scope, step, used);
            }
            if let Some(script) = step.text_at("run") {
                if let Some(folder) = step.text_at("working-directory") {
                    scope.work_in(&self.expressions.text(&scope, folder));
                }
                let script = self.expressions.text(&scope, script);
                self.container.iter_mut().for_each(|container| hand_variables(container, &scope));
                let shell = step.str_at("shell").unwrap_or(self.shell);
                self.pipeline.run_in(shell, &scope, &script, self.container.as_deref_mut());
                // A custom shell is a command line, which may itself start a container.
                if let Some(shell) =
                    step.text_at("shell").filter(|shell| shell.as_str().contains("{0}"))
                {
                    self.pipeline.run(&scope, &self.expressions.text(&scope, shell), None);
                }
                export(&scope, &script, step.text_at("if"), &mut inherited);
            }
        }
    }

    fn action(&mut self, scope: &Scope, step: &Node, used: &Text) {
        let given = inputs_of(scope, self.expressions, step);
        if let Some(image) = used.strip_prefix("docker://") {
            let mut workload = self.pipeline.service(step.text_at("id"), &image);
            hand_variables(&mut workload, scope);
            apply_keys(
                scope,
                &mut workload,
                &given,
                &[("entrypoint", Key::Command), ("args", Key::Command)],
            );
            return self.pipeline.add(scope, [workload]);
        }
        if let Some(container) = self.container.as_deref_mut() {
            container.add_clue(ClueKind::Software, used.clone());
            let mut scope = scope.nested();
            // An action gets its inputs as variables, so a secret given to one is in the container.
            for entry in given.entries() {
                if let Some(secret) =
                    entry.text().filter(|value| value.first_unknown() == Some(Unknown::Environment))
                {
                    scope
                        .set(&format!("INPUT_{}", entry.key.as_str().to_ascii_uppercase()), secret);
                }
            }
            hand_variables(container, &scope);
        }
        if used.as_str().starts_with("./") {
            for name in ACTION_FILES {
                let file = Text::known(path::join(used.as_str(), name), used.origin.clone());
                declare_command(self.pipeline.context, &scope.runner, &file);
            }
        }
        inputs::follow(self.pipeline, scope, used, &given);
    }
}

/// The `with` of a step or job, resolved.
pub fn inputs_of(scope: &Scope, expressions: &Expressions, caller: &Node) -> Node {
    let none = || Value::Null(caller.origin().clone()).into();
    caller.get("with").map_or_else(none, |given| expressions.node(scope, given))
}

/// Sets the variables that `script` leaves for later steps. `test` is the step's `if`.
fn export(scope: &Scope, script: &Text, test: Option<&Text>, later: &mut Scope) {
    if !script.as_str().contains(ENV_FILE) || !scope.spend(script.len()) {
        return;
    }
    let variables = scope.variables_for(script);
    let surroundings =
        Surroundings { folder: &scope.folder, variables: &variables, fallback_name: "" };
    let exports = commands::exports(script, &surroundings, ENV_FILE, &later.folder);

    if let Some(unknown) = exports.unknown {
        for (name, value) in later.variables.iter_mut().filter(|(_, value)| value.is_empty()) {
            *value = Text::unknown(format!("${name}"), Unknown::Computed, unknown.origin.clone());
        }
    }

    let mut assigned = HashSet::new();
    for (name, mut value) in exports.variables {
        if let Some(test) = test {
            value.origin.add_condition(&condition_of(test));
        }
        if assigned.insert(name.clone()) && !value.origin.is_conditional() {
            later.set(&name, value);
        } else {
            later.add_alternative(&name, value);
        }
    }
}
