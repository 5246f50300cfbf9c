//! Helm charts.

mod charts;
mod functions;
mod limits;
mod provenance;
mod readings;

use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Project, run_in};

const MANIFEST: (&str, &str) = ("Chart.yaml", "{apiVersion: v2, name: web, version: 0.1.0}");

/// A pod template. `spec` starts on its fifth line, and is indented by two.
fn pod(spec: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: p}}\nspec:\n{}\n",
        spec.trim_start_matches('\n')
    )
}

/// A pod whose one container is named after its chart, and takes its security context from the values.
fn pod_with_context() -> String {
    pod(
        "  containers: [{name: {{ .Chart.Name }}, image: a, securityContext: {{ toJson .Values.context }}}]",
    )
}

fn chart(values: &str, spec: &str) -> Project {
    Project::new(&[MANIFEST, ("values.yaml", values), ("templates/pod.yaml", &pod(spec))])
}

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, *content).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

#[test]
fn the_fixture_shows_a_default_a_variant_and_a_switch() {
    let project = Project::new(&[]);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/helm");
    for entry in ignore::WalkBuilder::new(&fixture).standard_filters(false).build().flatten() {
        if let Ok(content) = std::fs::read(entry.path()) {
            project.write(entry.path().strip_prefix(&fixture).unwrap().to_str().unwrap(), content);
        }
    }
    let run = run_in(project.path(), &["scan", "--format", "json"], b"");
    let findings = run.findings();
    assert_eq!(run.code, 1);
    assert_eq!(findings.one("docker-socket:critical@sandbox")["path"], "values.yaml");
    assert_eq!(findings.one("dangerous-capability@sandbox")["variant"], "values-debug.yaml");
    assert!(
        findings.one("privileged:low@builder")["condition"]
            .as_str()
            .unwrap()
            .contains("`builder=dind`")
    );
    findings.assert_none(&[
        "open-egress@sandbox",
        "missing-read-only",
        "unresolved",
        "unreadable-input",
    ]);
}
