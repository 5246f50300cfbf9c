//! What a function may change outside itself, read from its IR.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::ir::{Assignment, Expression, Function, Kind, Name};

/// Methods that change the collection or builder that they are called on.
pub const MUTATORS: [&str; 16] = [
    "append",
    "extend",
    "extend_from_slice",
    "push",
    "push_str",
    "insert",
    "update",
    "setdefault",
    "add",
    "set",
    "unshift",
    "splice",
    "pop",
    "arg",
    "args",
    "WriteString",
];

/// A variable, or a member of one, that some code assigns or mutates.
#[derive(PartialEq)]
pub struct Write {
    pub variable: Name,
    /// The first member on the way to what is written, as `b` is in `a.b.c = 1`.
    pub field: Option<Name>,
    /// Whether only the variable itself gets a new value.
    is_rebinding: bool,
}

#[derive(Default)]
pub struct Effects {
    /// The number of IR nodes, which depends on neither names nor layout.
    pub size: usize,
    pub returns_value: bool,
    pub has_calls: bool,
    /// The variables on which it calls methods, which may write to them in turn.
    pub receivers: Vec<Name>,
    /// Writes through a parameter or the receiver, and to variables of outer scopes.
    pub writes: Vec<Write>,
    /// Whether it does nothing with its parameters but loop over them.
    pub only_iterates: bool,
    /// The variables to which it gives a literal once, and that it never changes.
    pub constants: Vec<Name>,
    declared: Vec<Name>,
    /// The variables that it uses other than as the collection of a loop.
    used: Vec<Name>,
    loop_variables: Vec<Name>,
    /// Names in Python's `global` and `nonlocal` statements.
    nonlocal: Vec<Name>,
}

impl Effects {
    /// In Python, assigning to a name declares it, unless the name is declared `global`.
    pub(super) fn of(function: &Function, assignment_declares: bool) -> Self {
        let mut effects = Self::default();
        effects.visit(&function.body);

        let mut parameters = Vec::new();
        for parameter in &function.parameters {
            bound_names(&parameter.pattern, &mut parameters);
        }

        let changes_item =
            |write: &Write| !write.is_rebinding && effects.loop_variables.contains(&write.variable);
        effects.only_iterates = !effects.writes.iter().any(changes_item)
            && !parameters.iter().any(|name| effects.used.contains(name));

        let Self { writes, declared, nonlocal, constants, .. } = &mut effects;
        if !constants.is_empty() {
            let mut counts: HashMap<&Name, usize> = HashMap::default();
            let written = writes.iter().map(|write| &write.variable);
            for name in written.chain(&*declared).chain(&parameters).chain(&*nonlocal) {
                *counts.entry(name).or_default() += 1;
            }
            constants.retain(|name| counts.get(name) == Some(&1));
        }

        if assignment_declares {
            let rebound = writes.iter().filter(|write| write.is_rebinding);
            declared.extend(rebound.map(|write| write.variable.clone()));
        }
        writes.retain(|write| {
            if parameters.contains(&write.variable) {
                return !write.is_rebinding;
            }
            nonlocal.contains(&write.variable) || !declared.contains(&write.variable)
        });
        effects
    }

    pub fn writes_to(&self, variable: &str) -> bool {
        self.writes.iter().any(|write| *write.variable == *variable)
    }

    fn visit(&mut self, expression: &Expression) {
        self.size += 1;
        match &expression.kind {
            Kind::Assign(Assignment::Declare, pattern, _) => {
                bound_names(pattern, &mut self.declared)
            }
            Kind::Name(name) => self.used.push(name.clone()),
            Kind::For(parts) => {
                bound_names(&parts[0], &mut self.declared);
                bound_names(&parts[0], &mut self.loop_variables);
                if parts[1].name().is_some() {
                    return self.visit(&parts[2]);
                }
            }
            Kind::Nonlocal(names) => self.nonlocal.extend(names.iter().cloned()),
            Kind::Return(value) => self.returns_value |= !matches!(value.kind, Kind::Null),
            Kind::Yield(_) => self.returns_value = true,
            Kind::Call(callee, _) => {
                self.has_calls = true;
                if let Kind::Member(receiver, _) = &callee.kind {
                    self.receivers.extend(receiver.name().cloned());
                }
            }
            // The wrappers around a body depend on whether it was parsed lazily.
            Kind::Deferred(_) | Kind::Block(_) | Kind::Sequence(_) => self.size -= 1,
            _ => {}
        }

        self.constants.extend(literal_assignee(expression).cloned());
        own_writes(expression, &mut self.writes);
        expression.for_each_child(&mut |child| self.visit(child));
    }
}

