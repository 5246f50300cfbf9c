//! Where a justfile's variables and recipes are, with nothing evaluated yet.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::decode::{Context, commands};
use crate::eval::shell::logical_lines;
use crate::model::path;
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

/// The file, then all that it imports. What an import that is not there would have set stays unknown.
pub fn with_imports(context: &mut Context, file: &str) -> Vec<Arc<Source>> {
    let mut sources: Vec<_> = context
        .open_if(file, |text| commands::may_launch(text) || text.contains("import"))
        .into_iter()
        .collect();
    let mut next = 0;
    while let Some(source) = sources.get(next).cloned() {
        next += 1;
        let lines = source.text.lines().filter(|line| line.starts_with("import"));
        for name in lines.filter_map(|line| line.split(['"', '\'']).nth(1)) {
            let imported = path::join(path::parent(&source.path), name);
            if context.repo.is_file(&imported) && sources.iter().all(|read| read.path != imported) {
                context.absorb(&imported);
                sources.extend(context.open(&imported));
            }
        }
    }
    sources
}

impl<'a> Outline<'a> {
    pub fn add(&mut self, source: &'a Source) {
        let mut is_in_recipe = false;
        for range in logical_lines(&source.text, '\\') {
            let line = &source.text[range.clone()];
            if line.starts_with([' ', '\t']) || line.is_empty() {
                if let Some(block) = self.blocks.last_mut().filter(|_| is_in_recipe) {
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
            if let Some((head, name)) = assigned
                .filter(|_| !is_setting)
                .and_then(|head| Some((head, head.split_whitespace().last()?)))
            {
                self.variables.insert(name, (source, range.start + head.len() + 2));
                self.exported.push((name, words.first() == Some(&"export")));
            } else if is_in_recipe {
                self.blocks.push(Block { source, header: range.start, lines: Vec::new() });
            }
        }
    }
}
