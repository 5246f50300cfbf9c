mod vanishing;

use crate::support::{Project, check, run_in};

const PRIVILEGED: &str = "services:\n  a:\n    image: a\n    privileged: true\n";

fn paths(project: &Project, arguments: &[&str]) -> Vec<String> {
    let findings = project.scan(arguments);
    findings
        .matching("privileged")
        .iter()
        .map(|finding| finding["path"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn exit_codes() {
    let project = Project::new(&[
        ("bad/compose.yaml", PRIVILEGED),
        ("good/compose.yaml", "services: {a: {image: a}}\n"),
    ]);
    assert_eq!(project.run(&["scan", "good"]).code, 0);
    assert_eq!(project.run(&["scan"]).code, 1);
    for (arguments, cause) in [
        (["scan", "nowhere"], "nowhere"),
        (["scan", "--bogus"], "--bogus"),
        (["scan", "--exclude=[a"], "[a"),
    ] {
        let run = project.run(&arguments);
        assert_eq!(run.code, 2);
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn ignored_files_are_skipped_unless_tracked() {
    let project = Project::new(&[
        (".gitignore", "out/\n"),
        (".hidden/compose.yaml", PRIVILEGED),
        ("out/built/compose.yaml", PRIVILEGED),
        ("out/kept/compose.yaml", PRIVILEGED),
    ]);
    assert_eq!(paths(&project, &[]), [".hidden/compose.yaml"]);
    project.git(&["init", "-q"]);
    project.git(&["add", "-f", "out/kept"]);
    assert_eq!(paths(&project, &[]), [".hidden/compose.yaml", "out/kept/compose.yaml"]);
    assert_eq!(paths(&project, &["--no-ignore"]).len(), 3);
}

#[test]
fn a_repository_cannot_make_git_run_a_program() {
    let project = Project::new(&[("compose.yaml", PRIVILEGED)]);
    project.git(&["init", "-q"]);
    project.git(&["add", "."]);
    project.git(&["config", "core.fsmonitor", "touch ran; false"]);
    assert_eq!(paths(&project, &[]), ["compose.yaml"]);
    assert!(!project.path().join("ran").exists());
}

#[test]
fn paths_are_relative_to_the_git_top_level() {
    let project = Project::new(&[("a/b/compose.yaml", PRIVILEGED), ("c/compose.yaml", PRIVILEGED)]);
    project.git(&["init", "-q"]);
    let findings = run_in(&project.path().join("a"), &["scan", "--format", "json"], b"").findings();
    assert_eq!(findings.one("privileged")["path"], "a/b/compose.yaml");
}

#[test]
fn a_folder_elsewhere_is_its_own_root() {
    let project = Project::new(&[(
        "compose.yaml",
        "services: {a: {image: a, privileged: true, volumes: [./data:/data]}}\n",
    )]);
    let findings = Project::new(&[]).scan(&[project.path().to_str().unwrap()]);
    assert_eq!(findings.one("privileged")["path"], "compose.yaml");
    findings.assert_none(&["host-path"]);
}

#[test]
fn excludes_match_like_gitignore() {
    let project = Project::new(&[
        ("a/compose.yaml", PRIVILEGED),
        ("a/old/compose.yaml", PRIVILEGED),
        ("b/compose.yaml", PRIVILEGED),
    ]);
    assert_eq!(paths(&project, &["--exclude", "old"]), ["a/compose.yaml", "b/compose.yaml"]);
    assert_eq!(paths(&project, &["--exclude", "a/**"]), ["b/compose.yaml"]);
    assert_eq!(
        paths(&project, &["--exclude", "a/*.yaml"]),
        ["a/old/compose.yaml", "b/compose.yaml"]
    );
}

#[test]
fn output_does_not_depend_on_threads() {
    let project = Project::new(&[]);
    (0..60).for_each(|index| project.write(&format!("{index}/compose.yaml"), PRIVILEGED));
    let report = |threads| project.run(&["scan", "--format", "json", "--threads", threads]).stdout;
    assert_eq!(report("1"), report("7"));
}

#[test]
fn fingerprints_survive_moved_lines_and_changed_secrets() {
    let fingerprints = |text: &str| {
        let findings = Project::new(&[("compose.yaml", text)]).scan(&[]);
        ["docker-socket", "secret-env"].map(|rule| findings.one(rule)["fingerprint"].clone())
    };
    assert_eq!(
        fingerprints(
            "services: {a: {image: a, volumes: [/run/docker.sock:/s], environment: [A_TOKEN=one]}}\n"
        ),
        fingerprints(
            "# moved\nservices:\n  a:\n    environment: {A_TOKEN: two}\n    volumes:\n      - {type: bind, source: /run/docker.sock, target: /s}\n    image: a\n"
        ),
    );
}

#[test]
fn what_cannot_be_read_is_a_finding_and_the_rest_is_scanned() {
    let deep = format!("services: {} #> unreadable-input", "[".repeat(5000));
    let doubling: Vec<String> =
        (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]", level - 1)).collect();
    let bomb = format!("{{a0: &a0 x, {}}} #> unreadable-input", doubling.join(", "));
    let findings = check(&[
        ("broken/compose.yaml", "services:\n  a:\n    image: 'a'b #> unreadable-input:high\n"),
        ("tag/compose.yaml", "services: [!t, b] #> unreadable-input"),
        ("deep/compose.yaml", &deep),
        ("bomb/compose.yaml", &bomb),
        ("notes.yaml", "title: [unclosed\n"),
        ("good/compose.yaml", "services: {a: {image: a, privileged: true}} #> privileged"),
    ]);
    let messages: Vec<_> = findings
        .matching("unreadable-input")
        .iter()
        .map(|finding| finding["message"].to_string())
        .collect();
    assert_eq!(
        messages.iter().filter(|message| message.contains("limit of")).count(),
        2,
        "{messages:?}"
    );
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let project = Project::new(&[]);
    for name in ["pods.yaml", "data.json"] {
        std::fs::File::create(project.path().join(name)).unwrap().set_len(17 << 20).unwrap();
    }
    let findings = project.scan(&[]);
    assert_eq!(findings.one("unreadable-input:high")["path"], "pods.yaml");
    assert!(findings.one("unresolved:low")["message"].as_str().unwrap().contains("16 MiB"));
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_root_is_read() {
    let outside = Project::new(&[("compose.yaml", PRIVILEGED)]);
    let project =
        Project::new(&[("b/compose.yaml", "include: [../folder/compose.yaml] #> unresolved\n")]);
    std::os::unix::fs::symlink(
        outside.path().join("compose.yaml"),
        project.path().join("compose.yaml"),
    )
    .unwrap();
    std::os::unix::fs::symlink(outside.path(), project.path().join("folder")).unwrap();
    for arguments in [&[][..], &["compose.yaml"]] {
        let findings = project.scan(arguments);
        findings.assert_none(&["privileged"]);
        assert!(findings.one("unreadable-input")["message"].as_str().unwrap().contains("outside"));
    }
}

#[test]
fn standard_input_is_recognised_by_content() {
    let project = Project::new(&[]);
    let scan = |input: &str| {
        run_in(project.path(), &["scan", "-", "--format", "json"], input.as_bytes()).findings()
    };
    assert_eq!(scan(PRIVILEGED).one("privileged")["path"], "<stdin>");
    assert!(scan("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n").0.is_empty());
}

#[test]
fn a_templated_manifest_is_read_with_its_values_unknown() {
    check(&[(
        "pod.yaml.j2",
        "
apiVersion: v1
kind: Pod
metadata:
  name: {{ name }}
spec:
{% if debug %}
  hostPID: true #> host-namespace
{% endif %}
  containers:
    - name: app
      image: {{ registry }}/app:{{ tag | default('1') }}
",
    )]);
}

#[test]
fn standard_input_that_holds_nothing_to_scan_is_an_error() {
    let project = Project::new(&[]);
    let inputs = [
        ("", "it is empty"),
        (" \n\n", "it is empty"),
        ("---\n# no templates\n", "YAML or JSON"),
        ("Error: chart not found\n", "YAML or JSON"),
        ("[]\n", "YAML or JSON"),
        ("FROM a\nRUN b\n", "YAML or JSON"),
        ("services:\n  a: [\n  b: 1: 2", "at line"),
    ];
    for (input, cause) in inputs {
        for command in ["scan", "inventory"] {
            let run = run_in(project.path(), &[command, "-"], input.as_bytes());
            assert!(run.code == 2 && run.stderr.contains(cause), "{input:?}: {}", run.stderr);
            assert_eq!(run.stdout, "");
        }
    }
}
