//! A secret that stands anywhere near a finding is in no output.

use proptest::prelude::*;
use proptest::sample::select;

use super::{INVENTORY_FORMATS, SCAN_FORMATS};
use crate::support::{Project, seeded};

/// Files with a finding, in which `§` stands for a value that nothing marks as a secret.
const BESIDE: [(&str, &str); 10] = [
    ("a.sh", "echo '§' | tool; docker run -e 'A=§' --privileged -l '§' img '§' # §\n"),
    ("b.sh", "docker run --pid=host img --word \\\n  '§'\ntool 'https://§@example.invalid'\n"),
    ("c.ps1", "$p = Protect '§'; docker run --privileged img\n"),
    (
        "d/compose.yaml",
        "services:\n  sandbox: {image: a, x-a: '§', privileged: true, command: ['§']}\n",
    ),
    (
        "e/compose.yaml",
        "services:\n  a:\n    image: a\n    x-a: |\n      §\n    volumes:\n      - /:/h # §\n      - {type: bind, source: /etc, target: /e, x-a: '§'}\n",
    ),
    (
        "f.yaml",
        "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - name: sandbox\n    image: a\n---\nstringData: {a: '§'}\nkind: Secret\n",
    ),
    (
        "g.py",
        "import docker\ndocker.from_env().containers.run('a', ['§'], privileged=True, x='§')\n",
    ),
    (
        "h.ts",
        "import {GenericContainer} from 'testcontainers';\nnew GenericContainer('a').withWord('§').withPrivilegedMode().start();\n",
    ),
    (
        "i/.devcontainer.json",
        "{\"image\":\"a\",\"x\":\"§\",\"runArgs\":[\"-l\",\"§\",\"--privileged\"]}",
    ),
    (
        "j/main.tf",
        "resource \"docker_container\" \"a\" {\n  capabilities { add = [\"SYS_ADMIN\"] } # §\n}\n",
    ),
];
/// Files in which `§` is a part of what a message, a condition or a name quotes.
const QUOTED: [(&str, &str); 5] = [
    ("k.sh", "if [ \"$1\" = § ]; then docker run --privileged img; fi\n"),
    ("l.sh", "docker run --name sandbox-§ -v /srv/§:/§ -v \"$(fetch §):/b\" $(fetch §) img\n"),
    (
        "m/compose.yaml",
        "services:\n  a:\n    image: a/§\n    environment: {DOCKER_HOST: 'tcp://h/§'}\n",
    ),
    (
        "n/main.tf",
        "resource \"docker_container\" \"a\" {\n  privileged = x.y == \"§\" ? true : false\n}\n",
    ),
    ("o/compose.yaml", "services: *§\n"),
];

fn outputs(files: &[(&str, &str)], secret: &str) -> String {
    let project = Project::new(&[]);
    files.iter().for_each(|(path, text)| project.write(path, text.replace('§', secret)));
    let mut all = String::new();

    for (command, formats) in [("scan", &SCAN_FORMATS[..]), ("inventory", &INVENTORY_FORMATS)] {
        let mut arguments = vec![command.to_owned()];
        arguments.extend(formats.iter().map(|format| format!("--format={format}={format}.out")));
        let run = project.run(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(run.code < 2, "{}", run.stderr);
        formats.iter().for_each(|format| all += &project.read(&format!("{format}.out")));
    }

    std::fs::create_dir(project.path().join(".empty")).unwrap();
    for arguments in [
        &["scan", "--verbose", "--debug"][..],
        &["scan", "--fix", "--unsafe-fixes", "--dry-run"],
        &["diff", ".empty", "."],
    ] {
        let run = project.run(arguments);
        assert!(run.code < 2, "{}", run.stderr);
        all += &(run.stdout + &run.stderr);
    }

    assert!(files.iter().all(|(path, _)| all.contains(path)), "a file has no finding:\n{all}");
    all
}

#[track_caller]
fn assert_hidden(secret: &str, output: &str) {
    for part in secret.split(|c: char| !c.is_alphanumeric()).filter(|part| part.len() >= 6) {
        let line = output.lines().find(|line| line.contains(part));
        assert_eq!(line, None, "{secret}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(12) })]

    #[test]
    fn no_value_beside_a_finding_is_printed(
        first in "[a-z]{7,10}|[A-Za-z0-9]{8,30}|[0-9]{8}",
        joint in select(&["", " ", "/", ":", "+", "-", ".", "@", "!"][..]),
        second in "[a-z]{7,10}[0-9]{0,2}|[A-Za-z0-9]{14,30}={0,2}",
    ) {
        let secret = format!("{first}{joint}{second}");
        assert_hidden(&secret, &outputs(&BESIDE, &secret));
    }

    #[test]
    fn no_random_token_is_quoted(secret in "[A-Za-z0-9]{32,48}|[0-9a-f]{32}|[a-z0-9]{48}") {
        assert_hidden(&secret, &outputs(&QUOTED, &secret));
    }
}

#[test]
fn an_excerpt_keeps_keys_flags_and_the_grant() {
    let script =
        "sudo docker run --name box -e MODE=fast -v \"$HOME/.ssh:/keys:ro\" img serve # note\n";
    let report = Project::new(&[("run.sh", script)]).run(&["scan", "--verbose"]).stdout;

    let shown = "sudo docker run --name box -e MODE=… -v \"$HOME/.ssh:/keys:ro\" …\n";
    assert!(report.contains(shown), "{report}");
}

#[test]
fn a_dry_run_shows_what_changes_and_no_other_value() {
    let script = "docker run --read-only --cap-add SYS_ADMIN -e MODE=fast img\necho done\n";
    let run =
        Project::new(&[("run.sh", script)]).run(&["scan", "--fix", "--unsafe-fixes", "--dry-run"]);

    let lines = "-docker run --read-only --cap-add SYS_ADMIN -e MODE=…\n+docker run --read-only -e MODE=…\n …\n";
    assert!(run.stdout.ends_with(lines), "{}", run.stdout);
}

#[test]
fn a_test_of_a_credential_shows_no_literal() {
    let launch = "docker run --name sandbox --privileged img";
    let task = "- hosts: all\n  tasks:\n  - docker_container: {name: sandbox, privileged: true}";
    for (file, text) in [
        ("a.sh", format!("if curl -fu bob:plumtiger h; then {launch}; fi")),
        ("a.sh", format!("case $DB_PASSWORD in plumtiger) {launch};; esac")),
        ("a.sh", format!("if [ plumtiger = \"$PASSWORD\" ]; then {launch}; fi")),
        ("a.sh", "docker run --privileged bob:plumtiger@reg.example/sandbox".to_owned()),
        ("site.yml", format!("{task}\n    when: db_password in ['admin', 'plumtiger']\n")),
    ] {
        let project = Project::new(&[(file, &text)]);
        for arguments in [&["scan", "-v"][..], &["inventory", "--format", "json"]] {
            let said = project.run(arguments).stdout;
            assert!(said.contains("rivileged") && !said.contains("plumtiger"), "{said}");
        }
    }
}
