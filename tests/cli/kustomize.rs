//! Kustomize.

use std::path::Path;

use proptest::prelude::*;

use crate::support::{Project, check, run_in, seeded};

const BASE: (&str, &str) = ("base/kustomization.yaml", "resources: [web.yaml]");

/// A deployment with `lines` added to its container.
fn deployment(lines: &str) -> String {
    let head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, labels: {tier: front}}\nspec:\n  template:\n    spec:";
    format!(
        "{head}\n      containers:\n      - name: web\n        image: example/web\n        {lines}\n"
    )
}

#[test]
fn the_fixture_grants_the_socket_in_one_overlay() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let findings =
        run_in(folder, &["scan", "fixtures/kustomize", "--format", "json"], b"").findings();
    assert_eq!(
        findings.one("docker-socket")["variant"],
        "fixtures/kustomize/overlays/dev/kustomization.yaml"
    );
}

#[test]
fn a_grant_in_a_shared_base_is_one_finding() {
    let findings = check(&[
        BASE,
        ("base/web.yaml", &deployment("securityContext: {privileged: true} #> privileged@web")),
        ("dev/kustomization.yaml", "resources: [../base]\nnamePrefix: dev-"),
        ("prod/kustomization.yaml", "bases: [../base]\nnamespace: prod"),
        ("kustomization.yaml", "resources: [dev, prod]"),
    ]);
    findings.one("privileged");
    findings.one("missing-read-only");
}

#[test]
fn an_overlay_takes_grants_away() {
    let base = deployment(
        "securityContext: {privileged: true}\n      - {name: debug, image: a, securityContext: {privileged: true}}\n      hostPID: true\n      hostIPC: true",
    );
    let overlay = r#"
resources: [../base]
patches:
  - path: safe.yaml
  - target: {kind: Deploy.*, labelSelector: "tier in (front, back), !canary"}
    patch: '[{"op": "remove", "path": "/spec/template/spec/hostPID"}]'
"#;
    let patch = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      hostIPC: null
      containers:
        - {name: web, securityContext: {privileged: false}}
        - {name: debug, $patch: delete}
"#;
    let project = Project::new(&[
        BASE,
        ("base/web.yaml", &base),
        ("prod/kustomization.yaml", overlay),
        ("prod/safe.yaml", patch),
    ]);
    project.check(&[]);
    assert_eq!(project.inventory(&[]).len(), 1);
    project.scan(&["base"]).one("privileged@debug");
}

#[test]
fn patches_and_components_add_grants_on_their_own_lines() {
    check(&[
        BASE,
        (
            "base/web.yaml",
            &deployment(
                "volumeMounts: [{name: data, mountPath: /data}]\n      volumes: [{name: data, emptyDir: {}}]",
            ),
        ),
        ("named/kustomization.yaml", "resources: [../base]\nnamePrefix: a-"),
        (
            "dev/kustomization.yaml",
            r#"
resources: [../named]
components: [../debug]
patchesJson6902:
  - target: {group: apps, version: v1, kind: Deployment, name: a-web}
    path: root.json
patches:
  - target: {name: other}
    patch: '[{"op": "add", "path": "/spec/template/spec/hostIPC", "value": true}]'
"#,
        ),
        (
            "dev/root.json",
            r#"
[{"op": "replace", "path": "/spec/template/spec/volumes/0", "value": {"name": "data",
  "hostPath": {"path": "/"}}}] #> host-path:high@web
"#,
        ),
        (
            "debug/kustomization.yaml",
            r#"
kind: Component
patchesStrategicMerge:
  - |
    kind: Deployment
    metadata: {name: web}
    spec: {template: {spec: {hostPID: true}}} #> host-namespace@web
"#,
        ),
    ]);
}

