use proptest::prelude::*;

use crate::support::{Project, seeded};

const ALL: [&str; 3] = ["scan", "--fix", "--unsafe-fixes"];

/// The file after all fixes. A second run must leave it alone.
#[track_caller]
fn fixed(name: &str, text: &str) -> String {
    let project = Project::new(&[(name, text)]);
    let run = project.run(&ALL);
    assert!(run.code < 2, "{}", run.stderr);
    let once = project.read(name);
    project.run(&ALL);
    assert_eq!(project.read(name), once);
    once
}

#[test]
fn compose_keeps_comments_and_indentation() {
    let before = "\
services:
    sandbox: # the agent
        image: a
        privileged: true # for now
        volumes:
        - data:/data
        # the engine
        - /var/run/docker.sock:/var/run/docker.sock
        security_opt: [seccomp=unconfined, label=level:s0]

    # the database
    db: {image: postgres, pid: host}
volumes: {data: {}}
";
    let after = "\
services:
    sandbox: # the agent
        image: a
        privileged: false # for now
        volumes:
        - data:/data
        # the engine
        - /home
        - /root
        security_opt: [label=level:s0, \"no-new-privileges:true\"]
        read_only: true
        tmpfs: [/tmp]
        cap_drop: [ALL]
        user: \"1000:1000\"
        mem_limit: 4g
        cpus: 2
        pids_limit: 1024

    # the database
    db: {image: postgres, read_only: true}
volumes: {data: {}}
";
    assert_eq!(fixed("compose.yaml", before), after);
}

#[test]
fn without_unsafe_fixes_behaviour_stays() {
    let project = Project::new(&[(
        "compose.yaml",
        "services:\n  sandbox:\n    image: a\n    user: app\n    volumes: [/var/run/docker.sock:/s]\n  agent:\n    image: a\n    command: sudo make\n",
    )]);
    let run = project.run(&["scan", "--fix"]);
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("--unsafe-fixes"), "{}", run.stderr);
    assert_eq!(
        project.read("compose.yaml"),
        "services:\n  sandbox:\n    image: a\n    user: app\n    volumes: [/var/run/docker.sock:/s]\n    cap_drop: [ALL]\n    \
         security_opt: [\"no-new-privileges:true\"]\n  agent:\n    image: a\n    command: sudo make\n"
    );
}

#[test]
fn compose_limits_go_beside_those_under_deploy() {
    let after = fixed(
        "compose.yaml",
        "services:\n  sandbox:\n    image: a\n    deploy:\n      resources:\n        limits:\n          cpus: \"1\"\n",
    );
    assert!(
        after.contains("          cpus: \"1\"\n          memory: 4g\n          pids: 1024\n"),
        "{after}"
    );
}

#[test]
fn a_long_mount_goes_whole_and_an_ordinary_bind_stays() {
    let before = "services:\n  web:\n    image: a\n    read_only: true\n    volumes:\n      - type: bind\n        source: /etc\n        target: /e\n      - /srv/media:/m\n";
    assert_eq!(
        fixed("compose.yaml", before),
        "services:\n  web:\n    image: a\n    read_only: true\n    volumes:\n      - /srv/media:/m\n"
    );
}

#[test]
fn a_shared_anchor_is_declined_with_the_reason() {
    let text = "x-base: &base\n  image: a\n  read_only: true\n  privileged: true\nservices:\n  a: {<<: *base}\n  b: *base\n";
    let project = Project::new(&[("compose.yaml", text)]);
    let run = project.run(&ALL);
    assert!(run.stderr.contains("anchor"), "{}", run.stderr);
    assert_eq!((run.code, project.read("compose.yaml").as_str()), (1, text));
}

#[test]
fn a_service_that_merges_an_anchor_gets_keys_of_its_own() {
    let before = "x-base: &base\n  image: a\nservices:\n  a:\n    <<: *base\n";
    assert_eq!(fixed("compose.yaml", before), format!("{before}    read_only: true\n"));
}

