//! Finds the code that uses a seeded function or constant, and makes it a seed too.

use std::sync::Arc;

use super::Program;
use crate::eval::code::index::File;
use crate::eval::code::mentions::module_name;
use crate::eval::code::reader::CallerRequest;
use crate::eval::code::{Language, mentions};
use crate::model::{Limit, Span, path};
use crate::syntax::code::ir::{Assignment, Expression, Function, Kind, Module, Name};

const CALLING_FILES: Limit = Limit::count("its callers are in more than", 64, "files");
/// Direct callers are always found. Beyond them, each call and each member access counts one: a
/// plain option is often handed down many calls, while a settings object leads only to its loader.
const MAX_REACH: usize = 3;
/// A name that at most this many files use is taken to mean one thing in all of them.
const MAX_FILES_FOR_RARE_NAME: usize = 8;

impl Program<'_> {
    /// Seeds what the scanned file does with its seeded values, since those may only become a
    /// launch there: the uses of constants and fields, and the calls of helpers.
    pub(super) fn seed_local_uses(&mut self, module: &Module, seeds: &[usize]) {
        let text = &module.source.text;
        for name in seeds.iter().filter_map(|seed| assigned_variable(module, *seed)) {
            self.add_seeds(module, &name, 0, || mentions::occurrences(text, &name).collect());
        }

        let offsets: Vec<usize> = self.seeds[&module.source.id].keys().copied().collect();
        for function in offsets.into_iter().flat_map(|offset| module.functions_at(offset)) {
            // A public function's callers are found only if its parameters turn out to matter.
            if !module.is_public(function) || module.language.has_builders() {
                self.seed_uses(module, function, function.called_as(), 1);
            }
        }
    }

    /// Whether every caller of the function around `span` is taken into account.
    pub fn knows_callers(&self, span: Span) -> bool {
        self.function_at(span)
            .is_some_and(|(_, function)| self.known_callers.contains(&function.span))
    }

    fn function_at(&self, span: Span) -> Option<(Arc<Module>, Arc<Function>)> {
        let module = self.roots.iter().find(|root| root.source.id == span.file)?;
        let function = module.functions_at(span.range().start).next()?;
        Some((Arc::clone(module), Arc::clone(function)))
    }

    /// Returns whether there are new seeds.
    pub(super) fn seed_callers(&mut self, request: CallerRequest) -> bool {
        let Some((module, function)) = self.function_at(request.span) else {
            return false;
        };
        let distance = self.seeds_in(function.span).min().unwrap_or_default() + 1;
        if distance > 1 && distance + request.depth > MAX_REACH {
            return false;
        }

        // A whole method stands for its receiver, which is set up where the class is instantiated.
        let name = match &function.owner {
            Some(class) if function.span == request.span || function.is_constructor() => class,
            _ => &function.name,
        };
        let mut has_news = self.seed_uses(&module, &function, name, distance);

        // Python only hides a name by convention, and Go only from other packages.
        let is_visible = *name != function.name
            || module.is_public(&function)
            || matches!(module.language, Language::Go | Language::Python);
        if is_visible && !name.is_empty() && self.exported.insert((module.source.id, name.clone()))
        {
            has_news |= self.seed_other_files(&module, &function, name, distance);
        }

        if has_news {
            self.awaited_callers.insert(function.span);
        }
        let header = Span { end: function.span.start, ..function.span };
        let is_cut_off = self.limits_reached.iter().any(|(span, _)| *span == header);
        if !is_cut_off && !self.awaited_callers.contains(&function.span) {
            self.known_callers.insert(function.span);
        }
        has_news
    }

    fn seed_other_files(
        &mut self,
        module: &Arc<Module>,
        function: &Function,
        name: &Name,
        distance: usize,
    ) -> bool {
        let files = self.calling_files(module, function, name);
        if files.len() > CALLING_FILES.amount() {
            let header = Span { end: function.span.start, ..function.span };
            self.limits_reached.push((header, CALLING_FILES.to_string()));

            return false;
        }

        let names = [name, function.owner.as_ref().unwrap_or(name)].map(Name::clone);
        self.linked_names.extend(names);
        self.linked_names.insert(module_name(&module.source.path).into());
        if let Some(class) = &function.owner
            && *name == function.name
        {
            self.add_implementation(name, module, class);
        }

        let mut has_news = false;
        for caller in files.iter().filter_map(|file| self.load(file)).collect::<Vec<_>>() {
            if !self.roots.iter().any(|root| Arc::ptr_eq(root, &caller)) {
                self.roots.push(Arc::clone(&caller));
            }
            for name in aliases(&caller, name).iter().chain([name]) {
                has_news |= self.seed_uses(&caller, function, name, distance);
            }
        }
        has_news
    }

    /// The other files that use `name`, and may mean the one in `module` by it.
    fn calling_files(&self, module: &Module, function: &Function, name: &str) -> Vec<Arc<File>> {
        let own = module.source.path.as_str();
        let language = module.language;
        let is_neighbour = |file: &File| path::parent(&file.path) == path::parent(own);
        let is_package_private = language == Language::Go && !name.starts_with(char::is_uppercase);

        let mut files = self.index.files_mentioning(name);
        files.retain(|file| file.path != own && (is_neighbour(file) || !is_package_private));

        // A common name needs a second sign: the file also names the module, the class or a base.
        let signs = related_names(module, function);
        let mut related = Vec::new();
        let mut unrelated = Vec::new();
        for file in files {
            let is_local = language == Language::Go && is_neighbour(&file);
            let may_be_related =
                is_local || signs.iter().any(|sign| self.index.may_mention(&file, sign));
            if !may_be_related && unrelated.len() > MAX_FILES_FOR_RARE_NAME {
                continue;
            }

            let mut is_related = is_local;
            let is_used = self.index.text_satisfies(&file, |text| {
                is_related |=
                    signs.iter().any(|sign| mentions::occurrences(text, sign).next().is_some());
                !uses(text, language, function, name).is_empty() || is_renamed(text, name)
            });
            if is_used {
                if is_related { &mut related } else { &mut unrelated }.push(file);
            }
        }

        if related.len() + unrelated.len() <= MAX_FILES_FOR_RARE_NAME {
            related.append(&mut unrelated);
        }
        related
    }

    fn seed_uses(
        &mut self,
        module: &Module,
        function: &Function,
        name: &Name,
        distance: usize,
    ) -> bool {
        self.add_seeds(module, name, distance, || {
            uses(&module.source.text, module.language, function, name)
        })
    }

    /// Seeds the `offsets` of a name, once for each file. Returns whether any are new.
    fn add_seeds(
        &mut self,
        module: &Module,
        name: &Name,
        distance: usize,
        offsets: impl FnOnce() -> Vec<usize>,
    ) -> bool {
        if !self.searched.insert((module.source.id, name.clone())) {
            return false;
        }

        let seeds = self.seeds.entry(module.source.id).or_default();
        let known = seeds.len();
        for offset in offsets() {
            seeds.entry(offset).or_insert(distance);
        }
        seeds.len() > known
    }
}

