//! Exceptions, written as `[[accept]]` or as a comment, and the findings that each one covers.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use rayon::prelude::*;

use super::comments::{LINES, Syntax};
use super::extent::Outline;
use super::{Address, Config, Lineage, RuleName};
use crate::model::{Container, FileId, Finding, Location, Span, Workload};
use crate::repo::{Repo, Source};

const MARKER: &str = "cagelint:";
/// Each costs a pass over the file and the findings. Further ones do not apply.
const MAX_COMMENTS_PER_FILE: usize = 1_000;

#[derive(Debug)]
pub struct Exception {
    /// As written. A comment may name a rule that does not exist.
    pub rule: String,
    pub reason: String,
    pub expires: Option<Date>,
    /// Why it does not apply to anything, worded to follow "it".
    pub fault: Option<String>,
    pub location: Location,
    scope: Scope,
}

#[derive(Clone, Copy, Debug)]
enum Scope {
    Entry,
    /// The entry or statement that a comment is about.
    Code(Span),
    /// Such code in which containers are named or launched. The exception covers only those.
    Containers(Span),
}

/// How an exception matches a finding.
#[derive(Clone, Copy, PartialEq)]
enum Match {
    Direct,
    /// It covers only a place that the finding lists as related.
    Related,
}

/// The config's entries, then the comments of every file that was read.
pub fn collect(config: &Config, repo: &Repo, containers: &[Container]) -> Vec<Exception> {
    let mut exceptions: Vec<Exception> = Vec::new();
    exceptions.extend(config.settings.accepts.iter().map(|entry| Exception {
        rule: entry.rule.0.to_string(),
        reason: entry.reason.0.clone(),
        expires: entry.expiry(),
        fault: None,
        location: config.locate(repo, entry.start()),
        scope: Scope::Entry,
    }));

    let mut starts: HashMap<FileId, Vec<usize>> = HashMap::new();
    for span in containers.iter().map(|container| container.workload.origin.span) {
        starts.entry(span.file).or_default().push(span.range().start);
    }
    let sources = repo.opened();
    let marked = sources
        .par_iter()
        .filter(|source| source.path != config.path() && source.text.contains(MARKER));
    exceptions.par_extend(marked.flat_map_iter(|source| {
        in_file(source, starts.get(&source.id).cloned().unwrap_or_default())
    }));

    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    for exception in &mut exceptions {
        if let Some(date) = exception.expires.filter(|date| *date <= today) {
            exception.fault.get_or_insert(format!("lapsed on {date}"));
        }
    }
    exceptions
}

/// The indices, among what [`collect`] gives, of the config's entries that cover a finding under
/// its own name or an earlier one.
pub fn matching_entries(
    config: &Config,
    finding: &Finding,
    containers: &[Container],
    lineage: &Lineage,
) -> Vec<usize> {
    let mut entries = config.accept_entries(finding.rule, &Address::of(finding, containers));
    if let Some(former) = lineage.former_address(finding, containers) {
        entries.extend(config.accept_entries(finding.rule, &former));
    }
    entries.into_iter().map(|(position, _)| position).collect()
}

/// For each finding, the indices in order of the comments that are written for it.
pub fn matching_comments(
    exceptions: &[Exception],
    findings: &[Finding],
    containers: &[Container],
) -> Vec<Vec<usize>> {
    let mut by_file: HashMap<FileId, Vec<usize>> = HashMap::new();
    for (index, exception) in exceptions.iter().enumerate() {
        if exception.is_inline() {
            by_file.entry(exception.location.span.file).or_default().push(index);
        }
    }

    let of_finding = |finding: &Finding| {
        let workload = finding.container.map(|index| &containers[index].workload);
        let places = finding
            .related
            .iter()
            .map(|related| related.location.span)
            .chain([finding.location.span]);
        let files =
            places.chain(workload.map(|workload| workload.origin.span)).map(|span| span.file);
        let near = files.filter_map(|file| by_file.get(&file)).flatten().copied();
        let mut near: Vec<usize> = near.collect();
        near.sort_unstable();
        near.dedup();
        near.into_iter()
            .filter_map(|index| Some((index, exceptions[index].matching(finding, workload)?)))
            .collect()
    };
    let candidates: Vec<Vec<(usize, Match)>> = findings.par_iter().map(of_finding).collect();

    // A comment on one container's grant does not cover another that inherits the grant.
    let mut holders: Vec<HashSet<Option<usize>>> = vec![HashSet::new(); exceptions.len()];
    for (finding, about) in findings.iter().zip(&candidates) {
        for (index, _) in about.iter().filter(|(_, matching)| *matching == Match::Direct) {
            holders[*index].insert(finding.container);
        }
    }
    let meant = findings.iter().zip(candidates).map(|(finding, about)| {
        let is_meant = |index: &usize| {
            holders[*index].is_empty() || holders[*index].contains(&finding.container)
        };
        about.into_iter().map(|(index, _)| index).filter(is_meant).collect()
    });
    meant.collect()
}

impl Exception {
    pub fn is_inline(&self) -> bool {
        !matches!(self.scope, Scope::Entry)
    }

