//! The intermediate representation (IR) that every language is lowered to.
//!
//! It keeps only what matters for tracking strings, lists and maps. Statements are expressions too.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::Language;
use crate::model::Span;
use crate::repo::Source;

pub type Name = Arc<str>;

pub const CONSTRUCTORS: [&str; 2] = ["__init__", "constructor"];

pub struct Module {
    pub source: Arc<Source>,
    pub language: Language,
    pub statements: Vec<Expression>,
    /// The statement that first defines each name, since a use may come before it.
    pub definitions: HashMap<Name, usize>,
    /// The modules named by `from x import *` or `export * from "x"`.
    pub wildcards: Vec<Name>,
    /// Methods and nested ones included, except inside a deferred body. Ordered by where they start.
    pub functions: Vec<Arc<Function>>,
    /// The regions that did not parse.
    pub syntax_errors: Vec<Span>,
}

pub struct Expression {
    pub span: Span,
    pub kind: Kind,
}

pub enum Kind {
    Null,
    Literal(Literal, String),
    /// A string, as its literal runs and the expressions between them.
    Template(Vec<Expression>),
    Name(Name),
    Member(Box<Expression>, Name),
    Index(Box<Expression>, Box<Expression>),
    /// The subject, the start and the end. A bound that is left out is null.
    Slice(Box<[Expression; 3]>),
    List(Vec<Element>),
    /// A dict, object or struct, with its type if one is written.
    Record(Option<Box<Expression>>, Vec<Element>),
    Call(Box<Expression>, Vec<Element>),
    Binary(Operator, Box<Expression>, Box<Expression>),
    Not(Box<Expression>),
    /// The test and both branches.
    If(Box<[Expression; 3]>),
    /// Opens a scope, except in Python.
    Block(Vec<Expression>),
    Sequence(Vec<Expression>),
    /// The pattern, the collection and the body.
    For(Box<[Expression; 3]>),
    /// Any other loop, or a `switch`: a body that `break` leaves.
    Loop(Box<Expression>),
    Try(Box<Expression>, Vec<Expression>),
    Assign(Assignment, Box<Expression>, Box<Expression>),
    /// A comprehension: an empty collection, and the loops that fill it with [`Kind::Yield`].
    Comprehension(Box<Expression>, Box<Expression>),
    /// Adds an item to the enclosing comprehension, or to the list that a generator produces.
    Yield(Box<Element>),
    Return(Box<Expression>),
    /// `break` or `continue`.
    Break,
    Throw,
    Function(Arc<Function>),
    Class(Arc<Class>),
    /// A module, or a name in it.
    Import(Name, Option<Name>),
    /// The statements of a function, which are parsed when it is first called.
    Deferred(OnceLock<Box<Expression>>),
    /// Anything else. Its parts are walked, and its value is unknown.
    Other(Vec<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    String,
    Boolean,
    Number,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Divide,
    Percent,
    Union,
    Or,
    And,
    Equal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assignment {
    Declare,
    Replace,
    /// `+=`, which changes a list in place, so that aliases see the change.
    Extend,
    /// `list = append(list, …)` and its like, which leave the old list alone.
    ExtendCopy,
}

/// An item, an entry or an argument.
pub struct Element {
    pub key: Option<Expression>,
    pub value: Expression,
    pub spread: Option<Spread>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    Items,
    Entries,
}

pub struct Function {
    /// Empty if it has none.
    pub name: Name,
    /// The class or type of a method.
    pub owner: Option<Name>,
    pub span: Span,
    /// The name of a method's receiver, such as `self` or `this`.
    pub receiver: Option<Name>,
    pub is_property: bool,
    pub is_public: bool,
    pub parameters: Vec<Parameter>,
    pub body: Expression,
}

/// A parameter, or a field of a class.
pub struct Parameter {
    pub pattern: Expression,
    pub default: Option<Expression>,
    pub annotation: Option<Expression>,
    pub rest: Option<Spread>,
}

pub struct Class {
    pub name: Name,
    pub span: Span,
    pub bases: Vec<Expression>,
    pub fields: Vec<Parameter>,
    pub methods: Vec<Arc<Function>>,
}

impl Expression {
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The names that this statement defines.
    pub fn defines(&self) -> Vec<&Name> {
        match &self.kind {
            Kind::Assign(Assignment::Declare | Assignment::Replace, target, _) => {
                target.name().into_iter().collect()
            }
            Kind::Class(class) => vec![&class.name],
            Kind::Sequence(parts) => parts.iter().flat_map(Self::defines).collect(),
            _ => Vec::new(),
        }
    }
}

impl Function {
    pub fn is_constructor(&self) -> bool {
        CONSTRUCTORS.contains(&&*self.name)
    }

    /// The name by which code calls it: the class's name for a constructor.
    pub fn called_as(&self) -> &Name {
        match &self.owner {
            Some(class) if self.is_constructor() => class,
            _ => &self.name,
        }
    }
}

impl From<Expression> for Element {
    fn from(value: Expression) -> Self {
        Self { key: None, value, spread: None }
    }
}

impl Element {
    pub fn keyed(key: Expression, value: Expression) -> Self {
        Self { key: Some(key), value, spread: None }
    }

    pub fn spread(spread: Spread, value: Expression) -> Self {
        Self { key: None, value, spread: Some(spread) }
    }
}

impl From<Expression> for Parameter {
    fn from(pattern: Expression) -> Self {
        Self { pattern, default: None, annotation: None, rest: None }
    }
}

impl Module {
    pub fn text(&self, span: Span) -> &str {
        self.source.text.get(span.range()).unwrap_or_default()
    }

    /// The functions around an offset, innermost first.
    pub fn functions_at(&self, offset: usize) -> impl Iterator<Item = &Arc<Function>> {
        let started =
            self.functions.partition_point(|function| function.span.range().start <= offset);
        self.functions[..started]
            .iter()
            .rev()
            .filter(move |function| offset < function.span.range().end)
    }
}
