//! `--values`, `--set`, variants and switches that are off.

use super::{MANIFEST, chart, pod, pod_with_context};
use crate::support::{Findings, Project};

#[track_caller]
fn assert_condition(findings: &Findings, spec: &str, expected: &str) {
    let condition = findings.one(spec)["condition"].as_str().unwrap();
    assert!(
        condition.ends_with(expected)
            && condition.matches('=').count() == expected.matches('=').count(),
        "{condition}"
    );
}

#[test]
fn a_variant_adds_only_what_the_defaults_lack() {
    let project = Project::new(&[
        MANIFEST,
        ("values.yaml", "context:\n  procMount: Unmasked #> unconfined"),
        ("values-prod.yaml", "context:\n  privileged: true #> privileged:high"),
        (
            "values/edge.yaml",
            "context:\n  capabilities: {add: [SYS_ADMIN]} #> dangerous-capability",
        ),
        ("ci/test-values.yaml", "context:\n  capabilities: {add: [NET_ADMIN]}"),
        ("templates/pod.yaml", &pod_with_context()),
    ]);
    let findings = project.check(&[]);
    assert!(findings.one("unconfined")["variant"].is_null());
    assert_eq!(findings.one("privileged")["variant"], "values-prod.yaml");
    assert!(project.scan(&["--values", "values-prod.yaml"]).one("privileged")["variant"].is_null());
    assert_eq!(project.scan(&["--include-tests"]).matching("dangerous-capability").len(), 2);
}

#[test]
fn later_values_win_and_set_wins_over_all() {
    let project = Project::new(&[
        MANIFEST,
        ("values.yaml", "context: {procMount: Unmasked}"),
        ("on.yaml", "context: {privileged: true, capabilities: {add: [CHOWN, KILL]}}"),
        ("off.yaml", "context: {privileged: false, procMount: null}"),
        ("templates/pod.yaml", &pod_with_context()),
    ]);
    project
        .scan(&["--values", "on.yaml", "--values", "off.yaml"])
        .assert_none(&["privileged", "unconfined"]);
    let set = r"context.privileged=false,context.capabilities.add[1]=SYS_ADMIN,a\.b={x,y}";
    let findings = project.scan(&["--values", "on.yaml", "--set", set]);
    findings.assert_none(&["privileged", "unreadable-input"]);
    assert_eq!(findings.one("dangerous-capability")["path"], "<--set>");
    let listed = project.inventory(&["--set", "context.capabilities.add={NET_ADMIN,SYS_TIME}"]);
    assert_eq!(listed[0]["capabilities_added"], serde_json::json!(["NET_ADMIN", "SYS_TIME"]));
}

