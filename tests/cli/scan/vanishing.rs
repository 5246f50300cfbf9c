//! A file never drops out of a scan in silence.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::policy::{PRIVILEGED, commit, committed};
use crate::support::Project;

#[test]
fn an_ignore_file_that_is_a_pipe_is_not_opened() {
    for pipe in [".gitignore", "a/.gitignore"] {
        let project = committed(&[("a/compose.yaml", PRIVILEGED)]);
        assert!(Command::new("mkfifo").arg(project.path().join(pipe)).status().unwrap().success());

        let findings = project.scan(&[]);
        findings.one("privileged");
        assert_eq!(findings.one("unresolved")["path"], pipe);

        for arguments in [["scan", "a", "--verbose"], ["diff", "main", "--fail-on=never"]] {
            let run = project.run(&arguments);
            assert!((run.stdout + &run.stderr).contains("not obeyed"), "{pipe}: {arguments:?}");
        }
    }
}

#[test]
fn an_ignore_file_is_obeyed_only_inside_the_repository() {
    let outside = Project::new(&[("rules", "*.yaml")]);
    let project = Project::new(&[("a/compose.yaml", PRIVILEGED), ("b/compose.yaml", PRIVILEGED)]);
    project.write("rules", "*.yaml");
    symlink(outside.path().join("rules"), project.path().join("a/.gitignore")).unwrap();
    symlink("../rules", project.path().join("b/.gitignore")).unwrap();

    let findings = project.scan(&[]);
    assert_eq!(findings.one("privileged")["path"], "a/compose.yaml");
    assert_eq!(findings.one("unresolved")["path"], "a/.gitignore");
}

#[test]
fn tracked_files_that_git_cannot_list_are_pointed_out() {
    let project = committed(&[("compose.yaml", PRIVILEGED)]);
    let without_git = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cagelint"));
        let output = command.arg("scan").current_dir(project.path()).env("PATH", "").output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert_eq!(without_git(), "", "nothing is ignored");

    project.write(".gitignore", "*.yaml");
    assert_eq!(project.run(&["scan"]).code, 1);
    assert!(without_git().contains("not on the PATH"));

    project.write(".git/HEAD", "damaged");
    assert!(project.run(&["scan"]).stderr.contains("files that git tracks"));
}

#[test]
fn a_huge_script_with_no_extension_is_unreadable_and_huge_data_is_not() {
    let project = committed(&[("README", "")]);
    let filler = "# filler\n".repeat(2_000_000);
    project.write("start", format!("#!/bin/sh\n{filler}"));
    project.write("data", filler);
    let finding = project.scan(&[]).one("unreadable-input").clone();
    assert!(finding["path"] == "start" && finding["message"].to_string().contains("16 MiB"));

    commit(&project);
    assert!(project.run(&["diff", "main~1", "main"]).stdout.contains("16 MiB"));
}

#[test]
fn a_file_that_is_not_text_is_named_with_the_cause() {
    let unmarked = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (path, rule) in [
        ("compose.yaml", "unreadable-input"),
        ("Dockerfile", "unreadable-input"),
        ("run.sh", "unresolved"),
        ("start.py", "unresolved"),
        ("pod.yaml", "unresolved"),
    ] {
        let project = Project::new(&[]);
        project.write(path, unmarked(PRIVILEGED));
        assert!(project.scan(&[]).one(rule)["message"].to_string().contains("UTF-8"), "{path}");
    }

    let installer = Project::new(&[("run.sh", "#!/bin/sh\ndocker run --privileged a\nexit\n\0\0")]);
    installer.scan(&[]).one("privileged");
}

#[test]
fn a_report_does_not_replace_a_file_that_the_scan_read() {
    let files = [
        ("compose.yaml", PRIVILEGED),
        (".env", "A=1"),
        (".devcontainer.json", r#"{"image": "a"}"#),
        ("cagelint.toml", "baseline = 'known.json'"),
        ("known.json", r#"{"schema_version": 1, "baseline": []}"#),
    ];
    let project = committed(&files);
    for (path, text) in files {
        let run = project.run(&["scan", "--output", path]);
        assert!(run.code == 2 && run.stderr.contains("the scan reads that file"), "{path}");
        assert_eq!(project.read(path), text);
    }
    assert_eq!(project.run(&["inventory", "--format", "json=./compose.yaml"]).code, 2);
    assert_eq!(project.run(&["diff", "main", "-o", "compose.yaml"]).code, 2);

    for format in ["json=report.json", "gitlab=quality.json", "markdown=report.md", "human=report"]
    {
        let codes = [(); 2].map(|()| project.run(&["scan", "--format", format]).code);
        assert_eq!(codes, [1, 1], "an earlier report may be replaced: {format}");
    }
}
