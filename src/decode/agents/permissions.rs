//! What an agent may do once its settings and flags are layered, and the grants that follow.

use super::{host_command, values};
use crate::decode::Context;
use crate::decode::engine::{Key, Settings, Word, split_words};
use crate::knowledge::agents::{Control, Controls, Effect};
use crate::knowledge::engines::DOCKER_SOCKET;
use crate::knowledge::{places, variables};
use crate::model::{
    Cage, Grant, HostPath, Mount, Origin, Protection, Setting, Shell, Text, Via, Workload, Written,
    path,
};
use crate::syntax::{Entry, Node, Value, json, toml, truth};

/// How many tables, files and lines of flags one agent follows. They may lead to each other.
const MAX_REFERENCES: usize = 32;
/// Every sandbox may write here, or has its own.
const SCRATCH_FOLDERS: [&str; 4] = ["/tmp", "/private/tmp", "/var/tmp", "/var/folders"];

/// Whose settings are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Project,
    User,
    /// A part of a project's file that the agent passes over.
    Ignored,
}

pub struct Permissions<'a, 'c> {
    context: &'a mut Context<'c>,
    controls: &'static Controls,
    /// The repository path of the project.
    folder: &'a str,
    workload: Workload,
    /// On where it runs any command unasked, and off where it is told to ask.
    unattended: Setting<bool>,
    sandbox: Setting<bool>,
    no_shell: Option<Origin>,
    no_retry: Option<Origin>,
    escape: Option<Origin>,
    read_only: Option<Origin>,
    ignored: Option<Origin>,
    /// What its sandbox opens, which means nothing once that is turned off.
    openings: Vec<Mount>,
    /// The folders besides the project in which it works.
    folders: Vec<Mount>,
    references: usize,
}

impl<'a, 'c> Permissions<'a, 'c> {
    pub fn new(
        context: &'a mut Context<'c>,
        controls: &'static Controls,
        folder: &'a str,
        workload: Workload,
    ) -> Self {
        Self {
            context,
            controls,
            folder,
            workload,
            unattended: Setting::Absent,
            sandbox: Setting::Absent,
            no_shell: None,
            no_retry: None,
            escape: None,
            read_only: None,
            ignored: None,
            openings: Vec::new(),
            folders: Vec::new(),
            references: 0,
        }
    }

    /// Starts from the restraints in the project's `files`. Their grants are their own findings,
    /// except that a shell also counts where `keeps_shell` says that it is put to a new use.
    pub fn inherit(&mut self, files: &[&str], keeps_shell: bool) {
        for file in files {
            if let Some(settings) = self.load(&path::join(self.folder, file)) {
                self.settings(&settings, Scope::Project);
            }
        }

        self.workload.grants.clear();
        self.openings.clear();
        self.folders.clear();
        self.ignored = None;
        for (setting, granting) in [(&mut self.unattended, true), (&mut self.sandbox, false)] {
            let Setting::Known(value, origin) = setting else { continue };
            if *value == granting && keeps_shell {
                *origin = self.workload.origin.clone().via(origin, "the project's settings say so");
            } else if *value == granting {
                *setting = Setting::Absent;
            }
        }
    }

    pub fn settings(&mut self, settings: &Node, scope: Scope) {
        self.table(self.controls.keys, settings, settings, scope);
    }

    pub fn inputs(&mut self, controls: &[Control], given: &Node) {
        self.table(controls, given, given, Scope::User);
    }

    pub fn variables(&mut self, variable: impl Fn(&str) -> Option<Text>) {
        if !self.controls.sandbox_switch.is_empty()
            && let Some(switch) = variable(self.controls.sandbox_switch)
            && truth(&switch) != Some(false)
        {
            self.apply(Effect::Sandbox, &switch);
        }
    }

    pub fn flags(&mut self, words: &[Word]) {
        for control in self.controls.flags {
            for value in values::in_flags(control, words) {
                self.apply(control.effect, &value);
            }
        }
    }

    fn table(&mut self, controls: &[Control], table: &Node, root: &Node, scope: Scope) {
        for control in controls {
            let is_ignored = control.is_user_only && scope == Scope::Project;
            let scope = if is_ignored { Scope::Ignored } else { scope };

            for value in values::in_settings(control, table) {
                match control.effect {
                    Effect::Selects(section) => {
                        if let Some(selected) = root.at(&[section, value.as_str()])
                            && self.may_follow(&value)
                        {
                            self.table(controls, selected, root, scope);
                        }
                    }
                    effect if scope != Scope::Ignored => self.apply(effect, &value),
                    Effect::Unattended | Effect::NoSandbox => self.apply(Effect::Ignored, &value),
                    _ => {}
                }
            }
        }
    }

