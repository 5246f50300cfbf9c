//! Where a finding sits, and what cannot be known.

use super::{MANIFEST, chart, pod};
use crate::support::{Project, check};

#[test]
fn a_value_keeps_its_line_through_merges_helpers_and_a_round_trip() {
    let helpers = r#"
{{- define "render" }}{{ tpl (toYaml .value) .root }}{{ end }}
{{- define "context" }}
{{- $own := include "render" (dict "value" .Values.context "root" .) | fromYaml }}
{{- merge $own (deepCopy .Values.base) | toYaml }}
{{- end }}"#;
    let values = "
unused: {privileged: true}
base:
  seccompProfile:
    type: Unconfined #> unconfined
context:
  runAsGroup: '{{ .Release.Revision }}'
  privileged: yes #> privileged
  capabilities:
    add:
      - CHOWN
      - SYS_ADMIN #> dangerous-capability";
    let spec = r#"
  containers:
    - name: web
      image: a
      securityContext: {{- include "context" . | nindent 8 }} #~ privileged"#;
    check(&[
        MANIFEST,
        ("values.yaml", values),
        ("templates/_h.tpl", helpers),
        ("templates/pod.yaml", &pod(spec)),
    ]);
}

#[test]
fn a_block_of_text_given_to_tpl_keeps_each_line() {
    let values = "
volumes: |
  - name: scratch
    emptyDir: {}
  - name: {{ .Chart.Name }}
    hostPath:
      path: /run/containerd/containerd.sock #> docker-socket";
    let spec = "
  containers: [{name: web, image: a, volumeMounts: [{name: web, mountPath: /s}]}]
  volumes: {{- tpl .Values.volumes . | nindent 4 }}";
    chart(values, spec).check(&[]);
}

#[test]
fn a_grant_in_a_template_sits_there_and_names_its_switch() {
    let spec = r#"
  {{- /* A comment trims only on the side that says so. */}}
  hostIPC: false
  {{- if and .Values.debug (eq .Values.mode "node") }}
  hostPID: true #> host-namespace:high
  {{- end }}
  {{- $context := dict }}
  {{- $_ := set $context "privileged" true }} #> privileged
  containers: [{name: web, image: a, securityContext: {{ toJson $context | }}}]"#;
    chart("debug: true #~ host-namespace\nmode: node #~ host-namespace", spec).check(&[]);
}

#[test]
fn a_path_that_is_put_together_sits_on_its_value() {
    let spec = r#"
  containers: [{name: web, image: a, volumeMounts: [{name: s, mountPath: /s}, {name: d, mountPath: /d}]}]
  volumes:
    - {name: s, hostPath: {path: {{ printf "%s/docker.sock" (trimSuffix "/" .Values.run) | quote }}}}
    - {name: d, hostPath: {path: {{ .Values.unset | default "/etc" }}}} #> host-path"#;
    chart("other: 1\nrun: /var/run/ #> docker-socket", spec).check(&[]);
}

#[test]
fn missing_helpers_and_values_hide_only_themselves() {
    let template = r#"
{{- if not .Values.licence }}{{ fail "set a licence" }}{{ end }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "lib.fullname" . | trunc 63 }}
  labels:
    {{- include "lib.labels" . | nindent 4 }}
    app: web
spec:
  hostPID: true #> host-namespace
  containers:
    - name: web
      image: {{ .Values.image.name }}:{{ required "set a tag" .Values.tag }}
      securityContext:
        privileged: true #> privileged
        {{- include "lib.context" . | nindent 8 }} #> unresolved
      ports:
      {{- include "lib.ports" . | nindent 6 }}
      - containerPort: 80
      volumeMounts: [{name: s, mountPath: /s}]
  volumes:
    - name: s
      hostPath:
        path: {{ required "set the run folder" .Values.run }}/docker.sock #> docker-socket
---
{{ include "lib.deployment" . }} #> unresolved"#;
    check(&[MANIFEST, ("templates/pod.yaml", template)]);
}

#[test]
fn a_generated_password_is_not_a_written_one() {
    let spec = "  containers: [{name: web, image: a, env: [{name: DB_PASSWORD, value: {{ randAlphaNum 24 | quote }}}]}]";
    chart("", spec).scan(&[]).assert_none(&["secret-env:medium", "unresolved", "unreadable-input"]);
}

