//! A parsed template, and the way from its offsets to the files.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gotmpl::parse::{DefineNode, ListNode, TextNode};

use super::traced::Mark;
use super::{Key, Place, Traced};
use crate::model::Span;
use crate::repo::Source;
use crate::syntax::{SyntaxError, go_template};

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
        match go_template::parse(&source.text) {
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
        let (body, definitions) = go_template::parse(text.as_str()).ok()?;
        Some(Rc::new(Self { source: TemplateSource::Computed(text, given_at), body, definitions }))
    }

    /// Its `define`s in the order written, each with whether it is blank, so that it replaces no
    /// other.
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
