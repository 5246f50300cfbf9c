//! Shows a line of a file without its values.
//!
//! No list of shapes finds every secret, so a word is hidden unless there is a reason to show it:
//! it is a key, a flag or a keyword, or it is a part of the grant that is being reported.

use std::ops::Range;

use super::Redactor;
use crate::knowledge::{engines, secret_shapes};
use crate::repo::Source;

const ELISION: &str = "…";
const MASK: &str = "***";
/// Values and commands that are a part of many grants, and of no secret.
const KEYWORDS: [&str; 27] = [
    "0",
    "add",
    "all",
    "await",
    "bind",
    "const",
    "create",
    "disable",
    "drop",
    "env",
    "exec",
    "export",
    "false",
    "host",
    "let",
    "new",
    "none",
    "null",
    "readonly",
    "return",
    "ro",
    "root",
    "run",
    "rw",
    "sudo",
    "true",
    "unconfined",
];
const MAX_NAME_BYTES: usize = 48;
/// Short flags may be joined, as in `-it`. A longer word may be a flag with its value.
const MAX_SHORT_FLAGS: usize = 3;

/// Why words that are neither keys nor keywords may be shown.
pub struct Focus<'a> {
    /// The bytes of the file that are to be marked.
    pub mark: Range<usize>,
    /// Whether the paths in the mark are the grant's own.
    pub shows_paths: bool,
    /// Whether the report gives this word anyway.
    pub is_reported: &'a dyn Fn(&str) -> bool,
}

/// A stretch of a line that is not shown.
struct Gap {
    range: Range<usize>,
    is_secret: bool,
}

impl Redactor {
    /// One line of `source`, or a part of one, and where the mark then lies in it.
    pub fn elide(
        &self,
        source: &Source,
        line: Range<usize>,
        focus: &Focus,
    ) -> (String, Range<usize>) {
        let text = source.text.get(line.clone()).unwrap_or_default();
        let within = |offset: usize| offset.saturating_sub(line.start).min(text.len());
        let mark = within(focus.mark.start)..within(focus.mark.end);
        let gaps = gaps(text, &self.secrets_in(source, line.clone()), &mark, focus);

        let (mut shown, mut done, mut moved) = (String::new(), 0, mark.clone());
        for Gap { range, is_secret } in gaps {
            shown.push_str(&text[done..range.start]);
            let start = shown.len();
            shown.push_str(if is_secret { MASK } else { ELISION });
            done = range.end;

            if mark.start >= range.start {
                moved.start = mark.start.checked_sub(done).map_or(start, |past| shown.len() + past);
            }
            if mark.end > range.start {
                moved.end = shown.len() + mark.end.saturating_sub(done);
            }
        }
        shown.push_str(&text[done..]);

        let end = moved.end.max(moved.start);
        (shown, moved.start..end)
    }
}

/// `secrets` are sorted, and apart from each other.
fn gaps(text: &str, secrets: &[Range<usize>], mark: &Range<usize>, focus: &Focus) -> Vec<Gap> {
    let comment = [" #", "\t#", " //"].iter().filter_map(|start| text.find(start)).min();
    let (mut gaps, mut follows_gap): (Vec<Gap>, bool) = (Vec::new(), false);

    for word in words(text) {
        let next_secret = secrets.get(secrets.partition_point(|secret| secret.end <= word.start));
        let secret = next_secret.filter(|secret| secret.start < word.end);
        let is_marked = word.start < mark.end && mark.start < word.end;
        let is_own = || {
            (focus.is_reported)(&text[word.clone()])
                || (focus.shows_paths && is_marked && is_in_path(text, &word))
        };

        let is_code = comment.is_none_or(|start| word.start < start);
        if secret.is_none() && (is_syntax(text, &word) || (is_code && is_own())) {
            follows_gap = false;
            continue;
        }

        // A secret may start or end with what looks like punctuation.
        let range = secret.map_or(word.clone(), |s| s.start.min(word.start)..s.end.max(word.end));
        let is_secret = secret.is_some();
        let crosses_mark = |last: &Gap| {
            [mark.start, mark.end].iter().any(|at| (last.range.end..=range.start).contains(at))
        };
        match gaps.last_mut() {
            Some(last) if range.start < last.range.end || (follows_gap && !crosses_mark(last)) => {
                last.range.end = last.range.end.max(range.end);
                last.is_secret |= is_secret;
            }
            _ => gaps.push(Gap { range, is_secret }),
        }
        follows_gap = true;
    }
    gaps
}

