//! Override files, `extends` and `include`.

use super::{host_paths, ids};
use crate::support::{Project, check};

#[test]
fn an_override_replaces_scalars_appends_lists_and_matches_mounts_by_target() {
    let base = "
services:
  web:
    image: a
    privileged: true
    pid: host #> host-namespace
    cap_add: [SYS_ADMIN] #> dangerous-capability
    devices: [/dev/sda:/dev/disk]
    volumes:
      - /var/run/docker.sock:/engine
      - /etc:/settings
      - /:/host:ro #> host-path
    environment: [API_TOKEN=k3j4h5g6f7d8]
";
    let over = "
services:
  web:
    privileged: false
    pid:
    cap_add: [SYS_MODULE] #> dangerous-capability
    devices: [/dev/dri:/dev/disk]
    volumes:
      - {type: tmpfs, target: /engine}
      - /settings
    environment: {API_TOKEN: ''}
";
    check(&[("compose.yaml", base), ("docker-compose.override.yml", over)]);
}

#[test]
fn reset_and_override_tags_take_grants_away() {
    let base = "
services:
  web:
    image: a
    cap_add: [SYS_ADMIN]
    security_opt: [seccomp=unconfined]
    environment: [API_TOKEN=k3j4h5g6f7d8]
    ipc: !reset host
  gone: {image: a, privileged: true}
";
    let over = "
services:
  web:
    cap_add: !override [SYS_MODULE] #> dangerous-capability
    security_opt: !reset []
    environment: {API_TOKEN: !reset null}
  gone: !reset null
";
    check(&[("compose.yaml", base), ("compose.override.yaml", over)]);
}

#[test]
fn the_documents_of_one_file_are_merged() {
    let file = "
services:
  web: {image: a, privileged: true}
---
services:
  web: {privileged: false, pid: host} #> host-namespace@web
";
    check(&[("compose.yaml", file)]);
}

#[test]
fn extends_follows_a_chain_and_keeps_each_files_own_folder() {
    let base = "
services:
  web:
    extends: {file: lib/shared.yaml, service: middle}
    cap_add: !reset []
    volumes: [./own:/own]
  twin:
    extends: web
    privileged: false
";
    let library = "
services:
  root:
    image: a
    privileged: true #> privileged@web
    cap_add: [SYS_ADMIN]
  middle:
    extends: root
    volumes: [./data:/data, '${PWD}/logs:/logs']
";
    let project = Project::new(&[("app/compose.yaml", base), ("app/lib/shared.yaml", library)]);
    project.check(&[]).one("privileged");
    assert_eq!(host_paths(&project, "twin"), ["app/lib/data", "app/logs", "app/own"]);
    assert_eq!(ids(&project, &[]), ["app/compose.yaml#twin", "app/compose.yaml#web"]);
}

#[test]
fn a_file_with_services_that_nothing_extends_is_still_read_alone() {
    let other = "
services:
  plain: {image: a}
  admin: {image: a, privileged: true} #> privileged@admin
";
    check(&[
        ("compose.yaml", "services: {web: {extends: {file: other.yaml, service: plain}}}"),
        ("other.yaml", other),
    ]);
}

#[test]
fn an_included_project_has_its_own_folder_and_variables() {
    let base = "
include:
  - path: [stack/compose.yaml, stack/extra.yaml]
  - stack/compose.yaml
services:
  web: {image: a}
";
    let project = Project::new(&[
        ("compose.yaml", base),
        (".env", "OUTER=outer"),
        (
            "stack/compose.yaml",
            "services: {db: {image: a, volumes: ['./$OUTER:/a', './$INNER:/b']}}",
        ),
        ("stack/extra.yaml", "services: {db: {pid: host}} #> host-namespace@db"),
        ("stack/.env", "OUTER=hidden\nINNER=inner"),
    ]);
    project.check(&[]).one("host-namespace");
    assert_eq!(host_paths(&project, "db"), ["stack/inner", "stack/outer"]);
    assert_eq!(ids(&project, &[]), ["compose.yaml#db", "compose.yaml#web"]);
}

#[test]
fn including_a_project_hides_neither_its_override_nor_what_the_includer_turns_off() {
    check(&[
        (
            "compose.yaml",
            "include: [a/compose.yaml, b/compose.yaml]\nservices: {b: {privileged: false}}",
        ),
        ("a/compose.yaml", "services: {a: {image: a}}"),
        ("a/compose.override.yaml", "services: {a: {pid: host}} #> host-namespace"),
        ("b/compose.yaml", "services: {b: {image: a, privileged: true}} #> privileged"),
    ]);
}

#[test]
fn references_that_lead_nowhere_are_findings() {
    let file = "
include:
  - missing.yaml #> unresolved
  - oci://example.com/stack:1 #> unresolved
  - ../../elsewhere/compose.yaml #> unresolved
services:
  a: {extends: nobody, pid: host} #> unresolved, host-namespace
  b: {extends: {file: $LIBRARY, service: b}} #> unresolved
";
    check(&[("compose.yaml", file)]);
}

#[test]
fn circles_are_findings_and_hide_nothing() {
    check(&[
        (
            "a/compose.yaml",
            "include: [../b/compose.yaml] #> unreadable-input\nservices: {a: {image: a, pid: host}} #> host-namespace",
        ),
        ("b/compose.yaml", "include: [../a/compose.yaml] #> unreadable-input"),
        (
            "c/compose.yaml",
            "services: {c: {extends: c, privileged: true}} #> unreadable-input, privileged",
        ),
    ]);
}

#[test]
fn copies_through_extends_are_bounded() {
    let ports: Vec<_> = (0..5000).map(|port| port.to_string()).collect();
    let children: String =
        (0..300).map(|index| format!("  s{index}: {{extends: base}}\n")).collect();
    let file =
        format!("services:\n  base: {{image: a, expose: [{}]}}\n{children}", ports.join(","));
    let findings = Project::new(&[("compose.yaml", &file)]).scan(&[]);
    assert!(findings.one("unreadable-input")["message"].as_str().unwrap().contains("limit"));
}

#[test]
fn a_later_mount_that_compose_passes_over_hides_nothing() {
    let base = "
services:
  restated:
    image: a
    volumes: [{type: volume, source: data, target: /m}]
  respelt:
    image: a
    volumes:
      - data:/m
      - /proc:/m/ #> host-path
      - data:/m
  untidied:
    image: a
    volumes:
      - {type: bind, source: /sys, target: /m/} #> host-path
      - data:/m
  replaced:
    image: a
    volumes: ['/etc:/m/']
";
    let over = "
services:
  restated:
    volumes:
      - {type: bind, source: /etc, target: /m} #> host-path
      - {type: volume, target: /m, source: data}
  replaced:
    volumes: ['data:/m']
";
    check(&[("compose.yaml", base), ("compose.override.yaml", over)]);
}
