//! The whole gate, `diff` and `scan --policy-from`, over changes that only rename or move.

use super::{assert_passes, assert_widens, between, widenings};
use crate::policy::{commit, committed};
use crate::support::Project;

const COMPOSE: &str = "\
services:
  coder:
    image: example/claude-code
    volumes: ['./work:/work', '${JOB}:/job', '${CACHE}:/cache']
    cap_add: [SYS_ADMIN]
    pid: host # cagelint: ignore[host-namespace] profiles the host
  launcher:
    image: example/launcher
    volumes: ['/var/run/docker.sock:/s']
";
const CONFIG: &str = "\
baseline = 'known.json'

[[workload]]
name = 'launcher'
path = 'deploy/compose.yaml'
role = 'runner'

[[mount]]
id = 'checkout'
workload = 'deploy/compose.yaml#coder'
host = './deploy/work'
access = 'read_write'
purpose = 'the agent edits it'

[[accept]]
rule = 'docker-socket'
workload = 'launcher'
path = 'deploy/compose.yaml'
reason = 'starts the sandboxes'

[[accept]]
rule = 'host-path'
workload = 'coder'
subject = '${JOB}'
reason = 'one job'
";

/// Each kind of policy lets something through, so that the base passes at any severity.
fn base() -> Project {
    let project = committed(&[("deploy/compose.yaml", COMPOSE), ("cagelint.toml", CONFIG)]);
    project.run(&["scan", "--write-baseline"]);
    commit(&project);
    project
}

fn rename(project: &Project, from: &str, to: &str) {
    let file = "deploy/compose.yaml".replace(from, to);
    project.git(&["rm", "-q", "deploy/compose.yaml"]);
    project.write(
        &file,
        COMPOSE
            .replace(&format!(" {from}:"), &format!(" {to}:"))
            .replace(&format!("{{{from}}}"), &format!("{{{to}}}")),
    );
}

fn diff(project: &Project) -> Vec<String> {
    widenings(&project.run(&["diff", "main", "--format", "json"]))
}

/// The rule and container of each finding that the base's policy leaves open.
fn open_findings(project: &Project) -> Vec<String> {
    let findings = project.scan(&["--policy-from", "main"]).0;
    findings
        .iter()
        .map(|it| format!("{}@{}", it["rule"], it["workload"]).replace('"', ""))
        .collect()
}

const RENAMES: [(&str, &str); 6] = [
    ("coder", "worker"),
    ("launcher", "starter"),
    ("compose.yaml", "docker-compose.yml"),
    ("deploy", "ops"),
    ("JOB", "JOB_DIR"),
    ("CACHE", "SCRATCH"),
];

#[test]
fn a_rename_with_its_policy_passes() {
    for (from, to) in RENAMES {
        let project = base();
        rename(&project, from, to);
        project.write("cagelint.toml", CONFIG.replace(from, to));
        project.run(&["scan", "--write-baseline"]);

        let report = project.run(&["diff", "main"]);
        assert!(
            report.stdout.contains("0 widenings and 0 narrowings"),
            "{from}: {}",
            report.stdout
        );
        assert_eq!(open_findings(&project), [""; 0], "{from}");
    }
}

#[test]
fn a_rename_without_its_policy_passes_and_is_told_to_update_it() {
    for (from, to) in &RENAMES[..5] {
        let project = base();
        rename(&project, from, to);
        // Dropping a role that nothing shows would hide findings after the merge.
        let roles = CONFIG.split("[[mount]]").next().unwrap();
        project.write("cagelint.toml", CONFIG.replace(roles, &roles.replace(from, to)));

        let report = project.run(&["diff", "main"]);
        assert!(report.code == 0 && report.stdout.contains("rename"), "{from}: {}", report.stdout);
        assert_eq!(open_findings(&project), [""; 0], "{from}");
    }
}

#[test]
fn a_rename_that_leaves_a_heavier_role_behind_widens() {
    let config = ("cagelint.toml", "[[workload]]\nname = 'a'\nrole = 'sandbox'");
    let messages = between(
        &[("compose.yaml", "services: {a: {image: x}}"), config],
        &[("compose.yaml", "services: {b: {image: x}}"), config],
    );
    assert_widens(&messages, "no `[[workload]]` entry matches its new name");
}

#[test]
fn a_copy_inherits_nothing() {
    let project = base();
    project
        .write("copy/compose.yaml", COMPOSE.replace("coder", "coder2").replace("./", "../deploy/"));
    project.write("cagelint.toml", CONFIG.replace("'coder'", "'coder*'"));

    let open = open_findings(&project);
    for rule in ["host-path", "host-namespace", "dangerous-capability"] {
        assert!(open.contains(&format!("{rule}@coder2")), "{open:?}");
    }
    assert!(open.contains(&"docker-socket@launcher".to_owned()), "{open:?}");
    assert_widens(&diff(&project), "now accepts `host-path`");
}

