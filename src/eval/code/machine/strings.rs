//! Building texts: joining, formatting and paths.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::Machine;
use crate::eval::code::guard::Guard;
use crate::eval::code::heap::{Choice, Scalar, Shape, Slot, Value};
use crate::eval::code::trace::Wording;
use crate::model::{Origin, Span, Text, Unknown};

const MAX_TEXT_BYTES: usize = 64 << 10;
const CUT_OFF: &str = "a text past the limit of 64 KiB";
/// Past this many, a text is only kept as an alternative if it holds a part that no other does.
const PLENTY_OF_TEXTS: usize = 4;
/// Past this many in a list that is joined, their combinations are not worked out.
const MAX_VARYING_ITEMS: usize = 8;
/// Imports that one value remembers.
pub(super) const MAX_IMPORTS: usize = 12;
/// Leaves room in a trail for the steps that a reader adds.
const MAX_HOPS: usize = 8;

/// An origin at `span` whose trail leads back through `sources`, nearest hops first.
pub fn moved_to(span: Span, sources: &[&Origin]) -> Origin {
    let mut origin = Origin::from(span);
    let nearest = sources.iter().map(|source| (source.span, "the value comes from here"));
    let further = (0..MAX_HOPS)
        .flat_map(|depth| sources.iter().filter_map(move |source| source.trail().get(depth)));
    for (hop, note) in nearest.chain(further.map(|step| (step.span, step.note.as_str()))) {
        let is_shown = |shown: Span| shown.contains(hop) || hop.contains(shown);
        if origin.trail().len() < MAX_HOPS
            && !is_shown(span)
            && !origin.trail().iter().any(|step| is_shown(step.span))
        {
            origin.add_step(hop, note);
        }
    }
    origin
}

impl Machine<'_, '_> {
    /// The texts that a value may be. Null counts only if it is nothing else.
    pub(super) fn texts(&self, value: Value, span: Span) -> Vec<(Guard, Text)> {
        let mut texts: Vec<(Guard, Text)> = Vec::new();
        for choice in self.heap.choices(value, &self.guard) {
            let text = match choice.value {
                Value::Null => continue,
                Value::Scalar(index) => self.heap.scalars[index].text.clone(),
                Value::Object(index) => self.heap.objects[index].unknown_part(),
                _ => Text::unknown("…", Unknown::Computed, span),
            };
            match texts
                .iter_mut()
                .find(|(_, known)| text.is_wholly_unknown() && is_alike(known, &text))
            {
                Some((guard, _)) => *guard = guard.shared(&choice.guard),
                None => texts.push((choice.guard, text)),
            }
        }
        if texts.is_empty() { vec![(Guard::default(), Text::known("", span))] } else { texts }
    }

    pub(super) fn with_text(&mut self, original: Value, text: Text) -> Value {
        self.steps += text.len() / 64;
        match self.heap.scalar(original) {
            Some(scalar) => self.heap.add_scalar(Scalar { text, joined: None, ..scalar.clone() }),
            None => self.heap.add_scalar(text),
        }
    }

    pub(super) fn concatenate(&mut self, parts: &[Value], span: Span) -> Value {
        self.build(parts, span, |text, part| text.push(part))
    }

    /// Joins with `/`. Only Python and Rust let a later absolute part start again.
    pub(super) fn join_path(&mut self, parts: &[Value], span: Span) -> Value {
        use crate::eval::code::Language::{Python, Rust};
        self.join_parts(parts, matches!(self.program.language, Python | Rust), span)
    }

    pub(super) fn join_parts(&mut self, parts: &[Value], restarts: bool, span: Span) -> Value {
        if let [only] = parts {
            return *only;
        }
        self.build(parts, span, |text, part| {
            if restarts && part.known_prefix().starts_with(['/', '~']) {
                *text = text.slice(0..0);
            }
            if !text.is_empty()
                && !text.as_str().ends_with('/')
                && !part.known_prefix().starts_with('/')
            {
                text.push_str("/");
            }
            text.push(part);
        })
    }

