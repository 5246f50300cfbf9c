//! The values of simple Groovy expressions: strings, variables and their sums.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::tokens::{Kind, Token};
use crate::inputs::ci::scope::{Scope, from_environment};
use crate::model::{Text, Unknown, Written};
use crate::repo::Source;
use crate::syntax::placeholders::substitute_matches;
use crate::syntax::{Entry, Node, Value};

/// What looking at a token counts towards the pipeline's limit.
pub const TOKEN_BYTES: usize = 64;

static ESCAPE_OR_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)\\(\r\n|.)|\$\{((?:"[^"\n]*"|'[^'\n]*'|[^}])*)\}|\$((?:env\.|params\.)?[A-Za-z_][A-Za-z0-9_]*)"#)
        .expect("a valid pattern")
});

pub struct Code<'a> {
    pub source: &'a Source,
    pub tokens: &'a [Token],
    /// For each opening bracket, the token after its partner, or after itself if it has none.
    group_ends: HashMap<usize, usize>,
}

impl<'a> Code<'a> {
    pub fn new(source: &'a Source, tokens: &'a [Token]) -> Self {
        let (mut open, mut group_ends) = (Vec::new(), HashMap::new());
        for (at, token) in tokens.iter().enumerate() {
            match token.kind {
                Kind::Mark(b'(' | b'[') => open.push(at),
                Kind::Mark(b')' | b']') => {
                    group_ends.extend(open.pop().map(|start| (start, at + 1)))
                }
                _ => {}
            }
        }
        group_ends.extend(open.into_iter().map(|start| (start, start + 1)));
        Self { source, tokens, group_ends }
    }

    pub fn word(&self, at: usize) -> Option<&str> {
        self.tokens
            .get(at)
            .filter(|token| token.kind == Kind::Word)
            .map(|token| &self.source.text[token.range.clone()])
    }

    pub fn is_mark(&self, at: usize, mark: u8) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == Kind::Mark(mark))
    }

    pub fn written(&self, at: usize) -> Text {
        self.source.text_of(self.tokens.get(at).map_or(0..0, |token| token.range.clone()))
    }

    /// The expression that starts at a token, and the token after it.
    pub fn expression(&self, scope: &Scope, at: usize) -> Option<(Text, usize)> {
        let (mut sum, mut next) = self.operand(scope, at)?;
        while let Some((operand, after)) =
            self.is_mark(next, b'+').then(|| self.operand(scope, next + 1)).flatten()
        {
            sum.push(&operand);
            next = after;
        }
        Some((sum, next))
    }

    /// The arguments of the call whose name is at `at`, with or without parentheses, or the
    /// settings in its block. One that has no name is under the empty key.
    pub fn arguments(&self, scope: &Scope, at: usize) -> Node {
        let is_block = self.is_mark(at + 1, b'{');
        let mut next = at + 1 + usize::from(is_block || self.is_mark(at + 1, b'('));
        let mut entries = Vec::new();
        while scope.spend(TOKEN_BYTES) {
            let is_named = self.word(next).is_some() && (is_block || self.is_mark(next + 1, b':'));
            let key = if is_named { self.written(next) } else { self.written(next).slice(0..0) };
            next += usize::from(is_named);
            next += usize::from(is_named && (self.is_mark(next, b':') || self.is_mark(next, b'(')));
            let value = self.expression(scope, next);
            next = value.as_ref().map_or_else(|| self.after_group(next), |(_, after)| *after);
            entries.extend(value.map(|(value, _)| Entry { key, value: value.into() }));
            next += usize::from(is_block && self.is_mark(next, b')'));
            let is_separated = self.is_mark(next, if is_block { b';' } else { b',' });
            next += usize::from(is_separated);
            if !(is_separated || (is_block && self.word(next).is_some())) {
                break;
            }
        }
        Value::Map(entries, self.written(at).origin).into()
    }

    fn operand(&self, scope: &Scope, at: usize) -> Option<(Text, usize)> {
        let token = self.tokens.get(at).filter(|_| !scope.is_exhausted())?;
        let mut next = at + 1;
        while scope.spend(TOKEN_BYTES) {
            if self.is_mark(next, b'.') && self.word(next + 1).is_some() {
                next += 2;
            } else if self.is_mark(next, b'(') && self.word(next - 1).is_some() {
                next = self.after_group(next);
            } else {
                break;
            }
        }
        let written = self.source.text_of(token.range.start..self.tokens.get(next - 1)?.range.end);
        scope.spend(written.len());
        let value = match token.kind {
            // A method such as `stripIndent()` leaves a script's words as they are.
            Kind::Text { interpolates } => string(scope, &self.written(at), interpolates),
            Kind::Word if self.word(at) == Some("credentials") => from_environment(&written),
            Kind::Word if matches!(written.as_str(), "true" | "false") => written,
            Kind::Word => reference(scope, &written, written.as_str()),
            Kind::Mark(_) => return None,
        };
        Some((value, next))
    }

    /// The token after the brackets that open at `at`, or `at` if none do.
    pub fn after_group(&self, at: usize) -> usize {
        self.group_ends.get(&at).copied().unwrap_or(at)
    }
}

fn string(scope: &Scope, raw: &Text, interpolates: bool) -> Text {
    substitute_matches(raw, &ESCAPE_OR_VARIABLE, |written, captures| {
        match captures.get(1).map(|escaped| escaped.as_str()) {
            Some("\n" | "\r\n") => written.slice(0..0),
            Some("n") => Text::known("\n", written.origin),
            Some("t") => Text::known("\t", written.origin),
            Some(_) => written.slice(1..written.len()),
            None if interpolates => {
                let name = captures
                    .get(2)
                    .or_else(|| captures.get(3))
                    .map_or("", |name| name.as_str().trim());
                reference(scope, &written, name)
            }
            None => written,
        }
    })
}

fn reference(scope: &Scope, written: &Text, code: &str) -> Text {
    let unknown = |why| Text::unknown(written.as_str(), why, written.origin.clone());
    let name = code.trim_start_matches("env.").trim_start_matches("params.");
    match name {
        "pwd()" | "PWD" => scope.workspace(&written.origin),
        _ => scope.variable(name, &written.origin).unwrap_or_else(|| match code {
            _ if code.starts_with("params.") => unknown(Unknown::Caller),
            _ if name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_') => {
                from_environment(written)
            }
            _ => unknown(Unknown::Computed),
        }),
    }
}
