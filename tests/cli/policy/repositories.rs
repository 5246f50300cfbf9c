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
    assert!(report.contains("b/compose.yaml:4:5") && report.contains("1 accepted"), "{report}");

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
