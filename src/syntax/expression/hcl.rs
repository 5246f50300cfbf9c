//! HCL, the language of Terraform, OpenTofu and Nomad.

use std::ops::Range;

use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator};
use hcl_edit::structure::{self, Structure};
use hcl_edit::template::{Directive, Element, Template};
use hcl_edit::{Span as Spanned, parser};

use super::{Expr, For, Kind, Step};
use crate::model::{Span, Text, Written};
use crate::syntax::{SyntaxError, Value, quoted};

#[derive(Debug, Default)]
pub struct Body {
    pub attributes: Vec<(Text, Expr)>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Block {
    pub kind: Text,
    pub labels: Vec<Text>,
    pub body: Body,
    pub span: Span,
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Expr> {
        self.attributes.iter().find(|(key, _)| key.as_str() == name).map(|(_, value)| value)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind.as_str() == kind)
    }
}

pub fn parse(written: &impl Written) -> Result<Body, SyntaxError> {
    let body =
        parser::parse_body(&written.parseable()).map_err(|error| failure(written, &error))?;
    Ok(Lowering(written).body(&body))
}

/// A file for `templatefile`.
pub fn parse_template(written: &impl Written) -> Result<Expr, SyntaxError> {
    let text = written.parseable();
    let template = parser::parse_template(&text).map_err(|error| failure(written, &error))?;
    Ok(Lowering(written).template(&template, 0..text.len()))
}

fn failure(written: &impl Written, error: &parser::Error) -> SyntaxError {
    let at = written.parseable().floor_char_boundary(error.location().offset());
    SyntaxError { message: error.message().to_owned(), span: written.origin_of(at..at).span }
}

struct Lowering<'a, W>(&'a W);

