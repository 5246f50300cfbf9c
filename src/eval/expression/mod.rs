//! Evaluates HCL and Jinja into the shared tree.
//!
//! A test that the files do not decide gives both of its branches, each under a condition. A test
//! that a variable's default decides is a switch: one [`Pass`] follows it and the other does not.

mod blocks;
mod functions;
pub mod terraform;
#[cfg(test)]
mod tests;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

pub use blocks::LABEL;
use values::{
    SET, UNDEFINED, UNNAMED, entries, excludes, is_empty, is_exact, shared_truth, string,
};
pub use values::{Values, to_json, under};

use crate::knowledge::secret_shapes::without_literals;
use crate::model::{Budget, Condition, Limit, Origin, Span, Text, Unknown};
use crate::repo::Repo;
use crate::syntax::expression::{Expr, For, Kind, Step};
use crate::syntax::{Entry, Node, Value};

pub const WORK: Limit = Limit::mebibytes("its values expand past", 256);
const MAX_DEPTH: usize = 500;
/// Past this many combinations of alternatives, each alternative is used once.
const MAX_COMBINATIONS: usize = 32;
/// How much of an expression a message quotes, in bytes.
const MAX_QUOTE: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// The files as they stand.
    Defaults,
    /// Both branches of each switch.
    Switches,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Hcl,
    Jinja,
}

/// The names that a module or a play defines.
pub trait Names {
    /// The value of `name`, and how many of the `steps` after it were part of the name.
    fn resolve(&self, scope: &Scope, name: &str, steps: &[Step]) -> Option<(Binding, usize)>;

    /// The folder from which the paths of files start.
    fn folder(&self) -> &str;
}

/// The value of a name.
#[derive(Clone)]
pub struct Binding {
    pub values: Rc<[Node]>,
    /// Whether it depends on a default, which whoever runs the code can change.
    pub is_default: bool,
}

impl From<Values> for Binding {
    fn from(values: Values) -> Self {
        Self { values: values.into(), is_default: false }
    }
}

/// Evaluates each name once.
#[derive(Default)]
pub struct Memo(RefCell<HashMap<String, Option<Binding>>>);

impl Memo {
    /// Nothing for a name that is defined in terms of itself.
    pub fn get(&self, name: &str, evaluate: impl FnOnce() -> Option<Binding>) -> Option<Binding> {
        if let Some(known) = self.0.borrow().get(name) {
            return known.clone();
        }
        self.0.borrow_mut().insert(name.to_owned(), None);
        let binding = evaluate();
        self.0.borrow_mut().insert(name.to_owned(), binding.clone());
        binding
    }
}

/// The state of one pass.
pub struct Evaluator<'a> {
    pub repo: &'a Repo,
    pub budget: &'a Budget,
    language: Language,
    pass: Pass,
    depth: Cell<usize>,
    /// Counts reads of defaults. If it grows during a test, the test is a switch.
    defaults_read: Cell<usize>,
    /// What could not be followed, and why.
    pub problems: RefCell<Vec<(Span, String)>>,
    /// Each branch that was met, and whether it was ever taken.
    pub branches: RefCell<HashMap<Span, bool>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(repo: &'a Repo, budget: &'a Budget, language: Language, pass: Pass) -> Self {
        Self {
            repo,
            budget,
            language,
            pass,
            depth: Cell::new(0),
            defaults_read: Cell::new(0),
            problems: RefCell::default(),
            branches: RefCell::default(),
        }
    }

    pub fn has_read_defaults(&self) -> bool {
        self.defaults_read.get() > 0
    }

    pub fn note_branch(&self, span: Span, is_taken: bool) {
        *self.branches.borrow_mut().entry(span).or_default() |= is_taken;
    }

    pub fn problem(&self, span: Span, message: String) {
        self.problems.borrow_mut().push((span, message));
    }

    /// That the test at `span` is as `state` says, such as "true".
    pub fn condition(&self, span: Span, state: &str) -> Condition {
        Condition { span, text: format!("`{}` is {state}", without_literals(&self.quote(span))) }
    }

    /// The source at `span`, on one line.
    fn quote(&self, span: Span) -> String {
        let source = self.repo.source(span.file);
        let written = source.text.get(span.range()).unwrap_or_default();
        let end = written.floor_char_boundary(MAX_QUOTE);
        let ellipsis = if end < written.len() { "…" } else { "" };
        written[..end].split_whitespace().collect::<Vec<_>>().join(" ") + ellipsis
    }

    /// An unknown that is shown as the language would interpolate `written`.
    pub fn unknown(&self, written: &str, why: Unknown, span: Span) -> Text {
        let shown = match self.language {
            Language::Hcl => format!("${{{written}}}"),
            Language::Jinja => format!("{{{{ {written} }}}}"),
        };
        Text::unknown(shown, why, span)
    }
}

