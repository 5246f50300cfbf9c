//! `sbxenv.yaml` and `sbx` commands.

use super::{check, kit};
use crate::support::Project;

const MIRROR_HEAD: &str = "kind: mixin\nargs: {host: {default: a.example.com}} ";
const MIRROR: &str = "
- type: $/network-policy@1
  config:
    runtime:
      allow: ['${{ kit.args.host }}'] #> open-egress:medium@mirror";

#[test]
fn an_environment_hands_over_folders_variables_and_secrets() {
    let findings = check(&[(
        "sbxenv.yaml",
        r#"
schemaVersion: "1"
agent: claude
args:
  keys: {default: ~/.ssh}
workspace: ${{ env.projectDir }}/app
additionalWorkspaces:
  - path: ${{ env.args.keys }} #> host-path:critical
    readOnly: true
  - {path: ../shared} #> host-path:high
  - {path: ../docs, readOnly: true} #> host-path:medium
env:
  NODE_ENV: test
  NPM_TOKEN: z5Kw27HbQe93Ya #> secret-env:high
secrets:
  anthropic: {ref: op://Private/Anthropic/key}
  github: {value: t3Jd64RsUv18Mp} #> secret-env:high
bindings:
  github:
    apiKey:
      domains: [api.github.com, cache.example.com] #> credential-scope:high
kits:
  - example/remote-kit:1 #> unresolved:low
sandboxOptions:
  writableEnvFiles: true #> host-channel:high
port: [] #> invalid-kit
"#,
    )]);
    assert!(!format!("{:?}", findings.0).contains("t3Jd64"));
}

#[test]
fn a_host_command_is_reported_only_if_the_agent_can_rewrite_it() {
    check(&[
        (
            "direct/sbxenv.yaml",
            r#"
agent: claude
workspace: app
lifecycle:
  initialize:
    - command: test -d app || git clone https://example.com/app
    - command: ./setup.sh app/config.json
    - command: sh app/setup.sh #> host-channel:high
    - command: cd app && npm ci #> host-channel:high
  postCreate:
    - {command: make seed, workdir: app} #> host-channel:high
    - command: bash -c "echo start; ./app/seed" #> host-channel:high
    - command: $TOOLS/app/seed
secrets:
  github: {command: gh auth token}
  tickets: {command: python3 app/token.py} #> host-channel:high
mcp:
  servers:
    - {name: local, command: node, args: [app/server.js]} #> host-channel:high
    - {name: boxed, command: docker, args: [run, -i, --privileged, example/mcp]} #> privileged@boxed
"#,
        ),
        (
            "cloned/.sbxenv.yaml",
            "workspace: {path: ., clone: true}\nlifecycle: {initialize: [{command: ./setup.sh}]}",
        ),
        (
            "whole/local.sbxenv.yaml",
            "workspace: .\nlifecycle: {initialize: [{command: ./setup.sh}]} #> host-channel:high",
        ),
        ("nested/env/sbxenv.yaml", "workspace: .. #> host-channel:medium"),
    ]);
}

#[test]
fn a_launch_answers_for_the_values_that_it_gives_a_kit() {
    check(&[
        ("mirror/mirror.yaml", &kit(MIRROR_HEAD, MIRROR)),
        (
            "sbxenv.yaml",
            "
agent: claude
kits:
  - source: ./mirror
    args:
      host: '**' #> open-egress:high@claude
  - ./missing #> unresolved
",
        ),
        ("values", "host=localhost:8080 #> host-channel:medium@two\n"),
        (
            "start.sh",
            "
sbx run --name one --kit ./mirror --kit-arg mirror.host=localhost:2375 codex #> engine-api:critical@one
sbx run --name two --kit ./mirror --kit-args-file values codex
sbx run --name three --kit ./mirror --kit-arg host=b.example.com codex
",
        ),
    ]);
}

#[test]
fn a_host_command_that_leads_back_to_its_own_file_ends() {
    let environment = "
schemaVersion: '1'
agent: claude
workspace: app
lifecycle:
  initialize:
    - command: sbx run --kit ./loop.yaml codex #> unresolved:low
";
    check(&[
        ("loop.yaml", environment),
        ("loop.sh", "sbx secret set github --command ./loop.sh\n"),
    ]);
}

#[test]
fn sbx_run_mounts_each_path_and_no_flags_value() {
    let script = r#"
sbx run --name /etc -m 8g claude -- /etc
sbx create --name home codex "$HOME" #> host-path:critical@home
sbx run --name extra claude . /srv/data:ro #> host-path:medium@extra
sbx run --clone --name cloned claude ../app #> host-path:medium@cloned
sbx --cloud run --name cloud claude /etc
sbx run --name token -e GITHUB_TOKEN -e LANG=C claude #> secret-env:high@token
sbx run --name skills --skills readwrite claude #> host-channel:medium@skills
sbx run --name any claude "$@" #> unresolved@any
sbx ls
echo sbx run claude /
"#;
    check(&[("start.sh", script)]);
    let listed =
        Project::new(&[("start.sh", "sbx run claude\nsbx create codex\nsbx stop codex\n")])
            .inventory(&[]);
    let mounts: Vec<_> =
        listed.iter().map(|sandbox| sandbox["mounts"].as_array().unwrap().len()).collect();
    assert_eq!(mounts, [1, 0]);
}

#[test]
fn commands_that_change_the_hosts_policy_are_read() {
    check(&[(
        "setup.sh",
        r#"
sbx policy allow network "pypi.org,**" #> open-egress:high
sbx policy allow network --sandbox dev localhost:2375 #> engine-api:critical
sbx policy deny network "**"
sbx policy init allow-all #> open-egress:high
sbx policy init balanced
sbx secret set -g github -t "$GITHUB_TOKEN"
sbx secret set github --token w9Fc35NgTz72Ls #> secret-env:high
sbx secret set-custom --host '**' --env API_KEY #> credential-scope:high
sbx secret set --registry ghcr.io --all-sandboxes #> host-channel:medium
sbx settings set kit.requireSignature false #> host-channel:medium
sbx settings set kit.requireSignature true
sbx env run --auto-approve #> host-channel:medium
sbx env rm --force
"#,
    )]);
}

#[test]
fn the_prompt_flag_of_a_command_in_a_sandbox_publishes_no_port() {
    let script = "sbx exec -e GITHUB_TOKEN box claude -p \"Rules: be brief: 8080\" #> secret-env\n";
    check(&[("run.sh", script)]).assert_none(&["exposed-sandbox"]);
}
