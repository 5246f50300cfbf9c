//! The evaluator's state, its entry points and its limits.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::ast::{Function, Statement};
use super::control::{Jump, Landing};
use super::state::{self, ARGUMENTS, FOLDER, OUTPUT, Slot, State};
use super::value::PIECE_BYTES;
use super::{Field, Frame, Host, Value, parse, place, repository_path};
use crate::model::{Condition, Origin, Span, Text, Unknown, Written};

/// A step is a statement, or a piece of text that is copied.
pub const MAX_STEPS: usize = 5_000_000;
/// Statements, calls and scripts inside one another.
pub const MAX_NESTING: usize = 500;
/// Parsing a byte takes about as long as this many bytes of copying.
const PARSING_WEIGHT: usize = 16;

/// Whether a statement succeeded, if that is known.
pub(super) type Status = Option<bool>;

pub(super) struct Defined {
    pub function: Rc<Function>,
    /// The repository path of the file that holds it.
    pub file: Option<Rc<str>>,
    pub was_called: bool,
    /// The steps that its calls have taken, unless one has launched or left a variable changed.
    pub idle_steps: Option<usize>,
}

pub struct Shell<'a> {
    pub(super) host: &'a mut dyn Host,
    pub(super) state: State,
    /// The repository path of the folder in which it started.
    pub(super) start: &'a str,
    /// What `$0` names.
    pub(super) script: Option<Rc<str>>,
    /// The files whose statements are running, innermost last.
    pub(super) files: Vec<Rc<str>>,
    pub(super) libraries: HashMap<Rc<str>, Option<Rc<[Statement]>>>,
    pub(super) defined: Vec<Defined>,
    pub(super) functions: HashMap<String, usize>,
    pub(super) frames: Vec<Frame>,
    /// What the running functions' local variables hide.
    pub(super) hidden: Vec<(Rc<str>, Slot)>,
    pub(super) conditions: Vec<Condition>,
    pub(super) landings: Vec<Landing>,
    pub(super) input: Option<Value>,
    /// Whether anything reads what is printed.
    pub(super) is_captured: bool,
    /// After `return`, `exit` and their like, until they land.
    pub(super) has_jumped: bool,
    /// Where no test can be decided: in a loop that is followed once for all its rounds, or in a
    /// script that was filled in with defaults.
    pub(super) is_undecided: bool,
    pub(super) serial: usize,
    pub(super) latest: Span,
    pub(super) depth: usize,
    pub(super) spent: usize,
    has_refused: bool,
}

impl<'a> Shell<'a> {
    /// `folder` and `script` are repository paths. `origin` stands for the whole script.
    pub fn new(
        host: &'a mut dyn Host,
        folder: &'a str,
        script: Option<&str>,
        origin: &Origin,
    ) -> Self {
        let mut state =
            State::new(Value::from(Text::unknown("$@", Unknown::Caller, origin.clone())).split());
        state.set(FOLDER, repository_path(folder, origin));
        let script: Option<Rc<str>> = script.map(Rc::from);
        Self {
            host,
            state,
            start: folder,
            files: script.iter().cloned().collect(),
            script,
            libraries: HashMap::default(),
            defined: Vec::new(),
            functions: HashMap::default(),
            frames: Vec::new(),
            hidden: Vec::new(),
            conditions: Vec::new(),
            landings: Vec::new(),
            input: None,
            is_captured: false,
            has_jumped: false,
            is_undecided: false,
            serial: 0,
            latest: origin.span,
            depth: 0,
            spent: 0,
            has_refused: false,
        }
    }

    /// Sets a variable of the environment, which whoever starts the script may set otherwise.
    pub fn export(&mut self, name: &str, value: Value) {
        self.state.set(name, value.opened());
    }

    /// Has `run` drive the shell as if inside a function of this name, in a folder of its own.
    pub fn as_routine(&mut self, name: &Text, folder: &str, run: impl FnOnce(&mut Self)) {
        let mark = self.state.mark();
        self.latest = name.origin.span;
        self.state.set(FOLDER, repository_path(folder, &name.origin));
        self.frames.push(Frame { name: name.clone(), called_at: None });
        run(self);
        self.frames.pop();
        self.state.undo(mark);
    }

