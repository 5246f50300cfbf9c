//! Walks the shared form and tracks values.
//!
//! Both sides of a branch are walked over the same state. Whatever is changed remembers the
//! branches that it was changed in, so the work grows with the code and not with its paths.

mod calls;
mod classes;
mod collections;
mod evaluate;
mod flow;
mod library;
mod loops;
mod methods;
mod names;
mod places;
mod strings;
mod worth;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

pub use strings::{cut_off_part, moved_to};

use super::form::{Class, Function, Name};
use super::guard::Guard;
use super::heap::{Choice, Heap, Object, Scalar, Shape, Slot, Value};
use super::trace::MAX_QUOTED_BYTES;
use super::{Program, Run, Trace};
use crate::model::{Span, Unknown};

/// Steps for one file and everything that it imports.
const MAX_STEPS: usize = 4_000_000;
/// What a run costs beyond its expressions, in reading the launches that it finds.
const RUN_STEPS: usize = 200;
/// Past this many steps in one run, only calls that lead to a mark are followed.
const LEISURE_STEPS: usize = 100_000;
/// Expressions being evaluated inside one another, through all calls.
const MAX_DEPTH: usize = 1000;
/// Values that one expression may have.
const MAX_CHOICES: usize = 64;

pub struct Machine<'p, 'a> {
    program: &'p mut Program<'a>,
    trace: Trace,
    heap: Heap,
    scopes: Vec<Scope>,
    /// The top-level scope of each of the trace's modules.
    module_scopes: Vec<usize>,
    closures: Vec<Closure>,
    classes: Vec<Type>,
    /// Functions that lead to a mark, each to be walked on its own, and for a method on which class.
    pending: Vec<(Closure, Option<usize>)>,
    queued: HashSet<Span>,
    /// Functions that a run has called.
    called: HashSet<Span>,
    /// The test for each pair of compared values, so that asking twice gives one answer.
    asked: HashMap<(Value, String), u32>,
    frame: Frame,
    stack: Vec<Span>,
    guard: Guard,
    subject: Option<Subject>,
    /// Set while walking code only for the values that it leaves behind.
    is_muted: bool,
    /// The call that is being made as a statement, so that its result is dropped.
    dropped: Option<Span>,
    /// Set while evaluating what is only logged.
    is_logging: bool,
    /// The loops around, outermost first.
    turns: Vec<loops::Turn>,
    steps: usize,
    run_started: usize,
    depth: usize,
}

/// The object whose method is being walked on its own.
struct Subject {
    value: Value,
    /// Those that have been read, each with the unknown that stands for what other methods store in it.
    fields: HashMap<Name, Option<Value>>,
    /// The methods that it has been through.
    called: HashSet<Span>,
}

struct Scope {
    variables: HashMap<Name, Vec<Choice>>,
    parent: Option<usize>,
    module: usize,
}

#[derive(Clone)]
struct Closure {
    function: Rc<Function>,
    scope: usize,
    class: Option<usize>,
    receiver: Option<Value>,
}

struct Type {
    class: Rc<Class>,
    scope: usize,
    /// Itself, then the classes that it inherits from.
    lineage: Vec<usize>,
    /// Bases that are not in sight.
    hidden_bases: Vec<Value>,
}

#[derive(Default)]
struct Frame {
    scope: usize,
    class: Option<usize>,
    receiver: Option<Value>,
    flow: Flow,
    returns: Vec<Choice>,
    /// The collection that a comprehension is filling.
    collector: Option<Value>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    #[default]
    Running,
    Left,
    Returned,
    Thrown,
}

/// A call, once its arguments are evaluated.
#[derive(Clone, Copy)]
struct Invocation<'s> {
    arguments: &'s [Slot],
    span: Span,
    callee: Span,
}

