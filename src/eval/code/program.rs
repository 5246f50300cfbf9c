//! The files in play: which are parsed, which imports are followed and which functions matter.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::form::{Function, Kind, Module, Name};
use super::heap::Import;
use super::machine::Machine;
use super::mentions::{self, occurrences};
use super::{Language, Needs, Trace, locate, parse};
use crate::model::{FileId, Span, path};
use crate::repo::{Repo, Source};
use crate::syntax::SyntaxError;

/// Files parsed on behalf of one file. Further imports stay unknown.
const MAX_FILES: usize = 32;
/// Other files whose calls into the marked one are followed.
const MAX_CALLING_FILES: usize = 8;
/// Names whose uses are looked up, since each takes a pass over a file.
const MAX_SOUGHT_NAMES: usize = 512;

pub struct Program<'a> {
    repo: &'a Repo,
    pub(super) language: Language,
    include_tests: bool,
    /// The marked file, then files that call into it.
    pub(super) starts: Vec<Rc<Module>>,
    /// The places that matter and the calls that lead to them, numbered in the order of their finding.
    marks: HashMap<FileId, BTreeMap<usize, usize>>,
    sought: HashSet<(FileId, Name)>,
    /// The names by which other files reach the marks.
    exported: HashSet<Name>,
    parsed: HashMap<String, Option<Rc<Module>>>,
    followed: HashSet<Rc<Import>>,
    located: HashMap<Import, Option<Target>>,
}

#[derive(Clone)]
pub(super) enum Target {
    /// The file that defines the name.
    Holder(Rc<Module>),
    /// The file that the name stands for.
    Module(Rc<Module>),
}

impl<'a> Program<'a> {
    /// `marks` are the sorted offsets in `source` that matter. The functions around them are walked,
    /// and so are the callers of those that are private or may hand a builder back.
    pub fn new(
        repo: &'a Repo,
        source: &Arc<Source>,
        language: Language,
        marks: &[usize],
        include_tests: bool,
    ) -> Result<Self, SyntaxError> {
        let module = Rc::new(parse::module(source, language, marks, include_tests)?);
        let mut program = Self {
            repo,
            language,
            include_tests,
            starts: vec![Rc::clone(&module)],
            marks: HashMap::from([(source.id, marks.iter().map(|mark| (*mark, 0)).collect())]),
            sought: HashSet::new(),
            exported: HashSet::new(),
            parsed: HashMap::from([(source.path.clone(), Some(Rc::clone(&module)))]),
            followed: HashSet::new(),
            located: HashMap::new(),
        };
        for name in marks.iter().flat_map(|mark| holders(&module, *mark)) {
            program.seek(&module, &name, || occurrences(&source.text, &name).collect());
        }
        for mark in program.marks[&source.id].clone().into_keys() {
            for function in module
                .functions_at(mark)
                .filter(|function| !function.is_public || language.has_builders())
            {
                program.seek_uses(&module, function.called_as());
            }
        }
        Ok(program)
    }

    /// What the parser could make no sense of in the marked file.
    pub fn damaged(&self) -> &[Span] {
        &self.starts[0].damaged
    }

    pub fn trace(&mut self) -> Trace {
        Machine::new(self).walk()
    }

    /// Whether the code at `span` holds a mark, or a call that leads to one.
    pub(super) fn is_marked(&self, span: Span) -> bool {
        self.marks.get(&span.file).is_some_and(|marks| marks.range(span.range()).next().is_some())
    }

    /// Greater for a caller than for what it calls.
    pub(super) fn distance(&self, span: Span) -> usize {
        let marks =
            self.marks.get(&span.file).into_iter().flat_map(|marks| marks.range(span.range()));
        marks.map(|(_, order)| *order).max().unwrap_or_default()
    }

    /// Whether the call whose callee is at `span` was marked for leading to a launch.
    pub(super) fn is_sought(&self, span: Span) -> bool {
        self.distance(span) > 0
    }

    pub(super) fn follows(&self, import: &Import) -> bool {
        self.followed.contains(import)
    }

    /// Follows the imports and callers that values were found to depend on. True if another trace
    /// can tell more.
    pub fn follow(&mut self, needs: &Needs, nearby: impl Fn() -> Vec<String>) -> bool {
        let mut is_richer = self.follow_callers(needs, nearby);
        for import in &needs.imports {
            is_richer |= self.followed.insert(Rc::clone(import))
                && (import.is_postponed() || self.locate(import).is_some());
        }
        is_richer
    }

    /// Callers are sought in a function's own file and in the `nearby` ones.
    fn follow_callers(&mut self, needs: &Needs, nearby: impl Fn() -> Vec<String>) -> bool {
        let mut is_richer = false;
        for span in &needs.callers {
            let Some(module) =
                self.starts.iter().find(|start| start.source.id == span.file).cloned()
            else {
                continue;
            };
            let Some(function) = module.functions_at(span.range().start).next() else {
                continue;
            };
            // A whole method stands for the object that it is called on.
            let owner = function
                .owner
                .as_ref()
                .filter(|_| function.span == *span || function.is_constructor());
            let name = owner.unwrap_or(&function.name);
            is_richer |= self.seek_uses(&module, name);
            let is_visible = owner.is_some() || function.is_public || self.language == Language::Go;
            if is_visible
                && Rc::ptr_eq(&module, &self.starts[0])
                && self.exported.insert(name.clone())
            {
                for file in nearby() {
                    is_richer |= self.add_caller(&file, function, name);
                }
            }
        }
        is_richer
    }