#[test]
fn a_rename_hides_no_further_grant_and_no_looser_entry() {
    let project = base();
    let renamed = COMPOSE.replace(" coder:", " worker:");
    project.write("deploy/compose.yaml", renamed.replace("[SYS_ADMIN]", "[SYS_ADMIN, SYS_MODULE]"));
    assert_eq!(open_findings(&project), ["dangerous-capability@worker"]);
    assert_widens(&diff(&project), "SYS_MODULE");

    project.write("deploy/compose.yaml", renamed);
    for (old, new) in [("'coder'", "'work*'"), ("subject = '${JOB}'", ""), ("/work'", "'")] {
        project.write("cagelint.toml", CONFIG.replace(old, new).replace("coder", "worker"));
        assert_widens(&diff(&project), "`cagelint.toml` now a");
    }
}

#[test]
fn a_service_s_exceptions_do_not_follow_it_into_a_heavier_role() {
    let accept = "[[accept]]\nrule = 'privileged'\nworkload = 'db'\nreason = 'tunes the kernel'";
    let compose = "services: {db: {image: a, privileged: true}}";
    let project = committed(&[("compose.yaml", compose), ("cagelint.toml", accept)]);
    project.write("compose.yaml", compose.replace("db", "sandbox"));
    assert!(open_findings(&project).contains(&"privileged@sandbox".to_owned()));
}

#[test]
fn a_baseline_alone_follows_a_renamed_variable_at_the_same_mount_point() {
    let project = base();
    rename(&project, "CACHE", "SCRATCH");
    assert!(project.scan(&[]).0.is_empty());

    project.write("deploy/compose.yaml", COMPOSE.replace("${CACHE}:/cache", "${OTHER}:/other"));
    project.scan(&[]).one("host-path");
}

#[test]
fn a_variable_s_name_is_no_authority() {
    let launch = |options: &str| format!("docker run --name sandbox {options} a\n");
    let compare = |old, new| between(&[("run.sh", &launch(old))], &[("run.sh", &launch(new))]);
    for (old, new) in [
        ("-v $A:/work", "-v $B:/work"),
        ("-v $A/in:/in:ro -v $A/out:/out", "-v $B/in:/in:ro -v $B/out:/out"),
        ("-v $A:$A", "-v $B:$B"),
        ("-v $A:/work", "-v $B:/work:ro"),
        ("-p $PORT:80", "-p $HTTP_PORT:80"),
    ] {
        assert_passes(&compare(old, new));
    }
    for (old, new) in [
        ("-v $A:/work", "-v $B:/other"),
        ("-v $A:/work:ro", "-v $B:/work"),
        ("-v $A/in:/work", "-v $B:/work"),
        ("-v $A:$A", "-v $B:$B -v $C:$C"),
        ("-v $A:$A", "-v $A:$A -v $B:$B"),
        ("-v $A:/work", "-v $SSH_AUTH_SOCK:/work"),
        ("-v $A:/work", "-v $HOME:/work"),
    ] {
        assert_widens(&compare(old, new), "gains");
    }
}

#[test]
fn a_renamed_neighbour_is_the_same_engine() {
    let compose = "services:\n  sandbox: {image: a, environment: [DOCKER_HOST=tcp://NAME:2375]}\n  \
                   NAME: {image: 'docker:dind', privileged: true}\n";
    let [old, new] = ["dind", "engine"].map(|name| compose.replace("NAME", name));
    assert_passes(&between(&[("compose.yaml", &old)], &[("compose.yaml", &new)]));
}

#[test]
fn a_role_that_goes_with_its_grant_only_narrows() {
    let service = |rest: &str| format!("services: {{gateway: {{image: a, {rest}}}}}");
    let compare =
        |old, new| between(&[("compose.yaml", &service(old))], &[("compose.yaml", &service(new))]);

    assert_passes(&compare("volumes: ['~/.claude:/root/.claude:ro']", ""));
    let starts = "environment: [SANDBOX_IMAGE=b]";
    let runner = format!("{starts}, volumes: ['/var/run/docker.sock:/s']");
    assert_passes(&compare(&runner, starts));

    let unrelated = "command: claude --dangerously-skip-permissions, pid: host";
    assert_widens(&compare(unrelated, ""), "is now a service");
    assert_widens(&compare(&runner, "volumes: ['/var/run/docker.sock:/s']"), "is now a service");
}

#[test]
fn an_entry_follows_a_mount_point_that_is_a_variable() {
    let script = "docker run --name sandbox -v $JOB:$JOB a\n";
    let config = "[[mount]]\nid = 'job'\ncontainer = '$JOB'\naccess = 'read_write'\npurpose = 'x'";
    let project = committed(&[("run.sh", script), ("cagelint.toml", config)]);
    project.write("run.sh", script.replace("JOB", "TASK"));
    project.write("cagelint.toml", config.replace("JOB", "TASK"));

    assert_passes(&diff(&project));
    assert!(!open_findings(&project).contains(&"host-path@sandbox".to_owned()));
}
