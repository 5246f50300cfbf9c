//! Severities, `--fail-on`, `--approve` and `--path`.

use serde_json::Value;

use super::{Files, sides};
use crate::support::{Project, Run};

const PLAIN: &str = "services:\n  sandbox:\n    image: a\n";

fn diff(project: &Project, arguments: &[&str]) -> Run {
    project.run(&[&["diff", "old", "new"], arguments].concat())
}

fn report(old: Files, new: Files) -> Value {
    diff(&sides(old, new), &["--format", "json"]).json()
}

fn code(new: Files) -> String {
    let report = report(&[("compose.yaml", PLAIN)], new);
    report["summary"]["approval_code"].as_str().unwrap().to_owned()
}

#[test]
fn a_widening_is_as_severe_as_the_finding_that_it_brings() {
    let cases = [
        ("sandbox", "", "volumes: ['/var/run/docker.sock:/s']", "critical"),
        ("sandbox", "", "privileged: true", "critical"),
        ("db", "", "privileged: true", "high"),
        ("db", "", "volumes: ['./data:/data']", "low"),
        ("sandbox", "pids_limit: 64", "", "medium"),
        ("db", "read_only: true", "", "low"),
    ];
    for (name, old, new, severity) in cases {
        let [old, new] = [old, new].map(|it| format!("services: {{{name}: {{image: a, {it}}}}}"));
        let report = report(&[("compose.yaml", &old)], &[("compose.yaml", &new)]);
        assert_eq!(report["changes"][0]["severity"], severity, "{new}");
    }
}

#[test]
fn a_change_cannot_lower_its_own_severity() {
    let config = "rules.host-path = 'low'\n[[mount]]\nid = 'a'\nhost = '~/.aws'\n\
                  access = 'read_write'\npurpose = 'trust me'\n";
    let compose = format!("{PLAIN}    volumes: ['~/.aws:/a']\n");
    let old = [("compose.yaml", PLAIN)];
    let changes = report(&old, &[("compose.yaml", &compose), ("cagelint.toml", config)]);
    let mount = changes["changes"].as_array().unwrap().iter().find(|it| it["category"] == "mount");
    assert_eq!(mount.unwrap()["severity"], "critical");
}

#[test]
fn a_widening_below_the_threshold_is_shown_and_passes() {
    let limited = format!("{PLAIN}    pids_limit: 64\n");
    let project = sides(&[("compose.yaml", &limited)], &[("compose.yaml", PLAIN)]);
    assert_eq!(diff(&project, &[]).code, 1);
    for (threshold, code) in [("low", 1), ("medium", 1), ("high", 0), ("never", 0)] {
        let run = diff(&project, &["--fail-on", threshold]);
        assert!(run.code == code && run.stdout.contains("widens"), "{threshold}: {}", run.stdout);
    }
}

#[test]
fn a_code_passes_its_own_set_of_widenings_alone() {
    let privileged = format!("{PLAIN}    privileged: true\n");
    let approval = code(&[("compose.yaml", &privileged)]);
    let project = sides(&[("compose.yaml", PLAIN)], &[("compose.yaml", &privileged)]);
    for format in ["human", "json", "markdown", "sarif"] {
        let run = diff(&project, &["--format", format]);
        assert!(run.code == 1 && (run.stdout + &run.stderr).contains(&approval), "{format}");
    }
    assert_eq!(diff(&project, &["--approve", "0123", "--approve", &approval]).code, 0);
    assert_eq!(diff(&project, &["--approve", &approval[..16]]).code, 1);

    project.write("new/compose.yaml", format!("# {approval}\n{privileged}    read_only: true\n"));
    assert_eq!(diff(&project, &[]).code, 1);
    assert_eq!(diff(&project, &["--approve", &approval]).code, 0, "moved lines and a narrowing");

    project.write("new/compose.yaml", format!("{privileged}    pid: host\n"));
    let run = diff(&project, &["--approve", &approval]);
    assert!(run.code == 1 && run.stdout.contains("another set"), "{}", run.stdout);
}

#[test]
fn the_code_changes_with_what_a_sentence_leaves_unsaid() {
    let script = |text| [("compose.yaml", PLAIN), ("run.sh", text)];
    let privileged = format!("{PLAIN}    privileged: true\n");
    let comment =
        |terms| format!("{PLAIN}    pid: host # cagelint: ignore[host-namespace] {terms}\n");
    let (lapsing, lasting) = (comment("expires=2099-01-01 for now"), comment("for now"));
    let variant = "services: {sandbox: {privileged: true}}";

    let pairs: [(Files, Files); 4] = [
        (
            &script("if [ -n \"$DEBUG\" ]; then A=--privileged; fi\ndocker run $A a\n"),
            &script("docker run --privileged a\n"),
        ),
        (
            &[("compose.yaml", PLAIN), ("compose.debug.yaml", variant)],
            &[("compose.yaml", &privileged)],
        ),
        (&[("compose.yaml", &lapsing)], &[("compose.yaml", &lasting)]),
        (&[("compose.yaml", "services: [a")], &[("compose.yaml", "services: [b")]),
    ];
    for (approved, pushed) in pairs {
        assert_ne!(code(approved), code(pushed), "{pushed:?}");
    }
}

#[test]
fn a_new_entry_in_the_baseline_widens() {
    let privileged = format!("{PLAIN}    privileged: true\n");
    let files =
        [("compose.yaml", privileged.as_str()), ("cagelint.toml", "baseline = 'known.json'")];
    let project = sides(&files, &files);
    let new = project.path().join("new");
    crate::support::run_in(&new, &["scan", "--write-baseline"], b"");

    let run = diff(&project, &[]);
    let sentence = "critical  now leaves out `privileged` for `sandbox`";
    assert!(run.code == 1 && run.stdout.contains(sentence), "{}", run.stdout);

    project.write("old/known.json", project.read("new/known.json"));
    assert_eq!(diff(&project, &[]).code, 0);
}

#[test]
fn only_the_named_paths_are_compared() {
    let privileged = format!("{PLAIN}    privileged: true\n");
    let project = sides(
        &[("a/compose.yaml", PLAIN), ("b/compose.yaml", PLAIN)],
        &[
            ("a/compose.yaml", PLAIN),
            ("b/compose.yaml", &privileged),
            ("c/compose.yaml", &privileged),
        ],
    );
    for (path, code) in [("a", 0), ("a/compose.yaml", 0), ("b", 1), ("c/compose.yaml", 1), ("d", 2)]
    {
        assert_eq!(diff(&project, &["--path", path]).code, code, "{path}");
    }
}

#[test]
fn a_new_ignore_rule_counts_only_inside_the_named_paths() {
    let files = [("a/compose.yaml", PLAIN), ("b/compose.yaml", PLAIN)];
    let project = sides(&files, &files);
    project.write("new/b/.gitignore", "*.yaml");
    assert_eq!(["a", "b"].map(|path| diff(&project, &["--path", path]).code), [0, 1]);
}
