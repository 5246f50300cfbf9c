//! The code in play for one file: its entry points, and the dependencies that are followed.

mod callers;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::heap::{Dependency, Import};
use super::index::{File, Index};
use super::interpreter::Interpreter;
use super::{Language, Needs, Trace, mentions};
use crate::model::{Budget, FileId, Limit, Span};
use crate::repo::Source;
use crate::syntax::SyntaxError;
use crate::syntax::code::ir::{Module, Name};

const FILES: Limit = Limit::count("following its values reads more than", 256, "files");
/// The most rounds that a search for callers waits.
const MAX_CALLER_DELAY: usize = 3;
/// A method whose name occurs in more files is too common for a search by name.
const MAX_IMPLEMENTING_FILES: usize = 16;

pub struct Program<'a> {
    pub(super) index: Index<'a>,
    /// The scanned file, and then the files that call into it.
    pub(super) roots: Vec<Arc<Module>>,
    /// Each seed's offset, with its distance in calls from the seeds that were given.
    seeds: HashMap<FileId, BTreeMap<usize, usize>>,
    /// The names whose uses have been seeded, in each file.
    searched: HashSet<(FileId, Name)>,
    /// The functions and classes whose callers have been searched for in other files.
    exported: HashSet<(FileId, Name)>,
    /// The functions whose callers have all been seeded.
    known_callers: HashSet<Span>,
    /// The functions whose new callers no round has run yet.
    awaited_callers: HashSet<Span>,
    rounds_since_callers: usize,
    has_new_dependencies: bool,
    /// The names under which callers import them. Such imports are followed at once.
    linked_names: HashSet<Name>,
    /// For a method's name, the classes that a call on an unknown receiver may reach.
    implementations: HashMap<Name, Vec<Implementation>>,
    followed: HashSet<Rc<Dependency>>,
    located: HashMap<Import, Option<Target>>,
    loaded: HashSet<String>,
    files: Budget,
    /// What was left out because of a limit, with the message for it.
    pub limits_reached: Vec<(Span, String)>,
}

#[derive(Clone)]
pub(super) struct Implementation {
    pub module: Arc<Module>,
    pub class: Name,
}

#[derive(Clone)]
pub(super) enum Target {
    /// The file that defines the name.
    Definition(Arc<Module>),
    /// The file that the name stands for.
    Module(Arc<Module>),
}

impl<'a> Program<'a> {
    /// `seeds` are offsets in `source`. The functions around them become entry points.
    pub fn new(index: Index<'a>, source: &Source, seeds: &[usize]) -> Result<Self, SyntaxError> {
        let module = index.parse(&index.file(&source.path)).ok_or_else(|| SyntaxError {
            message: "it is no longer there".to_owned(),
            span: source.span(0..0),
        })??;

        let mut program = Self {
            index,
            roots: vec![Arc::clone(&module)],
            seeds: HashMap::from_iter([(source.id, seeds.iter().map(|seed| (*seed, 0)).collect())]),
            searched: HashSet::default(),
            exported: HashSet::default(),
            known_callers: HashSet::default(),
            awaited_callers: HashSet::default(),
            rounds_since_callers: 0,
            has_new_dependencies: false,
            linked_names: HashSet::default(),
            implementations: HashMap::default(),
            followed: HashSet::default(),
            located: HashMap::default(),
            loaded: HashSet::default(),
            files: Budget::new(FILES),
            limits_reached: Vec::new(),
        };
        program.seed_local_uses(&module, seeds);
        Ok(program)
    }

    /// The region of the scanned file around `offset` that did not parse.
    pub fn syntax_error_at(&self, offset: usize) -> Option<Span> {
        self.roots[0].syntax_error_at(offset)
    }

    pub fn trace(&mut self, steps: Limit) -> Trace {
        self.has_new_dependencies = false;
        self.awaited_callers.clear();
        self.rounds_since_callers += 1;
        Interpreter::new(self, steps).interpret()
    }

    /// Takes in what the last round needed. Returns whether another round can tell more.
    pub fn follow(&mut self, needs: &Needs) -> bool {
        for dependency in &needs.dependencies {
            if self.followed.insert(Rc::clone(dependency)) {
                self.has_new_dependencies |= match &**dependency {
                    Dependency::Import(import) => self.locate(import).is_some(),
                    Dependency::Method(name) => self.find_implementations(name),
                    Dependency::Function(_) | Dependency::Field(..) => true,
                };
            }
        }

        // Each caller makes every later round dearer, so callers wait while dependencies are found.
        let may_wait = self.has_new_dependencies && self.rounds_since_callers < MAX_CALLER_DELAY;
        if may_wait || needs.callers.is_empty() {
            return self.has_new_dependencies;
        }

        self.rounds_since_callers = 0;
        let mut has_news = self.has_new_dependencies;
        for request in &needs.callers {
            has_news |= self.seed_callers(*request);
        }
        has_news
    }

    /// A function behind an import that was asked for is needed too, which saves a round.
    pub(super) fn follow_function(&mut self, import: &Import, function: Span) {
        if self.follows(&Dependency::Import(import.clone())) {
            self.followed.insert(Dependency::Function(function).into());
        }
    }

    pub(super) fn has_seed(&self, span: Span) -> bool {
        self.seeds_in(span).next().is_some()
    }

    /// Whether `span` holds one of the seeds that were given, rather than a call that leads to one.
    pub(super) fn has_given_seed(&self, span: Span) -> bool {
        self.seeds_in(span).any(|distance| distance == 0)
    }

    /// Greater for a caller than for the function that it calls.
    pub(super) fn distance(&self, span: Span) -> usize {
        self.seeds_in(span).max().unwrap_or_default()
    }

