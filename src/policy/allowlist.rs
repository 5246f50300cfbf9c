//! Checks a mount against the `[[mount]]` entries. When in doubt, it is not allowed.

use super::Config;
use super::config::{Access, MountEntry, Placed};
use crate::knowledge::places;
use crate::model::{Clearance, HostPath, Mount, MountKind, Workload, path};

/// Ranks the entries that cover one mount. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Specificity {
    /// It has `host` for a known source, or `container` for one that is chosen at run time.
    fits_source: bool,
    host_depth: Option<usize>,
    container_depth: Option<usize>,
    names_workload: bool,
}

/// What the most specific of a container's `entries` that covers the mount says of it.
pub fn clearance(
    config: &Config,
    entries: &[&Placed<MountEntry>],
    mount: &Mount,
) -> Option<Clearance> {
    if !can_be_allowed(mount) {
        return None;
    }

    let mut covering = entries.to_vec();
    covering.retain(|entry| entry.covers(mount));
    let best = covering.iter().map(|entry| entry.specificity(mount)).max()?;
    covering.retain(|entry| entry.specificity(mount) == best);

    let entry = covering.iter().min_by_key(|entry| entry.access)?;
    let rival = covering.iter().find(|other| other.access != entry.access);
    let ambiguity = rival.map(|rival| format!("so does `{}`, with another access", rival.id.0));
    Some(Clearance {
        policy_ref: format!("{}#{}", config.path(), entry.id.0),
        purpose: entry.purpose.0.clone(),
        read_only_required: entry.access == Access::Read,
        objection: ambiguity.or_else(|| entry.objection(mount)),
    })
}

/// Whether any entry could allow it. None allows a folder that holds an engine's socket.
pub fn can_be_allowed(mount: &Mount) -> bool {
    mount.kind != MountKind::Expected && !places::holds_engine_socket(mount)
}

/// Whether `place` is `folder` or lies below it, by whole components.
pub fn is_at_or_below(place: &HostPath, folder: &HostPath) -> bool {
    let (pattern, folder) = (place.pattern(), folder.pattern());
    if folder == "." {
        return place.is_in_repository();
    }
    // Normalising leaves `..` at the start of a path, after `~` and after an unknown part.
    path::is_within(pattern, folder) && pattern[folder.len()..].split('/').all(|name| name != "..")
}

impl MountEntry {
    pub fn picks(&self, workload: &Workload) -> bool {
        self.workload.as_ref().is_none_or(|name| name.picks(workload))
            && self.path.as_ref().is_none_or(|path| path.picks(workload))
    }

    pub fn covers_target(&self, target: &str) -> bool {
        let normal = |written: &str| path::join("", written);
        self.container
            .as_ref()
            .is_none_or(|folder| path::is_within(&normal(target), &normal(&folder.0)))
    }

    pub fn covers(&self, mount: &Mount) -> bool {
        self.host.as_ref().is_none_or(|host| is_at_or_below(mount.real_source(), &host.0))
            && self.covers_target(&mount.target)
    }

    fn specificity(&self, mount: &Mount) -> Specificity {
        let depth =
            |place: &str| place.split('/').filter(|name| !matches!(*name, "" | ".")).count();
        let fits_source = if mount.real_source().is_resolved() {
            self.host.is_some()
        } else {
            self.container.is_some()
        };
        Specificity {
            fits_source,
            host_depth: self.host.as_ref().map(|host| depth(host.0.as_str())),
            container_depth: self.container.as_ref().map(|container| depth(&container.0)),
            names_workload: self.workload.is_some() || self.path.is_some(),
        }
    }

    fn objection(&self, mount: &Mount) -> Option<String> {
        let source = mount.real_source();
        let objection = if !source.is_resolved() && self.container.is_none() {
            "only an entry with `container` allows a source that is chosen at run time"
        } else if self.host.is_none() && (source.is_resolved() || places::exposure(mount).is_some())
        {
            "the files name this source, so the entry needs a `host`"
        } else if self.access == Access::Read && !mount.read_only {
            "it allows only reading"
        } else {
            return None;
        };
        Some(objection.to_owned())
    }
}
