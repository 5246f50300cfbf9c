//! The files in play: which are parsed, which imports are followed and which functions matter.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::heap::{Dependency, Import};
use super::interpreter::Interpreter;
use super::mentions::{self, occurrences};
use super::{Language, Needs, Trace, locate};
use crate::model::{FileId, Span, path};
use crate::repo::{Repo, Source};
use crate::syntax::SyntaxError;
use crate::syntax::code::ir::{Function, Kind, Module, Name};
use crate::syntax::code::parse;

/// Files parsed on behalf of one file. Further imports stay unknown.
const MAX_FILES: usize = 32;
/// Other files whose calls into the seeded one are followed.
const MAX_CALLING_FILES: usize = 8;
/// Names whose uses are looked up, since each takes a pass over a file.
const MAX_SEARCHED_NAMES: usize = 512;

pub struct Program<'a> {
    repo: &'a Repo,
    pub(super) language: Language,
    include_tests: bool,
    /// The seeded file, then files that call into it.
    pub(super) roots: Vec<Arc<Module>>,
    /// The places that matter and the calls that lead to them, numbered in the order of their finding.
    seeds: HashMap<FileId, BTreeMap<usize, usize>>,
    searched: HashSet<(FileId, Name)>,
    /// The names by which other files reach the seeds.
    exported: HashSet<Name>,
    parsed: HashMap<String, Option<Arc<Module>>>,
    followed: HashSet<Rc<Dependency>>,
    located: HashMap<Import, Option<Target>>,
}

#[derive(Clone)]
pub(super) enum Target {
    /// The file that defines the name.
    Definition(Arc<Module>),
    /// The file that the name stands for.
    Module(Arc<Module>),
}

impl<'a> Program<'a> {
    /// `seeds` are the sorted offsets in `source` that matter. The functions around them are walked,
    /// and so are the callers of those that are private or may hand a builder back.
    pub fn new(
        repo: &'a Repo,
        source: &Arc<Source>,
        language: Language,
        seeds: &[usize],
        include_tests: bool,
    ) -> Result<Self, SyntaxError> {
        let module = Arc::new(parse::module(source, language, seeds, include_tests)?);
        let mut program = Self {
            repo,
            language,
            include_tests,
            roots: vec![Arc::clone(&module)],
            seeds: HashMap::from([(source.id, seeds.iter().map(|seed| (*seed, 0)).collect())]),
            searched: HashSet::new(),
            exported: HashSet::new(),
            parsed: HashMap::from([(source.path.clone(), Some(Arc::clone(&module)))]),
            followed: HashSet::new(),
            located: HashMap::new(),
        };
        for name in seeds.iter().flat_map(|seed| holders(&module, *seed)) {
            program.search(&module, &name, || occurrences(&source.text, &name).collect());
        }
        for seed in program.seeds[&source.id].clone().into_keys() {
            for function in module
                .functions_at(seed)
                .filter(|function| !function.is_public || language.has_builders())
            {
                program.search_uses(&module, function.called_as());
            }
        }
        Ok(program)
    }

    /// What the parser could make no sense of in the seeded file.
    pub fn damaged(&self) -> &[Span] {
        &self.roots[0].syntax_errors
    }

    pub fn trace(&mut self) -> Trace {
        Interpreter::new(self).interpret()
    }

    /// Whether the code at `span` holds a seed, or a call that leads to one.
    pub(super) fn has_seed(&self, span: Span) -> bool {
        self.seeds.get(&span.file).is_some_and(|seeds| seeds.range(span.range()).next().is_some())
    }

    /// Greater for a caller than for what it calls.
    pub(super) fn distance(&self, span: Span) -> usize {
        let seeds =
            self.seeds.get(&span.file).into_iter().flat_map(|seeds| seeds.range(span.range()));
        seeds.map(|(_, order)| *order).max().unwrap_or_default()
    }

    /// Whether the call whose callee is at `span` was seeded for leading to a launch.
    pub(super) fn is_call_to_seed(&self, span: Span) -> bool {
        self.distance(span) > 0
    }

    pub(super) fn follows(&self, dependency: &Dependency) -> bool {
        self.followed.contains(dependency)
    }

