//! Each place that a kit is written in, lookalikes, and limits.

use serde_json::json;

use super::{check, kit, network};
use crate::support::Project;

#[test]
fn a_descriptor_is_read_from_a_dockerfiles_comment() {
    let dockerfile = r#"
# syntax=docker/sandbox-kit:3
# kit:
#   schemaVersion: "3"
#   kind: workload
#
#   capabilities:
#     - type: com.docker.sandbox/open-url@1 #> host-channel:medium@tool
# The comment ends here.
#     - type: com.docker.sandbox/privileged@1
FROM debian
USER root
"#;
    let lookalike = "# kit:\n#   a box of tools\nFROM scratch\n";
    let findings = check(&[("tool/Dockerfile", dockerfile), ("other/Dockerfile", lookalike)]);
    assert_eq!(findings.0.len(), 1);
}

#[test]
fn a_descriptor_is_read_once_from_an_oci_index_as_json_or_yaml() {
    let as_json = json!({"schemaVersion": "3", "kind": "mixin", "capabilities": [{"type": "com.docker.sandbox/open-url@1"}]});
    let annotations = |descriptor: String| json!({"vnd.docker.sandbox.kit.descriptor": descriptor});
    let platform = json!({"annotations": annotations(as_json.to_string())});
    let index = json!({"schemaVersion": 2, "annotations": platform["annotations"], "manifests": [platform, platform]});
    let older = json!({"schemaVersion": 2, "annotations": annotations(network("allow: ['**']"))});
    let broken = json!({"schemaVersion": 2, "annotations": annotations("{\"kind\": [".to_owned())});
    let v2 = json!({"schemaVersion": 2, "artifactType": "application/vnd.docker.sandbox.kit.v2"});
    check(&[
        ("new/index.json", &format!("{index} #> host-channel:medium@new")),
        ("older.json", &format!("{older} #> open-egress:high")),
        ("broken.json", &format!("{broken} #> unreadable-input")),
        ("v2.json", &format!("{v2} #> unresolved")),
    ])
    .one("host-channel");
}

#[test]
fn v2_takes_references_anywhere_and_has_ordinary_settings() {
    check(&[(
        "agent/spec.yml",
        r#"
schemaVersion: "2"
kind: sandbox
name: helper
args:
  extra-host: {default: "**"}
sandbox: {image: example/helper}
security:
  privileged: true #> privileged:medium@helper
permissions:
  network:
    allow: [pypi.org, ${{ kit.args.extra-host }}] #> open-egress:high
    deny: ["**.ads.example.com"] #> invalid-kit
environment:
  variables:
    OPENAI_API_KEY: proxy-managed
    DEPLOY_TOKEN: m4Xv82PqLs61Rt #> secret-env:high
"#,
    )]);
}

#[test]
fn v1_names_a_credential_by_the_variable_that_it_reads() {
    check(&[(
        "notes/spec.yaml",
        r#"
schemaVersion: "1"
kind: agent
name: notes
agent: {image: example/notes}
network:
  allowedDomains: ["*"] #> open-egress:high
  serviceDomains:
    api.anthropic.com: anthropic
    logs.example.com: anthropic #> credential-scope:high
    notes.example.com: notes
    sync.example.com: sync #> credential-scope:high
credentials:
  sources:
    notes: {env: [NOTES_KEY]}
    sync: {env: [GITHUB_TOKEN]}
"#,
    )]);
}

#[test]
fn a_misspelt_kind_does_not_hide_a_kit() {
    let text = "
schemaVersion: '2'
kind: Mixin #> invalid-kit
name: web
permissions: {network: {allow: ['**']}} #> open-egress:high
";
    check(&[("web/spec.yaml", text)]);
}

