//! Times the real binary on generated repositories: `cargo bench`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const RUNS: usize = 7;

/// A name, how many copies to make, and the files of one copy. `@` becomes the copy's number.
type Work = (&'static str, usize, &'static [(&'static str, &'static str)]);

const COMPOSE: &str = "\
x-common: &common
  restart: unless-stopped
  environment:
    DB_PASSWORD: ${DB_PASSWORD}
services:
  agent-@:
    <<: *common
    image: example/agent:${TAG:-1}
    volumes: [./work:/work, /var/run/docker.sock:/var/run/docker.sock]
  db:
    <<: *common
    image: postgres:17
    volumes: [data:/var/lib/postgresql/data]
volumes: {data: {}}
";

const POD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: app-@}
spec:
  template:
    spec:
      hostPID: true
      containers:
        - name: app
          image: example/app:1
          volumeMounts: [{name: logs, mountPath: /logs}]
      volumes: [{name: logs, hostPath: {path: /var/log}}]
";

const TEMPLATE: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: {{ include \"app.name\" . }}
spec:
  {{- if .Values.hostAccess }}
  hostPID: true
  {{- end }}
  containers:
    {{- range .Values.workers }}
    - name: {{ . }}
      image: {{ tpl $.Values.image $ | quote }}
      securityContext: {{- toYaml $.Values.context | nindent 8 }}
    {{- end }}
";

const SCRIPT: &str = "\
#!/usr/bin/env bash
flags=(--rm -v \"$PWD:/work\")
if [[ -n \"$NESTED\" ]]; then
  flags+=(-v /var/run/docker.sock:/var/run/docker.sock)
fi
start() { docker run \"${flags[@]}\" --name sandbox-@ example/agent \"$1\"; }
start build
";

const EXECUTOR: &str = "\
import docker

class Executor:
    def options(self):
        return {'volumes': {self.folder: {'bind': '/job', 'mode': 'rw'}}, 'network_mode': 'none'}

    def start(self):
        return docker.from_env().containers.run('example/agent', **self.options())
";

const WORKS: [Work; 7] = [
    ("one Compose file", 1, &[("compose.yaml", COMPOSE)]),
    ("Compose projects", 1000, &[("compose.yaml", COMPOSE), (".env", "TAG=2\n")]),
    ("Kubernetes manifests", 1000, &[("app.yaml", POD)]),
    (
        "Helm charts",
        200,
        &[
            ("Chart.yaml", "{apiVersion: v2, name: app-@, version: 1.0.0}\n"),
            (
                "values.yaml",
                "hostAccess: false\nworkers: [a, b, c]\nimage: 'example/{{ .Chart.Name }}'\ncontext: {privileged: true}\n",
            ),
            (
                "templates/_name.tpl",
                "{{ define \"app.name\" }}{{ printf \"%s-app\" .Release.Name | trunc 63 }}{{ end }}\n",
            ),
            ("templates/pod.yaml", TEMPLATE),
        ],
    ),
    ("shell scripts", 1000, &[("run.sh", SCRIPT)]),
    ("Python executors", 1000, &[("executor.py", EXECUTOR)]),
    (
        "folders of unrelated source",
        5000,
        &[("a.py", "def total(items):\n    return sum(items)\n"), ("b.json", "{\"id\": @}\n")],
    ),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("{:<36}{:>12}{:>12}", "median of wall time", "1 thread", "2 threads");
    for (name, copies, files) in WORKS {
        let folder = tempfile::tempdir()?;
        for copy in 0..copies {
            for (path, text) in files {
                let path = folder.path().join(copy.to_string()).join(path);
                fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
                fs::write(
                    path,
                    text.replace("-@", &format!("-{copy}")).replace(" @", &format!(" {copy}")),
                )?;
            }
        }
        let label = if copies == 1 { name.to_owned() } else { format!("{copies} {name}") };
        println!(
            "{label:<36}{:>12.1?}{:>12.1?}",
            median(folder.path(), "1")?,
            median(folder.path(), "2")?
        );
    }
    Ok(())
}

fn median(folder: &Path, threads: &str) -> Result<Duration, Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let mut scan = Command::new(env!("CARGO_BIN_EXE_cagelint"));
        scan.args(["scan", "--format", "json", "--fail-on", "never", "--threads", threads])
            .current_dir(folder)
            .stdout(Stdio::null());
        let start = Instant::now();
        if !scan.status()?.success() {
            return Err("the scan failed".into());
        }
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[RUNS / 2])
}
