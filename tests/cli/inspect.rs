//! The output of `docker inspect` and `podman inspect`.

use std::path::Path;

use crate::support::{Project, check, run_in};

const FIXTURE: &str = "fixtures/inspect/containers.json";

#[test]
fn standard_input_gives_what_the_saved_file_gives() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let piped = run_in(
        folder,
        &["scan", "-", "--format", "json"],
        &std::fs::read(folder.join(FIXTURE)).unwrap(),
    )
    .findings();
    let saved = run_in(folder, &["scan", FIXTURE, "--format", "json"], b"").findings();
    assert_eq!(piped.one("docker-socket:critical@coding-agent")["path"], "<stdin>");
    assert_eq!(piped.0.len(), saved.0.len());
    piped.assert_none(&["host-path@database", "unconfined"]);
}

#[test]
fn a_mount_is_reported_once_wherever_it_is_listed() {
    let project = Project::new(&[(
        "running.json",
        r#"
[{"Id": "1", "Name": "/web", "State": {}, "Config": {"Image": "a", "Volumes": {"/data": {}}},
  "HostConfig": {"VolumesFrom": ["gone"],
    "Binds": ["/etc:/e/:ro", "cache:/cache"], #> host-path:high
    "Mounts": [{"Type": "bind", "Source": "/root", "Target": "/r"}]}, #> host-path:high
  "Mounts": [
    {"Type": "bind", "Source": "/host_mnt/etc", "Destination": "/e", "RW": false},
    {"Type": "bind", "Source": "/root", "Destination": "/r", "RW": true},
    {"Type": "bind", "Source": "/proc", "Destination": "/p", "RW": true}, #> host-path:high
    {"Type": "volume", "Name": "cache", "Source": "/var/lib/docker/volumes/cache/_data", "Destination": "/cache"}]}]
"#,
    )]);
    project.check(&[]);
    assert_eq!(project.inventory(&[])[0]["mounts"].as_array().unwrap().len(), 3);
}

#[test]
fn what_the_engine_writes_for_privileged_mode_is_not_a_second_finding() {
    check(&[(
        "running.json",
        r#"
[{"Id": "1", "Name": "/a", "State": {}, "Config": {"Image": "a"}, "HostConfig": {
    "Privileged": true, #> privileged@a
    "SecurityOpt": ["label=disable"], "MaskedPaths": null}},
 {"Id": "2", "Name": "/b", "State": {}, "Config": {"Image": "a"}, "HostConfig": {
    "MaskedPaths": []}}] #> unconfined@b
"#,
    )]);
}

#[test]
fn podman_protections_are_recognised() {
    let project = Project::new(&[(
        "running.json",
        r#"
[{"Id": "1", "Name": "sandbox", "State": {}, "ImageName": "a", "OCIRuntime": "runsc", "BoundingCaps": null,
  "Config": {"User": "1000"}, "Mounts": [],
  "NetworkSettings": {"Networks": {"cage": {"IPAddress": "10.89.0.2", "Gateway": ""}}},
  "HostConfig": {"Runtime": "oci", "NetworkMode": "bridge", "CapDrop": ["CAP_CHOWN"], "PidMode": "private"}}]
"#,
    )]);
    let findings = project.check(&[]);
    findings.one("missing-read-only@sandbox");
    findings.assert_none(&["missing-cap-drop", "shared-kernel", "open-egress", "root-user"]);
    assert_eq!(project.inventory(&[])[0]["executor"], "podman");
}

#[test]
fn an_image_is_no_container() {
    let image = r#"[{"Id": "sha256:1", "RepoTags": ["a"], "Config": {"Env": []}, "NetworkSettings": null}]"#;
    assert!(Project::new(&[("image.json", image)]).inventory(&[]).is_empty());
}