    /// How a comment matches a finding, whether or not it has a fault.
    fn matching(&self, finding: &Finding, workload: Option<&Workload>) -> Option<Match> {
        // A launch call may span all of its options, so only its first line stands for the whole.
        let starts_in = |code: Span, span: Span| code.contains(Span { end: span.start, ..span });
        let code = match (&self.scope, workload) {
            (Scope::Entry, _) => return None,
            _ if self.rule != finding.rule.as_str() => return None,
            (Scope::Containers(code), Some(workload)) => {
                return starts_in(*code, workload.origin.span).then_some(Match::Direct);
            }
            (Scope::Code(code) | Scope::Containers(code), _) => *code,
        };

        let own = finding.location.span;
        if own.file == code.file && own.start < code.end && code.start <= own.end {
            return Some(Match::Direct);
        }
        finding
            .related
            .iter()
            .any(|related| starts_in(code, related.location.span))
            .then_some(Match::Related)
    }
}

/// `starts` are the offsets at which the file's containers are named or launched.
fn in_file(source: &Source, mut starts: Vec<usize>) -> Vec<Exception> {
    starts.sort_unstable();
    let mut exceptions = Vec::new();
    let blocks = read(
        source,
        0..source.text.len(),
        Syntax::of(&source.path, &source.text),
        &starts,
        &mut exceptions,
    );
    // A block in which no container is started is data, and what looks like a comment there is too.
    for block in blocks {
        if holds_any(&block, &starts) {
            read(source, block, &LINES, &starts, &mut exceptions);
        }
    }
    exceptions
}

fn holds_any(range: &Range<usize>, sorted: &[usize]) -> bool {
    sorted
        .get(sorted.partition_point(|offset| *offset < range.start))
        .is_some_and(|offset| *offset < range.end)
}

/// Adds the exceptions in a part of the file, and gives the blocks that the part holds.
fn read(
    source: &Source,
    part: Range<usize>,
    syntax: &Syntax,
    starts: &[usize],
    exceptions: &mut Vec<Exception>,
) -> Vec<Range<usize>> {
    let text = source.text.get(part.clone()).unwrap_or_default();
    let lexed = syntax.lex(text);
    let outline = Outline::new(&lexed.code);
    let span = |range: Range<usize>| source.span(part.start + range.start..part.start + range.end);

    for comment in lexed.comments {
        let written = text.get(comment.clone()).unwrap_or_default();
        let Some((rules, rest)) = directive(written, outline.shares_line(comment.start)) else {
            continue;
        };
        let (expires, reason, fault) = terms(rest);
        let location = source.locate(span(comment.clone()));
        let code = span(outline.extent(comment.start));
        let scope = if holds_any(&code.range(), starts) {
            Scope::Containers(code)
        } else {
            Scope::Code(code)
        };

        for rule in rules.split(',').map(str::trim) {
            let mut fault = RuleName::try_from(rule.to_owned())
                .err()
                .map(|cause| format!("names an {cause}"))
                .or(fault.clone());
            let is_past_limit = exceptions.len() >= MAX_COMMENTS_PER_FILE;
            if is_past_limit {
                fault = Some(format!(
                    "is past the limit of {MAX_COMMENTS_PER_FILE} exceptions in one file"
                ));
            }
            let (rule, reason, location) = (rule.to_owned(), reason.to_owned(), location.clone());
            exceptions.push(Exception { rule, reason, expires, fault, location, scope });
            if is_past_limit {
                return Vec::new();
            }
        }
    }
    lexed.blocks
}

/// What stands inside and after the brackets of `cagelint: ignore[...]`.
/// On a line without code it must start the comment. Otherwise, commenting out a line would hand
/// that line's exception to the next one.
fn directive(comment: &str, follows_code: bool) -> Option<(&str, &str)> {
    let (before, after) = comment.split_once(MARKER)?;
    let rest = after.trim_start().strip_prefix("ignore")?;
    let is_remark = before.trim_matches(['@', ' ']).eq_ignore_ascii_case("rem");
    let is_placed = follows_code || is_remark || !before.contains(char::is_alphanumeric);
    if !is_placed {
        return None;
    }

    if let Some(listed) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return Some(listed);
    }
    // A bare `ignore` names no rule, which is then reported.
    rest.chars().next().is_none_or(char::is_whitespace).then_some(("", rest))
}

/// The expiry, the reason and what is wrong with them.
fn terms(rest: &str) -> (Option<Date>, &str, Option<String>) {
    let is_filler = |c: char| c.is_whitespace() || "#*/-:`{}>".contains(c);
    let rest = rest.trim_matches(is_filler);
    let (date, reason) = match rest.strip_prefix("expires=") {
        Some(dated) => dated
            .split_once(char::is_whitespace)
            .map_or((Some(dated), ""), |(date, rest)| (Some(date), rest)),
        None => (None, rest),
    };
    let expires = date.and_then(|date| date.parse().ok());

    let fault = if date.is_some() && expires.is_none() {
        Some("has an `expires=` that is not a date such as 2027-06-30")
    } else if !reason.contains(char::is_alphanumeric) {
        Some("gives no reason")
    } else {
        None
    };
    (expires, reason.trim_start_matches(is_filler), fault.map(str::to_owned))
}
