//! Functions that cut and join strings, and keep the source of every part.

use std::ops::Range;

use super::{Call, CallError, Outcome, Table};
use crate::eval::template::format::{printf, write_quoted};
use crate::eval::template::{Traced, Value};

pub const TABLE: Table = &[
    ("print", |call| print(call, |left, right| !is_text(left) && !is_text(right), "")),
    ("println", |call| print(call, |_, _| true, "\n")),
    ("printf", |call| Ok(printf(&*call.traced(0)?, call.rest(1), call.meter)?.into())),
    ("toString", |call| {
        let value = call.get(0)?;
        Ok(Value::from(value.to_traced(call.meter)?.into_owned())
            .placed(value.place)
            .with_dependency(value.dependency.clone()))
    }),
    ("cat", |call| {
        each(call, |text, output| {
            Ok(output.write_metered(call.meter, |output| output.append(text))?)
        })
    }),
    ("quote", |call| each(call, |text, output| Ok(write_quoted(text, output, call.meter)?))),
    ("squote", |call| {
        each(call, |text, output| {
            output.push_str("'");
            output.write_metered(call.meter, |output| output.append(text))?;
            output.push_str("'");
            Ok(())
        })
    }),
    ("join", join),
    ("indent", |call| indent(call, "")),
    ("nindent", |call| indent(call, "\n")),
    ("repeat", repeat),
    ("replace", replace),
    ("trim", |call| part(call, 0, str::trim)),
    ("trimAll", trim_all),
    ("trimall", trim_all),
    ("trimPrefix", |call| {
        let prefix = call.shown(0)?;
        part(call, 1, |text| text.strip_prefix(&*prefix).unwrap_or(text))
    }),
    ("trimSuffix", |call| {
        let suffix = call.shown(0)?;
        part(call, 1, |text| text.strip_suffix(&*suffix).unwrap_or(text))
    }),
    ("trunc", |call| {
        let length = call.integer(0)?;
        let bytes = usize::try_from(length.unsigned_abs()).unwrap_or(usize::MAX);
        part(call, 1, |text| {
            if length < 0 {
                cut(text, text.len().saturating_sub(bytes)..text.len())
            } else {
                cut(text, 0..bytes)
            }
        })
    }),
    ("substr", |call| {
        let (start, end) =
            (call.count(0)?, usize::try_from(call.integer(1)?).unwrap_or(usize::MAX));
        part(call, 2, |text| cut(text, start..end.max(start)))
    }),
    ("contains", |call| Ok(call.shown(1)?.contains(&*call.shown(0)?).into())),
    ("hasPrefix", |call| Ok(call.shown(1)?.starts_with(&*call.shown(0)?).into())),
    ("hasSuffix", |call| Ok(call.shown(1)?.ends_with(&*call.shown(0)?).into())),
    ("splitList", |call| split(call, 1, usize::MAX).map(Value::list)),
    ("split", |call| split(call, 1, usize::MAX).map(numbered)),
    ("splitn", |call| {
        split(call, 2, usize::try_from(call.integer(1)?).unwrap_or(usize::MAX)).map(numbered)
    }),
    ("base", base),
    ("osBase", base),
    ("dir", directory),
    ("osDir", directory),
    ("clean", |call| call.map_text(clean)),
    ("osClean", |call| call.map_text(clean)),
    ("ext", extension),
    ("osExt", extension),
    ("isAbs", |call| Ok(call.text(0)?.starts_with('/').into())),
    ("osIsAbs", |call| Ok(call.text(0)?.starts_with('/').into())),
];

fn is_text(value: &Value) -> bool {
    value.as_str().is_some() || value.is_unknown()
}

fn print(call: &Call, is_spaced: fn(&Value, &Value) -> bool, ending: &str) -> Outcome {
    let mut output = Traced::default();
    for (index, value) in call.arguments.iter().enumerate() {
        if index > 0 && is_spaced(&call.arguments[index - 1], value) {
            output.push_str(" ");
        }
        value.write_to(&mut output, call.meter)?;
    }
    output.push_str(ending);
    Ok(output.into())
}

/// Writes each argument that is not nil, with spaces between.
fn each(call: &Call, write: impl Fn(&Traced, &mut Traced) -> Result<(), CallError>) -> Outcome {
    let mut output = Traced::default();
    for (index, value) in call.arguments.iter().filter(|value| !value.is_nil()).enumerate() {
        output.push_str(if index > 0 { " " } else { "" });
        write(&*value.to_traced(call.meter)?, &mut output)?;
    }
    Ok(output.into())
}

