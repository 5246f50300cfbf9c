//! The keyword check: where a file may start a container. A file without a mark is never parsed.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, Match, MatchKind, packed};

use super::sdks::PYTHON_LIBRARIES;
use crate::eval::code::Language::{self, Go, JavaScript, Python, Rust};
use crate::eval::code::Prose;

const LANGUAGES: [Language; 4] = [Python, JavaScript, Go, Rust];
/// How far around a verb the name of an engine may stand.
const NEARBY_BYTES: usize = 120;

struct Marker {
    languages: &'static [Language],
    /// One of these marks the place,
    words: &'static [&'static str],
    /// if the file also holds one of these,
    in_file: &'static [&'static str],
    /// and one of these,
    options: &'static [&'static str],
    /// or if one of these stands nearby.
    nearby: &'static [&'static str],
}

const fn marker(
    languages: &'static [Language],
    words: &'static [&'static str],
    in_file: &'static [&'static str],
) -> Marker {
    Marker { languages, words, in_file, options: ANYWHERE, nearby: &[] }
}

const ANYWHERE: &[&str] = &[""];
const ENGINE_NAMES: &[&str] =
    &["docker", "Docker", "DOCKER", "podman", "Podman", "PODMAN", "nerdctl"];
const QUOTED_ARGUMENTS: &[&str] = &[
    "\"docker\"",
    "'docker'",
    "\"podman\"",
    "'podman'",
    "\"nerdctl\"",
    "'nerdctl'",
    "--rm",
    "--privileged",
    "--volume",
    "--mount",
    "--cap-",
    "--security-opt",
    "--network",
    "--entrypoint",
    "--pid",
    "\"-it\"",
    "'-it'",
];
const PROCESS_APIS: &[&str] = &[
    "subprocess",
    "os.system",
    "popen",
    "pexpect",
    "child_process",
    "exec",
    "spawn",
    "Command",
    "$`",
    "run(",
    "shell",
    "run_c",
    "runC",
];

const MARKERS: &[Marker] = &[
    Marker {
        nearby: &[
            "docker", "Docker", "DOCKER", "podman", "Podman", "PODMAN", "nerdctl", "\"-v\"",
            "'-v'", "\"-d\"", "'-d'",
        ],
        ..marker(&LANGUAGES, &["\"run\"", "'run'", "\"create\"", "'create'"], QUOTED_ARGUMENTS)
    },
    Marker { nearby: ENGINE_NAMES, ..marker(&LANGUAGES, &["\"exec\"", "'exec'"], &[]) },
    marker(
        &LANGUAGES,
        &[
            "docker run",
            "docker create",
            "docker exec",
            "docker container run",
            "docker container create",
            "docker compose run",
            "podman run",
            "podman create",
        ],
        PROCESS_APIS,
    ),
    marker(
        &LANGUAGES,
        &["nerdctl run", "run --rm", "} run -", "%s run -", "\" run -", "docker network create"],
        PROCESS_APIS,
    ),
    marker(
        &[Python],
        &[
            "containers.run",
            "containers.create",
            "create_container",
            "create_host_config",
            "networks.create",
        ],
        PYTHON_LIBRARIES,
    ),
    marker(&[Python], &[".run(", ".create("], &["python_on_whales"]),
    marker(&[Python, JavaScript, Rust], &["Container(", "GenericImage"], &["testcontainers"]),
    marker(&[Python], &["exec_run(", "exec_create("], &["privileged="]),
    marker(
        &[Python],
        &[
            "DockerCommandLineCodeExecutor(",
            "DockerCommandLineCodeExecutor as ",
            "DockerJupyterServer(",
        ],
        &["_dir", "extra_volumes", "docker_env", "**"],
    ),
    marker(
        &[Python],
        &["super().__init__("],
        &["DockerCommandLineCodeExecutor)", "DockerWorkspace)"],
    ),
    Marker {
        options: &["work_dir"],
        ..marker(&[Python], &["code_execution_config"], &["autogen"])
    },
    marker(&[Python], &["runtime_configs", "mounts="], &["llm_sandbox"]),
    marker(&[Python], &["container_run_kwargs", "docker_args"], ANYWHERE),
    marker(
        &[Python],
        &[
            "DockerWorkspace(",
            "use_host_network",
            "runtime_startup_env_vars",
            "workspace_mount_path",
        ],
        &["openhands"],
    ),
    marker(
        &[Python],
        &[
            "docker_runtime_kwargs",
            "sandbox.volumes",
            "config.volumes",
            "SandboxConfig(volumes",
            "sandbox={",
        ],
        &["openhands"],
    ),
    Marker {
        options: &["envs", "env_vars", "envVars", "env=", "env:", "secrets="],
        ..marker(
            &[Python, JavaScript],
            &[
                " Sandbox(",
                ".Sandbox(",
                "AsyncSandbox(",
                "Sandbox.create",
                "CreateSandbox",
                "aytona.create",
                "aytona().create",
                "envs=",
                "envs:",
                "\"envs\"",
                "'envs'",
                ".runCommand(",
                ".process.exec(",
            ],
            &[
                "from e2b",
                "import e2b",
                "\"e2b\"",
                "'e2b'",
                "@e2b/",
                "daytona",
                "import modal",
                "from modal",
                "@vercel/sandbox",
            ],
        )
    },
    marker(
        &[Python],
        &[
            "V1PodSpec(",
            "V1Container(",
            "V1SecurityContext(",
            "V1HostPathVolumeSource(",
            "V1SecretKeySelector(",
        ],
        ANYWHERE,
    ),
    marker(
        &[Python, JavaScript],
        &["\"containers\":", "'containers':", " containers: ["],
        &["apiVersion", "kubernetes", "k8s", "securityContext", "hostPath"],
    ),
    marker(
        &[JavaScript],
        &["createContainer", "createNetwork", "ocker.run("],
        &["dockerode", "Dockerode", "HostConfig", "docker.createContainer"],
    ),
    marker(
        &LANGUAGES,
        &["HostConfig"],
        &[
            "Binds",
            "Privileged",
            "Mounts",
            "CapAdd",
            "NetworkMode",
            "PidMode",
            "IpcMode",
            "SecurityOpt",
            "bollard",
        ],
    ),
    marker(
        &[Go],
        &[".ContainerCreate(", ".CreateContainer(", ".NetworkCreate(", "ContainerRequest{"],
        &["docker", "moby", "testcontainers"],
    ),
    marker(
        &[Go],
        &["PodSpec{", ".Container{", "SecurityContext{", ".Privileged =", "HostPathVolumeSource{"],
        &["k8s.io/api/core"],
    ),
    marker(
        &[Go],
        &[
            "SecretKeyRef:",
            "SecretKeyRef =",
            "SecretEnvSource{",
            ".HostNetwork =",
            ".HostPID =",
            ".HostIPC =",
        ],
        &["k8s.io/api/core"],
    ),
    marker(&[Rust], &["create_container", "create_network"], &["bollard"]),
];

