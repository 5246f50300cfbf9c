//! Make's operations on lists of words.

use std::ops::Range;

use crate::eval::expansion::known;
use crate::eval::shell::{Field, Value};
use crate::model::{Text, Written};

pub fn concatenated(mut start: Value, end: &Value) -> Value {
    start.push(end);
    start
}

/// What `change` makes of each word, with spaces between. `written` is the call.
pub fn each_word(list: &Value, written: &Text, change: &mut dyn FnMut(&Field) -> Value) -> Value {
    let space = known(" ", &written.text_of(0..0));
    list.split().map(|words| {
        let changed = words.iter().map(&mut *change);
        changed
            .reduce(|joined, word| concatenated(concatenated(joined, &space), &word))
            .unwrap_or_default()
    })
}

/// The part of `word` that the `%` of `pattern` stands for, if the word fits.
pub fn stem(pattern: &str, word: &Field) -> Option<Range<usize>> {
    let masked = word.parseable();
    let Some((start, end)) = pattern.split_once('%') else {
        return (masked == pattern).then_some(0..0);
    };
    masked.strip_prefix(start)?.strip_suffix(end).map(|stem| start.len()..start.len() + stem.len())
}

/// `patsubst`
pub fn with_pattern_replaced(list: &Value, from: &str, to: &Value, written: &Text) -> Value {
    each_word(list, written, &mut |word| match stem(from, word) {
        Some(stem) => with_text_replaced(to, "%", &(&word.slice(stem)).into()),
        None => word.into(),
    })
}

/// `subst`
pub fn with_text_replaced(text: &Value, from: &str, to: &Value) -> Value {
    text.map(|words| {
        let Some(text) = Field::join(&words) else {
            return Value::default();
        };
        let (masked, mut value, mut done) = (text.parseable(), Value::default(), 0);
        for (at, _) in masked
            .match_indices(from)
            .filter(|(at, _)| text.slice(*at..at + from.len()).value().is_some())
        {
            value.push(&(&text.slice(done..at)).into());
            value.push(to);
            done = at + from.len();
        }
        concatenated(value, &(&text.slice(done..masked.len())).into())
    })
}
