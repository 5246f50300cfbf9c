//! The client libraries of container engines.

use super::launch::{Form, Launches, Options, function_origin, reader_for};
use super::spelling::EngineOptions;
use crate::eval::code::Language::{self, Go, JavaScript, Python, Rust};
use crate::eval::code::{Call, Guard, Needs, Reader, Run, Slot, Trace, Value};
use crate::model::{Dialect, Shape};
use crate::syntax::{Entry, Node};

/// A positional argument that holds options by name.
const OPTIONS: &str = "config";

struct Site {
    language: Language,
    /// How the callee's path ends.
    endings: &'static [&'static str],
    /// The file must hold one of these.
    libraries: &'static [&'static str],
    /// The option that each positional argument sets.
    positional: &'static [&'static str],
}

const fn site(
    language: Language,
    endings: &'static [&'static str],
    libraries: &'static [&'static str],
    positional: &'static [&'static str],
) -> Site {
    Site { language, endings, libraries, positional }
}

/// A client may be handed in, so the options of docker-py count as well as its name.
pub const PYTHON_LIBRARIES: &[&str] =
    &["docker", "Docker", "podman", "detach=", "privileged=", "network_mode=", "cap_add="];
const GO_LIBRARIES: &[&str] = &["docker", "moby"];
const DOCKERODE: &[&str] = &["ockerode", "HostConfig", "docker.createContainer"];

/// The first that fits applies.
const CONTAINERS: &[Site] = &[
    site(Python, &["containers.create_or_replace"], &["aiodocker"], &["name", OPTIONS]),
    site(Python, &["containers.run", "containers.create"], &["aiodocker"], &[OPTIONS]),
    site(Python, &["containers.run", "containers.create"], PYTHON_LIBRARIES, &["image", "command"]),
    site(
        Python,
        &["api.create_container", "APIClient().create_container"],
        PYTHON_LIBRARIES,
        &["image", "command"],
    ),
    site(
        Python,
        &[".create_container"],
        &["create_host_config", "APIClient"],
        &["image", "command"],
    ),
    site(
        Python,
        &[
            "docker.run",
            "docker.create",
            "Client().run",
            "Client().create",
            "container.run",
            "container.create",
        ],
        &["python_on_whales"],
        &["image", "command"],
    ),
    site(JavaScript, &[".createContainer"], DOCKERODE, &[OPTIONS]),
    site(
        JavaScript,
        &["dockerode().run", "docker.run", "Docker().run"],
        DOCKERODE,
        &["image", "command", "", OPTIONS],
    ),
    site(Go, &[".ContainerCreate"], GO_LIBRARIES, &["", OPTIONS, OPTIONS, "", "", "name"]),
    site(Go, &[".CreateContainer"], &["go-dockerclient"], &[OPTIONS]),
    site(Go, &[".GenericContainer"], &["testcontainers"], &["", OPTIONS]),
    site(Rust, &[".create_container"], &["bollard"], &["", OPTIONS]),
];

/// Calls that run one more command in a container.
const COMMANDS: &[Site] = &[site(Python, &[".exec_run", ".exec_create"], PYTHON_LIBRARIES, &[])];

const NETWORKS: &[Site] = &[
    site(
        Python,
        &["networks.create", "network.create", ".create_network"],
        PYTHON_LIBRARIES,
        &["name"],
    ),
    site(JavaScript, &[".createNetwork"], DOCKERODE, &[OPTIONS]),
    site(Go, &[".NetworkCreate"], GO_LIBRARIES, &["", "name", OPTIONS]),
    site(Rust, &[".create_network"], &["bollard"], &[OPTIONS]),
];

pub fn find(trace: &Trace, run: &Run, language: Language, launches: &mut Launches) {
    for call in trace.calls(run) {
        let fits = |site: &&Site| {
            site.language == language
                && site.endings.iter().any(|ending| call.path.ends_with(ending))
                && trace.file_mentions(call.span, site.libraries)
        };
        if let Some(site) = CONTAINERS.iter().find(fits) {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let dialect = if site.positional.contains(&OPTIONS) {
                Dialect::EngineApi
            } else {
                Dialect::PythonSdk
            };
            let options =
                Options::new(entries(trace, &mut reader, call, site), call.callee.into(), dialect);
            launches.add(run, reader, Form::Options(options));
        } else if let Some(site) = COMMANDS.iter().find(fits) {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let mut entries = entries(trace, &mut reader, call, site);
            entries.retain(|entry| entry.key.as_str() == "privileged");
            let options = Options::new(entries, call.callee.into(), Dialect::PythonSdk);
            reader.needs = Needs::default();
            launches.add(run, reader, Form::Options(Options { shape: Shape::Partial, ..options }));
        } else if let Some(site) = NETWORKS.iter().find(fits) {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let entries = entries(trace, &mut reader, call, site);
            let field = |name: &str| field(&entries, name);
            if let Some(name) = field("name")
                .and_then(Node::text)
                .filter(|_| field("internal").and_then(Node::as_bool) == Some(true))
            {
                launches.add(run, reader, Form::InternalNetwork(name.clone()));
            }
        }
    }
}

fn entries(trace: &Trace, reader: &mut Reader, call: &Call, site: &Site) -> Vec<Entry> {
    let is_callback = |slot: &Slot| matches!(slot.value, Value::Function(_));
    let is_record = |slot: &Slot| trace.object(slot.value).is_some_and(|object| object.is_record());
    let mut entries = Vec::new();
    for (slot, name) in call
        .positional()
        .zip(site.positional)
        .filter(|(slot, name)| !name.is_empty() && !is_callback(slot))
    {
        entries.extend(reader.entries(slot, if is_record(slot) { OPTIONS } else { name }));
    }
    entries.extend(
        call.arguments
            .iter()
            .filter(|slot| !slot.is_positional())
            .flat_map(|slot| reader.entries(slot, "")),
    );
    entries
}

fn field<'e>(entries: &'e [Entry], name: &str) -> Option<&'e Node> {
    let nested = entries
        .iter()
        .filter(|entry| entry.key.as_str() == OPTIONS)
        .flat_map(|entry| entry.value.entries());
    entries
        .iter()
        .chain(nested)
        .find(|entry| entry.key.as_str().eq_ignore_ascii_case(name))
        .map(|entry| &entry.value)
}

/// A `HostConfig` that is built or changed, but not seen to reach a launch.
pub fn find_loose(trace: &Trace, launches: &mut Launches) {
    for run in &trace.runs {
        for (value, object) in trace.objects(run) {
            let own = (object.type_name() == "HostConfig").then(|| Slot::new(value, object.span));
            let held =
                || object.slots.iter().find(|slot| trace.key(slot) == Some("HostConfig")).cloned();
            let Some(slot) = own.or_else(held).and_then(|slot| trace.alternatives(&slot).pop())
            else {
                continue;
            };
            let Some(config) =
                trace.object(slot.value).filter(|config| !launches.covered.contains(&config.span))
            else {
                continue;
            };
            let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
            let entries = config.slots.iter().flat_map(|slot| reader.entries(slot, "")).collect();
            let options =
                Options::new(entries, function_origin(trace, config.span), Dialect::EngineApi);
            // The same object is met in other runs, with other values.
            reader.objects.clear();
            reader.needs.callers.insert(run.start());
            launches.add(run, reader, Form::Options(Options { shape: Shape::Partial, ..options }));
        }
    }
}