#[test]
fn labels_images_and_replacements_are_applied() {
    let overlay = r#"
resources: [../base, settings.yaml]
labels: [{pairs: {cagelint.role: sandbox}}]
images: [{name: example/web, digest: "sha256:0f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c4b5a69788796a5b4c3d2e1f0"}]
replacements:
  - source: {kind: ConfigMap, fieldPath: data.folder}
    targets:
      - select: {kind: Deployment}
        fieldPaths: ["spec.template.spec.volumes.[name=data].hostPath.path"]
"#;
    let findings = check(&[
        BASE,
        (
            "base/web.yaml",
            &deployment(
                "volumeMounts: [{name: data, mountPath: /d}]\n      volumes: [{name: data, hostPath: {path: /srv}}]",
            ),
        ),
        ("dev/kustomization.yaml", overlay),
        (
            "dev/settings.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, data: {folder: /etc}} #> host-path:critical",
        ),
    ]);
    findings.assert_none(&["unpinned-image"]);
}

#[test]
fn a_remote_base_is_unresolved_and_its_patches_still_count() {
    check(&[(
        "kustomization.yaml",
        r#"
resources:
  - https://example.invalid/app//deploy?ref=v1 #> unresolved
  - missing.yaml #> unresolved
patches:
  - target: {kind: DaemonSet, name: node}
    patch: |
      - op: add
        path: /spec/template/spec/containers/1/securityContext/privileged
        value: true #> privileged
  - patch: |
      {kind: Deployment, metadata: {name: web}, spec: {template: {spec: {hostPID: true}}}} #> host-namespace
helmCharts:
  - name: agent #> unresolved
    valuesInline: {hostIPC: true} #> host-namespace
"#,
    )]);
}

#[test]
fn a_cycle_hides_nothing() {
    check(&[
        ("a/kustomization.yaml", "resources: [../b, web.yaml] #> unreadable-input"),
        ("b/kustomization.yaml", "resources: [../a] #> unreadable-input"),
        ("a/web.yaml", &deployment("securityContext: {privileged: true} #> privileged")),
    ]);
}

#[test]
fn bases_and_copies_that_double_are_refused() {
    let project = Project::new(&[("40/kustomization.yaml", "resources: []")]);
    for level in 0..40 {
        project.write(
            &format!("{level}/kustomization.yaml"),
            format!("resources: [../{0}, ../{0}]", level + 1),
        );
    }
    assert!(
        project.scan(&["0"]).one("unreadable-input")["message"]
            .as_str()
            .unwrap()
            .contains("4096 times")
    );
    let copies: String =
        (0..60).map(|n| format!("- {{op: copy, from: /spec, path: /spec/a{n}}}\n")).collect();
    let config = "resources: [web.yaml]\npatches: [{path: copy.yaml, target: {name: web}}]";
    let large = deployment(&format!("workingDir: {}", "a".repeat(100_000)));
    let project = Project::new(&[
        ("kustomization.yaml", config),
        ("web.yaml", &large),
        ("copy.yaml", &copies),
    ]);
    project.scan(&[]).one("unreadable-input");
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_last_patch_decides(steps in prop::collection::vec((any::<bool>(), any::<bool>()), 1..5)) {
        let patch = |(is_json, value): &(bool, bool)| match is_json {
            true => format!("[{{op: add, path: /spec/template/spec/hostPID, value: {value}}}]"),
            false => format!("{{kind: Any, metadata: {{name: any}}, spec: {{template: {{spec: {{hostPID: {value}}}}}}}}}"),
        };
        let patches: String = steps.iter().map(|step| format!("- {{target: {{name: web}}, patch: '{}'}}\n", patch(step))).collect();
        let config = format!("resources: [web.yaml]\npatches:\n{patches}");
        let findings = Project::new(&[("kustomization.yaml", &config), ("web.yaml", &deployment(""))]).scan(&[]);
        let lines: Vec<u64> = findings.matching("host-namespace").iter().map(|finding| finding["line"].as_u64().unwrap()).collect();
        prop_assert_eq!(lines, Vec::from_iter(steps[steps.len() - 1].1.then_some(steps.len() as u64 + 2)));
    }
}

