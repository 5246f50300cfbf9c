//! Any text as a tree of tokens: words, strings and operators, grouped by brackets and indentation.
//!
//! It needs no grammar, so it serves files that no parser here knows, and it never fails. It drops
//! comments, and it cuts each group into clauses at commas, semicolons and line ends.

mod builder;
mod code;
mod lexer;
mod plain;

use std::ops::Range;

/// How words, strings and comments are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Bare words that hold any character, as in shell, YAML, TOML and templates.
    Plain,
    /// `Plain` inside a string, where `\n` ends a line and quotes may be escaped.
    Embedded,
    /// `#` comments, and blocks by indentation.
    Python,
    /// `//` comments, and blocks in braces.
    C,
    JavaScript,
    Rust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// In code, a whole path such as `os.path.join` or `.push`.
    Word,
    /// A string or a here-document.
    Quoted,
    Operator,
    Group(Bracket),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Curly,
    /// The lines that are indented below a clause, or one item of a YAML list.
    Indent,
}

#[derive(Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub range: Range<usize>,
    /// What stands between its quotes or brackets, or else all of it.
    pub text: &'t str,
    pub text_start: usize,
    /// What a group holds.
    pub clauses: Vec<Clause<'t>>,
}

/// A statement, an argument, an item or an entry. Never empty.
pub type Clause<'t> = Vec<Token<'t>>;

/// The clauses of `text[range]`. Their ranges count from the start of `text`.
pub fn parse(text: &str, range: Range<usize>, style: Style) -> Vec<Clause<'_>> {
    builder::Builder::new(text, range, style).top_level()
}

/// The bytes that `tokens` cover.
pub fn extent(tokens: &[Token]) -> Range<usize> {
    let start = tokens.first().map_or(0, |token| token.range.start);
    // A here-document ends after the tokens that follow its marker.
    start..tokens.iter().map(|token| token.range.end).max().unwrap_or(start)
}

impl Style {
    pub fn is_code(self) -> bool {
        !matches!(self, Self::Plain | Self::Embedded)
    }
}

impl<'t> Token<'t> {
    pub fn word(&self) -> Option<&'t str> {
        (self.kind == Kind::Word).then_some(self.text)
    }

    /// The text of a word or a string.
    pub fn atom(&self) -> Option<&'t str> {
        matches!(self.kind, Kind::Word | Kind::Quoted).then_some(self.text)
    }

    /// Whether it is a word or an operator that is spelled in one of these ways.
    pub fn is_any(&self, spellings: &[&str]) -> bool {
        matches!(self.kind, Kind::Word | Kind::Operator) && spellings.contains(&self.text)
    }

    pub fn is_group(&self, bracket: Bracket) -> bool {
        self.kind == Kind::Group(bracket)
    }

    pub fn text_range(&self) -> Range<usize> {
        self.text_start..self.text_start + self.text.len()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn drawn(clauses: &[Clause]) -> String {
        let token = |token: &Token| match token.kind {
            Kind::Word | Kind::Operator => token.text.to_owned(),
            Kind::Quoted => format!("«{}»", token.text),
            Kind::Group(_) => format!("<{}>", drawn(&token.clauses)),
        };
        let clause = |clause: &Clause| clause.iter().map(token).collect::<Vec<_>>().join(" ");
        clauses.iter().map(clause).collect::<Vec<_>>().join(" ; ")
    }

    #[test]
    fn each_style_gives_its_tree() {
        let cases = [
            (Style::Python, "def f():\n  g(a, k='v') # no\nh", "def f <> : <g <a ; k = «v»>> ; h"),
            (Style::Python, "x = f'''a\n'b'''", "x = «a\n'b»"),
            (Style::C, "a.b(\"c\") // no\n  .d()\n/* no */ e", "a.b <«c»> .d <> ; e"),
            (Style::JavaScript, "x = /[`'\"]/; y = `${`z`}`", "x = /[`'\"]/ ; y = «${`z`}»"),
            (Style::Rust, "f(&'a x, '\"', r#\"q\"r\"#)", "f <& ' a x ; «\"» ; «q\"r»>"),
            (
                Style::Plain,
                "a:\n- b: 1\n  c: [d, e]\nf: g:h",
                "a : <<b : 1 ; c : <d ; e>>> ; f : g:h",
            ),
            (Style::Plain, "x -v \"$A\":/b \\\n  k=v # no", "x -v \"$A\":/b k = v"),
            (Style::Plain, "cat <<E > f\nit's\nE\ny", "cat «it's\n» > f ; y"),
            (Style::Plain, "v: {{ a b }}:/c", "v : {{ a b }}:/c"),
            (
                Style::C,
                "for i, v := range x { f<A, B>(i, v) }",
                "for i , v := range x <f < A , B > <i ; v>>",
            ),
            (Style::Embedded, "a: 1\\nb: 2", "a : 1 ; b : 2"),
        ];
        for (style, text, expected) in cases {
            assert_eq!(drawn(&parse(text, 0..text.len(), style)), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_gives_clauses_that_lie_inside_it(text in r#"([-\[\](){}'"`\\$#/*<:=,; \n\rrEé]|<<E\n|\{\{|''')*"#) {
            for style in [Style::Plain, Style::Embedded, Style::Python, Style::C, Style::JavaScript, Style::Rust] {
                for clause in parse(&text, 0..text.len(), style) {
                    prop_assert!(!clause.is_empty() && text.get(extent(&clause)).is_some());
                }
            }
        }
    }
}
