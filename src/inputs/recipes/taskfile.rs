//! Taskfiles: the commands of each task, with the variables that its templates refer to.

use std::collections::HashMap;

use super::{Recipe, Step, add_recipes};
use crate::decode::engine::split_words;
use crate::decode::{Context, commands};
use crate::eval::expansion::{Expansions, from_environment, substitution, used};
use crate::eval::shell::{Value, repository_path, resolve};
use crate::inputs::{DocumentInput, Interest};
use crate::model::{Condition, Text, Unknown, Written, path};
use crate::repo::Source;
use crate::syntax::{Entry, Node, condition};

pub const DOCUMENT: DocumentInput = DocumentInput { interest, read };

const FOLDER_VARIABLES: [&str; 4] = ["ROOT_DIR", "TASKFILE_DIR", "TASK_DIR", "USER_WORKING_DIR"];

/// Included files have any name, and are known by their keys.
fn interest(file: &str, text: &str) -> Interest {
    let is_named = path::file_name(file).to_ascii_lowercase().starts_with("taskfile");
    let has_keys = || text.contains("\ntasks:") && text.contains(" cmds:");
    if !is_named && !has_keys() {
        return Interest::None;
    }
    if !commands::mentions_launch(text) {
        return Interest::filtered_out();
    }
    if is_named { Interest::Certain } else { Interest::Possible }
}

fn read(context: &mut Context, source: &Source, documents: &[Node]) {
    let Some((root, tasks)) =
        documents.first().and_then(|root| Some((root, root.get("tasks")?.entries())))
    else {
        return;
    };

    context.note_read("Taskfile", &source.path);
    let mut callers: HashMap<&str, Vec<Option<&Node>>> = HashMap::new();
    for call in
        tasks.iter().flat_map(|task| commands(&task.value).chain(task.value.items_at("deps")))
    {
        if let Some((name, variables)) = call.str_at("task").zip(call.get("vars")) {
            callers.entry(name).or_default().push(Some(variables));
        }
    }

    let mut templates = Templates {
        folder: path::parent(&source.path),
        scopes: Vec::new(),
        expansions: Expansions::default(),
    };

    let mut recipes = Vec::new();
    for task in tasks {
        for given in callers.get(task.key.as_str()).map_or(&[None][..], Vec::as_slice) {
            let scopes = [root.get("env"), root.get("vars"), *given, task.value.get("vars")];
            templates.scopes = scopes.into_iter().flatten().map(Node::entries).collect();
            recipes.push(templates.recipe(task, root));
        }
    }

    super::report_limit(context, templates.expansions);
    add_recipes(context, &recipes);
}

/// A task may be one command, a list of them, or a map that holds either.
fn commands(task: &Node) -> impl Iterator<Item = &Node> {
    std::iter::once(task).chain(task.items()).chain(task.items_at("cmds"))
}

struct Templates<'a> {
    folder: &'a str,
    /// The definitions in sight, the strongest last.
    scopes: Vec<&'a [Entry]>,
    expansions: Expansions,
}

impl<'a> Templates<'a> {
    fn recipe(&mut self, task: &Entry, root: &Node) -> Recipe {
        let lines = commands(&task.value).filter_map(|command| {
            command.text().or_else(|| command.text_at("cmd")).or_else(|| command.text_at("defer"))
        });

        let lines: Vec<&Text> = lines.collect();
        let variables = [root, &task.value]
            .into_iter()
            .filter_map(|holder| holder.get("env"))
            .flat_map(Node::entries);
        let variables = variables.filter(|variable| {
            lines.iter().any(|line| line.as_str().contains(variable.key.as_str()))
        });

        let environment = variables
            .filter_map(|variable| {
                Some((variable.key.to_string(), self.render(variable.value.text()?)))
            })
            .collect();
        let chosen = task
            .value
            .text_at("dir")
            .and_then(|folder| resolve(&self.render(folder).constant()?, self.folder));
        let steps = lines.into_iter().map(|line| Step::Script(self.render(line))).collect();
        Recipe {
            name: task.key.clone(),
            folder: chosen.unwrap_or_else(|| self.folder.to_owned()),
            environment,
            steps,
        }
    }

