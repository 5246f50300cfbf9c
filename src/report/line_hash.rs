//! `primaryLocationLineHash`, the only fingerprint by which GitHub follows an alert across commits.
//!
//! It must equal what GitHub's `upload-sarif` computes, which otherwise warns about every result.
//! An upload through the REST API computes none, and without it repeats each alert.

use std::collections::HashMap;

use crate::model::{FileId, Location};
use crate::repo::Source;
use crate::scan::Survey;

/// The UTF-16 units, other than spaces and tabs, that are hashed from the start of a line.
const WINDOW: usize = 100;
const MULTIPLIER: u64 = 37;

pub struct LineHashes<'a> {
    survey: &'a Survey<'a>,
    files: HashMap<FileId, Vec<Line>>,
    /// Whether the window of a file's line is free of secrets.
    is_clean: HashMap<(FileId, usize), bool>,
}

struct Line {
    hash: u64,
    /// How many lines so far have had this hash, this one included.
    count: usize,
    /// The last line that its window reaches, counted from 1.
    last_line: usize,
}

impl<'a> LineHashes<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        Self { survey, files: HashMap::new(), is_clean: HashMap::new() }
    }

    /// Nothing where a secret would go into the hash, which is easy to reverse.
    pub fn at(&mut self, place: &Location) -> Option<String> {
        let source = self.survey.repo.source(place.span.file);
        if source.text.is_empty() {
            return None;
        }
        let line =
            self.files.entry(source.id).or_insert_with(|| lines(&source)).get(place.line - 1)?;

        let window = source.line_range(place.line)?.start..source.line_range(line.last_line)?.end;
        let is_clean = *self
            .is_clean
            .entry((source.id, place.line))
            .or_insert_with(|| self.survey.redactor.secrets_in(&source, window).is_empty());
        is_clean.then(|| format!("{:x}:{}", line.hash, line.count))
    }
}

fn lines(source: &Source) -> Vec<Line> {
    let mut units: Vec<u16> = Vec::new();
    let mut starts = Vec::new();
    for range in (1..).map_while(|line| source.line_range(line)) {
        starts.push(units.len());
        units.extend(source.text[range].replace([' ', '\t'], "").encode_utf16());
        units.push(u16::from(b'\n'));
    }

    // The last line has no line end. A marker follows it, and then zeros.
    units.pop();
    units.push(u16::MAX);
    units.resize(units.len() + WINDOW, 0);

    let mut counts = HashMap::new();
    let line = |start: &usize| {
        let window = units[*start..*start + WINDOW].iter().map(|unit| u64::from(*unit));
        let hash =
            window.fold(0_u64, |hash, unit| hash.wrapping_mul(MULTIPLIER).wrapping_add(unit));
        let count: &mut usize = counts.entry(hash).or_default();
        *count += 1;
        Line { hash, count: *count, last_line: starts.partition_point(|at| *at < start + WINDOW) }
    };
    starts.iter().map(line).collect()
}
