//! Kubernetes manifests.

use std::path::Path;

use crate::support::{Project, check, run_in};

fn pod(spec: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: p, namespace: cage, labels: {{app: box}}}}\nspec:{spec}"
    )
}

#[test]
fn the_fixture_has_one_caged_and_one_open_sandbox() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let findings =
        run_in(folder, &["scan", "fixtures/kubernetes", "--format", "json"], b"").findings();
    findings.one("docker-socket:critical@open");
    assert!(findings.0.iter().all(|finding| finding["workload"] == "open"));
}

#[test]
fn grants_of_the_pod_and_of_each_container() {
    let findings = check(&[(
        "pod.yaml",
        &pod(r#"
  hostIPC: false
  securityContext:
    seccompProfile: {type: Unconfined} #> unconfined@main
  containers:
    - name: main
      image: a
      securityContext:
        procMount: Unmasked #> unconfined@main
        capabilities: {add: [CHOWN, SYS_ADMIN]} #> dangerous-capability@main
      volumeMounts: [{name: run, mountPath: /s, subPath: docker.sock, readOnly: true}]
      envFrom:
        - configMapRef: {name: settings}
        - secretRef: {name: keys} #> secret-env@main
  ephemeralContainers:
    - name: debug
      image: a
      securityContext:
        seccompProfile: {type: RuntimeDefault}
        windowsOptions: {hostProcess: true} #> privileged@debug
  volumes:
    - {name: run, hostPath: {path: /var/run}} #> docker-socket@main
    - {name: unmounted, hostPath: {path: /}}
"#),
    )]);
    findings.assert_none(&["unconfined@debug", "docker-socket@debug"]);
}

#[test]
fn defaults_are_those_of_kubernetes() {
    let findings = check(&[("pod.yaml", &pod("\n  containers: [{name: sandbox, image: a}]"))]);
    for rule in [
        "missing-read-only",
        "missing-cap-drop",
        "missing-no-new-privileges",
        "service-account-token",
        "open-egress",
    ] {
        findings.one(rule);
    }
}

#[test]
fn which_policies_close_egress() {
    let policies = [
        ("NetworkPolicy", "{podSelector: {}, policyTypes: [Egress]}", true),
        ("NetworkPolicy", "{podSelector: {}, egress: [{ports: [{port: 53}]}]}", true),
        ("NetworkPolicy", "{podSelector: {}, egress: []}", false),
        ("NetworkPolicy", "{podSelector: {}, egress: [{}]}", false),
        (
            "NetworkPolicy",
            "{podSelector: {}, egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0}}]}]}",
            false,
        ),
        (
            "NetworkPolicy",
            "{podSelector: {matchLabels: {app: other}}, policyTypes: [Egress]}",
            false,
        ),
        (
            "NetworkPolicy",
            "{podSelector: {matchExpressions: [{key: app, operator: Exists}]}, policyTypes: [Egress]}",
            true,
        ),
        ("CiliumNetworkPolicy", "{endpointSelector: {}, egress: [{}]}", true),
        ("CiliumNetworkPolicy", "{endpointSelector: {}, egress: [{toEntities: [world]}]}", false),
    ];
    for (kind, spec, closes) in policies {
        let policy =
            format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: n}}, spec: {spec}}}");
        let findings = check(&[
            ("pod.yaml", &pod("\n  containers: [{name: sandbox, image: a}]")),
            ("policy.yaml", &policy),
        ]);
        assert_eq!(findings.matching("open-egress").is_empty(), closes, "{kind} {spec}");
    }
}

#[test]
fn a_claim_on_a_host_volume_is_a_host_path() {
    let storage = r#"
apiVersion: v1
kind: List
items:
  - {kind: PersistentVolume, metadata: {name: root}, spec: {hostPath: {path: /etc}}} #> host-path:high@a
  - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: root}}
"#;
    let spec = "\n  containers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v}]}]\n  volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
    check(&[("pod.yaml", &pod(spec)), ("storage.yaml", storage)]).one("host-path");
}

#[test]
fn a_sidecar_engine_is_an_escape_path() {
    check(&[(
        "pod.yaml",
        &pod(r#"
  containers:
    - name: sandbox
      image: a
      env: [{name: DOCKER_HOST, value: "tcp://localhost:2375"}] #~ escape-path@sandbox
    - {name: engine, image: "docker:dind", securityContext: {privileged: true}} #> privileged@engine
"#),
    )]);
}

#[test]
fn workflow_engines_keep_containers_apart_from_volumes() {
    check(&[(
        "flows.yaml",
        r#"
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: build-}
spec:
  volumes: [{name: engine, hostPath: {path: /var/run/docker.sock}}] #> docker-socket@build, docker-socket@fetch
  templates:
    - name: build
      initContainers: [{name: fetch, image: a, volumeMounts: [{name: engine, mountPath: /s}]}]
      container: {image: a, volumeMounts: [{name: engine, mountPath: /s}]}
---
apiVersion: tekton.dev/v1
kind: Task
metadata: {name: scan}
spec:
  steps:
    - name: run
      image: docker
      script: docker run --pid=host tool #> host-namespace@tool
"#,
    )]);
}

