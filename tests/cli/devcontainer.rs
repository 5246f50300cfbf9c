//! Dev containers, with the files that they name.

use std::path::Path;

use crate::support::{Project, check, run_in};

const CONFIG: &str = ".devcontainer/devcontainer.json";

#[test]
fn the_fixture_is_one_workload() {
    let arguments = ["scan", "--format", "json", "fixtures/devcontainer"];
    let findings = run_in(Path::new(env!("CARGO_MANIFEST_DIR")), &arguments, b"").findings();
    for spec in ["docker-socket:critical", "host-path:critical", "secret-env:high"] {
        findings.one(spec);
    }
    assert!(findings.0.iter().all(|finding| finding["workload"] == "workbench"));
}

#[test]
fn every_key_that_grants_is_read() {
    let config = r#"
{
  "image": "a",
  "privileged": true, #> privileged
  "capAdd": ["SYS_ADMIN", "CHOWN"], #> dangerous-capability
  "securityOpt": ["seccomp=unconfined"], #> unconfined
  "mounts": [
    {"type": "bind", "source": "/var/run/docker.sock", "target": "/s"}, #> docker-socket
    "source=${localEnv:HOME}${localEnv:USERPROFILE}/.ssh,target=/k,type=bind", #> host-path:high
    "source=${localWorkspaceFolderBasename}-modules,target=/m,type=volume",
    "source=${localWorkspaceFolder}/cache,target=/c,type=bind",
  ],
  "runArgs": ["--init", "--pid", "host", #> host-namespace
    "--env-file", ".devcontainer/keys.env"],
  "containerEnv": {"NPM_TOKEN": "${localEnv:NPM_TOKEN:}"}, #> secret-env
  "remoteEnv": {"GH_TOKEN": null, "PATH": "${containerEnv:PATH}:/opt"},
  "containerUser": "node",
  "remoteUser": "root", #> root-user
}"#;
    check(&[(CONFIG, config), (".devcontainer/keys.env", "API_TOKEN=k3j4h5g6f7d8 #> secret-env")]);
}

