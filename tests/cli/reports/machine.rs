//! JSON, SARIF, annotations, Code Quality and Markdown.

use serde_json::{Value, json};

use super::{COMPOSE, assert_in_order, project};
use crate::support::Project;

const ACCEPT_DB: &str =
    "[[accept]]\nrule = 'privileged'\nworkload = 'db'\nreason = 'tunes the kernel'\n";

fn sarif_run(project: &Project) -> Value {
    project.run(&["scan", "--format", "sarif"]).json()["runs"][0].clone()
}

#[test]
fn the_json_summary_counts_what_is_not_shown() {
    let project = Project::new(&[("compose.yaml", COMPOSE), ("cagelint.toml", ACCEPT_DB)]);
    let document = project.run(&["scan", "--format", "json", "--min-severity", "medium"]).json();
    let expected = json!({
        "passed": false, "fail_on": "high", "failing": 1, "total": 3, "critical": 1, "high": 0, "medium": 1, "low": 1,
        "min_severity": "medium", "hidden": 1, "hidden_failing": 0, "accepted": 1, "baselined": 0,
        "workloads": {"sandbox": 1, "runner": 0, "service": 1}, "read": {"Compose file": 1},
    });
    assert_eq!((&document["schema_version"], &document["summary"]), (&json!(1), &expected));
    assert_eq!(document["findings"].as_array().unwrap().len(), 2);
}

