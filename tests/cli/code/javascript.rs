//! How values flow through JavaScript and TypeScript.

use super::host_paths;
use super::typescript;
use crate::support::check;

#[test]
fn strings_and_paths_are_built_in_every_usual_way() {
    let source = r#"
import Docker from "dockerode";
import { homedir, tmpdir } from "node:os";
import * as path from "path";

const data = process.env.DATA_DIR ?? "/srv/data";
const { CACHE = "/var/cache/x" } = process.env;
enum Place { Logs = "/var/log/app" }
const places = { kube: path.join(homedir(), ".kube") } as const;

await new Docker().createContainer({ Image: "a", HostConfig: { Binds: [
  `${data}/a:/1`,
  CACHE + ":/2",
  [Place.Logs, "/3", "ro"].join(":"),
  `${places.kube}:/4`,
  `${process.env["HOME"]}/.ssh:/5`,
  `${path.resolve(__dirname, "..", "work")}:/6`,
  `${path.resolve(process.cwd(), "out")}:/7`,
  `${path.join(tmpdir(), "jobs")}:/8`,
] } });
"#;
    let expected = "/srv/data/a /tmp/jobs /var/cache/x /var/log/app out work ~/.kube ~/.ssh";
    assert_eq!(host_paths("src/run.ts", source), expected);
}

#[test]
fn mounts_are_gathered_as_records_and_turned_into_flags() {
    typescript(
        r#"
import { spawn } from "child_process";
import os from "os";
import path from "path";

interface Mount { hostPath: string; containerPath: string; readonly: boolean }

function mountsFor(isMain: boolean): Mount[] {
  const mounts: Mount[] = [];
  if (isMain) {
    mounts.push({ hostPath: path.join(os.homedir(), ".aws"), containerPath: "/aws", readonly: true }); #~ host-path:critical
  }
  mounts.push({ hostPath: "/srv/shared", containerPath: "/shared", readonly: true }); #~ host-path:medium
  mounts.push({ hostPath: "/srv/out", containerPath: "/out", readonly: false }); #~ host-path:high
  return mounts;
}

export function runAgent(isMain: boolean) {
  const args = ["run", "-i", "--rm"];
  for (const { hostPath, containerPath, readonly } of mountsFor(isMain)) {
    args.push("-v", `${hostPath}:${containerPath}${readonly ? ":ro" : ""}`);
  }
  return spawn("docker", [...args, "a"], { stdio: "pipe" });
}
"#,
    );
}

#[test]
fn lists_are_mapped_filtered_and_spread() {
    typescript(
        r#"
import { execFile } from "node:child_process";
import { promisify } from "node:util";

const run = promisify(execFile);
const FORWARDED = ["NPM_TOKEN", "TERM"]; #~ secret-env

export async function start(debug: boolean, trace?: boolean) {
  const env = { DB_PASSWORD: process.env.DB_PASSWORD }; #~ secret-env
  await run("docker", [
    "run",
    ...(debug ? ["--cap-add", "SYS_PTRACE"] : []), #> dangerous-capability
    trace && "--pid=host", #> host-namespace
    ...FORWARDED.filter((name) => process.env[name]).flatMap((name) => ["-e", name]),
    ...Object.entries(env).map(([key, value]) => `--env=${key}=${value}`),
    "a",
  ].filter(Boolean));
}
"#,
    );
}

#[test]
fn fields_defaults_and_merged_objects_apply() {
    typescript(
        r#"
import Dockerode from "dockerode";

const DEFAULTS = { networkMode: "host", capabilities: ["NET_ADMIN"] }; #~ host-namespace, dangerous-capability

export class Sandbox {
  private readonly engine = new Dockerode({ socketPath: "/var/run/docker.sock" });
  private readonly options: Options;
  static readonly PROFILE = "seccomp=unconfined"; #~ unconfined

  constructor(options: Partial<Options> = {}, private socket = "/run/podman/podman.sock") { #~ docker-socket
    this.options = { ...DEFAULTS, ...options };
  }

  start = async () => {
    const host: HostConfig = { NetworkMode: this.options.networkMode, CapAdd: this.options?.capabilities };
    Object.assign(host, { SecurityOpt: [Sandbox.PROFILE] });
    host.Binds ??= [];
    host.Binds!.push(`${this.socket}:/s`);
    return this.engine.createContainer({ Image: "a", HostConfig: host });
  };
}
"#,
    );
}

#[test]
fn common_js_modules_and_callbacks_are_followed() {
    check(&[
        (
            "lib/flags.js",
            r#"
const NESTED = ["-v", "/var/run/docker.sock:/var/run/docker.sock"]; #> docker-socket
const UNUSED = ["--privileged"]; #> privileged
module.exports = { NESTED, UNUSED };
"#,
        ),
        (
            "bin/run.js",
            r#"
const cp = require("child_process");
const { NESTED } = require("../lib/flags");

module.exports = function () {
  return new Promise((resolve) => {
    cp.spawn("docker", ["run"].concat(NESTED, "--ipc=host", "a")).on("close", resolve); #> host-namespace
  });
};
"#,
        ),
    ]);
}

#[test]
fn a_switch_statement_gives_conditions() {
    let findings = typescript(
        r#"
import { spawnSync } from "child_process";

export function start(level: string) {
  const args = ["run", "--rm"];
  switch (level) {
    case "open":
      args.push("--network", "host"); #> host-namespace
      break;
    default:
      args.push("--network", "none");
  }
  spawnSync("docker", args.concat(["a"]));
}
"#,
    );
    assert_eq!(findings.one("host-namespace")["condition"], "`level` is `\"open\"`");
}

#[test]
fn expanding_a_tilde_does_not_mount_the_home_folder() {
    typescript(
        r#"
import { spawn } from "child_process";
import os from "os";

const expand = (folder) => folder === "~" ? os.homedir() : folder.startsWith("~/") ? os.homedir() + folder.slice(1) : folder;

export const start = (config) => spawn("docker", ["run", "-v", `${expand(config.folder)}:/w`, "a"]); #> host-path:high
"#,
    );
}

#[test]
fn a_list_may_be_folded_or_indexed() {
    typescript(
        r#"
import Docker from "dockerode";

export async function start(engine: Docker, nested: boolean) {
  const binds = ["/etc"].reduce((all, place) => [...all, `${place}:${place}`], []); #> host-path:critical
  const more = ["/proc"]; #~ host-path:critical
  for (let at = 0; at < more.length; at++) binds.push(more[at] + ":/p");
  await engine.createContainer({ Image: "a", HostConfig: { Binds: binds, ...(nested && { Privileged: true }) } }); #> privileged
}
"#,
    );
}
