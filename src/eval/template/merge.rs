//! Copying and merging of nested maps.

use super::{Data, Limit, Meter, Value};

impl Value {
    /// A copy that shares no map with the original.
    pub fn deep_copy(&self, meter: &Meter) -> Result<Value, Limit> {
        self.copy_at(meter, 0)
    }

    /// Merges `source` into this map as Sprig does: without `overwrite`, only empty values give
    /// way.
    pub(super) fn merge(
        &self,
        source: &Value,
        overwrite: bool,
        meter: &Meter,
        depth: usize,
    ) -> Result<(), Limit> {
        for (key, offered) in source.entries() {
            meter.descend(depth)?;
            let held = self.get(&key);
            match &held {
                Some(held) if held.as_map().is_some() && offered.as_map().is_some() => {
                    held.merge(&offered, overwrite, meter, depth + 1)?;
                }
                _ if overwrite
                    || !(offered.is_nil() || held.as_ref().is_some_and(Value::is_truthy)) =>
                {
                    let dependency = offered.dependency.or_below(&source.dependency, &key);
                    self.insert(key, offered.with_dependency(dependency));
                }
                _ => {}
            }
        }

        Ok(())
    }

    fn copy_at(&self, meter: &Meter, depth: usize) -> Result<Value, Limit> {
        meter.descend(depth)?;
        let copy = match (&self.data, self.as_list()) {
            (Data::Map(map), _) => {
                let entries = map.entries();
                let copies = entries
                    .iter()
                    .map(|(key, value)| Ok((key.clone(), value.copy_at(meter, depth + 1)?)));
                Value::map(copies.collect::<Result<Vec<_>, Limit>>()?)
            }
            (Data::List(_), Some(items @ [_, ..])) => Value::list(
                items
                    .iter()
                    .map(|item| item.copy_at(meter, depth + 1))
                    .collect::<Result<Vec<_>, _>>()?,
            ),
            _ => return Ok(self.clone()),
        };

        Ok(copy.placed(self.place).with_dependency(self.dependency.clone()))
    }
}
