//! What one container gained and lost.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::pairing::Pair;
use super::renames::moved_folder;
use super::severity::Grades;
use super::{Category, Change, Side};
use crate::authority::{Authority, Item, ItemKind, kit, respell};
use crate::model::{Container, Executor, Severity, Shell};

pub fn changes(old: &Side, new: &Side, pair: &Pair) -> Vec<Change> {
    let Some(after) = pair.new else {
        return pair.old.map(|before| removed(old, before)).unwrap_or_default();
    };

    // Most containers do not widen, and need no grading.
    let grades = LazyCell::new(|| Grades::of(new, after, old.config));
    let comparison = Comparison { old, new, after, grades: &|| &*grades };
    let mut changes = comparison.with(pair.old);

    let mut known: HashSet<String> = changes.iter().map(|change| change.sentence.clone()).collect();
    for rival in &pair.rivals {
        for mut change in comparison.with(Some(rival)) {
            if change.widens() && known.insert(change.sentence.clone()) {
                change.sentence += &format!(", if it is `{}` renamed", rival.id);
                changes.push(change);
            }
        }
    }
    changes.into_iter().map(|change| change.of(after)).collect()
}

fn removed(old: &Side, before: &Container) -> Vec<Change> {
    let mut changes = Vec::new();
    for item in Authority::of(before, None).items.iter().filter(|item| is_grant(item)) {
        let sentence = format!("is gone, and with it {}", item.noun);
        changes.push(Change::narrowing(item.category, sentence, old.locate(item.span)).in_old());
    }
    // An agent still runs when its settings are gone, only without what they held back.
    if before.workload.executor == Executor::AgentSettings {
        let items = Authority::of(before, None).items;
        for item in items.iter().filter(|item| item.kind == ItemKind::Protection) {
            let (sentence, place) = (format!("loses {}", item.noun), old.locate(item.span));
            changes
                .push(Change::new(Some(Severity::Medium), item.category, sentence, place).in_old());
        }
    }
    for change in kit::changes(Some(&before.workload), None) {
        let severity = change.widens.then_some(Severity::Medium);
        let place = old.locate(change.span);
        changes.push(Change::new(severity, Category::Kit, change.sentence, place).in_old());
    }
    changes.into_iter().map(|change| change.of(before)).collect()
}

/// A container of the new side, to be compared with what it may have been.
struct Comparison<'a> {
    old: &'a Side<'a>,
    new: &'a Side<'a>,
    after: &'a Container,
    grades: &'a dyn Fn() -> &'a Grades,
}

impl Comparison<'_> {
    fn with(&self, before: Option<&Container>) -> Vec<Change> {
        let has = Authority::of(self.after, None);
        let mut changes = Vec::new();
        if let Some(before) = before {
            let had = self.authority_before(before);
            // Whatever a new cage lets through, a shell on the host had before.
            let is_caged_now = matches!(before.workload.shell(), Some((Shell::Host, _)))
                && matches!(self.after.workload.executor, Executor::Jail(_));
            let gains = beyond(&has, &had).filter(|item| !(is_caged_now && item.is_of_host()));
            changes.extend(gains.map(|item| self.gained(item, &had)));
            changes.extend(beyond(&had, &has).map(|item| self.lost(item, &has)));
        } else {
            for item in has.items.iter().filter(|item| is_grant(item)) {
                changes.push(self.granted(item, format!("is new and holds {}", item.noun)));
            }
        }

        let kits = kit::changes(before.map(|old| &old.workload), Some(&self.after.workload));
        changes.extend(kits.into_iter().map(|change| self.of_kit(change)));
        changes
    }

    /// What it held, under today's names and paths.
    fn authority_before(&self, before: &Container) -> Authority {
        let moved = moved_folder(self.old.version(), self.new.version(), before, self.after);
        let respelled = respell(&before.workload, &self.after.workload);
        if respelled.former_names.is_empty() {
            return Authority::of(before, moved);
        }
        let workload = respelled.workload.into_owned();
        Authority::of(&Container { workload, ..before.clone() }, moved)
    }

    fn gained(&self, item: &Item, had: &Authority) -> Change {
        let sentence = if had.includes_at_times(item) {
            format!("now always has {}", item.noun)
        } else if let Some(lesser) = had.lesser(item) {
            format!("gains {}, where it had {}", item.noun, lesser.noun)
        } else if is_grant(item) {
            format!("gains {}", item.noun)
        } else {
            format!("now has {}", item.noun)
        };

        if is_grant(item) {
            self.granted(item, sentence)
        } else {
            Change::narrowing(item.category, sentence, self.new.locate(item.span))
        }
    }

    fn granted(&self, item: &Item, sentence: String) -> Change {
        let severity = (self.grades)().of_item(item);
        Change::new(Some(severity), item.category, sentence, self.new.locate(item.span))
            .detailed(if item.is_conditional() { "conditional" } else { "" })
    }

    fn lost(&self, item: &Item, has: &Authority) -> Change {
        let verb = if is_grant(item) { "gives up" } else { "loses" };
        let sentence = if has.includes_at_times(item) {
            format!("now has {} only under a condition", item.noun)
        } else if let Some(lesser) = has.lesser(item) {
            format!("{verb} {}, and keeps {}", item.noun, lesser.noun)
        } else {
            format!("{verb} {}", item.noun)
        };

        if is_grant(item) {
            return Change::narrowing(item.category, sentence, self.old.locate(item.span)).in_old();
        }
        // A widening is shown in the new files, where a review can point at it.
        let place = self.new.locate(self.after.workload.origin.span);
        Change::new(Some((self.grades)().of_item(item)), item.category, sentence, place)
    }

    fn of_kit(&self, change: kit::Change) -> Change {
        let side = if change.is_in_old { self.old } else { self.new };
        let severity = change.widens.then(|| {
            let reported = if change.is_in_old { None } else { (self.grades)().at(change.span) };
            reported.unwrap_or(Severity::Medium)
        });
        let placed =
            Change::new(severity, Category::Kit, change.sentence, side.locate(change.span));
        if change.is_in_old { placed.in_old() } else { placed }
    }
}

fn is_grant(item: &Item) -> bool {
    item.kind == ItemKind::Grant
}

/// Those of our items that theirs do not include.
fn beyond<'a>(ours: &'a Authority, theirs: &Authority) -> impl Iterator<Item = &'a Item> {
    ours.items.iter().filter(|item| {
        item.kind != ItemKind::Implied && !theirs.includes(item) && !theirs.has_no_use_for(item)
    })
}
