//! Each format, and the options that choose them.

mod escaping;
mod html;
mod human;
mod inventory;
mod machine;
mod options;
mod pages;
mod secrets;
mod short;

use crate::support::Project;

const SCAN_FORMATS: [&str; 8] =
    ["human", "json", "sarif", "github", "gitlab", "markdown", "concise", "html"];
const INVENTORY_FORMATS: [&str; 4] = ["human", "json", "markdown", "mermaid"];

/// One critical, one high, one medium and one low finding. The worst comes last in the file.
const COMPOSE: &str = "
services:
  db:
    image: postgres
    privileged: true
  sandbox:
    image: example/coder@sha256:0000000000000000000000000000000000000000000000000000000000000000
    runtime: runsc
    user: '1000'
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    network_mode: none
    mem_limit: 1g
    cpus: 1
    pids_limit: 64
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
";

fn project() -> Project {
    Project::new(&[("compose.yaml", COMPOSE)])
}

/// Each part must be in the text, after the one before it.
#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("expected {part:?} next in:\n{text}")).1;
    }
}
