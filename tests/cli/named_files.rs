//! Naming a file scans what uses it, so that a hook sees what a full scan would put there.

use crate::support::Project;

const UNRELATED: (&str, &str) = ("other/compose.yaml", "services: {other: {image: a, ipc: host}}");
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n";

/// The markers must hold when only `named` is named, and nothing unrelated may be reported.
#[track_caller]
fn check_naming(named: &str, files: &[(&str, &str)]) {
    Project::new(&[files, &[UNRELATED]].concat()).check(&[named]);
}

#[test]
fn a_module_brings_in_the_code_that_imports_it() {
    let start = "import docker\nfrom app.shares import shares\n\
                 docker.from_env().containers.run('example/sandbox', volumes=shares())\n";
    let shares = "def shares():\n    return ['/var/run/docker.sock:/s'] #> docker-socket\n";
    check_naming("app/shares.py", &[("app/start.py", start), ("app/shares.py", shares)]);
}

#[test]
fn a_sourced_script_brings_in_the_scripts_that_source_it() {
    check_naming(
        "lib/flags.sh",
        &[
            ("run.sh", ". ./lib/flags.sh\ndocker run $FLAGS a\n"),
            ("lib/flags.sh", "FLAGS=--privileged #> privileged\n"),
        ],
    );
}

#[test]
fn a_dockerfile_brings_in_the_containers_that_are_built_from_it() {
    let dockerfile = ("box/Dockerfile", "FROM node\nRUN npm i -g @anthropic-ai/claude-code\n");
    let compose = "services:\n  a:\n    build: box\n    privileged: true #> privileged:critical\n";
    check_naming("box/Dockerfile", &[dockerfile, ("compose.yaml", compose)]);

    let run = ("run.sh", "docker run --privileged box #> privileged:critical\n");
    check_naming("box/Dockerfile", &[dockerfile, ("build.sh", "docker build -t box box\n"), run]);
}

#[test]
fn a_kustomize_base_brings_in_its_overlays() {
    let patch = format!("{POD}  hostPID: true #> host-namespace\n");
    check_naming(
        "base/pod.yaml",
        &[
            ("base/kustomization.yaml", "resources: [pod.yaml]"),
            ("base/pod.yaml", &format!("{POD}  containers: [{{name: a, image: a}}]\n")),
            ("dev/kustomization.yaml", "resources: [../base]\npatches: [{path: debug.yaml}]"),
            ("dev/debug.yaml", &patch),
        ],
    );
}

#[test]
fn a_library_chart_brings_in_the_charts_that_depend_on_it() {
    let chart = "{apiVersion: v2, name: app, version: 1.0.0, dependencies: \
                 [{name: lib, version: 1.0.0, repository: 'file://../lib'}]}";
    let helper = format!(
        "{{{{- define \"lib.pod\" }}}}\n{POD}  hostPID: true #> host-namespace\n  \
         containers: [{{name: a, image: a}}]\n{{{{- end }}}}\n"
    );
    check_naming(
        "lib/templates/_pod.tpl",
        &[
            ("app/Chart.yaml", chart),
            ("app/templates/pod.yaml", "{{ include \"lib.pod\" . }}"),
            ("lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 1.0.0, type: library}"),
            ("lib/templates/_pod.tpl", &helper),
        ],
    );
}

#[test]
fn a_file_that_nothing_uses_passes_beside_broken_and_failing_ones() {
    let project =
        Project::new(&[UNRELATED, ("bad/compose.yaml", "services: ["), ("a.py", "x = 1")]);
    let run = project.run(&["scan", "a.py"]);
    assert!(run.code == 0 && run.stdout.contains("Read no file"), "{}", run.stdout);
}
