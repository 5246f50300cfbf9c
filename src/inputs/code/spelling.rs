//! What the names of client libraries mean in the trees that the shared decoders read.

use crate::eval::code::Spelling;
use crate::knowledge::secrets::is_credential_name;
use crate::knowledge::sightings::has_word;

/// Options of the Engine API and of the SDKs that mirror it.
pub struct EngineOptions;

/// Kubernetes objects, which the decoders read as a manifest spells them.
pub struct Manifest;

const ENGINE_KEYS: [(&str, &str); 5] = [
    ("ContainerRequest", "config"),
    ("kind", "type"),
    ("networks", "network"),
    ("Networks", "network"),
    ("typ", "type"),
];
const ENGINE_CONSTANTS: [(&str, &str); 11] = [
    ("HOST", "host"),
    ("TypeBind", "bind"),
    ("TypeVolume", "volume"),
    ("TypeTmpfs", "tmpfs"),
    ("BIND", "bind"),
    ("VOLUME", "volume"),
    ("TMPFS", "tmpfs"),
    ("NetworkHost", "host"),
    ("NetworkNone", "none"),
    ("IPCModeHost", "host"),
    ("CgroupnsModeHost", "host"),
];
const BUILT_RECORDS: [(&str, &[&str]); 5] = [
    ("DriverConfig", &["name", "options"]),
    ("Mount", &["target", "source", "type", "read_only"]),
    ("create_host_config", &[]),
    ("bind_mount", &["source", "target"]),
    ("BindMount", &["source", "target"]),
];
const MANIFEST_KEYS: [(&str, &str); 7] = [
    ("hostPid", "hostPID"),
    ("hostIpc", "hostIPC"),
    ("hostIp", "hostIP"),
    ("sELinuxOptions", "seLinuxOptions"),
    ("objectMeta", "metadata"),
    ("volumeSource", EMBEDDED),
    ("localObjectReference", EMBEDDED),
];
const MANIFEST_CONSTANTS: [(&str, &str); 6] = [
    ("ResourceMemory", "memory"),
    ("ResourceCPU", "cpu"),
    ("SeccompProfileTypeUnconfined", "Unconfined"),
    ("AppArmorProfileTypeUnconfined", "Unconfined"),
    ("UnmaskedProcMount", "Unmasked"),
    ("SeccompProfileTypeRuntimeDefault", "RuntimeDefault"),
];
/// The key of a struct whose fields a manifest writes in its parent.
pub const EMBEDDED: &str = "embedded";
/// Parts of the names of options that grant nothing, so that no file is read for their sake.
const INCIDENTAL: [&str; 16] = [
    "name",
    "label",
    "annotation",
    "command",
    "cmd",
    "args",
    "entrypoint",
    "port",
    "probe",
    "dir",
    "resources",
    "timeout",
    "health",
    "toleration",
    "selector",
    "target",
];

const ADDRESS_WORDS: [&str; 8] =
    ["url", "uri", "dsn", "host", "proxy", "connection", "auth", "headers"];

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}

fn is_incidental(key: &str) -> bool {
    let plain = key.to_ascii_lowercase();
    !key.contains('/')
        && INCIDENTAL.iter().any(|part| plain.starts_with(part) || plain.ends_with(part))
}

/// The name of a variable that holds neither a credential nor an address, which may hide one.
fn is_plain_variable(key: &str) -> bool {
    let is_constant = key.contains('_') && !key.contains(|c: char| c.is_lowercase() || c == '/');
    is_constant && !is_credential_name(key) && !has_word(key, &ADDRESS_WORDS)
}

impl Spelling for EngineOptions {
    fn key(&self, _: &str, key: &str) -> String {
        look_up(&ENGINE_KEYS, key).unwrap_or(key).to_owned()
    }

    fn parameters(&self, name: &str) -> Option<&'static [&'static str]> {
        look_up(&BUILT_RECORDS, name)
    }

    fn constant(&self, name: &str) -> Option<&'static str> {
        look_up(&ENGINE_CONSTANTS, name)
    }

    fn matters(&self, key: &str) -> bool {
        key == "container_name" || !(is_incidental(key) || is_plain_variable(key))
    }

    fn is_switch(&self, key: &str) -> bool {
        key.eq_ignore_ascii_case("privileged")
    }
}

impl Spelling for Manifest {
    fn key(&self, parent: &str, key: &str) -> String {
        if matches!(parent, "labels" | "annotations") {
            return key.to_owned();
        }
        let mut camel = String::new();
        for word in key.split('_') {
            let mut letters = word.chars();
            let first = letters.next().map(|first| {
                if camel.is_empty() {
                    first.to_ascii_lowercase()
                } else {
                    first.to_ascii_uppercase()
                }
            });
            camel.extend(first.into_iter().chain(letters));
        }
        look_up(&MANIFEST_KEYS, &camel).map_or(camel, str::to_owned)
    }

    fn parameters(&self, _: &str) -> Option<&'static [&'static str]> {
        None
    }

    fn constant(&self, name: &str) -> Option<&'static str> {
        look_up(&MANIFEST_CONSTANTS, name)
    }

    /// Names tie mounts to volumes, and say which variables are credentials.
    fn matters(&self, key: &str) -> bool {
        key == "name" || (!is_incidental(key) && !matches!(key, "metadata" | "value" | "valueFrom"))
    }

    fn is_switch(&self, key: &str) -> bool {
        key == "privileged"
    }
}
