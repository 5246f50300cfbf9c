//! The steps of a job or of a composite action.

use std::sync::LazyLock;

use regex::Regex;

use super::inputs;
use crate::decode::engine::Key;
use crate::eval::github_expression::Expressions;
use crate::inputs::ci::Scope;
use crate::inputs::ci::pipeline::{Pipeline, apply_keys, hand_variables};
use crate::model::{ClueKind, Text, Unknown, Workload, Written};
use crate::syntax::{Node, Value};

/// `echo "NAME=value" >> "$GITHUB_ENV"`
static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)\becho +(["']?)([A-Za-z_][A-Za-z0-9_]*)=(.*?)["']? *>> *"?\$\{?GITHUB_ENV"#)
        .expect("a valid pattern")
});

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
                export(&scope, &script, &mut inherited);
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
        inputs::follow(self.pipeline, scope, used, &given);
    }
}

/// The `with` of a step or job, resolved.
pub fn inputs_of(scope: &Scope, expressions: &Expressions, caller: &Node) -> Node {
    let none = || Value::Null(caller.origin().clone()).into();
    caller.get("with").map_or_else(none, |given| expressions.node(scope, given))
}

/// Sets the variables that `script` leaves for later steps.
fn export(scope: &Scope, script: &Text, later: &mut Scope) {
    if !script.as_str().contains("GITHUB_ENV") {
        return;
    }
    for captures in EXPORT.captures_iter(&script.parseable()) {
        let Some((name, value)) = captures.get(2).zip(captures.get(3)) else {
            continue;
        };
        let origin = script.origin_of(name.start()..value.end());
        let value = script.slice(value.range()).with_origin(origin);
        let value = if &captures[1] == "'" { value } else { scope.expand(&value) };
        let is_computed = value.parseable().contains(['$', '`']);
        let value = if is_computed {
            Text::unknown(value.as_str(), Unknown::Computed, value.origin.clone())
        } else {
            value
        };
        later.set(name.as_str(), value);
    }
}
