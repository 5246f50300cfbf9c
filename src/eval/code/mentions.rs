//! Where a text names something, told without parsing it.

use super::Language;

const MAX_LINE_BYTES: usize = 400;
/// Lines that a value may start above one of its words.
const MAX_VALUE_LINES: usize = 8;
const DEFINING_WORDS: [&str; 5] = ["def ", "fn ", "func ", "function ", "class "];

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The offsets at which `word` stands in `text` as a whole identifier.
pub(super) fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |at| {
        !word.is_empty()
            && !text[..*at].ends_with(is_in_name)
            && !text[at + word.len()..].starts_with(is_in_name)
    })
}

/// The offsets at which code calls `name`, builds one of it or passes it on.
pub(super) fn uses(text: &str, language: Language, name: &str) -> Vec<usize> {
    let mut prose = Prose::new(text, language);
    let is_use = |at: &usize| {
        let (before, after) = (&text[..*at], &text[at + name.len()..]);
        let is_type = before.ends_with('*') || before.ends_with(": ") || before.ends_with("-> ");
        (after.starts_with(['(', '{', '<'])
            || after.starts_with("::")
            || (!is_type && (after.starts_with([',', ')']) || after.starts_with(" {"))))
            && !DEFINING_WORDS.iter().any(|word| before.ends_with(word))
            && !prose.holds(*at)
    };
    occurrences(text, name).filter(is_use).collect()
}

/// The start of the line, up to `offset`.
fn line_before(text: &str, offset: usize) -> &str {
    let recent = &text[text.floor_char_boundary(offset.saturating_sub(MAX_LINE_BYTES))..offset];
    recent.rsplit(['\n', '\r']).next().unwrap_or_default()
}

pub(super) fn imports(text: &str, name: &str) -> bool {
    let words = ["import", "from", "require", "use ", "mod ", "::"];
    occurrences(text, name).any(|at| words.iter().any(|word| line_before(text, at).contains(word)))
}

/// The name that is given the value around `offset`, and whether it is written as a member.
pub(super) fn assigned_name(text: &str, offset: usize) -> Option<(&str, bool)> {
    let recent = &text[text.floor_char_boundary(offset.saturating_sub(MAX_LINE_BYTES))..offset];
    let (target, value) =
        recent.rsplit('\n').take(MAX_VALUE_LINES).find_map(|line| line.split_once(" = "))?;
    // The result of a call is a container that is running, not the makings of one.
    if !value.is_empty() && !value.starts_with('(') && !value.contains(['[', '{', '"', '\'', '`']) {
        return None;
    }
    let target = target.split(':').next()?;
    let holder = target.trim_end_matches(is_in_name);
    Some((&target[holder.len()..], holder.ends_with('.')))
}

/// Tells comments and docstrings from code.
pub struct Prose<'a> {
    text: &'a str,
    language: Language,
    triple_quotes: Option<Vec<usize>>,
}

impl<'a> Prose<'a> {
    pub fn new(text: &'a str, language: Language) -> Self {
        Self { text, language, triple_quotes: None }
    }

    pub fn holds(&mut self, offset: usize) -> bool {
        let before = line_before(self.text, offset);
        // The start of a very long line is out of sight.
        let line = if before.len() < MAX_LINE_BYTES { before.trim_start() } else { "" };
        if self.language != Language::Python {
            return line.starts_with("//")
                || line.starts_with("* ")
                || (line.starts_with("/*") && !line.contains("*/"));
        }
        let find_quotes = || memchr::memmem::find_iter(self.text.as_bytes(), "\"\"\"").collect();
        let quotes: &Vec<usize> = self.triple_quotes.get_or_insert_with(find_quotes);
        let passed = quotes.partition_point(|at| *at < offset);
        let is_docstring = passed % 2 == 1 && {
            let before = self.text[..quotes[passed - 1]].trim_end_matches([' ', '\t', 'r']);
            before.is_empty()
                || (before.ends_with('\n')
                    && before.trim_end().ends_with(':')
                    && passed < quotes.len())
        };
        line.starts_with('#') || is_docstring
    }
}