pub fn join(call: &Call) -> Outcome {
    let separator = call.traced(0)?;
    let mut output = Traced::default();
    for (index, item) in super::lists::strings(call, 1)?.iter().enumerate() {
        if index > 0 {
            output.write_metered(call.meter, |output| output.append(&separator))?;
        }
        item.write_to(&mut output, call.meter)?;
    }
    Ok(output.into())
}

fn indent(call: &Call, opening: &str) -> Outcome {
    let (width, text) = (call.count(0)?, call.traced(1)?);
    call.meter.spend_text(width)?;
    let padding = " ".repeat(width);
    let mut output = Traced::default();
    output.push_str(opening);
    let mut start = 0;
    let line_ends = memchr::memchr_iter(b'\n', text.as_str().as_bytes()).map(|at| at + 1);
    for end in line_ends.chain([text.as_str().len()]) {
        output.write_metered(call.meter, |output| {
            output.push_str(&padding);
            output.push_range(&text, start..end);
        })?;
        start = end;
    }

    Ok(output.into())
}

fn repeat(call: &Call) -> Outcome {
    let (count, text) = (call.count(0)?, call.text(1)?);
    call.meter.spend_text(text.len().saturating_mul(count))?;
    Ok(text.repeat(count).into())
}

fn replace(call: &Call) -> Outcome {
    let (old, new, text) = (call.shown(0)?, call.traced(1)?, call.traced(2)?);
    let places = text.as_str().match_indices(&*old).map(|(at, _)| at..at + old.len());
    splice(call, &text, places.map(|range| (range, &*new)))
}

/// `text` with each range, in order, replaced.
pub fn splice(
    call: &Call,
    text: &Traced,
    edits: impl Iterator<Item = (Range<usize>, impl std::borrow::Borrow<Traced>)>,
) -> Outcome {
    let mut output = Traced::default();
    let mut done = 0;
    for (range, replacement) in edits {
        call.meter.spend(1)?;
        output.write_metered(call.meter, |output| {
            output.push_range(text, done..range.start);
            output.append(replacement.borrow());
        })?;
        done = range.end;
    }

    output
        .write_metered(call.meter, |output| output.push_range(text, done..text.as_str().len()))?;
    Ok(output.into())
}

/// The part of an argument that `choose` picks out of it. It stands for the same setting.
fn part(call: &Call, index: usize, choose: impl FnOnce(&str) -> &str) -> Outcome {
    let (value, text) = (call.get(index)?, call.shown(index)?);
    let chosen = choose(&text);
    if value.is_unknown() || (chosen.len() == text.len() && value.as_str().is_some()) {
        return Ok(value.clone());
    }
    Ok(traced_part(call, &*call.traced(index)?, range_in(&text, chosen))?
        .with_dependency(value.dependency.clone()))
}

pub fn traced_part(call: &Call, text: &Traced, range: Range<usize>) -> Outcome {
    let mut part = Traced::default();
    call.meter.spend(2)?;
    part.write_metered(call.meter, |part| part.push_range(text, range))?;
    Ok(part.into())
}

/// Where `part`, which is a slice of `whole`, lies in it.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(whole.as_ptr().addr());
    start..start + part.len()
}

fn cut(text: &str, range: Range<usize>) -> &str {
    &text[text.floor_char_boundary(range.start)..text.floor_char_boundary(range.end)]
}

fn trim_all(call: &Call) -> Outcome {
    let unwanted = call.text(0)?;
    call.meter.spend_text(unwanted.len().saturating_mul(call.shown(1)?.len()) / 64)?;
    part(call, 1, |text| text.trim_matches(|character| unwanted.contains(character)))
}

fn split(call: &Call, index: usize, limit: usize) -> Result<Vec<Value>, CallError> {
    let (separator, traced) = (call.text(0)?, call.traced(index)?);
    let text = traced.as_str();
    let parts =
        text.splitn(limit, &*separator).filter(|part| !(separator.is_empty() && part.is_empty()));
    parts.map(|part| traced_part(call, &traced, range_in(text, part))).collect()
}

fn numbered(parts: Vec<Value>) -> Value {
    Value::map(parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part)))
}

fn clean(path: &str) -> String {
    let cleaned = crate::model::path::join("", path);
    if cleaned.is_empty() { ".".to_owned() } else { cleaned }
}

fn base(call: &Call) -> Outcome {
    let rootless = |path: &str| if path.is_empty() { "." } else { "/" };
    call.map_text(|path| {
        path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(rootless(path)).to_owned()
    })
}

fn directory(call: &Call) -> Outcome {
    call.map_text(|path| clean(&path[..path.rfind('/').map_or(0, |slash| slash + 1)]))
}

fn extension(call: &Call) -> Outcome {
    part(call, 0, |path| {
        &path[path
            .rfind(['.', '/'])
            .filter(|at| path[*at..].starts_with('.'))
            .unwrap_or(path.len())..]
    })
}
