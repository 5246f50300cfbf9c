//! A container's grants and protections in one spelling, so that two versions can be compared.

mod engines;
mod mounts;

use std::collections::HashMap;

use super::Category;
use crate::knowledge::credentials::{Credential, credential};
use crate::knowledge::kernel;
use crate::model::kit::AccessKind;
use crate::model::{
    Container, Egress, Hidden, Namespace, Origin, Role, Setting, Span, Text, Workload,
};

/// What Docker gives a container that does not drop them.
const DEFAULT_CAPABILITIES: [&str; 14] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "NET_RAW",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
const PRIVILEGED: &str = "privileged mode";
const KEEPS_DEFAULTS: &str = "the default capabilities";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Grant,
    Protection,
    /// Covers other grants, but is reported as whatever brings it about.
    Implied,
}

#[derive(Debug)]
pub struct Item {
    pub kind: Kind,
    pub category: Category,
    /// Worded to follow "gains" and "loses".
    pub noun: String,
    pub span: Span,
    /// The same however the thing is spelt.
    key: String,
    /// Of two items with one key, the higher includes the lower.
    rank: u8,
    /// The keys of other items that include this one.
    included_in: Vec<String>,
    is_conditional: bool,
    /// For a protection of one place: the keys and the least rank of the grants that it holds back.
    restrains: Option<(Vec<String>, u8)>,
}

/// A folder's old and new path.
pub type Move<'a> = (&'a str, &'a str);

#[derive(Debug, Default)]
pub struct Authority {
    pub items: Vec<Item>,
    by_key: HashMap<String, Vec<usize>>,
}

impl Authority {
    /// Mounts of the folder that `moved` are read as if it had already moved.
    pub fn of(container: &Container, moved: Option<Move>) -> Self {
        let mut builder = Builder { workload: &container.workload, items: Vec::new() };
        builder.mounts(moved);
        builder.privileges();
        builder.engines(container.role);
        builder.credentials();
        builder.unknowns();
        builder.protections();
        // These are ordinary for a service.
        if container.role != Role::Service || engines::serves_engine(&container.workload) {
            builder.ports();
        }
        if container.role != Role::Service {
            builder.scratch_space();
        }
        let mut by_key: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, item) in builder.items.iter().enumerate() {
            by_key.entry(item.key.clone()).or_default().push(index);
        }
        Self { items: builder.items, by_key }
    }

    /// Whether it has at least this, at least as often.
    pub fn covers(&self, item: &Item) -> bool {
        self.alike(item)
            .any(|own| own.rank >= item.rank && (item.is_conditional || !own.is_conditional))
    }

    /// Whether it has this, but only under a condition.
    pub fn covers_at_times(&self, item: &Item) -> bool {
        self.alike(item).any(|own| own.rank >= item.rank)
    }

    /// Its weaker form of this, such as reading where the item writes.
    pub fn lesser(&self, item: &Item) -> Option<&Item> {
        self.alike(item).find(|own| own.rank < item.rank)
    }

    /// Whether it has nothing that this protection would hold back.
    pub fn has_no_use_for(&self, item: &Item) -> bool {
        item.restrains
            .as_ref()
            .is_some_and(|(keys, rank)| self.under(keys.iter()).all(|own| own.rank < *rank))
    }

    /// Equal for containers that hold the same.
    pub fn signature(&self) -> String {
        let mut keys: Vec<String> =
            self.items.iter().map(|item| format!("{}\0{}\0", item.key, item.rank)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.concat()
    }

    fn alike<'a>(&'a self, item: &Item) -> impl Iterator<Item = &'a Item> {
        self.under(std::iter::once(&item.key).chain(&item.included_in))
    }

    fn under<'k>(&self, keys: impl Iterator<Item = &'k String>) -> impl Iterator<Item = &Item> {
        keys.filter_map(|key| self.by_key.get(key)).flatten().map(|index| &self.items[*index])
    }
}

impl Item {
    fn keyed(&mut self, key: impl Into<String>, rank: u8) -> &mut Self {
        (self.key, self.rank) = (key.into(), rank);
        self
    }

    fn within(&mut self, key: &str) -> &mut Self {
        self.included_in.push(key.to_owned());
        self
    }
}

struct Builder<'a> {
    workload: &'a Workload,
    items: Vec<Item>,
}

