//! Command lines: argvs, command strings and Rust's `Command` builder.

use super::launch::{Form, Launches, reader_for};
use super::spelling::EngineOptions;
use crate::inputs::engine::{Word, engine_call, split_words};
use crate::model::{Span, Text, Unknown};
use crate::syntax::code::{Call, Guard, Item, Reader, Run, Slot, Trace};

const VERBS: [&str; 3] = ["run", "create", "exec"];
/// Keywords and fields that hold a command line or its parts, in the order of the line.
const COMMAND_KEYS: [&str; 7] = ["command", "cmd", "program", "file", "args", "argv", "arguments"];
/// Parts of the names of functions that run a string.
const RUNNERS: [&str; 11] =
    ["run", "exec", "spawn", "system", "popen", "call", "shell", "command", "output", "sh", "$"];
/// Parts of the names of functions that only show, compare or keep what they are given.
const BYSTANDERS: [&str; 24] = [
    "log",
    "print",
    "debug",
    "info",
    "warn",
    "error",
    "exception",
    "echo",
    "trace",
    "fatal",
    "assert",
    "expect",
    "equal",
    "includes",
    "contains",
    "index",
    "dump",
    "stringify",
    "len",
    "isinstance",
    "startswith",
    "write",
    "match",
    "help",
];
/// Argvs tried for one call whose arguments depend on branches.
const MAX_VARIANTS: usize = 64;

pub fn find(trace: &Trace, run: &Run, launches: &mut Launches) {
    let mut parts: indexmap::IndexMap<_, Vec<&Call>> = indexmap::IndexMap::new();
    for call in trace.calls(run).filter(|call| !call.starts_chain && matches!(call.name(), "arg" | "args")) {
        parts.entry(call.root).or_default().push(call);
    }
    for call in trace.calls(run).filter(|call| !is_bystander(call)) {
        let later = if call.starts_chain { parts.get(&call.root).map_or(&[][..], Vec::as_slice) } else { &[] };
        let arguments = arguments(trace, call, later);
        if !arguments.iter().any(|slot| trace.holds_text(slot.value, 1, &has_verb)) {
            continue;
        }
        for variant in variants(trace, &arguments) {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let takes_strings = RUNNERS.iter().any(|runner| call.name().to_ascii_lowercase().contains(runner));
            let program = Text::unknown(call.path.as_str(), Unknown::Computed, call.callee);
            if let Some(form) = form(trace, &mut reader, &variant, takes_strings, program) {
                launches.add(run, reader, form);
            }
        }
    }
    returned(trace, run, launches);
}

/// An argv that a function builds for a caller that is out of sight.
fn returned(trace: &Trace, run: &Run, launches: &mut Launches) {
    let arguments = [vec![run.returned.clone()], keyed(trace, std::slice::from_ref(&run.returned))];
    for arguments in
        arguments.iter().filter(|slots| slots.iter().any(|slot| trace.holds_text(slot.value, 2, &has_verb)))
    {
        for variant in variants(trace, arguments) {
            let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
            let name = trace.enclosing(run.returned.span).first().map(Text::to_string).unwrap_or_default();
            let program = Text::unknown(name, Unknown::Computed, run.returned.span);
            if let Some(form) = form(trace, &mut reader, &variant, false, program) {
                launches.add_with(run, true, reader, form);
            }
        }
    }
}

fn is_bystander(call: &Call) -> bool {
    let name = call.name().to_ascii_lowercase();
    let is_part = !call.starts_chain && matches!(name.as_str(), "arg" | "args");
    is_part
        || (BYSTANDERS.iter().any(|part| name.contains(part))
            && !["run", "exec", "spawn"].iter().any(|part| name.contains(part)))
}

fn has_verb(text: &str) -> bool {
    text.split_whitespace().any(|word| VERBS.contains(&word))
}

/// The parts of the command line, from the call and from the `later` calls that add to it.
fn arguments(trace: &Trace, call: &Call, later: &[&Call]) -> Vec<Slot> {
    let is_record = |slot: &&Slot| trace.object(slot.value).is_some_and(|object| object.is_record());
    let skipped = usize::from(call.name().ends_with("Context"));
    let mut slots: Vec<Slot> = call.positional().skip(skipped).take_while(|slot| !is_record(slot)).cloned().collect();
    slots.extend(keyed(trace, &call.arguments));
    for part in later {
        let own = part.arguments.iter().map(|slot| slot.within(&part.guard));
        slots.extend(own.map(|slot| if part.name() == "args" { trace.as_many(slot) } else { slot }));
    }
    // Go's `cmd.Args = append(cmd.Args, …)`, which starts with what the call gave.
    let fields = trace.object(call.root).filter(|_| call.starts_chain).map_or(&[][..], |command| &command.slots);
    let lists =
        fields.iter().filter(|slot| trace.key(slot) == Some("Args")).filter_map(|slot| trace.object(slot.value));
    slots.extend(lists.flat_map(|list| list.slots.iter().skip_while(|slot| slot.is_spread())).cloned());
    slots
}