    /// Follows the imports and callers that values were found to depend on. True if another trace
    /// can tell more.
    pub fn follow(&mut self, needs: &Needs, nearby: impl Fn() -> Vec<String>) -> bool {
        let mut is_richer = self.follow_callers(needs, nearby);
        for dependency in &needs.dependencies {
            is_richer |= self.followed.insert(Rc::clone(dependency))
                && dependency.as_import().is_none_or(|import| self.locate(import).is_some());
        }
        is_richer
    }

    /// Callers are searched in a function's own file and in the `nearby` ones.
    fn follow_callers(&mut self, needs: &Needs, nearby: impl Fn() -> Vec<String>) -> bool {
        let mut is_richer = false;
        for span in &needs.callers {
            let Some(module) =
                self.roots.iter().find(|start| start.source.id == span.file).cloned()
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
            is_richer |= self.search_uses(&module, name);
            let is_visible = owner.is_some() || function.is_public || self.language == Language::Go;
            if is_visible
                && Arc::ptr_eq(&module, &self.roots[0])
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
        let (seeded, language) = (self.roots[0].source.path.as_str(), self.language);
        let reached = function.owner.as_ref().unwrap_or(name);
        let shares_names = language == Language::Go && path::parent(file) == path::parent(seeded);
        let folder = path::file_name(path::parent(seeded));
        let calls = |text: &str| {
            let is_imported = || {
                [module_name(seeded), reached].iter().any(|name| mentions::imports(text, name))
                    || (language == Language::Go && text.contains(&format!("/{folder}\"")))
            };
            !mentions::uses(text, language, name).is_empty() && (shares_names || is_imported())
        };
        if file == seeded || !matches!(self.repo.open_if(file, calls), Ok(Some(_))) {
            return false;
        }
        let is_known = self.roots.iter().any(|start| start.source.path == file);
        let has_room = is_known || self.roots.len() <= MAX_CALLING_FILES;
        let Some(module) = has_room.then(|| self.parse(file)).flatten() else {
            return false;
        };
        self.exported.insert(reached.clone());
        self.roots.extend((!is_known).then(|| Arc::clone(&module)));
        self.search_uses(&module, name)
    }

    fn search_uses(&mut self, module: &Module, name: &Name) -> bool {
        self.search(module, name, || mentions::uses(&module.source.text, module.language, name))
    }

    /// Marks the places of a name, once. True if any is new.
    fn search(
        &mut self,
        module: &Module,
        name: &Name,
        places: impl FnOnce() -> Vec<usize>,
    ) -> bool {
        let file = module.source.id;
        let seeds = self.seeds.entry(file).or_default();
        let known = seeds.len();
        if self.searched.len() < MAX_SEARCHED_NAMES && self.searched.insert((file, name.clone())) {
            places()
                .into_iter()
                .for_each(|place| _ = seeds.entry(place).or_insert(self.searched.len()));
        }
        seeds.len() > known
    }

    /// Where an import leads, if it is to be followed.
    pub(super) fn resolve(&mut self, import: &Import, is_needed: bool) -> Option<Target> {
        let is_caller = self.roots[1..].iter().any(|start| start.source.id == import.from);
        let reaches_seeds = || {
            let own_name = import.name.rsplit('.').next().unwrap_or_default();
            *import.name == *module_name(&self.roots[0].source.path)
                || self.exported.contains(own_name)
        };
        if is_needed
            || self.follows(&Dependency::Import(import.clone()))
            || (is_caller && reaches_seeds())
        {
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
                    .map(Target::Definition),
            };
        self.located.insert(import.clone(), target.clone());
        target
    }

    /// A file that cannot be read leaves its names unknown, which shows wherever they matter.
    fn parse(&mut self, file: &str) -> Option<Arc<Module>> {
        if !self.parsed.contains_key(file) && self.parsed.len() < MAX_FILES {
            let source = self.repo.open(file).ok();
            let module = source.and_then(|source| {
                parse::module(&source, self.language, &[], self.include_tests).ok()
            });
            self.parsed.insert(file.to_owned(), module.map(Arc::new));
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
