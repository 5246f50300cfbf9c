//! Capabilities, devices and runtimes.

use super::places::is_at_or_below;
use crate::model::Namespace;

/// What each capability allows, worded to follow "can". These lead to the host.
const HOST_CAPABILITIES: [(&str, &str); 8] = [
    ("ALL", "do whatever the host's root can ask of the kernel"),
    ("SYS_ADMIN", "mount filesystems and leave its namespaces"),
    ("SYS_MODULE", "load code into the host's kernel"),
    ("SYS_RAWIO", "read and write devices and memory directly"),
    ("DAC_READ_SEARCH", "open any file of the host by its handle"),
    ("SYS_BOOT", "replace or restart the host's kernel"),
    ("MAC_ADMIN", "change the host's AppArmor or SELinux policy"),
    ("MAC_OVERRIDE", "ignore mandatory access control"),
];

/// These weaken the cage without opening it alone.
const RISKY_CAPABILITIES: [(&str, &str); 9] = [
    ("NET_ADMIN", "rewrite routes and firewall rules, its own egress limits included"),
    ("SYS_PTRACE", "read and change other processes' memory"),
    ("BPF", "load BPF programs into the host's kernel"),
    ("PERFMON", "observe the host's kernel and processes"),
    ("SYS_TIME", "set the host's clock"),
    ("SYSLOG", "read the kernel's log and addresses"),
    ("AUDIT_CONTROL", "turn off the host's audit log"),
    ("CHECKPOINT_RESTORE", "read other processes' mapped files"),
    ("LINUX_IMMUTABLE", "change files that are marked immutable"),
];

pub(super) const RAW_DEVICES: &[&str] = &[
    "/dev/sd*",
    "/dev/hd*",
    "/dev/vd*",
    "/dev/xvd*",
    "/dev/nvme*",
    "/dev/mmcblk*",
    "/dev/md*",
    "/dev/dm-*",
    "/dev/mapper",
    "/dev/disk*",
    "/dev/block",
    "/dev/root",
    "/dev/mem",
    "/dev/kmem",
    "/dev/port",
];

/// GPUs, and devices that every container has anyway.
pub(super) const HARMLESS_DEVICES: &[&str] = &[
    "/dev/dri",
    "/dev/nvidia*",
    "/dev/kfd",
    "/dev/dxg",
    "/dev/accel*",
    "/dev/null",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    "/dev/full",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
];

/// Major numbers of GPUs, as a device cgroup rule gives them.
const GPU_MAJORS: [&str; 2] = ["195", "226"];

/// `null`, `zero`, `full`, `random` and `urandom`, which share a major number with `/dev/mem`.
const HARMLESS_MEMORY_MINORS: [&str; 5] = ["3", "5", "7", "8", "9"];

const ISOLATING_RUNTIMES: [&str; 7] =
    ["runsc", "gvisor", "kata", "firecracker", "krun", "microvm", "edera"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Danger {
    Host,
    Lesser,
}

/// How far a capability reaches and what it allows. Docker's defaults give nothing.
pub fn capability(name: &str) -> Option<(Danger, &'static str)> {
    let find = |table: &[(&str, &'static str)]| {
        table.iter().find(|(listed, _)| *listed == name).map(|(_, allows)| *allows)
    };
    let host = find(&HOST_CAPABILITIES).map(|allows| (Danger::Host, allows));
    host.or_else(|| find(&RISKY_CAPABILITIES).map(|allows| (Danger::Lesser, allows)))
}

/// A lesser capability that acts on the host in a namespace that is shared with it: that namespace,
/// and what it then allows.
pub fn capability_on_host(name: &str) -> Option<(Namespace, &'static str)> {
    match name {
        "NET_ADMIN" => Some((Namespace::Network, "rewrite the host's firewall and routes")),
        "SYS_PTRACE" => Some((Namespace::Pid, "take over the host's processes")),
        _ => None,
    }
}

/// How far a device path, CDI name or device cgroup rule reaches.
pub fn device(written: &str) -> Option<Danger> {
    let mut rule = written.split([' ', ':']);
    match (rule.next(), rule.next()) {
        (Some("c"), Some("1"))
            if rule.next().is_some_and(|minor| HARMLESS_MEMORY_MINORS.contains(&minor)) =>
        {
            None
        }
        (Some("a" | "b"), _) | (Some("c"), Some("*" | "1")) => Some(Danger::Host),
        (Some("c"), Some(major)) if GPU_MAJORS.contains(&major) => None,
        _ if written.contains("/gpu=") || is_at_or_below(written, HARMLESS_DEVICES) => None,
        _ if written.trim_end_matches('/') == "/dev" || is_at_or_below(written, RAW_DEVICES) => {
            Some(Danger::Host)
        }
        _ => Some(Danger::Lesser),
    }
}

/// Whether a runtime gives the container a kernel of its own.
pub fn is_isolating(runtime: &str) -> bool {
    ISOLATING_RUNTIMES.iter().any(|name| runtime.contains(name))
}
