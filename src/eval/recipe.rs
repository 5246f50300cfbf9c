//! What Make, just, Task and the Windows shells are lowered to: commands for the shell interpreter.

use super::shell::Value;
use crate::model::Text;
use crate::syntax::logical_lines;

/// A target, task, script or unit: commands that run under one name.
pub struct Recipe {
    pub name: Text,
    /// The repository path of its working folder.
    pub folder: String,
    pub environment: Vec<(String, Value)>,
    pub steps: Vec<Step>,
}

pub enum Step {
    /// Text that a shell parses.
    Script(Value),
    /// One command that is already split into words.
    Words(Value),
}

/// A script without the prefixes, such as `@`, that tell Make or just how to treat each line.
pub fn without_line_prefixes(script: &Value) -> Value {
    script.clone().combined().map(|words| {
        let mut out = Value::default();
        for word in &words {
            let text = word.as_str();
            for line in logical_lines(text, '\\') {
                let command = text[line.clone()].trim_start_matches(['@', '-', '+', ' ', '\t']);
                let end = text[line.end..].find('\n').map_or(line.end, |at| line.end + at + 1);
                out.push(&Value::from(&word.slice(line.end - command.len()..end)));
            }
        }
        out
    })
}
