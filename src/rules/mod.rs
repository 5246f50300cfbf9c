//! One module per rule: a container in, hits out. Each rule's page gives its wording and severities.

mod dangerous_capability;
mod docker_client;
mod docker_socket;
mod engine_api;
mod escape_path;
mod exec_tmpfs;
mod exposed_runner;
mod flag_injection;
mod host_device;
mod host_namespace;
mod host_path;
mod kit;
mod list;
mod missing_limits;
mod missing_protection;
mod open_egress;
mod page;
mod privileged;
mod root_user;
mod secret_env;
mod service_account_token;
mod shared_kernel;
mod unconfined;
mod unpinned_image;
mod unreachable_proxy;
mod unresolved;

use std::sync::OnceLock;

pub use page::{Group, Page};

use crate::model::{Container, Origin, Setting, Shape, Workload};

/// Rules about files and exceptions, whose findings come from no check.
pub const UNREADABLE_INPUT: &str = "unreadable-input";
pub const UNRESOLVED: &str = "unresolved";

type Check = fn(&Container, &mut Vec<Hit>);

pub struct Rule {
    pub page: Page,
    checks: &'static [Check],
}

/// What a check found, before policy and severity are applied.
#[derive(Debug)]
pub struct Hit {
    pub origin: Origin,
    /// A sentence without its full stop.
    pub message: String,
    /// The mount, capability or variable concerned. It identifies the finding, so holds no secret.
    pub subject: String,
    /// Picks `severity.TIER` and `fix.TIER` on the page. Empty for the rule's main case.
    pub tier: &'static str,
}

/// Every rule, in the order of the index.
pub fn all() -> &'static [Rule] {
    static RULES: OnceLock<Vec<Rule>> = OnceLock::new();
    RULES.get_or_init(|| {
        list::RULES.iter().map(|(page, checks)| Rule { page: Page::parse(page), checks }).collect()
    })
}

pub fn find(id: &str) -> Option<&'static Rule> {
    all().iter().find(|rule| rule.page.id == id)
}

impl Rule {
    pub fn check(&self, container: &Container) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.checks.iter().for_each(|check| check(container, &mut hits));
        hits
    }
}

impl Hit {
    pub fn new(origin: &Origin, message: impl Into<String>) -> Self {
        Self { origin: origin.clone(), message: message.into(), subject: String::new(), tier: "" }
    }

    #[must_use]
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    #[must_use]
    pub fn tier(self, tier: &'static str) -> Self {
        Self { tier, ..self }
    }
}

/// Whether all of a container's options are in sight, so that a protection's absence means something.
fn is_whole(workload: &Workload) -> bool {
    matches!(workload.shape, Shape::LongRunning | Shape::OneOff) && !workload.has_hidden_options()
}

/// Where a protection is turned off, or the workload's name if it is provably absent.
fn lacking<'a>(workload: &'a Workload, protection: &'a Setting<bool>) -> Option<&'a Origin> {
    match protection {
        Setting::Known(false, origin) => Some(origin),
        Setting::Absent => is_whole(workload).then_some(&workload.origin),
        Setting::Known(true, _) | Setting::Unknown(_) => None,
    }
}
