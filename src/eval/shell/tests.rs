use super::*;
use crate::model::FileId;

/// Records what the interpreter asks of the outside.
#[derive(Default)]
struct Recorder {
    files: Vec<(&'static str, &'static str)>,
    commands: Vec<String>,
    problems: Vec<String>,
}

impl System for Recorder {
    fn run(&mut self, call: &Call) -> Option<Child> {
        let words: Vec<String> = call.words.iter().map(shown).collect();
        let line = words.join(" ");
        if !self.commands.contains(&line) {
            self.commands.push(line);
        }
        None
    }

    fn source(&mut self, path: &str) -> Option<Text> {
        self.files.iter().find(|(name, _)| *name == path).map(|(_, content)| text(content))
    }

    fn list(&mut self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn written(&mut self, _: &str, _: &Field) -> Option<Field> {
        None
    }

    fn malformed(&mut self, _: Span, cause: String, _: &str, _: bool) {
        self.problems.push(cause);
    }

    fn steps(&self) -> usize {
        0
    }

    fn truncated(&mut self, _: Span, cause: String) {
        self.problems.push(cause);
    }

    fn over_limit(&mut self, _: Span, cause: String) {
        self.problems.push(cause);
    }
}

pub fn text(source: &str) -> Text {
    Text::known(source, Span::new(FileId(0), 0..source.len()))
}

/// A field with `<?>` for each unknown part.
pub fn shown(field: &Field) -> String {
    let text = field.to_text();
    text.parts().map(|(part, _, unknown)| if unknown.is_some() { "<?>" } else { part }).collect()
}

fn run_with(files: &[(&'static str, &'static str)], script: &str) -> Recorder {
    let mut recorder = Recorder { files: files.to_vec(), ..Recorder::default() };
    let script = text(script);
    Shell::new(&mut recorder, "", Some("bin/run"), &script.origin)
        .run_script(&script.clone().into());
    recorder
}

#[track_caller]
fn assert_runs(script: &str, expected: &[&str]) {
    let recorder = run_with(&[], script);
    assert_eq!(recorder.problems, Vec::<String>::new());
    assert_eq!(recorder.commands, expected);
}

#[test]
fn expansions_are_split_unless_quoted() {
    assert_runs("a='x  y'; go $a; go \"$a\"", &["go x y", "go x  y"]);
    assert_runs("a=(x 'y z'); a+=(w); go ${a[1]} \"${a[@]}\"", &["go y z x y z w"]);
}

#[test]
fn parameter_operators_edit_known_values() {
    assert_runs(
        "a=/x/y.tar.gz; go ${a##*/} ${a%.*} ${a/y/z}",
        &["go y.tar.gz /x/y.tar /x/z.tar.gz"],
    );
    assert_runs("go ${UNSET:-fallback} $UNSET/x", &["go fallback <?>/x"]);
}

#[test]
fn an_unknown_test_takes_both_branches() {
    assert_runs("if [ \"$1\" ]; then a=x; else a=y; fi; go $a", &["go x", "go y"]);
}

#[test]
fn a_known_test_takes_one_branch_but_a_default_takes_both() {
    assert_runs("a=1; if [ $a -lt 2 ]; then yes; else no; fi", &["yes"]);
    assert_runs("if [ ${A:-1} -lt 2 ]; then yes; else no; fi", &["yes", "no"]);
}

#[test]
fn a_test_narrows_the_variable_that_it_corrects() {
    assert_runs("d=; [ \"$1\" ] && d=a; [ -z \"$d\" ] && d=b; go $d", &["go b", "go a"]);
}

#[test]
fn locals_and_subshells_do_not_leak() {
    assert_runs("a=out; f() { local a=in; b=$1; }; f x; (a=sub); go $a $b", &["go out x"]);
}

#[test]
fn an_early_return_is_merged_with_the_end_of_the_function() {
    assert_runs("f() { a=x; [ \"$X\" ] && return; a=y; }; f; go $a", &["go x", "go y"]);
}

#[test]
fn an_option_loop_is_unrolled_over_known_arguments() {
    let script = "f() { while [ $# -gt 0 ]; do case $1 in -a) x=1;; -b) y=2;; esac; shift; done; }
        x=0; y=0; f -b; go $x $y";
    assert_runs(script, &["go 0 2"]);
}

#[test]
fn output_flows_through_substitutions_and_files() {
    assert_runs("printf '%s-%s' a b > f; go $(cat f) $(other)", &["other", "go a-b <?>"]);
}

#[test]
fn an_uncalled_function_gets_unknown_arguments() {
    assert_runs("f() { go \"$1\"; }", &["go <?>"]);
}

#[test]
fn a_sourced_file_is_found_beside_the_script() {
    let recorder = run_with(&[("bin/lib.sh", "a=x")], ". \"$(dirname \"$0\")/lib.sh\"; go $a");
    assert_eq!(recorder.commands, ["go x"]);
}

#[test]
fn lines_after_a_syntax_error_are_still_evaluated() {
    let recorder = run_with(&[], "a='\ngo on");
    assert_eq!(recorder.problems, ["no `'` closes this"]);
    assert_eq!(recorder.commands, ["go on"]);
}

#[test]
fn running_out_of_steps_is_reported_once() {
    let script = format!("a='{}'; {}", "x ".repeat(4000), "b=$a$a; c=($b);".repeat(2000));
    let problems = run_with(&[], &script).problems;
    assert_eq!(problems, ["following it takes more than the limit of 5000000 steps"]);
}
