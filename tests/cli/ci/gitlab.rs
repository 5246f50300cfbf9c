//! GitLab CI and its runner's config.

use crate::support::{Project, check};

#[test]
fn a_template_that_many_jobs_extend_is_one_finding() {
    let findings = check(&[
        (
            ".gitlab-ci.yml",
            r#"
include:
  - local: /ci/*.yml
  - project: platform/templates #> unresolved
    file: deploy.yml
variables:
  FLAGS: --init
.unused:
  script: docker run --pid=host unused #> host-namespace
one: {extends: .launch}
two: {extends: [.launch]}
three:
  extends: .launch
  variables:
    FLAGS: {value: --ipc=host} #~ host-namespace
  script:
    - !reference [.prepare, script]
    - docker run $FLAGS third
"#,
        ),
        (
            "ci/launch.yml",
            r#"
.launch:
  stage: test
  script:
    - docker run --privileged $FLAGS tool #> privileged
.prepare:
  script:
    - docker run -v /etc:/e setup #> host-path
"#,
        ),
    ]);
    findings.one("privileged");
    findings.one("host-path");
}

#[test]
fn an_agent_job_reaches_the_host_through_its_dind_service() {
    check(&[(
        ".gitlab-ci.yml",
        r#"
default:
  image: docker:27
  services:
    - docker:27-dind #> privileged@docker
    - postgres:17
review:
  variables:
    DOCKER_HOST: tcp://docker:2375 #~ escape-path:critical@review
  script: [claude -p review --dangerously-skip-permissions]
build:
  script: [make]
docs:
  inherit: {default: false}
  script: [make docs]
"#,
    )])
    .one("privileged");
}

#[test]
fn inputs_reach_an_included_file() {
    check(&[
        (
            ".gitlab-ci.yml",
            "include:\n  - local: job.yml\n    inputs: {flags: --privileged} #~ privileged",
        ),
        (
            "job.yml",
            "spec:\n  inputs: {flags: {default: --init}}\n---\ntest:\n  script: docker run $[[ inputs.flags ]] tool",
        ),
    ]);
}

#[test]
fn cycles_end() {
    let project = Project::new(&[(
        ".gitlab-ci.yml",
        "include: .gitlab-ci.yml\na: {extends: b, script: [docker run --privileged x]}\nb: {extends: a, before_script: [!reference [b, before_script]]}\n",
    )]);
    project.scan(&[]).one("privileged");
}

#[test]
fn runner_config() {
    check(&[(
        "config.toml",
        r#"
[[runners]]
name = "builds"
executor = "docker"
[runners.docker]
privileged = false
services_privileged = true #> privileged@services
cap_add = ["SYS_ADMIN"] #> dangerous-capability@builds
volumes = ["/cache", "/root/.docker:/root/.docker:ro"] #> host-path:high@builds

[[runners]]
name = "cluster"
executor = "kubernetes"
[runners.docker]
privileged = true
[[runners.kubernetes.volumes.host_path]]
name = "engine"
mount_path = "/var/run/docker.sock" #> docker-socket@cluster
"#,
    )]);
}
