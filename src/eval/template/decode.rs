//! Parsed YAML and JSON as template values, typed as Helm types them.

use std::rc::Rc;

use super::traced::Mark;
use super::{Data, Key, Place, Traced, Value};
use crate::model::{Span, Text};
use crate::syntax::{self, Node};

impl Value {
    pub fn from_node(node: &Node) -> Self {
        Self::from_entry(node, None)
    }

    fn from_entry(node: &Node, key: Option<Span>) -> Self {
        let value = match &node.value {
            syntax::Value::Null(_) => Self::default(),
            syntax::Value::Scalar { text, .. } if text.is_wholly_unknown() => {
                Data::Unknown { written: text.as_str().into(), is_set: true }.into()
            }
            syntax::Value::Scalar { text, quoted } => {
                let typed = if *quoted { None } else { typed_scalar(text.as_str()) };
                typed.unwrap_or_else(|| string(text)).into()
            }
            syntax::Value::List(items, _) => Self::list(items.iter().map(Self::from_node)),
            syntax::Value::Map(entries, _) => Self::map(entries.iter().map(|entry| {
                (
                    Key::from(entry.key.as_str()),
                    Self::from_entry(&entry.value, Some(entry.key.origin.span)),
                )
            })),
        };

        value.placed(Some(Place { span: node.origin().span, key, is_input: true }))
    }
}

/// Only a string of several lines, or with unknown parts, is worth tracing in pieces.
fn string(text: &Text) -> Data {
    if text.is_known() && !text.as_str().contains('\n') {
        return Data::Str(text.as_str().into());
    }
    Data::Traced(Rc::new(text.into()))
}

impl From<&Text> for Traced {
    fn from(text: &Text) -> Self {
        let mut traced = Self::default();
        for (part, span, unknown) in text.parts() {
            traced.push(
                part,
                Mark {
                    span: Some(span),
                    is_input: true,
                    is_unknown: unknown.is_some(),
                    ..Mark::default()
                },
            );
        }

        traced
    }
}

/// What YAML 1.1 makes of a plain scalar, unless that is a string. Every number is a float.
pub fn typed_scalar(word: &str) -> Option<Data> {
    match word {
        "" | "~" | "null" | "Null" | "NULL" => Some(Data::Nil),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => {
            Some(Data::Bool(true))
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => {
            Some(Data::Bool(false))
        }
        _ if word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            let digits = word.replace('_', "");
            let float = || digits.parse::<f64>().ok().filter(|number| number.is_finite());
            integer(&digits).map(|number| number as f64).or_else(float).map(Data::Float)
        }
        _ => None,
    }
}

/// An integer in Go's syntax, where a prefix chooses the base.
pub fn integer(word: &str) -> Option<i64> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };

    if digits.starts_with(['-', '+']) {
        return None;
    }

    let magnitude = i64::from_str_radix(digits, radix).ok()?;
    Some(if word.starts_with('-') { -magnitude } else { magnitude })
}
