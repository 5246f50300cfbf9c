//! justfiles: recipes, with their parameters and the variables that `{{ … }}` refers to.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::recipe::{Recipe, Step, without_line_prefixes};
use crate::eval::expansion::{Expansions, from_environment, known, substitution, used};
use crate::eval::shell::{Value, repository_path};
use crate::model::{Text, Unknown, Written, path};
use crate::repo::Source;
use crate::syntax::condition;
use crate::syntax::just::{Block, Outline};
use crate::syntax::shell::unescaped;

const FOLDER_FUNCTIONS: [&str; 4] = ["justfile_dir", "invocation_dir", "source_dir", "module_dir"];

struct Justfile<'a> {
    /// The file being read.
    source: &'a Source,
    /// The folder of the file that imports the others.
    folder: &'a str,
    variables: HashMap<&'a str, (&'a Source, usize)>,
    parameters: HashMap<&'a str, Value>,
    expansions: Expansions,
    at: usize,
}

pub fn recipes(source: &Source, imports: &[Arc<Source>]) -> (Vec<Recipe>, Expansions) {
    // The importing file comes last, so that its definitions win.
    let mut outline = Outline::default();
    for imported in imports.iter().rev() {
        outline.add(imported);
    }
    outline.add(source);

    let mut justfile = Justfile {
        source,
        folder: path::parent(&source.path),
        variables: outline.variables,
        parameters: HashMap::new(),
        expansions: Expansions::default(),
        at: 0,
    };
    let mut environment = Vec::new();
    for (name, is_exported) in outline.exported {
        if (is_exported || outline.exports_all)
            && let Some(value) = justfile.variable(name)
        {
            environment.push((name.to_owned(), value));
        }
    }

    let recipes = outline.blocks.iter().map(|block| justfile.recipe(block, &environment)).collect();
    (recipes, justfile.expansions)
}

impl<'a> Justfile<'a> {
    fn recipe(&mut self, block: &Block<'a>, environment: &[(String, Value)]) -> Recipe {
        self.source = block.source;
        self.at = block.header;
        self.take("@");
        let name = self.name();
        let name = self.source.text_of(self.at - name.len()..self.at);
        let body = block
            .lines
            .first()
            .zip(block.lines.last())
            .map_or("", |(first, last)| &self.source.text[first.start..last.end]);
        let mut environment: Vec<_> =
            environment.iter().filter(|(name, _)| body.contains(name.as_str())).cloned().collect();
        self.parameters.clear();
        loop {
            // A variadic parameter is read like any other.
            if !self.take("*") {
                self.take("+");
            }
            let is_exported = self.take("$");
            let parameter = self.name();
            if parameter.is_empty() {
                break;
            }
            let given = Value::unknown(
                &self.source.text_of(self.at - parameter.len()..self.at),
                Unknown::Caller,
            );
            let value = if self.take("=") { Value::choice([self.term(), given]) } else { given };
            if is_exported {
                environment.push((parameter.to_owned(), value.clone()));
            }
            self.parameters.insert(parameter, value);
        }

        let interpreter = body.trim_start().strip_prefix("#!").and_then(|rest| rest.lines().next());
        let scripts = match interpreter {
            Some(line) if line.contains("sh") && !line.contains("pwsh") => {
                vec![self.script(&block.lines)]
            }
            Some(_) => Vec::new(),
            None => block
                .lines
                .iter()
                .map(|line| without_line_prefixes(&self.interpolated(line.clone())))
                .collect(),
        };

        Recipe {
            name,
            folder: self.folder.to_owned(),
            environment,
            steps: scripts.into_iter().map(Step::Script).collect(),
        }
    }

    /// The lines as one script, without the indentation of the first.
    fn script(&mut self, lines: &[Range<usize>]) -> Value {
        let text = &self.source.text;
        let indent = |line: &Range<usize>| {
            line.len() - text[line.clone()].trim_start_matches([' ', '\t']).len()
        };
        let margin = lines.first().map_or(0, indent);
        let mut script = Value::default();
        for line in lines {
            script.push(&self.interpolated(line.start + margin.min(indent(line))..line.end));
            script.push(&Text::known("\n", self.source.span(line.end..line.end)).into());
        }
        script
    }

    fn interpolated(&mut self, line: Range<usize>) -> Value {
        let text = &self.source.text;
        let (mut value, mut done) = (Value::default(), line.start);
        while let Some(start) = text[done..line.end].find("{{").map(|at| done + at) {
            if text[start..line.end].starts_with("{{{{") {
                value.push(&self.source.text_of(done..start + 2).into());
                done = start + 4;
                continue;
            }
            value.push(&self.source.text_of(done..start).into());
            self.at = start + 2;
            let inside = self.expression();
            let from = self.at.clamp(start + 2, line.end);
            done = text[from..line.end].find("}}").map_or(line.end, |at| from + at + 2);
            value.push(&used(&inside, &self.source.text_of(start..done)));
        }

        value.push(&self.source.text_of(done..line.end).into());
        value
    }

