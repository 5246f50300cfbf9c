//! One record for each container engine.

mod access;
mod flags;

use std::sync::LazyLock;

pub use access::*;

use self::flags::Flags;
use super::prefilter::Prefilter;
use crate::model::{Executor, Protection};

/// Every field but the name may be empty, so a record states only what applies.
pub struct Engine {
    pub name: &'static str,
    /// Whether the name is also an everyday word, so that it alone is no sign of the engine.
    pub has_common_name: bool,
    /// The commands that take the arguments of `docker run`.
    pub programs: &'static [&'static str],
    /// The commands that take the arguments of `docker compose`.
    pub compose_programs: &'static [&'static str],
    /// The commands that start its daemon.
    pub daemons: &'static [&'static str],
    /// Where its socket is on a Linux host, if it has one of its own.
    pub default_socket: Option<&'static str>,
    /// The file names of its sockets and Windows pipes.
    pub socket_names: &'static [&'static str],
    /// The folders that hold those sockets and little else. `*` stands for one name.
    pub socket_folders: &'static [&'static str],
    /// The variables that tell a client where it is.
    pub address_variables: &'static [&'static str],
    /// What its containers call the host.
    pub host_names: &'static [&'static str],
    /// Terms in a build step that install its CLI or join its group.
    pub client_installers: &'static [&'static str],
    /// Package names that are also ordinary words, so count only after `install` or `add`.
    pub client_packages: &'static [&'static str],
    pub flags: Flags,
    /// What its containers have without being asked for.
    pub protections: &'static [Protection],
}

const fn engine(name: &'static str) -> Engine {
    Engine {
        name,
        has_common_name: false,
        programs: &[],
        compose_programs: &[],
        daemons: &[],
        default_socket: None,
        socket_names: &[],
        socket_folders: &[],
        address_variables: &[],
        host_names: &[],
        client_installers: &[],
        client_packages: &[],
        flags: flags::NONE,
        protections: &[],
    }
}

pub const DOCKER_SOCKET: &str = "/var/run/docker.sock";

pub const DOCKER: Engine = Engine {
    programs: &["docker", "nvidia-docker", "docker.lima"],
    compose_programs: &["docker-compose"],
    daemons: &["dockerd", "dockerd-entrypoint.sh", "dockerd-rootless.sh", "dockerd-rootless"],
    default_socket: Some(DOCKER_SOCKET),
    socket_names: &[
        "docker.sock",
        "docker.sock.raw",
        "docker.raw.sock",
        "cri-dockerd.sock",
        "dockershim.sock",
        "docker_engine",
        "dockerDesktopLinuxEngine",
    ],
    socket_folders: &[
        "/run",
        "/run/docker",
        "/run/user",
        "/run/user/*",
        "~/.docker/run",
        "~/.docker/desktop",
        "~/.colima",
        "~/.colima/default",
        "~/.orbstack/run",
        "~/.rd",
    ],
    address_variables: &["DOCKER_HOST", "DOCKER_SERVER"],
    host_names: &["host.docker.internal", "gateway.docker.internal", "172.17.0.1"],
    client_installers: &[
        "docker-ce-cli",
        "docker-ce",
        "docker-cli",
        "docker-client",
        "moby-cli",
        "get.docker.com",
        "download.docker.com/linux/static",
        "-aG docker",
        "-G docker",
        "--from=docker",
        "docker-outside-of-docker",
    ],
    client_packages: &["docker.io", "docker"],
    flags: flags::DOCKER,
    ..engine("docker")
};

