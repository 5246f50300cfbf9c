//! Guesses where the bodies of functions lie from their indentation, so that each can be parsed
//! only when it is needed. The parser checks every guess, so a wrong one only costs time.

use std::ops::Range;

use super::Language;

/// A shorter body costs less to parse at once than on its own.
const MIN_BODY_BYTES: usize = 120;
const MAX_HEADER_LINES: usize = 60;
/// The first words of JavaScript's blocks that are not functions.
const NOT_FUNCTIONS: [&str; 8] =
    ["if", "for", "while", "switch", "class", "interface", "type", "}"];

pub struct Body {
    /// Its opening brace, or Python's `def`.
    pub anchor: usize,
    /// Whole lines.
    pub bytes: Range<usize>,
    pub rows: Range<usize>,
    pub is_test_module: bool,
}

struct Header {
    anchor: usize,
    /// In lines.
    length: usize,
}

struct Line<'a> {
    start: usize,
    indent: usize,
    /// Trimmed. Empty for a comment, or a line that starts inside a Python string.
    code: &'a str,
}

impl Line<'_> {
    fn last_byte(&self) -> usize {
        self.start + self.indent + self.code.len() - 1
    }
}

/// The bodies of the outermost functions, and of Rust's test modules unless those are wanted.
pub fn bodies(text: &str, language: Language, include_tests: bool) -> Vec<Body> {
    let lines = lines(text, language);
    let mut bodies = Vec::new();
    let mut row = 0;

    while row < lines.len() {
        let is_test_module = language == Language::Rust
            && !include_tests
            && row > 0
            && lines[row - 1].code == "#[cfg(test)]"
            && lines[row].code.starts_with("mod ")
            && lines[row].code.ends_with('{');
        let header = match language {
            _ if is_test_module => Some(Header { anchor: lines[row].last_byte(), length: 1 }),
            Language::Python => colon_header(&lines[row..]),
            _ => brace_header(&lines[row..], language),
        };

        match header.and_then(|header| body_after(text, &lines, row, &header, language)) {
            Some(body) => {
                row = body.rows.end;
                bodies.push(Body { is_test_module, ..body });
            }
            None => row += 1,
        }
    }
    bodies
}

/// The lines that are indented deeper than the header that starts at `row`.
fn body_after(
    text: &str,
    lines: &[Line],
    row: usize,
    header: &Header,
    language: Language,
) -> Option<Body> {
    let first = row + header.length;
    let is_inside = |line: &&Line| line.code.is_empty() || line.indent > lines[row].indent;
    let end = first + lines[first..].iter().take_while(is_inside).count();

    let start_of = |row: usize| lines.get(row).map_or(text.len(), |line| line.start);
    let bytes = start_of(first)..start_of(end);
    let is_closed = language == Language::Python || lines.get(end)?.code.starts_with('}');
    if !is_closed || bytes.len() < MIN_BODY_BYTES {
        return None;
    }
    Some(Body { anchor: header.anchor, bytes, rows: first..end, is_test_module: false })
}

fn lines(text: &str, language: Language) -> Vec<Line<'_>> {
    let (mut start, mut open_quotes) = (0, None);
    let comment = if language == Language::Python { "#" } else { "//" };
    let line = |whole: &'_ str| {
        let (indent, end) =
            (whole.len() - whole.trim_ascii_start().len(), whole.trim_ascii_end().len());
        let code = text.get(start + indent..start + end).unwrap_or_default();
        let is_comment = open_quotes.is_none() && code.starts_with(comment);
        let line = Line {
            start,
            indent,
            code: if is_comment || open_quotes.is_some() { "" } else { code },
        };
        for quotes in ["\"\"\"", "'''"] {
            if language == Language::Python
                && !is_comment
                && open_quotes.is_none_or(|open| open == quotes)
                && code.contains(quotes)
                && code.matches(quotes).count() % 2 == 1
            {
                open_quotes = open_quotes.xor(Some(quotes));
            }
        }
        start += whole.len();
        line
    };

    text.split_inclusive('\n').map(line).collect()
}

/// The Python function header that `lines` start with.
fn colon_header(lines: &[Line]) -> Option<Header> {
    let first = lines
        .first()
        .filter(|line| line.code.starts_with("def ") || line.code.starts_with("async def "))?;
    let mut open = 0;
    let last = lines.iter().take(MAX_HEADER_LINES).position(|line| {
        open += line.code.matches(['(', '[']).count().cast_signed()
            - line.code.matches([')', ']']).count().cast_signed();
        open <= 0
    })?;

    let header_end = lines[last].code.split(" #").next()?.trim_end();
    header_end
        .ends_with(':')
        .then_some(Header { anchor: first.start + first.indent, length: last + 1 })
}

/// The same for a header that ends with a brace.
fn brace_header(lines: &[Line], language: Language) -> Option<Header> {
    let first = lines.first().filter(|line| line.code.ends_with(['{', '(', ',']))?;
    let is_function = match language {
        Language::Go => first.code.starts_with("func "),
        Language::Rust => first.code.starts_with("fn ") || first.code.contains(" fn "),
        _ => {
            first.code.contains('(')
                && !first.code.split(' ').take(2).any(|word| NOT_FUNCTIONS.contains(&word))
        }
    };

    if !is_function {
        return None;
    }

    let ends_header = |line: &&Line| {
        line.indent <= first.indent && !line.code.is_empty() && !line.code.ends_with('(')
    };

    let (index, last) =
        lines.iter().take(MAX_HEADER_LINES).enumerate().find(|(_, line)| ends_header(line))?;
    if index > 0 && !last.code.starts_with(')') {
        return None;
    }

    let before = last.code.strip_suffix(" {")?;
    // In JavaScript, an object or its type may open here as well.
    let opens_body = language != Language::JavaScript
        || before.ends_with(')')
        || before.ends_with("=>")
        || (before.contains("): ")
            && before.ends_with(|last: char| last.is_alphanumeric() || ">]".contains(last)));
    opens_body.then_some(Header { anchor: last.last_byte(), length: index + 1 })
}
