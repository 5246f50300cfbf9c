//! The flags that each engine adds to those that grant or protect something.
//!
//! A flag must be listed for the word after it to be told from the image. Names are without dashes,
//! except the global ones, and have white space between them.

pub struct Flags {
    pub switches: &'static str,
    pub valued: &'static str,
    /// Its own options that take a value and stand before the subcommand.
    pub global_valued: &'static [&'static str],
    /// Its own names for Docker's flags. They apply only where it is known to be the engine.
    pub aliases: &'static [(&'static str, &'static str)],
}

pub const NONE: Flags = Flags { switches: "", valued: "", global_valued: &[], aliases: &[] };

/// Those of `run`, `create` and `exec`, then of `service create` and `update`, then of `compose
/// run`.
pub const DOCKER: Flags = Flags {
    switches: "d detach disable-content-trust help init i interactive no-healthcheck \
        oom-kill-disable q quiet sig-proxy t tty debug \
        no-resolve-image with-registry-auth force rollback \
        T build no-deps no-TTY no-tty quiet-build quiet-pull remove-orphans service-ports use-aliases",
    valued: "a add-host attach blkio-weight blkio-weight-device c cgroup-parent cidfile \
        cpu-percent cpu-period cpu-rt-period cpu-rt-runtime cpu-shares cpuset-mems detach-keys \
        device-read-bps device-read-iops device-write-bps device-write-iops dns dns-opt dns-option \
        dns-search domainname expose gpus health-cmd health-interval health-retries \
        health-start-interval health-start-period health-timeout io-maxbandwidth io-maxiops ip ip6 \
        kernel-memory label-file link link-local-ip log-driver log-opt mac-address \
        memory-reservation memory-swap memory-swappiness oom-score-adj platform pull restart \
        shm-size stop-signal stop-timeout storage-opt sysctl ulimit volume-driver w workdir \
        config constraint credential-spec endpoint-mode generic-resource host index max-concurrent \
        mode placement-pref replicas replicas-max-per-node reserve-cpu reserve-memory \
        restart-condition restart-delay restart-max-attempts restart-window stop-grace-period \
        update-delay update-failure-action update-max-failure-ratio update-monitor update-order \
        update-parallelism rollback-delay rollback-failure-action rollback-max-failure-ratio \
        rollback-monitor rollback-order rollback-parallelism args image",
    global_valued: &[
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
    ],
    aliases: &[
        ("mount-add", "mount"),
        ("env-add", "env"),
        ("network-add", "network"),
        ("publish-add", "publish"),
    ],
};

pub const PODMAN: Flags = Flags {
    switches: "http-proxy latest no-hostname no-hosts passwd read-only-tmpfs replace rmi \
        no-session tls-verify unsetenv-all",
    valued: "arch authfile cert-dir cgroup-conf cgroups chrootdirs conmon-pidfile creds \
        decryption-key env-merge gidmap group-entry health-log-destination health-max-log-count \
        health-max-log-size health-on-failure health-startup-cmd health-startup-interval \
        health-startup-retries health-startup-success health-startup-timeout hosts-file hostuser \
        image-volume init-ctr init-path os passwd-entry personality pidfile pod pod-id-file \
        preserve-fd preserve-fds rdt-class requires retry retry-delay sdnotify seccomp-policy \
        shm-size-systemd subgidname subuidname systemd timeout tz uidmap umask unsetenv variant \
        infra-command infra-image infra-name share",
    global_valued: &[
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
    ],
    aliases: &[],
};

pub const NERDCTL: Flags = Flags {
    switches: "insecure-registry debug-full",
    valued: "init-binary verify cosign-key snapshotter namespace",
    global_valued: &[
        "-n",
        "--namespace",
        "-a",
        "--address",
        "--snapshotter",
        "--data-root",
        "--cni-path",
        "--cni-netconfpath",
        "--hosts-dir",
        "--host-gateway-ip",
    ],
    aliases: &[],
};

pub const APPLE: Flags = Flags {
    switches: "no-dns rosetta virtualization",
    valued: "cwd dns-domain gid init-image k kernel max-concurrent-downloads progress \
        publish-socket scheme uid",
    global_valued: &[],
    aliases: &[("c", "cpus"), ("uid", "user"), ("remove", "rm")],
};
