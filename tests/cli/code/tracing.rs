//! Values that come from far away, or that unseen code may change.

use super::{go, host_paths, python};
use crate::support::{Findings, Project, check};

/// A sighting would hide a fault in tracing, so these tests ask for the traced finding.
#[track_caller]
fn assert_traced(findings: &Findings, rule: &str) {
    assert_eq!(findings.one(rule)["certainty"], "traced");
}

#[test]
fn a_caller_anywhere_counts_among_many() {
    let project = Project::new(&[
        (
            "app/engine/run.py",
            "import docker\ndef launch(mode=None):\n    docker.from_env().containers.run('a', pid_mode=mode)\n",
        ),
        (
            "tools/far/away/debug.py",
            "from app.engine.run import launch as go\ngo('host') #~ host-namespace\n",
        ),
    ]);
    for index in 0..20 {
        project
            .write(&format!("jobs/job{index}.py"), "from app.engine.run import launch\nlaunch()\n");
    }
    assert_traced(&project.check(&[]), "host-namespace");
}

#[test]
fn too_many_callers_are_a_finding() {
    let project = Project::new(&[(
        "sandbox.py",
        "import docker\ndef launch(on=False):\n    docker.from_env().containers.run('a', privileged=on)\n",
    )]);
    for index in 0..70 {
        project.write(&format!("job{index}.py"), "from sandbox import launch\nlaunch()\n");
    }

    let findings = project.scan(&[]);
    findings.one("unresolved:high");
    assert!(findings.0.iter().any(|finding| finding["message"].to_string().contains("64 files")));
}

#[test]
fn workspace_packages_and_path_aliases_are_followed() {
    check(&[
        ("libs/paths/package.json", r#"{"name": "@acme/paths", "main": "dist/index.js"}"#),
        ("libs/paths/src/index.ts", "export const KEYS = '/etc'; #~ host-path:critical\n"),
        ("app/tsconfig.json", r##"{"compilerOptions": {"paths": {"#lib/*": ["lib/*"]}}}"##),
        ("app/lib/modes.ts", "export const MODE = 'host'; #~ host-namespace\n"),
        (
            "app/sandbox.ts",
            r##"
import { KEYS } from "@acme/paths";
import { MODE } from "#lib/modes";
spawn("docker", ["run", "-v", `${KEYS}:/k`, "--pid", MODE, "a"]);
"##,
        ),
    ]);
    check(&[
        ("crates/modes/Cargo.toml", "[package]\nname = \"acme-modes\"\n"),
        ("crates/modes/src/lib.rs", "pub const PID: &str = \"host\"; #~ host-namespace\n"),
        (
            "crates/app/src/main.rs",
            r#"fn main() { Command::new("docker").args(["run", "--pid", acme_modes::PID, "a"]); }"#,
        ),
    ]);
}

#[test]
fn a_call_through_an_interface_reaches_its_implementation() {
    check(&[
        (
            "shares.py",
            "class Wide:\n    def shared_folder(self):\n        return '/etc' #~ host-path:critical\n",
        ),
        (
            "sandbox.py",
            r#"
import docker

def start(policy):
    docker.from_env().containers.run("a", volumes=[f"{policy.shared_folder()}:/s"])
"#,
        ),
    ]);
}

#[test]
fn defaults_of_command_line_options_apply() {
    let click = r#"
import click, subprocess

@click.command()
@click.option("--data-dir", default="/srv/data")
def main(data_dir):
    subprocess.run(["docker", "run", "-v", f"{data_dir}:/d", "a"])
"#;
    let commander = r#"
const options = program.option("-d, --data-dir <path>", "where", "/srv/data").parse().opts();
spawn("docker", ["run", "-v", `${options.dataDir}:/d`, "a"]);
"#;
    let flag = r#"
package main

import "flag"

func main() {
	var data string
	flag.StringVar(&data, "data", "/srv/data", "where")
	exec.Command("docker", "run", "-v", data+":/d", "a")
}
"#;
    let clap = r#"
struct Options {
    #[arg(long, default_value = "/srv/data")]
    data: String,
}

pub fn start(options: &Options) {
    Command::new("docker").args(["run", "-v", &format!("{}:/d", options.data), "a"]);
}
"#;
    for (file, source) in [("a.py", click), ("a.ts", commander), ("a.go", flag), ("a.rs", clap)] {
        assert_eq!(host_paths(file, source), "/srv/data", "{file}");
    }
}

#[test]
fn what_unseen_code_can_change_decides_no_branch() {
    let decoded = go(r#"
package box

type Settings struct{ Debug bool }

func Start(data []byte) {
	settings := Settings{Debug: false}
	json.Unmarshal(data, &settings)
	args := []string{"run"}
	if settings.Debug {
		args = append(args, "--pid=host") #> host-namespace
	}
	exec.Command("docker", append(args, "a")...)
}
"#);
    assert_traced(&decoded, "host-namespace");

    let global = python(
        r#"
import subprocess

DEBUG = False

def turn_on():
    global DEBUG
    DEBUG = True

def start():
    flags = ["--pid=host"] if DEBUG else [] #> host-namespace
    subprocess.run(["docker", "run", *flags, "a"])
"#,
    );
    assert_traced(&global, "host-namespace");
}

#[test]
fn an_option_that_nothing_fills_is_medium_until_something_does() {
    let library = r#"
import docker

def start(shares=None):
    docker.from_env().containers.run("a", volumes=shares or [])
"#;
    let project = Project::new(&[("sandbox.py", library)]);
    project.scan(&[]).one("unresolved:medium");

    project
        .write("main.py", "import json\nfrom sandbox import start\nstart(json.load(open('x')))\n");
    project.scan(&[]).one("unresolved:high");
}

#[test]
fn what_is_made_for_one_run_does_not_fail_a_scan() {
    python(
        r#"
import secrets, tempfile
import docker

def start():
    docker.from_env().containers.run(
        "a",
        volumes=[f"{tempfile.mkdtemp()}:/job"], #> host-path:low
        environment={"SESSION_TOKEN": secrets.token_hex(16)},
    )
"#,
    );
}

#[test]
fn a_retried_launch_is_one_workload() {
    let project = Project::new(&[(
        "sandbox.py",
        r#"
import docker

def start(client):
    options = {"pid_mode": "host"} #> host-namespace
    try:
        client.containers.run("a", **options)
    except TimeoutError:
        client.containers.run("a", **options)
"#,
    )]);
    project.check(&[]).one("host-namespace");
    assert_eq!(project.inventory(&[]).len(), 1);
}

#[test]
fn a_bundle_is_not_unreadable_for_mentioning_an_engine() {
    let bundle = format!("var hint='docker run --rm';{}", "var a=1;".repeat(300_000));
    let project = Project::new(&[("dist/cli.js", &bundle)]);
    project.scan(&[]).assert_none(&["unreadable-input"]);

    project.write("src/cli.js", &bundle);
    project.scan(&[]).one("unreadable-input");
}
