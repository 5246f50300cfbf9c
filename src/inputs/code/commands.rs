//! Command lines: argvs, command strings and Rust's `Command` builder.

use super::launch::{Form, Launches, reader_for};
use super::spelling::EngineOptions;
use crate::decode::commands::may_launch;
use crate::decode::engine::{Word, engine_call, split_words};
use crate::eval::code::{Call, Guard, Item, Reader, Run, Slot, Trace};
use crate::knowledge::engines::LAUNCH_VERBS as VERBS;
use crate::model::{Span, Text, Unknown};

/// Keywords and fields that hold a command line or its parts, in the order of the line.
const COMMAND_KEYS: [&str; 7] = ["command", "cmd", "program", "file", "args", "argv", "arguments"];
/// Starts of words in the names of functions that certainly run what they are given.
const RUNNERS: [&str; 5] = ["run", "exec", "spawn", "system", "popen"];
/// Words in the names of functions that run a string, unless another word says otherwise.
const STRING_RUNNERS: &str =
    "call shell command cmd output getoutput getstatusoutput sh bash sudo ssh";
/// Words in the names of functions that only show, compare or keep what they are given.
const BYSTANDERS: &str = "log logf print printf println pprint debug debugf info infof warn warnf warning error errorf \
    exception echo trace fatal fatalf assert expect equal includes contains index dump dumps stringify len isinstance \
    startswith write match help show display format render suggest parse validate is has should redact quote \
    copy explain describe";
/// Words in the names of objects whose `run` or `execute` takes a query, a prompt or a text to search.
const OTHER_RECEIVERS: &str =
    "db database cursor sql agent assistant llm chain crew team model regex regexp pattern";
/// Programs that have another machine run their arguments.
const REMOTE_SHELLS: [&str; 2] = ["ssh", "sshpass"];
const QUERY_STARTS: [&str; 4] = ["select", "insert", "update", "delete"];
/// Argvs tried for one call whose arguments depend on branches.
const MAX_VARIANTS: usize = 64;

pub fn find(trace: &Trace, run: &Run, launches: &mut Launches) {
    let mut parts: indexmap::IndexMap<_, Vec<&Call>> = indexmap::IndexMap::new();
    for call in
        trace.calls(run).filter(|call| !call.starts_chain && matches!(call.name(), "arg" | "args"))
    {
        parts.entry(call.root).or_default().push(call);
    }
    for call in
        trace.calls(run).filter(|call| call.starts_chain || !matches!(call.name(), "arg" | "args"))
    {
        let later = if call.starts_chain {
            parts.get(&call.root).map_or(&[][..], Vec::as_slice)
        } else {
            &[]
        };
        let has_fields =
            || trace.object(call.root).is_some_and(|command| !command.slots.is_empty());
        if later.is_empty()
            && !has_fields()
            && !call.arguments.iter().any(|slot| trace.holds_text(slot.value, 2, &has_verb))
        {
            continue;
        }
        let arguments = arguments(trace, call, later);
        if !arguments.iter().any(|slot| trace.holds_text(slot.value, 1, &has_verb)) {
            continue;
        }
        let Some(takes_strings) = takes_strings(call) else {
            continue;
        };
        for variant in variants(trace, &arguments) {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let program = Text::unknown(call.path.as_str(), Unknown::Computed, call.callee);
            match form(trace, &mut reader, &variant, takes_strings, program) {
                Some(form) => launches.add(run, reader, form),
                // Another file may show that the program is an engine.
                None if takes_strings
                    && variant.iter().any(|slot| {
                        trace.holds_text(slot.value, 1, &|word| VERBS.contains(&word))
                    }) =>
                {
                    launches.needs.add(reader.needs)
                }
                None => {}
            }
        }
    }
    returned(trace, run, launches);
}

