//! Secrets that can be told in any text, by their shape or by what stands before them.

use std::ops::Range;

use super::secrets::{is_absolute_path, is_credential_name};

/// Starts of tokens that are known by sight, and how many characters at least follow.
const TOKEN_SHAPES: [(&str, usize); 17] = [
    ("ghp_", 20),
    ("gho_", 20),
    ("ghs_", 20),
    ("ghu_", 20),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("sk-", 20),
    ("sk_live_", 16),
    ("xoxb-", 16),
    ("xoxp-", 16),
    ("AKIA", 16),
    ("AIza", 30),
    ("hf_", 30),
    ("npm_", 30),
    ("pypi-", 40),
    ("dckr_pat_", 16),
    ("eyJ", 60),
];

const MIN_SHAPE_LENGTH: usize = 20;
const MIN_RANDOM_LENGTH: usize = 12;
const BEARER: &str = "Bearer ";
const KEY_LABEL: &str = "PRIVATE KEY-----";

/// What follows these in a URL is all that it takes to post there.
const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
/// Words whose next word is a credential, each with the program that must stand before it, if any.
const LEADS: [(&str, &str); 7] = [
    ("Bearer", ""),
    ("Basic", "Authorization"),
    ("--creds", ""),
    ("--proxy-user", ""),
    ("-u", "curl"),
    ("--user", "curl"),
    ("-p", "sshpass"),
];
/// These take a password joined to `-p`.
const JOINED_PASSWORD_PROGRAMS: [&str; 2] = ["mysql", "mariadb"];
/// What is echoed in front of one of these is a password.
const PASSWORD_READERS: [&str; 2] = ["--password-stdin", "chpasswd"];
/// Operators that give a value for when a variable is not set.
const FALLBACKS: [&str; 4] = ["??", "||", "or ", ".unwrap_or"];
/// How far along its line such a program, or a fallback's value, is looked for.
const LOOK_BYTES: usize = 200;
/// A user's name in a URL, or the word after `Bearer`, is taken for a token from this length on.
const MIN_TOKEN_LENGTH: usize = 20;
/// The keywords of tests in the languages that are read.
const TEST_WORDS: [&str; 14] = [
    "0",
    "and",
    "defined",
    "false",
    "in",
    "is",
    "length",
    "matches",
    "not",
    "null",
    "or",
    "test",
    "true",
    "undefined",
];
const QUOTES: [char; 3] = ['"', '\'', '\\'];

/// The parts of a value that are a credential, whatever the variable is called.
pub fn embedded(text: &str) -> Vec<Range<usize>> {
    let mut found = shaped_tokens(text);
    let bearers =
        memchr::memchr_iter(b'B', text.as_bytes()).filter(|at| text[*at..].starts_with(BEARER));
    let is_token = |token: &Range<usize>| {
        token.len() >= MIN_TOKEN_LENGTH
            && text[token.clone()].contains(|c: char| c.is_ascii_digit())
    };
    found.extend(bearers.map(|at| word_at(text, at + BEARER.len(), &[])).filter(is_token));
    if !text.contains([':', '=']) {
        return found;
    }
    found.extend(url_passwords(text));
    for start in WEBHOOKS.iter().filter(|start| text.len() > start.len() && text.contains(**start))
    {
        let mut done = 0;
        while let Some(at) = text[done..].find(start) {
            found.push(word_at(text, done + at + start.len(), &[]));
            done = found.last().map_or(text.len(), |range| range.end);
        }
    }
    // A field of a connection string or of a query.
    let is_field = |name: &Range<usize>| {
        text[..name.start].ends_with([';', '&', '?']) && text[name.end..].starts_with('=')
    };
    let fields =
        identifiers(text).filter(|name| is_field(name) && is_credential_name(&text[name.clone()]));
    found.extend(fields.map(|name| word_at(text, name.end + 1, &[';', '&', '?'])));
    found.retain(|range| !range.is_empty());
    found
}

/// Everything that may be a secret. Masking too much costs less than a finding does, so this is
/// bolder.
pub fn suspects(text: &str) -> Vec<Range<usize>> {
    // Most names and paths are too plain to hold any of what follows.
    if text.len() < MIN_TOKEN_LENGTH && !text.contains([':', '=', '?', ' ', '\t', '\n', ',']) {
        return Vec::new();
    }
    let mut found = embedded(text);
    found.retain(|range| {
        !text[range.clone()].starts_with("${") || text[range.clone()].contains('-')
    });
    found.extend(
        url_users(text).filter(|user| {
            user.len() >= MIN_TOKEN_LENGTH && !text[user.clone()].contains([':', '$'])
        }),
    );
    found.extend(registry_passwords(text));
    let mut done = 0;
    for name in identifiers(text) {
        let Some(value) = (name.start >= done).then(|| value_after(text, name)).flatten() else {
            continue;
        };
        done = value.end;
        let written = &text[value.clone()];
        found.extend(
            (!is_absolute_path(written) && !matches!(written, "" | "true" | "false"))
                .then_some(value),
        );
    }
    found
}

