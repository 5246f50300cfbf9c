//! Charts that would take too much, and templates made at random.

use proptest::prelude::*;

use super::{MANIFEST, archive, pod};
use crate::support::{Findings, Project, seeded};

/// Scans a chart that also has one good template, which must still be read.
#[track_caller]
fn scan_beside_good(prepare: impl FnOnce(&Project)) -> Findings {
    let good = pod("  hostPID: true\n  containers: [{name: good, image: a}]");
    let project = Project::new(&[MANIFEST, ("templates/good.yaml", &good)]);
    prepare(&project);
    let run = project.run(&["scan", "--format", "json"]);
    assert_eq!(run.stderr, "");
    let findings = run.findings();
    findings.one("host-namespace@good");
    findings
}

#[track_caller]
fn assert_refused(findings: &Findings, path: &str, cause: &str) {
    let finding = findings.one("unreadable-input");
    assert_eq!(finding["path"], path);
    assert!(finding["message"].as_str().unwrap().contains(cause), "{finding}");
}

#[test]
fn a_template_past_a_limit_is_refused_alone() {
    let branches = format!("{{{{ if 0 }}}}{}{{{{ end }}}}x", "{{ else if 0 }}".repeat(20_000));
    let cases = [
        (
            r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
            "nest past the limit",
        ),
        (r#"{{ $t := "{{ tpl . . }}" }}{{ tpl $t $t }}"#, "nest past the limit"),
        ("{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}x", "steps"),
        ("{{ until 9000000000 }}", "steps"),
        (r#"{{ repeat 9000000000 "x" }}"#, "16 MiB"),
        (r#"{{ indent 9000000000 "x" }}"#, "16 MiB"),
        (r#"{{ printf "%9000000000s" "x" }}"#, "16 MiB"),
        (r#"{{ $s := repeat 999 "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}x"#, "16 MiB"),
        (r#"{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ toYaml $d }}"#, "nests deeper"),
        (r#"{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ merge $d $d }}"#, "nests deeper"),
        ("{{ $l := list }}{{ range 200000 }}{{ $l = list $l }}{{ end }}{{ $l }}", "nests deeper"),
        (&branches, "`else` branches"),
    ];
    for (template, cause) in cases {
        let findings = scan_beside_good(|project| project.write("templates/bad.yaml", template));
        assert_refused(&findings, "templates/bad.yaml", cause);
    }
}

#[test]
fn an_archive_that_cannot_be_unpacked_is_refused_alone() {
    let oversized =
        archive(&[("box/Chart.yaml", b"name: box"), ("box/values.yaml", &vec![b' '; 17 << 20])]);
    let cases = [
        (oversized, "16 MiB"),
        (b"text".to_vec(), "not a gzipped"),
        (archive(&[("box/a", b"")]), "no chart"),
    ];
    for (bytes, cause) in cases {
        let findings = scan_beside_good(|project| project.write("charts/box-1.0.0.tgz", bytes));
        assert_refused(&findings, "charts/box-1.0.0.tgz", cause);
    }
}

#[test]
fn aliases_cannot_multiply_without_end() {
    let findings = scan_beside_good(|project| {
        let aliases: Vec<String> =
            (0..40).map(|index| format!("{{name: box, alias: a{index}}}")).collect();
        for (folder, name) in [("", "web"), ("charts/box/", "box")] {
            project.write(
                &format!("{folder}Chart.yaml"),
                format!("{{name: {name}, dependencies: [{}]}}", aliases.join(", ")),
            );
        }
        project.write("charts/box/charts/box/Chart.yaml", "name: box");
    });
    assert_refused(&findings, "Chart.yaml", "subcharts");
}

fn expression() -> impl Strategy<Value = String> {
    let atoms = [
        ".",
        ".Values",
        ".Values.a.b",
        ".Files",
        "nil",
        "true",
        "0",
        "-7",
        "3",
        "1.5",
        r#""""#,
        r#""é%s[ 1.2""#,
        "list",
        "dict",
        "uuidv4",
    ];
    let functions = "abbrev abbrevboth and append b32dec camelcase chunk concat default dig div eq ext first fromYaml
        has include indent index join kebabcase merge mod pick printf quote regexFind regexReplaceAll regexSplit replace
        required round semver semverCompare seq set slice split splitn substr title toJson toToml toYaml tpl trimAll
        trunc untilStep urlParse wrap wrapWith";
    let functions = prop::sample::select(functions.split_whitespace().collect::<Vec<_>>());
    prop::sample::select(atoms.to_vec()).prop_map(str::to_owned).prop_recursive(
        3,
        12,
        3,
        move |inner| {
            let call = |(name, arguments): (&str, Vec<String>)| {
                format!("({name} {})", arguments.join(" "))
            };
            (functions.clone(), prop::collection::vec(inner, 1..4)).prop_map(call)
        },
    )
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_call_stops_the_rendering(expressions in prop::collection::vec(expression(), 200)) {
        scan_beside_good(|project| {
            for (index, expression) in expressions.iter().enumerate() {
                project.write(&format!("templates/{index}.yaml"), format!("{{{{ $_ := {expression} }}}}a: b"));
            }
        });
    }
}
