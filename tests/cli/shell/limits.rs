//! Scripts that would take for ever end as a finding, beside what was read before.

use crate::support::{Findings, Project};

fn scan(path: &str, text: &str) -> Findings {
    Project::new(&[(path, text)]).scan(&[])
}

#[track_caller]
fn assert_stops_at_a_limit(path: &str, text: &str) {
    let findings = scan(path, text);
    let stops = [findings.matching("unreadable-input"), findings.matching("unresolved")].concat();
    let names_limit =
        stops.iter().any(|finding| finding["message"].as_str().unwrap().contains("limit"));
    assert!(names_limit, "{}: {stops:#?}", &text[..60]);
}

fn numbered(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|n| line(n, n - 1) + "\n").collect()
}

#[test]
fn a_value_that_doubles() {
    assert_stops_at_a_limit(
        "a.sh",
        &format!("A=-it\n{}docker run $A a", "A=\"$A $A\"\n".repeat(80)),
    );
    assert_stops_at_a_limit(
        "a.sh",
        &format!("A=(-it)\n{}docker run ${{A[@]}} a", "A+=(\"${A[@]}\")\n".repeat(80)),
    );
    let make = numbered(80, |n, before| format!("A{n} = $(A{before}) $(A{before})"));
    assert_stops_at_a_limit("Makefile", &format!("A0 = -it\n{make}all:\n\tdocker run $(A80) a"));
    let just = numbered(80, |n, before| format!("a{n} := a{before} + a{before}"));
    assert_stops_at_a_limit(
        "justfile",
        &format!("a0 := ' -it'\n{just}all:\n  docker run {{{{a80}}}} a"),
    );
    assert_stops_at_a_limit(
        "a.ps1",
        &format!("$a = '-it'\n{}docker run $a a", "$a = \"$a $a\"\n".repeat(80)),
    );
    assert_stops_at_a_limit(
        "a.bat",
        &format!("set A=-it\n{}docker run %A% a", "set A=%A% %A%\n".repeat(80)),
    );
}

#[test]
fn calls_that_double() {
    let functions = numbered(60, |n, before| format!("f{n}() {{ f{before}; f{before}; }}"));
    assert_stops_at_a_limit("a.sh", &format!("f0() {{ docker run a; }}\n{functions}f60"));
}

#[test]
fn helpers_without_effect_do_not_use_up_the_limit() {
    let helpers =
        numbered(30, |n, before| format!("log{n}() {{ log{before} \"$1\"; log{before} \"$1\"; }}"));
    let findings = scan(
        "a.sh",
        &format!("log0() {{ echo \"$1\"; }}\n{helpers}log30 a\ndocker run --privileged a"),
    );
    findings.one("privileged");
    findings.assert_none(&["unreadable-input"]);
}

#[test]
fn deep_nesting() {
    for (open, close) in
        [("$(", ")"), ("( ", " )"), ("if x; then ", "; fi"), ("\"${a:-", "}\""), ("eval ", "")]
    {
        assert_stops_at_a_limit(
            "a.sh",
            &format!("{}docker run a{}", open.repeat(600), close.repeat(600)),
        );
    }
}

#[test]
fn recursion_and_endless_loops_are_followed_once() {
    let findings =
        scan("a.sh", "f() { g; }\ng() { f; while true; do docker run --privileged a; done; }\nf");
    findings.one("privileged");
    findings.assert_none(&["unreadable-input"]);
}

#[test]
fn a_long_array_is_read_to_its_end() {
    let variables = numbered(3000, |n, _| format!("-e V{n}=1"));
    scan("a.sh", &format!("args=(\n{variables}--privileged)\ndocker run \"${{args[@]}}\" a"))
        .one("privileged");
}