/// Runs of letters and digits that no person would have chosen as a name.
pub fn random_tokens(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for run in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let range = start..start + run.len();
        start = range.end + 1;
        if run.len() < MIN_RANDOM_LENGTH {
            continue;
        }

        // An image's digest and a pinned commit are public.
        let is_hex = run.iter().all(u8::is_ascii_hexdigit);
        let is_pin = is_hex && run.len() >= 40 && text[..range.start].ends_with([':', '@']);
        let digits = run.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).count() / 2;
        let is_long_mix = run.len() >= MIN_TOKEN_LENGTH && digits >= 3;
        if !is_pin && (is_long_mix || has_random_case(&text[range.clone()])) {
            found.push(range);
        }
    }
    found
}

/// Whether capitals and digits break `word` into more and shorter parts than a name has.
pub fn has_random_case(word: &str) -> bool {
    if word.len() < MIN_RANDOM_LENGTH {
        return false;
    }

    // Names such as `runAsNonRoot` have short parts too, but no digits among them.
    let parts = super::words(word).len();
    let usual_length = if word.contains(|c: char| c.is_ascii_digit()) { 3.3 } else { 2.7 };
    parts >= 5 && (word.len() as f64) < parts as f64 * usual_length
}

/// The value that follows a credential's name, as in `a=b`, `"a": "b"`, `--a b`, `"--a", "b"` or
/// `name: a, value: b`.
fn value_after(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (before, word) = (&text[..name.start], &text[name.clone()]);
    let follows = |program: &str| {
        let near = &before[before.floor_char_boundary(before.len().saturating_sub(LOOK_BYTES))..];
        near.rsplit('\n').next().is_some_and(|line| line.contains(program))
    };
    if word.len() > 2 && word.starts_with("-p") && JOINED_PASSWORD_PROGRAMS.into_iter().any(follows)
    {
        return Some(word_at(text, name.start + 2, &[]));
    }
    let ahead = || {
        text[name.end..text.floor_char_boundary(name.end + LOOK_BYTES)]
            .lines()
            .next()
            .unwrap_or_default()
    };
    let is_lead = LEADS.iter().any(|(lead, program)| *lead == word && follows(program))
        || (word == "echo" && PASSWORD_READERS.iter().any(|reader| ahead().contains(reader)));
    let rest = text[name.end..]
        .trim_start_matches(QUOTES)
        .trim_start_matches(']')
        .trim_start_matches([' ', '\t']);
    let next = rest.trim_start_matches([',', ' ', '\t', '\r', '\n']);
    let paired = next
        .trim_start_matches(QUOTES)
        .strip_prefix(['v', 'V'])
        .and_then(|rest| rest.strip_prefix("alue"));
    let paired = paired.map(|rest| rest.trim_start_matches(QUOTES));
    let rest = paired.filter(|rest| rest.starts_with(':')).unwrap_or(rest);
    let has_fallback =
        FALLBACKS.iter().any(|operator| rest.trim_start_matches([')', ' ']).starts_with(operator));
    let is_first_argument =
        before.ends_with(['"', '\'']) && before[..before.len() - 1].ends_with('(');
    let value = match rest.strip_prefix([':', '=', '?']) {
        _ if has_fallback => {
            &rest[rest[..rest.floor_char_boundary(LOOK_BYTES)].lines().next()?.find(QUOTES)?..]
        }
        None if is_first_argument && rest.starts_with(',') && next.starts_with(QUOTES) => next,
        Some(value) => value.trim_start_matches(['=', '-', ' ', '\t']),
        None if word.starts_with("--") && rest.starts_with(',') => next,
        None if word.starts_with("--") && next.starts_with("- ") => &next[2..],
        None if word.starts_with("--") || is_lead || before.ends_with("ENV ") => rest,
        None => return None,
    };
    let is_mount_spec = before.ends_with('/') && rest.starts_with(':') && !rest.starts_with(": ");
    if rest.starts_with(":?") || is_mount_spec || !(is_lead || is_credential_name(word)) {
        return None;
    }
    let unquoted = value.trim_start_matches('\\');
    let (value, ends): (&str, &[char]) = match unquoted.chars().next()? {
        '"' => (&unquoted[1..], &['"', '\n']),
        '\'' => (&unquoted[1..], &['\'', '\n']),
        _ if rest.starts_with(": ") => (value, &[',', '}', '`', '\n', '\r']),
        _ if rest.starts_with(',') => (value, &[',', ']', '\n', '\r']),
        _ => (value, &[' ', '"', '\'', '`', '}', '\n', '\r']),
    };
    let callee =
        unquoted.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "._:".contains(c));
    let is_lookup = unquoted.starts_with("process.env")
        || callee.strip_prefix(['(', '[']).is_some_and(|rest| rest.starts_with(QUOTES));
    if is_lookup
        || value.starts_with(['$', '{', '['])
        || (value.starts_with("--") && word.starts_with("--"))
    {
        return None;
    }
    let start = text.len() - value.len();
    let mut closings = value.match_indices(ends).map(|(at, _)| at);
    Some(start..start + closings.find(|at| !value[..*at].ends_with('\\')).unwrap_or(value.len()))
}

