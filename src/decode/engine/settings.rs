//! The value syntax of each Docker-style option.

use crate::knowledge::engines;
use crate::knowledge::variables::SSH_AGENT_SOCKET;
use crate::model::{
    ClueKind, Confinement, Egress, EnvValue, EnvVar, Grant, Hidden, HostPath, Mount, Namespace,
    Origin, Port, Protection, Setting, Text, Tmpfs, Unknown, Via, Workload,
};
use crate::syntax::truth;

/// An option, whatever a CLI, a file or an SDK calls it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Image,
    Name,
    Hostname,
    Command,
    Label,
    Privileged,
    Volume,
    Mount,
    VolumesFrom,
    ApiSocket,
    Tmpfs,
    Network,
    Namespace(Namespace),
    CapAdd,
    CapDrop,
    SecurityOpt,
    Device,
    Group,
    Env,
    Secret,
    Publish,
    PublishAll,
    ReadOnly,
    User,
    Memory,
    Cpu,
    Processes,
    Runtime,
    /// nerdctl's `host` runs a Windows process outside any container.
    Isolation,
    AutoRemove,
    /// Copies all of the host's variables.
    HostEnvironment,
    /// Forwards the user's SSH agent.
    SshAgent,
    NoNewPrivileges,
}

/// Patterns of variables that only describe the user's terminal and language.
const PLAIN_PATTERNS: [&str; 4] = ["LC_*", "LANG*", "TERM*", "XDG_*"];

/// The modes of `--userns` that map root to an ordinary user of the host.
const OWN_USER_NAMESPACES: [&str; 3] = ["auto", "keep-id", "nomap"];
const ROOT_USERS: [&str; 3] = ["root", "0", "ContainerAdministrator"];
const UNCONFINED_LABELS: [&str; 5] =
    ["disable", "type:spc_t", "type=spc_t", "type:unconfined_t", "type=unconfined_t"];

/// Writes options into a workload. Each value's origin becomes the grant's.
pub struct Settings<'a> {
    pub workload: &'a mut Workload,
    /// The repository path from which relative host paths start.
    pub folder: &'a str,
}

