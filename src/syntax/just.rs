//! Where a justfile's variables and recipes are, with nothing evaluated yet.

use std::collections::HashMap;
use std::ops::Range;

use super::logical_lines;
use crate::repo::Source;

const KEYWORDS: [&str; 7] = ["set", "alias", "import", "import?", "mod", "mod?", "unexport"];

/// A recipe as written: where its header starts, and its lines.
pub struct Block<'a> {
    pub source: &'a Source,
    pub header: usize,
    pub lines: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Outline<'a> {
    /// Where each variable's expression starts.
    pub variables: HashMap<&'a str, (&'a Source, usize)>,
    /// Each variable in order, and whether it is marked `export`.
    pub exported: Vec<(&'a str, bool)>,
    pub exports_all: bool,
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Outline<'a> {
    pub fn add(&mut self, source: &'a Source) {
        let mut is_in_recipe = false;
        for range in logical_lines(&source.text, '\\') {
            let line = &source.text[range.clone()];
            if line.starts_with([' ', '\t']) || line.is_empty() {
                if is_in_recipe && let Some(block) = self.blocks.last_mut() {
                    block.lines.push(range);
                }
                continue;
            }
            let words: Vec<&str> = line.split_whitespace().take(2).collect();
            self.exports_all |= words == ["set", "export"];
            let is_setting = line.starts_with(['#', '['])
                || (words.len() > 1
                    && KEYWORDS.contains(&words[0])
                    && !line.trim_end().ends_with(':'));
            let assigned = line
                .split_once(":=")
                .map(|(head, _)| head)
                .filter(|head| !head.contains([':', '=']));
            is_in_recipe = !is_setting && assigned.is_none() && line.contains(':');
            if !is_setting
                && let Some(head) = assigned
                && let Some(name) = head.split_whitespace().last()
            {
                self.variables.insert(name, (source, range.start + head.len() + 2));
                self.exported.push((name, words.first() == Some(&"export")));
            } else if is_in_recipe {
                self.blocks.push(Block { source, header: range.start, lines: Vec::new() });
            }
        }
    }
}
