//! Arithmetic and conversions. As in Sprig, what is not a number counts as zero.

use super::{Call, CallError, Outcome, Table};
use crate::eval::template::decode::integer;
use crate::eval::template::{Data, Value};

pub const TABLE: Table = &[
    ("int", |call| Ok(call.integer(0)?.into())),
    ("int64", |call| Ok(call.integer(0)?.into())),
    ("float64", |call| Ok(float(call, 0)?.into())),
    ("atoi", |call| Ok(call.text(0)?.parse::<i64>().unwrap_or_default().into())),
    ("toDecimal", |call| Ok(i64::from_str_radix(&call.text(0)?, 8).unwrap_or_default().into())),
    ("add", |call| integers(call, i64::checked_add)),
    ("add1", |call| Ok(call.integer(0)?.wrapping_add(1).into())),
    ("sub", |call| integers(call, i64::checked_sub)),
    ("mul", |call| integers(call, i64::checked_mul)),
    ("div", |call| integers(call, i64::checked_div)),
    ("mod", |call| integers(call, i64::checked_rem)),
    ("max", |call| integers(call, |left, right| Some(left.max(right)))),
    ("biggest", |call| integers(call, |left, right| Some(left.max(right)))),
    ("min", |call| integers(call, |left, right| Some(left.min(right)))),
    ("addf", |call| floats(call, |left, right| left + right)),
    ("add1f", |call| Ok((float(call, 0)? + 1.0).into())),
    ("subf", |call| floats(call, |left, right| left - right)),
    ("mulf", |call| floats(call, |left, right| left * right)),
    ("divf", |call| floats(call, |left, right| left / right)),
    ("maxf", |call| floats(call, f64::max)),
    ("minf", |call| floats(call, f64::min)),
    ("floor", |call| Ok(float(call, 0)?.floor().into())),
    ("ceil", |call| Ok(float(call, 0)?.ceil().into())),
    ("round", |call| {
        let scale = 10f64.powf(float(call, 1)?);
        let threshold = if call.arguments.len() > 2 { float(call, 2)? } else { 0.5 };
        let scaled = float(call, 0)? * scale;
        Ok((if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() } / scale)
            .into())
    }),
];

pub fn to_integer(value: &Value) -> Result<i64, CallError> {
    match value.data {
        _ if value.has_unknown_text() && value.is_truthy() => Err(CallError::Invalid),
        Data::Int(number) => Ok(number),
        Data::Float(number) => Ok(number as i64),
        Data::Bool(flag) => Ok(flag.into()),
        _ => {
            let word = numeral(value);
            let whole = word
                .split_once('.')
                .filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
            Ok(integer(whole.map_or(word, |(whole, _)| whole)).unwrap_or_default())
        }
    }
}

/// A string that is short enough to be a number.
fn numeral(value: &Value) -> &str {
    value.as_str().filter(|word| word.len() < 400).unwrap_or_default()
}

fn float(call: &Call, index: usize) -> Result<f64, CallError> {
    let value = call.get(index)?;
    let number = value.as_number().or_else(|| numeral(value).parse().ok());
    number.map_or_else(|| Ok(to_integer(value)? as f64), Ok)
}

fn integers(call: &Call, combine: fn(i64, i64) -> Option<i64>) -> Outcome {
    let next = |so_far, index| combine(so_far, call.integer(index)?).ok_or(CallError::Invalid);
    (1..call.arguments.len()).try_fold(call.integer(0)?, next).map(Value::from)
}

/// Sprig computes in decimal, so that 0.1 and 0.2 make 0.3.
fn floats(call: &Call, combine: fn(f64, f64) -> f64) -> Outcome {
    let next = |so_far, index| float(call, index).map(|operand| combine(so_far, operand));
    let result = (1..call.arguments.len()).try_fold(float(call, 0)?, next)?;
    let rounded = format!("{result:.15e}").parse::<f64>().ok().filter(|number| number.is_finite());
    rounded.map(Value::from).ok_or(CallError::Invalid)
}
