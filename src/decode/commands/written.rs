//! Files that a script writes for something else to run, as installers do.

use std::collections::HashSet;

use super::script::is_script;
use crate::decode::{Context, Embedded};
use crate::eval::shell::Field;
use crate::model::{Span, Workload, Written, path};
use crate::syntax::logical_lines;

/// The commands in a file of this name, if it is a script or a systemd unit that may launch.
pub fn commands(name: &str, content: &Field) -> Option<Field> {
    let text = content.as_str();
    if !super::mentions_launch(text) {
        return None;
    }
    if path::extension(name) != "service" {
        return is_script(name, text).then(|| content.clone());
    }
    let command = |line: std::ops::Range<usize>| {
        let (_, value) = text[line.clone()]
            .split_once('=')
            .filter(|(key, _)| key.trim_start().starts_with("Exec"))?;
        Some(content.slice(line.end - value.trim_start_matches(['-', '+', '!']).len()..line.end))
    };
    Field::lines(logical_lines(text, '\\').filter_map(command).collect::<Vec<_>>().iter())
}

/// Whether a command reads a file from its standard input, as `-f -` says.
pub fn takes_document(words: &[Field]) -> bool {
    let names_input = |word: &Field| {
        let value = word.as_str().rsplit('=').next().unwrap_or_default();
        matches!(value, "-" | "-f-" | "/dev/stdin")
    };
    let is_rehearsal = |word: &Field| word.as_str().starts_with("--dry-run");
    let removes = |word: &Field| matches!(word.as_str(), "delete" | "down");
    words.iter().any(names_input) && !words.iter().any(|word| is_rehearsal(word) || removes(word))
}

/// Every variant of the text that a script writes or pipes, each with its file's name, if any.
#[derive(Default)]
pub struct Documents {
    variants: Vec<(String, Field)>,
    seen: HashSet<(Span, String)>,
}

impl Documents {
    pub fn add(&mut self, name: &str, content: Field) {
        let text = content.as_str();
        if text.contains(':') && self.seen.insert((content.origin_of(0..1).span, text.to_owned())) {
            self.variants.push((name.to_owned(), content));
        }
    }

    /// Adds their containers, except those that a command of the script has `launched` already.
    pub fn read(self, context: &mut Context, launched: &[Workload]) {
        let start = context.found.workloads.len();

        for (name, text) in &self.variants {
            context.read_embedded(Embedded::Document { name, text });
        }

        let known: HashSet<Span> = launched.iter().map(|workload| workload.origin.span).collect();
        let mut added = context.found.workloads.split_off(start);
        added.retain(|workload| !known.contains(&workload.origin.span));
        context.found.workloads.extend(crate::decode::merged_variants(added));
    }
}
