//! Functions on maps. `set`, `unset` and the merges change a map for all who hold it.

use super::{Call, CallError, Outcome, Table};
use crate::eval::template::{Key, Place, Value};

pub const TABLE: Table = &[
    ("dict", dict),
    ("index", |call| {
        call.rest(1).iter().try_fold(call.get(0)?.clone(), |holder, key| member(call, &holder, key))
    }),
    ("get", |call| {
        let found = member(call, call.map(0)?, call.get(1)?)?;
        Ok(if has_key(call)? { found } else { Value::from("").with_dependency(found.dependency) })
    }),
    ("hasKey", |call| Ok(has_key(call)?.into())),
    ("set", |call| {
        call.map(0)?.insert(call.shown(1)?, under_key(call.get(1)?, call.get(2)?));
        Ok(call.get(0)?.clone())
    }),
    ("unset", |call| {
        call.map(0)?.remove(&call.shown(1)?);
        Ok(call.get(0)?.clone())
    }),
    ("pluck", |call| {
        let key = call.text(0)?;
        Ok(Value::list(call.rest(1).iter().filter_map(|map| map.get(&key))))
    }),
    ("keys", |call| {
        let maps = (0..call.arguments.len())
            .map(|index| entries(call, index))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(Value::list(maps.iter().flatten().map(|(key, value)| Value::key_of(key, value))))
    }),
    ("values", |call| Ok(Value::list(entries(call, 0)?.into_iter().map(|(_, value)| value)))),
    ("pick", |call| select(call, true)),
    ("omit", |call| select(call, false)),
    ("dig", dig),
    ("merge", |call| merge(call, false)),
    ("mergeOverwrite", |call| merge(call, true)),
    ("deepCopy", |call| Ok(call.get(0)?.deep_copy(call.meter)?)),
];

fn has_key(call: &Call) -> Result<bool, CallError> {
    Ok(call.map(0)?.get(&call.shown(1)?).is_some())
}

fn entries(call: &Call, index: usize) -> Result<Vec<(Key, Value)>, CallError> {
    let entries = call.map(index)?.entries();
    call.meter.spend(entries.len())?;
    Ok(entries)
}

/// A value that a template writes out takes the key that it is written beside.
fn under_key(key: &Value, value: &Value) -> Value {
    let beside = |place: Place| Place { key: place.key.or(key.place.map(|key| key.span)), ..place };
    value.clone().placed(value.place.map(beside))
}

fn dict(call: &Call) -> Outcome {
    let map = Value::empty_map();
    // A map is a larger allocation than one step pays for.
    call.meter.spend(8)?;
    for index in (0..call.arguments.len()).step_by(2) {
        let key = call.get(index)?;
        let value =
            call.arguments.get(index + 1).map_or_else(|| "".into(), |value| under_key(key, value));
        map.insert(call.shown(index)?, value);
    }
    Ok(map)
}

fn member(call: &Call, holder: &Value, key: &Value) -> Outcome {
    if let Some(items) = holder.as_list() {
        let index = usize::try_from(super::numbers::to_integer(key)?).ok();
        return index.and_then(|index| items.get(index)).cloned().ok_or(CallError::Invalid);
    }

    if key.has_unknown_text() {
        return Err(CallError::Invalid);
    }

    let key = key.as_str().ok_or(CallError::Invalid)?;
    call.meter.spend_text(key.len())?;
    let found = if holder.is_unknown() {
        holder.data.clone().into()
    } else {
        holder.get(key).unwrap_or_default()
    };

    let dependency = found.dependency.or_below(&holder.dependency, &key.into());
    Ok(found.with_dependency(dependency))
}

fn select(call: &Call, keeps_named: bool) -> Outcome {
    let entries = entries(call, 0)?;
    call.meter.spend(entries.len().saturating_mul(call.arguments.len()) / 8)?;
    let is_named = |key: &str| call.rest(1).iter().any(|name| name.as_str() == Some(key));
    let kept = entries.into_iter().filter(|(key, _)| is_named(key) == keeps_named);
    Ok(Value::map(kept).with_dependency(call.get(0)?.dependency.clone()))
}

fn dig(call: &Call) -> Outcome {
    let [keys @ .., fallback, map] = call.arguments else {
        return Err(CallError::Invalid);
    };
    let (mut value, mut is_present) = (map.clone(), true);
    for key in keys {
        is_present = value.is_unknown() || key.as_str().is_some_and(|key| value.get(key).is_some());
        value = member(call, &value, key)?;
    }
    Ok(if is_present { value } else { fallback.clone().with_dependency(value.dependency) })
}

fn merge(call: &Call, overwrite: bool) -> Outcome {
    let target = call.map(0)?;
    let target = if target.as_map().is_some() { target.clone() } else { Value::empty_map() };
    for source in call.rest(1) {
        // What an unknown map would bring shows as one entry that nothing is known of.
        if source.is_unknown() && source.is_truthy() {
            target.insert(source.to_traced(call.meter)?.as_str(), source.clone());
        }
        target.merge(source, overwrite, call.meter, 0)?;
    }
    Ok(target)
}
