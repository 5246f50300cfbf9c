//! The result of interpreting a program.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::arena::{Arena, CallId, ModuleId, ObjectId, ScalarId, TestId};
use super::guard::{Guard, Outcome};
use super::heap::{Heap, Object, Shape, Slot, Value};
use super::{Language, Needs, Phrase, split_last_name};
use crate::knowledge::secrets::is_credential_name;
use crate::model::{Condition, FileId, Span, Text, Unknown};
use crate::syntax::code::ir::{Module, Spread};

pub(super) const MAX_QUOTED_BYTES: usize = 80;

#[derive(Default)]
pub struct Trace {
    pub runs: Vec<Run>,
    /// Where a limit on work or depth stopped the interpreter, with the message for it.
    pub limit_reached: Option<(Span, String)>,
    pub steps: usize,
    /// What the interpreter itself found to be missing.
    pub needs: Needs,
    /// Code that was shown to have no effect, with the reason.
    pub ruled_out: Vec<(Span, &'static str)>,
    /// Calls of loaded functions that were not followed, with the reason.
    pub skipped: Vec<(Span, &'static str)>,
    /// How reports name the unknowns that are empty unless a caller sets them.
    pub(super) optional: HashSet<String>,
    pub(super) calls: Arena<CallId, Call>,
    pub(super) heap: Heap,
    pub(super) tests: Arena<TestId, Test>,
    pub(super) modules: HashMap<FileId, (ModuleId, Arc<Module>)>,
}

/// The interpretation of one entry point: a function with unknown arguments, or a file's top level.
pub struct Run {
    pub returned: Slot,
    /// Whether another run calls this function, and so knows its arguments better.
    pub has_caller: bool,
    pub is_public: bool,
    pub(super) calls: Range<CallId>,
    pub(super) objects: Range<ObjectId>,
    pub(super) scalars: Range<ScalarId>,
}

/// A call, usually of a function that was not interpreted.
pub struct Call {
    /// The callee with imports spelt out, as in `docker.from_env().containers.run`.
    pub path: String,
    pub span: Span,
    pub callee: Span,
    pub arguments: Vec<Slot>,
    pub guard: Guard,
    /// The object that its chain of method calls starts from. For the first call, its own result.
    pub root: Value,
    pub starts_chain: bool,
    /// Made by code that ran only for the values that it leaves behind.
    pub(super) is_muted: bool,
    pub(super) is_library: bool,
    /// Whether the callee was interpreted after all. Such a call is only recorded if it is given a
    /// seed, in case the callee's own calls lose track of it.
    pub is_followed: bool,
}

/// A test that cannot be decided.
pub struct Test {
    span: Span,
    kind: TestKind,
    /// Its wording for the false and the true outcome, each made on first use.
    conditions: [OnceCell<Box<Condition>>; 2],
}

#[derive(Clone, Copy)]
pub enum TestKind {
    IsSet,
    /// Compared with null, which says nothing of whether it is true.
    IsPresent,
    IsTrue,
    Equals(Span),
    HasItems,
    HasAllItems,
    Fails,
    WasCalled,
    CallsBack,
}

impl Test {
    pub fn new(span: Span, kind: TestKind) -> Self {
        Self { span, kind, conditions: Default::default() }
    }
}

impl Call {
    pub fn name(&self) -> &str {
        split_last_name(&self.path).1
    }

    pub fn positional(&self) -> impl Iterator<Item = &Slot> {
        self.arguments.iter().filter(|slot| slot.is_positional())
    }
}

impl Trace {
    pub fn calls(&self, run: &Run) -> impl Iterator<Item = &Call> {
        self.calls
            .range(&run.calls)
            .map(|(_, call)| call)
            .filter(|call| !call.is_muted && !call.is_followed)
    }

    pub fn followed_calls(&self, run: &Run) -> impl Iterator<Item = &Call> {
        self.calls
            .range(&run.calls)
            .map(|(_, call)| call)
            .filter(|call| !call.is_muted && call.is_followed)
    }

    /// The strings that a run created, oldest first.
    pub fn strings(&self, run: &Run) -> impl Iterator<Item = (Value, &Text)> {
        self.heap.scalars.range(&run.scalars).map(|(id, scalar)| (Value::Scalar(id), &scalar.text))
    }

    /// The objects that a run created and that hold anything.
    pub fn objects(&self, run: &Run) -> impl Iterator<Item = (Value, &Object)> {
        let objects =
            self.heap.objects.range(&run.objects).map(|(id, object)| (Value::Object(id), object));
        objects.filter(|(_, object)| !object.slots.is_empty())
    }

    pub fn object(&self, value: Value) -> Option<&Object> {
        self.heap.object(value)
    }

    /// If each unknown part of `text` is empty unless a caller sets it, the parameter of the first.
    pub(super) fn optional_parameter(&self, text: &Text) -> Option<Span> {
        let is_option = |written: &str| {
            let name = written.trim_matches(['{', '}']);
            let ends = name.match_indices(['.', '[']).map(|(at, _)| at).chain([name.len()]);
            ends.map(|end| &name[..end]).any(|holder| self.optional.contains(holder))
        };

        let unknowns = || text.parts().filter(|(.., why)| why.is_some());
        let (_, parameter, _) = unknowns().next()?;
        unknowns()
            .all(|(part, _, why)| why == Some(Unknown::Caller) && is_option(part))
            .then_some(parameter)
    }

    pub fn key(&self, slot: &Slot) -> Option<&str> {
        self.heap.key(slot)
    }

    /// The slot once for each value that it may hold.
    pub fn alternatives(&self, slot: &Slot) -> Vec<Slot> {
        let choices = self
            .heap
            .choices(slot.value, &slot.guard)
            .into_iter()
            .filter(|choice| choice.value != Value::Null);
        choices.map(|choice| Slot { value: choice.value, ..slot.within(&choice.guard) }).collect()
    }

    /// The keywords among `arguments`, and the entries of records that are passed by position.
    pub fn named(&self, arguments: &[Slot]) -> Vec<Slot> {
        let mut named: Vec<Slot> =
            arguments.iter().filter(|slot| !slot.is_positional()).cloned().collect();
        for choice in arguments
            .iter()
            .filter(|slot| slot.is_positional())
            .flat_map(|slot| self.alternatives(slot))
        {
            let record = self.object(choice.value).filter(|object| object.is_record());
            named.extend(
                record
                    .iter()
                    .flat_map(|record| &record.slots)
                    .map(|slot| slot.within(&choice.guard)),
            );
        }
        named
    }

    /// Turns a slot with an unknown value into one that stands for any number of items.
    pub fn as_many(&self, slot: Slot) -> Slot {
        let is_unknown = self.object(slot.value).is_some_and(Object::is_blank);
        Slot { spread: is_unknown.then_some(Spread::Items), ..slot }
    }

    pub fn is_list(&self, value: Value) -> bool {
        self.heap.shape(value) == Some(Shape::List)
    }

    /// The list that the text in `slot` joins with `separator`.
    pub fn joined_list(&self, slot: &Slot, separator: char) -> Option<Slot> {
        let (list, _) =
            self.heap.scalar(slot.value)?.joined.filter(|(_, own)| *own == separator)?;
        Some(Slot::new(list, slot.span))
    }

    /// Whether `wanted` holds for a text in `value`, at most `depth` collections down.
    pub fn holds_text(&self, value: Value, depth: usize, wanted: &impl Fn(&str) -> bool) -> bool {
        match value {
            Value::Scalar(id) => wanted(self.heap.scalars[id].text.as_str()),
            Value::Union(id) => self.heap.unions[id]
                .iter()
                .any(|choice| self.holds_text(choice.value, depth, wanted)),
            Value::Object(id) if depth > 0 => self.heap.objects[id]
                .slots
                .iter()
                .any(|slot| self.holds_text(slot.value, depth - 1, wanted)),
            _ => false,
        }
    }

    /// The names of the function and the class around `span`, innermost first.
    pub fn enclosing(&self, span: Span) -> Vec<Text> {
        let functions = self
            .module_of(span)
            .into_iter()
            .flat_map(|module| module.functions_at(span.range().start));
        let names = functions.flat_map(|function| {
            let names = [Some(function.called_as()), function.owner.as_ref()].into_iter().flatten();
            let header = Span { end: function.span.start, ..function.span };
            names.filter(|name| !name.is_empty()).map(move |name| Text::known(&**name, header))
        });
        names.collect()
    }

    /// Whether the file that holds `span` has one of `words` in it.
    pub fn file_mentions(&self, span: Span, words: &[&str]) -> bool {
        self.module_of(span).is_some_and(|module| {
            words.iter().any(|word| Phrase::new(word).occurs_in(&module.source.text))
        })
    }

    pub fn language_of(&self, span: Span) -> Option<Language> {
        self.module_of(span).map(|module| module.language)
    }

    fn module_of(&self, span: Span) -> Option<&Arc<Module>> {
        self.modules.get(&span.file).map(|(_, module)| module)
    }

    pub(super) fn source_text(&self, span: Span) -> &str {
        self.module_of(span).map_or("", |module| module.text(span))
    }

    /// The code at `span` on one short line.
    pub(super) fn quote(&self, span: Span) -> String {
        let text = self.source_text(span);
        let start = &text[..text.floor_char_boundary(MAX_QUOTED_BYTES * 4)];
        let mut line = start.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.len() > MAX_QUOTED_BYTES || start.len() < text.len() {
            line.truncate(line.floor_char_boundary(MAX_QUOTED_BYTES));
            line.push('…');
        }
        line
    }

    /// Whether the slot is only filled where its own value has been tested and found true.
    pub(super) fn is_tested(&self, slot: &Slot) -> bool {
        let is_test = |outcome: &Outcome| {
            let Test { span, kind, .. } = self.tests[outcome.test()];
            outcome.holds()
                && matches!(kind, TestKind::IsSet)
                && self.quote(span) == self.quote(slot.span).trim_start_matches('&')
        };

        slot.guard.outcomes().iter().any(is_test)
    }

    pub(super) fn condition(&self, outcome: Outcome) -> &Condition {
        self.tests[outcome.test()].conditions[usize::from(outcome.holds())]
            .get_or_init(|| self.describe(outcome).into())
    }

    fn describe(&self, outcome: Outcome) -> Condition {
        let Test { span, kind, .. } = self.tests[outcome.test()];
        let subject = self.quote(span);
        let not = if outcome.holds() { "" } else { "not " };
        let text = match kind {
            TestKind::IsSet | TestKind::IsPresent => format!("`{subject}` is {not}set"),
            TestKind::IsTrue => format!("`{subject}` is {}", outcome.holds()),
            TestKind::Equals(other) => format!("`{subject}` is {not}`{}`", self.quote(other)),
            TestKind::HasItems => {
                format!("`{subject}` is {}empty", if outcome.holds() { "not " } else { "" })
            }
            TestKind::HasAllItems => format!("the optional items of `{subject}` do {not}apply"),
            TestKind::Fails => format!("an error is {not}caught"),
            TestKind::CallsBack => format!("`{subject}` does {not}run its callback"),
            TestKind::WasCalled => {
                let name = self.enclosing(span).first().map(Text::to_string).unwrap_or_default();
                format!("`{name}` has {not}been called")
            }
        };

        Condition { span, text: without_secrets(text) }
    }
}

/// Masks the string literals in a condition that mentions a credential, since one may be its value.
fn without_secrets(text: String) -> String {
    let is_name =
        |word: &str| word.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_');
    if !text.contains(['"', '\''])
        || !text
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .any(is_credential_name)
    {
        return text;
    }

    let parts = text.split(['"', '\'']).enumerate();
    parts
        .map(|(index, part)| if index % 2 == 0 || is_name(part) { part } else { "…" })
        .collect::<Vec<_>>()
        .join("\"")
}
