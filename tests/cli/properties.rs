//! What must hold whatever the input.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Value, json};

use crate::support::{Project, seeded};

#[derive(Clone, Debug)]
struct Container {
    privileged: bool,
    read_only: bool,
    /// As Compose, the CLI and a pod spell each.
    namespaces: Vec<[&'static str; 3]>,
    capabilities: Vec<&'static str>,
    mounts: Vec<(&'static str, bool)>,
    variables: Vec<&'static str>,
}

fn container() -> impl Strategy<Value = Container> {
    let namespaces = vec![
        ["pid", "--pid", "hostPID"],
        ["ipc", "--ipc", "hostIPC"],
        ["network_mode", "--network", "hostNetwork"],
    ];
    let places = vec![
        "/",
        "/etc",
        "/srv/data",
        "/var/run/docker.sock",
        "/home/me/.ssh",
        "/etc/localtime",
        "/run/../proc/",
    ];
    (
        any::<(bool, bool)>(),
        subsequence(namespaces, 0..=3),
        subsequence(vec!["SYS_ADMIN", "NET_ADMIN", "CHOWN"], 0..=3),
        subsequence(places, 0..=4),
        any::<[bool; 4]>(),
        subsequence(vec!["DB_PASSWORD", "OPENAI_API_KEY", "LOG_LEVEL"], 0..=3),
    )
        .prop_map(
            |((privileged, read_only), namespaces, capabilities, places, modes, variables)| {
                Container {
                    privileged,
                    read_only,
                    namespaces,
                    capabilities,
                    mounts: places.into_iter().zip(modes).collect(),
                    variables,
                }
            },
        )
}

impl Container {
    fn binds(&self) -> Vec<String> {
        let bind = |(index, (place, read_only)): (usize, &(&str, bool))| {
            format!("{place}:/m{index}{}", if *read_only { ":ro" } else { "" })
        };
        self.mounts.iter().enumerate().map(bind).collect()
    }

    fn assignments(&self, secret: &str) -> Vec<String> {
        self.variables.iter().map(|name| format!("{name}={}", value_of(name, secret))).collect()
    }

    fn compose(&self, secret: &str) -> String {
        let mut service = json!({
            "image": "a", "privileged": self.privileged, "read_only": self.read_only, "cap_add": self.capabilities,
            "volumes": self.binds(), "environment": self.assignments(secret),
        });
        self.namespaces.iter().for_each(|names| service[names[0]] = json!("host"));
        json!({"services": {"sandbox": service}}).to_string()
    }

    fn script(&self, secret: &str) -> String {
        let mut words =
            vec![format!("--privileged={} --read-only={}", self.privileged, self.read_only)];
        words.extend(self.namespaces.iter().map(|names| format!("{} host", names[1])));
        words.extend(self.capabilities.iter().map(|name| format!("--cap-add={name}")));
        words.extend(self.binds().iter().map(|bind| format!("-v {bind}")));
        words.extend(
            self.assignments("$VALUE").iter().map(|assignment| format!("-e \"{assignment}\"")),
        );
        let value =
            if self.variables.iter().any(|name| *name != "LOG_LEVEL") { secret } else { "unused" };
        format!("#!/bin/sh\nVALUE='{value}'; docker run --name sandbox {} a\n", words.join(" "))
    }

    fn pod(&self, secret: &str) -> String {
        let numbered =
            || self.mounts.iter().enumerate().map(|(index, mount)| (format!("m{index}"), mount));
        let mounts: Vec<Value> = numbered()
            .map(|(name, mount)| json!({"name": name, "mountPath": format!("/{name}"), "readOnly": mount.1}))
            .collect();
        let volumes: Vec<Value> = numbered()
            .map(|(name, mount)| json!({"name": name, "hostPath": {"path": mount.0}}))
            .collect();
        let env: Vec<Value> = self
            .variables
            .iter()
            .map(|name| json!({"name": name, "value": value_of(name, secret)}))
            .collect();
        let context = json!({"privileged": self.privileged, "readOnlyRootFilesystem": self.read_only, "capabilities": {"add": self.capabilities}});
        let container = json!({"name": "sandbox", "image": "a", "securityContext": context, "volumeMounts": mounts, "env": env});
        let mut spec = json!({"containers": [container], "volumes": volumes});
        self.namespaces.iter().for_each(|names| spec[names[2]] = json!(true));
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec})
            .to_string()
    }

