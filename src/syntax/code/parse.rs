//! Source text into a [`Module`], within limits, and around syntax errors.

use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use tree_sitter::{ParseOptions, ParseState, Parser, Point, Tree};

use super::Language;
use super::ir::{Expression, Kind, Module};
use super::lower::{Lowerer, MAX_NESTING, merge_classes, named_children};
use super::outline::{self, Body};
use crate::model::{Span, path};
use crate::repo::Source;
use crate::syntax::SyntaxError;

const MAX_SOURCE_BYTES: usize = 2 << 20;
/// The Python grammar aborts the process at about 512 levels.
const MAX_INDENT_LEVELS: usize = 250;
/// The parser reports progress once in about 100 operations, and real code takes one per byte.
const BYTES_PER_REPORT: usize = 10;
const BODY_HOLDERS: [&str; 3] = ["function_definition", "statement_block", "block"];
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

/// The bodies of functions that hold none of the sorted `seeds` are deferred.
pub fn module(
    source: &Arc<Source>,
    language: Language,
    seeds: &[usize],
    include_tests: bool,
) -> Result<Module, SyntaxError> {
    let refusal = |message: String| SyntaxError { message, span: source.span(0..0) };
    if source.text.len() > MAX_SOURCE_BYTES {
        return Err(refusal(format!(
            "it is larger than the limit of {} MiB for source code",
            MAX_SOURCE_BYTES >> 20
        )));
    }

    if language == Language::Python && is_indented_too_deeply(&source.text) {
        return Err(refusal(format!(
            "it is indented deeper than the limit of {MAX_INDENT_LEVELS} levels"
        )));
    }

    let mut lowerer = Lowerer::new(source, language, include_tests);
    let mut statements = outlined(&mut lowerer, seeds)
        .or_else(|| statements_in(&mut lowerer, 0..source.text.len(), true))
        .ok_or_else(|| {
            refusal("parsing it takes more work than the limit for a file of its size".to_owned())
        })?;
    if let Some(span) = lowerer.too_deep {
        return Err(SyntaxError {
            message: format!("it nests deeper than the limit of {MAX_NESTING} levels"),
            span,
        });
    }

    merge_classes(&mut statements);
    let mut definitions = HashMap::new();
    for (index, statement) in statements.iter().enumerate() {
        for name in statement.defines() {
            definitions.entry(name.clone()).or_insert(index);
        }
    }

    let Lowerer { mut functions, wildcards, syntax_errors, .. } = lowerer;
    functions.sort_by_key(|function| function.span.start);
    Ok(Module {
        source: Arc::clone(source),
        language,
        statements,
        definitions,
        wildcards,
        functions,
        syntax_errors,
    })
}

/// Nothing if the outline turns out wrong, or the rest of the file has an error.
fn outlined(lowerer: &mut Lowerer, seeds: &[usize]) -> Option<Vec<Expression>> {
    let (source, language) = (lowerer.source, lowerer.language);
    let bodies = outline::bodies(&source.text, language, seeds);
    if bodies.is_empty() {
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

    lowerer.deferred =
        bodies.into_iter().map(|body| (body.anchor, source.span(body.bytes))).collect();
    Some(named_children(root).into_iter().map(|node| lowerer.lower(node)).collect())
}

/// The statements of a deferred body. Nothing if it is past a limit.
pub fn body(module: &Module, span: Span) -> Option<Expression> {
    let (opening, closing) = match module.language {
        Language::Python => ("def f():\n", ""),
        Language::JavaScript => ("async function f() {\n", "}"),
        Language::Go => ("func f() {\n", "}"),
        Language::Rust => ("fn f() {\n", "}"),
    };

    let tree = tree(
        &module.source.path,
        module.language,
        &format!("{opening}{}{closing}", module.text(span)),
    )?;
    let mut lowerer = Lowerer::new(&module.source, module.language, false);
    lowerer.shift = span.range().start.cast_signed() - opening.len().cast_signed();
    // A syntax error can end the function early, and leave its other statements beside it.
    let parts = named_children(tree.root_node()).into_iter().enumerate();
    let parts =
        parts.map(
            |(index, node)| {
                if index == 0 { node.child_by_field_name("body").unwrap_or(node) } else { node }
            },
        );
    let kind = Kind::Sequence(parts.map(|node| lowerer.lower(node)).collect());
    lowerer.too_deep.is_none().then_some(Expression { span, kind })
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
