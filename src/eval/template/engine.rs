//! Runs a template's text, actions and blocks. Only a limit stops it; any other fault yields
//! unknown.

use std::rc::Rc;

use gotmpl::parse::{BranchNode, ListNode, Node, PipeNode};

use super::dependency::Test;
use super::meter::NESTING;
use super::{Data, Definition, Key, Limit, Meter, Object, Search, Template, Toggle, Traced, Value};
use crate::model::{Origin, Span};

/// How many of the enclosing switches a run of output names, innermost first.
const NAMED_SWITCHES: usize = 3;
/// An include that prints no more than this is treated as a boolean flag.
const MAX_FLAG_BYTES: usize = 8;

/// What the surrounding program supplies to templates.
pub trait Environment {
    fn definition(&self, name: &str) -> Option<Definition>;
    /// The result of a method or field of one of the environment's own objects.
    fn call_method(
        &self,
        object: &Object,
        method: &str,
        arguments: &[Value],
        meter: &Meter,
    ) -> Option<Value>;
}

/// A change to the input that may enable a branch in which the search has a match.
pub struct Candidate {
    pub toggle: Toggle,
    /// The test that it would flip.
    pub site: Span,
}

/// The state of one template's rendering.
pub struct Engine<'a, 's> {
    pub(super) environment: &'a dyn Environment,
    pub meter: Meter,
    pub candidates: Vec<Candidate>,
    /// Whether it met something at which Go would have stopped.
    pub has_failed: bool,
    search: Option<&'a mut Search<'s>>,
    nesting: usize,
    guard: Option<Rc<Origin>>,
    /// The conditions met in the includes that are still running.
    conditions: Vec<Value>,
    /// Defined by the strings that `tpl` is running.
    local_definitions: Vec<(Key, Definition)>,
}