#[test]
fn custom_resources_without_a_pod() {
    let findings = check(&[(
        "resources.yaml",
        r#"
apiVersion: example.dev/v1
kind: Agent
metadata: {name: helper}
spec:
  deployment:
    env: [{name: GITHUB_TOKEN, valueFrom: {secretKeyRef: {name: a, key: a}}}] #> secret-env:high@helper
---
apiVersion: example.dev/v1
kind: Collector
metadata: {name: logs}
spec:
  hostNetwork: true #> host-namespace@logs
  volumes: [{name: proc, hostPath: {path: /proc}}] #> host-path:high@logs
"#,
    )]);
    findings.assert_none(&["missing-read-only"]);
}

#[test]
fn policies_and_definitions_start_nothing() {
    let project = Project::new(&[(
        "policies.yaml",
        r#"
apiVersion: kyverno.io/v1
kind: ClusterPolicy
spec: {rules: [{validate: {pattern: {spec: {containers: [{name: "*", securityContext: {privileged: true}}]}}}}]}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: K8sPSPHostNetworkingPorts
spec: {parameters: {hostNetwork: true}}
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
spec: {privileged: true}
"#,
    )]);
    assert!(project.inventory(&[]).is_empty());
}

#[test]
fn a_definition_hides_no_pod_in_its_file() {
    let definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n---\n";
    let pod = "{apiVersion: v1, kind: Pod, spec: {hostPID: true, containers: [{image: a}]}} #> host-namespace@a";
    check(&[("install.yaml", &format!("{definition}{pod}"))]);
}

#[test]
fn cluster_nodes_are_containers() {
    check(&[
        (
            "kind.yaml",
            "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes:\n- role: worker\n  extraMounts:\n  - hostPath: /var/run/docker.sock #> docker-socket@worker\n    containerPath: /s",
        ),
        (
            "k3d.yaml",
            "apiVersion: k3d.io/v1alpha5\nkind: Simple\nvolumes:\n- volume: /etc:/e #> host-path:high",
        ),
    ]);
}

#[test]
fn workflow_containers_inherit_from_their_set_or_template() {
    let project = Project::new(&[(
        "flows.yaml",
        r#"
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  volumes: [{name: engine, hostPath: {path: /var/run/docker.sock}}] #> docker-socket@first, docker-socket@second
  templates:
    - containerSet:
        volumeMounts: [{name: engine, mountPath: /s}]
        containers: [{name: first, image: a}, {name: second, image: a}]
---
apiVersion: tekton.dev/v1
kind: Task
spec:
  volumes: [{name: root, hostPath: {path: /}}, {name: empty, emptyDir: {}}] #> host-path:critical@sandbox
  stepTemplate:
    image: a
    securityContext: {privileged: true} #> privileged:critical@sandbox
    volumeMounts: [{name: root, mountPath: /h}]
  steps:
    - name: sandbox
    - {name: tidy, securityContext: {privileged: false}, volumeMounts: [{name: empty, mountPath: /h}]}
  sidecars: [{name: cache, image: a}]
"#,
    )]);
    project.check(&[]);
    assert_eq!(project.inventory(&[]).len(), 5);
}

#[test]
fn a_claim_may_get_a_host_volume_of_its_class() {
    let objects = r#"
apiVersion: v1
kind: List
items:
  - {kind: PersistentVolume, spec: {storageClassName: manual, hostPath: {path: /}}} #> host-path:high@a
  - {kind: PersistentVolume, spec: {storageClassName: other, hostPath: {path: /etc}}}
  - {kind: PersistentVolume, spec: {storageClassName: manual, claimRef: {name: z}, hostPath: {path: /proc}}}
  - {kind: PersistentVolume, metadata: {labels: {disk: one}}, spec: {storageClassName: raw, local: {path: /dev/sda}}} #> host-path:high@b
  - {kind: PersistentVolume, metadata: {labels: {disk: two}}, spec: {storageClassName: raw, local: {path: /dev/sdb}}}
  - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: manual}}
  - kind: StatefulSet
    metadata: {name: store}
    spec:
      volumeClaimTemplates: [{metadata: {name: disk}, spec: {storageClassName: raw, selector: {matchLabels: {disk: one}}}}]
      template: {spec: {containers: [{name: b, image: a, volumeDevices: [{name: disk, devicePath: /dev/x}]}]}}
