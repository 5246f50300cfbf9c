//! Makes each container appear once, in an order and under an id that timing cannot change.

use std::collections::{HashMap, HashSet};

use crate::authority::merge;
use crate::decode::Found;
use crate::model::{Declaration, Dialect, Reading, Workload};

/// Drops the workloads of units that another has read as its parts. Units that only absorb each
/// other are kept, so that a cycle cannot hide them.
pub fn drop_absorbed(units: &mut [(String, Found)]) {
    let mut parts: HashMap<&str, Vec<&str>> = HashMap::new();
    for (unit, found) in units.iter() {
        parts
            .entry(unit)
            .or_default()
            .extend(found.absorbed.iter().map(String::as_str).filter(|part| part != unit));
    }
    let absorbed: HashSet<&str> = parts.values().flatten().copied().collect();
    let mut pending: Vec<&str> =
        parts.keys().copied().filter(|unit| !absorbed.contains(unit)).collect();
    let mut dropped: HashSet<String> = HashSet::new();
    while let Some(unit) = pending.pop() {
        pending.extend(
            parts
                .get(unit)
                .into_iter()
                .flatten()
                .filter(|part| dropped.insert((**part).to_owned())),
        );
    }
    for (_, found) in units.iter_mut().filter(|(unit, _)| dropped.contains(unit)) {
        found.workloads.clear();

        found
            .declarations
            .retain(|declaration| matches!(declaration, Declaration::InternalNetwork { .. }));
    }

    drop_called_launches(units);
}

/// Drops a library's own view of each launch that a script has reached with real arguments.
fn drop_called_launches(units: &mut [(String, Found)]) {
    let mut called = HashSet::new();
    for (_, found) in units.iter_mut() {
        found.declarations.retain(|declaration| {
            let Declaration::CalledLaunch { span } = declaration else {
                return true;
            };
            called.insert((span.file, span.end));
            false
        });
    }

    for (unit, found) in units {
        found.workloads.retain(|workload| {
            let span = workload.origin.span;
            workload.unit != *unit || !called.contains(&(span.file, span.end))
        });
    }
}

/// Sorts by unit and reading, drops what two units both read, and numbers namesakes.
pub fn in_order_without_repeats(mut workloads: Vec<Workload>) -> Vec<Workload> {
    workloads
        .sort_by_cached_key(|workload| (workload.unit.clone(), reading_order(&workload.reading)));
    let mut kept: Vec<Workload> = Vec::with_capacity(workloads.len());
    let mut namesakes: HashMap<(String, (u8, String)), Vec<usize>> = HashMap::new();
    for mut workload in workloads {
        let earlier =
            namesakes.entry((workload.base_id(), reading_order(&workload.reading))).or_default();
        let is_same = |index: &usize| {
            let known = &kept[*index];
            workload.ordinal = known.ordinal;
            // Each script that sources a library gives its own reading of the launches in it.
            known.origin.span == workload.origin.span
                && (known.dialect == Dialect::DockerCli || *known == workload)
        };
        match earlier.iter().copied().find(is_same) {
            Some(index) if kept[index] != workload => merge(&mut kept[index], workload),
            Some(_) => {}
            None => {
                workload.ordinal = earlier.len();
                earlier.push(kept.len());
                kept.push(workload);
            }
        }
    }
    kept
}

/// Drops the workloads that a variant or a switch leaves as they were.
pub fn without_idle_readings(workloads: Vec<Workload>) -> Vec<Workload> {
    let mut kept: Vec<Workload> = Vec::with_capacity(workloads.len());
    let mut defaults: HashMap<String, usize> = HashMap::new();
    for mut workload in workloads {
        let reading = std::mem::replace(&mut workload.reading, Reading::Default);
        if reading == Reading::Default {
            defaults.insert(workload.base_id(), kept.len());
        } else if defaults
            .get(&workload.base_id())
            .is_some_and(|default| kept[*default] == workload)
        {
            continue;
        }
        kept.push(Workload { reading, ..workload });
    }
    kept
}

fn reading_order(reading: &Reading) -> (u8, String) {
    match reading {
        Reading::Default => (0, String::new()),
        Reading::Variant(path) => (1, path.clone()),
        Reading::Switch(condition) => (2, condition.text.clone()),
    }
}