impl Invocation<'_> {
    fn argument(&self, index: usize) -> Option<Value> {
        self.positional().nth(index).map(|slot| slot.value)
    }

    fn positional(&self) -> impl Iterator<Item = &Slot> {
        self.arguments.iter().filter(|slot| slot.is_positional())
    }
}

impl<'p, 'a> Machine<'p, 'a> {
    pub fn new(program: &'p mut Program<'a>) -> Self {
        Self {
            program,
            trace: Trace::default(),
            heap: Heap::default(),
            scopes: Vec::new(),
            module_scopes: Vec::new(),
            closures: Vec::new(),
            classes: Vec::new(),
            pending: Vec::new(),
            queued: HashSet::default(),
            called: HashSet::default(),
            asked: HashMap::default(),
            frame: Frame::default(),
            stack: Vec::new(),
            guard: Guard::default(),
            subject: None,
            is_muted: false,
            dropped: None,
            is_logging: false,
            turns: Vec::new(),
            steps: 0,
            run_started: 0,
            depth: 0,
        }
    }

    pub fn walk(mut self) -> Trace {
        for module in self.program.starts.clone() {
            self.run(module.source.span(0..0), false, |machine| {
                machine.load(&module);
                Value::Null
            });
        }
        // Callers go first, so that a function which only they can reach need not be walked on its own.
        self.pending.reverse();
        self.pending
            .sort_by_cached_key(|(closure, _)| self.program.distance(closure.function.span));
        while let Some((closure, class)) = self.pending.pop() {
            if !closure.function.is_public
                && class == closure.class
                && self.called.contains(&closure.function.span)
            {
                continue;
            }
            if !self.spend(RUN_STEPS, closure.function.span) {
                break;
            }
            self.run(closure.function.span, closure.function.is_public, |machine| {
                machine.enter_alone(&closure, class)
            });
        }
        for run in &mut self.trace.runs {
            run.has_caller = self.called.contains(&run.returned.span);
        }
        Trace { heap: self.heap, steps: self.steps, ..self.trace }
    }

    fn run(&mut self, span: Span, is_public: bool, walk: impl FnOnce(&mut Self) -> Value) {
        let (calls, objects) = (self.trace.calls.len(), self.heap.objects.len());
        (self.run_started, self.subject) = (self.steps, None);
        let returned = Slot::new(walk(self), span);
        let (calls, objects) = (calls..self.trace.calls.len(), objects..self.heap.objects.len());
        self.trace.runs.push(Run { returned, has_caller: false, is_public, calls, objects });
    }

