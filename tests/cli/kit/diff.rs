//! `diff` on kits.

use super::{kit, mixin, network};
use crate::support::{Project, Run};

pub fn diff(old: &str, new: &str) -> Run {
    Project::new(&[("old/k.yaml", old), ("new/k.yaml", new)]).run(&["diff", "old", "new"])
}

/// The change fails and is named, and undoing it passes.
#[track_caller]
fn assert_widens(old: &str, new: &str, words: &str) {
    let run = diff(old, new);
    assert!(run.code == 1 && run.stdout.contains(words), "{words}: {}{}", run.stdout, run.stderr);
    let undone = diff(new, old);
    assert_eq!(undone.code, 0, "{words}: {}", undone.stdout);
}

#[test]
fn network_rules_are_compared_by_what_they_cover() {
    let get = |rest: &str| format!("allow: [{{hosts: [a.test], methods: [GET{rest}}}]");
    for (old, new, words) in [
        ("allow: [a.test]", "allow: [a.test, b.test]", "b.test"),
        ("allow: [a.test:443]", "allow: [a.test]", "a.test"),
        ("allow: [x.a.test]", "allow: ['*.a.test']", "*.a.test"),
        (&get("]"), &get(", POST]"), "POST"),
        (&get("], paths: [/v1/users/*]"), &get("], paths: [/v1/**]"), "/v1/**"),
        (&get("]"), "allow: [a.test]", "all traffic"),
        ("deny: [a.test]", "", "no longer denies"),
        ("deny: [a.test]", "deny: [{hosts: [a.test], methods: [ANY]}]", "no longer denies"),
    ] {
        assert_widens(&network(old), &network(new), words);
    }
}

#[test]
fn rewriting_a_kit_changes_nothing() {
    let old = mixin(
        "- {type: $/network-policy@1, config: {runtime: {allow: [a.test, b.test]}}}
- {type: com.example/x@1, config: {a: 1, b: 2}}",
    );
    let new = mixin(
        "- group: {optional: true, capabilities: [{type: com.example/x@1, config: {b: 2, a: 1}}]}
- {type: $/network-policy@2, config: {runtime: {allow: [{hosts: [B.test, a.test]}]}}}",
    );
    assert_eq!(diff(&old, &new).code, 0);
    assert_eq!(diff(&old, &new.replace("b: 2", "b: 3")).code, 1);
}

#[test]
fn what_the_specifications_own_check_misses_is_seen() {
    let credential = |fields: &str| {
        mixin(&format!(
            "- {{type: $/network-policy@1, config: {{runtime: {{allow: [a.test, b.test]}}}}}}
- {{type: $/credential@1, config: {{service: s, {fields}}}}}"
        ))
    };
    let old = "phase: runtime, apiKey: {proxyManaged: true, inject: [{domain: a.test}]}, oauth: {passthrough: false}";
    for (before, after, words) in [
        ("{domain: a.test}", "{domain: a.test}, {domain: b.test}", "b.test"),
        ("passthrough: false", "resourceHosts: [b.test]", "b.test"),
        ("passthrough: false", "passthrough: true", "passthrough"),
        ("proxyManaged: true, ", "", "proxyManaged"),
        ("phase: runtime", "phase: [install, runtime]", "install"),
    ] {
        assert_widens(&credential(old), &credential(&old.replace(before, after)), words);
    }
}

