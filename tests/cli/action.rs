//! The GitHub Action's scripts under a simulated runner, and the pre-commit hooks.
#![cfg(unix)]

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::Project;

const ACTION: &str = env!("CARGO_MANIFEST_DIR");
const BINARY: &str = env!("CARGO_BIN_EXE_cagelint");
const MANIFEST: &str = include_str!("../../action.yml");
const HARMLESS: &str = "services:\n  web:\n    image: nginx\n";
const PRIVILEGED: &str = "services:\n  web:\n    image: nginx\n    privileged: true\n";
const ACCEPT: &str = "[[accept]]\nrule = 'privileged'\nworkload = 'web'\nreason = 'needs it'\n";

/// A job's workspace, and the runner's own folder beside it.
struct Runner {
    workspace: Project,
    temp: Project,
}

struct Step {
    code: i32,
    log: String,
    summary: String,
    outputs: HashMap<String, String>,
}

impl Runner {
    fn new(files: &[(&str, &str)]) -> Self {
        Self { workspace: Project::new(files), temp: Project::new(&[]) }
    }

    fn step(&self, script: &str, mode: &str, variables: &[(&str, &str)]) -> Step {
        let temp = self.temp.path();
        ["output", "summary"].iter().for_each(|file| self.temp.write(file, ""));
        let path = format!("{}/tools:{}", temp.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command
            .args([&format!("{ACTION}/action/{script}"), mode])
            .current_dir(self.workspace.path())
            .env_clear();
        command.envs([
            ("GITHUB_OUTPUT", temp.join("output")),
            ("GITHUB_STEP_SUMMARY", temp.join("summary")),
        ]);
        command.env("RUNNER_TEMP", temp).envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("PATH", &path),
        ]);
        command.envs([
            ("GITHUB_ACTION_PATH", ACTION),
            ("GITHUB_REPOSITORY", "example/app"),
            ("CAGELINT", BINARY),
        ]);
        let output = command
            .env("GITHUB_SERVER_URL", "https://example.invalid")
            .envs(variables.to_vec())
            .output()
            .unwrap();
        let pair = |line: &str| {
            line.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).unwrap()
        };
        Step {
            code: output.status.code().unwrap(),
            log: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            summary: self.temp.read("summary"),
            outputs: self.temp.read("output").lines().map(pair).collect(),
        }
    }

    /// The scan step, which must pass, and the exit code of the gate after it.
    #[track_caller]
    fn scan(&self, inputs: &[(&str, &str)]) -> (Step, i32) {
        let step = self.step("scan.sh", "report", inputs);
        assert_eq!(step.code, 0, "{}", step.log);
        let results = [("FAILING", "failing"), ("BLOCKED", "blocked"), ("LABEL", "label")]
            .map(|(variable, output)| (variable, step.outputs[output].as_str()));
        let gate = self.step("scan.sh", "gate", &[inputs, &results].concat()).code;
        (step, gate)
    }

    /// Puts a script on the job's `PATH`.
    fn tool(&self, name: &str, script: &str) {
        self.temp.write(&format!("tools/{name}"), format!("#!/bin/bash\n{script}\n"));
        fs::set_permissions(
            self.temp.path().join("tools").join(name),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }

    /// Where the runner would put the Action for `uses: example/cagelint@REFERENCE`.
    fn unpack_action(&self, reference: &str) -> String {
        let folder = self.temp.path().join("_actions/example/cagelint");
        fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(ACTION, folder.join(reference)).unwrap();
        folder.join(reference).display().to_string()
    }

    /// A shallow checkout of what `origin` has checked out, as actions/checkout makes it.
    fn check_out(origin: &Project, folder: &str) -> Self {
        let runner = Self::new(&[]);
        let url = format!("file://{}", origin.path().display());
        runner.workspace.git(&["clone", "--quiet", "--depth=1", &url, folder]);
        runner
    }

    /// Packs a release as the release workflow does, and serves it through a stand-in for curl.
    fn publish_release(&self) {
        self.tool("cagelint", "echo released");
        let version = env!("CARGO_PKG_VERSION");
        let folder = format!("example/cagelint/releases/download/v{version}");
        let archive = format!("cagelint-v{version}-x86_64-unknown-linux-gnu.tar.gz");
        let pack = format!("mkdir -p {folder} && tar -czf {folder}/{archive} -C tools cagelint");
        let sum = format!("(sha256sum {archive} || shasum -a 256 {archive}) >SHA256SUMS");
        shell(&self.temp, &format!("{pack} && cd {folder} && {sum}"));
        self.tool(
            "curl",
            r#"url=${*: -1}; cp "$RUNNER_TEMP/${url#https://example.invalid/}" "${*: -2:1}""#,
        );
    }
}

