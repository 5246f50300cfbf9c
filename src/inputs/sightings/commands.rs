//! Tells a command from a sentence, and text that a script writes from text that it shows.

use super::clause;
use super::scope::{Harmless, Scope, ScopeKind, call_purpose};
use crate::knowledge::engines::{self, LAUNCH_VERBS};
use crate::knowledge::sightings::{FOREIGN_PROGRAMS, PROSE_WORDS, QUERY_VERBS};
use crate::model::path;
use crate::syntax::token_tree::{Clause, Kind, Style, Token};

/// A text is prose if at least one word in this many shows a sentence.
const WORDS_PER_PROSE_WORD: usize = 12;
const LEADING_KEYWORDS: [&str; 7] = ["if", "then", "else", "elif", "do", "!", "sudo"];
/// Text that is piped into one of these is kept or run.
const CONSUMERS: [&str; 12] = [
    "tee", "sudo", "sh", "bash", "ssh", "kubectl", "helm", "docker", "crontab", "at", "parallel",
    "xargs",
];
/// Endings of files from which nothing is run.
const NO_FILES: [&str; 5] = ["/dev/null", "/dev/stderr", ".md", ".txt", "log"];
/// How many clauses back a script's own function is looked for.
const MAX_CLAUSES_BACK: usize = 300;

/// What one command of plain text, up to a pipe, means for the text in it.
pub fn purpose<'a>(command: &[Token], after: &[Token], scope: &Scope) -> Option<ScopeKind<'a>> {
    // What stands before a `)` is a pattern of `case`.
    let start = command.iter().position(|token| token.is_any(&[")"])).map_or(0, |at| at + 1);
    let mut words = command[start..].iter().skip_while(|token| token.is_any(&LEADING_KEYWORDS));
    let program = words.next().map_or("", |word| word.text).trim_start_matches('@');
    let is_program =
        words.next().is_some_and(|next| next.atom().is_some()) && !program.contains('/');
    let harmless = match program {
        ":" | "--" | "REM" | "rem" => Some(Harmless::Prose),
        // A build step mounts from its own context, not from the host.
        "RUN" => Some(Harmless::BuildStep),
        "cat" | "Write-Host" | "Write-Output" => Some(Harmless::Message),
        _ if !is_program => None,
        // A patch is a part of a manifest, which no reader follows.
        "kubectl" if command.iter().any(|word| word.is_any(&["patch"])) => None,
        _ if is_foreign_program(program) => Some(Harmless::Foreign),
        _ => call_purpose(program)
            .or_else(|| only_prints(program, scope).then_some(Harmless::Message)),
    };

    let is_discarded = command
        .iter()
        .skip(1)
        .chain(after)
        .any(|token| NO_FILES.iter().any(|end| token.text.ends_with(end)));
    let is_piped =
        matches!(after, [pipe, next, ..] if pipe.is_any(&["|"]) && next.is_any(&CONSUMERS));
    let is_written = !is_discarded
        && (is_piped || command.iter().skip(1).any(|token| token.is_any(&[">", ">>"])));
    let is_note = is_discarded && command.iter().any(|token| token.text.starts_with("cat >"));
    match harmless {
        Some(Harmless::Message) if is_written || scope.is_written() => None,
        Some(reason) => Some(ScopeKind::Harmless(reason)),
        None if is_note || is_sentence(command) => Some(ScopeKind::Harmless(Harmless::Prose)),
        None if launch_in(command).is_some() => Some(ScopeKind::Launch),
        None => is_written.then_some(ScopeKind::Written),
    }
}

/// Whether a list of arguments, or the record of one, is for a program that is no engine.
pub fn is_foreign_argv(items: &[Clause]) -> bool {
    let mut words = items.iter().filter_map(|item| match item.as_slice() {
        [word] if word.kind == Kind::Quoted => Some(word.text),
        [key, _, program] if key.text == "command" => program.atom(),
        _ => None,
    });
    words.clone().take(3).any(is_foreign_program)
        && !words.any(|word| engines::of_program(word).is_some())
}

fn is_foreign_program(program: &str) -> bool {
    FOREIGN_PROGRAMS.split_whitespace().any(|foreign| foreign == program)
}

/// Whether `name` is a function of this script whose one command shows its arguments.
fn only_prints(name: &str, scope: &Scope) -> bool {
    let mut earlier =
        scope.siblings().flat_map(|(before, _)| before.iter().rev().take(MAX_CLAUSES_BACK));
    let function = earlier.find(|clause| {
        clause[0].text == name && clause::definition(clause, Style::Plain).is_some()
    });
    let body = function.and_then(|function| function.last()).map(|body| body.clauses.as_slice());
    matches!(body, Some([command]) if call_purpose(command[0].text) == Some(Harmless::Message))
}

fn launch_in(command: &[Token]) -> Option<usize> {
    command.windows(2).position(|pair| {
        pair[1].is_any(&LAUNCH_VERBS)
            && engines::of_program(path::file_name(pair[0].text)).is_some()
    })
}

fn is_sentence(command: &[Token]) -> bool {
    let (words, launch) = command.split_at(launch_in(command).unwrap_or(command.len()));
    let prose_words = |tokens: &[Token]| {
        tokens
            .iter()
            .filter_map(Token::word)
            .filter(|word| is_prose_word(word) || word.starts_with('`'))
            .count()
    };
    // One such word after the image may be part of the container's own command.
    if prose_words(words) > 0 || prose_words(launch) > 1 {
        return true;
    }

    // A line of help: an option, and then its description.
    let is_plain =
        |token: &Token| token.word().is_some_and(|word| word.chars().all(char::is_alphabetic));
    let is_capitalised = |token: &Token| {
        let mut letters = token.text.chars();
        letters.next().is_some_and(char::is_uppercase)
            && letters.next().is_some_and(char::is_lowercase)
    };
    words.windows(2).any(|pair| pair.iter().all(is_plain) && is_capitalised(&pair[0]))
}

/// Whether a string is a query, a prompt or a document for people, whatever it quotes.
pub fn is_document(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    if QUERY_VERBS.iter().any(|verb| verb.eq_ignore_ascii_case(first)) {
        return true;
    }

    let lines = || text.split('\n').flat_map(|line| line.split("\\n"));
    if text.trim_start().starts_with("#!") {
        return false;
    }

    // Scripts and configs explain themselves in comments and messages.
    let own_lines =
        lines().filter(|line| !line.trim_start().starts_with('#') && !line.contains("echo "));
    let words: Vec<&str> = own_lines.flat_map(str::split_whitespace).collect();
    let prose_words = words.iter().filter(|word| is_prose_word(word)).count();
    text.contains("```") || (prose_words > 1 && prose_words * WORDS_PER_PROSE_WORD >= words.len())
}

fn is_prose_word(word: &str) -> bool {
    let is_shouted = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    !is_shouted && PROSE_WORDS.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
