//! Subcharts, dependencies and the files that make up a chart.

use super::{MANIFEST, archive, pod, pod_with_context};
use crate::support::{Project, check};

fn manifest(name: &str, dependencies: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: 0.1.0\ndependencies:\n{dependencies}")
}

fn names(project: &Project, arguments: &[&str]) -> Vec<String> {
    let workloads = project.inventory(arguments);
    let mut names: Vec<String> =
        workloads.iter().map(|workload| workload["name"].as_str().unwrap().into()).collect();
    names.sort();
    names
}

#[test]
fn conditions_and_tags_choose_among_aliases() {
    let dependencies = "
  - {name: box, alias: first, condition: 'missing.enabled, first.enabled', tags: [extras]}
  - {name: box, alias: second, tags: [extras]}
  - {name: box, alias: third, tags: [extras, core]}
  - {name: box, alias: fourth, condition: fourth.wanted}
  - {name: absent, condition: absent.enabled}";
    let project = Project::new(&[
        ("Chart.yaml", &manifest("web", dependencies)),
        (
            "values.yaml",
            "{first: {enabled: true}, absent: {enabled: false}, tags: {extras: false, core: true}}",
        ),
        ("charts/any-name/Chart.yaml", "name: box"),
        ("charts/any-name/values.yaml", "wanted: false"),
        ("charts/any-name/templates/pod.yaml", &pod_with_context()),
        ("charts/unlisted/Chart.yaml", "name: unlisted"),
        ("charts/unlisted/templates/pod.yaml", &pod_with_context()),
    ]);
    project.check(&[]);
    assert_eq!(names(&project, &[]), ["first", "third", "unlisted"]);
    assert_eq!(names(&project, &["charts/any-name/values.yaml"]), ["first", "third", "unlisted"]);
}

#[test]
fn a_parent_overrides_deletes_and_shares_globals() {
    let values = "
global:
  shared: true #> host-namespace@box
box:
  global: {shared: false}
  context: {privileged: null}";
    let spec = "
  hostPID: {{ .Values.global.shared }}
  containers: [{name: box, image: a, securityContext: {{ toJson .Values.context }}}]";
    check(&[
        MANIFEST,
        ("values.yaml", values),
        ("charts/box/Chart.yaml", "name: box"),
        (
            "charts/box/values.yaml",
            "context:\n  privileged: true\n  procMount: Unmasked #> unconfined",
        ),
        ("charts/box/templates/pod.yaml", &pod(spec)),
    ]);
}

#[test]
fn values_are_imported_from_a_subchart_listed_in_requirements() {
    let requirements =
        "dependencies: [{name: box, import-values: [data, {child: extra, parent: context}]}]";
    let values = "
exports:
  data:
    context:
      privileged: true #> privileged@web
extra:
  procMount: Unmasked #> unconfined@web
  seccompProfile: {type: Unconfined}";
    check(&[
        MANIFEST,
        ("requirements.yaml", requirements),
        ("values.yaml", "context: {seccompProfile: {type: RuntimeDefault}}"),
        ("templates/pod.yaml", &pod_with_context()),
        ("charts/box/Chart.yaml", "name: box"),
        ("charts/box/values.yaml", values),
    ]);
}

#[test]
fn a_dependency_is_borrowed_by_path_or_by_name() {
    let dependencies = "
  - {name: pods, repository: 'file://../../shared/one'}
  - {name: common, repository: 'oci://registry.invalid/charts'}
  - {name: web, repository: 'oci://registry.invalid/charts'} #> unresolved";
    let library = format!(
        "{{{{ define \"pod\" }}}}{}{{{{ end }}}}",
        pod("  {{ include \"host\" . }}\n  containers: [{name: web, image: a}]")
    );
    check(&[
        ("apps/web/Chart.yaml", &manifest("web", dependencies)),
        ("apps/web/templates/all.yaml", "{{ include \"pod\" . }}"),
        ("shared/one/Chart.yaml", "{name: pods, type: library}"),
        ("shared/one/templates/pod.yaml", &library),
        ("shared/two/Chart.yaml", "{name: common, type: library}"),
        (
            "shared/two/templates/_host.tpl",
            "{{ define \"host\" }}hostPID: true{{ end }} #> host-namespace@web",
        ),
    ]);
}

