//! The terms in which a record says how an agent is configured. `docs/agents.md` names the versions
//! against which the tables were checked.

/// An agent's files, keys and flags, and what holds where none of them speaks.
pub struct Controls {
    /// Names its workloads.
    pub id: &'static str,
    /// Its settings in a project, weakest first.
    pub files: &'static [&'static str],
    /// How the paths end of its other settings, such as the user's and those of plugins. One
    /// that ends in `/` stands for the files in that folder.
    pub other_files: &'static [&'static str],
    /// Text that shows a file to be its settings, if the file's name ends as the first part says.
    pub signs: &'static [(&'static str, &'static str)],
    /// A later row overrules an earlier one.
    pub keys: &'static [Control],
    /// Likewise. One whose value is [`When::On`] takes none.
    pub flags: &'static [Control],
    pub actions: &'static [Action],
    /// The variable that turns its sandbox on.
    pub sandbox_switch: &'static str,
    pub is_sandboxed: bool,
    /// Whether it asks before it runs a command.
    pub asks: bool,
    /// Whether a command that fails in its sandbox is tried again outside.
    pub retries_outside: bool,
}

pub const NONE: Controls = Controls {
    id: "",
    files: &[],
    other_files: &[],
    signs: &[],
    keys: &[],
    flags: &[],
    actions: &[],
    sandbox_switch: "",
    is_sandboxed: false,
    asks: true,
    retries_outside: false,
};

/// One key, flag or input.
pub struct Control {
    /// Its spellings, with spaces between. In a key, dots lead down and `[]` is any child.
    pub names: &'static str,
    pub when: When,
    pub effect: Effect,
    /// The agent ignores it in a project's own files.
    pub is_user_only: bool,
}

pub const fn control(names: &'static str, when: When, effect: Effect) -> Control {
    Control { names, when, effect, is_user_only: false }
}

pub const fn user_only(names: &'static str, when: When, effect: Effect) -> Control {
    Control { names, when, effect, is_user_only: true }
}

/// The values for which a control has its effect.
#[derive(Clone, Copy)]
pub enum When {
    /// Each value that it has.
    Any,
    /// Anything but false.
    On,
    Is(&'static [&'static str]),
    /// A list of tools, or tools with commas between, that has one of these.
    Lists(&'static [&'static str]),
    /// Such a list that has none of them.
    Omits(&'static [&'static str]),
    /// A pattern for every use of one of these programs, as in `docker *`. `*` alone names none.
    Runs(&'static [&'static str]),
    /// Each key of a map whose value is one of these.
    KeysSetTo(&'static [&'static str]),
}

pub const OFF: When = When::Is(&["false"]);

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// It runs any command without asking.
    Unattended,
    /// It asks before each command.
    Asks,
    /// It has no shell, or only listed commands.
    NoShell,
    Sandbox,
    ReadOnlySandbox,
    NoSandbox,
    /// Both `Unattended` and `NoSandbox`.
    Bypass,
    /// Would be a bypass, but the agent takes no notice of it.
    Ignored,
    /// No command is tried again outside the sandbox.
    NoRetry,
    /// A command that can run any other is let out of the sandbox.
    Escapes,
    /// A path or socket that its sandbox opens.
    Writes,
    Reads,
    AllSockets,
    /// `source:target:mode`
    Binds,
    /// A folder that it treats as part of the project, with or without a sandbox.
    Workspace,
    /// A rule such as `Edit(~/notes/**)`.
    PathRule,
    /// A command line that the host runs.
    HostCommand,
    /// Something less than a finding that `diff` still counts. `{}` stands for the value.
    Allows(&'static str),
    /// Applies the table of that name in this section.
    Selects(&'static str),
    /// More flags, as one line or a JSON list.
    Flags,
    /// More settings, as JSON or as a file's path.
    Settings,
    /// One more setting, as `key=value`.
    Assignment,
}

/// A GitHub action that runs the agent.
pub struct Action {
    pub name: &'static str,
    /// An input that only it has, which also shows a fork or a wrapper of it. May be empty.
    pub own_input: &'static str,
    /// What the action does before any input applies.
    pub implies: &'static [Effect],
    pub inputs: &'static [Control],
    /// Inputs in which `*` lets anyone start it. Without any, the action checks nobody.
    pub actor_inputs: &'static [&'static str],
    /// Inputs whose secret it keeps from the agent.
    pub guarded_inputs: &'static [&'static str],
}

impl Effect {
    /// Whether it can hand the agent something, so that text which names it is worth reading.
    pub fn may_grant(self) -> bool {
        !matches!(
            self,
            Self::Asks | Self::NoShell | Self::Sandbox | Self::ReadOnlySandbox | Self::NoRetry
        )
    }
}
