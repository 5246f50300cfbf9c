//! Drafts a cagelint.toml from a scan. Every entry is commented out, so the draft decides nothing.

use std::collections::{HashMap, HashSet};

use crate::knowledge::places;
use crate::model::{Container, Finding, Mount, Role, RuleId, Severity, path};

const HEADER: &str = "\
# cagelint's policy for this repository.
#
# Each entry below comes from a scan and is commented out, so nothing is allowed yet. Fix what you
# can. For what must stay, uncomment its entry and fill in the purpose or reason. Delete the rest.

# The lowest severity that fails a scan: low, medium, high, critical or never.
fail-on = \"high\"

# Paths that are not scanned, as globs like those of .gitignore.
";
const RULES: &str = "
[rules]
# A rule can be \"off\", or be given one severity. `cagelint rules` lists them.
# unpinned-image = \"off\"
";
const ROLES: &str = "
# ---- Roles ----
# These roles were inferred. An entry pins one, or corrects it: sandbox, runner or service.
";
const MOUNTS: &str = "
# ---- Mounts ----
# An entry allows a host path and what is below it. It never allows an engine's socket.
";
const ACCEPTS: &str = "
# ---- Accepted risks ----
# These findings fail the scan. An entry may also lapse: expires = 2030-01-31
";

struct Draft<'a> {
    /// Masks the secrets in scanned text.
    mask: &'a dyn Fn(&str) -> String,
    /// The entries of each table.
    entries: HashMap<&'static str, String>,
    written: HashSet<String>,
    ids: HashSet<String>,
}

pub fn draft(
    containers: &[Container],
    findings: &[Finding],
    excludes: &[String],
    mask: &dyn Fn(&str) -> String,
) -> String {
    let mut draft =
        Draft { mask, entries: HashMap::new(), written: HashSet::new(), ids: HashSet::new() };
    let live = containers.iter().filter(|container| !container.workload.is_dormant());
    live.filter(|container| container.role != Role::Service)
        .for_each(|container| draft.role(container));

    for finding in findings {
        let container = finding.container.map(|index| &containers[index]);
        let mounts = container
            .map(|container| allowable_mounts(container, finding, mask))
            .unwrap_or_default();
        match container {
            Some(container) if !mounts.is_empty() && finding.severity > Severity::Low => {
                draft.mounts(container, &mounts, finding)
            }
            _ if finding.severity >= Severity::High => draft.accept(container, finding),
            _ => {}
        }
    }

    let excludes: Vec<String> = excludes.iter().map(|pattern| quoted(pattern)).collect();
    let mut text = format!("{HEADER}exclude = [{}]\n{RULES}", excludes.join(", "));
    for (table, heading) in [("workload", ROLES), ("mount", MOUNTS), ("accept", ACCEPTS)] {
        text.extend(draft.entries.get(table).into_iter().flat_map(|entries| [heading, entries]));
    }
    text
}

/// An `[[accept]]` entry for exactly this finding, ready to be appended to a config.
pub fn accept_entry(
    container: Option<&Container>,
    finding: &Finding,
    reason: &str,
    mask: &dyn Fn(&str) -> String,
) -> String {
    let mut text = "[[accept]]\n".to_owned();
    for (key, value) in accept_keys(container, finding, reason) {
        text += &format!("{key} = {}\n", quoted(&mask(&value)));
    }
    text
}

fn accept_keys(
    container: Option<&Container>,
    finding: &Finding,
    reason: &str,
) -> Vec<(&'static str, String)> {
    let mut keys = vec![("rule", finding.rule.to_string())];
    keys.extend(container.map(|container| ("workload", literal(&container.workload.name))));
    keys.push(("path", anchored(&finding.location.path)));
    if !finding.subject.is_empty() {
        keys.push(("subject", literal(&finding.subject)));
    }
    keys.push(("reason", reason.to_owned()));
    keys
}

