//! CircleCI, Azure Pipelines, Bitbucket, Buildkite, Drone, Woodpecker, Cloud Build and Travis CI.

use crate::support::{Project, check};

#[test]
fn circleci_commands_take_their_callers_arguments() {
    check(&[(
        ".circleci/config.yml",
        r#"
version: 2.1
executors:
  tools:
    docker:
      - image: cimg/base:current
        environment: {NPM_TOKEN: w8Yt53kq20RbXc} #> secret-env:medium@test
commands:
  launch:
    parameters:
      flags: {type: string, default: --privileged}
    steps:
      - run: |
          cat \<<END
          docker run --ipc=host printed
          END
          docker run << parameters.flags >> tool
jobs:
  test:
    executor: tools
    steps:
      - checkout
      - when:
          condition: true
          steps:
            - launch: {flags: --pid=host} #~ host-namespace
"#,
    )]);
}

#[test]
fn a_circleci_command_that_calls_itself_is_refused() {
    let config = "commands: {again: {steps: [again, again]}}\njobs: {a: {steps: [again]}}\n";
    Project::new(&[(".circleci/config.yml", config)]).scan(&[]).one("unreadable-input");
}

#[test]
fn azure_pipelines_and_a_template() {
    check(&[
        (
            "azure-pipelines.yml",
            r#"
variables:
  - group: shared
  - {name: flags, value: --pid=host} #~ host-namespace
resources:
  containers:
    - container: builder
      image: ubuntu:24.04
      options: --privileged #> privileged@build
      mapDockerSocket: true #> docker-socket@build
    - container: unused
      image: ubuntu:24.04
      options: --privileged
stages:
  - stage: one
    jobs:
      - job: build
        container: builder
        steps:
          - script: docker run $(flags) -v $(Build.SourcesDirectory):/src -v $(pwd):/w tool
          - ${{ if eq(1, 1) }}:
              - task: Docker@2
                inputs:
                  command: run
                  arguments: --cap-add SYS_ADMIN tool #> dangerous-capability
"#,
        ),
        (
            "templates/scan.yml",
            r#"
parameters:
  - {name: source, default: /etc} #~ host-path
steps:
  - bash: docker run -v ${{ parameters.source }}:/scan tool
"#,
        ),
    ]);
}

#[test]
fn bitbucket_steps_and_pipes() {
    check(&[(
        "bitbucket-pipelines.yml",
        r#"
image: node:22
definitions:
  steps:
    - step: &test
        name: test
        services: [docker]
        script:
          - docker run --privileged tool #> privileged
          - pipe: example/deploy:1
            variables:
              API_TOKEN: $API_TOKEN #> secret-env:low@deploy
pipelines:
  default: [{step: *test}]
  branches:
    main: [{parallel: [{step: *test}]}]
"#,
    )])
    .one("privileged");
}

#[test]
fn buildkite_plugins() {
    check(&[(
        ".buildkite/pipeline.yml",
        r#"
steps:
  - wait
  - group: checks
    steps:
      - key: test
        command: docker run -v $$HOME/.aws:/aws tool #> host-path:high@tool
        plugins:
          - docker#v5.12.0:
              image: node:22
              userns: host #> host-namespace@test
              add-caps: [SYS_ADMIN] #> dangerous-capability@test
              propagate-aws-auth-tokens: true #> secret-env@test
              volumes: ["./cache:/cache"]
          - example/other#v1: {privileged: true} #> privileged
      - plugins:
          - kubernetes:
              podSpec:
                hostPID: true #> host-namespace@main
                containers: [{name: main, image: tool}]
"#,
    )]);
}

#[test]
fn drone_and_woodpecker() {
    let findings = check(&[
        (
            ".drone.yml",
            r#"
kind: pipeline
name: default
steps:
  - name: build
    image: docker
    environment:
      DEPLOY: {from_secret: deploy} #> secret-env@build
    volumes: [{name: engine, path: /s}, {name: scratch, path: /tmp}]
volumes:
  - name: engine
    host: {path: /var/run/docker.sock} #> docker-socket@build
  - {name: scratch, temp: {}}
  - {name: unused, host: {path: /}}
"#,
        ),
        (
            ".woodpecker/test.yaml",
            r#"
services:
  engine:
    image: docker:dind
    privileged: true #> privileged@engine
steps:
  - name: test
    image: docker
    commands:
      - docker run --pid=host tool #> host-namespace@tool
"#,
        ),
    ]);
    findings.one("privileged");
}

#[test]
fn cloud_build_and_travis() {
    check(&[
        (
            "cloudbuild.yaml",
            r#"
substitutions: {_IMAGE: tool}
steps:
  - name: gcr.io/cloud-builders/docker
    args: [run, --privileged, $_IMAGE] #> privileged@tool
  - name: gcr.io/cloud-builders/docker
    entrypoint: bash
    args: [-c, docker run --pid=host other] #> host-namespace@other
"#,
        ),
        (
            ".travis.yml",
            r#"
env:
  global: [FLAGS="--ipc host" OTHER=1] #~ host-namespace
jobs:
  include:
    - script: docker run $FLAGS tool
"#,
        ),
    ])
    .one("host-namespace@other");
}

#[test]
fn a_manifest_in_a_pipelines_folder_is_still_a_manifest() {
    let pod = "{apiVersion: v1, kind: Pod, spec: {hostPID: true, containers: [{name: a, image: a}]}} #> host-namespace";
    check(&[(".buildkite/pod.yaml", pod)]);
}
