//! From tree-sitter's tree to statements, mending the places where it departs from the shell.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::ast::{Assignment, CaseArm, Command, Function, Guarded, Link, Redirect, Statement, literal};
use super::lower_test::simple_test;
use super::lower_word::Quoting;
use super::{Field, condition};
use crate::model::{Condition, Written};
use crate::syntax::{MAX_DEPTH, too_deep};

/// The parser reports progress every hundred steps. Real scripts need under one report per ten bytes.
const MAX_REPORTS_PER_BYTE: usize = 1;
/// Commands that are run for their answer, so that what follows `&&` is conditional.
const QUESTIONS: [&str; 6] = ["command", "which", "type", "hash", "grep", "pgrep"];

pub struct Lowering<'a> {
    pub script: &'a Field,
    pub text: &'a str,
    pub depth: usize,
    pub is_too_deep: bool,
    calls: Vec<String>,
}

/// The script's statements, and the cause if some of it was refused.
pub fn parse(script: &Field) -> (Vec<Statement>, Option<String>) {
    let text = script.parseable();
    let mut parser = Parser::new();
    let mut reports = 0;
    let mut progress = |_: &ParseState| {
        reports += 1;
        if reports > 100 + text.len() * MAX_REPORTS_PER_BYTE {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut progress);
    let language = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok();
    let Some(tree) = language.and_then(|()| parser.parse_with_options(&mut read, None, Some(options))) else {
        return (Vec::new(), Some("parsing it takes more than the limit of 100 steps a byte".to_owned()));
    };
    let mut lowering = Lowering { script, text: &text, depth: 0, is_too_deep: false, calls: Vec::new() };
    let root = tree.root_node();
    let statements = if root.is_error() { vec![lowering.statement(root)] } else { lowering.statements(&named(root)) };
    (statements, lowering.is_too_deep.then(too_deep))
}

pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn named(node: Node) -> Vec<Node> {
    children(node).into_iter().filter(Node::is_named).collect()
}

fn fields<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The children after the keyword `from`, up to the keyword `to` or the end.
fn between<'tree>(node: Node<'tree>, from: &[&str], to: &[&str]) -> Vec<Node<'tree>> {
    let after = children(node).into_iter().skip_while(|child| !from.contains(&child.kind())).skip(1);
    after.take_while(|child| !to.contains(&child.kind())).filter(Node::is_named).collect()
}

fn extent(nodes: &[Node]) -> Range<usize> {
    nodes.first().zip(nodes.last()).map_or(0..0, |(first, last)| first.start_byte()..last.end_byte())
}

