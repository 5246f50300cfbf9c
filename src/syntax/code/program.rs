//! The files in play: which are parsed, which imports are followed and which functions matter.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::form::{Kind, Module, Name};
use super::heap::Import;
use super::machine::Machine;
use super::{Language, Needs, Trace, locate, occurrences, parse};
use crate::model::{FileId, Span, path};
use crate::repo::{Repo, Source};
use crate::syntax::SyntaxError;

/// Files parsed on behalf of one file. Further imports stay unknown.
const MAX_FILES: usize = 32;
/// How many calls away from a mark a function may be, and still be walked on its own.
const MAX_CALLER_DISTANCE: usize = 6;
const MAX_FUNCTIONS: usize = 4096;

pub struct Program<'a> {
    repo: &'a Repo,
    pub(super) language: Language,
    include_tests: bool,
    /// The marked file, then files that call into it.
    pub(super) starts: Vec<Rc<Module>>,
    pub(super) relevant: HashSet<Span>,
    /// The names by which another file can reach the marks.
    exported: Vec<Name>,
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
    /// `marks` are the offsets in `source` that matter. The functions that lead to them are walked.
    pub fn new(
        repo: &'a Repo,
        source: &Arc<Source>,
        language: Language,
        marks: &[usize],
        include_tests: bool,
    ) -> Result<Self, SyntaxError> {
        let module = Rc::new(parse::module(source, language, include_tests)?);
        let mut program = Self {
            repo,
            language,
            include_tests,
            starts: vec![Rc::clone(&module)],
            relevant: HashSet::new(),
            exported: Vec::new(),
            parsed: HashMap::from([(source.path.clone(), Some(Rc::clone(&module)))]),
            followed: HashSet::new(),
            located: HashMap::new(),
        };
        program.exported = program.mark(&module, marks.to_vec());
        if program.relevant.len() > MAX_FUNCTIONS {
            let message = format!("more than the limit of {MAX_FUNCTIONS} functions in it need to be followed");
            return Err(SyntaxError { message, span: source.span(0..0) });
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

    /// Follows the imports that values were found to depend on. True if another trace can tell more.
    pub fn follow(&mut self, needs: &Needs) -> bool {
        let mut is_richer = false;
        for import in &needs.imports {
            is_richer |= self.followed.insert(Rc::clone(import)) && self.locate(import).is_some();
        }
        is_richer
    }

    /// Also walks the functions of the file at `caller` that call into the marked file, if it has any.
    pub fn add_caller(&mut self, caller: &str) -> bool {
        let marked = Rc::clone(&self.starts[0]);
        let names = self.exported.clone();
        let stem = path::file_name(&marked.source.path).split('.').next().unwrap_or_default();
        let stem = match stem {
            "__init__" | "index" | "mod" => path::file_name(path::parent(&marked.source.path)),
            own => own,
        };
        let reached: Vec<&Name> = marked.definitions.keys().filter(|name| names.contains(name)).collect();
        let shares_names = self.language == Language::Go;
        let calls = |text: &str| {
            let has = |word: &str| occurrences(text, word).next().is_some();
            let imports = || occurrences(text, stem).any(|at| is_import_line(text, at));
            reached.iter().any(|name| has(name))
                && (shares_names || imports())
                && names
                    .iter()
                    .any(|name| !reached.contains(&name) && has(name) || is_function(&marked, name) && has(name))
        };
        if caller == marked.source.path || !matches!(self.repo.open_if(caller, calls), Ok(Some(_))) {
            return false;
        }
        let Some(module) = self.parse(caller) else { return false };
        let marks = names.iter().flat_map(|name| occurrences(&module.source.text, name)).collect();
        self.mark(&module, marks);
        self.starts.push(module);
        true
    }

    /// Where an import leads, if it is to be followed.
    pub(super) fn resolve(&mut self, import: &Import, is_needed: bool) -> Option<Target> {
        let is_caller = self.starts[1..].iter().any(|start| start.source.id == import.from);
        let stem = path::file_name(&self.starts[0].source.path).split('.').next().unwrap_or_default();
        let own_name = import.name.rsplit('.').next().unwrap_or_default();
        let reaches_marks = || &*import.name == stem || self.exported.iter().any(|name| &**name == own_name);
        if is_needed || self.followed.contains(import) || (is_caller && reaches_marks()) {
            self.locate(import)
        } else {
            None
        }
    }

    fn path_of(&self, file: FileId) -> String {
        self.repo.source(file).path.clone()
    }

    fn locate(&mut self, import: &Import) -> Option<Target> {
        if let Some(known) = self.located.get(import) {
            return known.clone();
        }
        let (repo, from) = (self.repo, self.path_of(import.from));
        let target = match locate::submodule(repo, self.language, &from, &import.module, &import.name) {
            Some(file) => self.parse(&file).map(Target::Module),
            None => locate::definition(repo, self.language, &from, &import.module, &import.name)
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
            if std::env::var("CLD").is_ok() {
                eprintln!(" parse {file} {}", source.as_ref().map_or(0, |s| s.text.len()));
            } //DEBUG
            let module = source.and_then(|source| parse::module(&source, self.language, self.include_tests).ok());
            self.parsed.insert(file.to_owned(), module.map(Rc::new));
        }
        self.parsed.get(file).cloned().flatten()
    }

    /// Notes the functions around `marks`, then those that name any of these, and so on.
    /// Returns the public names met on the way.
    fn mark(&mut self, module: &Module, mut marks: Vec<usize>) -> Vec<Name> {
        let (mut seen, mut exported) = (HashSet::new(), Vec::new());
        for _ in 0..MAX_CALLER_DISTANCE {
            let mut names: Vec<(&Name, bool)> = Vec::new();
            for mark in marks {
                let mut around = module.functions_at(mark).peekable();
                if around.peek().is_none() {
                    names.extend(constants_at(module, mark).into_iter().map(|name| (name, false)));
                }
                for function in around.filter(|function| self.relevant.insert(function.span)) {
                    names.push((&function.name, function.is_public && &*function.name != "constructor"));
                    exported.extend(function.owner.clone());
                }
            }
            if self.relevant.len() > MAX_FUNCTIONS {
                break;
            }
            names.retain(|(name, _)| seen.len() < MAX_FUNCTIONS && seen.insert(Name::clone(name)));
            exported.extend(names.iter().filter(|(_, is_public)| *is_public).map(|(name, _)| Name::clone(name)));
            marks = names.iter().flat_map(|(name, _)| occurrences(&module.source.text, name)).collect();
        }
        exported.sort();
        exported.dedup();
        exported
    }
}

/// The variables that the top-level statement at `offset` sets.
fn constants_at(module: &Module, offset: usize) -> Vec<&Name> {
    let started = module.statements.partition_point(|statement| statement.span.range().start <= offset);
    let statement = module.statements[..started].last().filter(|statement| offset < statement.span.range().end);
    statement
        .filter(|statement| !matches!(statement.kind, Kind::Class(_)))
        .map(|statement| statement.defines())
        .unwrap_or_default()
}

fn is_function(module: &Module, name: &Name) -> bool {
    let is_constructor = |own: &str| matches!(own, "__init__" | "constructor");
    module.functions.iter().any(|function| match &function.owner {
        Some(owner) => owner == name && is_constructor(&function.name),
        None => function.name == *name,
    })
}

fn is_import_line(text: &str, offset: usize) -> bool {
    let start = text.floor_char_boundary(offset.saturating_sub(200));
    let before = text[start..offset].rsplit('\n').next().unwrap_or_default();
    ["import", "from", "require", "use ", "mod ", "::"].iter().any(|word| before.contains(word))
}