#[test]
fn a_json_finding_has_the_fields_of_the_contract() {
    let findings = project().scan(&[]);
    let finding = findings.one("docker-socket");
    let expected = json!({
        "severity": "critical", "path": "compose.yaml", "line": 16, "column": 9, "end_line": 16, "end_column": 50,
        "workload": "sandbox", "workload_id": "compose.yaml#sandbox", "role": "sandbox", "variant": null,
        "condition": null, "asi": ["ASI10", "ASI05"], "cwe": ["CWE-250"], "related": [],
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(finding.get(field), Some(value), "{field}"));
    assert!(
        ["message", "help", "fingerprint"].iter().all(|field| finding[field]
            .as_str()
            .unwrap()
            .len()
            > 10)
    );
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let project = Project::new(&[("my café #1/compose.yaml", COMPOSE)]);
    let run = sarif_run(&project);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    for rule in rules {
        for text in ["shortDescription", "fullDescription"] {
            assert!((1..=1024).contains(&rule[text]["text"].as_str().unwrap().len()), "{rule}");
        }
        assert!(!rule["help"]["text"].as_str().unwrap().is_empty());
        let tags = rule["properties"]["tags"].as_array().unwrap();
        assert!(tags.len() <= 10 && tags.contains(&json!("security")), "{rule}");
    }
    let results = run["results"].as_array().unwrap();
    assert_eq!(
        results.iter().map(|result| &result["level"]).collect::<Vec<_>>(),
        ["error", "error", "warning", "note"]
    );
    let score = |result: &Value| {
        let rule = &rules[result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        rule["properties"]["security-severity"].clone()
    };
    assert_eq!(results.iter().map(score).collect::<Vec<_>>(), ["9.5", "8.0", "5.5", "5.5"]);
    let expected = json!({
        "artifactLocation": {"uri": "my%20caf%C3%A9%20%231/compose.yaml"},
        "region": {"startLine": 16, "startColumn": 9, "endLine": 16, "endColumn": 50},
    });
    assert_eq!(results[0]["locations"][0]["physicalLocation"], expected);
    let fingerprint = &results[0]["partialFingerprints"]["cagelint/v1"];
    assert_eq!(fingerprint, &project.scan(&[]).one("docker-socket")["fingerprint"]);
}

#[test]
fn sarif_leaves_out_accepted_findings_and_may_be_empty() {
    let run = sarif_run(&Project::new(&[("compose.yaml", COMPOSE), ("cagelint.toml", ACCEPT_DB)]));
    let rules: Vec<_> =
        run["results"].as_array().unwrap().iter().map(|result| &result["ruleId"]).collect();
    assert_eq!(rules, ["docker-socket", "missing-read-only", "missing-read-only"]);
    assert_eq!(sarif_run(&Project::new(&[]))["results"], json!([]));
}

#[test]
fn sarif_links_each_related_location() {
    let compose = "services:\n  web: {image: nginx, volumes: ['${SOCKET}:/s']}\n";
    let run = sarif_run(&Project::new(&[
        ("compose.yaml", compose),
        (".env", "SOCKET=/run/docker.sock\n"),
    ]));
    let (result, related) = (&run["results"][0], &run["results"][0]["relatedLocations"][0]);
    assert_eq!(
        (&related["id"], &related["physicalLocation"]["artifactLocation"]["uri"]),
        (&json!(1), &json!(".env"))
    );
    assert!(result["message"]["text"].as_str().unwrap().ends_with("](1)"), "{result}");
}

#[test]
fn applying_a_sarif_fix_removes_its_finding() {
    let compose =
        "services:\n  web:\n    image: nginx\n    privileged: true\n    read_only: true\n";
    let project = Project::new(&[("compose.yaml", compose)]);
    let fix = sarif_run(&project)["results"][0]["fixes"][0].clone();
    assert!(
        fix["description"]["text"]
            .as_str()
            .unwrap()
            .ends_with("may change how the workload behaves."),
        "{fix}"
    );
    let replacement = &fix["artifactChanges"][0]["replacements"][0];
    let offset = |end: &str| {
        let number = |field: &str| {
            replacement["deletedRegion"][format!("{end}{field}")].as_u64().unwrap() as usize - 1
        };
        compose.split_inclusive('\n').take(number("Line")).map(str::len).sum::<usize>()
            + number("Column")
    };
    let inserted = replacement["insertedContent"]["text"].as_str().unwrap();
    project.write(
        "compose.yaml",
        [&compose[..offset("start")], inserted, &compose[offset("end")..]].concat(),
    );
    assert_eq!(project.scan(&[]).0, [] as [Value; 0]);
    assert_eq!(project.inventory(&[])[0]["privileged"], false);
}

#[test]
fn annotations_come_worst_first_with_their_properties_encoded() {
    let output = Project::new(&[("a,b 100%/compose.yaml", COMPOSE)])
        .run(&["scan", "--format", "github"])
        .stdout;
    let levels: Vec<_> = output.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(levels, ["::error", "::error", "::warning", "::notice"]);
    let first = "::error file=a%2Cb 100%25/compose.yaml,line=16,endLine=16,col=9,endColumn=50,\
                 title=cagelint docker-socket (critical)::sandbox `sandbox`: ";
    assert!(output.starts_with(first) && output.contains("%0AFix: "), "{output}");
}

#[test]
fn code_quality_is_an_array_in_gitlabs_terms() {
    let issues = project().run(&["scan", "--format", "gitlab"]).json();
    let severities: Vec<_> =
        issues.as_array().unwrap().iter().map(|issue| &issue["severity"]).collect();
    assert_eq!(severities, ["minor", "critical", "major", "blocker"]);
    assert_eq!(issues[3]["check_name"], "docker-socket");
    assert_eq!(
        issues[3]["location"],
        json!({"path": "compose.yaml", "lines": {"begin": 16, "end": 16}})
    );
    assert_ne!(issues[0]["fingerprint"], issues[2]["fingerprint"]);
}

#[test]
fn markdown_opens_with_the_verdict() {
    let output = project().run(&["scan", "--format", "markdown"]).stdout;
    let row = "| critical | `docker-socket` | `compose.yaml:16` |";
    assert_in_order(
        &output,
        &[
            "**Failed:**",
            "### How far each agent gets",
            "| **host-root** | `sandbox` at `compose.yaml:5` | Root on the host, by default.",
            "### `sandbox`",
            row,
            "### `db`",
            "### Other findings",
        ],
    );
}

#[test]
fn sarif_has_github_s_line_hash_except_near_a_secret() {
    let hash = |text: &str| {
        let project = crate::support::Project::new(&[("run.sh", text)]);
        let log = project.run(&["scan", "--format", "sarif"]).json();
        log["runs"][0]["results"][0]["partialFingerprints"]["primaryLocationLineHash"].clone()
    };

    // By GitHub's definition: 100 units with no blanks, then 65535 and zeros after the file's end.
    let units = "dockerrun--privilegeda\n".bytes().map(u64::from).chain([65535]).chain([0; 100]);
    let expected = units.take(100).fold(0_u64, |sum, unit| sum.wrapping_mul(37).wrapping_add(unit));
    assert_eq!(hash("docker run --privileged a\n"), format!("{expected:x}:1"));
    assert_eq!(hash("true\r\n\tdocker  run --privileged a\r\n"), format!("{expected:x}:1"));
    assert!(
        hash("docker run --privileged a\ndocker run -e API_TOKEN=k7Qw93zPxT41mv b\n").is_null()
    );
}
