//! Comparisons, defaults and questions about types.

use std::cmp::Ordering;

use super::{Call, CallError, Outcome, Table};
use crate::eval::template::dependency::Test;
use crate::eval::template::{DependsOn, Value};

pub const TABLE: Table = &[
    ("not", negation),
    ("empty", negation),
    ("eq", |call| is_among(call, call.get(0)?, call.rest(1))),
    ("deepEqual", |call| is_among(call, call.get(0)?, call.rest(1))),
    ("ne", |call| {
        let equal = is_among(call, call.get(0)?, call.rest(1))?;
        Ok(Value::from(!equal.is_truthy()).with_dependency(equal.dependency))
    }),
    ("has", has),
    ("lt", |call| ordered(call, Ordering::is_lt)),
    ("le", |call| ordered(call, Ordering::is_le)),
    ("gt", |call| ordered(call, Ordering::is_gt)),
    ("ge", |call| ordered(call, Ordering::is_ge)),
    ("all", |call| Ok(tested(call.arguments.iter().all(Value::is_truthy), call.arguments))),
    ("any", |call| Ok(tested(call.arguments.iter().any(Value::is_truthy), call.arguments))),
    ("default", default),
    ("coalesce", |call| {
        let first = call.arguments.iter().find(|value| value.is_truthy()).cloned();
        Ok(first.unwrap_or_else(|| {
            Value::default().with_dependency(Test::of(call.arguments).into_dependency())
        }))
    }),
    ("ternary", ternary),
    ("typeOf", |call| Ok(call.get(0)?.type_name().into())),
    ("typeIs", has_type),
    ("typeIsLike", has_type),
    ("kindOf", |call| Ok(kind(call.get(0)?).into())),
    ("kindIs", |call| Ok(is_named(kind(call.get(1)?), &call.text(0)?))),
];

fn tested(outcome: bool, operands: &[Value]) -> Value {
    Value::from(outcome).with_dependency(Test::of(operands).into_dependency())
}

fn negation(call: &Call) -> Outcome {
    Ok(tested(!call.get(0)?.is_truthy(), call.arguments))
}

fn is_among(call: &Call, subject: &Value, candidates: &[Value]) -> Outcome {
    let mut misses = Test::default();
    for candidate in candidates {
        let are_equal = subject.equals(candidate, call.meter)?;
        let mut hit = Test::default();
        let test = if are_equal { &mut hit } else { &mut misses };
        test.add_comparison(subject, candidate, are_equal);
        test.add_comparison(candidate, subject, are_equal);
        if are_equal {
            return Ok(Value::from(true).with_dependency(hit.into_dependency()));
        }
    }
    Ok(Value::from(false).with_dependency(misses.into_dependency()))
}

/// Unlike a comparison, this takes an integer and a float for different things without failing.
fn has(call: &Call) -> Outcome {
    let (needle, items) = (call.get(0)?, call.list(1)?);
    let can_match =
        |item: &&Value| needle.as_number().is_none() || item.type_name() == needle.type_name();
    is_among(call, needle, &items.iter().filter(can_match).cloned().collect::<Vec<_>>())
}

fn ordered(call: &Call, holds: fn(Ordering) -> bool) -> Outcome {
    let order = match (call.get(0)?.as_number(), call.get(1)?.as_number()) {
        (Some(left), Some(right)) => left.partial_cmp(&right),
        (None, None) => Some(call.text(0)?.cmp(&call.text(1)?)),
        _ => None,
    };
    Ok(holds(order.ok_or(CallError::Invalid)?).into())
}

/// The fallback still stands for the setting, since giving that a value would replace it.
fn default(call: &Call) -> Outcome {
    let fallback = call.get(0)?;
    Ok(match call.arguments.get(1) {
        Some(given) if given.is_truthy() => given.clone(),
        Some(given) if !matches!(fallback.dependency, DependsOn::Setting(_)) => {
            fallback.clone().with_dependency(given.dependency.clone())
        }
        _ => fallback.clone(),
    })
}

fn ternary(call: &Call) -> Outcome {
    let condition = call.get(2)?;
    let chosen = call.get(usize::from(!condition.is_truthy()))?.clone();
    Ok(if chosen.dependency.is_none() {
        chosen.with_dependency(Test::of([condition]).into_dependency())
    } else {
        chosen
    })
}

fn has_type(call: &Call) -> Outcome {
    Ok(is_named(call.get(1)?.type_name(), &call.text(0)?))
}

/// One integer type stands for both of Go's.
fn is_named(actual: &str, wanted: &str) -> Value {
    (actual == wanted || (actual, wanted) == ("int", "int64")).into()
}

fn kind(value: &Value) -> &'static str {
    match value.plain().type_name() {
        "<nil>" => "invalid",
        "[]interface {}" => "slice",
        "map[string]interface {}" => "map",
        scalar => scalar,
    }
}
