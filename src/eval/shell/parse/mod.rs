//! A recursive-descent parser for POSIX shell and Bash, which goes on after an error.
//!
//! tree-sitter's grammar is not used because it misreads ordinary lines without a sign of error:
//! it drops the `-` of `apply -f - <<EOF`, splits `$A/$B/x`, and joins `\docker` to the line above.
//! Each of those would be a launch that goes unreported.

mod compound;
mod simple;
mod test;
mod word;

use std::borrow::Cow;
use std::ops::Range;

use super::ast::{Link, Statement, literal};
use super::{Field, condition};
use crate::model::{Condition, Written};
use crate::syntax::{MAX_DEPTH, too_deep};

/// Words that end a list of statements.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Commands that are run for their answer, so that what follows `&&` is conditional.
const QUESTIONS: [&str; 6] = ["command", "which", "type", "hash", "grep", "pgrep"];
/// Words that show the same of a function, as in `has_gpu`.
const QUESTION_WORDS: [&str; 9] =
    ["is", "has", "have", "can", "should", "wants", "needs", "exists", "enabled"];

pub struct Fault {
    pub cause: String,
    pub place: Range<usize>,
    /// The text that may have been misread because of it. Nothing where a limit was passed.
    pub affected: Option<Range<usize>>,
}

struct Parser<'a> {
    script: &'a Field,
    text: &'a str,
    at: usize,
    /// Where the script, or the backticks or heredoc being read, ends.
    end: usize,
    depth: usize,
    heredocs: Vec<simple::PendingHeredoc>,
    /// The programs named so far in the function being read.
    calls: Vec<String>,
    faults: Vec<Fault>,
    /// A quote or bracket never closed, so that what followed it was not read as commands.
    has_derailed: bool,
}

pub fn parse(script: &Field) -> (Vec<Statement>, Vec<Fault>) {
    let text = with_line_feeds(script.parseable());
    let over = |range: Range<usize>| Parser {
        script,
        text: &text,
        at: range.start,
        end: range.end,
        depth: 0,
        heredocs: Vec::new(),
        calls: Vec::new(),
        faults: Vec::new(),
        has_derailed: false,
    };
    let mut parser = over(0..text.len());
    let mut statements = parser.program();
    if parser.has_derailed {
        // Read one at a time, the other lines still show what they start.
        statements = logical_lines(&text, '\\').flat_map(|line| over(line).program()).collect();
    }
    (statements, parser.faults)
}

/// Text whose lines all end in a bare carriage return, with a line feed for each.
pub fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    if line_end(&text) == '\r' { text.replace('\r', "\n").into() } else { text }
}

fn line_end(text: &str) -> char {
    if text.contains('\n') || !text.contains('\r') { '\n' } else { '\r' }
}

