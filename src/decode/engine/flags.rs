//! The flags of `run`, `create` and `exec` in Docker, Podman and nerdctl.

use super::settings::Key;
use crate::model::Namespace;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Sets(Key),
    EnvFile,
    /// Podman's `--env-host`.
    HostEnvironment,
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
];

/// Switches without bearing on authority. Docker's come first, then Podman's and nerdctl's, then
/// those of `service create` and `compose run`.
const OTHER_SWITCHES: &str = "d detach disable-content-trust help init i interactive no-healthcheck \
    oom-kill-disable q quiet sig-proxy t tty \
    http-proxy latest no-hostname no-hosts passwd read-only-tmpfs replace rmi no-session tls-verify \
    unsetenv-all insecure-registry debug debug-full \
    no-resolve-image with-registry-auth T build no-deps no-TTY no-tty quiet-build quiet-pull \
    remove-orphans service-ports use-aliases";

/// Flags that take a value without bearing on authority, in the same order.
const OTHER_VALUED: &str = "a add-host attach blkio-weight blkio-weight-device c cgroup-parent cidfile \
    cpu-percent cpu-period cpu-rt-period cpu-rt-runtime cpu-shares cpuset-mems detach-keys \
    device-read-bps device-read-iops device-write-bps device-write-iops dns dns-opt dns-option \
    dns-search domainname expose gpus health-cmd health-interval health-retries \
    health-start-interval health-start-period health-timeout io-maxbandwidth io-maxiops ip ip6 \
    isolation kernel-memory label-file link link-local-ip log-driver log-opt mac-address \
    memory-reservation memory-swap memory-swappiness oom-score-adj platform pull restart shm-size \
    stop-signal stop-timeout storage-opt sysctl ulimit volume-driver w workdir \
    arch authfile cert-dir cgroup-conf cgroups chrootdirs conmon-pidfile creds decryption-key \
    env-merge gidmap group-entry health-log-destination health-max-log-count health-max-log-size \
    health-on-failure health-startup-cmd health-startup-interval health-startup-retries \
    health-startup-success health-startup-timeout hosts-file hostuser image-volume init-binary \
    init-ctr init-path os passwd-entry personality pidfile pod pod-id-file preserve-fd preserve-fds \
    rdt-class requires retry retry-delay sdnotify seccomp-policy shm-size-systemd \
    subgidname subuidname systemd timeout tz uidmap umask unsetenv variant verify cosign-key \
    infra-command infra-image infra-name share snapshotter namespace \
    config constraint credential-spec endpoint-mode generic-resource host index max-concurrent mode \
    placement-pref replicas replicas-max-per-node reserve-cpu reserve-memory restart-condition \
    restart-delay restart-max-attempts restart-window stop-grace-period update-delay \
    update-failure-action update-order update-parallelism";

/// Options of the engine itself that take a value and stand before the subcommand.
pub const GLOBAL_VALUED: &[&str] = &[
    "-H",
    "--host",
    "-c",
    "--context",
    "--config",
    "-l",
    "--log-level",
    "--tlscacert",
    "--tlscert",
    "--tlskey",
    "--root",
    "--runroot",
    "--runtime",
    "--storage-driver",
    "--storage-opt",
    "--cgroup-manager",
    "--connection",
    "--url",
    "--identity",
    "--events-backend",
    "--tmpdir",
    "-n",
    "--namespace",
    "-a",
    "--address",
    "--snapshotter",
    "--cdi-spec-dir",
    "--conmon",
    "--hooks-dir",
    "--imagestore",
    "--module",
    "--network-config-dir",
    "--out",
    "--runtime-flag",
    "--ssh",
    "--tls-ca",
    "--tls-cert",
    "--tls-details",
    "--tls-key",
    "--volumepath",
    "--data-root",
    "--cni-path",
    "--cni-netconfpath",
    "--hosts-dir",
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

/// Looks up a flag by its name without dashes.
pub fn flag(name: &str) -> Option<Flag> {
    let key_in = |table: &[(Key, &[&str])]| {
        table.iter().find(|(_, names)| names.contains(&name)).map(|(key, _)| *key)
    };
    let listed_in = |list: &str| list.split_ascii_whitespace().any(|listed| listed == name);
    let (takes_value, effect) = match name {
        "env-file" => (true, Effect::EnvFile),
        "rootfs" => (false, Effect::RootFolder),
        "env-host" => (false, Effect::HostEnvironment),
        _ if let Some(key) = key_in(VALUED) => (true, Effect::Sets(key)),
        _ if let Some(key) = key_in(SWITCHES) => (false, Effect::Sets(key)),
        _ if listed_in(OTHER_SWITCHES) => (false, Effect::Nothing),
        _ if listed_in(OTHER_VALUED) => (true, Effect::Nothing),
        _ => return None,
    };
    Some(Flag { takes_value, effect })
}
