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
