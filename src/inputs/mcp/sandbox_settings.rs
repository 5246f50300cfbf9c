//! The settings in an agent's own config file that it passes on to the engine.

use memchr::memmem;

use crate::decode::engine::{self, Key, Settings, Word, plain_name};
use crate::decode::{Context, chart_layout, kubernetes};
use crate::inputs::{DocumentInput, Interest};
use crate::knowledge::engines;
use crate::model::{ClueKind, Dialect, Executor, Shape, Text, Workload, path};
use crate::repo::Source;
use crate::syntax::{Entry, Node};

pub const DOCUMENT: DocumentInput = DocumentInput { interest, read };

/// Keys, in lower case without separators, that hold flags of `docker run`.
const FLAG_KEYS: [&str; 7] = [
    "runargs",
    "dockerargs",
    "dockerrunargs",
    "dockerextraargs",
    "extradockerargs",
    "dockerflags",
    "dockeroptions",
];
/// Keys that name an image, and so show that their section describes a container.
const IMAGE_KEYS: [&str; 5] =
    ["dockerimage", "containerimage", "basecontainerimage", "sandboximage", "image"];
/// What is read in such a section, or in one called `sandbox`.
const GRANT_KEYS: [&str; 9] = [
    "mounts",
    "volumes",
    "binds",
    "privileged",
    "network",
    "networkmode",
    "capadd",
    "securityopt",
    "devices",
];
/// Top-level keys of files that have a reader of their own.
const OTHER_LAYOUTS: [&str; 6] = ["services", "jobs", "runs", "steps", "runners", "$defs"];

const FLAG_MARKS: &[&str] = &["run_args", "runArgs", "run-args"];
const DOCKER_FLAG_MARKS: &[&str] = &[
    "docker_args",
    "dockerArgs",
    "docker_extra",
    "docker_flags",
    "dockerFlags",
    "docker_options",
    "dockerOptions",
];
const SECTION_MARKS: &[&str] =
    &["sandbox\"", "sandbox:", "sandbox]", "sandbox.", "sandbox'", "sandboxes"];
const IMAGE_MARKS: &[&str] = &["dockerImage", "docker_image", "container_image", "containerImage"];
const GRANT_MARKS: &[&str] = &[
    "mounts",
    "volumes",
    "binds",
    "privileged",
    "network",
    "cap_add",
    "capAdd",
    "devices",
    "env_vars",
    "forward_env",
    "security",
    "unconfined",
];

fn interest(file: &str, text: &str) -> Interest {
    let has = |word: &str| memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    let has_any = |words: &[&str]| words.iter().any(|word| has(word));
    let has_section = || (has("sandbox") && has_any(SECTION_MARKS)) || has_any(IMAGE_MARKS);
    let is_marked = has_any(FLAG_MARKS)
        || (has("docker") && has_any(DOCKER_FLAG_MARKS))
        || (has_section() && has_any(GRANT_MARKS));
    if chart_layout::is_values_file(file) {
        Interest::None
    } else if is_marked && !kubernetes::only_describes(text) {
        Interest::Possible
    } else {
        Interest::filtered_out()
    }
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    let is_other = |document: &Node| {
        kubernetes::is_object(document)
            || OTHER_LAYOUTS.iter().any(|key| document.get(key).is_some())
    };
    for document in documents.iter().filter(|document| !is_other(document)) {
        let file = path::file_name(&source.path).trim_start_matches('.');
        let name = Text::known(file.split('.').next().unwrap_or(file), document.origin().clone());
        visit(context, document, &name, false);
    }
}

fn visit(context: &mut Context, node: &Node, name: &Text, is_sandbox: bool) {
    if node.get("enabled").and_then(Node::as_bool) == Some(false) {
        return;
    }
    if let Some(workload) = section(context, node, name, is_sandbox).filter(Workload::has_grants) {
        context.note_read("agent config", context.unit);
        context.add(workload);
    }
    // The items of a list, such as one agent each, name themselves.
    for item in node.items() {
        let own_name = item.text_at("id").or_else(|| item.text_at("name"));
        visit(context, item, own_name.unwrap_or(name), is_sandbox);
    }
    for entry in node.entries().iter().filter(|entry| entry.value.text().is_none()) {
        match plain_name(&entry.key).as_str() {
            "docker" | "container" | "dockerruntimekwargs" => {
                visit(context, &entry.value, name, is_sandbox)
            }
            key => visit(context, &entry.value, &entry.key, matches!(key, "sandbox" | "sandboxes")),
        }
    }
}

fn section(context: &mut Context, node: &Node, name: &Text, is_sandbox: bool) -> Option<Workload> {
    let among = |keys: &'static [&str]| {
        node.entries().iter().filter(move |entry| keys.contains(&plain_name(&entry.key).as_str()))
    };
    let flags: Vec<Vec<Word>> = among(&FLAG_KEYS).filter_map(flag_words).collect();
    let image = among(&IMAGE_KEYS).find(|entry| entry.value.text().is_some());
    let describes_container =
        is_sandbox || image.is_some_and(|image| image.key.as_str() != "image");
    if flags.is_empty() && !describes_container {
        return None;
    }
    let mut workload =
        Workload::new(name.as_str(), Executor::DOCKER, Dialect::Other, name.origin.clone());
    workload.shape = Shape::Partial;
    workload.image = image.and_then(Entry::text);
    workload.add_clue(ClueKind::Creator, Text::known(context.unit, name.origin.clone()));
    // An agent that lets its user choose a backend runs its commands there.
    if let Some(backend) =
        node.text_at("backend").filter(|backend| engines::of_program(backend.as_str()).is_some())
    {
        workload.add_clue(ClueKind::Framework, backend.clone());
    }
    let folder = path::parent(context.unit);
    let mut settings = Settings { workload: &mut workload, folder };
    for entry in node.entries() {
        apply_grant(&mut settings, entry);
    }
    for entry in among(&["usehostnetwork"]).filter(|entry| entry.value.as_bool() == Some(true)) {
        settings.apply(Key::Network, &Text::known("host", entry.origin()));
    }
    among(&["runtimestartupenvvars"]).for_each(|entry| settings.apply_node(Key::Env, &entry.value));
    flags.iter().for_each(|words| engine::apply_flags(context, &mut workload, words, folder));
    Some(workload)
}

/// A key may have the prefix `docker`, as `docker_volumes` has.
fn apply_grant(settings: &mut Settings, entry: &Entry) {
    let key = plain_name(&entry.key);
    let key = key.strip_prefix("docker").unwrap_or(&key);
    match (key, entry.text()) {
        ("volumes", Some(listed)) => {
            for volume in listed.split(',') {
                settings.apply(Key::Volume, &volume.trim());
            }
        }
        ("seccompprofile" | "apparmorprofile", Some(profile)) => {
            let option = format!("{}={profile}", key.trim_end_matches("profile"));
            settings.apply(Key::SecurityOpt, &Text::known(option, profile.origin));
        }
        ("forwardenv", _) => settings.apply_node(Key::Env, &entry.value),
        _ if GRANT_KEYS.contains(&key) => {
            let key = Text::known(key, entry.key.origin.clone());
            settings.apply_entry(&Entry { key, value: entry.value.clone() });
        }
        _ => {}
    }
}

/// A list of words, or one string of them, that starts with a flag.
fn flag_words(entry: &Entry) -> Option<Vec<Word>> {
    let words: Vec<Word> = match entry.value.text() {
        Some(line) => engine::split_words(line),
        None => entry.value.texts().cloned().map(Word::from).collect(),
    };
    words.first()?.as_str().starts_with('-').then_some(words)
}
