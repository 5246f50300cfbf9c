//! The flags of `run`, `create` and `exec` that grant or protect something. Each engine's record
//! lists its others.

use super::settings::Key;
use crate::knowledge::engines::{self, ENGINES};
use crate::model::{Executor, Namespace};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Sets(Key),
    EnvFile,

    /// Podman's `--rootfs`.
    RootFolder,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flag {
    pub takes_value: bool,
    pub effect: Effect,
}

const SWITCHES: &[(Key, &[&str])] = &[
    (Key::Privileged, &["privileged"]),
    (Key::ReadOnly, &["read-only"]),
    (Key::AutoRemove, &["rm"]),
    (Key::PublishAll, &["publish-all", "P"]),
    (Key::ApiSocket, &["use-api-socket"]),
    (Key::HostEnvironment, &["env-host"]),
    (Key::SshAgent, &["ssh"]),
];

const VALUED: &[(Key, &[&str])] = &[
    (Key::Name, &["name"]),
    (Key::Hostname, &["hostname", "h", "network-alias", "net-alias"]),
    (Key::Command, &["entrypoint"]),
    (Key::Label, &["label", "l", "annotation", "container-label"]),
    (Key::Volume, &["volume", "v"]),
    (Key::Mount, &["mount"]),
    (Key::VolumesFrom, &["volumes-from"]),
    (Key::Tmpfs, &["tmpfs"]),
    (Key::Network, &["network", "net"]),
    (Key::Namespace(Namespace::Pid), &["pid"]),
    (Key::Namespace(Namespace::Ipc), &["ipc"]),
    (Key::Namespace(Namespace::Uts), &["uts"]),
    (Key::Namespace(Namespace::User), &["userns"]),
    (Key::Namespace(Namespace::Cgroup), &["cgroupns"]),
    (Key::CapAdd, &["cap-add"]),
    (Key::CapDrop, &["cap-drop"]),
    (Key::SecurityOpt, &["security-opt"]),
    (Key::Device, &["device", "device-cgroup-rule"]),
    (Key::Group, &["group-add", "group"]),
    (Key::Env, &["env", "e"]),
    (Key::Secret, &["secret"]),
    (Key::Publish, &["publish", "p"]),
    (Key::User, &["user", "u"]),
    (Key::Memory, &["memory", "m", "limit-memory"]),
    (Key::Cpu, &["cpus", "cpu-quota", "cpuset-cpus", "cpu-count", "limit-cpu"]),
    (Key::Processes, &["pids-limit", "limit-pids"]),
    (Key::Runtime, &["runtime"]),
    (Key::Isolation, &["isolation"]),
];

/// Options of `compose` that take a value and stand before its subcommand.
pub const COMPOSE_VALUED: &[&str] = &[
    "-f",
    "--file",
    "-p",
    "--project-name",
    "--profile",
    "--env-file",
    "--project-directory",
    "--progress",
    "--ansi",
    "--parallel",
];

/// Looks up a flag as the engine of `executor` names it.
pub fn flag_of(executor: Executor, name: &str) -> Option<Flag> {
    let aliases = engines::of_executor(executor).map_or(&[][..], |engine| engine.flags.aliases);
    let standard = aliases.iter().find(|(alias, _)| *alias == name);
    flag(standard.map_or(name, |(_, standard)| standard))
}

/// Looks up a flag of any engine by its name without dashes, since one may stand in for another.
pub fn flag(name: &str) -> Option<Flag> {
    let key_in = |table: &[(Key, &[&str])]| {
        table.iter().find(|(_, names)| names.contains(&name)).map(|(key, _)| *key)
    };
    let listed_in = |list: &str| list.split_ascii_whitespace().any(|listed| listed == name);
    let (takes_value, effect) = match name {
        "env-file" => (true, Effect::EnvFile),
        "rootfs" => (false, Effect::RootFolder),

        _ if let Some(key) = key_in(VALUED) => (true, Effect::Sets(key)),
        _ if let Some(key) = key_in(SWITCHES) => (false, Effect::Sets(key)),
        _ if ENGINES.iter().any(|engine| listed_in(engine.flags.switches)) => {
            (false, Effect::Nothing)
        }
        _ if ENGINES.iter().any(|engine| listed_in(engine.flags.valued)) => (true, Effect::Nothing),
        _ => return None,
    };
    Some(Flag { takes_value, effect })
}

/// What a flag such as `--cap-add` or `-v` grants, and whether it takes a value.
pub fn flag_key(written: &str) -> Option<(Key, bool)> {
    let name = written.strip_prefix("--").filter(|long| long.len() > 1);
    let name = name.or_else(|| written.strip_prefix('-').filter(|short| short.len() == 1))?;
    let Flag { takes_value, effect: Effect::Sets(key) } = flag(name)? else { return None };

    let is_grant = matches!(
        key,
        Key::Privileged
            | Key::ApiSocket
            | Key::Volume
            | Key::Mount
            | Key::Network
            | Key::Namespace(_)
            | Key::CapAdd
            | Key::SecurityOpt
            | Key::Device
            | Key::Env
    );
    is_grant.then_some((key, takes_value))
}
