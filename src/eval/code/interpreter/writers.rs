//! Fields and globals that other functions write. Any of those may have been called earlier.

use super::members::member_path;
use super::pruning::is_small;
use super::{Closure, Interpreter};
use crate::eval::code::arena::ScopeId;
use crate::eval::code::heap::{Choice, Dependency, Object, Shape, Value};
use crate::eval::code::trace::TestKind;
use crate::eval::code::{Language, mentions};
use crate::model::{Span, Unknown};
use crate::syntax::code::ir::{Function, Literal, Name};

impl Interpreter<'_, '_> {
    /// Before a field of the entry receiver is first read, runs the methods that write it.
    ///
    /// Large methods are postponed until the field is known to matter. In that case this returns an
    /// unknown that stands for what they store.
    pub(super) fn run_field_writers(
        &mut self,
        object: Value,
        name: &Name,
        span: Span,
    ) -> Option<Value> {
        let receiver = self.entry_receiver.as_mut().filter(|receiver| receiver.value == object)?;
        if let Some(postponed) = receiver.fields.get(name) {
            return *postponed;
        }
        receiver.fields.insert(name.clone(), None);

        let class = self.heap.object(object)?.class?;
        let methods = self.methods(&self.classes[class].lineage, object);
        let writers: Vec<Closure> =
            methods.filter(|method| self.writes_field(&method.function, name)).collect();

        let dependency = Dependency::Field(span.file, name.clone());
        let mut is_postponed = false;
        for writer in writers {
            if self.entry_receiver.as_ref()?.called.contains(&writer.function.span) {
                continue;
            }
            if is_small(&writer.function) || self.program.follows(&dependency) {
                self.run_writer(&writer);
            } else {
                is_postponed = true;
            }
        }
        if !is_postponed {
            return None;
        }

        let written = member_path(&self.heap.object(object)?.written, name);
        let unknown = self.add_object(Object {
            dependencies: vec![dependency.into()],
            ..Object::named(written, Unknown::Computed, span)
        });
        self.entry_receiver.as_mut()?.fields.insert(name.clone(), Some(unknown));
        Some(unknown)
    }

    fn writes_field(&self, method: &Function, field: &Name) -> bool {
        let may_write =
            || mentions::writes(self.trace.source_text(method.span), field).next().is_some();
        if method.is_constructor() || !crate::knowledge::prefilter::passes(may_write) {
            return false;
        }

        method.effects().writes.iter().any(|write| {
            method.receiver.as_ref() == Some(&write.variable) && write.field.as_ref() == Some(field)
        })
    }

    /// Before a global is first read, applies what other code may have written to it.
    pub(super) fn run_global_writers(&mut self, globals: ScopeId, name: &str, span: Span) {
        let Some((name, choices)) = self.scopes[globals].variables.get_key_value(name) else {
            return;
        };
        let is_data = |choice: &Choice| match choice.value {
            Value::Null | Value::Scalar(_) | Value::Union(_) => true,
            other => matches!(self.heap.shape(other), Some(Shape::List | Shape::Map)),
        };
        let name = name.clone();
        if !choices.iter().any(is_data) || !self.settled_globals.insert((globals, name.clone())) {
            return;
        }

        let module = self.modules[self.scopes[globals].module].ir.clone();
        let mut writers: Vec<_> = mentions::writes(&module.source.text, &name)
            .filter_map(|offset| module.functions_at(offset).last())
            .filter(|function| function.effects().writes_to(&name))
            .collect();
        writers.dedup_by_key(|function| function.span);

        for function in writers {
            if !self.called.contains(&function.span) && !self.stack.contains(&function.span) {
                let function = function.clone();
                self.run_writer(&Closure { function, scope: globals, class: None, receiver: None });
            }
        }
        self.doubt_exported_switch(globals, &name, span);
    }

    /// A boolean global that another file assigns to is only a default.
    fn doubt_exported_switch(&mut self, globals: ScopeId, name: &Name, span: Span) {
        let Some([Choice { value, .. }]) =
            self.scopes[globals].variables.get(name).map(Vec::as_slice)
        else {
            return;
        };
        let value = *value;
        let is_switch =
            self.heap.scalar(value).is_some_and(|scalar| scalar.literal == Literal::Boolean);
        let is_assignable = matches!(self.language, Language::Python | Language::Go);

        if is_switch && is_assignable && self.program.is_assigned_elsewhere(name) {
            let unknown = self.add_object(Object::named(&**name, Unknown::Computed, span));
            let default = self.with_default(unknown, value, span);
            self.scopes[globals].variables.insert(name.clone(), vec![default.into()]);
        }
    }

    /// Runs a function for its side effects, with unknown arguments.
    fn run_writer(&mut self, writer: &Closure) {
        let span = writer.function.span;
        let was_called = self.new_test(span, TestKind::WasCalled);
        self.detached(writer.scope, |this| {
            this.under(&was_called.into(), |this| {
                this.muted(|this| this.invoke(writer, None, span))
            })
        });
    }
}
