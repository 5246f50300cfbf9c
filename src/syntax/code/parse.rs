//! Source text into a [`Module`], within limits, and around syntax errors.

use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, OnceLock};

use tree_sitter::{ParseOptions, ParseState, Parser, Point, Tree};

use super::Language;
use super::effects::written_variables;
use super::ir::{self, Expression, Kind, LazyBody, Module, Name};
use super::lower::{Lowerer, merge_classes, named_children};
use super::outline::{self, Body};
use crate::knowledge::prefilter;
use crate::model::{Limit, path};
use crate::repo::Source;
use crate::syntax::SyntaxError;

const SIZE: Limit = Limit::mebibytes("it is larger than", 2);
const TOO_MUCH_WORK: &str = "parsing it takes more work than the limit for a file of its size";
/// The Python grammar aborts the process at about 512 levels.
const MAX_INDENT_LEVELS: usize = 250;
/// The parser reports progress once in about 100 operations, and real code takes one per byte.
const BYTES_PER_REPORT: usize = 10;
const BODY_HOLDERS: [&str; 4] =
    ["function_definition", "statement_block", "block", "declaration_list"];
const DEFINITION_STARTS: [&str; 12] = [
    "def ",
    "async ",
    "class ",
    "function ",
    "export ",
    "const ",
    "func ",
    "fn ",
    "pub ",
    "impl ",
    "var ",
    "let ",
];

/// Parses a file's outline. The bodies of its functions are parsed on first use.
pub fn module(
    source: &Arc<Source>,
    language: Language,
    include_tests: bool,
) -> Result<Module, SyntaxError> {
    let refusal = |message: String| SyntaxError { message, span: source.span(0..0) };
    if source.text.len() > SIZE.amount() {
        return Err(refusal(format!("{SIZE} for source code")));
    }
    if language == Language::Python && is_indented_too_deeply(&source.text) {
        return Err(refusal(format!(
            "it is indented deeper than the limit of {MAX_INDENT_LEVELS} levels"
        )));
    }

    let mut lowerer = Lowerer::new(source, language, include_tests);
    let mut statements = outlined(&mut lowerer, source)
        .or_else(|| statements_in(&mut lowerer, 0..source.text.len(), true))
        .ok_or_else(|| refusal(TOO_MUCH_WORK.to_owned()))?;
    lowerer.finish()?;
    merge_classes(&mut statements);

    let mut lazy_bodies: Vec<_> = lowerer.lazy_bodies.into_values().collect();
    lazy_bodies.sort_by_key(|body| body.span.start);
    let definitions = definitions(&statements);
    let mut exports = lowerer.exports;
    for name in ["module", "exports"] {
        for index in definitions.get(name).into_iter().flatten() {
            add_names(&statements[*index], &mut exports);
        }
    }

    Ok(Module {
        source: Arc::clone(source),
        language,
        statements,
        definitions,
        wildcards: lowerer.wildcards,
        exports,
        functions: lowerer.functions,
        lazy_bodies,
        syntax_errors: lowerer.syntax_errors,
    })
}

fn definitions(statements: &[Expression]) -> HashMap<Name, Vec<usize>> {
    let mut definitions: HashMap<Name, Vec<usize>> = HashMap::new();
    for (index, statement) in statements.iter().enumerate() {
        let mut names = Vec::new();
        written_variables(statement, &mut names);

        for name in names {
            let indices = definitions.entry(name).or_default();
            if indices.last() != Some(&index) {
                indices.push(index);
            }
        }
    }
    definitions
}

/// The names in a statement such as `module.exports = { a, b }`.
fn add_names(expression: &Expression, names: &mut HashSet<Name>) {
    match &expression.kind {
        Kind::Name(name) => drop(names.insert(name.clone())),
        Kind::Function(_) => {}
        _ => expression.for_each_child(&mut |child| add_names(child, names)),
    }
}

/// Returns `None` if the guessed outline is wrong, or the rest of the file has an error.
fn outlined(lowerer: &mut Lowerer, source: &Arc<Source>) -> Option<Vec<Expression>> {
    let language = lowerer.language;
    let bodies = outline::bodies(&source.text, language, lowerer.include_tests);
    if bodies.is_empty() || prefilter::is_off() {
        return None;
    }

    let tree = tree_without(&source.path, language, &source.text, &bodies)?;
    let root = tree.root_node();
    let is_confirmed = |body: &Body| {
        let holder = root.named_descendant_for_byte_range(body.anchor, body.anchor + 1);
        holder.is_some_and(|holder| {
            BODY_HOLDERS.contains(&holder.kind()) && holder.start_byte() == body.anchor
        })
    };
    if root.has_error() || !bodies.iter().all(is_confirmed) {
        return None;
    }

    for body in bodies.into_iter().filter(|body| !body.is_test_module) {
        let span = source.span(body.bytes);
        let lazy = LazyBody { source: Arc::clone(source), language, span, parsed: OnceLock::new() };
        lowerer.lazy_bodies.insert(body.anchor, Arc::new(lazy));
    }
    Some(named_children(root).into_iter().map(|node| lowerer.lower(node)).collect())
}