#[test]
fn kubernetes_loses_a_volume_with_its_mounts() {
    let before = "\
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  hostPID: true
  containers:
    - name: sandbox
      image: a
      securityContext:
        privileged: true
      volumeMounts:
        - name: engine
          mountPath: /s
  volumes:
    - name: engine
      hostPath:
        path: /var/run/docker.sock
    - name: scratch
      emptyDir: {}
";
    let after = "\
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  hostPID: false
  containers:
    - name: sandbox
      image: a
      securityContext:
        privileged: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
        runAsUser: 1000
        runAsNonRoot: true
        allowPrivilegeEscalation: false
      volumeMounts:
        - {name: sandbox-tmp, mountPath: /tmp}
        - {name: sandbox-home, mountPath: /home/sandbox}
      env:
        - {name: HOME, value: /home/sandbox}
      resources:
        limits:
          memory: 4Gi
          cpu: \"2\"
  volumes:
    - name: scratch
      emptyDir: {}
    - {name: sandbox-tmp, emptyDir: {}}
    - {name: sandbox-home, emptyDir: {}}
  automountServiceAccountToken: false
";
    assert_eq!(fixed("pod.yaml", before), after);
}

#[test]
fn a_dev_container_stays_valid_jsonc() {
    let before = "{\n\t\"name\": \"sandbox\",\n\t\"runArgs\": [\"--network\", \"host\", \"--init\"],\n\t\"features\": {\n\t\t\"ghcr.io/devcontainers/features/node:1\": {},\n\t\t\"ghcr.io/devcontainers/features/docker-in-docker:2\": {}\n\t},\n\t\"image\": \"a\" // ours\n}\n";
    let after = fixed(".devcontainer/devcontainer.json", before);
    assert!(
        after.contains("\"runArgs\": [\"--init\", \"--read-only\", \"--tmpfs=/tmp\""),
        "{after}"
    );
    assert!(
        after.ends_with("features/node:1\": {}\n\t},\n\t\"image\": \"a\" // ours\n}\n"),
        "{after}"
    );
    let project = Project::new(&[(
        ".devcontainer.json",
        "{\n  \"name\": \"sandbox\",\n  \"image\": \"a\" // ours\n}\n",
    )]);
    project.run(&["scan", "--fix"]);
    assert_eq!(
        project.read(".devcontainer.json"),
        "{\n  \"name\": \"sandbox\",\n  \"image\": \"a\", // ours\n  \"runArgs\": [\"--security-opt=no-new-privileges\"]\n}\n"
    );
}

#[test]
fn docker_run_gains_and_loses_flags() {
    let before = "#!/bin/sh\ndocker run --rm --privileged \\\n  -v \"/var/run/docker.sock:/s\" \\\n  --name sandbox \"$1\" tool --privileged\n";
    let after = "#!/bin/sh\ndocker run --memory=4g --cpus=2 --pids-limit=1024 --user=1000:1000 --security-opt=no-new-privileges \
                 --cap-drop=ALL --read-only --tmpfs=/tmp --volume=/home --volume=/root --rm \\\n  --name sandbox -- \"$1\" tool --privileged\n";
    assert_eq!(fixed("run.sh", before), after);
}

#[test]
fn a_login_moves_to_a_named_volume() {
    let compose = fixed(
        "compose.yaml",
        "services:\n  sandbox:\n    image: a\n    volumes:\n      - ~/.claude:/home/node/.claude\n",
    );
    assert!(compose.contains("      - \"claude-login:/home/node/.claude\"\n"), "{compose}");
    assert!(compose.ends_with("\nvolumes:\n  claude-login: {}\n"), "{compose}");

    let config = r#"{"name": "sandbox", "image": "a",
        "mounts": ["source=${localEnv:HOME}/.codex,target=/home/a/.codex,type=bind"]}"#;
    let config = fixed(".devcontainer.json", config);
    assert!(config.contains("source=codex-login,target=/home/a/.codex,type=volume"), "{config}");

    // A volume cannot stand in for one file.
    let script =
        "#!/bin/sh\ndocker run --name sandbox -v ~/.claude:/c -v ~/.claude.json:/c.json a\n";
    assert!(fixed("run.sh", script).contains("--volume=claude-login:/c -v ~/.claude.json:/c.json"));
}

