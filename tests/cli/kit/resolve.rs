//! `kit resolve`

use super::{kit, mixin, network};
use crate::support::{Project, Run};

fn resolve(files: &[(&str, &str)]) -> Run {
    let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
    Project::new(files).run(&[&["kit", "resolve"], &names[..]].concat())
}

#[track_caller]
fn assert_fails(run: &Run, reasons: &[&str]) {
    assert_eq!(run.code, 1, "{}{}", run.stdout, run.stderr);
    assert!(reasons.iter().all(|reason| run.stdout.contains(reason)), "{}", run.stdout);
    assert_eq!(run.stdout.lines().count(), reasons.len() + 1, "{}", run.stdout);
}

#[test]
fn providers_come_first_and_authority_is_merged() {
    let bounded = "- {type: $/network-policy@2, config: {runtime: {allow: [{hosts: [a.test], methods: [GET]}]}}}
- {type: $/ssh-agent@1, config: {phase: runtime, unrestricted: false, sign: [git]}}";
    let run = resolve(&[
        (
            "a.yaml",
            &kit(
                "kind: mixin\nrequires: [com.docker.kit/node >= 9, deb/git]\nintegrates: [absent]",
                bounded,
            ),
        ),
        ("b.yaml", &network("allow: [a.test], deny: [b.test]")),
        (
            "c.yaml",
            &mixin("- {type: $/ssh-agent@1, config: {phase: runtime}}\n- type: $/privileged@1"),
        ),
        ("z.yaml", &kit("kind: workload\nversion: '22'\nprovides: [node]\nnewerKey: 1", "")),
    ]);
    let expected = "\
Order:
  1. b.yaml
  2. c.yaml
  3. z.yaml
  4. a.yaml

Authority:
  allow GET on `a.test` at runtime (a bare allow cancels these limits)
  allow `a.test` at runtime
  deny `b.test` at runtime
  sign anything with the user's SSH keys at runtime
  run privileged inside the microVM

Not decided by these files:
  a.yaml:3: a.yaml requires `deb/git`, which only the published workload can show
";
    assert_eq!((run.code, run.stdout.as_str()), (0, expected));
}

#[test]
fn every_reason_is_given_at_once() {
    let claims = |size: &str| {
        format!(
            "- {{type: $/credential@1, config: {{service: s, phase: runtime, apiKey: {{name: S}}}}}}
- {{type: $/volume@1, config: {{path: /same}}}}
- {{type: $/volume@1, config: {{path: /data, size: {size}}}}}"
        )
    };
    let run = resolve(&[
        ("a.yaml", &kit("kind: workload\nprovides: [jq@1.6, go]\nrequires: [rust]", &claims("1g"))),
        (
            "b.yaml",
            &kit(
                "kind: workload\nprovides: [go, own]\nrequires: [own]\nconflicts: [jq]",
                &claims("2g"),
            ),
        ),
        (
            "c.yaml",
            &kit("kind: mixin\nintegrates: [jq >= 1.7]\nrequires: [go >= 1]", "- {type: $/sbx@1}"),
        ),
    ]);
    assert_fails(
        &run,
        &[
            "one workload, not 2",
            "c.yaml:6: Only a workload",
            "both provide `go`",
            "a.yaml:4: a.yaml requires `rust`",
            "requires `own`, which no other kit",
            "conflicts with `jq`",
            "integrates with `jq >= 1.7`, but a.yaml provides version 1.6",
            "with no version",
            "both claim the `s` credential at runtime",
            "both claim the path `/data`",
        ],
    );
}

#[test]
fn a_cycle_names_only_its_members() {
    let run = resolve(&[
        ("a.yaml", &kit("kind: workload\nrequires: [b]", "")),
        ("b.yaml", &kit("kind: mixin\nprovides: [b]\nrequires: [c]", "")),
        ("c.yaml", &kit("kind: mixin\nprovides: [c]\nrequires: [b]", "")),
    ]);
    assert_fails(&run, &["cycle: b.yaml, c.yaml"]);
}

#[test]
fn versions_are_not_semver() {
    for (provided, wanted, composes) in [
        ("1.4", ">= 1.4.0", false),
        ("3.0.0-rc1", "> 3.0.0", true),
        ("1.10", "> 1.9, < 2", true),
        ("1.04", "= 1.4", true),
        ("99999999999999999999999", "<= 99999999999999999999998", false),
    ] {
        let base = kit(&format!("kind: workload\nprovides: [x@{provided}]"), "");
        let run = resolve(&[
            ("a.yaml", &base),
            ("b.yaml", &kit(&format!("kind: mixin\nrequires: ['x {wanted}']"), "")),
        ]);
        assert_eq!(run.code, i32::from(!composes), "{provided} {wanted}");
    }
}

#[test]
fn older_kits_compose_by_agent_and_never_with_v3() {
    let agent = (
        "a/spec.yaml",
        "{schemaVersion: '2', kind: sandbox, name: coder, sandbox: {image: example/coder}}",
    );
    let plugin = |agent: &str| {
        format!("{{schemaVersion: '2', kind: mixin, name: p, requires: {{agent: {agent}}}}}")
    };
    assert_eq!(resolve(&[agent, ("b/spec.yaml", &plugin("coder"))]).code, 0);
    assert_fails(&resolve(&[agent, ("b/spec.yaml", &plugin("other"))]), &["requires `other`"]);
    assert_fails(&resolve(&[agent, ("b.yaml", &mixin(""))]), &["older than v3"]);
    assert_fails(&resolve(&[("b.yaml", &mixin(""))]), &["every kit is a mixin"]);
}
