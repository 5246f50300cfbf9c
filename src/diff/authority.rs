//! A container's grants and protections in one spelling, so that two versions can be compared.

use std::collections::HashMap;

use super::Category;
use crate::knowledge::credentials::{Credential, credential};
use crate::knowledge::{engines, kernel, places};
use crate::model::{
    Container, Egress, Hidden, HostPath, Mount, MountKind, Origin, Role, Setting, Span, Workload, path,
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
    /// Covers other grants, but is reported as the protection that it is the lack of.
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
        container.workload.mounts.iter().for_each(|mount| builder.mount(mount, moved));
        builder.privileges();
        builder.engines();
        builder.credentials();
        builder.unknowns();
        builder.protections();
        if container.role != Role::Service {
            builder.openings();
        }
        let mut by_key: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, item) in builder.items.iter().enumerate() {
            by_key.entry(item.key.clone()).or_default().push(index);
        }
        Self { items: builder.items, by_key }
    }

    /// Whether it has at least this, at least as often.
    pub fn covers(&self, item: &Item) -> bool {
        self.alike(item).any(|own| own.rank >= item.rank && (item.is_conditional || !own.is_conditional))
    }

    /// Whether it has this, but only under a condition.
    pub fn covers_at_times(&self, item: &Item) -> bool {
        self.alike(item).any(|own| own.rank >= item.rank)
    }

    /// Its weaker form of this, such as reading where the item writes.
    pub fn lesser(&self, item: &Item) -> Option<&Item> {
        self.alike(item).find(|own| own.rank < item.rank)
    }

    /// Equal for containers that hold the same.
    pub fn signature(&self) -> String {
        let mut keys: Vec<String> = self.items.iter().map(|item| format!("{}\0{}\0", item.key, item.rank)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.concat()
    }

    fn alike<'a>(&'a self, item: &Item) -> impl Iterator<Item = &'a Item> {
        let keys = std::iter::once(&item.key).chain(&item.included_in);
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
    fn add(&mut self, kind: Kind, category: Category, noun: impl Into<String>, origin: &Origin) -> &mut Item {
        let whole = self.workload.origin.conditions();
        // A condition on the whole container makes its grants rarer, but no protection weaker.
        let is_conditional = (kind == Kind::Grant && !whole.is_empty())
            || origin.conditions().iter().any(|own| whole.iter().all(|shared| shared.text != own.text));
        let noun = noun.into();
        let (key, included_in) = (noun.clone(), Vec::new());
        self.items.push_mut(Item { kind, category, noun, span: origin.span, key, rank: 0, included_in, is_conditional })
    }

    fn grant(&mut self, category: Category, noun: impl Into<String>, origin: &Origin) -> &mut Item {
        self.add(Kind::Grant, category, noun, origin)
    }

    fn mount(&mut self, mount: &Mount, moved: Option<Move>) {
        let source = mount.real_source();
        let route = mount.via.as_ref().map(|via| format!(" through {via}")).unwrap_or_default();
        if places::is_engine_socket(mount) {
            let (noun, key) = match mount.kind {
                MountKind::Expected => (format!("a volume for an engine's socket at `{}`", mount.target), "expected"),
                _ => (format!("the engine's socket `{source}`{route}"), "socket"),
            };
            self.grant(Category::Engine, noun, &mount.origin).keyed(key, 0).within("socket").within("mount /");
        } else if mount.kind != MountKind::Expected && !places::is_harmless(mount) {
            let access = if mount.read_only { "read" } else { "write" };
            let place = comparable(source, moved);
            let item = self.grant(Category::Mount, format!("{access} access to `{source}`{route}"), &mount.origin);
            item.keyed(format!("mount {place}"), u8::from(!mount.read_only));
            item.included_in =
                parents(&place, source.is_in_repository()).map(|parent| format!("mount {parent}")).collect();
        }
    }

    fn privileges(&mut self) {
        let workload = self.workload;
        if let Some(origin) = workload.privileged.enabled() {
            self.grant(Category::Privilege, PRIVILEGED, origin);
        }
        if workload.drops_all_capabilities.enabled().is_none() {
            self.add(Kind::Implied, Category::Privilege, KEEPS_DEFAULTS, &workload.origin);
        }
        for (name, origin) in &workload.capabilities_added {
            let is_default = DEFAULT_CAPABILITIES.contains(&name.as_str());
            if !is_default || workload.drops_all_capabilities.enabled().is_some() {
                let item = self.grant(Category::Privilege, format!("the capability `{name}`"), origin);
                item.within(PRIVILEGED).within("the capability `ALL`");
                item.included_in.extend(is_default.then(|| KEEPS_DEFAULTS.to_owned()));
            }
        }
        for (namespace, origin) in &workload.host_namespaces {
            self.grant(Category::Privilege, format!("the host's {} namespace", namespace.as_str()), origin);
        }
        for (confinement, origin) in &workload.unconfined {
            self.grant(Category::Privilege, format!("freedom from {}", confinement.as_str()), origin)
                .within(PRIVILEGED);
        }
        for device in workload.devices.iter().filter(|device| kernel::device(device.as_str()).is_some()) {
            self.grant(Category::Privilege, format!("the device `{device}`"), &device.origin).within(PRIVILEGED);
        }
        if let Some(origin) = workload.runs_as_root.enabled() {
            self.grant(Category::Privilege, "the root user", origin);
        }
        if let Some(origin) = &workload.unguarded_image {
            self.grant(Category::Privilege, "an image from the caller with no `--` before it", origin);
        }
    }

    fn engines(&mut self) {
        let workload = self.workload;
        for (variable, address) in engines::addresses(workload) {
            if engines::is_remote(address.as_str()) {
                let noun = format!("the address of the engine on `{}`", engines::host_of(address.as_str()));
                self.grant(Category::Engine, noun, &variable.origin);
            }
        }
        if let Some((address, origin)) = engines::open_listener(workload) {
            self.grant(Category::Engine, format!("an engine that anyone can command on `{address}`"), &origin);
        }
        if engines::proxy_allows_writes(workload) == Some(true) {
            self.grant(Category::Engine, "a socket proxy that allows writes", &workload.origin);
        }
        for neighbour in &workload.neighbours {
            let noun = format!("command of `{}`, which {}", neighbour.name, neighbour.authority);
            let origin = neighbour.address.as_ref().unwrap_or(&workload.origin);
            self.grant(Category::Engine, noun, origin).keyed(neighbour.authority, 0);
        }
        for group in workload.groups.iter().filter(|group| group.as_str().contains("docker")) {
            self.grant(Category::Engine, "the `docker` group", &group.origin);
        }
    }

    fn credentials(&mut self) {
        for variable in &self.workload.environment {
            let name = &variable.name;
            let (noun, rank) = match credential(variable) {
                Some(Credential::Literal(_)) => (format!("the credential `{name}`, written in the repository"), 1),
                Some(Credential::Bundle) => (format!("every key of {name}"), 0),
                Some(Credential::PassedThrough | Credential::ModelKey) => (format!("the credential `{name}`"), 0),
                None => continue,
            };
            self.grant(Category::Credential, noun, &variable.origin).keyed(format!("credential {name}"), rank);
        }
    }

    /// What cannot be known may be anything, so it counts as a grant.
    fn unknowns(&mut self) {
        for gap in &self.workload.gaps {
            let what = match gap.hides {
                Hidden::Options => "options",
                Hidden::Mounts => "mounts",
                Hidden::Environment => "variables",
                Hidden::Setting(name) => name,
            };
            let noun = format!("{what} from `{}`, which cannot be known from the files", gap.written);
            self.grant(Category::Coverage, noun, &gap.origin).keyed(format!("{what} {}", unspelt(&gap.written)), 0);
        }
        if let Setting::Unknown(origin) = &self.workload.privileged {
            self.grant(Category::Coverage, "a privileged setting that cannot be known", origin).within(PRIVILEGED);
        }
    }

    /// These are ordinary for a service.
    fn openings(&mut self) {
        for port in self.workload.ports.iter().filter(|port| port.beyond_loopback) {
            // The host's port, which is all that the long syntax keeps of `ADDRESS:HOST:CONTAINER`.
            let ports = port.written.trim_end_matches("/tcp");
            let key = format!("port {}", unspelt(ports.rsplit(':').nth(1).unwrap_or(ports)));
            self.grant(Category::Network, format!("the published port `{}`", port.written), &port.origin).keyed(key, 0);
        }
        for tmpfs in self.workload.tmpfs.iter().filter(|tmpfs| tmpfs.executable) {
            self.grant(Category::Privilege, format!("executable scratch space at `{}`", tmpfs.target), &tmpfs.origin);
        }
    }

    fn protections(&mut self) {
        let workload = self.workload;
        let off = |setting: &'_ Setting<bool>| setting.origin().filter(|_| setting.value() == Some(&false)).cloned();
        let on = |setting: &'_ Setting<bool>| setting.enabled().cloned();
        let is_isolated = workload.runtime.value().is_some_and(|runtime| kernel::is_isolating(runtime));
        let digest = workload.image.as_ref().filter(|image| image.as_str().contains('@'));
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
            ("an image pinned to a digest", digest.map(|image| image.origin.clone())),
        ];
        for (noun, origin) in protections.into_iter().filter_map(|(noun, origin)| Some((noun, origin?))) {
            self.add(Kind::Protection, Category::Protection, noun, &origin);
        }
        let (noun, rank, origin) = match &workload.egress {
            Setting::Known(Egress::Policy, origin) => ("a network policy on its egress", 0, origin),
            Setting::Known(Egress::Internal, origin) => ("egress limited to an internal network", 1, origin),
            Setting::Known(Egress::None, origin) => ("isolation from every network", 2, origin),
            _ => return,
        };
        self.add(Kind::Protection, Category::Network, noun, origin).keyed("egress", rank);
    }
}

/// `$X`, `${X}` and `"$X"` are one expression.
fn unspelt(written: &str) -> String {
    written.chars().filter(|c| !c.is_whitespace() && !"{}\"'".contains(*c)).collect()
}

fn comparable(source: &HostPath, moved: Option<Move>) -> String {
    let place = if source.is_resolved() { source.as_str().to_owned() } else { unspelt(source.as_str()) };
    match moved {
        Some((from, to)) if source.is_in_repository() && path::is_within(&place, from) => {
            format!("{to}{}", &place[from.len()..])
        }
        _ => place,
    }
}

/// The folders that hold a place, as far up as its last `..`.
fn parents(place: &str, is_in_repository: bool) -> impl Iterator<Item = &str> {
    let ends = place.rmatch_indices('/').map(|(end, _)| end);
    let ends = ends.take_while(|end| place[end + 1..].split('/').next() != Some(".."));
    ends.map(|end| if end == 0 { "/" } else { &place[..end] }).chain(is_in_repository.then_some("."))
}
