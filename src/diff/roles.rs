//! Changes of role. A lighter role hides findings, and a heavier one means that an agent now holds
//! what a service held, so either needs a reviewer unless it only follows from a harmless change.

use std::collections::{HashMap, HashSet};

use super::pairing::Pair;
use super::renames::is_renamed;
use super::severity::Grades;
use super::{Category, Change, Side};
use crate::model::{Container, FileId, Role, Severity, Span};
use crate::policy::{can_start_containers, has_same_image, role_label};

/// `others` are the changes to what the containers hold.
pub fn changes(old: &Side, new: &Side, pairs: &[Pair], others: &[Change]) -> Vec<Change> {
    let removals = Removals::among(others);
    let change = |pair: &Pair| {
        let after = pair.new?;
        let change = match pair.old {
            Some(before) if before.role != after.role && !removals.explain(before, after) => {
                changed_role(old, new, before, after)
            }
            _ => new_label(new, pair.old, after),
        };
        Some(change?.of(after))
    };
    pairs.iter().filter_map(change).collect()
}

/// The grants that were given up.
#[derive(Default)]
struct Removals<'a> {
    /// Where they were written. One container's role can rest on another's grant.
    places: HashMap<FileId, Vec<Span>>,
    /// The ids of the containers that gave them up.
    holders: HashSet<&'a str>,
}

impl<'a> Removals<'a> {
    fn among(changes: &'a [Change]) -> Self {
        let mut removals = Self::default();
        for change in changes.iter().filter(|change| !change.widens() && change.is_in_old) {
            let span = change.location.span;
            removals.places.entry(span.file).or_default().push(span);
            removals.holders.extend(change.container.as_ref().map(|holder| holder.id.as_str()));
        }
        removals
    }

    /// Whether the old role was inferred from a grant that is gone.
    fn explain(&self, before: &Container, after: &Container) -> bool {
        // A role that a person gives, or gave, does not follow from any grant.
        let is_inferred = |container: &Container| {
            role_label(&container.workload).is_none()
                && container.evidence.as_ref().is_none_or(|evidence| evidence.span.is_some())
        };
        if !is_inferred(before) || !is_inferred(after) {
            return false;
        }

        if before.role == Role::Runner && !can_start_containers(&after.workload) {
            return self.holders.contains(after.id.as_str());
        }
        let evidence = before.evidence.as_ref().and_then(|evidence| evidence.span);
        after.role < before.role && evidence.is_some_and(|span| self.overlap(span))
    }

    fn overlap(&self, span: Span) -> bool {
        let mut places = self.places.get(&span.file).into_iter().flatten();
        places.any(|place| place.start < span.end && span.start < place.end)
    }
}

fn changed_role(old: &Side, new: &Side, before: &Container, after: &Container) -> Option<Change> {
    let mut sentence = format!("was a {} and is now a {}", before.role, after.role);
    let lost_its_entry = is_renamed(before, after)
        && old.config.role_entry(&before.workload).is_some()
        && new.config.role_entry(&after.workload).is_none();
    if lost_its_entry {
        // Only the stale entry makes it look heavier, and that hides nothing.
        if after.role > before.role && has_same_image(before, after) {
            return None;
        }
        sentence += ", since no `[[workload]]` entry matches its new name";
    } else if let Some(evidence) = &after.evidence {
        sentence += &format!(", because {}", evidence.text);
    }

    let (side, heavier) = if before.role > after.role { (old, before) } else { (new, after) };
    let severity = Grades::of(side, heavier, old.config).worst().max(Some(Severity::Medium));
    let span = after.evidence.as_ref().and_then(|evidence| evidence.span);
    let place = new.locate(span.unwrap_or(after.workload.origin.span));
    Some(Change::new(severity, Category::Role, sentence, place))
}

/// A label also holds against evidence that is added later.
fn new_label(new: &Side, before: Option<&Container>, after: &Container) -> Option<Change> {
    let (role, span) = role_label(&after.workload)?;
    let earlier = before.and_then(|before| role_label(&before.workload));
    if role == Role::Sandbox || earlier.is_some_and(|(earlier, _)| earlier == role) {
        return None;
    }

    let sentence = format!("now labels itself a {role}");
    Some(Change::new(Some(Severity::High), Category::Role, sentence, new.locate(span)))
}