#[test]
fn a_feature_that_needs_sudo_leaves_no_safe_fix() {
    let is_changed = |feature: &str| {
        let config = format!(
            r#"{{"name": "sandbox", "image": "a", "remoteUser": "vscode",
                "features": {{"ghcr.io/devcontainers/features/{feature}:1": {{}}}}}}"#
        );
        let project = Project::new(&[(".devcontainer.json", &config)]);
        project.run(&["scan", "--fix"]);
        project.read(".devcontainer.json") != config
    };
    assert!(!is_changed("sshd"));
    assert!(is_changed("python"));
}

#[test]
fn a_run_of_short_flags_is_left_alone() {
    let text = "#!/bin/sh\ndocker run --rm -itv /:/host a\n";
    assert_eq!(fixed("run.sh", text), text);
}

#[test]
fn helm_values_are_flipped_and_templates_declined() {
    let template = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  hostIPC: true\n  hostPID: {{ .Values.share }}\n  containers:\n    - name: web\n      image: a\n      volumeMounts: [{name: s, mountPath: /s}]\n  {{- if .Values.socket.enabled }}\n  volumes: [{name: s, hostPath: {path: /var/run/docker.sock}}]\n  {{- end }}\n";
    let project = Project::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 0.1.0}\n"),
        ("values.yaml", "share: true # debugging\nsocket:\n  enabled: true\n"),
        ("templates/pod.yaml", template),
    ]);
    let run = project.run(&ALL);
    assert_eq!(
        project.read("values.yaml"),
        "share: false # debugging\nsocket:\n  enabled: false\n"
    );
    assert_eq!(project.read("templates/pod.yaml"), template);
    assert!(run.stderr.contains("template"), "{}", run.stderr);
}

#[test]
fn line_ends_and_encoding_stay() {
    let before = "# é界🙂\r\nservices:\r\n  a:\r\n    image: a\r\n    pid: host\r\n";
    let after = "# é界🙂\r\nservices:\r\n  a:\r\n    image: a\r\n    read_only: true\r\n";
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| [b"\xef\xbb\xbf", text.as_bytes()].concat(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| [b"# caf\xe9 \xf0\x9f \xef\xbf\xbd\r\n", text.as_bytes()].concat(),
    ];
    for encode in encodings {
        let project = Project::new(&[]);
        project.write("compose.yaml", encode(before));
        project.run(&ALL);
        assert_eq!(std::fs::read(project.path().join("compose.yaml")).unwrap(), encode(after));
    }
}

#[cfg(unix)]
#[test]
fn the_file_mode_stays() {
    use std::os::unix::fs::PermissionsExt;
    let project =
        Project::new(&[("compose.yaml", "services: {a: {image: a, privileged: true}}\n")]);
    let path = project.path().join("compose.yaml");
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o754)).unwrap();
    assert_eq!(project.run(&ALL).code, 0);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o754);
}

#[test]
fn a_dry_run_prints_a_masked_diff_and_writes_nothing() {
    let text = "services:\n  a:\n    image: a\n    environment: {DB_PASSWORD: walnut-5531}\n    privileged: true\n";
    let project = Project::new(&[("compose.yaml", text)]);
    let run = project.run(&[&ALL[..], &["--dry-run"]].concat());
    assert!(run.stdout.starts_with("--- a/compose.yaml\n+++ b/compose.yaml\n"), "{}", run.stdout);
    assert!(
        run.stdout.contains("\n-    privileged: true\n+    privileged: false\n"),
        "{}",
        run.stdout
    );
    assert!(!run.stdout.contains("walnut"));
    assert_eq!((run.code, project.read("compose.yaml").as_str()), (1, text));
}