impl<W: Written> Lowering<'_, W> {
    fn body(&self, body: &structure::Body) -> Body {
        let mut lowered = Body::default();
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => {
                    let value = self.expr(&attribute.value, &range_of(attribute));
                    lowered.attributes.push((self.0.text_of(range_of(&attribute.key)), value));
                }
                Structure::Block(block) => {
                    let label = |label: &structure::BlockLabel| {
                        quoted(self.0, range_of(label), label.as_str())
                    };
                    lowered.blocks.push(Block {
                        kind: self.0.text_of(range_of(&block.ident)),
                        labels: block.labels.iter().map(label).collect(),
                        body: self.body(&block.body),
                        span: self.span(range_of(block)),
                    });
                }
            }
        }
        lowered
    }

    /// The parser gives no place to an operation inside another, so that takes the `outer` one.
    fn expr(&self, expression: &Expression, outer: &Range<usize>) -> Expr {
        let range = expression.span().unwrap_or_else(|| outer.clone());
        let lower = |inner: &Expression| self.expr(inner, &range);

        let kind = match expression {
            Expression::Null(_) => {
                Kind::Literal(Value::Null(self.0.origin_of(range.clone())).into())
            }
            Expression::Bool(_) | Expression::Number(_) => {
                Kind::Literal(self.0.text_of(range.clone()).into())
            }
            Expression::String(string) => return Expr::string(quoted(self.0, range, string)),
            Expression::StringTemplate(template) => return self.template(template, range),
            Expression::HeredocTemplate(heredoc) => return self.template(&heredoc.template, range),
            Expression::Parenthesis(parenthesis) => return lower(parenthesis.inner()),
            Expression::Variable(name) => Kind::Name(name.as_str().to_owned()),
            Expression::Array(items) => Kind::List(items.iter().map(lower).collect()),
            Expression::Object(object) => {
                let key = |key: &ObjectKey| match key {
                    ObjectKey::Ident(name) => Expr::string(self.0.text_of(range_of(name))),
                    ObjectKey::Expression(key) => lower(key),
                };
                Kind::Map(object.iter().map(|(k, value)| (key(k), lower(value.expr()))).collect())
            }
            Expression::Conditional(choice) => Kind::If(Box::new(
                [&choice.cond_expr, &choice.true_expr, &choice.false_expr].map(lower),
            )),
            Expression::FuncCall(call) => {
                let name = call.name.name.as_str();
                let spread = if call.args.expand_final() { "..." } else { "" };
                Kind::Call(format!("{name}{spread}"), call.args.iter().map(lower).collect())
            }
            Expression::UnaryOp(unary) => {
                Kind::Call(unary.operator.as_str().to_owned(), vec![lower(&unary.expr)])
            }
            Expression::BinaryOp(binary) => Kind::Call(
                binary.operator.as_str().to_owned(),
                vec![lower(&binary.lhs_expr), lower(&binary.rhs_expr)],
            ),
            Expression::Traversal(path) => {
                let steps = path.operators.iter().map(|step| self.step(step, range_of(step)));
                Kind::Path(Box::new(lower(&path.expr)), steps.collect())
            }
            Expression::ForExpr(each) => Kind::For(Box::new(For {
                key_name: each.intro.key_var.as_ref().map(|name| name.as_str().to_owned()),
                value_name: each.intro.value_var.as_str().to_owned(),
                collection: lower(&each.intro.collection_expr),
                key: each.key_expr.as_ref().map(lower),
                value: lower(&each.value_expr),
                filter: each.cond.as_ref().map(|filter| lower(&filter.expr)),
            })),
        };
        Expr { kind, span: self.span(range) }
    }

    fn step(&self, step: &TraversalOperator, range: Range<usize>) -> Step {
        let key = |name: &str| Step::Key(Expr::string(Text::known(name, self.span(range.clone()))));
        match step {
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => Step::Splat,
            TraversalOperator::GetAttr(name) => key(name.as_str()),
            TraversalOperator::LegacyIndex(index) => key(&index.value().to_string()),
            TraversalOperator::Index(index) => Step::Key(self.expr(index, &range)),
        }
    }

    fn template(&self, template: &Template, range: Range<usize>) -> Expr {
        let source = self.0.parseable();
        let part = |element: &Element| match element {
            Element::Literal(literal) => {
                let place = range_of(literal);
                let mut text = self.0.text_of(place.clone()).decoded(literal);

                // `~` strips the white space beside it, up to the line break.
                let string = text.as_str();
                let mut kept = 0..string.len();
                if source[..place.start].ends_with("~}") {
                    let first = string.split_inclusive('\n').next().unwrap_or_default();
                    kept.start = first.len() - first.trim_start().len();
                }
                if source[place.end..].starts_with("%{~") || source[place.end..].starts_with("${~")
                {
                    let last = string.split_inclusive('\n').next_back().unwrap_or_default();
                    kept.end = kept.start.max(kept.end - (last.len() - last.trim_end().len()));
                }
                if kept.len() < text.len() {
                    text = text.slice(kept);
                }
                Expr::string(text)
            }
            Element::Interpolation(inner) => self.expr(&inner.expr, &range_of(inner)),
            Element::Directive(directive) => self.directive(directive, range_of(element)),
        };
        Expr::template(template.iter().map(part).collect(), self.span(range))
    }

    fn directive(&self, directive: &Directive, range: Range<usize>) -> Expr {
        let span = self.span(range.clone());
        match directive {
            Directive::If(choice) => {
                let otherwise = match &choice.else_expr {
                    Some(otherwise) => self.template(&otherwise.template, range.clone()),
                    None => Expr::string(Text::known("", span)),
                };
                let test = self.expr(&choice.if_expr.cond_expr, &range);
                let then = self.template(&choice.if_expr.template, range);
                Expr { kind: Kind::If(Box::new([test, then, otherwise])), span }
            }
            Directive::For(each) => {
                let each = &each.for_expr;
                let each = For {
                    key_name: each.key_var.as_ref().map(|name| name.as_str().to_owned()),
                    value_name: each.value_var.as_str().to_owned(),
                    collection: self.expr(&each.collection_expr, &range),
                    key: None,
                    value: self.template(&each.template, range),
                    filter: None,
                };
                Expr::repeated(each, span)
            }
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.0.origin_of(range).span
    }
}

fn range_of(item: &impl Spanned) -> Range<usize> {
    item.span().unwrap_or_default()
}
