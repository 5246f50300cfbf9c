//! What holds a workload back: the kind of its cage, and the protections that are turned on.

use serde::Serialize;

use super::{Origin, Setting};

/// What stands between a workload and its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cage {
    Container,
    MicroVm,
    /// A sandbox around a process on the host, such as bubblewrap or an agent's own.
    Process,
    None,
}

/// In the order in which reports list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protection {
    // The link step derives these from the cage, the runtime and the egress.
    MicroVm,
    OwnKernel,
    NoNetwork,
    InternalNetwork,
    NetworkPolicy,

    // Inputs give these.
    /// A sandbox or container around an agent that could also run without one.
    Sandbox,
    /// No command that fails in that sandbox is tried again outside.
    SealedSandbox,
    /// An agent is told to ask before it runs a command, or to run only listed ones.
    Approval,
    ReadOnlyRoot,
    DroppedCapabilities,
    NoNewPrivileges,
    NonRoot,
    /// Its root is not the host's.
    UserNamespace,
    /// A limit whose size is unknown is still set.
    MemoryLimit,
    CpuLimit,
    ProcessLimit,
    /// Its service account's token is not mounted.
    WithheldToken,

    // The link step derives these from its images.
    PinnedImage,
    PartlyPinnedImage,
}

/// Each protection is on, turned off, unknown or absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Protections(
    /// Sorted, and without the absent ones.
    Vec<(Protection, Setting<bool>)>,
);

impl Protections {
    pub fn get(&self, protection: Protection) -> &Setting<bool> {
        self.position(protection).map_or(&Setting::Absent, |index| &self.0[index].1)
    }

    pub fn set(&mut self, protection: Protection, setting: Setting<bool>) {
        match (self.position(protection), setting) {
            (Ok(index), Setting::Absent) => drop(self.0.remove(index)),
            (Ok(index), setting) => self.0[index].1 = setting,
            (Err(_), Setting::Absent) => {}
            (Err(index), setting) => self.0.insert(index, (protection, setting)),
        }
    }

    pub fn turn_on(&mut self, protection: Protection, origin: Origin) {
        self.set(protection, Setting::Known(true, origin));
    }

    /// The last word wins, unless it holds on one branch only. A protection then stays on, since a
    /// conditional one counts as present. But the root user is a grant, so there root stays.
    pub fn assign(&mut self, protection: Protection, is_on: Option<bool>, origin: Origin) {
        let lasting = protection != Protection::NonRoot;
        if !origin.is_conditional() || self.get(protection).value() != Some(&lasting) {
            self.set(protection, Setting::new(is_on, origin));
        }
    }

    pub fn has(&self, protection: Protection) -> bool {
        self.get(protection).enabled().is_some()
    }

    /// Those that the files mention, with any value.
    pub fn mentioned(&self) -> impl Iterator<Item = Protection> {
        self.0.iter().map(|(protection, _)| *protection)
    }

    /// Those that are on.
    pub fn enabled(&self) -> impl Iterator<Item = (Protection, &Origin)> {
        self.0.iter().filter_map(|(protection, setting)| Some((*protection, setting.enabled()?)))
    }

    fn position(&self, protection: Protection) -> Result<usize, usize> {
        self.0.binary_search_by_key(&protection, |(own, _)| *own)
    }
}
