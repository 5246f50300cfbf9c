//! Takes a grant out of a YAML or JSON file.

use super::document::{Document, Step, children};
use super::layout::New;
use super::{Edit, Planned, UNFAMILIAR};
use crate::knowledge::places;
use crate::model::{Dialect, Finding, RuleId, Span, Workload};

/// Grants whose removal leaves a choice to make, such as which network to use instead.
const NEEDS_A_PERSON: [RuleId; 4] =
    [RuleId::EngineApi, RuleId::EscapePath, RuleId::ClusterAuthority, RuleId::WritableHooks];
const MOUNT_LISTS: [&str; 2] = ["volumeMounts", "volumeDevices"];

/// Whether removing the grant is the right fix. An ordinary bind more likely needs an allowlist
/// entry.
pub fn is_removable(finding: &Finding, workload: &Workload) -> bool {
    let mut mounts =
        workload.mounts().filter(|mount| mount.origin.span.contains(finding.location.span));
    let is_ordinary_bind =
        finding.rule == RuleId::HostPath && mounts.all(|mount| places::exposure(mount).is_none());
    !is_ordinary_bind && !NEEDS_A_PERSON.contains(&finding.rule)
}

pub fn remove(document: &Document, span: Span, dialect: Dialect) -> Planned {
    let chain = document.chain_to(span)?;
    let [outer @ .., last] = chain.as_slice() else {
        return Err(UNFAMILIAR);
    };
    if last.node.as_bool() == Some(true) || last.key() == "privileged" {
        return Ok(vec![document.replace(*last, &New::Bare("false"))?]);
    }

    match dialect {
        Dialect::Kubernetes if chain.iter().any(|step| step.key() == "hostPath") => {
            remove_volume(document, &chain)
        }
        Dialect::Kubernetes if last.key() == "type" && last.node.as_str() == Some("Unconfined") => {
            Ok(vec![document.replace(*last, &New::String("RuntimeDefault"))?])
        }
        // A named volume or a secret is declared apart from the services that use it.
        Dialect::Compose
            if chain.get(1).is_some_and(|section| {
                ["volumes", "secrets", "configs"].contains(&section.key())
            }) =>
        {
            Err(UNFAMILIAR)
        }
        _ if last.node.is_list() => remove_items(document, &chain, span),
        _ if last.entry.is_none() => remove_items(document, outer, span),
        // In a mount's long syntax the finding is at `source`, and the whole item has to go.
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

/// Inverts the boolean at `span` in a values file, or removes a listed capability.
pub fn flip(document: &Document, span: Span, finding: &Finding) -> Planned {
    let chain = document.chain_to(span)?;
    let [outer @ .., last] = chain.as_slice() else {
        return Err(UNFAMILIAR);
    };

    match (last.node.as_str(), last.node.as_bool()) {
        (Some("0"), _) if finding.rule == RuleId::RootUser => {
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

/// Removes the items that `span` touches from the list that ends `chain`, and their flag.
fn remove_items(document: &Document, chain: &[Step], span: Span) -> Planned {
    let items: Vec<Step> = children(chain.last().ok_or(UNFAMILIAR)?.node).collect();
    let touches = |item: &Step| item.span().start < span.end && span.start < item.span().end;
    let mut first = items.iter().position(touches).ok_or(UNFAMILIAR)?;
    let last = items.iter().rposition(touches).ok_or(UNFAMILIAR)?;

    // An item with spaces may be a whole command line.
    if chain.len() > 1 && items[first].node.as_str().is_some_and(|text| text.contains(" -")) {
        return Err(UNFAMILIAR);
    }

    let is_flag = |item: &Step| item.node.as_str().is_some_and(|text| text.starts_with('-'));
    if first > 0 && is_flag(&items[first - 1]) && !is_flag(&items[first]) {
        first -= 1;
    }
    document.remove(chain, &items[first..=last])
}

/// Removes a pod's volume together with every mount of it.
fn remove_volume(document: &Document, chain: &[Step]) -> Planned {
    let list = chain
        .iter()
        .rposition(|step| step.key() == "volumes")
        .filter(|list| *list > 0)
        .ok_or(UNFAMILIAR)?;
    let volume = chain.get(list + 1).ok_or(UNFAMILIAR)?;
    let mut edits = document.remove(&chain[..=list], &[*volume])?;
    remove_mounts(document, chain[list - 1], volume.node.str_at("name"), &mut edits)?;
    Ok(edits)
}

/// Searches at any depth, since a workflow resource nests its containers below its volumes.
fn remove_mounts(
    document: &Document,
    holder: Step,
    name: Option<&str>,
    edits: &mut Vec<Edit>,
) -> Planned<()> {
    for child in children(holder.node) {
        if !MOUNT_LISTS.contains(&child.key()) {
            // A nested volume of the same name shadows this one, so its mounts stay.
            if !child.node.items_at("volumes").any(|volume| volume.str_at("name") == name) {
                remove_mounts(document, child, name, edits)?;
            }
            continue;
        }

        let used: Vec<Step> =
            children(child.node).filter(|mount| mount.node.str_at("name") == name).collect();
        // Removing all of them in one call also removes the emptied list.
        let run_length = if used.len() == child.node.items().len() { used.len().max(1) } else { 1 };
        for run in used.chunks(run_length) {
            edits.extend(document.remove(&[holder, child], run)?);
        }
    }
    Ok(())
}
