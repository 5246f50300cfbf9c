//! Values that a user lays over a chart's own: files, `--set` and switches.

use std::ops::Range;

use super::files::Files;
use crate::decode::InputOptions;
use crate::eval::template::{Key, Meter, Place, Value};
use crate::model::Span;
use crate::repo::Source;
use crate::syntax::MAX_DEPTH;

/// The path under which the text of `--set` is reported.
const SET_PATH: &str = "<--set>";
const MAX_LIST_INDEX: usize = 65_536;

#[derive(Clone)]
pub enum Segment {
    Key(Key),
    Index(usize),
}

/// `--values` and `--set`, as one map.
pub fn from_options(files: &Files, options: &InputOptions) -> Value {
    let mut given =
        merged(&options.values.iter().filter_map(|path| files.values(path)).collect::<Vec<_>>());
    if options.set.is_empty() {
        return given;
    }
    let source = files.repo.register(SET_PATH, options.set.join("\n"));
    let mut start = 0;
    for argument in &options.set {
        let mut reader = SetReader { source: &source, at: start, end: start + argument.len() };
        while reader.at < reader.end {
            let Some((path, value)) = reader.assignment() else {
                files.unreadable(
                    source.span(start..reader.end),
                    "`--set` takes `key=value`, with commas between",
                );
                break;
            };
            given = assigned(given, &path, value);
        }
        start = reader.end + 1;
    }
    given
}

/// A new map in which each layer overrides those before it. Nulls stay, to delete defaults later.
pub fn merged(layers: &[Value]) -> Value {
    let merged = Value::empty_map();
    layers.iter().rev().for_each(|layer| fill(&merged, layer, &|_| true));
    merged
}

/// Adds copies of what `values` lacks. A null on either side means no key, except where one
/// `keeps_nulls`.
pub fn fill(values: &Value, defaults: &Value, keeps_nulls: &dyn Fn(&str) -> bool) {
    let Some(defaults) = defaults.as_map() else {
        return;
    };
    for (key, default) in defaults.entries().iter() {
        match values.get(key) {
            None if keeps_nulls(key) || (default.as_map().is_none() && !default.is_nil()) => {
                values.insert(key.clone(), copy(default))
            }
            None if default.is_nil() => {}
            None => {
                let filled = Value::empty_map().placed(default.place);
                fill(&filled, default, &|_| false);
                values.insert(key.clone(), filled);
            }
            Some(given) if given.is_nil() && !keeps_nulls(key) => values.remove(key),
            Some(given) if given.as_map().is_some() => {
                let keeps_nulls = keeps_nulls(key);
                fill(&given, default, &|_| keeps_nulls);
            }
            Some(_) => {}
        }
    }
}

/// Templates change maps in place, so no two readings may share one.
pub fn copy(value: &Value) -> Value {
    value.deep_copy(&Meter::default()).unwrap_or_else(|_| Value::unknown(".Values", true))
}

pub fn keys(path: &[Key]) -> Vec<Segment> {
    path.iter().cloned().map(Segment::Key).collect()
}

/// `holder` with `value` at `path`. A map is changed in place.
pub fn assigned(holder: Value, path: &[Segment], value: Value) -> Value {
    match path {
        [] => value,
        [Segment::Key(key), rest @ ..] => {
            let holder = if holder.as_map().is_some() { holder } else { Value::empty_map() };
            holder.insert(key.clone(), assigned(holder.get(key).unwrap_or_default(), rest, value));
            holder
        }
        [Segment::Index(index), rest @ ..] => {
            let mut items = holder.as_list().unwrap_or_default().to_vec();
            items.resize(items.len().max(index + 1), Value::default());
            items[*index] = assigned(items[*index].clone(), rest, value);
            Value::list(items)
        }
    }
}

/// Reads `a.b[0].c=value,d={x,y}`, in which a backslash escapes the next character.
struct SetReader<'a> {
    source: &'a Source,
    at: usize,
    end: usize,
}

impl SetReader<'_> {
    fn assignment(&mut self) -> Option<(Vec<Segment>, Value)> {
        let start = self.at;
        let mut path = Vec::new();
        loop {
            let (word, _, stop) = self.until(&['.', '[', ']', '=', ',']);
            path.extend(match stop? {
                ']' => Some(Segment::Index(
                    word.parse().ok().filter(|index| *index <= MAX_LIST_INDEX)?,
                )),
                ',' => return None,
                _ => (!word.is_empty()).then(|| Segment::Key(word.into())),
            });
            if stop == Some('=') {
                break;
            }
        }
        let value = self.value(self.source.span(start..self.at - 1));
        (matches!(path.first(), Some(Segment::Key(_))) && path.len() <= MAX_DEPTH)
            .then_some((path, value))
    }

    fn value(&mut self, key: Span) -> Value {
        if !self.source.text[self.at..self.end].starts_with('{') {
            return self.scalar(&[','], Some(key)).0;
        }
        self.at += 1;
        let mut items = Vec::new();
        loop {
            let (item, stop) = self.scalar(&[',', '}'], None);
            items.push(item);
            if stop != Some(',') {
                self.until(&[',']);
                return Value::list(items);
            }
        }
    }

    fn scalar(&mut self, stops: &[char], key: Option<Span>) -> (Value, Option<char>) {
        let (word, range, stop) = self.until(stops);
        let value = match (word.to_ascii_lowercase().as_str(), word.parse::<i64>()) {
            ("null", _) => Value::default(),
            (flag @ ("true" | "false"), _) => (flag == "true").into(),
            (digits, Ok(number)) if digits == "0" || !digits.starts_with('0') => number.into(),
            _ => word.into(),
        };
        (value.placed(Some(Place { span: self.source.span(range), key, is_input: true })), stop)
    }

    /// The text up to the first of `stops`, its range, and that stop, which is passed over.
    fn until(&mut self, stops: &[char]) -> (String, Range<usize>, Option<char>) {
        let start = self.at;
        let mut word = String::new();
        let mut characters = self.source.text[start..self.end].char_indices();
        while let Some((offset, character)) = characters.next() {
            if stops.contains(&character) {
                self.at = start + offset + 1;
                return (word, start..start + offset, Some(character));
            }
            word.push(if character == '\\' {
                characters.next().map_or(character, |(_, escaped)| escaped)
            } else {
                character
            });
        }
        self.at = self.end;
        (word, start..self.end, None)
    }
}
