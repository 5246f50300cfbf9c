//! Scopes, modules and imports.

use std::rc::Rc;

use foldhash::HashMap;

use super::library::meaning;
use super::strings::MAX_IMPORTS;
use super::{Flow, Machine, Scope};
use crate::eval::code::Language;
use crate::eval::code::form::{Assignment, Expression, Kind, Module, Name};
use crate::eval::code::guard::Guard;
use crate::eval::code::heap::{Choice, Import, Object, Value, possible};
use crate::eval::code::program::Target;
use crate::model::{Span, path};

/// How many files may pass a name on before the one that defines it.
const MAX_REEXPORTS: usize = 4;

impl Machine<'_, '_> {
    /// Walks a module's top level once, and gives its index.
    pub(super) fn load(&mut self, module: &Rc<Module>) -> usize {
        if let Some(index) = self.trace.modules.iter().position(|known| Rc::ptr_eq(known, module)) {
            return index;
        }
        let index = self.trace.modules.len();
        self.trace.modules.push(Rc::clone(module));
        self.module_scopes.push(self.scopes.len());
        self.scopes.push(Scope { variables: HashMap::default(), parent: None, module: index });
        let is_start = self.program.starts.iter().any(|start| Rc::ptr_eq(start, module));
        let was_muted = std::mem::replace(&mut self.is_muted, !is_start);
        self.aside(self.module_scopes[index], |machine| {
            // What an imported file does, as opposed to defines, is its own affair.
            for statement in
                module.statements.iter().filter(|statement| is_start || !is_action(statement))
            {
                machine.perform(statement);
                machine.frame.flow = Flow::Running;
            }
        });
        self.is_muted = was_muted;
        index
    }

    pub(super) fn module(&self) -> Rc<Module> {
        Rc::clone(&self.trace.modules[self.scopes[self.frame.scope].module])
    }

    pub(super) fn source_text(&self, span: Span) -> &str {
        self.trace.module_of(span).map_or("", |module| module.text(span))
    }

    pub(super) fn new_scope(&mut self, parent: usize) -> usize {
        self.scopes.push(Scope {
            variables: HashMap::default(),
            parent: Some(parent),
            module: self.scopes[parent].module,
        });
        self.scopes.len() - 1
    }

    pub(super) fn in_new_scope(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = self.frame.scope;
        self.frame.scope = self.new_scope(outer);
        let value = walk(self);
        self.frame.scope = outer;
        value
    }

    fn scope_with(&self, name: &str) -> Option<usize> {
        let mut scopes =
            std::iter::successors(Some(self.frame.scope), |scope| self.scopes[*scope].parent);
        scopes.find(|scope| self.scopes[*scope].variables.contains_key(name))
    }

    pub(super) fn look_up(&mut self, name: &Name, span: Span) -> Value {
        match self.variable(name, span) {
            Some(value) => value,
            None => self.undefined(name, span),
        }
    }

    pub(super) fn variable(&mut self, name: &str, span: Span) -> Option<Value> {
        let scope = self.scope_with(name).or_else(|| self.define_early(name))?;
        let choices = self.scopes[scope].variables.get(name)?;
        let value = match choices.as_slice() {
            [only] if !matches!(only.value, Value::Either(_)) => only.value,
            _ => self.either(possible(choices, &self.guard), span),
        };
        // A global that starts empty is set by code that runs at some other time.
        let is_global = self.scopes[scope].parent.is_none();
        Some(if value == Value::Null && is_global { self.computed(span, &[]) } else { value })
    }

    /// Evaluates a top-level definition that stands below its use.
    fn define_early(&mut self, name: &str) -> Option<usize> {
        let module = self.module();
        let (name, statement) = module.definitions.get_key_value(name)?;
        let scope = self.module_scopes[self.scopes[self.frame.scope].module];
        self.scopes[scope].variables.insert(name.clone(), vec![Value::Null.into()]);
        self.aside(scope, |machine| machine.evaluate(&module.statements[*statement]));
        Some(scope)
    }

    fn undefined(&mut self, name: &Name, span: Span) -> Value {
        let module = self.module();
        match (&**name, self.frame.class) {
            ("__file__" | "__filename", _) => {
                self.string(&format!("./{}", module.source.path), span)
            }
            ("__dirname", _) => {
                self.string(&format!("./{}", path::parent(&module.source.path)), span)
            }
            ("Self", Some(class)) => Value::Class(class),
            _ if module.language == Language::Go => self.import(&"".into(), Some(name), span),
            _ if module.wildcards.is_empty() || meaning(name).is_some() => {
                self.add_object(Object::library(name, span))
            }
            _ => self.through_wildcards(name, 0, span).unwrap_or_else(|| {
                let imports = self
                    .wildcard_imports(name)
                    .into_iter()
                    .take(MAX_IMPORTS)
                    .map(Rc::new)
                    .collect();
                self.add_object(Object { imports, ..Object::library(name, span) })
            }),
        }
    }

