//! Absolute paths inside the repository, whose own place on the disk is not known.
//!
//! A private-use character stands for the root until a command runs, so that a path kept in a
//! variable still means the same after a `cd`.

use super::{Field, Value};
use crate::model::{Origin, Text, path};

const ROOT: char = '\u{e000}';

/// The absolute path of a repository path, as `$PWD` gives it.
pub fn repository_path(path: &str, origin: &Origin) -> Value {
    let separator = if path.is_empty() { "" } else { "/" };
    let written =
        if path.starts_with('/') { path.to_owned() } else { format!("{ROOT}{separator}{path}") };
    Value::from(Text::known(written, origin.clone())).uncertain()
}

/// The repository path that `written` leads to from `folder`, unless it starts elsewhere.
pub fn resolve(written: &str, folder: &str) -> Option<String> {
    match written.strip_prefix(ROOT) {
        Some(rest) => Some(path::join("", rest.trim_start_matches('/'))),
        None => (!written.starts_with(['/', '~'])).then(|| path::join(folder, written)),
    }
}

/// `name` as an absolute path, which it may be already.
pub(super) fn absolute(name: &Field, folder: &Value) -> Value {
    let text = name.to_text();
    if text.known_prefix().is_empty() || is_absolute(text.as_str()) {
        return normalised(name);
    }
    let mut joined = folder.clone();
    joined.push(&Text::known("/", name.span()).into());
    joined.push(&name.into());
    joined.map(|words| words.first().map(normalised).unwrap_or_default())
}

/// The folder that holds `name`, as `dirname` prints it.
pub(super) fn parent(name: &Field) -> Option<Value> {
    let text = name.to_text();
    let last = text.split('/').into_iter().rfind(|part| !part.is_empty())?;
    let start = text.as_str().trim_end_matches('/').len() - last.len();
    match start {
        _ if last.as_str() == ".." || last.as_str().starts_with([ROOT, '~']) => {
            let mut above = Value::from(name);
            above.push(&Text::known("/..", name.span()).into());
            Some(above)
        }
        0 => last.is_known().then(|| Text::known(".", text.origin.clone()).into()),
        _ => Some((&name.slice(0..(start - 1).max(1))).into()),
    }
}

pub(super) fn is_absolute(name: &str) -> bool {
    name.starts_with(['/', '~', ROOT])
}

/// Whether it is the root, whose name is not known.
pub(super) fn is_root(name: &str) -> bool {
    name.starts_with(ROOT)
}

fn normalised(name: &Field) -> Value {
    let inside = name.value().filter(|name| is_root(name)).and_then(|name| resolve(name, ""));
    inside.map_or_else(|| name.into(), |path| repository_path(&path, &name.to_text().origin))
}

impl Value {
    /// With the root spelt as a relative path from `folder`.
    pub(super) fn rendered(&self, folder: &str) -> Self {
        self.rebuild(&mut |fragment, out| {
            let mut rest = fragment.clone();
            while let Some(at) = rest.text.as_str().find(ROOT) {
                let depth = folder.split('/').filter(|name| !name.is_empty()).count();
                let root = if depth == 0 { ".".to_owned() } else { vec![".."; depth].join("/") };
                if at > 0 {
                    out.push_fragment(rest.slice(0..at));
                }
                out.push_fragment(rest.with_text(Text::known(root, rest.text.origin.clone())));
                rest = rest.slice(at + ROOT.len_utf8()..rest.text.len());
            }
            out.push_fragment(rest);
        })
    }
}
