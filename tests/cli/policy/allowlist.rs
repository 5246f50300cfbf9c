//! The mount allowlist, which fails closed.

use crate::support::{Findings, Project, check};

fn entry(id: &str, place: &str, access: &str) -> String {
    format!("[[mount]]\nid = '{id}'\n{place}\naccess = '{access}'\npurpose = 'needed for {id}'\n")
}

#[track_caller]
fn check_mounts(entries: &[String], volumes: &str) -> Findings {
    let compose = format!(
        "services:\n  sandbox:\n    image: a\n    volumes:{}",
        volumes.replace('\n', "\n      - ")
    );
    check(&[("cagelint.toml", &entries.concat()), ("compose.yaml", &compose)])
}

#[test]
fn paths_match_by_component_after_normalising() {
    check_mounts(
        &[
            entry("data", "host = '/srv/./data/'", "read_write"),
            entry("next", "host = '..'", "read"),
        ],
        "
/srv/data:/a
/srv/other/../data/cache:/b
/srv/database:/c #> host-path
/srv/data/..:/d #> host-path
../sibling:/e:ro
../../further:/f:ro #> host-path",
    );
}

#[test]
fn the_deepest_entry_decides() {
    let findings = check_mounts(
        &[entry("all", "host = '.'", "read_write"), entry("keys", "host = 'keys'", "read")],
        "
./src:/a
./keys/public:/b:ro
./keys:/c #> host-path
/srv:/d:ro #> host-path:medium",
    );
    let message = findings.one("host-path:high")["message"].as_str().unwrap();
    assert!(
        message.contains("`cagelint.toml#keys` covers the path, but it allows only reading"),
        "{message}"
    );
}

#[test]
fn equal_entries_that_disagree_allow_nothing() {
    let entries =
        [entry("a", "host = 'work'", "read_write"), entry("b", "host = './work/'", "read")];
    check_mounts(&entries, "\n./work:/work:ro #> host-path");
}

#[test]
fn an_entry_is_only_for_the_containers_that_it_names() {
    let entries = [
        entry("a", "host = 'a'\nworkload = 'other'", "read"),
        entry("b", "host = 'b'\npath = 'ci/*'", "read"),
    ];
    check_mounts(&entries, "\n./a:/a:ro #> host-path\n./b:/b:ro #> host-path");
}

#[test]
fn only_a_container_entry_allows_a_run_time_source() {
    check_mounts(
        &[
            entry("job", "container = '/job'", "read_write"),
            entry("jobs", "host = 'jobs'", "read_write"),
        ],
        "
${JOB}:/job
${OTHER}:/jobs #> host-path
./jobs/${ID}:/x #> host-path
/srv:/job/known #> host-path
${BASE}/.ssh:/job/keys #> host-path:critical",
    );
}

#[test]
fn nothing_that_holds_an_engine_socket_is_allowed() {
    check_mounts(
        &[entry("root", "host = '/'", "read_write")],
        "
/srv:/a
/:/host #> host-path:critical
/var:/b #> host-path
/run/podman/podman.sock:/c #> docker-socket",
    );
    check_mounts(
        &[entry("home", "host = '~'", "read"), entry("homes", "host = '/home'", "read")],
        "
~/src:/a:ro
~/.docker/config.json:/b:ro
~:/c:ro #> host-path
~/.docker:/d:ro #> host-path
/home:/e:ro #> host-path",
    );
}

#[cfg(unix)]
#[test]
fn a_link_is_judged_by_its_target() {
    let compose = "services: {sandbox: {image: a, volumes: ['./work/out:/out', './work/out/../keep:/k']}} #> host-path";
    let config = entry("work", "host = 'work'", "read_write");
    let project =
        Project::new(&[("cagelint.toml", &config), ("compose.yaml", compose), ("work/keep", "")]);
    std::os::unix::fs::symlink("../../elsewhere", project.path().join("work/out")).unwrap();
    // Docker takes `..` out of a source before it follows any link.
    assert_eq!(project.check(&[]).one("host-path")["subject"], "work/out");
}

#[test]
fn the_ledger_records_an_entry_that_objects() {
    let compose = "services: {sandbox: {image: a, volumes: ['./docs:/docs']}}";
    let project = Project::new(&[
        ("cagelint.toml", &entry("docs", "host = 'docs'", "read")),
        ("compose.yaml", compose),
    ]);
    let mount = &project.inventory(&[])[0]["mounts"][0];
    assert_eq!(
        [&mount["policy_ref"], &mount["purpose"]],
        ["cagelint.toml#docs", "needed for docs"]
    );
    assert_eq!([&mount["allowlist_match"], &mount["read_only_required"]], [false, true]);
}