#[test]
fn only_the_project_folder_is_a_silent_workspace() {
    let config =
        |mount: &str| format!(r#"{{"name": "sandbox", "image": "a", "workspaceMount": {mount}"#);
    let project = Project::new(&[
        ("a/.devcontainer/agent/devcontainer.json", &config("null}")),
        (
            "b/.devcontainer.json",
            &config(r#""source=${localWorkspaceFolder},target=/w,type=bind"}"#),
        ),
        (
            "c/.devcontainer.json",
            &config(r#""source=${localEnv:HOME},target=/w,type=bind"} #> host-path:critical"#),
        ),
    ]);
    project.check(&[]);
    assert_eq!(project.inventory(&["a"])[0]["mounts"][0]["host_path"], "a");
}

#[test]
fn features_bring_their_own_grants() {
    let config = r#"
{
  "image": "a",
  "privileged": false,
  "features": {
    "ghcr.io/devcontainers/features/docker-in-docker@sha256:0f1e": {}, #> privileged
    "ghcr.io/devcontainers/features/rust:1": {}, #> dangerous-capability, unconfined
    "ghcr.io/devcontainers/features/node:1": {},
    "ghcr.io/example/features/go:1": {},
    "docker-from-docker": false,
    "./engine": {},
    "./absent": {} #> unresolved
  }
}"#;
    let feature = r#"{"mounts": [{"type": "bind", "source": "/run/docker.sock", "target": "/s"}]} #> docker-socket"#;
    check(&[(CONFIG, config), (".devcontainer/engine/devcontainer-feature.json", feature)]);
}

#[test]
fn a_setup_script_shows_the_role() {
    let config =
        r#"{"image": "a", "postCreateCommand": {"tools": ["bash", ".devcontainer/setup.sh"]}}"#;
    for (script, role) in
        [("npm i -g @openai/codex", "sandbox"), ("# npm i -g @openai/codex\nnpm ci", "service")]
    {
        assert_eq!(
            Project::new(&[(CONFIG, config), (".devcontainer/setup.sh", script)]).inventory(&[])[0]
                ["role"],
            role
        );
    }
}

#[test]
fn a_compose_service_and_its_dev_container_are_one_workload() {
    let config = r#"
{
  "dockerComposeFile": ["../compose.yaml", "compose.yaml"],
  "service": "app",
  "features": {"ghcr.io/anthropics/devcontainer-features/claude-code:1": {}}
}"#;
    let base = "
services:
  app: {image: a, pid: host} #> host-namespace:critical@app
  db: {image: postgres, privileged: true} #> privileged:high@db
";
    let overlay = "services: {app: {volumes: ['.:/workspace']}}";
    let project = Project::new(&[
        (CONFIG, config),
        ("compose.yaml", base),
        (".devcontainer/compose.yaml", overlay),
    ]);
    project.check(&[]);
    assert_eq!(project.inventory(&[]).len(), 2);
}

#[test]
fn a_dev_container_hides_nothing_of_a_project_that_also_runs_alone() {
    let findings = check(&[
        (CONFIG, r#"{"dockerComposeFile": ["../compose.yaml", "safe.yaml"], "service": "app"}"#),
        (".devcontainer/safe.yaml", "services: {app: {privileged: false}}"),
        (
            "compose.yaml",
            "services: {app: {image: a, privileged: true, pid: host}} #> privileged, host-namespace",
        ),
    ]);
    findings.one("host-namespace");
}

#[test]
fn what_cannot_be_read_is_a_finding() {
    check(&[
        ("a/.devcontainer.json", r#"{"image": "a" "privileged": true} #> unreadable-input"#),
        (
            "b/.devcontainer.json",
            r#"{"dockerComposeFile": "absent.yaml", "service": "app"} #> unresolved"#,
        ),
        (
            "c/.devcontainer.json",
            r#"{"image": "a", "runArgs": ["${localEnv:EXTRA_FLAGS}"]} #> unresolved"#,
        ),
    ]);
}

#[test]
fn the_initialize_command_runs_on_the_host() {
    let config = r#"
{
  "image": "a",
  "initializeCommand": {
    "line": "docker run --rm --privileged tonistiigi/binfmt", #> privileged@binfmt
    "words": ["docker", "run", "--pid=host", "probe"] #> host-namespace@probe
  }
}"#;
    check(&[(CONFIG, config)]);
}

#[test]
fn an_mcp_server_in_the_customizations_is_a_workload() {
    let config = r#"
{
  "image": "a",
  "customizations": {"vscode": {"mcp": {"servers": {
    "files": {"command": "docker", "args": ["run", "-i", "-v", "/:/host", "files"]} #> host-path@files
  }}}}
}"#;
    check(&[(CONFIG, config)]);
}

#[test]
fn an_agents_editor_extension_makes_a_sandbox() {
    let config = |extension: &str, severity: &str| {
        format!(
            "{{\"image\": \"a\", \"customizations\": {{\"vscode\": {{\"extensions\": [\"{extension}\"]}}}},\n\
             \"runArgs\": [\"--network=host\"]}} #> host-namespace:{severity}\n"
        )
    };
    check(&[
        ("a/.devcontainer.json", &config("Anthropic.claude-code", "high")),
        ("b/.devcontainer.json", &config("saoudrizwan.claude-dev", "high")),
        ("c/.devcontainer.json", &config("ms-python.python", "medium")),
    ]);
}

#[test]
fn old_feature_ids_and_variables_that_hold_a_name() {
    check(&[(
        ".devcontainer.json",
        r#"
{"image": "a",
 "features": {"golang": "1.22"},  #> dangerous-capability, unconfined
 "runArgs": ["-v", "${devcontainerId}:/history", "-v", "${localWorkspaceFolderBasename}:/b"]}
"#,
    )]);
}

#[test]
fn privileged_mode_from_two_places_lists_both() {
    check(&[(
        ".devcontainer/devcontainer.json",
        r#"{
  "image": "debian",
  "runArgs": ["--privileged"], #~ privileged
  "features": {"ghcr.io/devcontainers/features/docker-in-docker:2": {}} #~ privileged
}"#,
    )]);
}
