//! Commands whose name is only known at run time, and so may be one of the script's functions.

use super::evaluator::Shell;
use super::{Field, Value};
use crate::model::{Span, Unknown};
use crate::syntax::condition;

/// Commands that a function may use and still do nothing but set variables.
const INERT_COMMANDS: [&str; 9] =
    ["export", "declare", "local", "readonly", "echo", "printf", "shift", "return", ":"];

impl Shell<'_> {
    /// Calls each function that `name` could spell, as a branch of its own.
    ///
    /// For `"cmd_$1"`, those are the functions that start with `cmd_`. A name of which nothing is
    /// known mostly belongs to a program. If the caller chooses it, the functions that only set
    /// variables are called, and the others are left to be evaluated at the end.
    pub(super) fn call_by_unknown_name(&mut self, name: &Field, words: &Value, span: Span) {
        let name = name.to_text();
        let prefix = name.known_prefix();
        let suffix = match name.parts().last() {
            Some((part, _, None)) => part,
            _ => "",
        };
        let is_wildcard = prefix.is_empty() && suffix.is_empty();
        if is_wildcard && name.first_unknown() != Some(Unknown::Caller) {
            return;
        }

        self.spend_steps(self.functions.len());
        let mut matching = Vec::new();
        for (function, &index) in &self.functions {
            let calls = &self.defined[index].function.calls;
            let only_assigns = || calls.iter().all(|call| INERT_COMMANDS.contains(&call.as_str()));
            if function.starts_with(prefix)
                && function.ends_with(suffix)
                && !self.is_running(function)
                && (!is_wildcard || (!self.defined[index].was_called && only_assigns()))
            {
                matching.push(index);
            }
        }
        if matching.is_empty() {
            return;
        }
        matching.sort_unstable();

        let names = matching.iter().map(|index| &self.defined[*index].function.name);
        let conditions: Vec<_> = names
            .map(|function| condition(name.as_str(), &format!("is `{function}`"), &name.origin))
            .collect();
        let conditions: Vec<_> = conditions.iter().map(Some).chain([None]).collect();
        let arguments = self.operands(words, 1);
        self.branch(&conditions, |shell, branch| {
            if let Some(&index) = matching.get(branch) {
                shell.call(index, Some((arguments.clone(), span)));
            }
        });
    }

    pub(super) fn is_running(&self, function: &str) -> bool {
        self.frames.iter().any(|frame| frame.name.as_str() == function)
    }
}
