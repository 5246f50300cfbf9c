//! Shell patterns, as far as `*` and `?` go.

/// Longer texts are left undecided, which keeps matching quick.
const MAX_LENGTH: usize = 300;

/// Whether all of `text` matches, or nothing if the pattern has classes or groups.
pub fn matches(pattern: &str, text: &str) -> Option<bool> {
    if pattern.contains(['[', '(', '\\', '"', '\'']) || pattern.len().max(text.len()) > MAX_LENGTH {
        return None;
    }
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut next, mut at, mut retry) = (0, 0, None);
    while at < text.len() {
        match (pattern.get(next), retry) {
            (Some(b'*'), _) => (next, retry) = (next + 1, Some((next + 1, at))),
            (Some(byte), _) if *byte == text[at] || *byte == b'?' => {
                (next, at) = (next + 1, at + 1)
            }
            (_, Some((after_star, tried))) => {
                (next, at, retry) = (after_star, tried + 1, Some((after_star, tried + 1)))
            }
            (_, None) => return Some(false),
        }
    }
    Some(pattern[next..].iter().all(|byte| *byte == b'*'))
}

/// What is left of `text` after `${text#pattern}` or one of its three relatives.
pub fn strip(
    pattern: &str,
    text: &str,
    from_end: bool,
    longest: bool,
) -> Option<std::ops::Range<usize>> {
    matches(pattern, text)?;
    let mut cuts: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    if from_end != longest {
        cuts.reverse();
    }
    let removed = |cut: usize| if from_end { &text[cut..] } else { &text[..cut] };
    let cut = cuts.into_iter().find(|cut| matches(pattern, removed(*cut)) == Some(true));
    Some(cut.map_or(0..text.len(), |cut| if from_end { 0..cut } else { cut..text.len() }))
}
