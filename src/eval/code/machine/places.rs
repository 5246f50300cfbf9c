//! Reading and writing members, entries and patterns.

use super::Machine;
use crate::eval::code::Language;
use crate::eval::code::form::{Assignment, Expression, Kind, Name, Operator};
use crate::eval::code::guard::Guard;
use crate::eval::code::heap::{Choice, Import, Object, Shape, Slot, Value, possible};
use crate::model::{Span, Unknown};

const ENVIRONMENTS: [&str; 5] =
    ["os.environ", "process.env", "Bun.env", "Deno.env", "import.meta.env"];
const MAX_PATH_BYTES: usize = 160;

impl Machine<'_, '_> {
    pub(super) fn member(&mut self, subject: Value, name: &Name, span: Span) -> Value {
        self.across(subject, span, |machine, subject| match subject {
            Value::Object(_) => machine.object_member(subject, name, span),
            Value::Class(class) => machine
                .class_member(class, subject, name, span)
                .unwrap_or_else(|| machine.computed(span, &[])),
            Value::Module(module) => machine
                .exported(module, name, 0, span)
                .unwrap_or_else(|| machine.computed(span, &[])),
            Value::Scalar(_) if &**name == "parent" => machine.parent_folder(subject, span),
            // The value of an enum's member.
            Value::Scalar(_) if &**name == "value" => subject,
            Value::Null => Value::Null,
            _ => machine.computed(span, &[subject]),
        })
    }

    fn object_member(&mut self, subject: Value, name: &Name, span: Span) -> Value {
        if self.is_environment(subject) {
            return self.environment_variable(name, span);
        }
        if self.heap.shape(subject) == Some(Shape::List) {
            return name
                .parse()
                .ok()
                .and_then(|index| self.item_at(subject, index))
                .unwrap_or_else(|| self.computed(span, &[]));
        }
        let unsettled = self.settle_field(subject, name, span);
        let Some(object) = self.heap.object(subject) else {
            return Value::Null;
        };
        self.steps += object.slots.len() / 8;
        let entries = object.slots.iter().filter(|slot| self.heap.key(slot) == Some(name));
        let entries: Vec<Slot> = entries.cloned().collect();
        let is_item = self.turns.iter().any(|turn| turn.item == subject);
        let stored = |slot: Slot| Choice {
            value: if is_item { self.taken_from(&slot) } else { slot.value },
            guard: slot.guard,
        };
        let stored: Vec<Choice> = entries.into_iter().map(stored).collect();
        let mut absent = Guard::default();
        let may_be_absent = stored.iter().all(|choice| absent.survives(&choice.guard))
            && !absent.excludes(&self.guard);
        let mut choices = if may_be_absent {
            vec![Choice { guard: absent, value: self.absent_member(subject, name, span) }]
        } else {
            Vec::new()
        };
        choices.extend(stored.into_iter().chain(unsettled.map(Choice::from)));
        match self.either(possible(&choices, &self.guard), span) {
            // A field that starts empty is set from outside.
            Value::Null if self.subject.as_ref().is_some_and(|own| own.value == subject) => {
                self.unknown_member(subject, name, span)
            }
            value => value,
        }
    }

    fn absent_member(&mut self, subject: Value, name: &Name, span: Span) -> Value {
        let Some(object) = self.heap.object(subject) else {
            return Value::Null;
        };
        let has_unknown_keys = object.slots.iter().any(|slot| self.heap.key(slot).is_none());
        // What an imported type's `default()` holds is only known once the import is followed.
        let awaits_import = self.program.language == Language::Rust && !object.imports.is_empty();
        let (is_open, class) =
            (object.open.is_some() || has_unknown_keys || awaits_import, object.class);
        let own = class.and_then(|class| self.class_member(class, subject, name, span));
        match own.or_else(|| {
            self.embedded_struct(subject).map(|embedded| self.member(embedded, name, span))
        }) {
            Some(value) => value,
            None if is_open || class.is_some_and(|class| self.may_hide_members(class)) => {
                self.unknown_member(subject, name, span)
            }
            None => Value::Null,
        }
    }

    /// Go reaches the fields of an embedded struct, whose key is its type's name, through its holder.
    fn embedded_struct(&self, holder: Value) -> Option<Value> {
        let is_embedded = |slot: &&Slot| {
            let is_older = matches!((slot.value, holder), (Value::Object(inner), Value::Object(outer)) if inner < outer);
            is_older
                && self.heap.object(slot.value).is_some_and(|inner| {
                    inner.class.is_some() && Some(inner.type_name()) == self.heap.key(slot)
                })
        };
        let slots =
            &self.heap.object(holder).filter(|_| self.program.language == Language::Go)?.slots;
        slots.iter().find(is_embedded).map(|slot| slot.value)
    }

