//! Moves an agent's login from a folder of the host into a named volume.

use super::document::Document;
use super::layout::New;
use super::writable::is_plain;
use super::{Planned, Refusal};
use crate::knowledge::places;
use crate::model::{Dialect, Finding, Mount, RuleId, Span, Workload, path};

pub const BY_HAND: Refusal =
    Refusal::Declined("its login should move to a named volume, which cannot be written here");

/// The named volume that takes a mount's place.
pub struct Login<'a> {
    pub volume: String,
    pub target: &'a str,
}

/// The mount behind a finding about a login.
pub fn mount_of<'a>(finding: &Finding, workload: &'a Workload) -> Option<&'a Mount> {
    workload.mounts().find(|mount| {
        finding.rule == RuleId::HostPath
            && mount.origin.span == finding.location.span
            && places::exposure(mount).is_some_and(|exposure| exposure.is_login)
    })
}

impl<'a> Login<'a> {
    pub fn of(mount: &'a Mount) -> Planned<Self> {
        let name = path::file_name(mount.source.as_str()).trim_start_matches('.');
        // A volume is a folder, so cannot stand in for one file.
        if name.contains('.') || !is_plain(name) || !is_plain(&mount.target) {
            return Err(BY_HAND);
        }
        Ok(Self { volume: format!("{name}-login"), target: &mount.target })
    }

    pub fn flag(&self) -> String {
        format!("--volume={}:{}", self.volume, self.target)
    }

    /// Rewrites an item of a Compose service's `volumes`, or of a dev container's `mounts`.
    pub fn edits(&self, document: &Document, span: Span, dialect: Dialect) -> Planned {
        let Self { volume, target } = self;
        let chain = document.chain_to(span)?;
        let [root, .., list, item] = chain.as_slice() else {
            return Err(BY_HAND);
        };
        if item.node.text().is_none() {
            return Err(BY_HAND);
        }

        match (dialect, list.key()) {
            (Dialect::DevContainer, "mounts") => {
                let mount = format!("source={volume},target={target},type=volume");
                Ok(vec![document.replace(*item, &New::String(&mount))?])
            }
            (Dialect::Compose, "volumes") => {
                let mut edits =
                    vec![document.replace(*item, &New::String(&format!("{volume}:{target}")))?];
                if root.node.at(&["volumes", volume]).is_none() {
                    edits.extend(document.set(
                        root.node,
                        &["volumes"],
                        &[(volume, New::Bare("{}"))],
                    )?);
                }
                Ok(edits)
            }
            _ => Err(BY_HAND),
        }
    }
}