    pub(super) fn parent_folder(&mut self, path: Value, span: Span) -> Value {
        self.across(path, span, |machine, path| {
            let text = machine.heap.scalar(path).map(|scalar| &scalar.text);
            let cut = text.and_then(|text| {
                Some((text, text.as_str().trim_end_matches('/').rsplit_once('/')?))
            });
            match cut.filter(|(_, (_, last))| !matches!(*last, "" | "." | "..")) {
                Some((text, (folder, _))) => {
                    machine.with_text(path, text.slice(0..folder.len().max(1)))
                }
                None if text.is_some_and(Text::is_known) => {
                    let up = machine.string("..", span);
                    machine.join_path(&[path, up], span)
                }
                None => machine.computed(span, &[path]),
            }
        })
    }

    /// Every text that `append` makes of one choice for each part.
    fn build(&mut self, parts: &[Value], span: Span, append: impl Fn(&mut Text, &Text)) -> Value {
        let additions: Vec<Vec<(Guard, Text)>> =
            parts.iter().map(|part| self.texts(*part, span)).collect();
        let mut drafts = vec![Draft {
            guard: Guard::default(),
            text: Text::known("", span),
            sources: Vec::new(),
        }];
        for choices in &additions {
            let mut longer = Vec::new();
            for draft in drafts {
                let fitting: Vec<_> =
                    choices.iter().filter(|(guard, _)| !guard.excludes(&draft.guard)).collect();
                let fitting =
                    if fitting.is_empty() { choices.iter().take(1).collect() } else { fitting };
                for (draft, (guard, addition)) in
                    std::iter::repeat_n(draft, fitting.len()).zip(fitting)
                {
                    let Draft { mut text, mut sources, guard: so_far } = draft;
                    if text.len() + addition.len() > MAX_TEXT_BYTES {
                        cut_off(&mut text, span);
                    } else if self
                        .spend(4 + (addition.len() + text.len() * (choices.len() - 1)) / 16, span)
                    {
                        append(&mut text, addition);
                    }
                    sources.extend(
                        (sources.len() < MAX_HOPS && !is_plain(&addition.origin, span))
                            .then_some(&addition.origin),
                    );
                    longer.push(Draft { guard: so_far.and(guard), text, sources });
                }
            }
            if longer.len() > PLENTY_OF_TEXTS {
                let kept =
                    telling(&longer.iter().map(|draft| Some(&draft.text)).collect::<Vec<_>>());
                longer = kept.into_iter().map(|index| longer[index].clone()).collect();
            }
            drafts = longer;
        }
        let mut imports = Vec::new();
        for choice in parts.iter().flat_map(|part| self.heap.choices(*part, &self.guard)) {
            for import in self.imports_of(choice.value) {
                imports.extend(
                    (imports.len() < MAX_IMPORTS && !imports.contains(&import)).then_some(import),
                );
            }
        }
        let finished = |Draft { guard, text, sources }| {
            let scalar = Scalar {
                imports: imports.clone(),
                ..text.with_origin(moved_to(span, &sources)).into()
            };
            Choice { guard, value: self.heap.add_scalar(scalar) }
        };
        let choices = drafts.into_iter().map(finished).collect();
        self.either(choices, span)
    }

    /// `separator.join(list)`. Items that depend on a branch give alternatives.
    pub(super) fn join(&mut self, list: Value, separator: Value, span: Span) -> Value {
        self.across(list, span, |machine, list| {
            if machine.heap.shape(list) != Some(Shape::List) {
                return machine.unknown_or_computed(list, span);
            }
            let slots = machine.items(list, span);
            let varies =
                |slot: &&Slot| !slot.guard.is_empty() || matches!(slot.value, Value::Either(_));
            let joined = if slots.iter().filter(varies).count() > MAX_VARYING_ITEMS {
                machine.join_extremes(&slots, separator, span)
            } else {
                machine.join_exactly(slots, separator, span)
            };
            let separator =
                machine.heap.string(separator).and_then(|separator| separator.parse().ok());
            for choice in machine.heap.choices(joined, &machine.guard) {
                if let Value::Scalar(index) = choice.value {
                    machine.heap.scalars[index].joined =
                        separator.map(|separator| (list, separator));
                }
            }
            joined
        })
    }