"#;
    let spec = "\n  containers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v}]}]\n  volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
    check(&[("pod.yaml", &pod(spec)), ("storage.yaml", objects)]);
    let many: String = (0..17)
        .map(|n| {
            format!(
                "  - {{kind: PersistentVolume, spec: {{storageClassName: manual, hostPath: {{path: /srv/{n}}}}}}}\n"
            )
        })
        .collect();
    Project::new(&[("pod.yaml", &pod(spec)), ("storage.yaml", &format!("{objects}{many}"))])
        .scan(&[])
        .one("unresolved@a");
}

#[test]
fn a_namespace_flag_that_is_filled_in_later_is_unresolved() {
    check(&[(
        "pod.yaml",
        &pod(
            "\n  hostPID: ${HOST_PID} #> unresolved:high\n  containers: [{name: sandbox, image: a}]",
        ),
    )]);
}

#[test]
fn profiles_in_annotations_yield_to_nearer_ones() {
    check(&[(
        "pod.yaml",
        r#"
apiVersion: v1
kind: Pod
metadata:
  annotations:
    seccomp.security.alpha.kubernetes.io/pod: unconfined #> unconfined@a
    container.seccomp.security.alpha.kubernetes.io/b: runtime/default
    container.apparmor.security.beta.kubernetes.io/b: unconfined #> unconfined@b
spec:
  containers:
    - {name: a, image: a}
    - {name: b, image: a}
    - {name: c, image: a, securityContext: {seccompProfile: {type: RuntimeDefault}}}
"#,
    )]);
}

#[test]
fn variables_come_from_config_maps_in_the_folder() {
    let settings = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  DOCKER_HOST: tcp://10.0.0.1:2375 #> engine-api@all, engine-api@one
  GITHUB_TOKEN: walnut-5531-pecan #> secret-env@all, secret-env@replaced
  key: almond-7719-hazel #> secret-env@one
"#;
    let containers = r#"
  containers:
    - {name: all, image: a, envFrom: [{configMapRef: {name: settings}}]}
    - {name: replaced, image: a, envFrom: [{configMapRef: {name: settings}}], env: [{name: DOCKER_HOST, value: ""}]}
    - name: one
      image: a
      env:
        - {name: DOCKER_HOST, valueFrom: {configMapKeyRef: {name: settings, key: DOCKER_HOST}}}
        - {name: NPM_TOKEN, valueFrom: {configMapKeyRef: {name: settings, key: key}}}
"#;
    let project = Project::new(&[("settings.yaml", settings), ("pod.yaml", &pod(containers))]);
    project.check(&["pod.yaml"]);
    let report = project.run(&["scan", "--verbose"]).stdout;
    assert!(
        report.contains("NPM_TOKEN") && !report.contains("almond") && !report.contains("walnut"),
        "{report}"
    );
}

#[test]
fn copies_out_of_config_maps_are_bounded() {
    let settings = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: s}}\ndata: {{A: {}}}",
        "a".repeat(1 << 20)
    );
    let sources = "{configMapRef: {name: s}}, ".repeat(9);
    let pod = pod(&format!(
        "\n  containers: [{{name: a, image: a, envFrom: [{sources}]}}] #> unreadable-input"
    ));
    check(&[("settings.yaml", &settings), ("pod.yaml", &pod)]);
}

#[test]
fn pods_in_strings_and_playbooks() {
    let objects = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: templates}
data:
  pod.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: "{{ name }}"}
    spec:
      containers: [{name: sandbox, image: a, securityContext: {privileged: true}}] #> privileged:critical@sandbox
  bare.json: '{"spec": {"hostPID": true, "containers": [{"name": "bare", "image": "a"}]}}' #> host-namespace@bare
  collector.yaml: "containers: [{name: logs}]"
  clean.sh: "echo containers: [ done"
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  templates:
    - resource:
        manifest: |
          {apiVersion: v1, kind: Pod, spec: {hostIPC: true, containers: [{name: made, image: a}]}} #> host-namespace@made
"#;
    let playbook = r#"
- hosts: all
  tasks:
    - kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: Pod
          spec: {hostPID: true, containers: [{name: applied, image: a}]} #> host-namespace@applied
"#;
    let project = Project::new(&[("objects.yaml", objects), ("site.yaml", playbook)]);
    project.check(&[]);
    assert_eq!(project.inventory(&[]).len(), 4);
}

#[test]
fn a_projected_token_counts_unless_it_is_for_another_audience() {
    let tokens = |token: &str| {
        let pod = format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: sandbox}}\nspec:\n  \
             automountServiceAccountToken: false\n  \
             containers: [{{name: sandbox, image: a, volumeMounts: [{{name: t, mountPath: /t}}]}}]\n  \
             volumes: [{{name: t, projected: {{sources: [{{serviceAccountToken: {token}}}]}}}}]"
        );
        check(&[("pod.yaml", &pod)]).matching("service-account-token").len()
    };

    assert_eq!(tokens("{path: token}"), 1);
    assert_eq!(tokens("{path: token, audience: vault}"), 0);
}
