//! Settings beside which Docker or Kubernetes would reject a fix. A rescan cannot see these.

use std::sync::LazyLock;

use regex::Regex;

use super::document::Step;
use super::{Planned, Refusal};
use crate::model::{Protection, Workload};
use crate::syntax::Node;

/// The limits that a fix sets.
const MEMORY_BYTES: f64 = 4.0 * GIB;
const CPUS: f64 = 2.0;
const GIB: f64 = 1024.0 * 1024.0 * 1024.0;

const DOCKER_UNITS: [(&str, f64); 6] = [
    ("", 1.0),
    ("k", 1024.0),
    ("m", GIB / 1024.0),
    ("g", GIB),
    ("t", GIB * 1024.0),
    ("p", GIB * 1024.0 * 1024.0),
];
const KUBERNETES_UNITS: [(&str, f64); 10] = [
    ("", 1.0),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("Ki", 1024.0),
    ("Mi", GIB / 1024.0),
    ("Gi", GIB),
    ("Ti", GIB * 1024.0),
];

const PAST_LIMIT: Refusal =
    Refusal::Declined("the usual limit may not fit its request, reservation or swap limit");
const ON_WINDOWS: Refusal = Refusal::Declined("a Windows pod cannot have this setting");
const PROPAGATES: Refusal =
    Refusal::Declined("Kubernetes requires it beside `mountPropagation: Bidirectional`");
const HOST_PROCESS: Refusal = Refusal::Declined("Kubernetes requires it beside `hostProcess`");

/// Conflicting settings found anywhere in a file's text. It serves command lines and charts,
/// where a container's settings are not in one tree.
#[derive(Clone, Copy)]
pub struct Mentions {
    memory_fits: bool,
    propagates: bool,
}

impl Mentions {
    pub fn of(text: &str) -> Self {
        static FLAG: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"--memory-(reservation|swap)[="',\s]+([^"',\s]+)"#).ok());
        let mut flags = FLAG.iter().flat_map(|flag| flag.captures_iter(text));
        Self {
            memory_fits: flags.all(|flag| {
                if &flag[1] == "swap" { swap_fits(&flag[2]) } else { reserve_fits(&flag[2]) }
            }),
            propagates: text.lines().any(|line| {
                line.split('#').next().is_some_and(|own| own.contains("Bidirectional"))
            }),
        }
    }

    pub fn allow_limits(self, workload: &Workload) -> Planned<()> {
        refuse_if(
            workload.protections.get(Protection::MemoryLimit).is_absent() && !self.memory_fits,
            PAST_LIMIT,
        )
    }

    pub fn allow_unprivileged(self) -> Planned<()> {
        refuse_if(self.propagates, PROPAGATES)
    }
}

pub fn service_allows_limits(service: &Node, workload: &Workload) -> Planned<()> {
    let reserved =
        |key| service.at(&["deploy", "resources", "reservations", key]).and_then(Node::as_str);
    let memory_fits =
        service.str_at("mem_reservation").into_iter().chain(reserved("memory")).all(reserve_fits)
            && service.str_at("memswap_limit").is_none_or(swap_fits);
    let cpus_fit =
        reserved("cpus").is_none_or(|cpus| cpus.parse().is_ok_and(|cpus: f64| cpus <= CPUS));
    limits_fit(workload, memory_fits, cpus_fit)
}

/// `chain` leads to the container.
pub fn container_allows_limits(chain: &[Step], workload: &Workload) -> Planned<()> {
    let requests = chain.iter().rev().find_map(|step| step.node.at(&["resources", "requests"]));
    let fits = |key, limit| {
        let request = requests.and_then(|requests| requests.str_at(key));
        request.is_none_or(|request| {
            amount(request, &KUBERNETES_UNITS).is_some_and(|request| request <= limit)
        })
    };
    limits_fit(workload, fits("memory", MEMORY_BYTES), fits("cpu", CPUS))
}

pub fn pod_allows_linux_settings(chain: &[Step]) -> Planned<()> {
    let keys = [["os", "name"], ["nodeSelector", "kubernetes.io/os"]];
    let mut systems =
        chain.iter().flat_map(|step| keys.iter().filter_map(|keys| step.node.at(keys)?.as_str()));
    refuse_if(systems.any(|system| system == "windows"), ON_WINDOWS)
}

/// Whether the grant at the end of `chain` can be turned off.
pub fn pod_allows_removal(chain: &[Step]) -> Planned<()> {
    match chain {
        [.., container, _, last] if last.key() == "privileged" => {
            let mut mounts = container.node.items_at("volumeMounts");
            refuse_if(
                mounts.any(|mount| mount.str_at("mountPropagation") == Some("Bidirectional")),
                PROPAGATES,
            )
        }
        [.., pod, last] if last.key() == "hostNetwork" => {
            let holders = std::iter::once(pod.node).chain(pod.node.items_at("containers"));
            let mut flags = holders
                .filter_map(|node| node.at(&["securityContext", "windowsOptions", "hostProcess"]));
            refuse_if(flags.any(|flag| flag.as_bool() == Some(true)), HOST_PROCESS)
        }
        _ => Ok(()),
    }
}

fn limits_fit(workload: &Workload, memory_fits: bool, cpus_fit: bool) -> Planned<()> {
    let lacks = |limit| workload.protections.get(limit).is_absent();
    refuse_if(
        (lacks(Protection::MemoryLimit) && !memory_fits)
            || (lacks(Protection::CpuLimit) && !cpus_fit),
        PAST_LIMIT,
    )
}

fn reserve_fits(written: &str) -> bool {
    docker_bytes(written).is_some_and(|bytes| bytes <= MEMORY_BYTES)
}

/// Docker's swap limit includes the memory limit. Zero leaves it unset, and -1 is unlimited.
fn swap_fits(written: &str) -> bool {
    docker_bytes(written).is_some_and(|bytes| bytes <= 0.0 || bytes >= MEMORY_BYTES)
}

fn docker_bytes(written: &str) -> Option<f64> {
    amount(written.to_ascii_lowercase().trim_end_matches(['i', 'b']), &DOCKER_UNITS)
}

fn amount(written: &str, units: &[(&str, f64)]) -> Option<f64> {
    let number = written.trim_end_matches(char::is_alphabetic);
    let (_, factor) = units.iter().find(|(unit, _)| *unit == &written[number.len()..])?;
    Some(number.trim().parse::<f64>().ok()? * factor)
}

fn refuse_if(conflicts: bool, refusal: Refusal) -> Planned<()> {
    if conflicts { Err(refusal) } else { Ok(()) }
}
