//! The globs with which the config picks containers and files.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::{Workload, path};

/// A glob over a name, in which `*` matches any characters.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct NamePattern {
    written: String,
    matcher: Matcher,
}

/// A glob over paths from the repository root, as in .gitignore.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct PathPattern {
    written: String,
    matcher: Matcher,
}

/// A glob that is compiled only when it must be. A large config is nearly all literal names.
#[derive(Clone, Debug)]
struct Matcher {
    glob: Glob,
    compiled: OnceLock<GlobMatcher>,
}

impl Matcher {
    fn new(glob: Glob) -> Self {
        Self { glob, compiled: OnceLock::new() }
    }

    fn text(&self) -> &str {
        self.glob.glob()
    }

    fn literal(&self) -> Option<&str> {
        Some(self.text()).filter(|text| is_literal(text))
    }

    fn is_match(&self, text: &str) -> bool {
        match self.literal() {
            Some(literal) => literal == text,
            None => self.compiled.get_or_init(|| self.glob.compile_matcher()).is_match(text),
        }
    }
}

/// As in .gitignore, `*` stays inside one folder and a pattern without `/` matches at any depth.
pub fn path_glob(pattern: &str) -> Result<Glob, String> {
    let trimmed = pattern.trim_end_matches('/');
    let anchored = if trimmed.contains('/') {
        trimmed.trim_start_matches("./").trim_start_matches('/').to_owned()
    } else {
        format!("**/{trimmed}")
    };
    compile(pattern, GlobBuilder::new(&anchored).literal_separator(true))
}

fn is_literal(glob: &str) -> bool {
    !glob.contains(['*', '?', '[', '{', '\\'])
}

fn compile(written: &str, builder: &GlobBuilder) -> Result<Glob, String> {
    if written.trim().is_empty() {
        return Err("an empty glob matches nothing".to_owned());
    }
    builder.build().map_err(|error| format!("bad glob `{written}`: {}", error.kind()))
}

impl TryFrom<String> for NamePattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        Ok(Self { matcher: Matcher::new(compile(&written, &GlobBuilder::new(&written))?), written })
    }
}

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        Ok(Self { matcher: Matcher::new(path_glob(&written)?), written })
    }
}

impl NamePattern {
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// The one name that it matches, if it has no wildcard.
    pub(super) fn literal(&self) -> Option<&str> {
        self.matcher.literal()
    }

    /// A name copied from a report matches even where it holds glob characters, as `${IMAGE}` does.
    pub fn matches(&self, name: &str) -> bool {
        self.written == name || self.matcher.is_match(name)
    }

    /// Whether it surely matches all that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        self.written == other.written
            || self.written == "*"
            || (is_literal(&other.written) && self.matches(&other.written))
    }

    /// By its name, or by its id if the pattern has a `#`.
    pub fn picks(&self, workload: &Workload) -> bool {
        self.matches(&workload.name)
            || (self.written.contains('#')
                && (self.matches(&workload.base_id()) || self.matches(&workload.id())))
    }
}

impl PathPattern {
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// The one file or folder that it names, if it starts from the root and has no wildcard.
    pub(super) fn literal(&self) -> Option<&str> {
        self.matcher.literal()
    }

    /// A folder's pattern matches everything below it.
    pub fn matches(&self, file: &str) -> bool {
        std::iter::once(file).chain(path::ancestors(file)).any(|path| self.matcher.is_match(path))
    }

    /// Whether it surely matches all that `other` does: it is the same glob, or it matches a folder
    /// above `other`'s first wildcard.
    pub fn includes(&self, other: &Self) -> bool {
        let glob = other.matcher.text();
        let start: Vec<&str> = glob.split('/').take_while(|name| is_literal(name)).collect();
        self.matcher.text().trim_end_matches("/**") == glob.trim_end_matches("/**")
            || (!start.is_empty() && self.matches(&start.join("/")))
    }

    /// By the file or chart that defines it, or by its variant's file.
    pub fn picks(&self, workload: &Workload) -> bool {
        self.matches(&workload.unit)
            || workload.variant().is_some_and(|variant| self.matches(variant))
    }
}