    /// Counts work, and says whether it may be done.
    fn spend(&mut self, steps: usize, span: Span) -> bool {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            self.cut_short(span, || {
                format!("following its values takes more than the limit of {MAX_STEPS} steps")
            });
        }
        self.steps <= MAX_STEPS
    }

    fn cut_short(&mut self, span: Span, cause: impl FnOnce() -> String) {
        self.trace.cut_short.get_or_insert_with(|| (span, cause()));
    }

    fn has_leisure(&self) -> bool {
        self.steps - self.run_started < LEISURE_STEPS && self.steps < MAX_STEPS / 2
    }

    /// Walks code that is not part of the current branch, and of which only the values matter.
    fn aside<T>(&mut self, scope: usize, walk: impl FnOnce(&mut Self) -> T) -> T {
        let frame = std::mem::replace(&mut self.frame, Frame { scope, ..Frame::default() });
        let guard = std::mem::take(&mut self.guard);
        let result = walk(self);
        (self.frame, self.guard) = (frame, guard);
        result
    }

    fn muted<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let was_muted = std::mem::replace(&mut self.is_muted, true);
        let result = walk(self);
        self.is_muted = was_muted;
        result
    }

    fn add_object(&mut self, object: Object) -> Value {
        self.steps += object.slots.len() + self.guard.0.len() / 8;
        self.heap.objects.push(Object { born: self.guard.clone(), ..object });
        Value::Object(self.heap.objects.len() - 1)
    }

    fn add_collection(&mut self, shape: Shape, slots: Vec<Slot>, span: Span) -> Value {
        self.add_object(Object { slots, ..Object::new(shape, span) })
    }

    /// The unknown value of the expression at `span`, which depends on `sources`.
    fn computed(&mut self, span: Span, sources: &[Value]) -> Value {
        let imports = sources.iter().flat_map(|source| self.imports_of(*source)).take(8).collect();
        // What follows a bracket or a quote may be a secret.
        let whole = self.source_text(span);
        let start = &whole[..whole.floor_char_boundary(MAX_QUOTED_BYTES)];
        let name = start
            .split(['(', '"', '\'', '`', ' ', '\n', '\r', '[', '{'])
            .next()
            .unwrap_or_default();
        let written = [name, if name.len() < whole.len() { "…" } else { "" }].concat();
        self.add_object(Object { imports, ..Object::opaque(written, Unknown::Computed, span) })
    }

    /// One value out of several, with nested choices flattened and equal values merged.
    fn either(&mut self, choices: Vec<Choice>, span: Span) -> Value {
        if let [only] = choices.as_slice()
            && !matches!(only.value, Value::Either(_))
        {
            return only.value;
        }
        let mut flat: Vec<Choice> = Vec::new();
        for outer in choices {
            for inner in self.heap.choices(outer.value, &outer.guard) {
                let guard = outer.guard.and(&inner.guard);
                self.steps += 1 + (flat.len() + guard.0.len()) / 8;
                match flat.iter().position(|known| self.is_same(known.value, inner.value)) {
                    Some(at) => flat[at].guard = flat[at].guard.shared(&guard),
                    None if flat.len() > MAX_CHOICES * 16 => {}
                    None => flat.push(Choice { guard, value: inner.value }),
                }
            }
        }
        let texts: Vec<_> = flat
            .iter()
            .map(|choice| self.heap.scalar(choice.value).map(|scalar| &scalar.text))
            .collect();
        let mut flat: Vec<Choice> =
            strings::telling(&texts).into_iter().map(|index| flat[index].clone()).collect();
        if flat.len() > MAX_CHOICES {
            flat.truncate(MAX_CHOICES - 1);
            let written = format!("more than the limit of {MAX_CHOICES} alternatives");
            flat.push(self.add_object(Object::opaque(written, Unknown::Computed, span)).into());
        }
        match flat.as_slice() {
            [] => Value::Null,
            [only] => only.value,
            _ => {
                self.heap.choices.push(flat);
                Value::Either(self.heap.choices.len() - 1)
            }
        }
    }

    fn is_same(&self, one: Value, other: Value) -> bool {
        let is_alike = |(one, other): (&Scalar, &Scalar)| {
            let is_vague = !one.text.is_known() && one.imports == other.imports;
            (is_vague || one.text.origin.span == other.text.origin.span)
                && strings::is_alike(&one.text, &other.text)
        };
        one == other || self.heap.scalar(one).zip(self.heap.scalar(other)).is_some_and(is_alike)
    }

    /// Applies `operation` to each value that `value` may have, inside the branches that give it.
    fn across(
        &mut self,
        value: Value,
        span: Span,
        mut operation: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        if !matches!(value, Value::Either(_)) {
            return operation(self, value);
        }
        let mut results = Vec::new();
        for choice in self.heap.choices(value, &self.guard) {
            if choice.value == Value::Null || !self.spend(1, span) {
                results.push(Choice { value: Value::Null, ..choice });
            } else {
                let value = self.under(&choice.guard, |machine| operation(machine, choice.value));
                results.push(Choice { value, ..choice });
            }
        }
        self.either(results, span)
    }

    fn under<T>(&mut self, guard: &Guard, walk: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.guard.and(guard);
        let outer = std::mem::replace(&mut self.guard, inner);
        let result = walk(self);
        self.guard = outer;
        result
    }
}
