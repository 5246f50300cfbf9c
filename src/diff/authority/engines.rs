//! The ways in which a container reaches an engine, or opens one to others.

use super::mounts::{holders, route};
use super::{Builder, Kind};
use crate::diff::Category;
use crate::knowledge::engines;
use crate::model::{ClueKind, EnvVar, Mount, MountKind, Role, Text, Workload, Written, path};

/// A socket whose path names none of these is Docker's.
const OTHER_ENGINES: [&str; 4] = ["podman", "containerd", "crio", "balena"];
/// Parts of the path of a socket whose engine has only one user's rights.
const ROOTLESS_SIGNS: [&str; 2] = ["/run/user/", "xdg_runtime_dir"];
/// The variables that each open a part of the API behind a filtering proxy.
const PROXY_SECTIONS: [&str; 23] = [
    "ALLOW_RESTARTS",
    "ALLOW_START",
    "ALLOW_STOP",
    "AUTH",
    "BUILD",
    "COMMIT",
    "CONFIGS",
    "CONTAINERS",
    "DISTRIBUTION",
    "EXEC",
    "GRPC",
    "IMAGES",
    "INFO",
    "NETWORKS",
    "NODES",
    "PLUGINS",
    "SECRETS",
    "SERVICES",
    "SESSION",
    "SWARM",
    "SYSTEM",
    "TASKS",
    "VOLUMES",
];
const PLAIN_PORT: u16 = 2375;
const TLS_PORT: u16 = 2376;
const ANY_SOCKET: &str = "a socket";
const GROUP: &str = "the `docker` group";
const CLIENT: &str = "an engine's CLI";

impl Builder<'_> {
    pub(super) fn socket(&mut self, mount: &Mount) {
        let source = mount.real_source();
        if mount.kind == MountKind::Expected {
            let noun = format!("a volume for an engine's socket at `{}`", mount.target);
            self.grant(Category::Engine, noun, &mount.origin)
                .keyed("expected", 0)
                .within(ANY_SOCKET)
                .within("mount /");
            return;
        }
        self.add(Kind::Implied, Category::Engine, ANY_SOCKET, &mount.origin);
        let written = source.as_str().to_ascii_lowercase();
        if source.is_resolved()
            && !path::file_name(&written).contains("sock")
            && !written.contains("/pipe/")
        {
            return self.place(Category::Engine, mount, None, ", which holds the engine's socket");
        }
        let engine =
            OTHER_ENGINES.into_iter().find(|engine| written.contains(engine)).unwrap_or("docker");
        let rights =
            if ROOTLESS_SIGNS.iter().any(|sign| written.contains(sign)) { "user" } else { "root" };
        let item = self.grant(
            Category::Engine,
            format!("the engine's socket `{source}`{}", route(mount)),
            &mount.origin,
        );
        item.included_in = holders(source, None);
        item.keyed(format!("socket {engine} {rights}"), 0).within(&format!("socket {engine} root"));
    }

    pub(super) fn engines(&mut self, role: Role) {
        let workload = self.workload;
        for (variable, address) in engines::addresses(workload) {
            if engines::is_remote(address.as_str()) {
                self.address(variable, address.as_str());
            }
        }
        if let Some((address, origin)) = engines::open_listener(workload) {
            self.grant(
                Category::Engine,
                format!("an engine that anyone can command on `{address}`"),
                &origin,
            );
        }
        self.proxy();
        for neighbour in &workload.neighbours {
            let noun = format!("command of `{}`, which {}", neighbour.name, neighbour.authority);
            let origin = neighbour.address.as_ref().unwrap_or(&workload.origin);
            self.grant(Category::Engine, noun, origin).keyed(neighbour.authority, 0);
        }
        for group in workload.groups.iter().filter(|group| group.as_str().contains("docker")) {
            self.grant(Category::Engine, GROUP, &group.origin);
        }
        if role != Role::Service {
            self.client();
        }
    }

    /// The two usual ports lead to one engine, which asks for no certificate on the plain one.
    fn address(&mut self, variable: &EnvVar, address: &str) {
        let host = engines::host_of(address);
        let port = address
            .split('/')
            .nth(2)
            .and_then(|authority| authority.rsplit(':').next()?.parse::<u16>().ok());
        let is_plain = port.map_or(address.starts_with("tcp://"), |port| port == PLAIN_PORT);
        let unusual = port.filter(|port| ![PLAIN_PORT, TLS_PORT].contains(port));
        let at_port = port.map(|port| format!(" at port {port}")).unwrap_or_default();
        self.grant(
            Category::Engine,
            format!("the address of the engine on `{host}`{at_port}"),
            &variable.origin,
        )
        .keyed(format!("engine {host} {unusual:?}"), u8::from(is_plain));
    }

    fn proxy(&mut self) {
        let workload = self.workload;
        let Some(allows_writes) = engines::proxy_allows_writes(workload) else {
            return;
        };
        if allows_writes {
            self.grant(Category::Engine, "a socket proxy that allows writes", &workload.origin);
        }
        let is_off = |value: &Text| matches!(value.as_str(), "" | "0" | "false");
        let sections = PROXY_SECTIONS.iter().filter_map(|name| workload.variable(name));
        for section in sections.filter(|section| !section.text().is_some_and(is_off)) {
            self.grant(
                Category::Engine,
                format!("a socket proxy that opens `{}`", section.name),
                &section.origin,
            );
        }
    }

    fn client(&mut self) {
        let workload = self.workload;
        let images = workload.image.iter().chain(&workload.base_images);
        for image in images.filter(|image| engines::is_docker_image(image.as_str())) {
            self.grant(Category::Engine, CLIENT, &image.origin);
        }
        for step in workload
            .clues
            .iter()
            .filter(|clue| clue.kind == ClueKind::Software)
            .map(|clue| &clue.text)
        {
            let Some(range) = engines::client_installation(step.as_str()) else {
                continue;
            };
            let noun =
                if step.as_str()[range.clone()].ends_with(" docker") { GROUP } else { CLIENT };
            self.grant(Category::Engine, noun, &step.origin_of(range));
        }
    }
}

/// Whether whoever reaches its ports talks to an engine.
pub(super) fn serves_engine(workload: &Workload) -> bool {
    engines::is_daemon(workload)
        || (engines::has_socket(workload) && engines::proxy_allows_writes(workload).is_some())
}
