//! What a Sandbox Kit, an `sbxenv.yaml` or an `sbx` command asks of the host.
//!
//! Host folders, variables and privilege are the workload's ordinary settings, so they are not
//! here.

use std::fmt;

use super::{HostPath, Origin, Text};

/// Arguments are filled in with the values given, else their defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct Kit {
    pub kind: KitKind,
    /// Its `schemaVersion`. A launch has none.
    pub generation: Option<u8>,
    pub network: Vec<NetworkRule>,
    pub credentials: Vec<Credential>,
    pub accesses: Vec<Access>,
    pub host_commands: Vec<HostCommand>,
    pub arguments: Vec<KitArgument>,
    pub host_templates: Vec<HostTemplate>,
    pub relations: Vec<Relation>,
    pub claims: Vec<Claim>,
    pub faults: Vec<KitFault>,
    /// The kits in the repository that it builds on or starts.
    pub parts: Vec<Kit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KitKind {
    Workload,
    Mixin,
    Set,
    /// An environment file or a command, which configures the host's side.
    Launch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Install,
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Allow,
    Deny,
}

/// One host of one entry in a network policy.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkRule {
    pub phase: Phase,
    pub effect: Effect,
    pub host: Text,
    /// A bare rule has none, and so covers every protocol.
    pub methods: Vec<Text>,
    /// None means every path.
    pub paths: Vec<Text>,
}

/// The use of a secret that the host holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Credential {
    pub service: String,
    pub phases: Vec<Phase>,
    /// Where the proxy attaches the real value.
    pub domains: Vec<Text>,
    /// Where the real token is let into the sandbox.
    pub passthrough: Option<Origin>,
    pub is_proxy_managed: bool,
    pub origin: Origin,
}

/// A way across the boundary other than the network policy and credentials.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub kind: AccessKind,
    /// The path, port, destination or type. Empty where the kind says it all.
    pub subject: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AccessKind {
    SshAgent(Phase),
    SshSigning(Phase),
    SshLogin(Phase),
    /// A relay to this port of the host's loopback, if its number is known.
    HostPort(Option<u16>),
    OpenUrl,
    /// Its subject lists the directions, each with its media types.
    Clipboard,
    Display,
    HostMount,
    SkillsWrite,
    SkillsRead,
    RegistryLogin,
    KitRegistry,
    Usb,
    GitIdentity,
    PrivateEngine,
    Port,
    Volume,
    /// Another kit, with whatever that asks for.
    Include,
    /// The agent may edit the environment file itself.
    OwnDefinition,
    /// Host commands run without being shown first.
    Unreviewed,
    /// A setting of `sbx` that drops a safeguard.
    Setting,
    /// A type with no fixed meaning, named with a digest of its configuration.
    Other,
}

/// A command that runs on the host, as the user.
#[derive(Clone, Debug, PartialEq)]
pub struct HostCommand {
    /// Such as `the postCreate hook`.
    pub purpose: String,
    /// May hold a secret, so it is compared but never shown.
    pub line: String,
    /// The files whose content it runs.
    pub scripts: Vec<HostPath>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KitArgument {
    pub name: String,
    pub constraint: Constraint,
    /// What a launch or the command line sets it to.
    pub given: Option<Text>,
    /// Fixed when the kit is published, so out of the installer's hands.
    pub is_fixed: bool,
    /// Whether a capability that crosses the boundary refers to it.
    pub feeds_authority: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    None,
    OneOf(Vec<Text>),
    Pattern(String),
}

/// A host that the installer has a say in. Each unknown part is an argument's
/// [`KitArgument::reference`].
#[derive(Clone, Debug, PartialEq)]
pub struct HostTemplate {
    pub host: Text,
    /// The service whose credential goes there. Without one, the host is allowed.
    pub service: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub kind: RelationKind,
    /// Without the default namespace.
    pub name: String,
    /// All must hold. A provide has at most one, its version.
    pub bounds: Vec<(Comparison, String)>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelationKind {
    Provides,
    Requires,
    Integrates,
    Conflicts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    AtLeast,
    AtMost,
    Above,
    Below,
    Exactly,
}

/// Something that a sandbox can have only one of.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// Such as ``the path `/cache` ``.
    pub what: String,
    /// Claims of different kits on equal terms are one claim. Without terms they always collide.
    pub terms: Option<String>,
    pub origin: Origin,
}

/// Something that the specification rejects.
#[derive(Clone, Debug, PartialEq)]
pub struct KitFault {
    /// A sentence without its full stop.
    pub message: String,
    /// False for what a newer revision may accept.
    pub is_certain: bool,
    pub origin: Origin,
}

impl Kit {
    pub fn new(kind: KitKind, generation: Option<u8>) -> Self {
        Self {
            kind,
            generation,
            network: Vec::new(),
            credentials: Vec::new(),
            accesses: Vec::new(),
            host_commands: Vec::new(),
            arguments: Vec::new(),
            host_templates: Vec::new(),
            relations: Vec::new(),
            claims: Vec::new(),
            faults: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// Itself, then its parts at any depth.
    pub fn with_parts(&self) -> Vec<&Kit> {
        std::iter::once(self).chain(self.parts.iter().flat_map(Kit::with_parts)).collect()
    }

    pub fn grant(&mut self, kind: AccessKind, subject: impl Into<String>, origin: &Origin) {
        self.accesses.push(Access { kind, subject: subject.into(), origin: origin.clone() });
    }

    pub fn reject(&mut self, origin: &Origin, message: impl Into<String>) {
        self.faults.push(KitFault {
            message: message.into(),
            is_certain: true,
            origin: origin.clone(),
        });
    }

    pub fn doubt(&mut self, origin: &Origin, message: impl Into<String>) {
        self.faults.push(KitFault {
            message: message.into(),
            is_certain: false,
            origin: origin.clone(),
        });
    }
}

impl KitArgument {
    pub fn reference(&self) -> String {
        format!("${{{{ kit.args.{} }}}}", self.name)
    }
}

impl NetworkRule {
    pub fn is_bare(&self) -> bool {
        self.methods.is_empty()
    }
}

impl Phase {
    pub const ALL: [Self; 2] = [Self::Install, Self::Runtime];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Install => "install",
            Self::Runtime => "runtime",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|phase| phase.as_str() == name)
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Effect {
    pub const ALL: [Self; 2] = [Self::Allow, Self::Deny];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Deny => "deny",
        }
    }
}

impl Comparison {
    /// Longer signs first, so that the first whose sign starts a text is the one meant.
    pub const ALL: [Self; 5] =
        [Self::AtLeast, Self::AtMost, Self::Above, Self::Below, Self::Exactly];

    pub fn sign(self) -> &'static str {
        match self {
            Self::AtLeast => ">=",
            Self::AtMost => "<=",
            Self::Above => ">",
            Self::Below => "<",
            Self::Exactly => "=",
        }
    }
}
