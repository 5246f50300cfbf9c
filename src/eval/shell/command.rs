//! What a command's first word calls: a function, a builtin, or a program of the host's.

use std::rc::Rc;

use super::ast::Command;
use super::control::Jump;
use super::evaluator::{MAX_STEPS, Shell, Status};
use super::state::ARGUMENTS;
use super::value::{MAX_READINGS, MAX_VALUE_BYTES};
use super::{Call, Child, Field, Frame, Value, pattern, place};
use crate::model::{Span, Text};

/// Up to here, every call is followed.
const GENEROUS_STEPS: usize = MAX_STEPS / 5;
/// What one function may then have taken without any effect, as those that log or build paths do.
const MAX_IDLE_STEPS: usize = 2000;

pub fn value_limit() -> String {
    format!(
        "a value is past the limit of {MAX_READINGS} alternatives or {} MiB",
        MAX_VALUE_BYTES >> 20
    )
}

impl Shell<'_> {
    pub(super) fn command(&mut self, command: &Command) -> Status {
        self.latest = command.span;
        let words = self.list(&command.words);
        let mut replaced = Vec::new();
        for assignment in &command.assignments {
            let (name, value) = (assignment.name.as_str(), self.assigned_value(assignment));
            replaced.push((name, self.state.get(name).cloned()));
            self.assign(name, value);
        }
        if command.words.is_empty() {
            return None;
        }
        self.latest = command.span;
        let status = self.run_readings(command, &words);
        // Assignments before a command last only as long as it does.
        replaced.into_iter().rev().for_each(|(name, slot)| self.state.put(name.into(), slot));
        status
    }

    /// Where the readings name different programs, each is a branch of its own.
    fn run_readings(&mut self, command: &Command, words: &Value) -> Status {
        if let Some(name) = command.words.first().and_then(super::ast::literal) {
            return self.run_named(name, command, words);
        }
        self.spend(words.size() * words.readings());
        let readings: Vec<Vec<Field>> =
            (0..words.readings()).map(|reading| words.words(reading)).collect();
        let name = |reading: &[Field]| reading.first().map_or("", Field::as_str).to_owned();
        let first = name(&readings[0]);
        if readings.iter().all(|reading| name(reading) == first) {
            return self
                .run_named(&first, command, words)
                .filter(|_| !words.is_open && !self.is_undecided);
        }
        let serial = self.serial;
        self.branch(&vec![None; readings.len()], |shell, index| {
            let mut reading = Value::list(&readings[index]);
            reading.take_flags(words);
            shell.serial = serial;
            shell.run_named(&name(&readings[index]), command, &reading);
        });
        None
    }

    fn run_named(&mut self, name: &str, command: &Command, words: &Value) -> Status {
        // A function that is already running is not entered again: either it wraps the program of
        // its name, or it recurses, which shows nothing new.
        let is_running = self.frames.iter().any(|frame| frame.name.as_str() == name);
        if let Some(index) = self.functions.get(name).copied().filter(|_| !is_running) {
            if self.spent < GENEROUS_STEPS
                || self.defined[index].idle_steps.is_none_or(|steps| steps < MAX_IDLE_STEPS)
            {
                let arguments = self.operands(words, 1);
                return self.call(index, Some((arguments, command.span)));
            }
            // It is taken for a program from here on, and read once more at the end for any arguments.
            self.defined[index].was_called = false;
        }
        if let Some(status) = self.builtin(name, command, words) {
            return status;
        }
        if !self.print_for(name, words) {
            self.run_external(words);
        }
        None
    }

    /// The words after the first `count`.
    pub(super) fn operands(&mut self, words: &Value, count: usize) -> Value {
        self.spend(words.size() * words.readings());
        words.map(|words| Value::list(words.get(count..).unwrap_or_default()))
    }

    /// Calls a function. Without a caller, its arguments are unknown.
    pub(super) fn call(&mut self, index: usize, caller: Option<(Value, Span)>) -> Status {
        let defined = &mut self.defined[index];
        defined.was_called = true;
        let (function, file) = (Rc::clone(&defined.function), defined.file.clone());
        let (hidden, files) = (self.hidden.len(), self.files.len());
        let (mark, spent, launches) = (self.state.mark(), self.spent, self.host.launch_steps());
        self.files.extend(file);
        self.hide(ARGUMENTS);
        let (arguments, called_at) = caller.unzip();
        self.state.put(ARGUMENTS.into(), arguments.map(Rc::new));
        self.frames.push(Frame { name: function.name.clone(), called_at });
        self.land(Jump::Return, |shell| shell.statement(&function.body));
        self.frames.pop();
        self.files.truncate(files);
        for (name, slot) in self.hidden.split_off(hidden).into_iter().rev() {
            self.state.put(name, slot);
        }
        let is_idle = |_: &usize| {
            launches == self.host.launch_steps() && !self.state.has_changed_variables(mark)
        };
        self.defined[index].idle_steps =
            self.defined[index].idle_steps.filter(is_idle).map(|steps| steps + self.spent - spent);
        None
    }

    /// Has a variable put back when the running function returns.
    pub(super) fn hide(&mut self, name: &str) {
        self.hidden.push((name.into(), self.state.get(name).cloned()));
    }

    pub(super) fn run_external(&mut self, words: &Value) {
        self.serial += 1;
        let folder = self.folder();
        let serial = self.serial;
        let (words, input) =
            (words.rendered(&folder), self.input.as_ref().map(|input| input.rendered(&folder)));
        let is_cut = words.is_cut || input.as_ref().is_some_and(|input| input.is_cut);
        let size = words.size() + input.as_ref().map_or(0, Value::size);
        for reading in 0..words.readings().max(input.as_ref().map_or(0, Value::readings)) {
            if !self.spend(size * 2) {
                return;
            }
            let input = input.as_ref().and_then(|input| input.text(reading));
            let call = Call {
                words: &words.words(reading),
                input: input.as_ref(),
                serial,
                folder: &folder,
                functions: &self.frames,
                conditions: &self.conditions,
                limit: is_cut.then(value_limit),
                state: &self.state,
            };
            let before = self.host.launch_steps();
            let child = self.host.run(&call);
            self.spent += self.host.launch_steps() - before;
            if let Some(child) = child {
                self.serial = serial;
                self.run_child(&child);
            }
        }
    }

    /// Follows the scripts that this one has written, which anything may start later.
    pub(super) fn run_written(&mut self) {
        for (name, content) in self.state.files() {
            self.spend(content.size() * content.readings());
            let serial = self.serial;
            for text in content.texts() {
                let Some(script) = self.host.written(&name, &text) else {
                    continue;
                };
                self.serial = serial;
                self.subshell(|shell| {
                    shell.forget_variables();
                    shell.state.put(ARGUMENTS.into(), None);
                    shell.evaluate(&script);
                    None
                });
            }
        }
    }

    fn forget_variables(&mut self) {
        for (name, _) in self.state.named() {
            self.spend(0);
            self.state.put(name, None);
        }
    }

    fn run_child(&mut self, child: &Child) {
        let input = std::mem::replace(&mut self.input, child.input.as_ref().map(Value::from));
        self.subshell(|shell| {
            if !child.inherits_variables {
                shell.forget_variables();
            }
            shell.state.set(ARGUMENTS, Value::list(&child.arguments));
            shell.evaluate(&child.script);
            None
        });
        self.input = input;
    }

    /// Follows text as statements of the current shell.
    pub(super) fn evaluate(&mut self, script: &Field) {
        let statements = self.parse(script, true);
        self.sequence(&statements);
    }

    /// `source FILE`. One that is not in the repository may have set anything.
    pub(super) fn source(&mut self, name: &Field) {
        let Some((path, statements)) = self.library(name) else {
            return self.doubt_variables();
        };
        if self.files.contains(&path) {
            return;
        }
        self.files.push(path);
        self.land(Jump::Return, |shell| {
            shell.sequence(&statements);
            // An early `return` guards against being read twice, and leaves nothing unset.
            shell.forget_arrivals();
            None
        });
        self.files.pop();
    }

    /// The scripts of the repository that a pattern such as `lib/*.sh` stands for, else the word itself.
    pub(super) fn matching_scripts(&mut self, word: Field) -> Vec<Field> {
        let parts = word.value().and_then(|written| written.rsplit_once('/'));
        let Some((folder, wanted)) =
            parts.filter(|(_, name)| name.contains('*') && name.ends_with("sh"))
        else {
            return vec![word];
        };
        let names = place::resolve(folder, &self.folder())
            .map(|folder| self.host.list(&folder))
            .unwrap_or_default();
        let path = |name: &String| {
            let mut path = word.slice(0..folder.len() + 1);
            path.push(Rc::new(Text::known(name.as_str(), word.span())).into());
            path
        };
        let found: Vec<Field> = names
            .iter()
            .filter(|name| pattern::matches(wanted, name) == Some(true))
            .map(path)
            .collect();
        if found.is_empty() { vec![word] } else { found }
    }

    /// Looks from the working folder, and then beside the file that is running. So does a path that
    /// starts with an unknown folder, which is mostly the one or the other.
    fn library(&mut self, name: &Field) -> Option<(Rc<str>, Rc<[super::ast::Statement]>)> {
        let text = name.to_text();
        let relative = if text.is_known() {
            text
        } else {
            text.split_once('/').filter(|(start, _)| start.is_wholly_unknown())?.1
        };
        let beside = self.files.last().map(|file| crate::model::path::parent(file).to_owned());
        for folder in [Some(self.folder()), beside].into_iter().flatten() {
            let path: Rc<str> = place::resolve(relative.value()?, &folder)?.into();
            if !self.libraries.contains_key(&path) {
                let statements =
                    self.host.source(&path).map(|text| self.parse(&text.into(), false).into());
                self.libraries.insert(Rc::clone(&path), statements);
            }
            if let Some(Some(statements)) = self.libraries.get(&path) {
                return Some((Rc::clone(&path), Rc::clone(statements)));
            }
        }
        None
    }
}
