//! Functions that nothing has called. Another script may call them, so they are evaluated last.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Value;
use super::evaluator::Shell;
use super::state::ARGUMENTS;

/// With more uncalled functions than this, a library is worth checking for those that can be left.
const SMALL_LIBRARY: usize = 32;

impl Shell<'_> {
    /// Those that no other function mentions go first, so that the rest get real arguments.
    pub(super) fn run_uncalled(&mut self) {
        let left = self.left_to_libraries();
        let pending: Vec<usize> = (0..self.defined.len())
            .filter(|index| !self.defined[*index].was_called && !left.contains(index))
            .collect();
        if pending.is_empty() {
            return;
        }

        self.mark_variables_uncertain();
        self.state.put(ARGUMENTS.into(), None);
        let calls = self.defined.iter().flat_map(|defined| &defined.function.calls);
        let mentioned: HashSet<&str> = calls.map(String::as_str).collect();
        let (later, first): (Vec<usize>, Vec<usize>) = pending
            .into_iter()
            .partition(|index| mentioned.contains(self.defined[*index].function.name.as_str()));

        for index in first.into_iter().chain(later) {
            if !self.defined[index].was_called {
                self.subshell(|shell| shell.call(index, None));
            }
        }
    }

    /// The uncalled functions of sourced files that this script cannot influence. Evaluating them
    /// once for each script that sources them would take quadratic time, and show nothing new.
    fn left_to_libraries(&mut self) -> HashSet<usize> {
        let mut left = HashSet::default();
        if self.defined.len() <= SMALL_LIBRARY || !self.folder().is_empty() {
            return left;
        }

        let mut by_file: BTreeMap<Rc<str>, Vec<usize>> = BTreeMap::new();
        for (index, defined) in self.defined.iter().enumerate() {
            if !defined.was_called
                && defined.file != self.script
                && let Some(file) = &defined.file
            {
                by_file.entry(Rc::clone(file)).or_default().push(index);
            }
        }
        for (file, mut uncalled) in by_file {
            if uncalled.len() > SMALL_LIBRARY {
                let influenced = self.influenced(uncalled[0]);
                uncalled.retain(|index| !influenced.contains(index));
                if !uncalled.is_empty() && self.system.leave_to_library(&file) {
                    left.extend(uncalled);
                }
            }
        }
        left
    }

    /// The functions that depend on something outside the library that holds the function `member`,
    /// be it a variable or a function, or on a function whose calls have had an effect.
    fn influenced(&self, member: usize) -> HashSet<usize> {
        let library = &self.defined[member].file;
        let file = self.defined[member].function.name.origin.span.file;
        let is_from_library = |name: &str, value: &Rc<Value>| {
            matches!(self.library_values.get(name), Some(Some(left)) if Rc::ptr_eq(left, value))
                && !value.any_fragment(&|fragment| fragment.text.origin.span.file != file)
        };
        let is_outside =
            |name: &String| self.state.get(name).is_some_and(|value| !is_from_library(name, value));

        let mut pending = Vec::new();
        let mut callers: HashMap<usize, Vec<usize>> = HashMap::default();
        for (index, defined) in self.defined.iter().enumerate() {
            let function = &defined.function;
            if defined.file != *library
                || defined.idle_steps.is_none()
                || function.variables.iter().any(is_outside)
            {
                pending.push(index);
            }
            for callee in function.calls.iter().filter_map(|name| self.functions.get(name)) {
                callers.entry(*callee).or_default().push(index);
            }
        }

        let mut influenced = HashSet::default();
        while let Some(index) = pending.pop() {
            if influenced.insert(index) {
                pending.extend(callers.get(&index).into_iter().flatten());
            }
        }
        influenced
    }
}