    pub fn apply(&mut self, effect: Effect, value: &Text) {
        let origin = value.origin.clone();
        match effect {
            Effect::Unattended => self.unattended = Setting::Known(true, origin),
            Effect::Asks => self.unattended = Setting::Known(false, origin),
            Effect::NoShell => self.no_shell = Some(origin),
            Effect::NoRetry => self.no_retry = Some(origin),
            Effect::Escapes => self.escape = Some(origin),
            Effect::Ignored => self.ignored = Some(origin),
            Effect::Sandbox | Effect::NoSandbox => {
                self.sandbox = Setting::Known(effect == Effect::Sandbox, origin);
                self.read_only = None;
            }
            Effect::ReadOnlySandbox => {
                self.apply(Effect::Sandbox, value);
                self.read_only = Some(origin);
            }
            Effect::Bypass => {
                self.apply(Effect::Unattended, value);
                self.apply(Effect::NoSandbox, value);
            }

            Effect::Writes => self.openings.extend(self.mount(value, false)),
            Effect::Reads => self.openings.extend(self.mount(value, true)),
            Effect::Workspace => self.folders.extend(self.mount(value, false)),
            Effect::PathRule => self.path_rule(value),
            Effect::AllSockets => {
                let socket = HostPath::literal(DOCKER_SOCKET, "");
                let mount = Mount::bind(socket, DOCKER_SOCKET, false, origin);
                self.openings.push(Mount { via: Some(Via::AllSockets), ..mount });
            }
            Effect::Binds => Settings { workload: &mut self.workload, folder: self.folder }
                .apply(Key::Volume, value),
            Effect::HostCommand => {
                let words: Vec<&str> = value.as_str().split_whitespace().collect();
                self.workload.grant(host_command(&words, origin));
            }
            Effect::Allows(what) => {
                self.workload.grant(Grant::Allowance(what.replace("{}", value.as_str()), origin));
            }

            Effect::Flags => self.flags(&flag_words(value)),
            Effect::Settings => self.more_settings(value),
            Effect::Assignment => self.assignment(value),
            // Only a tree has tables to select from.
            Effect::Selects(_) => {}
        }
    }

    /// The agent's workload, with all that it is granted.
    pub fn finish(mut self) -> Workload {
        let is_sandboxed = self.sandbox.value().copied().unwrap_or(self.controls.is_sandboxed);
        let shell = self.shell(is_sandboxed);
        let workload = &mut self.workload;

        if is_sandboxed && !matches!(shell, Some(Grant::Shell(Shell::Host, _))) {
            workload.cage = Cage::Process;
        }
        workload.grants.extend(shell);

        let is_closed = |mount: &Mount| {
            self.sandbox.disabled().is_some() || (self.read_only.is_some() && !mount.read_only)
        };
        for mount in self.openings.into_iter().filter(|mount| !is_closed(mount)) {
            let is_scratch =
                SCRATCH_FOLDERS.iter().any(|folder| path::is_within(mount.source.as_str(), folder));
            workload.grant(mount_or_allowance(mount, !is_scratch));
        }
        for mount in self.folders {
            // Without a sandbox, a further folder is ordinary: each edit there is still approved.
            let matters = is_sandboxed && !mount.source.as_str().contains("/tmp");
            workload.grant(mount_or_allowance(mount, matters));
        }

        // Stating a default protects nothing, so taking the statement away must not widen.
        let sandbox = self.sandbox.enabled().filter(|_| !self.controls.is_sandboxed);
        let protections = [
            (Protection::Sandbox, sandbox),
            (Protection::SealedSandbox, self.no_retry.as_ref()),
            (Protection::ReadOnlyRoot, self.read_only.as_ref()),
            (Protection::Approval, self.no_shell.as_ref().or(self.unattended.disabled())),
        ];
        for (protection, origin) in protections {
            if let Some(origin) = origin {
                workload.protections.turn_on(protection, origin.clone());
            }
        }
        self.workload
    }

    /// Where the commands land that it runs without asking.
    fn shell(&self, is_sandboxed: bool) -> Option<Grant> {
        if self.no_shell.is_some() || self.read_only.is_some() {
            return None;
        }

        let unattended = match &self.unattended {
            Setting::Known(is_on, origin) => is_on.then_some(origin),
            _ if self.controls.asks => None,
            _ => self.sandbox.disabled(),
        };
        let Some(unattended) = unattended else {
            return self.ignored.clone().map(|origin| Grant::Shell(Shell::Ignored, origin));
        };

        let retries = self.controls.retries_outside && self.no_retry.is_none();
        Some(match &self.sandbox {
            Setting::Known(true, sandbox) if retries => {
                let note = "a command that fails in this sandbox is tried again outside it";
                Grant::Shell(Shell::Host, unattended.clone().via(sandbox, note))
            }
            _ if is_sandboxed && let Some(escape) = &self.escape => {
                let note = "this runs outside the sandbox, and can run any other command";
                Grant::Shell(Shell::Host, unattended.clone().via(escape, note))
            }
            _ if is_sandboxed => Grant::Shell(Shell::Caged, unattended.clone()),
            // Where the sandbox is the default, turning it off is the thing to undo.
            Setting::Known(false, off) if self.controls.is_sandboxed => {
                Grant::Shell(Shell::Host, off.clone())
            }
            _ => Grant::Shell(Shell::Host, unattended.clone()),
        })
    }