#[test]
fn a_fix_that_uncovers_something_new_is_declined() {
    // Without its socket this is no runner, and the agent in it gets a sandbox's findings.
    let text = "services:\n  app:\n    image: example/claude-code\n    environment: {SANDBOX_IMAGE: a}\n    volumes: [/var/run/docker.sock:/s]\n";
    let project = Project::new(&[("compose.yaml", text)]);
    let run = project.run(&ALL);
    assert!(run.stderr.contains("rescan"), "{}", run.stderr);
    assert!(project.read("compose.yaml").contains("docker.sock"));
}

const SETTINGS: [(&str, &[&str]); 8] = [
    ("privileged", &["true"]),
    ("pid", &["host"]),
    ("read_only", &["false"]),
    ("user", &["root"]),
    ("cap_add", &["SYS_ADMIN", "CHOWN", "NET_ADMIN"]),
    ("security_opt", &["seccomp=unconfined", "apparmor=unconfined"]),
    ("volumes", &["/run/docker.sock:/s", "/:/host"]),
    ("cap_drop", &["MKNOD", "NET_RAW"]),
];

fn service(chosen: &[(&str, &[&str])], indent: usize, list_style: usize) -> String {
    let margin = " ".repeat(2 * indent);
    let setting = |(key, values): &(&str, &[&str])| match (values, list_style) {
        ([value], _) => format!("{margin}{key}: {value} # note\n"),
        (_, 0) => format!("{margin}{key}: [{}]\n", values.join(", ")),
        (_, 1) => format!(
            "{margin}{key}: [\n{margin}  {},\n{margin}]\n",
            values.join(&format!(",\n{margin}  "))
        ),
        _ => {
            format!("{margin}{key}:\n")
                + &values
                    .iter()
                    .map(|value| format!("{margin}{}- {value}\n", " ".repeat(list_style - 2)))
                    .collect::<Vec<_>>()
                    .concat()
        }
    };
    format!(
        "services:\n{}sandbox:\n{}{margin}image: a\n# end\n",
        " ".repeat(indent),
        chosen.iter().map(setting).collect::<String>()
    )
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_layout_ends_up_caged(
        chosen in proptest::sample::subsequence(SETTINGS.to_vec(), 0..=8).prop_shuffle(),
        indent in 1..5_usize,
        list_style in 0..5_usize,
    ) {
        let after = fixed("compose.yaml", &service(&chosen, indent, list_style));
        prop_assert!(after.ends_with("\n# end\n"));
        let left = Project::new(&[("compose.yaml", &after)]).scan(&[]);
        let rules: Vec<_> = left.0.iter().map(|finding| finding["rule"].as_str().unwrap()).collect();
        prop_assert_eq!(rules, ["open-egress", "shared-kernel", "unpinned-image"], "{}", after);
    }
}

/// After all fixes, no file holds `unwanted`, and a fix was declined for `reason`.
#[track_caller]
fn assert_declined(files: &[(&str, &str)], unwanted: &str, reason: &str) {
    let project = Project::new(files);
    let run = project.run(&ALL);
    assert!(run.stderr.contains(reason), "{files:?}: {}", run.stderr);
    files.iter().for_each(|(name, _)| {
        assert!(!project.read(name).contains(unwanted), "{}", project.read(name))
    });
}

fn pod(spec: &str) -> String {
    format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: p}}\nspec:\n  {spec}\n")
}

#[test]
fn a_service_that_another_builds_on_is_declined() {
    let sandbox = "services:\n  sandbox: &s\n    image: a\n";
    let merged = format!("{sandbox}  db: {{<<: *s, image: postgres}}\n");
    assert_declined(&[("compose.yaml", &merged)], "cap_drop", "anchor");
    let extended = format!("{sandbox}  db: {{extends: sandbox, image: postgres}}\n");
    assert_declined(&[("compose.yaml", &extended)], "cap_drop", "extends");
    let other =
        "services: {db: {extends: {file: ../compose.yaml, service: sandbox}, image: postgres}}\n";
    assert_declined(
        &[("compose.yaml", sandbox), ("db/compose.yaml", other)],
        "cap_drop",
        "extends",
    );
    assert!(fixed("compose.yaml", sandbox).contains("cap_drop"));
}

