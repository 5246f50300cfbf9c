//! Interpolation, `.env` and `env_file`.

use proptest::prelude::*;

use super::host_paths;
use crate::support::{Project, check, seeded};

/// What `expression` becomes in a host path, with `dotenv` as the project's `.env`.
fn expanded(dotenv: &str, expression: &str) -> String {
    let mount = serde_json::json!({"type": "bind", "source": format!("/srv/<{expression}>"), "target": "/t"});
    let project = Project::new(&[(
        "compose.yaml",
        &format!("services: {{web: {{image: a, volumes: [{mount}]}}}}"),
    )]);
    project.write(".env", dotenv);
    host_paths(&project, "web")[0].trim_start_matches("/srv/<").trim_end_matches('>').to_owned()
}

#[test]
fn every_operator_gives_what_compose_gives() {
    let cases = [
        ("$SET ${SET} $$SET $1 $", "v v $SET $1 $"),
        ("${SET:-d} ${EMPTY:-d} ${UNSET:-d}", "v d d"),
        ("${SET-d} ${EMPTY-d} ${UNSET-d}", "v  d"),
        ("${SET:+r} ${EMPTY:+r} ${UNSET:+r}", "r  "),
        ("${SET+r} ${EMPTY+r} ${UNSET+r}", "r r "),
        ("${SET:?e} ${SET?e} ${EMPTY?e}", "v v "),
        ("${UNSET:-${OTHER:-$SET}} ${UNSET:-{a}b}c}", "v {a}bc}"),
        ("$UNSET ${UNSET:?needed} ${PATH}", "$UNSET ${UNSET:?needed} ${PATH}"),
    ];
    for (expression, value) in cases {
        assert_eq!(expanded("SET=v\nEMPTY=\n", expression), value, "{expression}");
    }
}

#[test]
fn an_env_file_is_read_as_compose_reads_it() {
    let cases = [
        ("A=a b # note", "a b"),
        ("A=a#b", "a#b"),
        ("A: a", "a"),
        ("B=b\rA=a\r", "a"),
        ("A=a\n# note\rA=hidden\n", "a"),
        ("export A = a  \r\n", "a"),
        ("\u{feff}A=é", "é"),
        ("B=b\nA=\"$B \\$B \\\"q\\\"\" # note", "b $B \"q\""),
        ("B=b\nA='$B \\' #'", "$B ' #"),
        ("B=\"x\nA=inside\"\nA=${C:-c}", "c"),
        ("A=first\nA=${A}2", "first2"),
    ];
    for (dotenv, value) in cases {
        assert_eq!(expanded(dotenv, "$A"), value, "{dotenv}");
    }
}

#[test]
fn a_finding_cites_the_variable_that_causes_it() {
    check(&[
        ("compose.yaml", "services: {web: {image: a, volumes: ['$ENGINE:/s']}} #> docker-socket"),
        (".env", "OTHER=1\nENGINE=/run/docker.sock #~ docker-socket"),
    ]);
}

#[test]
fn the_hosts_own_variables_cite_no_place() {
    let findings = check(&[(
        "compose.yaml",
        "services: {web: {image: a, volumes: ['$HOME/.ssh:/s']}} #> host-path:high",
    )]);
    assert_eq!(findings.one("host-path")["related"], serde_json::json!([]));
}

#[test]
fn the_env_file_option_replaces_the_projects_own() {
    let project = Project::new(&[
        (
            "compose.yaml",
            "services:\n  web:\n    image: a\n    pid: ${PID:-}\n    privileged: ${ALL:-false} #> privileged",
        ),
        (".env", "PID=host"),
        ("ci.env", "ALL=true"),
    ]);
    project.check(&["--env-file", "ci.env"]);
}

#[test]
fn a_credential_with_a_blank_or_dummy_default_is_still_passed_through() {
    let file = "
services:
  sandbox:
    image: a
    environment:
      - GITHUB_TOKEN=${GITHUB_TOKEN:-} #> secret-env:high
      - NPM_TOKEN=${NPM_TOKEN:-changeme} #> secret-env:high
      - SLACK_TOKEN #> secret-env:high
      - GITLAB_TOKEN=
      - LOG_LEVEL=${LOG_LEVEL:-}
";
    check(&[("compose.yaml", file), (".env", "SLACK_TOKEN=")]);
}

#[test]
fn later_env_files_and_the_environment_win() {
    check(&[
        (
            "compose.yaml",
            "services: {web: {image: a, env_file: [a.env, b.env], environment: {C_TOKEN: ''}}}",
        ),
        (
            "a.env",
            "A_TOKEN=k3j4h5g6f7d8 #> secret-env:medium\nB_TOKEN=k3j4h5g6f7d8\nC_TOKEN=k3j4h5g6f7d8",
        ),
        ("b.env", "B_TOKEN="),
    ]);
}

#[test]
fn an_absent_env_file_is_unresolved_or_known_by_its_example() {
    let file = "
services:
  needed: {image: a, env_file: absent.env} #> unresolved
  optional: {image: a, env_file: [{path: absent.env, required: false}]}
  outside: {image: a, env_file: [{path: ~/keys.env, required: false}]} #> unresolved
  sandbox: {image: a, env_file: .env} #> secret-env:high
";
    check(&[
        ("compose.yaml", file),
        (".env.example", "LOG_LEVEL=info\nGITHUB_TOKEN= #~ secret-env"),
    ]);
}

#[test]
fn a_broken_env_file_is_a_finding_that_quotes_nothing() {
    let project = Project::new(&[
        ("compose.yaml", "services: {web: {image: a, pid: $PID}} #> host-namespace"),
        (".env", "API_TOKEN=\"k3j4h5g6f7d8 #> unreadable-input\nPID=host"),
    ]);
    project.check(&[]);
    assert!(!project.run(&["scan", "--verbose"]).stdout.contains("k3j4h5g6f7d8"));
}

#[test]
fn variables_that_double_are_refused() {
    let doubling: String =
        (1..60).map(|index| format!("A{index}=$A{0}$A{0}\n", index - 1)).collect();
    check(&[
        (
            "compose.yaml",
            "services: {web: {image: $A59, pid: host}} #> unreadable-input, host-namespace",
        ),
        (".env", &format!("A0=0123456789\n{doubling}")),
    ]);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_quoted_value_comes_through_unchanged(value in "[a-cé界 #$'\"{}=:-]{1,12}") {
        let escaped = value.replace('"', "\\\"").replace('$', "\\$");
        prop_assert_eq!(expanded(&format!("A=\"{escaped}\""), "${A}"), value);
    }

    #[test]
    fn no_expression_hides_the_rest_of_a_service(lines in prop::collection::vec("[Aé$:{}+?'\"\\\\ #=-]{0,16}", 40)) {
        let labels = serde_json::json!(lines);
        let project = Project::new(&[("compose.yaml", &format!("services: {{web: {{image: a, pid: host, labels: {labels}}}}}"))]);
        project.write(".env", lines.iter().map(|line| format!("A={line}\n")).collect::<String>());
        project.scan(&[]).one("host-namespace");
    }
}
