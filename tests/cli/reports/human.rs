//! The report for a terminal.

use super::{assert_in_order, project};
use crate::support::Project;

fn report(files: &[(&str, &str)], options: &[&str]) -> String {
    Project::new(files).run(&[&["scan"], options].concat()).stdout
}

fn services(count: usize, settings: impl Fn(usize) -> String) -> String {
    let lines =
        (0..count).map(|index| format!("  web{index}: {{image: nginx, {}}}\n", settings(index)));
    format!("services:\n{}", lines.collect::<String>())
}

#[test]
fn the_worst_container_leads_and_the_end_says_what_to_change() {
    let run = project().run(&["scan"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
    let excerpt = "
               ╭─[compose.yaml:16:9]
            16 │ - /var/run/docker.sock:/var/run/docker.sock
               ·   ─────────────────────────────────────────
               ╰────
";
    let sandbox = [
        "━━ sandbox  sandbox  compose.yaml:5",
        "A sandbox because",
        "critical",
        "[docker-socket]",
        excerpt,
    ];
    let advice = ["risk", "root on", "fix", "`volumes:`"];
    let service =
        ["Findings in short", "high", "privileged", "compose.yaml:4  db", "fix", "medium"];
    let ending = [
        "--verbose",
        "Read 1 Compose file. Containers: 1 sandbox, 1 service.\n",
        "Findings: 1 critical, 1 high, 1 medium, 1 low.\n",
        "Failed: 2 findings are high or worse.\n",
        "host-root   sandbox  compose.yaml:5",
        "change  line 16: Remove",
    ];
    assert_in_order(&run.stdout, &[&sandbox[..], &advice, &service, &ending].concat());
}

#[test]
fn an_empty_scan_says_that_it_read_nothing() {
    let expected = "Read no file that starts a container.\nNo findings.\n\
                    Passed: nothing is high or worse.\n\nNo agent found.\n";
    assert_eq!(report(&[("notes.txt", "hello")], &[]), expected);
}

#[test]
fn low_findings_fold_unless_verbose_or_failing() {
    let files = [("compose.yaml", "services:\n  web: {image: nginx}\n  db: {image: postgres}\n")];
    let folded = report(&files, &[]);
    assert_in_order(&folded, &["low", "2 missing protections: missing-read-only", "Passed"]);
    assert!(!folded.contains("━━ web"), "{folded}");
    assert_in_order(
        &report(&files, &["--verbose"]),
        &["━━ web", "Add `read_only: true`", "━━ db", "Add `read_only"],
    );
    assert_in_order(
        &report(&files, &["--fail-on", "low"]),
        &["compose.yaml:2  web", "compose.yaml:3  db", "Add `read_only", "Failed"],
    );
}

#[test]
fn a_line_that_reaches_a_whole_pod_is_drawn_once() {
    let pod = "
apiVersion: v1
kind: Pod
metadata: {name: tools}
spec:
  hostPID: true
  containers:
    - {name: first, image: nginx}
    - {name: second, image: nginx}
    - {name: third, image: nginx}
";
    let report = report(&[("pod.yaml", pod)], &["--verbose"]);
    assert_eq!(report.matches("│ hostPID: true").count(), 1, "{report}");
    assert_in_order(&report, &["In `Pod/tools`", "applies to `second`, `third`", "3 high"]);
}

#[test]
fn agents_with_the_same_finding_are_shown_once() {
    let compose = services(300, |_| "privileged: true".to_owned());
    let report = report(&[("compose.yaml", &compose)], &["--strict"]);
    assert_eq!(report.matches('╭').count(), 1);
    assert_in_order(&report, &["compose.yaml:3  web1", "more places", "and 299 more like it"]);
}

#[test]
fn containers_without_an_agent_fold_unless_verbose() {
    let compose = services(300, |index| format!("volumes: ['/root/.ssh/key{index}:/key']"));
    let brief = report(&[("compose.yaml", &compose)], &[]);
    assert!(!brief.contains('╭'), "{brief}");
    assert_in_order(&brief, &["host-path", "300", "compose.yaml:2  web0", "more places"]);
    assert_eq!(report(&[("compose.yaml", &compose)], &["--verbose"]).matches('╭').count(), 300);
}

#[test]
fn a_trail_and_a_condition_are_shown() {
    let compose = "services:\n  web:\n    image: nginx\n    profiles: [debug]\n    volumes: ['${SOCKET}:/s']\n";
    let report =
        report(&[("compose.yaml", compose), (".env", "SOCKET=/run/docker.sock\n")], &["--strict"]);
    assert_in_order(&report, &["Applies when", "debug", "via  .env:1"]);
}

#[test]
fn a_long_line_is_clipped_around_its_finding() {
    let compose = format!(
        "services: {{web: {{image: {}, privileged: true, hostname: {0}}}}}\n",
        "é".repeat(100_000)
    );
    let report = report(&[("compose.yaml", &compose)], &["--rule", "privileged"]);
    assert_in_order(
        &report,
        &["[compose.yaml:1:100027]", "1 │ …, privileged: true, hostname: …\n"],
    );
    assert!(report.len() < 3_000, "{report}");
}

#[test]
fn an_excerpt_is_the_same_however_the_file_is_saved() {
    let text = "services:\n  web:\n    image: nginx\n    volumes:\n      - /etc:/étc # café\n";
    let plain = report(&[("compose.yaml", text)], &["--verbose"]);
    assert_in_order(&plain, &["5 │ - /etc:/étc # …\n", "·   ─────────\n"]);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in
        [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        let project = Project::new(&[]);
        project.write("compose.yaml", bytes);
        assert_eq!(project.run(&["scan", "--verbose"]).stdout, plain);
    }
}

#[test]
fn a_file_that_does_not_parse_is_placed_but_not_quoted() {
    let report =
        report(&[("compose.yaml", "services:\n  web: {image: a, hunter2222\n")], &["--verbose"]);
    assert_in_order(&report, &["━━ compose.yaml", "[unreadable-input]", "at  compose.yaml:"]);
    assert!(!report.contains("hunter2222"), "{report}");
}
