//! The prefilter for source code: it marks the places where a file may start a container.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, Input, Match, MatchKind, packed};
use indexmap::IndexMap;

use crate::eval::code::Prose;
use crate::knowledge::engines::{self, LAUNCH_VERBS};
use crate::knowledge::prefilter::{self, Prefilter};
use crate::knowledge::sdks::{self, Action, CLIENTS, LANGUAGES, Language};

/// How far around a verb the name of an engine may stand.
const NEARBY_BYTES: usize = 120;

/// Flags that show a list of arguments to be an engine's, anywhere in the file.
const ENGINE_FLAGS: &[&str] = &[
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
/// These show it only near the verb.
const SHORT_FLAGS: &[&str] = &["\"-v\"", "'-v'", "\"-d\"", "'-d'"];
/// Command lines in which the engine's name is a variable.
const UNNAMED_LAUNCHES: &[&str] = &["run --rm", "} run -", "%s run -", "\" run -"];
/// Parts of the names of functions that start a process.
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

static ENGINE_NAMES: LazyLock<Prefilter> = LazyLock::new(|| Prefilter::new(engines::cli_names()));

/// What else must hold for a keyword to mark its place.
enum Requirement {
    /// The file holds one word of each list.
    InFile(Vec<Vec<String>>),
    EngineNearby,
    ShortFlagNearby,
}

/// Finds the first keyword at or after an offset.
type Search = Box<dyn Fn(&str, usize) -> Option<Match> + Send + Sync>;

/// One search for all of a language's keywords.
struct Finder {
    search: Search,
    requirements: Vec<Requirement>,
    /// For each keyword, the indices of the requirements of which one must hold.
    alternatives: Vec<Vec<usize>>,
}

impl Finder {
    fn of(language: Language) -> &'static Self {
        static FINDERS: [OnceLock<Finder>; LANGUAGES.len()] =
            [const { OnceLock::new() }; LANGUAGES.len()];
        FINDERS[language as usize].get_or_init(|| Self::new(language))
    }

    fn new(language: Language) -> Self {
        let mut requirements = Vec::new();
        let mut keywords: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (words, requirement) in command_markers().into_iter().chain(library_markers(language)) {
            for word in words {
                keywords.entry(word).or_default().push(requirements.len());
            }
            requirements.push(requirement);
        }

        let (words, alternatives): (Vec<_>, Vec<_>) = keywords.into_iter().unzip();
        Self { search: search(&words), requirements, alternatives }
    }
}

/// An engine's CLI, as a list of arguments or as one line.
fn command_markers() -> Vec<(Vec<String>, Requirement)> {
    let mut arguments = quoted(engines::cli_names());
    arguments.extend(owned(ENGINE_FLAGS));

    let subcommands = ["container run", "container create", "compose run", "network create"];
    let mut lines = owned(UNNAMED_LAUNCHES);
    for engine in engines::cli_names() {
        lines
            .extend(LAUNCH_VERBS.iter().chain(&subcommands).map(|verb| format!("{engine} {verb}")));
    }

    vec![
        (quoted(["run", "create"]), Requirement::InFile(vec![arguments])),
        (quoted(["run", "create"]), Requirement::ShortFlagNearby),
        (quoted(LAUNCH_VERBS), Requirement::EngineNearby),
        (lines, Requirement::InFile(vec![owned(PROCESS_APIS)])),
    ]
}

fn library_markers(language: Language) -> Vec<(Vec<String>, Requirement)> {
    let mut markers = Vec::new();
    for client in CLIENTS {
        for function in client.functions.iter().filter(|function| function.language == language) {
            // One more command in a container can be granted nothing else.
            let signs =
                if function.action == Action::Enters { &["privileged="] } else { client.signs };
            markers.push((function.keywords().collect(), Requirement::InFile(vec![owned(signs)])));
        }
    }

    for marker in sdks::markers().filter(|marker| marker.languages.contains(&language)) {
        let lists = marker.requires.iter().map(|words| owned(words)).collect();
        markers.push((owned(marker.words), Requirement::InFile(lists)));
    }
    markers
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

fn quoted(words: impl IntoIterator<Item = &'static str>) -> Vec<String> {
    words.into_iter().flat_map(|word| [format!("\"{word}\""), format!("'{word}'")]).collect()
}

/// The automaton declines vector instructions for this many words, but they are several times faster.
fn search(words: &[String]) -> Search {
    if let Some(vectors) =
        packed::Config::new().heuristic_pattern_limits(false).builder().extend(words).build()
    {
        return Box::new(move |text, from| vectors.find_in(text, (from..text.len()).into()));
    }
    let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
    Box::new(move |text, from| automaton.as_ref().ok()?.find(Input::new(text).range(from..)))
}

/// The offsets of the marks in `text`.
pub fn find(text: &str, language: Language) -> Vec<usize> {
    let finder = Finder::of(language);
    let mut holds_in_file = vec![None; finder.requirements.len()];
    let mut prose = Prose::new(text, language);
    let mut marks = Vec::new();

    // Keywords may overlap, as `docker.create` and `create_container` do.
    let mut from = 0;
    while let Some(found) = (finder.search)(text, from) {
        let at = found.start();
        from = at + 1;

        let start = text.floor_char_boundary(at.saturating_sub(NEARBY_BYTES));
        let nearby = &text[start..text.floor_char_boundary(at + NEARBY_BYTES)];
        let holds = |index: &usize| match &finder.requirements[*index] {
            Requirement::InFile(lists) => *holds_in_file[*index].get_or_insert_with(|| {
                lists.iter().all(|words| words.iter().any(|word| text.contains(word)))
            }),
            Requirement::EngineNearby => ENGINE_NAMES.occurs_in(nearby),
            Requirement::ShortFlagNearby => SHORT_FLAGS.iter().any(|flag| nearby.contains(flag)),
        };

        let may_launch = prefilter::passes(|| {
            finder.alternatives[found.pattern()].iter().any(holds)
                && !is_harmless(&text[..at], &text[found.range()], &text[found.end()..])
        });
        if may_launch && !prose.holds(at) {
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
