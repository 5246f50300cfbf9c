//! Files that would take for ever end as a finding that names the limit.

use crate::support::Project;

const USE: &str = "resource \"docker_container\" \"a\" {\n image = \"a\"\n env = local.last\n}\n";

#[track_caller]
fn assert_stops(path: &str, text: &str, cause: &str) {
    let findings = Project::new(&[(path, text)]).scan(&[]);
    let stops = [findings.matching("unreadable-input"), findings.matching("unresolved")].concat();
    let names_cause = stops.iter().any(|stop| stop["message"].as_str().unwrap().contains(cause));
    assert!(names_cause, "{stops:#?}");
}

/// Locals of which each is `step` with `@` standing for the one before.
fn chain(length: usize, step: &str) -> String {
    let line = |n: usize| format!("a{n} = {}\n", step.replace('@', &format!("local.a{}", n - 1)));
    let lines: String = (1..=length).map(line).collect();
    format!("locals {{\na0 = \"xx\"\n{lines}last = local.a{length}\n}}\n{USE}")
}

#[test]
fn a_value_that_doubles() {
    assert_stops("main.tf", &chain(80, "[@, @]"), "limit of");
    assert_stops("main.tf", &chain(80, "\"${@}${@}\""), "limit of");
}

#[test]
fn a_long_chain_of_locals() {
    assert_stops("main.tf", &chain(600, "@"), "limit of 500");
}

#[test]
fn deep_nesting() {
    let value = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    assert_stops("main.tf", &format!("locals {{ last = {value} }}\n{USE}"), "nesting");
}

#[test]
fn a_module_that_calls_itself() {
    let call = |name| format!("module \"{name}\" {{ source = \"./\" }}\n");
    assert_stops("main.tf", &call("a"), "limit of 16");
    assert_stops("main.tf", &["a", "b", "c", "d"].map(call).concat(), "MiB");
}
