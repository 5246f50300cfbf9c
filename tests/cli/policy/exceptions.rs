//! `[[accept]]` entries and inline comments.

use proptest::prelude::*;

use super::PRIVILEGED;
use crate::support::{Project, check, seeded};

/// Every grant that is not marked must be accepted, and every comment must be in use.
#[track_caller]
fn check_comments(file: &str, text: &str, accepted: usize) {
    let project = Project::new(&[(file, text)]);
    let open = project.check(&[]);
    open.assert_none(&["unused-exception"]);
    assert_eq!(project.scan(&["--no-exceptions"]).0.len() - open.0.len(), accepted);
}

#[test]
fn an_entry_is_narrowed_by_workload_path_and_subject() {
    let config = "
[[accept]]
rule = 'dangerous-capability'
workload = 'vpn-*'
path = 'edge'
subject = 'NET_ADMIN'
reason = 'sets up the tunnel'
expires = 2999-01-01";
    let edge = "
services:
  vpn-eu:
    cap_add:
      - NET_ADMIN
      - SYS_ADMIN #> dangerous-capability
  web: {cap_add: [NET_ADMIN]} #> dangerous-capability";
    let core = "services: {vpn-us: {cap_add: [NET_ADMIN]}} #> dangerous-capability";
    check(&[("cagelint.toml", config), ("edge/compose.yaml", edge), ("core/compose.yaml", core)])
        .assert_none(&["unused-exception"]);
}

#[test]
fn idle_and_lapsed_entries_are_reported_except_on_a_partial_scan() {
    let config = "
[[accept]] #> unused-exception:low
rule = 'privileged'
reason = 'for now'
expires = '2021-03-04'
[[accept]] #> unused-exception:low
rule = 'docker-socket'
reason = 'long gone'";
    let compose = "services: {web: {privileged: true}} #> privileged";
    let project = Project::new(&[("cagelint.toml", config), ("compose.yaml", compose)]);
    let note = project.check(&[]).one("privileged")["related"][0]["message"].clone();
    assert_eq!(note, "this exception does not apply: it lapsed on 2021-03-04");
    project.scan(&["compose.yaml"]).assert_none(&["unused-exception"]);
}

#[test]
fn accepted_findings_are_left_out_of_sarif() {
    let config = "[[accept]]\nrule = 'privileged'\nreason = 'flashes firmware'";
    let run = Project::new(&[("cagelint.toml", config), ("compose.yaml", PRIVILEGED)])
        .run(&["scan", "--format", "sarif"]);
    assert!(
        run.json()["runs"][0]["results"]
            .as_array()
            .unwrap()
            .iter()
            .all(|result| result["ruleId"] != "privileged")
    );
    assert_eq!(run.code, 0);
}

