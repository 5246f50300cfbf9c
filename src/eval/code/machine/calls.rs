//! Calls: into functions whose body is in sight, and out to everything else.

use std::rc::Rc;

use super::library::meaning;
use super::places::extended;
use super::worth::Worth;
use super::{Closure, Frame, Invocation, Machine};
use crate::eval::code::form::{Assignment, Element, Expression, Kind, Name, Parameter, Spread};
use crate::eval::code::heap::{Import, Object, Shape, Slot, Value};
use crate::eval::code::{Call, Language, split_last_name};
use crate::model::{Span, Unknown};

/// Calls inside one another. A deeper one gives an unknown.
const MAX_CALL_DEPTH: usize = 12;
/// Functions that call one of their arguments with those that follow it.
const DEFERRING: [(&str, usize); 9] = [
    ("to_thread", 0),
    ("submit", 0),
    ("partial", 0),
    ("run_sync", 0),
    ("run_in_threadpool", 0),
    ("call_sync_from_async", 0),
    ("add_task", 0),
    ("apply_async", 0),
    ("run_in_executor", 1),
];
/// Any function that is given one of these first is taken to do the same.
const LAUNCHING: [&str; 5] = ["run", "create", "create_container", "Popen", "check_output"];
/// Go functions that fill the struct which they are given.
const FILLERS: [&str; 7] = ["Unmarshal", "Decode", "Get", "Load", "Read", "Parse", "Bind"];

impl Machine<'_, '_> {
    pub(super) fn call(&mut self, callee: &Expression, elements: &[Element], span: Span) -> Value {
        let (subject, name) = match &callee.kind {
            Kind::Member(subject, name) => (&**subject, Some(name)),
            _ => (callee, None),
        };
        let is_super = matches!(self.source_text(subject.span), "super" | "super()");
        let dropped = self.dropped;
        let receiver = if is_super { Value::Null } else { self.evaluate(subject) };
        let arguments = self.slots(elements);
        self.dropped = dropped;
        let call = Invocation { arguments: &arguments, span, callee: callee.span };
        match name {
            _ if is_super => self.call_inherited(name.map_or("constructor", |name| name), call),
            Some(name) if let Some(longer) = self.pushed_text(receiver, name, call) => {
                self.bind(Assignment::Extend, subject, longer);
                Value::Null
            }
            Some(name) => self.across(receiver, span, |machine, receiver| {
                machine.call_method(receiver, name, call)
            }),
            None => self.apply(receiver, call),
        }
    }

    /// Go and Rust change a string or a path in place.
    fn pushed_text(&mut self, receiver: Value, name: &str, call: Invocation) -> Option<Value> {
        let parts = [receiver, call.argument(0).filter(|_| self.program.language.has_builders())?];
        let is_text = |value: Value| {
            self.heap
                .choices(value, &self.guard)
                .iter()
                .all(|choice| self.heap.scalar(choice.value).is_some())
        };
        match name {
            "push" if is_text(receiver) && !self.source_text(call.span).ends_with("')") => {
                Some(self.join_path(&parts, call.span))
            }
            "push" if is_text(receiver) => Some(self.concatenate(&parts, call.span)),
            "WriteString" if is_text(receiver) => Some(self.concatenate(&parts, call.span)),
            "push_str" => Some(self.concatenate(&parts, call.span)),
            _ => None,
        }
    }

    fn call_method(&mut self, receiver: Value, name: &Name, call: Invocation) -> Value {
        if let Some(method) = self.own_method(receiver, name, call.span) {
            return self.apply(method, call);
        }
        let is_library = self.heap.object(receiver).is_some_and(|object| {
            object.is_library && meaning(&extended(&object.path, name)).is_some()
        });
        if !is_library && let Some(value) = self.built_in_method(receiver, name, call) {
            return value;
        }
        let method = match self.member(receiver, name, call.callee) {
            Value::Null => self.unknown_member(receiver, name, call.callee),
            method => method,
        };
        if let Some(root) = self.chain_root(receiver)
            && let Some(object) =
                self.heap.object_mut(method).filter(|object| object.shape == Shape::Opaque)
        {
            object.root = Some(root);
        }
        self.apply(method, call)
    }

