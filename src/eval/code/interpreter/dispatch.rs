//! Calls through an interface: a method of an unknown receiver may be that of any class that has
//! it.

use std::mem;

use super::{Closure, Interpreter, Invocation};
use crate::eval::code::Language;
use crate::eval::code::heap::{Choice, Shape, Value};
use crate::eval::code::program::Implementation;
use crate::syntax::code::ir::{Function, Name, Spread};

impl Interpreter<'_, '_> {
    /// Whether the receiver may be an instance of one of the repository's classes, but it is not
    /// known which. What a library returns is the library's own.
    pub(super) fn has_unknown_class(&self, receiver: Value) -> bool {
        self.heap.object(receiver).is_some_and(|object| {
            object.shape == Shape::Opaque
                && !object.is_library
                && !self.is_from_library(object.root)
        })
    }

    fn is_from_library(&self, root: Option<Value>) -> bool {
        let call = root.and_then(|root| self.heap.object(root)?.call);
        call.is_some_and(|call| self.trace.calls[call].is_library)
    }

    /// Calls each known implementation of the method that accepts these arguments.
    pub(super) fn call_implementations(&mut self, name: &Name, call: Invocation) -> Option<Value> {
        let mut results: Vec<Choice> = Vec::new();
        for implementation in self.program.implementations(name).to_vec() {
            results.extend(self.call_implementation(&implementation, name, call).map(Choice::from));
        }
        (!results.is_empty()).then(|| self.union(results, call.span))
    }

    fn call_implementation(
        &mut self,
        implementation: &Implementation,
        name: &Name,
        call: Invocation,
    ) -> Option<Value> {
        let module = self.load(&implementation.module);
        let Value::Class(class) = self.exported(module, &implementation.class, 0, call.span)?
        else {
            return None;
        };
        let method = self.find_method(class, Value::Null, &[name])?;

        // A class that calls its own method's name on something else wraps that other thing.
        let is_wrapper = self.frame.class == Some(class);
        if is_wrapper || is_stub(&method.function) || !self.accepts(&method.function, call) {
            return None;
        }

        let outer = mem::take(&mut self.entry_receiver);
        let receiver = Some(self.new_entry_receiver(class, &method));
        let result = self.invoke(&Closure { receiver, ..method }, Some(call), call.span);
        self.entry_receiver = outer;
        Some(result)
    }

    fn accepts(&self, function: &Function, call: Invocation) -> bool {
        let parameters = &function.parameters;
        let has_rest = |kind| parameters.iter().any(|parameter| parameter.rest == Some(kind));
        let is_parameter = |key: &str| {
            parameters
                .iter()
                .any(|parameter| parameter.pattern.name().is_some_and(|own| **own == *key))
        };

        let count = call.positional().count();
        let is_exact = matches!(self.language, Language::Go | Language::Rust);
        let takes_count = count == parameters.len() || (count < parameters.len() && !is_exact);
        let takes_keywords =
            call.keywords().filter_map(|slot| self.heap.key(slot)).all(is_parameter);
        (takes_count || has_rest(Spread::Items)) && (takes_keywords || has_rest(Spread::Entries))
    }
}

/// Whether a method is only a placeholder for subclasses, such as `pass` or a lone `raise`.
pub(super) fn is_stub(method: &Function) -> bool {
    let effects = method.effects();
    !effects.returns_value && !effects.has_calls && effects.writes.is_empty()
}
