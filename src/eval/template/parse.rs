//! A parsed template, and the way from its offsets to the files.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gotmpl::TemplateError;
use gotmpl::parse::{DefineNode, ListNode, Node, Parser, TextNode};

use super::traced::Mark;
use super::{Key, Place, Traced};
use crate::model::Span;
use crate::repo::Source;
use crate::syntax::SyntaxError;

/// The parser recurses once for each `else if` of a chain, with no limit of its own.
const MAX_ELSE_BRANCHES: usize = 10_000;
/// The parser stops in silence at a stray `end` and accepts a missing one. Either loses this action.
const END_MARKER: &str = "{{nil}}";
/// An action's span is cut short here.
const ACTION_BYTES: usize = 400;

pub struct Template {
    source: TemplateSource,
    body: ListNode,
    definitions: Vec<DefineNode>,
}

enum TemplateSource {
    File(Arc<Source>),
    /// A string given to `tpl`, and the action that gave it.
    Computed(Traced, Span),
}

/// Something that can be included: a `define`, or a whole template.
#[derive(Clone)]
pub struct Definition {
    pub(super) template: Rc<Template>,
    index: Option<usize>,
}

impl Definition {
    pub fn whole(template: &Rc<Template>) -> Self {
        Self { template: Rc::clone(template), index: None }
    }

    pub(super) fn body(&self) -> &ListNode {
        self.index.map_or(&self.template.body, |index| &self.template.definitions[index].body)
    }
}

impl Template {
    pub fn parse(source: Arc<Source>) -> Result<Rc<Self>, SyntaxError> {
        match parse_text(&source.text) {
            Ok((body, definitions)) => {
                Ok(Rc::new(Self { source: TemplateSource::File(source), body, definitions }))
            }
            Err((line, message)) => {
                let line = source.line_range(line.max(1)).unwrap_or_default();
                Err(SyntaxError { message, span: source.span(line) })
            }
        }
    }

    pub(super) fn computed(text: Traced, given_at: Span) -> Option<Rc<Self>> {
        let (body, definitions) = parse_text(text.as_str()).ok()?;
        Some(Rc::new(Self { source: TemplateSource::Computed(text, given_at), body, definitions }))
    }

    /// Its `define`s in the order written, each with whether it is blank, so that it replaces no other.
    pub fn definitions(self: &Rc<Self>) -> impl Iterator<Item = (&Key, Definition, bool)> {
        self.definitions.iter().enumerate().map(|(index, define)| {
            (
                &define.name,
                Definition { template: Rc::clone(self), index: Some(index) },
                define.body.is_empty_tree(),
            )
        })
    }

    pub fn start(&self) -> Span {
        self.place(0..0).span
    }

    pub(super) fn place(&self, range: Range<usize>) -> Place {
        let literal = |span| Place { span, key: None, is_input: false };
        match &self.source {
            TemplateSource::File(source) => literal(source.span(range)),
            TemplateSource::Computed(text, given_at) => {
                text.place_of(range).unwrap_or(literal(*given_at))
            }
        }
    }

    /// The place of the literal or field that starts at `offset`.
    pub(super) fn word_place(&self, offset: usize, length: usize) -> Place {
        self.place(offset..self.text().len().min(offset + length))
    }

    /// The inside of the action whose first word is at `offset`.
    pub(super) fn action_span(&self, offset: usize) -> Span {
        let rest = self.text().as_bytes().get(offset..).unwrap_or_default();
        let rest = &rest[..rest.len().min(ACTION_BYTES)];
        let inside = &rest[..memchr::memchr2(b'}', b'\n', rest).unwrap_or(rest.len())];
        let length = inside.strip_suffix(b"-").unwrap_or(inside).trim_ascii_end().len();
        self.place(offset..offset + length).span
    }

