//! One record for each cage that is no container engine: its options, and what it shares unasked.

use crate::model::{Cage, Confinement, Namespace};
use Effect::{
    Bind, Capability, CleanEnvironment, Hide, HostEnvironment, Mounts, MountsExpression, Network,
    NoHome, Profile, ReadOnly, Root, Share, Unconfined, Unshare, Variable, Whitelist, Writable,
};
use Namespace::{Ipc, Network as Net, Pid};

pub struct Jail {
    pub name: &'static str,
    pub programs: &'static [&'static str],
    pub cage: Cage,
    /// The subcommands that start one. Without any, the options follow the program.
    pub verbs: &'static [&'static str],
    /// Options that no other program has, which show it where the program is a variable.
    pub signs: &'static [&'static str],
    /// Each row names its options with spaces between. An option may be in several rows.
    pub options: &'static [(&'static str, Effect)],
    /// Likewise, the variables that stand for an option.
    pub variables: &'static [(&'static str, Effect)],
    /// The options that take one, two and three further words.
    pub arities: [&'static str; 3],
    /// Whether an image or an instance comes before the command.
    pub takes_image: bool,
    pub shares: &'static [Namespace],
    pub home: Home,
    pub passes_environment: bool,
}

/// What it does with the user's home folder unless told.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Hidden,
    ReadOnly,
    Writable,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// A source and a target as two words.
    Bind {
        read_only: bool,
    },
    /// `source[:target[:mode]]`, several of them with commas between.
    Mounts {
        read_only: bool,
    },
    /// Lima's edit of its template, such as `.mounts = [...]`.
    MountsExpression,
    /// The folder that becomes `/`, read-only unless told.
    Root,
    /// A path that stays, while the rest of its top folder is hidden.
    Whitelist,
    /// Puts something empty over a target.
    Hide,
    ReadOnly,
    /// Makes the mounts at this target writable, or all of them if it is empty.
    Writable(&'static str),
    NoHome,
    Unshare(&'static [Namespace]),
    Share(Namespace),
    /// A network of its own, which `none` cuts off.
    Network,
    /// Capabilities, with commas between.
    Capability,
    Unconfined(Confinement),
    CleanEnvironment,
    HostEnvironment,
    /// `NAME value`, `NAME=value` or a bare `NAME`.
    Variable,
    /// A file of further options.
    Profile,
}

const EVERY_NAMESPACE: &[Namespace] = &[Net, Pid, Ipc];

pub const BUBBLEWRAP: Jail = Jail {
    name: "bwrap",
    programs: &["bwrap"],
    cage: Cage::Process,
    verbs: &[],
    signs: &["--ro-bind", "--ro-bind-try", "--dev-bind", "--unshare-all", "--die-with-parent"],
    options: &[
        ("--bind --bind-try --dev-bind --dev-bind-try --overlay", Bind { read_only: false }),
        ("--ro-bind --ro-bind-try --overlay-src", Bind { read_only: true }),
        ("--tmpfs --dev --proc", Hide),
        ("--remount-ro", ReadOnly),
        ("--unshare-all", Unshare(EVERY_NAMESPACE)),
        ("--unshare-net", Unshare(&[Net])),
        ("--unshare-pid --pidns", Unshare(&[Pid])),
        ("--unshare-ipc", Unshare(&[Ipc])),
        ("--share-net", Share(Net)),
        ("--cap-add", Capability),
        ("--clearenv", CleanEnvironment),
        ("--setenv", Variable),
    ],
    variables: &[],
    arities: [
        "--args --argv0 --userns --userns2 --pidns --uid --gid --hostname --chdir --unsetenv \
         --lock-file --sync-fd --remount-ro --overlay-src --tmp-overlay --ro-overlay --exec-label \
         --file-label --proc --dev --tmpfs --mqueue --dir --seccomp --add-seccomp-fd --block-fd \
         --userns-block-fd --info-fd --json-status-fd --cap-add --cap-drop --perms --size",
        "--setenv --bind --bind-try --dev-bind --dev-bind-try --ro-bind --ro-bind-try --bind-fd \
         --ro-bind-fd --file --bind-data --ro-bind-data --symlink --chmod",
        "--overlay",
    ],
    takes_image: false,
    shares: EVERY_NAMESPACE,
    home: Home::Hidden,
    passes_environment: true,
};

pub const FIREJAIL: Jail = Jail {
    name: "firejail",
    programs: &["firejail"],
    signs: &[],
    options: &[
        ("--private --private-home", NoHome),
        ("--private --read-write", Mounts { read_only: false }),
        ("--whitelist", Whitelist),
        ("--blacklist --tmpfs", Hide),
        ("--read-only", ReadOnly),
        ("--net --netns", Network),
        ("--caps.keep", Capability),
        ("--noprofile", Unconfined(Confinement::Seccomp)),
        ("--env", Variable),
        ("--profile", Profile),
    ],
    arities: ["", "", ""],
    shares: &[Net],
    home: Home::Writable,
    ..BUBBLEWRAP
};

pub const NSJAIL: Jail = Jail {
    name: "nsjail",
    programs: &["nsjail"],
    signs: &["--bindmount", "--bindmount_ro", "--disable_clone_newnet"],
    options: &[
        ("-B --bindmount", Mounts { read_only: false }),
        ("-R --bindmount_ro", Mounts { read_only: true }),
        ("-c --chroot", Root),
        ("--rw", Writable("/")),
        ("-T --tmpfsmount", Hide),
        ("-N --disable_clone_newnet", Share(Net)),
        ("--disable_clone_newpid", Share(Pid)),
        ("--disable_clone_newipc", Share(Ipc)),
        ("--disable_clone_newuser", Share(Namespace::User)),
        ("--cap --keep_caps", Capability),
        ("-e --keep_env", HostEnvironment),
        ("-E --env", Variable),
        ("-C --config", Profile),
    ],
    arities: [
        "-M --mode -C --config -x --exec_file -c --chroot -u --user -g --group -H --hostname -D \
         --cwd -p --port --bindhost --max_conns -i --max_conns_per_ip -l --log -L --log_fd -t \
         --time_limit --max_cpus -E --env --cap --pass_fd --rlimit_* -U --uid_mapping -G \
         --gid_mapping -R --bindmount_ro -B --bindmount -T --tmpfsmount -m --mount -s --symlink \
         --proc_path -P --seccomp_policy --seccomp_string --nice_level --cgroup* --iface_own -I \
         --macvlan_* --oom_score_adj",
        "",
        "",
    ],
    shares: &[],
    passes_environment: false,
    ..BUBBLEWRAP
};

pub const APPTAINER: Jail = Jail {
    name: "apptainer",
    programs: &["apptainer", "singularity"],
    verbs: &["exec", "run", "shell", "instance"],
    signs: &["--containall"],
    options: &[
        ("-c --contain -C --containall --compat --no-home -H --home", NoHome),
        ("-B --bind -H --home --mount", Mounts { read_only: false }),
        ("-C --containall --compat", Unshare(&[Pid, Ipc])),
        ("-p --pid", Unshare(&[Pid])),
        ("-i --ipc", Unshare(&[Ipc])),
        ("-n --net --network", Network),
        ("--no-mount", Hide),
        ("--add-caps", Capability),
        ("-e --cleanenv -C --containall --compat", CleanEnvironment),
        ("--env", Variable),
    ],
    variables: &[(
        "APPTAINER_BIND APPTAINER_BINDPATH APPTAINER_MOUNT SINGULARITY_BIND SINGULARITY_BINDPATH \
         SINGULARITY_MOUNT",
        Mounts { read_only: false },
    )],
    arities: [
        "--app -B --bind --mount -H --home -o --overlay -S --scratch -W --workdir -s --shell --cwd \
         --pwd --hostname --network --network-args --dns --security --apply-cgroups --fusemount \
         --tmpdir --no-mount --add-caps --drop-caps --env --env-file --blkio-* --cpu* --memory* \
         --pids-limit --netns-path --device --cdi-dirs",
        "",
        "",
    ],
    takes_image: true,
    home: Home::Writable,
    ..BUBBLEWRAP
};

pub const LIMA: Jail = Jail {
    name: "lima",
    programs: &["limactl"],
    cage: Cage::MicroVm,
    verbs: &["create", "start", "edit", "clone"],
    signs: &[],
    options: &[
        ("--mount-none --mount-only --plain", NoHome),
        ("--mount --mount-only", Mounts { read_only: true }),
        ("--mount-writable", Writable("")),
        ("--set", MountsExpression),
    ],
    variables: &[],
    arities: [
        "--name --cpus --memory --disk --mount --mount-only --mount-type --network --set --param \
         --vm-type --arch --containerd --port-forward --dns --timeout",
        "",
        "",
    ],
    takes_image: true,
    shares: &[],
    home: Home::ReadOnly,
    passes_environment: false,
};

pub const JAILS: [&Jail; 5] = [&BUBBLEWRAP, &FIREJAIL, &NSJAIL, &APPTAINER, &LIMA];

/// Further programs that run their arguments in a cage of some kind.
pub const RUNNERS: &[&str] = &[
    "awf",
    "devcontainer",
    "distrobox",
    "incus",
    "kubectl",
    "landrun",
    "lima",
    "lxc",
    "multipass",
    "nono",
    "oc",
    "openshell",
    "orb",
    "sbx",
    "srt",
    "systemd-nspawn",
    "toolbox",
    "vagrant",
];

/// Parts of the names of wrappers, variables and objects that stand for a cage.
pub const HINTS: [&str; 7] =
    ["sandbox", "jail", "container", "docker", "podman", "bwrap", "compose"];

/// What a process needs to read in order to run at all.
pub const SYSTEM_FOLDERS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib*",
    "/etc",
    "/opt",
    "/sys",
    "/nix",
    "/gnu",
    "/snap",
    "/System",
    "/run/current-system",
    "/run/systemd/resolve",
    "/var/cache/fontconfig",
];

impl Jail {
    /// How many further words an option takes.
    pub fn arity(&self, option: &str) -> usize {
        self.arities.iter().position(|names| lists(names, option)).map_or(0, |index| index + 1)
    }

    /// Switches that change nothing are not listed, and so do not count.
    pub fn has_option(&self, option: &str) -> bool {
        self.arity(option) > 0
            || self.effects(option).next().is_some()
            || self.signs.contains(&option)
    }

    pub fn effects(&self, option: &str) -> impl Iterator<Item = Effect> {
        self.options.iter().filter(move |(names, _)| lists(names, option)).map(|row| row.1)
    }
}

/// A trailing `*` matches the rest of a name.
fn lists(names: &str, option: &str) -> bool {
    names.split_whitespace().any(|name| match name.strip_suffix('*') {
        Some(start) => option.starts_with(start),
        None => name == option,
    })
}

pub fn of_program(program: &str) -> Option<&'static Jail> {
    JAILS.into_iter().find(|jail| jail.programs.contains(&program))
}

/// Whether a name, such as that of a wrapper, suggests a cage.
pub fn is_hinted(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    HINTS.iter().any(|hint| name.contains(hint))
}
