//! Copying and merging of nested maps.

use super::{Budget, Data, Limit, Value};

impl Value {
    /// A copy that shares no map with the original.
    pub fn deep_copy(&self, budget: &Budget) -> Result<Value, Limit> {
        self.copy_at(budget, 0)
    }

    /// Merges `source` into this map as Sprig does: without `overwrite`, only empty values give way.
    pub(super) fn merge(
        &self,
        source: &Value,
        overwrite: bool,
        budget: &Budget,
        depth: usize,
    ) -> Result<(), Limit> {
        for (key, offered) in source.entries() {
            budget.descend(depth)?;
            let held = self.get(&key);
            match &held {
                Some(held) if held.as_map().is_some() && offered.as_map().is_some() => {
                    held.merge(&offered, overwrite, budget, depth + 1)?;
                }
                _ if overwrite
                    || !(offered.is_nil() || held.as_ref().is_some_and(Value::is_truthy)) =>
                {
                    let cause = offered.cause.or_below(&source.cause, &key);
                    self.insert(key, offered.caused(cause));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn copy_at(&self, budget: &Budget, depth: usize) -> Result<Value, Limit> {
        budget.descend(depth)?;
        let copy = match (&self.data, self.as_list()) {
            (Data::Map(map), _) => {
                let entries = map.entries();
                let copies = entries
                    .iter()
                    .map(|(key, value)| Ok((key.clone(), value.copy_at(budget, depth + 1)?)));
                Value::map(copies.collect::<Result<Vec<_>, Limit>>()?)
            }
            (Data::List(_), Some(items @ [_, ..])) => Value::list(
                items
                    .iter()
                    .map(|item| item.copy_at(budget, depth + 1))
                    .collect::<Result<Vec<_>, _>>()?,
            ),
            _ => return Ok(self.clone()),
        };
        Ok(copy.placed(self.place).caused(self.cause.clone()))
    }
}
