//! Classes, their instances and their fields.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::places::extended;
use super::worth::is_long;
use super::{Closure, Invocation, Machine, Subject, Type};
use crate::eval::code::Language;
use crate::eval::code::form::{Assignment, CONSTRUCTORS, Class, Name, Parameter};
use crate::eval::code::heap::{Choice, Import, Object, Shape, Slot, Value};
use crate::eval::code::trace::Wording;
use crate::model::{Span, Unknown};

const MAX_LINEAGE: usize = 16;

impl Machine<'_, '_> {
    pub(super) fn define_class(&mut self, class: &Rc<Class>) -> Value {
        let bases: Vec<Value> = class.bases.iter().map(|base| self.evaluate(base)).collect();
        let (index, scope) = (self.classes.len(), self.frame.scope);
        let mut defined =
            Type { class: Rc::clone(class), scope, lineage: vec![index], hidden_bases: Vec::new() };
        for base in bases {
            if let Value::Class(base) = base {
                defined.lineage.extend(&self.classes[base].lineage);
                defined.hidden_bases.extend(&self.classes[base].hidden_bases);
            } else {
                defined.hidden_bases.push(base);
            }
        }
        defined.lineage.truncate(MAX_LINEAGE);
        defined.hidden_bases.truncate(MAX_LINEAGE);
        self.classes.push(defined);
        self.steps += class.methods.len();
        for method in &class.methods {
            self.add_closure(Closure {
                function: Rc::clone(method),
                scope,
                class: Some(index),
                receiver: None,
            });
        }
        // A subclass may change what an inherited method launches.
        let is_overridden =
            |method: &Closure| class.methods.iter().any(|own| own.name == method.function.name);
        let is_launch = |method: &Closure| {
            self.program.is_marked(method.function.span) && !is_overridden(method)
        };
        let inherited: Vec<Closure> = self
            .methods(&self.classes[index].lineage[1..], Value::Null)
            .filter(is_launch)
            .collect();
        if self.spend(inherited.len() * 16, class.span)
            && !self.is_muted
            && self.queued.insert(class.span)
        {
            self.pending.extend(inherited.into_iter().map(|method| (method, Some(index))));
        }
        self.set_variable(Assignment::Declare, &class.name, Value::Class(index));
        Value::Class(index)
    }

    fn methods(&self, lineage: &[usize], receiver: Value) -> impl Iterator<Item = Closure> {
        lineage.iter().flat_map(move |&index| {
            let Type { class, scope, .. } = &self.classes[index];
            class.methods.iter().map(move |function| Closure {
                function: Rc::clone(function),
                scope: *scope,
                class: Some(index),
                receiver: Some(receiver),
            })
        })
    }

    fn method(&self, class: usize, receiver: Value, names: &[&str]) -> Option<Closure> {
        self.methods(&self.classes[class].lineage, receiver)
            .find(|method| names.contains(&&*method.function.name))
    }

    /// The method that the receiver's own class gives this name, even if a built-in one has it too.
    pub(super) fn own_method(&mut self, receiver: Value, name: &Name, span: Span) -> Option<Value> {
        let class = if let Value::Class(class) = receiver {
            class
        } else {
            self.heap.object(receiver)?.class?
        };
        let method = self
            .method(class, receiver, &[name])
            .or_else(|| self.method_elsewhere(class, receiver, name, span))?;
        self.closures.push(method);
        Some(Value::Function(self.closures.len() - 1))
    }

    /// Go spreads the methods of one type over the files of its package.
    fn method_elsewhere(
        &mut self,
        class: usize,
        receiver: Value,
        name: &Name,
        span: Span,
    ) -> Option<Closure> {
        if self.program.language != Language::Go {
            return None;
        }
        let Type { class, scope, .. } = &self.classes[class];
        let from = self.trace.modules[self.scopes[*scope].module].source.id;
        let import =
            Import { from, module: "".into(), name: format!("{}.{name}", class.name).into() };
        let found = self.imported(import, span);
        if let Value::Class(class) = found {
            return self.method(class, receiver, &[name]);
        }
        let unknown = self.unknown_member(receiver, name, span);
        let imports = self.imports_of(found);
        self.heap.object_mut(unknown)?.imports = imports;
        None
    }

    pub(super) fn call_inherited(&mut self, name: &str, call: Invocation) -> Value {
        let Some((class, receiver)) = self.frame.class.zip(self.frame.receiver) else {
            return self.computed(call.span, &[]);
        };
        let Type { lineage, hidden_bases, .. } = &self.classes[class];
        let (method, bases) = (
            self.methods(&lineage[1..], receiver).find(|method| *method.function.name == *name),
            hidden_bases.clone(),
        );
        match method {
            Some(method) => self.invoke(&method, Some(call), call.span),
            None => {
                if let ([base], true) = (bases.as_slice(), CONSTRUCTORS.contains(&name)) {
                    self.apply(*base, call);
                }
                self.computed(call.span, &bases)
            }
        }
    }

