//! The host patterns of a network policy.

use std::net::IpAddr;

use super::{Match, endings, glob};
use crate::model::{Text, Written};

/// Through the sandbox's proxy, both names lead to the host's loopback.
const HOST_NAMES: [&str; 2] = ["localhost", "host.docker.internal"];
const HTTPS_PORT: u16 = 443;

#[derive(Clone, Debug, PartialEq)]
pub struct HostPattern {
    name: Name,
    ports: Ports,
}

#[derive(Clone, Debug, PartialEq)]
enum Name {
    Any,
    Exact(String),
    /// `*.acme.test`, held as `.acme.test`.
    OneLabel(String),
    Glob(String),
    Range(IpAddr, u32),
    /// With unknown parts, as written, and what is known to follow the last of them.
    Unknown(String, String),
    /// Says why no host can match.
    Malformed(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
enum Ports {
    All,
    /// No port in a v1 or v2 kit, where the specification says 443 and the runtime's manual says
    /// all.
    Disputed,
    One(u16),
    Range(u16, u16),
    Unknown(String),
}

impl HostPattern {
    pub fn new(written: &Text, generation: Option<u8>) -> Self {
        let (name, port) = split_port(&written.trim());
        let ports = match &port {
            None if matches!(generation, Some(1 | 2)) => Some(Ports::Disputed),
            None => Some(Ports::All),
            Some(port) => parse_ports(port),
        };
        let name = match ports {
            _ if written.as_str().contains("://") => Name::Malformed("it has a scheme"),
            None => Name::Malformed("what follows its colon is not a port"),
            Some(_) => parse_name(&name),
        };
        let is_all = name == Name::Any && port.is_none();
        Self { name, ports: ports.filter(|_| !is_all).unwrap_or(Ports::All) }
    }

    /// Whether anyone can set up a host that it matches.
    pub fn is_open_to_all(&self) -> bool {
        let is_open = |pattern: &str| {
            let ending = pattern.trim_start_matches(['*', '.']);
            ending.is_empty()
                || (pattern[..pattern.len() - ending.len()].ends_with('.')
                    && endings::is_open(ending))
        };
        match &self.name {
            Name::Any | Name::Range(_, 0) => true,
            Name::OneLabel(pattern) | Name::Glob(pattern) => is_open(pattern),
            _ => false,
        }
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self.name, Name::Any | Name::OneLabel(_) | Name::Glob(_) | Name::Range(..))
    }

    /// Whether it names the machine that the sandbox runs on.
    pub fn is_host_machine(&self) -> bool {
        match &self.name {
            Name::Exact(name) => is_host_machine(name),
            Name::Range(address, _) => address.is_loopback(),
            Name::OneLabel(_) | Name::Glob(_) => {
                !self.is_open_to_all() && self.name.matches(HOST_NAMES[0]) != Match::No
            }
            _ => false,
        }
    }

    /// The one host that it names, in lower case.
    pub fn exact_name(&self) -> Option<&str> {
        match &self.name {
            Name::Exact(name) => Some(name),
            _ => None,
        }
    }

    pub fn has_one_port(&self) -> bool {
        matches!(self.ports, Ports::One(_) | Ports::Unknown(_))
    }

    /// Whether it names `port`, alone or in a range, rather than leaving ports open.
    pub fn names_port(&self, port: u16) -> bool {
        matches!(self.ports, Ports::One(_) | Ports::Range(..))
            && self.ports.matches(port) != Match::No
    }

    /// Whether the name, as opposed to the port, has an unknown part that is written as `part`.
    pub fn name_depends_on(&self, part: &str) -> bool {
        matches!(&self.name, Name::Unknown(written, _) if written.contains(part))
    }

    /// Why no host can match, as a clause.
    pub fn flaw(&self) -> Option<&'static str> {
        match self.name {
            Name::Malformed(flaw) => Some(flaw),
            _ => None,
        }
    }

    /// Whether it has a form that v2 declares but does not enforce.
    pub fn is_extended(&self) -> bool {
        matches!(self.ports, Ports::Range(..))
            || matches!(&self.name, Name::Range(..))
            || matches!(&self.name, Name::Glob(pattern) if pattern.starts_with("**."))
    }

    /// The specification's test of an inject domain, which ignores ports and expands no glob.
    pub fn lists(&self, domain: &Self) -> bool {
        let is_unknown = |name: &Name| matches!(name, Name::Unknown(..));
        self.name == Name::Any
            || self.name == domain.name
            || is_unknown(&self.name)
            || is_unknown(&domain.name)
    }

    /// `host` is in the form that [`canonical`] gives.
    pub(super) fn matches(&self, host: &str, port: u16) -> Match {
        self.name.matches(host).min(self.ports.matches(port))
    }

    /// Whether it matches every host and port at least as surely as `other` does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let ports = self.ports == other.ports
            || self.ports == Ports::All
            || matches!(other.ports, Ports::One(port) if self.ports.matches(port) == Match::Yes);
        ports && self.name.covers(&other.name)
    }

    /// Whether some host and port surely match both.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let ports = match (&self.ports, &other.ports) {
            (Ports::One(port), rest) | (rest, Ports::One(port)) => {
                rest.matches(*port) == Match::Yes
            }
            _ => true,
        };
        ports
            && self.flaw().is_none()
            && (self.name.covers(&other.name) || other.name.covers(&self.name))
    }
}

