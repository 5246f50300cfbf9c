//! Conditions that quote the source of a test.

use crate::knowledge::secret_shapes::without_literals;
use crate::model::{Condition, Origin};

/// A longer test is cut short.
const MAX_QUOTED_BYTES: usize = 80;

/// A condition such as "`[ -n "$X" ]` holds", with the test on one line.
pub fn condition(test: &str, outcome: &str, origin: &Origin) -> Condition {
    let head = &test[..test.floor_char_boundary(4 * MAX_QUOTED_BYTES)];
    let words: Vec<&str> = head.split_whitespace().filter(|word| *word != "\\").collect();
    let line = without_literals(&words.join(" "));
    let line = line.trim_end_matches(';');

    let end = line.floor_char_boundary(MAX_QUOTED_BYTES);
    let ellipsis = if end < line.len() { "…" } else { "" };
    Condition { span: origin.span, text: format!("`{}{ellipsis}` {outcome}", &line[..end]) }
}
