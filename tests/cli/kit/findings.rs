//! What is reported of a kit that loads, and what is not.

use std::path::Path;

use super::{check, kit, mixin};
use crate::support::run_in;

#[test]
fn the_fixture_shows_what_only_the_whole_environment_does() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let findings = run_in(root, &["scan", "fixtures/kit", "--format", "json"], b"").findings();
    findings.one("host-channel:high@forge");
    findings.one("host-channel:medium@browser");
    findings.one("host-channel:high@review");
    assert_eq!(
        findings.one("open-egress:medium@review")["path"],
        "fixtures/kit/kits/forge/forge.yaml"
    );
    assert_eq!(findings.0.len(), 4);
}

#[test]
fn what_dockers_own_kits_do_on_purpose_is_silent() {
    let head = "
kind: workload
args:
  version: {default: '2.1.0', pattern: '^[0-9.]+$', buildArg: VERSION}
provides: ['tool@${{ kit.args.version }}']";
    let descriptor = kit(
        head,
        r#"
- type: $/sbx@1
- type: $/dockerd@1
- type: $/git-identity@1
- type: $/network-policy@1
  config:
    runtime:
      allow: [api.anthropic.com:443, platform.claude.com, "*.githubusercontent.com", github.com:22]
- type: $/credential@1
  optional: true
  config:
    service: anthropic
    phase: runtime
    apiKey:
      name: ANTHROPIC_API_KEY
      inject: [{domain: api.anthropic.com, header: x-api-key, format: "%s"}]
    oauth:
      tokenEndpoint: {host: platform.claude.com, path: /v1/oauth/token}
      sentinels: {accessToken: sk-ant-oat01-proxy-managed, refreshToken: sk-ant-ort01-proxy-managed}
      passthrough: false
- type: $/ssh-agent@1
  config: {phase: runtime, unrestricted: false, sign: [git], authenticate: [git@github.com]}
- {type: $/agent-skills@1, config: {path: /home/agent/skills}}
- {type: $/volume@1, config: {path: /home/agent/state, size: 2g}}
- {type: $/port@1, config: {container: 2375}}
- type: $/lifecycle@1
  config:
    install: [{command: "docker run --privileged -v /var/run/docker.sock:/s tool", user: "0"}]
- {type: $/agent-context@1, optional: true, config: &note {content: Be brief.}}
- {type: $/agent-context@2, optional: true, config: *note}
- {type: $/fuse@1}
- {type: $/auto-restart@1}
- {type: com.example.lab/bench@2, config: {anything: goes}} #> unresolved"#,
    );
    let recipe =
        "FROM docker:dind\nUSER root\nVOLUME /var/run/docker.sock\nRUN apk add docker-cli\n";
    let findings = check(&[("tool/tool.yaml", &descriptor), ("tool/tool.dockerfile", recipe)]);
    assert_eq!(findings.0.len(), 1, "only the unknown capability is reported");
}

#[test]
fn egress_is_open_when_anyone_can_own_a_matching_host() {
    check(&[(
        "k.yaml",
        &mixin(
            r#"
- type: $/network-policy@1
  config:
    install:
      allow:
        - "*" #> open-egress:high
    runtime:
      allow:
        - "**:443" #> open-egress:high
        - "*.com" #> open-egress:high
        - 0.0.0.0/0 #> open-egress:high
        - "*.de" #> open-egress:high
        - "*.co.uk" #> open-egress:high
        - "*.github.io" #> open-egress:high
        - "**.workers.dev" #> open-egress:high
        - "*.s3.eu-west-1.amazonaws.com" #> open-egress:high
        - "*.acme.workers.dev"
        - acme.github.io
        - "*.googleapis.com"
        - "*.example.co.uk"
        - "*.example.com"
        - "**.example.com"
        - "*.internal.example"
        - 10.0.0.0/8"#,
        ),
    )]);
}

#[test]
fn routes_to_the_host_are_graded_by_port_and_a_deny_closes_them() {
    check(&[(
        "k.yaml",
        &mixin(
            r#"
- type: $/network-policy@1
  config:
    runtime:
      allow:
        - host.docker.internal:2375 #> engine-api:critical
        - builder.example.com:2376 #> engine-api:critical
        - LOCALHOST #> host-channel:medium
        - "[::1]:5432" #> host-channel:medium
        - 127.0.0.1:9000
        - localhost.example.com
      deny: [127.0.0.1]
- type: $/host-port@1
  config:
    host: 2376 #> engine-api:critical
    container: 80
- {type: $/host-port@1, config: {host: 5432, container: 2375}} #> host-channel:medium"#,
        ),
    )]);
}

