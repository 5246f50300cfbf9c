//! The settings that only a Compose service has.

use super::host_paths;
use crate::support::{Project, check};

#[test]
fn a_named_volume_is_followed_to_the_host_path_behind_it() {
    let file = "
services:
  web:
    image: a
    volumes:
      - plain:/a
      - shared:/b
      - layered:/c
      - {type: volume, source: run, target: /d, volume: {subpath: docker.sock}}
volumes:
  plain:
  shared: {driver_opts: {type: cifs, device: //server/share}}
  layered: {driver_opts: {type: overlay, device: overlay, o: 'lowerdir=/etc'}} #> host-path:high
  run: {driver_opts: {type: none, o: bind, device: /var/run}} #> docker-socket
  unused: {driver_opts: {type: none, o: bind, device: /}}
";
    let project = Project::new(&[("compose.yaml", file)]);
    project.check(&[]);
    assert_eq!(host_paths(&project, "web"), ["/etc", "/var/run/docker.sock"]);
}

#[test]
fn secrets_and_configs_from_files_are_mounts() {
    let file = "
services:
  web:
    image: a
    secrets: [local, {source: cloud, target: cloud}, from_host]
    configs: [cluster]
secrets:
  local: {file: ./token.txt}
  cloud: {file: ~/.aws/credentials} #> host-path:high
  from_host: {environment: API_TOKEN}
configs:
  cluster: {file: '${HOME}/.kube/config'} #> host-path:high
";
    check(&[("compose.yaml", file)]);
}

#[test]
fn egress_is_closed_only_if_every_network_is_internal() {
    let file = "
services:
  sandbox-default: {image: a}
  both-sandbox: {image: a, networks: {default: , outer: }}
  host-sandbox: {image: a, networks: [machine]}
networks:
  default: {internal: true}
  outer:
  machine: {external: true, name: host} #> host-namespace@host-sandbox
";
    let findings = check(&[("compose.yaml", file)]);
    findings.one("open-egress@both-sandbox");
    findings.assert_none(&["open-egress@sandbox-default"]);
}

#[test]
fn a_neighbour_is_reached_under_its_alias() {
    let file = "
services:
  sandbox:
    image: a
    environment: [DOCKER_HOST=tcp://engine:2375] #~ escape-path@sandbox
  linked-sandbox:
    image: a
    links: [inner:docker]
    environment: [DOCKER_HOST=tcp://docker:2375] #~ escape-path@linked-sandbox
  inner:
    image: docker:dind
    privileged: true #> privileged@inner
    networks: {default: {aliases: [engine]}}
";
    check(&[("compose.yaml", file)]);
}

#[test]
fn joining_a_service_that_has_the_hosts_namespace_gives_it_too() {
    let file = "
services:
  holder: {image: a, pid: host} #> host-namespace@holder
  near: {image: a, pid: 'service:holder', ipc: 'service:holder'} #> host-namespace:high@near
  far: {image: a, pid: 'service:near'} #> host-namespace@far
  circle: {image: a, pid: 'service:circle'}
";
    check(&[("compose.yaml", file)]).one("host-namespace@near");
}

#[test]
fn a_profile_is_a_condition() {
    let findings = check(&[(
        "compose.yaml",
        "services: {web: {image: a, profiles: [debug], pid: host}} #> host-namespace",
    )]);
    assert!(findings.one("host-namespace")["condition"].as_str().unwrap().contains("`debug`"));
}

#[test]
fn hooks_builds_and_providers_hold_authority_of_their_own() {
    let file = "
services:
  web:
    build:
      context: .
      network: host #> host-namespace
      entitlements: [security.insecure] #> privileged
    post_start:
      - command: ./migrate
      - {command: ./tune, privileged: true} #> privileged
  cloud:
    provider: {type: acme} #> unresolved
  llm:
    provider: {type: model}
";
    let project = Project::new(&[("compose.yaml", file)]);
    project.check(&[]);
    let workloads = project.inventory(&[]);
    let containers: Vec<_> =
        workloads.iter().filter(|workload| workload["executor"] == "compose").collect();
    assert!(matches!(containers[..], [web] if web["privileged"] == false));
}

#[test]
fn a_build_is_joined_to_its_target_stage_with_its_arguments() {
    let file = "
services:
  one: {build: {context: image, target: dev, args: [ACCOUNT=node]}}
  two: {build: {context: image, target: dev}}
  three:
    build:
      dockerfile_inline: |
        FROM node:22
        RUN npm install -g @openai/codex
        USER 0 #> root-user:medium@three
";
    let dockerfile = "
FROM node:22 AS dev
ARG ACCOUNT=root
RUN npm install -g @openai/codex
USER $ACCOUNT #> root-user:medium@two
FROM nginx
ENV API_TOKEN=k3j4h5g6f7d8 #> secret-env:medium@image
";
    let findings = check(&[("compose.yaml", file), ("image/Dockerfile", dockerfile)]);
    findings.one("missing-cap-drop:medium@one");
    findings.assert_none(&["root-user@one"]);
}

#[test]
fn a_service_wins_over_its_image() {
    let file = "
services:
  web:
    build: .
    user: '1000'
    environment: {API_TOKEN: ''}
    volumes: [/var/run/docker.sock:/var/run/docker.sock] #> docker-socket:high
";
    let dockerfile = "FROM a\nENV API_TOKEN=k3j4h5g6f7d8\nVOLUME /var/run/docker.sock\nUSER root\n";
    check(&[("compose.yaml", file), ("Dockerfile", dockerfile)]).assert_none(&["root-user"]);
}

#[test]
fn a_chain_of_volumes_from_past_its_limit_is_unresolved() {
    let links: String =
        (0..40).map(|at| format!("  s{at}: {{image: a, volumes_from: [s{}]}}\n", at + 1)).collect();
    let compose = format!("services:\n{links}  s40: {{image: a, volumes: ['/etc:/e']}}\n");
    let findings = Project::new(&[("compose.yaml", &compose)]).scan(&[]);
    findings.one("unresolved@s0");
    findings.one("host-path@s20");
}