#[test]
fn a_switch_is_found_however_it_is_tested() {
    let tests = [
        (".Values.debug.pid", "`debug.pid=true`"),
        ("not .Values.isolated", "`isolated=false`"),
        (".Values.unlisted.enabled", "`unlisted.enabled=true`"),
        (r#"eq (lower .Values.mode) "node""#, "`mode=node`"),
        (r#"has .Values.mode (list "host")"#, "`mode=host`"),
        (r#"eq (dig "a" "b" "" .Values.debug) "c""#, "`debug.a.b=c`"),
        (r#"(index .Values "debug" | default dict).pid"#, "`debug.pid=true`"),
        (r#"include "wanted" ."#, "`debug.pid=true`"),
        (r#"eq (include "printed" .) "true""#, "`debug.pid=true`"),
        ("$flag", "`mode=flag`"),
        (r#"and .Values.debug.pid (eq .Values.mode "node")"#, "`debug.pid=true` and `mode=node`"),
    ];
    let preamble = r#"
  {{- define "wanted" }}{{ if .Values.debug.pid }}true{{ end }}{{ end }}
  {{- define "printed" }}{{ .Values.debug.pid }}{{ end }}
  {{- $flag := false }}{{ if eq .Values.mode "flag" }}{{ $flag = true }}{{ end }}
  containers: [{name: web, image: a}]"#;
    for (test, condition) in tests {
        let spec = format!(
            "{preamble}\n  {{{{- if {test} }}}}\n  hostPID: true #> host-namespace:low\n  {{{{- end }}}}"
        );
        let project = chart("{debug: {pid: false}, isolated: true, mode: pod}", &spec);
        assert_condition(&project.check(&[]), "host-namespace", condition);
    }
}

#[test]
fn a_switch_may_guard_a_grant_that_is_in_the_values() {
    let values = "
tuning:
  enabled: false #~ privileged:low@tune
  context: {privileged: true} #> privileged:low@tune
metrics: {enabled: false}
network: false #> host-namespace:low@web";
    let spec = "
  hostNetwork: {{ .Values.network }}
  containers:
    - {name: web, image: a}
    {{- if .Values.tuning.enabled }}
    - {name: tune, image: a, securityContext: {{ toJson .Values.tuning.context }}}
    {{- end }}
    {{- if .Values.metrics.enabled }}
    - {name: metrics, image: a, securityContext: {privileged: false}}
    {{- end }}
    {{- if .Values.data.hostPath }}
    - {name: data, image: a, volumeMounts: [{name: d, mountPath: /d}]}
  volumes: [{name: d, hostPath: {path: {{ .Values.data.hostPath }}}}]
    {{- end }}";
    let project = chart(values, spec);
    assert_condition(&project.check(&[]), "privileged", "`tuning.enabled=true`");
    assert_eq!(project.inventory(&[]).len(), 1);
    assert_eq!(project.run(&["scan"]).code, 0);
}

#[test]
fn a_subchart_that_is_off_is_a_switch() {
    let project = Project::new(&[
        ("Chart.yaml", "{name: web, dependencies: [{name: box, condition: box.enabled}]}"),
        ("values.yaml", "box: {enabled: false} #~ privileged"),
        ("charts/box/Chart.yaml", "name: box"),
        ("charts/box/values.yaml", "context: {privileged: true} #> privileged:low"),
        ("charts/box/templates/pod.yaml", &pod_with_context()),
    ]);
    assert_condition(&project.check(&[]), "privileged", "`box.enabled=true`");
}

#[test]
fn the_same_pod_under_another_kind_is_not_reported_twice() {
    let helper = format!(
        "{{{{ define \"pod\" }}}}{}{{{{ end }}}}",
        pod("  hostPID: true\n  containers: [{name: web, image: a}]")
    );
    let template = r#"{{ if eq .Values.kind "Job" }}{{ include "pod" . | replace "Pod" "Job" }}{{ else }}{{ include "pod" . }}{{ end }}"#;
    let project =
        Project::new(&[MANIFEST, ("templates/_h.tpl", &helper), ("templates/pod.yaml", template)]);
    assert_eq!(project.scan(&[]).one("host-namespace")["severity"], "high");
}

#[test]
fn a_policy_that_only_a_variant_renders_protects_nothing() {
    let policy = "{{ if .Values.policy }}\napiVersion: v1\nkind: NetworkPolicy\nspec: {podSelector: {}, policyTypes: [Egress]}\n{{ end }}";
    let project = Project::new(&[
        MANIFEST,
        ("values-safe.yaml", "policy: true"),
        ("templates/policy.yaml", policy),
        ("templates/pod.yaml", &pod_with_context()),
    ]);
    assert!(project.scan(&["--strict"]).one("open-egress")["variant"].is_null());
    project.scan(&["--strict", "--values", "values-safe.yaml"]).assert_none(&["open-egress"]);
}

#[test]
fn an_upgrade_is_tried_like_a_switch() {
    let spec = "  containers: [{name: a, image: a}]\n  {{- if .Release.IsUpgrade }}\n  hostPID: true #> host-namespace:low\n  {{- end }}";
    assert_condition(&chart("", spec).check(&[]), "host-namespace", "`.Release.IsUpgrade=true`");
    let spec = "  containers: [{name: a, image: a}]\n  {{- if not .Release.IsInstall }}\n  hostPID: true #> host-namespace:low\n  {{- end }}";
    assert_condition(&chart("", spec).check(&[]), "host-namespace", "`.Release.IsInstall=false`");
}
