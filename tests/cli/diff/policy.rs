//! A change cannot approve itself.

use super::{assert_passes, assert_widens, between, sides};
use crate::policy::{PRIVILEGED, assert_refused};

#[track_caller]
fn reconfigured(old: &str, new: &str) -> Vec<String> {
    between(&[("cagelint.toml", old)], &[("cagelint.toml", new)])
}

#[track_caller]
fn edited(old: &str, new: &str) -> Vec<String> {
    between(&[("compose.yaml", old)], &[("compose.yaml", new)])
}

#[test]
fn each_loosening_fails_and_its_reverse_passes() {
    let accept = |rest: &str| format!("[[accept]]\nrule = 'privileged'\nreason = 'why'\n{rest}");
    let mount = |host: &str, access: &str| {
        format!("[[mount]]\nid = '{host}'\nhost = '{host}'\naccess = '{access}'\npurpose = 'why'\n")
    };
    for (tight, loose, message) in [
        ("", "fail-on = 'never'", "from high to never"),
        ("fail-on = 'low'", "", "from low to high"),
        ("", "rules.privileged = 'off'", "turns `privileged` off"),
        ("rules.root-user = 'high'", "", "returns `root-user`"),
        ("exclude = ['demo/old/**']", "exclude = ['demo']", "now excludes `demo`"),
        ("", "[[workload]]\nname = 'x'\nrole = 'service'", "named `x` a service"),
        ("[[workload]]\nname = 'x'\nrole = 'sandbox'", "", "no longer makes"),
        ("", &accept(""), "now accepts `privileged`: why"),
        (&accept("workload = 'web'"), &accept("workload = 'w*'"), "for `w*`"),
        (&accept("expires = 2998-01-01"), &accept("expires = 2999-01-01"), "until 2999-01-01"),
        (&mount("a", "read"), &mount("a", "read_write"), "write access to `a`"),
        (&mount("a/b", "read"), &mount("a", "read"), "read access to `a`"),
        (
            &(mount("a", "read_write") + &mount("a/b", "read")),
            &mount("a", "read_write"),
            "no longer limits `a/b`",
        ),
    ] {
        assert_widens(&reconfigured(tight, loose), message);
        assert_passes(&reconfigured(loose, tight));
    }
    assert_passes(&reconfigured(
        &accept(""),
        &format!("fail-on = 'high'\n{}", accept("").replace("why", "reworded")),
    ));
}

#[test]
fn a_change_is_read_without_its_own_excludes() {
    let new = [("cagelint.toml", "exclude = ['demo']"), ("demo/compose.yaml", PRIVILEGED)];
    assert_widens(&between(&[], &new), "is new and holds privileged mode");
}

#[test]
fn an_ignore_rule_widens_only_if_it_hides_a_container() {
    let (compose, rule) = (("demo/compose.yaml", PRIVILEGED), (".gitignore", "demo/"));
    assert_widens(&between(&[compose], &[compose, rule]), "hidden from the scan");
    assert_widens(&between(&[], &[compose, ("demo/.gitignore", "*")]), "hidden from the scan");
    assert_passes(&between(&[compose, rule], &[compose, (".gitignore", "demo/\n*.log")]));
}

#[test]
fn a_new_or_moved_comment_widens() {
    let compose = |first: &str, second: &str| {
        format!("services:\n  a: {{pid: host}} {first}\n  b: {{pid: host}} {second}\n")
    };
    let comment = "# cagelint: ignore[host-namespace] lists processes";
    let commented = compose(comment, "");
    assert_widens(
        &edited(&compose("", ""), &commented),
        "`a` is now excepted from `host-namespace`",
    );
    assert_widens(&edited(&commented, &compose("", comment)), "`b` is now excepted");
    assert_widens(
        &edited(&commented, &compose(comment, "# cagelint: ignore[privileged] for later")),
        "`privileged`",
    );
    assert_widens(
        &edited(&commented.replace("lists", "expires=2999-01-01 lists"), &commented),
        "excepted",
    );
    assert_passes(&edited(&commented, &compose("", "")));
    assert_passes(&between(
        &[("compose.yaml", &commented)],
        &[("compose.yml", &commented.replace("lists", "shows"))],
    ));
}

#[test]
fn a_changed_role_or_label_widens() {
    let labelled = |name: &str| {
        format!("services: {{{name}: {{image: a, labels: {{cagelint.role: service}}}}}}")
    };
    assert_widens(
        &edited("services: {sandbox: {image: a}}", &labelled("sandbox")),
        "was a sandbox and is now a service",
    );
    assert_widens(
        &edited("services: {web: {image: a}}", &labelled("web")),
        "labels itself a service",
    );
    assert_passes(&edited(&labelled("web"), &labelled("web")));
}

#[test]
fn the_order_of_role_entries_matters_where_they_may_overlap() {
    let entry = |selector: &str, role: &str| format!("[[workload]]\n{selector}\nrole = '{role}'\n");
    for (light, heavy, widens) in [
        ("name = '*'", "name = 'x*'", true),
        ("image = 'a'", "name = 'x'", true),
        ("name = 'web'", "name = 'web2'", false),
        ("name = 'db-*'", "name = 'x*'", false),
        ("path = 'a/**'", "path = './b/**'", false),
    ] {
        let (light, heavy) = (entry(light, "service"), entry(heavy, "sandbox"));
        let (tight, loose) = (format!("{light}{heavy}"), format!("{heavy}{light}"));
        assert_eq!(reconfigured(&tight, &loose).len(), usize::from(widens), "{loose}");
        assert_passes(&reconfigured(&loose, &tight));
    }
}

#[test]
fn a_broken_config_can_be_repaired_but_not_brought_in() {
    let broken = "failon = 'low'";
    assert_passes(&reconfigured(broken, "fail-on = 'low'"));
    assert_widens(&reconfigured(broken, "fail-on = 'never'"), "to never");
    let project = sides(&[("cagelint.toml", broken)], &[]);
    assert!(project.run(&["diff", "old", "new"]).stderr.contains("counts as empty"));
    assert_refused(&project.run(&["diff", "new", "old"]), "failon");
}
