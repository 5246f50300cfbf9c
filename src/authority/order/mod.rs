//! Whether one container's authority includes another's, however the two are spelt.

mod paths;

use std::collections::HashMap;

pub use paths::Move;
pub(super) use paths::normal_spelling;

use super::{Category, Class, class, covers, words};
use crate::knowledge::{engines, kernel, places};
use crate::model::kit::AccessKind;
use crate::model::{
    Container, Delivery, EngineAddress, EngineService, Grant, Hidden, HostPath, Mount, Namespace,
    Origin, Protection, Role, Span, Workload, path,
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
/// Parts of the path of a socket whose engine has only one user's rights.
const ROOTLESS_SIGNS: [&str; 2] = ["/run/user/", "xdg_runtime_dir"];
const PLAIN_PORT: u16 = 2375;
const TLS_PORT: u16 = 2376;

const PRIVILEGED: Key = Key::Named(Class::Privileged, String::new());

/// What an item is about. Two spellings of one thing have the same key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Key {
    /// A grant's class, and its subject in one spelling.
    Named(Class, String),
    Place(String),
    Socket {
        engine: &'static str,
        is_rootless: bool,
    },
    AnySocket,
    /// An engine's host, and its port if that is not a usual one.
    Engine(String, Option<u16>),
    Neighbour(EngineService),
    Gap(Hidden, String),
    DefaultCapabilities,
    Protection(Protection),
    Cover(String),
}

/// Where an item stands in the order.
#[derive(Debug)]
struct Position {
    key: Key,
    /// Of two items with one key, the higher includes the lower.
    rank: u8,
    /// The keys of other items that include this one.
    included_in: Vec<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ItemKind {
    Grant,
    Protection,
    /// Includes other grants, but is reported as whatever brings it about.
    Implied,
}

/// One grant or protection.
#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub category: Category,
    /// Worded to follow "gains" and "loses".
    pub noun: String,
    pub span: Span,
    position: Position,
    is_conditional: bool,
    /// For a cover: the keys and the least rank of the grants that it holds back.
    restrains: Option<(Vec<Key>, u8)>,
}

/// All that a container holds and is held by.
#[derive(Debug, Default)]
pub struct Authority {
    pub items: Vec<Item>,
    by_key: HashMap<Key, Vec<usize>>,
}

impl Authority {
    /// Mounts of the folder that `moved` are read as if it had already moved.
    pub fn of(container: &Container, moved: Option<Move>) -> Self {
        let mut authority = Self::default();
        authority.add_grants(container, moved);
        authority.add_implied(&container.workload);
        authority.add_covers(&container.workload, moved);
        authority.add_protections(&container.workload);
        authority
    }

    /// Whether it has at least this, at least as often.
    pub fn includes(&self, item: &Item) -> bool {
        self.alike(item).any(|own| {
            own.position.rank >= item.position.rank && (item.is_conditional || !own.is_conditional)
        })
    }

    /// Whether it has this, perhaps only under a condition.
    pub fn includes_at_times(&self, item: &Item) -> bool {
        self.alike(item).any(|own| own.position.rank >= item.position.rank)
    }

    /// Its weaker form of this, such as reading where the item writes.
    pub fn lesser(&self, item: &Item) -> Option<&Item> {
        self.alike(item).find(|own| own.position.rank < item.position.rank)
    }

    /// Whether it has nothing that this protection would hold back.
    pub fn has_no_use_for(&self, item: &Item) -> bool {
        let Some((keys, rank)) = &item.restrains else {
            return false;
        };
        self.under(keys.iter()).all(|own| own.position.rank < *rank)
    }

