//! Scanned text stays text, and secrets stay out, in every format.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{INVENTORY_FORMATS, SCAN_FORMATS};
use crate::support::{Project, seeded};

/// Joined at random, so that one piece can open what another closes.
const PIECES: [&str; 24] = [
    "\u{1b}[2J",
    "\u{9b}",
    "\u{7}",
    "\n",
    "\r",
    "\u{2028}",
    "\u{202e}",
    "\u{200b}",
    " ",
    "::error::",
    "##[error]",
    "##vso[task]",
    "#",
    "`",
    "``",
    "|",
    "\\",
    "\"",
    "<img>",
    "[a](b)",
    "%0A",
    "-->",
    "é",
    "word",
];

/// `text` as a container's name, a host path, a capability and an exception's reason.
fn project_with(text: &str) -> Project {
    let container = json!({
        "name": format!("sandbox {text}"),
        "image": "nginx",
        "securityContext": {"privileged": true, "capabilities": {"add": ["SYS_ADMIN", text]}},
        "volumeMounts": [{"name": "host", "mountPath": format!("/in/{text}")}],
    });
    let spec = json!({"containers": [container], "volumes": [{"name": "host", "hostPath": {"path": format!("/srv/{text}")}}]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": text}, "spec": spec});
    let project = Project::new(&[]);
    project.write(
        &if cfg!(unix) { format!("{text}x/pod.json") } else { "pod.json".to_owned() },
        pod.to_string(),
    );
    project.write(
        "cagelint.toml",
        format!(
            "[[accept]]\nrule = 'dangerous-capability'\nworkload = '*'\nreason = {}\n",
            json!(format!("why {text}"))
        ),
    );
    project
}

fn outputs(project: &Project) -> Vec<(&'static str, String)> {
    let mut outputs = Vec::new();
    for (command, formats) in [("scan", &SCAN_FORMATS[..]), ("inventory", &INVENTORY_FORMATS)] {
        let files: Vec<String> =
            formats.iter().map(|format| format!("--format={format}={format}.out")).collect();
        let run =
            project.run(&[vec![command], files.iter().map(String::as_str).collect()].concat());
        assert!(run.code < 2, "{}", run.stderr);
        outputs
            .extend(formats.iter().map(|format| (*format, project.read(&format!("{format}.out")))));
    }
    outputs
}

#[track_caller]
fn assert_inert(format: &str, output: &str) {
    let is_raw = |character: char| {
        (character.is_control() && character != '\n')
            || "\u{2028}\u{202e}\u{200b}".contains(character)
    };
    assert!(
        !output.contains(is_raw) && !output.contains("##[") && !output.contains("##vso["),
        "{format}: {output}"
    );
    for line in output.lines() {
        let command = line
            .trim_start()
            .strip_prefix("::")
            .filter(|name| name.starts_with(char::is_alphabetic));
        assert_eq!(command.is_some(), format == "github", "{format}: {line}");
        assert!(command.is_none_or(|command| command.contains(",title=cagelint ")), "{line}");
    }
}

#[track_caller]
fn assert_no_markup(markdown: &str) {
    assert!(!markdown.contains("<img") && !markdown.contains("[a](b)"), "{markdown}");
    for table in markdown.split("\n\n").filter(|block| block.starts_with('|')) {
        let columns: Vec<usize> = table.lines().map(|row| row.matches('|').count()).collect();
        assert!(columns.iter().all(|count| *count == columns[0]), "{table}");
    }
}

#[track_caller]
fn assert_plain_labels(chart: &str) {
    for (label, _) in chart.lines().filter_map(|line| line.split_once("[\"")?.1.rsplit_once("\"]"))
    {
        assert!(
            !label.replacen("<br>", "", 1).contains(['"', '<', '>', '`', '[', '|', '%']),
            "{chart}"
        );
    }
}

#[track_caller]
fn assert_name_survives(document: &str, text: &str) {
    let compact = document.parse::<Value>().unwrap().to_string();
    assert!(compact.contains(&json!(format!("sandbox {text}")).to_string()), "{document}");
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn no_format_lets_scanned_text_act(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..8)) {
        let text = pieces.concat();
        for (format, output) in outputs(&project_with(&text)) {
            assert_inert(format, &output);
            match format {
                "json" => assert_name_survives(&output, &text),
                "markdown" => assert_no_markup(&output),
                "html" => assert!(!output.contains("<img") && !output.contains("-->"), "{output}"),
                "mermaid" => assert_plain_labels(&output),
                _ => {}
            }
        }
    }
}

#[test]
fn what_is_escaped_stays_visible() {
    let report =
        project_with("a\u{1b}[2J\u{202e}\n ::error::##[error]").run(&["scan", "-v"]).stdout;
    assert!(report.contains(r"━━ sandbox a\u{1b}[2J\u{202e}\n :\:error::##\[error]"), "{report}");
}

#[test]
fn markdown_makes_no_link_or_mention() {
    let project = project_with("`@team #1 https://example.invalid www.example.invalid *a*`");
    let output = project.run(&["inventory", "--format", "markdown"]).stdout;
    let inert =
        r"&#64;&#8203;team &#35;&#8203;1 https\://example.invalid www\.example.invalid \*a\*";
    assert!(output.contains(inert), "{output}");
}

#[test]
fn an_error_message_is_escaped_too() {
    for arguments in [
        ["scan", "gone\n::error::\u{1b}[2J##[error]"],
        ["scan", "--gone\n::error::\u{202e}##[error]"],
    ] {
        let run = Project::new(&[]).run(&arguments);
        assert_eq!(run.code, 2);
        assert!(run.stderr.contains("gone"), "{}", run.stderr);
        assert_inert("error", &run.stderr);
    }
}

#[test]
fn no_format_prints_a_secret_or_its_length() {
    let compose = "
services:
  sandbox: {image: a, privileged: true, environment: {DB_PASSWORD: correct-horse, URL: 'db://me:battery9@db'}}
  code-executor:
    image: a
    environment:
      API_TOKEN: |
        staple-on-its-own-line
";
    for (format, output) in outputs(&Project::new(&[("compose.yaml", compose)])) {
        assert!(
            ["horse", "battery", "staple", "****"].iter().all(|secret| !output.contains(secret)),
            "{format}: {output}"
        );
    }
}

#[test]
fn secrets_beside_a_finding_are_masked_however_they_are_written() {
    let services = [
        r#"command: ["tool", "--api-key", "walnut1", "--quiet"]"#,
        "command: [tool, --token, walnut2]",
        "command: 'redis-server --requirepass walnut3'",
        "command: 'curl -u me:walnut4 https://a.example'",
        r#"command: 'curl -H "Authorization: Basic walnut5"'"#,
        "command: 'mysqladmin -pwalnut6 ping'",
        "command: 'git clone https://walnut7walnut7walnut7@a.example/b'",
        "environment: {A_SECRET: '${PREFIX}walnut8walnut'}",
        "x-env: {name: A_TOKEN, value: walnut9}",
        "command: 'sshpass -p walnut10 ssh h'",
        "command: 'echo walnut11 | docker login --password-stdin'",
        r#"command: '{"A_TOKEN": os.environ.get("A_TOKEN", "walnut12")}'"#,
        r#"command: 'A_TOKEN=process.env.A_TOKEN ?? "walnut13"'"#,
        r#"command: 'var("A_TOKEN").unwrap_or_else(|_| "walnut14")'"#,
    ];
    let line = |(index, service)| {
        format!("  s{index}: {{privileged: true, {service}, image: a{index}}}\n")
    };
    let compose =
        format!("services:\n{}", services.iter().enumerate().map(line).collect::<String>());
    let project = Project::new(&[
        ("compose.yaml", &compose),
        ("b/compose.yaml", "services: {A_PASSWORD: *walnut}\n"),
    ]);
    let dry_run = project.run(&["scan", "--fix", "--unsafe-fixes", "--dry-run"]).stdout;
    assert!(dry_run.contains("--quiet") && dry_run.contains("s8: {privileged: false"), "{dry_run}");
    for (format, output) in outputs(&project).into_iter().chain([("dry run", dry_run)]) {
        assert!(!output.contains("walnut"), "{format}: {output}");
    }
}
