//! What makes a name or a value a credential.

use std::ops::Range;

use super::words;

/// A name that ends in one of these words holds a credential.
const CREDENTIAL_WORDS: [&str; 13] = [
    "token",
    "secret",
    "password",
    "passwd",
    "pass",
    "pwd",
    "pw",
    "passphrase",
    "key",
    "apikey",
    "credentials",
    "credential",
    "pat",
];
/// Endings of names that are written without separators, such as `PGPASSWORD`.
const CREDENTIAL_ENDINGS: [&str; 7] =
    ["password", "passwd", "apikey", "secretkey", "authtoken", "authkey", "accesskey"];
/// Words that may follow without changing what the name holds.
const QUALIFIERS: [&str; 14] = [
    "base",
    "b",
    "value",
    "json",
    "prod",
    "production",
    "staging",
    "dev",
    "test",
    "bedrock",
    "write",
    "read",
    "ro",
    "rw",
];
/// A name that starts with one of these is a switch or a count.
const SWITCH_WORDS: [&str; 14] = [
    "use",
    "enable",
    "disable",
    "require",
    "allow",
    "skip",
    "max",
    "min",
    "is",
    "has",
    "no",
    "show",
    "automount",
    "existing",
];
/// Directly before the credential word, these make it something else.
const OTHER_KINDS: [&str; 22] = [
    "public",
    "pub",
    "publishable",
    "site",
    "gpg",
    "cache",
    "sort",
    "primary",
    "partition",
    "routing",
    "topology",
    "label",
    "annotation",
    "object",
    "project",
    "idempotency",
    "empty",
    "random",
    "proxy",
    "per",
    "pull",
    "tls",
];
/// Endings of names that hold no credential even when they come from a secret store.
const PLAIN_WORDS: [&str; 22] = [
    "host",
    "hostname",
    "port",
    "user",
    "username",
    "name",
    "id",
    "region",
    "endpoint",
    "model",
    "deployment",
    "version",
    "project",
    "bucket",
    "database",
    "db",
    "email",
    "domain",
    "location",
    "base",
    "namespace",
    "provider",
];
const PATH_VARIABLES: [&str; 2] = ["GOOGLE_APPLICATION_CREDENTIALS", "OLDPWD"];

const MODEL_PROVIDERS: [&str; 25] = [
    "openai",
    "anthropic",
    "claude",
    "codex",
    "gemini",
    "genai",
    "vertex",
    "mistral",
    "groq",
    "cohere",
    "deepseek",
    "openrouter",
    "xai",
    "together",
    "fireworks",
    "perplexity",
    "cerebras",
    "dashscope",
    "moonshot",
    "bedrock",
    "ollama",
    "litellm",
    "llm",
    "model",
    "ai",
];

/// Whole values that stand in for a credential, or switch one off.
const PLACEHOLDERS: [&str; 21] = [
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "0",
    "1",
    "none",
    "null",
    "nil",
    "empty",
    "todo",
    "tbd",
    "na",
    "n/a",
    "ollama",
    "lm-studio",
    "unused",
    "unset",
    "disabled",
];
/// Parts of values that do the same, compared without separators.
const PLACEHOLDER_PARTS: [&str; 18] = [
    "changeme",
    "changethis",
    "changeit",
    "replace",
    "placeholder",
    "your",
    "xxx",
    "dummy",
    "fake",
    "redacted",
    "notneeded",
    "notrequired",
    "notused",
    "notareal",
    "proxymanaged",
    "sentinel",
    "insert",
    "goeshere",
];
/// Starts of values that point at a credential without being one.
const REFERENCES: [&str; 12] =
    ["/", "./", "../", "~/", "<", "{{", "$(", "file:", "op://", "vault:", "arn:aws:", "ENC["];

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

const KEY_LABEL: &str = "PRIVATE KEY-----";

