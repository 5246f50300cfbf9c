//! What a step inherits: its job, working folder, variables and conditions.

use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::agents::Runner;
use crate::eval::github_expression::Contexts;
use crate::knowledge::secret_shapes::without_literals;
use crate::knowledge::variables::{self, Place, Setter};
use crate::model::{Budget, Condition, Limit, Origin, Text, Unknown, path};
use crate::syntax::Node;
use crate::syntax::placeholders::substitute_matches;

/// What variables, templates and reused steps may expand to in one pipeline.
const EXPANSION: Limit = Limit::mebibytes("its variables and templates expand past", 64);
/// What a copy costs besides its text.
const OVERHEAD_BYTES: usize = 64;

/// Jenkins' name for the checkout. Outside a pipeline, it may mean anything.
const JENKINS_CHECKOUT: &str = "WORKSPACE";

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$|\$([A-Za-z_][A-Za-z0-9_]*)|\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
        .expect("a valid pattern")
});

#[derive(Clone)]
pub struct Scope {
    pub job: String,
    /// The repository path of the working folder.
    pub folder: String,
    checkout: String,
    /// A name repeats where it has alternatives, of which the first is the default.
    pub variables: Vec<(String, Text)>,
    pub conditions: Vec<Condition>,
    pub runner: Runner,
    /// Shared by every scope of a pipeline.
    pub budget: Rc<Budget>,
}

impl Scope {
    pub fn new(checkout: &str) -> Self {
        Self {
            job: String::new(),
            folder: checkout.to_owned(),
            checkout: checkout.to_owned(),
            variables: Vec::new(),
            conditions: Vec::new(),
            runner: Runner::default(),
            budget: Rc::new(Budget::new(EXPANSION)),
        }
    }

    /// A copy to which a job or step adds its own settings.
    pub fn nested(&self) -> Self {
        let size: usize = self.variables.iter().map(|(_, value)| cost(value)).sum();
        if self.is_exhausted() || !self.spend(size + OVERHEAD_BYTES) {
            return Self { budget: Rc::clone(&self.budget), ..Self::new(&self.checkout) };
        }
        self.clone()
    }

    pub fn for_job(&self, job: &str) -> Self {
        Self { job: job.to_owned(), ..self.nested() }
    }

    /// False once the pipeline has expanded past its limit.
    pub fn spend(&self, bytes: usize) -> bool {
        self.budget.spend(bytes)
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget.is_exhausted()
    }

    /// A copy of `node`, if the limit leaves room for one.
    pub fn copy(&self, node: &Node) -> Option<Node> {
        self.budget.spend_with(|| node.size()).then(|| node.clone())
    }

    pub fn variable(&self, name: &str, reference: &Origin) -> Option<Text> {
        if !self.spend(self.variables.len()) {
            return None;
        }
        match self.variables.iter().find(|(known, _)| known == name) {
            Some((_, value)) => self.spend(cost(value)).then(|| value.clone()),
            None if variables::is_home(name) => {
                Some(Text::known(Place::Home.path(), reference.clone()))
            }
            None => {
                checkout_variables().any(|known| known == name).then(|| self.workspace(reference))
            }
        }
    }

    pub fn set(&mut self, name: &str, value: Text) {
        if self.spend(self.variables.len()) {
            self.variables.retain(|(known, _)| known != name);
            self.variables.push((name.to_owned(), value));
        }
    }

    /// Adds a value that the variable may have instead of its others.
    pub fn add_alternative(&mut self, name: &str, value: Text) {
        if self.spend(cost(&value)) {
            self.variables.push((name.to_owned(), value));
        }
    }

    /// Adds each of `variables` as an alternative. A list gives one for each item.
    pub fn add_alternatives(&mut self, variables: &Node, condition: Option<&Condition>) {
        for entry in variables.entries() {
            let values = entry.value.get("value").unwrap_or(&entry.value);
            for value in values.texts() {
                let mut value = self.expand(value);
                if let Some(condition) = condition {
                    value.origin.add_condition(condition);
                }
                self.add_alternative(entry.key.as_str(), value);
            }
        }
    }

