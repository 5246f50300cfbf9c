//! The builtins that change variables, the working folder or the flow.

use super::control::Jump;
use super::evaluator::{Shell, Status};
use super::state::{ARGUMENTS, FOLDER, PREVIOUS_FOLDER, reference_key};
use super::{Field, Value, parameter, paths};
use crate::model::Text;
use crate::syntax::shell::ast::Command;

pub fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// The words after the program and its options.
pub fn operands(words: &[Field]) -> &[Field] {
    let is_option = |word: &&Field| word.as_str().starts_with('-') && word.as_str().len() > 1;
    words.get(1 + words.iter().skip(1).take_while(is_option).count()..).unwrap_or_default()
}

impl Shell<'_> {
    /// Runs a builtin and returns its status, or `None` if there is no builtin of this name.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        command: &Command,
        words: &Value,
    ) -> Option<Status> {
        match name {
            "true" | ":" | "false" => return Some(Some(name != "false")),
            "return" => self.jump(Jump::Return),
            "exit" => self.jump(Jump::Exit),
            "break" => self.jump(Jump::Break),
            "continue" => self.jump(Jump::Continue),
            "local" | "declare" | "typeset" | "export" | "readonly" => {
                self.declare(name, command, &words.words(0))
            }
            "unset" => {
                for name in operands(&words.words(0)) {
                    self.assign(name.as_str(), Value::default());
                }
            }
            "set" => self.set(words),
            "shift" => self.shift(words.words(0).get(1)),
            "read" | "mapfile" | "readarray" | "getopts" | "let" => {
                self.read(name, &words.words(0))
            }
            "cd" | "pushd" | "popd" => self.change_folder(words),
            "source" | "." => self.each_variant(words, |shell, words| {
                if let Some(name) = words.get(1) {
                    shell.source(name);
                }
            }),
            "eval" => self.each_variant(words, |shell, words| shell.eval(operands(words))),
            "trap" => self.each_variant(words, |shell, words| shell.trap(operands(words))),
            "alias" => self.each_variant(words, |shell, words| {
                operands(words).iter().for_each(|word| shell.alias(word))
            }),
            _ => return None,
        }

        Some(None)
    }

    fn each_variant(&mut self, words: &Value, mut run: impl FnMut(&mut Self, &[Field])) {
        let command_id = self.command_id;
        self.branch(&vec![None; words.variant_count()], |shell, variant| {
            shell.command_id = command_id;
            if shell.spend(words.size()) {
                run(shell, &words.words(variant));
            }
        });
        if words.is_truncated {
            self.system.truncated(self.current_span, super::value::limit_message());
        }
    }

    fn eval(&mut self, words: &[Field]) {
        let Some(script) = Field::join(words) else {
            return;
        };
        self.evaluate(&script);
        if script.value().is_none() {
            self.allow_for_unseen_code();
        }
    }

    /// A trap runs at some other time, so it is followed where it is set.
    fn trap(&mut self, words: &[Field]) {
        self.subshell(|shell| {
            shell.evaluate(words.first()?);
            None
        });
    }

    /// An alias is read as a function that passes its arguments on.
    fn alias(&mut self, definition: &Field) {
        let Some((name, body)) = definition.as_str().split_once('=') else {
            return;
        };

        let is_compound = [")", "}", ";", "&", " fi", " done", " esac"]
            .iter()
            .any(|end| body.trim_end().ends_with(end));
        let added = |text: &str| Field::from(Text::known(text, definition.span()));
        let parts = [
            definition.slice(0..name.len()),
            added("() {"),
            definition.slice(name.len() + 1..definition.as_str().len()),
            added(if is_compound { "\n}" } else { "\"$@\"\n}" }),
        ];
        if let Some(function) = Field::join(&parts) {
            self.evaluate(&function);
        }
    }

    fn declare(&mut self, builtin: &str, command: &Command, words: &[Field]) {
        let has_option = |letter: char| {
            words
                .iter()
                .any(|word| word.as_str().starts_with('-') && word.as_str().contains(letter))
        };

        let is_local = !self.frames.is_empty()
            && !matches!(builtin, "export" | "readonly")
            && !has_option('g');
        self.usage.has_unnamed_reads |= has_option('n') || has_option('p');
        if has_option('f') || has_option('F') || has_option('p') {
            return;
        }

        let mut declared: Vec<(String, Option<Value>)> = Vec::new();
        for word in operands(words) {
            let text = word.as_str();
            let equals = text.find('=');
            let name = &text[..equals.unwrap_or(text.len())];
            if is_name(name) {
                let value = equals.map(|at| Value::from(&word.slice(at + 1..text.len())));
                declared.push((name.to_owned(), value));
            } else {
                self.allow_for_unseen_code();
            }
        }

        let assigned = command
            .declared
            .iter()
            .map(|assignment| (assignment.name.to_string(), Some(self.assigned_value(assignment))));
        declared.extend(assigned);
        for (name, value) in declared {
            // An exported variable is read by every program.
            self.usage.note_read(&name);
            let name =
                if has_option('n') && builtin != "export" { reference_key(&name) } else { name };
            if is_local {
                self.shadow(&name);
            }
            let is_new = is_local
                || ((has_option('a') || has_option('A')) && self.state.get(&name).is_none());
            if let Some(value) = value.or_else(|| is_new.then(Value::default)) {
                self.assign(&name, value);
            }
        }
    }

    /// `set -- WORDS` replaces the arguments. Its options change nothing that is followed.
    fn set(&mut self, words: &Value) {
        let given = words.words(0);
        let exports_all = |word: &Field| {
            let word = word.as_str();
            word == "allexport"
                || (word.starts_with('-') && !word.starts_with("--") && word.contains('a'))
        };
        self.usage.has_unnamed_reads |= given.iter().any(exports_all);

        match given.get(1).map(Field::as_str) {
            Some("--") => self.replace_arguments(words, 2),
            Some(first) if !first.starts_with(['-', '+']) => self.replace_arguments(words, 1),
            _ => {}
        }
    }

    fn replace_arguments(&mut self, words: &Value, skipped: usize) {
        let arguments = self.operands(words, skipped);
        self.state.set(ARGUMENTS, arguments);
    }

    fn shift(&mut self, count: Option<&Field>) {
        let Some(arguments) = self.state.get(ARGUMENTS).cloned() else {
            return;
        };
        let count = count.map_or(Some(1), |count| count.as_str().parse().ok());
        self.spend(arguments.size() * arguments.variant_count());
        let shifted =
            arguments.map(|words| Value::list(parameter::after(&words, count.unwrap_or(0))));
        self.state.set(ARGUMENTS, if count.is_some() { shifted } else { shifted.uncertain() });
    }

    fn change_folder(&mut self, words: &Value) {
        let slot = |key: &str| self.state.get(key).map(|value| Value::clone(value));
        let current = slot(FOLDER).unwrap_or_default();
        let next = words.map(|words| match operands(&words).first() {
            Some(name) if name.as_str().is_empty() => current.clone(),
            Some(name) if name.as_str() != "-" => paths::absolute(name, &current),
            None if words.first().is_some_and(|builtin| builtin.as_str() == "cd") => {
                Text::known("~", self.current_span).into()
            }
            _ => slot(PREVIOUS_FOLDER).unwrap_or_else(|| current.clone()),
        });

        self.spend(next.size());
        self.state.set(PREVIOUS_FOLDER, current);
        self.state.set(FOLDER, next);
    }
}