pub(super) fn body(lazy: &LazyBody) -> Result<ir::Body, SyntaxError> {
    let LazyBody { source, language, span, .. } = lazy;
    let (opening, closing) = match language {
        Language::Python => ("def f():\n", ""),
        Language::JavaScript => ("async function* f() {\n", "}"),
        Language::Go => ("func f() {\n", "}"),
        Language::Rust => ("fn f() {\n", "}"),
    };
    let text = format!("{opening}{}{closing}", &source.text[span.range()]);
    let tree = tree(&source.path, *language, &text)
        .ok_or_else(|| SyntaxError { message: TOO_MUCH_WORK.to_owned(), span: *span })?;

    // A syntax error can end the function early, and leave its other statements beside it.
    let root = tree.root_node();
    let mut nodes = if root.is_error() { vec![root] } else { named_children(root) };
    if let Some(function) = nodes.first_mut() {
        *function = function.child_by_field_name("body").unwrap_or(*function);
    }

    let mut lowerer = Lowerer::new(source, *language, false);
    lowerer.shift = span.range().start.cast_signed() - opening.len().cast_signed();
    let kind = Kind::Sequence(nodes.into_iter().map(|node| lowerer.lower(node)).collect());
    lowerer.finish()?;

    Ok(ir::Body {
        statements: Expression { span: *span, kind },
        functions: lowerer.functions,
        syntax_errors: lowerer.syntax_errors,
    })
}

/// Parses `text` as the language of the file at `file`.
pub fn tree(file: &str, language: Language, text: &str) -> Option<Tree> {
    tree_without(file, language, text, &[])
}

fn tree_without(file: &str, language: Language, text: &str, bodies: &[Body]) -> Option<Tree> {
    let grammar = match (language, path::extension(file).as_str()) {
        (Language::Python, _) => tree_sitter_python::LANGUAGE,
        (Language::JavaScript, "ts" | "mts" | "cts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        (Language::JavaScript, "tsx") => tree_sitter_typescript::LANGUAGE_TSX,
        (Language::JavaScript, _) => tree_sitter_javascript::LANGUAGE,
        (Language::Go, _) => tree_sitter_go::LANGUAGE,
        (Language::Rust, _) => tree_sitter_rust::LANGUAGE,
    };

    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    let starts =
        std::iter::once((0, 0)).chain(bodies.iter().map(|body| (body.bytes.end, body.rows.end)));
    let ends = bodies
        .iter()
        .map(|body| (body.bytes.start, body.rows.start))
        .chain([(text.len(), text.len())]);
    let range = |((start_byte, first), (end_byte, last))| tree_sitter::Range {
        start_byte,
        end_byte,
        start_point: Point::new(first, 0),
        end_point: Point::new(last, 0),
    };

    parser.set_included_ranges(&starts.zip(ends).map(range).collect::<Vec<_>>()).ok()?;
    // The grammars do not take a bare carriage return for a line end.
    let has_bare_returns = !text.contains('\n') && text.contains('\r');
    let text = if has_bare_returns { &text.replace('\r', "\n") } else { text };
    let mut reports_left = 100 + text.len() / BYTES_PER_REPORT;
    let mut progress = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };

    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(
        &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(options),
    )
}

/// An unclosed bracket swallows the definitions after it, so a statement with an error is parsed
/// again, one definition at a time.
fn statements_in(
    lowerer: &mut Lowerer,
    range: Range<usize>,
    may_split: bool,
) -> Option<Vec<Expression>> {
    let source = lowerer.source;
    let tree = tree(&source.path, lowerer.language, source.text.get(range.clone())?)?;
    let root = tree.root_node();
    let mut statements = Vec::new();
    for node in if root.is_error() { vec![root] } else { named_children(root) } {
        let extent = range.start + node.start_byte()..range.start + node.end_byte();
        let pieces = if may_split && node.has_error() {
            definitions_in(&source.text, extent)
        } else {
            Vec::new()
        };
        if pieces.len() > 1 {
            for piece in pieces {
                statements.extend(statements_in(lowerer, piece, false)?);
            }
        } else {
            lowerer.shift = range.start.cast_signed();
            statements.push(lowerer.lower(node));
        }
    }
    Some(statements)
}

fn definitions_in(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let lines = text
        .get(range.clone())
        .unwrap_or_default()
        .match_indices('\n')
        .map(|(at, _)| range.start + at + 1);
    let starts =
        lines.filter(|at| DEFINITION_STARTS.iter().any(|word| text[*at..].starts_with(word)));
    let cuts: Vec<usize> = std::iter::once(range.start).chain(starts).chain([range.end]).collect();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Counts the distinct widths, which bounds the levels whatever strings and brackets lie between.
fn is_indented_too_deeply(text: &str) -> bool {
    let width = |line: &str| -> usize {
        line.bytes()
            .map_while(|byte| match byte {
                b' ' => Some(1),
                b'\t' => Some(8),
                _ => None,
            })
            .sum()
    };

    let starts = || memchr::memchr3_iter(b'\n', b'\r', b'\x0c', text.as_bytes());
    let widths = || starts().map(|at| width(&text[at + 1..]));
    widths().any(|width| width >= MAX_INDENT_LEVELS)
        && widths().collect::<HashSet<_>>().len() > MAX_INDENT_LEVELS
}