    pub(super) fn write_text(&self, node: &TextNode, output: &mut Traced) {
        // Where white space was trimmed off the front, the node's offset still lies before it.
        let rest = self.text().get(node.pos.offset..).unwrap_or_default();
        let trimmed = if node.text.starts_with(char::is_whitespace) {
            0
        } else {
            rest.len() - rest.trim_start().len()
        };
        let start = node.pos.offset + trimmed;
        let range = start..self.text().len().min(start + node.text.len());
        match &self.source {
            TemplateSource::File(source) => {
                output.push(&node.text, Mark { span: Some(source.span(range)), ..Mark::default() });
            }
            TemplateSource::Computed(text, _) => output.push_range(text, range),
        }
    }

    fn text(&self) -> &str {
        match &self.source {
            TemplateSource::File(source) => &source.text,
            TemplateSource::Computed(text, _) => text.as_str(),
        }
    }
}

/// A failure is a line and its cause.
fn parse_text(text: &str) -> Result<(ListNode, Vec<DefineNode>), (usize, String)> {
    if memchr::memmem::find_iter(text.as_bytes(), "else").nth(MAX_ELSE_BRANCHES).is_some() {
        return Err((
            1,
            format!("it has more than the limit of {MAX_ELSE_BRANCHES} `else` branches"),
        ));
    }
    let mut marked = with_comments_widened(text);
    // The line end keeps a final `{` of the text from joining the marker.
    marked.extend(["\n", END_MARKER]);
    let parse = |text: &str| Parser::new(text, "{{", "}}").and_then(Parser::parse);
    let parsed = parse(&marked).or_else(|_| parse(&without_trailing_pipes(&marked)));
    let (mut body, definitions) = parsed.map_err(|error| match error {
        // The rest of the message quotes the file, which may hold a secret.
        TemplateError::Parse { line, message, .. } | TemplateError::Lex { line, message, .. } => (
            line,
            format!(
                "the template is malformed: {}",
                message.split([':', '(']).next().unwrap_or_default().trim()
            ),
        ),
        _ => (1, "the template is malformed".to_owned()),
    })?;
    if !matches!(body.nodes.pop(), Some(Node::Action(action)) if action.pos.offset > text.len()) {
        return Err((1, "the template's blocks and its `end` actions do not pair up".to_owned()));
    }
    if let Some(Node::Text(last)) = body.nodes.last_mut() {
        last.text = last.text.strip_suffix('\n').unwrap_or(&last.text).into();
    }
    Ok((body, definitions))
}

/// The parser trims on both sides of `{{- /* … */}}`. So such a comment loses its `-`, and opens
/// before the white space that it was to trim instead. That keeps every offset.
fn with_comments_widened(text: &str) -> String {
    let mut widened = String::with_capacity(text.len() + 1 + END_MARKER.len());
    for at in memchr::memmem::find_iter(text.as_bytes(), "/*") {
        let Some(before) = text[widened.len()..at].trim_end().strip_suffix("{{-") else {
            widened.push_str(&text[widened.len()..at]);
            continue;
        };
        let opening = widened.len() + before.len();
        // A brace must stay apart from the two that follow it.
        let kept = before.trim_end().len() + usize::from(before.trim_end().ends_with('{'));
        let (kept, space) = before.split_at(before.ceil_char_boundary(kept));
        widened.extend([kept, "{{", space, " ", &text[opening + "{{-".len()..at]]);
    }
    widened.push_str(&text[widened.len()..]);
    widened
}

/// Go accepts `{{ x | f | }}`. Blanking the last pipe keeps every offset.
fn without_trailing_pipes(text: &str) -> String {
    let ends_pipeline =
        |rest: &str| ["}}", "-}}", ")"].iter().any(|end| rest.trim_start().starts_with(end));
    let mut is_in_action = false;
    let blank = |(at, character): (usize, char)| {
        is_in_action =
            text[at..].starts_with("{{") || (is_in_action && !text[at..].starts_with("}}"));
        if is_in_action && character == '|' && ends_pipeline(&text[at + 1..]) {
            ' '
        } else {
            character
        }
    };
    text.char_indices().map(blank).collect()
}