impl Name {
    fn matches(&self, host: &str) -> Match {
        let is_host_name = host == HOST_NAMES[0];
        let maybe_host =
            Match::Maybe("it is not specified whether a wildcard reaches the host machine");
        match self {
            Self::Exact(name) => Match::Yes.only_if(name == host),
            Self::Any if is_host_machine(host) => maybe_host,
            Self::Any => Match::Yes,
            Self::OneLabel(_) | Self::Glob(_) if is_host_name => {
                maybe_host.only_if(self.matches(HOST_NAMES[1]) != Match::No)
            }
            Self::OneLabel(ending) => {
                let label = host.strip_suffix(ending);
                Match::Yes
                    .only_if(label.is_some_and(|label| !label.is_empty() && !label.contains('.')))
            }
            Self::Glob(pattern) => {
                Match::Maybe("the specification defines no host wildcard but a leading `*.`")
                    .only_if(glob::matches(pattern, host, '.'))
            }
            Self::Range(network, length) => Match::Maybe(
                "the specification does not define address ranges",
            )
            .only_if(host.parse().is_ok_and(|address| is_in_range(address, *network, *length))),
            Self::Unknown(_, ending) => Match::OPEN_ARGUMENT.only_if(host.ends_with(ending)),
            Self::Malformed(_) => Match::No,
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match other {
            Self::Exact(name) => !matches!(self, Self::Glob(_)) && self.matches(name) == Match::Yes,
            Self::Malformed(_) => true,
            _ => self == other || *self == Self::Any,
        }
    }
}

impl Ports {
    fn matches(&self, port: u16) -> Match {
        match *self {
            Self::All => Match::Yes,
            Self::Disputed if port == HTTPS_PORT => Match::Yes,
            Self::Disputed => {
                Match::Maybe("before v3, a host with no port may mean port 443 alone")
            }
            Self::One(only) => Match::Yes.only_if(port == only),
            Self::Range(low, high) => Match::Maybe("the specification does not define port ranges")
                .only_if((low..=high).contains(&port)),
            Self::Unknown(_) => Match::OPEN_ARGUMENT,
        }
    }
}

/// One spelling for each host.
pub(super) fn canonical(host: &str) -> String {
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        return address.to_string();
    }
    let name = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    if HOST_NAMES.contains(&name.as_str()) { HOST_NAMES[0].to_owned() } else { name }
}

fn is_host_machine(host: &str) -> bool {
    host == HOST_NAMES[0]
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback() || address.is_unspecified())
}

/// An IPv6 address has a port only after its closing bracket.
pub(super) fn port_colon(host: &str) -> Option<usize> {
    host.rfind(':').filter(|at| host[..*at].ends_with(']') || !host[..*at].contains(':'))
}

fn split_port(written: &Text) -> (Text, Option<Text>) {
    match port_colon(&written.parseable()) {
        Some(at) => (written.slice(0..at), Some(written.slice(at + 1..written.len()))),
        None => (written.clone(), None),
    }
}

fn parse_ports(written: &Text) -> Option<Ports> {
    let Some(port) = written.value() else {
        return Some(Ports::Unknown(written.to_string()));
    };
    match port.split_once('-') {
        Some((low, high)) => Some(Ports::Range(low.parse().ok()?, high.parse().ok()?)),
        None if port == "*" => Some(Ports::All),
        None => port.parse().ok().map(Ports::One),
    }
}

fn parse_name(written: &Text) -> Name {
    if !written.is_known() {
        let ending = written
            .parts()
            .last()
            .filter(|(.., unknown)| unknown.is_none())
            .map_or("", |(part, ..)| part);
        let ending = if glob::has_wildcard(ending) { "" } else { ending };
        return Name::Unknown(written.to_string(), ending.to_ascii_lowercase());
    }
    let name = canonical(written.as_str());
    if let Some((address, length)) = name.split_once('/') {
        let range = address.parse().ok().zip(length.parse().ok());
        return range.map_or(Name::Malformed("it has a path"), |(address, length)| {
            Name::Range(address, length)
        });
    }
    let is_stray = |character: char| character.is_whitespace() || ",@\\#()|$+".contains(character);
    match name.strip_prefix('*') {
        Some("" | "*") => Name::Any,
        _ if name.split('.').any(str::is_empty) => Name::Malformed("it has an empty label"),
        _ if name.contains(is_stray) => {
            Name::Malformed("it holds a character that no host name has")
        }
        Some(ending) if ending.starts_with('.') && !glob::has_wildcard(ending) => {
            Name::OneLabel(ending.to_owned())
        }
        _ if glob::has_wildcard(&name) => Name::Glob(name),
        _ => Name::Exact(name),
    }
}

fn is_in_range(address: IpAddr, network: IpAddr, length: u32) -> bool {
    match (address, network) {
        (IpAddr::V4(address), IpAddr::V4(network)) => {
            (address.to_bits() ^ network.to_bits()).leading_zeros() >= length
        }
        (IpAddr::V6(address), IpAddr::V6(network)) => {
            (address.to_bits() ^ network.to_bits()).leading_zeros() >= length
        }
        _ => false,
    }
}
