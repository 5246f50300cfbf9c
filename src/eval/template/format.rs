//! Values as Go's `fmt` prints them.

use std::borrow::Cow;
use std::fmt::Write;

use super::traced::Mark;
use super::{Data, Limit, Meter, Traced, Value};

impl Value {
    /// As `%v` prints it.
    pub fn to_traced(&self, meter: &Meter) -> Result<Cow<'_, Traced>, Limit> {
        if let Data::Traced(traced) = &self.data {
            meter.spend_text(traced.as_str().len())?;
            return Ok(Cow::Borrowed(traced));
        }
        let mut text = Traced::default();
        self.write_to(&mut text, meter)?;
        Ok(Cow::Owned(text))
    }

    pub(super) fn write_to(&self, output: &mut Traced, meter: &Meter) -> Result<(), Limit> {
        self.write_at(output, meter, 0)
    }

    /// Writes `text` as coming from this value's place.
    pub(super) fn write_as(
        &self,
        text: &str,
        output: &mut Traced,
        meter: &Meter,
    ) -> Result<(), Limit> {
        output.write_metered(meter, |output| {
            output.push(text, Mark { is_unknown: self.is_unknown(), ..self.place.into() })
        })
    }

    fn write_at(&self, output: &mut Traced, meter: &Meter, depth: usize) -> Result<(), Limit> {
        meter.descend(depth)?;
        match &self.data {
            Data::Nil => self.write_as("<nil>", output, meter),
            Data::Bool(flag) => self.write_as(if *flag { "true" } else { "false" }, output, meter),
            Data::Int(number) => self.write_as(&number.to_string(), output, meter),
            Data::Float(number) => self.write_as(&shortest_float(*number, 6), output, meter),
            Data::Str(text) | Data::Unknown { written: text, .. } => {
                self.write_as(text, output, meter)
            }
            Data::Traced(traced) => output.write_metered(meter, |output| output.append(traced)),
            Data::Object(object) => object.state.write_at(output, meter, depth + 1),
            Data::List(_) | Data::Map(_) => {
                let items = self
                    .as_list()
                    .unwrap_or_default()
                    .iter()
                    .map(|item| (String::new(), item.clone()));
                let entries =
                    self.entries().into_iter().map(|(key, value)| (format!("{key}:"), value));
                output.push_str(if self.as_list().is_some() { "[" } else { "map[" });
                for (index, (label, item)) in items.chain(entries).enumerate() {
                    output.push_str(if index == 0 { "" } else { " " });
                    self.write_as(&label, output, meter)?;
                    item.write_at(output, meter, depth + 1)?;
                }
                output.push_str("]");
                Ok(())
            }
        }
    }

    /// As `%T` prints it.
    pub(super) fn type_name(&self) -> &'static str {
        match &self.data {
            Data::Nil | Data::Unknown { is_set: false, .. } => "<nil>",
            Data::Bool(_) => "bool",
            Data::Int(_) => "int",
            Data::Float(_) => "float64",
            Data::Str(_) | Data::Traced(_) | Data::Unknown { .. } => "string",
            Data::List(_) => "[]interface {}",
            Data::Map(_) => "map[string]interface {}",
            Data::Object(object) => object.kind,
        }
    }
}

/// The fewest digits that identify the number, with an exponent from `10^exponent_from` up.
pub fn shortest_float(number: f64, exponent_from: i32) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(_, exponent)| exponent.parse::<i32>().ok()) {
        Some(exponent) if exponent < -4 || exponent >= exponent_from => go_exponent(&scientific),
        _ => number.to_string(),
    }
}

/// Go gives an exponent a sign and two digits.
fn go_exponent(scientific: &str) -> String {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

/// In double quotes, with escapes that Go, JSON and YAML all read alike.
pub fn write_quoted(text: &Traced, output: &mut Traced, meter: &Meter) -> Result<(), Limit> {
    output.write_metered(meter, |output| {
        output.push_str("\"");
        if text.as_str().contains(needs_escape) {
            output.append(&text.rewritten(escaped));
        } else {
            output.append(text);
        }
        output.push_str("\"");
    })
}

pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn needs_escape(character: char) -> bool {
    matches!(character, '"' | '\\') || is_unprintable(character)
}

fn escaped(text: &str) -> Cow<'_, str> {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ if is_unprintable(character) => {
                _ = write!(escaped, "\\u{:04x}", u32::from(character))
            }
            _ => escaped.push(character),
        }
    }
    escaped.into()
}

/// What stands between `%` and the end of a verb.
#[derive(Default)]
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Counted from 1, as in `%[2]s`.
    argument: Option<usize>,
    letter: char,
}