/// The offsets at which `text` may use `function` under this name.
fn uses(text: &str, language: Language, function: &Function, name: &str) -> Vec<usize> {
    let mut offsets = mentions::uses(text, language, name);

    // Every Rust type has a `new`, but a call of it names the type.
    if let (Language::Rust, Some(owner), None) = (language, &function.owner, &function.receiver)
        && *function.name == *name
    {
        offsets.retain(|at| {
            let before = text[..*at].trim_end().trim_end_matches(':').trim_end();
            before.ends_with(&**owner) || before.ends_with("Self")
        });
    }
    offsets
}

/// The names by which another file may refer to the code around `function`.
fn related_names(module: &Module, function: &Function) -> Vec<Name> {
    let file = module.source.path.as_str();
    let folder = path::file_name(path::parent(file));
    let Some(owner) = &function.owner else {
        return vec![module_name(file).into(), folder.into()];
    };

    let mut names = vec![owner.clone()];
    if module.language == Language::Go {
        names.push(folder.into());
    }
    for class in module.classes().filter(|class| class.name == *owner) {
        names.extend(class.bases.iter().filter_map(Expression::name).cloned());
        names.extend(class.interfaces.iter().cloned());
    }
    names
}

fn is_renamed(text: &str, name: &str) -> bool {
    let is_followed_by_as =
        |at: usize| text[at + name.len()..].split_whitespace().next() == Some("as");
    mentions::occurrences(text, name).any(is_followed_by_as)
}

/// The other names under which `module` imports `name`.
fn aliases(module: &Module, name: &Name) -> Vec<Name> {
    let imports = module.statements.iter().flat_map(|statement| match &statement.kind {
        Kind::Sequence(parts) => parts.as_slice(),
        _ => std::slice::from_ref(statement),
    });

    let alias = |import: &Expression| match &import.kind {
        Kind::Assign(_, alias, value) => match &value.kind {
            Kind::Import(_, Some(imported)) if imported == name => alias.name().cloned(),
            _ => None,
        },
        _ => None,
    };
    imports.filter_map(alias).collect()
}

/// The global or field that keeps the value at `offset` for other functions.
fn assigned_variable(module: &Module, offset: usize) -> Option<Name> {
    let contains = |expression: &Expression| expression.span.range().contains(&offset);
    if let Some(function) = module.functions_at(offset).next() {
        return match &assignment_target(&function.body, offset)?.kind {
            Kind::Member(_, field) => Some(field.clone()),
            _ => None,
        };
    }

    let mut fields = module.classes().flat_map(|class| &class.fields);
    if let Some(field) = fields.find(|field| field.default.as_ref().is_some_and(contains)) {
        return field.pattern.name().cloned();
    }

    let started =
        module.statements.partition_point(|statement| statement.span.range().start <= offset);
    assignment_target(module.statements[..started].last()?, offset)?.name().cloned()
}

/// The target of the assignment whose value holds `offset`.
fn assignment_target(expression: &Expression, offset: usize) -> Option<&Expression> {
    if !expression.span.range().contains(&offset) {
        return None;
    }

    if let Kind::Assign(assignment, target, value) = &expression.kind {
        // A call stored in a field is a running container, not the makings of one.
        let is_result = matches!(value.kind, Kind::Call(..))
            && *assignment != Assignment::Declare
            && target.name().is_none();
        return (value.span.range().contains(&offset) && !is_result).then_some(target);
    }

    let mut found = None;
    expression
        .for_each_child(&mut |child| found = found.or_else(|| assignment_target(child, offset)));
    found
}
