//! The names of a Terraform module: variables, locals, resources and the modules that it calls.
//! A Nomad job has the first two.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::values::{entries, is_empty, spread, string, under};
use super::{Binding, Evaluator, Memo, Names, Scope, Values};
use crate::model::{Condition, Span, Text, Unknown, path};
use crate::syntax::expression::hcl::{Block, Body};
use crate::syntax::expression::{Expr, Kind, Step};
use crate::syntax::{Entry, Node, Value};

const MAX_MODULE_DEPTH: usize = 16;
/// In bytes of the budget, so that modules which call each other many times run out of it.
const CALL_COST: usize = 16 << 10;
/// A type, an attribute that its provider computes, and the argument that it follows from.
const COMPUTED: [(&str, &str, &str); 6] = [
    ("docker_image", "image_id", "name"),
    ("docker_image", "latest", "name"),
    ("docker_network", "id", "name"),
    ("docker_volume", "id", "name"),
    ("docker_container", "id", "name"),
    ("coder_parameter", "value", "default"),
];

/// The parsed files of one module.
#[derive(Default)]
pub struct Config {
    pub folder: String,
    pub blocks: Vec<Block>,
    /// Positions in `blocks`, by the address that expressions use, such as `var.image`.
    addresses: HashMap<String, usize>,
    locals: HashMap<String, Expr>,
}

impl Config {
    pub fn new(folder: &str, files: impl IntoIterator<Item = Body>) -> Self {
        let mut config = Self { folder: folder.to_owned(), ..Self::default() };
        for block in files.into_iter().flat_map(|file| file.blocks) {
            if let "locals" | "variables" = block.kind.as_str() {
                let prefix = if block.kind.as_str() == "locals" { "local" } else { "var" };
                for (name, value) in block.body.attributes {
                    config.locals.insert(format!("{prefix}.{name}"), value);
                }
            } else if let Some(&earlier) = config.addresses.get(&address(&block)) {
                override_body(&mut config.blocks[earlier].body, block.body);
            } else {
                config.addresses.insert(address(&block), config.blocks.len());
                config.blocks.push(block);
            }
        }
        config
    }

    fn block(&self, address: &str) -> Option<&Block> {
        self.addresses.get(address).map(|index| &self.blocks[*index])
    }
}

pub fn address(block: &Block) -> String {
    let prefix = match block.kind.as_str() {
        "resource" => None,
        "variable" => Some("var"),
        other => Some(other),
    };
    prefix.into_iter().chain(block.labels.iter().map(Text::as_str)).collect::<Vec<_>>().join(".")
}

/// A block that is written twice is in an override file, which replaces what it names.
fn override_body(body: &mut Body, later: Body) {
    body.attributes.retain(|(name, _)| later.attribute(name.as_str()).is_none());
    body.blocks.retain(|block| later.blocks_of(block.kind.as_str()).next().is_none());
    body.attributes.extend(later.attributes);
    body.blocks.extend(later.blocks);
}

/// Gives the module in a folder, if there is one.
pub type Loader<'a> = &'a dyn Fn(&str) -> Option<Rc<Config>>;

/// A module with the values that one caller gives it.
pub struct Module<'a> {
    pub config: Rc<Config>,
    /// What leads the addresses of its resources, such as `module.app.`.
    pub prefix: String,
    /// The folder of the root module, in which Terraform runs.
    root: &'a str,
    /// `path.module`, which starts from the root.
    path: String,
    depth: usize,
    load: Loader<'a>,
    arguments: HashMap<String, Binding>,
    memo: Memo,
    calls: RefCell<HashMap<String, Rc<[Call<'a>]>>>,
}

/// One instance of a module that another calls.
pub struct Call<'a> {
    pub module: Module<'a>,
    pub conditions: Vec<Condition>,
}

impl<'a> Module<'a> {
    /// `arguments` are the values of `.tfvars` files.
    pub fn root(
        config: &'a Rc<Config>,
        arguments: HashMap<String, Binding>,
        load: Loader<'a>,
    ) -> Self {
        Self {
            config: Rc::clone(config),
            prefix: String::new(),
            root: &config.folder,
            path: ".".to_owned(),
            depth: 0,
            load,
            arguments,
            memo: Memo::default(),
            calls: RefCell::default(),
        }
    }