    pub(super) fn unknown_member(&mut self, subject: Value, name: &Name, span: Span) -> Value {
        let Some(object) = self.heap.object(subject) else {
            return self.computed(span, &[subject]);
        };
        self.steps += object.members.len() / 8;
        if let Some((_, known)) = object.members.iter().find(|(known, _)| known == name) {
            return *known;
        }
        let value = match object.namespace.clone() {
            Some((from, module)) => {
                self.imported(Import { from, module, name: name.clone() }, span)
            }
            None => {
                let spread = object
                    .slots
                    .iter()
                    .filter(|slot| slot.spread.is_some())
                    .find_map(|slot| self.heap.object(slot.value));
                let why = object
                    .open
                    .or(spread.and_then(|spread| spread.open))
                    .unwrap_or(Unknown::Computed);
                let bases =
                    object.class.iter().flat_map(|class| &self.classes[*class].hidden_bases);
                let imports = bases
                    .flat_map(|base| self.imports_of(*base))
                    .chain(object.imports.iter().cloned());
                let member = Object {
                    path: extended(&object.path, name),
                    is_named: true,
                    is_library: object.is_library,
                    root: object.root,
                    imports: imports
                        .chain(spread.into_iter().flat_map(|spread| spread.imports.iter().cloned()))
                        .take(8)
                        .collect(),
                    ..Object::opaque(
                        if is_identifier(name) {
                            extended(&object.written, name)
                        } else {
                            format!("{}[…]", object.written)
                        },
                        why,
                        if why == Unknown::Caller { object.span } else { span },
                    )
                };
                self.add_object(member)
            }
        };
        if let Some(object) = self.heap.object_mut(subject) {
            object.members.push((name.clone(), value));
            let born = object.born.clone();
            self.heap
                .object_mut(value)
                .into_iter()
                .filter(|member| member.shape == Shape::Opaque)
                .for_each(|member| member.born = born.clone());
        }
        value
    }

    pub(super) fn is_environment(&self, value: Value) -> bool {
        self.heap.object(value).is_some_and(|object| ENVIRONMENTS.contains(&object.path.as_str()))
    }

    pub(super) fn named_variable(&mut self, name: Value, span: Span) -> Value {
        let name =
            self.texts(name, span).first().map(|(_, text)| text.to_string()).unwrap_or_default();
        self.environment_variable(&name, span)
    }

    fn environment_variable(&mut self, name: &str, span: Span) -> Value {
        match name {
            "HOME" | "USERPROFILE" => self.string("~", span),
            "PWD" | "CARGO_MANIFEST_DIR" | "GITHUB_WORKSPACE" => self.string(".", span),
            _ => self.add_object(Object {
                is_named: true,
                ..Object::opaque(format!("${name}"), Unknown::Environment, span)
            }),
        }
    }

    pub(super) fn index(&mut self, subject: Value, index: Value, span: Span) -> Value {
        self.across(subject, span, |machine, subject| {
            machine.across(index, span, |machine, index| {
                match (machine.heap.shape(subject), machine.heap.string(index)) {
                    (Some(Shape::Opaque), _) if machine.heap.number(index).is_some() => {
                        machine.unknown_item(subject, span)
                    }
                    (Some(_), Some(key)) => machine.object_member(subject, &key.into(), span),
                    (Some(_), None) if machine.is_environment(subject) => {
                        machine.named_variable(index, span)
                    }
                    (Some(_), None) => machine.any_value(subject, index, span),
                    (None, _) => machine.computed(span, &[subject]),
                }
            })
        })
    }

    /// What a collection may hold under a key that is not known.
    fn any_value(&mut self, subject: Value, key: Value, span: Span) -> Value {
        let Some(object) = self.heap.object(subject).cloned() else {
            return Value::Null;
        };
        let same_key: Vec<&Slot> = object
            .slots
            .iter()
            .filter(|slot| slot.key.is_some_and(|(own, _)| own == key))
            .collect();
        let slots = if same_key.is_empty() { object.slots.iter().collect() } else { same_key };
        let mut choices = Vec::new();
        for slot in slots {
            let value = if slot.spread.is_some() {
                self.unknown_item(slot.value, span)
            } else {
                slot.value
            };
            choices.push(Choice { guard: slot.guard.clone(), value });
        }
        if choices.is_empty() || object.open.is_some() {
            choices.push(self.unknown_item(subject, span).into());
        }
        self.either(choices, span)
    }

    pub(super) fn assign(
        &mut self,
        assignment: Assignment,
        target: &Expression,
        written: &Expression,
    ) -> Value {
        let value = self.evaluate(written);
        match assignment {
            Assignment::Declare | Assignment::Replace => {
                self.store(assignment, target, &Slot::new(value, written.span))
            }
            Assignment::Extend | Assignment::ExtendCopy => {
                self.extend(assignment, target, &Slot::new(value, written.span))
            }
        }
        value
    }

