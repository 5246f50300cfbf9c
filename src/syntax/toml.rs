//! TOML with spans.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Entry, Node, Parsed, SyntaxError, Value, quoted};
use crate::model::Written;

pub fn parse(written: &impl Written) -> Parsed {
    let text = written.parseable();
    match DeTable::parse(&text) {
        Ok(table) => Parsed::of(Some(map(table.get_ref(), 0..text.len(), written).into())),
        Err(error) => {
            let span = written.origin_of(error.span().unwrap_or(0..0)).span;
            Parsed::failed(SyntaxError { message: error.message().to_owned(), span })
        }
    }
}

fn map(table: &DeTable, range: std::ops::Range<usize>, written: &impl Written) -> Value {
    let entries = table.iter().map(|(key, value)| Entry {
        key: quoted(written, key.span(), key.get_ref()),
        value: node(value, written),
    });
    Value::Map(entries.collect(), written.origin_of(range))
}

fn node(value: &Spanned<DeValue>, written: &impl Written) -> Node {
    let range = value.span();
    match value.get_ref() {
        DeValue::String(string) => {
            Value::Scalar { text: quoted(written, range, string), quoted: true }
        }
        DeValue::Array(items) => Value::List(
            items.iter().map(|item| node(item, written)).collect(),
            written.origin_of(range),
        ),
        DeValue::Table(table) => map(table, range, written),
        _ => Value::Scalar { text: written.text_of(range), quoted: false },
    }
    .into()
}
