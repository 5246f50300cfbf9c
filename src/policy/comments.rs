//! Tells a file's comments from its strings and code, in every syntax that is scanned.

use std::ops::Range;

use crate::model::path;

/// Stands for each byte of a string in [`Lexed::code`].
const FILLER: u8 = b'_';

#[derive(Debug, Default)]
pub struct Lexed {
    pub comments: Vec<Range<usize>>,
    /// The text with comments blanked and strings filled in, their line ends included.
    pub code: Vec<u8>,
    /// Block scalars and here-documents, which may hold a script or may be data.
    pub blocks: Vec<Range<usize>>,
}

pub struct Syntax {
    /// Each opening with its closing. A line end closes those that have none.
    comments: &'static [(&'static str, &'static str)],
    comment_place: Place,
    quotes: &'static [Quote],
    block: Block,
}

#[derive(Clone, Copy)]
enum Place {
    Anywhere,
    WordStart,
    LineStart,
    /// Where a value starts: first on its line, or after one of these.
    After(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    None,
    Scalar,
    HereDocument,
}

#[derive(Clone, Copy)]
struct Quote {
    open: &'static str,
    close: &'static str,
    place: Place,
    has_escapes: bool,
    spans_lines: bool,
    /// Code inside the string starts with this, and ends at the matching bracket.
    nests: Option<&'static str>,
}

const fn quote(mark: &'static str) -> Quote {
    Quote {
        open: mark,
        close: mark,
        place: Place::Anywhere,
        has_escapes: true,
        spans_lines: false,
        nests: None,
    }
}

const fn long(mark: &'static str) -> Quote {
    Quote { spans_lines: true, ..quote(mark) }
}

const fn raw(open: &'static str, close: &'static str) -> Quote {
    Quote { close, has_escapes: false, ..long(open) }
}

const HASH: &[(&str, &str)] = &[("#", "")];
const SLASHES: &[(&str, &str)] = &[("//", ""), ("/*", "*/")];
const YAML_VALUE: Place = Place::After(":-[{,");

const fn plain(comments: &'static [(&str, &str)], quotes: &'static [Quote]) -> Syntax {
    Syntax { comments, comment_place: Place::Anywhere, quotes, block: Block::None }
}

const YAML: Syntax = Syntax {
    comments: &[("#", ""), ("{{/*", "}}"), ("{{- /*", "}}"), ("{#", "#}")],
    comment_place: Place::WordStart,
    quotes: &[
        Quote { place: YAML_VALUE, ..long("\"") },
        Quote { place: YAML_VALUE, ..raw("'", "'") },
    ],
    block: Block::Scalar,
};
const SHELL: Syntax = Syntax {
    comments: &[("#", ""), ("`#", "`")],
    comment_place: Place::WordStart,
    quotes: &[
        Quote { nests: Some("$("), ..long("\"") },
        Quote { open: "$'", ..long("'") },
        raw("'", "'"),
    ],
    block: Block::HereDocument,
};
const DOCKERFILE: Syntax =
    Syntax { comment_place: Place::LineStart, block: Block::HereDocument, ..plain(HASH, &[]) };
const DOTENV: Syntax = Syntax {
    comment_place: Place::WordStart,
    ..plain(
        HASH,
        &[
            Quote { place: Place::After("=:"), ..long("\"") },
            Quote { place: Place::After("=:"), ..long("'") },
        ],
    )
};
const TOML: Syntax = plain(HASH, &[long("\"\"\""), raw("'''", "'''"), quote("\""), raw("'", "'")]);
const PYTHON: Syntax = plain(HASH, &[long("\"\"\""), long("'''"), quote("\""), quote("'")]);
const JAVASCRIPT: Syntax = plain(
    SLASHES,
    &[
        quote("\""),
        quote("'"),
        Quote { nests: Some("${"), ..long("`") },
        Quote { place: Place::After("(,=:[!&|?"), ..quote("/") },
    ],
);
const GO: Syntax = plain(SLASHES, &[quote("\""), quote("'"), raw("`", "`")]);
const RUST: Syntax =
    plain(SLASHES, &[raw("r##\"", "\"##"), raw("r#\"", "\"#"), raw("'\"", "'"), long("\"")]);
const BATCH: Syntax = Syntax {
    comment_place: Place::LineStart,
    ..plain(&[("::", ""), ("REM ", ""), ("rem ", ""), ("@REM ", ""), ("@rem ", "")], &[])
};
/// Makefiles, units, prose and the like, where a lone apostrophe must not swallow the next lines.
pub const LINES: Syntax = Syntax {
    comments: &[("#", ""), ("`#", "`"), ("@#", ""), ("<!--", "-->")],
    comment_place: Place::WordStart,
    quotes: &[quote("\""), quote("'")],
    block: Block::None,
};

impl Syntax {
    /// By the last part of the name that shows a kind, so that `run.sh.in` is shell.
    pub fn of(file: &str, text: &str) -> &'static Self {
        let name = path::file_name(file).to_ascii_lowercase();
        let by_name = name.rsplit('.').find_map(|part| match part {
            "yaml" | "yml" | "tpl" => Some(&YAML),
            "sh" | "bash" | "zsh" | "ksh" | "bats" => Some(&SHELL),
            "dockerfile" | "containerfile" => Some(&DOCKERFILE),
            "bat" | "cmd" => Some(&BATCH),
            "env" => Some(&DOTENV),
            "toml" => Some(&TOML),
            "py" | "pyi" | "tiltfile" => Some(&PYTHON),
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "json" | "jsonc"
            | "json5" => Some(&JAVASCRIPT),
            "jenkinsfile" | "groovy" | "gradle" | "java" | "kt" | "kts" | "scala" | "cs"
            | "swift" | "dart" | "c" | "cc" | "cpp" => Some(&JAVASCRIPT),
            "go" => Some(&GO),
            "rs" => Some(&RUST),
            _ => None,
        });

