//! Which files are Compose files, and which of them make one project.

use std::path::Path;

use super::ids;
use crate::support::{Project, check, run_in};

const BASE: &str =
    "services:\n  web: {image: a, read_only: true}\n  db: {image: a, read_only: true}\n";

#[test]
fn the_fixture_is_scanned() {
    let arguments = ["scan", "--format", "json", "fixtures/compose"];
    let findings = run_in(Path::new(env!("CARGO_MANIFEST_DIR")), &arguments, b"").findings();
    findings.one("docker-socket:critical@coder");
    findings.one("docker-socket:high@sandbox-manager");
    findings.one("secret-env:high@coder");
    assert_eq!(
        findings.one("host-namespace@coder")["variant"],
        "fixtures/compose/compose.debug.yaml"
    );
    findings.assert_none(&["root-user@coder", "host-path@db", "exposed-runner"]);
}

#[test]
fn an_overlay_is_a_variant_and_a_complete_file_is_a_project() {
    let project = Project::new(&[
        ("compose.yaml", BASE),
        ("compose.gpu.yaml", "services: {web: {pid: host}} #> host-namespace@web"),
        ("compose.prod.yaml", "services: {web: {image: b}}"),
        ("compose-demo.yaml", "services: {demo: {image: a, read_only: true}}"),
    ]);
    project.check(&[]).assert_none(&["missing-read-only"]);
    let ids = ids(&project, &[]);
    for id in [
        "compose-demo.yaml#demo",
        "compose.yaml#web@compose.gpu.yaml",
        "compose.yaml#web@compose.prod.yaml",
    ] {
        assert!(ids.iter().any(|found| found == id), "{id} is not among {ids:?}");
    }
}

#[test]
fn an_overlay_with_no_base_shows_its_grants_and_no_absences() {
    let overlay = "services: {sandbox: {privileged: true}} #> privileged";
    check(&[("compose.dev.yaml", overlay), ("overlays/gpu.yaml", overlay)])
        .assert_none(&["missing-read-only"]);
}

#[test]
fn naming_a_part_scans_its_project() {
    let project = Project::new(&[
        ("compose.yaml", BASE),
        ("compose.override.yaml", "services: {}"),
        (".env", "A=b"),
    ]);
    for part in [".env", "compose.override.yaml"] {
        assert_eq!(ids(&project, &[part]), ["compose.yaml#db", "compose.yaml#web"]);
    }
}

#[test]
fn compose_file_in_the_env_file_chooses_the_default_reading() {
    let findings = check(&[
        ("compose.yaml", BASE),
        (".env", "COMPOSE_FILE=compose.yaml:extra/debug.yaml"),
        ("extra/debug.yaml", "services: {web: {pid: host}} #> host-namespace"),
        ("compose.override.yaml", "services: {db: {privileged: true}} #> privileged"),
    ]);
    assert!(findings.one("host-namespace")["variant"].is_null());
    assert_eq!(findings.one("privileged")["variant"], "compose.override.yaml");
}

#[test]
fn compose_is_recognised_by_content_and_lookalikes_are_not() {
    check(&[
        ("deploy/stack.yml", "services: {web: {image: a, privileged: true}} #> privileged"),
        (
            "deploy/stack.json",
            r#"{"services": {"web": {"image": "a", "pid": "host"}}} #> host-namespace"#,
        ),
        ("old/docker-compose.yml", "web: {image: a, net: host} #> host-namespace"),
        ("routes.yaml", "services: {billing: {url: 'http://billing', pid: host}}"),
        ("site.yaml", "title: Shop\nservices: {delivery: {image: van.png, pid: host}}"),
        ("compose-mail.yaml", "subject: [unclosed"),
    ]);
}

#[test]
fn a_template_is_read_with_every_branch() {
    let template = "
services:
  {{ .Name }}:
    image: {{ .Image }}
{{- if .Debug }}
    privileged: true #> privileged
{{- end }}
";
    check(&[("a/docker-compose.yaml.tmpl", template), ("b/compose.yaml", template)]);
}

#[test]
fn the_output_of_compose_config_can_be_piped_in() {
    let config = "name: app\nservices:\n  web:\n    image: a\n    volumes:\n      - type: bind\n        \
                  source: /var/run/docker.sock\n        target: /s\n        bind: {}\nnetworks:\n  default:\n    name: app_default\n";
    let findings =
        run_in(Project::new(&[]).path(), &["scan", "--format", "json", "-"], config.as_bytes())
            .findings();
    assert_eq!(findings.one("docker-socket@web")["line"], 7);
}

#[test]
fn what_compose_would_refuse_is_a_finding() {
    check(&[
        ("a/compose.yaml", "services: [web] #> unreadable-input"),
        (
            "b/compose.yaml",
            "services:\n  web:\n    image: a\n    pid: ''\n    pid: host #> unreadable-input, host-namespace",
        ),
        ("c/stack.yaml", "services:\n  web:\n    image: 'a #> unreadable-input"),
    ]);
}

#[test]
fn a_grant_that_several_projects_include_is_reported_once_but_baselined_for_each() {
    let including = "include: [../shared/services.yaml]\nservices:\n  web: {image: a}\n";
    let project = Project::new(&[
        ("shared/services.yaml", "services:\n  tool: {image: a, privileged: true}\n"),
        ("one/compose.yaml", including),
        ("two/compose.yaml", including),
    ]);
    assert_eq!(project.scan(&[]).one("privileged")["workload_id"], "one/compose.yaml#tool");
    assert_eq!(project.run(&["scan", "--write-baseline", "known.json"]).code, 0);
    assert_eq!(project.run(&["scan", "--baseline", "known.json", "two"]).code, 0);
}
