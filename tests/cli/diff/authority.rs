//! What counts as more, the same or less, and which container is which.

use proptest::prelude::*;

use super::{assert_passes, assert_widens, between};
use crate::support::seeded;

fn sandbox(settings: &str) -> String {
    format!("services: {{sandbox: {{image: a, {settings}}}}}\nnetworks: {{inner: {{internal: true}}}}")
}

#[track_caller]
fn changed(old: &str, new: &str) -> Vec<String> {
    between(&[("compose.yaml", &sandbox(old))], &[("compose.yaml", &sandbox(new))])
}

#[test]
fn each_widening_fails_and_its_reverse_passes() {
    for (less, more, message) in [
        ("", "volumes: ['/run/docker.sock:/s:ro']", "gains the engine's socket"),
        ("volumes: ['./a:/a:ro']", "volumes: ['./a:/a']", "write access to `a`, where it had read access"),
        ("volumes: ['./a/b:/a']", "volumes: ['.:/a']", "write access to `.`"),
        ("volumes: ['/run/docker.sock:/s']", "volumes: ['/:/host']", "write access to `/`"),
        ("cap_add: [SYS_ADMIN], devices: [/dev/kvm]", "privileged: true", "privileged mode"),
        ("cap_add: [SYS_NICE]", "cap_add: [ALL]", "`ALL`"),
        ("cap_drop: [ALL]", "cap_drop: [ALL], cap_add: [CHOWN]", "`CHOWN`"),
        ("cap_drop: [ALL], cap_add: [CHOWN]", "", "loses the dropping"),
        ("", "ipc: host", "ipc namespace"),
        ("", "security_opt: ['seccomp=unconfined']", "seccomp"),
        ("", "environment: [GITHUB_TOKEN]", "credential `GITHUB_TOKEN`"),
        ("", "environment: {DOCKER_HOST: 'tcp://builds.example.com:2375'}", "engine on `builds.example.com`"),
        ("networks: [inner]", "", "loses egress limited"),
        ("network_mode: none", "networks: [inner]", "loses isolation"),
        ("user: '1000'", "", "loses a user other than root"),
        ("read_only: true", "read_only: false", "read-only root"),
        ("mem_limit: 1g", "", "memory limit"),
        ("runtime: runsc", "", "kernel of its own"),
        ("ports: ['127.0.0.1:80:80']", "ports: ['80:80']", "published port"),
        ("privileged: true, profiles: [debug]", "privileged: true", "now always has"),
        ("", "volumes_from: ['container:elsewhere']", "cannot be known"),
    ] {
        assert_widens(&changed(less, more), message);
        assert_passes(&changed(more, less));
    }
}

#[test]
fn a_neighbouring_path_is_not_covered() {
    for (old, new) in [("./work", "./workshop"), ("..", "../.."), ("${A}", "${B}"), ("${A}", "${A}/..")] {
        assert_widens(&changed(&format!("volumes: ['{old}:/a']"), &format!("volumes: ['{new}:/a']")), "write access");
    }
}

#[test]
fn respelling_passes() {
    for (old, new) in [
        ("volumes: ['/var/run/docker.sock:/s']", "volumes: [{type: bind, source: /run/docker.sock, target: /t}]"),
        ("volumes: ['${HOME}/a:/a', '$JOB:/j']", "volumes: ['${JOB}:/j', '~/b/../a:/a']"),
        ("cap_add: [cap_net_admin]", "cap_add: [NET_ADMIN, CHOWN]"),
        ("ports: ['8080:80']", "ports: [{target: 80, published: 8080}]"),
        ("", "volumes: ['/etc/localtime:/etc/localtime:ro'], environment: {MODE: fast}"),
    ] {
        assert_passes(&changed(old, new));
    }
}

#[test]
fn containers_are_followed_across_renames_and_input_kinds() {
    let service = |name: &str| format!("services: {{{name}: {{image: a, privileged: true, volumes: ['./data:/d']}}}}");
    let old = [("app/compose.yaml", &*service("web"))];
    assert_passes(&between(&old, &[("app/docker-compose.yml", &service("web"))]));
    assert_passes(&between(&old, &[("deploy/site/compose.yaml", &service("web"))]));
    assert_passes(&between(&old, &[("app/compose.yaml", &service("front"))]));
    assert_passes(&between(&old, &[("run.sh", "docker run --name web --privileged a")]));
    assert_widens(&between(&old, &[("compose.yaml", &service("web"))]), "write access to `data`");
    assert_widens(&between(&old, &[old[0], ("copy/compose.yaml", &service("web"))]), "is new and holds privileged");
}

#[test]
fn a_grant_cannot_pass_from_one_container_to_another() {
    let old = "services: {web: {image: a, privileged: true}, db: {image: a}}";
    let new = "services: {web: {image: a}, db: {image: a, privileged: true}, cache: {image: b}}";
    assert_eq!(between(&[("compose.yaml", old)], &[("compose.yaml", new)]), ["`db` gains privileged mode."]);
}

#[test]
fn variants_are_compared_with_the_default_reading() {
    let (plain, granted) = (sandbox(""), sandbox("pid: host"));
    let in_variant = [("compose.yaml", &*plain), ("compose.dev.yaml", "services: {sandbox: {pid: host}}")];
    assert_widens(&between(&[("compose.yaml", &plain)], &in_variant), "pid namespace");
    assert_widens(&between(&in_variant, &[("compose.yaml", &granted)]), "pid namespace");
    assert_passes(&between(&[("compose.yaml", &granted)], &in_variant));
}

#[test]
fn what_can_no_longer_be_read_widens() {
    let (whole, broken) = ([("compose.yaml", &*sandbox(""))], [("compose.yaml", "services: [\n")]);
    assert_widens(&between(&whole, &broken), "cannot be read");
    assert_passes(&between(&broken, &broken));
    assert_widens(&between(&broken, &[("compose.yaml", "services: [\n# more\n")]), "cannot be read");
    assert_widens(&between(&whole, &[("compose.yaml", "include: [absent.yaml]")]), "cannot be followed");
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn reordering_namesakes_passes(
        flags in Just(vec!["--privileged", "--pid host", "-v /etc:/etc", "--read-only", "--cap-drop ALL"]).prop_shuffle(),
    ) {
        let script = |flags: &[&str]| flags.iter().map(|flag| format!("docker run {flag} alpine\n")).collect::<String>();
        let mut sorted = flags.clone();
        sorted.sort_unstable();
        assert_passes(&between(&[("run.sh", &script(&sorted))], &[("run.sh", &script(&flags))]));
    }
}
