//! One self-contained page. It has no script and loads nothing, and scanned text stays text in it.

mod agents;
mod findings;

use std::io::{self, Write};

use super::{Summary, View, escape, repositories};

const STYLE: &str = include_str!("style.css");
/// A second guard: if markup did get in, the browser would still run and fetch nothing.
const CONTENT_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub fn scan(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let summary = Summary::new(views);
    let verdict = summary.verdict();
    writeln!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cagelint: {verdict}</title>
<style>
{STYLE}</style>
</head>
<body>
<header>
<h1>cagelint</h1>
<p class="outcome {class}"><b>{verdict}:</b> {grounds}</p>
</header>
<main>"#,
        class = verdict.to_lowercase(),
        grounds = prose(&summary.grounds()),
    )?;

    if views.len() > 1 {
        overview(out, views)?;
    }
    for (index, view) in views.iter().enumerate() {
        writeln!(out, r#"<section id="repository-{index}">"#)?;
        if views.len() > 1 {
            writeln!(out, r#"<h2 class="repository">{}</h2>"#, text(view.report.repository()))?;
        }
        agents::write(out, view)?;
        findings::write(out, view)?;
        writeln!(out, "</section>")?;
    }

    let totals = format!("{} {}", summary.counts(), summary.coverage.sentence());
    writeln!(out, "</main>\n<footer>{}</footer>\n</body>\n</html>", prose(&totals))
}

fn overview(out: &mut dyn Write, views: &[View]) -> io::Result<()> {
    let heads = repositories::HEADS.map(|head| format!("<th>{head}</th>")).concat();
    writeln!(out, "<table>\n<tr>{heads}</tr>")?;
    for (index, view) in views.iter().enumerate() {
        let [name, figures @ ..] = repositories::row(view.report);
        let figures = figures.map(|figure| format!("<td>{figure}</td>")).concat();
        let link = format!(r##"<a href="#repository-{index}">{}</a>"##, text(&name));
        writeln!(out, "<tr><td>{link}</td>{figures}</tr>")?;
    }
    writeln!(out, "</table>")
}

/// Safe between tags and in a quoted attribute.
fn text(scanned: &str) -> String {
    let mut safe = String::with_capacity(scanned.len());
    for character in escape::line(scanned).chars() {
        match character {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&#39;"),
            _ => safe.push(character),
        }
    }
    safe
}

fn code(scanned: &str) -> String {
    format!("<code>{}</code>", text(scanned))
}

/// A message whose parts between backticks are set as code.
fn prose(message: &str) -> String {
    let part = |(index, part): (usize, &str)| if index % 2 == 0 { text(part) } else { code(part) };
    message.split('`').enumerate().map(part).collect()
}

/// A severity or a reach, in its colour.
fn badge(name: &'static str) -> String {
    format!(r#"<span class="badge {name}">{name}</span>"#)
}
