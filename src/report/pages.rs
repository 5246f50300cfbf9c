//! The rule index, and one rule's page.

use std::io::{self, Write};

use serde_json::json;

use super::human::layout::{self, paragraph};
use super::style::{BOLD, DIM};
use super::{json, markdown};
use crate::model::{Dialect, Role, Severity};
use crate::rules::{Page, Tier, pages};

const INDEX_HEADS: [&str; 5] = ["Rule", "Sandbox", "Runner", "Service", "Reports"];
const LABEL_WIDTH: usize = 16;
const DIALECTS: [(&str, Dialect); 9] = [
    ("Compose", Dialect::Compose),
    ("Kubernetes", Dialect::Kubernetes),
    ("docker run", Dialect::DockerCli),
    ("Dockerfile", Dialect::Dockerfile),
    ("Dev container", Dialect::DevContainer),
    ("Engine API", Dialect::EngineApi),
    ("Python SDK", Dialect::PythonSdk),
    ("Sandbox Kit", Dialect::Kit),
    ("GitHub job", Dialect::GithubJob),
];

pub fn index(out: &mut dyn Write) -> io::Result<()> {
    let rows: Vec<_> =
        pages().map(|page| row(page.id.as_str(), grades(page, Tier::Main), &page.title)).collect();
    table(out, &INDEX_HEADS, rows)?;
    writeln!(out)?;
    let hint = "Severities are those of each rule's main case. For the rest: cagelint explain RULE";
    paragraph(out, DIM, "", 0, hint)
}

pub fn index_as_markdown(out: &mut dyn Write) -> io::Result<()> {
    let rows = pages()
        .map(|page| row(&markdown::code(page.id.as_str()), grades(page, Tier::Main), &page.title));
    markdown::table(out, &INDEX_HEADS, rows)
}

pub fn index_as_json(out: &mut dyn Write) -> io::Result<()> {
    let record = |page: &Page| {
        let [sandbox, runner, service] = grades(page, Tier::Main);
        json!({
            "id": page.id,
            "title": page.title,
            "consequence": page.consequence,
            "asi": page.asi,
            "cwe": page.cwe,
            "severity": {"sandbox": sandbox, "runner": runner, "service": service},
        })
    };

    let rules: Vec<_> = pages().map(record).collect();
    json::write(out, &json!({"schema_version": json::SCHEMA_VERSION, "rules": rules}))
}

pub fn explain(out: &mut dyn Write, page: &Page) -> io::Result<()> {
    writeln!(out, "{BOLD}{}: {}{BOLD:#}", page.id, page.title)?;
    paragraph(out, DIM, "", 0, &page.consequence)?;
    writeln!(out, "{DIM}OWASP Agentic {}; {}{DIM:#}\n", page.asi.join(", "), page.cwe.join(", "))?;
    let case = |tier: Tier| row(&tier.to_string(), grades(page, tier), "");
    table(out, &["Case", "Sandbox", "Runner", "Service"], page.tiers().map(case).collect())?;
    body(out, page.body)?;
    writeln!(out, "\n{BOLD}Fix{BOLD:#}\n")?;
    let general = page.fix(Tier::Main, Dialect::Other);
    paragraph(out, DIM, "", 2, general)?;
    let particular = DIALECTS.iter().map(|(name, dialect)| (name, page.fix(Tier::Main, *dialect)));
    particular
        .filter(|(_, fix)| *fix != general)
        .try_for_each(|(name, fix)| paragraph(out, DIM, &format!("  {name}"), LABEL_WIDTH + 2, fix))
}

/// The page's Markdown below its title, with headings in bold and examples indented.
fn body(out: &mut dyn Write, markdown: &str) -> io::Result<()> {
    let mut is_example = false;
    for line in markdown.lines().skip(1) {
        if let Some(opening) = line.strip_prefix("```") {
            is_example = !is_example;
            if let Some((_, file)) = opening.split_once(' ') {
                writeln!(out, "  {DIM}{file}{DIM:#}")?;
            }
        } else if is_example {
            writeln!(out, "    {line}")?;
        } else if let Some(heading) = line.strip_prefix("## ") {
            writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
        } else {
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}

fn table(out: &mut dyn Write, heads: &[&str], rows: Vec<Vec<String>>) -> io::Result<()> {
    let cells = |row: Vec<String>| row.into_iter().map(|text| vec![text]).collect();
    layout::table(out, heads, &rows.into_iter().map(cells).collect::<Vec<_>>())
}

fn grades(page: &Page, tier: Tier) -> [Option<Severity>; 3] {
    Role::ALL.map(|role| page.severity(tier, role))
}

fn row(name: &str, grades: [Option<Severity>; 3], title: &str) -> Vec<String> {
    let [sandbox, runner, service] = grades.map(|grade| grade.map_or("-", Severity::as_str));
    [name, sandbox, runner, service, title].map(str::to_owned).into()
}