    /// Equal for containers that hold the same.
    pub fn signature(&self) -> String {
        let positions = self.items.iter().map(|item| &item.position);
        let mut keys: Vec<String> =
            positions.map(|position| format!("{:?}{}\0", position.key, position.rank)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.concat()
    }

    fn alike<'a>(&'a self, item: &Item) -> impl Iterator<Item = &'a Item> {
        self.under(std::iter::once(&item.position.key).chain(&item.position.included_in))
    }

    fn under<'k>(&self, keys: impl Iterator<Item = &'k Key>) -> impl Iterator<Item = &Item> {
        keys.filter_map(|key| self.by_key.get(key)).flatten().map(|index| &self.items[*index])
    }

    fn add(&mut self, item: Item) {
        self.by_key.entry(item.position.key.clone()).or_default().push(self.items.len());
        self.items.push(item);
    }

    fn add_grants(&mut self, container: &Container, moved: Option<Move>) {
        let workload = &container.workload;
        for grant in &workload.grants {
            let Some(class) = class(grant) else { continue };
            if is_ordinary(grant, class, container) {
                continue;
            }

            if class == Class::EngineSocket {
                self.add(Item::new(
                    ItemKind::Implied,
                    Key::AnySocket.into(),
                    workload,
                    grant.origin(),
                ));
            }
            let item =
                Item::new(ItemKind::Grant, position(grant, class, moved), workload, grant.origin());
            self.add(Item { category: class.category(), noun: words::noun(grant), ..item });
        }
    }

    fn add_implied(&mut self, workload: &Workload) {
        // The specification counts a kit's own engine as privilege.
        let mut accesses =
            workload.kit.iter().flat_map(|kit| kit.with_parts()).flat_map(|kit| &kit.accesses);
        if let Some(engine) = accesses.find(|access| access.kind == AccessKind::PrivateEngine) {
            self.add(Item::new(ItemKind::Implied, PRIVILEGED.into(), workload, &engine.origin));
        }

        if !workload.protections.has(Protection::DroppedCapabilities) {
            let position = Key::DefaultCapabilities.into();
            self.add(Item::new(ItemKind::Implied, position, workload, &workload.origin));
        }
    }

    fn add_covers(&mut self, workload: &Workload, moved: Option<Move>) {
        for cover in covers(workload) {
            let place = paths::comparable(&cover.place, moved);
            let mut restrained = paths::holders(cover.outer.real_source(), moved);
            restrained.extend(paths::parents(&place).chain([place.as_str()]).map(str::to_owned));
            let restrained = restrained.into_iter().map(Key::Place).collect();

            let position = Position::from(Key::Cover(place)).ranked(u8::from(cover.hides));
            self.add(Item {
                category: Category::Mount,
                noun: words::cover(&cover),
                restrains: Some((restrained, u8::from(!cover.hides))),
                ..Item::new(ItemKind::Protection, position, workload, cover.origin)
            });
        }
    }

    fn add_protections(&mut self, workload: &Workload) {
        for (protection, origin) in workload.protections.enabled() {
            // Degrees of one protection share the key of the weakest.
            let (weakest, rank) = match protection {
                Protection::InternalNetwork => (Protection::NetworkPolicy, 1),
                Protection::NoNetwork => (Protection::NetworkPolicy, 2),
                Protection::PinnedImage => (Protection::PartlyPinnedImage, 1),
                Protection::MicroVm => (Protection::OwnKernel, 0),
                other => (other, 0),
            };
            let category = match weakest {
                Protection::NetworkPolicy => Category::Network,
                _ => Category::Protection,
            };

            let position = Position::from(Key::Protection(weakest)).ranked(rank);
            let noun = words::protection(protection).noun.to_owned();
            self.add(Item {
                category,
                noun,
                ..Item::new(ItemKind::Protection, position, workload, origin)
            });
        }
    }
}

impl Item {
    pub fn is_conditional(&self) -> bool {
        self.is_conditional
    }

    /// Whether it is a grant that any process on the host has.
    pub fn is_of_host(&self) -> bool {
        let is_own = matches!(
            self.position.key,
            Key::Named(Class::OpenTrigger | Class::LastingMachine | Class::Credential, _)
        );
        self.kind == ItemKind::Grant && !is_own
    }

    /// The protection that it is, or the weakest degree of that.
    pub fn protection(&self) -> Option<Protection> {
        match self.position.key {
            Key::Protection(protection) => Some(protection),
            _ => None,
        }
    }

    /// Without wording, which an implied item does not need.
    fn new(kind: ItemKind, position: Position, workload: &Workload, origin: &Origin) -> Self {
        // A condition on the whole container makes its grants rarer, but no protection weaker.
        let whole = &workload.origin;
        let is_conditional = (kind == ItemKind::Grant && whole.is_conditional())
            || origin.conditions().iter().any(|own| !whole.has_condition(own));
        Self {
            kind,
            category: Category::Privilege,
            noun: String::new(),
            span: origin.span,
            position,
            is_conditional,
            restrains: None,
        }
    }
}

impl From<Key> for Position {
    fn from(key: Key) -> Self {
        Self { key, rank: 0, included_in: Vec::new() }
    }
}

impl Position {
    fn ranked(self, rank: u8) -> Self {
        Self { rank, ..self }
    }

    fn within(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        self.included_in.extend(keys);
        self
    }
}

/// Whether gaining the grant is nothing to review: it is harmless, or usual for a service.
fn is_ordinary(grant: &Grant, class: Class, container: &Container) -> bool {
    let workload = &container.workload;
    let is_service = container.role == Role::Service;
    match grant {
        Grant::Mount(mount) => class.category() == Category::Mount && places::is_harmless(mount),
        Grant::Capability(name, _) => {
            DEFAULT_CAPABILITIES.contains(&name.as_str())
                && !workload.protections.has(Protection::DroppedCapabilities)
        }
        Grant::Device(device) => kernel::device(device.as_str()).is_none(),
        // What changes is the mount or a cover, and that is reported.
        Grant::Hooks(_) => true,
        Grant::ClusterRole(_) | Grant::Sudo(_) => is_service,
        Grant::Port(_) => is_service && !serves_engine(workload),
        Grant::EngineClient(_) | Grant::ExecutableScratch(..) => is_service,
        _ => false,
    }
}