    /// Sets variables from a map, or from a list of maps, `NAME=value` strings or `name` and
    /// `value` pairs. Each value passes through `resolve`, which sees those before it.
    pub fn set_all(&mut self, variables: Option<&Node>, resolve: &dyn Fn(&Self, &Text) -> Text) {
        let Some(variables) = variables else { return };
        for entry in variables.entries() {
            if let Some(value) = entry.text().or_else(|| entry.value.entry("value")?.text()) {
                self.set(entry.key.as_str(), resolve(self, &value));
            }
            // GitLab offers these to whoever starts the pipeline.
            for option in entry.value.items_at("options").filter_map(Node::text) {
                self.add_alternative(entry.key.as_str(), resolve(self, option));
            }
        }
        for item in variables.items() {
            let pair = item
                .text_at("name")
                .cloned()
                .zip(item.entry("value").and_then(|value| value.text()));
            match pair.or_else(|| item.text()?.split_once('=')) {
                Some((name, value)) => self.set(name.as_str(), resolve(self, &value)),
                None if item.get("group").or_else(|| item.get("template")).is_some() => {}
                None => self.set_all(Some(item), resolve),
            }
        }
    }

    /// Replaces `$NAME` and `${NAME}`, as a CI server does before any shell sees the text.
    pub fn expand(&self, text: &Text) -> Text {
        if !text.as_str().contains('$') {
            return text.clone();
        }
        substitute_matches(text, &VARIABLE, |written, captures| {
            let name = captures.get(1).or_else(|| captures.get(2)).map(|name| name.as_str());
            match name {
                None => Text::known("$", written.origin),
                Some("PWD") => Text::known(".", written.origin),
                Some(name) => self
                    .variable(name, &written.origin)
                    .unwrap_or_else(|| from_environment(&written)),
            }
        })
    }

    pub fn expanded(&self, node: &Node) -> Node {
        let mut node = node.clone();
        node.change_texts(&mut |text| self.expand(text));
        node
    }

    /// The checkout, as a path from the working folder.
    pub fn workspace(&self, reference: &Origin) -> Text {
        let below = self.folder.strip_prefix(&self.checkout).unwrap_or_default();
        let climb = vec![".."; below.split('/').filter(|name| !name.is_empty()).count()].join("/");
        Text::known(if climb.is_empty() { "." } else { &climb }, reference.clone())
    }

    /// The variables that `script` starts with: those that are set, and the system's own that it
    /// names.
    pub fn variables_for(&self, script: &Text) -> Vec<(String, Text)> {
        let named = checkout_variables().filter(|name| script.as_str().contains(name));
        let predefined = named.map(|name| (name.to_owned(), self.workspace(&script.origin)));
        predefined.chain(self.nested().variables).collect()
    }

    /// Moves to a folder given from the checkout, if it is known to lie inside.
    pub fn work_in(&mut self, folder: &Text) {
        let joined = folder.value().map(|folder| path::join(&self.checkout, folder));
        let is_inside =
            |joined: &String| !joined.starts_with(['/', '~']) && !joined.starts_with("..");
        self.folder = joined.filter(is_inside).unwrap_or_else(|| self.checkout.clone());
    }

    pub fn only_if(&mut self, test: Option<&Text>) {
        self.conditions.extend(test.map(condition_of));
    }
}

impl Contexts for Scope {
    fn env(&self, name: &str, reference: &Origin) -> Vec<Text> {
        let values = self.variables.iter().filter(|(known, _)| known == name);
        let others = values.skip(1).map(|(_, value)| value);
        let others = others.filter(|value| self.spend(cost(value))).cloned();
        self.variable(name, reference).into_iter().chain(others).collect()
    }

    fn workspace(&self, reference: &Origin) -> Text {
        self.workspace(reference)
    }

    fn budget(&self) -> &Budget {
        &self.budget
    }
}

/// A reference to something that only the CI server holds.
pub fn from_environment(written: &Text) -> Text {
    Text::unknown(written.as_str(), Unknown::Environment, written.origin.clone())
}

/// For [`Scope::set_all`], where a system takes values as they are written.
pub fn verbatim(_: &Scope, value: &Text) -> Text {
    value.clone()
}

fn cost(value: &Text) -> usize {
    value.len() + value.parts().count().max(1) * OVERHEAD_BYTES
}

fn checkout_variables() -> impl Iterator<Item = &'static str> {
    variables::set_by(Setter::Ci).map(|variable| variable.name).chain([JENKINS_CHECKOUT])
}

/// The condition that the expression `test` holds.
pub fn condition_of(test: &Text) -> Condition {
    let bare = test.as_str().trim().trim_start_matches("${{").trim_end_matches("}}");
    let line = bare.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = format!("`{}` holds", without_literals(&line));
    Condition { span: test.origin.span, text }
}
