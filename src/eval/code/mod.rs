//! Python, JavaScript, TypeScript, Go and Rust: lowered to one form, in which values are tracked.
//!
//! A [`Program`] walks the functions that matter without running anything. Its [`Trace`] lists the
//! calls that leave the known code, and a [`Reader`] turns their arguments into trees and texts.

mod form;
mod guard;
mod heap;
mod locate;
mod lower;
mod machine;
mod mentions;
mod outline;
mod parse;
mod program;
mod reader;
mod trace;

pub use guard::Guard;
pub use heap::{Object, Slot, Value};
pub use mentions::Prose;
pub use program::Program;
pub use reader::{Item, Needs, Reader, Spelling};
pub use trace::{Call, Run, Trace};

pub use crate::knowledge::engines::LAUNCH_VERBS as VERBS;
pub use crate::knowledge::sdks::Language;

const EXTENSIONS: [(Language, &[&str]); 4] = [
    (Language::Python, &["py", "pyw"]),
    (Language::JavaScript, &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"]),
    (Language::Go, &["go"]),
    (Language::Rust, &["rs"]),
];

const INTERPRETERS: [(Language, &[&str]); 2] =
    [(Language::Python, &["python", "uv"]), (Language::JavaScript, &["node", "bun", "deno", "zx"])];

impl Language {
    /// Whether a command is an object that functions pass around and add to.
    fn has_builders(self) -> bool {
        matches!(self, Self::Go | Self::Rust)
    }

    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        let has_extension =
            |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(extension));
        EXTENSIONS.iter().find(|(_, known)| has_extension(known)).map(|(language, _)| *language)
    }

    /// By the interpreter that a script's `#!` line names.
    pub fn of_script(text: &str) -> Option<Self> {
        let words = text.strip_prefix("#!")?.lines().next()?.split([' ', '/']);
        let mut programs =
            words.map(|word| word.trim_end_matches(|letter: char| !letter.is_alphabetic()));
        let (language, _) = programs
            .find_map(|name| INTERPRETERS.iter().find(|(_, known)| known.contains(&name)))?;
        Some(*language)
    }
}

/// The last name of a path such as `os.path.join`, `path/filepath` or `std::env`, and the rest.
fn split_last_name(path: &str) -> (&str, &str) {
    let (rest, name) = path.rsplit_once(['.', '/', ':']).unwrap_or(("", path));
    (rest.trim_end_matches(':'), name)
}