    pub(super) fn may_hide_members(&self, class: usize) -> bool {
        matches!(self.program.language, Language::Python | Language::JavaScript)
            || !self.classes[class].hidden_bases.is_empty()
    }

    /// A method, a property's value or a field's default.
    pub(super) fn class_member(
        &mut self,
        class: usize,
        subject: Value,
        name: &Name,
        span: Span,
    ) -> Option<Value> {
        if let Some(method) = self.method(class, subject, &[name]) {
            if method.function.is_property {
                return Some(self.invoke(
                    &method,
                    Some(Invocation { arguments: &[], span, callee: span }),
                    span,
                ));
            }
            self.closures.push(method);
            return Some(Value::Function(self.closures.len() - 1));
        }
        let is_field = |field: &Parameter| field.pattern.name() == Some(name);
        let mut lineage = self.classes[class].lineage.iter().map(|index| &self.classes[*index]);
        let (owner, scope) = lineage
            .find(|owner| owner.class.fields.iter().any(is_field))
            .map(|owner| (Rc::clone(&owner.class), owner.scope))?;
        let field = owner.fields.iter().find(|field| is_field(field))?;
        let cached: Name = format!("{name}=").into();
        if let Some((_, known)) = self
            .heap
            .object(subject)
            .and_then(|object| object.members.iter().find(|(known, _)| *known == cached))
        {
            return Some(*known);
        }
        let value = self.aside(scope, |machine| machine.field_default(field, subject, name, span));
        self.heap
            .object_mut(subject)
            .into_iter()
            .for_each(|object| object.members.push((cached.clone(), value)));
        Some(value)
    }

    /// The fields of an instance that are left at their defaults, as entries.
    pub(super) fn unset_fields(&mut self, instance: Value) -> Vec<Slot> {
        let Some((object, class)) =
            self.heap.object(instance).and_then(|object| Some((object, object.class?)))
        else {
            return Vec::new();
        };
        let fields =
            self.classes[class].lineage.iter().flat_map(|index| &self.classes[*index].class.fields);
        let defaults = fields.filter_map(|field| {
            Some((field.pattern.name()?.clone(), field.default.as_ref()?.span))
        });
        let is_unset = |(name, _): &(Name, Span)| {
            object.slots.iter().all(|slot| self.heap.key(slot) != Some(name))
        };
        let unset: Vec<(Name, Span)> = defaults.filter(is_unset).collect();
        let entry = |(name, span): (Name, Span)| {
            let value = self.class_member(class, instance, &name, span)?;
            Some(Slot { key: Some((self.string(&name, span), span)), ..Slot::new(value, span) })
        };
        unset.into_iter().filter_map(entry).collect()
    }

    fn field_default(
        &mut self,
        field: &Parameter,
        subject: Value,
        name: &Name,
        span: Span,
    ) -> Value {
        let default = field.default.as_ref().map(|default| self.evaluate(default));
        let object = self.heap.object(subject);
        let is_open = object.is_some_and(|object| {
            object.open.is_some() || object.slots.iter().any(|slot| slot.spread.is_some())
        });
        // Only Python's annotated fields are set by a constructor that is not written out.
        let is_settable = self.program.language == Language::Python
            && self
                .source_text(Span { end: field.pattern.span.end + 1, ..field.pattern.span })
                .ends_with(':');
        match default {
            Some(default) if !(is_open && is_settable) => default,
            _ => {
                let unknown = self.unknown_member(subject, name, span);
                self.assume(unknown, field, default, span)
            }
        }
    }

    /// Without a `call`, the instance is one that unknown code has made.
    pub(super) fn instantiate(
        &mut self,
        class: usize,
        call: Option<Invocation>,
        span: Span,
    ) -> Value {
        let declared = Rc::clone(&self.classes[class].class);
        let blank = match call {
            Some(_) => Object::new(Shape::Map, span),
            None => Object { is_named: true, ..Object::opaque("self", Unknown::Caller, span) },
        };
        let instance = self.add_object(Object {
            class: Some(class),
            path: declared.name.to_string(),
            ..blank
        });
        if let Some(constructor) = self.method(class, instance, &CONSTRUCTORS) {
            self.invoke(&constructor, call, span);
        } else if let Some(call) = call {
            let mut slots: Vec<Slot> =
                call.arguments.iter().filter(|slot| !slot.is_positional()).cloned().collect();
            for (field, slot) in declared.fields.iter().zip(call.positional()) {
                let key =
                    field.pattern.name().map(|name| (self.string(name, slot.span), slot.span));
                slots.push(Slot { key, ..slot.clone() });
            }
            self.add_slots(instance, slots);
        }
        if let Some(finisher) = self.method(class, instance, &["__post_init__"]) {
            self.invoke(&finisher, call.map(|call| Invocation { arguments: &[], ..call }), span);
        }
        instance
    }

