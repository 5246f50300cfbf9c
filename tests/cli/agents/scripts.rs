use crate::support::{Project, check};

const FREE: &str = "claude --dangerously-skip-permissions";

#[test]
fn flags_that_free_an_agent_and_their_lookalikes() {
    check(&[(
        "run.sh",
        r#"
claude -p task --permission-mode=bypassPermissions #> no-cage:medium@claude
claude --allowedTools Read Bash -p task #> no-cage
timeout 60 npx -y @openai/codex@latest exec -s danger-full-access task #> no-cage@codex
codex exec -c sandbox_mode=danger-full-access task #> no-cage
"$GEMINI_BIN" -y -p task #> no-cage@gemini
op run -- copilot --allow-all-tools #> no-cage
cursor-agent -p -f task #> no-cage
tmux new -d "qwen --yolo" #> no-cage

claude --allowedTools "Bash(git log:*) Read" -p task
claude --allow-dangerously-skip-permissions
claude --dangerously-skip-permissions --disallowedTools Bash
codex exec --full-auto task
gemini --yolo --sandbox
GEMINI_SANDBOX=docker gemini --yolo
apt-get install -y gemini
conda create -n qwen -y
npm install @google/gemini-cli -y
echo claude --dangerously-skip-permissions
"#,
    )]);
}

#[test]
fn a_flag_on_one_branch_is_reported_where_it_is_written() {
    let findings = check(&[(
        "run.sh",
        r#"
options=--full-auto
if [ -n "$ONLINE" ]; then
  options=--yolo #> no-cage:medium
fi
codex exec $options task
"#,
    )]);
    assert!(findings.one("no-cage")["condition"].as_str().unwrap().contains("ONLINE"));
}

#[test]
fn a_command_that_is_sent_into_a_cage_is_silent() {
    let lines = [
        "docker exec box FREE",
        "docker exec box sh -c 'cd /work && FREE'",
        "docker run --rm image bash -c 'FREE'",
        "kubectl exec pod -- bash -c 'FREE'",
        "limactl shell vm FREE",
        "limactl shell vm bash <<EOF\nFREE\nEOF",
        "lima FREE",
        "srt FREE",
        "run_in_sandbox FREE",
        "cat > start.sh <<EOF\nFREE\nEOF",
    ];
    check(&[("run.sh", &lines.join("\n").replace("FREE", FREE))]);
}

#[test]
fn a_script_that_a_cage_runs_is_silent_and_its_namesake_is_not() {
    check(&[
        ("image/Dockerfile", "FROM node\nCOPY start.sh /usr/bin/start\nCMD [\"start\"]"),
        ("image/start.sh", "\"$(dirname \"$0\")/loop.sh\""),
        ("image/loop.sh", FREE),
        ("start.sh", &format!("{FREE} #> no-cage:medium")),
        (".devcontainer/attach.sh", FREE),
        ("compose.yaml", "services: {a: {image: node, command: [bash, /work/tasks/nightly.sh]}}"),
        ("tasks/nightly.sh", FREE),
        ("enter.sh", "docker exec box /work/tasks/once.sh"),
        ("tasks/once.sh", FREE),
        ("try.sh", "docker exec box /work/jail.sh"),
        ("jail.sh", "bwrap --unshare-all --bind / / claude #> host-path:critical"),
    ]);
}

#[test]
fn an_install_hook_runs_on_a_machine_that_lasts() {
    let manifest = format!(
        r#"{{"scripts": {{
  "postinstall": "{FREE}", #> no-cage:high
  "prepare": "sh tools/setup.sh && shellcheck tools/other.sh",
  "agent": "{FREE}" #> no-cage:medium
}}}}"#
    );
    check(&[
        ("package.json", &manifest),
        ("tools/setup.sh", &format!("{FREE} #> no-cage:high")),
        ("tools/other.sh", &format!("{FREE} #> no-cage:medium")),
    ]);
}

#[test]
fn flags_are_read_on_top_of_the_project_s_settings() {
    check(&[
        (".gemini/settings.json", r#"{"tools": {"sandbox": true}}"#),
        ("a.sh", "gemini --yolo"),
    ]);
}

#[test]
fn commands_that_share_their_options_give_one_finding() {
    let script =
        "options=--yolo\nif [ -n \"$1\" ]; then codex $options resume; else codex $options; fi";
    assert_eq!(Project::new(&[("run.sh", script)]).scan(&[]).matching("no-cage").len(), 1);
}

#[test]
fn a_command_that_sets_an_agent_up_starts_none() {
    let script = "gemini mcp add fs npx -y some-mcp
cursor-agent update --force
codex --yolo --help
gemini -y -p hi #> no-cage
";
    check(&[("run.sh", script)]);
}
