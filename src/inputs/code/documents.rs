//! Compose files, manifests and scripts that code keeps in strings.

use indexmap::IndexMap;

use super::commands;
use super::launch::{Launch, Launches};
use super::spelling::EngineOptions;
use crate::eval::code::{Guard, Reader, Run, Slot, Trace, Value};
use crate::model::{Span, Text};

/// How the first line of a document starts.
const FIRST_KEYS: [&str; 5] = ["services:", "version:", "name:", "apiVersion:", "kind:"];

pub fn find(trace: &Trace, launches: &mut Launches) {
    // A string that is built up exists in many stages. They all start at one place.
    let mut fullest: IndexMap<Span, (&Run, Value, &Text)> = IndexMap::new();
    for run in &trace.runs {
        for (value, text) in
            trace.strings(run).filter(|(_, text)| is_script(text) || is_document(text))
        {
            let start = text.as_str().len() - text.as_str().trim_start().len();
            let start = text.span_of(start..start + 1);
            if !launches.is_own(start, &[]) {
                continue;
            }

            let fullness = |text: &Text| (text.parts().count(), text.len());
            let known = fullest.entry(start).or_insert((run, value, text));
            if fullness(text) > fullness(known.2) {
                *known = (run, value, text);
            }
        }
    }

    for (run, value, text) in fullest.into_values() {
        // The reader only notes what would make the unknown parts known.
        let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
        reader.nodes(&Slot::new(value, text.origin.span));

        if !is_script(text) {
            launches.add(run, reader, Launch::Document(commands::with_local_unknowns(text)));
        } else if let Some(script) = commands::script(text) {
            launches.add_indirect(run, reader, script);
        }
    }
}

fn is_script(text: &Text) -> bool {
    let text = text.as_str().trim_start();
    text.starts_with("#!") && text.lines().next().is_some_and(|line| line.contains("sh"))
}

/// Text that only quotes a document, as help and prompts do, starts with something else.
fn is_document(text: &Text) -> bool {
    let text = text.as_str();
    if !text.contains('\n') || !(text.contains("services:") || text.contains("containers:")) {
        return false;
    }

    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
    first.is_some_and(|line| FIRST_KEYS.iter().any(|key| line.starts_with(key)))
}
