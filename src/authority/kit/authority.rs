//! What kits hand over, in words.

use std::collections::BTreeSet;

use super::Policy;
use crate::model::Text;
use crate::model::kit::{Access, AccessKind, Credential, Kit, NetworkRule};

/// One line for each grant and deny of a kit and its parts.
pub fn authority(kit: &Kit) -> Vec<String> {
    merged_authority(&kit.with_parts())
}

/// The same for kits that share a sandbox. The order of the kits plays no part.
pub fn merged_authority(kits: &[&Kit]) -> Vec<String> {
    let cancellations = Policy::of(kits.iter().copied()).cancellations();
    let network = kits.iter().flat_map(|kit| &kit.network).map(|rule| {
        let is_cancelled =
            cancellations.iter().any(|cancelled| std::ptr::eq(cancelled.bounded, rule));
        let note = if is_cancelled { " (a bare allow cancels these limits)" } else { "" };
        format!("{} {} at {}{note}", rule.effect.as_str(), describe_rule(rule), rule.phase)
    });
    let credentials = kits.iter().flat_map(|kit| &kit.credentials).map(describe_credential);
    let accesses: Vec<&Access> = kits.iter().flat_map(|kit| &kit.accesses).collect();
    let is_widest = |access: &&&Access| !accesses.iter().any(|other| is_wider(other, access));
    let commands = kits.iter().flat_map(|kit| &kit.host_commands);
    let groups: [BTreeSet<String>; 4] = [
        network.collect(),
        credentials.collect(),
        accesses.iter().filter(is_widest).map(|access| describe_access(access)).collect(),
        commands.map(|command| format!("run {} on the host", command.purpose)).collect(),
    ];
    groups.into_iter().flatten().collect()
}

/// Such as `` `api.acme.test` `` or ``GET, POST on `api.acme.test` under `/v2/**` ``.
pub fn describe_rule(rule: &NetworkRule) -> String {
    let methods: Vec<&str> = rule.methods.iter().map(Text::as_str).collect();
    match (methods.is_empty(), rule.paths.is_empty()) {
        (true, _) => format!("`{}`", rule.host),
        (false, true) => format!("{} on `{}`", methods.join(", "), rule.host),
        (false, false) => {
            format!("{} on `{}` under {}", methods.join(", "), rule.host, quoted(&rule.paths))
        }
    }
}

/// What the sandbox can do, to follow "can".
pub fn describe_access(access: &Access) -> String {
    let subject = &access.subject;
    match access.kind {
        AccessKind::SshAgent(phase) => format!("sign anything with the user's SSH keys at {phase}"),
        AccessKind::SshSigning(phase) => {
            format!("make `{subject}` signatures with the user's SSH keys at {phase}")
        }
        AccessKind::SshLogin(phase) => {
            format!("log in to `{subject}` with the user's SSH keys at {phase}")
        }
        AccessKind::HostPort(_) => {
            format!("reach the host's loopback, past the network policy, on port {subject}")
        }
        AccessKind::OpenUrl => {
            "open any URL in the user's browser, past the network policy".to_owned()
        }
        AccessKind::Clipboard => format!("use the user's clipboard at any moment ({subject})"),
        AccessKind::Display => "draw windows on the user's desktop".to_owned(),
        AccessKind::HostMount => {
            format!("write a host folder, at `{subject}`, that other sandboxes share")
        }
        AccessKind::SkillsWrite => {
            format!("write the skills that later sandboxes load{}", place(subject))
        }
        AccessKind::SkillsRead => format!("read the host's shared skills{}", place(subject)),
        AccessKind::RegistryLogin => format!("pull and push with the user's login to `{subject}`"),
        AccessKind::KitRegistry => "use the host's store of kit images".to_owned(),
        AccessKind::Usb => format!("use the host's USB device `{subject}`"),
        AccessKind::GitIdentity => "read the user's git name and email".to_owned(),
        AccessKind::PrivateEngine => "run a Docker engine of its own".to_owned(),
        AccessKind::Port => format!("listen for the host on port {subject}"),
        AccessKind::Volume => format!("keep a private volume at `{subject}`"),
        AccessKind::Include => format!("do whatever the kit `{subject}` asks for"),
        AccessKind::OwnDefinition if subject.is_empty() => {
            "edit its own environment file, which names commands that run on the host".to_owned()
        }
        AccessKind::OwnDefinition => {
            format!("replace its own environment file by renaming the folder `{subject}`")
        }
        AccessKind::Unreviewed => {
            format!("have host commands run with no review, because of `{subject}`")
        }
        AccessKind::Setting => format!("do without a safeguard that `{subject}` turns off"),
        AccessKind::Other => format!("use {subject}"),
    }
}

/// Whether `wider` gives all that `access` does, and more.
pub(super) fn is_wider(wider: &Access, access: &Access) -> bool {
    match (wider.kind, access.kind) {
        (
            AccessKind::SshAgent(open),
            AccessKind::SshSigning(phase) | AccessKind::SshLogin(phase),
        ) => open == phase,
        (AccessKind::SshLogin(open), AccessKind::SshLogin(phase)) => {
            open == phase
                && access.subject.split_once('@').is_some_and(|(_, host)| host == wider.subject)
        }
        (AccessKind::SkillsWrite, AccessKind::SkillsRead) => wider.subject == access.subject,
        _ => false,
    }
}

fn describe_credential(credential: &Credential) -> String {
    let phases: Vec<&str> = credential.phases.iter().map(|phase| phase.as_str()).collect();
    let domains = if credential.domains.is_empty() {
        String::new()
    } else {
        format!(" on {}", quoted(&credential.domains))
    };
    let note =
        if credential.passthrough.is_some() { " (the real token enters the sandbox)" } else { "" };
    format!(
        "use the `{}` credential{domains} at {}{note}",
        credential.service,
        phases.join(" and ")
    )
}

fn quoted(texts: &[Text]) -> String {
    let distinct: BTreeSet<String> = texts.iter().map(|text| format!("`{text}`")).collect();
    Vec::from_iter(distinct).join(", ")
}

fn place(path: &str) -> String {
    if path.is_empty() { String::new() } else { format!(", at `{path}`") }
}
