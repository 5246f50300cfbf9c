//! Files that a script writes for something else to run, as installers do.

use super::script::is_script;
use crate::decode::{Context, Embedded};
use crate::eval::shell::Field;
use crate::model::{Written, path};
use crate::syntax::{logical_lines, yaml};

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

/// Adds the services of a Compose file, whose paths start from the script's folder.
pub fn add_services(context: &mut Context, content: &Field) {
    let parsed = yaml::parse(content);
    let start = content.origin_of(0..1);
    if parsed.error.is_some() {
        return context.unresolved(start, "This Compose file cannot be read until it is filled in");
    }
    let source = context.repo.source(start.span.file);
    context.read_embedded(Embedded::Compose { source: &source, documents: &parsed.documents });
}
