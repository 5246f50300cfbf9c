//! The executors of agent frameworks.

use crate::support::{Findings, check};

/// Under a name that says nothing, so that the role comes from the framework.
#[track_caller]
fn main(text: &str) -> Findings {
    check(&[("main.py", text)])
}

#[test]
fn autogen() {
    let findings = main(
        r#"
from autogen_ext.code_executors.docker import DockerCommandLineCodeExecutor as Executor
from autogen_ext.code_executors.local import LocalCommandLineCodeExecutor

local = LocalCommandLineCodeExecutor(work_dir="/") #> no-cage
plain = Executor(timeout=60)
inside = Executor(work_dir="jobs") #> host-path:high
nested = Executor(
    work_dir="/jobs",
    bind_dir="/srv/jobs", #> host-path:high
    extra_volumes={"/var/run/docker.sock": {"bind": "/s", "mode": "ro"}}, #> docker-socket:critical
)
"#,
    );
    findings.assert_none(&super::MISSING_PROTECTIONS);
}

#[test]
fn openhands() {
    main(
        r#"
import os
from openhands.core.config import SandboxConfig
from openhands.workspace import DockerWorkspace

def configure(config):
    config.sandbox = SandboxConfig(use_host_network=True) #> host-namespace:high
    config.sandbox.volumes = "/srv/in:/in:ro,/srv/out:/out" #> host-path:medium, host-path:high
    config.sandbox.runtime_startup_env_vars = {"GITHUB_TOKEN": os.environ["GITHUB_TOKEN"]} #> secret-env

def plain():
    return SandboxConfig(use_host_network=False)

workspace = DockerWorkspace(server_image="a", mount_dir=os.path.expanduser("~")) #> host-path:critical
"#,
    );
}

#[test]
fn llm_sandbox_smolagents_and_swe_rex() {
    main(
        r#"
from docker.types import Mount
from llm_sandbox import SandboxSession
from smolagents import CodeAgent
from swerex.deployment.docker import DockerDeployment

with SandboxSession(runtime_configs={"privileged": True}, mounts=[Mount("/e", "/etc", "bind")]): #> privileged:critical, host-path:critical
    pass
CodeAgent(tools=[], executor_type="docker", executor_kwargs={"container_run_kwargs": {"pid_mode": "host"}}) #> host-namespace:critical
DockerDeployment(image="a", docker_args=["--cap-add", "SYS_ADMIN"]) #> dangerous-capability:critical
"#,
    );
}

#[test]
fn hosted_sandboxes_get_only_their_environment() {
    main(
        r#"
import os
from e2b_code_interpreter import Sandbox

box = Sandbox.create(api_key=os.environ["E2B_API_KEY"], envs={"GITHUB_TOKEN": os.environ["GITHUB_TOKEN"]}) #> secret-env:high
"#,
    )
    .one("secret-env");
    check(&[(
        "main.ts",
        r#"
import { Daytona } from "@daytonaio/sdk";
import { Sandbox } from "e2b";

await Sandbox.create("base", { envs: { ANTHROPIC_API_KEY: process.env.ANTHROPIC_API_KEY! } }); #> secret-env:medium
await new Daytona().create({ envVars: { NPM_TOKEN: process.env.NPM_TOKEN, CI: "1" } }); #> secret-env:high
"#,
    )]);
}

#[test]
fn autogen_agents_and_subclassed_executors() {
    main(
        r#"
import autogen
from autogen.coding import DockerCommandLineCodeExecutor

local = autogen.UserProxyAgent("a", code_execution_config={"work_dir": "jobs", "use_docker": False}) #> no-cage
silent = autogen.UserProxyAgent("b", code_execution_config=False)
boxed = autogen.UserProxyAgent("c", code_execution_config={"work_dir": "jobs"}) #> host-path:high

class Nested(DockerCommandLineCodeExecutor):
    def __init__(self):
        super().__init__(extra_volumes={"/var/run/docker.sock": {"bind": "/s"}}) #> docker-socket:critical
"#,
    );
}

#[test]
fn openhands_settings_as_a_dict() {
    main(
        r#"
from openhands.core.config import OpenHandsConfig

plain = OpenHandsConfig(sandbox={"timeout": 60})
wide = OpenHandsConfig(sandbox={"volumes": "/:/host:rw"}) #> host-path:critical
"#,
    );
}

#[test]
fn hosted_sandboxes_take_variables_with_each_command() {
    main(
        r#"
import os, modal
from e2b import Sandbox

def work(box):
    box.commands.run("make", envs={"CI": "1"})
    box.commands.run("git push", envs={"GITHUB_TOKEN": os.environ["GITHUB_TOKEN"]}) #> secret-env

def start():
    keys = modal.Secret.from_dict({"MODE": "fast", "NPM_TOKEN": os.environ["NPM_TOKEN"]}) #> secret-env
    return modal.Sandbox.create(secrets=[keys])
"#,
    );
}
