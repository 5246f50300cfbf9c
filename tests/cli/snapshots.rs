//! The exact text of every report format, and of fixes.
//!
//! `INSTA_UPDATE=always cargo test` rewrites the files under `snapshots/`.

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::{Project, Run};

/// A sandbox with a grant that comes through `.env`, a secret, and a service with a grant.
const COMPOSE: &str = "\
services:
  sandbox:
    image: example/coder@sha256:0000000000000000000000000000000000000000000000000000000000000000
    runtime: runsc
    user: '1000'
    read_only: true
    security_opt: [no-new-privileges:true]
    network_mode: none
    mem_limit: 1g
    cpus: 1
    pids_limit: 64
    environment:
      DEPLOY_TOKEN: k7Qw93zPxT41mv
    volumes:
      - ${ENGINE}:/var/run/docker.sock
      - ./work:/work
  db:
    image: postgres
    privileged: true
";
const DOTENV: &str = "ENGINE=/var/run/docker.sock\n";
const CONFIG: &str = r#"
[[mount]]
id = "checkout"
workload = "sandbox"
host = "./work"
access = "read_write"
purpose = "the agent edits this checkout"
"#;

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: sandbox
spec:
  hostPID: true # for the profiler
  containers:
    - name: sandbox
      image: example/coder
      volumeMounts:
        - {name: engine, mountPath: /run/docker.sock}
        - {name: cache, mountPath: /cache}
  volumes:
    - name: engine
      hostPath:
        path: /var/run/docker.sock
    - name: cache
      emptyDir: {}
";
const SCRIPT: &str = "\
#!/bin/sh
docker run --name sandbox \\
  --privileged \\
  --cap-add SYS_ADMIN --rm example/coder
";
const DEV_CONTAINER: &str = r#"{
  // The agent's editor
  "image": "example/claude-code",
  "runArgs": ["--init", "--pid", "host"]
}
"#;

fn project() -> Project {
    Project::new(&[("compose.yaml", COMPOSE), (".env", DOTENV), ("cagelint.toml", CONFIG)])
}

/// A report's text. HTML loses its style, and SARIF its rules and version, which change alone.
fn report(run: Run, format: &str) -> String {
    if format == "html" {
        let (start, rest) = run.stdout.split_once("<style>").unwrap();
        return format!("{start}[style]{}", rest.split_once("</style>").unwrap().1);
    }
    if format != "sarif" {
        return run.stdout + &run.stderr;
    }

    let mut log = run.json();
    let sarif_run = &mut log["runs"][0];
    sarif_run["tool"]["driver"]["rules"] = Value::from("[rules]");
    sarif_run["tool"]["driver"]["semanticVersion"] = Value::from("[version]");
    for result in sarif_run["results"].as_array_mut().unwrap() {
        result["ruleIndex"] = Value::from("[index]");
    }
    serde_json::to_string_pretty(&log).unwrap() + "\n" + &run.stderr
}

#[test]
fn scan() {
    let project = project();
    for format in ["human", "json", "sarif", "github", "gitlab", "markdown", "concise", "html"] {
        let run = project.run(&["scan", "--format", format]);
        assert_eq!(run.code, 1);
        assert_snapshot!(format!("scan_{format}"), report(run, format));
    }
}

#[test]
fn inventory() {
    let project = project();
    for format in ["human", "json", "markdown", "mermaid"] {
        let run = project.run(&["inventory", "--format", format]);
        assert_eq!(run.code, 0);
        assert_snapshot!(format!("inventory_{format}"), report(run, format));
    }
}

#[test]
fn diff() {
    let old = COMPOSE.replace("- ${ENGINE}:/var/run/docker.sock", "- ./logs:/logs:ro");
    let project = Project::new(&[
        ("old/compose.yaml", &old),
        ("new/compose.yaml", &COMPOSE.replace("    privileged: true\n", "")),
        ("new/.env", DOTENV),
        ("new/cagelint.toml", CONFIG),
    ]);
    for format in ["human", "json", "sarif", "markdown"] {
        let run = project.run(&["diff", "old", "new", "--format", format]);
        assert_eq!(run.code, 1);
        assert_snapshot!(format!("diff_{format}"), report(run, format));
    }
}

#[test]
fn fixes() {
    let files = [
        ("compose", "compose.yaml", COMPOSE),
        ("pod", "pod.yaml", POD),
        ("script", "start.sh", SCRIPT),
        ("dev_container", ".devcontainer/devcontainer.json", DEV_CONTAINER),
    ];
    for (name, path, text) in files {
        let project = Project::new(&[(path, text), (".env", DOTENV)]);
        let dry_run = project.run(&["scan", "--fix", "--unsafe-fixes", "--dry-run"]);
        assert_snapshot!(format!("fix_{name}"), dry_run.stdout + &dry_run.stderr);
    }
}
