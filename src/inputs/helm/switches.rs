//! What a chart would grant if a switch that is off were turned on.
//!
//! A rendering reports the branches that it passed and that mention a grant, with the settings that
//! decided them. Each setting is tried on just those templates, which may uncover further ones.

use std::collections::{HashSet, VecDeque};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::instances::Instance;
use super::overrides;
use super::render::{Renderer, Rendering, Wanted};
use crate::authority::{Identity, engine_addresses, identity};
use crate::decode::Context;
use crate::eval::template::{Key, Mention, Meter, Place, Search, Value};
use crate::knowledge::engines;
use crate::model::{Condition, Grant, Reading, Span, Workload};

const MAX_TRIALS: usize = 500;
const MAX_SWITCHES_AT_ONCE: usize = 3;

/// Keys that are a grant when they are true.
const GRANT_FLAGS: [&str; 5] = ["privileged", "hostNetwork", "hostPID", "hostIPC", "hostProcess"];
/// Other words of which every grant holds one, besides an engine's socket or address.
const GRANT_WORDS: [&str; 11] = [
    "hostPath",
    "Unconfined",
    "unconfined",
    "Unmasked",
    "spc_t",
    " add:",
    "SYS_",
    "NET_ADMIN",
    "NET_RAW",
    "DAC_READ_SEARCH",
    "PERFMON",
];
/// A setting that is written nowhere is taken for a flag, unless its name ends like that of
/// something else.
const DATA_ENDINGS: [&str; 12] = [
    "path",
    "name",
    "dir",
    "context",
    "config",
    "class",
    "claim",
    "volumes",
    "mounts",
    "containers",
    "secret",
    "override",
];

static GRANTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let sockets = engines::all(|engine| engine.socket_names);
    let addresses = engines::all(|engine| engine.address_variables);
    AhoCorasick::new(GRANT_FLAGS.into_iter().chain(GRANT_WORDS).chain(sockets).chain(addresses))
        .ok()
});

#[derive(Clone)]
struct Switch {
    path: Vec<Key>,
    value: Value,
    /// `path=value`, as `--set` takes it.
    text: String,
    span: Span,
}

struct Trial {
    switches: Vec<Switch>,
    templates: Vec<String>,
}

/// Finds a grant in a template's text, or a use of values that hold one.
pub fn search(instances: &[Instance]) -> Search<'static> {
    let mut holders = HashSet::new();
    for instance in instances {
        note_holders(&Key::from("Values"), &instance.values, &mut holders);
    }
    Search::new(move |mention| match mention {
        Mention::Text(text) => mentions_grant(text),
        Mention::Fields([.., parent, key]) => holders.contains(&(parent.clone(), key.clone())),
        Mention::Fields([key]) => holders.contains(&(Key::default(), key.clone())),
        Mention::Fields([]) | Mention::Change(_) => false,
    })
}

/// The workloads that gain something over the `default` reading under some switch, fewest switches
/// first.
pub fn explore(
    context: &mut Context,
    renderer: &mut Renderer,
    given: &Value,
    default: &Rendering,
) -> Vec<Workload> {
    let mut known: HashSet<_> = default.workloads.iter().flat_map(grants).collect();
    let mut seen = HashSet::new();
    let mut pending: VecDeque<Trial> = trials(&[], default, &mut seen).into();
    let mut gainers = Vec::new();
    for count in 0.. {
        let Some(mut trial) = pending.pop_front() else {
            break;
        };
        if count == MAX_TRIALS || renderer.is_exhausted() {
            let limit = if count == MAX_TRIALS {
                format!("{MAX_TRIALS} trials")
            } else {
                "steps".to_owned()
            };
            let message = format!(
                "Some switches of this chart were not tried, since it is past the limit of {limit}"
            );
            renderer.files.unresolved(renderer.chart.name.origin.clone(), message);
            break;
        }
        trial.templates.extend_from_slice(&default.preparations);
        let rendering =
            renderer.render(context, &trial.values_over(given), Wanted::Trial(&trial.templates));
        if trial.switches.len() < MAX_SWITCHES_AT_ONCE {
            pending.extend(trials(&trial.switches, &rendering, &mut seen));
        }
        let Some(mut condition) = trial.condition() else {
            continue;
        };
        condition.span =
            renderer.files.archives.borrow().relocated_span(context.repo, condition.span);
        for mut workload in rendering.workloads {
            // A setting that was taken for a flag may really have been a path.
            workload.retain_mounts(|mount| {
                !mount.source.as_str().split('/').any(|name| name == "true")
            });
            if grants(&workload).filter(|grant| known.insert(grant.clone())).count() > 0 {
                gainers.push(Workload { reading: Reading::Switch(condition.clone()), ..workload });
            }
        }
    }
    gainers
}

