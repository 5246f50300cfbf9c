//! What holds for any expression.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{Project, seeded};

/// Each gives the value that stands for `@`, on one branch at least.
const HCL_FRAMES: [&str; 12] = [
    "(@)",
    "\"${@}\"",
    "[@][0]",
    "{ a = @ }.a",
    "(true ? @ : \"\")",
    "(some.thing ? \"\" : @)",
    "try({}.missing, @)",
    "coalesce(null, @)",
    "lookup(merge({ a = \"\" }, { a = @ }), \"a\")",
    "[for x in [@] : x if x != null][0]",
    "join(\"\", concat([], [@]))",
    "jsondecode(jsonencode([@]))[0]",
];
const JINJA_FRAMES: [&str; 7] = [
    "(@)",
    "[@][0]",
    "({'a': @ }).a",
    "(@ if thing else '')",
    "(missing | default(@))",
    "('' ~ @)",
    "(false | ternary('', @))",
];
const TOKENS: [&str; 30] = [
    "{{", "}}", "{%", "%}", "${", "%{", "~", "{", "}", "[", "]", "(", ")", "'", "\"", ".", ",",
    ":", "|", "?", " if ", " else ", " for ", " in ", "endif", "a", "é", "0", "\n", "*",
];

fn framed(frames: &[&str], seed: &str) -> String {
    frames.iter().fold(seed.to_owned(), |inner, frame| frame.replace('@', &inner))
}

fn files(hcl: &str, jinja: &str) -> Project {
    let resource = format!("resource \"docker_container\" \"a\" {{\n pid_mode = {hcl}\n}}\n");
    let task = serde_json::json!([{ "docker_container": { "name": "b", "pid_mode": jinja } }]);
    Project::new(&[("main.tf", &resource), ("tasks/main.yml", &task.to_string())])
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_grant_is_found_through_any_expression(
        hcl in prop::collection::vec(select(&HCL_FRAMES[..]), 0..5),
        jinja in prop::collection::vec(select(&JINJA_FRAMES[..]), 0..5),
    ) {
        let jinja = format!("{{{{ {} }}}}", framed(&jinja, "'host'"));
        let findings = files(&framed(&hcl, "\"host\""), &jinja).scan(&[]);

        findings.one("host-namespace@a");
        findings.one("host-namespace@b");
    }

    #[test]
    fn no_text_breaks_a_reader(tokens in prop::collection::vec(select(&TOKENS[..]), 0..24)) {
        let text = tokens.concat();
        let run = files(&format!("<<END\n{text}\nEND"), &text).run(&["scan"]);

        prop_assert!(run.code <= 1 && !run.stdout.contains("fault of cagelint"), "{}", run.stdout);
    }
}
