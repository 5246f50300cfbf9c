//! How containers reach, serve and ship a container engine.

use super::all;
use crate::knowledge::{find_term, image_repository, places};
use crate::model::{EnvVar, MountKind, Origin, Text, Workload, Written, path};

/// The engine API's own ports, which give an address away under any name.
const PORTS: [&str; 2] = [":2375", ":2376"];
const REMOTE_SCHEMES: [&str; 4] = ["tcp://", "ssh://", "http://", "https://"];
/// Parts of the names of images that filter an engine's API, and allow only reads by default.
const FILTERING_PROXIES: [&str; 3] = ["socket-proxy", "docker-proxy", "dockerproxy"];
/// The variables through which those proxies allow writes.
const WRITE_SWITCHES: [&str; 2] = ["POST", "SP_ALLOW_POST"];

/// The variables that tell a client where an engine is.
pub fn addresses(workload: &Workload) -> impl Iterator<Item = (&EnvVar, &Text)> {
    let is_engine_url = |value: &str| {
        let authority = value
            .split_once("://")
            .and_then(|(_, rest)| rest.split('/').next())
            .unwrap_or_default();
        PORTS.iter().any(|port| authority.ends_with(port)) && host_of(value) != "0.0.0.0"
    };
    let values =
        workload.environment.iter().filter_map(|variable| Some((variable, variable.text()?)));
    values.filter(move |(variable, value)| {
        is_address_name(&variable.name) || is_engine_url(value.as_str())
    })
}

pub fn is_address_name(name: &str) -> bool {
    all(|engine| engine.address_variables).any(|known| known == name)
}

/// Docker takes a bare `host:port` for TCP.
pub fn is_remote(address: &str) -> bool {
    let is_bare = !address.contains('/')
        && address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    is_bare || REMOTE_SCHEMES.iter().any(|scheme| address.starts_with(scheme))
}

/// The host in a URL or in `host:port`.
pub fn host_of(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or(rest);
    authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default()
}

/// Whether a name, used in a container, means the host.
pub fn is_the_host(name: &str) -> bool {
    all(|engine| engine.host_names).any(|known| known == name)
}

pub fn has_socket(workload: &Workload) -> bool {
    workload
        .mounts()
        .any(|mount| mount.kind != MountKind::Expected && places::is_engine_socket(mount))
}

/// Whether it runs an engine of its own, as `docker:dind` does.
pub fn is_daemon(workload: &Workload) -> bool {
    is_dind_image(workload)
        || workload.command.iter().any(|text| find_term(text.as_str(), "dockerd").is_some())
}

/// Where its own engine is told to listen on TCP without checking client certificates.
pub fn open_listener(workload: &Workload) -> Option<(String, Origin)> {
    let command = || workload.command.iter().map(Text::as_str);
    let is_podman = command().any(|text| text.contains("podman"))
        && command().any(|text| find_term(text, "service").is_some());
    if !is_daemon(workload) && !is_podman {
        return None;
    }
    let mut flags = command().flat_map(str::split_whitespace);
    let verifies = flags.any(|flag| {
        matches!(flag, "--tlsverify" | "--tlsverify=true") || flag.starts_with("--tls-client-ca")
    });
    let certificates = workload.variable("DOCKER_TLS_CERTDIR").filter(|_| is_dind_image(workload));
    let turned_off = certificates.filter(|variable| variable.text().is_some_and(Text::is_empty));
    let listener = workload.command.iter().find_map(|text| {
        let bare = || PORTS.iter().find_map(|port| text.as_str().find(&format!("0.0.0.0{port}")));
        let start = text.as_str().find("tcp:").or_else(bare)?;
        let address = text.as_str()[start..].split([' ', '"', '\'', '\n']).next()?;
        Some((address.to_owned(), text.origin_of(start..start + address.len())))
    });
    let by_default =
        turned_off.map(|variable| ("tcp://0.0.0.0:2375".to_owned(), variable.origin.clone()));
    listener.or(by_default).filter(|_| !verifies)
}

/// For a proxy in front of an engine's socket: whether it lets writes through.
pub fn proxy_allows_writes(workload: &Workload) -> Option<bool> {
    let image = workload.image.as_ref().map_or("", |image| image_repository(image.as_str()));
    let in_command = |part: &str| workload.command.iter().any(|text| text.as_str().contains(part));
    if image.contains("socat") || in_command("socat") {
        return Some(true);
    }
    let is_on = |variable: &EnvVar| {
        !variable.text().is_some_and(|value| matches!(value.as_str(), "" | "0" | "false"))
    };
    let switches = WRITE_SWITCHES.iter().filter_map(|name| workload.variable(name));
    FILTERING_PROXIES
        .iter()
        .any(|name| image.contains(name))
        .then(|| switches.into_iter().any(is_on) || in_command("allowPOST"))
}

/// Where a build step installs an engine's CLI or joins its group.
pub fn client_installation(step: &str) -> Option<std::ops::Range<usize>> {
    let package = |name: &str| {
        let installs = |before: &str| {
            let command = before.rsplit(['&', ';', '|']).next().unwrap_or_default();
            ["apt", "apk", "yum", "dnf", "pacman", "zypper"]
                .iter()
                .any(|manager| command.contains(manager))
                && (command.contains("install") || command.contains(" add "))
        };
        let is_alone = |start: usize| {
            step[..start].ends_with(char::is_whitespace)
                && step[start + name.len()..].chars().next().is_none_or(char::is_whitespace)
        };
        let start = step
            .match_indices(name)
            .map(|(start, _)| start)
            .find(|start| is_alone(*start) && installs(&step[..*start]))?;
        Some(start..start + name.len())
    };
    all(|engine| engine.client_installers)
        .find_map(|term| find_term(step, term))
        .or_else(|| all(|engine| engine.client_packages).find_map(package))
}

/// Whether an image is Docker's own CLI or engine image.
pub fn is_docker_image(image: &str) -> bool {
    path::file_name(image_repository(image)) == "docker"
}

fn is_dind_image(workload: &Workload) -> bool {
    workload
        .image
        .iter()
        .chain(&workload.base_images)
        .any(|image| find_term(image.as_str(), "dind").is_some())
}
