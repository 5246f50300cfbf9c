//! Whether a part of a template, or anything that it includes, mentions something of interest.

use std::collections::HashMap;

use gotmpl::parse::{BranchNode, CommandNode, Expr, ListNode, Node, PipeNode};

use super::meter::NESTING;
use super::{Definition, Environment, Key};
use crate::model::Span;

#[derive(Clone, Copy)]
pub enum Mention<'a> {
    /// Literal text or a string literal.
    Text(&'a str),
    /// A chain of fields, such as `.Values.image.tag`.
    Fields(&'a [Key]),
    /// A function that changes, in place, the map at this chain. It is empty for `.` and `$`.
    Change(&'a [Key]),
}

/// Remembers its answers, so one search serves every rendering of the same templates.
pub struct Search<'a> {
    is_wanted: Box<dyn Fn(Mention) -> bool + 'a>,
    definitions: HashMap<Key, bool>,
    branches: HashMap<(Span, bool), bool>,
    /// Variables that name a map which is held elsewhere, within the definition being read.
    aliases: Vec<(Key, Vec<Key>)>,
    depth: usize,
}

impl<'a> Search<'a> {
    pub fn new(is_wanted: impl Fn(Mention) -> bool + 'a) -> Self {
        Self {
            is_wanted: Box::new(is_wanted),
            definitions: HashMap::new(),
            branches: HashMap::new(),
            aliases: Vec::new(),
            depth: 0,
        }
    }

    pub fn finds_in(&mut self, definition: &Definition, environment: &dyn Environment) -> bool {
        let outer = std::mem::take(&mut self.aliases);
        let found = self.list(definition.body(), environment);
        self.aliases = outer;
        found
    }

    pub fn finds_in_named(&mut self, name: &str, environment: &dyn Environment) -> bool {
        if let Some(known) = self.definitions.get(name) {
            return *known;
        }
        let Some(definition) = environment.definition(name) else {
            return false;
        };
        // A definition that includes itself finds this answer.
        self.definitions.insert(name.into(), false);
        let found = self.finds_in(&definition, environment);
        self.definitions.insert(name.into(), found);
        found
    }

    pub(super) fn finds_in_text(&self, text: &str) -> bool {
        (self.is_wanted)(Mention::Text(text))
    }

    /// `side` tells apart the two bodies of the branch at `site`.
    pub(super) fn finds_in_branch(
        &mut self,
        site: Span,
        side: bool,
        body: &ListNode,
        environment: &dyn Environment,
    ) -> bool {
        let found = self
            .branches
            .get(&(site, side))
            .copied()
            .unwrap_or_else(|| self.list(body, environment));
        self.branches.insert((site, side), found);
        self.aliases.clear();
        found
    }

    fn list(&mut self, list: &ListNode, environment: &dyn Environment) -> bool {
        self.depth += 1;
        let found = self.depth > NESTING.amount()
            || list.nodes.iter().any(|node| self.node(node, environment));
        self.depth -= 1;
        found
    }

    fn node(&mut self, node: &Node, environment: &dyn Environment) -> bool {
        match node {
            Node::List(list) => self.list(list, environment),
            Node::Text(text) => self.finds_in_text(&text.text),
            Node::Action(action) => self.pipe(&action.pipe, environment),
            Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                self.branch(branch, environment)
            }
            Node::Template(call) => {
                call.pipe.as_ref().is_some_and(|pipe| self.pipe(pipe, environment))
                    || self.finds_in_named(&call.name, environment)
            }
            Node::Define(_) | Node::Break(_) | Node::Continue(_) => false,
        }
    }

    fn branch(&mut self, branch: &BranchNode, environment: &dyn Environment) -> bool {
        self.pipe(&branch.pipe, environment)
            || self.list(&branch.body, environment)
            || branch.else_body.as_ref().is_some_and(|body| self.list(body, environment))
    }

    fn pipe(&mut self, pipe: &PipeNode, environment: &dyn Environment) -> bool {
        if let ([variable], [command]) = (&pipe.decl[..], &pipe.commands[..])
            && let Some(fields) = command.args.first().and_then(|first| self.shared_map(first))
            && self.aliases.len() < NESTING.amount()
        {
            self.aliases.push((variable.clone(), fields));
        }
        pipe.commands.iter().any(|command| self.command(command, environment))
    }

    fn command(&mut self, command: &CommandNode, environment: &dyn Environment) -> bool {
        let is_found_by_call = match &command.args[..] {
            [Expr::Identifier(_, function), Expr::String(_, name), ..] if function == "include" => {
                return self.finds_in_named(name, environment)
                    || command.args[2..].iter().any(|rest| self.expression(rest, environment));
            }
            [Expr::Identifier(_, function), target, ..] if changes_in_place(function) => self
                .shared_map(target)
                .is_some_and(|fields| (self.is_wanted)(Mention::Change(&fields))),
            _ => false,
        };
        is_found_by_call
            || command.args.iter().any(|argument| self.expression(argument, environment))
    }

    fn expression(&mut self, expression: &Expr, environment: &dyn Environment) -> bool {
        match expression {
            Expr::Field(_, fields) | Expr::Variable(_, _, fields) => {
                (self.is_wanted)(Mention::Fields(fields))
            }
            Expr::String(_, text) => self.finds_in_text(text),
            Expr::Pipe(_, pipe) => self.pipe(pipe, environment),
            Expr::Chain(_, inner, fields) => {
                self.expression(inner, environment) || (self.is_wanted)(Mention::Fields(fields))
            }
            Expr::Dot(_)
            | Expr::Identifier(..)
            | Expr::Number(..)
            | Expr::Bool(..)
            | Expr::Nil(_) => false,
        }
    }

    /// The fields that lead to a map, unless the template made that map itself.
    fn shared_map(&self, expression: &Expr) -> Option<Vec<Key>> {
        match expression {
            Expr::Dot(_) => Some(Vec::new()),
            Expr::Field(_, fields) => Some(fields.clone()),
            Expr::Variable(_, name, fields) if name == "$" => Some(fields.clone()),
            Expr::Variable(_, name, fields) => {
                let (_, start) = self.aliases.iter().rfind(|(alias, _)| alias == name)?;
                Some([&start[..], fields].concat())
            }
            _ => None,
        }
    }
}

fn changes_in_place(function: &str) -> bool {
    matches!(
        function,
        "set" | "unset" | "merge" | "mergeOverwrite" | "mustMerge" | "mustMergeOverwrite"
    )
}
