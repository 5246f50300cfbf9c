//! Source that is built to exhaust a reader ends as a finding, never as silence or a crash.

use crate::support::{Findings, Project};

/// A file name, what comes before a function's statements, a launch with `{}` for a flag, and what follows.
const LANGUAGES: [[&str; 4]; 4] = [
    ["sandbox.py", "import subprocess\n", "subprocess.run(['docker', 'run', {}, 'a'])\n", ""],
    [
        "sandbox.ts",
        "import { spawn } from 'child_process';\n",
        "spawn('docker', ['run', {}, 'a']);\n",
        "",
    ],
    [
        "sandbox.go",
        "package box\nfunc Start() {\n",
        "exec.Command(\"docker\", \"run\", {}, \"a\")\n",
        "}\n",
    ],
    [
        "sandbox.rs",
        "pub fn start() {\n",
        "Command::new(\"docker\").args([\"run\", {}, \"a\"]);\n",
        "}\n",
    ],
];

#[track_caller]
fn scan(file: &str, statements: &str, flag: &str) -> Findings {
    let [_, head, launch, tail] = LANGUAGES.into_iter().find(|[name, ..]| *name == file).unwrap();
    let project = Project::new(&[]);
    project.write(file, format!("{head}{statements}{}{tail}", launch.replace("{}", flag)));
    let findings = project.scan(&[]);
    assert!(
        findings
            .0
            .iter()
            .all(|finding| !finding["message"].to_string().contains("fault of cagelint"))
    );
    findings
}

#[track_caller]
fn assert_limit(findings: &Findings, rule: &str) {
    let names_limit =
        |finding: &&serde_json::Value| finding["message"].to_string().contains("limit");
    assert!(findings.matching(rule).iter().any(names_limit), "{:?}", findings.0);
}

#[test]
fn deep_nesting_is_refused() {
    for [file, ..] in LANGUAGES {
        let calls = format!("{}\"--rm\"{}", "f(".repeat(5000), ")".repeat(5000));
        let sum = format!("\"--rm\"{}", " + x".repeat(5000));
        let chain = format!("x{}", ".f()".repeat(5000));
        for flag in [calls, sum, chain] {
            assert_limit(&scan(file, "", &flag), "unreadable-input");
        }
    }
    let stairs: String = (0..600).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
    assert_limit(
        &scan("sandbox.py", &format!("{stairs}{}pass\n", " ".repeat(600)), "'--rm'"),
        "unreadable-input",
    );
}

#[test]
fn recursion_and_cycles_end() {
    let recursive = "def flags(n):\n    return flags(n) + more(n)\ndef more(n):\n    return ['--privileged'] + flags(n)\n";
    let findings = scan("sandbox.py", recursive, "*flags(1)");
    findings.one("privileged");
    assert!(!findings.matching("unresolved").is_empty());
    scan("sandbox.ts", "const a = ['--privileged']; a.push(a, a);\n", "...a").one("privileged");
}

#[test]
fn doubling_values_are_cut_off() {
    let list = format!("a = ['--rm']\n{}", "a = a + a\n".repeat(64));
    assert_limit(&scan("sandbox.py", &list, "*a"), "unresolved");
    let text = format!("let a = '--volume=/';\n{}", "a = a + a;\n".repeat(64));
    assert_limit(&scan("sandbox.ts", &text, "a"), "unresolved");
}

#[test]
fn calls_that_multiply_end() {
    let level = |at: usize| {
        format!("def f{at}():\n    return {}\n", vec![format!("f{}()", at + 1); 8].join(" + "))
    };
    let functions: String = (0..10).map(level).collect();
    let findings = scan(
        "sandbox.py",
        &format!("{functions}def f10():\n    return []\n"),
        "*f0(), '--privileged'",
    );
    assert!(!findings.matching("unresolved").is_empty());
}

#[test]
fn many_branches_lose_no_grant() {
    let branch = |at: usize| format!("if (o.k{at}) a.push('-v', '/srv/{at}:/{at}');\n");
    let branches: String = (0..300).map(branch).collect();
    assert_eq!(
        scan("sandbox.ts", &format!("const a = [];\n{branches}"), "...a")
            .matching("host-path")
            .len(),
        300
    );
    let branch = |at: usize| format!("if o.k{at}:\n    a += ' -v /srv/{at}:/{at}'\n");
    let branches: String = (0..30).map(branch).collect();
    let source = format!("a = 'docker run'\n{branches}subprocess.run(a + ' b', shell=True)\n");
    assert_eq!(scan("sandbox.py", &source, "'--rm'").matching("host-path").len(), 30);
}

#[test]
fn a_launch_on_a_very_long_line_is_not_hidden() {
    let filler = "var a=function(b){return b+1};".repeat(2000);
    scan("sandbox.ts", &filler, "'--privileged'").one("privileged");
    assert_limit(&scan("sandbox.ts", &filler.repeat(40), "'--privileged'"), "unreadable-input");
}

#[test]
fn endless_alternatives_and_subclasses_are_cut_short() {
    let cases: String =
        (1..3000).map(|at| format!("elif o == {at}: a = '--pid=x{at}'\n")).collect();
    assert_limit(
        &scan("sandbox.py", &format!("if o == 0: a = '--rm'\n{cases}"), "a"),
        "unreadable-input",
    );
    let method = |at: usize| format!("    def m{at}(self): self.log('docker run')\n");
    let subclass = |at: usize| format!("class C{at}(Base): pass\n");
    let classes: String = (0..200).map(method).chain((0..2000).map(subclass)).collect();
    assert_limit(
        &scan("sandbox.py", &format!("class Base:\n{classes}"), "'--rm'"),
        "unreadable-input",
    );
}
