//! Where reports go, what they show, colours and pipes.

use std::process::{Command, Stdio};

use super::{SCAN_FORMATS, assert_in_order, project};
use crate::support::Project;

fn scan_command(project: &Project) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cagelint"));
    command
        .arg("scan")
        .current_dir(project.path())
        .env_remove("NO_COLOR")
        .env_remove("CLICOLOR_FORCE");
    command
}

#[test]
fn each_format_gives_the_same_exit_code_and_bytes_in_a_file() {
    let project = project();
    for format in SCAN_FORMATS {
        let printed = project.run(&["scan", "--format", format]);
        let written = project.run(&["scan", "--format", format, "--output", "report.out"]);
        assert_eq!((printed.code, written.code, written.stdout.as_str()), (1, 1, ""), "{format}");
        assert_eq!(written.stderr, "cagelint: failed: 2 findings are high or worse.\n");
        assert_eq!(project.read("report.out"), printed.stdout, "{format}");
    }
}

#[test]
fn one_run_writes_several_reports() {
    let project = project();
    let run = project.run(&[
        "scan",
        "--format",
        "sarif=a=b.out",
        "--format",
        "human",
        "--format",
        "gitlab=c d.out",
    ]);
    assert_eq!(run.stdout, project.run(&["scan"]).stdout);
    assert!(
        project.read("a=b.out").contains("\"2.1.0\"")
            && project.read("c d.out").contains("check_name")
    );
}

#[test]
fn outputs_that_cannot_work_are_refused() {
    let refusals: [(&[&str], &str); 5] = [
        (&["--format", "json", "--format", "sarif"], "two reports would go to standard output"),
        (
            &["--format", "json=a", "--format", "sarif", "--output", "a"],
            "two reports would go to `a`",
        ),
        (&["--format", "json=a", "--output", "b"], "already names its file"),
        (&["--format", "sariff=a"], "a similar value exists: 'sarif'"),
        (&["--output", "missing/a"], "cannot write `missing/a`"),
    ];
    for (options, message) in refusals {
        let run = project().run(&[&["scan"], options].concat());
        assert!(
            run.code == 2 && run.stdout.is_empty() && run.stderr.contains(message),
            "{options:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_hidden_finding_that_fails_the_scan_is_owned_up_to() {
    for format in SCAN_FORMATS {
        let run = project().run(&["scan", "--min-severity", "critical", "--format", format]);
        assert_eq!(run.code, 1);
        assert!(!run.stdout.contains("It runs in privileged mode"), "{format}");
        assert!(run.stdout.contains("docker-socket"), "{format}");
        assert_in_order(
            &(run.stdout + &run.stderr),
            &["--min-severity critical", " hides 1 of them"],
        );
    }
}

#[test]
fn colours_are_only_for_those_who_want_them() {
    let project = project();
    let is_coloured = |variables: &[&str]| {
        let output =
            scan_command(&project).envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        output.stdout.contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_leaves_the_exit_code_alone() {
    let project = project();
    for format in SCAN_FORMATS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = scan_command(&project)
            .args(["--format", format])
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.as_slice()),
            (Some(1), &[][..]),
            "{format}"
        );
    }
}
