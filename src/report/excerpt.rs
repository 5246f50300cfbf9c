//! A finding's own lines, as every report may show them.

use std::collections::HashSet;
use std::ops::Range;

use super::escape;
use crate::model::{Finding, RuleId};
use crate::scan::{Focus, Survey, words};

const MAX_LINES: usize = 4;
const MAX_LINE_BYTES: usize = 110;
/// How much of a clipped line is kept in front of the mark.
const LEAD_BYTES: usize = 24;
/// How much of a line is read on each side of the mark. A minified file is one line.
const REACH_BYTES: usize = 512;

/// Free of values, clipped, and escaped for a terminal.
pub struct Line {
    pub number: usize,
    pub text: String,
    /// The bytes of `text` that the finding is about.
    pub mark: Range<usize>,
}

/// Nothing for a place with no text.
pub fn of(survey: &Survey, finding: &Finding) -> Vec<Line> {
    // In a file that did not parse, nothing says which of its words are keys.
    if finding.rule == RuleId::UnreadableInput {
        return Vec::new();
    }

    let place = &finding.location;
    let source = survey.repo.source(place.span.file);
    let numbers = place.line..=place.end_line.min(place.line + MAX_LINES - 1);
    let lines: Vec<_> = numbers.filter_map(|n| Some((n, source.line_range(n)?))).collect();
    let indent = |(_, line): &(usize, Range<usize>)| {
        source.text[line.clone()].find(|c| c != ' ' && c != '\t')
    };
    let Some(margin) = lines.iter().filter_map(indent).min() else {
        return Vec::new();
    };

    let name = finding.container.map(|index| survey.containers[index].workload.name.as_str());
    let said =
        [&finding.message, &finding.subject, &*survey.redactor.text(name.unwrap_or_default())]
            .join(" ");
    let reported: HashSet<&str> = words(&said).map(|word| &said[word]).collect();
    let focus = Focus {
        mark: place.span.range(),
        shows_paths: finding.rule != RuleId::SecretEnv,
        is_reported: &|word| {
            reported.contains(word) || reported.contains(word.trim_start_matches("CAP_"))
        },
    };

    let show = |(number, line): (usize, Range<usize>)| {
        let line = line.end.min(line.start + margin)..line.end;
        let anchor = focus.mark.start.clamp(line.start, line.end);
        let near =
            |offset: usize| source.text.floor_char_boundary(offset.clamp(line.start, line.end));
        let read = near(anchor.saturating_sub(REACH_BYTES))..near(anchor + REACH_BYTES);

        let (text, mark) = survey.redactor.elide(&source, read.clone(), &focus);
        let (text, mark) = clip(&text, mark, read.start > line.start, read.end < line.end);
        Line { number, text, mark }
    };
    lines.into_iter().map(show).collect()
}

/// The part of a line around `mark`, escaped, and where the mark then lies.
fn clip(
    line: &str,
    mark: Range<usize>,
    lacks_start: bool,
    lacks_end: bool,
) -> (String, Range<usize>) {
    let fits = line.len().min(mark.end) <= MAX_LINE_BYTES;
    let start =
        if fits { 0 } else { line.floor_char_boundary(mark.start.saturating_sub(LEAD_BYTES)) };
    let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
    let kept = &line[start..end];

    let lead = if (lacks_start || start > 0) && !kept.starts_with('…') { "…" } else { "" };
    let tail = if (lacks_end || end < line.len()) && !kept.ends_with('…') { "…" } else { "" };
    let shown = format!("{lead}{}{tail}", escape::line(kept));

    let moved = |offset: usize| {
        let before = &line[start..line.floor_char_boundary(offset.clamp(start, end))];
        shown.floor_char_boundary(lead.len() + escape::line(before).len())
    };
    let mark = moved(mark.start)..moved(mark.end);
    (shown, mark)
}
