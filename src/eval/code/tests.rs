//! Each test interprets a small program, and shows what reaches its calls of `sink`.

use std::fs;

use tempfile::TempDir;

use super::{Index, Language, Needs, Program, Reader, Spelling, Trace};
use crate::model::{Limit, Text};
use crate::repo::{Disk, Repo};

struct Plain;

impl Spelling for Plain {
    fn parameters(&self, _: &str) -> Option<&'static [&'static str]> {
        None
    }

    fn constant(&self, _: &str) -> Option<&'static str> {
        None
    }

    fn matters(&self, _: &str) -> bool {
        true
    }
}

/// The items that each call of `sink` receives. The first file holds the calls.
fn sinks(files: &[(&str, &str)]) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    let repo = Repo::new(Disk::new(folder.path().canonicalize().unwrap(), Vec::new(), false));
    let source = repo.open(files[0].0).unwrap();
    let language = Language::of(&source.path).unwrap();
    let seeds: Vec<usize> = source.text.match_indices("sink").map(|(at, _)| at).collect();
    let mut program = Program::new(Index::new(&repo, language, false), &source, &seeds).unwrap();

    loop {
        let (shown, needs) =
            read_sinks(&program.trace(Limit::count("it takes more than", 10_000, "steps")));
        if !program.follow(&needs) {
            return shown;
        }
    }
}

fn read_sinks(trace: &Trace) -> (Vec<String>, Needs) {
    let mut needs = trace.needs.clone();
    let mut shown = Vec::new();

    for run in trace.runs.iter().filter(|run| !run.has_caller) {
        for call in trace.calls(run).filter(|call| call.name() == "sink") {
            let mut reader = Reader::new(trace, &Plain, None, call.guard.clone());
            let items = call.arguments.iter().flat_map(|slot| reader.items(slot));
            let items =
                items.map(|item| item.values.iter().map(show).collect::<Vec<_>>().join("|"));
            shown.push(items.collect::<Vec<_>>().join(" "));
            needs.add(reader.needs);
        }
    }

    (shown, needs)
}

/// Unknown parts go in angle brackets, and conditions in square ones.
fn show(text: &Text) -> String {
    let mut shown = String::new();
    for (part, _, unknown) in text.parts() {
        match unknown {
            Some(_) => shown += &format!("<{}>", part.trim_matches(['{', '}'])),
            None => shown += part,
        }
    }
    for condition in text.origin.conditions() {
        shown += &format!("[{}]", condition.text.replace('`', ""));
    }
    shown
}

#[track_caller]
fn assert_sink(file: &str, text: &str, expected: &str) {
    assert_eq!(sinks(&[(file, text)]), [expected]);
}

#[test]
fn strings_are_built_in_every_language() {
    assert_sink(
        "a.py",
        "a = 'x'\nsink(f'{a}/{b}', '%s-%s' % (a, 1), '{0}{0}'.format(a))",
        "x/<b> x-1 xx",
    );
    assert_sink("a.ts", "const a = 'x'; sink(`${a}/${b}`, [a, 'y'].join(','))", "x/<b> x,y");
    assert_sink(
        "a.go",
        "package a\nimport \"fmt\"\nfunc F() { sink(fmt.Sprintf(\"%s:%d\", \"x\", 1)) }",
        "x:1",
    );
    assert_sink("a.rs", "fn f() { let a = \"x\"; sink(format!(\"{a}:{}\", 1)); }", "x:1");
}

#[test]
fn a_write_in_a_branch_keeps_its_condition() {
    let code = "def f(on):\n    a = ['x']\n    if on:\n        a.append('y')\n    sink(a)";
    assert_sink("a.py", code, "x y[on is set]");
}

#[test]
fn a_decided_branch_leaves_no_condition() {
    let code = "mode = 'a'\nv = 'yes' if mode == 'a' else 'no'\nsink(v)";
    assert_sink("a.py", code, "yes");
}

#[test]
fn a_repeated_test_has_one_outcome() {
    let code = "def f(on):\n    a = 'x' if on else 'y'\n    if on:\n        sink(a)";
    assert_sink("a.py", code, "x");
}

#[test]
fn code_after_an_early_return_is_conditional() {
    let code = "function g(off) { if (off) return []; return ['x']; }\nexport function f(off) { sink(...g(off)); }";
    assert_sink("a.ts", code, "x[off is not set]");
}

#[test]
fn items_that_every_return_gives_have_no_condition() {
    let code = "def g(on):\n    a = ['x']\n    if on:\n        return a\n    return a + ['y']\ndef f(on):\n    sink(*g(on))";
    assert_sink("a.py", code, "x y[on is not set]");
}

#[test]
fn a_loop_over_known_items_is_unrolled() {
    assert_sink("a.py", "a = []\nfor x in ['p', 'q']:\n    a += ['-', x]\nsink(a)", "- p - q");
}

#[test]
fn an_alias_sees_a_change_in_place_but_not_a_copy() {
    assert_sink("a.py", "a = ['x']\nb = a\na += ['y']\na = a + ['z']\nsink(b)", "x y");
}

#[test]
fn any_method_may_have_written_a_field() {
    let code = "class A:\n    def __init__(self):\n        self.a = ['x']\n    def add(self):\n        self.a.append('y')\n    def f(self):\n        sink(self.a)";
    assert_sink("a.py", code, "x y[add has been called]");
}

#[test]
fn an_import_is_followed_once_its_value_is_read() {
    let files = [
        ("a.ts", "import { X } from './index';\nsink(X);"),
        ("index.ts", "export * from './b';"),
        ("b.ts", "export const X = 'x';"),
    ];
    assert_eq!(sinks(&files), ["x"]);
}

#[test]
fn a_parameter_takes_its_callers_arguments() {
    let files = [("a.py", "def f(a):\n    sink(a)"), ("b.py", "from a import f\nf('x')")];
    assert_eq!(sinks(&files), ["x"]);
}

#[test]
fn recursion_gives_an_unknown() {
    assert_sink("a.py", "def f():\n    return ['x'] + f()\nsink(f())", "x <f(…)>");
}