impl Lowering<'_> {
    pub fn written(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    /// Runs `lower` one level down, unless that is past the limit.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.is_too_deep |= self.depth >= MAX_DEPTH;
        self.depth += 1;
        let lowered = (self.depth <= MAX_DEPTH).then(|| lower(self));
        self.depth -= 1;
        lowered
    }

    pub fn block(&mut self, nodes: &[Node]) -> Statement {
        match nodes {
            [only] => self.statement(*only),
            _ => Statement::Sequence(self.statements(nodes)),
        }
    }

    fn statements(&mut self, nodes: &[Node]) -> Vec<Statement> {
        nodes.iter().map(|node| self.statement(*node)).collect()
    }

    fn statement(&mut self, node: Node) -> Statement {
        self.nested(|this| this.known_statement(node).unwrap_or_else(|| this.unparsed(node.byte_range())))
            .unwrap_or(Statement::NOTHING)
    }

    fn known_statement(&mut self, node: Node) -> Option<Statement> {
        let lowered = match node.kind() {
            "command" | "declaration_command" | "unset_command" | "variable_assignments" => self.command(node, &[]),
            "variable_assignment" => self.command_of(node, &[node], false),
            "test_command" => self.test(node),
            "negated_command" => Statement::Not(Box::new(self.block(&named(node)))),
            "compound_statement" if self.written(node.byte_range()).starts_with("((") => {
                Statement::Arithmetic(Rc::new(self.script.text_of(node.byte_range())))
            }
            "compound_statement" | "do_group" | "else_clause" => return Some(self.block(&named(node))),
            "subshell" => return Some(Statement::Subshell(Box::new(self.block(&named(node))))),
            "pipeline" | "list" | "redirected_statement" => return Some(self.redirected(node, Vec::new())),
            "if_statement" => return Some(self.conditional(node)),
            "while_statement" => {
                let body = self.statement(node.child_by_field_name("body")?);
                let tests = between(node, &["while", "until"], &["do_group"]);
                let mut guarded = self.guarded(&tests, body);
                if node.child(0)?.kind() == "until" {
                    let Guarded { test, holds, fails, body } = guarded;
                    guarded = Guarded { test: Statement::Not(Box::new(test)), holds: fails, fails: holds, body };
                }
                Statement::While(Box::new(guarded))
            }
            "for_statement" | "c_style_for_statement" => self.for_loop(node)?,
            "case_statement" => self.case(node)?,
            "function_definition" => {
                let name = self.script.text_of(node.child_by_field_name("name")?.byte_range());
                let before = self.calls.len();
                let body = self.statement(node.child_by_field_name("body")?);
                Statement::Function(Rc::new(Function { name, body, calls: self.calls.split_off(before) }))
            }
            "ERROR" => return Some(self.recovered(node)),
            _ => return None,
        };
        let errors = children(node).into_iter().filter(Node::is_error);
        let mut recovered: Vec<_> = errors.map(|error| self.statement(error)).collect();
        if recovered.is_empty() {
            return Some(lowered);
        }
        recovered.push(lowered);
        Some(Statement::Sequence(recovered))
    }

    /// The whole statements inside an error, and the loose tokens between them as unparsed.
    fn recovered(&mut self, node: Node) -> Statement {
        let mut statements = Vec::new();
        let mut loose_from = node.start_byte();
        for child in node.named_children(&mut node.walk()) {
            let is_comment = child.kind() == "comment";
            let lowered = if is_comment {
                Some(Statement::NOTHING)
            } else {
                self.nested(|this| this.known_statement(child)).flatten()
            };
            if let Some(statement) = lowered {
                statements.extend([self.unparsed(loose_from..child.start_byte()), statement]);
                loose_from = child.end_byte();
            }
        }
        statements.push(self.unparsed(loose_from..node.end_byte()));
        Statement::Sequence(statements)
    }

    fn unparsed(&self, range: Range<usize>) -> Statement {
        if self.written(range.clone()).trim().is_empty() {
            Statement::NOTHING
        } else {
            Statement::Unparsed(self.script.text_of(range))
        }
    }

    /// The grammar hangs redirects on a whole list or pipeline, where the shell gives them to its
    /// last command, so they are handed down.
    fn redirected<'tree>(&mut self, node: Node<'tree>, mut redirects: Vec<Node<'tree>>) -> Statement {
        let hand_down = |this: &mut Self, last: Node<'tree>, redirects| {
            this.nested(|this| this.redirected(last, redirects)).unwrap_or(Statement::NOTHING)
        };
        match node.kind() {
            "redirected_statement" => {
                redirects.splice(0..0, named(node).into_iter().filter(|child| child.kind().ends_with("_redirect")));
                node.child_by_field_name("body").map_or(Statement::NOTHING, |body| hand_down(self, body, redirects))
            }
            "pipeline" => {
                let mut nodes = named(node);
                let last = nodes.pop();
                let mut stages = self.statements(&nodes);
                stages.extend(last.map(|last| hand_down(self, last, redirects)));
                Statement::Pipeline(stages)
            }
            "list" => self.chain(node, |this, last| hand_down(this, last, std::mem::take(&mut redirects))),
            _ if redirects.is_empty() => self.statement(node),
            kind => {
                let body = if kind == "command" { self.command(node, &redirects) } else { self.statement(node) };
                let lowered = redirects.iter().flat_map(|redirect| self.redirects(*redirect)).collect();
                let statement = Statement::Redirected(Box::new(body), lowered);
                redirects.iter().fold(statement, |so_far, redirect| self.after_heredoc(so_far, *redirect))
            }
        }
    }

    /// What follows `<<EOF` on its line is inside the heredoc's node.
    fn after_heredoc(&mut self, statement: Statement, redirect: Node) -> Statement {
        if let Some(pipeline) =
            named(redirect).into_iter().find(|child| child.kind() == "pipeline" && fields(redirect, "right").is_empty())
        {
            return Statement::Pipeline(vec![statement, self.block(&named(pipeline))]);
        }
        let Some(right) = redirect.child_by_field_name("right") else { return statement };
        let runs_on = redirect.child_by_field_name("operator").is_some_and(|operator| operator.kind() == "&&");
        Statement::Chain(Box::new(statement), vec![Link { runs_on, condition: None, statement: self.statement(right) }])
    }

    /// Lists nest to the left, and are flattened so that a long one is not a deep one.
    fn chain<'tree>(
        &mut self,
        list: Node<'tree>,
        mut lower_last: impl FnMut(&mut Self, Node<'tree>) -> Statement,
    ) -> Statement {
        let (mut first, mut rest) = (list, Vec::new());
        while first.kind() == "list"
            && let [left, operator, .., right] = children(first)[..]
        {
            rest.push((left, operator.kind() == "&&", right));
            first = left;
        }
        if rest.is_empty() {
            return self.unparsed(list.byte_range());
        }
        let first = self.statement(first);
        let mut links: Vec<Link> = Vec::new();
        while let Some((left, runs_on, right)) = rest.pop() {
            let is_conditional = links.last().is_some_and(|link| link.condition.is_some());
            let asks = is_conditional || is_question(links.last().map_or(&first, |link| &link.statement));
            let condition = asks.then(|| self.condition(left.byte_range(), if runs_on { "holds" } else { "fails" }));
            let statement = if rest.is_empty() { lower_last(self, right) } else { self.statement(right) };
            links.push(Link { runs_on, condition, statement });
        }
        Statement::Chain(Box::new(first), links)
    }

    fn condition(&self, range: Range<usize>, outcome: &str) -> Condition {
        let written = self.script.as_str().get(range.clone()).unwrap_or_default();
        let head = range.start..range.start + written.floor_char_boundary(200);
        condition(written, outcome, &self.script.origin_of(head))
    }

    fn guarded(&mut self, tests: &[Node], body: Statement) -> Guarded {
        let (holds, fails) = (self.condition(extent(tests), "holds"), self.condition(extent(tests), "fails"));
        Guarded { test: self.block(tests), holds, fails, body }
    }

    fn conditional(&mut self, node: Node) -> Statement {
        let clauses = named(node);
        let elifs = clauses.iter().filter(|clause| clause.kind() == "elif_clause");
        let arm = |clause: &Node| {
            let body = self.block(&between(*clause, &["then"], &["elif_clause", "else_clause"]));
            self.guarded(&between(*clause, &["if", "elif"], &["then"]), body)
        };
        let arms = std::iter::once(&node).chain(elifs).map(arm).collect();
        let otherwise = clauses.iter().find(|clause| clause.kind() == "else_clause");
        Statement::If(arms, otherwise.map(|clause| Box::new(self.statement(*clause))))
    }

    fn for_loop(&mut self, node: Node) -> Option<Statement> {
        let body_node = node.child_by_field_name("body")?;
        let body = self.statement(body_node);
        let Some(name) = node.child_by_field_name("variable") else {
            let head = node.start_byte()..body_node.start_byte();
            let (holds, fails) = (self.condition(head.clone(), "runs"), self.condition(head.clone(), "does not run"));
            let test = Statement::Arithmetic(Rc::new(self.script.text_of(head)));
            return Some(Statement::While(Box::new(Guarded { test, holds, fails, body })));
        };
        let values = Some(self.words(&fields(node, "value"))).filter(|values| !values.is_empty());
        Some(Statement::For { name: self.written(name.byte_range()).to_owned(), values, body: Box::new(body) })
    }

    fn case(&mut self, node: Node) -> Option<Statement> {
        let subject = node.child_by_field_name("value")?;
        let items = named(node).into_iter().filter(|child| child.kind() == "case_item");
        let arm = |item: Node| {
            let patterns = fields(item, "value");
            let matched = condition(self.written(extent(&patterns)), "", &self.script.origin_of(extent(&patterns)));
            let text = self.condition(subject.byte_range(), &format!("matches {}", matched.text.trim_end())).text;
            CaseArm {
                patterns: self.words(&patterns),
                condition: Condition { text, span: matched.span },
                body: self.block(&between(item, &[")"], &[])),
                falls_through: item.child_by_field_name("fallthrough").is_some(),
            }
        };
        let arms = items.map(arm).collect();
        Some(Statement::Case(self.word(subject), arms))
    }

    /// The grammar leaves words that follow a redirect inside it, so they are fetched back.
    fn command(&mut self, node: Node, redirects: &[Node]) -> Statement {
        let (own, mut nodes): (Vec<_>, Vec<_>) =
            children(node).into_iter().partition(|child| child.kind().ends_with("_redirect"));
        for redirect in
            redirects.iter().flat_map(|redirect| std::iter::once(*redirect).chain(fields(*redirect, "redirect")))
        {
            nodes.extend(fields(redirect, "destination").into_iter().skip(1).chain(fields(redirect, "argument")));
        }
        let command = self.command_of(node, &nodes, node.kind() == "declaration_command");
        if own.is_empty() {
            return command;
        }
        Statement::Redirected(
            Box::new(command),
            own.into_iter().flat_map(|redirect| self.redirects(redirect)).collect(),
        )
    }

    fn command_of(&mut self, whole: Node, nodes: &[Node], is_declaration: bool) -> Statement {
        let (assigning, others): (Vec<Node>, Vec<Node>) =
            nodes.iter().partition(|node| node.kind() == "variable_assignment");
        let assignments = assigning.into_iter().filter_map(|node| self.assignment(node)).collect();
        let mut words = self.words(&others);
        self.calls.extend(words.first().and_then(literal).map(str::to_owned));
        if words.first().and_then(literal) == Some("test") {
            return simple_test(words.split_off(1));
        }
        let (assignments, declared) =
            if is_declaration { (Vec::new(), assignments) } else { (assignments, Vec::new()) };
        let span = self.script.origin_of(nodes.first().unwrap_or(&whole).byte_range()).span;
        Statement::Command(Command { assignments, words, declared, span })
    }

    fn assignment(&mut self, node: Node) -> Option<Assignment> {
        let target = node.child_by_field_name("name")?;
        let is_element = target.kind() == "subscript";
        let name = self.script.text_of(target.child_by_field_name("name").unwrap_or(target).byte_range());
        let value = node.child_by_field_name("value");
        let array = value.filter(|value| value.kind() == "array");
        let values = match array {
            Some(array) => self.elements(array),
            None => value.map(|value| self.word(value)).into_iter().collect(),
        };
        let appends = is_element || node.child(1).is_some_and(|operator| operator.kind() == "+=");
        Some(Assignment { name, appends, is_array: is_element || array.is_some(), values })
    }

    fn redirects(&mut self, node: Node) -> Vec<Redirect> {
        let nodes = children(node);
        let of_kind = |kind: &str| nodes.iter().copied().find(|child| child.kind() == kind);
        if let Some(start) = of_kind("heredoc_start") {
            let is_literal = self.written(start.byte_range()).contains(['\'', '"', '\\']);
            let quoting = Quoting::Heredoc { expands: !is_literal, strips_tabs: of_kind("<<-").is_some() };
            let input = of_kind("heredoc_body").map(|body| Redirect::Input(self.heredoc(body, quoting)));
            let others = fields(node, "redirect").into_iter().flat_map(|other| self.redirects(other));
            return input.into_iter().chain(others).collect();
        }
        let descriptor = of_kind("file_descriptor").map(|descriptor| self.written(descriptor.byte_range()));
        let (operator, target) = match nodes.get(usize::from(descriptor.is_some())..) {
            Some([operator, target, ..]) if matches!(descriptor, None | Some("0" | "1")) => (operator.kind(), *target),
            _ => return Vec::new(),
        };
        vec![match operator {
            "<<<" => Redirect::Input(self.word(target)),
            "<" => Redirect::InputFile(self.word(target)),
            ">" | ">|" | "&>" | ">>" | "&>>" => {
                Redirect::OutputFile { name: self.word(target), appends: operator.ends_with(">>") }
            }
            _ => Redirect::OutputElsewhere,
        }]
    }
}

fn is_question(statement: &Statement) -> bool {
    match statement {
        Statement::Test(_) | Statement::Not(_) | Statement::Arithmetic(_) => true,
        Statement::Chain(first, _) | Statement::Redirected(first, _) => is_question(first),
        Statement::Pipeline(stages) => stages.last().is_some_and(is_question),
        Statement::Command(command) => {
            let program = command.words.first().map(literal);
            program.is_some_and(|name| {
                name.is_none_or(|name| QUESTIONS.contains(&name)) && (name.is_some() || command.words.len() == 1)
            })
        }
        _ => false,
    }
}
