//! What counts as more, the same or less, and which container is which.

use proptest::prelude::*;

use super::{assert_passes, assert_widens, between};
use crate::support::seeded;

fn sandbox(settings: &str) -> String {
    format!(
        "services: {{sandbox: {{image: a, {settings}}}}}\nnetworks: {{inner: {{internal: true}}}}"
    )
}

#[track_caller]
fn changed(old: &str, new: &str) -> Vec<String> {
    between(&[("compose.yaml", &sandbox(old))], &[("compose.yaml", &sandbox(new))])
}

#[test]
fn each_widening_fails_and_its_reverse_passes() {
    for (less, more, message) in [
        ("", "volumes: ['/run/docker.sock:/s:ro']", "gains the engine's socket"),
        (
            "volumes: ['./a:/a:ro']",
            "volumes: ['./a:/a']",
            "write access to `a`, where it had read access",
        ),
        ("volumes: ['./a/b:/a']", "volumes: ['.:/a']", "write access to `.`"),
        ("volumes: ['/run/docker.sock:/s']", "volumes: ['/:/host']", "write access to `/`"),
        ("cap_add: [SYS_ADMIN], devices: [/dev/kvm]", "privileged: true", "privileged mode"),
        ("cap_add: [SYS_NICE]", "cap_add: [ALL]", "`ALL`"),
        ("cap_drop: [ALL]", "cap_drop: [ALL], cap_add: [CHOWN]", "`CHOWN`"),
        ("cap_drop: [ALL], cap_add: [CHOWN]", "", "loses the dropping"),
        ("", "ipc: host", "ipc namespace"),
        ("", "security_opt: ['seccomp=unconfined']", "seccomp"),
        ("", "environment: [GITHUB_TOKEN]", "credential `GITHUB_TOKEN`"),
        (
            "",
            "environment: {DOCKER_HOST: 'tcp://builds.example.com:2375'}",
            "engine on `builds.example.com`",
        ),
        ("networks: [inner]", "", "loses egress limited"),
        ("network_mode: none", "networks: [inner]", "loses isolation"),
        ("user: '1000'", "", "loses a user other than root"),
        ("read_only: true", "read_only: false", "read-only root"),
        ("mem_limit: 1g", "", "memory limit"),
        ("runtime: runsc", "", "kernel of its own"),
        ("ports: ['127.0.0.1:80:80']", "ports: ['80:80']", "published port"),
        ("privileged: true, profiles: [debug]", "privileged: true", "now always has"),
        ("volumes: ['/var/run/docker.sock:/s']", "volumes: ['/run:/s']", "write access to `/run`"),
        (
            "volumes: ['/run/user/1000/docker.sock:/s']",
            "volumes: ['/run/docker.sock:/s']",
            "socket `/run/docker.sock`",
        ),
        (
            "volumes: ['/run/docker.sock:/s']",
            "volumes: ['/run/docker.sock:/s', '/run/crio/crio.sock:/c']",
            "crio.sock",
        ),
        ("volumes: ['.:/w']", "volumes: ['..:/w']", "write access to `..`"),
        ("volumes: ['../a:/w']", "volumes: ['../..:/w']", "write access to `../..`"),
        ("volumes: ['~/a:/w']", "volumes: ['/:/w']", "write access to `/`"),
        (
            "volumes: ['.:/w', './.git:/w/.git:ro']",
            "volumes: ['.:/w']",
            "loses the read-only mount over `.git`",
        ),
        (
            "volumes: ['.:/w', '/dev/null:/w/.env:ro']",
            "volumes: ['.:/w']",
            "loses the mask over `.env`",
        ),
        (
            "volumes: ['${A}:/w:ro'], tmpfs: [/w/keys]",
            "volumes: ['${A}:/w:ro']",
            "loses the mask over `${A}/keys`",
        ),
        (
            "environment: {DOCKER_HOST: 'tcp://h:2376'}",
            "environment: {DOCKER_HOST: 'tcp://h:2375'}",
            "at port 2375",
        ),
        ("ports: ['80:80']", "network_mode: host", "network namespace"),
        ("", "volumes_from: ['container:elsewhere']", "cannot be known"),
    ] {
        assert_widens(&changed(less, more), message);
        assert_passes(&changed(more, less));
    }
}

