//! Tells a command from a sentence, and text that a script writes from text that it shows.

use super::scope::{Harmless, Scope, ScopeKind, call_purpose};
use crate::knowledge::engines::{self, LAUNCH_VERBS};
use crate::knowledge::sightings::PROSE_WORDS;
use crate::model::path;
use crate::syntax::token_tree::{Kind, Token};

/// A text is prose if at least one word in this many shows a sentence.
const WORDS_PER_PROSE_WORD: usize = 12;
const LEADING_KEYWORDS: [&str; 7] = ["if", "then", "else", "elif", "do", "!", "sudo"];

/// What one command of plain text, up to a pipe, means for the text in it.
pub fn purpose<'a>(command: &[Token], after: &[Token], scope: &Scope) -> Option<ScopeKind<'a>> {
    let is_redirect = |token: &Token| token.kind == Kind::Operator && token.is_any(&[">", ">>"]);
    let is_piped = after.first().is_some_and(|next| next.is_any(&["|"]));
    let is_redirected = is_piped || command.iter().skip(1).any(is_redirect);

    let mut words = command.iter().skip_while(|token| token.is_any(&LEADING_KEYWORDS));
    let program = words.next().and_then(Token::word).unwrap_or_default().trim_start_matches('@');
    let is_program =
        words.next().is_some_and(|next| next.atom().is_some()) && !program.contains('/');
    let shown = match program {
        // A build step mounts from its own context, not from the host.
        "RUN" => Some(Harmless::BuildStep),
        "cat" | "Write-Host" | "Write-Output" => Some(Harmless::Message),
        _ if is_program => call_purpose(program),
        _ => None,
    };

    match shown {
        Some(Harmless::Message) if is_redirected || scope.is_redirected() => None,
        Some(reason) => Some(ScopeKind::Harmless(reason)),
        None if is_sentence(command) => Some(ScopeKind::Harmless(Harmless::Prose)),
        None => is_redirected.then_some(ScopeKind::Redirected),
    }
}

fn is_sentence(command: &[Token]) -> bool {
    let is_launch = |pair: &[Token]| {
        engines::of_program(path::file_name(pair[0].text)).is_some()
            && pair[1].is_any(&LAUNCH_VERBS)
    };
    // After the image, any word may be part of the container's own command.
    let launch = command.windows(2).position(is_launch);
    let words = &command[..launch.unwrap_or(command.len())];
    if words.iter().filter_map(Token::word).any(|word| is_prose_word(word) || word.starts_with('`'))
    {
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

/// Whether a string of several lines is a document for people or a prompt, whatever it quotes.
pub fn is_document(text: &str) -> bool {
    let lines = || text.split('\n').flat_map(|line| line.split("\\n"));
    if lines().nth(1).is_none() || text.trim_start().starts_with("#!") {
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
