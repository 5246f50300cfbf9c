//! Functions on lists, which never change in place.

use super::{Call, CallError, Outcome, Table};
use crate::eval::template::Value;

pub const TABLE: Table = &[
    ("list", |call| Ok(copied(call.arguments))),
    ("tuple", |call| Ok(copied(call.arguments))),
    ("len", |call| {
        let value = call.get(0)?;
        Ok(value.length().or((!value.is_truthy()).then_some(0)).ok_or(CallError::Invalid)?.into())
    }),
    ("first", |call| Ok(call.list(0)?.first().cloned().unwrap_or_default())),
    ("last", |call| Ok(call.list(0)?.last().cloned().unwrap_or_default())),
    ("rest", |call| Ok(copied(call.list(0)?.iter().skip(1)))),
    ("initial", |call| {
        Ok(copied(call.list(0)?.split_last().map_or(&[][..], |(_, initial)| initial)))
    }),
    ("append", append),
    ("push", append),
    ("prepend", |call| Ok(copied([call.get(1)?].into_iter().chain(call.list(0)?)))),
    ("concat", concat),
    ("reverse", |call| Ok(copied(call.list(0)?.iter().rev()))),
    ("compact", |call| Ok(copied(call.list(0)?.iter().filter(|item| item.is_truthy())))),
    ("uniq", |call| without(call, &[], true)),
    ("without", |call| without(call, call.rest(1), false)),
    ("slice", slice),
    ("chunk", |call| Ok(Value::list(call.list(1)?.chunks(call.count(0)?.max(1)).map(copied)))),
    ("toStrings", |call| strings(call, 0).map(Value::list)),
    ("sortAlpha", |call| {
        let mut strings = strings(call, 0)?;
        strings.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
        Ok(Value::list(strings))
    }),
    ("until", |call| numbers(call, 0, call.integer(0)?, call.integer(0)?.signum())),
    ("untilStep", |call| numbers(call, call.integer(0)?, call.integer(1)?, call.integer(2)?)),
    ("seq", sequence),
];

fn copied<'a>(items: impl IntoIterator<Item = &'a Value>) -> Value {
    Value::list(items.into_iter().cloned())
}

fn append(call: &Call) -> Outcome {
    Ok(copied(call.list(0)?.iter().chain([call.get(1)?])))
}

/// An unknown list becomes one unknown item, so that the known ones are not lost.
fn concat(call: &Call) -> Outcome {
    let mut items = Vec::new();
    for (index, list) in call.arguments.iter().enumerate() {
        if list.is_unknown() {
            items.extend(list.is_truthy().then(|| list.clone()));
        } else {
            items.extend_from_slice(call.list(index)?);
        }
    }
    Ok(Value::list(items))
}

fn without(call: &Call, unwanted: &[Value], drops_repeats: bool) -> Outcome {
    let mut kept: Vec<Value> = Vec::new();
    for item in call.list(0)? {
        let mut others = if drops_repeats { &kept[..] } else { unwanted }.iter();
        if !others.try_fold(false, |found, other| {
            item.equals(other, call.meter).map(|equal| found || equal)
        })? {
            kept.push(item.clone());
        }
    }
    Ok(Value::list(kept))
}

fn slice(call: &Call) -> Outcome {
    let whole = call.get(0)?;
    let bound = |index, default| {
        if index < call.arguments.len() { call.count(index) } else { Ok(default) }
    };
    let range = bound(1, 0)?..bound(2, whole.length().ok_or(CallError::Invalid)?)?;
    if whole.as_str().is_some() {
        return Ok(call.traced(0)?.slice(range).into());
    }
    Ok(copied(call.list(0)?.get(range).ok_or(CallError::Invalid)?))
}

/// The items of a list as strings, less any nil. Anything else is one string.
pub fn strings(call: &Call, index: usize) -> Result<Vec<Value>, CallError> {
    let value = call.get(index)?;
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    items
        .iter()
        .filter(|item| !item.is_nil())
        .map(|item| Ok(item.to_traced(call.meter)?.into_owned().into()))
        .collect()
}

fn numbers(call: &Call, start: i64, stop: i64, step: i64) -> Outcome {
    let distance = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
    let count = u128::try_from(distance)
        .unwrap_or_default()
        .div_ceil(u128::from(step.unsigned_abs().max(1)));
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    call.meter.spend(count)?;
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    Ok(Value::list(numbers.take(count).map(Value::from)))
}

/// Like the shell's `seq`: the numbers as one string, with the last included.
fn sequence(call: &Call) -> Outcome {
    let last = call.arguments.len().saturating_sub(1);
    let (start, stop) = (if last == 0 { 1 } else { call.integer(0)? }, call.integer(last)?);
    let direction = if stop < start { -1 } else { 1 };
    let step = if last == 2 { call.integer(1)? } else { direction };
    let arguments = &[" ".into(), numbers(call, start, stop.saturating_add(direction), step)?];
    super::strings::join(&Call { arguments, ..*call })
}
