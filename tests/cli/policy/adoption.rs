//! `init` and baselines.

use super::{PRIVILEGED, assert_refused};
use crate::support::Project;

const SANDBOX: &str = r#"
services:
  sandbox:
    image: a
    environment: {DB_PASSWORD: k7Qw93zPxT41mv}
    volumes: ["./work:/work", "./work:/again:ro", "${JOB}:/job", "/var/run/docker.sock:/s", "./my \"döcs\" [1]:/d:ro"]
"#;

#[test]
fn a_draft_allows_nothing_until_it_is_filled_in() {
    let project =
        Project::new(&[("deploy [eu]/compose.yaml", SANDBOX), ("compose.yaml", PRIVILEGED)]);
    let before = project.scan(&[]).0;
    assert_eq!(project.run(&["init"]).code, 0);
    assert_eq!(project.scan(&[]).0, before);
    let draft = project.read("cagelint.toml");
    assert!(!draft.contains("k7Qw93zPxT41mv"));

    let is_entry = |line: &&str| line.starts_with("[[") || line.split(' ').nth(1) == Some("=");
    let lines = draft.lines().map(|line| line.strip_prefix("# ").filter(is_entry).unwrap_or(line));
    let uncommented = lines.collect::<Vec<_>>().join("\n");
    project.write("cagelint.toml", &uncommented);
    assert_refused(&project.run(&["scan"]), "it is empty; fill it in");
    project.write("cagelint.toml", uncommented.replace("= \"\"", "= \"agreed\""));
    assert_eq!(project.run(&["scan"]).code, 0);
    project.scan(&[]).assert_none(&["host-path", "unused-exception"]);
}

#[test]
fn init_never_overwrites() {
    let project = Project::new(&[("cagelint.toml", "# ours")]);
    assert_refused(&project.run(&["init"]), "already exists");
    assert!(project.run(&["init", "--stdout"]).stdout.contains("fail-on"));
    assert_eq!(project.read("cagelint.toml"), "# ours");
}

#[test]
fn a_baseline_survives_moved_lines_and_holds_no_secret() {
    let project = Project::new(&[("compose.yaml", SANDBOX)]);
    assert_eq!(project.run(&["scan", "--write-baseline", "known.json"]).code, 0);
    let written = project.read("known.json");
    assert!(!written.contains("k7Qw93zPxT41mv"));
    project.write("compose.yaml", format!("# moved\n\n{SANDBOX}"));
    assert!(project.scan(&["--baseline", "known.json"]).0.is_empty());
    assert_eq!(project.run(&["scan", "--baseline", "known.json", "--write-baseline"]).code, 0);
    assert_eq!(project.read("known.json"), written);
}

#[test]
fn new_and_worse_findings_get_past_a_baseline() {
    let project =
        Project::new(&[("compose.yaml", "services: {sandbox: {volumes: ['./docs:/d:ro']}}")]);
    project.run(&["scan", "--write-baseline"]);
    project.write("compose.yaml", "services: {sandbox: {volumes: ['./docs:/d'], pid: host}}");
    let findings = project.scan(&["--baseline", "cagelint-baseline.json"]);
    findings.one("host-path:high");
    findings.one("host-namespace");
    assert_eq!(findings.0.len(), 2);
}

#[test]
fn other_files_are_neither_read_nor_overwritten_as_baselines() {
    let project = Project::new(&[
        ("compose.yaml", PRIVILEGED),
        ("later.json", r#"{"schema_version": 2, "other": 1}"#),
    ]);
    assert_refused(&project.run(&["scan", "--baseline", "later.json"]), "format version is 2");
    assert_refused(&project.run(&["scan", "--baseline", "absent.json"]), "absent.json");
    assert_refused(&project.run(&["scan", "--write-baseline", "compose.yaml"]), "not a baseline");
    assert_eq!(project.read("compose.yaml"), PRIVILEGED);
}

#[test]
fn a_baseline_holds_a_milder_form_of_a_grant_but_not_a_worse_one() {
    let is_held = |recorded: [&str; 2], current: [&str; 2]| {
        let project = Project::new(&[]);
        let write = |[default, variant]: [&str; 2]| {
            project
                .write("compose.yaml", format!("services: {{sandbox: {{image: a, {default}}}}}"));
            project.write("compose.dev.yaml", format!("services: {{sandbox: {{{variant}}}}}"));
        };
        write(recorded);
        project.run(&["scan", "--write-baseline"]);
        write(current);
        project.run(&["scan", "--baseline", "cagelint-baseline.json"]).code == 0
    };
    for (mild, worse) in [
        (["volumes: ['/etc:/e:ro']", ""], ["volumes: ['/etc:/e']", ""]),
        (
            ["environment: {GH_TOKEN: '${GH_TOKEN}'}", ""],
            ["environment: {GH_TOKEN: k7Qw93zPxT41mv}", ""],
        ),
        (["", "privileged: true"], ["privileged: true", ""]),
        (["privileged: true, profiles: [debug]", ""], ["privileged: true", ""]),
    ] {
        assert!(is_held(mild, mild) && is_held(worse, mild) && !is_held(mild, worse), "{worse:?}");
    }
}

#[test]
fn the_config_names_the_baseline() {
    let project = Project::new(&[("compose.yaml", PRIVILEGED), ("ci/keep", "")]);
    project.write("cagelint.toml", "baseline = './ci/known.json'");
    assert_refused(&project.run(&["scan"]), "`ci/known.json`, the baseline that the config names");

    assert_eq!(project.run(&["scan", "--write-baseline"]).code, 0);
    assert!(project.read("ci/known.json").contains("privileged"));
    assert_eq!(project.run(&["scan"]).code, 0);
    assert_eq!(project.run(&["scan", "--no-baseline"]).code, 1);

    // A hook names the baseline when an entry is taken out of it.
    project.write("ci/known.json", r#"{"schema_version": 1, "baseline": []}"#);
    assert_eq!(project.run(&["scan", "ci/known.json"]).code, 1);
}

#[test]
fn a_change_cannot_bring_its_own_baseline() {
    let project = super::committed(&[("cagelint.toml", "baseline = 'known.json'")]);
    project.write("compose.yaml", PRIVILEGED);
    project.run(&["scan", "--write-baseline"]);
    assert_eq!(project.run(&["scan"]).code, 0);
    assert_eq!(project.run(&["scan", "--policy-from", "main"]).code, 1);
}

#[test]
#[cfg(unix)]
fn the_config_cannot_send_a_baseline_out_of_the_repository() {
    let (project, outside) = (Project::new(&[]), Project::new(&[]));
    std::os::unix::fs::symlink(outside.path(), project.path().join("link")).unwrap();
    for (path, cause) in
        [("../known.json", "inside the repository"), ("link/known.json", "outside")]
    {
        project.write("cagelint.toml", format!("baseline = '{path}'"));
        assert_refused(&project.run(&["scan", "--write-baseline"]), cause);
    }
    assert!(!outside.path().join("known.json").exists());
}
