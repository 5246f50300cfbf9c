//! Shell scripts: their syntax, the flow of their values, and what their commands mean.

mod commands;
mod files;
mod flow;
mod limits;
mod properties;
mod soundness;
mod syntax;

use std::path::Path;

use serde_json::Value;

use crate::support::{Findings, Project, check, run_in};

#[track_caller]
pub fn script(text: &str) -> Findings {
    check(&[("run.sh", text)])
}

#[track_caller]
pub fn workloads(text: &str) -> Vec<Value> {
    Project::new(&[("run.sh", text)]).inventory(&[])
}

/// The host paths of all mounts, in order.
#[track_caller]
pub fn host_paths(files: &[(&str, &str)]) -> Vec<String> {
    let workloads = Project::new(files).inventory(&[]);
    let mounts = workloads.iter().flat_map(|workload| workload["mounts"].as_array().unwrap());
    mounts.map(|mount| mount["host_path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_fixture_is_followed_from_its_command_line_into_its_library() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/shell");
    let findings = run_in(&fixture, &["scan", ".", "--format", "json"], b"").findings();
    let socket = findings.one("docker-socket:critical@coding-agent");
    assert_eq!(socket["path"], "fixtures/shell/bin/agent-box");
    assert_eq!(socket["condition"], r#"`[[ "$with_docker" == true ]]` holds"#);
    assert_eq!(findings.one("host-path:critical")["path"], "fixtures/shell/lib/container.sh");
    findings.assert_none(&["privileged", "unresolved", "open-egress", "missing-cap-drop"]);
}
