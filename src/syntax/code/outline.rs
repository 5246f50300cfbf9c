//! Finds the bodies of functions by their indentation, so that the parser can leave out those that
//! no value passes through. The parser checks each guess.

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
}

struct Line<'a> {
    start: usize,
    indent: usize,
    /// Trimmed. Empty for a comment, or a line that starts inside a Python string.
    code: &'a str,
}

/// The outermost bodies that hold none of the sorted `seeds`.
pub fn bodies(text: &str, language: Language, seeds: &[usize]) -> Vec<Body> {
    let lines = lines(text, language);
    let (mut bodies, mut row) = (Vec::new(), 0);
    while row < lines.len() {
        let header = if language == Language::Python {
            colon_header(&lines[row..])
        } else {
            brace_header(&lines[row..], language)
        };
        let body = header.and_then(|(anchor, length)| {
            let first = row + length;
            let is_outside =
                |line: &Line| !line.code.is_empty() && line.indent <= lines[row].indent;
            let end = lines[first..]
                .iter()
                .position(is_outside)
                .map_or(lines.len(), |length| first + length);
            let start_of = |row: usize| lines.get(row).map_or(text.len(), |line| line.start);
            let bytes = start_of(first)..start_of(end);
            let is_closed = language == Language::Python || lines.get(end)?.code.starts_with('}');
            let has_seed = seeds
                .get(seeds.partition_point(|at| *at < bytes.start))
                .is_some_and(|at| *at < bytes.end);
            (is_closed && !has_seed && bytes.len() >= MIN_BODY_BYTES).then_some(Body {
                anchor,
                bytes,
                rows: first..end,
            })
        });
        row = body.as_ref().map_or(row + 1, |body| body.rows.end);
        bodies.extend(body);
    }
    bodies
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

/// The anchor and the number of lines of the Python header that `lines` start with.
fn colon_header(lines: &[Line]) -> Option<(usize, usize)> {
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
    header_end.ends_with(':').then_some((first.start + first.indent, last + 1))
}

/// The same for a header that ends with a brace.
fn brace_header(lines: &[Line], language: Language) -> Option<(usize, usize)> {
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
    opens_body.then_some((last.start + last.indent + last.code.len() - 1, index + 1))
}
