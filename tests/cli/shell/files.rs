//! Which files are scripts, and how one reads another.

use super::host_paths;
use crate::support::check;

#[test]
fn scripts_are_known_by_name_or_by_their_first_line() {
    check(&[
        ("a.bash", "docker run --privileged a #> privileged"),
        ("home/.zshrc", "docker run --privileged a #> privileged"),
        ("bin/box", "#!/usr/bin/env -S bash -e\ndocker run --privileged a #> privileged"),
        ("bin/box-1.2", "#!/bin/sh\ndocker run --privileged a #> privileged"),
        (
            "start.sh.j2",
            "{% if debug %}\ndocker run --privileged {{ image }} #> privileged\n{% endif %}",
        ),
        ("bin/tool", "#!/usr/bin/perl\ndocker run --privileged a #> privileged"),
        ("NOTES", "docker run --privileged a"),
        ("README.md", "```sh\ndocker run --privileged a\n```"),
    ]);
}

#[test]
fn a_sourced_file_supplies_variables_and_functions() {
    let findings = check(&[
        (
            "bin/box.sh",
            r#"
. "$(dirname "$0")/../lib/common.sh"
[ -f settings.env ] && source settings.env
start --pid=host #> host-namespace
"#,
        ),
        (
            "lib/common.sh",
            r#"
[ -n "$COMMON_LOADED" ] && return
COMMON_LOADED=1
source "${BASH_SOURCE%/*}/common.sh"
start() { docker run $MOUNTS "$@" a; }
"#,
        ),
        ("settings.env", "MOUNTS='-v /etc:/e' #> host-path"),
    ]);
    assert_eq!(findings.one("host-path")["workload_id"], "lib/common.sh#start/a");
}

#[test]
fn libraries_are_sourced_by_a_loop_or_a_pattern() {
    check(&[
        (
            "main.sh",
            r#"
ROOT="$(dirname "$0")"
for name in flags; do source "$ROOT/lib/$name.sh"; done
for file in "$ROOT"/conf.d/*.sh; do . "$file"; done
docker run $FLAGS $MORE a
"#,
        ),
        ("lib/flags.sh", "FLAGS=--privileged #> privileged"),
        ("conf.d/10-pid.sh", "MORE=--pid=host #> host-namespace"),
    ]);
}

#[test]
fn a_library_that_two_scripts_share_is_reported_once() {
    let findings = check(&[
        ("a.sh", "source ./lib.sh\nstart"),
        ("b.sh", "source ./lib.sh\nstart"),
        ("lib.sh", "start() { docker run --privileged a; } #> privileged"),
    ]);
    findings.one("privileged");
}

#[test]
fn a_script_that_another_runs_is_read_on_its_own() {
    check(&[
        ("dev.sh", "./box.sh --privileged #> privileged"),
        ("box.sh", r#"docker run "$@" example/box #> unresolved"#),
    ]);
}

#[test]
fn a_file_outside_the_repository_is_not_read() {
    check(&[(
        "run.sh",
        "source ~/.boxrc\nsource ../../outside.sh\ndocker run $BOX_FLAGS a #> unresolved",
    )]);
}

#[test]
fn the_scanners_own_environment_plays_no_part() {
    assert_eq!(
        host_paths(&[("run.sh", r#"docker run -v "$PATH:/p" -v "$HOME:/h" a"#)]),
        ["$PATH", "~"]
    );
}
