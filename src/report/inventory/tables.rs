//! The inventory as tables, for a terminal or in Markdown.

use std::collections::HashSet;
use std::io::{self, Write};

use super::holdings::{self, GrantRecord, Holdings};
use super::ledger::{Transition, transitions};
use super::records::not_read;
use crate::authority::{Class, words};
use crate::model::{Container, Role};
use crate::report::human::layout;
use crate::report::style::{BOLD, DIM};
use crate::report::summary::Coverage;
use crate::report::words::{clipped, place};
use crate::report::{Report, markdown};
use crate::scan::Accepted;

/// In a terminal, a cell's items share a line up to this width.
const CELL_WIDTH: usize = 40;
const MAX_SPELT_OUT: usize = 2;

/// Items of prose, in which code is between backticks.
type Cell = Vec<String>;

struct Table {
    title: &'static str,
    heads: &'static [&'static str],
    rows: Vec<Vec<Cell>>,
}

pub fn human(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for table in tables(report) {
        writeln!(out, "{BOLD}{}{BOLD:#}", table.title)?;
        layout::table(
            out,
            table.heads,
            &table.rows.iter().flat_map(|row| lines(row)).collect::<Vec<_>>(),
        )?;
        writeln!(out)?;
    }
    layout::paragraph(out, DIM, "", 0, &Coverage::new(report.survey).sentence())
}

pub fn markdown(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    writeln!(out, "## Container inventory\n\n{}\n", Coverage::new(report.survey).sentence())?;
    let cell = |items: &Cell| {
        items.iter().map(|item| markdown::prose(item)).collect::<Vec<_>>().join("<br>")
    };
    for table in tables(report) {
        writeln!(out, "### {}\n", table.title)?;
        markdown::table(
            out,
            table.heads,
            table.rows.iter().map(|row| row.iter().map(cell).collect()),
        )?;
    }
    Ok(())
}

fn tables(report: &Report) -> impl Iterator<Item = Table> {
    let all = holdings::distinct(report);
    let of_role = |title, role| {
        let rows = all
            .iter()
            .filter(|held| held.container.role == role)
            .map(|held| container_row(report, held));
        Table {
            title,
            heads: &["Container", "Holds", "Protections", "Where"],
            rows: rows.collect(),
        }
    };
    let unread = not_read(report)
        .into_iter()
        .map(|gap| vec![code(&format!("{}:{}", gap.path, gap.line)), vec![gap.message]]);
    let tables = [
        of_role("Sandboxes", Role::Sandbox),
        of_role("Runners", Role::Runner),
        of_role("Services", Role::Service),
        Table {
            title: "Mount ledger",
            heads: &["Container", "Host path", "Container path", "Access", "Allowlist", "Where"],
            rows: ledger_rows(report, &all),
        },
        Table {
            title: "Accepted risks",
            heads: &["Container", "Rule", "Severity", "Reason", "Expires", "Where"],
            rows: report.accepted.iter().map(|accepted| accepted_row(report, accepted)).collect(),
        },
        Table { title: "Not read", heads: &["Where", "Why"], rows: unread.collect() },
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty())
}

fn container_row(report: &Report, held: &Holdings) -> Vec<Cell> {
    let workload = &held.container.workload;
    let own_condition = holdings::condition(report, &workload.origin);
    let qualified = |label: String, condition: &Option<String>| match condition {
        Some(condition) if Some(condition) != own_condition.as_ref() => {
            format!("{label} (when {condition})")
        }
        _ => label,
    };
    let alike = held.grants.chunk_by(|one, next| {
        (one.kind, one.is_in_repository) == (next.kind, next.is_in_repository)
    });
    let grants = alike.flat_map(|alike| match counted(alike) {
        Some(label) => vec![label],
        None => alike
            .iter()
            .map(|grant| qualified(words::label(grant.kind, &grant.subject), &grant.condition))
            .collect(),
    });
    let grants = grants.chain(held.kit.iter().flatten().cloned());
    let protections = held
        .protections
        .iter()
        .map(|protection| qualified(protection.name.clone(), &protection.condition));
    let defined = report.survey.repo.locate(workload.origin.span);
    let mut home = code(&place(&defined));
    home.extend(
        workload
            .variant()
            .filter(|file| *file != defined.path)
            .map(|file| format!("with `{file}`")),
    );
    home.extend(own_condition.iter().map(|condition| format!("when {condition}")));
    vec![
        name(report, held.container),
        or_dash(grants.collect()),
        or_dash(protections.collect()),
        home,
    ]
}