#[test]
fn patches_in_flux_and_argo_resources() {
    check(&[(
        "cluster.yaml",
        r#"
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
spec:
  patches:
    - target: {kind: Deployment}
      patch: "[{op: add, path: /spec/template/spec/hostPID, value: true}]" #> host-namespace
---
apiVersion: argoproj.io/v1alpha1
kind: Application
spec:
  source:
    kustomize:
      patches:
        - patch: |
            kind: Deployment
            metadata: {name: web}
            spec: {template: {spec: {containers: [{name: app, securityContext: {privileged: true}}]}}} #> privileged@app
"#,
    )]);
}

#[test]
fn an_overlay_cannot_silence_what_is_deployable() {
    let privileged = deployment("securityContext: {privileged: true} #> privileged@web");
    let removal = "patches: [{target: {name: web}, patch: '[{op: remove, path: /spec/template/spec/containers/0/securityContext}]'}]";
    for folder in ["", "base/"] {
        let project = Project::new(&[
            (&format!("{folder}prod/kustomization.yaml"), "resources: [web.yaml]"),
            (&format!("{folder}prod/web.yaml"), &privileged),
            (
                &format!("{folder}unused/kustomization.yaml"),
                &format!("resources: [../prod]\n{removal}"),
            ),
        ]);
        assert!(project.check(&[]).one("privileged")["variant"].is_null());
    }
    check(&[
        ("prod/web.yaml", &privileged),
        ("unused/kustomization.yaml", &format!("resources: [../prod/web.yaml]\n{removal}")),
    ]);
    check(&[
        BASE,
        ("base/web.yaml", &deployment("")),
        (
            "dev/kustomization.yaml",
            "resources: [../base]\npatches: [{target: {name: web}, patch: '[{op: add, path: /spec/template/spec/hostPID, value: true}]'}] #> host-namespace",
        ),
        (
            "later/kustomization.yaml",
            "resources: [../dev]\npatches: [{target: {name: web}, patch: '[{op: remove, path: /spec/template/spec/hostPID}]'}]",
        ),
    ]);
}

#[test]
fn naming_a_file_in_a_kustomization_does_not_hide_it() {
    check(&[
        (
            "kustomization.yaml",
            "resources: [compose.yaml]\npatches: [{path: web.yaml, target: {name: none}}]",
        ),
        ("compose.yaml", "services: {a: {image: a, pid: host}} #> host-namespace@a"),
        ("web.yaml", &deployment("securityContext: {privileged: true} #> privileged@web")),
    ]);
}

#[test]
fn naming_a_patch_scans_its_kustomization() {
    let project = Project::new(&[
        BASE,
        ("base/web.yaml", &deployment("")),
        (
            "dev/kustomization.yaml",
            "resources: [../base]\npatches: [{path: patches/pid.yaml, target: {name: web}}]",
        ),
        (
            "dev/patches/pid.yaml",
            "- {op: add, path: /spec/template/spec/hostPID, value: true} #> host-namespace@web",
        ),
    ]);
    project.check(&["dev/patches/pid.yaml"]);
}

#[test]
fn generated_config_maps_fill_the_environment() {
    let base = r#"
resources: [web.yaml]
configMapGenerator:
  - name: settings
    envs: [settings.env]
    literals: ["NPM_TOKEN=walnut-5531-pecan"]
"#;
    let overlay = r#"
resources: [../base]
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - NPM_TOKEN=
      - DOCKER_HOST="tcp://10.0.0.1:2375" #> engine-api@web
"#;
    check(&[
        ("base/kustomization.yaml", base),
        ("base/settings.env", "GITHUB_TOKEN=almond-7719-hazel #> secret-env@web"),
        ("base/web.yaml", &deployment("envFrom: [{configMapRef: {name: settings}}]")),
        ("dev/kustomization.yaml", overlay),
    ]);
}
