//! Values as YAML, JSON and TOML text in which every key and scalar keeps its place.

use super::decode::typed_scalar;
use super::format::{is_unprintable, shortest_float, write_quoted};
use super::{Data, Key, Limit, Meter, Traced, Value};

pub struct Encoder<'a> {
    output: Traced,
    meter: &'a Meter,
}

type Written = Result<(), Limit>;

impl<'a> Encoder<'a> {
    pub fn run(
        meter: &'a Meter,
        encode: impl FnOnce(&mut Self) -> Written,
    ) -> Result<Traced, Limit> {
        let mut encoder = Self { output: Traced::default(), meter };
        encode(&mut encoder)?;
        Ok(encoder.output)
    }

    /// Block style with sorted keys. `list_indent` is how far a list is set in below its key.
    pub fn yaml(
        &mut self,
        value: &Value,
        indent: usize,
        list_indent: usize,
        depth: usize,
    ) -> Written {
        self.meter.descend(depth)?;
        let value = value.plain();
        if !is_block(value) {
            return self.yaml_scalar(value, indent.max(2));
        }

        for (index, item) in value.as_list().unwrap_or_default().iter().enumerate() {
            self.new_line_if(index > 0, indent)?;
            self.output.push_str("- ");
            self.yaml(item, indent + 2, list_indent, depth + 1)?;
        }

        let Some(map) = value.as_map() else {
            return Ok(());
        };

        for (index, (key, item)) in map.entries().iter().enumerate() {
            self.new_line_if(index > 0, indent)?;
            let name = Value::key_of(key, item);
            if key.contains('\n') { self.literal(&name) } else { self.yaml_scalar(&name, indent) }?;
            let inner = indent + if item.as_list().is_some() { list_indent } else { 2 };
            self.output.push_str(if is_block(item) { ":" } else { ": " });
            self.new_line_if(is_block(item), inner)?;
            self.yaml(item, inner, list_indent, depth + 1)?;
        }

        Ok(())
    }

    pub fn json(&mut self, value: &Value, is_pretty: bool, depth: usize) -> Written {
        self.meter.descend(depth)?;
        let value = value.plain();
        if !is_block(value) {
            return self.literal(value);
        }

        let is_list = value.as_list().is_some();
        self.output.push_str(if is_list { "[" } else { "{" });
        for (index, (key, item)) in members(value).iter().enumerate() {
            self.output.push_str(if index > 0 { "," } else { "" });
            self.new_line_if(is_pretty, 2 * (depth + 1))?;
            if !is_list {
                self.literal(&Value::key_of(key, item))?;
                self.output.push_str(if is_pretty { ": " } else { ":" });
            }
            self.json(item, is_pretty, depth + 1)?;
        }

        self.new_line_if(is_pretty, 2 * depth)?;
        self.output.push_str(if is_list { "]" } else { "}" });
        Ok(())
    }

    /// The entries of a table, with anything nested written inline.
    pub fn toml(&mut self, value: &Value, depth: usize) -> Written {
        self.meter.descend(depth)?;
        if value.as_list().is_none() && value.as_map().is_none() {
            return self.literal(value.plain());
        }

        let is_list = value.as_list().is_some();
        let (open, close) = if is_list { ("[", "]") } else { ("{", "}") };
        let (open, between, close) =
            if depth == 0 && !is_list { ("", "\n", "\n") } else { (open, ", ", close) };
        self.output.push_str(open);
        for (index, (key, item)) in
            members(value).iter().filter(|(_, item)| !item.is_nil()).enumerate()
        {
            self.output.push_str(if index > 0 { between } else { "" });
            if !is_list {
                let is_bare =
                    key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
                let key = Value::key_of(key, item);
                if is_bare {
                    key.write_to(&mut self.output, self.meter)
                } else {
                    self.literal(&key)
                }?;
                self.output.push_str(" = ");
            }
            self.toml(item, depth + 1)?;
        }

        self.output.push_str(close);
        Ok(())
    }

    /// A scalar or an empty collection, as JSON.
    fn literal(&mut self, value: &Value) -> Written {
        let text = match &value.data {
            Data::Str(_) | Data::Traced(_) => {
                return write_quoted(&*value.to_traced(self.meter)?, &mut self.output, self.meter);
            }
            Data::Float(number) => &shortest_float(*number, 21),
            Data::Nil => "null",
            Data::List(_) => "[]",
            Data::Map(_) => "{}",
            _ => return value.write_to(&mut self.output, self.meter),
        };
        value.write_as(text, &mut self.output, self.meter)
    }

    fn yaml_scalar(&mut self, value: &Value, indent: usize) -> Written {
        let Some(text) = value.as_str() else {
            return self.literal(value);
        };

        let is_printable = !text
            .contains(|character| is_unprintable(character) && !matches!(character, '\n' | '\t'));
        if text.contains('\n') && is_printable && !text.starts_with([' ', '\n', '\t']) {
            self.literal_block(&*value.to_traced(self.meter)?, indent)
        } else if typed_scalar(text).is_some()
            || is_date_or_time(text)
            || text.contains(is_unprintable)
        {
            self.literal(value)
        } else if can_be_plain(text) {
            value.write_to(&mut self.output, self.meter)
        } else {
            let doubled =
                value.to_traced(self.meter)?.rewritten(|part| part.replace('\'', "''").into());
            self.output.write_metered(self.meter, |output| {
                output.push_str("'");
                output.append(&doubled);
                output.push_str("'");
            })
        }
    }

    fn literal_block(&mut self, traced: &Traced, indent: usize) -> Written {
        let text = traced.as_str();
        let body = text.strip_suffix('\n');
        self.output
            .push_str(body.map_or("|-", |body| if body.ends_with('\n') { "|+" } else { "|" }));
        let mut start = 0;
        for line in body.unwrap_or(text).split('\n') {
            self.new_line_if(true, if line.is_empty() { 0 } else { indent })?;
            self.output.write_metered(self.meter, |output| {
                output.push_range(traced, start..start + line.len())
            })?;
            start += line.len() + 1;
        }

        Ok(())
    }

    fn new_line_if(&mut self, is_needed: bool, indent: usize) -> Written {
        if !is_needed {
            return Ok(());
        }
        self.output.write_metered(self.meter, |output| {
            output.push_str("\n");
            (0..indent / 2).for_each(|_| output.push_str("  "));
        })
    }
}

fn is_block(value: &Value) -> bool {
    (value.as_list().is_some() || value.as_map().is_some()) && value.is_truthy()
}

/// A map's entries, or a list's items under empty keys.
fn members(value: &Value) -> Vec<(Key, Value)> {
    let unnamed =
        |items: &[Value]| items.iter().map(|item| (Key::default(), item.clone())).collect();
    value.as_list().map_or_else(|| value.entries(), unnamed)
}

fn is_date_or_time(text: &str) -> bool {
    let is_numeric =
        |separator: u8| text.bytes().all(|byte| byte.is_ascii_digit() || byte == separator);
    text.starts_with(|first: char| first.is_ascii_digit())
        && (is_numeric(b':') || (text.len() == 10 && is_numeric(b'-')))
}

fn can_be_plain(text: &str) -> bool {
    let opens_structure = match text.as_bytes() {
        [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => true,
        [first, ..] => {
            b"#,[]{}&*!|>'\"%@` ".contains(first)
                || text.starts_with("---")
                || text.starts_with("...")
        }
        [] => true,
    };

    !(opens_structure
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text == "<<")
}
