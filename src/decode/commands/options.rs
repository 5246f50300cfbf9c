//! Options of commands other than `run`, which may stand anywhere among the operands.

use crate::decode::engine::{Word, option_value};
use crate::model::Text;

/// The values of `--name=value` and `--name value` for any of `names`, each placed at its option.
pub fn values(words: &[Word], names: &[&str]) -> Vec<Text> {
    let value = |(at, word): (usize, &Word)| match word.text().split_once('=') {
        Some((name, value)) => names.contains(&name.as_str()).then_some(value),
        None if names.contains(&word.as_str()) => {
            words.get(at + 1).map(|value| option_value(word.text(), value.text()))
        }
        None => None,
    };
    words.iter().take_while(|word| word.as_str() != "--").enumerate().filter_map(value).collect()
}

/// Where a switch is turned on.
pub fn switch<'a>(words: &'a [Word], name: &str) -> Option<&'a Text> {
    let is_on = |word: &&Word| {
        word.as_str().strip_prefix(name).is_some_and(|rest| matches!(rest, "" | "=true"))
    };
    words.iter().take_while(|word| word.as_str() != "--").find(is_on).map(Word::text)
}

/// The words that are neither options nor their values. Every option takes one but `switches`.
pub fn operands<'a>(words: &'a [Word], switches: &[&str]) -> Vec<&'a Text> {
    let mut operands = Vec::new();
    let mut rest = words.iter().map(Word::text).take_while(|word| word.as_str() != "--").peekable();
    let is_option = |word: &&Text| word.as_str().starts_with('-') && word.len() > 1;
    while let Some(word) = rest.next() {
        if !is_option(&word) {
            operands.push(word);
        } else if word.find('=').is_none() && !switches.contains(&word.as_str()) {
            rest.next_if(|next| !is_option(next));
        }
    }
    operands
}

/// The words after a subcommand of one or more words.
pub fn after<'a>(words: &'a [Word], subcommand: &[&str]) -> Option<&'a [Word]> {
    let (head, rest) = words.split_at_checked(subcommand.len())?;
    head.iter().map(Word::as_str).eq(subcommand.iter().copied()).then_some(rest)
}
