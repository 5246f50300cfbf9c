//! One container and what it is handed, whichever file starts it.

use std::collections::HashSet;

use super::kit::Kit;
use super::{Condition, Mount, Origin, Setting, Span, Text, Volume, path};

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub name: String,
    /// The repository path of the file or chart that defines it.
    pub unit: String,
    /// What holds it inside the unit, such as `Deployment/web` or a CI job. May be empty.
    pub object: String,
    /// Tells apart workloads that agree in unit, object and name. Set by the link step.
    pub ordinal: usize,
    pub executor: &'static str,
    pub dialect: Dialect,
    pub shape: Shape,
    pub reading: Reading,
    /// Its name or launch call. Conditions here hold for the whole container.
    pub origin: Origin,

    pub image: Option<Text>,
    /// Built from the repository, so that `image` is only a tag for the result.
    pub is_built: bool,
    /// The images that its Dockerfile starts from.
    pub base_images: Vec<Text>,
    /// Entry point and arguments. One item may hold a whole command line.
    pub command: Vec<Text>,
    /// Labels and annotations.
    pub labels: Vec<(String, Text)>,
    pub clues: Vec<Clue>,

    pub privileged: Setting<bool>,
    pub mounts: Vec<Mount>,
    pub volumes: Vec<Volume>,
    /// Containers whose mounts it takes over, each as `name[:ro]`. The link step follows them.
    pub volumes_from: Vec<Text>,
    pub host_namespaces: Vec<(Namespace, Origin)>,
    /// Upper case, without `CAP_`.
    pub capabilities_added: Vec<(String, Origin)>,
    pub unconfined: Vec<(Confinement, Origin)>,
    /// Host device paths, or device cgroup rules.
    pub devices: Vec<Text>,
    pub groups: Vec<Text>,
    pub environment: Vec<EnvVar>,
    pub ports: Vec<Port>,
    pub tmpfs: Vec<Tmpfs>,
    /// An image that a caller chooses, with no `--` before it.
    pub unguarded_image: Option<Origin>,

    pub read_only_root: Setting<bool>,
    pub drops_all_capabilities: Setting<bool>,
    pub no_new_privileges: Setting<bool>,
    pub runs_as_root: Setting<bool>,
    pub limits: Limits,
    pub runtime: Setting<String>,
    pub egress: Setting<Egress>,

    /// Networks that it joins. Workloads of one unit and reading that share one are neighbours.
    pub networks: Vec<String>,
    /// The container whose network stack it shares. The link step follows it.
    pub network_of: Option<Text>,
    /// Names besides `name` under which neighbours reach it.
    pub hostnames: Vec<String>,
    pub pod: Option<Pod>,
    pub kit: Option<Box<Kit>>,
    /// Set by the link step.
    pub neighbours: Vec<Neighbour>,
    pub gaps: Vec<Gap>,
}

/// The syntax in which a fix is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Compose,
    Kubernetes,
    /// Flags of `docker run` and its relatives, wherever they are written.
    DockerCli,
    Dockerfile,
    DevContainer,
    /// The Engine API's `HostConfig`, as JSON or through an SDK.
    EngineApi,
    /// Keyword arguments of docker-py and its relatives.
    PythonSdk,
    Kit,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    LongRunning,
    /// Runs one command and goes, as `docker run --rm` or a CI job does.
    OneOff,
    /// Only some settings are in sight (`docker exec`, a values key), so absence proves nothing.
    Partial,
    /// A Dockerfile on its own: whoever runs it decides the rest.
    Image,
    /// A microVM, to which container hardening does not apply.
    MicroVm,
}

/// Which reading of its unit a workload comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Default,
    /// With one more file applied, named by its repository path.
    Variant(String),
    /// With a switch turned on that is off in the files.
    Switch(Condition),
}

/// A fact that bears on the role. Inputs report it; the role tables weigh it.
#[derive(Clone, Debug, PartialEq)]
pub struct Clue {
    pub kind: ClueKind,
    pub text: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClueKind {
    /// Another name for it: its pod, `container_name` or image tag.
    Name,
    /// A build step, feature or script that installs or runs software in it.
    Software,
    /// The kind of the resource that holds it.
    Resource,
    /// The function, class, script or module that creates it.
    Creator,
    /// The framework or tool that made it a sandbox by definition.
    Framework,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Namespace {
    Network,
    Pid,
    Ipc,
    Uts,
    User,
    Cgroup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    Seccomp,
    AppArmor,
    SeLinux,
    MaskedPaths,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EnvVar {
    pub name: String,
    pub value: EnvValue,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EnvValue {
    /// Written in the files, perhaps with unknown parts.
    Text(Text),
    /// Copied from the host, or from a file that is not in the repository.
    PassedThrough,
    /// Taken from a secret store, so a credential whatever its name.
    Secret,
    /// Every key of the secret store that `name` names.
    Bundle,
}

/// A published port.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    pub written: String,
    pub beyond_loopback: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tmpfs {
    pub target: String,
    pub executable: bool,
    pub origin: Origin,
}

/// Whether each limit is set. A limit whose size is unknown is still set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    pub memory: Setting<bool>,
    pub cpu: Setting<bool>,
    pub processes: Setting<bool>,
}

/// Where the container can connect. Absent means the platform's default, which is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Egress {
    Open,
    Policy,
    Internal,
    None,
}

/// What only a Kubernetes container has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub namespace: Option<String>,
    pub labels: Vec<(String, String)>,
    pub service_account: Option<String>,
    pub mounts_token: Setting<bool>,
}

/// A container that holds authority over the host and takes this one's orders.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbour {
    pub name: String,
    /// Worded to follow its name.
    pub authority: &'static str,
    pub span: Span,
    /// The variable that points at it, if one does.
    pub address: Option<Origin>,
}