#[test]
fn a_parents_helper_replaces_that_of_its_subchart() {
    check(&[
        MANIFEST,
        ("templates/_h.tpl", "{{ define \"host\" }}hostPID: true{{ end }} #> host-namespace"),
        ("charts/box/Chart.yaml", "name: box"),
        ("charts/box/templates/_h.tpl", "{{ define \"host\" }}hostPID: false{{ end }}"),
        (
            "charts/box/templates/pod.yaml",
            &pod("  {{ include \"host\" . }}\n  containers: [{name: box, image: a}]"),
        ),
    ]);
}

#[test]
fn a_finding_inside_a_packed_subchart_sits_on_its_dependency() {
    let project = Project::new(&[
        ("Chart.yaml", &manifest("web", "  - name: box #> privileged@inner")),
        ("values.yaml", "box:\n  context:\n    procMount: Unmasked #> unconfined@box"),
    ]);
    let template = pod_with_context();
    let inner = archive(&[
        ("inner/Chart.yaml", b"name: inner"),
        ("inner/values.yaml", b"context:\n  privileged: true"),
        ("inner/templates/pod.yaml", template.as_bytes()),
    ]);
    let members = [
        ("box/Chart.yaml", &b"name: box"[..]),
        ("box/templates/pod.yaml", template.as_bytes()),
        ("box/charts/inner-1.0.0.tgz", &inner),
    ];
    project.write("charts/box-0.1.0.tgz", archive(&members));
    let findings = project.check(&[]);
    let related = &findings.one("privileged")["related"][0];
    assert_eq!(related["path"], "charts/box-0.1.0.tgz");
    assert!(
        related["message"]
            .as_str()
            .unwrap()
            .contains("line 2 of `charts/inner-1.0.0.tgz/values.yaml`")
    );
    for finding in &findings.0 {
        for place in finding["related"].as_array().unwrap().iter().chain([finding]) {
            assert!(project.path().join(place["path"].as_str().unwrap()).is_file(), "{place}");
        }
    }
}

#[test]
fn only_the_outermost_helmignore_hides_templates() {
    let shared = |mark: &str| {
        pod(&format!("  hostPID: true{mark}\n  containers: [{{name: web, image: a}}]"))
    };
    check(&[
        MANIFEST,
        (".helmignore", "# old files\n*.bak\ntemplates/old/"),
        ("templates/pod.yaml.bak", &shared("")),
        ("templates/old/pod.yaml", &shared("")),
        ("templates/NOTES.txt", &shared("")),
        ("charts/box/Chart.yaml", "name: box"),
        ("charts/box/.helmignore", "pod.yaml"),
        ("charts/box/templates/pod.yaml", &shared(" #> host-namespace")),
    ]);
}

#[test]
fn a_template_reads_its_charts_files_and_no_others() {
    let spec = r#"
  {{- range $name, $_ := .Files.Glob "parts/**.yaml" }}
  {{ tpl ($.Files.Get $name) $ }}
  {{- end }}
  {{ .Files.Get "../outside.txt" }}
  containers: [{name: web, image: a}]"#;
    check(&[
        ("web/Chart.yaml", MANIFEST.1),
        ("web/parts/deep/pid.yaml", "hostPID: true #> host-namespace"),
        ("web/parts/ipc.txt", "hostIPC: true"),
        ("outside.txt", "hostNetwork: true"),
        ("web/templates/pod.yaml", &pod(spec)),
    ]);
}

#[test]
fn a_manifest_that_a_build_fills_in_still_makes_a_chart() {
    check(&[
        ("Chart-template.yaml", "name: web\nversion: ${VERSION}"),
        ("values.yaml", "context: {privileged: true} #> privileged@web"),
        ("templates/pod.yaml", &pod_with_context()),
    ]);
}

#[test]
fn a_chart_at_the_root_leaves_other_files_to_their_readers() {
    let manifest =
        pod("  hostPID: true #> host-namespace\n  containers: [{name: loose, image: a}]");
    check(&[MANIFEST, ("ci/pod.yaml", &manifest), ("charts/notes/pod.yaml", &manifest)]);
}

#[test]
fn a_namesake_in_the_project_next_door_is_not_borrowed() {
    let pod =
        "{apiVersion: v1, kind: Pod, spec: {hostPID: true, containers: [{name: a, image: a}]}}";
    let files = [
        ("one/deploy/app/Chart.yaml", "{name: app, dependencies: [{name: cache}]}"),
        ("two/cache/Chart.yaml", "name: cache"),
        ("two/cache/templates/pod.yaml", pod),
    ];
    let project = crate::support::Project::new(&files);
    project.scan(&["one"]).one("host-namespace");
    project.write("one/.github/CODEOWNERS", "");
    project.scan(&["one"]).one("unresolved");
}
