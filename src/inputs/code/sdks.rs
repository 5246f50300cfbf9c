//! The client libraries of container engines.

use super::launch::{Form, Launches, Options, function_origin, reader_for};
use super::spelling::EngineOptions;
use crate::eval::code::{Call, Guard, Needs, Reader, Run, Slot, Trace, Value};
use crate::knowledge::sdks::{Action, CLIENTS, Function, Language, OPTIONS};
use crate::model::{Dialect, Shape};
use crate::syntax::{Entry, Node};

pub fn find(trace: &Trace, run: &Run, language: Language, launches: &mut Launches) {
    for call in trace.calls(run) {
        let Some(function) = function_called(trace, call, language) else {
            continue;
        };
        if function.action == Action::Starts {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let dialect = if function.positional.contains(&OPTIONS) {
                Dialect::EngineApi
            } else {
                Dialect::PythonSdk
            };
            let options = Options::new(
                entries(trace, &mut reader, call, function),
                call.callee.into(),
                dialect,
            );
            launches.add(run, reader, Form::Options(options));
        } else if function.action == Action::Enters {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let mut entries = entries(trace, &mut reader, call, function);
            entries.retain(|entry| entry.key.as_str() == "privileged");
            let options = Options::new(entries, call.callee.into(), Dialect::PythonSdk);
            reader.needs = Needs::default();
            launches.add(run, reader, Form::Options(Options { shape: Shape::Partial, ..options }));
        } else {
            let mut reader = reader_for(trace, &EngineOptions, call);
            let entries = entries(trace, &mut reader, call, function);
            let field = |name: &str| field(&entries, name);
            if let Some(name) = field("name")
                .and_then(Node::text)
                .filter(|_| field("internal").and_then(Node::as_bool) == Some(true))
            {
                launches.add(run, reader, Form::InternalNetwork(name.clone()));
            }
        }
    }
}

fn function_called(trace: &Trace, call: &Call, language: Language) -> Option<&'static Function> {
    let fits = |function: &&Function| {
        function.language == language
            && function.endings.iter().any(|ending| call.path.ends_with(ending))
    };
    CLIENTS.iter().find_map(|client| {
        let function = client.functions.iter().find(fits)?;
        trace.file_mentions(call.span, client.signs).then_some(function)
    })
}

fn entries(trace: &Trace, reader: &mut Reader, call: &Call, function: &Function) -> Vec<Entry> {
    let is_callback = |slot: &Slot| matches!(slot.value, Value::Function(_));
    let is_record = |slot: &Slot| trace.object(slot.value).is_some_and(|object| object.is_record());
    let mut entries = Vec::new();
    for (slot, name) in call
        .positional()
        .zip(function.positional)
        .filter(|(slot, name)| !name.is_empty() && !is_callback(slot))
    {
        entries.extend(reader.entries(slot, if is_record(slot) { OPTIONS } else { name }));
    }
    entries.extend(
        call.arguments
            .iter()
            .filter(|slot| !slot.is_positional())
            .flat_map(|slot| reader.entries(slot, "")),
    );
    entries
}

fn field<'e>(entries: &'e [Entry], name: &str) -> Option<&'e Node> {
    let nested = entries
        .iter()
        .filter(|entry| entry.key.as_str() == OPTIONS)
        .flat_map(|entry| entry.value.entries());
    entries
        .iter()
        .chain(nested)
        .find(|entry| entry.key.as_str().eq_ignore_ascii_case(name))
        .map(|entry| &entry.value)
}

/// A `HostConfig` that is built or changed, but not seen to reach a launch.
pub fn find_loose(trace: &Trace, launches: &mut Launches) {
    for run in &trace.runs {
        for (value, object) in trace.objects(run) {
            let own = (object.type_name() == "HostConfig").then(|| Slot::new(value, object.span));
            let held =
                || object.slots.iter().find(|slot| trace.key(slot) == Some("HostConfig")).cloned();
            let Some(slot) = own.or_else(held).and_then(|slot| trace.alternatives(&slot).pop())
            else {
                continue;
            };
            let Some(config) =
                trace.object(slot.value).filter(|config| !launches.covered.contains(&config.span))
            else {
                continue;
            };
            let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
            let entries = config.slots.iter().flat_map(|slot| reader.entries(slot, "")).collect();
            let options =
                Options::new(entries, function_origin(trace, config.span), Dialect::EngineApi);
            // The same object is met in other runs, with other values.
            reader.objects.clear();
            reader.needs.callers.insert(run.start());
            launches.add(run, reader, Form::Options(Options { shape: Shape::Partial, ..options }));
        }
    }
}