impl Settings<'_> {
    /// Applies one value as the CLI spells it.
    pub fn apply(&mut self, key: Key, value: &Text) {
        let workload = &mut *self.workload;
        let origin = value.origin.clone();
        match key {
            Key::Privileged => workload.set_privileged(truth(value), origin),
            Key::ReadOnly => {
                workload.protections.assign(Protection::ReadOnlyRoot, truth(value), origin)
            }
            _ if value.is_empty() => {}
            Key::Image => workload.image = Some(value.clone()),
            Key::Name => {
                workload.hostnames.push(value.to_string());
                workload.add_clue(ClueKind::Name, value.clone());
            }
            Key::Hostname => workload.hostnames.push(value.to_string()),
            Key::Command => workload.command.push(value.clone()),
            Key::Label => workload
                .labels
                .extend(value.split_once('=').map(|(key, value)| (key.to_string(), value))),
            Key::Volume => self.volume(value),
            Key::Mount => self.mount(value),
            Key::VolumesFrom => workload.volumes_from.push(value.clone()),
            Key::ApiSocket => self.api_socket(value),
            Key::Tmpfs => self.tmpfs(value),
            Key::Network => self.network(value),
            Key::Namespace(namespace) => self.namespace(namespace, value),
            Key::CapAdd => self.add_capabilities(value),
            Key::CapDrop => self.drop_capabilities(value),
            Key::SecurityOpt => self.security_option(value),
            Key::Device => self.device(value),
            Key::Group => workload.grant(Grant::Group(value.clone())),
            Key::Env => self.assignment(value),
            Key::Secret => self.secret(value),
            Key::Publish => self.publish(value),
            Key::PublishAll if truth(value) == Some(true) => {
                self.port("every exposed port", None, origin)
            }
            Key::User => workload.protections.assign(
                Protection::NonRoot,
                is_root(value).map(|is_root| !is_root),
                origin,
            ),
            Key::Memory => set_limit(workload, Protection::MemoryLimit, value),
            Key::Cpu => set_limit(workload, Protection::CpuLimit, value),
            Key::Processes => set_limit(workload, Protection::ProcessLimit, value),
            Key::Runtime => {
                workload.runtime = Setting::new(value.value().map(str::to_owned), origin)
            }
            Key::AutoRemove if truth(value) == Some(true) => workload.mark_one_off(),
            Key::Isolation if value.as_str() == "host" => {
                workload.set_privileged(Some(true), origin)
            }
            Key::HostEnvironment if truth(value) != Some(false) => {
                self.variable("the host's environment", EnvValue::Bundle, origin)
            }
            Key::SshAgent if truth(value) != Some(false) => {
                let socket = format!("${SSH_AGENT_SOCKET}");
                let source = Text::unknown(&socket, Unknown::Environment, origin.clone());
                let mount = Mount::bind(HostPath::new(&source, ""), socket, false, origin);
                workload.grant(Mount { via: Some(Via::SshForwarding), ..mount });
            }
            Key::NoNewPrivileges => {
                workload.protections.assign(Protection::NoNewPrivileges, truth(value), origin)
            }
            Key::PublishAll
            | Key::AutoRemove
            | Key::Isolation
            | Key::HostEnvironment
            | Key::SshAgent => {}
        }
    }

    pub fn variable(&mut self, name: &str, value: EnvValue, origin: Origin) {
        self.workload.environment.push(EnvVar { name: name.to_owned(), value, origin });
    }

    pub(super) fn port(&mut self, written: &str, address: Option<&str>, origin: Origin) {
        let is_loopback = |address: &str| {
            let address = address.trim_matches(['[', ']']);
            address.starts_with("127.") || address == "::1" || address == "localhost"
        };
        let beyond_loopback = !address.is_some_and(is_loopback);
        self.workload.grant(Grant::Port(Port {
            written: written.to_owned(),
            beyond_loopback,
            origin,
        }));
    }

    /// `NAME=value`, or a bare `NAME` that is copied from the host.
    fn assignment(&mut self, entry: &Text) {
        let origin = entry.origin.clone();
        match entry.split_once('=') {
            Some((name, _)) if name.is_wholly_unknown() => {
                self.workload.add_gap(Hidden::Environment, &name)
            }
            Some((name, value)) => self.variable(name.as_str(), EnvValue::Text(value), origin),
            None if entry.is_wholly_unknown() => self.workload.add_gap(Hidden::Environment, entry),
            // Podman copies every variable that matches.
            None if entry.as_str().ends_with('*') && !PLAIN_PATTERNS.contains(&entry.as_str()) => {
                self.variable(entry.as_str(), EnvValue::Bundle, origin)
            }
            None => self.variable(entry.as_str(), EnvValue::PassedThrough, origin),
        }
    }

    /// Podman's `name,type=env[,target=NAME]`. Any other secret is a file.
    fn secret(&mut self, spec: &Text) {
        let fields: Vec<&str> = spec.as_str().split(',').collect();
        let field = |key: &str| fields.iter().find_map(|field| field.strip_prefix(key));
        if field("type=") == Some("env") {
            let name = field("target=").or_else(|| field("source=")).unwrap_or(fields[0]);
            self.variable(name, EnvValue::Secret, spec.origin.clone());
        }
    }

    /// `[address:][host port:]port`
    fn publish(&mut self, value: &Text) {
        let parts = value.split(':');
        let address = parts
            .len()
            .checked_sub(2)
            .filter(|count| *count > 0)
            .map(|count| parts[..count].iter().map(Text::as_str).collect::<Vec<_>>().join(":"));
        self.port(value.as_str(), address.as_deref(), value.origin.clone());
    }

    fn tmpfs(&mut self, value: &Text) {
        let (target, options) = value.as_str().split_once(':').unwrap_or((value.as_str(), ""));
        // The engine mounts it `noexec` unless told otherwise.
        let executable =
            options.split(',').rfind(|option| option.ends_with("exec")) == Some("exec");
        self.workload.tmpfs.push(Tmpfs {
            target: target.to_owned(),
            executable,
            origin: value.origin.clone(),
        });
    }

    fn network(&mut self, value: &Text) {
        let origin = value.origin.clone();
        let named = value.split(',').into_iter().find_map(|option| option.strip_prefix("name="));
        let name = named.as_ref().unwrap_or(value);
        if let Some(other) =
            name.strip_prefix("container:").or_else(|| name.strip_prefix("service:"))
        {
            self.workload.network_of = Some(other);
            return;
        }
        let egress = match name.value() {
            Some("none") => Some(Egress::None),
            Some(name) if is_the_hosts(name) => {
                self.workload.grant(Grant::Namespace(Namespace::Network, origin.clone()));
                Some(Egress::Open)
            }
            known => {
                // A variable that holds a network's name is not the choice of a mode.
                if name.is_wholly_unknown() && !name.as_str().to_ascii_lowercase().contains("name")
                {
                    self.workload.add_gap(Hidden::Network, name);
                }
                self.workload.networks.push(name.to_string());
                known.map(|_| Egress::Open)
            }
        };
        let keeps_protection =
            origin.is_conditional() && self.workload.egress.value() == Some(&Egress::None);
        if !keeps_protection {
            self.workload.egress = Setting::new(egress, origin);
        }
    }

    fn namespace(&mut self, namespace: Namespace, value: &Text) {
        if is_the_hosts(value.as_str()) {
            self.workload.grant(Grant::Namespace(namespace, value.origin.clone()));
        } else if value.is_wholly_unknown() {
            self.workload.add_gap(Hidden::Setting("namespaces"), value);
        } else if let Some(other) =
            value.strip_prefix("container:").or_else(|| value.strip_prefix("service:"))
        {
            self.workload.joined_namespaces.push((namespace, other));
        }

        let mode = value.as_str().split(':').next().unwrap_or_default();
        if namespace == Namespace::User && OWN_USER_NAMESPACES.contains(&mode) {
            self.workload.protections.turn_on(Protection::UserNamespace, value.origin.clone());
        }
    }

    fn add_capabilities(&mut self, list: &Text) {
        for capability in list.split(',') {
            match capability.value() {
                Some(name) => self
                    .workload
                    .grant(Grant::Capability(capability_name(name), list.origin.clone())),
                None => self.workload.add_gap(Hidden::Setting("capabilities"), &capability),
            }
        }
    }

    fn drop_capabilities(&mut self, list: &Text) {
        let protections = &mut self.workload.protections;
        if list.as_str().split(',').any(|name| capability_name(name) == "ALL") {
            protections.assign(Protection::DroppedCapabilities, Some(true), list.origin.clone());
        } else if !list.is_known() && protections.get(Protection::DroppedCapabilities).is_absent() {
            protections.assign(Protection::DroppedCapabilities, None, list.origin.clone());
        }
    }

    /// `name=value`, or the older `name:value`.
    fn security_option(&mut self, option: &Text) {
        if option.is_wholly_unknown() {
            return self.workload.add_gap(Hidden::Setting("security options"), option);
        }
        let end = option.known_prefix().find(['=', ':']).unwrap_or(option.len());
        let value = option.slice((end + 1).min(option.len())..option.len()).trim();
        let confinement = match (option.as_str()[..end].trim(), value.as_str()) {
            ("no-new-privileges", _) => {
                let enabled = if value.is_empty() { Some(true) } else { truth(&value) };
                return self.workload.protections.assign(
                    Protection::NoNewPrivileges,
                    enabled,
                    option.origin.clone(),
                );
            }
            ("seccomp", "unconfined") => Confinement::Seccomp,
            ("apparmor", "unconfined") => Confinement::AppArmor,
            ("label", label) if UNCONFINED_LABELS.contains(&label) => Confinement::SeLinux,
            ("disable", "") => Confinement::SeLinux,
            ("systempaths", "unconfined") | ("unmask", _) => Confinement::MaskedPaths,
            _ => return,
        };
        self.workload.grant(Grant::Unconfined(confinement, option.origin.clone()));
    }

    /// `host[:container[:permissions]]`, or a cgroup rule such as `b 8:* rwm`.
    fn device(&mut self, value: &Text) {
        let is_rule = matches!(value.as_str().as_bytes(), [b'a' | b'b' | b'c', b' ', ..] | [b'a']);
        let device = value
            .split_once(':')
            .filter(|_| !is_rule)
            .map_or_else(|| value.clone(), |(host, _)| host);
        if device.is_wholly_unknown() {
            self.workload.add_gap(Hidden::Setting("devices"), &device);
        } else {
            self.workload.grant(Grant::Device(device));
        }
    }
}