impl Builder<'_> {
    fn add(
        &mut self,
        kind: Kind,
        category: Category,
        noun: impl Into<String>,
        origin: &Origin,
    ) -> &mut Item {
        let whole = self.workload.origin.conditions();
        // A condition on the whole container makes its grants rarer, but no protection weaker.
        let is_conditional = (kind == Kind::Grant && !whole.is_empty())
            || origin
                .conditions()
                .iter()
                .any(|own| whole.iter().all(|shared| shared.text != own.text));
        let noun = noun.into();
        let (key, included_in) = (noun.clone(), Vec::new());
        self.items.push_mut(Item {
            kind,
            category,
            noun,
            span: origin.span,
            key,
            rank: 0,
            included_in,
            is_conditional,
            restrains: None,
        })
    }

    fn grant(&mut self, category: Category, noun: impl Into<String>, origin: &Origin) -> &mut Item {
        self.add(Kind::Grant, category, noun, origin)
    }

    fn privileges(&mut self) {
        let workload = self.workload;
        if let Some(origin) = workload.privileged.enabled() {
            self.grant(Category::Privilege, PRIVILEGED, origin);
        }
        // The specification counts a kit's own engine as privilege.
        let mut accesses =
            workload.kit.iter().flat_map(|kit| kit.with_parts()).flat_map(|kit| &kit.accesses);
        if let Some(engine) = accesses.find(|access| access.kind == AccessKind::PrivateEngine) {
            self.add(Kind::Implied, Category::Privilege, PRIVILEGED, &engine.origin);
        }
        if workload.drops_all_capabilities.enabled().is_none() {
            self.add(Kind::Implied, Category::Privilege, KEEPS_DEFAULTS, &workload.origin);
        }
        for (name, origin) in &workload.capabilities_added {
            let is_default = DEFAULT_CAPABILITIES.contains(&name.as_str());
            if !is_default || workload.drops_all_capabilities.enabled().is_some() {
                let item =
                    self.grant(Category::Privilege, format!("the capability `{name}`"), origin);
                item.within(PRIVILEGED).within("the capability `ALL`");
                item.included_in.extend(is_default.then(|| KEEPS_DEFAULTS.to_owned()));
            }
        }
        for (namespace, origin) in &workload.host_namespaces {
            self.grant(Category::Privilege, shared(*namespace), origin);
        }
        for (confinement, origin) in &workload.unconfined {
            self.grant(
                Category::Privilege,
                format!("freedom from {}", confinement.as_str()),
                origin,
            )
            .within(PRIVILEGED);
        }
        for device in
            workload.devices.iter().filter(|device| kernel::device(device.as_str()).is_some())
        {
            self.grant(Category::Privilege, format!("the device `{device}`"), &device.origin)
                .within(PRIVILEGED);
        }
        if let Some(origin) = workload.runs_as_root.enabled() {
            self.grant(Category::Privilege, "the root user", origin);
        }
        if let Some(origin) = &workload.unguarded_image {
            self.grant(
                Category::Privilege,
                "an image from the caller with no `--` before it",
                origin,
            );
        }
    }

    fn credentials(&mut self) {
        for variable in &self.workload.environment {
            let name = &variable.name;
            let (noun, rank) = match credential(variable) {
                Some(Credential::Literal(_)) => {
                    (format!("the credential `{name}`, written in the repository"), 1)
                }
                Some(Credential::Bundle) => (format!("every key of {name}"), 0),
                Some(Credential::PassedThrough | Credential::ModelKey) => {
                    (format!("the credential `{name}`"), 0)
                }
                None => continue,
            };
            self.grant(Category::Credential, noun, &variable.origin)
                .keyed(format!("credential {name}"), rank);
        }
        let pod = self.workload.pod.as_ref().filter(|pod| pod.mounts_token.value() != Some(&false));
        if let Some(account) =
            pod.and_then(|pod| pod.service_account.as_ref()).filter(|name| *name != "default")
        {
            let noun = format!("the token of the service account `{account}`");
            self.grant(Category::Credential, noun, &self.workload.origin);
        }
    }

    /// What cannot be known may be anything, so it counts as a grant.
    fn unknowns(&mut self) {
        for gap in &self.workload.gaps {
            let what = match gap.hides {
                Hidden::Options => "options",
                Hidden::Mounts => "mounts",
                Hidden::Environment => "variables",
                Hidden::Network => "its network",
                Hidden::Setting(name) => name,
            };
            let noun =
                format!("{what} from `{}`, which cannot be known from the files", gap.written);
            self.grant(Category::Coverage, noun, &gap.origin)
                .keyed(format!("{what} {}", unspelt(&gap.written)), 0);
        }
        if let Setting::Unknown(origin) = &self.workload.privileged {
            self.grant(Category::Coverage, "a privileged setting that cannot be known", origin)
                .within(PRIVILEGED);
        }
    }

    fn ports(&mut self) {
        for port in self.workload.ports.iter().filter(|port| port.beyond_loopback) {
            // The host's port, which is all that the long syntax keeps of `ADDRESS:HOST:CONTAINER`.
            let ports = port.written.trim_end_matches("/tcp");
            let key = format!("port {}", unspelt(ports.rsplit(':').nth(1).unwrap_or(ports)));
            self.grant(
                Category::Network,
                format!("the published port `{}`", port.written),
                &port.origin,
            )
            .keyed(key, 0)
            .within(&shared(Namespace::Network));
        }
    }

    fn scratch_space(&mut self) {
        for tmpfs in self.workload.tmpfs.iter().filter(|tmpfs| tmpfs.executable) {
            self.grant(
                Category::Privilege,
                format!("executable scratch space at `{}`", tmpfs.target),
                &tmpfs.origin,
            );
        }
    }

    fn protections(&mut self) {
        let workload = self.workload;
        let off = |setting: &'_ Setting<bool>| {
            setting.origin().filter(|_| setting.value() == Some(&false)).cloned()
        };
        let on = |setting: &'_ Setting<bool>| setting.enabled().cloned();
        let is_isolated =
            workload.runtime.value().is_some_and(|runtime| kernel::is_isolating(runtime));
        let protections = [
            ("a read-only root filesystem", on(&workload.read_only_root)),
            ("the dropping of all capabilities", on(&workload.drops_all_capabilities)),
            ("the ban on new privileges", on(&workload.no_new_privileges)),
            ("a user other than root", off(&workload.runs_as_root)),
            ("a memory limit", on(&workload.limits.memory)),
            ("a CPU limit", on(&workload.limits.cpu)),
            ("a process limit", on(&workload.limits.processes)),
            ("a kernel of its own", workload.runtime.origin().filter(|_| is_isolated).cloned()),
            (
                "the withholding of its service account's token",
                workload.pod.as_ref().and_then(|pod| off(&pod.mounts_token)),
            ),
        ];
        for (noun, origin) in
            protections.into_iter().filter_map(|(noun, origin)| Some((noun, origin?)))
        {
            self.add(Kind::Protection, Category::Protection, noun, &origin);
        }
        self.digests();
        let (noun, rank, origin) = match &workload.egress {
            Setting::Known(Egress::Policy, origin) => ("a network policy on its egress", 0, origin),
            Setting::Known(Egress::Internal, origin) => {
                ("egress limited to an internal network", 1, origin)
            }
            Setting::Known(Egress::None, origin) => ("isolation from every network", 2, origin),
            _ => return,
        };
        self.add(Kind::Protection, Category::Network, noun, origin).keyed("egress", rank);
    }

    fn digests(&mut self) {
        let workload = self.workload;
        let is_pinned = |image: &&Text| image.as_str().contains('@');
        let pulled = workload
            .image
            .iter()
            .filter(|image| workload.base_images.is_empty() || is_pinned(image));
        let mut images =
            pulled.chain(&workload.base_images).filter(|image| image.as_str() != "scratch");
        let Some(pinned) = images.clone().find(is_pinned) else {
            return;
        };
        let are_all = images.all(|image| is_pinned(&image));
        let noun = if are_all {
            "an image pinned to a digest"
        } else {
            "a digest on some of its base images"
        };
        self.add(Kind::Protection, Category::Protection, noun, &pinned.origin)
            .keyed("digest", u8::from(are_all));
    }
}

fn shared(namespace: Namespace) -> String {
    format!("the host's {} namespace", namespace.as_str())
}

/// `$X`, `${X}` and `"$X"` are one expression.
fn unspelt(written: &str) -> String {
    written.chars().filter(|c| !c.is_whitespace() && !"{}\"'".contains(*c)).collect()
}
