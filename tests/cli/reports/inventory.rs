//! The inventory's tables, ledger and chart.

use serde_json::json;

use super::assert_in_order;
use crate::support::Project;

const COMPOSE: &str = "
services:
  web:
    image: nginx
    network_mode: none
  gate:
    image: tecnativa/docker-socket-proxy
    environment: {CONTAINERS: '1', POST: '1'}
    volumes: ['/var/run/docker.sock:/var/run/docker.sock:ro']
  sandbox:
    image: example/coder
    read_only: true
    cap_add: [NET_ADMIN]
    volumes: ['./work:/work', '/srv/data:/data']
";

const CONFIG: &str = "
[[mount]]
id = 'checkout'
workload = 'sandbox'
host = './work'
access = 'read_write'
purpose = 'the agent edits this checkout'

[[mount]]
id = 'data'
workload = 'sandbox'
host = '/srv/data'
access = 'read'
purpose = 'reference data'

[[accept]]
rule = 'docker-socket'
workload = 'gate'
reason = 'it is the gate'
expires = 2999-01-31
";

fn project() -> Project {
    Project::new(&[
        ("compose.yaml", COMPOSE),
        ("cagelint.toml", CONFIG),
        ("broken/compose.yaml", "services: ["),
    ])
}

#[test]
fn the_tables_keep_roles_apart_and_list_accepted_risks() {
    for format in ["human", "markdown"] {
        let run = project().run(&["inventory", "--format", format]);
        assert_eq!(run.code, 0);
        let containers =
            ["Sandboxes", "commands gate", "read-only root", "Services", "engine socket", "web"];
        let ledger = [
            "Mount ledger",
            "checkout",
            "the agent edits this checkout",
            "not allowed",
            "no entry",
        ];
        let rest = [
            "Accepted risks",
            "docker-socket",
            "it is the gate",
            "2999-01-31",
            "Not read",
            "broken/compose",
        ];
        assert_in_order(&run.stdout.replace('`', ""), &[&containers[..], &ledger, &rest].concat());
    }
}

#[test]
fn the_json_holds_grants_protections_and_what_was_not_read() {
    let document = project().run(&["inventory", "--format", "json"]).json();
    let sandbox = document["workloads"]
        .as_array()
        .unwrap()
        .iter()
        .find(|held| held["name"] == "sandbox")
        .unwrap();
    assert_eq!(
        sandbox["grants"][0],
        json!({"kind": "neighbour", "subject": "gate", "condition": null})
    );
    assert_eq!(sandbox["protections"], json!([{"name": "read-only root", "condition": null}]));
    let data = &sandbox["mounts"][1];
    assert_eq!(
        (&data["allowlist_match"], &data["read_only_required"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(document["accepted"][0]["workload_id"], "compose.yaml#gate");
    assert_eq!(document["not_read"][0]["path"], "broken/compose.yaml");
}

#[test]
fn a_conditional_protection_names_its_condition() {
    let script =
        "if [ -n \"$HARDEN\" ]; then flags=(--read-only); fi\ndocker run \"${flags[@]}\" nginx\n";
    let workload = Project::new(&[("run.sh", script)]).inventory(&[]).remove(0);
    assert_eq!(workload["read_only_rootfs"], true);
    assert!(workload["conditions"][0].as_str().unwrap().contains("HARDEN"), "{workload}");
    assert_eq!(workload["protections"][0]["condition"], workload["conditions"][0]);
}

#[test]
fn the_chart_draws_an_escape_path_through_to_the_host() {
    let chart = project().run(&["inventory", "--format", "mermaid"]).stdout;
    let nodes = [
        "flowchart LR",
        "container0[\"sandbox<br>",
        "container1[\"gate<br>",
        "host3([\"/var/run/docker.sock\"])",
    ];
    let edges = [
        "container0 ==>|escape path| container1",
        "container1 ==>|controls the engine| host3",
        "linkStyle 0,4 ",
    ];
    assert_in_order(&chart, &[&nodes[..], &edges].concat());
    assert!(!chart.contains("web"), "{chart}");
}

#[test]
fn a_chart_too_large_to_render_says_what_it_leaves_out() {
    let services: String =
        (0..130).map(|index| format!("  web{index}: {{image: a, privileged: true}}\n")).collect();
    let project = Project::new(&[("compose.yaml", &format!("services:\n{services}"))]);
    assert_in_order(
        &project.run(&["inventory", "--format", "mermaid"]).stdout,
        &["web99", "Not drawn: 30 containers"],
    );
}
