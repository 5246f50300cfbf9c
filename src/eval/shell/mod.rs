//! Shell scripts, followed without running anything. A [`Host`] is shown each command with its
//! words expanded, and gives them their meaning.

mod ast;
mod builtins;
mod command;
mod control;
mod decide;
mod evaluator;
mod expand;
mod field;
mod narrow;
mod output;
mod parameter;
mod parse;
mod pattern;
mod place;
mod read;
mod state;
mod value;

pub use evaluator::Shell;
pub use field::Field;
pub use output::unescaped;
pub use parse::{logical_lines, with_line_feeds};
pub use place::{repository_path, resolve};
pub use value::Value;

use crate::model::{Condition, Origin, Span, Text};

/// What lies outside the shell: programs and files.
pub trait Host {
    /// Sees one reading of a command that is neither a builtin nor a function.
    fn run(&mut self, call: &Call) -> Option<Child>;
    /// The text of a file that is sourced, by repository path.
    fn source(&mut self, path: &str) -> Option<Text>;
    /// The names of the files in a folder of the repository.
    fn list(&mut self, folder: &str) -> Vec<String>;
    /// Sees a file that the script has written, and gives the commands in it, if any.
    fn written(&mut self, name: &str, content: &Field) -> Option<Field>;
    /// A syntax error, because of which the `affected` text may have been misread. In text that
    /// `is_built` at run time, the error may come from a mix of branches that never occurs.
    fn malformed(&mut self, span: Span, cause: String, affected: &str, is_built: bool);
    /// The work that launches have cost it so far, in steps.
    fn launch_steps(&self) -> usize;
    /// Some readings of a script were dropped. `cause` names the limit.
    fn partly_read(&mut self, span: Span, cause: String);
    /// Evaluation stopped short. `cause` names the limit.
    fn refused(&mut self, span: Span, cause: String);
}

/// A command, with one alternative taken wherever branches disagree.
pub struct Call<'a> {
    pub words: &'a [Field],
    /// Its standard input, where that is a heredoc or a pipe.
    pub input: Option<&'a Field>,
    /// The same for all readings of one command.
    pub serial: usize,
    /// The repository path of the working folder.
    pub folder: &'a str,
    /// The functions that are running, outermost first.
    pub functions: &'a [Frame],
    pub conditions: &'a [Condition],
    /// The limit that a word ran into, if one is incomplete.
    pub limit: Option<String>,
    state: &'a state::State,
}

/// A function that is running.
pub struct Frame {
    pub name: Text,
    pub called_at: Option<Span>,
}

/// A script that a command hands to another shell, as `sh -c` and `ssh` do.
pub struct Child {
    pub script: Field,
    /// From `$1` on.
    pub arguments: Vec<Field>,
    pub input: Option<Field>,
    pub inherits_variables: bool,
}

impl Call<'_> {
    /// Each reading of the variables whose names start with `prefix`, in the order of their names.
    pub fn variables(&self, prefix: &str) -> Vec<(String, Field)> {
        let mut found = Vec::new();
        for (name, value) in
            self.state.named().into_iter().filter(|(name, _)| name.starts_with(prefix))
        {
            found.extend(value.rendered(self.folder).texts().map(|text| (name.to_string(), text)));
        }
        found.sort_by(|a, b| a.0.cmp(&b.0));
        found
    }

    /// What the script has written to the file that `name` names, in each reading.
    pub fn written_to(&self, name: &str) -> Vec<Field> {
        let content = self.state.get(&state::file_key(name));
        content.map(|content| content.rendered(self.folder).texts().collect()).unwrap_or_default()
    }
}

/// A condition from a piece of source, as in "`[ -n "$X" ]` holds".
pub fn condition(written: &str, outcome: &str, origin: &Origin) -> Condition {
    const LONGEST: usize = 80;
    let head = &written[..written.floor_char_boundary(4 * LONGEST)];
    let line = head.split_whitespace().filter(|word| *word != "\\").collect::<Vec<_>>().join(" ");
    let line = line.trim_end_matches(';');
    let end = line.floor_char_boundary(LONGEST);
    let more = if end < line.len() { "…" } else { "" };
    Condition { span: origin.span, text: format!("`{}{more}` {outcome}", &line[..end]) }
}
