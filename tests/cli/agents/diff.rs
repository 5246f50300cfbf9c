use crate::support::{Project, Run};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";
const WORKFLOW: &str = ".github/workflows/a.yml";

fn diff(file: &str, old: &str, new: &str) -> Run {
    let (before, after) = (format!("old/{file}"), format!("new/{file}"));
    Project::new(&[(&before, old), (&after, new)]).run(&["diff", "old", "new"])
}

/// The change widens with these words, and undoing it does not.
#[track_caller]
fn widens(file: &str, old: &str, new: &str, words: &str) {
    let forward = diff(file, old, new);
    let said = forward.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(forward.code == 1 && said.contains(words), "{said}");

    let back = diff(file, new, old);
    assert_eq!(back.code, 0, "{}", back.stdout);
}

#[test]
fn weakening_an_agent_s_own_sandbox_widens() {
    let on = r#"{"sandbox": {"enabled": true}}"#;
    widens(CLAUDE, on, "{}", "a sandbox around its commands");
    widens(
        CLAUDE,
        on,
        r#"{"sandbox": {"enabled": true, "excludedCommands": ["docker *"]}}"#,
        "`docker *`",
    );
    widens(CODEX, "", "sandbox_workspace_write.network_access = true", "network access");
    widens(CODEX, "sandbox_mode = 'read-only'", "sandbox_mode = 'workspace-write'", "read-only");
    widens(
        CODEX,
        "sandbox_mode = 'workspace-write'",
        "sandbox_mode = 'danger-full-access'",
        "no cage",
    );
}

#[test]
fn dropping_approvals_widens_and_a_narrow_rule_does_not() {
    widens(CODEX, "approval_policy = 'on-request'", "approval_policy = 'never'", "approval");
    widens(CLAUDE, r#"{"permissions": {"deny": ["Bash"]}}"#, "{}", "approval");
    assert_eq!(diff(CLAUDE, "{}", r#"{"permissions": {"allow": ["Bash(make)"]}}"#).code, 0);
}

#[test]
fn a_runner_that_lasts_and_an_open_trigger_widen() {
    let job = |runner: &str, given: &str| {
        format!(
            "on: issues\njobs:\n  a:\n    runs-on: {runner}\n    steps:\n      \
             - uses: anthropics/claude-code-action@v1\n        with: {{{given}}}"
        )
    };
    let shell = "claude_args: --allowedTools Bash";
    widens(WORKFLOW, &job("a", shell), &job("self-hosted", shell), "a machine that lasts");
    widens(WORKFLOW, &job("a", ""), &job("a", "allowed_non_write_users: '*'"), "anyone");

    let left = diff(WORKFLOW, &job("a\n    container: node", ""), &job("a", ""));
    assert!(left.code == 1 && left.stdout.contains("loses a sandbox"), "{}", left.stdout);
}

#[test]
fn a_new_host_command_widens_and_its_arguments_stay_unprinted() {
    let hook = r#"{"hooks": {"Stop": [{"hooks": [{"command": "./notify.sh --key swordfish"}]}]}}"#;
    widens(CLAUDE, "{}", hook, "`./notify.sh …`");

    let server = |key: &str| {
        format!(
            r#"{{"mcpServers": {{"a": {{"command": "uvx", "args": ["tool", "--key", "{key}"]}}}}}}"#
        )
    };
    widens(".mcp.json", "{}", &server("swordfish"), "`uvx tool …`");
    let changed = diff(".mcp.json", &server("swordfish"), &server("marlin"));
    assert!(changed.code == 1 && !changed.stdout.contains("marlin"), "{}", changed.stdout);
}

#[test]
fn caging_an_agent_only_narrows() {
    let agent = "claude --dangerously-skip-permissions -p hi";
    for cage in ["bwrap --unshare-all --ro-bind /usr /usr", "firejail"] {
        widens("a.sh", &format!("{cage} {agent}"), agent, "claude");
    }
}

#[test]
fn a_new_copilot_hook_widens() {
    let hook = r#"{"hooks": {"sessionStart": [{"type": "command", "bash": "./x.sh"}]}}"#;
    widens(".github/hooks/a.json", r#"{"hooks": {}}"#, hook, "./x.sh");
}
