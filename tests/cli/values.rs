//! Helm values with no chart, and the releases of Flux, Argo CD and K3s.

use std::path::Path;

use crate::support::{Project, check, run_in};

const CHART: [(&str, &str); 3] = [
    ("charts/web/Chart.yaml", "{apiVersion: v2, name: web, version: 0.1.0}"),
    ("charts/web/values.yaml", "share: false"),
    (
        "charts/web/templates/pod.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  hostPID: {{ .Values.share }}\n  containers: [{name: web, image: a}]\n",
    ),
];

#[test]
fn the_fixture_has_a_grant_in_each_file() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let findings = run_in(folder, &["scan", "fixtures/values", "--format", "json"], b"").findings();
    assert_eq!(findings.one("docker-socket")["path"], "fixtures/values/coding-agent-values.yaml");
    assert_eq!(findings.one("host-namespace")["path"], "fixtures/values/release.yaml");
}

#[test]
fn conventional_keys() {
    let findings = check(&[(
        "monitoring/values.yaml",
        r#"
hostNetwork: {enabled: true} #> host-namespace@monitoring
collector:
  containerSecurityContext:
    capabilities:
      add: [SYS_ADMIN] #> dangerous-capability@collector
  extraHostPathMounts:
    - {name: proc, hostPath: /proc, mountPath: /host/proc, readOnly: true} #> host-path:high@collector
  extraEnv:
    - {name: API_TOKEN, value: r6Ku94xd13MfSg} #> secret-env:medium@collector
  env: {OTHER_TOKEN: null}
  extraContainers: |
    - name: helper
      image: "{{ .Values.image }}"
      securityContext: {privileged: true} #> privileged@helper
  persistence:
    media: {type: hostPath, hostPath: /srv/media} #> host-path:low
    config: {type: pvc, hostPath: /etc}
builder:
  mountDockerSocket: true #> docker-socket@builder
  dind: {enabled: true} #> privileged
containerd:
  enabled: true #> docker-socket
  socket: /run/k3s/containerd/containerd.sock
"#,
    )]);
    findings.assert_none(&["missing-read-only"]);
}

#[test]
fn sections_that_are_off_or_only_allow_are_silent() {
    let project = Project::new(&[(
        "values.yaml",
        r#"
debug:
  enabled: false
  sidecar: {securityContext: {privileged: true}}
dockerSocket: {enabled: false, path: /var/run/docker.sock}
docker: {enabled: true}
securityContext: {enabled: false, privileged: true}
podSecurityPolicy: {privileged: true, hostNetwork: true}
persistence: {hostPath: ""}
"#,
    )]);
    assert!(project.inventory(&[]).is_empty());
}

#[test]
fn a_runner_config_in_a_string() {
    check(&[(
        "runner-values.yaml",
        r#"
runners:
  config: |
    [[runners]]
      [runners.kubernetes]
        namespace = "{{ .Release.Namespace }}"
        privileged = true #> privileged
"#,
    )]);
}

#[test]
fn releases_of_absent_charts() {
    check(&[
        (
            "releases.yaml",
            r#"
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: flux}
spec:
  chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: public}}}
  valuesFrom:
    - {kind: ConfigMap, name: more} #> unresolved
    - {kind: Secret, name: login, targetPath: auth.password}
  values:
    hostPID: true #> host-namespace@flux
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: argo}
spec:
  sources:
    - chart: web
      helm:
        valueFiles: [$config/settings/web.yaml]
        values: |
          hostIPC: true #> host-namespace@argo
          hostPID: true
        parameters:
          - {name: hostPID, value: "false"}
          - {name: worker.securityContext.privileged, value: "true"} #> privileged@worker
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: k3s}
spec:
  valuesContent: |
    hostNetwork: true #> host-namespace@k3s
"#,
        ),
        ("settings/web.yaml", "hostNetwork: true #> host-namespace@argo"),
    ]);
}

#[test]
fn a_release_of_a_chart_in_the_repository_is_rendered() {
    let release = r#"
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: self}}}
  values:
    hostNetwork: true
    share: true
"#;
    let findings =
        Project::new(&[&CHART[..], &[("release.yaml", release)]].concat()).scan(&["release.yaml"]);
    let finding = findings.one("host-namespace");
    assert_eq!((&finding["path"], &finding["line"]), (&"release.yaml".into(), &8.into()));
}