    /// Every side of an `if` is kept, under its condition.
    fn render(&mut self, template: &Text) -> Value {
        let raw = template.as_str();
        let (mut value, mut done) = (Value::default(), 0);
        let mut open: Vec<(Value, Vec<Value>, Condition)> = Vec::new();
        while let Some((start, end)) = raw[done..]
            .find("{{")
            .and_then(|at| Some((done + at, done + at + 4 + raw[done + at + 2..].find("}}")?)))
        {
            value.push(&template.text_of(done..start).into());
            done = end;
            let written = template.text_of(start..end);
            let action = raw[start + 2..end - 2].trim_matches(['-', ' ', '\t', '\n']);
            match action.split_whitespace().next().unwrap_or_default() {
                "if" | "with" | "range" if self.expansions.enter(written.origin.span) => {
                    open.push((
                        std::mem::take(&mut value),
                        Vec::new(),
                        condition(action, "holds", &written.origin),
                    ));
                }
                keyword @ ("else" | "end")
                    if let Some((mut before, mut sides, current)) = open.pop() =>
                {
                    sides.push(std::mem::take(&mut value).when(&current));
                    if keyword == "else" {
                        open.push((
                            before,
                            sides,
                            Condition {
                                text: current.text.replace("` holds", "` fails"),
                                ..current
                            },
                        ));
                    } else {
                        sides.extend((sides.len() == 1).then(Value::default));
                        before.push(&self.expansions.leave(Value::choice(sides)));
                        value = before;
                    }
                }
                _ => value.push(&self.action(&written)),
            }
        }

        value.push(&template.text_of(done..raw.len()).into());
        open.into_iter().rev().fold(value, |inner, (mut before, ..)| {
            before.push(&self.expansions.leave(inner));
            before
        })
    }

    /// A variable or a string, perhaps with `default`. Anything else is unknown.
    fn action(&mut self, written: &Text) -> Value {
        let words = split_words(&written.text_of(2..written.len() - 2));
        let words: Vec<&Text> = words
            .iter()
            .map(|word| word.text())
            .filter(|word| !["-", "|", "quote", "q", "shellQuote", "trim"].contains(&word.as_str()))
            .collect();
        let (subject, default) = match words.as_slice() {
            [only] => (*only, None),
            [subject, keyword, default] | [keyword, default, subject]
                if keyword.as_str() == "default" =>
            {
                (*subject, Some(*default))
            }
            _ => return Value::unknown(written, Unknown::Computed),
        };

        let mut operand = |word: &Text| match word.as_str().strip_prefix('.') {
            Some(name) if name.starts_with(char::is_alphabetic) => self.variable(name, written),
            _ => (word.origin.span.range().len() > word.len()).then(|| word.clone().into()),
        };

        let value =
            operand(subject).or_else(|| operand(default.filter(|default| !default.is_empty())?));
        match (value, subject.as_str().strip_prefix('.')) {
            (Some(value), _) => used(&value, written),
            (None, Some(name)) => from_environment(name, written, self.folder),
            (None, None) => Value::unknown(written, Unknown::Computed),
        }
    }

    /// A definition sees only those before it.
    fn variable(&mut self, name: &str, written: &Text) -> Option<Value> {
        if FOLDER_VARIABLES.contains(&name) {
            return Some(repository_path(self.folder, &written.origin));
        }
        if name == "CLI_ARGS" {
            return Some(Value::unknown(written, Unknown::Caller));
        }

        let position = |(level, scope): (usize, &&[Entry])| {
            Some((level, scope.iter().rposition(|entry| entry.key.as_str() == name)?))
        };

        let (level, index) = self.scopes.iter().enumerate().rev().find_map(position)?;
        let (all, scope) = (self.scopes.clone(), self.scopes[level]);
        if !self.expansions.enter(written.origin.span) {
            return None;
        }

        self.scopes.truncate(level);
        self.scopes.push(&scope[..index]);
        let definition = &scope[index].value;
        let value = match (definition.text(), definition.text_at("sh")) {
            (Some(text), _) => self.render(&text.trim()),
            (_, Some(command)) => substitution(&self.render(&command.trim()), command),
            _ => Value::unknown(written, Unknown::Computed),
        };

        self.scopes = all;
        Some(self.expansions.leave(value))
    }
}
