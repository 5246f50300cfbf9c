//! How values flow through Python.

use super::host_paths;
use super::python;
use crate::support::check;

#[test]
fn an_executor_binds_its_folder_and_lets_callers_add_more() {
    let findings = check(&[(
        "code_executors/local.py",
        r#"
import asyncio
from pathlib import Path
import docker

class ContainerExecutor:
    """Runs code blocks.

    Args:
        more: e.g. {"/var/run/docker.sock": {"bind": "/s"}}, as for client.containers.run(privileged=True)
    """

    def __init__(self, image: str = "python:3-slim", folder: Path | None = None, more: dict | None = None):
        self._image = image
        self._folder = Path(folder) if isinstance(folder, str) else folder
        self._more = more if more is not None else {}

    @property
    def folder(self) -> Path:
        return self._folder

    async def start(self) -> None:
        client = docker.DockerClient(base_url="unix:///var/run/docker.sock")
        self._container = await asyncio.to_thread(
            client.containers.create,
            self._image,
            volumes={str(self.folder.resolve()): {"bind": "/job", "mode": "rw"}, **self._more}, #> host-path:high, unresolved:medium
        )
"#,
    )]);
    let related = findings.one("host-path")["related"].as_array().unwrap();
    assert!(
        related.iter().any(
            |place| place["line"] == 24 && place["message"] == "the container is launched here"
        )
    );
}

#[test]
fn strings_and_paths_are_built_in_every_usual_way() {
    let source = r#"
import os, tempfile
from os.path import expanduser, join
from pathlib import Path
import docker

ROOT = Path(__file__).resolve().parent.parent
DATA = os.environ.get("DATA_DIR", "/srv/data")

docker.from_env().containers.run("a", volumes=[
    "%s/a:/1" % DATA,
    "%(base)s/b:/2" % {"base": DATA},
    "{}/c:{}".format(DATA, "/3"),
    "{base}/d:/4".format(base=DATA),
    f"{Path.home() / '.aws'}:/5:ro",
    join(expanduser("~"), ".kube") + ":/6",
    ":".join([str(ROOT / "work"), "/7"]),
    f"{os.getenv('HOME')}/.ssh" ":/8",
    os.path.abspath("out") + ":/9",
    f"{os.getcwd()}/cache:/10",
    f"{Path(tempfile.gettempdir()).joinpath('jobs')}:/11",
    "unix:///run/x".replace("unix://", "") + ":/12",
])
"#;
    let expected = "/run/x /srv/data/a /srv/data/b /srv/data/c /srv/data/d /tmp/jobs cache out work ~/.aws ~/.kube ~/.ssh";
    assert_eq!(host_paths("tools/run.py", source), expected);
}

#[test]
fn options_are_gathered_step_by_step() {
    python(
        r#"
import docker

BASE = {"detach": True, "pid_mode": "host"} #> host-namespace

def start(client):
    options = dict(BASE, image="a", privileged=True)
    options["privileged"] = False
    options["ipc_mode"] = "host"
    del options["ipc_mode"]
    options["uts_mode"] = "host"
    options.pop("uts_mode", None)
    options.update({"cap_add": ["SYS_ADMIN"]}) #> dangerous-capability
    options.setdefault("security_opt", []).append("seccomp=unconfined") #> unconfined
    options |= {"devices": ["/dev/sda:/dev/sda"]} #> host-device
    options.setdefault("volumes", {})["/etc"] = {"bind": "/e", "mode": "ro"} #> host-path:critical
    return client.containers.run(**options)
"#,
    );
}

#[test]
fn loops_and_comprehensions_over_known_lists_are_unrolled() {
    python(
        r#"
import os
import docker

KEYS = ("GITHUB_TOKEN", "LANG") #~ secret-env
FOLDERS = [".ssh"] #~ host-path:critical

def start():
    environment = {key: os.environ[key] for key in KEYS if key in os.environ}
    volumes = {}
    for name in FOLDERS:
        volumes[os.path.expanduser(f"~/{name}")] = {"bind": f"/root/{name}", "mode": "ro"}
    docker.from_env().containers.run("a", environment=environment, volumes=volumes)
"#,
    );
}

#[test]
fn a_branch_is_a_condition_and_a_dead_one_is_silent() {
    let findings = python(
        r#"
import docker

DEBUG = False

def start(mode):
    options = {}
    if DEBUG:
        options["privileged"] = True
    match mode:
        case "trace":
            options["pid_mode"] = "host" #> host-namespace
        case _:
            options["pid_mode"] = None
    docker.from_env().containers.run("a", **options)
"#,
    );
    assert_eq!(findings.one("host-namespace")["condition"], "`mode` is `\"trace\"`");
}

#[test]
fn defaults_of_parameters_and_fields_apply() {
    python(
        r#"
from dataclasses import dataclass, field
import docker
from pydantic import BaseModel, Field

@dataclass
class Limits:
    capabilities: list[str] = field(default_factory=lambda: ["NET_ADMIN"]) #> dangerous-capability

class Settings(BaseModel):
    privileged: bool = Field(default=True, description="Needed for nested builds") #~ privileged
    socket: str = "/var/run/docker.sock" #~ docker-socket

def start(settings: Settings, limits: Limits, network="host"): #~ host-namespace
    docker.from_env().containers.run(
        "a",
        privileged=settings.privileged,
        cap_add=limits.capabilities,
        network_mode=network,
        volumes=[f"{settings.socket}:/var/run/docker.sock"],
    )
"#,
    );
}