fn keyed(trace: &Trace, arguments: &[Slot]) -> Vec<Slot> {
    let named = trace.named(arguments);
    let with_key = |key: &'static str| {
        named.iter().filter(move |slot| trace.key(slot).is_some_and(|own| own.eq_ignore_ascii_case(key)))
    };
    COMMAND_KEYS.into_iter().flat_map(with_key).cloned().collect()
}

/// One sequence for each whole list, or whole command string, that an argument may be.
fn variants(trace: &Trace, arguments: &[Slot]) -> Vec<Vec<Slot>> {
    let mut variants = vec![Vec::new()];
    for slot in arguments {
        let mut choices = trace.alternatives(slot);
        let is_whole = |choice: &Slot| {
            trace.holds_text(choice.value, 1, &has_verb) && (trace.is_list(choice.value) || arguments.len() == 1)
        };
        if !choices.iter().any(is_whole) || variants.len() * choices.len() > MAX_VARIANTS {
            choices = vec![slot.clone()];
        }
        match choices.as_slice() {
            [only] => variants.iter_mut().for_each(|variant| variant.push(only.clone())),
            _ => {
                let longer = |start: &Vec<Slot>| {
                    choices
                        .iter()
                        .map(|choice| [start.as_slice(), std::slice::from_ref(choice)].concat())
                        .collect::<Vec<_>>()
                };
                variants = variants.iter().flat_map(longer).collect();
            }
        }
    }
    variants
}

/// `program` stands in where the words start at the verb, for a function that supplies the engine.
fn form(trace: &Trace, reader: &mut Reader, slots: &[Slot], takes_strings: bool, program: Text) -> Option<Form> {
    let mut items = Vec::new();
    for slot in slots {
        // Go gives an argv back beside an error.
        let first = trace
            .object(slot.value)
            .and_then(|results| results.slots.first())
            .filter(|first| trace.is_list(first.value));
        items.extend(
            reader.items(
                first
                    .filter(|_| slots.len() == 1 && trace.object(slot.value).is_some_and(|list| list.slots.len() == 2))
                    .unwrap_or(slot),
            ),
        );
    }
    if let ([slot], [line]) = (slots, items.as_slice()) {
        let Some(list) = trace.joined_list(slot, ' ') else {
            return line.values.first().filter(|_| takes_strings).map(|script| Form::Script(script.clone()));
        };
        let joined = reader.items(&list);
        items = joined.into_iter().flat_map(split_item).collect();
        if !takes_strings {
            return None;
        }
    }
    let replaceable: Vec<Span> = items
        .iter()
        .filter(|item| item.is_replaceable)
        .flat_map(|item| &item.values)
        .map(|value| value.origin.span)
        .collect();
    let mut words = words(items);
    let verb = words.iter().position(|word| VERBS.contains(&word.as_str()));
    if verb == Some(0)
        || (verb == Some(1) && matches!(words[0].as_str(), "container" | "network") && engine_call(&words).is_none())
    {
        words.insert(0, program.into());
    }
    let has_flag = words.iter().any(|word| word.text().known_prefix().starts_with('-'));
    let is_engine = engine_call(&words).is_some_and(|call| has_flag || call.program.text().is_known());
    let has_script = takes_strings
        && words.windows(2).any(|pair| {
            pair[0].as_str().starts_with('-') && pair[0].as_str().ends_with('c') && has_verb(pair[1].as_str())
        });
    if !is_engine && !has_script && takes_strings {
        // A command string followed by a callback or other settings.
        let script =
            words.first().map(Word::text).filter(|first| first.as_str().contains(' ') && has_verb(first.as_str()));
        return script.map(|script| Form::Script(script.clone()));
    }
    (is_engine || has_script).then_some(Form::Argv(words, replaceable))
}

/// An item of a list that is joined with spaces may hold several words.
fn split_item(item: Item) -> Vec<Item> {
    if !item.values.iter().any(|value| value.find(' ').is_some()) {
        return vec![item];
    }
    let word = |value: &Text, word: Word| {
        let text = word.text().clone().with_origin(value.origin.clone());
        Item { values: vec![text], is_many: false, is_replaceable: false, guard: Guard::default() }
    };
    item.values.iter().flat_map(|value| split_words(value).into_iter().map(move |own| word(value, own))).collect()
}

/// Neighbours of which only one can apply are one word, as the images of an `if` and its `else` are.
pub fn words(items: Vec<Item>) -> Vec<Word> {
    let mut merged: Vec<Item> = Vec::new();
    let is_operand = |item: &Item| !item.is_many && item.values.iter().all(|value| !value.as_str().starts_with('-'));
    for item in items {
        match merged.last_mut() {
            Some(last) if last.guard.excludes(&item.guard) && is_operand(last) && is_operand(&item) => {
                last.values.extend(item.values);
                last.guard = item.guard;
            }
            _ => merged.push(item),
        }
    }
    let word = |item: Item| {
        if item.is_many { item.values.into_iter().next().map(Word::list) } else { Word::either(item.values) }
    };
    merged.into_iter().filter_map(word).collect()
}