    /// The instances that a `module` block makes. A remote module has none.
    pub fn calls(&self, evaluator: &Evaluator, block: &Block) -> Rc<[Call<'a>]> {
        let address = address(block);
        if let Some(known) = self.calls.borrow().get(&address) {
            return Rc::clone(known);
        }
        self.calls.borrow_mut().insert(address.clone(), Rc::new([]));

        let source = block.body.attribute("source").and_then(Expr::as_str).unwrap_or_default();
        if !source.starts_with("./") && !source.starts_with("../") {
            return Rc::new([]);
        }
        if self.depth == MAX_MODULE_DEPTH {
            let message = format!("Modules nest deeper than the limit of {MAX_MODULE_DEPTH} here");
            evaluator.problem(block.kind.origin.span, message);
            return Rc::new([]);
        }
        let Some(config) = (self.load)(&path::join(&self.config.folder, source)) else {
            let message = format!("The module `{source}` is not in the repository");
            evaluator.problem(block.kind.origin.span, message);
            return Rc::new([]);
        };

        let mut calls = Vec::new();
        Scope::new(evaluator, self).repeat(block, "each", &mut |scope, conditions| {
            if !evaluator.budget.spend(CALL_COST) {
                return;
            }
            let argument =
                |(name, value): &(Text, Expr)| (name.to_string(), scope.bind(|| scope.eval(value)));
            let module = Self {
                config: Rc::clone(&config),
                prefix: format!("{}{address}.", self.prefix),
                root: self.root,
                path: format!("./{}", path::join(&self.path, source)),
                depth: self.depth + 1,
                load: self.load,
                arguments: block.body.attributes.iter().map(argument).collect(),
                memo: Memo::default(),
                calls: RefCell::default(),
            };
            calls.push(Call { module, conditions: conditions.to_vec() });
        });

        let calls: Rc<[Call]> = calls.into();
        self.calls.borrow_mut().insert(address, Rc::clone(&calls));
        calls
    }

    fn variable(&self, scope: &Scope, name: &str, block: &Block) -> Binding {
        let address = format!("var.{name}");
        let is_set = |flag: &str| block.body.attribute(flag).and_then(Expr::as_str);
        let typed = |mut values: Values| {
            if let Some(kind) = block.body.attribute("type") {
                values.iter_mut().for_each(|value| fill_optional(scope, kind, value));
            }
            values
        };

        if let Some(given) = self.arguments.get(name)
            && !(is_set("nullable") == Some("false") && given.values.iter().all(Node::is_null))
        {
            return Binding { values: typed(given.values.to_vec()).into(), ..*given };
        }

        let default = block.body.attribute("default").map(|default| typed(scope.eval(default)));
        match default {
            // An empty secret is one that the user is expected to give.
            Some(values) if is_set("sensitive") != Some("true") || !values.iter().all(is_empty) => {
                scope.default_of(&address, values)
            }
            _ => {
                let span = block.labels.last().map_or(block.span, |label| label.origin.span);
                vec![scope.evaluator.unknown(&address, Unknown::Caller, span).into()].into()
            }
        }
    }

    fn output(&self, evaluator: &Evaluator, call: &Block, name: &str) -> Values {
        let mut values = Vec::new();
        for Call { module, conditions } in self.calls(evaluator, call).iter() {
            let output = module.config.block(&format!("output.{name}"));
            if let Some(value) = output.and_then(|output| output.body.attribute("value")) {
                let given = Scope::new(evaluator, module).eval(value);
                values.extend(given.into_iter().map(|value| under(value, conditions)));
            }
        }
        values
    }

    /// An attribute of a resource or a data source, as far as its arguments show it.
    fn attribute(scope: &Scope, block: &Block, name: &str) -> Values {
        let kind = block.labels.first().map_or("", Text::as_str);
        let computed =
            COMPUTED.iter().find(|(own, attribute, _)| (*own, *attribute) == (kind, name));
        let name = computed.map_or(name, |(.., argument)| argument);

        let mut values = Vec::new();
        scope.repeat(block, "each", &mut |scope, _| {
            let argument = |name: &str| block.body.attribute(name);
            if let ("template_file", "rendered", Some(template)) =
                (kind, name, argument("template"))
            {
                let nothing = Expr { kind: Kind::Map(Vec::new()), span: template.span };
                let arguments = [template.clone(), argument("vars").cloned().unwrap_or(nothing)];
                values.extend(scope.call("templatestring", &arguments, template));
            }
            values.extend(argument(name).into_iter().flat_map(|value| scope.eval(value)));
            for nested in block.body.blocks_of(name) {
                let mut map = scope.block(nested);
                if let Value::Map(entries, _) = &mut map.value {
                    // The provider adds attributes of its own.
                    entries.push(spread(scope.evaluator.unknown(
                        name,
                        Unknown::Computed,
                        nested.span,
                    )));
                }
                values.push(map);
            }
        });
        values
    }
}

