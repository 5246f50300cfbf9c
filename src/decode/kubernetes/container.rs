//! A Kubernetes container's own settings, and their precedence over the pod's.

use crate::decode::engine::{Key, Settings, is_root};
use crate::model::{Confinement, EnvValue, Grant, Hidden, Port, Protection, Text, Workload};
use crate::syntax::{Entry, Node, truth};

/// A path into a security context, and the values there that turn a confinement off.
const CONFINEMENTS: [(Confinement, &[&str], &[&str]); 4] = [
    (Confinement::Seccomp, &["seccompProfile", "type"], &["Unconfined"]),
    (Confinement::AppArmor, &["appArmorProfile", "type"], &["Unconfined"]),
    (Confinement::SeLinux, &["seLinuxOptions", "type"], &["spc_t", "unconfined_t"]),
    (Confinement::MaskedPaths, &["procMount"], &["Unmasked"]),
];

pub fn apply(workload: &mut Workload, container: &Node, spec: &Node) {
    let mut settings = Settings { workload, folder: "" };
    for image in container.each("image").filter_map(Entry::text) {
        settings.apply(Key::Image, &image);
    }
    let keyed: [(Key, &[&str]); 6] = [
        (Key::Command, &["command"]),
        (Key::Command, &["args"]),
        (Key::CapAdd, &["securityContext", "capabilities", "add"]),
        (Key::CapDrop, &["securityContext", "capabilities", "drop"]),
        (Key::Memory, &["resources", "limits", "memory"]),
        (Key::Cpu, &["resources", "limits", "cpu"]),
    ];
    for (key, keys) in keyed {
        let own = entries_at(container, keys);
        let inherits = own.is_empty() && keys[0] == "resources";
        for entry in if inherits { entries_at(spec, keys) } else { own } {
            settings.apply_node(key, &entry.value);
        }
    }
    environment(&mut settings, container);
    security_context(workload, container, spec);
    for port in container.items_at("ports") {
        let Some(entry) = port.each("hostPort").find(|entry| entry.value.as_str() != Some("0"))
        else {
            continue;
        };
        let beyond_loopback =
            !port.str_at("hostIP").is_some_and(|address| address.starts_with("127."));
        let written = entry.value.as_str().unwrap_or_default().to_owned();
        workload.grant(Grant::Port(Port { written, beyond_loopback, origin: entry.origin() }));
    }
    let contexts = container.each("securityContext").map(|entry| &entry.value);
    for map in contexts.chain([container]) {
        let spreads =
            map.entries().iter().map(|entry| &entry.key).filter(|key| key.is_wholly_unknown());
        map.unknown()
            .into_iter()
            .chain(spreads)
            .for_each(|unknown| workload.add_gap(Hidden::Options, unknown));
    }
}

/// Every alternative at the end of a path of keys.
pub fn entries_at<'a>(node: &'a Node, keys: &[&str]) -> Vec<&'a Entry> {
    match keys {
        [] => Vec::new(),
        [last] => node.each(last).collect(),
        [first, rest @ ..] => {
            node.each(first).flat_map(|entry| entries_at(&entry.value, rest)).collect()
        }
    }
}

fn security_context(workload: &mut Workload, container: &Node, spec: &Node) {
    let in_context = |node, keys: &[&str]| entries_at(node, &[&["securityContext"], keys].concat());
    let own = |keys: &[&str]| in_context(container, keys);
    let inherited = |keys: &[&str]| {
        Some(own(keys)).filter(|own| !own.is_empty()).unwrap_or_else(|| in_context(spec, keys))
    };
    for value in own(&["privileged"]).into_iter().filter_map(Entry::text) {
        workload.set_privileged(truth(&value), value.origin);
    }
    let is_true = |entry: &&Entry| entry.value.as_bool() == Some(true);
    if let Some(entry) = inherited(&["windowsOptions", "hostProcess"]).into_iter().find(is_true) {
        workload.set_privileged(Some(true), entry.origin());
    }

    let protections = &mut workload.protections;
    let mut assign = |protection, entries: Vec<&Entry>, is_on: fn(&Text) -> Option<bool>| {
        for value in entries.into_iter().filter_map(Entry::text) {
            protections.assign(protection, is_on(&value), value.origin);
        }
    };
    assign(Protection::ReadOnlyRoot, own(&["readOnlyRootFilesystem"]), truth);
    assign(Protection::NoNewPrivileges, own(&["allowPrivilegeEscalation"]), |allows| {
        Some(!truth(allows)?)
    });
    assign(Protection::NonRoot, inherited(&["runAsUser"]), |user| Some(!is_root(user)?));
    if let Some(entry) = inherited(&["runAsNonRoot"]).into_iter().find(is_true)
        && protections.get(Protection::NonRoot).value().is_none()
    {
        protections.turn_on(Protection::NonRoot, entry.origin());
    }

    for (confinement, keys, off) in CONFINEMENTS {
        let turned_off = inherited(keys)
            .into_iter()
            .filter(|entry| entry.value.as_str().is_some_and(|value| off.contains(&value)));
        workload
            .grants
            .extend(turned_off.map(|entry| Grant::Unconfined(confinement, entry.origin())));
    }
}

fn environment(settings: &mut Settings, container: &Node) {
    for entry in container.each("env") {
        if entry.value.is_map() {
            settings.apply_node(Key::Env, &entry.value);
        }
        entry
            .value
            .texts()
            .filter(|text| !text.is_known())
            .for_each(|text| settings.workload.add_gap(Hidden::Environment, text));
    }
    for variable in container.items_at("env") {
        let is_secret = !entries_at(variable, &["valueFrom", "secretKeyRef"]).is_empty();
        for name in variable.each("name").filter_map(Entry::text) {
            let mut origin = name.origin.clone();
            origin.inherit(variable.origin());
            if is_secret {
                settings.variable(name.as_str(), EnvValue::Secret, origin);
            } else if variable.at(&["valueFrom", "configMapKeyRef"]).is_some() {
                settings.variable(name.as_str(), EnvValue::PassedThrough, origin);
            } else {
                for value in variable.each("value").filter_map(Entry::text) {
                    // A chart's values or a patch may give the value, and are then what there is to
                    // change.
                    let origin = if value.origin.span.file == origin.span.file {
                        origin.clone().via(&value.origin, "its value is set here")
                    } else {
                        value.origin.clone().via(&origin, "passed into the environment here")
                    };
                    settings.variable(name.as_str(), EnvValue::Text(value), origin);
                }
            }
        }
    }
    for source in container.items_at("envFrom") {
        for reference in source.each("secretRef") {
            let name = reference.value.str_at("name").unwrap_or_default();
            let mut origin = reference.key.origin.clone();
            origin.inherit(source.origin());
            settings.variable(&format!("Secret {name}"), EnvValue::Bundle, origin);
        }
    }
}