/// The mounts behind a `host-path` finding, if entries can allow them all.
fn allowable_mounts<'a>(
    container: &'a Container,
    finding: &Finding,
    mask: &dyn Fn(&str) -> String,
) -> Vec<&'a Mount> {
    let is_reported = |mount: &&Mount| {
        finding.rule == RuleId::HostPath && mask(mount.source.as_str()) == finding.subject
    };
    let mounts: Vec<&Mount> = container.workload.mounts().filter(is_reported).collect();

    let is_allowable = |mount: &&Mount| {
        let source = mount.real_source();
        let can_be_named = if source.is_resolved() {
            !source.as_str().contains(['*', '$']) && mask(source.as_str()) == source.as_str()
        } else {
            places::exposure(mount).is_none() && !mount.target.trim().is_empty()
        };
        can_be_named && super::allowlist::can_be_allowed(mount)
    };
    if mounts.iter().all(is_allowable) { mounts } else { Vec::new() }
}

impl Draft<'_> {
    fn role(&mut self, container: &Container) {
        let workload = &container.workload;
        let reason =
            container.evidence.as_ref().map(|evidence| format!(", because {}", evidence.text));
        let note =
            format!("`{}` is a {}{}.", workload.name, container.role, reason.unwrap_or_default());
        let keys = [
            ("name", literal(&workload.name)),
            ("path", anchored(&workload.unit)),
            ("role", container.role.to_string()),
        ];
        self.entry("workload", &note, &keys);
    }

    fn mounts(&mut self, container: &Container, mounts: &[&Mount], finding: &Finding) {
        let workload = &container.workload;
        // One entry must serve a path that is mounted twice, since two would be ambiguous.
        let access = if mounts.iter().all(|mount| mount.read_only) { "read" } else { "read_write" };
        for mount in mounts {
            let place = match mount.real_source() {
                source if !source.is_resolved() => ("container", mount.target.clone()),
                source if source.is_in_repository() && source.as_str() != "." => {
                    ("host", format!("./{source}"))
                }
                source => ("host", source.to_string()),
            };
            if self.written.insert(format!("{}\0{}\0{}", workload.unit, workload.name, place.1)) {
                let keys = [
                    ("id", self.id(&workload.name, path::file_name(&mount.target))),
                    ("workload", literal(&workload.name)),
                    ("path", anchored(&workload.unit)),
                    place,
                    ("access", access.to_owned()),
                    ("purpose", String::new()),
                ];
                self.entry("mount", &note(finding), &keys);
            }
        }
    }

    fn accept(&mut self, container: Option<&Container>, finding: &Finding) {
        self.entry("accept", &note(finding), &accept_keys(container, finding, ""));
    }

    fn entry(&mut self, table: &'static str, note: &str, keys: &[(&str, String)]) {
        let lines: String = keys
            .iter()
            .map(|(key, value)| format!("# {key} = {}\n", quoted(&(self.mask)(value))))
            .collect();
        if self.written.insert(lines.clone()) {
            let note = (self.mask)(note).replace(is_unprintable, " ");
            self.entries
                .entry(table)
                .or_default()
                .extend(["\n## ", &note, "\n# [[", table, "]]\n", &lines]);
        }
    }

    fn id(&mut self, name: &str, folder: &str) -> String {
        let words = crate::knowledge::words(&(self.mask)(&format!("{name} {folder}")));
        let stem = if words.is_empty() { "mount".to_owned() } else { words.join("-") };
        let id =
            if self.ids.contains(&stem) { format!("{stem}-{}", self.ids.len() + 1) } else { stem };
        self.ids.insert(id.clone());
        id
    }
}

fn note(finding: &Finding) -> String {
    format!(
        "{}:{} ({}) {}",
        finding.location.path, finding.location.line, finding.severity, finding.message
    )
}

/// A glob that matches only this text.
fn literal(text: &str) -> String {
    if text.trim().is_empty() {
        "*".to_owned()
    } else {
        globset::escape(text).replace('\\', "[\\\\]")
    }
}

/// A path without `/` would match at any depth.
fn anchored(file: &str) -> String {
    match literal(file) {
        _ if file.is_empty() => "*".to_owned(),
        glob if glob.contains('/') => glob,
        glob => format!("./{glob}"),
    }
}

/// Line ends, and what a terminal or an editor would act on.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A TOML string on one line.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_unprintable(c) => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
