//! Lines and tables that fit a terminal. All of them escape the text that they are given.

use std::io::{self, Write};
use std::sync::LazyLock;

use anstyle::Style;
use terminal_size::terminal_size_of;
use unicode_width::UnicodeWidthChar;

use crate::report::escape;
use crate::report::style::{BOLD, DIM, PLAIN};

/// How long a report may be, unless it is verbose.
pub const MAX_LINES: usize = 120;

const DEFAULT_WIDTH: usize = 100;
const MIN_WIDTH: usize = 40;
/// Longer lines of prose are hard to read.
const MAX_WIDTH: usize = 140;
/// Between the columns of a table, and between the parts of a row.
const GAP: usize = 2;
/// A table whose columns would have to be narrower than this is written as a list.
const MIN_COLUMN_WIDTH: usize = 30;
/// Short items of a cell share a line up to this width.
const SHARED_LINE_WIDTH: usize = 40;

/// Some text and its style.
pub type Part<'a> = (Style, &'a str);
/// Items, each of which stays on one line if it can.
pub type Cell = Vec<String>;

/// The terminal's width, or `COLUMNS` if standard output is not a terminal.
pub fn width() -> usize {
    static WIDTH: LazyLock<usize> = LazyLock::new(|| {
        let terminal = terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
        let named = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let width = terminal.or(named).filter(|width| *width > 0);
        width.unwrap_or(DEFAULT_WIDTH).clamp(MIN_WIDTH, MAX_WIDTH)
    });
    *WIDTH
}

/// How many columns of a terminal the text takes.
pub fn columns(text: &str) -> usize {
    text.chars().map(|character| character.width().unwrap_or_default()).sum()
}

/// The longest start of `text` that fits in `width` columns.
pub fn head(text: &str, width: usize) -> &str {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += character.width().unwrap_or_default();
        if used > width {
            return &text[..at];
        }
    }
    text
}

/// `text`, with `…` in place of as much of its start as does not fit in `width` columns.
pub fn tail(text: &str, width: usize) -> String {
    let excess = columns(text).saturating_sub(width);
    if excess == 0 {
        return text.to_owned();
    }
    // One column is for the ellipsis, and one for a wide character that the cut would split.
    format!("…{}", &text[head(text, excess + 2).len()..])
}

/// Output that is measured before it is printed.
#[derive(Default)]
pub struct Draft(Vec<u8>);

impl Draft {
    pub fn of(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        Ok(Self(bytes))
    }

    pub fn lines(&self) -> usize {
        memchr::memchr_iter(b'\n', &self.0).count()
    }

    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.0)
    }
}

/// `label`, padded to `indent` columns, then `text` with its later lines indented as far.
pub fn paragraph(
    out: &mut dyn Write,
    style: Style,
    label: &str,
    indent: usize,
    text: &str,
) -> io::Result<()> {
    row(out, (style, label), indent, &[(PLAIN, text)])
}

/// `label`, padded to `indent` columns, then the parts. One that does not fit starts a new line.
pub fn row(out: &mut dyn Write, label: Part, indent: usize, parts: &[Part]) -> io::Result<()> {
    let (style, label) = label;
    write!(out, "{style}{label:indent$}{style:#}")?;

    let room = width() - indent;
    let mut used = 0;
    for (style, text) in parts {
        for (index, line) in wrap(text, room).iter().enumerate() {
            if index > 0 || (used > 0 && used + GAP + columns(line) > room) {
                write!(out, "\n{:indent$}", "")?;
                used = 0;
            }
            let gap = if used > 0 { GAP } else { 0 };
            write!(out, "{:gap$}{style}{line}{style:#}", "")?;
            used += gap + columns(line);
        }
    }
    writeln!(out)
}

/// As [`row`], but cut off at the end of its first line.
pub fn line(out: &mut dyn Write, label: Part, indent: usize, parts: &[Part]) -> io::Result<()> {
    let (style, label) = label;
    write!(out, "{style}{label:indent$}{style:#}")?;

    let mut room = width() - indent;
    let mut gap = 0;
    for (style, text) in parts.iter().filter(|(_, text)| !text.is_empty()) {
        let text = escape::line(text);
        let Some(left) = room.checked_sub(gap + columns(&text)) else {
            let start = head(&text, room.saturating_sub(gap + 1));
            if !start.is_empty() {
                write!(out, "{:gap$}{style}{start}…{style:#}", "")?;
            }
            break;
        };
        write!(out, "{:gap$}{style}{text}{style:#}", "")?;
        room = left;
        gap = GAP;
    }
    writeln!(out)
}