/// One running template or definition.
pub(super) struct Frame<'t> {
    pub template: &'t Template,
    pub variables: Vec<(Key, Value)>,
    /// The offset of the action being run.
    pub position: usize,
    output: Traced,
    has_own_text: bool,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl<'t> Frame<'t> {
    fn new(template: &'t Template, dot: &Value) -> Self {
        let variables = vec![(Key::new_inline("$"), dot.clone())];
        Self { template, variables, position: 0, output: Traced::default(), has_own_text: false }
    }

    pub fn action_span(&self) -> Span {
        self.template.action_span(self.position)
    }

    pub fn variable(&mut self, name: &str) -> Option<&mut Value> {
        self.variables.iter_mut().rev().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    pub fn bind(&mut self, name: &Key, value: Value, is_assignment: bool) {
        if is_assignment && let Some(variable) = self.variable(name) {
            *variable = value;
        } else {
            self.variables.push((name.clone(), value));
        }
    }
}

impl<'a, 's> Engine<'a, 's> {
    /// With a search, it also collects `candidates`.
    pub fn new(environment: &'a dyn Environment, search: Option<&'a mut Search<'s>>) -> Self {
        Self {
            environment,
            meter: Meter::default(),
            candidates: Vec::new(),
            has_failed: false,
            search,
            nesting: 0,
            guard: None,
            conditions: Vec::new(),
            local_definitions: Vec::new(),
        }
    }

    /// The output, or the limit that was passed and the template's action that passed it.
    pub fn render(
        &mut self,
        template: &Rc<Template>,
        dot: &Value,
    ) -> Result<Traced, (Limit, Span)> {
        let mut frame = Frame::new(template, dot);
        let result = self.run_list(&mut frame, Definition::whole(template).body(), dot);

        // A method of the environment returns nothing when it cannot pay, so check once more.
        match result.and_then(|_| self.meter.spend(0)) {
            Ok(()) => Ok(frame.output),
            Err(limit) => Err((limit, frame.action_span())),
        }
    }

    pub(super) fn include(&mut self, name: &str, dot: &Value) -> Result<Value, Limit> {
        let local = self.local_definitions.iter().rfind(|(known, _)| known == name);
        match local
            .map(|(_, definition)| definition.clone())
            .or_else(|| self.environment.definition(name))
        {
            Some(definition) => self.run_definition(&definition, dot),
            None => {
                Ok(self
                    .failure(&format!("include {:?}", &name[..name.floor_char_boundary(80)]), true))
            }
        }
    }

    /// Helm's `tpl`.
    pub(super) fn run_string(
        &mut self,
        string: &Value,
        dot: &Value,
        given_at: Span,
    ) -> Result<Value, Limit> {
        let length = string.as_str().map_or(0, str::len);
        self.meter.spend_text(length)?;
        if !string.as_str().is_some_and(|text| text.contains("{{")) {
            return Ok(string.clone());
        }

        self.meter.spend(length / 4)?;
        let Some(template) =
            Template::computed(string.to_traced(&self.meter)?.into_owned(), given_at)
        else {
            return Ok(self.failure("tpl", true));
        };

        let outer = self.local_definitions.len();
        self.local_definitions
            .extend(template.definitions().map(|(name, definition, _)| (name.clone(), definition)));
        let output = self.run_definition(&Definition::whole(&template), dot);
        self.local_definitions.truncate(outer);
        output
    }

    pub(super) fn failure(&mut self, expression: &str, is_set: bool) -> Value {
        self.has_failed = true;
        Value::unknown(expression, is_set)
    }

    pub(super) fn nested<T>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<T, Limit>,
    ) -> Result<T, Limit> {
        if self.nesting >= NESTING.amount() {
            return Err(super::meter::NESTING);
        }
        self.nesting += 1;
        let result = run(self);
        self.nesting -= 1;
        result
    }

    fn run_definition(&mut self, definition: &Definition, dot: &Value) -> Result<Value, Limit> {
        let mut frame = Frame::new(&definition.template, dot);
        let outer_conditions = self.conditions.len();
        self.meter.spend(self.local_definitions.len())?;
        self.run_list(&mut frame, definition.body(), dot)?;

        // A helper that only passes its argument on is not where a reader would look for it.
        if !frame.has_own_text {
            frame.output.marks_from(0).for_each(|mark| mark.used_at = None);
        }

        let is_flag = frame.output.as_str().trim().len() <= MAX_FLAG_BYTES;
        let test = if is_flag {
            Test::of(self.conditions.iter().skip(outer_conditions))
        } else {
            Test::default()
        };

        self.conditions.truncate(outer_conditions);
        Ok(Value::from(frame.output).with_dependency(test.into_dependency()))
    }

    fn run_list(&mut self, frame: &mut Frame, list: &ListNode, dot: &Value) -> Result<Flow, Limit> {
        self.nested(|engine| {
            for node in &list.nodes {
                let flow = engine.run_node(frame, node, dot)?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn run_node(&mut self, frame: &mut Frame, node: &Node, dot: &Value) -> Result<Flow, Limit> {
        self.meter.spend(1 + frame.variables.len() / 64)?;
        match node {
            Node::Text(text) => {
                let start = frame.output.as_str().len();
                frame.has_own_text = frame.has_own_text || !text.text.trim().is_empty();
                frame
                    .output
                    .write_metered(&self.meter, |output| frame.template.write_text(text, output))?;
                self.annotate(frame, start, None);
            }
            Node::Action(action) => self.run_action(frame, &action.pipe, dot)?,
            Node::Template(call) => {
                frame.position = call.pos.offset;
                let argument =
                    call.pipe.as_ref().map(|pipe| self.evaluate(frame, pipe, dot)).transpose()?;
                let output = self.include(&call.name, &argument.unwrap_or_default())?;
                self.print(frame, &output)?;
            }
            Node::If(branch) => return self.run_branch(frame, branch, dot, false),
            Node::With(branch) => return self.run_branch(frame, branch, dot, true),
            Node::Range(branch) => return self.run_range(frame, branch, dot),
            Node::List(list) => return self.run_list(frame, list, dot),
            Node::Break(_) => return Ok(Flow::Break),
            Node::Continue(_) => return Ok(Flow::Continue),
            Node::Define(_) => {}
        }

        Ok(Flow::Next)
    }

    fn run_action(&mut self, frame: &mut Frame, pipe: &PipeNode, dot: &Value) -> Result<(), Limit> {
        frame.position = pipe.pos.offset;
        let value = self.evaluate_and_bind(frame, pipe, dot)?;
        if !pipe.decl.is_empty() {
            return Ok(());
        }
        if !value.dependency.is_none() {
            self.note_printed_setting(frame, &value);
        }
        self.print(frame, &value)
    }

    /// A false setting that is printed after a key of interest is a candidate, without any branch.
    fn note_printed_setting(&mut self, frame: &Frame, value: &Value) {
        self.conditions.push(value.clone());
        let Some(search) = &self.search else {
            return;
        };
        if value.is_truthy() {
            return;
        }
        let output = frame.output.as_str();
        let recent = &output[output.floor_char_boundary(output.len().saturating_sub(64))..];
        if search.finds_in_text(recent.rsplit(['\n', ',']).next().unwrap_or_default()) {
            self.add_candidates(Test::of([value]).toggles, frame.action_span());
        }
    }

    fn print(&mut self, frame: &mut Frame, value: &Value) -> Result<(), Limit> {
        let start = frame.output.as_str().len();
        if !value.is_nil() {
            value.write_to(&mut frame.output, &self.meter)?;
        }
        self.annotate(frame, start, Some(frame.action_span()));
        Ok(())
    }

    /// Records the action and the enclosing conditions on the output from `start` on, if it has
    /// none.
    fn annotate(&self, frame: &mut Frame, start: usize, action: Option<Span>) {
        for mark in frame.output.marks_from(start) {
            mark.span = mark.span.or(action);
            mark.used_at = mark.used_at.or(action);
            if mark.guard.is_none() {
                mark.guard.clone_from(&self.guard);
            }
        }
    }

    fn run_branch(
        &mut self,
        frame: &mut Frame,
        branch: &BranchNode,
        dot: &Value,
        is_with: bool,
    ) -> Result<Flow, Limit> {
        frame.position = branch.pos.offset;
        let scope = frame.variables.len();
        let condition = self.evaluate_and_bind(frame, &branch.pipe, dot)?;
        let holds = condition.is_truthy();
        let mut taken = Some(&branch.body);
        let mut skipped = branch.else_body.as_ref();
        if !holds {
            std::mem::swap(&mut taken, &mut skipped);
        }

        let outer_guard = self.guard.clone();
        if !condition.dependency.is_none() {
            if let Some(body) = skipped {
                self.note_skipped_branch(frame, body, &condition);
            }
            if taken.is_some() {
                self.guard_with(frame, &condition);
            }
            self.conditions.push(condition.clone());
        }

        let dot = if is_with && holds { &condition } else { dot };
        let flow = taken.map_or(Ok(Flow::Next), |body| self.run_list(frame, body, dot));
        self.guard = outer_guard;
        frame.variables.truncate(scope);
        flow
    }

    fn note_skipped_branch(&mut self, frame: &mut Frame, body: &ListNode, condition: &Value) {
        let Some(search) = self.search.as_mut() else {
            return;
        };

        let toggles = Test::of([condition]).toggles;
        if toggles.is_empty() {
            return;
        }

        let site = frame.action_span();
        if search.finds_in_branch(site, condition.is_truthy(), body, self.environment) {
            self.add_candidates(toggles, site);
        }

        // A flag that the body would have set depends on the condition too.
        for node in body.nodes.iter().take(16) {
            if let Node::Action(action) = node
                && let (true, [name]) = (action.pipe.is_assign, &action.pipe.decl[..])
                && let Some(flag) = frame.variable(name).filter(|flag| flag.as_bool().is_some())
            {
                flag.dependency = Test::of([&*flag, condition]).into_dependency();
            }
        }
    }

    fn add_candidates(&mut self, toggles: Vec<Toggle>, site: Span) {
        // Paying for them bounds their memory. The next step notices if that was too much.
        self.meter.spend(64 * toggles.len()).ok();
        self.candidates.extend(toggles.into_iter().map(|toggle| Candidate { toggle, site }));
    }

    fn guard_with(&mut self, frame: &Frame, condition: &Value) {
        let reasons = Test::of([condition]).reasons;
        if reasons.is_empty() {
            return;
        }
        let outer = self.guard.iter().flat_map(|guard| guard.trail()).map(|step| step.span);
        let mut guard = Origin::from(frame.action_span());
        for switch in reasons.into_iter().chain(outer).take(NAMED_SWITCHES) {
            guard.add_step(switch, "depends on this setting");
        }
        self.guard = Some(Rc::new(guard));
    }

    fn run_range(
        &mut self,
        frame: &mut Frame,
        branch: &BranchNode,
        dot: &Value,
    ) -> Result<Flow, Limit> {
        frame.position = branch.pos.offset;
        let collection = self.evaluate(frame, &branch.pipe, dot)?;
        let items = self.items_of(&collection)?;
        let scope = frame.variables.len();
        for (key, item) in &items {
            for (name, value) in branch.pipe.decl.iter().rev().zip([item, key]) {
                frame.bind(name, value.clone(), branch.pipe.is_assign);
            }
            let flow = self.run_list(frame, &branch.body, item)?;
            frame.variables.truncate(scope);
            if flow == Flow::Break {
                break;
            }
        }

        let flow = match &branch.else_body {
            Some(body) if items.is_empty() => self.run_list(frame, body, dot),
            _ => Ok(Flow::Next),
        };

        frame.variables.truncate(scope);
        flow
    }

    fn items_of(&self, collection: &Value) -> Result<Vec<(Value, Value)>, Limit> {
        let numbered = |(index, item): (usize, Value)| (index.into(), item);
        let count = match collection.data {
            Data::Int(count) => usize::try_from(count).unwrap_or_default(),
            _ => collection.length().unwrap_or_default(),
        };

        self.meter.spend(count.saturating_mul(4))?;
        Ok(match (&collection.data, collection.as_list()) {
            (_, Some(items)) => items.iter().cloned().enumerate().map(numbered).collect(),
            (Data::Int(_), _) => (0..count).map(Value::from).enumerate().map(numbered).collect(),
            // One pass shows where the items would go.
            (Data::Unknown { is_set: true, .. }, _) => {
                vec![(collection.clone(), collection.clone())]
            }
            _ => {
                let keyed = |(key, value): (Key, Value)| {
                    let dependency = value.dependency.or_below(&collection.dependency, &key);
                    (Value::key_of(&key, &value), value.with_dependency(dependency))
                };
                collection.entries().into_iter().map(keyed).collect()
            }
        })
    }
}