pub fn printf(format: &Traced, arguments: &[Value], meter: &Meter) -> Result<Traced, Limit> {
    let text = format.as_str();
    let mut output = Traced::default();
    let (mut done, mut next, mut is_reordered) = (0, 0, false);
    while let Some(percent) = text[done..].find('%').map(|offset| done + offset) {
        output.write_metered(meter, |output| output.push_range(format, done..percent))?;
        let mut rest = &text[percent + 1..];
        let verb = Verb::take(&mut rest);
        done = text.len() - rest.len();
        if verb.letter == '%' {
            output.push_str("%");
            continue;
        }
        is_reordered |= verb.argument.is_some();
        next = verb.argument.map_or(next, |argument| argument.saturating_sub(1));
        match arguments.get(next) {
            Some(argument) => verb.write(argument, &mut output, meter)?,
            None => output.push_str(&format!("%!{}(MISSING)", verb.letter)),
        }
        next = next.saturating_add(1);
    }

    output.write_metered(meter, |output| output.push_range(format, done..text.len()))?;
    // Go reports unused arguments only where none was chosen by index.
    let first_extra = if is_reordered { arguments.len() } else { next };
    for (index, extra) in arguments.iter().enumerate().skip(first_extra) {
        output.push_str(&format!(
            "{}{}=",
            if index == next { "%!(EXTRA " } else { ", " },
            extra.type_name()
        ));
        extra.write_to(&mut output, meter)?;
        output.push_str(if index + 1 == arguments.len() { ")" } else { "" });
    }

    Ok(output)
}

impl<'a> Verb<'a> {
    fn take(rest: &mut &'a str) -> Self {
        fn run<'a>(rest: &mut &'a str, of: &str) -> &'a str {
            let (run, after) =
                rest.split_at(rest.find(|next| !of.contains(next)).unwrap_or(rest.len()));
            *rest = after;
            run
        }

        let number = |rest: &mut &str| run(rest, "0123456789").parse::<usize>().unwrap_or_default();
        let mut verb = Self { flags: run(rest, "+-# 0"), width: number(rest), ..Self::default() };
        verb.precision =
            (!run(rest, ".").is_empty()).then(|| number(rest).min(usize::from(u16::MAX)));
        verb.argument = (!run(rest, "[").is_empty()).then(|| number(rest));
        run(rest, "]");
        let mut characters = rest.chars();
        verb.letter = characters.next().unwrap_or('%');
        *rest = characters.as_str();
        verb
    }

    fn write(&self, value: &Value, output: &mut Traced, meter: &Meter) -> Result<(), Limit> {
        let text = self.text(value.plain(), meter)?;
        meter.spend_text(self.width)?;
        let missing = if self.width == 0 {
            0
        } else {
            self.width.saturating_sub(text.as_str().chars().count())
        };

        let (pads_right, pads_zeros) = (self.flags.contains('-'), self.flags.contains('0'));
        let sign = usize::from(pads_zeros && text.as_str().starts_with(['-', '+']));
        let (cut, padding) = if pads_right {
            (text.as_str().len(), " ")
        } else {
            (sign, if pads_zeros { "0" } else { " " })
        };

        output.write_metered(meter, |output| {
            output.push_range(&text, 0..cut);
            output.push_str(&padding.repeat(missing));
            output.push_range(&text, cut..text.as_str().len());
        })
    }

    fn text<'v>(&self, value: &'v Value, meter: &Meter) -> Result<Cow<'v, Traced>, Limit> {
        let printed = value.to_traced(meter)?;
        let is_text = value.as_str().is_some() || value.is_unknown();
        let mut text = Traced::default();
        match (self.letter, self.precision) {
            ('s' | 'v', Some(length)) if is_text => {
                let end = printed
                    .as_str()
                    .char_indices()
                    .nth(length)
                    .map_or(printed.as_str().len(), |(at, _)| at);
                text.push_range(&printed, 0..end);
            }
            ('v', _) => return Ok(printed),
            ('s', _) if value.length().is_some() => return Ok(printed),
            ('t', _) if value.as_bool().is_some() => return Ok(printed),
            ('q', _) if is_text => write_quoted(&printed, &mut text, meter)?,
            _ if value.is_unknown() => return Ok(printed),
            _ => {
                let label =
                    if value.is_nil() { String::new() } else { format!("{}=", value.type_name()) };
                let mismatch = || format!("%!{}({label}{})", self.letter, printed.as_str());
                value.write_as(
                    &self.converted(value).unwrap_or_else(mismatch),
                    &mut text,
                    meter,
                )?;
            }
        }

        Ok(Cow::Owned(text))
    }

    fn converted(&self, value: &Value) -> Option<String> {
        let precision = self.precision.unwrap_or(6);
        let digits = match (self.letter.to_ascii_lowercase(), &value.data) {
            ('t', _) if self.letter == 'T' => return Some(value.type_name().to_owned()),
            ('d', Data::Int(number)) => number.to_string(),
            ('b', Data::Int(number)) => format!("{number:b}"),
            ('o', Data::Int(number)) => format!("{number:o}"),
            ('x', Data::Int(number)) => format!("{number:x}"),
            ('c', Data::Int(number)) => char::from_u32(u32::try_from(*number).ok()?)?.to_string(),
            ('f', Data::Float(number)) => format!("{number:.precision$}"),
            ('e', Data::Float(number)) => go_exponent(&format!("{number:.precision$e}")),
            ('g', Data::Float(number)) => shortest_float(*number, 6),
            ('x', _) => hexadecimal(value.as_str()?.as_bytes()),
            _ => return None,
        };

        let sign = if self.flags.contains('+') && !digits.starts_with('-') { "+" } else { "" };
        Some(format!(
            "{sign}{}",
            if self.letter.is_ascii_uppercase() { digits.to_ascii_uppercase() } else { digits }
        ))
    }
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut digits, byte| {
        write!(digits, "{byte:02x}").ok();
        digits
    })
}