    /// The object on which a method is walked when its caller is not in sight.
    pub(super) fn subject_of(&mut self, class: usize, method: &Closure) -> Value {
        let function = &method.function;
        let name = function.receiver.as_deref().unwrap_or_default();
        let blank = Object {
            class: Some(class),
            is_named: true,
            ..Object::opaque(name, Unknown::Caller, function.span)
        };
        let made = if function.is_constructor() {
            None
        } else {
            self.muted(|machine| machine.made_by_constructor(class, method))
        };
        let subject = made.unwrap_or_else(|| self.add_object(blank));
        if let Some(object) = self.heap.object_mut(subject) {
            (object.written, object.open) = (name.to_owned(), Some(Unknown::Caller));
        }
        self.subject = Some(Subject {
            value: subject,
            fields: HashMap::default(),
            called: HashSet::default(),
        });
        subject
    }

    fn made_by_constructor(&mut self, class: usize, method: &Closure) -> Option<Value> {
        let span = method.function.span;
        let constructor = match self.program.language {
            Language::Python | Language::JavaScript => {
                return Some(self.instantiate(class, None, span));
            }
            Language::Rust => self
                .method(class, Value::Class(class), &["new"])
                .or_else(|| self.method(class, Value::Class(class), &["default"]))?,
            Language::Go => {
                let name = &self.classes[class].class.name;
                let names = [
                    format!("New{name}"),
                    format!("new{}", name.get(..1)?.to_uppercase() + name.get(1..)?),
                    "New".to_owned(),
                ];
                let found = self.aside(method.scope, |machine| {
                    names.iter().find_map(|name| machine.variable(name, span))
                })?;
                let Value::Function(index) = found else {
                    return None;
                };
                self.closures[index].clone()
            }
        };
        let made = self.invoke(&constructor, None, span);
        let first = |choice: &Choice| {
            self.heap
                .object(choice.value)
                .and_then(|results| results.slots.first())
                .map(|slot| slot.value)
        };
        let choices = self.heap.choices(made, &self.guard);
        let mut candidates =
            choices.iter().flat_map(|choice| [Some(choice.value), first(choice)]).flatten();
        candidates.find(|value| {
            self.heap.object(*value).is_some_and(|object| object.class == Some(class))
        })
    }

    /// Before a field of the subject is first read, walks the other methods that change it, since any
    /// of them may have been called. Long ones wait until the field is known to matter, and an unknown
    /// stands for what they store.
    pub(super) fn settle_field(&mut self, object: Value, name: &Name, span: Span) -> Option<Value> {
        let subject = self.subject.as_mut().filter(|subject| subject.value == object)?;
        if let Some(settled) = subject.fields.get(name) {
            return *settled;
        }
        subject.fields.insert(name.clone(), None);
        let class = self.heap.object(object)?.class?;
        let is_writer = |method: &Closure| {
            !method.function.is_constructor() && self.changes_field(&method.function, Some(name))
        };
        let writers: Vec<Closure> =
            self.methods(&self.classes[class].lineage, object).filter(is_writer).collect();
        let import = Import::postponed(span, name);
        let mut waits = false;
        for writer in writers {
            let span = writer.function.span;
            if self.subject.as_ref()?.called.contains(&span) {
                continue;
            }
            if is_long(&writer.function) && !self.program.follows(&import) {
                waits = true;
                continue;
            }
            let outcome = self.new_test(span, Wording::IsCalled);
            self.aside(writer.scope, |machine| {
                machine.under(&outcome.into(), |machine| {
                    machine.muted(|machine| machine.invoke(&writer, None, span))
                })
            });
        }
        let written = extended(&self.heap.object(object).filter(|_| waits)?.written, name);
        let unknown = Object {
            is_named: true,
            imports: vec![import.into()],
            ..Object::opaque(written, Unknown::Computed, span)
        };
        let unknown = self.add_object(unknown);
        self.subject.as_mut()?.fields.insert(name.clone(), Some(unknown));
        Some(unknown)
    }
}