/// Columns under dim `heads`. If they do not fit side by side, each row becomes a short paragraph.
pub fn table(out: &mut dyn Write, heads: &[&str], rows: &[Vec<Cell>]) -> io::Result<()> {
    let Some(widths) = column_widths(heads, rows) else {
        return rows.iter().try_for_each(|cells| record(out, heads, cells));
    };

    let titles: Vec<String> = heads.iter().map(|head| head.to_uppercase()).collect();
    writeln!(out, "{DIM}{}{DIM:#}", aligned(titles.iter().map(String::as_str), &widths))?;
    for row in rows {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| pack(cell, *width)).collect();
        for index in 0..cells.iter().map(Vec::len).max().unwrap_or_default() {
            let texts = cells.iter().map(|lines| lines.get(index).map_or("", String::as_str));
            writeln!(out, "{}", aligned(texts, &widths))?;
        }
    }
    Ok(())
}

/// Narrows the widest columns until the table fits.
fn column_widths(heads: &[&str], rows: &[Vec<Cell>]) -> Option<Vec<usize>> {
    let wanted = |cell: &Cell| {
        let longest = cell.iter().map(|item| columns(&escape::line(item))).max();
        longest.unwrap_or_default().max(columns(&cell.join(", ")).min(SHARED_LINE_WIDTH))
    };
    let widest = |(column, head): (usize, &&str)| {
        rows.iter().filter_map(|row| row.get(column)).map(wanted).fold(head.len(), usize::max)
    };
    let widths: Vec<usize> = heads.iter().enumerate().map(widest).collect();

    let fits =
        |limit: &usize| widths.iter().map(|width| GAP + width.min(limit)).sum::<usize>() <= width();
    let limit = (MIN_COLUMN_WIDTH..=width()).rev().find(fits)?;
    Some(widths.iter().map(|width| limit.min(*width)).collect())
}

fn record(out: &mut dyn Write, heads: &[&str], cells: &[Cell]) -> io::Result<()> {
    let mut texts = Vec::new();
    for (index, (head, cell)) in heads.iter().zip(cells).enumerate() {
        let items = cell.join(", ");
        if index == 0 {
            texts.push((BOLD, items));
        } else if !items.is_empty() {
            texts.push((PLAIN, format!("{head}: {items}")));
        }
    }
    let parts: Vec<Part> = texts.iter().map(|(style, text)| (*style, text.as_str())).collect();
    row(out, (DIM, "  -"), 4, &parts)
}

fn aligned<'a>(cells: impl Iterator<Item = &'a str>, widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.zip(widths) {
        let padding = width.saturating_sub(columns(cell));
        line += &format!("{:GAP$}{cell}{:padding$}", "", "");
    }
    line.trim_end().to_owned()
}

fn pack(items: &[String], width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        let wrapped = wrap(item, width);
        match (lines.last_mut(), wrapped.as_slice()) {
            (Some(line), [short]) if columns(line) + 2 + columns(short) <= width => {
                line.extend([", ", short.as_str()]);
            }
            _ => lines.extend(wrapped),
        }
    }
    lines
}

/// Escaped lines of at most `width` columns.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let text = escape::line(text);
    let mut lines = Vec::new();
    let mut line = String::new();
    for word in words(&text, width) {
        if !line.is_empty() && columns(&line) + 1 + columns(word) > width {
            lines.push(std::mem::take(&mut line));
        }
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);

        while columns(&line) > width {
            let fitting = head(&line, width);
            let slash = fitting.rfind('/').filter(|at| *at > fitting.len() / 3);
            let end = slash.map_or(fitting.len(), |at| at + 1);
            // What now starts a line could be a CI runner's command.
            let rest = escape::line(&line[end..]).into_owned();
            line.truncate(end);
            lines.push(std::mem::replace(&mut line, rest));
        }
    }
    if !line.is_empty() {
        lines.push(line);
    }
    lines
}

/// Code between backticks stays in one piece if it fits on a line, so that it can be copied.
fn words(text: &str, width: usize) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    let pieces = text.split(move |character| {
        is_code ^= character == '`';
        character == ' ' && !is_code
    });
    pieces.flat_map(move |piece| {
        let is_long = columns(piece) > width;
        piece.split(move |character| is_long && character == ' ')
    })
}
