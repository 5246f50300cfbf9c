//! Options that are known by their keys, and documents in strings.

use super::{python, rust, typescript};

#[test]
fn a_compose_service_counts_whoever_receives_it() {
    let findings = typescript(
        r#"
const ADDED = ["SYS_ADMIN"]; #~ dangerous-capability

export const service = () => ({ container_name: "worker", image: "a", cap_add: ADDED });
export const schema = { image: z.string(), volumes: z.array(z.string()) };
export const album = { image: "cover.png", volumes: ["1", "2"] };
"#,
    );
    assert_eq!(findings.one("dangerous-capability")["workload"], "worker");
}

#[test]
fn an_mcp_servers_command_is_a_launch() {
    python(
        r#"
FOLDER = "/etc" #~ host-path:critical
SERVERS = {"files": {"command": "docker", "args": ["run", "-i", "-v", f"{FOLDER}:/e", "a"]}}
OTHERS = {"lint": {"command": "npm", "args": ["run", "-v", f"{FOLDER}:/e"]}}
"#,
    );
}

#[test]
fn a_container_in_json_macros_is_read() {
    let findings = rust(
        r#"
pub fn container(debug: bool) -> serde_json::Value {
    let mut added = vec!["CHOWN"];
    if debug {
        added.push("SYS_PTRACE"); #> dangerous-capability
    }
    serde_json::json!({"name": "shell", "securityContext": {"capabilities": {"add": added}}})
}
"#,
    );
    assert_eq!(findings.one("dangerous-capability")["condition"], "`debug` is set");
}

#[test]
fn a_projects_own_mount_type_keeps_its_access_mode() {
    rust(
        r#"
pub fn shares() -> Vec<Share> {
    vec![Share {
        host_path: "/srv/models".into(), #> host-path:medium
        container_path: "/models".into(),
        read_only: true,
    }]
}
"#,
    );
}

#[test]
fn a_compose_file_in_a_string_gets_its_values() {
    let findings = python(
        r#"
MODE = "host" #~ host-namespace

def render():
    return f"""
services:
  worker:
    image: a
    pid: {MODE}
"""
"#,
    );
    assert_eq!(findings.one("host-namespace")["workload"], "worker");
}

#[test]
fn a_lone_record_with_a_mounts_two_sides_is_a_mount() {
    let code = "fleet.add({'host_path': '/etc', 'container_path': '/e'}) #> host-path";
    crate::support::check(&[("fleet.py", code)]);
}