#[test]
fn a_switch_that_starts_the_container_stays_on() {
    let spec = "hostPID: true\n  hostIPC: {{ .Values.ipc }}\n  containers: [{name: a, image: a}, {name: b, image: a}]";
    let project = Project::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 0.1.0}\n"),
        ("values.yaml", "enabled: true\nipc: true\n"),
        (
            "templates/pod.yaml",
            &format!("{{{{- if .Values.enabled }}}}\n{}{{{{- end }}}}\n", pod(spec)),
        ),
    ]);
    let run = project.run(&ALL);
    assert_eq!(project.read("values.yaml"), "enabled: true\nipc: false\n");
    assert!(run.stderr.contains("turns off a container"), "{}", run.stderr);
}

#[test]
fn no_limit_contradicts_what_is_reserved() {
    let service = |setting: &str| format!("services:\n  sandbox:\n    image: a\n    {setting}\n");
    for setting in [
        "mem_reservation: 8g",
        "memswap_limit: 1GB",
        "deploy: {resources: {reservations: {cpus: '4'}}}",
    ] {
        assert_declined(&[("compose.yaml", &service(setting))], "4g", "usual limit");
    }
    let layered = [
        ("compose.yaml", &*service("")),
        ("compose.override.yaml", &service("mem_reservation: 8g")),
    ];
    assert_declined(&layered, "4g", "usual limit");
    assert_declined(
        &[("run.sh", "docker run --name sandbox --memory-reservation 8g a\n")],
        "4g",
        "usual limit",
    );
    let requesting = |requests: &str| {
        pod(&format!(
            "containers: [{{name: sandbox, image: a, resources: {{requests: {requests}}}}}]"
        ))
    };
    for requests in ["{memory: 16Gi}", "{cpu: 2500m}"] {
        assert_declined(&[("pod.yaml", &requesting(requests))], "4Gi", "usual limit");
    }
    assert!(fixed("pod.yaml", &requesting("{memory: 4G, cpu: 500m}")).contains("4Gi"));
    assert!(
        fixed("compose.yaml", &service("mem_reservation: 512m\n    memswap_limit: -1"))
            .contains("4g")
    );
}

#[test]
fn no_fix_makes_a_pod_that_kubernetes_rejects() {
    let windows = pod("os: {name: windows}\n  containers: [{name: sandbox, image: a}]");
    assert_declined(&[("pod.yaml", &windows)], "securityContext", "Windows");
    let propagating = |privileged: &str| {
        let mount = "volumeMounts: [{name: e, mountPath: /e, mountPropagation: Bidirectional}]";
        pod(&format!(
            "containers: [{{name: a, image: a, {mount}, securityContext: {{privileged: {privileged} }}}}]"
        ))
    };
    assert_declined(&[("pod.yaml", &propagating("true"))], "false", "Bidirectional");
    let chart = [
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 0.1.0}\n"),
        ("values.yaml", "elevated: true\n"),
        ("templates/pod.yaml", &propagating("{{ .Values.elevated }}")),
    ];
    assert_declined(&chart, "false", "Bidirectional");
}

#[test]
fn a_workflow_loses_a_volume_with_its_mounts() {
    let before = "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nspec:\n  volumes: [{name: engine, hostPath: {path: /run/docker.sock}}]\n  \
                  templates:\n  - name: a\n    container: {image: a, volumeMounts: [{name: engine, mountPath: /s}]}\n";
    assert!(!fixed("flow.yaml", before).contains("engine"));
}

#[test]
fn a_manifest_in_a_string_is_left_alone() {
    let text = "apiVersion: v1\nkind: ConfigMap\ndata:\n  other: a\n  pod: |\n    spec: {hostPID: true, containers: [{image: a}]}\n";
    assert_eq!(fixed("map.yaml", text), text);
}

