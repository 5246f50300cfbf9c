//! Facts that every reader shares, and the prefilters that are derived from them.

use std::process::Command;

use serde_json::Value;

use crate::support::check;

#[test]
fn every_reader_knows_each_name_of_the_home_folder() {
    let files = [
        ("run.sh", "docker run -v $NAME:/h a"),
        ("Makefile", "up:\n\tdocker run -v $(NAME):/h a"),
        ("compose.yaml", "services: {a: {image: a, volumes: ['${NAME}:/h']}}"),
        (
            ".mcp.json",
            r#"{"mcpServers": {"a": {"command": "docker", "args": ["run", "-v", "${NAME}:/h", "a"]}}}"#,
        ),
        (".devcontainer.json", r#"{"image": "a", "runArgs": ["-v", "${localEnv:NAME}:/h"]}"#),
        (
            ".github/workflows/a.yml",
            "jobs: {a: {steps: [{run: 'docker run -v ${{ env.NAME }}:/h a'}]}}",
        ),
        (
            "a.py",
            "import docker, os\ndocker.from_env().containers.run('a', volumes=[os.environ['NAME'] + ':/h'])",
        ),
    ];
    for name in ["HOME", "USERPROFILE"] {
        for (path, text) in files {
            let text = format!("{} #> host-path:high", text.replace("NAME", name));
            assert_eq!(
                check(&[(path, &text)]).one("host-path")["subject"],
                "~",
                "{name} in {path}"
            );
        }
    }
}

#[test]
fn the_fixtures_give_the_same_findings_with_the_prefilters_off() {
    let findings = |variables: &[(&str, &str)]| {
        let output = Command::new(env!("CARGO_BIN_EXE_cagelint"))
            .args(["scan", "fixtures", "--no-ignore", "--format", "json"])
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["findings"].take()
    };

    let filtered = findings(&[]);
    assert!(!filtered.as_array().unwrap().is_empty());
    assert_eq!(filtered, findings(&[("CAGELINT_NO_PREFILTERS", "1")]));
}

#[test]
fn a_setting_is_no_credential_wherever_it_is_kept() {
    let pod = "apiVersion: v1
kind: Pod
metadata: {name: sandbox}
spec:
  containers:
    - name: sandbox
      image: a
      env:
        - {name: TRACING_ENABLED, valueFrom: {secretKeyRef: {name: a, key: b}}}
        - {name: TRACING_PUBLIC_KEY, valueFrom: {secretKeyRef: {name: a, key: c}}}
        - {name: TRACING_SECRET_KEY, valueFrom: {secretKeyRef: {name: a, key: d}}} #> secret-env
        - {name: GIT_CONFIG_KEY_0, value: url.https://example.org.insteadOf}
";
    check(&[("pod.yaml", pod)]);
}
