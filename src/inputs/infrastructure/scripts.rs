//! The scripts that Terraform hands to a machine or runs itself, which may start containers.

use super::{documents, members};
use crate::decode::Context;
use crate::decode::commands::{self, Surroundings};
use crate::eval::expression::Scope;
use crate::model::{Text, Workload};
use crate::syntax::Node;
use crate::syntax::expression::Expr;
use crate::syntax::expression::hcl::Body;

/// Endings of the names of arguments that hold shell, or cloud-init's settings.
const SCRIPT_ENDINGS: [&str; 9] = [
    "script",
    "user_data",
    "user-data",
    "userdata",
    "user_data_base64",
    "custom_data",
    "command",
    "commands",
    "inline",
];
/// These hold a script only if it starts with `#`, or under a key that says so.
const HOLDERS: [&str; 2] = ["content", "metadata"];

/// The arguments of a block, at any depth, that may hold a script.
pub fn arguments(body: &Body) -> Vec<&(Text, Expr)> {
    let may_hold = |(name, _): &&(Text, Expr)| is_script(name) || HOLDERS.contains(&name.as_str());
    let nested = body.blocks.iter().flat_map(|block| arguments(&block.body));
    body.attributes.iter().filter(may_hold).chain(nested).collect()
}

pub fn workloads(
    context: &mut Context,
    scope: &Scope,
    arguments: &[&(Text, Expr)],
    surroundings: &Surroundings,
) -> Vec<Workload> {
    let mut scripts = Vec::new();
    for (name, value) in arguments {
        for value in scope.eval(value) {
            collect(context, name, &value, &mut scripts);
        }
    }
    scripts.iter().flat_map(|script| commands::workloads(context, script, surroundings)).collect()
}

fn collect(context: &mut Context, name: &Text, value: &Node, scripts: &mut Vec<Text>) {
    let start = value.as_str().unwrap_or_default().trim_start();
    if start.starts_with("#cloud-config") {
        for settings in documents(context, value) {
            scripts.extend(cloud_init_commands(&settings));
        }
    } else if value.is_map() {
        scripts.extend(cloud_init_commands(value));
        value
            .entries()
            .iter()
            .for_each(|entry| collect(context, &entry.key, &entry.value, scripts));
    } else if is_script(name) || start.starts_with("#!") {
        scripts.extend(joined(members(value), "\n"));
    }
}

fn cloud_init_commands(settings: &Node) -> impl Iterator<Item = Text> {
    let commands = settings.items_at("bootcmd").chain(settings.items_at("runcmd"));
    commands.filter_map(|command| joined(members(command), " "))
}

fn joined(parts: &[Node], separator: &str) -> Option<Text> {
    parts.iter().filter_map(Node::text).cloned().reduce(|mut all, part| {
        all.push_str(separator);
        all.push(&part);
        all
    })
}

fn is_script(name: &Text) -> bool {
    SCRIPT_ENDINGS.iter().any(|ending| name.as_str().ends_with(ending))
}