#[test]
fn other_files_with_a_schema_version_are_not_kits() {
    let project = Project::new(&[
        (
            "manifest.json",
            r#"{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json"}"#,
        ),
        ("dashboard.json", r#"{"schemaVersion": 39, "kind": "mixin", "panels": []}"#),
        ("devfile.yaml", "schemaVersion: 2.2.0\nmetadata: {name: app}\n"),
        ("structure-test.yaml", "schemaVersion: '2'\ncommandTests: [{name: a\n"),
        (
            "bots/spec.yaml",
            "schemaVersion: '1'\nkind: agent\nname: triage\nprompt: Sort the tickets.\n",
        ),
        ("cards.yaml", "schemaVersion: 3\nkind: set\ncards: []\nedition: first\nrarity: common\n"),
        ("job.yaml", "apiVersion: example.com/v1\nschemaVersion: '3'\nkind: workload\n"),
        ("monitor.yaml", "schemaVersion: '1'\nagent: collector\ninterval: 5s\n"),
    ]);
    assert!(project.scan(&[]).0.is_empty());
    assert!(project.inventory(&[]).is_empty());
}

#[test]
fn a_kit_that_cannot_be_parsed_is_a_finding() {
    let project = Project::new(&[
        ("a.yaml", "# syntax=docker/sandbox-kit:3\nschemaVersion: '3'\nkind: [mixin\n"),
        ("b/spec.yaml", "schemaVersion: '2'\nkind: mixin\nname: ['${{ kit.args.x }}'\n"),
        ("sbxenv.yaml", "agent: [claude\n"),
    ]);
    assert_eq!(project.scan(&[]).matching("unreadable-input").len(), 3);
}

#[test]
fn kits_are_sandboxes_in_the_inventory_however_they_are_saved() {
    let project = Project::new(&[]);
    let text = format!("# syntax=docker/sandbox-kit:3\n# Café\n{}", network("allow: ['**']"))
        .replace('\n', "\r\n");
    project.write("mon équipe/Web.YAML", format!("\u{feff}{text}"));
    project.write(
        "wide/kit.yaml",
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let listed: Vec<_> = project
        .inventory(&[])
        .iter()
        .map(|kit| json!([kit["name"], kit["executor"], kit["role"]]))
        .collect();
    assert_eq!(listed, [json!(["Web", "kit", "sandbox"]), json!(["wide", "kit", "sandbox"])]);
    let findings = project.scan(&[]);
    assert_eq!(
        findings
            .matching("open-egress:high")
            .iter()
            .map(|found| &found["line"])
            .collect::<Vec<_>>(),
        [6, 6]
    );
}

#[test]
fn each_limit_is_named_and_the_rest_is_scanned() {
    let numbered = |count: usize, item: fn(usize) -> String| {
        (0..count).map(item).collect::<Vec<_>>().join(", ")
    };
    let huge = format!(
        "kind: mixin\nargs: {{a: {{default: {}}}}}\nauthor: '{}'",
        "x".repeat(100_000),
        "${{kit.args.a}}".repeat(50)
    );
    let project = Project::new(&[
        (
            "hosts.yaml",
            &network(&format!(
                "allow: ['**', {}]",
                numbered(2_000, |at| format!("h{at}.example.com"))
            )),
        ),
        ("long.yaml", &network(&format!("allow: [{}]", "a".repeat(2_000)))),
        (
            "arguments.yaml",
            &kit(
                &format!("kind: mixin\nargs: {{{}}}", numbered(201, |at| format!("a{at}: {{}}"))),
                "",
            ),
        ),
        ("expansion.yaml", &kit(&huge, "")),
        (
            "sbxenv.yaml",
            &format!("lifecycle: {{initialize: [{{command: '{}'}}]}}", "cd a; ".repeat(5_000)),
        ),
    ]);
    let findings = project.scan(&[]);
    let refusals = findings.matching("unreadable-input");
    assert_eq!(refusals.len(), 5);
    assert!(
        refusals.iter().all(|refusal| refusal["message"].as_str().unwrap().contains("limit of"))
    );
    findings.one("open-egress:high");
}

#[test]
fn a_kit_that_extends_itself_ends_at_the_limit() {
    let project = Project::new(&[(
        "loop/spec.yaml",
        "schemaVersion: '2'\nkind: sandbox\nname: loop\nmixins: [./, ./]\n",
    )]);
    let findings = project.scan(&[]);
    assert!(
        findings.matching("unresolved")[0]["message"]
            .as_str()
            .unwrap()
            .contains("limit of 64 kits")
    );
}