pub fn is_credential_name(name: &str) -> bool {
    let words = words(name);
    let is_among = |word: &String, list: &[&str]| list.contains(&word.as_str());
    let is_qualifier = |word: &String| is_among(word, &QUALIFIERS) || word.starts_with(|c: char| c.is_ascii_digit());
    let Some(last) = words.iter().rposition(|word| !is_qualifier(word)) else { return false };
    let (word, before) = (&words[last], &words[..last]);
    let is_bare = before.is_empty() && matches!(word.as_str(), "key" | "pwd" | "pat");
    let is_other_kind =
        before.last().is_some_and(|kind| is_among(kind, &OTHER_KINDS) && !(kind == "proxy" && word != "pass"));
    let is_switch = before.iter().any(|word| is_among(word, &SWITCH_WORDS));
    (is_among(word, &CREDENTIAL_WORDS) || CREDENTIAL_ENDINGS.iter().any(|ending| word.ends_with(ending)))
        && !(is_bare || is_other_kind || is_switch || PATH_VARIABLES.contains(&name))
}

/// Whether a name says that its value is an ordinary setting, wherever that is stored.
pub fn is_plain_name(name: &str) -> bool {
    let words = words(name);
    let is_base_url = words.ends_with(&["base".to_owned(), "url".to_owned()]);
    !is_credential_name(name) && (is_base_url || words.last().is_some_and(|last| PLAIN_WORDS.contains(&last.as_str())))
}

pub fn is_model_key(name: &str) -> bool {
    let words = words(name);
    let is_google = words.starts_with(&["google".to_owned(), "api".to_owned()]);
    is_credential_name(name) && (is_google || words.iter().any(|word| MODEL_PROVIDERS.contains(&word.as_str())))
}

/// Whether a known value is no credential: empty, a switch, a stand-in, a sentinel or a pointer.
pub fn is_placeholder(value: &str) -> bool {
    let value = value.trim().trim_matches(['"', '\'']);
    let lower = value.to_ascii_lowercase();
    let letters: String = lower.chars().filter(char::is_ascii_alphanumeric).collect();
    // A long random value may spell a short part by chance.
    let is_telling =
        |part: &&str| letters.contains(*part) && (letters.len() < 40 || part.len() > 4 || letters.contains("xxxxx"));
    letters.is_empty()
        || PLACEHOLDERS.contains(&lower.as_str())
        || PLACEHOLDER_PARTS.iter().any(is_telling)
        || REFERENCES.iter().any(|start| value.starts_with(start))
        || (value.starts_with("${") && value.ends_with('}'))
        || value.contains("...")
}

/// The passwords in URLs such as `postgres://user:password@host`.
pub fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, _)| {
        let start = at + "://".len();
        let authority = text[start..].split(['/', ' ', '"', '\'', '\n']).next()?;
        let end = authority.rfind('@')?;
        Some(start + authority[..end].find(':')? + 1..start + end).filter(|range| !range.is_empty())
    })
}

/// Tokens and private keys that are known by sight.
pub fn shaped_tokens(text: &str) -> Vec<Range<usize>> {
    let is_opening = |at: &usize| !text[..*at].rsplit("-----").next().is_some_and(|label| label.starts_with("END"));
    let keys = text.match_indices(KEY_LABEL).map(|(at, _)| at).filter(is_opening).map(|at| {
        let start = at + KEY_LABEL.len();
        start..text[start..].find("-----").map_or(text.len(), |length| start + length)
    });
    let is_shaped = |word: &str| {
        TOKEN_SHAPES.iter().any(|(start, least)| word.len() >= start.len() + least && word.starts_with(start))
            && word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    };
    identifiers(text).filter(|range| is_shaped(&text[range.clone()])).chain(keys).collect()
}

/// Each run of letters, digits, `_`, `-` and `.`.
pub fn identifiers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let bytes = text.as_bytes();
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + bytes[from..].iter().position(is_part)?;
        from = start + bytes[start..].iter().take_while(|byte| is_part(byte)).count();
        Some(start..from)
    })
}