    /// Whether the callee at `span` was found by a search for callers.
    pub(super) fn is_call_to_seed(&self, span: Span) -> bool {
        self.distance(span) > 0
    }

    fn seeds_in(&self, span: Span) -> impl Iterator<Item = usize> {
        let seeds = self.seeds.get(&span.file).into_iter();
        seeds.flat_map(move |seeds| seeds.range(span.range())).map(|(_, distance)| *distance)
    }

    pub(super) fn follows(&self, dependency: &Dependency) -> bool {
        self.followed.contains(dependency)
    }

    pub(super) fn implementations(&self, method: &str) -> &[Implementation] {
        self.implementations.get(method).map_or(&[], Vec::as_slice)
    }

    /// Whether a later round would follow the dependency into the repository's own code.
    pub(super) fn is_pending(&self, dependency: &Dependency) -> bool {
        if self.follows(dependency) {
            return false;
        }
        let Dependency::Import(import) = dependency else {
            return !matches!(dependency, Dependency::Method(_));
        };

        let from = &self.index.repo.source(import.from).path;
        let locator = self.index.locator();
        match self.index.language {
            Language::Go => {
                !import.module.is_empty() && !locator.go_files(from, &import.module).is_empty()
            }
            _ => locator.module(from, &import.module).is_some(),
        }
    }

    /// Whether another file assigns to a global of this name, as in `settings.DEBUG = True`.
    pub(super) fn is_assigned_elsewhere(&self, name: &str) -> bool {
        let files = self.index.files_mentioning(name);
        files.iter().any(|file| {
            self.index.text_satisfies(file, |text| mentions::assigns_member(text, name))
        })
    }

    /// Where an import leads, if it `is_needed` now or an earlier round asked for it.
    pub(super) fn resolve(&mut self, import: &Import, is_needed: bool) -> Option<Target> {
        let name = import.name.rsplit('.').next().unwrap_or_default();
        let is_wanted = is_needed
            || self.linked_names.contains(name)
            || self.follows(&Dependency::Import(import.clone()));
        if is_wanted { self.locate(import) } else { None }
    }

    fn locate(&mut self, import: &Import) -> Option<Target> {
        if let Some(known) = self.located.get(import) {
            return known.clone();
        }

        let target = self.find_target(import);
        self.located.insert(import.clone(), target.clone());
        target
    }

    fn find_target(&mut self, import: &Import) -> Option<Target> {
        let index = self.index.clone();
        let from = &index.repo.source(import.from).path;
        if index.language == Language::Go {
            return self.find_in_package(from, import).map(Target::Definition);
        }
        if let Some(path) = index.locator().submodule(from, &import.module, &import.name) {
            return self.load(&index.file(&path)).map(Target::Module);
        }

        let file = index.file(&index.locator().module(from, &import.module)?);
        if !index.may_export(&file, &import.name) {
            return None;
        }
        self.load(&file).map(Target::Definition)
    }

    /// The file of a Go package that declares a name. A method is named `Type.method`.
    fn find_in_package(&mut self, from: &str, import: &Import) -> Option<Arc<Module>> {
        let index = self.index.clone();
        let (owner, name) = import.name.split_once('.').unwrap_or(("", &import.name));

        index.locator().go_files(from, &import.module).iter().find_map(|path| {
            let file = index.file(path);
            if !index.may_mention(&file, &import.name)
                || !index.text_satisfies(&file, |text| mentions::may_declare(text, name))
            {
                return None;
            }

            let module = self.load(&file)?;
            let declares = if owner.is_empty() {
                module.definitions.contains_key(name)
            } else {
                classes_with(&module, name).any(|class| **class == *owner)
            };
            declares.then_some(module)
        })
    }

    /// Finds the classes that have a method of this name. Returns whether there are new ones.
    fn find_implementations(&mut self, method: &Name) -> bool {
        let mut files = self.index.files_mentioning(method);
        let is_mentioned = |text: &str| mentions::occurrences(text, method).next().is_some();
        files = (files.into_iter())
            .filter(|file| self.index.text_satisfies(file, is_mentioned))
            .take(MAX_IMPLEMENTING_FILES + 1)
            .collect();
        if files.len() > MAX_IMPLEMENTING_FILES {
            return false;
        }

        let mut has_news = false;
        for file in files {
            let Some(module) = self.load(&file) else {
                continue;
            };
            for class in classes_with(&module, method) {
                has_news |= self.add_implementation(method, &module, class);
            }
        }
        has_news
    }

    fn add_implementation(&mut self, method: &Name, module: &Arc<Module>, class: &Name) -> bool {
        let known = self.implementations.entry(method.clone()).or_default();
        let is_new =
            !known.iter().any(|own| Arc::ptr_eq(&own.module, module) && own.class == *class);
        if is_new {
            known.push(Implementation { module: Arc::clone(module), class: class.clone() });
        }
        is_new
    }

    /// A file that cannot be parsed leaves its names unknown, which shows wherever they matter.
    fn load(&mut self, file: &File) -> Option<Arc<Module>> {
        if !self.loaded.contains(&file.path) {
            if !self.files.spend(1) {
                let start = self.roots[0].source.span(0..0);
                self.limits_reached.extend(self.files.report().map(|message| (start, message)));
                return None;
            }
            self.loaded.insert(file.path.clone());
        }
        self.index.parse(file)?.ok()
    }
}

/// The names of the classes in `module` that have this method.
fn classes_with<'m>(module: &'m Module, method: &str) -> impl Iterator<Item = &'m Name> {
    let methods = module.functions.iter().filter(move |function| *function.name == *method);
    methods.filter_map(|function| function.owner.as_ref())
}