/// What follows a word where it grants nothing.
const HARMLESS_ENDINGS: [&str; 5] = ["=None", " = None", "=False", " = False", " =="];
const SETTING_ENDINGS: [&str; 6] = ["=", "[", "+=", "|=", ".update(", ".setdefault("];
const OPTION_WORDS: [&str; 6] = [
    "use_host_network",
    "workspace_mount_path",
    "runtime_startup_env_vars",
    "docker_runtime_kwargs",
    "sandbox.volumes",
    "config.volumes",
];

type Search = Box<dyn Fn(&str) -> Vec<Match> + Send + Sync>;

/// One search for all of a language's words, with the marker that each belongs to.
struct Finder {
    words: Search,
    markers: Vec<usize>,
}

fn finder(language: Language) -> &'static Finder {
    static FINDERS: [OnceLock<Finder>; 4] = [const { OnceLock::new() }; 4];
    FINDERS[language as usize].get_or_init(|| {
        let own =
            MARKERS.iter().enumerate().filter(|(_, marker)| marker.languages.contains(&language));
        let (markers, words): (Vec<usize>, Vec<&str>) = own
            .flat_map(|(index, marker)| marker.words.iter().map(move |word| (index, *word)))
            .unzip();
        Finder { words: search(&words), markers }
    })
}

/// The automaton declines vector instructions for this many words, but they are several times faster.
fn search(words: &[&str]) -> Search {
    if let Some(vectors) =
        packed::Config::new().heuristic_pattern_limits(false).builder().extend(words).build()
    {
        return Box::new(move |text| vectors.find_iter(text).collect());
    }
    let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
    Box::new(move |text| automaton.iter().flat_map(|automaton| automaton.find_iter(text)).collect())
}

/// The offsets of the marks in `text`.
pub fn find(text: &str, language: Language) -> Vec<usize> {
    let Finder { words, markers } = finder(language);
    let mut is_confirmed = [None; MARKERS.len()];
    let mut prose = Prose::new(text, language);
    let mut marks = Vec::new();
    for found in words(text) {
        let (index, at) = (markers[found.pattern()], found.start());
        let marker = &MARKERS[index];
        let around = &text[text.floor_char_boundary(at.saturating_sub(NEARBY_BYTES))
            ..text.floor_char_boundary(at + NEARBY_BYTES)];
        let is_meant = *is_confirmed[index].get_or_insert_with(|| {
            [marker.in_file, marker.options]
                .iter()
                .all(|words| words.iter().any(|word| text.contains(word)))
        }) || marker.nearby.iter().any(|word| around.contains(word));
        if is_meant
            && !is_harmless(&text[..at], &text[found.range()], &text[found.end()..])
            && !prose.holds(at)
        {
            marks.push(at);
        }
    }
    marks
}

/// The name of a class or a variable, or an option that is only read or is turned off.
fn is_harmless(before: &str, word: &str, after: &str) -> bool {
    let is_set =
        SETTING_ENDINGS.iter().any(|ending| after.trim_start_matches(' ').starts_with(ending));
    let is_variable = before.ends_with(' ') && after.starts_with(' ') && !word.contains('.');
    let is_off = HARMLESS_ENDINGS.iter().any(|ending| after.starts_with(ending));
    before.ends_with("class ")
        || (OPTION_WORDS.contains(&word) && (!is_set || is_variable || is_off))
}