/// The byte ranges of the lines of `text`, without their line ends. A line that ends in
/// `continuation` runs on into the next.
pub fn logical_lines(text: &str, continuation: char) -> impl Iterator<Item = Range<usize>> {
    let mut lines = text.split_inclusive(line_end(text));
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        loop {
            let Some(line) = lines.next() else {
                return (at > start).then_some(start..at);
            };
            let content = line.trim_end_matches(['\n', '\r']);
            at += line.len();
            if (content.len() - content.trim_end_matches(continuation).len()).is_multiple_of(2) {
                return Some(start..at - line.len() + content.len());
            }
        }
    })
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..self.end).unwrap_or_default()
    }

    fn written(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    fn sees(&self, token: &str) -> bool {
        self.rest().starts_with(token.as_bytes())
    }

    fn take(&mut self, token: &str) -> bool {
        let is_there = self.sees(token);
        self.at += if is_there { token.len() } else { 0 };
        is_there
    }

    fn sees_keyword(&self, keyword: &str) -> bool {
        self.sees(keyword) && self.rest().get(keyword.len()).is_none_or(|next| ends_word(*next))
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.sees_keyword(keyword) && self.take(keyword)
    }

    /// Passes white space and a comment, but not the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                comment @ [b'#', ..] => memchr::memchr(b'\n', comment).unwrap_or(comment.len()),
                _ => return,
            };
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.take("\n") {
            self.read_heredocs();
            self.skip_blanks();
        }
    }

    /// Runs `parse` one level down. Past the limit, the rest is given up.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.derail(Fault { cause: too_deep(), place: self.at..self.at, affected: None });
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        Some(parsed)
    }

    /// Runs `parse` on a part of the text, and comes back.
    fn within<T>(&mut self, range: Range<usize>, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.at, self.end, std::mem::take(&mut self.heredocs));
        (self.at, self.end) = (range.start, range.end);
        let parsed = parse(self);
        (self.at, self.end, self.heredocs) = outer;
        parsed
    }

    fn derail(&mut self, fault: Fault) {
        if !std::mem::replace(&mut self.has_derailed, true) {
            self.faults.push(fault);
        }
        self.at = self.end;
    }

    /// Takes the `closer` of what opened at `start`.
    fn close(&mut self, closer: &str, start: usize) {
        if !self.take(closer) {
            let cause = format!("no `{closer}` closes this");
            self.derail(Fault {
                cause,
                place: start..start + 1,
                affected: Some(0..self.text.len()),
            });
        }
    }

    /// Notes an error that touches only its own line, once for each line.
    fn complain(&mut self, cause: impl Into<String>, place: Range<usize>) {
        let noted = self.faults.last().and_then(|fault| fault.affected.as_ref());
        if noted.is_none_or(|line| line.end < place.start) {
            let bytes = self.text.as_bytes();
            let start = memchr::memrchr(b'\n', &bytes[..place.start]).map_or(0, |at| at + 1);
            let end = memchr::memchr(b'\n', &bytes[place.start..])
                .map_or(bytes.len(), |at| place.start + at);
            self.faults.push(Fault { cause: cause.into(), place, affected: Some(start..end) });
        }
    }

    fn expect(&mut self, keyword: &str, start: usize) {
        if !self.take_keyword(keyword) {
            self.complain(format!("`{keyword}` is missing"), start..start + 1);
        }
    }

    fn program(&mut self) -> Vec<Statement> {
        let mut statements = self.statements();
        while !self.rest().is_empty() {
            let length =
                CLOSERS.iter().find(|closer| self.sees(closer)).map_or(1, |closer| closer.len());
            self.complain(
                format!("`{}` is out of place", self.written(self.at..self.at + length)),
                self.at..self.at + length,
            );
            self.at += length;
            statements.extend(self.statements());
        }
        statements
    }

    /// Reads up to the end, or to something that closes a list.
    fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        loop {
            self.skip_lines();
            if matches!(self.rest(), [] | [b')', ..] | [b';', b';' | b'&', ..])
                || CLOSERS.iter().any(|closer| self.sees_keyword(closer))
            {
                return statements;
            }
            if !(self.take(";") || self.take("&")) {
                let start = self.at;
                statements.push(self.chain());
                self.at = self.at.max(self.text.ceil_char_boundary(start + 1));
            }
        }
    }

    fn block(&mut self) -> Statement {
        match <[Statement; 1]>::try_from(self.statements()) {
            Ok([only]) => only,
            Err(statements) => Statement::Sequence(statements),
        }
    }

    fn chain(&mut self) -> Statement {
        let start = self.at;
        let first = self.pipeline();
        let mut links: Vec<Link> = Vec::new();
        loop {
            let so_far = start..self.at;
            self.skip_blanks();
            let runs_on = self.take("&&");
            if !runs_on && !self.take("||") {
                return if links.is_empty() {
                    first
                } else {
                    Statement::Chain(Box::new(first), links)
                };
            }
            self.skip_lines();
            let is_conditional = links.last().is_some_and(|link| link.condition.is_some());
            let previous = links.last().map_or(&first, |link| &link.statement);
            let asks = is_conditional || is_question(previous);
            let is_certain = runs_on
                && links.iter().rev().take(1).all(|link| link.is_certain)
                && changes_folder(previous);
            let condition =
                asks.then(|| self.condition(so_far, if runs_on { "holds" } else { "fails" }));
            links.push(Link { runs_on, condition, is_certain, statement: self.pipeline() });
        }
    }

    fn pipeline(&mut self) -> Statement {
        let mut is_negated = false;
        loop {
            if self.take_keyword("!") {
                is_negated = !is_negated;
            } else if self.take_keyword("time") {
                self.take_keyword("-p");
            } else if self.take_keyword("coproc") {
                self.skip_coprocess_name();
            } else {
                break;
            }
        }
        let mut stages = vec![self.command()];
        while !self.sees("||") && (self.take("|&") || self.take("|")) {
            self.skip_lines();
            stages.push(self.command());
        }
        let pipeline =
            <[Statement; 1]>::try_from(stages).map_or_else(Statement::Pipeline, |[only]| only);
        if is_negated { Statement::Not(Box::new(pipeline)) } else { pipeline }
    }

    /// Only a block can follow a name.
    fn skip_coprocess_name(&mut self) {
        self.skip_blanks();
        let name = word::name_length(self.rest(), false);
        if matches!(&self.rest()[name..], [b' ', b'{' | b'(', ..]) {
            self.at += name;
        }
    }

    /// One command with its redirects, and the blanks after it.
    fn command(&mut self) -> Statement {
        self.skip_blanks();
        let command = self.nested(|parser| {
            let Some(compound) = parser.compound() else {
                return parser.simple_command();
            };
            let mut redirects = Vec::new();
            while parser.redirect(&mut redirects) {}
            simple::redirected(compound, redirects)
        });
        command.unwrap_or(Statement::NOTHING)
    }

    fn condition(&self, range: Range<usize>, outcome: &str) -> Condition {
        let written = self.script.as_str().get(range.clone()).unwrap_or_default();
        let first_line =
            written[..written.floor_char_boundary(200)].lines().next().unwrap_or_default();
        condition(
            written,
            outcome,
            &self.script.origin_of(
                range.start..range.start + first_line.trim_end_matches([' ', ';']).len(),
            ),
        )
    }
}

fn is_question(statement: &Statement) -> bool {
    match statement {
        Statement::Test(_) | Statement::Not(_) | Statement::Arithmetic(_) => true,
        Statement::Chain(first, _) | Statement::Redirected(first, _) => is_question(first),
        Statement::Pipeline(stages) => stages.last().is_some_and(is_question),
        Statement::Command(command) => match command.words.first().map(literal) {
            Some(Some(name)) => {
                QUESTIONS.contains(&name)
                    || name.split('_').any(|word| QUESTION_WORDS.contains(&word))
            }
            // A variable that holds `true` or `false`.
            Some(None) => command.words.len() == 1,
            None => false,
        },
        _ => false,
    }
}

fn changes_folder(statement: &Statement) -> bool {
    match statement {
        Statement::Redirected(inner, _) => changes_folder(inner),
        Statement::Command(command) => {
            matches!(command.words.first().and_then(literal), Some("cd" | "pushd"))
        }
        _ => false,
    }
}
