//! Counters, switches and early returns decide which branches of a launch are possible.

use crate::support::check;

#[test]
fn a_counter_that_has_been_stepped_decides_no_branch() {
    let go = r#"
package run
import "os/exec"
func Start(prompt string) {
	sources := 0
	if prompt != "" {
		sources++
	}
	args := []string{"run"}
	if sources != 0 {
		args = append(args, "--privileged") #> privileged
	}
	exec.Command("docker", append(args, "debian")...).Run()
}
"#;
    let javascript = r#"
import { spawn } from "node:child_process";
export function start(prompt) {
  let sources = 0;
  if (prompt) ++sources;
  const never = 0;
  const args = ["run"];
  if (sources !== 0) args.push("--privileged"); #> privileged
  if (never !== 0) args.push("--pid=host");
  spawn("docker", [...args, "debian"]);
}
"#;
    check(&[("run.go", go), ("run.js", javascript)]);
}

#[test]
fn the_result_of_a_function_that_only_throws_decides_no_branch() {
    let code = r#"
import subprocess

def settings():
    raise NotImplementedError

def start():
    args = ["docker", "run"]
    if settings():
        args.append("--privileged") #> privileged
    subprocess.run([*args, "debian"])
"#;
    check(&[("run.py", code)]);
}

#[test]
fn a_return_from_a_switch_in_a_loop_ends_the_function() {
    let code = r#"
package sandbox
import (
	"os/exec"
	"strings"
)
func mode(options []string) string {
	for _, option := range options {
		switch strings.TrimSpace(option) {
		case "ro", "readonly":
			return "ro"
		}
	}
	return "rw"
}
func StartSandbox() {
	exec.Command("docker", "run",
		"-v", "/srv/a:/a:"+mode([]string{"bind", "ro"}), #> host-path:medium
		"-v", "/srv/b:/b:"+mode([]string{"bind"}), #> host-path:high
		"debian").Run()
}
"#;
    check(&[("sandbox.go", code)]);
}

#[test]
fn a_return_that_a_break_or_a_continue_can_pass_ends_nothing() {
    let code = r#"
import { spawn } from "node:child_process";
function afterBreak(stop) {
  for (const item of ["a", "b"]) {
    if (item === "a") { if (stop) break; } else { return "--rm"; }
  }
  return "--privileged"; #~ privileged
}
function afterContinue(kind) {
  for (const item of ["a"]) {
    switch (kind) { case "skip": case "omit": continue; }
    return "--rm";
  }
  return "--pid=host"; #~ host-namespace
}
export function start(stop, kind) {
  spawn("docker", ["run", afterBreak(stop), afterContinue(kind), "debian"]);
}
"#;
    check(&[("run.js", code)]);
}
