//! Variables, modules and imports.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::library::builtin;
use super::{Flow, Interpreter, LoadedModule, MAX_DEPENDENCIES, Scope};
use crate::eval::code::Language;
use crate::eval::code::arena::{ModuleId, ScopeId};
use crate::eval::code::guard::Guard;
use crate::eval::code::heap::{Choice, Dependency, Import, Object, Value, feasible};
use crate::eval::code::program::Target;
use crate::model::{Span, path};
use crate::syntax::code::ir::{Assignment, Expression, Kind, Module, Name};

/// How many files may re-export a name before the one that defines it.
const MAX_REEXPORTS: usize = 4;

impl Interpreter<'_, '_> {
    /// Runs a module's top level, once.
    pub(super) fn load(&mut self, module: &Arc<Module>) -> ModuleId {
        if let Some((id, _)) = self.trace.modules.get(&module.source.id) {
            return *id;
        }

        let id = self.modules.next_id();
        let globals =
            self.scopes.add(Scope { variables: HashMap::default(), parent: None, module: id });
        self.modules.add(LoadedModule { ir: Arc::clone(module), globals });
        self.trace.modules.insert(module.source.id, (id, Arc::clone(module)));

        // An imported module is loaded only for its definitions.
        let is_root = self.program.roots.iter().any(|root| Arc::ptr_eq(root, module));
        let was_muted = std::mem::replace(&mut self.is_muted, !is_root);
        self.detached(globals, |this| {
            for statement in &module.statements {
                if is_root || !is_main_code(statement) {
                    this.statement(statement);
                    this.frame.flow = Flow::Normal;
                }
            }
        });
        self.is_muted = was_muted;
        id
    }

    /// The module whose code is running.
    pub(super) fn module(&self) -> Arc<Module> {
        Arc::clone(&self.modules[self.scopes[self.frame.scope].module].ir)
    }

