//! Switches in values whose name says what they grant.

use crate::decode::engine::{Settings, plain_name};
use crate::knowledge::engines::ENGINES;
use crate::model::{Hidden, Text, Workload};
use crate::syntax::{Entry, Node};

const PATH_KEYS: [&str; 4] = ["hostPath", "path", "socket", "socketPath"];
const NESTED_ENGINE: [&str; 4] = ["dind", "dockerindocker", "enabledind", "dindenabled"];

/// Applies the switches that are on in the section called `name`. True if one mounted a socket.
pub fn apply(workload: &mut Workload, section: &Node, name: &Text) -> bool {
    let mounts_before = workload.mounts().count();
    for entry in section.entries() {
        let is_on = entry.value.as_bool() == Some(true);
        let is_mode =
            matches!(entry.key.as_str(), "type" | "mode") && entry.value.as_str() == Some("dind");
        if !is_on && !is_mode {
            continue;
        }
        let is_own = matches!(entry.key.as_str(), "enabled" | "enable" | "mount");
        let key = plain_name(if is_own { name } else { &entry.key });
        let is_decided = workload.privileged().is_some()
            || workload.is_unprivileged
            || workload.has_gap(Hidden::Privilege);
        if (is_mode || NESTED_ENGINE.contains(&key.as_str())) && !is_decided {
            workload.set_privileged(Some(true), entry.origin());
        } else if workload.mounts().count() == mounts_before {
            mount_socket(workload, entry, &key, &plain_name(name), is_own.then_some(section));
        }
    }
    workload.mounts().count() > mounts_before
}

/// `dockerSocket.enabled`, `mountDockerSocket`, `docker.mountSocket`, or `docker.enabled` beside a
/// socket's path.
fn mount_socket(
    workload: &mut Workload,
    switch: &Entry,
    key: &str,
    name: &str,
    section: Option<&Node>,
) {
    let default_socket = |text: &str| {
        let mut named = ENGINES.iter().filter(|engine| text.contains(engine.name));
        named.find_map(|engine| engine.default_socket)
    };
    let Some(usual) = default_socket(key).or_else(|| default_socket(name)) else {
        return;
    };
    let given =
        section.and_then(|section| PATH_KEYS.iter().find_map(|key| section.entry(key)?.text()));
    let given = given.filter(|path| path.as_str().starts_with('/'));
    let names_socket = (key.ends_with("sock") || key.contains("socket"))
        && !key.contains("proxy")
        && !key.contains("websocket");
    if !names_socket && !given.as_ref().is_some_and(|path| path.as_str().ends_with(".sock")) {
        return;
    }
    let mut origin = switch.origin();
    given.iter().for_each(|path| origin.add_source(&path.origin, "its path is set here"));
    let source = given.unwrap_or_else(|| Text::known(usual, origin.clone()));
    Settings { workload, folder: "/" }.bind(&source, source.as_str(), false, origin);
}