    fn join_exactly(&mut self, slots: Vec<Slot>, separator: Value, span: Span) -> Value {
        let mut joined = Value::Null;
        for slot in slots {
            let item = self.taken_from(&slot);
            let parts =
                if joined == Value::Null { vec![item] } else { vec![joined, separator, item] };
            let longer = self.under(&slot.guard, |machine| machine.concatenate(&parts, span));
            let mut choices = self.heap.choices(joined, &self.guard);
            choices.retain_mut(|choice| choice.guard.survives(&slot.guard));
            choices.push(Choice { guard: slot.guard, value: longer });
            joined = self.either(choices, span);
        }
        joined
    }

    /// All of the items, once with the first value that each may have and once with the last.
    fn join_extremes(&mut self, slots: &[Slot], separator: Value, span: Span) -> Value {
        let guard = Guard::from(self.new_test(span, Wording::IsComplete));
        let with = |takes_first: bool| {
            let mut parts = Vec::new();
            for slot in slots {
                let choices = self.heap.choices(slot.value, &slot.guard);
                let value = if takes_first { choices.first() } else { choices.last() }
                    .map_or(Value::Null, |choice| choice.value);
                parts.extend([separator, self.taken_from(&Slot::new(value, slot.span))]);
            }
            Choice {
                guard: guard.clone(),
                value: self.concatenate(parts.get(1..).unwrap_or_default(), span),
            }
        };
        let choices = [true, false].map(with).into();
        self.either(choices, span)
    }

    pub(super) fn unknown_or_computed(&mut self, value: Value, span: Span) -> Value {
        if self.heap.shape(value) == Some(Shape::Opaque) {
            value
        } else {
            self.computed(span, &[value])
        }
    }

    /// Without a separator, splits at white space and leaves quoted parts whole.
    pub(super) fn split(&mut self, subject: Value, separator: Option<Value>, span: Span) -> Value {
        let Some(text) = self.heap.scalar(subject).map(|scalar| scalar.text.clone()) else {
            return self.unknown_or_computed(subject, span);
        };
        let letters: Option<Vec<char>> =
            separator.and_then(|value| self.heap.string(value)).map(|text| text.chars().collect());
        let parts = match (separator, letters.as_deref()) {
            (None, _) | (_, Some([' '])) => words_of(&text),
            (_, Some([letter])) => text.split(*letter),
            _ => return self.computed(span, &[subject]),
        };
        let slot = |part: Text| {
            let written = if text.origin.span.contains(part.span_of(0..part.len())) {
                part.span_of(0..part.len())
            } else {
                text.origin.span
            };
            let origin = part.origin.at(written);
            Slot::new(self.with_text(subject, part.with_origin(origin)), written)
        };
        let slots = parts.into_iter().map(slot).collect();
        self.add_collection(Shape::List, slots, span)
    }

    /// Fills in `{}` and `{name}`, or `%s` and `%(name)s`, depending on `opener`.
    pub(super) fn format(
        &mut self,
        template: Value,
        arguments: &[Slot],
        opener: char,
        span: Span,
    ) -> Value {
        self.across(template, span, |machine, template| {
            let Some(text) = machine.heap.scalar(template).map(|scalar| scalar.text.clone()) else {
                return machine.computed(span, &[template]);
            };
            let positional: Vec<Value> = arguments
                .iter()
                .filter(|slot| slot.is_positional())
                .map(|slot| slot.value)
                .collect();
            let (mut parts, mut done, mut next) = (Vec::new(), 0, positional.iter().copied());
            while let Some((start, end, name)) = next_hole(text.as_str(), done, opener) {
                parts.push(machine.with_text(template, text.slice(done..start)));
                let keyed = arguments
                    .iter()
                    .find(|slot| machine.heap.key(slot) == name)
                    .map(|slot| slot.value);
                let value = match name {
                    None => Some(machine.with_text(template, text.slice(start..start + 1))),
                    Some("") => next.next(),
                    Some(name) if let Ok(index) = name.parse::<usize>() => {
                        positional.get(index.saturating_sub(usize::from(opener == '%'))).copied()
                    }
                    Some(name) => keyed.or_else(|| machine.variable(name, span)),
                };
                parts
                    .push(value.unwrap_or_else(|| {
                        machine.computed(text.span_of(start + 1..end - 1), &[])
                    }));
                done = end;
            }
            parts.push(machine.with_text(template, text.slice(done..text.len())));
            machine.concatenate(&parts, span)
        })
    }

