//! A scratch project whose files mark, on their own lines, the findings that they expect.
//!
//! A marker ends a line and is cut off before the file is written:
//! `#> rule[:severity][@workload], ...` for a finding that sits on the line, and `#~ ...` for one
//! that sits on it or lists it as related.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

/// A finding of one of these rules must be marked, so every unmarked line is a harmless lookalike.
const GRANT_RULES: [&str; 15] = [
    "no-cage",
    "open-trigger",
    "docker-socket",
    "engine-api",
    "escape-path",
    "privileged",
    "host-path",
    "host-namespace",
    "dangerous-capability",
    "unconfined",
    "host-device",
    "secret-env",
    "credential-scope",
    "unresolved",
    "unreadable-input",
];

pub struct Project {
    folder: TempDir,
    marks: Vec<Mark>,
}

struct Mark {
    path: String,
    line: usize,
    spec: String,
    may_be_related: bool,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The findings of one scan.
pub struct Findings(pub Vec<Value>);

/// Scans the files and holds the findings against their markers.
#[track_caller]
pub fn check(files: &[(&str, &str)]) -> Findings {
    Project::new(files).check(&[])
}

/// Property tests are seeded, so that a failure repeats.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0xCA6E),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Runs the binary in `folder`.
pub fn run_in(folder: &Path, arguments: &[&str], input: &[u8]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cagelint"));
    command.args(arguments).current_dir(folder).env("NO_COLOR", "1").env_remove("COLUMNS");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

impl Project {
    /// A leading line end is dropped, so a file can start on the line after its quote.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let mut project = Self { folder: TempDir::new().unwrap(), marks: Vec::new() };
        for (path, text) in files {
            let text = text.strip_prefix('\n').unwrap_or(text);
            let lines = text
                .split('\n')
                .enumerate()
                .map(|(index, line)| project.unmark(path, index + 1, line));
            let text = lines.collect::<Vec<_>>().join("\n");
            project.write(path, text);
        }
        project
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ];
        let output = Command::new("git")
            .args(identity)
            .args(arguments)
            .current_dir(self.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run_in(self.path(), arguments, b"")
    }

    /// `scan --format json` with more arguments.
    #[track_caller]
    pub fn scan(&self, arguments: &[&str]) -> Findings {
        self.run(&[&["scan", "--format", "json"], arguments].concat()).findings()
    }

    /// The workloads of `inventory --format json`.
    #[track_caller]
    pub fn inventory(&self, arguments: &[&str]) -> Vec<Value> {
        let run = self.run(&[&["inventory", "--format", "json"], arguments].concat());
        run.json()["workloads"].as_array().unwrap().clone()
    }

    /// Scans, and holds the findings against the markers.
    #[track_caller]
    pub fn check(&self, arguments: &[&str]) -> Findings {
        let findings = self.scan(arguments);
        let missing = self
            .marks
            .iter()
            .filter(|mark| !findings.0.iter().any(|finding| mark.is_met_by(finding)));
        let mut faults: Vec<String> = missing
            .map(|mark| format!("missing {}:{} {}", mark.path, mark.line, mark.spec))
            .collect();
        for finding in findings
            .0
            .iter()
            .filter(|finding| GRANT_RULES.iter().any(|rule| finding["rule"] == *rule))
        {
            if !self.marks.iter().any(|mark| mark.is_met_by(finding)) {
                faults.push(format!("unexpected {}", describe(finding)));
            }
        }
        assert!(faults.is_empty(), "{}\n\nfound:\n{}", faults.join("\n"), findings.describe());
        findings
    }

    fn unmark<'a>(&mut self, path: &str, line: usize, text: &'a str) -> &'a str {
        for (marker, may_be_related) in [(" #> ", false), (" #~ ", true)] {
            if let Some((code, specs)) = text.rsplit_once(marker) {
                let mark = |spec: &str| Mark {
                    path: path.to_owned(),
                    line,
                    spec: spec.trim().to_owned(),
                    may_be_related,
                };
                self.marks.extend(specs.split(',').map(mark));
                return code.trim_end();
            }
        }
        text
    }
}

impl Mark {
    fn is_met_by(&self, finding: &Value) -> bool {
        let related = finding["related"].as_array().unwrap().iter().filter(|_| self.may_be_related);
        let is_here = |place: &Value| place["path"] == self.path && place["line"] == self.line;
        fits(finding, &self.spec) && std::iter::once(finding).chain(related).any(is_here)
    }
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn findings(&self) -> Findings {
        Findings(self.json()["findings"].as_array().unwrap().clone())
    }
}

impl Findings {
    /// Those that fit `rule[:severity][@workload]`.
    pub fn matching(&self, spec: &str) -> Vec<&Value> {
        self.0.iter().filter(|finding| fits(finding, spec)).collect()
    }

    /// The only one that fits.
    #[track_caller]
    pub fn one(&self, spec: &str) -> &Value {
        let matching = self.matching(spec);
        assert_eq!(matching.len(), 1, "expected one {spec} among:\n{}", self.describe());
        matching[0]
    }

    #[track_caller]
    pub fn assert_none(&self, specs: &[&str]) {
        for spec in specs {
            assert!(
                self.matching(spec).is_empty(),
                "expected no {spec} among:\n{}",
                self.describe()
            );
        }
    }

    fn describe(&self) -> String {
        self.0.iter().map(describe).collect::<Vec<_>>().join("\n")
    }
}

fn fits(finding: &Value, spec: &str) -> bool {
    let (spec, workload) =
        spec.split_once('@').map_or((spec, None), |(spec, workload)| (spec, Some(workload)));
    let (rule, severity) =
        spec.split_once(':').map_or((spec, None), |(rule, severity)| (rule, Some(severity)));
    finding["rule"] == rule
        && severity.is_none_or(|severity| finding["severity"] == severity)
        && workload.is_none_or(|workload| finding["workload"] == workload)
}

fn describe(finding: &Value) -> String {
    let field = |name: &str| finding[name].as_str().unwrap_or_default();
    format!(
        "{}:{} {}:{}@{} {}",
        field("path"),
        finding["line"],
        field("rule"),
        field("severity"),
        field("workload"),
        field("message")
    )
}
