//! Batch files, whose variables are filled in before a line is split into commands and words.

use super::Script;
use crate::eval::shell::{Field, Value, repository_path};
use crate::model::{Text, Unknown, Written};
use crate::syntax::{condition, logical_lines};

pub fn read(script: &mut Script, text: &Text) {
    for range in logical_lines(&text.parseable(), '^') {
        let line = text.text_of(range);
        let start = line.as_str().trim_start_matches(['@', ' ', '\t']);
        if start.starts_with(':') || first_word(start) == "rem" {
            continue;
        }
        let depth = script.blocks.len();
        let mut opened = 0;
        for command in commands(&line) {
            statement(script, command, &mut opened);
        }
        // A condition without a bracket reaches to the end of its line.
        script.blocks.truncate(depth.saturating_add_signed(opened));
    }
}

fn first_word(text: &str) -> String {
    text.split([' ', '\t', '(', '.']).next().unwrap_or_default().to_ascii_lowercase()
}

/// Splits at `&` and `|` outside quotes.
fn commands(line: &Text) -> Vec<Text> {
    let mut commands = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    let masked = line.parseable();
    for (at, byte) in masked.bytes().enumerate() {
        is_quoted ^= byte == b'"';
        if !is_quoted && matches!(byte, b'&' | b'|') && !masked[..at].ends_with(['^', '>']) {
            commands.push(line.text_of(start..at));
            start = at + 1;
        }
    }

    commands.push(line.text_of(start..line.len()));
    commands
}

/// `opened` counts the brackets that the line has opened, less those that it has closed.
fn statement(script: &mut Script, mut text: Text, opened: &mut isize) {
    for _ in 0..MAX_PREFIXES {
        let raw = text.as_str().trim_start_matches(['@', ' ', '\t']);
        let keyword = first_word(raw);
        let head = match keyword.as_str() {
            "if" | "else" | "for" => header_length(raw, &keyword),
            "call" | "start" => keyword.len(),
            _ if raw.starts_with([')', '(']) => 1,
            _ => break,
        };
        let (start, header) = (text.len() - raw.len(), raw[..head].trim_end());
        if header == ")" {
            script.blocks.pop();
            *opened -= 1;
        } else if header == "(" {
            *opened += 1;
        } else if !matches!(keyword.as_str(), "call" | "start") {
            // `for /f … in ('COMMAND')` runs the command.
            if let Some((open, close)) =
                header.find("('").zip(header.rfind("')")).filter(|(open, close)| open + 2 < *close)
            {
                run(script, &text.text_of(start + open + 2..start + close));
            }
            let outcome = if keyword == "if" { "holds" } else { "is reached" };
            script.blocks.push(Some(condition(
                header,
                outcome,
                &text.origin_of(start..start + head),
            )));
        }
        text = text.text_of(start + head..text.len());
    }

    let raw = text.as_str().trim_start_matches(['@', ' ', '\t']);
    let start = text.len() - raw.len();
    let closes = *opened > 0 && raw.trim_end().ends_with(')');
    let command = text.text_of(start..start + raw.trim_end().len() - usize::from(closes));
    *opened -= isize::from(closes);
    if first_word(raw) == "set" {
        set(script, &command);
    } else if !raw.is_empty() {
        run(script, &command);
    }
}

fn run(script: &mut Script, command: &Text) {
    let words =
        expanded(script, command, "").map(|line| line.first().map(words).unwrap_or_default());
    script.run(words);
}

/// `if`, `else`, `call` and brackets before one command.
const MAX_PREFIXES: usize = 16;

/// How much of `text` belongs to its `if`, `else` or `for`.
fn header_length(text: &str, keyword: &str) -> usize {
    let lower = text.to_ascii_lowercase();
    if keyword != "if" {
        return if keyword == "for" {
            lower.find(" do").map_or(text.len(), |at| at + 3)
        } else {
            keyword.len()
        };
    }

    let mut is_quoted = false;
    let mut tokens = lower.split_inclusive(|letter: char| {
        is_quoted ^= letter == '"';
        letter == ' ' && !is_quoted
    });

    let mut length = 0;
    let mut next = || {
        let token = tokens
            .by_ref()
            .inspect(|token| length += token.len())
            .find(|token| !token.trim().is_empty());
        token.unwrap_or_default().trim()
    };

    let left = std::iter::repeat_with(&mut next)
        .find(|token| !["if", "not", "/i"].contains(token))
        .unwrap_or_default();
    let more = match left {
        "defined" | "exist" | "errorlevel" => 1,
        _ if left.contains("==") => usize::from(left.ends_with("==")),
        _ => 2,
    };

    for _ in 0..more {
        next();
    }

    length
}

