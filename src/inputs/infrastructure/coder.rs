//! Coder's workspace agent, which brings variables and software into the container that runs it.

use crate::decode::engine::{Key, Settings};
use crate::eval::expression::Scope;
use crate::eval::expression::terraform::{Config, address};
use crate::model::{ClueKind, EnvValue, Text, Unknown, Workload};
use crate::syntax::Node;
use crate::syntax::expression::hcl::Block;

pub fn apply(scope: &Scope, config: &Config, workload: &mut Workload) {
    // The agent's script and token are computed, so they still show the agent's address.
    let values = workload.environment.iter().filter_map(|variable| variable.text());
    let mut texts: Vec<Text> = workload.command.iter().chain(values).cloned().collect();
    texts.retain(|text| text.as_str().contains("coder_agent."));
    if texts.is_empty() {
        return;
    }

    // The agent's own token is made for this one workspace.
    for variable in &mut workload.environment {
        if let EnvValue::Text(value) = &mut variable.value
            && variable.name == "CODER_AGENT_TOKEN"
            && !value.is_known()
        {
            *value = Text::unknown(value.as_str(), Unknown::Fresh, value.origin.clone());
        }
    }

    for block in &config.blocks {
        let kind = block.labels.first().map_or("", Text::as_str);
        let is_agent = kind == "coder_agent";
        let agent = if is_agent { Some(address(block)) } else { agent_of(scope, block) };
        if !agent.is_some_and(|agent| texts.iter().any(|text| mentions(text.as_str(), &agent))) {
            continue;
        }

        let argument =
            |name: &str| block.body.attribute(name).map_or(Vec::new(), |e| scope.eval(e));
        let mut settings = Settings { workload, folder: "" };
        if is_agent {
            argument("env").iter().for_each(|variables| settings.apply_node(Key::Env, variables));
        } else if kind == "coder_env" {
            for (name, value) in argument("name").into_iter().zip(argument("value")) {
                if let (Some(name), Some(value)) = (name.text(), value.text()) {
                    let origin = name.origin.clone().via(&value.origin, "its value is set here");
                    settings.variable(name.as_str(), EnvValue::Text(value.clone()), origin);
                }
            }
        }

        for software in ["source", "script", "startup_script"].into_iter().flat_map(argument) {
            software
                .text()
                .iter()
                .for_each(|text| workload.add_clue(ClueKind::Software, (*text).clone()));
        }
    }
}

/// The address of the agent that a resource or a module is attached to.
fn agent_of(scope: &Scope, block: &Block) -> Option<String> {
    let values = scope.eval(block.body.attribute("agent_id")?);
    let reference =
        values.iter().find_map(Node::unknown)?.as_str().strip_prefix("${coder_agent.")?;
    Some(format!("coder_agent.{}", reference.split(['.', '[']).next()?))
}

fn mentions(text: &str, address: &str) -> bool {
    text.split(address).skip(1).any(|after| after.starts_with(['.', '[']))
}
