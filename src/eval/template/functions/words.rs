//! Functions that change the case or layout of words.

use super::{Call, Outcome, Table};
use crate::eval::template::Value;

pub const TABLE: Table = &[
    ("upper", |call| rewrite(call, str::to_uppercase)),
    ("lower", |call| rewrite(call, str::to_lowercase)),
    ("nospace", |call| rewrite(call, |text| text.split_whitespace().collect())),
    ("swapcase", |call| rewrite(call, swap_case)),
    ("title", |call| call.map_text(|text| first_letters(text, is_separator, str::to_uppercase))),
    ("untitle", |call| {
        call.map_text(|text| first_letters(text, char::is_whitespace, str::to_lowercase))
    }),
    ("initials", |call| {
        call.map_text(|text| {
            text.split_whitespace().filter_map(|word| word.chars().next()).collect()
        })
    }),
    ("snakecase", |call| call.map_text(|text| joined_words(text, '_'))),
    ("kebabcase", |call| call.map_text(|text| joined_words(text, '-'))),
    ("camelcase", |call| {
        call.map_text(|text| {
            first_letters(text, is_connector, str::to_uppercase).replace(is_connector, "")
        })
    }),
    ("plural", |call| Ok(call.get(usize::from(call.integer(2)? != 1))?.clone())),
    ("abbrev", |call| Ok(abbreviated(&call.text(1)?, 0, call.count(0)?).into())),
    ("abbrevboth", |call| Ok(abbreviated(&call.text(2)?, call.count(0)?, call.count(1)?).into())),
    ("wrap", |call| wrap(call, "\n", 1, false)),
    ("wrapWith", |call| wrap(call, &call.text(1)?, 2, true)),
];

/// For a change that works on any part alone, and so passes over the unknown ones.
fn rewrite(call: &Call, change: fn(&str) -> String) -> Outcome {
    let value = call.get(0)?;
    if value.is_unknown() || !value.has_unknown_text() {
        return call.map_text(change);
    }
    Ok(Value::from(call.traced(0)?.rewritten(|part| change(part).into())))
}

fn swap_case(text: &str) -> String {
    let swap = |letter: char| {
        if letter.is_lowercase() {
            letter.to_uppercase().to_string()
        } else {
            letter.to_lowercase().to_string()
        }
    };
    text.chars().map(swap).collect()
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

fn is_connector(character: char) -> bool {
    matches!(character, '_' | '-') || character.is_whitespace()
}

fn first_letters(text: &str, ends_word: fn(char) -> bool, change: fn(&str) -> String) -> String {
    let changed = |word: &str| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        change(first) + rest
    };
    text.split_inclusive(ends_word).map(changed).collect()
}

/// A word starts at a capital after a small letter, and at the last capital before one:
/// `HTTP|Server`.
fn joined_words(text: &str, connector: char) -> String {
    let characters: Vec<char> = text.chars().collect();
    let mut joined = String::new();
    for (index, character) in characters.iter().copied().enumerate() {
        let before = index
            .checked_sub(1)
            .map(|before| characters[before])
            .filter(|before| before.is_alphanumeric());
        let precedes_small = characters.get(index + 1).is_some_and(|after| after.is_lowercase());
        let follows_word = before.is_some_and(|before| !before.is_uppercase() || precedes_small);
        let opens_suffix =
            character.is_ascii_digit() && precedes_small && before.is_some_and(char::is_alphabetic);
        if (character.is_uppercase() && follows_word) || opens_suffix {
            joined.push(connector);
        }
        joined.extend(if is_connector(character) { connector } else { character }.to_lowercase());
    }

    joined
}

/// At most `width` bytes that show the text at `offset`, with dots for what is left out.
fn abbreviated(text: &str, offset: usize, width: usize) -> String {
    if text.len() <= width || width < 4 || (offset > 0 && width < 7) {
        return text.to_owned();
    }
    let start = text.floor_char_boundary(offset.min(text.len() - (width - 3)));
    if start <= 4 {
        format!("{}...", &text[..text.floor_char_boundary(width - 3)])
    } else {
        format!("...{}", abbreviated(&text[start..], 0, width - 3))
    }
}

/// Breaks at the last space that fits. Only `wrapWith` also breaks a word that is too long.
fn wrap(call: &Call, line_end: &str, index: usize, breaks_words: bool) -> Outcome {
    let (width, text) = (call.count(0)?.max(1), call.text(index)?);
    let mut wrapped = String::new();
    let mut rest = text.trim_start_matches(' ');
    while rest.len() > width {
        let fitting = rest[..rest.ceil_char_boundary(width + 1)].rfind(' ');
        let forced = || {
            if breaks_words { Some(rest.ceil_char_boundary(width)) } else { rest.find(' ') }
        };
        let Some(end) = fitting.or_else(forced) else {
            break;
        };
        call.meter.spend_text(16 + line_end.len())?;
        wrapped.extend([&rest[..end], line_end]);
        rest = rest[end..].trim_start_matches(' ');
    }

    Ok((wrapped + rest).into())
}
