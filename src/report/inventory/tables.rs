//! The inventory as tables, for a terminal or in Markdown.

use std::collections::HashSet;
use std::io::{self, Write};

use super::holdings::{self, GrantRecord, Holdings};
use super::ledger::{Transition, transitions};
use super::records::not_read;
use crate::authority::{Class, words};
use crate::model::{Container, Role};
use crate::report::human::layout::{self, Cell, Draft, MAX_LINES};
use crate::report::style::{BOLD, DIM};
use crate::report::summary::Coverage;
use crate::report::words::clipped;
use crate::report::{Report, human, markdown};
use crate::scan::Accepted;

const MAX_SPELT_OUT: usize = 2;
/// How many rows a table may keep in a terminal. The first limit with which all fit is taken.
const ROW_LIMITS: [usize; 12] = [MAX_LINES, 60, 40, 30, 20, 15, 10, 7, 5, 3, 2, 1];
/// Sandboxes keep this many times as many rows as the other tables.
const SANDBOX_WEIGHT: usize = 3;

/// Its cells hold prose, in which code is between backticks.
struct Table {
    title: &'static str,
    heads: &'static [&'static str],
    rows: Vec<Vec<Cell>>,
    weight: usize,
}

pub fn human(out: &mut dyn Write, reports: &[Report], verbose: bool) -> io::Result<()> {
    let tables = joined(reports);
    let write = |out: &mut dyn Write, limit: usize| {
        if reports.len() > 1 {
            human::overview(out, reports.iter())?;
        }
        tables.iter().try_for_each(|table| table.write(out, limit.saturating_mul(table.weight)))?;
        layout::paragraph(out, DIM, "", 0, &Coverage::new(reports).sentence())
    };
    if verbose {
        return write(out, usize::MAX);
    }

    let mut draft = Draft::default();
    for limit in ROW_LIMITS {
        draft = Draft::of(|out| write(out, limit))?;
        if draft.lines() < MAX_LINES + reports.len() {
            break;
        }
    }
    draft.print(out)
}

pub fn markdown(out: &mut dyn Write, reports: &[Report]) -> io::Result<()> {
    writeln!(out, "## Container inventory\n")?;
    if reports.len() > 1 {
        markdown::overview(out, reports.iter())?;
    }
    writeln!(out, "{}\n", Coverage::new(reports).sentence())?;

    let cell = |items: &Cell| {
        items.iter().map(|item| markdown::prose(item)).collect::<Vec<_>>().join("<br>")
    };
    for table in joined(reports) {
        writeln!(out, "### {}\n", table.title)?;
        markdown::table(
            out,
            table.heads,
            table.rows.iter().map(|row| row.iter().map(cell).collect()),
        )?;
    }
    Ok(())
}

impl Table {
    fn new(title: &'static str, heads: &'static [&'static str], rows: Vec<Vec<Cell>>) -> Self {
        Self { title, heads, rows, weight: 1 }
    }

    /// The first `limit` rows, for a terminal.
    fn write(&self, out: &mut dyn Write, limit: usize) -> io::Result<()> {
        let plain = |cell: &Cell| cell.iter().map(|item| item.replace('`', "")).collect::<Cell>();
        let rows = self.rows.iter().take(limit).map(|row| row.iter().map(plain).collect());

        writeln!(out, "{BOLD}{}{BOLD:#}", self.title)?;
        layout::table(out, self.heads, &rows.collect::<Vec<_>>())?;
        let more = self.rows.len().saturating_sub(limit);
        if more > 0 {
            let more = format!("and {more} more, which `--verbose` shows");
            layout::row(out, (DIM, ""), 2, &[(DIM, &more)])?;
        }
        writeln!(out)
    }
}

/// The tables that have rows, each with those of every repository.
fn joined(reports: &[Report]) -> Vec<Table> {
    let join = |mut all: [Table; 6], more: [Table; 6]| {
        for (table, more) in all.iter_mut().zip(more) {
            table.rows.extend(more.rows);
        }
        all
    };
    let all = reports.iter().map(tables).reduce(join);
    all.into_iter().flatten().filter(|table| !table.rows.is_empty()).collect()
}

fn tables(report: &Report) -> [Table; 6] {
    let all = holdings::distinct(report);
    let of_role = |title, role| {
        let held = all.iter().filter(|held| held.container.role == role);
        let rows = held.map(|held| container_row(report, held)).collect();
        Table::new(title, &["Container", "Holds", "Protections", "Where"], rows)
    };
    let unread = not_read(report)
        .into_iter()
        .map(|gap| vec![code(&format!("{}:{}", gap.path, gap.line)), vec![gap.message]]);

    [
        Table { weight: SANDBOX_WEIGHT, ..of_role("Sandboxes", Role::Sandbox) },
        of_role("Runners", Role::Runner),
        of_role("Services", Role::Service),
        Table::new(
            "Mount ledger",
            &["Container", "Host path", "Container path", "Access", "Allowlist", "Where"],
            ledger_rows(report, &all),
        ),
        Table::new(
            "Accepted risks",
            &["Container", "Rule", "Severity", "Reason", "Expires", "Where"],
            report.accepted.iter().map(|accepted| accepted_row(report, accepted)).collect(),
        ),
        Table::new("Not read", &["Where", "Why"], unread.collect()),
    ]
}

fn container_row(report: &Report, held: &Holdings) -> Vec<Cell> {
    let workload = &held.container.workload;
    let own_condition = holdings::clause(report, &workload.origin);
    let qualified = |label: String, clause: &Option<String>| match clause {
        Some(clause) if Some(clause) != own_condition.as_ref() => {
            format!("{label} (when {clause})")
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
            .map(|grant| qualified(words::label(grant.kind, &grant.subject), &grant.clause))
            .collect(),
    });
    let grants = grants.chain(held.kit.iter().flatten().cloned());
    let protections = held
        .protections
        .iter()
        .map(|protection| qualified(protection.name.clone(), &protection.clause));
    let defined = report.survey.repo.locate(workload.origin.span);
    let mut home = code(&report.place(&defined));
    home.extend(
        workload
            .variant()
            .filter(|file| *file != defined.path)
            .map(|file| format!("with `{}`", report.path(file))),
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
    let Some(entry) = &mount.policy_ref else {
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
        vec![report.quote(&accepted.reason), format!("`{}`", report.path(&accepted.policy_ref))],
        or_dash(accepted.expires.iter().cloned().collect()),
        code(&report.place(&finding.location)),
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