/// One label for many grants of a kind that says little of the host.
fn counted(alike: &[GrantRecord]) -> Option<String> {
    let (first, number) = (alike.first().filter(|_| alike.len() > MAX_SPELT_OUT)?, alike.len());
    match first.kind {
        Class::WritableMount if first.is_in_repository => {
            Some(format!("writes {number} repository paths"))
        }
        Class::ReadOnlyMount if first.is_in_repository => {
            Some(format!("reads {number} repository paths"))
        }
        Class::Credential => Some(format!("{number} credentials")),
        Class::ProxySection => Some(format!("proxies {number} parts of the API")),
        Class::Port => Some(format!("publishes {number} ports")),
        _ => None,
    }
}

fn ledger_rows(report: &Report, all: &[Holdings]) -> Vec<Vec<Cell>> {
    let mut seen = HashSet::new();
    let mut rows = Vec::new();
    for container in all.iter().map(|held| held.container) {
        for mount in transitions(report, container) {
            let row = vec![
                name(report, container),
                code(&clipped(&mount.host_path)),
                code(&clipped(&mount.container_path)),
                vec![mount.access_mode.replace('_', "-")],
                clearance(&mount),
                code(&format!("{}:{}", mount.path, mount.line)),
            ];
            // A variant repeats the mounts of its base.
            if seen.insert((container.workload.base_id(), row.clone())) {
                rows.push(row);
            }
        }
    }
    rows
}

fn clearance(mount: &Transition) -> Cell {
    let Some(entry) = mount.policy_ref else {
        return vec!["no entry".to_owned()];
    };
    let verdict = match (&mount.objection, &mount.purpose) {
        (Some(objection), _) => format!("not allowed: {objection}"),
        (None, purpose) => purpose.as_deref().unwrap_or_default().to_owned(),
    };
    vec![format!("`{entry}`"), clipped(&verdict)]
}

fn accepted_row(report: &Report, accepted: &Accepted) -> Vec<Cell> {
    let finding = &accepted.finding;
    let subject = Some(&finding.subject).filter(|subject| !subject.is_empty());
    vec![
        or_dash(
            report
                .container_of(finding)
                .map(|container| name(report, container))
                .unwrap_or_default(),
        ),
        [finding.rule.as_str()]
            .into_iter()
            .chain(subject.map(String::as_str))
            .flat_map(code)
            .collect(),
        vec![finding.severity.to_string()],
        vec![report.quote(&accepted.reason), format!("`{}`", accepted.policy_ref)],
        or_dash(accepted.expires.iter().cloned().collect()),
        code(&place(&finding.location)),
    ]
}

fn name(report: &Report, container: &Container) -> Cell {
    code(&report.quote(&container.workload.name))
}

fn code(text: &str) -> Cell {
    vec![format!("`{text}`")]
}

fn or_dash(cell: Cell) -> Cell {
    if cell.is_empty() { vec!["-".to_owned()] } else { cell }
}

/// A row as lines of a terminal.
fn lines(row: &[Cell]) -> Vec<Vec<String>> {
    let cells: Vec<Vec<String>> = row.iter().map(|cell| packed(cell)).collect();
    let height = cells.iter().map(Vec::len).max().unwrap_or_default();
    (0..height)
        .map(|line| cells.iter().map(|cell| cell.get(line).cloned().unwrap_or_default()).collect())
        .collect()
}

fn packed(items: &[String]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items.iter().map(|item| item.replace('`', "")) {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() + 2 <= CELL_WIDTH => line.extend([", ", &item]),
            _ => lines.push(item),
        }
    }
    lines
}