#[test]
fn a_string_keeps_its_trailing_blank_lines() {
    let head = "services:\n  a:\n    image: a\n    command: |+\n      hi\n";
    assert_eq!(
        fixed("compose.yaml", &format!("{head}\n")),
        format!("{head}\n    read_only: true\n")
    );
    let tail = "    read_only: true\n";
    assert_eq!(
        fixed("compose.yaml", &format!("{head}    pid: host\n\n{tail}")),
        format!("{head}{tail}")
    );
    let unended = "services:\n  a:\n    image: a\n    command: |\n      hi";
    assert_eq!(fixed("compose.yaml", unended), unended);
}

#[test]
fn the_other_items_of_a_list_stay() {
    for (flag, left) in [
        ("--cap-add=SYS_ADMIN,NET_BIND_SERVICE", "--cap-add=NET_BIND_SERVICE"),
        ("--cap-add CHOWN,cap_sys_admin,KILL", "--cap-add CHOWN,KILL"),
        ("--cap-add={SYS_ADMIN,NET_BIND_SERVICE}", "--cap-add=NET_BIND_SERVICE"),
        ("--cap-add={CHOWN,SYS_ADMIN,KILL}", "--cap-add={CHOWN,KILL}"),
        ("--cap-add=SYS_ADMIN,SYS_MODULE --rm", "--read-only --rm"),
        ("--volume={/etc:/a,./data:/b}", "--volume={/etc:/a,./data:/b}"),
    ] {
        let script = fixed("run.sh", &format!("podman run --read-only {flag} a\n"));
        assert!(script.ends_with(&format!(" {left} a\n")), "{script}");
    }

    let config = r#"{"image": "a", "runArgs": ["--cap-add", "SYS_ADMIN,CHOWN"]}"#;
    assert!(fixed(".devcontainer.json", config).contains(r#"["--cap-add", "CHOWN""#));
}

#[test]
fn a_comment_on_a_line_of_its_own_stays() {
    let compose = "
services:
  db:
    read_only: true
    command: |
      serve
    volumes:
      # The engine, for now.
      - type: bind
        # Root on the host.
        source: /var/run/docker.sock
        target: /s
    cap_add:
      - CHOWN
      - SYS_ADMIN
        # Ask before changing.
";
    let expected = "\
services:
  db:
    read_only: true
    command: |
      serve
    # The engine, for now.
    # Root on the host.
    cap_add:
      - CHOWN
      # Ask before changing.
";
    assert_eq!(fixed("compose.yaml", compose), expected);

    let config = "{\n  \"image\": \"a\",\n  \"runArgs\": [\n    \"--init\",\n    \"--pid\",\n    \
                  // For the profiler.\n    \"host\"\n  ]\n}\n";
    let config = fixed(".devcontainer.json", config);
    assert!(
        config.contains("\n    // For the profiler.\n") && !config.contains("host"),
        "{config}"
    );
}

#[test]
fn a_variable_that_something_else_uses_is_left_alone() {
    let keeps_grant = |path, text| fixed(path, text).contains("--network=host");
    assert!(keeps_grant("run.sh", "NET=\"--network=host\"\ndocker run $NET a\nother-tool $NET\n"));
    assert!(keeps_grant("run.sh", "export NET=\"--network=host\"\ndocker run $NET a\n./next\n"));
    assert!(keeps_grant("Makefile", "N = --network=host\na:\n\tdocker run $(N) a\n\tother $(N)\n"));

    let own =
        "A=\"--rm --network=host\"\nA=\"$A -i\"\n# $A is for one launch\ndocker run $A $AB a\n";
    assert!(!keeps_grant("run.sh", own));
}

/// The fuzzer made this script. One of its fixes holds only after the others.
#[test]
fn a_rejected_fix_is_tried_again_after_later_ones() {
    let project = Project::new(&[]);
    project.write("a.sh", include_bytes!("rejected_fix.bin"));
    let script = || std::fs::read(project.path().join("a.sh")).unwrap();

    project.run(&ALL);
    let once = script();
    assert!(String::from_utf8_lossy(&once).contains("--memory"));
    project.run(&ALL);
    assert_eq!(script(), once);
}
