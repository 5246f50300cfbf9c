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
    let advice =
        ["risk", "root on", "fix", "`volumes:`", "1 missing protection", "Add `read_only: true`"];
    let service = [
        "━━ db  service  compose.yaml:2",
        "high",
        "[privileged]",
        "Other findings",
        "missing-read-only",
    ];
    let ending = [
        "Read 1 Compose file. Containers: 1 sandbox, 1 service.\n",
        "Findings: 1 critical, 1 high, 1 medium, 1 low.\n",
        "Failed: 2 findings are high or worse.\n",
        "Change first\n  critical  compose.yaml:16",
        "high      compose.yaml:4",
    ];
    assert_in_order(&run.stdout, &[&sandbox[..], &advice, &service, &ending].concat());
}

#[test]
fn an_empty_scan_says_that_it_read_nothing() {
    let expected =
        "Read no file that starts a container.\nNo findings.\nPassed: nothing is high or worse.\n";
    assert_eq!(report(&[("notes.txt", "hello")], &[]), expected);
}

#[test]
fn low_findings_fold_unless_verbose_or_failing() {
    let files = [("compose.yaml", "services:\n  web: {image: nginx}\n  db: {image: postgres}\n")];
    let folded = report(&files, &[]);
    assert_in_order(&folded, &["low", "missing-read-only    2", "Passed"]);
    assert!(!folded.contains("━━ web") && !folded.contains("Change first"), "{folded}");
    assert_in_order(
        &report(&files, &["--verbose"]),
        &["━━ web", "Add `read_only: true`", "━━ db", "Add `read_only"],
    );
    assert_in_order(
        &report(&files, &["--fail-on", "low"]),
        &["━━ web", "compose.yaml:3  db", "Failed"],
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
    let report = report(&[("pod.yaml", pod)], &[]);
    assert_eq!(report.matches("│ hostPID: true").count(), 1, "{report}");
    assert_in_order(&report, &["In `Pod/tools`", "applies to `second`, `third`", "3 high"]);
}

#[test]
fn containers_with_the_same_findings_get_a_line_each() {
    let report =
        report(&[("compose.yaml", &services(300, |_| "privileged: true".to_owned()))], &[]);
    assert_eq!(report.matches('╭').count(), 1);
    assert_in_order(
        &report,
        &["The same in 299 more containers", "compose.yaml:301  web299", "299 more places"],
    );
}

#[test]
fn every_failing_finding_of_a_long_report_keeps_its_place() {
    let compose = services(300, |index| format!("volumes: ['/root/.ssh/key{index}:/key']"));
    let brief = report(&[("compose.yaml", &compose)], &[]);
    assert_eq!(brief.matches('╭').count(), 15);
    assert!(
        (2..302).all(|line| brief.contains(&format!("compose.yaml:{line}")))
            && brief.lines().count() < 600
    );
    assert_eq!(report(&[("compose.yaml", &compose)], &["--verbose"]).matches('╭').count(), 300);
}

#[test]
fn a_fix_for_a_missing_protection_is_spelt_out_once() {
    let compose =
        "services:\n  sandbox: {image: a, privileged: true}\n  code-executor: {image: a}\n";
    let report = report(&[("compose.yaml", compose)], &[]);
    assert_eq!(report.matches("cap_drop: [ALL]").count(), 1);
    assert_in_order(
        &report,
        &["━━ code-executor", "6 missing protections", "As above: missing-read-only"],
    );
}

#[test]
fn a_trail_and_a_condition_are_shown() {
    let compose = "services:\n  web:\n    image: nginx\n    profiles: [debug]\n    volumes: ['${SOCKET}:/s']\n";
    let report = report(&[("compose.yaml", compose), (".env", "SOCKET=/run/docker.sock\n")], &[]);
    assert_in_order(&report, &["Applies when", "debug", "via  .env:1"]);
}

#[test]
fn a_long_line_is_clipped_around_its_finding() {
    let compose = format!(
        "services: {{web: {{image: {}, privileged: true, hostname: {0}}}}}\n",
        "é".repeat(100_000)
    );
    let report = report(&[("compose.yaml", &compose)], &[]);
    assert_in_order(
        &report,
        &["[compose.yaml:1:100027]", "1 │ …, privileged: true, hostname: …\n"],
    );
    assert!(report.len() < 3_000, "{report}");
}

#[test]
fn an_excerpt_is_the_same_however_the_file_is_saved() {
    let text = "services:\n  web:\n    image: nginx\n    volumes:\n      - /etc:/étc # café\n";
    let plain = report(&[("compose.yaml", text)], &[]);
    assert_in_order(&plain, &["5 │ - /etc:/étc # …\n", "·   ─────────\n"]);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in
        [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        let project = Project::new(&[]);
        project.write("compose.yaml", bytes);
        assert_eq!(project.run(&["scan"]).stdout, plain);
    }
}

#[test]
fn a_file_that_does_not_parse_is_placed_but_not_quoted() {
    let report = report(&[("compose.yaml", "services:\n  web: {image: a, hunter2222\n")], &[]);
    assert_in_order(&report, &["━━ compose.yaml", "[unreadable-input]", "at  compose.yaml:"]);
    assert!(!report.contains("hunter2222"), "{report}");
}
