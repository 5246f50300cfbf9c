//! The files of one chart, whether in the repository or packed, and what was wrong with them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::overrides;
use super::packed::Archives;
use crate::decode::{Context, chart_layout};
use crate::eval::template::{Template, Value};
use crate::model::{Origin, Problem, ProblemKind, Span, path};
use crate::repo::{Entry, ReadError, Repo, Source, decode};
use crate::syntax::{Node, yaml};

/// In one listing of a chart's folder. Links can make a small folder endless.
const MAX_LISTED_FILES: usize = 20_000;
const CACHED_LIBRARY_TEMPLATES: usize = 256;

thread_local! {
    /// Every chart of a repository may use the same library. A template keeps its source's address
    /// taken.
    static LIBRARY_TEMPLATES: RefCell<HashMap<*const Source, Rc<Template>>> = RefCell::default();
}

pub struct Files<'a> {
    pub repo: &'a Repo,
    pub archives: RefCell<Archives>,
    /// How many manifests have been read.
    pub charts: Cell<usize>,
    templates: RefCell<HashMap<String, Option<Rc<Template>>>>,
    problems: RefCell<Vec<Problem>>,
}

impl<'a> Files<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        let (archives, charts, templates, problems) = Default::default();
        Self { repo, archives, charts, templates, problems }
    }

    pub fn list(&self, folder: &str) -> Arc<[Entry]> {
        self.archives.borrow().list(folder).map_or_else(|| self.repo.list(folder), Arc::from)
    }

    /// The files below `subfolder` of the chart in `folder`, as paths from `folder`.
    pub fn walk(
        &self,
        folder: &str,
        subfolder: &str,
        is_kept: &dyn Fn(&str, bool) -> bool,
    ) -> Vec<String> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![subfolder.to_owned()], 0);
        while let Some(inner) = pending.pop() {
            let full = path::join(folder, &inner);
            let entries = self.list(&full);
            seen += entries.len();
            if seen > MAX_LISTED_FILES {
                let cause = format!("it holds more than the limit of {MAX_LISTED_FILES} files");
                self.unreadable(self.repo.start_of(&path::join(folder, subfolder)), cause);
                break;
            }
            if entries.is_empty() && self.repo.link_target(&full).is_some() {
                self.unresolved(
                    self.repo.start_of(&full).into(),
                    "This link leads to no files in the repository",
                );
            }
            for entry in entries.iter().filter(|entry| entry.name != ".git") {
                let name = path::join(&inner, &entry.name);
                if is_kept(&name, entry.is_folder) {
                    if entry.is_folder { &mut pending } else { &mut found }.push(name);
                }
            }
        }
        found.sort_unstable();
        found
    }

    pub fn try_open_if(
        &self,
        path: &str,
        wanted: impl FnOnce(&str) -> bool,
    ) -> Result<Option<Arc<Source>>, ReadError> {
        let archives = self.archives.borrow();
        let Some(text) = archives.member(path).map(decode) else {
            return self.repo.open_if(path, wanted);
        };
        Ok(wanted(&text).then(|| self.repo.register(path, text.into_owned())))
    }

    /// Failure is an `unreadable-input` finding.
    pub fn open_if(&self, path: &str, wanted: impl FnOnce(&str) -> bool) -> Option<Arc<Source>> {
        self.try_open_if(path, wanted).unwrap_or_else(|error| {
            self.unreadable(self.repo.start_of(path), error.to_string());
            None
        })
    }

    /// The documents of a YAML file, with the start of the file. Nothing if it cannot be opened.
    pub fn documents(&self, path: &str) -> Option<(Vec<Node>, Span)> {
        let source = self.open_if(path, |_| true)?;
        let parsed = yaml::parse(&*source);
        parsed.error.inspect(|error| self.unreadable(error.span, error.message.as_str()));
        Some((parsed.documents, source.span(source.line_range(1).unwrap_or_default())))
    }

    /// A values file, in which a later document overrides an earlier one.
    pub fn values(&self, path: &str) -> Option<Value> {
        let (documents, _) = self.documents(path)?;
        if let Some(odd) = documents.iter().find(|document| !document.is_map()) {
            self.unreadable(odd.origin().span, "values must be a map");
        }
        match &documents[..] {
            [only] if only.is_map() => Some(Value::from_node(only)),
            _ => {
                Some(overrides::merged(&documents.iter().map(Value::from_node).collect::<Vec<_>>()))
            }
        }
    }

    /// Parses a template once, if its text is `wanted` or it has been parsed already.
    pub fn template_if(
        &self,
        path: &str,
        is_shared: bool,
        wanted: impl FnOnce(&str) -> bool,
    ) -> Option<Rc<Template>> {
        let source = self.open_if(path, wanted)?;
        let mut templates = self.templates.borrow_mut();
        templates
            .entry(path.to_owned())
            .or_insert_with(|| self.parse_template(source, is_shared))
            .clone()
    }

    /// Makes the members of a packed chart readable below its own path.
    pub fn unpack(&self, archive: &str, cited_at: Span) -> bool {
        let member = self.archives.borrow().member(archive).map(<[u8]>::to_vec);
        let bytes =
            member.map_or_else(|| self.repo.bytes(archive), Ok).map_err(|error| error.to_string());
        let start = self.repo.start_of(archive);
        let outcome = bytes
            .and_then(|bytes| self.archives.borrow_mut().unpack(archive, &bytes, start, cited_at));
        let has_manifest = |()| {
            chart_layout::manifest_among(&self.list(archive))
                .map(drop)
                .ok_or("it holds no chart".to_owned())
        };
        outcome.and_then(has_manifest).map_err(|cause| self.unreadable(start, cause)).is_ok()
    }

    pub fn unreadable(&self, span: Span, cause: impl Into<String>) {
        self.report(Problem {
            kind: ProblemKind::Unreadable,
            message: cause.into(),
            origin: span.into(),
        });
    }

    pub fn unresolved(&self, origin: Origin, message: impl Into<String>) {
        self.report(Problem { kind: ProblemKind::Unresolved, message: message.into(), origin });
    }

    /// Several readings may meet the same problem.
    pub fn report(&self, problem: Problem) {
        let mut problems = self.problems.borrow_mut();
        if !problems.iter().any(|known| {
            known.origin.span == problem.origin.span && known.message == problem.message
        }) {
            problems.push(problem);
        }
    }

    pub fn report_to(self, context: &mut Context) {
        let archives = self.archives.into_inner();
        let relocated = |problem: Problem| Problem {
            origin: archives.relocated(self.repo, problem.origin),
            ..problem
        };
        context.found.problems.extend(self.problems.into_inner().into_iter().map(relocated));
    }

    fn parse_template(&self, source: Arc<Source>, is_shared: bool) -> Option<Rc<Template>> {
        let address = Arc::as_ptr(&source);
        if let Some(known) = LIBRARY_TEMPLATES.with_borrow(|cache| cache.get(&address).cloned()) {
            return Some(known);
        }
        let template = Template::parse(source)
            .map_err(|error| self.unreadable(error.span, error.message))
            .ok()?;
        if is_shared {
            LIBRARY_TEMPLATES.with_borrow_mut(|cache| {
                if cache.len() >= CACHED_LIBRARY_TEMPLATES {
                    cache.clear();
                }
                cache.insert(address, Rc::clone(&template));
            });
        }
        Some(template)
    }
}
