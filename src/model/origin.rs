//! Where a value was written, how it travelled and when it applies.

use std::ops::Range;
use std::sync::Arc;

/// A longer trail stops helping a reader, and costs memory on every copy.
const MAX_TRAIL: usize = 12;

/// Ids are handed out in the order that threads open files, so never sort by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub u32);

/// Byte offsets into a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        let offset = |at: usize| u32::try_from(at).unwrap_or(u32::MAX);
        Self { file, start: offset(range.start), end: offset(range.end.max(range.start)) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// Stretches to the end of `later`, if that follows within `gap` bytes in the same file.
    pub fn through(self, later: Span, gap: u32) -> Option<Span> {
        let follows = later.start.checked_sub(self.end).is_some_and(|between| between <= gap);
        (self.file == later.file && follows).then_some(Span { end: later.end, ..self })
    }
}

/// One hop of a value: an anchor, a variable, a values key, a helper or the launch call.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub span: Span,
    pub note: String,
}

impl Step {
    /// The note of a step that knows only that a value passes here. A scan makes it more exact.
    pub const VALUE: &str = "the value comes from here";
}

/// What must hold for a setting to apply, worded to follow "when".
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct History {
    trail: Vec<Step>,
    conditions: Vec<Condition>,
}

/// The span that a reviewer would change, with the trail and conditions that lead to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub span: Span,
    history: Option<Arc<History>>,
}

impl From<Span> for Origin {
    fn from(span: Span) -> Self {
        Self { span, history: None }
    }
}

impl Origin {
    pub fn trail(&self) -> &[Step] {
        self.history.as_ref().map_or(&[], |history| &history.trail)
    }

    pub fn conditions(&self) -> &[Condition] {
        self.history.as_ref().map_or(&[], |history| &history.conditions)
    }

    pub fn is_conditional(&self) -> bool {
        !self.conditions().is_empty()
    }

    /// Conditions are the same if they read the same, wherever they are written.
    pub fn has_condition(&self, condition: &Condition) -> bool {
        self.conditions().iter().any(|own| own.text == condition.text)
    }

    /// What is reached in two ways depends only on what both ways do.
    pub fn keep_shared_conditions(&mut self, other: &Origin) {
        if self.is_conditional() {
            self.history_mut().conditions.retain(|own| other.has_condition(own));
        }
    }

    pub fn add_step(&mut self, span: Span, note: impl Into<String>) {
        let known = self.trail().iter().any(|step| step.span == span);
        if !known && span != self.span && self.trail().len() < MAX_TRAIL {
            self.history_mut().trail.push(Step { span, note: note.into() });
        }
    }

    pub fn add_condition(&mut self, condition: &Condition) {
        if !self.has_condition(condition) && self.conditions().len() < MAX_TRAIL {
            self.history_mut().conditions.push(condition.clone());
        }
    }

    /// Takes over the trail and conditions of `other`, but not its span.
    pub fn inherit(&mut self, other: &Origin) {
        if self.history.is_none() {
            self.history.clone_from(&other.history);
            return;
        }
        for step in other.trail() {
            self.add_step(step.span, step.note.as_str());
        }
        for condition in other.conditions() {
            self.add_condition(condition);
        }
    }

    /// Records `other` as a hop, along with everything that led to it.
    pub fn add_source(&mut self, other: &Origin, note: impl Into<String>) {
        self.add_step(other.span, note);
        self.inherit(other);
    }

    /// The same origin with `other` as a further hop.
    #[must_use]
    pub fn via(mut self, other: &Origin, note: impl Into<String>) -> Self {
        self.add_source(other, note);
        self
    }

    /// The same history at another span.
    #[must_use]
    pub fn at(&self, span: Span) -> Self {
        Self { span, history: self.history.clone() }
    }

    fn history_mut(&mut self) -> &mut History {
        Arc::make_mut(self.history.get_or_insert_default())
    }
}
