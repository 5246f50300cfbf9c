//! `[[workload]]` entries whose new order gives some container a lighter role.

use super::entries::Followed;
use crate::policy::NamePattern;
use crate::policy::config::{Placed, RoleEntry};

const GLOB_SIGNS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Each entry that now wins over a heavier one that used to win over it, with that one.
pub fn overtaking<'a>(
    before: &[Placed<RoleEntry>],
    after: &'a [Placed<RoleEntry>],
    is_same: impl Fn(&RoleEntry, &RoleEntry) -> bool,
    followed: &Followed,
) -> Vec<(&'a Placed<RoleEntry>, &'a Placed<RoleEntry>)> {
    let last_in = |entries: &[Placed<RoleEntry>], entry| {
        entries.iter().rposition(|other| is_same(other, entry))
    };
    let deciding =
        after.iter().enumerate().filter(|(index, entry)| last_in(after, entry) == Some(*index));
    let old_position = |entry: &'a Placed<RoleEntry>| {
        let renamed =
            || before.iter().position(|old| followed.predecessor(entry) == Some(old.start()));
        last_in(before, entry).or_else(renamed)
    };
    let kept: Vec<_> =
        deciding.filter_map(|(_, entry)| Some((old_position(entry)?, entry))).collect();

    let overtaken = kept.iter().enumerate().filter_map(|(index, (position, entry))| {
        let mut passed =
            kept[..index].iter().filter(|(earlier, _)| earlier > position).map(|(_, other)| *other);
        Some((*entry, passed.find(|other| other.role > entry.role && may_overlap(other, entry))?))
    });
    overtaken.collect()
}

/// In doubt, one container matches both.
fn may_overlap(a: &RoleEntry, b: &RoleEntry) -> bool {
    let names = a.name.as_ref().zip(b.name.as_ref()).is_some_and(|(a, b)| are_other_names(a, b));
    let images = a
        .image
        .as_ref()
        .zip(b.image.as_ref())
        .is_some_and(|(a, b)| start_apart(a.as_str(), b.as_str()));
    let paths = a.path.as_ref().zip(b.path.as_ref()).is_some_and(|(a, b)| {
        let [a, b] = [a.as_str(), b.as_str()].map(|glob| glob.trim_end_matches('/'));
        // A glob without `/` matches at any depth.
        a.contains('/') && b.contains('/') && start_apart(from_root(a), from_root(b))
    });
    !(names || images || paths)
}

fn are_other_names(a: &NamePattern, b: &NamePattern) -> bool {
    let escapes = |name: &NamePattern, glob: &NamePattern| {
        !name.as_str().contains(GLOB_SIGNS) && !glob.matches(name.as_str())
    };
    // With a `#` it matches an id, and so says nothing about a name.
    a.as_str().contains('#') == b.as_str().contains('#')
        && (escapes(a, b) || escapes(b, a) || start_apart(a.as_str(), b.as_str()))
}

fn start_apart(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|glob| glob.split(GLOB_SIGNS).next().unwrap_or_default());
    !a.starts_with(b) && !b.starts_with(a)
}

fn from_root(glob: &str) -> &str {
    glob.trim_start_matches("./").trim_start_matches('/')
}
