//! What the specification rejects.

use super::{check, kit, mixin};

#[test]
fn network_entries_are_held_to_the_grammar_and_denies_must_be_able_to_match() {
    check(&[(
        "k.yaml",
        &mixin(
            r#"
- type: $/network-policy@2
  config:
    install:
      allow: pypi.org #> invalid-kit:medium
    runtime:
      allow:
        - {hosts: [], methods: [GET]} #> invalid-kit
        - {hosts: [a.example.com], paths: [/v1]} #> invalid-kit
        - {hosts: [b.example.com], methods: [get]} #> invalid-kit
        - {hosts: [c.example.com], methods: [GET, GET]} #> invalid-kit
        - {hosts: [d.example.com], methods: [ANY, GET]} #> invalid-kit
        - {hosts: [e.example.com], methods: [GET], paths: [v1]} #> invalid-kit
        - {hosts: ["*.example.org"], methods: [GET]} #> invalid-kit
        - {hosts: [f.example.com], methods: [ANY], paths: [/v1/**]}
      deny:
        - {hosts: ["*.example.com"], methods: [POST]}
        - https://g.example.com #> invalid-kit
        - h.example.com/admin #> invalid-kit
        - .example.net #> invalid-kit
        - i.example.com:https #> invalid-kit
        - {hosts: [j.example.com], methods: [GET], paths: ["/find?all=1"]} #> invalid-kit
        - 10.0.0.0/8
        - "[::1]:443"
- {type: $/network-policy@1, config: {}} #> invalid-kit"#,
        ),
    )]);
}

#[test]
fn capabilities_are_held_to_their_types() {
    check(&[("k.yaml", &mixin("
- {type: $/git-identity@1, config: {}} #> invalid-kit
- type: $/sbx@1 #> invalid-kit
- type: $/dockerd@1
- {type: $/volume@1, config: {path: /var/lib/docker/cache}} #> invalid-kit
- {type: $/volume@1, config: {path: data}} #> invalid-kit
- {type: $/volume@1, config: {path: /state}}
- {type: $/volume@1, config: {path: /state/, size: 1g}} #> invalid-kit
- {type: $/port@1, config: {container: 70000}} #> invalid-kit
- {type: $/ssh-agent@1, config: {phase: runtime, unrestricted: false}} #> invalid-kit
- {type: $/ssh-agent@1, config: {phase: install, unrestricted: false, authenticate: ['*.example.com']}} #> invalid-kit
- {type: $/credential@1, config: {service: a, phase: always, apiKey: {name: A}}} #> invalid-kit
- {type: $/credential@1, config: {service: b, phase: runtime}} #> invalid-kit
- {type: $/credential@1, config: {service: c, phase: runtime, apiKey: {inject: [{domain: c.example.com}]}}} #> invalid-kit
- {type: $/network-polcy@1} #> invalid-kit
- {type: gpu} #> invalid-kit
- {type: com.example/note@1} #> unresolved
- {type: com.example/note@1} #> invalid-kit, unresolved
- group:
    capabilities:
      - {type: $/volume@1, config: {path: /state}}
      - {type: $/long-running@1, optional: true} #> invalid-kit
      - group: {capabilities: [{type: $/privileged@1}]} #> invalid-kit, privileged"))]);
}

#[test]
fn the_top_level_and_arguments_are_checked() {
    let findings = check(&[(
        "k.yaml",
        &kit(
            r#"
kind: mixin
displayname: Typo #> invalid-kit:medium
build: FROM scratch
dockerfile: ../other.dockerfile #> invalid-kit
description: ${{ kit.args.missing }} #> invalid-kit
args:
  both: {default: a, required: true} #> invalid-kit
  outside: {default: c, enum: [a, b]} #> invalid-kit
  open: {pattern: "("} #> invalid-kit
requires:
  - node >= 20, < 18 #> invalid-kit
  - go > 1.4, < 1.4.0
  - jq ^1.7 #> invalid-kit
  - ${{ kit.args.both }} #> invalid-kit
provides: [deb/git] #> invalid-kit
conflicts: ["python < 3"] #> invalid-kit"#,
            "",
        ),
    )]);
    assert!(
        findings
            .0
            .iter()
            .any(|finding| { finding["message"].as_str().unwrap().contains("`displayName` is") })
    );
}

#[test]
fn a_workload_needs_content_and_a_token_needs_an_allowed_domain() {
    let findings = check(&[(
        "box.yaml",
        r#"
schemaVersion: "3"
kind: workload  #> invalid-kit
args:
  tag: {required: true, pattern: '\S{1,300}'}
capabilities:
  - {type: com.docker.sandbox/lifecycle@1, config: {startup: [{command: [a]}]}}
  - {type: com.docker.sandbox/lifecycle@1, config: {startup: [{command: [b]}]}}
  - type: com.docker.sandbox/workload-token@1
    config: {name: a, audience: b, inject: [{domain: api.example.com}]}  #> invalid-kit
"#,
    )]);

    assert_eq!(findings.matching("invalid-kit").len(), 2);
}
