//! The verdict, and a terminal report that fits its screen.

use std::process::Command;

use super::{assert_in_order, project};
use crate::support::Project;

fn at_width(project: &Project, columns: usize, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cagelint"));
    command.args(arguments).current_dir(project.path());
    let output = command.env("NO_COLOR", "1").env("COLUMNS", columns.to_string()).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// Many agents and services, no two alike, with long names in a deep folder.
fn crowd() -> Project {
    let long = "long-".repeat(12);
    let mut compose = "services:\n".to_owned();
    for index in 0..80 {
        let volumes = format!("volumes: ['/root/.ssh/{long}{index}:/key']");
        compose += &format!("  {long}{index}: {{image: example/claude-code, {volumes}}}\n");
        compose += &format!("  web{index}: {{image: nginx, privileged: true, {volumes}}}\n");
    }
    Project::new(&[(&format!("{long}a/{long}b/compose.yaml"), &compose)])
}

#[test]
fn a_crowded_project_fits_any_width_and_says_how_to_see_the_rest() {
    let project = crowd();
    for columns in [40, 80, 132] {
        for command in ["scan", "inventory"] {
            let report = at_width(&project, columns, &[command]);
            assert!(report.lines().count() <= 120 && report.contains("--verbose"), "{report}");
            assert!(report.lines().all(|line| line.chars().count() <= columns), "{report}");
        }
    }
    assert_eq!(at_width(&project, 80, &["inventory", "-v"]).matches("privileged").count(), 80);
}

#[test]
fn the_last_screen_holds_the_outcome_and_the_verdict() {
    let report = at_width(&crowd(), 100, &["scan"]);
    let lines: Vec<&str> = report.lines().collect();
    assert_in_order(
        &lines[lines.len() - 25..].join("\n"),
        &["Failed:", "How far each agent gets", "host-user", "by default", "change", "more agents"],
    );
}

#[test]
fn an_overlay_is_not_shown_as_the_default() {
    let engine = "services:\n  sandbox: {volumes: ['/var/run/docker.sock:/s']}\n";
    let project = Project::new(&[
        ("compose.yaml", "services:\n  sandbox: {image: example/box}\n"),
        ("compose.engine.yaml", engine),
    ]);
    for format in ["human", "markdown", "html"] {
        assert_in_order(
            &project.run(&["scan", "--format", format]).stdout,
            &["How far each agent gets", "only with compose.engine.yaml (by default: network)"],
        );
    }
}

#[test]
fn a_project_without_an_agent_says_so() {
    let services = Project::new(&[("compose.yaml", "services:\n  db: {image: postgres}\n")]);
    for format in ["human", "markdown", "html"] {
        let says_so = |project: &Project| {
            project.run(&["scan", "--format", format]).stdout.contains("No agent found")
        };
        assert!(says_so(&services) && !says_so(&project()), "{format}");
    }
}

#[test]
fn rule_and_role_pick_findings_but_leave_the_exit_code() {
    let project = project();
    let rules = |options: &[&str]| {
        let findings = project.scan(options).0;
        findings.iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(rules(&["--rule", "privileged", "--rule", "docker-socket"]).len(), 2);
    assert_eq!(rules(&["--role", "service", "--min-severity", "high"]), ["privileged"]);

    let run = project.run(&["scan", "--role", "runner"]);
    assert_eq!(run.code, 1);
    assert_in_order(&run.stdout, &["4 filtered out", "`--role runner` hides 2 of them"]);

    let picked = project.run(&["scan", "--rule", "privileged"]).stdout;
    assert_in_order(&picked, &["━━ db", "│ privileged: true"]);
    assert_eq!(project.run(&["scan", "--rule", "priviliged"]).code, 2);
}

#[test]
fn a_trail_names_its_variable_and_a_condition_is_one_clause() {
    let source = "
import docker, os

def start_sandbox(first, second):
    keys = os.path.join('/root', '.ssh')
    volumes = []
    if first:
        if second:
            volumes.append(f'{keys}:/keys')
    docker.from_env().containers.run('example/claude-code', volumes=volumes)
";
    let project = Project::new(&[("start.py", source)]);
    let report = at_width(&project, 140, &["scan"]);
    assert_in_order(&report, &["`first`", "among", "line 4: it comes through `keys`"]);
    assert!(!report.contains("`second`") && !report.contains("from here"), "{report}");
    assert!(at_width(&project, 140, &["scan", "--verbose"]).contains("`second`"));
}

#[test]
fn breaking_a_long_word_starts_no_line_with_a_runner_s_command() {
    let mounts: Vec<String> = (0..40)
        .map(|length| {
            format!(
                "{{type: bind, target: /{length}, source: '/etc/{}::error::'}}",
                "a".repeat(length)
            )
        })
        .collect();
    let compose = format!("services:\n  sandbox: {{image: a, volumes: [{}]}}\n", mounts.join(", "));
    let report = at_width(&Project::new(&[("compose.yaml", &compose)]), 40, &["scan", "-v"]);
    assert!(report.contains(r":\:error"), "{report}");
    assert!(report.lines().all(|line| !line.trim_start().starts_with("::e")), "{report}");
}