/// Whether whoever reaches its ports talks to an engine.
fn serves_engine(workload: &Workload) -> bool {
    engines::is_daemon(workload)
        || (engines::has_socket(workload) && engines::proxy_allows_writes(workload).is_some())
}

fn position(grant: &Grant, class: Class, moved: Option<Move>) -> Position {
    let named = |class, subject: &str| Key::Named(class, subject.to_owned());
    let own = Position::from(named(class, words::subject(grant)));
    match grant {
        Grant::Mount(mount) => mount_position(mount, class, moved),
        Grant::Capability(name, _) => {
            let is_default = DEFAULT_CAPABILITIES.contains(&name.as_str());
            own.within([PRIVILEGED, named(class, "ALL")])
                .within(is_default.then_some(Key::DefaultCapabilities))
        }
        Grant::Unconfined(..) | Grant::Device(_) => own.within([PRIVILEGED]),
        Grant::Group(_) => named(class, "").into(),
        Grant::Shell(shell, _) => Position::from(named(Class::NoCage, "")).ranked(*shell as u8),
        Grant::HostCommand(command) => named(class, &command.line).into(),
        Grant::Port(port) => {
            // The host's port, which is all that the long syntax keeps of `ADDRESS:HOST:CONTAINER`.
            let ports = port.written.trim_end_matches("/tcp");
            let host_port = normal_spelling(ports.rsplit(':').nth(1).unwrap_or(ports));
            Position::from(Key::Named(class, host_port))
                .within([named(Class::Namespace, Namespace::Network.as_str())])
        }
        Grant::Unknown(gap) => Position::from(Key::Gap(gap.hides, normal_spelling(&gap.written)))
            .within((gap.hides == Hidden::Privilege).then_some(PRIVILEGED)),
        Grant::Neighbour(neighbour) => Key::Neighbour(neighbour.service).into(),
        // Each power leads to the next, whatever the role is called.
        Grant::ClusterRole(role) => {
            Position::from(named(class, "")).ranked(u8::MAX - role.power as u8)
        }
        Grant::EngineAddress(engine) => address_position(engine),
        Grant::Credential(_, delivery, _) => own.ranked(u8::from(*delivery == Delivery::Literal)),
        Grant::Privileged(_)
        | Grant::Namespace(..)
        | Grant::UnguardedImage(_)
        | Grant::LastingMachine(_)
        | Grant::OpenTrigger(..)
        | Grant::Allowance(..)
        | Grant::EngineListener(..)
        | Grant::EngineClient(_)
        | Grant::ProxyWrites(_)
        | Grant::ProxySection(..)
        | Grant::ServiceAccount(..)
        | Grant::Hooks(_)
        | Grant::Sudo(_)
        | Grant::Root(_)
        | Grant::ExecutableScratch(..) => own,
    }
}

fn mount_position(mount: &Mount, class: Class, moved: Option<Move>) -> Position {
    let source = mount.real_source();
    let holders = || paths::holders(source, moved).into_iter().map(Key::Place);
    if class == Class::ExpectedSocket {
        return Position::from(Key::Named(class, String::new()))
            .within([Key::AnySocket, Key::Place("/".to_owned())]);
    }
    if class != Class::EngineSocket || is_socket_folder(source) {
        let place = Key::Place(paths::comparable(source, moved));
        return Position::from(place).ranked(u8::from(!mount.read_only)).within(holders());
    }

    let written = source.as_str().to_ascii_lowercase();
    let engine = crate::knowledge::engines::of_socket(&written);
    let is_rootless = is_rootless(source);
    Position::from(Key::Socket { engine, is_rootless })
        .within(holders())
        .within([Key::Socket { engine, is_rootless: false }])
}

/// Whether the engine behind a socket has only one user's rights.
pub(super) fn is_rootless(socket: &HostPath) -> bool {
    let written = socket.as_str().to_ascii_lowercase();
    ROOTLESS_SIGNS.iter().any(|sign| written.contains(sign))
}

/// For a mount that hands over an engine: whether it is the folder around the socket.
pub(super) fn is_socket_folder(source: &HostPath) -> bool {
    let written = source.as_str().to_ascii_lowercase();
    source.is_resolved()
        && !path::file_name(&written).contains("sock")
        && !written.contains("/pipe/")
}

/// The two usual ports lead to one engine, which asks for no certificate on the plain one.
fn address_position(engine: &EngineAddress) -> Position {
    let is_plain = match engine.port() {
        Some(port) => port == PLAIN_PORT,
        None => engine.address.starts_with("tcp://"),
    };
    let unusual = engine.port().filter(|port| ![PLAIN_PORT, TLS_PORT].contains(port));
    let host = engines::host_of(&engine.address).to_owned();
    Position::from(Key::Engine(host, unusual)).ranked(u8::from(is_plain))
}
