//! Arranges tokens into clauses and groups.

use std::ops::Range;

use super::lexer::Lexer;
use super::{Bracket, Clause, Kind, Style, Token};

/// Deeper brackets are left as operators, so their content is kept, but flat.
const MAX_DEPTH: usize = 100;

pub struct Builder<'t> {
    lexer: Lexer<'t>,
    /// The groups that are open, outermost first.
    open: Vec<Bracket>,
    /// The indentation of the current line.
    indent: usize,
    starts_line: bool,
}

impl<'t> Builder<'t> {
    pub fn new(text: &'t str, range: Range<usize>, style: Style) -> Self {
        Self {
            lexer: Lexer::new(text, range, style),
            open: Vec::new(),
            indent: 0,
            starts_line: true,
        }
    }

    pub fn top_level(mut self) -> Vec<Clause<'t>> {
        self.clauses(|_| false)
    }

    /// Reads up to the bracket that closes an open group, or a line that `is_outside` picks.
    fn clauses(&mut self, is_outside: impl Fn(&Self) -> bool) -> Vec<Clause<'t>> {
        let mut clauses = Vec::new();
        loop {
            self.skip_line_breaks();
            if self.lexer.is_done() || self.closes_group() || (self.starts_line && is_outside(self))
            {
                return clauses;
            }
            let clause = self.clause();
            if !clause.is_empty() {
                clauses.push(clause);
            }
        }
    }

    fn clause(&mut self) -> Clause<'t> {
        if self.is_at_list_item() && self.open.len() < MAX_DEPTH {
            let dash = self.indent;
            self.lexer.at += 1;
            self.indent += 2;
            self.starts_line = false;
            return vec![self.indented(|builder| builder.indent <= dash)];
        }

        let indent = self.indent;
        let mut tokens = Vec::new();
        let mut open_angles = 0_usize;
        loop {
            self.starts_line = false;
            if self.is_at_separator(&tokens, open_angles) {
                self.lexer.at += 1;
                return tokens;
            }
            let token = self.token(tokens.last());
            let touches_word =
                |word: &Token| word.kind == Kind::Word && word.range.end == token.range.start;
            if token.is_any(&["<"]) && tokens.last().is_some_and(touches_word) {
                open_angles += 1;
            } else if token.is_any(&[">"]) {
                open_angles = open_angles.saturating_sub(1);
            }
            tokens.push(token);

            self.skip_line_breaks();
            if self.lexer.is_done() || self.closes_group() {
                return tokens;
            }
            if self.starts_line && !self.continues(&tokens) {
                tokens.extend(self.lines_below(&tokens, indent));
                return tokens;
            }
        }
    }

    /// In code, a comma in `Map<K, V>` and the separators in `for i, v := …; …` end no clause.
    fn is_at_separator(&self, clause: &[Token], open_angles: usize) -> bool {
        let is_header = match clause {
            [keyword, first, rest @ ..] if keyword.is_any(&["for", "if", "switch"]) => {
                !first.is_group(Bracket::Round)
                    && !rest.last().is_some_and(|last| last.is_group(Bracket::Curly))
            }
            _ => false,
        };
        let is_code = self.lexer.style.is_code();
        match self.lexer.byte(self.lexer.at) {
            b',' => !is_code || !(is_header || open_angles > 0),
            b';' => !is_code || !is_header,
            _ => false,
        }
    }

    fn token(&mut self, previous: Option<&Token>) -> Token<'t> {
        let is_code = self.lexer.style.is_code();
        let bracket = match self.lexer.byte(self.lexer.at) {
            b'(' => Some(Bracket::Round),
            b'[' => Some(Bracket::Square),
            b'{' if is_code || self.lexer.opens_curly() => Some(Bracket::Curly),
            _ => None,
        };
        match bracket {
            Some(bracket) if self.open.len() < MAX_DEPTH => self.bracketed(bracket),
            Some(_) => self.lexer.take_whole(Kind::Operator, self.lexer.at + 1),
            None if is_code => {
                let is_value =
                    |token: &Token| token.kind != Kind::Operator && token.text != "return";
                self.lexer.code_token(previous.is_some_and(is_value))
            }
            None => self
                .lexer
                .plain_token(matches!(self.open.last(), Some(Bracket::Square | Bracket::Curly))),
        }
    }

    fn bracketed(&mut self, bracket: Bracket) -> Token<'t> {
        let start = self.lexer.at;
        self.lexer.at += 1;

        // Plain text may never close a bracket, so the indentation bounds it.
        let least_indent = if self.lexer.style.is_code() { 0 } else { self.indent };
        self.open.push(bracket);
        let clauses = self.clauses(|builder| builder.indent < least_indent);
        self.open.pop();

        let inside = start + 1..self.lexer.at;
        if self.closing_bracket() == Some(bracket) {
            self.lexer.at += 1;
            self.starts_line = false;
        }
        self.group(bracket, start..self.lexer.at, inside, clauses)
    }

    /// The lines that belong to the clause above them, which starts at `indent`.
    fn lines_below(&mut self, clause: &[Token], indent: usize) -> Option<Token<'t>> {
        let has_blocks = !self.lexer.style.is_code() || self.lexer.style == Style::Python;
        // YAML lets a list stand at the indentation of its key.
        let is_key = clause.last().is_some_and(|last| last.is_any(&[":"]));
        let is_inside = move |builder: &Self| {
            builder.indent > indent
                || (is_key && builder.indent == indent && builder.is_at_list_item())
        };
        if !has_blocks || !is_inside(self) || self.open.len() >= MAX_DEPTH {
            return None;
        }
        Some(self.indented(|builder| !is_inside(builder)))
    }

    fn indented(&mut self, is_outside: impl Fn(&Self) -> bool) -> Token<'t> {
        let start = self.lexer.at;
        self.open.push(Bracket::Indent);
        let clauses = self.clauses(is_outside);
        self.open.pop();

        let range = start..clauses.last().map_or(start, |last| super::extent(last).end);
        self.group(Bracket::Indent, range.clone(), range, clauses)
    }

    fn group(
        &self,
        bracket: Bracket,
        range: Range<usize>,
        inside: Range<usize>,
        clauses: Vec<Clause<'t>>,
    ) -> Token<'t> {
        let text = self.lexer.text.get(inside.clone()).unwrap_or_default();
        Token { kind: Kind::Group(bracket), range, text, text_start: inside.start, clauses }
    }

    /// Whether the line at the cursor goes on with `clause`.
    fn continues(&self, clause: &[Token]) -> bool {
        match (self.lexer.style, self.open.last()) {
            (Style::Plain | Style::Embedded, _) | (Style::Python, None | Some(Bracket::Indent)) => {
                false
            }
            (Style::Python, _) | (_, Some(Bracket::Square)) => true,
            // Go's `const (…)` and `var (…)` hold a declaration on each line.
            (style, Some(Bracket::Round)) if style != Style::C || !is_declaration(clause) => true,
            _ => {
                let is_unfinished = clause.last().is_some_and(|last| {
                    last.is_any(&["=", ":=", "+=", "+", "?", "=>", "&&", "||", "??", "."])
                        || (last.is_any(&[":"]) && !clause[0].is_any(&["case", "default"]))
                });
                let next = self.lexer.rest(self.lexer.at);
                is_unfinished
                    || (b".+?:|&{".contains(&self.lexer.byte(self.lexer.at))
                        && !next.starts_with(b".."))
            }
        }
    }

    fn skip_line_breaks(&mut self) {
        self.lexer.skip_blanks();
        if self.lexer.line_break(self.lexer.at) > 0 {
            self.indent = self.lexer.next_line();
            self.starts_line = true;
        }
    }

    fn is_at_list_item(&self) -> bool {
        !self.lexer.style.is_code() && self.lexer.rest(self.lexer.at).starts_with(b"- ")
    }

    fn closing_bracket(&self) -> Option<Bracket> {
        match self.lexer.byte(self.lexer.at) {
            b')' => Some(Bracket::Round),
            b']' => Some(Bracket::Square),
            b'}' => Some(Bracket::Curly),
            _ => None,
        }
    }

    fn closes_group(&self) -> bool {
        self.closing_bracket().is_some_and(|bracket| self.open.contains(&bracket))
    }
}

/// `name = value`, perhaps with a type after the name.
fn is_declaration(clause: &[Token]) -> bool {
    clause.iter().take(3).any(|token| token.is_any(&["="]))
}