        let first_line = text.trim_start().lines().next().unwrap_or_default();
        by_name.unwrap_or(match first_line.strip_prefix("#!") {
            Some(program) if program.contains("python") => &PYTHON,
            Some(program) if program.contains("node") => &JAVASCRIPT,
            Some(_) => &SHELL,
            None if first_line.starts_with('{') => &JAVASCRIPT,
            None if name == "<stdin>" => &YAML,
            None => &LINES,
        })
    }

    /// What starts a comment that runs to the end of its line.
    pub fn line_comment(&self) -> &'static str {
        self.comments.first().map_or("#", |(open, _)| open)
    }

    pub fn lex(&self, text: &str) -> Lexed {
        // Every line end becomes a line feed, and every offset stays.
        let text = text.replace("\r\n", " \n").replace('\r', "\n");
        let lexed = Lexed { code: text.as_bytes().to_vec(), ..Lexed::default() };
        let mut lexer = Lexer {
            syntax: self,
            text: text.as_bytes(),
            at: 0,
            line_start: 0,
            last_code: None,
            lexed,
        };
        while lexer.at < text.len() {
            lexer.step();
        }
        lexer.lexed
    }
}

struct Lexer<'a> {
    syntax: &'a Syntax,
    text: &'a [u8],
    at: usize,
    line_start: usize,
    /// The last byte of code on this line that is not blank.
    last_code: Option<u8>,
    lexed: Lexed,
}

