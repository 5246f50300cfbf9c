//! Python, JavaScript, TypeScript, Go and Rust: parsed with tree-sitter and lowered to one IR.

pub mod effects;
pub mod ir;
mod lower;
mod outline;
pub mod parse;

use crate::knowledge::sdks::Language;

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
    pub fn has_builders(self) -> bool {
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
