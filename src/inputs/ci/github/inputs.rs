//! Inputs through which a step has an action start a container.

use super::agents;
use crate::decode::engine::{Key, Settings, Word, split_words};
use crate::decode::mcp;
use crate::inputs::ci::Scope;
use crate::inputs::ci::pipeline::Pipeline;
use crate::knowledge::engines;
use crate::model::{ClueKind, Shape, Text, path};
use crate::syntax::{Entry, Node};

/// An action, the command that it runs, and the flag that each line of an input becomes.
type Wrapper = (&'static str, [&'static str; 3], &'static [(&'static str, &'static str)]);

const WRAPPERS: [Wrapper; 3] = [
    (
        "docker/setup-buildx-action",
        ["docker", "buildx", "create"],
        &[("driver-opts", "--driver-opt"), ("buildkitd-flags", "--buildkitd-flags")],
    ),
    (
        "docker/build-push-action",
        ["docker", "buildx", "build"],
        &[("allow", "--allow"), ("network", "--network")],
    ),
    ("docker/bake-action", ["docker", "buildx", "bake"], &[("allow", "--allow")]),
];

/// Inputs that hold a shell script, in actions that retry, time or forward one.
const SCRIPT_INPUTS: [&str; 6] = ["run", "command", "cmd", "script", "inlineScript", "runCmd"];
const JAVASCRIPT_ACTION: &str = "actions/github-script";
const LISTED_INPUTS: [(&str, Key); 3] =
    [("volumes", Key::Volume), ("environment", Key::Env), ("env", Key::Env)];

pub fn follow(pipeline: &mut Pipeline, scope: &Scope, used: &Text, given: &Node) {
    let action = used.as_str().split('@').next().unwrap_or_default().to_ascii_lowercase();
    if let Some(wrapper) = WRAPPERS.iter().find(|(name, ..)| *name == action) {
        return wrapped_command(pipeline, scope, used, given, wrapper);
    }
    agents::follow_action(pipeline, scope, &action, used, given);
    let scope = &*agents::scope_of_inputs(scope, &action, used, given);
    launched_container(pipeline, scope, &action, used, given);
    for entry in given.entries() {
        let Some(value) = entry.value.text() else {
            continue;
        };
        if SCRIPT_INPUTS.contains(&entry.key.as_str()) && action != JAVASCRIPT_ACTION {
            pipeline.run(scope, value, None);
        } else if mcp::is_embedded_in(value.as_str()) {
            pipeline.follow(scope, value, |context, surroundings| {
                mcp::embedded_workloads(context, value, surroundings)
            });
        }
    }
}

fn wrapped_command(
    pipeline: &mut Pipeline,
    scope: &Scope,
    used: &Text,
    given: &Node,
    (_, command, flags): &Wrapper,
) {
    let mut words: Vec<Word> =
        command.iter().map(|word| Text::known(*word, used.origin.clone()).into()).collect();
    for (input, flag) in *flags {
        for line in given.text_at(input).map(lines).unwrap_or_default() {
            words.extend([Text::known(*flag, line.origin.clone()).into(), line.into()]);
        }
    }
    if words.len() > command.len() {
        pipeline.run_argv(scope, &words);
    }
}

/// Any action or reusable workflow that is given flags of `docker run`.
fn launched_container(
    pipeline: &mut Pipeline,
    scope: &Scope,
    action: &str,
    used: &Text,
    given: &Node,
) {
    let image = given.text_at("image");
    let options: Vec<&Text> = given
        .entries()
        .iter()
        .filter(|entry| holds_run_flags(entry, image.is_some()))
        .filter_map(|entry| entry.value.text())
        .collect();
    let is_launcher = image.is_some() && action.contains("docker-run");
    if options.is_empty() && !is_launcher {
        return;
    }
    let mut workload = match image {
        Some(image) => pipeline.service(None, image),
        None => {
            pipeline.container(&Text::known(path::file_name(action), used.origin.clone()), None)
        }
    };
    for options in options {
        pipeline.apply_options(scope, &mut workload, options);
    }
    mcp::supply_variables(&mut workload, &scope.variables);
    for (input, key) in LISTED_INPUTS {
        let mut settings = Settings { workload: &mut workload, folder: &scope.folder };
        given
            .text_at(input)
            .map(lines)
            .unwrap_or_default()
            .iter()
            .for_each(|line| settings.apply(key, line));
    }
    for script in SCRIPT_INPUTS.iter().filter_map(|input| given.text_at(input)) {
        workload.add_clue(ClueKind::Software, script.clone());
    }
    if !is_launcher {
        workload.shape = Shape::Partial;
    }
    if is_launcher || workload.has_grants() {
        pipeline.add(scope, [workload]);
    }
}

fn holds_run_flags(input: &Entry, has_image: bool) -> bool {
    let name = input.key.as_str().to_ascii_lowercase();
    let names_engine = engines::is_named_in(&name) || name.contains("container");
    let names_flags = ["args", "options", "opts", "flags"].iter().any(|word| name.ends_with(word));
    let is_for_run = (names_engine || (has_image && (name == "options" || name.contains("run"))))
        && !name.contains("build");
    let words = || input.value.text().map(split_words).unwrap_or_default();
    names_flags && is_for_run && words().iter().any(|word| word.as_str().starts_with('-'))
}

/// The items of an input that lists one on each line.
fn lines(input: &Text) -> Vec<Text> {
    let narrowed = |line: Text| {
        let origin = line.origin.at(line.span_of(0..line.len()));
        line.with_origin(origin)
    };
    input.split('\n').iter().map(Text::trim).filter(|line| !line.is_empty()).map(narrowed).collect()
}
