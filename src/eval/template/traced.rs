//! Text that a template is building, with the source of each run of bytes.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::{Limit, Meter, Place};
use crate::model::{Origin, Span, Text, Unknown, Written};

/// How many runs of a node are searched for the one to cite.
const CITED_RUNS: usize = 8;

#[derive(Clone, Default)]
pub struct Traced {
    text: String,
    runs: Vec<Run>,
}

#[derive(Clone)]
struct Run {
    end: usize,
    mark: Mark,
}

/// Where `span` is as long as its run, they correspond byte for byte.
#[derive(Clone, Default)]
pub(super) struct Mark {
    pub span: Option<Span>,
    pub is_input: bool,
    pub is_unknown: bool,
    /// The action that printed it.
    pub used_at: Option<Span>,
    /// Its trail holds the settings without which the run would not be there.
    pub guard: Option<Rc<Origin>>,
}

impl From<Option<Place>> for Mark {
    fn from(place: Option<Place>) -> Self {
        let is_input = place.is_some_and(|place| place.is_input);
        Self { span: place.map(|place| place.span), is_input, ..Self::default() }
    }
}

impl Traced {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_known(&self) -> bool {
        !self.runs.iter().any(|run| run.mark.is_unknown)
    }

    /// The unknown parts, in order.
    pub fn unknown_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs(0..self.text.len()).filter(|(_, mark)| mark.is_unknown).map(|(range, _)| range)
    }

    /// Appends text that is written nowhere in particular.
    pub fn push_str(&mut self, text: &str) {
        match self.runs.last_mut() {
            Some(last) if last.mark.span.is_none() && !last.mark.is_unknown => {
                self.text.push_str(text);
                last.end = self.text.len();
            }
            _ => self.push(text, Mark::default()),
        }
    }

    /// A range off a character boundary adds nothing.
    pub fn push_range(&mut self, other: &Traced, range: Range<usize>) {
        let Some(text) = other.text.get(range.clone()) else {
            return;
        };
        let (from, to) = (range.start, self.text.len());
        self.text.push_str(text);
        self.runs.extend(
            other.runs(range).map(|(range, mark)| Run { end: range.end - from + to, mark }),
        );
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut part = Self::default();
        part.push_range(self, range);
        part
    }

    pub(super) fn push(&mut self, text: &str, mark: Mark) {
        if !text.is_empty() {
            self.text.push_str(text);
            self.runs.push(Run { end: self.text.len(), mark });
        }
    }

    pub(super) fn append(&mut self, other: &Traced) {
        let start = self.text.len();
        self.text.push_str(&other.text);
        self.runs.extend(
            other.runs.iter().map(|run| Run { end: start + run.end, mark: run.mark.clone() }),
        );
    }

    /// Runs `write`, and pays for what it adds.
    pub(super) fn write_metered(
        &mut self,
        meter: &Meter,
        write: impl FnOnce(&mut Self),
    ) -> Result<(), Limit> {
        let (bytes, runs) = (self.text.len(), self.runs.len());
        write(self);
        if self.text.len() > super::meter::TEXT.amount() {
            return Err(super::meter::TEXT);
        }
        meter.spend_text(self.text.len() - bytes)?;
        meter.spend(2 * (self.runs.len() - runs))
    }

    /// The marks of everything from the byte `start` on.
    pub(super) fn marks_from(&mut self, start: usize) -> impl Iterator<Item = &mut Mark> {
        let kept = self.runs.iter().rev().take_while(|run| run.end > start).count();
        let first = self.runs.len() - kept;
        self.runs[first..].iter_mut().map(|run| &mut run.mark)
    }

    /// The same text with each known run rewritten.
    pub(super) fn rewritten(&self, mut rewrite: impl FnMut(&str) -> Cow<str>) -> Self {
        let mut rewritten = Self::default();
        for (range, mark) in self.runs(0..self.text.len()) {
            let text = &self.text[range];
            rewritten.push(&if mark.is_unknown { text.into() } else { rewrite(text) }, mark);
        }
        rewritten
    }

    pub(super) fn place(&self) -> Option<Place> {
        self.place_of(0..self.text.len())
    }

    pub(super) fn place_of(&self, range: Range<usize>) -> Option<Place> {
        let mark = self.cited_mark(range)?;
        Some(Place { span: mark.span?, key: None, is_input: mark.is_input })
    }

    /// What a reviewer would change: an input on the first line of `range`, or else its start.
    fn cited_mark(&self, range: Range<usize>) -> Option<Mark> {
        let range =
            range.start.min(self.text.len().saturating_sub(1))..range.end.max(range.start + 1);
        let mut cited: Option<Mark> = None;
        for (range, mark) in
            self.runs(range).take(CITED_RUNS).filter(|(_, mark)| mark.span.is_some())
        {
            if mark.is_input {
                return Some(mark);
            }
            let first = cited.get_or_insert_with(|| mark.clone());
            first.span = first
                .span
                .zip(mark.span)
                .and_then(|(first, next)| first.through(next, 16))
                .or(first.span);
            if self.text.as_bytes()[range].contains(&b'\n') {
                break;
            }
        }

        cited
    }

    /// The runs that overlap `range`, each cut down to it.
    fn runs(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Mark)> {
        let first = self.runs.partition_point(|run| run.end <= range.start);
        let mut start = first.checked_sub(1).map_or(0, |before| self.runs[before].end);
        self.runs[first..].iter().map_while(move |run| {
            let cut = start.max(range.start)..run.end.min(range.end);
            if cut.is_empty() {
                return None;
            }
            let mut mark = run.mark.clone();
            if let Some(span) = mark.span.filter(|span| span.range().len() == run.end - start) {
                let offset = span.range().start + cut.start - start;
                mark.span = Some(Span::new(span.file, offset..offset + cut.len()));
            }
            start = run.end;
            Some((cut, mark))
        })
    }
}

/// Traced text as a parser reads it.
pub struct TracedSource<'a> {
    pub traced: &'a Traced,
    /// For what is written nowhere.
    pub fallback: Span,
}

impl Written for TracedSource<'_> {
    fn parseable(&self) -> Cow<'_, str> {
        let text = self.traced.as_str();
        if self.traced.is_known() {
            return Cow::Borrowed(text);
        }
        Cow::Owned(self.text_of(0..text.len()).parseable().into_owned())
    }

    fn origin_of(&self, range: Range<usize>) -> Origin {
        let mark = self.traced.cited_mark(range).unwrap_or_default();
        let mut origin = Origin::from(mark.span.unwrap_or(self.fallback));
        if let Some(action) = mark.used_at.filter(|action| !action.contains(origin.span)) {
            origin.add_step(action, "rendered here");
        }
        if let Some(guard) = &mark.guard {
            origin.inherit(guard);
        }
        origin
    }

    fn text_of(&self, range: Range<usize>) -> Text {
        let origin = self.origin_of(range.clone());
        let text = self.traced.as_str();
        let is_whole = |(part, mark): (Range<usize>, Mark)| part == range && !mark.is_unknown;
        if self.traced.runs(range.clone()).next().is_none_or(is_whole) {
            return Text::known(text.get(range).unwrap_or_default(), origin);
        }

        let mut joined = Text::known("", origin);
        for (range, mark) in self.traced.runs(range) {
            let (part, span) =
                (text.get(range).unwrap_or_default(), mark.span.unwrap_or(self.fallback));
            let unknown = mark.is_unknown.then(|| Text::unknown(part, Unknown::Computed, span));
            joined.push(&unknown.unwrap_or_else(|| Text::known(part, span)));
        }

        joined
    }
}
