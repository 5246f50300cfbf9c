//! `source`, and finding the scripts that it names.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::control::Jump;
use super::evaluator::Shell;
use super::{Field, paths, pattern};
use crate::model::{Text, path};
use crate::syntax::shell::ast::Statement;
use crate::syntax::shell::{self};

const CACHED_LIBRARIES: usize = 16;

thread_local! {
    /// The libraries that were last parsed without error, since many scripts may source one.
    static PARSED: RefCell<VecDeque<(Text, Rc<[Statement]>)>> = RefCell::default();
}

impl Shell<'_> {
    /// `source FILE`. A file that is not in the repository may have set anything.
    pub(super) fn source(&mut self, name: &Field) {
        let Some((path, statements)) = self.library(name) else {
            return self.allow_for_unseen_code();
        };
        if self.files.contains(&path) {
            return;
        }

        let checkpoint = self.state.checkpoint();
        self.files.push(path);
        self.catch(Jump::Return, |shell| {
            shell.sequence(&statements);
            // An early `return` is an include guard, so the variables are set either way.
            shell.discard_jumps();
            None
        });
        self.files.pop();
        self.library_values.extend(self.state.changes_since(checkpoint));
    }

    /// The scripts of the repository that match a glob such as `lib/*.sh`, or else the word itself.
    pub(super) fn matching_scripts(&mut self, word: Field) -> Vec<Field> {
        let Some((folder, glob)) = word.value().and_then(|written| written.rsplit_once('/')) else {
            return vec![word];
        };
        if !glob.contains('*') || !glob.ends_with("sh") {
            return vec![word];
        }

        let resolved = paths::resolve(folder, &self.folder());
        let names = resolved.map(|folder| self.system.list(&folder)).unwrap_or_default();
        let mut found = Vec::new();
        for name in names {
            if pattern::matches(glob, &name) == Some(true) {
                let mut path = word.slice(0..folder.len() + 1);
                path.push(Rc::new(Text::known(name, word.span())).into());
                found.push(path);
            }
        }
        if found.is_empty() { vec![word] } else { found }
    }

    /// Looks for the file in the working folder, then beside the running script. A path that
    /// starts with an unknown folder is looked up in the same way, since it is mostly one of them.
    fn library(&mut self, name: &Field) -> Option<(Rc<str>, Rc<[Statement]>)> {
        let text = name.to_text();
        let relative = if text.is_known() {
            text
        } else {
            text.split_once('/').filter(|(start, _)| start.is_wholly_unknown())?.1
        };

        let beside = self.files.last().map(|file| path::parent(file).to_owned());
        for folder in [Some(self.folder()), beside].into_iter().flatten() {
            let path: Rc<str> = paths::resolve(relative.value()?, &folder)?.into();
            if !self.libraries.contains_key(&path) {
                let text = self.system.source(&path);
                let statements = text.map(|text| self.parse_library(text));
                self.libraries.insert(Rc::clone(&path), statements);
            }
            if let Some(Some(statements)) = self.libraries.get(&path) {
                return Some((Rc::clone(&path), Rc::clone(statements)));
            }
        }
        None
    }

    fn parse_library(&mut self, text: Text) -> Rc<[Statement]> {
        // A cached library costs the same, so that no result depends on which thread reads it.
        if !self.spend_on_parsing(text.as_str()) {
            return Rc::default();
        }
        let cached = PARSED.with_borrow(|parsed| {
            parsed
                .iter()
                .find(|(known, _)| *known == text)
                .map(|(_, statements)| Rc::clone(statements))
        });
        if let Some(statements) = cached {
            return statements;
        }

        let script = Field::from(text.clone());
        let (statements, errors) = shell::parse(&script, script.as_str());
        let statements: Rc<[Statement]> = statements.into();
        if errors.is_empty() {
            PARSED.with_borrow_mut(|parsed| {
                parsed.push_front((text, Rc::clone(&statements)));
                parsed.truncate(CACHED_LIBRARIES);
            });
        }
        self.report_errors(&script, errors, false);
        statements
    }
}