#[test]
fn yaml_comments_cover_their_line_entry_or_service() {
    let compose = r#"
x-base: &base
  privileged: true #> privileged@plain
services:
  # cagelint: ignore[privileged, host-namespace] profiles the host
  # (agreed with the platform team)
  profiler:
    pid: host
    privileged: true
  merged:
    <<: *base # cagelint: ignore[privileged] flashes firmware
  plain:
    <<: *base
  mounts:
    labels: {note: it's "odd"}
    volumes:
    # cagelint: ignore[host-path] expires=2999-01-01 reads accounts
    - type: bind
      source: /etc
      target: /a
    - /proc:/b #> host-path
    # cagelint: ignore[dangerous-capability] mounts images
    cap_add:
    - SYS_ADMIN
    - SYS_MODULE"#;
    check_comments("compose.yaml", compose, 6);
    check_comments("compose.yaml", &compose.replace("\n  ", "\r\n  "), 6);
    let bare_returns = "services:\r  a:\r    # cagelint: ignore[privileged] why\r    privileged: true\r    pid: host\r";
    Project::new(&[("compose.yaml", bare_returns)])
        .scan(&[])
        .assert_none(&["privileged", "unused-exception"]);
}

#[test]
fn a_comment_on_one_container_is_not_for_those_that_take_from_it() {
    let compose = "
services:
  # cagelint: ignore[docker-socket] starts the others
  holder:
    volumes: ['/run/docker.sock:/s'] #> docker-socket@child
  child: {extends: holder}
  borrower: {volumes_from: [holder]} #> docker-socket@borrower
  reader:
    volumes: ['/etc:/e'] # cagelint: ignore[host-path] reads accounts
  second: {volumes_from: [reader]} #> host-path@second
  third:
    extends: holder # cagelint: ignore[docker-socket] stands in for it";
    check_comments("compose.yaml", compose, 3);
}

#[test]
fn strings_data_and_commented_out_code_are_not_exceptions() {
    let compose = r##"
services:
  a: {privileged: true, hostname: "x # cagelint: ignore[privileged] quoted"} #> privileged
  b:
    command: |
      # cagelint: ignore[privileged] a block of data
    privileged: true #> privileged
  c:
    command: "first
      # cagelint: ignore[privileged] still a string"
    privileged: true #> privileged
  d:
    # pid: host # cagelint: ignore[privileged] commented out
    privileged: true #> privileged"##;
    check_comments("compose.yaml", compose, 0);
}

#[test]
fn a_faulty_comment_says_why_it_does_not_apply() {
    for (comment, cause) in [
        ("ignore[privileged]", "gives no reason"),
        ("ignore[privilegd] typo", "did you mean `privileged`?"),
        ("ignore[privileged] expires=2020-01-01 old", "lapsed on 2020-01-01"),
        ("ignore[privileged] expires=soon vague", "not a date"),
    ] {
        let compose = format!("services:\n  a:\n    privileged: true # cagelint: {comment}\n");
        let run = Project::new(&[("compose.yaml", &compose)]).run(&["scan", "--format", "json"]);
        assert!(run.code == 1 && run.stdout.contains(cause), "{comment}: {}", run.stdout);
    }
}

#[test]
fn shell_comments_cover_a_continued_command() {
    let script = r##"
#!/bin/bash
echo "$(echo "it's")"
# cagelint: ignore[privileged] above
docker run --rm \
  --privileged \
  one
docker run --rm \
  --privileged two # cagelint: ignore[privileged] at the end
docker run --rm \
  -v /etc:/etc `# cagelint: ignore[host-path] between backticks` \
  -v /proc:/proc three #> host-path
cat <<TEXT
# cagelint: ignore[privileged] printed
TEXT
docker run --privileged four echo '# cagelint: ignore[privileged] quoted' #> privileged"##;
    check_comments("run.sh", script, 3);
}

#[test]
fn comments_work_in_a_workflow_script() {
    let workflow = "
on: push
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      # cagelint: ignore[privileged] registers emulators
      - run: docker run --privileged one
      - run: |
          # cagelint: ignore[privileged] loop devices
          docker run --privileged two
          docker run --privileged three #> privileged";
    check_comments(".github/workflows/build.yml", workflow, 2);
}

#[test]
fn comments_work_in_jsonc_and_templates() {
    let container = r#"
{
  "image": "a",
  // cagelint: ignore[privileged] runs an emulator
  "privileged": true,
  "name": "/* cagelint: ignore[dangerous-capability] a string */", "capAdd": ["SYS_ADMIN"] #> dangerous-capability
}"#;
    check_comments(".devcontainer/devcontainer.json", container, 1);
    let pod = "
apiVersion: v1
kind: Pod
metadata: {name: probe}
spec:
  containers:
    # cagelint: ignore[privileged] reads hardware counters
    - name: one
      securityContext: {privileged: true}
    - name: two
      securityContext: {privileged: true} #> privileged";
    check_comments("pod.yaml", pod, 1);
}

#[test]
fn comments_cover_a_call_or_one_argument() {
    let python = r##"
import docker

def start():
    client = docker.from_env()
    # cagelint: ignore[privileged] above the call
    client.containers.run(
        "one",
        privileged=True,
    )
    client.containers.run(
        "two",
        privileged=True,
    )  # noqa # cagelint: ignore[privileged] after the call
    """
    # cagelint: ignore[host-path] in a string
    """
    client.containers.run(
        "three",
        volumes=[
            "/etc:/etc",  # cagelint: ignore[host-path] one mount
            "/proc:/proc", #> host-path
        ],
    )"##;
    check_comments("start.py", python, 3);
    let script = r#"
import { spawn } from "node:child_process";
const quotes = /[`"]/;
/* cagelint: ignore[privileged] runs an emulator */
spawn("docker", [
  "run", "--privileged", "one",
]);
const note = `
// cagelint: ignore[privileged] in a template`;
spawn("docker", ["run", "--privileged", "two"]); #> privileged"#;
    check_comments("start.ts", script, 1);
}

#[test]
fn a_dockerfile_comment_covers_the_next_instruction() {
    let dockerfile = "FROM a\n# cagelint: ignore[docker-socket] the image is a runner\nVOLUME /var/run/docker.sock";
    check_comments("Dockerfile", dockerfile, 1);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_text_around_a_marker_is_read_without_failing(
        pieces in prop::collection::vec(prop::sample::select(&[
            "# cagelint: ignore[privileged] é", "\n", "\"", "'", "`", "\\", "<<E", "$(", ")", ": |", " ", "é", "\r", "/*",
        ][..]), 0..30),
    ) {
        let noise = pieces.concat();
        let (compose, script) = (format!("{PRIVILEGED}{noise}"), format!("docker run a\n{noise}"));
        let run = Project::new(&[("compose.yaml", &compose), ("run.sh", &script)]).run(&["scan", "--format", "json"]);
        prop_assert!(run.code < 2, "{}", run.stderr);
    }
}

#[test]
fn recipes_and_batch_files_have_comments_of_their_own() {
    let launch = "docker run --privileged";
    let ignore = "cagelint: ignore[privileged] needed";
    let make = format!("a:\n\t@# {ignore}\n\t{launch} a\n\t{launch} b #> privileged\n");
    let batch =
        format!("REM {ignore}\n{launch} a\n:: {ignore}\n{launch} b\n{launch} c #> privileged\n");
    check(&[("Makefile", &make), ("run.bat", &batch)]).assert_none(&["unused-exception"]);
}

#[test]
fn a_role_or_mount_entry_that_matches_nothing_is_reported() {
    let config = "
[[workload]]
name = 'web'
role = 'sandbox'

[[workload]] #> unused-exception
name = 'wbe'
role = 'sandbox'

[[mount]]
id = 'used'
host = './work'
access = 'read'
purpose = 'covers the mount, though it objects to writing'

[[mount]] #> unused-exception
id = 'elsewhere'
host = './other'
access = 'read'
purpose = 'nothing mounts it'
";
    let compose = "services: {web: {volumes: ['./work:/w']}} #> host-path";
    let project = Project::new(&[("cagelint.toml", config), ("compose.yaml", compose)]);
    assert_eq!(project.check(&[]).matching("unused-exception").len(), 2);
    project.scan(&["compose.yaml"]).assert_none(&["unused-exception"]);
}

#[test]
fn an_entry_may_spell_out_a_subject_that_reports_mask() {
    let folder = "/srv/Zk3vQ8nT1xW7pLr5Yb9mC2dH6sJ4";
    let project = crate::support::Project::new(&[
        ("run.sh", &format!("docker run -v {folder}:/data tools")),
        (
            "cagelint.toml",
            &format!(
                "[[accept]]\nrule = \"host-path\"\nsubject = \"{folder}\"\nreason = \"its data\"\n"
            ),
        ),
    ]);

    project.scan(&[]).assert_none(&["host-path", "unused-exception"]);
}