#[test]
fn a_broken_template_or_document_is_reported_and_the_rest_is_read() {
    let good = pod("  hostPID: true #> host-namespace\n  containers: [{name: web, image: a}]");
    check(&[
        MANIFEST,
        ("templates/a.yaml", "kind: Pod\n{{ if }{{ end }} #> unreadable-input"),
        ("templates/b.yaml", "kind: Pod #> unreadable-input\n{{ end }}"),
        ("templates/c.yaml", &format!("kind: Pod\nspec: a: b #> unreadable-input\n---\n{good}")),
    ]);
}

#[test]
fn a_pod_cannot_hide_behind_an_inert_kind() {
    let hidden = pod("  hostPID: true #> host-namespace\n  containers: [{name: hidden, image: a}]");
    let config =
        |rest: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\n{rest}");
    let helper = format!("{{{{ define \"data\" }}}}{{}}\n---\n{hidden}{{{{ end }}}}");
    check(&[
        MANIFEST,
        ("templates/_h.tpl", &helper),
        ("templates/c.yaml", &config("data: {{ include \"data\" . }}")),
    ]);
    check(&[
        MANIFEST,
        ("templates/c.yaml", &config(&format!("{{{{ print \"---\" }}}}\n{hidden}"))),
    ]);
    check(&[MANIFEST, ("crds/pod.yaml", &hidden)]);
    let values = format!("data: |\n  {{}}\n  ---\n  {}", hidden.replace('\n', "\n  "));
    check(&[
        MANIFEST,
        ("values.yaml", &values),
        ("templates/c.yaml", &config("data: {{ .Values.data }}")),
    ]);
    let quoted = hidden.replace('\n', "\n    ");
    check(&[MANIFEST, ("templates/c.yaml", &config(&format!("data:\n  pod: |\n    {quoted}")))]);
}

#[test]
fn a_template_that_changes_the_values_runs_before_those_that_sort_earlier() {
    let changer = "kind: ConfigMap\n{{- $_ := set .Values \"shared\" true }} #> host-namespace";
    let template = pod("  hostPID: {{ .Values.shared }}\n  containers: [{name: web, image: a}]");
    check(&[MANIFEST, ("templates/z.yaml", changer), ("templates/pod.yaml", &template)]);
}

#[test]
fn line_ends_encodings_and_letter_case_change_nothing() {
    let project = Project::new(&[]);
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
    };
    let template = pod(
        "  {{- with .Values.pod }}\n  {{- toYaml . | nindent 2 }}\n  {{- end }}\n  containers: [{name: é, image: a}]",
    );
    project.write("mes cartes/é/chart.YAML", format!("\u{feff}{}", MANIFEST.1));
    project.write("mes cartes/é/Values.yml", utf16("# é\r\npod:\r\n  hostPID: true\r\n"));
    project
        .write("mes cartes/é/Templates/pod.yaml", format!("---\n{template}").replace('\n', "\r\n"));
    let findings = project.scan(&[]);
    let finding = findings.one("host-namespace@é");
    assert_eq!(
        (finding["path"].as_str(), finding["line"].as_u64()),
        (Some("mes cartes/é/Values.yml"), Some(3))
    );
}

#[test]
fn a_variable_sits_on_the_value_that_fills_it() {
    let values = "token: walnut-5531-pecan #> secret-env\nengine: tcp://10.0.0.1:2375 #> engine-api\nelevated: true #> privileged@sandbox";
    let spec = r#"
  containers:
    - name: a
      image: a
      envFrom: [{configMapRef: {name: {{ .Release.Name }}}}]
      env:
        - name: GITHUB_TOKEN #~ secret-env
          value: {{ .Values.token | quote }}
"#;
    let config_map = |name: &str, data: &str| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {data}\n")
    };
    let kept = "pod: |\n    spec:\n      containers: [{name: sandbox, image: a, securityContext: {privileged: {{ .Values.elevated }} }}]";
    let project = Project::new(&[
        MANIFEST,
        ("values.yaml", values),
        ("templates/pod.yaml", &pod(spec)),
        (
            "templates/settings.yaml",
            &config_map("{{ .Release.Name }}", "DOCKER_HOST: {{ .Values.engine }}"),
        ),
        ("templates/kept.yaml", &config_map("kept", kept)),
    ]);
    project.check(&[]);
}