    fn wildcard_imports(&self, name: &str) -> Vec<Import> {
        let own = self.module();
        let import = |module: &Name| Import {
            from: own.source.id,
            module: module.clone(),
            name: name.into(),
        };
        own.wildcards.iter().map(import).collect()
    }

    fn through_wildcards(&mut self, name: &str, reexports: usize, span: Span) -> Option<Value> {
        let imports = self.wildcard_imports(name);
        let may_go_on = reexports <= MAX_REEXPORTS && self.spend(imports.len(), span);
        imports.iter().filter(|_| may_go_on).find_map(|import| self.follow(import, reexports, span))
    }

    pub(super) fn set_variable(&mut self, assignment: Assignment, name: &Name, value: Value) {
        let is_local = assignment == Assignment::Declare
            || (self.program.language == Language::Python && assignment == Assignment::Replace);
        let scope = self.scope_with(name).filter(|_| !is_local).unwrap_or(self.frame.scope);
        let guard =
            if assignment == Assignment::Declare { Guard::default() } else { self.guard.clone() };
        let choices = self.scopes[scope].variables.entry(name.clone()).or_default();
        self.steps += choices.len() * (1 + guard.0.len());
        choices.retain_mut(|choice| choice.guard.survives(&guard));
        choices.push(Choice { guard, value });
        if let Some(object) =
            self.heap.object_mut(value).filter(|object| !object.is_named && &**name != "match")
        {
            (object.written, object.is_named) = (name.to_string(), true);
        }
    }

    pub(super) fn import(&mut self, module: &Name, name: Option<&Name>, span: Span) -> Value {
        let from = self.module().source.id;
        let Some(name) = name else {
            let namespace = Some((from, module.clone()));
            return self.add_object(Object {
                namespace,
                is_named: false,
                ..Object::library(module, span)
            });
        };
        self.imported(Import { from, module: module.clone(), name: name.clone() }, span)
    }

    /// The value behind an import, or an unknown that remembers where to look for it.
    pub(super) fn imported(&mut self, import: Import, span: Span) -> Value {
        if let Some(value) = self.follow(&import, 0, span) {
            return value;
        }
        let Import { module, name, .. } = &import;
        let path = match (&**module, &**name) {
            ("", only) | (only, "default") => only.to_owned(),
            _ => format!("{module}.{name}"),
        };
        let unknown =
            Object { path, is_named: &**name != "default", ..Object::library(name, span) };
        self.add_object(Object { imports: vec![Rc::new(import)], ..unknown })
    }

    fn follow(&mut self, import: &Import, reexports: usize, span: Span) -> Option<Value> {
        match self.program.resolve(import, reexports > 0)? {
            Target::Module(module) => Some(Value::Module(self.load(&module))),
            Target::Holder(module) => {
                let module = self.load(&module);
                self.exported(module, &import.name, reexports, span)
            }
        }
    }

    /// A name at the top level of a module. `Type.method` gives the type.
    pub(super) fn exported(
        &mut self,
        module: usize,
        name: &str,
        reexports: usize,
        span: Span,
    ) -> Option<Value> {
        let name = name.split('.').next().unwrap_or(name);
        let value = self.aside(self.module_scopes[module], |machine| {
            let own = machine.variable(name, span).or_else(|| machine.common_js_export(name, span));
            own.or_else(|| machine.through_wildcards(name, reexports + 1, span))
        })?;
        let passed_on = self
            .heap
            .object(value)
            .filter(|object| object.call.is_none() && reexports < MAX_REEXPORTS);
        let import = passed_on
            .and_then(|object| object.imports.first().filter(|import| *import.name == *name))
            .cloned();
        import.and_then(|import| self.follow(&import, reexports + 1, span)).or(Some(value))
    }

    /// `exports.name = …`, or `module.exports = { name: … }`.
    fn common_js_export(&mut self, name: &str, span: Span) -> Option<Value> {
        let module = self.module();
        module.statements.iter().find_map(|statement| {
            let Kind::Assign(_, target, value) = &statement.kind else {
                return None;
            };
            let member =
                module.text(target.span).trim_start_matches("module.").strip_prefix("exports")?;
            if !member.is_empty() {
                return (member.strip_prefix('.')? == name).then(|| self.evaluate(value));
            }
            let all = self.evaluate(value);
            Some(if name == "default" { all } else { self.member(all, &name.into(), span) })
        })
    }

    pub(super) fn imports_of(&self, value: Value) -> Vec<Rc<Import>> {
        let of_scalar = || self.heap.scalar(value).map(|scalar| scalar.imports.clone());
        self.heap
            .object(value)
            .map(|object| object.imports.clone())
            .or_else(of_scalar)
            .unwrap_or_default()
    }
}

fn is_action(statement: &Expression) -> bool {
    match &statement.kind {
        Kind::Call(callee, _) => !matches!(callee.kind, Kind::Member(..)),
        Kind::If(parts) => {
            matches!(&parts[0].kind, Kind::Binary(_, left, _) if left.name().is_some_and(|name| &**name == "__name__"))
        }
        _ => false,
    }
}