    /// Evaluates a variable's expression where it is written, then restores the position.
    fn variable(&mut self, name: &str) -> Option<Value> {
        let &(source, at) = self.variables.get(name)?;
        let outer_source = std::mem::replace(&mut self.source, source);
        let outer_at = std::mem::replace(&mut self.at, at);
        let value = self.expression();
        self.source = outer_source;
        self.at = outer_at;
        Some(value)
    }

    fn rest(&mut self) -> &'a str {
        let source = self.source;
        let rest = source.text[self.at..].trim_start();
        self.at = source.text.len() - rest.len();
        rest
    }

    fn take(&mut self, token: &str) -> bool {
        let before = self.at;
        let is_there = self.rest().starts_with(token);
        self.at = if is_there { self.at + token.len() } else { before };
        is_there
    }

    fn name(&mut self) -> &'a str {
        let rest = self.rest();
        let name = &rest[..rest
            .find(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '_' | '-'))
            .unwrap_or(rest.len())];
        self.at += name.len();
        name
    }

    fn expression(&mut self) -> Value {
        let mut value = self.term();
        loop {
            if self.take("/") {
                value.push(&self.source.text_of(self.at - 1..self.at).into());
            } else if !self.take("+") {
                return value;
            }
            value.push(&self.term());
        }
    }

    fn term(&mut self) -> Value {
        let rest = self.rest();
        let start = self.at;
        if !self.expansions.enter(self.source.span(start..start)) {
            return Value::default();
        }

        let quote = ["\"\"\"", "'''", "```", "\"", "'", "`"]
            .into_iter()
            .find(|quote| rest.starts_with(quote));
        let value = match quote {
            Some(quote) => self.string(quote),
            None if self.take("(") => self.enclosed(")"),
            None => self.named(start),
        };

        self.expansions.leave(value)
    }

    fn enclosed(&mut self, closing: &str) -> Value {
        let value = self.expression();
        self.take(closing);
        value
    }

    fn string(&mut self, quote: &str) -> Value {
        let (text, start) = (&self.source.text, self.at + quote.len());
        let is_escaped = |at: &usize| quote.starts_with('"') && text[..*at].ends_with('\\');
        let end = text[start..]
            .match_indices(quote)
            .map(|(at, _)| start + at)
            .find(|at| !is_escaped(at))
            .unwrap_or(text.len());
        self.at = (end + quote.len()).min(text.len());
        let content = self.source.text_of(start..end);
        match &quote[..1] {
            "`" => substitution(&content.clone().into(), &content),
            "\"" => unescaped(&content).into(),
            _ => content.into(),
        }
    }

    /// A variable, a call or a conditional.
    fn named(&mut self, start: usize) -> Value {
        let name = self.name();
        if name == "if" {
            return self.conditional();
        }

        if !self.source.text[self.at..].starts_with('(') {
            let value = self.parameters.get(name).cloned().or_else(|| self.variable(name));
            return value.unwrap_or_else(|| {
                Value::unknown(&self.source.text_of(start..self.at), Unknown::Computed)
            });
        }

        self.at += 1;
        let mut arguments = Vec::new();
        while !self.take(")") && (arguments.is_empty() || self.take(",")) {
            arguments.push(self.expression());
        }

        let written = self.source.text_of(start..self.at);
        let folder =
            if name.starts_with("source_") { path::parent(&self.source.path) } else { self.folder };
        match (name, arguments.as_slice()) {
            ("env" | "env_var_or_default", [_, default, ..])
                if default.constant().as_deref() != Some("") =>
            {
                default.clone()
            }
            ("env" | "env_var" | "env_var_or_default", [variable, ..]) => {
                from_environment(&variable.constant().unwrap_or_default(), &written, folder)
            }
            ("home_directory" | "home_dir", _) => known("~", &written),
            (
                "quote" | "trim" | "clean" | "absolute_path" | "canonicalize" | "require" | "which",
                [only],
            ) => only.clone(),
            _ if FOLDER_FUNCTIONS.iter().any(|function| name.starts_with(function)) => {
                repository_path(folder, &written.origin)
            }
            _ => Value::unknown(&written, Unknown::Computed),
        }
    }

    /// `if a == b { … } else { … }`, after the `if`.
    fn conditional(&mut self) -> Value {
        let start = self.at;
        self.expression();
        if ["==", "!=", "=~", "!~"].iter().any(|operator| self.take(operator)) {
            self.expression();
        }
        let test = self.source.text_of(start..self.at);
        self.take("{");
        let holds = self.enclosed("}").when(&condition(test.as_str(), "holds", &test.origin));
        self.take("else");
        let fails = if self.take("{") { self.enclosed("}") } else { self.term() };
        Value::choice([holds, fails.when(&condition(test.as_str(), "fails", &test.origin))])
    }
}