    fn project(&self, secret: &str) -> Project {
        Project::new(&[
            ("compose.yaml", &self.compose(secret)),
            ("run.sh", &self.script(secret)),
            ("pod.yaml", &self.pod(secret)),
        ])
    }
}

fn value_of<'a>(name: &str, secret: &'a str) -> &'a str {
    if name == "LOG_LEVEL" { "debug" } else { secret }
}

/// Every file under `fixtures/`, by its path there.
fn fixtures() -> Vec<(String, String)> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let walk =
        ignore::WalkBuilder::new(&root).standard_filters(false).sort_by_file_path(Ord::cmp).build();
    let read = |entry: ignore::DirEntry| {
        Some((
            entry.path().strip_prefix(&root).ok()?.to_str()?.to_owned(),
            std::fs::read_to_string(entry.path()).ok()?,
        ))
    };
    walk.flatten().filter_map(read).filter(|(path, _)| !path.ends_with("cagelint.toml")).collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn one_container_gives_the_same_grants_in_every_syntax(container in container()) {
        let findings = container.project("walnut-5531").scan(&[]);
        let grants = |path: &str| -> BTreeSet<String> {
            let here = findings.0.iter().filter(|finding| finding["path"] == path);
            // Only a pod has a token, and only the others a process limit.
            let common = here.filter(|finding| finding["rule"] != "service-account-token" && finding["rule"] != "missing-limits");
            common.map(|finding| format!("{} {} {}", finding["rule"], finding["severity"], finding["message"])).collect()
        };
        prop_assert!(!grants("compose.yaml").is_empty());
        prop_assert_eq!(grants("compose.yaml"), grants("run.sh"));
        prop_assert_eq!(grants("compose.yaml"), grants("pod.yaml"));
    }

    #[test]
    fn no_planted_secret_is_printed(container in container(), secret in "zq[a-z]{4}[ ,:#=}é]?zq[a-z0-9]{0,9}") {
        let project = container.project(&secret);
        let scans = ["human", "json", "sarif", "github", "gitlab", "markdown"].map(|format| vec!["scan", "--verbose", "--format", format]);
        let inventories = ["human", "json", "markdown", "mermaid"].map(|format| vec!["inventory", "--format", format]);
        let fix = vec!["scan", "--fix", "--unsafe-fixes", "--dry-run"];
        for arguments in scans.iter().chain(&inventories).chain([&fix]) {
            let run = project.run(arguments);
            prop_assert!(run.code < 2, "{}", run.stderr);
            prop_assert!(!(run.stdout.clone() + &run.stderr).contains("zq"), "{arguments:?}: {}", run.stdout);
        }
    }

    #[test]
    fn every_span_lies_inside_its_file_however_the_files_are_damaged(
        damage in proptest::collection::vec((any::<Index>(), 0..12_usize, select(&["", "é🙂", "\r\n", "\"", "${", "{{", "\\", "\t", ": ", ")"][..])), 16),
    ) {
        let mut files = fixtures();
        for ((_, text), (place, length, insert)) in files.iter_mut().zip(damage.iter().cycle()) {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), insert);
        }
        let project = Project::new(&[]);
        files.iter().for_each(|(path, text)| project.write(path, text));
        let findings = project.scan(&["--strict"]);
        prop_assert!(!findings.0.is_empty());
        for finding in &findings.0 {
            prop_assert!(!finding["message"].to_string().contains("fault of cagelint"), "{finding}");
            let related = finding["related"].as_array().unwrap().iter().map(|place| (place, "line", "column"));
            for (place, line, column) in [(finding, "line", "column"), (finding, "end_line", "end_column")].into_iter().chain(related) {
                let text = project.read(place["path"].as_str().unwrap()).replace("\r\n", "\n");
                let number = |field: &str| usize::try_from(place[field].as_u64().unwrap()).unwrap();
                let length = text.split(['\n', '\r']).nth(number(line) - 1).map(|line| line.chars().count());
                prop_assert!(length.is_some_and(|length| (1..=length + 1).contains(&number(column))), "{place}");
            }
        }
    }
}
