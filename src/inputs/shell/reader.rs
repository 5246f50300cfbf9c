//! Hands each command of a script to the decoder that knows its program, and gathers the results.

use std::collections::{HashMap, HashSet};

use super::{builds, engines, keywords, kubectl, merge, programs};
use crate::inputs::engine::{self, Launch, Word};
use crate::inputs::{Context, kit};
use crate::model::{ClueKind, FileId, Span, Text, Workload};
use crate::repo::ReadError;
use crate::syntax::shell::{Call, Child, Field, Host};

/// Programs that stand in front of another, as `ssh host sudo kubectl exec pod -- docker` has three.
const MAX_WRAPPERS: usize = 8;

/// What makes two readings one container, besides the place of their launch call.
#[derive(PartialEq, Eq, Hash)]
enum Sameness {
    Name(String),
    Command(usize),
}

pub struct Reader<'a, 'c> {
    context: &'a mut Context<'c>,
    fallback_name: &'a str,
    workloads: Vec<Workload>,
    seen: HashMap<(Span, Sameness), usize>,
    /// The files that have been sourced.
    libraries: HashSet<FileId>,
}

impl<'a, 'c> Reader<'a, 'c> {
    pub fn new(context: &'a mut Context<'c>, fallback_name: &'a str) -> Self {
        Self { context, fallback_name, workloads: Vec::new(), seen: HashMap::new(), libraries: HashSet::new() }
    }

    pub fn finish(self) -> Vec<Workload> {
        self.workloads
    }

    /// The containers that the command starts, if its program is one that can start any.
    fn decode(&mut self, call: &Call, words: &[Word]) -> Option<Vec<Workload>> {
        let function = call.functions.last().map(|frame| frame.name.as_str());
        let launch = Launch { folder: call.folder, fallback_name: function.unwrap_or(self.fallback_name) };
        let context = &mut *self.context;
        if let Some(daemon) = engines::listener(words) {
            return Some(vec![daemon]);
        }
        if words.first()?.program() == "sbx" {
            return Some(kit::sbx_command(context, words, &launch));
        }
        if kubectl::is_client(words.first()?) {
            return Some(kubectl::command(context, call, words));
        }
        let engine_call = engine::engine_call(words)?;
        engines::declare(context, &engine_call, call.folder);
        let mut found = engines::played(context, call, &engine_call);
        found.extend(builds::command(context, &engine_call, call.folder));
        found.extend(engine::command(context, words, &launch));
        Some(found)
    }

    fn add(&mut self, mut workload: Workload, call: &Call) {
        call.conditions.iter().for_each(|condition| workload.origin.add_condition(condition));
        for frame in call.functions.iter().rev() {
            frame
                .called_at
                .into_iter()
                .for_each(|span| workload.origin.add_step(span, format!("`{}` is called here", frame.name)));
        }
        let span = workload.origin.span;
        if let Some(frame) = call.functions.last() {
            workload.add_clue(ClueKind::Creator, frame.name.clone());
            if workload.object.is_empty() && workload.name != frame.name.as_str() {
                workload.object = frame.name.to_string();
            }
        }
        if self.libraries.contains(&span.file) {
            workload.unit.clone_from(&self.context.repo.source(span.file).path);
        }
        let keys = [Sameness::Command(call.serial), Sameness::Name(workload.name.clone())].map(|key| (span, key));
        let index = keys.iter().find_map(|key| self.seen.get(key).copied()).unwrap_or(self.workloads.len());
        for key in keys {
            self.seen.entry(key).or_insert(index);
        }
        match self.workloads.get_mut(index) {
            Some(earlier) => merge(earlier, workload),
            None => self.workloads.push(workload),
        }
    }
}

impl Host for Reader<'_, '_> {
    fn run(&mut self, call: &Call) -> Option<Child> {
        if !programs::may_matter(call.words) {
            return None;
        }
        let all: Vec<Word> = call.words.iter().map(word).collect();
        let mut words = all.as_slice();
        for _ in 0..MAX_WRAPPERS {
            words = engine::without_wrappers(words);
            let fields = &call.words[all.len() - words.len()..];
            if let Some(child) = programs::child(words, fields, call.input) {
                return Some(child);
            }
            if let Some(found) = self.decode(call, words) {
                if let Some(limit) = &call.limit {
                    self.context.unresolved(
                        words.first()?.text().origin.clone(),
                        format!("This command is only partly read: {limit}"),
                    );
                }
                // A container that is kept has its command read with every other workload's.
                let enters = found.is_empty() && words.iter().any(|word| word.as_str() == "exec");
                found.into_iter().for_each(|workload| self.add(workload, call));
                if !enters {
                    return None;
                }
            }
            words = programs::wrapped(words)?;
        }
        None
    }

    fn source(&mut self, path: &str) -> Option<Text> {
        let source = match self.context.repo.open(path) {
            Ok(source) => source,
            Err(ReadError::Missing | ReadError::Outside | ReadError::NotAFile) => return None,
            Err(error) => {
                self.context.unreadable(self.context.repo.start_of(path), error.to_string());
                return None;
            }
        };
        self.context.absorb(path);
        self.libraries.insert(source.id);
        Some(source.to_text())
    }

    fn malformed(&mut self, span: Span, cause: String, affected: &str) {
        if keywords::shows_launch(affected) {
            self.refused(span, format!("it is not valid shell: {cause}"));
        }
    }

    fn refused(&mut self, span: Span, cause: String) {
        self.context.unreadable(span, cause);
    }
}

pub fn word(field: &Field) -> Word {
    if field.is_list() { Word::list(field.to_text()) } else { field.to_text().into() }
}