/// One trial for each further switch that `rendering` met in a place where it has not been tried.
fn trials(
    turned: &[Switch],
    rendering: &Rendering,
    seen: &mut HashSet<(String, Span, String)>,
) -> Vec<Trial> {
    let in_templates = rendering.candidates.iter().filter_map(|(candidate, template)| {
        let (toggle, path) = (&candidate.toggle, candidate.toggle.path());
        let name = path.last()?;
        let is_guess = toggle.span.is_none() && toggle.value.as_bool().is_some();
        let is_data = is_guess
            && DATA_ENDINGS.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending));
        // That `hostNetwork=true` grants the host's network is no news of a part that is itself
        // off.
        let is_obvious = !turned.is_empty() && GRANT_FLAGS.contains(&name.as_str());
        let switch = Switch::new(path, toggle.value.clone(), toggle.span.unwrap_or(candidate.site));
        (!is_data && !is_obvious).then_some((switch, candidate.site, template))
    });
    let subcharts = rendering.disabled.iter();
    let subcharts = subcharts
        .map(|off| (Switch::new(off.setting.clone(), true.into(), off.span), off.span, &off.path));
    let mut trials: Vec<Trial> = Vec::new();
    for (switch, site, template) in in_templates.chain(subcharts) {
        let is_turned = turned.iter().any(|other| other.path == switch.path);
        if is_turned
            || trials.len() > MAX_TRIALS
            || !seen.insert((switch.text.clone(), site, template.clone()))
        {
            continue;
        }
        match trials
            .iter_mut()
            .find(|trial| trial.switches.last().is_some_and(|last| last.text == switch.text))
        {
            Some(trial) => trial.templates.push(template.clone()),
            None => trials.push(Trial {
                switches: [turned, &[switch]].concat(),
                templates: vec![template.clone()],
            }),
        }
    }
    trials
}

impl Switch {
    fn new(path: Vec<Key>, value: Value, span: Span) -> Self {
        let shown = value.to_traced(&Meter::default()).unwrap_or_default();
        let text = format!("{}={}", path.join("."), shown.as_str());
        Self {
            path,
            value: value.placed(Some(Place { span, key: None, is_input: true })),
            text,
            span,
        }
    }
}

impl Trial {
    fn values_over(&self, given: &Value) -> Value {
        let turn = |values, switch: &Switch| {
            overrides::assigned(values, &overrides::keys(&switch.path), switch.value.clone())
        };
        self.switches.iter().fold(overrides::copy(given), turn)
    }

    fn condition(&self) -> Option<Condition> {
        let texts: Vec<String> =
            self.switches.iter().map(|switch| format!("`{}`", switch.text)).collect();
        Some(Condition { span: self.switches.last()?.span, text: texts.join(" and ") })
    }
}

/// What a container holds over the host, and the line that grants it. The object is left out, so
/// that running the same pod as another kind is no gain.
fn grants(workload: &Workload) -> impl Iterator<Item = (String, Identity, Span)> {
    let placed = |grant: &Grant| (workload.name.clone(), identity(grant), grant.origin().span);
    let is_over_host = |grant: &&Grant| !matches!(grant, Grant::Port(_) | Grant::Unknown(_));
    let addresses = engine_addresses(workload).map(move |grant| placed(&grant));
    workload.grants.iter().filter(is_over_host).map(placed).chain(addresses)
}

fn mentions_grant(text: &str) -> bool {
    let is_refused =
        |end: usize| text[end..].trim_start_matches([':', ' ', '"']).starts_with("false");
    GRANTS
        .as_ref()
        .is_none_or(|grants| grants.find_iter(text).any(|found| !is_refused(found.end())))
}

/// Notes each key, alone and with its parent, below which the values hold a grant. Says whether
/// `value` does.
fn note_holders(parent: &Key, value: &Value, holders: &mut HashSet<(Key, Key)>) -> bool {
    let mut holds = value.as_str().is_some_and(mentions_grant);
    for item in value.as_list().unwrap_or_default() {
        holds |= note_holders(parent, item, holders);
    }
    let Some(map) = value.as_map() else {
        return holds;
    };
    for (key, inner) in map.entries().iter() {
        let is_grant = inner.is_truthy()
            && (GRANT_FLAGS.contains(&key.as_str()) || key == "hostPath" || key == "add");
        if note_holders(key, inner, holders) || is_grant {
            holders.extend([(parent.clone(), key.clone()), (Key::default(), key.clone())]);
            holds = true;
        }
    }
    holds
}
