//! Branches, loops and jumps. Every branch that may run is followed once, and then all are merged.

use std::rc::Rc;

use super::ast::{CaseArm, Guarded, Link, Statement, Word};
use super::evaluator::{Defined, MAX_NESTING, Shell, Status};
use super::state::{ARGUMENTS, OUTPUT, Outcome};
use super::{Field, Value};
use crate::model::{Condition, Text, Unknown};

/// Rounds of a `while` whose test is known to hold. The rest are followed as one.
const MAX_ROUNDS: usize = 64;
/// Each arm of an `if` is narrowed by all before it, so a long one would be slow.
const MAX_NARROWING_ARMS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

/// Where jumps of one kind land, with the state that each brought.
pub struct Landing {
    jump: Jump,
    mark: usize,
    conditions: usize,
    arrivals: Vec<Outcome>,
}

impl Shell<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Status {
        if self.depth >= MAX_NESTING {
            self.refuse(format!("its calls nest deeper than the limit of {MAX_NESTING} levels"));
            return None;
        }
        if self.has_jumped || !self.spend(0) {
            return None;
        }
        self.depth += 1;
        let status = self.dispatch(statement);
        self.depth -= 1;
        status
    }

    fn dispatch(&mut self, statement: &Statement) -> Status {
        match statement {
            Statement::Command(command) => return self.command(command),
            Statement::Test(test) => return self.test(test),
            Statement::Not(inner) => return self.statement(inner).map(|status| !status),
            Statement::Sequence(statements) => return self.sequence(statements),
            Statement::Subshell(body) => return self.subshell(|shell| shell.statement(body)),
            Statement::Chain(first, links) => return self.chain(first, links),
            Statement::Redirected(body, redirects) => return self.redirected(body, redirects),
            Statement::Pipeline(stages) => self.pipeline(stages),
            Statement::If(arms, otherwise) => self.conditional(arms, otherwise.as_deref()),
            Statement::While(guarded) => {
                _ = self.land(Jump::Break, |shell| shell.while_loop(guarded))
            }
            Statement::For { name, values, body } => {
                self.land(Jump::Break, |shell| shell.for_loop(name, values.as_deref(), body));
            }
            Statement::Case(subject, arms) => self.case(subject, arms),
            Statement::Function(function) => self.define(function),
            Statement::Arithmetic(written) => self.arithmetic(written),
        }
        None
    }

    pub(super) fn sequence(&mut self, statements: &[Statement]) -> Status {
        statements.iter().fold(None, |_, statement| self.statement(statement))
    }

    fn define(&mut self, function: &Rc<super::ast::Function>) {
        let current =
            self.functions.get(function.name.as_str()).map(|index| &self.defined[*index].function);
        if !current.is_some_and(|current| Rc::ptr_eq(current, function)) {
            self.functions.insert(function.name.to_string(), self.defined.len());
            self.defined.push(Defined {
                function: Rc::clone(function),
                file: self.files.last().cloned(),
                was_called: false,
                idle_steps: Some(0),
            });
        }
    }

    fn arithmetic(&mut self, written: &Text) {
        for name in
            written.as_str().split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        {
            if let Some(value) = self.state.get(name).filter(|value| !value.is_open) {
                self.state.set(name, Value::clone(value).opened());
            }
        }
    }

    /// Follows `body(index)` under each condition from the same state, and merges the results.
    pub(super) fn branch(
        &mut self,
        conditions: &[Option<&Condition>],
        mut body: impl FnMut(&mut Self, usize),
    ) {
        if conditions.len() == 1 {
            return body(self, 0);
        }
        let (mark, outer) = (self.state.mark(), self.conditions.len());
        let mut outcomes = Vec::new();
        for (index, condition) in conditions.iter().enumerate() {
            self.conditions.extend(condition.cloned());
            body(self, index);
            self.conditions.truncate(outer);
            let changes = self.state.undo(mark);
            if !std::mem::take(&mut self.has_jumped) {
                outcomes.push(Outcome { condition: condition.cloned(), changes });
            }
        }
        self.has_jumped = outcomes.is_empty();
        self.merge(&outcomes);
    }

    fn maybe(&mut self, condition: Option<&Condition>, mut body: impl FnMut(&mut Self)) {
        self.branch(&[condition, None], |shell, index| {
            if index == 0 {
                body(shell);
            }
        });
    }

    fn merge(&mut self, outcomes: &[Outcome]) {
        let work = self.state.merge(outcomes);
        self.spend(work);
    }

    /// Follows `body`, at whose end jumps of this kind land.
    pub(super) fn land(&mut self, jump: Jump, body: impl FnOnce(&mut Self) -> Status) -> Status {
        let mark = self.state.mark();
        self.landings.push(Landing {
            jump,
            mark,
            conditions: self.conditions.len(),
            arrivals: Vec::new(),
        });
        let status = body(self);
        let mut arrivals = self.landings.pop().map(|landing| landing.arrivals).unwrap_or_default();
        if arrivals.is_empty() {
            return status;
        }
        let changes = self.state.undo(mark);
        if !std::mem::take(&mut self.has_jumped) {
            arrivals.push(Outcome { condition: None, changes });
        }
        self.merge(&arrivals);
        None
    }

    /// Forgets the jumps that have so far reached the innermost landing, if it is still reached.
    pub(super) fn forget_arrivals(&mut self) {
        if let Some(landing) = self.landings.last_mut().filter(|_| !self.has_jumped) {
            landing.arrivals.clear();
        }
    }

    pub(super) fn jump(&mut self, jump: Jump) {
        self.has_jumped = true;
        let Some(landing) =
            self.landings.iter_mut().rfind(|landing| [jump, Jump::Exit].contains(&landing.jump))
        else {
            return;
        };
        let condition = self.conditions.get(landing.conditions..).and_then(<[_]>::last).cloned();
        landing
            .arrivals
            .push(Outcome { condition, changes: self.state.changes_since(landing.mark) });
        let entries = self.state.mark().saturating_sub(landing.mark);
        self.spend(entries * super::value::PIECE_BYTES);
    }

    fn chain(&mut self, first: &Statement, links: &[Link]) -> Status {
        let printed = self.state.get(OUTPUT).cloned();
        let mut status = self.statement(first);
        for (index, link) in links.iter().enumerate() {
            if self.has_jumped {
                break;
            }
            match status {
                Some(so_far) if so_far == link.runs_on => status = self.statement(&link.statement),
                Some(_) => {}
                None if link.is_certain => _ = self.statement(&link.statement),
                None => {
                    self.branch(&[link.condition.as_ref(), None], |shell, side| {
                        let runs = side == 0;
                        if index == 0 {
                            shell.narrow(first, runs == link.runs_on, &link.statement, runs);
                        }
                        if runs && !link.runs_on {
                            // What fails is taken to have printed nothing, as in `$(which a || echo b)`.
                            shell.state.put(OUTPUT.into(), printed.clone());
                        }
                        if runs {
                            status = shell.statement(&link.statement);
                        }
                    });
                    status = status.filter(|own| *own != link.runs_on);
                }
            }
        }
        status
    }

    fn conditional<'s>(&mut self, arms: &'s [Guarded], mut otherwise: Option<&'s Statement>) {
        let (mut conditions, mut open, mut rest) = (Vec::new(), Vec::new(), None);
        for arm in arms {
            match self.statement(&arm.test) {
                Some(false) => {}
                Some(true) => {
                    otherwise = Some(&arm.body);
                    break;
                }
                None => {
                    conditions.push(Some(&arm.holds));
                    open.push(arm);
                    rest = Some(&arm.fails);
                }
            }
        }
        conditions.push(rest);
        if self.has_jumped {
            return;
        }
        self.branch(&conditions, |shell, index| {
            for (at, arm) in open.iter().enumerate().take((index + 1).min(MAX_NARROWING_ARMS)) {
                shell.narrow(&arm.test, at == index, &arm.body, at == index);
            }
            open.get(index).map(|arm| &arm.body).or(otherwise).map(|body| shell.statement(body));
        });
    }

    fn case(&mut self, subject: &Word, arms: &[CaseArm]) {
        let subject = self.string(subject);
        let (mut conditions, mut bodies, mut is_covered) = (Vec::new(), Vec::new(), false);
        let is_certain = !arms.iter().any(|arm| arm.falls_through);
        for arm in arms {
            let verdicts: Vec<Status> = arm
                .patterns
                .iter()
                .map(|pattern| self.matches(&subject, pattern).filter(|_| is_certain))
                .collect();
            if verdicts.iter().any(|verdict| *verdict != Some(false)) {
                conditions.push(Some(&arm.condition));
                bodies.push(&arm.body);
            }
            is_covered = verdicts.contains(&Some(true));
            if is_covered {
                break;
            }
        }
        conditions.extend((!is_covered).then_some(None));
        self.branch(&conditions, |shell, index| {
            _ = bodies.get(index).map(|body| shell.statement(body))
        });
    }

    /// Goes round for as long as the test is known to hold and the body shifts the arguments.
    fn while_loop(&mut self, guarded: &Guarded) -> Status {
        for _ in 0..MAX_ROUNDS {
            let arguments = self.state.get(ARGUMENTS).cloned();
            match self.statement(&guarded.test) {
                Some(false) => return None,
                Some(true) if arguments.is_some() => {
                    _ = self.land(Jump::Continue, |shell| shell.statement(&guarded.body))
                }
                _ => break,
            }
            if arguments.as_ref().map(Rc::as_ptr) == self.state.get(ARGUMENTS).map(Rc::as_ptr) {
                break;
            }
        }
        self.any_rounds(Some(&guarded.holds), &guarded.body);
        None
    }

    fn any_rounds(&mut self, condition: Option<&Condition>, body: &Statement) {
        if !self.has_jumped {
            let was_repeating = std::mem::replace(&mut self.is_undecided, true);
            self.maybe(condition, |shell| {
                _ = shell.land(Jump::Continue, |shell| shell.statement(body))
            });
            self.is_undecided = was_repeating;
        }
    }

    fn for_loop(&mut self, name: &str, values: Option<&[Word]>, body: &Statement) -> Status {
        let list = match values {
            Some(values) => self.list(values),
            None => self.arguments(&Text::known(format!("${name}"), self.latest)),
        };
        let mut items: Vec<Field> = list.words(0);
        for reading in 1..list.readings() {
            self.spend(list.size() + items.len() * items.len());
            let is_new = |item: &Field| !items.iter().any(|seen| seen.as_str() == item.as_str());
            items.extend(list.words(reading).into_iter().filter(is_new).collect::<Vec<_>>());
        }
        let items: Vec<Field> =
            items.into_iter().flat_map(|item| self.matching_scripts(item)).collect();
        for item in &items {
            let text = item.to_text();
            let is_many = item.is_list() || item.as_str().contains(['*', '{']);
            let mut value = match text.first_unknown() {
                Some(why) if item.is_list() => Value::unknown(&text, why),
                None if is_many => Value::unknown(&text, Unknown::Computed),
                _ => item.into(),
            };
            value.take_flags(&list);
            if self.has_jumped || !self.spend(value.size()) {
                break;
            }
            self.state.set(name, value);
            let round =
                |shell: &mut Self| _ = shell.land(Jump::Continue, |shell| shell.statement(body));
            match text.origin.conditions().last() {
                condition if is_many => self.any_rounds(condition, body),
                Some(condition) => self.maybe(Some(condition), round),
                None => round(self),
            }
        }
        None
    }
}