/// Whether `user[:group]` is root, if that can be known.
pub fn is_root(user: &Text) -> Option<bool> {
    let name = user.split_once(':').map_or_else(|| user.clone(), |(name, _)| name);
    name.value().map(|name| ROOT_USERS.contains(&name) || name.parse() == Ok(0_u32))
}

/// Podman also joins a namespace by its path, and the first process's is the host's.
fn is_the_hosts(namespace: &str) -> bool {
    namespace == "host" || namespace.starts_with("ns:/proc/1/ns/")
}

fn capability_name(written: &str) -> String {
    let name = written.trim().to_ascii_uppercase();
    name.strip_prefix("CAP_").unwrap_or(&name).to_owned()
}

/// Zero and negative values mean "unlimited". They lift the engine's default, but leave any other
/// spelling of the limit standing.
fn set_limit(workload: &mut Workload, limit: Protection, value: &Text) {
    let amount = value.as_str().trim_end_matches(char::is_alphabetic).parse::<f64>();
    if !amount.is_ok_and(|amount| amount <= 0.0) {
        workload.protections.assign(limit, Some(true), value.origin.clone());
    } else if workload.protections.get(limit).origin() == Some(&workload.origin) {
        workload.protections.set(limit, Setting::Absent);
    }
}

/// Gives a new container what its engine gives every container.
pub fn add_default_protections(workload: &mut Workload) {
    for protection in
        engines::of_executor(workload.executor).map_or(&[][..], |engine| engine.protections)
    {
        workload.protections.turn_on(*protection, workload.origin.clone());
    }
}
