//! Takes a grant out of a YAML or JSON file.

use super::document::{Document, Step, children};
use super::layout::New;
use super::{Edit, Planned, UNFAMILIAR};
use crate::knowledge::places;
use crate::model::{Dialect, Finding, Span, Workload};

/// Grants whose removal leaves a choice to make, such as which network to use instead.
const NEEDS_A_PERSON: [&str; 2] = ["engine-api", "escape-path"];
const MOUNT_LISTS: [&str; 2] = ["volumeMounts", "volumeDevices"];

/// Whether taking the grant away is the remedy. An ordinary bind more likely needs an allowlist entry.
pub fn can_go(finding: &Finding, workload: &Workload) -> bool {
    let mut mounts =
        workload.mounts.iter().filter(|mount| mount.origin.span.contains(finding.location.span));
    let is_ordinary_bind =
        finding.rule == "host-path" && mounts.all(|mount| places::exposure(mount).is_none());
    !is_ordinary_bind && !NEEDS_A_PERSON.contains(&finding.rule)
}

pub fn remove(document: &Document, span: Span, dialect: Dialect) -> Planned {
    let way = document.way_to(span)?;
    let [outer @ .., last] = way.as_slice() else {
        return Err(UNFAMILIAR);
    };
    if last.node.as_bool() == Some(true) || last.key() == "privileged" {
        return Ok(vec![document.replace(*last, &New::Bare("false"))?]);
    }
    match dialect {
        Dialect::Kubernetes if way.iter().any(|step| step.key() == "hostPath") => {
            remove_volume(document, &way)
        }
        Dialect::Kubernetes if last.key() == "type" && last.node.as_str() == Some("Unconfined") => {
            Ok(vec![document.replace(*last, &New::String("RuntimeDefault"))?])
        }
        // Compose declares the source of a named volume or a secret apart from the services that use it.
        Dialect::Compose
            if way.get(1).is_some_and(|section| {
                ["volumes", "secrets", "configs"].contains(&section.key())
            }) =>
        {
            Err(UNFAMILIAR)
        }
        _ if last.node.is_list() => remove_items(document, &way, span),
        _ if last.entry.is_none() => remove_items(document, outer, span),
        // The source of a mount in long syntax stands for its whole item.
        _ if dialect != Dialect::Kubernetes
            && let [outer @ .., item] = outer
            && item.entry.is_none()
            && !outer.is_empty() =>
        {
            document.remove(outer, &[*item])
        }
        _ if dialect == Dialect::DockerCli => Err(UNFAMILIAR),
        _ => document.remove(outer, &[*last]),
    }
}

/// Turns round the boolean at `span` in a values file, or takes out a listed capability.
pub fn flip(document: &Document, span: Span, finding: &Finding) -> Planned {
    let way = document.way_to(span)?;
    let [outer @ .., last] = way.as_slice() else {
        return Err(UNFAMILIAR);
    };
    match (last.node.as_str(), last.node.as_bool()) {
        (Some("0"), _) if finding.rule == "root-user" => {
            Ok(vec![document.replace(*last, &New::Bare("1000"))?])
        }
        // Turning off the switch of a whole component would not add a protection to it.
        (_, Some(_))
            if span != finding.location.span
                && super::protections::for_rule(finding.rule).is_some() =>
        {
            Err(UNFAMILIAR)
        }
        (_, Some(is_on)) if span == finding.location.span || is_on => {
            Ok(vec![document.replace(*last, &New::Bare(if is_on { "false" } else { "true" }))?])
        }
        (Some(_), _) if last.entry.is_none() => document.remove(outer, &[*last]),
        _ => Err(UNFAMILIAR),
    }
}

/// Removes the items that `span` touches from the list at the end of `way`, with the flag before them.
fn remove_items(document: &Document, way: &[Step], span: Span) -> Planned {
    let items: Vec<Step> = children(way.last().ok_or(UNFAMILIAR)?.node).collect();
    let touches = |item: &Step| item.span().start < span.end && span.start < item.span().end;
    let (first, last) =
        items.iter().position(touches).zip(items.iter().rposition(touches)).ok_or(UNFAMILIAR)?;
    let is_flag = |item: &Step| item.node.as_str().is_some_and(|text| text.starts_with('-'));
    // An item with spaces may be a whole command line.
    if way.len() > 1 && items[first].node.as_str().is_some_and(|text| text.contains(" -")) {
        return Err(UNFAMILIAR);
    }
    let first =
        first - usize::from(first > 0 && is_flag(&items[first - 1]) && !is_flag(&items[first]));
    document.remove(way, &items[first..=last])
}

/// Removes a pod's volume together with every mount of it.
fn remove_volume(document: &Document, way: &[Step]) -> Planned {
    let list = way
        .iter()
        .rposition(|step| step.key() == "volumes")
        .filter(|list| *list > 0)
        .ok_or(UNFAMILIAR)?;
    let volume = way.get(list + 1).ok_or(UNFAMILIAR)?;
    let mut edits = document.remove(&way[..=list], &[*volume])?;
    remove_mounts(document, way[list - 1], volume.node.str_at("name"), &mut edits)?;
    Ok(edits)
}

/// A workflow keeps its containers at any depth below its volumes.
fn remove_mounts(
    document: &Document,
    holder: Step,
    name: Option<&str>,
    edits: &mut Vec<Edit>,
) -> Planned<()> {
    for child in children(holder.node) {
        if !MOUNT_LISTS.contains(&child.key()) {
            // Below a nearer volume of the same name, the mounts are that one's.
            if !child.node.items_at("volumes").any(|volume| volume.str_at("name") == name) {
                remove_mounts(document, child, name, edits)?;
            }
            continue;
        }
        let used: Vec<Step> =
            children(child.node).filter(|mount| mount.node.str_at("name") == name).collect();
        let is_all = used.len() == child.node.items().len();
        for run in used.chunks(if is_all { used.len().max(1) } else { 1 }) {
            edits.extend(document.remove(&[holder, child], run)?);
        }
    }
    Ok(())
}