#[track_caller]
fn shell(project: &Project, script: &str) -> String {
    let output =
        Command::new("bash").args(["-c", script]).current_dir(project.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn commit(project: &Project) -> String {
    project.git(&["init", "--quiet"]);
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--message", "change"]);
    shell(project, "git rev-parse HEAD")
}

#[test]
fn every_report_is_out_before_the_gate_fails() {
    let runner = Runner::new(&[("compose.yaml", PRIVILEGED)]);
    let (step, gate) = runner.scan(&[]);
    assert_eq!(gate, 1);
    assert!(
        step.log.contains("\n::error file=compose.yaml,line=4,") && !step.log.contains("::notice"),
        "{}",
        step.log
    );
    assert!(
        step.summary.contains("**Failed:**") && !step.summary.contains('\u{1b}'),
        "{}",
        step.summary
    );
    assert!(
        fs::read_to_string(&step.outputs["sarif"]).unwrap().contains("\"ruleId\": \"privileged\"")
    );
    let counts = ["total", "failing", "critical", "high", "medium", "low"]
        .map(|name| step.outputs[name].as_str());
    assert_eq!(counts, ["2", "1", "0", "1", "0", "1"]);
    assert_eq!(runner.scan(&[("INPUT_FAIL_ON", "critical")]).1, 0);
}

#[test]
fn spaces_and_shell_characters_in_inputs_stay_data() {
    let (folder, config) = ("-my app $(touch ran) *;'\"", "-policy `touch ran`.toml");
    let runner = Runner::new(&[
        ("skipped/compose.yaml", PRIVILEGED),
        ("two/compose.yaml", HARMLESS),
        (config, ACCEPT),
    ]);
    runner.workspace.write(&format!("{folder}/compose.yaml"), PRIVILEGED);
    let (step, gate) =
        runner.scan(&[("INPUT_PATH", &format!("{folder}\r\n\n  two\n")), ("INPUT_CONFIG", config)]);
    assert_eq!(gate, 0);
    assert!(
        step.summary.contains("1 accepted") && step.summary.contains("2 Compose files"),
        "{}",
        step.summary
    );
    assert!(!runner.workspace.path().join("ran").exists());
}

#[test]
fn a_baseline_passes_what_it_holds() {
    let runner = Runner::new(&[("compose.yaml", PRIVILEGED)]);
    runner.workspace.run(&["scan", "--write-baseline", "known findings.json"]);
    assert_eq!(runner.scan(&[("INPUT_BASELINE", "known findings.json")]).1, 0);
}

#[test]
fn a_bad_input_fails_the_step_and_issues_no_command() {
    let runner = Runner::new(&[("compose.yaml", HARMLESS)]);
    for input in [
        "INPUT_FAIL_ON",
        "INPUT_MIN_SEVERITY",
        "INPUT_CONFIG",
        "INPUT_PATH",
        "INPUT_DIFF",
        "INPUT_UPLOAD_SARIF",
    ] {
        let step = runner.step("scan.sh", "report", &[(input, "x\n::warning::y")]);
        assert!(
            step.code == 2 && step.log.contains("::error title=cagelint::"),
            "{input}: {}",
            step.log
        );
        assert!(
            !step.log.lines().any(|line| line.trim_start().starts_with("::warning")),
            "{input}: {}",
            step.log
        );
    }
    assert_eq!(runner.step("scan.sh", "gate", &[]).code, 2);
}

#[test]
fn a_fork_s_pull_request_uploads_and_runs_that_may_not_are_told() {
    let runner = Runner::new(&[("compose.yaml", HARMLESS)]);
    for (wanted, event, actor, uploads) in [
        ("true", "push", "someone", true),
        ("true", "pull_request", "outsider", true),
        ("true", "pull_request", "dependabot[bot]", true),
        ("true", "push", "dependabot[bot]", false),
        ("true", "pull_request_target", "outsider", false),
        ("false", "push", "someone", false),
    ] {
        let run =
            [("INPUT_UPLOAD_SARIF", wanted), ("GITHUB_EVENT_NAME", event), ("GITHUB_ACTOR", actor)];
        let step = runner.scan(&run).0;
        assert_eq!(step.outputs["upload"], uploads.to_string(), "{run:?}");
        assert_eq!(step.log.contains("not uploaded"), wanted == "true" && !uploads, "{}", step.log);
    }
}

#[test]
fn a_sarif_file_past_code_scanning_s_limits_is_pointed_out() {
    let services: String = (0..5001).map(|n| format!("  s{n}: {{privileged: true}}\n")).collect();
    let runner = Runner::new(&[("compose.yaml", &format!("services:\n{services}"))]);
    let step = runner.scan(&[("INPUT_UPLOAD_SARIF", "true")]).0;
    assert!(step.outputs["upload"] == "true" && step.log.contains("only the worst 5000"));
    assert!(fs::read_to_string(&step.outputs["sarif"]).unwrap().contains("only the 5000 most"));

    runner.workspace.write("compose.yaml", HARMLESS);
    runner.tool("gzip", "head -c 10000001 /dev/zero");
    let step = runner.scan(&[("INPUT_UPLOAD_SARIF", "true")]).0;
    assert!(step.outputs["upload"] == "false" && step.log.contains("10 MB"), "{}", step.log);
}

#[test]
fn the_upload_has_its_category_and_checkout_and_cannot_skip_the_gate() {
    let (upload, gate) = MANIFEST.split_once("- name: Gate\n").unwrap();
    assert!(upload.contains("category: ${{ inputs.category }}"));
    assert!(upload.contains("checkout_path: ${{ steps.scan.outputs.checkout }}"));
    assert!(gate.starts_with("      if: ${{ !cancelled() && steps.scan.outcome == 'success' }}"));

    let origin = Project::new(&[("deploy/compose.yaml", PRIVILEGED)]);
    commit(&origin);
    let runner = Runner::check_out(&origin, "app");
    let step = runner.scan(&[("INPUT_PATH", "app/deploy")]).0;
    let sarif = fs::read_to_string(&step.outputs["sarif"]).unwrap();
    assert!(
        step.outputs["checkout"].ends_with("/app") && sarif.contains("\"deploy/compose.yaml\"")
    );
}

#[test]
fn a_head_that_is_checked_out_alone_is_compared_with_the_merge_base() {
    let origin = Project::new(&[("compose.yaml", PRIVILEGED)]);
    let fork = commit(&origin);
    origin.write("compose.yaml", HARMLESS);
    let base = commit(&origin);
    origin.git(&["checkout", "--quiet", "-b", "change", &fork]);
    origin.write("README.md", "only words");
    let head = commit(&origin);

    let event = [
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("BASE_COMMIT", &base),
        ("HEAD_COMMIT", &head),
        ("INPUT_DIFF", "true"),
    ];
    assert_eq!(Runner::check_out(&origin, ".").scan(&event).0.outputs["widened"], "false");
}

#[test]
fn a_base_that_is_gone_fails_a_pull_request_but_not_a_force_push() {
    let origin = Project::new(&[("compose.yaml", PRIVILEGED)]);
    commit(&origin);
    let runner = Runner::check_out(&origin, ".");
    let gone = "1".repeat(40);
    let event =
        |name| [("GITHUB_EVENT_NAME", name), ("BASE_COMMIT", &*gone), ("INPUT_DIFF", "true")];

    let (step, gate) = runner.scan(&event("push"));
    assert!(
        gate == 1 && step.log.contains("force push") && !step.summary.is_empty(),
        "{}",
        step.log
    );
    assert_eq!(runner.step("scan.sh", "report", &event("pull_request")).code, 2);
}

#[test]
fn the_diff_keeps_to_the_path() {
    let runner = Runner::new(&[("a/compose.yaml", HARMLESS), ("b/compose.yaml", HARMLESS)]);
    let base = commit(&runner.workspace);
    runner.workspace.write("b/compose.yaml", PRIVILEGED);
    for (path, widened) in [("a", "false"), ("a\nb/compose.yaml", "true")] {
        let inputs = [("INPUT_PATH", path), ("BASE_COMMIT", &base), ("INPUT_DIFF", "true")];
        assert_eq!(runner.scan(&inputs).0.outputs["widened"], widened);
    }
}

#[test]
fn pull_request_target_does_not_pass_on_the_base_s_own_files() {
    let runner = Runner::new(&[("compose.yaml", HARMLESS)]);
    let base = commit(&runner.workspace);
    runner.workspace.write("compose.yaml", PRIVILEGED);
    let head = commit(&runner.workspace);
    let event = [
        ("GITHUB_EVENT_NAME", "pull_request_target"),
        ("BASE_COMMIT", &base),
        ("HEAD_COMMIT", &head),
        ("INPUT_DIFF", "true"),
    ];
    assert_eq!(runner.scan(&event).0.outputs["widened"], "true");

    runner.workspace.git(&["checkout", "--quiet", &base]);
    let step = runner.step("scan.sh", "report", &event);
    assert!(step.code == 2 && step.log.contains("not the pull request"), "{}", step.log);
    assert!(runner.scan(&event[..3]).0.log.contains("::warning title=cagelint::The checkout"));
}

#[test]
fn a_label_approves_one_set_of_widenings_and_the_exceptions_among_them() {
    let runner = Runner::new(&[("compose.yaml", HARMLESS)]);
    let base = commit(&runner.workspace);
    let run = |labels: &str| {
        let event = [("GITHUB_EVENT_NAME", "pull_request"), ("BASE_COMMIT", &base)];
        runner.scan(&[&event[..], &[("INPUT_DIFF", "true"), ("LABELS", labels)]].concat())
    };
    runner.workspace.write("compose.yaml", PRIVILEGED);
    runner.workspace.write("cagelint.toml", ACCEPT);

    let (step, gate) = run("[]");
    let label = &step.outputs["label"];
    assert!(gate == 1 && step.summary.contains(label) && label.len() <= 50, "{}", step.summary);
    assert_eq!(run(&format!(r#"["not {label}", "x \"{label}\" $(false)"]"#)).1, 1);

    let labels = format!("[\n  \"cagelint:0123\",\n  \"{label}\"\n]");
    let (step, gate) = run(&labels);
    assert_eq!((gate, &*step.outputs["approved"], &*step.outputs["widened"]), (0, "true", "true"));

    runner.workspace.write("compose.yaml", format!("{PRIVILEGED}    volumes: [./a:/a]\n"));
    let (step, gate) = run(&labels);
    assert_eq!((gate, &*step.outputs["approved"], &*step.outputs["failing"]), (1, "false", "1"));
}

#[test]
fn widenings_have_their_own_threshold() {
    let runner = Runner::new(&[("compose.yaml", &format!("{HARMLESS}    read_only: true\n"))]);
    let base = commit(&runner.workspace);
    runner.workspace.write("compose.yaml", HARMLESS);
    for (input, gate) in [
        (("INPUT_FAIL_ON", "critical"), 1),
        (("INPUT_FAIL_ON", "never"), 0),
        (("INPUT_DIFF_FAIL_ON", "medium"), 0),
    ] {
        let (step, code) = runner.scan(&[input, ("BASE_COMMIT", &base), ("INPUT_DIFF", "true")]);
        assert_eq!((code, &*step.outputs["widened"]), (gate, "true"), "{input:?}");
    }
}

#[test]
fn a_pull_request_cannot_approve_itself_from_a_shallow_checkout() {
    let origin = Project::new(&[("compose.yaml", HARMLESS)]);
    let base = commit(&origin);
    origin.write("compose.yaml", PRIVILEGED);
    origin.write("cagelint.toml", ACCEPT);
    commit(&origin);
    let runner = Runner::check_out(&origin, "my app");
    let inputs = [("INPUT_PATH", "my app"), ("BASE_COMMIT", &base), ("INPUT_DIFF", "true")];
    assert_eq!(runner.scan(&inputs[..2]).1, 0);
    let (step, gate) = runner.scan(&inputs);
    assert_eq!(
        (gate, step.outputs["failing"].as_str(), step.outputs["widened"].as_str()),
        (1, "1", "true")
    );
    assert_eq!(step.summary.matches("\n## ").count(), 1, "{}", step.summary);
}

#[test]
fn a_merge_is_compared_with_the_base_that_it_was_made_on() {
    let runner = Runner::new(&[("compose.yaml", HARMLESS)]);
    let repository = &runner.workspace;
    let named_base = commit(repository);
    repository.write("notes.txt", "the pull request");
    let change = commit(repository);
    repository.git(&["checkout", "--quiet", &named_base]);
    repository.write("compose.yaml", PRIVILEGED);
    commit(repository);
    repository.git(&["merge", "--quiet", "--no-edit", &change]);
    let merge = shell(repository, "git rev-parse HEAD");
    let event = [
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_SHA", &merge),
        ("BASE_COMMIT", &named_base),
    ];
    assert_eq!(
        runner.scan(&[&event[..], &[("INPUT_DIFF", "true")]].concat()).0.outputs["widened"],
        "false"
    );
}

#[test]
fn an_event_without_a_base_is_only_scanned() {
    let (step, gate) =
        Runner::new(&[]).scan(&[("INPUT_DIFF", "true"), ("BASE_COMMIT", &"0".repeat(40))]);
    assert!(gate == 0 && step.log.contains("no base commit"), "{}", step.log);
}

#[test]
fn a_given_binary_is_used_as_it_is() {
    let runner = Runner::new(&[]);
    runner.tool("my lint", "");
    let step = runner.step("install.sh", "find", &[("INPUT_BINARY", "my lint")]);
    assert!(
        step.outputs["binary"].ends_with("/tools/my lint")
            && !step.outputs.contains_key("cache-key")
    );
    assert_eq!(runner.step("install.sh", "find", &[("INPUT_BINARY", "./missing")]).code, 2);
}

#[test]
fn a_release_runs_only_if_it_matches_its_checksum() {
    let runner = Runner::new(&[]);
    runner.publish_release();
    let action = runner.unpack_action(concat!("v", env!("CARGO_PKG_VERSION")));
    // Inside another composite action, the runner's own variables name that one.
    let outer = ("GITHUB_ACTION_REPOSITORY", "example/outer");
    let find = || runner.step("install.sh", "find", &[("GITHUB_ACTION_PATH", &action), outer]);
    let step = find();
    assert!(
        step.log.contains("released") && !step.outputs.contains_key("cache-key"),
        "{}",
        step.log
    );
    shell(&runner.temp, "echo damage | tee -a example/cagelint/releases/download/*/*.tar.gz");
    let step = find();
    assert!(
        step.code == 2 && step.log.contains("checksum") && !step.log.contains("released"),
        "{}",
        step.log
    );
}

#[test]
fn a_pinned_commit_is_built_though_its_version_has_a_release() {
    let runner = Runner::new(&[]);
    runner.publish_release();
    let action = runner.unpack_action(&"a".repeat(40));
    let step = runner.step("install.sh", "find", &[("GITHUB_ACTION_PATH", &action)]);
    assert!(
        step.outputs.contains_key("cache-key") && !step.log.contains("released"),
        "{}",
        step.log
    );
}

#[test]
fn the_docs_name_what_a_private_repository_and_the_hook_need() {
    let docs = include_str!("../../docs/integrations.md");
    let toolchain = concat!("language_version: ", env!("CARGO_PKG_RUST_VERSION"));
    assert!(docs.contains("actions: read") && docs.contains(toolchain));
}

#[test]
fn without_a_release_the_action_builds_its_own_checkout() {
    let runner = Runner::new(&[]);
    runner.tool("curl", "exit 22");
    runner.tool("cargo", "echo \"in $PWD: $*\"");
    let action = runner.unpack_action(concat!("v", env!("CARGO_PKG_VERSION")));
    let step = runner.step("install.sh", "find", &[("GITHUB_ACTION_PATH", &action)]);
    assert!(step.outputs["cache-key"].starts_with("cagelint-Linux-X64-"), "{}", step.log);
    let root = step.outputs["binary"].strip_suffix("/bin/cagelint").unwrap();
    let log = runner.step("install.sh", "build", &[]).log;
    assert!(
        log.starts_with(&format!("in {ACTION}: install --locked --force --path . --root {root} ")),
        "{log}"
    );
}

#[test]
fn the_manifest_hands_each_input_over_in_the_environment() {
    let scripts =
        concat!(include_str!("../../action/install.sh"), include_str!("../../action/scan.sh"));
    for input in [
        "path",
        "fail-on",
        "min-severity",
        "config",
        "baseline",
        "upload-sarif",
        "diff",
        "diff-fail-on",
        "binary",
    ] {
        let variable = format!("INPUT_{}", input.to_uppercase().replace('-', "_"));
        assert!(
            MANIFEST.contains(&format!("{variable}: ${{{{ inputs.{input} }}}}"))
                && scripts.contains(&variable)
        );
    }
    for (key, value) in MANIFEST.lines().filter_map(|line| line.trim().split_once(": ")) {
        assert!(key != "run" || (value.starts_with("bash ") && !value.contains("${{")), "{value}");
        assert!(
            key != "uses"
                || value.split(['@', ' ']).nth(1).is_some_and(|commit| commit.len() == 40),
            "{value}"
        );
    }
}

#[test]
fn a_hook_scans_only_the_units_that_own_its_files() {
    let hooks = include_str!("../../.pre-commit-hooks.yaml");
    assert_eq!(hooks.matches("entry: cagelint scan\n  args: [--]\n").count(), 2);
    let files = [
        ("a/compose.yaml", PRIVILEGED),
        ("a/.env", "A=1\n"),
        ("b/compose.yaml", HARMLESS),
        ("-notes.txt", ""),
    ];
    let project = Project::new(&files);
    project.write("cagelint.toml", "");
    let code = |file| project.run(&["scan", "--", file]).code;
    assert_eq!(["-notes.txt", "b/compose.yaml", "a/.env", "cagelint.toml"].map(code), [0, 0, 1, 1]);
}
