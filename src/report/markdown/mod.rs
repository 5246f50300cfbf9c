//! Markdown in which scanned text stays text: no markup, link or mention comes of it.

mod scan;

use std::io::{self, Write};

pub use scan::{overview, scan};

use super::escape;

/// A name or a path, set as code. It is safe in a table's cell.
pub fn code(text: &str) -> String {
    let text = escape::line(text);
    match text.trim() {
        "" => String::new(),
        // Renderers disagree on these inside backticks, above all in a table.
        text if text.contains(['`', '|', '<', '\\']) || text.contains("](") => {
            format!("<code>{}</code>", plain(text))
        }
        text => format!("`{text}`"),
    }
}

/// A message whose parts between backticks are set as code. It is safe in a table's cell.
pub fn prose(text: &str) -> String {
    let text = escape::line(text);
    let mut set = String::new();
    for (index, part) in text.split('`').enumerate() {
        let part = if index % 2 == 0 { plain(part) } else { code(part) };
        // Two spans that touch would pair their backticks in another way.
        if set.ends_with('`') && part.starts_with('`') {
            set.push(' ');
        }
        set.push_str(&part);
    }
    set
}

/// Its cells come from [`code`] and [`prose`]. A blank line follows it.
pub fn table(
    out: &mut dyn Write,
    heads: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> io::Result<()> {
    writeln!(out, "| {} |\n|{}", heads.join(" | "), " --- |".repeat(heads.len()))?;
    rows.into_iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))?;
    writeln!(out)
}

fn plain(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let joins_words = || text[at + 1..].starts_with(|next: char| !next.is_whitespace());
        match character {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '|' => safe.push_str("&#124;"),
            '`' => safe.push_str("&#96;"),
            // Mentions and references are found in the rendered text, where a backslash is gone.
            '@' | '#' => safe.extend(format!("&#{};&#8203;", u32::from(character)).chars()),
            '\\' | '*' | '_' | '[' | ']' | '~' | '$' | '!' => safe.extend(['\\', character]),
            // These would complete a bare link or an emoji.
            ':' if joins_words() => safe.push_str("\\:"),
            '.' if text[..at].ends_with(['w', 'W']) && joins_words() => safe.push_str("\\."),
            _ => safe.push(character),
        }
    }
    safe
}
