//! GitHub Actions workflows and actions.

use std::path::Path;

use proptest::prelude::*;

use crate::support::{Project, check, run_in, seeded};

const WORKFLOW: &str = ".github/workflows/test.yml";

#[test]
fn the_fixture_gives_its_agent_job_the_socket() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let findings = run_in(folder, &["scan", "fixtures/ci", "--format", "json"], b"").findings();
    assert_eq!(findings.one("docker-socket:critical")["workload"], "triage");
    assert_eq!(findings.one("privileged:high")["workload"], "docker");
}

#[test]
fn a_job_container_holds_what_its_steps_are_given() {
    let findings = check(&[(
        WORKFLOW,
        r#"
on: issues
env:
  REGION: eu-west-1
jobs:
  fix:
    runs-on: ubuntu-latest
    container:
      image: node:22
      credentials: {username: bot, password: "${{ secrets.REGISTRY_PASSWORD }}"}
      volumes:
        - cache:/cache
        - ${{ github.workspace }}/../..:/up #> host-path@fix
    steps:
      - run: npx @anthropic-ai/claude-code -p "fix it" --dangerously-skip-permissions #> open-trigger:high
        env:
          GH_TOKEN: ${{ secrets.BOT_TOKEN }} #> secret-env:high@fix
      - uses: example/notify@v1
        with:
          channel: builds
          api-token: ${{ secrets.CHAT }} #> secret-env:high@fix
  lint:
    runs-on: ubuntu-latest
    steps:
      - run: make lint
        env: {GH_TOKEN: "${{ secrets.BOT_TOKEN }}"}
"#,
    )]);
    assert_eq!(findings.one("host-path")["workload_id"], ".github/workflows/test.yml#fix/fix");
}

