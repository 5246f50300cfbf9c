//! Variables, with a journal so that a branch costs only what it changes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Value;
use crate::model::Condition;

// Other state that can differ between branches is kept in variables that no script can name.
pub const ARGUMENTS: &str = "@";
pub const OUTPUT: &str = "|";
pub const FOLDER: &str = "/";
pub const PREVIOUS_FOLDER: &str = "/-";
const FILE_PREFIX: &str = ">";

pub type Slot = Option<Rc<Value>>;
pub type Changes = BTreeMap<Rc<str>, Slot>;

/// How one branch ended.
pub struct Outcome {
    pub condition: Option<Condition>,
    pub changes: Changes,
}

pub struct State {
    /// The script's own arguments, which apply until it sets others.
    outside_arguments: Value,
    variables: HashMap<Rc<str>, Rc<Value>>,
    /// Each assignment, with the value that it replaced.
    journal: Vec<(Rc<str>, Slot)>,
    merges: usize,
}

/// Files are told apart by their last name, since one path has many spellings.
pub fn file_key(name: &str) -> String {
    format!("{FILE_PREFIX}{}", crate::model::path::file_name(name))
}

pub fn is_file_key(key: &str) -> bool {
    key.starts_with(FILE_PREFIX)
}

/// Where `declare -n` keeps the name that `name` stands for.
pub fn reference_key(name: &str) -> String {
    format!("&{name}")
}

/// Where an associative array keeps the value of one key.
pub fn entry_key(array: &str, key: &str) -> String {
    format!("{array}[{key}]")
}

impl State {
    pub fn new(outside_arguments: Value) -> Self {
        Self { outside_arguments, variables: HashMap::default(), journal: Vec::new(), merges: 0 }
    }

    pub fn get(&self, name: &str) -> Option<&Rc<Value>> {
        self.variables.get(name)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.put(name.into(), Some(Rc::new(value)));
    }

    pub fn put(&mut self, name: Rc<str>, slot: Slot) {
        let earlier = self.replace(Rc::clone(&name), slot);
        self.journal.push((name, earlier));
    }

    /// The script's own variables, in no order.
    pub fn named(&self) -> Vec<(Rc<str>, Rc<Value>)> {
        let is_named =
            |name: &str| name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let named = self.variables.iter().filter(|(name, _)| is_named(name));
        named.map(|(name, value)| (Rc::clone(name), Rc::clone(value))).collect()
    }

    /// The files that the script has written, by name.
    pub fn files(&self) -> BTreeMap<String, Rc<Value>> {
        let file = |(key, content): (&Rc<str>, _)| {
            Some((key.strip_prefix(FILE_PREFIX)?.to_owned(), Rc::clone(content)))
        };
        self.variables.iter().filter_map(file).collect()
    }

    pub fn checkpoint(&self) -> usize {
        self.journal.len()
    }

    pub fn changes_since(&self, checkpoint: usize) -> Changes {
        self.journal
            .iter()
            .skip(checkpoint)
            .map(|(name, _)| (Rc::clone(name), self.get(name).cloned()))
            .collect()
    }

    /// Whether anything but the output differs from what it was at `checkpoint`.
    pub fn has_changed_variables(&self, checkpoint: usize) -> bool {
        let mut seen = HashSet::default();
        let mut first_changes = self
            .journal
            .iter()
            .skip(checkpoint)
            .filter(|(name, _)| &**name != OUTPUT && seen.insert(name));
        first_changes.any(|(name, earlier)| {
            earlier.as_ref().map(Rc::as_ptr) != self.get(name).map(Rc::as_ptr)
        })
    }

    /// Rolls back to `checkpoint`, and returns what had changed since.
    pub fn undo(&mut self, checkpoint: usize) -> Changes {
        let changes = self.changes_since(checkpoint);
        for (name, earlier) in
            self.journal.split_off(checkpoint.min(self.journal.len())).into_iter().rev()
        {
            self.replace(name, earlier);
        }
        changes
    }

    /// Sets each variable to a choice of its values in the branches. Returns the cost in bytes.
    pub fn merge(&mut self, outcomes: &[Outcome]) -> usize {
        let names: BTreeSet<&Rc<str>> =
            outcomes.iter().flat_map(|outcome| outcome.changes.keys()).collect();
        let mut cost = names.len() * outcomes.len();
        self.merges += 1;
        for name in names {
            let before = self.get(name).cloned();
            let slots = branch_values(name, &before, outcomes);
            let merged = if let [(_, only)] = slots.as_slice() {
                (*only).clone()
            } else {
                // A variable that only some branches set is most likely empty in the others.
                let unset = match &**name {
                    ARGUMENTS => self.outside_arguments.clone().uncertain(),
                    _ => Value::default().uncertain(),
                };
                let values = slots.iter().filter_map(|(_, slot)| slot.as_deref());
                cost += values.map(Value::size).sum::<usize>() / 4;
                Some(Rc::new(either(&slots, &unset, self.merges)))
            };

            if !is_same(&merged, &before) {
                self.put(Rc::clone(name), merged);
            }
        }
        cost
    }

    fn replace(&mut self, name: Rc<str>, slot: Slot) -> Slot {
        match slot {
            Some(value) => self.variables.insert(name, value),
            None => self.variables.remove(&name),
        }
    }
}

fn either(slots: &[(Option<&Condition>, &Slot)], unset: &Value, merge: usize) -> Value {
    let alternatives: Vec<_> = slots
        .iter()
        .map(|(condition, slot)| (*condition, slot.as_deref().unwrap_or(unset)))
        .collect();
    Value::either(&alternatives, Some(merge))
}

fn is_same(a: &Slot, b: &Slot) -> bool {
    a.as_ref().map(Rc::as_ptr) == b.as_ref().map(Rc::as_ptr)
}

/// A variable's value in each branch that changed it, then its old value if any branch did not.
fn branch_values<'a>(
    name: &str,
    before: &'a Slot,
    outcomes: &'a [Outcome],
) -> Vec<(Option<&'a Condition>, &'a Slot)> {
    let mut slots = Vec::new();
    let mut unchanged = Vec::new();
    for outcome in outcomes {
        match outcome.changes.get(name) {
            Some(slot) if !is_same(slot, before) => slots.push((outcome.condition.as_ref(), slot)),
            _ => unchanged.push(outcome.condition.as_ref()),
        }
    }

    match unchanged.as_slice() {
        [] => {}
        [condition] => slots.push((*condition, before)),
        _ => slots.push((None, before)),
    }
    slots
}
