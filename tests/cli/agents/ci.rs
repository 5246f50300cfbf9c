use crate::support::{Findings, Project, check};

const WORKFLOW: &str = ".github/workflows/agent.yml";

#[track_caller]
fn steps(events: &str, runner: &str, steps: &str) -> Findings {
    let text = format!("on: {events}\njobs:\n  work:\n    runs-on: {runner}\n    steps:{steps}");
    check(&[(WORKFLOW, &text)])
}

#[test]
fn each_action_s_way_to_a_shell() {
    steps(
        "push",
        "ubuntu-latest",
        r#"
      - uses: anthropics/claude-code-action@v1
        with:
          settings: '{"permissions": {"defaultMode": "bypassPermissions"}}' #> no-cage:medium
          github_token: ${{ secrets.GITHUB_TOKEN }}
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }} #> secret-env:medium
      - uses: anthropics/claude-code-action@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude_args: |
            # --dangerously-skip-permissions
            --allowedTools "Bash(npm test),Read"
      - uses: openai/codex-action@v1
        with:
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          codex-args: '["--sandbox", "danger-full-access"]' #> no-cage:medium
      - uses: openai/codex-action@v1
      - uses: google-github-actions/run-gemini-cli@v0 #> no-cage:medium
      - uses: google-github-actions/run-gemini-cli@v0
        with:
          settings: '{"tools": {"core": ["run_shell_command(echo)"]}}'
"#,
    );
}

#[test]
fn an_open_trigger_needs_a_shell_and_no_check_by_the_action() {
    steps(
        "[issues]",
        "[self-hosted, linux]",
        r#"
      - uses: openai/codex-action@v1
        with:
          allow-users: "*" #> open-trigger:critical
      - uses: openai/codex-action@v1
        with: {allow-users: "*", sandbox: read-only}
      - uses: anthropics/claude-code-action@v1
        with: {allowed_non_write_users: "*"}
      - uses: anthropics/claude-code-action@v1
        with: {claude_args: --allowedTools Bash} #> no-cage:high
      - run: gemini --yolo #> no-cage:high, open-trigger:critical
"#,
    );
}

#[test]
fn events_and_conditions_decide_who_gets_through() {
    let member = "github.event.comment.author_association == 'MEMBER'";
    let either = format!("github.event_name == 'issues' || ({member} && true)");
    let cases = [
        ("issue_comment", "contains(github.event.comment.body, '@bot')", true),
        ("issue_comment", "github.actor != 'dependabot[bot]'", true),
        ("[issues, issue_comment]", &either, true),
        ("issue_comment", &either, false),
        ("issue_comment", &format!("${{{{ always() && {member} }}}}"), false),
        ("issue_comment", "github.event.comment.author_association != 'NONE'", false),
        ("issues", "github.event.label.name == 'agent'", false),
        ("{issues: {types: [labeled]}}", "true", false),
        ("[push, pull_request, workflow_dispatch]", "true", false),
    ];
    for (events, test, is_open) in cases {
        let text = format!(
            "on: {events}\njobs:\n  gate:\n    if: {test}\n  work:\n    needs: gate\n    \
             steps: [{{run: gemini --yolo}}]"
        );
        let findings = Project::new(&[(WORKFLOW, &text)]).scan(&[]);
        assert_eq!(findings.matching("open-trigger:high").len(), usize::from(is_open), "{text}");
    }
}

#[test]
fn a_job_s_container_is_a_cage_but_no_gate() {
    check(&[
        (
            WORKFLOW,
            r#"
on: issues
jobs:
  work:
    runs-on: self-hosted
    container: node:22
    steps:
      - run: gemini --yolo #> open-trigger:critical
      - run: ./inside.sh
  bare:
    runs-on: self-hosted
    steps:
      - run: bash outside.sh
"#,
        ),
        ("inside.sh", "codex --yolo"),
        ("outside.sh", "codex --yolo #> no-cage:high, open-trigger:critical"),
        (
            ".gitlab-ci.yml",
            "a:\n  image: node\n  script: [codex --yolo]\nb:\n  script: [codex --yolo] #> no-cage:medium",
        ),
    ]);
}

#[test]
fn an_agentic_workflow_and_its_lock_file_are_one_agent() {
    let lock = "on: issues\njobs:\n  agent:\n    steps:\n      - if: github.actor == 'a'\n        run: copilot --allow-all-tools";
    check(&[
        (
            ".github/workflows/free.md",
            "---\non:\n  issues:\n  roles: all #> open-trigger:high\nsandbox:\n  agent: false #> no-cage:medium\n---\nAnswer.",
        ),
        (".github/workflows/free.lock.yml", lock),
        (".github/workflows/caged.md", "---\non:\n  issues:\n  roles: all\n---\nsandbox: false"),
        (".github/workflows/caged.lock.yml", &format!("{lock} #> no-cage:medium")),
        (".github/workflows/README.md", "# Workflows\n\nsandbox: false"),
    ]);
}

const BYPASS: &str = "claude --dangerously-skip-permissions -p hi";

/// The files that a step reaches in each indirect way, with `marks` on the agent that it starts.
fn indirect(events: &str, runner: &str, marks: &str) {
    let workflow = format!(
        "on: {events}\njobs:\n  a:\n    runs-on: {runner}\n    steps:
      - run: ./ai.sh
      - run: npm run all
      - run: make ai
      - uses: ./.github/actions/ai\n"
    );
    let unused = "#> no-cage:medium";
    let package = format!(
        r#"{{"scripts": {{"all": "npm run ai",
"ai": "{BYPASS}", #> {marks}
"other": "{BYPASS}"}}}} {unused}"#
    );
    let action = format!(
        "runs:\n  using: composite\n  steps:\n    - shell: bash\n      run: {BYPASS} #> {marks}\n"
    );
    check(&[
        (WORKFLOW, &workflow),
        ("ai.sh", &format!("{BYPASS} #> {marks}\n")),
        ("other.sh", &format!("{BYPASS} {unused}\n")),
        ("package.json", &package),
        ("Makefile", &format!("ai:\n\t{BYPASS} #> {marks}\nother:\n\t{BYPASS} {unused}\n")),
        (".github/actions/ai/action.yml", &action),
    ]);
}

#[test]
fn a_trigger_and_a_runner_reach_what_a_step_runs() {
    indirect("issue_comment", "ubuntu-latest", "no-cage:medium, open-trigger:high");
    indirect("push", "self-hosted", "no-cage:high");
    indirect("push", "ubuntu-latest", "no-cage:medium");
}

#[test]
fn a_check_that_a_stranger_gets_past_restricts_nothing() {
    let workflow = format!(
        "on: issue_comment
jobs:
  guard:
    if: github.event.comment.author_association == 'OWNER'
    steps:
      - run: {BYPASS} #> no-cage
  thread:
    if: github.event.issue.author_association == 'OWNER'
    steps:
      - run: {BYPASS} #> no-cage, open-trigger
  regardless:
    needs: guard
    if: always()
    steps:
      - run: {BYPASS} #> no-cage, open-trigger
  after:
    needs: guard
    steps:
      - run: {BYPASS} #> no-cage
"
    );
    check(&[(WORKFLOW, &workflow)]);
}