/// The variable in a statement such as `debug = false`.
pub fn literal_assignee(statement: &Expression) -> Option<&Name> {
    match &statement.kind {
        Kind::Assign(_, target, value) if value.is_literal() => target.name(),
        Kind::Sequence(parts) if let [only] = parts.as_slice() => literal_assignee(only),
        _ => None,
    }
}

/// Adds the variables that a statement gives a new value, apart from those that it declares.
/// Returns the number of nodes that were looked at.
pub fn rebound_variables(statement: &Expression, names: &mut IndexSet<Name>) -> usize {
    let mut writes = Vec::new();
    own_writes(statement, &mut writes);
    names.extend(writes.into_iter().filter(|own| own.is_rebinding).map(|own| own.variable));

    let mut nodes = 1;
    statement.for_each_child(&mut |child| nodes += rebound_variables(child, names));
    nodes
}

/// The variables that a top-level statement declares or writes, apart from its functions.
pub(super) fn written_variables(statement: &Expression, names: &mut Vec<Name>) {
    match &statement.kind {
        Kind::Function(_) => return,
        Kind::Class(class) => return names.push(class.name.clone()),
        Kind::Assign(Assignment::Declare, pattern, _) => bound_names(pattern, names),
        _ => {}
    }

    let mut writes = Vec::new();
    own_writes(statement, &mut writes);
    names.extend(writes.into_iter().map(|write| write.variable));
    statement.for_each_child(&mut |child| written_variables(child, names));
}

/// The writes of this node, apart from those of its children.
fn own_writes(expression: &Expression, writes: &mut Vec<Write>) {
    match &expression.kind {
        Kind::Assign(Assignment::Declare, ..) => {}
        Kind::Assign(assignment, target, _) => {
            let targets = match &target.kind {
                Kind::List(patterns) => patterns.iter().map(|pattern| &pattern.value).collect(),
                _ => vec![&**target],
            };
            for target in targets {
                let is_rebinding = target.name().is_some() && *assignment != Assignment::Extend;
                writes.extend(write_to(target).map(|write| Write { is_rebinding, ..write }));
            }
        }
        Kind::AddressOf(target) => writes.extend(write_to(target)),
        Kind::Call(callee, _) => {
            if let Kind::Member(receiver, method) = &callee.kind
                && MUTATORS.contains(&&**method)
            {
                writes.extend(write_to(receiver));
            }
        }
        _ => {}
    }
}

fn write_to(mut target: &Expression) -> Option<Write> {
    let mut field = None;
    loop {
        target = match &target.kind {
            Kind::Name(name) => {
                return Some(Write { variable: name.clone(), field, is_rebinding: false });
            }
            Kind::Member(holder, name) => {
                field = Some(name.clone());
                holder
            }
            Kind::Index(holder, _) | Kind::Call(holder, _) => holder,
            Kind::Slice(parts) => &parts[0],
            _ => return None,
        };
    }
}

fn bound_names(pattern: &Expression, names: &mut Vec<Name>) {
    match &pattern.kind {
        Kind::Name(name) => names.push(name.clone()),
        Kind::List(parts) | Kind::Record(_, parts) => {
            for part in parts {
                bound_names(&part.value, names);
            }
        }
        Kind::Binary(_, inner, _) => bound_names(inner, names),
        _ => {}
    }
}