/// The runs of text between white space, quotes, brackets and separators.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_separator = |c: char| c.is_whitespace() || "\"'`,;:=|&<>()[]{}\\#".contains(c);
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(|c| !is_separator(c))?;
        from = text[start..].find(is_separator).map_or(text.len(), |length| start + length);
        Some(start..from)
    })
}

/// Whether a word is a key, a flag, a reference, a function or a keyword, and so no value.
fn is_syntax(text: &str, range: &Range<usize>) -> bool {
    let (before, word, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let is_punctuation = word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_punctuation());
    if is_punctuation
        || KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
        || engines::of_program(word).is_some()
    {
        return true;
    }

    if let Some(variable) = word.strip_prefix('$') {
        return is_name(variable) && !variable.contains(char::is_lowercase);
    }
    if before.ends_with("${") {
        return is_name(word);
    }
    // What follows a separator directly is a value, whatever it looks like.
    if before.ends_with(['=', ':']) && !before.ends_with("::") {
        return false;
    }
    if let Some(flag) = word.strip_prefix('-') {
        let is_short = flag.len() <= MAX_SHORT_FLAGS && is_name(flag);
        return flag.strip_prefix('-').map_or(is_short, is_name);
    }

    let unquoted = after.strip_prefix(['"', '\'']);
    let rest = unquoted.unwrap_or(after).trim_start_matches(' ');
    let is_key = match rest.strip_prefix(':') {
        // `user:password` has no space.
        Some(value) => unquoted.is_some() || value.chars().next().is_none_or(char::is_whitespace),
        // A shell's test compares with a single `=`.
        None if before.trim_end_matches(['"', '\'']).ends_with("[ ") => false,
        None => rest.starts_with('=') && !is_padding(after) && !rest.starts_with("=="),
    };
    (is_key || after.starts_with('(')) && is_name(word.trim_start_matches('.'))
}

/// Whether `after` starts with the `=` that ends a value in base64.
fn is_padding(after: &str) -> bool {
    let Some(rest) = after.strip_prefix('=') else {
        return false;
    };
    let next = rest.strip_prefix(['"', '\'']).unwrap_or(rest).chars().next();
    next.is_none_or(|next| next.is_whitespace() || ",;@)]}".contains(next))
}

fn is_name(word: &str) -> bool {
    word.len() <= MAX_NAME_BYTES
        && word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        && word.bytes().filter(u8::is_ascii_digit).count() <= 2
        && !word.split(['_', '-', '.']).any(secret_shapes::has_random_case)
}

/// Whether a word is a part of a path, or of a mount such as `${DIR:-/a}/b:/c:ro`.
fn is_in_path(text: &str, word: &Range<usize>) -> bool {
    let is_end = |c: char| c.is_whitespace() || "\"'`,;=".contains(c);
    let before = text[..word.start].rsplit(is_end).next().unwrap_or_default();
    let after = text[word.end..].split(is_end).next().unwrap_or_default();
    let whole = &text[word.start - before.len()..word.end + after.len()];

    let has_path = whole.starts_with(['/', '~'])
        || ["./", ":/", "}/", ")/", ":\\"].iter().any(|start| whole.contains(start))
        || (whole.starts_with('$') && whole.contains('/'));
    has_path && !whole.contains('@') && !whole.contains("://")
}