/// An argv that a function builds for a caller that is out of sight.
fn returned(trace: &Trace, run: &Run, launches: &mut Launches) {
    let arguments = [vec![run.returned.clone()], keyed(trace, std::slice::from_ref(&run.returned))];
    for arguments in arguments
        .iter()
        .filter(|slots| slots.iter().any(|slot| trace.holds_text(slot.value, 2, &has_verb)))
    {
        for variant in variants(trace, arguments) {
            let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
            let name =
                trace.enclosing(run.returned.span).first().map(Text::to_string).unwrap_or_default();
            let program = Text::unknown(name, Unknown::Computed, run.returned.span);
            if let Some(form) = form(trace, &mut reader, &variant, false, program) {
                launches.add_with(run, true, reader, form);
            }
        }
    }
}

/// Whether the callee runs a command string. Nothing if it runs nothing at all.
fn takes_strings(call: &Call) -> Option<bool> {
    let name = crate::knowledge::words(call.name());
    let has =
        |table: &str| table.split_whitespace().any(|known| name.iter().any(|word| word == known));
    let runs = name.iter().any(|word| RUNNERS.iter().any(|runner| word.starts_with(runner)));
    let is_builder = call.name() == "$" || call.path.ends_with("Command.new");
    let receiver = crate::knowledge::words(call.path.rsplit('.').nth(1).unwrap_or_default());
    let is_other =
        receiver.last().is_some_and(|last| OTHER_RECEIVERS.split(' ').any(|known| known == last))
            || call.path.starts_with('/');
    (runs || !has(BYSTANDERS)).then(|| has(STRING_RUNNERS) || is_builder || (runs && !is_other))
}

/// A sentence or a query. No program's name is a capitalised word.
fn is_prose(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default().trim_end_matches([':', ',']);
    let is_capitalised =
        first.starts_with(char::is_uppercase) && first.chars().all(char::is_alphabetic);
    is_capitalised || (QUERY_STARTS.contains(&first) && text.contains('\''))
}

fn has_verb(text: &str) -> bool {
    text.split_whitespace().any(|word| VERBS.contains(&word))
}

/// The parts of the command line, from the call and from the `later` calls that add to it.
fn arguments(trace: &Trace, call: &Call, later: &[&Call]) -> Vec<Slot> {
    let is_record =
        |slot: &&Slot| trace.object(slot.value).is_some_and(|object| object.is_record());
    let skipped = usize::from(call.name().ends_with("Context"));
    let mut slots: Vec<Slot> =
        call.positional().skip(skipped).take_while(|slot| !is_record(slot)).cloned().collect();
    slots.extend(keyed(trace, &call.arguments));
    for part in later {
        let own = part.arguments.iter().map(|slot| slot.within(&part.guard));
        slots.extend(own.map(
            |slot| {
                if part.name() == "args" { trace.as_many(slot) } else { slot }
            },
        ));
    }
    // Go's `cmd.Args = append(cmd.Args, …)`, which starts with what the call gave.
    let fields = trace
        .object(call.root)
        .filter(|_| call.starts_chain)
        .map_or(&[][..], |command| &command.slots);
    let lists = fields
        .iter()
        .filter(|slot| trace.key(slot) == Some("Args"))
        .filter_map(|slot| trace.object(slot.value));
    slots.extend(
        lists.flat_map(|list| list.slots.iter().skip_while(|slot| slot.is_spread())).cloned(),
    );
    slots
}

fn keyed(trace: &Trace, arguments: &[Slot]) -> Vec<Slot> {
    let named = trace.named(arguments);
    let with_key = |key: &'static str| {
        named
            .iter()
            .filter(move |slot| trace.key(slot).is_some_and(|own| own.eq_ignore_ascii_case(key)))
    };
    COMMAND_KEYS.into_iter().flat_map(with_key).cloned().collect()
}