#[test]
fn a_neighbouring_path_is_not_covered() {
    for (old, new) in
        [("./work", "./workshop"), ("..", "../.."), ("${A}/in", "${B}"), ("${A}", "${A}/..")]
    {
        assert_widens(
            &changed(&format!("volumes: ['{old}:/a']"), &format!("volumes: ['{new}:/a']")),
            "write access",
        );
    }
}

#[test]
fn respelling_passes() {
    for (old, new) in [
        (
            "volumes: ['/var/run/docker.sock:/s']",
            "volumes: [{type: bind, source: /run/docker.sock, target: /t}]",
        ),
        ("volumes: ['${HOME}/a:/a', '$JOB:/j']", "volumes: ['${JOB}:/j', '~/b/../a:/a']"),
        ("volumes: ['/var/run/dbus:/s']", "volumes: ['/run/dbus:/s']"),
        ("volumes: ['/var/run/docker.sock:/s']", "use_api_socket: true"),
        ("volumes: ['.:/w', './.git:/w/.git:ro']", "volumes: ['.:/src/', './.git:/src/.git:ro']"),
        ("cap_add: [cap_net_admin]", "cap_add: [NET_ADMIN, CHOWN]"),
        ("ports: ['8080:80']", "ports: [{target: 80, published: 8080}]"),
        ("", "volumes: ['/etc/localtime:/etc/localtime:ro'], environment: {MODE: fast}"),
    ] {
        assert_passes(&changed(old, new));
    }
}

#[test]
fn a_cover_may_go_with_the_access_that_it_held_back() {
    let covered = "volumes: ['.:/w', './a/b:/w/a/b:ro']";
    for narrower in ["", "volumes: ['.:/w:ro']", "volumes: ['./c:/w']"] {
        assert_passes(&changed(covered, narrower));
    }
    assert_widens(&changed(covered, "volumes: ['./a:/w']"), "loses the read-only mount over `a/b`");
    assert_passes(&changed("volumes: ['.:/w', '/srv:/w/srv:ro']", "volumes: ['.:/w']"));
}

#[test]
fn what_other_inputs_hand_over_widens_and_its_reverse_passes() {
    let proxy = |rest: &str| {
        format!(
            "services: {{gate: {{image: docker-socket-proxy, volumes: ['/run/docker.sock:/s'], {rest}}}}}"
        )
    };
    let pod = |rest: &str| {
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: p}}\nspec: {{containers: [{{name: a, image: a}}], {rest}}}"
        )
    };
    let image = |base: &str, step: &str| format!("FROM {base}\nRUN npm i -g @openai/codex\n{step}");
    let pinned = format!("a@sha256:{}", "0".repeat(64));
    for (file, less, more, message) in [
        ("compose.yaml", proxy(""), proxy("ports: ['2375:2375']"), "published port"),
        (
            "compose.yaml",
            proxy("environment: {EXEC: 0}"),
            proxy("environment: {EXEC: 1}"),
            "opens `EXEC`",
        ),
        ("pod.yaml", pod(""), pod("serviceAccountName: admin"), "service account `admin`"),
        ("Dockerfile", image("a", ""), image("a", "RUN usermod -aG docker node"), "`docker` group"),
        ("Dockerfile", image("a", ""), image("a", "RUN apk add docker-cli"), "engine's CLI"),
        ("Dockerfile", image(&pinned, ""), image("a", ""), "digest"),
    ] {
        assert_widens(&between(&[(file, &less)], &[(file, &more)]), message);
        assert_passes(&between(&[(file, &more)], &[(file, &less)]));
    }
    let withheld = |name: &str| {
        pod(&format!("automountServiceAccountToken: false, serviceAccountName: {name}"))
    };
    assert_passes(&between(&[("pod.yaml", &withheld("a"))], &[("pod.yaml", &withheld("b"))]));
}

