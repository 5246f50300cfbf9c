//! Reading cagelint.toml: thresholds, levels, excludes, roles and errors.

use std::path::Path;

use super::{PRIVILEGED, assert_refused};
use crate::support::{Project, check};

fn configured(config: &str) -> Project {
    Project::new(&[("cagelint.toml", config), ("compose.yaml", PRIVILEGED)])
}

#[test]
fn the_fixture_passes_only_through_its_policy() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/policy");
    let read = |name| std::fs::read_to_string(fixture.join(name)).unwrap();
    let project = Project::new(&[
        ("compose.yaml", &read("compose.yaml")),
        ("cagelint.toml", &read("cagelint.toml")),
    ]);
    assert_eq!(project.run(&["scan"]).code, 0);
    project.scan(&[]).assert_none(&["host-path", "unpinned-image", "unused-exception"]);
    let all = project.scan(&["--no-exceptions"]);
    assert_eq!(all.one("docker-socket")["role"], "runner");
    all.one("host-namespace@metrics");
}

#[test]
fn the_command_line_overrides_the_threshold() {
    let project = configured("fail-on = 'critical'");
    assert_eq!(project.run(&["scan"]).code, 0);
    assert_eq!(project.run(&["scan", "--fail-on", "high"]).code, 1);
    assert_eq!(project.run(&["scan", "--strict"]).code, 1);
    assert_eq!(project.run(&["scan", "--strict", "--fail-on", "never"]).code, 0);
}

#[test]
fn a_level_regrades_a_rule_and_keeps_its_fingerprint() {
    let (plain, lowered) =
        (configured("").scan(&[]), configured("rules.privileged = 'low'").scan(&[]));
    assert_eq!(
        plain.one("privileged:high")["fingerprint"],
        lowered.one("privileged:low")["fingerprint"]
    );
    configured("rules.privileged = 'off'").scan(&[]).assert_none(&["privileged"]);
}

#[test]
fn excludes_hide_folders_but_not_their_lookalikes() {
    check(&[
        ("cagelint.toml", "exclude = ['demo', 'docs/**']"),
        ("a/demo/compose.yaml", PRIVILEGED),
        ("docs/compose.yaml", PRIVILEGED),
        ("demos/compose.yaml", "services: {web: {privileged: true}} #> privileged"),
    ]);
}

#[test]
fn the_last_matching_entry_gives_the_role_over_any_label() {
    let config = "
[[workload]]
path = 'compose.yaml'
role = 'sandbox'
[[workload]]
image = 'example/launch*'
role = 'runner'
[[workload]]
name = 'compose.yaml#db'
role = 'service'";
    let compose = "
services:
  a: {image: a, labels: {cagelint.role: service}}
  b: {image: 'example/launcher:2'}
  db: {image: a}";
    let workloads =
        Project::new(&[("cagelint.toml", config), ("compose.yaml", compose)]).inventory(&[]);
    let role = |name: &str| {
        workloads.iter().find(|workload| workload["name"] == name).unwrap()["role"].clone()
    };
    assert_eq!([role("a"), role("b"), role("db")], ["sandbox", "runner", "service"]);
}

#[test]
fn errors_give_the_line_and_the_nearest_name() {
    let mount = "[[mount]]\nid = 'a'\naccess = 'read'\n";
    for (config, message) in [
        (
            "# policy\nfail_on = 'low'",
            "cagelint.toml:2:1: unknown key `fail_on`; did you mean `fail-on`?",
        ),
        (
            "[rules]\ndocker-sock = 'off'",
            "cagelint.toml:2:1: unknown rule `docker-sock`; did you mean `docker-socket`?",
        ),
        ("[rules]\nprivileged = 'hihg'", "did you mean `high`?"),
        ("[mount]\nid = 'a'", "two brackets"),
        ("exclude = ['a[']", "bad glob `a[`"),
        ("[[workload]]\nrole = 'runner'", "needs a `name`"),
        (
            "[[accept]]\nrule = 'privileged'\nreason = ' '",
            "cagelint.toml:3:10: `reason`: it is empty",
        ),
        ("[[accept]]\nrule = 'privileged'\nreason = 'x'\nexpires = 'soon'", "expected a date"),
        (&format!("{mount}host = 'x'"), "missing key `purpose`"),
        (&format!("{mount}purpose = 'x'"), "needs a `host` or a `container`"),
        (&format!("{mount}purpose = 'x'\nhost = '$HOME/x'"), "variables are not expanded"),
        (
            &format!("{mount}purpose = 'x'\nhost = 'x'\n").repeat(2),
            "cagelint.toml:6:1: another `[[mount]]`",
        ),
    ] {
        assert_refused(&configured(config).run(&["scan"]), message);
    }
}

#[test]
fn a_named_config_replaces_the_default_one() {
    let project = configured("not toml");
    project.write("ci/policy.toml", "\u{feff}[rules]\r\nprivileged = 'off'\r\n");
    assert_eq!(project.run(&["scan", "--config", "ci/policy.toml"]).code, 0);
    assert_refused(&project.run(&["scan", "--config", "absent.toml"]), "absent.toml");
}

#[test]
fn naming_the_config_scans_the_whole_repository() {
    configured("").scan(&["cagelint.toml"]).one("privileged");
}
