//! Wrapped paragraphs and aligned tables for a terminal. Both escape the text that they are given.

use std::io::{self, Write};

use anstyle::Style;

use crate::report::escape;
use crate::report::style::DIM;

/// Fixed, so that a report is the same on every machine.
const WIDTH: usize = 100;
/// A longer cell does not widen its column. It shifts only the rest of its own row.
const MAX_COLUMN_WIDTH: usize = 48;

/// `label`, padded to `indent` columns, then `text` with its later lines indented as far.
pub fn paragraph(
    out: &mut dyn Write,
    style: Style,
    label: &str,
    indent: usize,
    text: &str,
) -> io::Result<()> {
    write!(out, "{style}{label:indent$}{style:#}")?;

    let text = escape::line(text);
    let mut column = None;
    for word in words(&text) {
        let width = word.chars().count();
        let start = match column {
            None => indent,
            Some(column) if column + 1 + width > WIDTH => {
                write!(out, "\n{:indent$}", "")?;
                indent
            }
            Some(column) => {
                write!(out, " ")?;
                column + 1
            }
        };
        out.write_all(word.as_bytes())?;
        column = Some(start + width);
    }
    writeln!(out)
}

/// Columns two spaces apart, under dim `heads`.
pub fn table(out: &mut dyn Write, heads: &[&str], rows: &[Vec<String>]) -> io::Result<()> {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| escape::line(cell)).collect()).collect();
    let width = |(column, head): (usize, &&str)| {
        let cells = rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count());
        cells.filter(|width| *width <= MAX_COLUMN_WIDTH).fold(head.len(), usize::max)
    };
    let widths: Vec<usize> = heads.iter().enumerate().map(width).collect();
    writeln!(out, "{DIM}{}{DIM:#}", aligned(heads, &widths).to_uppercase())?;
    rows.iter().try_for_each(|row| writeln!(out, "{}", aligned(row, &widths)))
}

fn aligned(cells: &[impl AsRef<str>], widths: &[usize]) -> String {
    let mut line = String::new();
    let mut start = 2_usize;
    for (cell, width) in cells.iter().map(AsRef::as_ref).zip(widths) {
        if !cell.is_empty() {
            let gap = start.saturating_sub(line.chars().count()).max(2);
            line.extend(std::iter::repeat_n(' ', gap));
            line.push_str(cell);
        }
        start += width + 2;
    }
    line
}

/// Code between backticks stays in one piece, so that it can be copied.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    text.split(move |character| {
        is_code ^= character == '`';
        character == ' ' && !is_code
    })
}