    pub(super) fn replace(&mut self, subject: Value, old: &str, new: Value, span: Span) -> Value {
        let Some(text) = self.heap.scalar(subject).map(|scalar| scalar.text.clone()) else {
            return subject;
        };
        let (mut parts, mut done) = (Vec::new(), 0);
        for (at, _) in text.as_str().match_indices(old).filter(|_| !old.is_empty()) {
            parts.extend([self.with_text(subject, text.slice(done..at)), new]);
            done = at + old.len();
        }
        if parts.is_empty() {
            return subject;
        }
        parts.push(self.with_text(subject, text.slice(done..text.len())));
        self.concatenate(&parts, span)
    }
}

/// A text while it is being built.
#[derive(Clone)]
struct Draft<'o> {
    guard: Guard,
    text: Text,
    sources: Vec<&'o Origin>,
}

/// Whether a part is written inside the expression at `span`, and so adds nothing to a trail.
fn is_plain(part: &Origin, span: Span) -> bool {
    span.contains(part.span) && part.trail().is_empty()
}

fn cut_off(text: &mut Text, span: Span) {
    if cut_off_part(text).is_none() {
        text.push(&Text::unknown(CUT_OFF, Unknown::Computed, span));
    }
}

pub fn cut_off_part(text: &Text) -> Option<Text> {
    text.as_str().ends_with(CUT_OFF).then(|| text.slice(text.len() - CUT_OFF.len()..text.len()))
}

/// Whether two texts differ only in what their unknown parts are called.
pub(super) fn is_alike(one: &Text, other: &Text) -> bool {
    fn shape(text: &Text) -> impl Iterator<Item = Result<&str, bool>> {
        text.parts().map(|(part, _, why)| why.map_or(Ok(part), |why| Err(why == Unknown::Caller)))
    }
    shape(one).eq(shape(other))
}

/// A text that grows in many branches has too many forms to keep. The shortest, and enough of the
/// longest to show every part, say as much.
pub(super) fn telling(texts: &[Option<&Text>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..texts.len()).collect();
    if texts.len() <= PLENTY_OF_TEXTS {
        return order;
    }
    order.sort_by_key(|index| Reverse(texts[*index].map_or(usize::MAX, Text::len)));
    let (mut seen, shortest) = (HashSet::default(), order.last().copied());
    order.retain(|index| {
        let before = seen.len();
        seen.extend(texts[*index].into_iter().flat_map(Text::parts).map(|(_, span, _)| span));
        seen.len() > before || texts[*index].is_none() || Some(*index) == shortest
    });
    order.reverse();
    order
}

/// The next placeholder's start, end and name. A doubled sign, which stands for itself, has no name.
fn next_hole(text: &str, from: usize, opener: char) -> Option<(usize, usize, Option<&str>)> {
    let signs: &[char] = if opener == '%' { &['%'] } else { &['{', '}'] };
    let start = from + text[from..].find(signs)?;
    let (sign, rest) = text[start..].split_at(1);
    if rest.starts_with(sign) {
        return Some((start, start + 2, None));
    }
    let (name, length) = if opener == '%' {
        let name = rest
            .strip_prefix(['(', '['])
            .and_then(|rest| rest.split([')', ']']).next())
            .unwrap_or_default();
        let named = if name.is_empty() { 0 } else { name.len() + 1 };
        (name, named + rest[named..].find(|letter: char| letter.is_ascii_alphabetic())? + 1)
    } else {
        let length = rest.find('}')?;
        (rest[..length].split([':', '!']).next()?, length + 1)
    };
    Some((start, start + 1 + length, Some(name)))
}

fn words_of(text: &Text) -> Vec<Text> {
    use crate::model::Written;
    let filled = text.parseable();
    let (mut words, mut word, mut from, mut quote) = (Vec::new(), text.slice(0..0), 0, None);
    for (at, letter) in filled.char_indices().chain([(filled.len(), '\0')]) {
        let ends_word = letter == '\0' || (quote.is_none() && letter.is_whitespace());
        if ends_word || quote == Some(letter) || (quote.is_none() && matches!(letter, '"' | '\'')) {
            word.push(&text.slice(from..at));
            from = at + letter.len_utf8();
            quote = quote.xor(Some(letter).filter(|_| !ends_word));
        }
        if ends_word && !word.is_empty() {
            words.push(std::mem::replace(&mut word, text.slice(0..0)));
        }
    }
    words
}
