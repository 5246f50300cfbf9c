//! Searches in raw source text, which spare most files and functions from being parsed.
//!
//! White space between tokens never changes an answer, so that reformatting changes no result.

use memchr::memmem;

use super::Language;
use crate::model::path;
use crate::syntax::code::effects::MUTATORS;

/// How far back the start of a line is looked for.
const MAX_LINE_BYTES: usize = 400;
const DEFINING_WORDS: [&str; 5] = ["def", "fn", "func", "function", "class"];

/// A short run of tokens, such as `containers.run` or `privileged=`.
pub struct Phrase<'a> {
    before: &'a str,
    /// Its longest token, which is what a search looks for.
    pub anchor: &'a str,
    after: &'a str,
}

impl<'a> Phrase<'a> {
    pub fn new(phrase: &'a str) -> Self {
        let tokens = phrase.split(|letter| !is_in_name(letter) && !"\"'-/".contains(letter));
        let anchor = tokens.rev().max_by_key(|token| token.len()).unwrap_or_default();
        let anchor = if anchor.is_empty() { phrase } else { anchor };
        let (before, after) = phrase.split_once(anchor).unwrap_or_default();
        Self { before, anchor, after }
    }

    /// Whether the phrase surrounds the occurrence of its anchor at `offset`.
    pub fn is_at(&self, text: &str, offset: usize) -> bool {
        let mut before = letters(&text[..offset]).rev();
        let mut after = letters(&text[offset + self.anchor.len()..]);
        letters(self.before).rev().all(|letter| before.next() == Some(letter))
            && letters(self.after).all(|letter| after.next() == Some(letter))
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        memmem::find_iter(text.as_bytes(), self.anchor).any(|offset| self.is_at(text, offset))
    }
}

/// Without white space, and without the backslashes that continue a line.
fn letters(text: &str) -> impl DoubleEndedIterator<Item = u8> {
    text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'\\')
}

pub(super) fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The offsets at which `word` stands in `text` as a whole identifier.
pub(super) fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(text.as_bytes(), word).filter(move |at| {
        !word.is_empty()
            && !text[..*at].ends_with(is_in_name)
            && !text[at + word.len()..].starts_with(is_in_name)
    })
}

/// Each occurrence of `word`, with the text before and after it, trimmed.
fn surroundings<'a>(
    text: &'a str,
    word: &'a str,
) -> impl Iterator<Item = (usize, &'a str, &'a str)> + 'a {
    occurrences(text, word)
        .map(|at| (at, text[..at].trim_end(), text[at + word.len()..].trim_start()))
}

/// The name under which other files import the one at `file`.
pub(super) fn module_name(file: &str) -> &str {
    match path::file_name(file).split('.').next().unwrap_or_default() {
        "__init__" | "index" | "mod" => path::file_name(path::parent(file)),
        own => own,
    }
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_in_name).len()..]
}

/// The offsets at which code may call `name`, build one of it or pass it on.
pub(super) fn uses(text: &str, language: Language, name: &str) -> Vec<usize> {
    let mut comments = Comments::new(text, language);
    let mut uses = Vec::new();

    for (at, before, after) in surroundings(text, name) {
        let is_called = after.starts_with(['(', '<']) || after.starts_with("::");
        let is_type = before.ends_with('*')
            || before.ends_with("->")
            || (before.ends_with(':') && language != Language::Go && !after.starts_with('{'));
        let is_passed = !is_type && after.starts_with([',', ')', '{']);
        let is_defined = DEFINING_WORDS.contains(&last_word(before));

        if (is_called || is_passed) && !is_defined && !comments.contains(at) {
            uses.push(at);
        }
    }
    uses
}

/// The offsets at which code may assign to `name`, or mutate it.
pub(super) fn writes<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    surroundings(text, name)
        .filter(|(_, before, after)| may_write(before, after))
        .map(|(at, ..)| at)
}

fn may_write(before: &str, after: &str) -> bool {
    if before.ends_with('&') || last_word(before) == "mut" {
        return true;
    }

    // Skips the members in `name.a.b = …`, up to one that mutates.
    let mut rest = after;
    while let Some(member) = rest.strip_prefix('.').map(str::trim_start) {
        rest = member.trim_start_matches(is_in_name);
        if MUTATORS.contains(&&member[..member.len() - rest.len()]) {
            return true;
        }
        rest = rest.trim_start();
    }
    is_assignment(rest)
        || rest.starts_with(['[', ':'])
        || (rest.starts_with(',') && before.ends_with('.'))
}

fn is_assignment(text: &str) -> bool {
    let rest = text.trim_start_matches(['+', '|', '?']);
    rest.starts_with('=') && !rest.starts_with("==") && !rest.starts_with("=>")
}

/// Whether code may assign to `name` as a member of something, such as a module.
pub(super) fn assigns_member(text: &str, name: &str) -> bool {
    surroundings(text, name).any(|(_, before, after)| before.ends_with('.') && is_assignment(after))
}

/// Whether a Go file may declare `name`, as a method or at its top level.
pub(super) fn may_declare(text: &str, name: &str) -> bool {
    surroundings(text, name).any(|(_, before, after)| {
        let after_type = after.trim_start_matches(is_in_name).trim_start();
        matches!(last_word(before), "func" | "var" | "const" | "type")
            || (before.ends_with(')') && after.starts_with('(') && is_receiver(before))
            || (!before.ends_with('.') && is_assignment(after_type))
    })
}

/// Whether `text` ends like `func (p *Pool)`.
fn is_receiver(text: &str) -> bool {
    text.rsplit_once('(').is_some_and(|(before, _)| last_word(before.trim_end()) == "func")
}

/// Tells whole-line comments and docstrings from code.
pub struct Comments<'a> {
    text: &'a str,
    language: Language,
    triple_quotes: Option<Vec<usize>>,
}

impl<'a> Comments<'a> {
    pub fn new(text: &'a str, language: Language) -> Self {
        Self { text, language, triple_quotes: None }
    }

    pub fn contains(&mut self, offset: usize) -> bool {
        let start = self.text.floor_char_boundary(offset.saturating_sub(MAX_LINE_BYTES));
        let line = match self.text[start..offset].rsplit_once(['\n', '\r']) {
            Some((_, line)) => line.trim_start(),
            None if start == 0 => self.text[..offset].trim_start(),
            None => "",
        };

        if self.language == Language::Python {
            return line.starts_with('#') || self.is_in_docstring(offset);
        }
        line.starts_with("//")
            || line.starts_with("* ")
            || (line.starts_with("/*") && !line.contains("*/"))
    }

    fn is_in_docstring(&mut self, offset: usize) -> bool {
        let text = self.text;
        let find_quotes = || memmem::find_iter(text.as_bytes(), "\"\"\"").collect();
        let quotes: &Vec<usize> = self.triple_quotes.get_or_insert_with(find_quotes);
        let passed = quotes.partition_point(|at| *at < offset);
        if passed.is_multiple_of(2) || passed == quotes.len() {
            return false;
        }

        // A docstring starts a file, or the line after a header.
        let before = text[..quotes[passed - 1]].trim_end_matches([' ', '\t', 'r']);
        before.is_empty() || (before.ends_with('\n') && before.trim_end().ends_with(':'))
    }
}
