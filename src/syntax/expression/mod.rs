//! The expression languages of infrastructure code, HCL and Jinja, parsed into one tree.

pub mod hcl;
pub mod jinja;

use super::{Node, Value};
use crate::model::{Span, Text};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Node),
    Name(String),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    /// Parts that are joined into one string.
    Template(Vec<Expr>),
    /// A value, and the attributes and indexes that are taken from it.
    Path(Box<Expr>, Vec<Step>),
    /// A function, a filter or an operator.
    Call(String, Vec<Expr>),
    /// The test, and the values for true and for false.
    If(Box<[Expr; 3]>),
    For(Box<For>),
    /// Syntax that is not followed.
    Unknown,
}

#[derive(Clone, Debug)]
pub enum Step {
    Key(Expr),
    /// `[*]`: the steps after it apply to each item.
    Splat,
}

/// A loop that builds a list, or a map if it has a `key`.
#[derive(Clone, Debug)]
pub struct For {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub filter: Option<Expr>,
}

impl Expr {
    pub fn literal(node: Node) -> Self {
        Self { span: node.origin().span, kind: Kind::Literal(node) }
    }

    pub fn string(text: Text) -> Self {
        Self::literal(Value::Scalar { text, quoted: true }.into())
    }

    /// A tree of data, in which `template` parses each string.
    pub fn from_data(node: &Node, template: &impl Fn(&Text) -> Self) -> Self {
        let kind = match &node.value {
            // A tag such as `!vault` marks a value that is not what it seems.
            Value::Scalar { .. } if node.tag.as_deref() == Some("!vault") => Kind::Unknown,
            Value::Scalar { text, .. } if text.as_str().contains('{') => return template(text),
            Value::Null(_) | Value::Scalar { .. } => Kind::Literal(node.clone()),
            Value::List(items, _) => {
                Kind::List(items.iter().map(|item| Self::from_data(item, template)).collect())
            }
            Value::Map(entries, _) => Kind::Map(
                entries
                    .iter()
                    .map(|entry| {
                        let key = Self::from_data(&entry.key.clone().into(), template);
                        (key, Self::from_data(&entry.value, template))
                    })
                    .collect(),
            ),
        };
        Self { kind, span: node.origin().span }
    }

    /// The text of a literal or of a bare name.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(node) => node.as_str(),
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// A string made of `parts`. One part alone keeps its type, so `"${list}"` is a list.
    fn template(mut parts: Vec<Self>, span: Span) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        Self { kind: Kind::Template(parts), span }
    }

    /// The loop of a template, whose results are joined.
    fn repeated(each: For, span: Span) -> Self {
        let parts = Self { kind: Kind::For(Box::new(each)), span };
        let arguments = vec![Self::string(Text::known("", span)), parts];
        Self { kind: Kind::Call("join".to_owned(), arguments), span }
    }
}

impl Step {
    /// The key, if it is written out.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Key(Expr { kind: Kind::Literal(node), .. }) => node.as_str(),
            _ => None,
        }
    }
}
