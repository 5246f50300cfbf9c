//! The words of a command line, and the wrappers that may stand before its program.

use crate::model::{Text, Written, path};

/// One argument. It has several values where branches disagree, each under its condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    first: Text,
    others: Vec<Text>,
    /// An unknown that may stand for any number of arguments, as `"$@"` or `*args` does.
    pub is_list: bool,
}

impl From<Text> for Word {
    fn from(first: Text) -> Self {
        Self { first, others: Vec::new(), is_list: false }
    }
}

impl Word {
    pub fn either(values: impl IntoIterator<Item = Text>) -> Option<Self> {
        let mut values = values.into_iter();
        Some(Self { first: values.next()?, others: values.collect(), is_list: false })
    }

    pub fn list(unknown: Text) -> Self {
        Self { is_list: true, ..unknown.into() }
    }

    pub fn values(&self) -> impl Iterator<Item = &Text> {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// The first value that is known, else the first.
    pub fn text(&self) -> &Text {
        self.values().find(|value| value.is_known() && !value.is_empty()).unwrap_or(&self.first)
    }

    pub fn as_str(&self) -> &str {
        self.text().as_str()
    }

    /// The word as a program's name, without its folder or `.exe`.
    pub fn program(&self) -> &str {
        program_name(self.as_str())
    }
}

pub(super) fn program_name(word: &str) -> &str {
    let name = path::file_name(word).rsplit('\\').next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Programs that run their arguments: the name, its options that take a value, and how many
/// operands of its own come before the command.
const WRAPPERS: &[(&str, &[&str], usize)] = &[
    ("sudo", &["-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U", "--user", "--group"], 0),
    ("doas", &["-u", "-C"], 0),
    ("env", &["-u", "-C", "--unset", "--chdir"], 0),
    ("cross-env", &[], 0),
    ("timeout", &["-s", "-k", "--signal", "--kill-after"], 1),
    ("gtimeout", &["-s", "-k", "--signal", "--kill-after"], 1),
    ("exec", &["-a"], 0),
    ("command", &[], 0),
    ("builtin", &[], 0),
    ("time", &["-f", "-o"], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("nice", &["-n"], 0),
    ("ionice", &["-c", "-n"], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("unbuffer", &[], 0),
    ("winpty", &[], 0),
    ("wsl", &["-d", "-u", "--distribution", "--user"], 0),
    ("caffeinate", &["-t", "-w"], 0),
    ("flock", &["-w", "-E"], 1),
    ("taskset", &[], 1),
    ("chroot", &[], 1),
    ("gosu", &[], 1),
    ("su-exec", &[], 1),
    ("xargs", &["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"], 0),
    ("watch", &["-n"], 0),
    ("retry", &[], 0),
    ("lima", &[], 0),
];

/// The command that is left once wrappers and `NAME=value` prefixes are taken off.
pub fn without_wrappers(mut words: &[Word]) -> &[Word] {
    loop {
        let is_assignment = |word: &Word| {
            let name = word.text().known_prefix().split_once('=').map_or("", |(name, _)| name);
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let Some((first, rest)) = words.split_first() else {
            return words;
        };
        if is_assignment(first) || first.text().is_empty() {
            words = rest;
            continue;
        }
        let Some((_, valued, operands)) =
            WRAPPERS.iter().find(|(name, ..)| *name == first.program())
        else {
            return words;
        };
        words = after_options(rest, valued).get(*operands..).unwrap_or_default();
    }
}

/// Skips leading options, each of `valued` together with its value.
pub fn after_options<'a>(mut words: &'a [Word], valued: &[&str]) -> &'a [Word] {
    while let Some(option) = words.first().map(Word::as_str).filter(|word| word.starts_with('-')) {
        words = words.get(1 + usize::from(valued.contains(&option))..).unwrap_or_default();
    }
    words
}

/// An option's value, placed at the option and itself where the two are written together.
pub fn option_value(option: &Text, value: &Text) -> Text {
    let mut origin = value.origin.clone();
    match option.origin.span.through(origin.span, 4) {
        Some(together) => origin = origin.at(together),
        None if origin.span.through(option.origin.span, u32::MAX).is_some() => {
            origin.add_step(option.origin.span, format!("given to `{option}` here"));
        }
        None => {}
    }
    origin.inherit(&option.origin);
    value.clone().with_origin(origin)
}

/// Splits at white space, honouring quotes and backslashes but expanding nothing, as tools do
/// that take options in one string.
pub fn split_words(line: &Text) -> Vec<Word> {
    let filled = line.parseable();
    let mut words = Vec::new();
    let mut chars = filled.char_indices().peekable();
    while let Some(&(start, first)) = chars.peek() {
        if first.is_whitespace() {
            chars.next();
            continue;
        }
        let (mut word, mut from, mut end, mut quote) = (line.slice(0..0), start, start, None);
        while let Some((at, c)) = chars.next_if(|(_, c)| quote.is_some() || !c.is_whitespace()) {
            end = at + c.len_utf8();
            let escapes = |(_, next): &(usize, char)| {
                c == '\\' && quote != Some('\'') && matches!(next, '"' | '\'' | ' ' | '\n')
            };
            if let Some((next, escaped)) = chars.next_if(escapes) {
                word.push(&line.slice(from..at));
                (from, end) = (if escaped == '\n' { next + 1 } else { next }, next + 1);
            } else if quote == Some(c) || (quote.is_none() && matches!(c, '"' | '\'')) {
                quote = quote.xor(Some(c));
                word.push(&line.slice(from..at));
                from = end;
            }
        }
        word.push(&line.slice(from..end));
        let is_list = word.is_wholly_unknown() && word.len() == end - start;
        words.push(Word { is_list, ..word.with_origin(line.origin_of(start..end)).into() });
    }
    words
}
