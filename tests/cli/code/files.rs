//! Which files are read, and how imports and callers join them.

use super::python;
use crate::support::{Project, check};

const LAUNCH: &str = "import docker\ndocker.from_env().containers.run('a', privileged=True)\n";

#[test]
fn tests_are_skipped_unless_asked_for_and_vendored_code_always() {
    let inline = "#[cfg(test)]\nmod tests {\n    fn f() { Command::new(\"docker\").args([\"run\", \"--privileged\", \"a\"]); }\n}\n";
    let project = Project::new(&[
        ("tests/box.py", LAUNCH),
        ("box_test.py", LAUNCH),
        ("src/lib.rs", inline),
        ("vendor/box.py", LAUNCH),
        (".venv/lib/site-packages/box.py", LAUNCH),
    ]);
    assert!(project.scan(&[]).0.is_empty());
    assert_eq!(project.scan(&["--include-tests"]).matching("privileged").len(), 3);
}

#[test]
fn python_imports_are_followed_through_packages() {
    check(&[
        ("src/cage/__init__.py", ""),
        ("src/cage/settings/__init__.py", "from .engine import SOCKET\n"),
        ("src/cage/settings/engine.py", "SOCKET = '/var/run/docker.sock' #~ docker-socket\n"),
        (
            "src/cage/flags.py",
            "def debugging():\n    return {'pid_mode': 'host'} #> host-namespace\n",
        ),
        ("src/cage/limits.py", "from .caps import *\n"),
        ("src/cage/caps.py", "ADDED = ['SYS_ADMIN'] #> dangerous-capability\n"),
        (
            "src/cage/sandbox.py",
            r#"
import docker
from cage.settings import SOCKET
from . import flags
from .limits import ADDED

def start():
    docker.from_env().containers.run("a", volumes=[f"{SOCKET}:/s"], cap_add=ADDED, **flags.debugging())
"#,
        ),
    ]);
}

#[test]
fn typescript_imports_are_followed_through_barrels() {
    check(&[
        (
            "src/engine/index.ts",
            "export * from './flags.js';\nexport { BINARY } from './binary';\n",
        ),
        ("src/engine/binary.ts", "export const BINARY = 'podman';\n"),
        (
            "src/engine/flags.ts",
            "export function hostFlags() {\n  return ['--network', 'host']; #> host-namespace\n}\n",
        ),
        (
            "src/sandbox.ts",
            r#"
import { spawn } from "child_process";
import { BINARY, hostFlags } from "./engine/index.js";

export const start = () => spawn(BINARY, ["run", "--rm", ...hostFlags(), "a"]);
"#,
        ),
    ]);
}

#[test]
fn a_caller_next_door_supplies_the_options() {
    let findings = check(&[
        (
            "cage/engine.py",
            r#"
import docker

def start_sandbox(image, volumes):
    return docker.from_env().containers.run(image, volumes=volumes)
"#,
        ),
        (
            "cage/jobs.py",
            r#"
from .engine import start_sandbox

def build():
    start_sandbox("a", ["/var/run/docker.sock:/s"]) #> docker-socket
"#,
        ),
    ]);
    findings.one("docker-socket");
}

#[test]
fn a_syntax_error_elsewhere_hides_nothing() {
    python(
        r#"
import docker

def broken(:
    values = [1, 2

def start():
    docker.from_env().containers.run("a", privileged=True) #> privileged
"#,
    );
    super::typescript(
        r#"
import { spawn } from "child_process";
function broken() { if (a { return [ }
export function start() {
  spawn("docker", ["run", "--privileged", "a"]); #> privileged
}
"#,
    );
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    let source = "import docker\n\n# café\ndef start():\n    docker.from_env().containers.run(\n        'a', privileged=True)\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved =
        [source.replace('\n', "\r\n").into_bytes(), source.replace('\n', "\r").into_bytes(), utf16];
    for bytes in saved {
        let project = Project::new(&[]);
        project.write("box.py", bytes);
        assert_eq!(project.scan(&[]).one("privileged")["line"], 6);
    }
}

/// Long bodies are parsed and walked only on demand, which must change nothing.
#[test]
fn long_functions_are_followed_like_short_ones() {
    let python = r#"
import docker

class Box:
    def __init__(self):
        self.devices = []

    def attach(self):
        """Prose.
def fake():
        """
        # PADDING
        self.devices = ["/dev/sda"] #> host-device

    @staticmethod
    def capabilities(
        level: int = 0,
    ) -> list[str]:
        # PADDING
        if level:
            return []
        return ["SYS_ADMIN"] #> dangerous-capability

    def start(self):
        docker.from_env().containers.run("a", devices=self.devices, cap_add=self.capabilities())
"#;
    let typescript = r#"
const example = `
function fake() {
  // PADDING
}
`;
function flags(): string[] {
  // PADDING
  return ["--privileged"]; #> privileged
}
export const start = () => spawn("docker", ["run", ...flags(), "a"]);
"#;
    let go = r#"
package box

func flags() (out []string) {
	// PADDING
	out = append(out, "--privileged") #> privileged
	return
}

func Start() { exec.Command("docker", append(append([]string{"run"}, flags()...), "a")...) }
"#;
    let rust = r#"
fn flags() -> Vec<&'static str> {
    // PADDING
    vec!["--privileged"] #> privileged
}

pub fn start() { Command::new("docker").arg("run").args(flags()).arg("a").spawn(); }
"#;
    let plain = typescript.split_once("`;").unwrap().1;
    for (file, source) in
        [("a.py", python), ("a.ts", typescript), ("b.ts", plain), ("a.go", go), ("a.rs", rust)]
    {
        check(&[(file, &source.replace("PADDING", &"word ".repeat(100)))]);
    }
}
