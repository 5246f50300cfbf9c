//! `kit allows`

use super::{kit, mixin, network};
use crate::support::{Project, Run};

fn ask(project: &Project, request: &str, more: &[&str]) -> Run {
    project.run(&[&["kit", "allows", "k.yaml", "--request", request], more].concat())
}

#[track_caller]
fn assert_answers(descriptor: &str, answers: &[(&str, &str)]) {
    let project = Project::new(&[("k.yaml", descriptor)]);
    for (request, answer) in answers {
        let run = ask(&project, request, &[]);
        assert!(run.stdout.starts_with(answer), "{request}: {}{}", run.stdout, run.stderr);
        assert_eq!(run.code, i32::from(*answer != "allowed"), "{request}");
    }
}

#[test]
fn hosts_match_by_label_and_port() {
    assert_answers(
        &network(
            "allow: ['*.cdn.example.com', git.example.com:22, localhost:80], deny: [beta.cdn.example.com]",
        ),
        &[
            ("GET https://EU.cdn.example.com./x", "allowed"),
            ("TCP eu.cdn.example.com:5432", "allowed"),
            ("GET https://cdn.example.com/", "refused"),
            ("GET https://a.eu.cdn.example.com/", "refused"),
            ("GET https://eu.cdn.example.com@beta.cdn.example.com/", "refused"),
            ("ssh://git@git.example.com", "allowed"),
            ("GET https://git.example.com/", "refused"),
            ("GET http://host.docker.internal/", "allowed"),
        ],
    );
}

#[test]
fn methods_and_paths_bound_an_allow() {
    let policy = "allow: [{hosts: [a.test], methods: [GET, POST], paths: [/v2/**, /users/*, /ping]}], \
                  deny: [{hosts: ['*.test'], methods: [POST], paths: [/v2/keys/**]}]";
    assert_answers(
        &network(policy),
        &[
            ("get https://a.test/v2/keys/7", "allowed"),
            ("POST https://a.test/v2/keys/7", "refused"),
            ("PUT https://a.test/v2/x", "refused"),
            ("GET https://a.test/v20", "refused"),
            ("GET https://a.test/users/7", "allowed"),
            ("GET https://a.test/users/7/keys", "refused"),
            ("GET https://a.test/ping?verbose=1", "allowed"),
            ("TCP a.test:443", "refused"),
            ("GET https://a.test/v2", "unknown"),
            ("GET https://a.test/v2/../admin", "unknown"),
            ("POST https://a.test/v2/%6beys/7", "unknown"),
            ("POST https://a.test/v2/KEYS/7", "unknown"),
        ],
    );
}

#[test]
fn what_the_specification_leaves_open_is_unknown() {
    assert_answers(
        &network("allow: ['**.a.test', 10.0.0.0/8, 'ci[12].b.test']"),
        &[
            ("https://x.y.a.test", "unknown"),
            ("https://10.1.2.3", "unknown"),
            ("https://11.1.2.3", "refused"),
            ("https://ci1.b.test", "unknown"),
            ("https://ci3.b.test", "refused"),
        ],
    );
    assert_answers(
        &network("allow: ['**'], deny: [{hosts: [a.test], methods: [POST]}]"),
        &[
            ("http://localhost:8080", "unknown"),
            ("TCP a.test:22", "unknown"),
            ("TCP b.test:22", "allowed"),
        ],
    );
    let v2 =
        "{schemaVersion: '2', kind: mixin, name: k, permissions: {network: {allow: [a.test]}}}";
    assert_answers(v2, &[("https://a.test", "allowed"), ("http://a.test", "unknown")]);
}

#[test]
fn the_answer_names_the_request_and_the_deciding_line_but_no_secret() {
    let project = Project::new(&[
        ("k.yaml", &network("allow: [a.test]")),
        ("b/b.yaml", &network("deny: [a.test:443]")),
    ]);
    let run = ask(&project, "GET https://user:hunter2@a.test/x?key=hunter2", &["b"]);
    assert_eq!(
        run.stdout,
        "refused: GET https://a.test/x at runtime\n  b/b.yaml:4: deny `a.test:443`\n"
    );
}