#[test]
fn a_loosened_or_new_argument_widens() {
    let with = |argument: &str, host: &str| {
        let policy =
            format!("- {{type: $/network-policy@1, config: {{runtime: {{allow: ['{host}']}}}}}}");
        kit(&format!("kind: mixin\nargs: {{host: {{default: a.test, {argument}}}}}"), &policy)
    };
    let reference = "${{ kit.args.host }}";
    let old = with("enum: [a.test]", reference);
    for looser in ["enum: [a.test, b.test]", "pattern: '[a-z.]+'", ""] {
        assert_widens(&old, &with(looser, reference), "`host`");
    }
    assert_widens(
        &with("pattern: '[a-z.]+'", "a.test"),
        &with("pattern: '[a-z.]+'", reference),
        "installer",
    );
    let switch = |value: &str| {
        let credential = format!(
            "- {{type: $/credential@1, config: {{service: s, phase: runtime, oauth: {{passthrough: {value}}}}}}}"
        );
        kit("kind: mixin\nargs: {real: {default: 'false'}}", &credential)
    };
    assert_widens(&switch("false"), &switch("'${{ kit.args.real }}'"), "`real`");
}

#[test]
fn capabilities_widen_by_kind_and_subject() {
    let ssh = |login: &str| {
        format!(
            "- {{type: $/ssh-agent@1, config: {{phase: runtime, unrestricted: false, authenticate: [{login}]}}}}"
        )
    };
    let skills =
        |mode: &str| format!("- {{type: $/agent-skills@1, config: {{path: /s, mode: {mode}}}}}");
    for (old, new, words) in [
        ("", "- type: $/git-identity@1", "git name"),
        ("", "- {type: $/port@1, config: {container: 80}}", "80/tcp"),
        ("", "- type: $/privileged@1", "privileged"),
        (&ssh("git@a.test"), &ssh("a.test"), "log in to `a.test`"),
        (&ssh("a.test"), "- {type: $/ssh-agent@1, config: {phase: runtime}}", "sign anything"),
        (&skills("readonly"), &skills("readwrite"), "write the skills"),
    ] {
        assert_widens(&mixin(old), &mixin(new), words);
    }
}

#[test]
fn an_environment_widens_by_host_commands_and_kits() {
    let environment =
        |more: &str| format!("schemaVersion: '1'\nagent: claude\nworkspace: app\n{more}");
    assert_widens(
        &environment(""),
        &environment("lifecycle: {initialize: [{command: ./setup.sh}]}"),
        "`initialize` hook",
    );
    assert_widens(&environment(""), &environment("kits: [example/tool:1]"), "example/tool:1");
}

#[test]
fn a_deny_that_a_runtime_may_skip_is_weaker() {
    let deny = "type: $/network-policy@1, config: {runtime: {deny: [a.test]}}";
    let required = mixin(&format!("- {{{deny}}}"));
    for optional in [
        format!("- {{optional: true, {deny}}}"),
        format!("- group: {{optional: true, capabilities: [{{{deny}}}]}}"),
    ] {
        assert_widens(&required, &mixin(&optional), "no longer always denies");
    }
    assert_eq!(
        diff(&required, &mixin(&format!("- group: {{capabilities: [{{{deny}}}]}}"))).code,
        0
    );
}

#[test]
fn any_change_to_the_arguments_of_a_remote_kit_widens_and_shows_no_value() {
    for head in [
        "schemaVersion: '3'\nkind: set\nkits: [{ref",
        "schemaVersion: '1'\nagent: claude\nkits: [{source",
    ] {
        let with =
            |arguments: &str| format!("{head}: 'example.com/a/b:1', args: {{{arguments}}}}}]");
        for other in ["h: hunter2, n: 1", "n: 1"] {
            let run = diff(&with("h: a.test, n: 1"), &with(other));
            assert!(run.code == 1 && run.stdout.contains("argument `h`"), "{}", run.stdout);
            assert!(
                !run.stdout.contains("hunter2") && !run.stdout.contains("`n`"),
                "{}",
                run.stdout
            );
        }
        assert_eq!(diff(&with("h: a.test, n: 1"), &with("n: '1', h: a.test")).code, 0);
    }
}

#[test]
fn an_engine_of_its_own_already_implies_privilege() {
    assert_eq!(
        diff(&mixin("- type: $/dockerd@1"), &mixin("- type: $/dockerd@1\n- type: $/privileged@1"))
            .code,
        0
    );
}