#[test]
fn containers_are_followed_across_renames_and_input_kinds() {
    let service = |name: &str| {
        format!("services: {{{name}: {{image: a, privileged: true, volumes: ['./data:/d']}}}}")
    };
    let old = [("app/compose.yaml", &*service("web"))];
    assert_passes(&between(&old, &[("app/docker-compose.yml", &service("web"))]));
    assert_passes(&between(&old, &[("deploy/site/compose.yaml", &service("web"))]));
    assert_passes(&between(&old, &[("app/compose.yaml", &service("front"))]));
    assert_passes(&between(&old, &[("run.sh", "docker run --name web --privileged a")]));
    assert_widens(&between(&old, &[("compose.yaml", &service("web"))]), "write access to `data`");
    assert_widens(
        &between(&old, &[old[0], ("copy/compose.yaml", &service("web"))]),
        "is new and holds privileged",
    );
}

#[test]
fn a_grant_cannot_pass_from_one_container_to_another() {
    let old = "services: {web: {image: a, privileged: true}, db: {image: a}}";
    let new = "services: {web: {image: a}, db: {image: a, privileged: true}, cache: {image: b}}";
    assert_eq!(
        between(&[("compose.yaml", old)], &[("compose.yaml", new)]),
        ["`db` gains privileged mode."]
    );
}

#[test]
fn a_rename_cannot_pick_up_the_grant_of_a_container_that_is_gone() {
    let (plain, granted) = (sandbox(""), sandbox("privileged: true"));
    let old = [("prod/compose.yaml", &*plain), ("tests/compose.yaml", &*granted)];
    assert_widens(&between(&old, &[("prod/compose.yml", &granted)]), "gains privileged mode.");
    assert_widens(
        &between(&old, &[("live/compose.yaml", &granted)]),
        "if it is `prod/compose.yaml#sandbox` renamed",
    );
    assert_passes(&between(&old, &[("tests/compose.yml", &granted)]));
    assert_passes(&between(
        &old,
        &[("live/compose.yaml", &plain), ("checks/compose.yaml", &granted)],
    ));

    let old = [("compose.yaml", "services: {a: {image: x}, b: {image: x, privileged: true}}")];
    let new = [("compose.yaml", "services: {c: {image: x, privileged: true}}")];
    assert_eq!(
        between(&old, &new),
        ["`c` gains privileged mode, if it is `compose.yaml#a` renamed."]
    );
}

#[test]
fn a_grant_cannot_pass_to_a_variant_that_was_already_there() {
    let (base, grant) =
        (("compose.yaml", &*sandbox("")), "services: {sandbox: {privileged: true}}");
    let old = [
        base,
        ("compose.dev.yaml", grant),
        ("compose.prod.yaml", "services: {sandbox: {restart: always}}"),
    ];
    assert_widens(&between(&old, &[base, ("compose.prod.yaml", grant)]), "privileged");
    assert_passes(&between(&old, &[base, ("compose.local.yaml", grant), old[2]]));
    let renamed = [base.1, grant].map(|text| text.replace("sandbox", "sandbox-2"));
    assert_passes(&between(
        &old[..2],
        &[("compose.yaml", &renamed[0]), ("compose.dev.yaml", &renamed[1])],
    ));
}

#[test]
fn variants_are_compared_with_the_default_reading() {
    let (plain, granted) = (sandbox(""), sandbox("pid: host"));
    let in_variant =
        [("compose.yaml", &*plain), ("compose.dev.yaml", "services: {sandbox: {pid: host}}")];
    assert_widens(&between(&[("compose.yaml", &plain)], &in_variant), "pid namespace");
    assert_widens(&between(&in_variant, &[("compose.yaml", &granted)]), "pid namespace");
    assert_passes(&between(&[("compose.yaml", &granted)], &in_variant));
}

#[test]
fn what_can_no_longer_be_read_widens() {
    let (whole, broken) = ([("compose.yaml", &*sandbox(""))], [("compose.yaml", "services: [\n")]);
    assert_widens(&between(&whole, &broken), "cannot be read");
    assert_passes(&between(&broken, &broken));
    assert_widens(
        &between(&broken, &[("compose.yaml", "services: [\n# more\n")]),
        "cannot be read",
    );
    assert_widens(
        &between(&whole, &[("compose.yaml", "include: [absent.yaml]")]),
        "cannot be followed",
    );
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
