//! What users stored under a release still works.
//!
//! Each folder in `tests/released` holds a project with its config, and the baseline that the
//! release wrote for it. Neither may be edited to make a test pass.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use serde_json::Value;

use crate::support::Project;

fn folder(version: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(version)
}

/// A copy, so that the project is its own repository root.
fn project(version: &str) -> Project {
    let source = folder(version).join("project");
    let project = Project::new(&[]);
    for entry in WalkBuilder::new(&source).standard_filters(false).build() {
        let file = entry.unwrap().into_path();
        if file.is_file() {
            let path = file.strip_prefix(&source).unwrap().to_str().unwrap();
            project.write(path, fs::read(&file).unwrap());
        }
    }
    project
}

fn fingerprints(findings: &Value) -> BTreeSet<&str> {
    let findings = findings.as_array().unwrap();
    findings.iter().map(|finding| finding["fingerprint"].as_str().unwrap()).collect()
}

#[test]
fn every_entry_of_the_0_1_0_config_applies() {
    let project = project("0.1.0");
    project.write("drafts/compose.yaml", "services: {draft: {image: a, privileged: true}}");

    let run = project.run(&["scan", "--format", "json"]);
    let summary = &run.json()["summary"];
    assert_eq!(summary["fail_on"], "medium");
    assert_eq!(summary["accepted"], 2, "the `[[accept]]` and the comment");

    let findings = run.findings();
    findings.one("open-egress:high@coder");
    findings.assert_none(&[
        "unpinned-image",
        "unused-exception",
        "privileged@draft",
        "docker-socket@dispatcher",
        "host-namespace@profiler",
    ]);

    let workloads = project.inventory(&[]);
    let named = |name: &str| workloads.iter().find(|workload| workload["name"] == name).unwrap();
    assert_eq!(named("dispatcher")["role"], "runner");

    let mounts = named("coder")["mounts"].as_array().unwrap();
    let entries: BTreeSet<_> =
        mounts.iter().filter_map(|mount| mount["policy_ref"].as_str()).collect();
    assert_eq!(entries, BTreeSet::from(["cagelint.toml#checkout", "cagelint.toml#job"]));
}

#[test]
fn every_entry_of_the_0_1_0_baseline_matches() {
    let project = project("0.1.0");
    let file = folder("0.1.0").join("baseline.json");
    let baseline: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let recorded = fingerprints(&baseline["baseline"]);

    let all = project.run(&["scan", "--format", "json"]).json();
    let found = fingerprints(&all["findings"]);
    let lost: Vec<_> = recorded.difference(&found).collect();
    assert!(lost.is_empty(), "no finding has these fingerprints any more: {lost:?}");

    let new = project.run(&["scan", "--format", "json", "--baseline", file.to_str().unwrap()]);
    let new = new.json();
    assert!(fingerprints(&new["findings"]).is_disjoint(&recorded), "{:#}", new["findings"]);
    assert_eq!(new["summary"]["baselined"], recorded.len());
}
