//! Host paths in one spelling, and the folders that hold them.

use crate::model::{HostPath, path};

/// Links that every Linux host has, each with its target.
const HOST_LINKS: [(&str, &str); 2] = [("/var/run", "/run"), ("/var/lock", "/run/lock")];
/// How far above the repository a mount is still known to hold it.
const MAX_CLIMB: usize = 16;

/// A folder's old and new path.
pub type Move<'a> = (&'a str, &'a str);

/// `$X`, `${X}` and `"$X"` are one expression.
pub fn normal_spelling(written: &str) -> String {
    written.chars().filter(|c| !c.is_whitespace() && !"{}\"'".contains(*c)).collect()
}

pub fn comparable(source: &HostPath, moved: Option<Move>) -> String {
    // A path that was put together from another's spelling no longer marks its unknown parts.
    let is_literal = source.is_resolved() && !source.as_str().contains('$');
    let place = if is_literal { source.to_string() } else { normal_spelling(source.as_str()) };

    let moved = if source.is_in_repository() { moved } else { None };
    match moved.into_iter().chain(HOST_LINKS).find(|(from, _)| path::is_within(&place, from)) {
        Some((from, to)) => format!("{to}{}", &place[from.len()..]),
        None => place,
    }
}

/// The paths whose mounts would hold a place.
pub fn holders(source: &HostPath, moved: Option<Move>) -> Vec<String> {
    let place = comparable(source, moved);
    let mut holders: Vec<String> = parents(&place).chain(["/"]).map(str::to_owned).collect();
    for (link, _) in HOST_LINKS {
        if path::is_within(source.as_str(), link) {
            holders.push(path::parent(link).to_owned());
        }
    }

    if source.is_in_repository() {
        holders.push(".".to_owned());
    }
    let climb = place.split('/').take_while(|name| *name == "..").count();
    if climb > 0 || source.is_in_repository() {
        holders.extend((climb + 1..=MAX_CLIMB).map(|higher| vec![".."; higher].join("/")));
    }
    holders
}

/// The folders that hold a place, as far up as its last `..`.
pub fn parents(place: &str) -> impl Iterator<Item = &str> {
    let ends = place.rmatch_indices('/').map(|(end, _)| end).filter(|end| *end > 0);
    ends.take_while(|end| place[end + 1..].split('/').next() != Some("..")).map(|end| &place[..end])
}