    /// A builder that is handed in, or kept in a variable, is the start of every chain on it.
    fn chain_root(&self, receiver: Value) -> Option<Value> {
        let object = self.heap.object(receiver)?;
        object.root.or((object.open == Some(Unknown::Caller)).then_some(receiver))
    }

    pub(super) fn apply(&mut self, callee: Value, call: Invocation) -> Value {
        self.across(callee, call.span, |machine, callee| match callee {
            Value::Function(index) => {
                machine.invoke(&machine.closures[index].clone(), Some(call), call.span)
            }
            Value::Class(class) => machine.instantiate(class, Some(call), call.span),
            // Python's `cls(…)`, in a class method that is walked on its own.
            Value::Object(index) if let Some(class) = machine.heap.objects[index].class => {
                machine.instantiate(class, Some(call), call.span)
            }
            Value::Object(index) => {
                let Object { path, is_library, .. } = &machine.heap.objects[index];
                let (path, is_library) = (path.clone(), *is_library);
                let known =
                    if is_library { machine.library_function(callee, &path, call) } else { None };
                known.unwrap_or_else(|| machine.call_out(callee, path, call))
            }
            _ => machine.computed(call.span, &[]),
        })
    }

    pub(super) fn call_with(&mut self, callee: Value, values: &[Value], span: Span) -> Value {
        let arguments: Vec<Slot> = values.iter().map(|value| Slot::new(*value, span)).collect();
        self.apply(callee, Invocation { arguments: &arguments, span, callee: span })
    }

    fn call_out(&mut self, callee: Value, path: String, call: Invocation) -> Value {
        let name = split_last_name(&path).1;
        let listed = DEFERRING
            .iter()
            .find(|(deferring, _)| *deferring == name)
            .map(|(_, position)| *position);
        let passes_launch = || match call.arguments {
            [first, _, ..] => self.heap.object(first.value).is_some_and(|function| {
                function.call.is_none()
                    && function.path.contains('.')
                    && LAUNCHING.contains(&function.type_name())
            }),
            _ => false,
        };
        if let Some(position) = listed.or_else(|| passes_launch().then_some(0))
            && let Some([function, arguments @ ..]) = call.arguments.get(position..)
            && matches!(function.value, Value::Function(_) | Value::Either(_) | Value::Object(_))
            && self.heap.shape(function.value).is_none_or(|shape| shape == Shape::Opaque)
        {
            return self
                .apply(function.value, Invocation { arguments, callee: function.span, ..call });
        }
        let Some(function) = self.heap.object(callee) else {
            return Value::Null;
        };
        let (root, imports) = (function.root, function.imports.clone());
        // This call may lead to a launch, once the object that it is made on is known.
        if !imports.is_empty() && self.program.is_sought(call.callee) {
            self.trace
                .needs
                .imports
                .extend(imports.iter().filter(|import| import.is_postponed()).cloned());
        }
        let mut result =
            Object::opaque([&function.written, "(…)"].concat(), Unknown::Computed, call.span);
        // By convention, a Python name in capitals is a class, and its keywords become its fields.
        let is_class =
            self.program.language == Language::Python && name.starts_with(char::is_uppercase);
        if is_class && call.arguments.iter().any(|slot| !slot.is_positional()) {
            let slots =
                call.arguments.iter().filter(|slot| !slot.is_positional()).cloned().collect();
            result = Object { shape: Shape::Map, slots, ..result };
        }
        if !is_class && root.is_none() && function.is_import() {
            self.lend(call.arguments, callee);
        }
        if self.program.language == Language::Go
            && FILLERS.iter().any(|filler| name.starts_with(filler))
        {
            self.forget_structs(call.arguments);
        }
        let index = self.trace.calls.len();
        let chain = root.unwrap_or(Value::Object(self.heap.objects.len()));
        let result = self.add_object(Object {
            path: [&path, "()"].concat(),
            call: Some(index),
            root: Some(chain),
            imports,
            ..result
        });
        let Invocation { arguments, span, callee } = call;
        let (arguments, guard) = (arguments.to_vec(), self.guard.clone());
        self.steps += arguments.len();
        self.trace.calls.push(Call {
            path,
            span,
            callee,
            arguments,
            guard,
            root: chain,
            starts_chain: root.is_none(),
            is_muted: self.is_muted,
        });
        result
    }