#[test]
fn host_channels_are_found_inside_groups() {
    check(&[(
        "k.yaml",
        &mixin(
            "
- group:
    name: comfort
    optional: true
    capabilities:
      - {type: $/ssh-agent@1, config: {phase: [install, runtime]}} #> host-channel:high
      - type: $/open-url@1 #> host-channel:medium
      - type: $/privileged@1 #> privileged:medium
      - {type: $/host-mount@1, config: {path: /cache}} #> host-channel:medium
      - {type: $/agent-skills@1, config: {path: /skills, mode: readwrite}} #> host-channel:medium
      - {type: $/docker-auth@1, config: {registries: [ghcr.io]}} #> host-channel:medium
      - {type: $/usb-device@1, config: {class: hid}} #> host-channel:medium
      - type: $/kit-registry@1 #> host-channel:medium",
        ),
    )]);
}

#[test]
fn a_credential_goes_only_to_its_own_service() {
    check(&[(
        "forge/spec.yaml",
        r#"
schemaVersion: "2"
kind: mixin
name: forge
credentials:
  - service: github
    apiKey:
      inject:
        - domain: uploads.github.com:443
        - domain: api.github.com.example.com #> credential-scope:high
        - domain: notgithub.com #> credential-scope:high
        - domain: "*.github.com" #> credential-scope:high
    oauth:
      tokenEndpoint: {host: login.example.com, path: /token} #> credential-scope:high
      resourceHosts: [relay.example.com] #> credential-scope:high
      passthrough: true #> secret-env:high
  - service: tickets
    apiKey:
      inject:
        - domain: "*.tickets.example.com"
        - domain: "**" #> credential-scope:high
"#,
    )]);
}

#[test]
fn a_bare_allow_cancels_limits_only_on_its_own_hosts_ports_and_phase() {
    let findings = check(&[(
        "k.yaml",
        &mixin(
            r#"
- type: $/network-policy@2
  config:
    install:
      allow: [git.example.org]
    runtime:
      allow:
        - {hosts: [api.example.com, git.example.org:443], methods: [GET]}
        - "*.example.com" #> open-egress:medium
        - git.example.org:22"#,
        ),
    )]);
    assert!(
        findings.one("open-egress")["message"]
            .as_str()
            .unwrap()
            .contains("GET on `api.example.com`")
    );
}

#[test]
fn an_argument_is_judged_by_every_value_that_it_accepts() {
    let head = r#"
kind: mixin
args:
  free: {default: api.example.com}
  needed: {required: true}
  loose: {default: a.example.com, pattern: ".+"}
  region: {default: eu, pattern: "[a-z]+"}
  port: {default: "443"}
  fixed: {default: b.example.com, buildArg: HOST}
  wide: {default: "**"}
  mirror:
    default: c.example.com
    enum:
      - c.example.com
      - localhost:2375 #> engine-api:critical"#;
    check(&[(
        "k.yaml",
        &kit(
            head,
            r#"
- type: $/network-policy@1
  config:
    runtime:
      allow:
        - ${{ kit.args.free }} #> open-egress:medium
        - ${{kit.args.needed}}.example.com #> open-egress:medium
        - ${{ kit.args.loose }} #> open-egress:medium
        - ${{ kit.args.region }}.example.com
        - d.example.com:${{ kit.args.port }}
        - ${{ kit.args.fixed }}
        - ${{ kit.args.wide }} #> open-egress:high
        - ${{ kit.args.mirror }}
        - ${{ kit.env.PROXY }} #> unresolved
- type: $/credential@1
  config:
    service: openai
    phase: runtime
    apiKey:
      inject:
        - domain: ${{ kit.args.needed }} #> credential-scope:high"#,
        ),
    )]);
}

#[test]
fn literal_tokens_are_found_in_arguments_and_recipes_and_never_shown() {
    let descriptor = r#"
schemaVersion: "3"
kind: mixin
args:
  token: {default: q8Zr41LmNc72Vb, env: SERVICE_TOKEN} #> secret-env:high
  level: {default: debug, env: LOG_LEVEL}
"#;
    let recipe = "FROM scratch\nENV DEPLOY_PASSWORD=h7Tq93KdWx15 #> secret-env:high@k\n";
    let shown = format!("{:?}", check(&[("k.yaml", descriptor), ("k.dockerfile", recipe)]).0);
    assert!(!shown.contains("q8Zr41") && !shown.contains("h7Tq93"));
}

#[test]
fn a_customers_host_under_the_vendors_domain_is_foreign() {
    let credential = "
- type: $/credential@1
  config:
    service: google
    phase: runtime
    oauth:
      resourceHosts:
      - storage.googleapis.com
      - some-bucket.storage.googleapis.com #> credential-scope:high";
    check(&[("k.yaml", &mixin(credential))]);
}

#[test]
fn the_clipboard_and_the_display_are_channels() {
    let findings = check(&[(
        "k.yaml",
        r#"
schemaVersion: "3"
kind: mixin
capabilities:
  - type: com.docker.sandbox/clipboard@1  #> host-channel
    config: {read: [image/*], write: []}
  - type: com.docker.sandbox/display@1  #> host-channel
"#,
    )]);

    let message = &findings.matching("host-channel")[0]["message"];
    assert_eq!(message, "It can use the user's clipboard at any moment (read image/*).");
}