impl Names for Module<'_> {
    fn resolve(&self, outer: &Scope, root: &str, steps: &[Step]) -> Option<(Binding, usize)> {
        let scope = Scope::new(outer.evaluator, self);
        let Step::Key(first) = steps.first()? else {
            return None;
        };
        let name = steps[0].name()?;
        let mut address = format!("{root}.{name}");

        if root == "path" {
            let folder = if name == "module" { &self.path } else { "." };
            return Some((vec![string(Text::known(folder, first.span))].into(), 1));
        }
        if let Some(value) = self.config.locals.get(&address) {
            return Some((self.memo.get(&address, || Some(scope.bind(|| scope.eval(value))))?, 1));
        }
        if root == "var" {
            let block = self.config.block(&address)?;
            return Some((
                self.memo.get(&address, || Some(self.variable(&scope, name, block)))?,
                1,
            ));
        }

        let mut used = 1;
        if root == "data" {
            address = format!("{address}.{}", steps.get(1)?.name()?);
            used += 1;
        }
        let block = self.config.block(&address)?;
        // Every instance counts, whichever the index names.
        if block.body.attribute("count").or(block.body.attribute("for_each")).is_some() {
            used += 1;
        }

        let attribute = steps.get(used)?.name()?;
        let binding = self.memo.get(&format!("{address}.{attribute}"), || {
            let mut binding = scope.bind(|| match root {
                "module" => self.output(scope.evaluator, block, attribute),
                _ => Self::attribute(&scope, block, attribute),
            });
            // Whoever creates the workspace chooses a parameter.
            binding.is_default |= name == "coder_parameter";
            (!binding.values.is_empty()).then_some(binding)
        })?;
        Some((binding, used + 1))
    }

    fn folder(&self) -> &str {
        self.root
    }
}

/// Gives `value` the attributes that its type declares as `optional(type, default)`.
fn fill_optional(scope: &Scope, kind: &Expr, value: &mut Node) {
    let Kind::Call(constructor, arguments) = &kind.kind else {
        return;
    };
    let Some(inner) = arguments.first() else {
        return;
    };

    match (constructor.as_str(), &inner.kind, &mut value.value) {
        ("optional", ..) => fill_optional(scope, inner, value),
        ("list" | "set", _, Value::List(items, _)) => {
            items.iter_mut().for_each(|item| fill_optional(scope, inner, item));
        }
        ("map", _, Value::Map(own, _)) => {
            own.iter_mut().for_each(|entry| fill_optional(scope, inner, &mut entry.value));
        }
        ("object", Kind::Map(fields), Value::Map(own, _)) => {
            for (name, kind) in fields {
                if scope.evaluator.budget.spend(size_of::<Entry>() + own.len()) {
                    fill_field(scope, name.as_str().unwrap_or_default(), name.span, kind, own);
                }
            }
        }
        _ => {}
    }
}

fn fill_field(scope: &Scope, name: &str, span: Span, kind: &Expr, own: &mut Vec<Entry>) {
    let is_given = |entry: &Entry| {
        !entry.key.is_known() || (entry.key.as_str() == name && !entry.value.is_null())
    };
    if !own.iter().any(is_given) {
        let default = match &kind.kind {
            Kind::Call(optional, arguments) if optional == "optional" => arguments.get(1),
            _ => None,
        };
        let null = || vec![Value::Null(span.into()).into()];
        own.retain(|entry| entry.key.as_str() != name);
        own.extend(entries(&Text::known(name, span), default.map_or_else(null, |d| scope.eval(d))));
    }

    for entry in own.iter_mut().filter(|entry| entry.key.as_str() == name) {
        fill_optional(scope, kind, &mut entry.value);
    }
}