#[test]
fn a_switch_that_defaults_to_off_but_reaches_privileged_is_not_lost() {
    let findings = python(
        r#"
import os
import docker

def start(nested=False):
    options = {}
    if nested:
        options["privileged"] = True #> privileged
    if os.getenv("TRACE", "0") == "1":
        options["cap_add"] = ["SYS_PTRACE"] #> dangerous-capability
    docker.from_env().containers.run("a", **options)
"#,
    );
    assert_eq!(findings.one("privileged")["condition"], "`nested` is set");
}

#[test]
fn helpers_and_methods_change_the_options() {
    python(
        r#"
import docker

def allow_builds(options):
    options["volumes"].append("/var/run/docker.sock:/var/run/docker.sock") #> docker-socket

class Base:
    CAPABILITIES = ["SYS_MODULE"] #> dangerous-capability

    def options(self):
        return {"volumes": [], "cap_add": self.CAPABILITIES}

class Box(Base):
    def __init__(self):
        self.client = docker.from_env()
        self.devices = []

    def add_disk(self):
        self.devices.append("/dev/sda") #> host-device

    def options(self):
        return {**super().options(), "devices": self.devices}

    def start(self):
        options = self.options()
        allow_builds(options)
        self.client.containers.run("a", **options)
"#,
    );
}

#[test]
fn a_subclass_overrides_what_its_base_launches_with() {
    python(
        r#"
import docker

class Box:
    def options(self):
        return {"network_mode": "none"}

    def start(self):
        return docker.from_env().containers.run("a", **self.options())

class BuildBox(Box):
    def options(self):
        return {"privileged": True} #> privileged
"#,
    );
}

#[test]
fn a_launch_may_be_passed_as_a_callable() {
    python(
        r#"
import asyncio, functools
import docker

async def start(loop):
    client = docker.from_env()
    await loop.run_in_executor(None, lambda: client.containers.run("a", pid_mode="host")) #> host-namespace
    await loop.run_in_executor(None, functools.partial(client.containers.run, "b", privileged=True)) #> privileged
    create = client.containers.create
    create("c", cap_add=["ALL"]) #> dangerous-capability
    await with_retries(client.containers.run, "d", devices=["/dev/mem"]) #> host-device
"#,
    );
}

#[test]
fn options_from_a_caller_are_unresolved_and_prove_no_absence() {
    let findings = python(
        r#"
import docker

def start(image, **kwargs):
    return docker.from_env().containers.run(image, **kwargs) #~ unresolved:medium
"#,
    );
    findings.assert_none(&super::MISSING_PROTECTIONS);
}

#[test]
fn the_environment_is_judged_by_name_and_source() {
    python(
        r#"
import os
import docker

def start(client, token):
    client.containers.run("a", environment=dict(os.environ)) #> secret-env
    client.containers.run("b", environment={
        "OPENAI_API_KEY": os.getenv("OPENAI_API_KEY", ""), #> secret-env:medium
        "GITHUB_TOKEN": token, #> secret-env:high
        "DB_PASSWORD": "walnut-5531", #> secret-env:high
        "MAX_TOKENS": "4096",
        "SLACK_TOKEN": "",
    })
"#,
    );
}

#[test]
fn a_value_that_is_only_passed_when_true_is_true() {
    python(
        r#"
import docker

def start(config):
    options = {}
    if config.privileged:
        options["privileged"] = config.privileged #> privileged
    docker.from_env().containers.run("a", **options)
    docker.from_env().containers.run("b", privileged=config.privileged) #> unresolved
"#,
    );
}

#[test]
fn generators_and_flattened_lists_give_their_items() {
    python(
        r#"
import subprocess

def flags():
    yield "--uts=host" #> host-namespace
    yield from ["--cap-add", "ALL"] #> dangerous-capability

def start():
    mounts = {"/etc": "/e"} #~ host-path:critical
    binds = sum((["-v", f"{source}:{target}"] for source, target in mounts.items()), [])
    subprocess.run(["docker", "run", *flags(), *binds, "a"])
"#,
    );
}

#[test]
fn a_dataclass_that_is_spread_brings_its_defaults() {
    python(
        r#"
from dataclasses import asdict, dataclass, replace

@dataclass
class Options:
    image: str = "a"
    privileged: bool = True #> privileged
    pid_mode: str = "host" #> host-namespace
    ipc_mode: str = "private"

def start(client):
    client.containers.run(**asdict(replace(Options(pid_mode=None), ipc_mode="host")), detach=True) #> host-namespace
"#,
    );
}

#[test]
fn a_loop_over_the_hosts_variables_passes_all_unless_it_picks_some() {
    python(
        r#"
import os
import docker

def start(client):
    client.containers.run("a", environment={k: v for k, v in os.environ.items()}) #> secret-env
    client.containers.run("b", environment={k: v for k, v in os.environ.items() if k.startswith("JOB_")}) #> unresolved
"#,
    );
}
