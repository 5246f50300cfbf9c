//! Git refs as sides.

use super::{assert_passes, assert_widens, widenings};
use crate::policy::{PRIVILEGED, assert_refused, commit, committed};
use crate::support::{Project, run_in};

const PLAIN: &str = "services:\n  web:\n    image: a\n";

#[track_caller]
fn diff(project: &Project, sides: &[&str]) -> Vec<String> {
    widenings(&project.run(&[&["diff", "--format", "json"], sides].concat()))
}

#[test]
fn refs_and_the_work_tree_are_compared_without_a_checkout() {
    let file = "my apps/é/compose.yaml";
    let project = committed(&[(file, PLAIN)]);
    project.write(file, PRIVILEGED);
    assert_widens(&diff(&project, &["HEAD"]), "privileged");
    commit(&project);
    project.write(file, "unfinished: [");
    assert_widens(&diff(&project, &["HEAD~1", "HEAD"]), "privileged");
    assert_passes(&diff(&project, &["HEAD", "HEAD~1"]));
    assert_eq!(run_in(&project.path().join("my apps"), &["diff", "HEAD~1", "HEAD"], b"").code, 1);
    assert_eq!(project.read(file), "unfinished: [");
}

#[test]
fn three_dots_compare_with_the_merge_base() {
    let project = committed(&[("compose.yaml", PRIVILEGED)]);
    project.git(&["branch", "topic"]);
    project.write("compose.yaml", PLAIN);
    commit(&project);
    assert_widens(&diff(&project, &["main", "topic"]), "privileged");
    assert_passes(&diff(&project, &["main...topic"]));
}

#[test]
fn local_ignored_files_are_no_change_but_a_new_rule_is() {
    let project = committed(&[
        ("compose.yaml", "services: {web: {env_file: .env}}"),
        (".gitignore", ".env\n"),
    ]);
    project.write(".env", "DB_PASSWORD=k7Qw93zPxT41mv");
    assert_passes(&diff(&project, &["main"]));
    project.write(".gitignore", ".env\nlocal\n");
    project.write("local/compose.yaml", PRIVILEGED);
    assert_widens(&diff(&project, &["main"]), "hidden from the scan");
}

#[cfg(unix)]
#[test]
fn links_in_a_commit_are_read_as_on_disk() {
    let compose = "include: [linked/part.yaml]\nservices: {web: {volumes: ['./out:/out']}}";
    let project =
        committed(&[("compose.yaml", compose), ("real/part.yaml", "services: {db: {pid: host}}")]);
    let link =
        |target, name| std::os::unix::fs::symlink(target, project.path().join(name)).unwrap();
    link("real", "linked");
    link("loop", "loop");
    commit(&project);
    assert_passes(&diff(&project, &["HEAD"]));
    link("../elsewhere", "out");
    commit(&project);
    assert_widens(&diff(&project, &["HEAD~1", "HEAD"]), "write access to `../elsewhere`");
}

#[test]
fn a_submodule_is_read_at_its_recorded_commit() {
    let (project, part) =
        (committed(&[("README", "")]), committed(&[("compose.yaml", PRIVILEGED)]));
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        part.path().to_str().unwrap(),
        "part",
    ]);
    commit(&project);
    assert_passes(&diff(&project, &["HEAD"]));
    assert_widens(&diff(&project, &["HEAD~1", "HEAD"]), "is new and holds privileged");
}

#[test]
fn a_shallow_clone_says_how_to_fetch_the_base() {
    let project = committed(&[("compose.yaml", PLAIN)]);
    project.write("compose.yaml", PRIVILEGED);
    commit(&project);
    project.git(&["clone", "-q", "--no-local", "--depth", "1", ".", "shallow"]);
    for arguments in [&["diff", "HEAD~1"][..], &["scan", "--policy-from", "HEAD~1"]] {
        let run = run_in(&project.path().join("shallow"), arguments, b"");
        assert_refused(&run, "shallow clone");
        assert_refused(&run, "fetch-depth: 0");
    }
}

#[test]
fn a_side_must_be_one_thing() {
    let project = committed(&[("main/compose.yaml", PLAIN)]);
    assert_refused(&project.run(&["diff", "absent"]), "neither a folder nor a git ref");
    assert_refused(&project.run(&["diff", "--", "--git-dir"]), "cannot start with `-`");
    assert_refused(&project.run(&["diff", "main"]), "both a folder and a git ref");
    assert_passes(&diff(&project, &["main~0"]));
    assert_refused(&Project::new(&[]).run(&["diff", "main"]), "not a git repository");
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_whose_name_is_not_text_is_a_change_only_when_it_is_new() {
    use std::os::unix::ffi::OsStrExt;
    let project = committed(&[("README", "")]);
    let folder = project.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("compose.yaml"), PLAIN).unwrap();
    commit(&project);
    assert_passes(&diff(&project, &["HEAD"]));
    assert_widens(&diff(&project, &["HEAD~1", "HEAD"]), "cannot be read");
}
