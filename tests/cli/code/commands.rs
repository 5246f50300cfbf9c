//! Argvs and command strings.

use super::{go, python, rust, typescript};
use crate::support::Project;

#[test]
fn every_python_process_api_is_a_launch() {
    python(
        r#"
import asyncio, os, shlex, shutil, subprocess

async def start(folder):
    subprocess.check_call(("sudo", "docker", "run", "--privileged", "a")) #> privileged
    subprocess.run(f"docker run -v {shlex.quote(folder)}:/w b", shell=True) #> host-path
    subprocess.Popen(shlex.split("podman run --pid=host c")) #> host-namespace
    os.system("docker pull d && docker run --cap-add=ALL d") #> dangerous-capability
    await asyncio.create_subprocess_exec(shutil.which("docker"), "run", "--device", "/dev/mem", "e") #> host-device
    subprocess.run(args=["bash", "-c", "docker run --ipc host f"]) #> host-namespace
    os.execvp("docker", ["docker", "run", "--uts=host", "g"]) #> host-namespace
    subprocess.run(["docker", "exec", "--privileged", "h", "sh"]) #> privileged
    subprocess.run(["docker", "compose", "run", "-v", "/:/host", "i"]) #> host-path
"#,
    );
}

#[test]
fn a_command_string_is_built_piece_by_piece() {
    python(
        r#"
import subprocess

def joined(nested):
    parts = ["docker run", "--rm"]
    if nested:
        parts.append("-v /var/run/docker.sock:/var/run/docker.sock") #> docker-socket
    subprocess.run(" ".join([*parts, "a"]), shell=True)

def added(debug, trace):
    line = "docker run --rm"
    if debug:
        line += " --cap-add SYS_PTRACE" #> dangerous-capability
    if trace:
        line += " --pid host" #> host-namespace
    subprocess.run(line + " b", shell=True)

def block():
    subprocess.run(f"""
        docker run \
          --privileged c #> privileged
    """, shell=True)
"#,
    );
}

#[test]
fn javascript_process_apis_are_launches() {
    typescript(
        r#"
import { exec, execSync } from "child_process";
import { execa } from "execa";
import { $ } from "zx";

execSync(`docker run -v ${process.env.HOME}:/h a`, { stdio: "inherit" }); #> host-path:critical
exec("docker run --privileged b", (error) => console.log(error)); #> privileged
await execa("podman", ["run", "--pid=host", "c"]); #> host-namespace
await $`docker run --cap-add SYS_ADMIN d`; #> dangerous-capability
Bun.spawn({ cmd: ["docker", "run", "--device=/dev/mem", "e"] }); #> host-device
new Deno.Command("docker", { args: ["run", "--ipc=host", "f"] }); #> host-namespace
"#,
    );
}