    pub(super) fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        let module = self.scopes[parent].module;
        self.scopes.add(Scope { variables: HashMap::default(), parent: Some(parent), module })
    }

    pub(super) fn in_new_scope(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = self.frame.scope;
        self.frame.scope = self.new_scope(outer);
        let value = body(self);
        self.frame.scope = outer;
        value
    }

    /// Python's blocks have no scope of their own.
    pub(super) fn in_block_scope(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.language == Language::Python { body(self) } else { self.in_new_scope(body) }
    }

    fn scope_with(&self, name: &str) -> Option<ScopeId> {
        std::iter::successors(Some(self.frame.scope), |scope| self.scopes[*scope].parent)
            .find(|scope| self.scopes[*scope].variables.contains_key(name))
    }

    pub(super) fn look_up(&mut self, name: &Name, span: Span) -> Value {
        self.variable(name, span).unwrap_or_else(|| self.undefined(name, span))
    }

    pub(super) fn variable(&mut self, name: &str, span: Span) -> Option<Value> {
        let scope = self.scope_with(name).or_else(|| self.hoist(name))?;
        let choices = self.scopes[scope].variables.get(name)?;
        let value = match choices.as_slice() {
            [only] if !matches!(only.value, Value::Union(_)) => only.value,
            _ => self.union(feasible(choices, &self.guard), span),
        };

        // A global that starts as null is set by code that runs at some other time.
        if value == Value::Null && self.scopes[scope].parent.is_none() {
            return Some(self.unknown(span, &[]));
        }
        Some(value)
    }

    /// Evaluates a top-level definition that comes after its use.
    fn hoist(&mut self, name: &str) -> Option<ScopeId> {
        let module = self.module();
        let (name, statement) = module.definitions.get_key_value(name)?;
        let globals = self.modules[self.scopes[self.frame.scope].module].globals;

        // The placeholder ends the recursion of a definition that refers to itself.
        self.scopes[globals].variables.insert(name.clone(), vec![Value::Null.into()]);
        self.detached(globals, |this| this.evaluate(&module.statements[*statement]));
        Some(globals)
    }

    /// A name that the module does not define: a built-in, or one from its package or a wildcard.
    fn undefined(&mut self, name: &Name, span: Span) -> Value {
        let module = self.module();
        let file = &module.source.path;

        match (&**name, self.frame.class) {
            ("__file__" | "__filename", _) => self.string(&format!("./{file}"), span),
            ("__dirname", _) => self.string(&format!("./{}", path::parent(file)), span),
            ("Self", Some(class)) => Value::Class(class),
            _ if self.language == Language::Go => self.import(&"".into(), Some(name), span),
            _ if module.wildcards.is_empty() || builtin(name).is_some() => {
                self.add_object(Object::library(name, span))
            }
            _ => self.through_wildcards(name, 0, span).unwrap_or_else(|| {
                let imports = self.wildcard_imports(name).into_iter().take(MAX_DEPENDENCIES);
                let dependencies = imports.map(Dependency::Import).map(Rc::new).collect();
                self.add_object(Object { dependencies, ..Object::library(name, span) })
            }),
        }
    }

    fn wildcard_imports(&self, name: &str) -> Vec<Import> {
        let own = self.module();
        let from = own.source.id;
        let import = |module: &Name| Import { from, module: module.clone(), name: name.into() };
        own.wildcards.iter().map(import).collect()
    }

    fn through_wildcards(&mut self, name: &str, reexports: usize, span: Span) -> Option<Value> {
        let imports = self.wildcard_imports(name);
        if reexports > MAX_REEXPORTS || !self.spend(imports.len(), span) {
            return None;
        }
        imports.iter().find_map(|import| self.follow(import, reexports, span))
    }

    pub(super) fn set_variable(&mut self, assignment: Assignment, name: &Name, value: Value) {
        let is_local = assignment == Assignment::Declare
            || (self.language == Language::Python && assignment == Assignment::Replace);
        let outer = if is_local { None } else { self.scope_with(name) };
        let scope = outer.unwrap_or(self.frame.scope);

        // A declared variable does not exist outside its branch, so it needs no guard.
        let guard =
            if assignment == Assignment::Declare { Guard::default() } else { self.guard.clone() };
        let choices = self.scopes[scope].variables.entry(name.clone()).or_default();
        self.budget.charge(choices.len() * (1 + guard.outcomes().len()));
        choices.retain_mut(|choice| choice.guard.survive_write(&guard));
        choices.push(Choice { guard, value });

        // Reports call an anonymous value by its first variable. `match` is one that lowering adds.
        if let Some(object) = self.heap.object_mut(value)
            && !object.is_named
            && &**name != "match"
        {
            object.written = name.to_string();
            object.is_named = true;
        }
    }

    pub(super) fn import(&mut self, module: &Name, name: Option<&Name>, span: Span) -> Value {
        let from = self.module().source.id;
        let Some(name) = name else {
            let namespace = Some((from, module.clone()));
            let library = Object::library(module, span);
            return self.add_object(Object { namespace, is_named: false, ..library });
        };
        self.imported(Import { from, module: module.clone(), name: name.clone() }, span)
    }

    /// The value behind an import, or an unknown that depends on the import.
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
        self.add_object(Object { dependencies: vec![Dependency::Import(import).into()], ..unknown })
    }

    fn follow(&mut self, import: &Import, reexports: usize, span: Span) -> Option<Value> {
        match self.program.resolve(import, reexports > 0)? {
            Target::Module(module) => Some(Value::Module(self.load(&module))),
            Target::Definition(module) => {
                let module = self.load(&module);
                self.exported(module, &import.name, reexports, span)
            }
        }
    }

    /// A name at the top level of a module. `Type.method` gives the type.
    pub(super) fn exported(
        &mut self,
        module: ModuleId,
        name: &str,
        reexports: usize,
        span: Span,
    ) -> Option<Value> {
        let name = name.split('.').next().unwrap_or(name);
        let value = self.detached(self.modules[module].globals, |this| {
            this.variable(name, span)
                .or_else(|| this.common_js_export(name, span))
                .or_else(|| this.through_wildcards(name, reexports + 1, span))
        })?;

        if reexports < MAX_REEXPORTS
            && let Some(import) = self.heap.object(value).and_then(Object::own_import).cloned()
            && *import.name == *name
        {
            return self.follow(&import, reexports + 1, span).or(Some(value));
        }
        Some(value)
    }

    /// `exports.name = …`, or `module.exports = { name: … }`.
    fn common_js_export(&mut self, name: &str, span: Span) -> Option<Value> {
        let module = self.module();
        module.statements.iter().find_map(|statement| {
            let Kind::Assign(_, target, value) = &statement.kind else {
                return None;
            };
            let target = module.text(target.span).trim_start_matches("module.");
            let member = target.strip_prefix("exports")?;
            if !member.is_empty() {
                return (member.strip_prefix('.')? == name).then(|| self.evaluate(value));
            }

            let all = self.evaluate(value);
            Some(if name == "default" { all } else { self.member(all, &name.into(), span) })
        })
    }
}

/// A top-level call of a function, or Python's `if __name__ == "__main__"`.
fn is_main_code(statement: &Expression) -> bool {
    match &statement.kind {
        Kind::Call(callee, _) => !matches!(callee.kind, Kind::Member(..)),
        Kind::If(parts) => match &parts[0].kind {
            Kind::Binary(_, left, _) => left.name().is_some_and(|name| &**name == "__name__"),
            _ => false,
        },
        _ => false,
    }
}