    fn add_caller(&mut self, file: &str, function: &Function, name: &Name) -> bool {
        let (marked, language) = (self.starts[0].source.path.as_str(), self.language);
        let reached = function.owner.as_ref().unwrap_or(name);
        let shares_names = language == Language::Go && path::parent(file) == path::parent(marked);
        let folder = path::file_name(path::parent(marked));
        let calls = |text: &str| {
            let is_imported = || {
                [module_name(marked), reached].iter().any(|name| mentions::imports(text, name))
                    || (language == Language::Go && text.contains(&format!("/{folder}\"")))
            };
            !mentions::uses(text, language, name).is_empty() && (shares_names || is_imported())
        };
        if file == marked || !matches!(self.repo.open_if(file, calls), Ok(Some(_))) {
            return false;
        }
        let is_known = self.starts.iter().any(|start| start.source.path == file);
        let has_room = is_known || self.starts.len() <= MAX_CALLING_FILES;
        let Some(module) = has_room.then(|| self.parse(file)).flatten() else {
            return false;
        };
        self.exported.insert(reached.clone());
        self.starts.extend((!is_known).then(|| Rc::clone(&module)));
        self.seek_uses(&module, name)
    }

    fn seek_uses(&mut self, module: &Module, name: &Name) -> bool {
        self.seek(module, name, || mentions::uses(&module.source.text, module.language, name))
    }

    /// Marks the places of a name, once. True if any is new.
    fn seek(&mut self, module: &Module, name: &Name, places: impl FnOnce() -> Vec<usize>) -> bool {
        let file = module.source.id;
        let marks = self.marks.entry(file).or_default();
        let known = marks.len();
        if self.sought.len() < MAX_SOUGHT_NAMES && self.sought.insert((file, name.clone())) {
            places()
                .into_iter()
                .for_each(|place| _ = marks.entry(place).or_insert(self.sought.len()));
        }
        marks.len() > known
    }

    /// Where an import leads, if it is to be followed.
    pub(super) fn resolve(&mut self, import: &Import, is_needed: bool) -> Option<Target> {
        let is_caller = self.starts[1..].iter().any(|start| start.source.id == import.from);
        let reaches_marks = || {
            let own_name = import.name.rsplit('.').next().unwrap_or_default();
            *import.name == *module_name(&self.starts[0].source.path)
                || self.exported.contains(own_name)
        };
        if is_needed || self.follows(import) || (is_caller && reaches_marks()) {
            self.locate(import)
        } else {
            None
        }
    }

    fn locate(&mut self, import: &Import) -> Option<Target> {
        if let Some(known) = self.located.get(import) {
            return known.clone();
        }
        let (repo, from) = (self.repo, &self.repo.source(import.from).path);
        let name = import.name.rsplit('.').next().unwrap_or_default();
        let may_define = |text: &str| {
            name == "default" || occurrences(text, name).next().is_some() || text.contains("port *")
        };
        let target =
            match locate::submodule(repo, self.language, from, &import.module, &import.name) {
                Some(file) => self.parse(&file).map(Target::Module),
                None => locate::definition(repo, self.language, from, &import.module, &import.name)
                    .filter(|file| matches!(repo.open_if(file, may_define), Ok(Some(_))))
                    .and_then(|file| self.parse(&file))
                    .map(Target::Holder),
            };
        self.located.insert(import.clone(), target.clone());
        target
    }

    /// A file that cannot be read leaves its names unknown, which shows wherever they matter.
    fn parse(&mut self, file: &str) -> Option<Rc<Module>> {
        if !self.parsed.contains_key(file) && self.parsed.len() < MAX_FILES {
            let source = self.repo.open(file).ok();
            let module = source.and_then(|source| {
                parse::module(&source, self.language, &[], self.include_tests).ok()
            });
            self.parsed.insert(file.to_owned(), module.map(Rc::new));
        }
        self.parsed.get(file).cloned().flatten()
    }
}

/// The name under which other files import the one at `file`.
fn module_name(file: &str) -> &str {
    match path::file_name(file).split('.').next().unwrap_or_default() {
        "__init__" | "index" | "mod" => path::file_name(path::parent(file)),
        own => own,
    }
}

/// The constants or the field that keep the value at `offset` for other functions.
fn holders(module: &Module, offset: usize) -> Vec<Name> {
    let assigned = mentions::assigned_name(&module.source.text, offset);
    if module.functions_at(offset).next().is_some() {
        return assigned
            .filter(|(_, is_member)| *is_member)
            .map(|(name, _)| name.into())
            .into_iter()
            .collect();
    }
    let started =
        module.statements.partition_point(|statement| statement.span.range().start <= offset);
    let statement =
        module.statements[..started].last().filter(|statement| offset < statement.span.range().end);
    let constants = statement.filter(|statement| !matches!(statement.kind, Kind::Class(_)));
    let constants = constants.into_iter().flat_map(|statement| statement.defines()).cloned();
    constants.chain(assigned.map(|(name, _)| name.into())).collect()
}