#[test]
fn phases_are_apart() {
    let project = Project::new(&[(
        "k.yaml",
        &mixin("- {type: $/network-policy@1, config: {install: {allow: [a.test]}}}"),
    )]);
    assert_eq!(ask(&project, "https://a.test", &[]).code, 1);
    assert_eq!(ask(&project, "https://a.test", &["--phase", "install"]).code, 0);
}

#[test]
fn an_argument_with_no_value_is_unknown_until_it_is_given() {
    let policy =
        "- {type: $/network-policy@1, config: {runtime: {allow: ['${{ kit.args.team }}.a.test']}}}";
    let project =
        Project::new(&[("k.yaml", &kit("kind: mixin\nargs: {team: {required: true}}", policy))]);
    assert!(ask(&project, "https://red.a.test", &[]).stdout.starts_with("unknown"));
    assert!(ask(&project, "https://red.b.test", &[]).stdout.starts_with("refused"));
    assert_eq!(ask(&project, "https://red.a.test", &["--arg", "k.team=red"]).code, 0);
    assert_eq!(ask(&project, "https://red.a.test", &["--arg", "tema=red"]).code, 2);
}

#[test]
fn bad_usage_names_its_cause() {
    let broken = format!("{}  - [", network(""));
    let project =
        Project::new(&[("k.yaml", &network("")), ("other.yaml", "a: b"), ("broken.yaml", &broken)]);
    for (request, more, cause) in [
        ("GET ftp://a.test", &[][..], "scheme"),
        ("TCP a.test", &[], "port"),
        ("GET https:///x", &[], "host"),
        ("https://a.test", &["other.yaml"], "no Sandbox Kit"),
        ("https://a.test", &["broken.yaml"], "broken.yaml:5"),
        ("https://a.test", &["absent.yaml"], "absent.yaml"),
    ] {
        let run = ask(&project, request, more);
        assert!(run.code == 2 && run.stderr.contains(cause), "{request}: {}", run.stderr);
    }
}

#[test]
fn a_kit_that_would_not_load_allows_nothing_for_certain() {
    assert_answers(
        &network("allow: [{hosts: [a.test], paths: [/a]}]"),
        &[("https://a.test/b", "unknown"), ("https://b.test", "refused")],
    );
    let policy = "- {type: $/network-policy@1, config: {runtime: {allow: ['${{ kit.args.h }}']}}}";
    let project = Project::new(&[(
        "k.yaml",
        &kit("kind: mixin\nargs: {h: {default: a.test, enum: [a.test]}}", policy),
    )]);
    assert!(ask(&project, "https://b.test", &["--arg", "h=b.test"]).stdout.starts_with("unknown"));
}

#[test]
fn only_a_deny_is_certain_beside_a_kit_that_is_not_read() {
    let policy =
        "- {type: $/network-policy@1, config: {runtime: {allow: [a.test], deny: [b.test]}}}";
    assert_answers(
        &kit("kind: set\nkits: [{ref: 'example.com/a/b:1'}]", policy),
        &[
            ("https://a.test", "unknown"),
            ("https://b.test", "refused"),
            ("https://c.test", "unknown"),
        ],
    );
}

#[test]
fn a_syntax_error_is_named_however_little_of_the_kit_shows() {
    let project = Project::new(&[("k.yaml", &mixin("  [")), ("less.yaml", "kind: [")]);
    for file in ["k.yaml", "less.yaml"] {
        let run = project.run(&["kit", "resolve", file]);
        assert!(
            run.code == 2 && run.stderr.contains(&format!("cannot read {file}:")),
            "{}",
            run.stderr
        );
    }
    assert_eq!(project.scan(&[]).one("unreadable-input")["path"], "k.yaml");
}
