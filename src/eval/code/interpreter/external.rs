//! Calls that leave the loaded code. They are what a trace records.

use std::rc::Rc;

use super::{Closure, Interpreter, Invocation};
use crate::eval::code::heap::{Dependency, Object, Shape, Slot, Value};
use crate::eval::code::{Call, Language, split_last_name};
use crate::model::Unknown;

/// Functions that call the argument at this position with the arguments after it.
const SCHEDULERS: [(&str, usize); 9] = [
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
/// Any function that is given one of these methods first is taken for a scheduler.
const SCHEDULED_METHODS: [&str; 5] = ["run", "create", "create_container", "Popen", "check_output"];
/// Go functions that fill the struct that they are given.
const FILLERS: [&str; 7] = ["Unmarshal", "Decode", "Get", "Load", "Read", "Parse", "Bind"];
/// How many functions a collection remembers having been passed to.
const MAX_BORROWERS: usize = 16;

impl Interpreter<'_, '_> {
    /// Records a pruned call like an external one.
    pub(super) fn skip(
        &mut self,
        closure: &Closure,
        call: Invocation,
        dependency: Option<Dependency>,
    ) -> Value {
        let name = closure.function.name.to_string();
        let callee = self.add_object(Object {
            dependencies: dependency.into_iter().map(Rc::new).collect(),
            ..Object::opaque(name.as_str(), Unknown::Computed, call.callee)
        });

        self.lend(call.arguments, callee);
        self.call_external(callee, name, call)
    }

    pub(super) fn call_external(&mut self, callee: Value, path: String, call: Invocation) -> Value {
        let name = split_last_name(&path).1;
        if let Some([function, arguments @ ..]) = self.scheduled_call(name, call.arguments) {
            return self
                .apply(function.value, Invocation { arguments, callee: function.span, ..call });
        }
        let Some(function) = self.heap.object(callee) else {
            return Value::Null;
        };

        let root = function.root;
        let is_imported = root.is_none() && function.own_import().is_some();
        let written = format!("{}(…)", function.written);
        let mut result = Object {
            path: format!("{path}()"),
            dependencies: function.dependencies.clone(),
            ..Object::opaque(written, Unknown::Computed, call.span)
        };

        // This call may turn out to reach a seed, once its receiver is known.
        if !result.dependencies.is_empty() && self.program.is_call_to_seed(call.callee) {
            let postponed = result.dependencies.iter().filter(|own| own.as_import().is_none());
            self.trace.needs.dependencies.extend(postponed.cloned());
        }

        // By convention, a capitalised Python name is a class, and its keywords become its fields.
        let is_class = self.language == Language::Python && name.starts_with(char::is_uppercase);
        if is_class && call.keywords().next().is_some() {
            result.shape = Shape::Map;
            result.slots = call.keywords().cloned().collect();
        }
        if is_imported && !is_class {
            self.lend(call.arguments, callee);
        }
        if self.language == Language::Go && FILLERS.iter().any(|filler| name.starts_with(filler)) {
            self.forget_empty_structs(call.arguments);
        }

        let chain = root.unwrap_or(Value::Object(self.heap.objects.next_id()));
        self.budget.charge(call.arguments.len());
        let id = self.trace.calls.add(Call {
            path,
            span: call.span,
            callee: call.callee,
            arguments: call.arguments.to_vec(),
            guard: self.guard.clone(),
            root: chain,
            starts_chain: root.is_none(),
            is_muted: self.is_muted,
        });
        self.add_object(Object { call: Some(id), root: Some(chain), ..result })
    }

    /// For `to_thread(f, a, b)` and its like: the function, followed by its arguments.
    fn scheduled_call<'s>(&self, name: &str, arguments: &'s [Slot]) -> Option<&'s [Slot]> {
        let is_scheduled_method = |function: &Object| {
            function.call.is_none()
                && function.path.contains('.')
                && SCHEDULED_METHODS.contains(&function.type_name())
        };
        let position = match (SCHEDULERS.iter().find(|(known, _)| *known == name), arguments) {
            (Some((_, position)), _) => *position,
            (None, [first, _, ..]) if is_scheduled_method(self.heap.object(first.value)?) => 0,
            _ => return None,
        };

        let is_callable = match arguments.get(position)?.value {
            Value::Function(_) | Value::Union(_) => true,
            other => self.heap.shape(other) == Some(Shape::Opaque),
        };
        is_callable.then(|| &arguments[position..])
    }

    /// Makes each collection among `arguments` depend on `function`, which may change it.
    fn lend(&mut self, arguments: &[Slot], function: Value) {
        let dependencies = self.heap.dependencies(function).to_vec();
        for slot in arguments {
            for choice in self.choices(slot.value) {
                if let Some(object) = self.heap.object_mut(choice.value)
                    && object.shape != Shape::Opaque
                    && object.dependencies.len() < MAX_BORROWERS
                {
                    object.dependencies.extend(dependencies.iter().cloned());
                }
            }
        }
    }

    fn forget_empty_structs(&mut self, arguments: &[Slot]) {
        for slot in arguments {
            if let Some(object) = self.heap.object_mut(slot.value)
                && object.is_record()
                && object.slots.is_empty()
            {
                object.shape = Shape::Opaque;
                object.open = Some(Unknown::Computed);
            }
        }
    }
}