    /// Follows each reading of a script, then the functions that nothing has called, and the
    /// scripts that it has written.
    pub fn run_script(&mut self, script: &Value) {
        let serial = self.serial;
        self.is_undecided = script.is_open;
        for reading in script.texts() {
            let mark = self.state.mark();
            self.serial = serial;
            for statement in self.parse(&reading, script.readings() > 1) {
                self.statement(&statement);
                // What follows an `exit` is read too, so that a wrong guess hides nothing.
                self.has_jumped = false;
            }
            self.run_uncalled();
            self.run_written();
            self.state.undo(mark);
            self.functions.clear();
            self.defined.clear();
        }
        if script.is_cut {
            self.refuse(super::command::value_limit());
        }
    }

    /// Follows one command whose words are already expanded.
    pub fn run_words(&mut self, words: &Value) {
        self.run_external(words);
    }

    pub(super) fn parse(&mut self, script: &Field, is_built: bool) -> Vec<Statement> {
        if !self.spend(script.as_str().len() * PARSING_WEIGHT) {
            return Vec::new();
        }
        let (statements, faults) = parse::parse(script);
        for parse::Fault { cause, place, affected } in faults {
            let text = script.as_str();
            let start = text.floor_char_boundary(place.start.min(text.len().saturating_sub(1)));
            let span =
                script.origin_of(start..text.ceil_char_boundary(place.end.max(start + 1))).span;
            match affected {
                Some(range) => {
                    self.host.malformed(span, cause, text.get(range).unwrap_or(text), is_built)
                }
                None => self.host.refused(span, cause),
            }
        }
        statements
    }

    /// Counts the copying of `bytes` as work. False once there has been too much.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.spent += 1 + bytes / PIECE_BYTES;
        if self.spent > MAX_STEPS {
            self.refuse(format!("following it takes more than the limit of {MAX_STEPS} steps"));
        }
        self.spent <= MAX_STEPS
    }

    pub(super) fn refuse(&mut self, cause: String) {
        if !std::mem::replace(&mut self.has_refused, true) {
            self.host.refused(self.latest, cause);
        }
    }

    /// The repository path of the working folder. Outside the repository, the one it started in.
    pub(super) fn folder(&self) -> String {
        let folder = self.state.get(FOLDER).and_then(|folder| folder.text(0));
        let inside = folder
            .and_then(|folder| place::resolve(folder.value()?, ""))
            .filter(|path| !path.starts_with(".."));
        inside.unwrap_or_else(|| self.start.to_owned())
    }

    /// Runs `body` apart, so that only the files that it writes and what it prints get out.
    pub(super) fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Status) -> Status {
        let (mark, hidden) = (self.state.mark(), self.hidden.len());
        let status = self.land(Jump::Exit, body);
        self.hidden.truncate(hidden);
        for (name, slot) in self.state.undo(mark) {
            if &*name == OUTPUT || state::is_file_key(&name) {
                self.state.put(name, slot);
            }
        }
        status
    }

    /// Something that cannot be seen may have changed any variable.
    pub(super) fn doubt_variables(&mut self) {
        for (name, value) in self.state.named() {
            self.spend(if value.is_open { 0 } else { value.size() });
            if !value.is_open {
                self.state.set(&name, Value::clone(&value).opened());
            }
        }
    }

    /// Another script may call them with anything. Those that no other function names go first, so
    /// that the rest get real arguments.
    fn run_uncalled(&mut self) {
        if self.defined.iter().all(|defined| defined.was_called) {
            return;
        }
        self.doubt_variables();
        self.state.put(ARGUMENTS.into(), None);
        let calls = self.defined.iter().flat_map(|defined| &defined.function.calls);
        let named: HashSet<String> = calls.cloned().collect();
        for is_named in [false, true] {
            for index in 0..self.defined.len() {
                let defined = &self.defined[index];
                if !defined.was_called && named.contains(defined.function.name.as_str()) == is_named
                {
                    self.subshell(|shell| shell.call(index, None));
                }
            }
        }
    }
}
