//! Masks secrets in everything that is printed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rayon::prelude::*;

use crate::knowledge::credentials::{Credential, credential};
use crate::knowledge::{secret_shapes, secrets};
use crate::model::{EnvVar, FileId, Text, Workload};
use crate::repo::Source;

/// Shorter values, and plain words, would also match names that a reader needs to see.
const MIN_DISTINCT_LENGTH: usize = 8;

/// Knows secrets in three ways: where the model found them, their values, and how they look.
#[derive(Debug, Default)]
pub struct Redactor {
    /// Sorted, and apart from each other.
    places: HashMap<FileId, Vec<Range<usize>>>,
    values: Option<AhoCorasick>,
}

impl Redactor {
    pub fn new<'a>(workloads: impl ParallelIterator<Item = &'a Workload>) -> Self {
        let secrets: Vec<Text> =
            workloads.flat_map_iter(|workload| &workload.environment).filter_map(secret).collect();
        let mut places: HashMap<FileId, Vec<Range<usize>>> = HashMap::new();
        let mut values = Vec::new();
        for secret in &secrets {
            // In `${PREFIX}rest`, the rest is part of the secret.
            let is_hidden = |part: &str| secret.is_known() || part.len() >= MIN_DISTINCT_LENGTH;
            for (_, span, _) in
                secret.parts().filter(|(part, _, unknown)| unknown.is_none() && is_hidden(part))
            {
                places.entry(span.file).or_default().push(span.range());
            }
            let is_distinct = |value: &&str| {
                value.len() >= MIN_DISTINCT_LENGTH && value.contains(|c: char| c.is_ascii_digit())
            };
            values.extend(secret.value().filter(is_distinct));
        }
        places.values_mut().for_each(join_overlaps);

        // The default automaton takes longer to build than a small scan spends searching with it.
        let mut builder = AhoCorasick::builder();
        builder.kind(Some(AhoCorasickKind::ContiguousNFA));
        Self { places, values: (!values.is_empty()).then(|| builder.build(values).ok()).flatten() }
    }

    /// The one step through which every string that quotes scanned text passes.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        masked(text, [self.by_sight(text), secret_shapes::random_tokens(text)].concat())
    }

    /// For what identifies a finding. Words that merely look random stay, to tell findings apart.
    pub fn identity<'a>(&self, text: &'a str) -> Cow<'a, str> {
        masked(text, self.by_sight(text))
    }

    /// The secrets in a part of a file, by their offsets in that part. Sorted, and apart.
    pub fn secrets_in(&self, source: &Source, part: Range<usize>) -> Vec<Range<usize>> {
        let text = source.text.get(part.clone()).unwrap_or_default();
        let mut found = [self.by_sight(text), secret_shapes::random_tokens(text)].concat();

        let places = self.places.get(&source.id).map_or(&[][..], Vec::as_slice);
        let first = places.partition_point(|place| place.end <= part.start);
        for place in places[first..].iter().take_while(|place| place.start < part.end) {
            let start = text.floor_char_boundary(place.start.saturating_sub(part.start));
            found.push(start..text.ceil_char_boundary((place.end - part.start).min(text.len())));
        }

        join_overlaps(&mut found);
        found
    }

    fn by_sight(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = secret_shapes::suspects(text);
        found.extend(
            self.values
                .iter()
                .flat_map(|values| values.find_overlapping_iter(text))
                .map(|value| value.range()),
        );
        found
    }
}

fn masked(text: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    join_overlaps(&mut secrets);

    let (mut masked, mut done) = (String::new(), 0);
    for range in secrets {
        masked.extend([&text[done..range.start], "***"]);
        done = range.end;
    }
    Cow::Owned(masked + &text[done..])
}

/// Sorts the ranges, and makes one of those that touch.
fn join_overlaps(ranges: &mut Vec<Range<usize>>) {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
}

/// The text in which a variable's credential is written, in whole or in part.
fn secret(variable: &EnvVar) -> Option<Text> {
    let value = variable.text()?;
    match credential(variable)? {
        Credential::Literal(secret) => Some(secret),
        _ => secrets::is_credential_name(&variable.name).then(|| value.clone()),
    }
}
