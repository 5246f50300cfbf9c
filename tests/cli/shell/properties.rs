//! What holds for any script.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{Project, seeded};

/// Each runs the statement that stands for `@`.
const FRAMES: [&str; 14] = [
    "if [ -n \"$A\" ]; then\n@\nfi",
    "if grep -q a b; then :; else\n@\nfi",
    "for x in a b; do\n@\ndone",
    "while read -r line; do\n@\ndone < list",
    "case $MODE in a|b)\n@\n;; esac",
    "{\n@\n} 2>&1 | tee log",
    "(\n@\n) &",
    "out=$(\n@\n)",
    "echo \"$(\n@\n)\"",
    "cat <(\n@\n)",
    "start() {\n@\n}\nstart",
    "test -d x && {\n@\n}",
    "cat <<EOF\nit's \"text\nEOF\n@",
    "# don't\n@\necho '#' \\' \"'\"",
];
const TOKENS: [&str; 44] = [
    "docker run ",
    "-v ",
    "/:/h ",
    "a",
    " ",
    "\n",
    "\\",
    "'",
    "\"",
    "`",
    "$",
    "$(",
    "${",
    "$((",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "[[ ",
    " ]]",
    "<<",
    "<",
    ">",
    "|",
    "&",
    ";",
    "=",
    "#",
    "%",
    ":",
    "@",
    "é",
    "if ",
    "then ",
    "case ",
    " in ",
    "for ",
    "do ",
    "eval ",
    "\t",
    "{{",
    "}}",
];
const FILES: [&str; 6] = ["sh", "mk", "just", "ps1", "bat", "service"];

/// One file for each text, since a scan of many costs little more than a scan of one.
fn project(texts: impl Iterator<Item = (String, String)>) -> Project {
    let project = Project::new(&[]);
    texts.for_each(|(path, text)| project.write(&path, text));
    project
}

/// `word`, with each character quoted in the way that `styles` picks.
fn quoted(word: &str, styles: &[u8]) -> String {
    let quote = |(letter, style): (char, &u8)| match style {
        0 => format!("'{letter}'"),
        1 => format!("\"{letter}\""),
        2 => format!("\\{letter}"),
        3 => format!("$'{letter}'"),
        4 => format!("{letter}\\\n"),
        _ => letter.to_string(),
    };
    word.chars().zip(styles.iter().cycle()).map(quote).collect()
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_launch_is_found_on_its_line_inside_any_statements(
        nests in prop::collection::vec(prop::collection::vec(select(&FRAMES[..]), 0..6), 20),
    ) {
        let launch = "docker run --privileged a\necho docker run --pid=host a";
        let nest = |frames: &Vec<&str>| frames.iter().fold(launch.to_owned(), |inner, frame| frame.replace('@', &inner));
        let texts: Vec<String> = nests.iter().map(nest).collect();
        let findings = project(texts.iter().enumerate().map(|(n, text)| (format!("{n}.sh"), text.clone()))).scan(&[]);
        findings.assert_none(&["unreadable-input"]);
        // Deep inside substitutions, the printed line may be sighted. It is never traced.
        for printed in findings.matching("host-namespace") {
            prop_assert_eq!(&printed["certainty"], "sighted");
        }
        for (n, text) in texts.iter().enumerate() {
            let own = findings.matching("privileged").into_iter().filter(|finding| finding["path"] == format!("{n}.sh"));
            let lines: Vec<_> = own.map(|finding| finding["line"].clone()).collect();
            prop_assert_eq!(lines, [text.lines().position(|line| line.starts_with("docker")).unwrap() + 1], "{}", text);
        }
    }

    #[test]
    fn quoting_does_not_change_a_word(styles in prop::collection::vec(prop::collection::vec(0..7_u8, 1..9), 20)) {
        let line = |styles: &Vec<u8>| format!("docker run {} {} a\n", quoted("-v", styles), quoted("/srv/x:/x", styles));
        let workloads = project([("a.sh".to_owned(), styles.iter().map(line).collect())].into_iter()).inventory(&[]);
        let paths: Vec<_> = workloads.iter().map(|workload| &workload["mounts"][0]["host_path"]).collect();
        prop_assert_eq!(paths, ["/srv/x"; 20]);
    }

    #[test]
    fn no_text_makes_a_reader_fail(soups in prop::collection::vec(prop::collection::vec(select(&TOKENS[..]), 0..40), 30)) {
        let texts = soups.iter().enumerate().flat_map(|(n, soup)| {
            FILES.map(|ending| (format!("{n}.{ending}"), format!("ExecStart=docker run a\nall:\n\t{}", soup.concat())))
        });
        for finding in project(texts).scan(&[]).matching("unreadable-input") {
            let message = finding["message"].as_str().unwrap();
            prop_assert!(message.contains("not valid shell") || message.contains("limit"), "{}", finding);
        }
    }
}