    fn extend(&mut self, assignment: Assignment, target: &Expression, addition: &Slot) {
        let span = target.span.through(addition.span, u32::MAX).unwrap_or(addition.span);
        let mut old = self.evaluate(target);
        let shapes =
            [addition.value, old].map(|value| self.heap.choices(value, &self.guard)).concat();
        let Some(shape) = shapes.iter().find_map(|choice| {
            self.heap.shape(choice.value).filter(|shape| *shape != Shape::Opaque)
        }) else {
            let sum = self.operate(Operator::Add, &Slot::new(old, target.span), addition, span);
            return self.store(Assignment::Extend, target, &Slot::new(sum, span));
        };
        if assignment == Assignment::ExtendCopy || old == Value::Null {
            // The copy stands in on every path, so that only what is added has a condition.
            let guard = std::mem::take(&mut self.guard);
            let current = self.evaluate(target);
            let mut copies = self.heap.choices(current, &self.guard);
            for copy in &mut copies {
                copy.value = self.copy(shape, &Slot::new(copy.value, target.span));
            }
            old = self.either(copies, span);
            self.store(assignment, target, &Slot::new(old, target.span));
            self.guard = guard;
        }
        let slots = self.spread(shape, addition);
        self.add_slots(old, slots);
    }

    pub(super) fn bind(&mut self, assignment: Assignment, pattern: &Expression, value: Value) {
        self.store(assignment, pattern, &Slot::new(value, pattern.span));
    }

    fn store(&mut self, assignment: Assignment, target: &Expression, slot: &Slot) {
        let (value, span) = (slot.value, target.span);
        match &target.kind {
            Kind::Name(name) => self.set_variable(assignment, name, value),
            // A pattern such as `Mode::Host` binds nothing.
            Kind::Member(..) if assignment == Assignment::Declare => {}
            Kind::Member(subject, name) => {
                let start = span.range().end.saturating_sub(name.len());
                let at_name = Span::new(span.file, start..span.range().end);
                let key = self.string(name, at_name);
                self.put(subject, Slot { key: Some((key, at_name)), ..slot.clone() });
            }
            Kind::Index(subject, index) => {
                let key = Some((self.evaluate(index), index.span));
                self.put(subject, Slot { key, ..slot.clone() });
            }
            Kind::Slice(parts) => {
                let (list, at) = (self.evaluate(&parts[0]), self.evaluate(&parts[1]));
                let slots = self.spread(Shape::List, slot);
                self.insert(list, self.heap.number(at), &slots, span);
            }
            Kind::List(patterns) => {
                for (index, pattern) in patterns.iter().enumerate() {
                    let part = match pattern.spread {
                        Some(_) => self.computed(pattern.value.span, &[value]),
                        None => self.across(value, span, |machine, whole| {
                            machine.part_of(whole, index, pattern.value.span)
                        }),
                    };
                    self.bind(assignment, &pattern.value, part);
                }
            }
            Kind::Record(_, patterns) => {
                for pattern in patterns {
                    let key = pattern.key.as_ref().map(|key| self.evaluate(key));
                    let part = key.map_or(value, |key| self.index(value, key, pattern.value.span));
                    self.bind(assignment, &pattern.value, part);
                }
            }
            Kind::Binary(Operator::Or, pattern, default) => {
                let default = self.evaluate(default);
                let value = self.with_fallback(value, default, span);
                self.bind(assignment, pattern, value);
            }
            _ => {}
        }
    }

    /// One of the values that are unpacked from `whole`. In Go, `value, err := f()` unpacks anything.
    fn part_of(&mut self, whole: Value, index: usize, span: Span) -> Value {
        let is_go = self.program.language == Language::Go;
        match self.heap.object(whole) {
            Some(list) if list.shape == Shape::List => {
                match self.item_at(whole, index.cast_signed()) {
                    Some(item) => item,
                    None => self.unknown_item(whole, span),
                }
            }
            object
                if is_go
                    && index == 0
                    && object.is_none_or(|object| {
                        object.call.is_some() || object.is_named || object.is_record()
                    }) =>
            {
                whole
            }
            _ => self.unknown_item(whole, span),
        }
    }

    /// Sets an entry of whatever `holder` is, making that first if it is a zero value.
    fn put(&mut self, holder: &Expression, slot: Slot) {
        let mut subject = self.evaluate(holder);
        if subject == Value::Null && matches!(holder.kind, Kind::Name(_) | Kind::Member(..)) {
            let guard = std::mem::take(&mut self.guard);
            subject = self.add_collection(Shape::Map, Vec::new(), holder.span);
            self.bind(Assignment::Extend, holder, subject);
            self.guard = guard;
        }
        self.add_slots(subject, vec![slot]);
    }
}

/// `path.name`, cut at the front if it grows long.
pub(super) fn extended(path: &str, name: &str) -> String {
    let path = &path[path.ceil_char_boundary(path.len().saturating_sub(MAX_PATH_BYTES))..];
    if path.is_empty() { name.to_owned() } else { [path, ".", name].concat() }
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(|letter| letter.is_alphanumeric() || "_#$".contains(letter))
}