    /// Nothing for the project's own files, or for reading the system's.
    fn mount(&self, written: &Text, read_only: bool) -> Option<Mount> {
        let end = written.as_str().trim_end_matches('*').len();
        let mut place = written.slice(0..end);
        for (prefix, meaning) in home_spellings().chain([(":root".to_owned(), "/")]) {
            if let Some(rest) = place.strip_prefix(&prefix) {
                place = Text::known(meaning, written.origin.clone());
                place.push(&rest);
            }
        }

        let source = HostPath::new(&place, self.folder);
        let mount = Mount::bind(source, place.as_str(), read_only, written.origin.clone());
        let is_expected = mount.source.is_in_repository()
            || places::is_system_folder(&mount)
            || places::is_own_to_process(&mount);
        (!is_expected).then_some(mount)
    }

    /// Only a rule that opens a sensitive place counts. In these, `/x` is inside the project.
    fn path_rule(&mut self, rule: &Text) {
        let Some((tool, rest)) = rule.split_once('(') else { return };
        let is_outside = rest.as_str().starts_with("//") || rest.as_str().starts_with('~');
        if !is_outside || !matches!(tool.as_str(), "Read" | "Edit" | "Write") {
            return;
        }

        let place = rest.slice(0..rest.as_str().trim_end_matches(')').len());
        let mount = self.mount(&place, tool.as_str() == "Read");
        self.folders.extend(mount.filter(|mount| places::exposure(mount).is_some()));
    }

    fn more_settings(&mut self, value: &Text) {
        let value = value.trim();
        let settings = if value.as_str().starts_with('{') {
            let parsed = json::parse(&value);
            if parsed.error.is_some() {
                let message = "These settings cannot be read until the text is filled in";
                self.context.unresolved(value.origin.clone(), message);
            }
            parsed.documents.into_iter().next()
        } else {
            value.value().and_then(|file| self.load(&path::join(self.folder, file)))
        };

        if let Some(settings) = settings
            && self.may_follow(&value)
        {
            self.settings(&settings, Scope::User);
        }
    }

    /// The value is TOML, or else a bare string.
    fn assignment(&mut self, assignment: &Text) {
        let parsed = toml::parse(assignment).documents.into_iter().next();
        let bare = || {
            let (key, value) = assignment.split_once('=')?;
            let entry = Entry { key, value: value.into() };
            Some(Value::Map(vec![entry], assignment.origin.clone()).into())
        };
        if let Some(settings) = parsed.or_else(bare) {
            self.settings(&settings, Scope::User);
        }
    }

    /// A file that is missing or broken is left to its own unit, which reports that.
    fn load(&self, file: &str) -> Option<Node> {
        let source = self.context.repo.open(file).ok()?;
        let is_toml = path::extension(file) == "toml";
        let parsed = if is_toml { toml::parse(&*source) } else { json::parse(&*source) };
        parsed.documents.into_iter().next()
    }

    fn may_follow(&mut self, reference: &Text) -> bool {
        self.references += 1;
        if self.references == MAX_REFERENCES + 1 {
            let message = format!("Settings past {MAX_REFERENCES} references were not followed");
            self.context.unresolved(reference.origin.clone(), message);
        }
        self.references <= MAX_REFERENCES
    }
}

/// A sensitive place always matters.
fn mount_or_allowance(mount: Mount, matters: bool) -> Grant {
    if matters || places::exposure(&mount).is_some() || places::is_engine_socket(&mount) {
        return mount.into();
    }
    Grant::Allowance(format!("access to `{}`", mount.source), mount.origin)
}

fn home_spellings() -> impl Iterator<Item = (String, &'static str)> {
    let names =
        variables::all().map(|variable| variable.name).filter(|name| variables::is_home(name));
    names.flat_map(|name| [(format!("${name}"), "~"), (format!("${{{name}}}"), "~")])
}

/// An action's input of flags: a JSON list, or words on lines that may be comments.
fn flag_words(line: &Text) -> Vec<Word> {
    if line.as_str().trim_start().starts_with('[') {
        let lists = json::parse(line).documents;
        return lists.iter().flat_map(Node::texts).cloned().map(Word::from).collect();
    }

    let mut code = line.text_of(0..0);
    for line in line.split('\n').iter().filter(|line| !line.as_str().trim().starts_with('#')) {
        code.push(line);
        code.push_str("\n");
    }
    split_words(&code)
}