#[test]
fn variables_reach_scripts_from_every_level() {
    check(&[(
        WORKFLOW,
        r#"
env:
  SHARED: --ipc=host #~ host-namespace
  REPLACED: --privileged
jobs:
  test:
    runs-on: ubuntu-latest
    env:
      REPLACED: --init
    steps:
      - run: docker run $SHARED $REPLACED ${{ env.OWN }} -e DEPLOY_TOKEN one
        env:
          OWN: --cap-add=SYS_ADMIN #~ dangerous-capability
          DEPLOY_TOKEN: q7Zr41xw88LmPa #~ secret-env:medium
      - run: echo "LATER=--pid=host" >> "$GITHUB_ENV" #~ host-namespace:high
      - run: docker run $LATER two
      - run: print("docker run --privileged three")
        shell: python
      - shell: pwsh
        run: |
          docker run `
            --userns=host four #> host-namespace@four
"#,
    )]);
}

#[test]
fn every_value_of_a_matrix_or_a_condition_is_tried_once() {
    let project = Project::new(&[(
        WORKFLOW,
        r#"
on:
  workflow_dispatch:
    inputs:
      network: {default: bridge, options: [bridge, host]} #~ host-namespace
jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        image: [debian, fedora, alpine]
        include:
          - flags: --init
          - flags: --cap-add=SYS_MODULE #~ dangerous-capability
    container:
      image: ${{ matrix.image }}
      options: ${{ matrix.flags }} --network ${{ inputs.network }}
    steps:
      - run: docker run ${{ (github.event_name == 'push' && '--init') || '--privileged' }} tool #> privileged
"#,
    )]);
    let findings = project.check(&[]);
    findings.one("privileged");
    findings.one("dangerous-capability");
    assert_eq!(project.inventory(&[]).len(), 2);
}

#[test]
fn options_that_cannot_be_known_are_unresolved() {
    check(&[(
        WORKFLOW,
        r#"
jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: debian
      options: ${{ vars.CONTAINER_OPTIONS }} #> unresolved
    services:
      off: {image: "", options: --privileged}
"#,
    )]);
}

#[test]
fn the_workspace_is_found_from_a_working_directory() {
    let project = Project::new(&[(
        WORKFLOW,
        r#"
jobs:
  test:
    runs-on: ubuntu-latest
    if: github.actor == 'bot'
    defaults: {run: {working-directory: web/app}}
    steps:
      - run: docker run -v ${{ github.workspace }}:/a -v "$PWD":/b -v $GITHUB_WORKSPACE/docs:/c tool
"#,
    )]);
    let workload = &project.inventory(&[])[0];
    let sources: Vec<_> =
        workload["mounts"].as_array().unwrap().iter().map(|mount| &mount["host_path"]).collect();
    assert_eq!(sources, [".", "web/app", "docs"]);
    assert_eq!(workload["conditions"][0], "`github.actor == 'bot'` holds");
}

#[test]
fn inputs_that_start_containers() {
    check(&[(
        WORKFLOW,
        r#"
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: docker/setup-buildx-action@v3
        with:
          driver-opts: |
            image=moby/buildkit:latest
            network=host #> host-namespace
      - uses: example/docker-run-action@v3
        with:
          image: tool
          options: -v /etc:/host-etc #> host-path:high@tool
      - uses: example/emulate@v2
        with:
          dockerRunArgs: --privileged #> privileged
          docker-build-args: --network host
      - uses: example/retry@v3
        with:
          command: docker run --pid=host tool #> host-namespace
      - uses: actions/github-script@v7
        with:
          script: docker run --pid=host tool #> host-namespace
      - uses: docker://example/scanner:2
        env:
          SCANNER_TOKEN: ${{ secrets.SCANNER }} #> secret-env:low@scanner
"#,
    )]);
}

#[test]
fn mcp_servers_in_an_input_or_a_here_document() {
    check(&[(
        WORKFLOW,
        r#"
jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - uses: example/agent@v1
        with:
          arguments: |
            --mcp-config '{"mcpServers": {"files": {"command": "docker", "args": [
              "run", "-e", "REPO=${{ github.repository }}",
              "-v", "/:/host", "files"]}}}' #> host-path:high@files
      - run: |
          cat > servers.json <<'END'
          {"mcpServers": {"top": {"command": "docker", "args": ["run", "--pid=host", "top"]}}} #> host-namespace@top
          END
"#,
    )]);
}

#[test]
fn composite_and_docker_actions() {
    let findings = check(&[
        (
            "tools/scan/action.yml",
            r#"
name: scan
inputs:
  socket: {default: /var/run/docker.sock} #~ docker-socket
  extra-args: {required: false}
runs:
  using: composite
  steps:
    - shell: bash
      run: docker run -v ${{ inputs.socket }}:/s ${{ inputs.extra-args }} example/scan #> unresolved
"#,
        ),
        (
            "tools/review/action.yaml",
            r#"
name: review
inputs:
  token: {default: "${{ github.token }}"}
runs:
  using: docker
  image: Dockerfile
  env:
    GITHUB_TOKEN: ${{ inputs.token }} #> secret-env:high@review
"#,
        ),
        ("tools/review/Dockerfile", "FROM node:22\nRUN npm install -g @openai/codex\n"),
    ]);
    assert_eq!(findings.one("secret-env")["role"], "sandbox");
}

#[test]
fn a_broken_workflow_is_a_finding_and_one_kept_elsewhere_is_read() {
    check(&[
        (".github/workflows/Broken.YML", "jobs: {a: ]} #> unreadable-input"),
        (
            "examples/nightly.yml",
            "jobs:\n  a:\n    runs-on: x\n    steps: [{run: docker run --privileged a}] #> privileged",
        ),
    ]);
}

#[test]
fn variables_that_double_are_refused() {
    let doubling: String = (1..60)
        .map(|n| format!("  A{n}: ${{{{ env.A{0} }}}}${{{{ env.A{0} }}}}\n", n - 1))
        .collect();
    let workflow = format!(
        "env:\n  A0: {}\n{doubling}jobs: {{a: {{steps: [{{run: echo}}]}}}}\n",
        "x".repeat(4000)
    );
    let findings = Project::new(&[(WORKFLOW, &workflow)]).scan(&[]);
    assert!(findings.one("unreadable-input")["message"].as_str().unwrap().contains("limit"));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_expression_hides_the_flag_after_it(expression in r"(env\.A|matrix\.b|'é'|'|\(|\)|&&|\|\||==| |,|!){0,12}") {
        let step = format!("docker run -e \"A=${{{{ {expression} }}}}\" --privileged a #> privileged");
        check(&[(WORKFLOW, &format!("jobs:\n  a:\n    steps:\n      - run: |\n          {step}\n"))]);
    }
}