    /// Notes that an imported function may change the collections that it is given.
    fn lend(&mut self, arguments: &[Slot], function: Value) {
        let imports = self.imports_of(function);
        for choice in arguments
            .iter()
            .flat_map(|slot| self.heap.choices(slot.value, &self.guard))
            .collect::<Vec<_>>()
        {
            if let Some(object) = self
                .heap
                .object_mut(choice.value)
                .filter(|object| object.shape != Shape::Opaque && object.imports.len() < 16)
            {
                object.imports.extend(imports.iter().cloned());
            }
        }
    }

    fn forget_structs(&mut self, arguments: &[Slot]) {
        for slot in arguments {
            if let Some(object) = self
                .heap
                .object_mut(slot.value)
                .filter(|object| object.is_record() && object.slots.is_empty())
            {
                (object.shape, object.open) = (Shape::Opaque, Some(Unknown::Computed));
            }
        }
    }

    pub(super) fn add_closure(&mut self, closure: Closure) -> Value {
        let span = closure.function.span;
        if !self.is_muted && self.program.is_marked(span) && self.queued.insert(span) {
            self.pending.push((closure.clone(), closure.class));
        }
        self.closures.push(closure);
        Value::Function(self.closures.len() - 1)
    }

    /// Walks a function for a caller that is not in sight.
    pub(super) fn enter_alone(&mut self, closure: &Closure, class: Option<usize>) -> Value {
        let span = closure.function.span;
        let receiver = class
            .filter(|_| closure.function.receiver.is_some())
            .map(|class| self.subject_of(class, closure));
        self.invoke(&Closure { receiver, ..closure.clone() }, None, span)
    }

    /// Without a `call`, the arguments are whatever a caller chooses.
    pub(super) fn invoke(
        &mut self,
        closure: &Closure,
        call: Option<Invocation>,
        span: Span,
    ) -> Value {
        let function = &closure.function;
        let is_too_deep = self.stack.len() >= MAX_CALL_DEPTH || self.stack.contains(&function.span);
        match call.map(|call| {
            (call, if is_too_deep { Worth::Nothing } else { self.worth(closure, call) })
        }) {
            Some((call, Worth::Nothing)) => return self.pass_over(closure, call, None),
            Some((call, Worth::Asking(import))) => {
                return self.pass_over(closure, call, Some(import));
            }
            None if is_too_deep => return self.computed(span, &[]),
            _ => {}
        }
        if call.is_some() && !self.is_muted {
            self.called.insert(function.span);
        }
        if let Some(subject) =
            self.subject.as_mut().filter(|subject| Some(subject.value) == closure.receiver)
        {
            subject.called.insert(function.span);
        }
        let scope = self.new_scope(closure.scope);
        let receiver =
            closure.receiver.or(self.frame.receiver.filter(|_| function.owner.is_none()));
        let caller = std::mem::replace(
            &mut self.frame,
            Frame { scope, class: closure.class, receiver, ..Frame::default() },
        );
        let guard = self.guard.clone();
        self.stack.push(function.span);
        if let Some((name, receiver)) = function.receiver.as_ref().zip(closure.receiver) {
            self.set_variable(Assignment::Declare, name, receiver);
        }
        for (parameter, value) in
            function.parameters.iter().zip(self.match_arguments(&function.parameters, call))
        {
            let is_open =
                call.is_none_or(|call| call.arguments.iter().any(|slot| slot.spread.is_some()));
            let value = self.parameter_value(parameter, value, is_open);
            self.bind(Assignment::Declare, &parameter.pattern, value);
        }
        let was_logging = std::mem::take(&mut self.is_logging);
        self.evaluate(&function.body);
        self.is_logging = was_logging;
        self.stack.pop();
        let mut returns = std::mem::replace(&mut self.frame, caller).returns;
        returns.iter_mut().for_each(|choice| choice.guard = choice.guard.without(&guard));
        self.guard = guard;
        self.either(returns, span)
    }

