//! The JSON of `scan`, and the writer behind every JSON format.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::ser::{Formatter, PrettyFormatter};

use super::agent_records::AgentRecord;
use super::{Report, Summary, View, escape};
use crate::model::{Certainty, Finding, Role, Severity};
use crate::rules;

pub const SCHEMA_VERSION: u32 = 1;
/// Bounds the memory that records take before they are written.
const RECORDS_AT_ONCE: usize = 2048;

/// An array whose items are made as they are written.
pub(super) struct Each<I>(pub I);

#[derive(Serialize)]
struct Document<'a, Findings> {
    schema_version: u32,
    summary: Summary,
    findings: Findings,
    agents: Vec<AgentRecord<'a>>,
}

#[derive(Clone, Serialize)]
struct Record<'a> {
    rule: &'a str,
    severity: Severity,
    certainty: Certainty,
    message: &'a str,
    help: &'a str,
    path: Cow<'a, str>,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    workload: Option<Cow<'a, str>>,
    workload_id: Option<String>,
    role: Option<Role>,
    role_evidence: Option<Cow<'a, str>>,
    variant: Option<Cow<'a, str>>,
    condition: Option<&'a str>,
    subject: &'a str,
    asi: &'a [String],
    cwe: &'a [String],
    fingerprint: Cow<'a, str>,
    related: Vec<RelatedRecord<'a>>,
}

#[derive(Clone, Serialize)]
struct RelatedRecord<'a> {
    path: Cow<'a, str>,
    line: usize,
    column: usize,
    message: &'a str,
}

pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    // Masking a record's texts costs as much as writing them, so threads share that work.
    let shown: Vec<_> = super::shown(views).collect();
    let findings = Each(shown.chunks(RECORDS_AT_ONCE).flat_map(|chunk| {
        chunk.par_iter().map(|(report, finding)| record(report, finding)).collect::<Vec<_>>()
    }));
    let mut agents = Vec::new();
    for View { report, .. } in views {
        agents.extend(report.agents().iter().map(|verdict| AgentRecord::new(report, verdict)));
    }

    let summary = Summary::new(views);
    write(out, &Document { schema_version: SCHEMA_VERSION, summary, findings, agents })
}

/// Indented JSON that is also safe to print in a terminal or a CI log. Its values are unchanged.
pub fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    // The serialiser writes a few bytes at a time, which is slow through `dyn Write`.
    let mut out = BufWriter::new(out);
    let mut serializer = serde_json::Serializer::with_formatter(&mut out, SafeFormatter::default());
    document.serialize(&mut serializer)?;
    writeln!(out)?;
    out.flush()
}

fn record<'a>(report: &'a Report, finding: &'a Finding) -> Record<'a> {
    let container = report.container_of(finding);
    let redactor = &report.survey.redactor;
    let page = rules::page(finding.rule);
    let related = finding.related.iter().map(|related| RelatedRecord {
        path: report.path(&related.location.path),
        line: related.location.line,
        column: related.location.column,
        message: &related.message,
    });
    Record {
        rule: finding.rule.as_str(),
        severity: finding.severity,
        certainty: container
            .map_or(Certainty::Traced, |container| container.workload.executor.certainty()),
        message: &finding.message,
        help: finding.help,
        path: report.path(&finding.location.path),
        line: finding.location.line,
        column: finding.location.column,
        end_line: finding.location.end_line,
        end_column: finding.location.end_column,
        workload: container.map(|container| redactor.text(&container.workload.name)),
        workload_id: container.map(|container| report.id(container)),
        role: container.map(|container| container.role),
        role_evidence: container
            .and_then(|container| Some(redactor.text(&container.evidence.as_ref()?.text))),
        variant: container.and_then(|container| Some(report.path(container.workload.variant()?))),
        condition: finding.condition.as_deref(),
        subject: &finding.subject,
        asi: &page.asi,
        cwe: &page.cwe,
        fingerprint: report.fingerprint(finding),
        related: related.collect(),
    }
}

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Writes as `\u` escapes what JSON allows in a string but a terminal or a runner would act on.
#[derive(Default)]
struct SafeFormatter(PrettyFormatter<'static>);

macro_rules! indented {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $first)?)
        }
    )*};
}

impl Formatter for SafeFormatter {
    indented!(begin_array(), end_array(), begin_array_value(first), end_array_value());
    indented!(
        begin_object(),
        end_object(),
        begin_object_key(first),
        begin_object_value(),
        end_object_value()
    );

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if escape::is_plain(fragment) {
            return out.write_all(fragment.as_bytes());
        }

        let mut done = 0;
        for (at, character) in fragment.char_indices() {
            if escape::is_unprintable(character) || escape::completes_command(fragment, at) {
                out.write_all(&fragment.as_bytes()[done..at])?;
                character
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
                done = at + character.len_utf8();
            }
        }
        out.write_all(&fragment.as_bytes()[done..])
    }
}
