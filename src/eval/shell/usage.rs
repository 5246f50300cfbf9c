//! Which parts of a script have no effect: branches that never run, and values that nothing reads.

use foldhash::{HashMap, HashSet};

use crate::model::Span;
use crate::syntax::shell::ast::{Assignment, Statement};

#[derive(Default)]
pub struct Usage {
    /// Whether each branch that was met has run.
    branches: HashMap<Span, bool>,
    /// The assignments to each variable since it was last read.
    unread: HashMap<String, Vec<Span>>,
    overwritten: Vec<Span>,
    read: HashSet<String>,
    /// Something may read variables without naming them, as unseen code or `set -a` does.
    pub has_unnamed_reads: bool,
}

impl Usage {
    pub fn note_possible(&mut self, statement: &Statement) {
        if let Statement::Branch(_, span) = statement {
            self.branches.entry(*span).or_insert(false);
        }
    }

    pub fn note_run(&mut self, branch: Span) {
        self.branches.insert(branch, true);
    }

    /// An assignment `is_certain` if it is in no branch, loop or function.
    pub fn note_assignment(&mut self, assignment: &Assignment, is_certain: bool) {
        let unread = self.unread.entry(assignment.name.to_string()).or_default();
        if is_certain && !assignment.appends && !self.read.contains(assignment.name.as_str()) {
            self.overwritten.append(unread);
        }
        if is_certain {
            unread.push(assignment.span);
        }
    }

    pub fn note_read(&mut self, name: &str) {
        self.unread.remove(name);
        if !self.read.contains(name) {
            self.read.insert(name.to_owned());
        }
    }

    /// Each such part, with the reason.
    pub fn without_effect(&self) -> Vec<(Span, &'static str)> {
        let dead = self.branches.iter().filter(|(_, has_run)| !**has_run);
        let mut parts: Vec<_> = dead.map(|(span, _)| (*span, "its branch cannot run")).collect();

        if !self.has_unnamed_reads {
            let unused = self.unread.iter().filter(|(name, _)| !self.read.contains(*name));
            let values = unused.flat_map(|(_, spans)| spans).chain(&self.overwritten);
            parts.extend(values.map(|span| (*span, "nothing reads this value")));
        }
        parts.sort_by_key(|(span, _)| (span.start, span.end));
        parts
    }
}