    /// A call that is not walked counts as one that leaves the known code.
    fn pass_over(&mut self, closure: &Closure, call: Invocation, import: Option<Import>) -> Value {
        let (name, imports) =
            (closure.function.name.to_string(), import.into_iter().map(Rc::new).collect());
        let callee = self.add_object(Object {
            imports,
            ..Object::opaque(name.as_str(), Unknown::Computed, call.callee)
        });
        self.call_out(callee, name, call)
    }

    /// The arguments that each parameter receives. Several are alternatives, or the rest.
    pub(super) fn match_arguments(
        &mut self,
        parameters: &[Parameter],
        call: Option<Invocation>,
    ) -> Vec<Option<Slot>> {
        let Some(call) = call else {
            return vec![None; parameters.len()];
        };
        self.steps += parameters.len() * call.arguments.len() / 8;
        let mut positional = call.positional().peekable();
        let mut matched = Vec::new();
        for parameter in parameters {
            let span = parameter.pattern.span;
            let is_named = |slot: &&Slot, parameter: &Parameter| {
                self.heap
                    .key(slot)
                    .is_some_and(|key| parameter.pattern.name().is_some_and(|name| **name == *key))
            };
            matched.push(match parameter.rest {
                Some(Spread::Items) => Some(Slot::new(
                    self.add_collection(Shape::List, positional.by_ref().cloned().collect(), span),
                    span,
                )),
                Some(Spread::Entries) => {
                    let is_rest = |slot: &&Slot| {
                        !slot.is_positional()
                            && !parameters.iter().any(|other| is_named(slot, other))
                    };
                    let slots = call.arguments.iter().filter(is_rest).cloned().collect();
                    Some(Slot::new(self.add_collection(Shape::Map, slots, span), span))
                }
                None => {
                    let keyed = call.arguments.iter().rfind(|slot| is_named(slot, parameter));
                    keyed.or_else(|| positional.next_if(|slot| slot.spread.is_none())).cloned()
                }
            });
        }
        matched
    }

    fn parameter_value(
        &mut self,
        parameter: &Parameter,
        given: Option<Slot>,
        is_open: bool,
    ) -> Value {
        if let Some(given) = given {
            return given.value;
        }
        let default = parameter.default.as_ref().map(|default| self.evaluate(default));
        match default {
            Some(default) if !is_open => default,
            None if !is_open && self.program.language == Language::JavaScript => Value::Null,
            _ => {
                let span = parameter.pattern.span;
                let name = parameter.pattern.name().map_or("options", |name| name);
                let unknown = self.add_object(Object {
                    is_named: true,
                    ..Object::opaque(name, Unknown::Caller, span)
                });
                self.assume(unknown, parameter, default, span)
            }
        }
    }

    /// What to take for a parameter or field that someone else sets, given its type and default.
    pub(super) fn assume(
        &mut self,
        unknown: Value,
        parameter: &Parameter,
        default: Option<Value>,
        span: Span,
    ) -> Value {
        if let Some(annotation) = &parameter.annotation
            && let Some(mut object) = self.heap.object(unknown).cloned()
        {
            let named = self.evaluate(annotation);
            self.give_type(&mut object, named);
            self.heap.object_mut(unknown).into_iter().for_each(|slot| slot.clone_from(&object));
        }
        default.map_or(unknown, |default| self.default_for(unknown, default, span))
    }
}