pub const ENGINES: &[Engine] = &[
    DOCKER,
    Engine {
        programs: &["podman", "podman-remote", "podman.lima"],
        compose_programs: &["podman-compose"],
        default_socket: Some("/run/podman/podman.sock"),
        socket_names: &["podman.sock"],
        socket_folders: &["/run/podman", "/run/user/*/podman"],
        address_variables: &["CONTAINER_HOST"],
        host_names: &["host.containers.internal"],
        client_installers: &["podman-remote"],
        client_packages: &["podman"],
        flags: flags::PODMAN,
        protections: &[Protection::ProcessLimit],
        ..engine("podman")
    },
    Engine { programs: &["nerdctl", "nerdctl.lima"], flags: flags::NERDCTL, ..engine("nerdctl") },
    Engine { programs: &["finch"], ..engine("finch") },
    // Apple's. Each container is a virtual machine of a fixed size.
    Engine {
        programs: &["container"],
        has_common_name: true,
        flags: flags::APPLE,
        protections: &[
            Protection::OwnKernel,
            Protection::MemoryLimit,
            Protection::CpuLimit,
            Protection::ProcessLimit,
        ],
        ..engine("container")
    },
    Engine {
        default_socket: Some("/run/containerd/containerd.sock"),
        socket_names: &["containerd.sock", "containerd.sock.ttrpc", "containerd-containerd"],
        socket_folders: &[
            "/run/containerd",
            "/run/k3s",
            "/run/k3s/containerd",
            "/run/k0s",
            "/run/host-containerd",
            "/var/snap/microk8s/common/run",
        ],
        ..engine("containerd")
    },
    Engine {
        default_socket: Some("/var/run/crio/crio.sock"),
        socket_names: &["crio.sock"],
        socket_folders: &["/run/crio"],
        ..engine("crio")
    },
    Engine { socket_names: &["balena-engine.sock"], ..engine("balena") },
];

/// The subcommands that start or enter a container.
pub const LAUNCH_VERBS: [&str; 3] = ["run", "create", "exec"];

/// Words that stand for an engine in the name of a variable, as in `$CONTAINER_CLI`.
pub const GENERIC_NAMES: [&str; 3] = ["container", "engine", "oci"];

/// File systems of a volume whose `device` is not a path on the host.
pub const REMOTE_FILE_SYSTEMS: [&str; 7] =
    ["nfs", "nfs4", "cifs", "smb3", "ceph", "glusterfs", "tmpfs"];

/// Flags that show an unknown program to be an engine, since no other common `run` has them.
pub const DISTINCTIVE_FLAGS: [&str; 16] = [
    "--rm",
    "-it",
    "--privileged",
    "--volume",
    "--mount",
    "--cap-add",
    "--cap-drop",
    "--security-opt",
    "--network",
    "--entrypoint",
    "--pid",
    "--ipc",
    "--net",
    "--userns",
    "--cgroupns",
    "--volumes-from",
];

/// One field of every record, as in `all(|engine| engine.socket_names)`.
pub fn all(
    field: fn(&Engine) -> &'static [&'static str],
) -> impl Iterator<Item = &'static str> + Clone {
    ENGINES.iter().flat_map(field).copied()
}

/// The names of the engines that have a CLI, less those that are everyday words.
pub fn cli_names() -> impl Iterator<Item = &'static str> + Clone {
    let has_own_cli = |engine: &&Engine| !engine.programs.is_empty() && !engine.has_common_name;
    ENGINES.iter().filter(has_own_cli).map(|engine| engine.name)
}

/// Whether text holds one of [`cli_names`], in any letter case.
pub fn is_named_in(text: &str) -> bool {
    static NAMES: LazyLock<Prefilter> = LazyLock::new(|| Prefilter::new(cli_names()));
    NAMES.occurs_in(text)
}

/// The engine that `program` drives with the arguments of `docker run`.
pub fn of_program(program: &str) -> Option<&'static Engine> {
    ENGINES.iter().find(|engine| engine.programs.contains(&program))
}

pub fn of_executor(executor: Executor) -> Option<&'static Engine> {
    ENGINES.iter().find(|engine| Executor::Engine(engine.name) == executor)
}

/// The name of the engine that a socket's path names. Any other socket is Docker's.
pub fn of_socket(path: &str) -> &'static str {
    let others = ENGINES
        .iter()
        .filter(|engine| engine.name != DOCKER.name && !engine.socket_names.is_empty());
    others.map(|engine| engine.name).find(|name| path.contains(name)).unwrap_or(DOCKER.name)
}

pub fn is_compose_program(program: &str) -> bool {
    all(|engine| engine.compose_programs).any(|known| known == program)
}