#[test]
fn a_shell_runs_a_script_in_go_and_rust() {
    go(r#"
package box

func Start() {
	exec.Command("sh", "-c", fmt.Sprintf("docker run --pid=%s a", "host")).Run() #> host-namespace
	log.Printf("try: docker run --privileged a")
}
"#);
    rust(
        r#"
fn start() {
    std::process::Command::new("sh").arg("-c").arg("docker run --privileged a").status(); #> privileged
    println!("try: docker run --pid=host a");
}
"#,
    );
}

#[test]
fn the_engine_may_be_a_variable_or_come_from_a_helper() {
    python(
        r#"
import subprocess

class Environment:
    def start(self):
        subprocess.run([self.config.executable, "run", "--rm", "--privileged", "a"]) #> privileged

    def _docker(self, *args):
        return subprocess.run(["docker", *args], check=True)

    def debug(self):
        self._docker("run", "--pid=host", "b") #> host-namespace

    def others(self):
        subprocess.run(["uv", "run", "-v", "/etc:/e", "pytest"])
        subprocess.run([self.npm, "run", "build"])
        subprocess.run(["kubectl", "create", "-f", "pod.yaml"])
"#,
    );
}

#[test]
fn an_argv_that_is_only_returned_counts() {
    typescript(
        r#"
export function createArgs(name: string): string[] {
  const args = ["create", "--name", name];
  args.push("--security-opt", "apparmor=unconfined"); #> unconfined
  return args;
}

export const server = () => ({ command: "docker", args: ["run", "-i", "-v", "/:/host", "a"] }); #> host-path
"#,
    );
}

#[test]
fn only_a_callers_image_without_a_marker_can_inject_flags() {
    let findings = python(
        r#"
import subprocess

def open_to_flags(image):
    subprocess.run(["docker", "run", "--rm", image]) #> flag-injection

def guarded(image):
    subprocess.run(["docker", "run", "--rm", "--", image])

def fixed(tag, command):
    subprocess.run(["docker", "run", "--rm", f"python:{tag}", *command])
"#,
    );
    findings.one("flag-injection");
}

#[test]
fn text_that_only_talks_of_a_launch_is_silent() {
    let project = Project::new(&[
        (
            "sandbox.py",
            r#"
"""Start it with: docker run --privileged a"""
import logging, subprocess

DENIED = ["docker run --privileged", "docker run -v /:/host", "--pid=host"]
PROMPT = "You may call docker run --rm -v /etc:/etc a"

def check(command, parser, user):
    # subprocess.run(["docker", "run", "--privileged", "a"])
    logging.info("running %s", "docker run --privileged a")
    print(" ".join(["docker", "run", "--privileged", "a"]))
    parser.add_argument("--image", help="as for docker run --privileged a")
    user.roles.create(privileged=True, network_mode="host")
    if command[:3] == ["docker", "run", "--privileged"] or "docker run --pid=host" in command:
        raise RuntimeError("docker run --privileged a is refused")
    return subprocess.run(["docker", "ps"])
"#,
        ),
        (
            "sandbox.ts",
            r#"
import { exec } from "child_process";
/** Same as exec("docker run --privileged a"). */
export function advise(shell: Shell) {
  console.warn("never use docker run --pid=host a");
  showCommand("docker run --privileged a");
  throw new Error(`docker run --privileged ${shell.name} failed`);
}
"#,
        ),
    ]);
    assert_eq!(project.inventory(&[]), Vec::<serde_json::Value>::new());
    assert_eq!(project.run(&["scan"]).code, 0);
}

#[test]
fn an_unknown_list_before_the_image_hides_nothing() {
    python(
        r#"
import subprocess

def start(job):
    subprocess.run(["docker", "run", *job.more(), "alpine", "true"]) #> unresolved@alpine
    subprocess.run(["docker", "run", "busybox", *job.argv, "--privileged"])
"#,
    );
}

#[test]
fn queries_prompts_and_searches_are_not_command_strings() {
    python(
        r#"
import subprocess

def record(db, connection, agent, session, policy):
    db.execute("INSERT INTO history VALUES ('docker run --privileged a')")
    connection.execute("insert into history values ('docker run --privileged a')")
    agent.run("docker run --privileged a fails, so find out why")
    session.run("Explain what docker run --pid=host a doesn't isolate")
    policy.add(Rule(deny=["docker run --privileged"], command="docker run --pid=host a"))
    connection.run("docker run --privileged b") #> privileged
    agent.run_shell("docker run --pid=host c") #> host-namespace
    subprocess.run("TERM=xterm docker run --ipc=host d", shell=True) #> host-namespace
"#,
    );
    typescript(
        r#"
import { exec } from "child_process";

copyCommand("docker run --privileged a"); #> privileged
const flags = /--(\w+)/.exec("docker run --privileged a");
const image = IMAGE_PATTERN.exec("docker run --privileged a");
exec("docker run --privileged b"); #> privileged
"#,
    );
}

#[test]
fn a_launch_over_ssh_counts() {
    python(
        r#"
import subprocess

def start(host):
    subprocess.run(["ssh", host, "docker", "run", "--privileged", "a"]) #> privileged
    subprocess.run(["ssh", "-p", "22", host, "docker run --pid=host b"]) #> host-namespace
    subprocess.run(["ssh", host, "cargo", "run", "--privileged"])
"#,
    );
}

#[test]
fn a_script_without_an_ending_is_known_by_its_interpreter() {
    let python = "import subprocess\nsubprocess.run(['docker', 'run', '--privileged', 'a'])";
    let node = "require('child_process').execSync('docker run --pid=host b');";
    crate::support::check(&[
        ("bin/box", &format!("#!/usr/bin/python3.12\n{python} #> privileged\n")),
        ("bin/cell", &format!("#!/usr/bin/env -S node --no-warnings\n{node} #> host-namespace\n")),
        ("NOTES", python),
    ]);
}

#[test]
fn docker_sandboxes_are_started_from_code_under_either_name() {
    python(
        r#"
subprocess.run(["sbx", "create", "claude", ".", "/etc:ro"]) #> host-path
subprocess.run(["docker", "sandbox", "run", "--mount-docker-socket", "codex"]) #> docker-socket
subprocess.run(["docker", "sandbox", "rm", "/etc"])
"#,
    );
}

#[test]
fn a_daemon_and_kubectl_are_launchers_in_code_too() {
    python(
        r#"
os.system("dockerd -H tcp://0.0.0.0:2375") #> engine-api
subprocess.run(["dockerd", "-H", "tcp://0.0.0.0:2375"]) #> engine-api
subprocess.run(["kubectl", "run", "a", "--image=b", "--privileged"]) #> privileged
subprocess.run(["pkill", "dockerd"])
print("dockerd -H tcp://0.0.0.0:2375")
"#,
    );
}

#[test]
fn a_test_is_read_when_it_is_named() {
    let code = "import os\nos.system('docker run --privileged a')\n";
    let project = Project::new(&[("tests/launch.py", code)]);
    project.scan(&[]).assert_none(&["privileged"]);

    for (path, severity) in [("tests/launch.py", "low"), ("tests", "high")] {
        let findings = project.run(&["scan", path, "--format", "json"]).findings();
        assert_eq!(findings.one("privileged")["severity"], severity, "{path}");
    }
}
