//! `--policy-from`: a change cannot approve itself.

use super::{PRIVILEGED, assert_refused, committed};

const FROM_MAIN: [&str; 2] = ["--policy-from", "main"];

#[test]
fn the_config_is_that_of_the_base() {
    let project =
        committed(&[("compose.yaml", PRIVILEGED), ("ci.toml", "rules.privileged = 'low'")]);
    project.write("cagelint.toml", "exclude = ['*']");
    project.write("ci.toml", "rules.privileged = 'off'");
    project.scan(&[]).assert_none(&["privileged"]);
    project.scan(&FROM_MAIN).one("privileged:high");
    let absolute = project.path().join("ci.toml");
    project
        .scan(&["--policy-from", "main", "--config", absolute.to_str().unwrap()])
        .one("privileged:low");
}

#[test]
fn a_comment_accepts_only_what_it_accepted_in_the_base() {
    let base = "services:\n  # cagelint: ignore[host-path] reads accounts\n  web:\n    volumes:\n      - /etc:/a\n";
    let project = committed(&[("compose.yaml", base)]);
    let added = "      - /proc:/b\n    privileged: true # cagelint: ignore[privileged] trust me\n";
    project.write("compose.yaml", format!("# moved\n{base}{added}"));
    assert_eq!(project.run(&["scan"]).code, 0);
    let findings = project.scan(&FROM_MAIN);
    assert_eq!(findings.one("host-path")["subject"], "/proc");
    findings.one("privileged");
}

#[test]
fn roles_cannot_get_lighter() {
    let service = |name: &str, rest: &str| format!("  {name}: {{privileged: true, {rest}}}\n");
    let (label, agent) = ("labels: {cagelint.role: service}", "labels: {cagelint.role: sandbox}");
    let base =
        [service("sandbox", label), service("agent", "image: claude-code"), service("box", agent)]
            .concat();
    let project = committed(&[("compose.yaml", &format!("services:\n{base}"))]);
    let head = [
        service("sandbox", label),
        service("agent", label),
        service("box", "image: a"),
        service("sandbox-2", label),
    ];
    project.write("compose.yaml", format!("services:\n{}", head.concat()));
    let findings = project.scan(&FROM_MAIN);
    for spec in ["high@sandbox", "critical@agent", "critical@box", "critical@sandbox-2"] {
        findings.one(&format!("privileged:{spec}"));
    }
}

#[test]
fn the_baseline_is_that_of_the_base() {
    let project = committed(&[("compose.yaml", PRIVILEGED)]);
    project.run(&["scan", "--write-baseline", "known.json"]);
    assert_eq!(project.run(&["scan", "--baseline", "known.json"]).code, 0);
    assert_eq!(project.run(&["scan", "--baseline", "known.json", "--policy-from", "main"]).code, 1);
}

#[test]
fn a_missing_base_is_a_failure() {
    let project = committed(&[("compose.yaml", PRIVILEGED)]);
    assert_refused(&project.run(&["scan", "--policy-from", "absent"]), "no such commit");
    assert_refused(&project.run(&["scan", "--policy-from=--all"]), "cannot start with `-`");
}

#[test]
fn a_renamed_container_keeps_its_role() {
    let labelled = "services: {coder: {image: a, labels: {cagelint.role: sandbox}}}";
    let declared = "[[workload]]\nname = 'coder'\nrole = 'sandbox'";
    let mounting = |name: &str| {
        format!("services: {{{name}: {{image: a, volumes: ['/srv:/s']}}, db: {{image: b}}}}")
    };
    for (base, config, file, name) in [
        (labelled, "", "compose.yml", "coder"),
        (labelled, "", "compose.yaml", "web"),
        (labelled, "[[workload]]\nname = 'web'\nrole = 'service'", "compose.yaml", "web"),
        ("services: {coder: {image: a}}", declared, "compose.yaml", "web"),
        ("services: {cache: {image: a}, coder: {image: a}}", declared, "compose.yaml", "web"),
    ] {
        let project = committed(&[("compose.yaml", base), ("cagelint.toml", config)]);
        project.git(&["rm", "-q", "compose.yaml"]);
        project.write(file, mounting(name));
        let findings = project.scan(&FROM_MAIN);
        findings.one(&format!("host-path:high@{name}"));
        findings.assert_none(&["open-egress@db"]);
    }
}

#[test]
fn a_comment_does_not_accept_a_worse_form_of_its_grant() {
    let base =
        "services: {sandbox: {volumes: ['/etc:/e:ro']}} # cagelint: ignore[host-path] only reads";
    let project = committed(&[("compose.yaml", base)]);
    project.scan(&FROM_MAIN).assert_none(&["host-path"]);
    project.write("compose.yaml", base.replace(":ro", ""));
    project.scan(&FROM_MAIN).one("host-path:critical");
}