/// From `start` up to white space, a quote or one of `ends`.
fn word_at(text: &str, start: usize, ends: &[char]) -> Range<usize> {
    let is_end =
        |c: char| c.is_whitespace() || QUOTES.contains(&c) || c == '`' || ends.contains(&c);
    start..text[start..].find(is_end).map_or(text.len(), |length| start + length)
}

/// What stands before the `@` in each URL.
fn url_users(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b':', text.as_bytes())
        .filter(|at| text[*at..].starts_with("://"))
        .filter_map(|at| {
            let start = at + "://".len();
            let authority = text[start..].split(['/', ' ', '"', '\'', '\n']).next()?;
            Some(start..start + authority.rfind('@')?)
        })
}

/// The passwords in URLs such as `postgres://user:password@host`.
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    url_users(text)
        .filter_map(|user| Some(user.start + text[user.clone()].find(':')? + 1..user.end))
}

/// The passwords in `user:password@host.example/image`, which people write though no engine takes it.
fn registry_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let host = text[at + 1..].split(|c| !is_plain(c)).next()?;
        let start = text[..at].trim_end_matches(is_plain).strip_suffix(':')?.len() + 1;
        let is_host = host.contains('.') && host.ends_with(char::is_alphabetic);
        (is_host && start < at).then_some(start..at)
    })
}

/// Tokens and private keys that are known by sight.
fn shaped_tokens(text: &str) -> Vec<Range<usize>> {
    let is_opening = |at: &usize| {
        !text[..*at].rsplit("-----").next().is_some_and(|label| label.starts_with("END"))
    };
    let labels =
        memchr::memchr_iter(b'P', text.as_bytes()).filter(|at| text[*at..].starts_with(KEY_LABEL));
    let keys = labels.filter(is_opening).map(|at| {
        let start = at + KEY_LABEL.len();
        start..text[start..].find("-----").map_or(text.len(), |length| start + length)
    });
    let is_shaped = |word: &str| {
        TOKEN_SHAPES
            .iter()
            .any(|(start, least)| word.len() >= start.len() + least && word.starts_with(start))
            && word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    };
    identifiers(text)
        .filter(|range| range.len() >= MIN_SHAPE_LENGTH && is_shaped(&text[range.clone()]))
        .chain(keys)
        .collect()
}

/// Each run of letters, digits, `_`, `-` and `.`.
fn identifiers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let bytes = text.as_bytes();
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + bytes[from..].iter().position(is_part)?;
        from = start + bytes[start..].iter().take_while(|byte| is_part(byte)).count();
        Some(start..from)
    })
}

/// A test as a condition may quote it. If it mentions a credential, any plain word in it may be
/// that credential's value, so only names, flags and operators stay.
pub fn without_literals(test: &str) -> String {
    let is_sign = |word: &str| {
        word.split('.').any(is_credential_name)
            || LEADS.iter().any(|(_, program)| *program == word)
            || JOINED_PASSWORD_PROGRAMS.contains(&word)
    };
    if !identifiers(test).any(|word| is_sign(&test[word])) {
        return test.to_owned();
    }

    let (mut shown, mut done) = (String::new(), 0);
    for range in identifiers(test) {
        let (before, word) = (&test[..range.start], &test[range.clone()]);
        let is_name = before.ends_with(['$', '{'])
            || test[range.end..].starts_with('(')
            || word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
            || (word.contains('.') && !before.ends_with(QUOTES));
        let is_flag = word.starts_with('-') && word.len() <= 3;
        if !(is_name || is_flag || is_sign(word) || TEST_WORDS.contains(&word)) {
            shown.extend([&test[done..range.start], "…"]);
            done = range.end;
        }
    }
    shown + &test[done..]
}