/// One sequence for each whole list, or whole command string, that an argument may be.
fn variants(trace: &Trace, arguments: &[Slot]) -> Vec<Vec<Slot>> {
    let mut variants = vec![Vec::new()];
    for slot in arguments {
        let mut choices = trace.alternatives(slot);
        let is_whole = |choice: &Slot| {
            trace.holds_text(choice.value, 1, &has_verb)
                && (trace.is_list(choice.value) || arguments.len() == 1)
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
fn form(
    trace: &Trace,
    reader: &mut Reader,
    slots: &[Slot],
    takes_strings: bool,
    program: Text,
) -> Option<Form> {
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
                    .filter(|_| {
                        slots.len() == 1
                            && trace.object(slot.value).is_some_and(|list| list.slots.len() == 2)
                    })
                    .unwrap_or(slot),
            ),
        );
    }
    if let ([slot], [line]) = (slots, items.as_slice()) {
        let Some(list) = trace.joined_list(slot, ' ') else {
            return line.values.first().filter(|_| takes_strings).and_then(script);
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
    // `execvp` takes the program twice.
    if matches!(words.as_slice(), [program, again, ..] if program.program() == again.program()) {
        words.remove(0);
    }
    let verb = words.iter().position(|word| VERBS.contains(&word.as_str()));
    if verb == Some(0)
        || (verb == Some(1)
            && matches!(words[0].as_str(), "container" | "network")
            && engine_call(&words).is_none())
    {
        words.insert(0, program.into());
    }
    let has_flag = words.iter().any(|word| word.text().known_prefix().starts_with('-'));
    let is_engine =
        engine_call(&words).is_some_and(|call| has_flag || call.program.text().is_known());
    let is_handed_on = |pair: &[Word]| {
        let (before, word) = (pair[0].as_str(), pair[1].as_str());
        (before.starts_with('-') && before.ends_with('c') && has_verb(word))
            || (REMOTE_SHELLS.contains(&words[0].program()) && has_verb(word))
    };
    let has_script = takes_strings && words.windows(2).any(is_handed_on);
    if !is_engine && !has_script && takes_strings {
        // A command string beside a context, a callback or other settings.
        return words
            .iter()
            .map(Word::text)
            .find(|word| !word.is_wholly_unknown())
            .and_then(script);
    }
    (is_engine || has_script).then(|| Form::Argv(with_lists_as_options(words), replaceable))
}

/// A shell cannot tell an unquoted image from a list of options, but code spreads only the latter.
/// A flag that changes nothing, put after each such list, tells the shared decoder so.
fn with_lists_as_options(words: Vec<Word>) -> Vec<Word> {
    let (mut marked, mut is_past_verb) = (Vec::<Word>::new(), false);
    for word in words {
        if let Some(list) = marked.last().filter(|last| last.is_list && is_past_verb) {
            marked.push(Text::known("--interactive", list.text().origin.clone()).into());
        }
        is_past_verb |= VERBS.contains(&word.as_str());
        marked.push(word);
    }
    marked
}

/// An unknown part remembers where it comes from, which may be far away. A word that starts with
/// one is to sit in the command, so the part moves to the known text after it.
fn script(line: &Text) -> Option<Form> {
    if !may_launch(line.as_str()) || is_prose(line.known_prefix()) {
        return None;
    }
    let parts: Vec<_> = line.parts().collect();
    let mut script = line.slice(0..0);
    let mut near = line.origin.span;
    let mut placed = Vec::new();
    for &(part, span, why) in parts.iter().rev() {
        near = if why.is_some() { Span { end: near.start, ..near } } else { span };
        placed.push(
            why.map_or_else(|| Text::known(part, span), |why| Text::unknown(part, why, near)),
        );
    }
    placed.iter().rev().for_each(|part| script.push(part));
    Some(Form::Script(script))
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
    item.values
        .iter()
        .flat_map(|value| split_words(value).into_iter().map(move |own| word(value, own)))
        .collect()
}

/// Neighbours of which only one can apply are one word, as the images of an `if` and its `else` are.
pub fn words(items: Vec<Item>) -> Vec<Word> {
    let mut merged: Vec<Item> = Vec::new();
    let is_operand = |item: &Item| {
        !item.is_many && item.values.iter().all(|value| !value.as_str().starts_with('-'))
    };
    for item in items {
        match merged.last_mut() {
            Some(last)
                if last.guard.excludes(&item.guard) && is_operand(last) && is_operand(&item) =>
            {
                last.values.extend(item.values);
                last.guard = item.guard;
            }
            _ => merged.push(item),
        }
    }
    let word = |item: Item| {
        if item.is_many {
            item.values.into_iter().next().map(Word::list)
        } else {
            Word::either(item.values)
        }
    };
    merged.into_iter().filter_map(word).collect()
}