/// `set NAME=value` or `set "NAME=value"`
fn set(script: &mut Script, command: &Text) {
    let mut assignment = command.slice(3..command.len()).trim();
    if let Some(inside) = assignment.strip_prefix("\"") {
        assignment = inside.slice(0..inside.as_str().rfind('"').unwrap_or(inside.len()));
    }

    let Some((name, value)) = assignment.split_once('=') else {
        return;
    };

    match name.as_str().split_once(' ') {
        // `set /a` computes the value, and `set /p` asks for it.
        Some((switch, name)) if switch.starts_with('/') => {
            let written = Text::known(format!("%{name}%"), command.origin.clone());
            script.assign(name, Value::unknown(&written, Unknown::Computed));
        }
        _ => {
            let value = expanded(script, &value, name.as_str());
            script.assign(name.as_str(), value);
        }
    }
}

/// With variables and arguments filled in. `target` is the variable being set, if any.
fn expanded(script: &mut Script, text: &Text, target: &str) -> Value {
    let raw = text.as_str();
    let (mut value, mut done, mut from) = (Value::default(), 0, 0);
    while let Some(start) = raw[from..].find(['%', '!']).map(|at| from + at) {
        let (mark, rest) = (&raw[start..=start], &raw[start + 1..]);
        let modifiers = rest
            .strip_prefix('~')
            .map_or(0, |after| 1 + after.bytes().take_while(u8::is_ascii_alphabetic).count());
        let is_argument = mark == "%"
            && rest[modifiers..].starts_with(|next: char| next.is_ascii_digit() || next == '*');
        let name = rest
            .find(|letter: char| letter.is_whitespace() || matches!(letter, '%' | '!'))
            .filter(|end| *end > 0 && rest[*end..].starts_with(mark));
        from = start + 1;
        let Some(length) =
            (if is_argument { Some(modifiers + 1) } else { name.map(|end| end + 1) })
        else {
            continue;
        };
        let (written, name) = (text.text_of(start..from + length), &rest[..length - 1]);
        value.push(&text.text_of(done..start).into());
        value.push(&match written.as_str().to_ascii_lowercase().as_str() {
            "%~dp0" => {
                let mut folder = repository_path(script.own_folder, &written.origin);
                folder.push(&Text::known("/", written.origin.clone()).into());
                folder
            }
            "%cd%" | "!cd!" => repository_path(script.folder, &written.origin),
            _ if is_argument => Value::unknown(&written, Unknown::Caller),
            _ if name.eq_ignore_ascii_case(target)
                && let Some(earlier) = script.stored(name) =>
            {
                earlier.clone()
            }
            _ => script.variable(name, &written),
        });
        from += length;
        done = from;
    }

    value.push(&text.text_of(done..raw.len()).into());
    value
}

/// Splits at white space outside quotes, and drops the quotes and the carets that join lines.
fn words(line: &Field) -> Value {
    let masked = line.parseable();
    let mut words = Value::default();
    let mut word = Value::default();
    let mut from = 0;
    let mut is_quoted = false;
    for (at, byte) in masked.bytes().chain([b'\n']).enumerate() {
        let ends_word = byte.is_ascii_whitespace() && (!is_quoted || at == masked.len());
        if ends_word || byte == b'"' || (byte == b'^' && !is_quoted) {
            if from < at || is_quoted {
                let part = Value::from(&line.slice(from..at));
                word.push(&if is_quoted { part } else { part.split() });
            }
            from = at + 1;
        }
        is_quoted ^= byte == b'"';
        if ends_word {
            words.push_word(&std::mem::take(&mut word));
        }
    }

    words
}
