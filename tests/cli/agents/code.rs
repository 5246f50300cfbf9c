use crate::support::check;

#[test]
fn executors_that_are_chosen_to_run_locally() {
    check(&[
        (
            "team.py",
            r#"
from autogen import UserProxyAgent
from autogen.coding import LocalCommandLineCodeExecutor

class Wrapper(LocalCommandLineCodeExecutor):
    """Use it as LocalCommandLineCodeExecutor(work_dir="a")."""

def build():
    local = LocalCommandLineCodeExecutor() #> no-cage:medium
    free = UserProxyAgent("a", code_execution_config={"use_docker": False}) #> no-cage:medium
    caged = UserProxyAgent("b", code_execution_config={"use_docker": True})
"#,
        ),
        ("crew.py", "import crewai\ncrewai.Agent(code_execution_mode='unsafe') #> no-cage:low"),
        ("other.py", "from deploy import LocalEnvironment\nLocalEnvironment()"),
        (
            "ask.ts",
            r#"
import { query } from "@anthropic-ai/claude-agent-sdk";
query({ prompt: "a", options: { permissionMode: "bypassPermissions" } }); #> no-cage:medium
query({ prompt: "b", options: { allowedTools: ["Read", "Bash(ls)"] } });
query({ prompt: "c", options: { allowedTools: ["Bash"], sandbox: { enabled: true } } });
"#,
        ),
    ]);
}

#[test]
fn command_lines_of_agents_and_cages() {
    check(&[
        (
            "run.py",
            r#"
import os, subprocess

def free(task):
    subprocess.run(["codex", "exec", "--yolo", task]) #> no-cage:medium
    os.system(f"claude --dangerously-skip-permissions -p {task}") #> no-cage:medium

def caged(container, task):
    container.exec_run(["codex", "exec", "--yolo", task])
    container.exec_run("codex exec --yolo")
    print("claude --dangerously-skip-permissions")

def jailed():
    command = ["bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr"]
    command += ["--bind", os.path.expanduser("~"), "/home"] #> host-path:critical
    subprocess.run(command + ["claude", "--dangerously-skip-permissions"])
"#,
        ),
        (
            "run.js",
            "const { spawn } = require('child_process');\nspawn('gemini', ['--yolo']); #> no-cage",
        ),
        (
            "run.go",
            "package main\nimport \"os/exec\"\nfunc main() {\n\texec.Command(\"codex\", \"--yolo\").Run() #> no-cage\n}",
        ),
    ]);
}

#[test]
fn a_program_that_an_image_starts_is_in_a_cage() {
    check(&[
        ("Dockerfile", "FROM python\nCOPY . .\nCMD [\"python\", \"app/main.py\"]"),
        (
            "app/main.py",
            "from langchain_experimental.tools import PythonREPLTool\nPythonREPLTool()",
        ),
    ]);
}

#[test]
fn an_executor_is_known_under_an_alias() {
    let program = "from google.adk.code_executors import UnsafeLocalCodeExecutor as Local
def executor():
    return Local() #> no-cage
";
    check(&[("agent.py", program)]);
}

#[test]
fn a_cage_s_command_may_be_one_of_several_results() {
    let program = r#"package isolation
func build(program string) ([]string, error) {
	args := []string{"bwrap", "--unshare-all", "--bind", "/root", "/root"} #> host-path
	return append(args, "--", program), nil
}
"#;
    let caller = "func wrap(cmd *exec.Cmd) {\n\targs, _ := build(cmd.Path)\n\tcmd.Args = args\n}\n";
    check(&[("isolation.go", program)]);
    check(&[("isolation.go", &format!("{program}{caller}"))]);
}

#[test]
fn a_bypass_is_sighted_in_a_command_line() {
    let program = r#"def command(executable):
    return f"exec {executable} --dangerously-skip-permissions --verbose" #> no-cage
def warn():
    print("claude --dangerously-skip-permissions")
def start_in_sandbox(executable):
    return f"{executable} --dangerously-skip-permissions"
"#;
    check(&[("manager.py", program)]);
}
