//! Backslash escapes, as `printf` and `$'…'` read them.

use crate::model::Text;

/// Decodes `\n`, `\x41` and the like. Unknown escapes stay as written.
pub fn unescaped(text: &Text) -> Text {
    let mut out = text.slice(0..0);
    let mut done = 0;
    for (at, _) in text.as_str().match_indices('\\') {
        if at >= done
            && let Some((decoded, length)) = escape(&text.as_str()[at + 1..])
        {
            out.push(&text.slice(done..at));
            done = at + 1 + length;
            out.push(&Text::known(decoded, text.span_of(at..done)));
        }
    }

    out.push(&text.slice(done..text.len()));
    out
}

/// The character that the text after a backslash stands for, and the length of that text.
fn escape(text: &str) -> Option<(char, usize)> {
    let number = |start: usize, radix: u32, max_digits: usize| {
        let digits = text[start..].chars().take(max_digits);
        let end = start + digits.take_while(|digit| digit.is_digit(radix)).count();
        let code = u8::from_str_radix(&text[start..end], radix).ok()?;
        code.is_ascii().then_some((char::from(code), end))
    };

    match text.chars().next()? {
        'n' => Some(('\n', 1)),
        't' => Some(('\t', 1)),
        'e' => Some(('\x1b', 1)),
        'x' => number(1, 16, 2),
        same @ ('\\' | '\'' | '"') => Some((same, 1)),
        _ => match number(0, 8, 3)? {
            // Null-terminated items are read as lines.
            ('\0', length) => Some(('\n', length)),
            other => Some(other),
        },
    }
}
