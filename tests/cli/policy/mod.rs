//! cagelint.toml, exceptions, baselines, `--policy-from` and `init`.

mod adoption;
mod allowlist;
mod base;
mod config;
mod exceptions;
mod repositories;

use crate::support::{Project, Run};

pub const PRIVILEGED: &str = "services:\n  web:\n    image: a\n    privileged: true\n";

/// A repository whose `main` holds the files.
pub fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.git(&["init", "-q", "-b", "main"]);
    commit(&project);
    project
}

pub fn commit(project: &Project) {
    project.git(&["add", "-A"]);
    project.git(&["commit", "-q", "-m", "change"]);
}

#[track_caller]
pub fn assert_refused(run: &Run, message: &str) {
    assert!(
        run.code == 2 && run.stderr.contains(message),
        "exit {}, and no `{message}` in: {}",
        run.code,
        run.stderr
    );
}
