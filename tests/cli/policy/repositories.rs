//! Several repositories in one scan.

use super::PRIVILEGED;
use crate::support::Project;

fn repositories() -> Project {
    let accept = "[[accept]]\nrule = 'privileged'\npath = './compose.yaml'\nreason = 'needs it'";
    Project::new(&[
        ("a/.git/HEAD", ""),
        ("a/compose.yaml", PRIVILEGED),
        ("a/cagelint.toml", "[[workload]]\nname = 'web'\nrole = 'sandbox'"),
        ("b/.git/HEAD", ""),
        ("b/compose.yaml", PRIVILEGED),
        ("c/.git/HEAD", ""),
        ("c/compose.yaml", PRIVILEGED),
        ("c/cagelint.toml", accept),
    ])
}

#[test]
fn each_is_held_to_its_own_policy() {
    let project = repositories();
    let findings = project.scan(&["a", "b", "c"]);
    assert_eq!(findings.one("privileged:critical")["workload_id"], "a/compose.yaml#web");
    assert_eq!(findings.one("privileged:high")["path"], "b/compose.yaml");
    let both = findings.matching("privileged");
    assert_ne!(both[0]["fingerprint"], both[1]["fingerprint"]);

    let report = project.run(&["scan", "a", "b", "c"]).stdout;
    assert!(report.contains("b/compose.yaml:4") && report.contains("1 accepted"), "{report}");

    let roles: Vec<_> =
        project.inventory(&["a", "b"]).iter().map(|it| it["role"].clone()).collect();
    assert_eq!(roles, ["sandbox", "service"]);
}

#[test]
fn each_keeps_its_own_baseline_and_fixes() {
    let project = repositories();
    project.write("b/cagelint.toml", "baseline = 'known.json'");
    crate::support::run_in(&project.path().join("b"), &["scan", "--write-baseline"], b"");
    assert_eq!(project.run(&["scan", "b", "c"]).code, 0);

    project.write("b/cagelint.toml", "");
    let run = project.run(&["scan", "a", "b", "c", "--fix", "--unsafe-fixes", "--verbose"]);
    assert!(run.code < 2 && run.stdout.contains("a/compose.yaml"), "{}", run.stderr);
    let is_fixed =
        |name| project.read(&format!("{name}/compose.yaml")).contains("privileged: false");
    assert_eq!(["a", "b", "c"].map(is_fixed), [true, true, false]);
}

#[test]
fn a_config_that_cannot_apply_is_pointed_out() {
    let run = repositories().run(&["scan", "a", "b", "--write-baseline"]);
    assert!(run.stderr.contains("the config in `a` does not apply"), "{}", run.stderr);
}

#[test]
fn each_has_a_leading_row_and_its_own_threshold() {
    let project = repositories();
    project.write("b/cagelint.toml", "fail-on = 'critical'");
    assert_eq!(project.run(&["scan", "b", "c"]).code, 0);

    let report = |format| project.run(&["scan", "a", "b", "c", "--format", format]).stdout;
    let human = report("human");
    let rows: Vec<String> =
        human.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[1..4], ["a 1 host-root 1 0", "b 0 no agent 0 0", "c 0 no agent 0 1"]);
    assert!(report("markdown").contains("| `a` | 1 | host-root | 1 | 0 |"));
    assert!(report("html").contains("a</a></td><td>1</td><td>host-root</td>"));
    for format in ["sarif", "github", "gitlab", "concise"] {
        assert!(report(format).contains("b/compose.yaml"), "{format}");
    }
}

#[test]
fn outside_git_a_folder_with_a_config_is_a_repository() {
    let project = Project::new(&[
        ("a/compose.yaml", PRIVILEGED),
        ("a/cagelint.toml", "[[workload]]\nname = 'web'\nrole = 'sandbox'"),
        ("b/compose.yaml", PRIVILEGED),
        ("c/compose.yaml", PRIVILEGED),
    ]);
    assert_eq!(project.scan(&["a", "b"]).one("privileged:critical")["path"], "a/compose.yaml");
    assert!(!project.run(&["scan", "b", "c"]).stdout.contains("REPOSITORY"));

    project.write("b/cagelint.toml", "nonsense = 1");
    assert!(project.run(&["scan", "a", "b"]).stderr.contains("in `b`, "));
}
