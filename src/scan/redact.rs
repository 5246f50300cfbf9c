//! Masks secrets in everything that is printed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;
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
        for ranges in places.values_mut() {
            ranges.sort_by_key(|range| range.start);
            ranges.dedup_by(|later, earlier| {
                let overlaps = later.start <= earlier.end;
                earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
                overlaps
            });
        }
        Self {
            places,
            values: (!values.is_empty()).then(|| AhoCorasick::new(values).ok()).flatten(),
        }
    }

    /// Any string that quotes scanned text.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut secrets = self.by_sight(text);
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        secrets.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in secrets {
            if range.start >= done {
                masked.extend([&text[done..range.start], "***"]);
            }
            done = done.max(range.end);
        }
        Cow::Owned(masked + &text[done..])
    }

    /// Whole lines of a file, with each byte of a secret as `*`, so that offsets still hold.
    pub fn excerpt(&self, source: &Source, lines: Range<usize>) -> String {
        let text = source.text.get(lines.clone()).unwrap_or_default();
        let places = self.places.get(&source.id).map_or(&[][..], Vec::as_slice);
        let placed = places[places.partition_point(|range| range.end <= lines.start)..]
            .iter()
            .take_while(|range| range.start < lines.end);
        let placed = placed.map(|range| {
            range.start.saturating_sub(lines.start)
                ..range.end.min(lines.end).saturating_sub(lines.start)
        });
        let mut bytes = text.as_bytes().to_vec();
        for range in self.by_sight(text).into_iter().chain(placed).filter(|range| !range.is_empty())
        {
            let whole_characters =
                text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
            bytes[whole_characters]
                .iter_mut()
                .filter(|byte| !matches!(byte, b'\n' | b'\r'))
                .for_each(|byte| *byte = b'*');
        }
        String::from_utf8_lossy(&bytes).into_owned()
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

/// The text in which a variable's credential is written, in whole or in part.
fn secret(variable: &EnvVar) -> Option<Text> {
    let value = variable.text()?;
    match credential(variable)? {
        Credential::Literal(secret) => Some(secret),
        _ => secrets::is_credential_name(&variable.name).then(|| value.clone()),
    }
}
