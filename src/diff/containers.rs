//! What one container gained and lost.

use std::collections::HashSet;

use super::pairing::Pair;
use super::{Category, Change, Side};
use crate::authority::{Authority, Item, ItemKind, Move, kit};
use crate::model::{Container, Role, path};
use crate::policy::role_label;

pub fn changes(old: &Side, new: &Side, pair: &Pair) -> Vec<Change> {
    let mut changes = match (pair.old, pair.new) {
        (Some(before), Some(after)) => altered(old, new, before, after),
        (None, Some(after)) => whole(new, after, true, "is new and holds"),
        (Some(before), None) => whole(old, before, false, "is gone, and with it")
            .into_iter()
            .map(Change::in_old)
            .collect(),
        (None, None) => Vec::new(),
    };
    changes.extend(pair.new.and_then(|after| role(new, pair.old, after)));
    changes.extend(of_kits(old, new, pair.old, pair.new));
    let mut known: HashSet<String> = changes.iter().map(|change| change.sentence.clone()).collect();
    for (rival, after) in pair.rivals.iter().filter_map(|rival| Some((*rival, pair.new?))) {
        let found = altered(old, new, rival, after).into_iter().chain(of_kits(
            old,
            new,
            Some(rival),
            Some(after),
        ));
        let widenings =
            found.filter(|change| change.widens && known.insert(change.sentence.clone()));
        changes.extend(widenings.map(|change| Change {
            sentence: format!("{}, if it is `{}` renamed", change.sentence, rival.id),
            ..change
        }));
    }
    let Some(container) = pair.new.or(pair.old) else {
        return changes;
    };
    changes.into_iter().map(|change| change.of(container)).collect()
}

fn of_kits(
    old: &Side,
    new: &Side,
    before: Option<&Container>,
    after: Option<&Container>,
) -> Vec<Change> {
    let changes = kit::changes(before.map(|old| &old.workload), after.map(|new| &new.workload));
    let placed = changes.into_iter().map(|change| {
        let location = if change.is_in_old { old } else { new }.locate(change.span);
        Change {
            is_in_old: change.is_in_old,
            ..Change::new(change.widens, Category::Kit, change.sentence, location)
        }
    });
    placed.collect()
}

fn whole(side: &Side, container: &Container, widens: bool, verb: &str) -> Vec<Change> {
    let grants = Authority::of(container, None)
        .items
        .into_iter()
        .filter(|item| item.kind == ItemKind::Grant);
    grants
        .map(|item| {
            Change::new(
                widens,
                item.category,
                format!("{verb} {}", item.noun),
                side.locate(item.span),
            )
        })
        .collect()
}

fn altered(old: &Side, new: &Side, before: &Container, after: &Container) -> Vec<Change> {
    let (had, has) =
        (Authority::of(before, moved(old, new, before, after)), Authority::of(after, None));
    let mut changes = Vec::new();
    for item in beyond(&has, &had) {
        let sentence = match (item.kind, had.lesser(item)) {
            _ if had.includes_at_times(item) => format!("now always has {}", item.noun),
            (_, Some(lesser)) => format!("gains {}, where it had {}", item.noun, lesser.noun),
            (ItemKind::Grant, None) => format!("gains {}", item.noun),
            (_, None) => format!("now has {}", item.noun),
        };
        changes.push(Change::new(
            item.kind == ItemKind::Grant,
            item.category,
            sentence,
            new.locate(item.span),
        ));
    }
    for item in beyond(&had, &has) {
        let verb = if item.kind == ItemKind::Grant { "gives up" } else { "loses" };
        let sentence = match has.lesser(item) {
            _ if has.includes_at_times(item) => {
                format!("now has {} only under a condition", item.noun)
            }
            Some(lesser) => format!("{verb} {}, and keeps {}", item.noun, lesser.noun),
            None => format!("{verb} {}", item.noun),
        };
        // Widening is shown in the new files, where a review can point at it.
        changes.push(match item.kind {
            ItemKind::Grant => {
                Change::new(false, item.category, sentence, old.locate(item.span)).in_old()
            }
            _ => Change::new(true, item.category, sentence, new.locate(after.workload.origin.span)),
        });
    }
    changes
}

fn beyond<'a>(ours: &'a Authority, theirs: &Authority) -> impl Iterator<Item = &'a Item> {
    ours.items.iter().filter(|item| {
        item.kind != ItemKind::Implied && !theirs.includes(item) && !theirs.has_no_use_for(item)
    })
}

/// The outermost folder that was renamed with the container's file in it.
fn moved<'a>(
    old: &Side,
    new: &Side,
    before: &'a Container,
    after: &'a Container,
) -> Option<Move<'a>> {
    let folders = |container: &'a Container| path::ancestors(&container.workload.unit);
    let pairs = folders(before).zip(folders(after));
    let mut renamed = pairs.take_while(|(from, to)| {
        !new.survey.repo.is_folder(from) && !old.survey.repo.is_folder(to)
    });
    let innermost = renamed.next()?;
    let outermost = renamed.fold(innermost, |inner, outer| {
        if path::file_name(inner.0) == path::file_name(inner.1) { outer } else { inner }
    });
    Some(outermost)
}

/// Any change of role needs a reviewer: a lighter one hides findings, and a heavier one means that
/// an agent now holds what a service held.
fn role(new: &Side, before: Option<&Container>, after: &Container) -> Option<Change> {
    let label = role_label(&after.workload);
    let (sentence, span) = match (before, label) {
        (Some(before), _) if before.role != after.role => {
            let reason =
                after.evidence.as_ref().map(|evidence| format!(", because {}", evidence.text));
            let span = after.evidence.as_ref().and_then(|evidence| evidence.span);
            (
                format!(
                    "was a {} and is now a {}{}",
                    before.role,
                    after.role,
                    reason.unwrap_or_default()
                ),
                span,
            )
        }
        (_, Some((role, span))) if role != Role::Sandbox => {
            let earlier = before.and_then(|before| role_label(&before.workload));
            earlier.is_none_or(|(earlier, _)| earlier != role).then_some(())?;
            (format!("now labels itself a {role}"), Some(span))
        }
        _ => return None,
    };
    Some(Change::new(
        true,
        Category::Role,
        sentence,
        new.locate(span.unwrap_or(after.workload.origin.span)),
    ))
}