/// Where an expression is evaluated: among `names`, and inside loops that bind further ones.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub evaluator: &'a Evaluator<'a>,
    names: &'a dyn Names,
    bound: Option<(&'a str, &'a Binding, &'a Scope<'a>)>,
}

/// One round of a loop.
pub struct Round {
    pub key: Binding,
    pub value: Binding,
    pub conditions: Vec<Condition>,
}

impl<'a> Scope<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>, names: &'a dyn Names) -> Self {
        Self { evaluator, names, bound: None }
    }

    pub fn with(&'a self, name: &'a str, binding: &'a Binding) -> Self {
        Self { bound: Some((name, binding, self)), ..*self }
    }

    pub fn eval(&self, expr: &Expr) -> Values {
        let evaluator = self.evaluator;
        let depth = evaluator.depth.get();
        if depth == MAX_DEPTH {
            let message = format!("This value nests deeper than the limit of {MAX_DEPTH} levels");
            evaluator.problem(expr.span, message);
        } else if !evaluator.budget.is_exhausted() {
            evaluator.depth.set(depth + 1);
            let values = self.eval_kind(expr);
            evaluator.depth.set(depth);
            evaluator.budget.charge(values.iter().map(Node::size).sum());
            if !values.is_empty() {
                return values;
            }
        }
        vec![self.unknown(expr)]
    }

    /// Evaluates, and notes whether a default was read on the way.
    pub fn bind(&self, evaluate: impl FnOnce() -> Values) -> Binding {
        let before = self.evaluator.defaults_read.get();
        let values = evaluate().into();
        Binding { values, is_default: self.evaluator.defaults_read.get() > before }
    }

    /// The default of the variable `name`. An empty one is a switch that takes any value.
    pub fn default_of(&self, name: &str, mut values: Values) -> Binding {
        if self.evaluator.pass == Pass::Switches {
            for value in values.iter_mut().filter(|value| is_empty(value)) {
                *value = self.evaluator.unknown(name, Unknown::Caller, value.origin().span).into();
            }
        }
        Binding { values: values.into(), is_default: true }
    }

    /// The outcome of a test, unless both outcomes are to be followed.
    pub fn decide(&self, test: &Expr) -> Option<bool> {
        let outcome = self.bind(|| self.eval(test));
        if outcome.is_default && self.evaluator.pass == Pass::Switches {
            return None;
        }
        shared_truth(&outcome.values)
    }

    /// The rounds of a loop. An unknown collection gives one round, with unknown members.
    pub fn rounds(&self, collection: &Expr) -> Vec<Round> {
        let Binding { values, is_default } = self.bind(|| self.eval(collection));
        let bind = |node: Node| Binding { values: Rc::new([node]), is_default };
        let round = |key: Node, value: &Node| Round {
            key: bind(key),
            value: bind(value.clone()),
            conditions: value.origin().conditions().to_vec(),
        };

        let mut rounds = Vec::new();
        for node in values.iter() {
            if node.unknown().is_some() {
                let filled =
                    under(node.clone(), &[self.evaluator.condition(collection.span, "not empty")]);
                rounds.push(round(filled.clone(), &Node { tag: None, ..filled }));
            }
            let is_set = node.tag.as_deref() == Some(SET);
            for (index, item) in node.items().iter().enumerate() {
                let position = Text::known(index.to_string(), item.origin().clone()).into();
                rounds.push(round(if is_set { item.clone() } else { position }, item));
            }
            for entry in node.entries() {
                rounds.push(round(string(entry.key.clone()), &entry.value));
            }
        }
        rounds
    }

    /// An empty result stands for an unknown one.
    fn eval_kind(&self, expr: &Expr) -> Values {
        let origin = Origin::from(expr.span);
        match &expr.kind {
            Kind::Literal(node) => vec![node.clone()],
            Kind::Name(_) => self.path(expr, expr, &[]),
            Kind::Path(base, steps) => self.path(expr, base, steps),
            Kind::List(items) => {
                let items = items.iter().flat_map(|item| self.eval(item)).collect();
                vec![Value::List(items, origin).into()]
            }
            Kind::Map(pairs) => {
                let pairs = pairs.iter().flat_map(|(key, value)| self.pair(key, value)).collect();
                vec![Value::Map(pairs, origin).into()]
            }
            Kind::Template(parts) => {
                let parts: Vec<Values> = parts.iter().map(|part| self.eval(part)).collect();
                self.joined(&parts, expr.span)
            }
            Kind::If(parts) => self.branches(&parts[0], [(&parts[1], true), (&parts[2], false)]),
            Kind::For(each) => vec![self.collect(each, origin)],
            Kind::Call(name, arguments) => self.call(name, arguments, expr),
            Kind::Unknown => Vec::new(),
        }
    }

    fn pair(&self, key: &Expr, value: &Expr) -> Vec<Entry> {
        let keys = self.eval(key);
        let keys = keys.iter().filter_map(Node::text);
        keys.flat_map(|key| entries(key, self.eval(value))).collect()
    }

    fn branches(&self, test: &Expr, branches: [(&Expr, bool); 2]) -> Values {
        let outcome = self.decide(test);
        let mut values = Vec::new();
        for (branch, needs) in branches {
            self.evaluator.note_branch(branch.span, outcome != Some(!needs));
            if outcome == Some(needs) {
                values.extend(self.eval(branch));
            } else if outcome.is_none() {
                let condition = [self.evaluator.condition(test.span, &needs.to_string())];
                values.extend(self.eval(branch).into_iter().map(|value| under(value, &condition)));
            }
        }
        values
    }

    fn collect(&self, each: &For, origin: Origin) -> Node {
        let (mut items, mut pairs) = (Vec::new(), Vec::new());
        for Round { key, value, mut conditions } in self.rounds(&each.collection) {
            let outer = self.with(each.key_name.as_deref().unwrap_or_default(), &key);
            let scope = outer.with(&each.value_name, &value);
            if let Some(filter) = &each.filter {
                match scope.decide(filter) {
                    Some(true) => {}
                    Some(false) => continue,
                    None => conditions.push(self.evaluator.condition(filter.span, "true")),
                }
            }

            match &each.key {
                Some(key) => pairs.extend(
                    scope
                        .pair(key, &each.value)
                        .into_iter()
                        .map(|entry| Entry { value: under(entry.value, &conditions), ..entry }),
                ),
                None => items.extend(
                    scope.eval(&each.value).into_iter().map(|item| under(item, &conditions)),
                ),
            }
        }
        if each.key.is_some() { Value::Map(pairs, origin) } else { Value::List(items, origin) }
            .into()
    }

    fn path(&self, whole: &Expr, base: &Expr, steps: &[Step]) -> Values {
        let Kind::Name(name) = &base.kind else {
            return self.follow(&self.eval(base), steps, whole);
        };
        let Some((binding, used)) = self.lookup(name, steps) else {
            // An inventory that is out of sight may define any of Ansible's variables.
            let is_open = self.evaluator.language == Language::Jinja;
            self.count_default(is_open);
            let is_undefined = is_open && self.evaluator.pass == Pass::Defaults;
            return vec![if is_undefined { self.undefined(whole) } else { self.unknown(whole) }];
        };
        self.count_default(binding.is_default);

        let mut values = self.follow(&binding.values, &steps[used..], whole);
        let note = format!("used here as `{}`", self.evaluator.quote(whole.span));
        for value in &mut values {
            if value.tag.as_deref() == Some(UNNAMED) {
                *value = under(self.unknown(whole), value.origin().conditions());
            }
            value.change_origins(&mut |origin| origin.add_step(whole.span, note.as_str()));
        }
        values
    }

    fn lookup(&self, name: &str, steps: &[Step]) -> Option<(Binding, usize)> {
        let mut scope = self;
        while let Some((bound, binding, outer)) = scope.bound {
            if bound == name {
                return Some((binding.clone(), 0));
            }
            scope = outer;
        }
        self.names.resolve(self, name, steps)
    }

    fn count_default(&self, is_default: bool) {
        let count = &self.evaluator.defaults_read;
        count.set(count.get() + usize::from(is_default));
    }

    fn follow(&self, values: &[Node], steps: &[Step], whole: &Expr) -> Values {
        let mut current: Vec<&Node> = values.iter().collect();
        // Alternatives that end early, since they are unknown or lack a key.
        let mut ended = Vec::new();

        for (index, step) in steps.iter().enumerate() {
            let Step::Key(key) = step else {
                let each = |node: &&Node| {
                    let items = values::into_items((*node).clone());
                    let items = self.follow(&items, &steps[index + 1..], whole);
                    Value::List(items, node.origin().clone()).into()
                };
                ended.extend(current.iter().map(each));
                return ended;
            };

            let keys = self.eval(key);
            let mut next = Vec::new();
            for node in current {
                let found = next.len();
                if self.evaluator.budget.spend(keys.len() * (1 + node.children().count())) {
                    keys.iter().for_each(|key| members(node, key, &mut next));
                }
                if next.len() == found {
                    let is_missing = node.unknown().is_none()
                        && node.entries().iter().all(|entry| entry.key.is_known());
                    let is_missing = is_missing || values::is_undefined(node);
                    let end = if is_missing { self.undefined(whole) } else { self.unknown(whole) };
                    ended.push(under(end, node.origin().conditions()));
                }
            }
            current = next;
        }

        let is_affordable = |node: &&Node| self.evaluator.budget.spend_with(|| node.size());
        ended.extend(current.into_iter().take_while(is_affordable).cloned());
        ended
    }

    /// Each string that the alternatives of `parts` can be joined into.
    fn joined(&self, parts: &[Values], span: Span) -> Values {
        let join = |parts: &[&Node]| {
            let mut text = Text::known("", span);
            parts.iter().for_each(|part| values::print(part, &mut text));
            // A script or a document holds many values, and a trail of all would mislead.
            if text.as_str().trim().contains('\n') {
                let mut origin = Origin::from(span);
                text.origin.conditions().iter().for_each(|known| origin.add_condition(known));
                return string(text.with_origin(origin));
            }

            for part in parts.iter().filter(|part| !span.contains(part.origin().span)) {
                text.origin.add_step(part.origin().span, "a part of it is set here");
            }
            string(text)
        };
        self.combinations(parts).iter().map(|parts| join(parts)).collect()
    }

    /// Ways to pick one alternative from each of `choices`. Every alternative is in one at least.
    fn combinations<'n>(&self, choices: &'n [Values]) -> Vec<Vec<&'n Node>> {
        let budget = self.evaluator.budget;
        let mut picks: Vec<Vec<&Node>> = vec![Vec::new()];
        for choice in choices {
            if let [only] = choice.as_slice() {
                if !budget.spend_with(|| picks.len() * only.size()) {
                    return Vec::new();
                }
                picks.iter_mut().for_each(|pick| pick.push(only));
                continue;
            }

            let is_small = picks.len() * choice.len() <= MAX_COMBINATIONS;
            let mut is_used = vec![false; choice.len()];
            let mut longer = Vec::new();
            for pick in &picks {
                let mut is_extended = false;
                for (node, is_used) in choice.iter().zip(&mut is_used) {
                    if !budget.spend_with(|| pick.iter().chain([&node]).map(|n| n.size()).sum()) {
                        return Vec::new();
                    }
                    let fits =
                        !pick.iter().any(|earlier| excludes(earlier.origin(), node.origin()));
                    if fits && (is_small || !is_extended || !*is_used) {
                        longer.push([pick.as_slice(), &[node]].concat());
                        is_extended = true;
                        *is_used = true;
                    }
                }
            }
            picks = longer;
        }
        picks
    }

    /// Only a reference is quoted, since any other expression may hold a secret.
    fn unknown(&self, expr: &Expr) -> Node {
        let base = if let Kind::Path(base, _) = &expr.kind { base } else { expr };
        let is_reference = matches!(base.kind, Kind::Name(_));
        let written = match &expr.kind {
            _ if is_reference => self.evaluator.quote(expr.span),
            Kind::Call(name, _) => format!("{name}(…)"),
            _ => "…".to_owned(),
        };

        let node = self.evaluator.unknown(&written, Unknown::Computed, expr.span).into();
        if is_reference { node } else { Node { tag: Some(UNNAMED.into()), ..node } }
    }

    fn undefined(&self, expr: &Expr) -> Node {
        Node { tag: Some(UNDEFINED.into()), ..self.unknown(expr) }
    }
}

/// Adds what `node` may hold under `key`. An unknown key may be any.
fn members<'n>(node: &'n Node, key: &Node, found: &mut Vec<&'n Node>) {
    let Some(key) = key.text().and_then(Text::value) else {
        return found.extend(node.children());
    };

    let before = found.len();
    let matching = node.entries().iter().filter(|entry| entry.key.as_str() == key);
    found.extend(matching.map(|entry| &entry.value));

    match key.parse::<usize>() {
        // A block is a list of one.
        Ok(0) if node.is_map() && found.len() == before => found.push(node),
        Ok(index) if is_exact(node) => found.extend(node.items().get(index)),
        Ok(_) => found.extend(node.items()),
        Err(_) => {}
    }
}
