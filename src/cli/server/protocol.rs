//! The few types of the Language Server Protocol that are needed, and conversions to them.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::repo::Source;

const ENCODED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

/// Both count from 0, and `character` counts UTF-16 code units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// The parameters of every `textDocument/` method that is handled. Each has only some of them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentParams {
    pub text_document: TextDocument,
    #[serde(default)]
    pub content_changes: Vec<ContentChange>,
    pub position: Option<Position>,
    pub range: Option<Range>,
    #[serde(default)]
    pub context: ActionContext,
}

#[derive(Deserialize)]
pub struct TextDocument {
    pub uri: String,
    pub version: Option<i64>,
    pub text: Option<String>,
}

/// The server asks for whole texts, so a change with a range is the client's mistake.
#[derive(Deserialize)]
pub struct ContentChange {
    pub text: String,
    pub range: Option<Range>,
}

#[derive(Default, Deserialize)]
pub struct ActionContext {
    /// The kinds of action that the client wants, if it does not want all.
    pub only: Option<Vec<String>>,
}

impl Position {
    pub fn of(source: &Source, offset: usize) -> Self {
        let offset = source.text.floor_char_boundary(offset);
        let line = source.line_of(offset);
        let start = source.line_range(line).map_or(offset, |line| line.start);
        Self { line: line - 1, character: source.text[start..offset].encode_utf16().count() }
    }
}

impl Range {
    pub fn of(source: &Source, bytes: std::ops::Range<usize>) -> Self {
        Self { start: Position::of(source, bytes.start), end: Position::of(source, bytes.end) }
    }

    pub fn at(position: Position) -> Self {
        Self { start: position, end: position }
    }

    /// Whether the two overlap or adjoin.
    pub fn touches(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    pub fn shares_line_with(self, other: Self) -> bool {
        self.start.line <= other.end.line && other.start.line <= self.end.line
    }
}

/// The canonical path of a local `file:` URI. The file need not exist, and may itself be a link.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let encoded = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let decoded = percent_decode_str(encoded).decode_utf8().ok()?;
    let path = Path::new(if cfg!(windows) { decoded.trim_start_matches('/') } else { &decoded });
    if !path.is_absolute() {
        return None;
    }

    let mut folders = path.ancestors().filter(|place| place.is_dir());
    let folder = folders.next()?;
    let below = path.strip_prefix(folder).ok()?;
    Some(folder.canonicalize().ok()?.components().chain(below.components()).collect())
}

pub fn uri_of(path: &Path) -> String {
    let mut path = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        path = format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"));
    }
    format!("file://{}", utf8_percent_encode(&path, ENCODED_IN_URIS))
}