impl Lexer<'_> {
    fn step(&mut self) {
        let start = self.at;
        let rest = &self.text[start..];
        let opens = |mark: &str, place| rest.starts_with(mark.as_bytes()) && self.is_at(place);

        if let Some((open, close)) =
            self.syntax.comments.iter().find(|(open, _)| opens(open, self.syntax.comment_place))
        {
            let line_end = || self.line_end(start);
            let closing = || memchr::memmem::find(&rest[open.len()..], close.as_bytes());
            let closed =
                || closing().map_or(self.text.len(), |at| start + open.len() + at + close.len());
            self.at = if close.is_empty() { line_end() } else { closed() };
            self.lexed.code[start..self.at].fill(b' ');
            self.lexed.comments.push(start..self.at);
        } else if let Some(quote) =
            self.syntax.quotes.iter().find(|quote| opens(quote.open, quote.place))
        {
            self.at = self.string_end(quote);
            self.lexed.code[start..self.at].fill(FILLER);
            // `''` inside a YAML string ends it and starts it again.
            if self.text.get(self.at) != Some(&b'\'') {
                self.last_code = Some(FILLER);
            }
        } else if rest[0] == b'\n' {
            self.end_line();
        } else {
            let is_escape =
                rest[0] == b'\\' && rest.get(1).is_some_and(|next| !next.is_ascii_whitespace());
            self.at += if is_escape { 2 } else { 1 };
            if !rest[0].is_ascii_whitespace() {
                self.last_code = Some(rest[0]);
            }
        }
    }

    fn is_at(&self, place: Place) -> bool {
        match place {
            Place::Anywhere => true,
            Place::WordStart => self.at == 0 || b" \t\r\n;(".contains(&self.text[self.at - 1]),
            Place::LineStart => self.last_code.is_none(),
            Place::After(marks) => {
                self.last_code.is_none_or(|last| marks.as_bytes().contains(&last))
            }
        }
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text[from..]).map_or(self.text.len(), |at| from + at)
    }

    fn string_end(&self, quote: &Quote) -> usize {
        let mut at = self.at + quote.open.len();
        // How many brackets of interpolated code are open.
        let mut depth = 0_usize;
        while let Some(rest) = self.text.get(at..).filter(|rest| !rest.is_empty()) {
            match (rest[0], quote.nests) {
                (b'\\', _) if quote.has_escapes => at += 1,
                (b'\n', _) if !quote.spans_lines => return at,
                (_, Some(open)) if depth == 0 && rest.starts_with(open.as_bytes()) => {
                    at += 1;
                    depth = 1;
                }
                (b'(' | b'{', _) if depth > 0 => depth += 1,
                (b')' | b'}', _) if depth > 0 => depth -= 1,
                _ if depth == 0 && rest.starts_with(quote.close.as_bytes()) => {
                    return at + quote.close.len();
                }
                _ => {}
            }
            at += 1;
        }
        self.text.len()
    }

    /// Moves past the line end, and past the block that the line opens.
    fn end_line(&mut self) {
        let line = self.line_start..self.at;
        let end = match self.syntax.block {
            Block::Scalar => self.scalar_end(&self.lexed.code[line]),
            Block::HereDocument => self.here_document_end(line),
            Block::None => None,
        };
        if let Some(end) = end.filter(|end| *end > self.at) {
            self.lexed.code[self.at..end].fill(FILLER);
            self.lexed.blocks.push(self.at + 1..end);
            self.at = end;
        }

        self.at += 1;
        self.line_start = self.at;
        self.last_code = None;
    }

    /// Each line after this one, with the offset of its end.
    fn following_lines(&self) -> impl Iterator<Item = (&[u8], usize)> {
        self.text[self.at + 1..].split(|byte| *byte == b'\n').scan(self.at, |end, line| {
            *end += 1 + line.len();
            Some((line, *end))
        })
    }

    fn scalar_end(&self, header: &[u8]) -> Option<usize> {
        let mut words =
            header.trim_ascii_end().rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let (style, modifiers) = words.next()?.split_first()?;
        let is_header =
            b"|>".contains(style) && modifiers.iter().all(|byte| b"+-123456789".contains(byte));
        if !is_header {
            return None;
        }

        // The key or dash before the header, past any anchor and tag.
        let owner = words.find(|word| !b"&!".contains(&word[0]))?;
        let parent_indent = match owner {
            b"-" => indent(header),
            [.., b':'] => header.iter().take_while(|byte| b" -".contains(byte)).count(),
            _ => return None,
        };
        let filled = self.following_lines().filter(|(line, _)| !line.trim_ascii().is_empty());
        filled.take_while(|(line, _)| indent(line) > parent_indent).last().map(|(_, end)| end)
    }

    /// An unfinished here-document runs to the end of the file, as it does in a shell.
    fn here_document_end(&self, line: Range<usize>) -> Option<usize> {
        let code = &self.lexed.code[line.clone()];
        let operator = memchr::memmem::find(code, b"<<")?;
        let is_arithmetic = memchr::memmem::find(code, b"((").is_some();
        if is_arithmetic {
            return None;
        }

        let after = &self.text[line.start + operator + 2..line.end];
        let word = &after[after.iter().position(|byte| !b"- \t'\"\\".contains(byte))?..];
        let word =
            word.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-.".contains(byte)).next()?;
        if word.first().is_none_or(u8::is_ascii_digit) {
            return None;
        }

        Some(
            self.following_lines()
                .find(|(line, _)| line.trim_ascii() == word)
                .map_or(self.text.len(), |(_, end)| end),
        )
    }
}

pub fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}
