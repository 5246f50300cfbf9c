//! The server reads again only what an edit can affect, and must still agree with `scan`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::client::Editor;
use crate::support::{Project, seeded};

/// Files that depend on each other, each with the versions that it may take.
const FILES: [(&str, &[&str]); 12] = [
    (
        "compose.yaml",
        &[
            "services:\n  app:\n    build: .\n    volumes: ['${SHARE}:/s']\n",
            "services:\n  app:\n    extends: {file: parts/base.yaml, service: base}\n",
            "services: [",
        ],
    ),
    (".env", &["SHARE=./work\n", "SHARE=/var/run/docker.sock\n"]),
    ("Dockerfile", &["FROM debian\n", "FROM node\nRUN npm i -g @anthropic-ai/claude-code\n"]),
    ("parts/base.yaml", &["services: {base: {image: a, pid: host}}\n", "services: {base: {}}\n"]),
    ("run.sh", &[". ./lib.sh\ndocker run $FLAGS a\n", "docker run a\n"]),
    (
        "lib.sh",
        &[
            "FLAGS=--rm\n",
            "FLAGS=--privileged\n",
            "FLAGS=--privileged # cagelint: ignore[privileged] x\n",
        ],
    ),
    (
        "app/start.py",
        &[
            "import docker\nfrom app.shares import SHARES\ndocker.from_env().containers.run('a', volumes=SHARES)\n",
        ],
    ),
    ("app/shares.py", &["", "SHARES = ['/etc:/host']\n", "SHARES = []\n"]),
    ("k8s/kustomization.yaml", &["resources: [pod.yaml]\nnamePrefix: dev-\n", "resources: []\n"]),
    (
        "k8s/pod.yaml",
        &[
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers: [{name: a, image: a}]\n",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  hostPID: true\n  containers: [{name: a}]\n",
        ],
    ),
    ("chart/values.yaml", &["network: false\n", "network: true\n"]),
    (
        "cagelint.toml",
        &["", "exclude = ['k8s']\n", "[[accept]]\nrule = 'privileged'\nreason = 'x'\n"],
    ),
];
const CHART: [(&str, &str); 2] = [
    ("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 0.1.0}"),
    (
        "chart/templates/pod.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  hostNetwork: {{ .Values.network }}\n  containers: [{name: a}]\n",
    ),
];

fn project() -> Project {
    let project = Project::new(&CHART);
    for (path, versions) in FILES {
        project.write(path, versions[0]);
    }
    project
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn after_any_edits_the_diagnostics_are_the_findings_of_a_scan(
        edits in prop::collection::vec((0..FILES.len(), 0..6_usize), 12),
    ) {
        // The editor's project stays as it was on disk, and the other one is saved and scanned.
        let (unsaved, saved) = (project(), project());
        let mut editor = Editor::start(&unsaved, &[]);
        for (path, versions) in FILES {
            editor.open(path, versions[0]);
        }

        for (file, version) in edits {
            let (path, versions) = FILES[file];
            editor.edit(path, versions[version % versions.len()]);
            saved.write(path, versions[version % versions.len()]);

            let findings = saved.scan(&[]).0;
            for (path, _) in FILES {
                let here = findings.iter().filter(|finding| finding["path"] == path);
                let expected: Vec<Value> =
                    here.map(|it| json!([it["fingerprint"], it["severity"], it["line"]])).collect();
                let shown = editor.diagnostics(path).into_iter().map(|it| {
                    let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
                    json!([it["data"]["fingerprint"], it["data"]["severity"], line])
                });
                prop_assert_eq!(shown.collect::<Vec<_>>(), expected, "in {}", path);
            }
        }
    }
}

#[test]
fn changes_on_disk_are_seen_at_the_next_save_or_file_event() {
    let compose = "services:\n  app:\n    image: a\n    volumes: ['${SHARE:-./work}:/s']\n";
    let project = Project::new(&[("compose.yaml", compose)]);
    // The server trusts a file's time only once that lies in the past.
    let write_env = |text: &str, hours_ago: u64| {
        project.write(".env", text);
        let time = SystemTime::now() - Duration::from_secs(3600 * hours_ago);
        File::open(project.path().join(".env")).unwrap().set_modified(time).unwrap();
    };
    let mut editor = Editor::start(&project, &[]);
    editor.open("compose.yaml", compose);
    assert!(!editor.reports("compose.yaml", "docker-socket"));

    write_env("SHARE=/var/run/docker.sock", 2);
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert!(editor.reports("compose.yaml", "docker-socket"), "a new file");

    write_env("SHARE=/var/lib/shared.data", 1);
    editor.signal("didSave", "compose.yaml");
    assert!(!editor.reports("compose.yaml", "docker-socket"), "a changed file of the same size");

    editor.open(".env", "SHARE=/var/run/docker.sock");
    assert!(editor.reports("compose.yaml", "docker-socket"), "unsaved text");
    editor.signal("didClose", ".env");
    assert!(!editor.reports("compose.yaml", "docker-socket"), "text that was thrown away");
}
