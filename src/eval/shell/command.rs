//! Simple commands: what the first word calls, be it a function, a builtin or a program.

use std::rc::Rc;

use super::control::Jump;
use super::evaluator::{STEPS, Shell, Status};
use super::state::ARGUMENTS;
use super::{Call, Child, Field, Frame, Value, value};
use crate::model::Span;
use crate::syntax::shell::ast::{Command, literal};

/// Until this many steps are spent, every call of a function is evaluated.
const UNPRUNED_STEPS: usize = STEPS.amount() / 5;
/// After that, a function is skipped once it has spent this many steps without any effect, as
/// logging functions do.
const MAX_IDLE_STEPS: usize = 2000;

impl Shell<'_> {
    pub(super) fn command(&mut self, command: &Command) -> Status {
        self.current_span = command.span;
        let words = self.list(&command.words);

        let mut replaced = Vec::new();
        for assignment in &command.assignments {
            let name = assignment.name.as_str();
            let value = self.assigned_value(assignment);
            replaced.push((name, self.state.get(name).cloned()));
            self.assign(name, value);
            if command.words.is_empty() {
                self.usage.note_assignment(assignment, self.depth == 1);
            }
        }
        if command.words.is_empty() {
            return None;
        }

        self.current_span = command.span;
        let status = self.run_variants(command, &words);

        // Assignments before a command last only as long as it does.
        for (name, slot) in replaced.into_iter().rev() {
            self.state.put(name.into(), slot);
        }
        status
    }

    /// If the variants name different programs, each is a branch of its own.
    fn run_variants(&mut self, command: &Command, words: &Value) -> Status {
        if let Some(name) = command.words.first().and_then(literal) {
            return self.run_named(name, command, words);
        }

        self.spend(words.size() * words.variant_count());
        let variants: Vec<Vec<Field>> = words.variants().collect();
        let name = |variant: &[Field]| variant.first().map_or("", Field::as_str).to_owned();
        let first = name(&variants[0]);
        if variants.iter().all(|variant| name(variant) == first) {
            let status = self.run_named(&first, command, words);
            return if words.is_uncertain || self.tests_are_unknown { None } else { status };
        }

        let command_id = self.command_id;
        self.branch(&vec![None; variants.len()], |shell, index| {
            let mut variant = Value::list(&variants[index]);
            variant.inherit_flags(words);
            shell.command_id = command_id;
            shell.run_named(&name(&variants[index]), command, &variant);
        });
        None
    }

    fn run_named(&mut self, name: &str, command: &Command, words: &Value) -> Status {
        // A running function is not entered again: either it wraps the program of the same name,
        // or it recurses, which shows nothing new.
        if !self.is_running(name)
            && let Some(&index) = self.functions.get(name)
        {
            if !self.is_pruned(index) {
                let arguments = self.operands(words, 1);
                return self.call(index, Some((arguments, command.span)));
            }
            // Treat it as a program, and evaluate it once more at the end with unknown arguments.
            self.defined[index].was_called = false;
        }

        if let Some(status) = self.builtin(name, command, words) {
            return status;
        }
        if command.words.first().and_then(literal).is_none()
            && let Some(first) = words.words(0).first()
            && first.value().is_none()
        {
            self.call_by_unknown_name(first, words, command.span);
        }

        let only_prints = self.record_output(name, words);
        if !only_prints {
            self.run_external(words);
        }
        None
    }

    fn is_pruned(&self, function: usize) -> bool {
        self.budget.spent() >= UNPRUNED_STEPS
            && self.defined[function].idle_steps.is_some_and(|steps| steps >= MAX_IDLE_STEPS)
    }

    /// The words after the first `count`.
    pub(super) fn operands(&mut self, words: &Value, count: usize) -> Value {
        self.spend(words.size() * words.variant_count());
        words.map(|words| Value::list(words.get(count..).unwrap_or_default()))
    }

    /// Calls a function. Without a caller, its arguments are unknown.
    pub(super) fn call(&mut self, index: usize, caller: Option<(Value, Span)>) -> Status {
        self.defined[index].was_called = true;
        let function = Rc::clone(&self.defined[index].function);
        let outer_shadowed = self.shadowed.len();
        let outer_files = self.files.len();
        let checkpoint = self.state.checkpoint();
        let spent_before = self.budget.spent();
        let system_steps = self.system.steps();

        let (arguments, called_at) = caller.unzip();
        self.files.extend(self.defined[index].file.clone());
        self.shadow(ARGUMENTS);
        self.state.put(ARGUMENTS.into(), arguments.map(Rc::new));
        self.frames.push(Frame { name: function.name.clone(), called_at });
        self.catch(Jump::Return, |shell| shell.statement(&function.body));

        self.frames.pop();
        self.files.truncate(outer_files);
        for (name, slot) in self.shadowed.split_off(outer_shadowed).into_iter().rev() {
            self.state.put(name, slot);
        }

        if let Some(idle_steps) = self.defined[index].idle_steps {
            let had_effect =
                system_steps != self.system.steps() || self.state.has_changed_variables(checkpoint);
            let idle_steps = idle_steps + self.budget.spent() - spent_before;
            self.defined[index].idle_steps = if had_effect { None } else { Some(idle_steps) };
        }
        None
    }

    /// Has a variable restored when the running function returns.
    pub(super) fn shadow(&mut self, name: &str) {
        self.shadowed.push((name.into(), self.state.get(name).cloned()));
    }

    /// Shows each variant of a command to the system.
    pub(super) fn run_external(&mut self, words: &Value) {
        self.command_id += 1;
        let command_id = self.command_id;
        let folder = self.folder();
        let words = words.rendered(&folder);
        let input = self.input.as_ref().map(|input| input.rendered(&folder)).unwrap_or_default();
        let is_truncated = words.is_truncated || input.is_truncated;

        for variant in 0..words.variant_count().max(input.variant_count()) {
            if !self.spend((words.size() + input.size()) * 2) {
                return;
            }
            let input = input.text(variant);
            let call = Call {
                words: &words.words(variant),
                input: input.as_ref(),
                command_id,
                folder: &folder,
                functions: &self.frames,
                conditions: &self.conditions,
                limit: is_truncated.then(value::limit_message),
                state: &self.state,
            };

            let steps_before = self.system.steps();
            let child = self.system.run(&call);
            self.spend_steps(self.system.steps() - steps_before);
            if let Some(child) = child {
                self.command_id = command_id;
                self.run_child(&child);
            }
        }
    }

    /// Evaluates the scripts that this one has written, since anything may run them later.
    pub(super) fn run_written(&mut self) {
        for (name, content) in self.state.files() {
            self.spend(content.size() * content.variant_count());
            let command_id = self.command_id;
            for text in content.texts() {
                let Some(script) = self.system.written(&name, &text) else {
                    continue;
                };
                self.command_id = command_id;
                self.subshell(|shell| {
                    shell.unset_variables();
                    shell.state.put(ARGUMENTS.into(), None);
                    shell.evaluate(&script);
                    shell.run_uncalled();
                    None
                });
            }
        }
    }

    fn unset_variables(&mut self) {
        for (name, _) in self.state.named() {
            self.spend(0);
            self.state.put(name, None);
        }
    }

    fn run_child(&mut self, child: &Child) {
        let input = std::mem::replace(&mut self.input, child.input.as_ref().map(Value::from));
        self.subshell(|shell| {
            if !child.inherits_variables {
                shell.unset_variables();
            }
            shell.state.set(ARGUMENTS, Value::list(&child.arguments));
            shell.evaluate(&child.script);
            None
        });
        self.input = input;
    }

    /// Evaluates text as statements of the current shell.
    pub(super) fn evaluate(&mut self, script: &Field) {
        let statements = self.parse(script, true);
        self.sequence(&statements);
    }
}