/// Something handed to the container that cannot be known from the files.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub hides: Hidden,
    /// The expression as written.
    pub written: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    /// Any option at all, protections included.
    Options,
    Mounts,
    Environment,
    /// Which network it joins. That is seldom the host's.
    Network,
    /// One named setting, such as `capabilities`.
    Setting(&'static str),
}

impl Workload {
    /// A long-running container with nothing set. Its unit is filled in when it is added.
    pub fn new(
        name: impl Into<String>,
        executor: &'static str,
        dialect: Dialect,
        origin: Origin,
    ) -> Self {
        Self {
            name: name.into(),
            unit: String::new(),
            object: String::new(),
            ordinal: 0,
            executor,
            dialect,
            shape: Shape::LongRunning,
            reading: Reading::Default,
            origin,
            image: None,
            is_built: false,
            base_images: Vec::new(),
            command: Vec::new(),
            labels: Vec::new(),
            clues: Vec::new(),
            privileged: Setting::Absent,
            mounts: Vec::new(),
            volumes: Vec::new(),
            volumes_from: Vec::new(),
            host_namespaces: Vec::new(),
            capabilities_added: Vec::new(),
            unconfined: Vec::new(),
            devices: Vec::new(),
            groups: Vec::new(),
            environment: Vec::new(),
            ports: Vec::new(),
            tmpfs: Vec::new(),
            unguarded_image: None,
            read_only_root: Setting::Absent,
            drops_all_capabilities: Setting::Absent,
            no_new_privileges: Setting::Absent,
            runs_as_root: Setting::Absent,
            limits: Limits::default(),
            runtime: Setting::Absent,
            egress: Setting::Absent,
            networks: Vec::new(),
            network_of: None,
            hostnames: Vec::new(),
            pod: None,
            kit: None,
            neighbours: Vec::new(),
            gaps: Vec::new(),
        }
    }

    /// The same for every reading of one container.
    pub fn base_id(&self) -> String {
        let separator = if self.object.is_empty() { "" } else { "/" };
        let unit = if self.unit.is_empty() { "." } else { &self.unit };
        let id = format!("{unit}#{}{separator}{}", self.object, self.name);
        if self.ordinal == 0 { id } else { format!("{id}~{}", self.ordinal + 1) }
    }

    pub fn id(&self) -> String {
        match self.variant() {
            Some(variant) => format!("{}@{variant}", self.base_id()),
            None => self.base_id(),
        }
    }

    pub fn variant(&self) -> Option<&str> {
        match &self.reading {
            Reading::Variant(path) => Some(path),
            _ => None,
        }
    }

    /// Whether it exists only if a switch is turned on.
    pub fn is_dormant(&self) -> bool {
        matches!(self.reading, Reading::Switch(_))
    }

    pub fn mark_one_off(&mut self) {
        if self.shape == Shape::LongRunning {
            self.shape = Shape::OneOff;
        }
    }

    /// Whether it is handed anything at all. A partial view without a grant is not worth keeping.
    pub fn has_grants(&self) -> bool {
        self.privileged.enabled().is_some()
            || self.runs_as_root.enabled().is_some()
            || !(self.mounts.is_empty()
                && self.host_namespaces.is_empty()
                && self.capabilities_added.is_empty()
                && self.unconfined.is_empty()
                && self.devices.is_empty()
                && self.environment.is_empty())
    }

    pub fn has_hidden_options(&self) -> bool {
        self.gaps.iter().any(|gap| gap.hides == Hidden::Options)
    }

    /// The last value that the environment gives `name`.
    pub fn variable(&self, name: &str) -> Option<&EnvVar> {
        self.environment.iter().rfind(|variable| variable.name == name)
    }

    /// Drops each variable that a later one replaces on every branch.
    pub fn drop_replaced_variables(&mut self) {
        let mut replaced = HashSet::new();
        self.environment.reverse();
        self.environment.retain(|variable| {
            !replaced.contains(&variable.name)
                && (variable.origin.is_conditional() || replaced.insert(variable.name.clone()))
        });
        self.environment.reverse();
    }

    pub fn add_clue(&mut self, kind: ClueKind, text: Text) {
        self.clues.push(Clue { kind, text });
    }

    pub fn add_gap(&mut self, hides: Hidden, unknown: &Text) {
        self.gaps.push(Gap { hides, written: unknown.to_string(), origin: unknown.origin.clone() });
    }
}

impl Dialect {
    /// One container can be written across a dev container's JSON, a Compose file and a Dockerfile.
    #[must_use]
    pub fn in_file(self, file: &str) -> Self {
        let name = path::file_name(file).to_ascii_lowercase();
        match (self, path::extension(file).as_str()) {
            (Self::DevContainer, "yaml" | "yml") => Self::Compose,
            (Self::Compose, "json") if name.ends_with("devcontainer.json") => Self::DevContainer,
            (Self::Compose | Self::DevContainer, _)
                if name.contains("dockerfile") || name.contains("containerfile") =>
            {
                Self::Dockerfile
            }
            _ => self,
        }
    }
}

impl EnvVar {
    pub fn text(&self) -> Option<&Text> {
        match &self.value {
            EnvValue::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl Namespace {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Pid => "pid",
            Self::Ipc => "ipc",
            Self::Uts => "uts",
            Self::User => "user",
            Self::Cgroup => "cgroup",
        }
    }
}

impl Confinement {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Seccomp => "seccomp",
            Self::AppArmor => "AppArmor",
            Self::SeLinux => "SELinux",
            Self::MaskedPaths => "masked paths",
        }
    }
}
