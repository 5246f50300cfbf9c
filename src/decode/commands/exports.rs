//! Variables that a CI step leaves for later steps, by writing `NAME=value` lines to a file.

use super::{Surroundings, export_all};
use crate::eval::shell::{Call, Child, Field, Shell, System};
use crate::model::{Span, Text, Unknown, Written};
use crate::syntax::logical_lines;

#[derive(Default)]
pub struct Exports {
    /// A name repeats where its value depends on a branch.
    pub variables: Vec<(String, Text)>,
    /// Something that was written but cannot be known, and so may have set any variable.
    pub unknown: Option<Text>,
}

/// What `script` writes to the file that `variable` names. Paths start from the folder `base`.
pub fn exports(script: &Text, surroundings: &Surroundings, variable: &str, base: &str) -> Exports {
    let mut file = File { variable, variants: Vec::new(), is_incomplete: false };
    let mut shell = Shell::new(&mut file, surroundings.folder, None, &script.origin);
    export_all(&mut shell, surroundings.variables);
    shell.run_script(&script.clone().into());
    drop(shell);

    let mut exports = Exports::default();
    for content in &file.variants {
        exports.add(&content.rendered(base));
    }
    if file.is_incomplete {
        exports.unknown =
            Some(Text::unknown(format!("${variable}"), Unknown::Computed, script.origin.clone()));
    }
    exports
}

impl Exports {
    fn add(&mut self, content: &Field) {
        let masked = content.parseable();
        let mut lines = logical_lines(&masked, '\0');
        let mut assigned: Vec<(String, Text)> = Vec::new();
        while let Some(line) = lines.next() {
            let written = &masked[line.clone()];
            let Some(end) = written.find(['=', '<']) else {
                let text = content.text_of(line);
                if !text.is_known() {
                    self.unknown = Some(text);
                }
                continue;
            };

            // `NAME<<END` takes the lines up to `END`.
            let range = match written[end..].strip_prefix("<<") {
                Some(delimiter) => {
                    let body: Vec<_> = lines
                        .by_ref()
                        .take_while(|line| &masked[line.clone()] != delimiter)
                        .collect();
                    body.first()
                        .zip(body.last())
                        .map_or(0..0, |(first, last)| first.start..last.end)
                }
                None => line.start + end + 1..line.end,
            };
            let is_inline = range.end == line.end;
            let value = content.text_of(range);
            let mut origin =
                if is_inline { content.origin_of(line.clone()) } else { value.origin.clone() };
            origin.inherit(&value.origin);

            let name = &written[..end];
            assigned.retain(|(earlier, _)| earlier != name || origin.is_conditional());
            assigned.push((name.to_owned(), value.with_origin(origin)));
        }

        for (name, value) in assigned {
            let is_same = |(other, known): &(String, Text)| {
                *other == name && known.as_str() == value.as_str()
            };
            if !self.variables.iter().any(is_same) {
                self.variables.push((name, value));
            }
        }
    }
}

/// A system that only keeps what is written to one file. The script's problems are reported when
/// it is read for its launches.
struct File<'a> {
    variable: &'a str,
    variants: Vec<Field>,
    is_incomplete: bool,
}

impl System for File<'_> {
    fn written(&mut self, name: &str, content: &Field) -> Option<Field> {
        if name.trim_matches(['$', '{', '}']) == self.variable {
            self.variants.push(content.clone());
        }
        None
    }

    fn run(&mut self, _: &Call) -> Option<Child> {
        None
    }

    fn source(&mut self, _: &str) -> Option<Text> {
        None
    }

    fn list(&mut self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn steps(&self) -> usize {
        0
    }

    fn malformed(&mut self, _: Span, _: String, _: &str, _: bool) {}

    fn truncated(&mut self, _: Span, _: String) {}

    fn over_limit(&mut self, _: Span, _: String) {
        self.is_incomplete = true;
    }
}
