//! One model of a grant: every command sees the same, whatever the order of a launch's readings.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::subsequence;
use serde_json::Value;

use crate::support::{Project, check, seeded};

/// Flags of `docker run`, the rule that reports them, and their class and subject in the inventory.
/// None includes another, so `diff` must name each.
type Case = (&'static str, &'static str, &'static str, &'static str);

const GRANTS: [Case; 17] = [
    ("-v /var/run/docker.sock:/s", "docker-socket", "engine_socket", "/var/run/docker.sock"),
    ("-v /srv/out:/out", "host-path", "writable_mount", "/srv/out"),
    ("-v /srv/in:/in:ro", "host-path", "read_only_mount", "/srv/in"),
    ("-e DOCKER_HOST=tcp://builder:2375", "engine-api", "engine_api", "builder"),
    ("--pid host", "host-namespace", "namespace", "pid"),
    ("--ipc host", "host-namespace", "namespace", "ipc"),
    ("--cap-add SYS_ADMIN", "dangerous-capability", "capability", "SYS_ADMIN"),
    ("--cap-add BPF", "dangerous-capability", "capability", "BPF"),
    ("--security-opt seccomp=unconfined", "unconfined", "unconfined", "seccomp"),
    ("--device /dev/kvm", "host-device", "device", "/dev/kvm"),
    ("--group-add docker", "docker-client", "engine_group", "docker"),
    ("-p 8000:8000", "exposed-sandbox", "port", "8000:8000"),
    ("-e DEPLOY_TOKEN", "secret-env", "credential", "DEPLOY_TOKEN"),
    ("--tmpfs /t:exec", "exec-tmpfs", "executable_scratch", "/t"),
    ("--user root", "root-user", "root", ""),
    ("--cap-add $MORE", "unresolved", "unknown", "$MORE"),
    (
        "--entrypoint dockerd\\ --host=tcp://0.0.0.0:2375",
        "engine-api",
        "engine_listener",
        "tcp://0.0.0.0:2375",
    ),
];

/// What the callers of one launch choose from.
const OPTIONS: [&str; 16] = [
    "--privileged",
    "--read-only",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--network=none",
    "--user=1000",
    "--user=root",
    "--memory=1g",
    "--runtime=runsc",
    "--cap-add=SYS_ADMIN",
    "--group-add=docker",
    "--tmpfs=/t:exec",
    "--publish=80:80",
    "--volume=/srv:/srv",
    "--volume=/opt:/opt:ro",
    "--env=DOCKER_HOST=tcp://builder:2375",
];

fn script(grants: &[Case]) -> String {
    let lines: String = grants.iter().map(|(flags, ..)| format!("  {flags} \\\n")).collect();
    format!("#!/bin/sh\ndocker run --name sandbox \\\n{lines}  example/box\n")
}

fn field(record: &Value, name: &str) -> String {
    record[name].as_str().unwrap_or_default().to_owned()
}

/// The findings, grants and protections of a file's launches, without their places.
fn authority(file: &str, text: &str) -> BTreeSet<[String; 2]> {
    let project = Project::new(&[(file, text)]);
    let mut held = BTreeSet::new();
    for finding in project.scan(&[]).0 {
        held.insert([
            field(&finding, "rule") + &field(&finding, "severity"),
            field(&finding, "subject"),
        ]);
    }

    let workloads = project.inventory(&[]);
    assert_eq!(workloads.len(), 1, "{text}");
    for grant in workloads[0]["grants"].as_array().unwrap() {
        held.insert([field(grant, "kind"), field(grant, "subject")]);
    }
    for protection in workloads[0]["protections"].as_array().unwrap() {
        held.insert([field(protection, "name"), String::new()]);
    }
    held
}

fn python(callers: &[(usize, Vec<&str>)]) -> String {
    let caller = |(number, flags): &(usize, Vec<&str>)| {
        format!("def caller_{number}():\n    _start({flags:?})\n\n")
    };
    format!(
        "import subprocess\n\ndef _start(extra):\n    subprocess.run([\"docker\", \"run\", \"--name\", \"sandbox\", *extra, \"example/box\"])\n\n{}",
        callers.iter().map(caller).collect::<String>()
    )
}

fn shell(callers: &[(usize, Vec<&str>)]) -> String {
    let calls: String =
        callers.iter().map(|(_, flags)| format!("start {}\n", flags.join(" "))).collect();
    format!("#!/bin/sh\nstart() {{\n  docker run --name sandbox \"$@\" example/box\n}}\n{calls}")
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn scan_diff_and_inventory_agree_on_every_grant(
        grants in subsequence(&GRANTS[..], 1..=GRANTS.len()).prop_shuffle(),
    ) {
        let project = Project::new(&[("old/run.sh", &script(&[])), ("new/run.sh", &script(&grants))]);
        let first_line = 3;
        let lines: BTreeSet<u64> = (first_line..).take(grants.len()).collect();

        let findings = project.scan(&["new"]).0;
        for ((_, rule, ..), line) in grants.iter().zip(&lines) {
            let is_here = |finding: &Value| finding["rule"] == *rule && finding["line"] == *line;
            prop_assert!(findings.iter().any(is_here), "scan has no {rule} on line {line}");
        }

        let diff = project.run(&["diff", "old", "new", "--format", "json"]).json();
        let changed = diff["changes"].as_array().unwrap().iter();
        let widened = changed.filter(|change| change["direction"] == "widens");
        prop_assert_eq!(widened.filter_map(|change| change["line"].as_u64()).collect::<BTreeSet<_>>(), lines);

        let inventory = project.inventory(&["new"]);
        let listed = inventory[0]["grants"].as_array().unwrap().iter();
        let listed: BTreeSet<_> = listed.map(|grant| (field(grant, "kind"), field(grant, "subject"))).collect();
        let expected = grants.iter().map(|(.., kind, subject)| (kind.to_string(), subject.to_string()));
        prop_assert_eq!(listed, expected.collect());
    }

    #[test]
    fn merging_does_not_depend_on_order(
        (callers, shuffled) in proptest::collection::vec(subsequence(&OPTIONS[..], 1..10), 2..5)
            .prop_flat_map(|flags| {
                let callers: Vec<_> = flags.into_iter().enumerate().collect();
                (Just(callers.clone()), Just(callers).prop_shuffle())
            }),
    ) {
        let in_python = authority("box.py", &python(&callers));
        prop_assert_eq!(&in_python, &authority("box.py", &python(&shuffled)));
        prop_assert_eq!(&in_python, &authority("box.sh", &shell(&shuffled)));
    }
}

#[test]
fn a_later_caller_does_not_unset_an_earlier_ones_variable() {
    check(&[(
        "box.sh",
        r#"
#!/bin/sh
start() {
  docker run --name sandbox "$@" example/box
}
start -e DOCKER_HOST=tcp://builder:2375 #~ engine-api
start -e DOCKER_HOST=
"#,
    )]);
}

#[test]
fn two_unknown_sources_for_one_target_are_two_mounts() {
    check(&[(
        "box.py",
        r#"
import subprocess

def start(cache, checkout, is_live):
    flags = []
    if is_live:
        flags += ["-v", f"{checkout}:/src"] #> host-path
    else:
        flags += ["-v", f"{cache}/copy:/src"] #> host-path
    subprocess.run(["docker", "run", *flags, "example/box"])
"#,
    )]);
}
