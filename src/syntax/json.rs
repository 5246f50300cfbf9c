//! JSON, with the comments and trailing commas that editors' config files allow.

use jsonc_parser::ast::{self, ObjectPropName};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::{Entry, Node, Parsed, SyntaxError, Value, quoted};
use crate::model::Written;

pub fn parse(written: &impl Written) -> Parsed {
    let text = written.parseable();
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    match jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &options) {
        Ok(result) => Parsed::of(result.value.map(|value| node(&value, written))),
        Err(error) => {
            let span = written.origin_of(error.range().start..error.range().end).span;
            Parsed::failed(SyntaxError { message: error.kind().to_string(), span })
        }
    }
}

/// One value a line, as `--format '{{json .}}'` prints them. Nothing unless every line is one.
pub fn parse_lines(written: &impl Written) -> Option<Parsed> {
    let mut all = Parsed::default();
    let mut start = 0;
    for line in written.parseable().split_inclusive('\n') {
        let parsed = parse(&written.text_of(start..start + line.len()));
        if parsed.error.is_some() {
            return None;
        }
        all.documents.extend(parsed.documents);
        start += line.len();
    }
    Some(all)
}

fn node(value: &ast::Value, written: &impl Written) -> Node {
    let range = value.start()..value.end();
    match value {
        ast::Value::StringLit(string) => {
            Value::Scalar { text: quoted(written, range, &string.value), quoted: true }
        }
        ast::Value::NumberLit(_) | ast::Value::BooleanLit(_) => {
            Value::Scalar { text: written.text_of(range), quoted: false }
        }
        ast::Value::NullKeyword(_) => Value::Null(written.origin_of(range)),
        ast::Value::Array(array) => Value::List(
            array.elements.iter().map(|item| node(item, written)).collect(),
            written.origin_of(range),
        ),
        ast::Value::Object(object) => {
            let entry = |property: &ast::ObjectProp| {
                let range = property.name.start()..property.name.end();
                let key = match &property.name {
                    ObjectPropName::String(name) => quoted(written, range, &name.value),
                    ObjectPropName::Word(_) => written.text_of(range),
                };
                Entry { key, value: node(&property.value, written) }
            };
            let mut entries = object.properties.iter().map(entry).collect();
            super::keep_last_of_each(&mut entries);
            Value::Map(entries, written.origin_of(range))
        }
    }
    .into()
}
