//! Keeps an edit from changing the line ends at the end of a `|` or `>` string before it.

use std::collections::HashMap;

use super::{Edit, Planned, UNFAMILIAR};
use crate::repo::Source;
use crate::syntax::Node;

/// For each block scalar, by the offset at which its last word ends: whether it keeps trailing
/// blank lines (`|+`). Those that strip every line end (`|-`) are safe from edits and left out.
#[derive(Default)]
pub struct BlockScalars(HashMap<usize, bool>);

impl BlockScalars {
    pub fn collect(&mut self, text: &str, node: &Node) {
        node.children().for_each(|child| self.collect(text, child));
        let Some(range) = node.text().map(|scalar| scalar.origin.span.range()) else {
            return;
        };
        let Some(written) = text.get(range.clone()) else {
            return;
        };

        let header = written.split_whitespace().next().unwrap_or_default();
        if header.starts_with(['|', '>']) && !header.contains('-') {
            self.0.insert(range.start + written.trim_end().len(), header.contains('+'));
        }
    }

    /// Moves an edit so that the scalar before it keeps its value. Blank lines belong to a `|+`
    /// scalar, so an insertion goes below them, and a deletion takes those that follow it.
    pub fn protect(&self, source: &Source, mut edit: Edit) -> Planned<Edit> {
        let text = &source.text;
        let Some(keeps_blanks) = self.0.get(&text[..edit.range.start].trim_end().len()) else {
            return Ok(edit);
        };

        // With no line end after it, the string would gain one.
        if edit.range.start == text.len() {
            return Err(UNFAMILIAR);
        }

        if *keeps_blanks && text[edit.range.start..].starts_with(['\n', '\r']) {
            let below =
                (source.line_of(edit.range.end) + 1..).map_while(|line| source.line_range(line));
            let blanks = below
                .take_while(|line| line.end < text.len() && text[line.clone()].trim().is_empty());
            let end = blanks.last().map_or(edit.range.end, |line| line.end);
            edit.range = if edit.range.is_empty() { end..end } else { edit.range.start..end };
        }
        Ok(edit)
    }
}
