//! Terraform, ECS, Nomad and Ansible.

mod ansible;
mod limits;
mod properties;
mod schedulers;
mod terraform;

use std::path::Path;

use crate::support::run_in;

#[test]
fn the_fixture() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/infrastructure");
    let findings = run_in(&root, &["scan", ".", "--format", "json"], b"").findings();

    findings.one("docker-socket@sandbox");
    findings.one("privileged:low@browser");
    findings.one("host-namespace@metrics");
    findings.one("dangerous-capability@worker");
    assert!(!findings.matching("host-device@runner-one").is_empty());
    findings.assert_none(&["host-path", "unresolved", "unreadable-input"]);
}
