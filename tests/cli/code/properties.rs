//! What must hold for any launch, in every language.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::subsequence;

use crate::support::{Project, seeded};

const FLAGS: [[&str; 2]; 8] = [
    ["--privileged", "--rm"],
    ["--pid", "host"],
    ["--network", "none"],
    ["--cap-add", "SYS_ADMIN"],
    ["--cap-drop", "ALL"],
    ["-v", "/var/run/docker.sock:/s"],
    ["-v", "/srv/in:/in:ro"],
    ["-e", "GITHUB_TOKEN"],
];

/// A file with `STEPS` in its function, and four ways to add the words `A` and `B` to its argv.
const LANGUAGES: [(&str, &str, [&str; 4]); 4] = [
    (
        "sandbox.py",
        "import subprocess\ndef pair(a, b):\n    return [a, b]\ndef start(on):\n    args = ['docker', 'run']\nSTEPS\n    subprocess.run(args + ['a'])\n",
        [
            "    args += [A, B]",
            "    args.extend(pair(A, B))",
            "    if on:\n        args = [*args, A, B]",
            "    for word in (A, B):\n        args.append(word)",
        ],
    ),
    (
        "sandbox.ts",
        "const pair = (a, b) => [a, b];\nexport function start(on) {\nlet args = ['run'];\nSTEPS\nspawn('docker', [...args, 'a']);\n}\n",
        [
            "args.push(A, B);",
            "args = args.concat(pair(A, B));",
            "if (on) args = [...args, A, B];",
            "[A, B].forEach((word) => args.push(word));",
        ],
    ),
    (
        "sandbox.go",
        "package box\nfunc pair(a, b string) []string { return []string{a, b} }\nfunc Start(on bool) {\nargs := []string{\"run\"}\nSTEPS\nexec.Command(\"docker\", append(args, \"a\")...)\n}\n",
        [
            "args = append(args, A, B)",
            "args = append(args, pair(A, B)...)",
            "if on { args = append(args, A, B) }",
            "for _, word := range []string{A, B} { args = append(args, word) }",
        ],
    ),
    (
        "sandbox.rs",
        "fn pair(a: &str, b: &str) -> Vec<&str> { vec![a, b] }\npub fn start(on: bool) {\nlet mut args = vec![\"run\"];\nSTEPS\nCommand::new(\"docker\").args(&args).arg(\"a\").spawn();\n}\n",
        [
            "args.push(A); args.push(B);",
            "args.extend(pair(A, B));",
            "if on { args.extend_from_slice(&[A, B]); }",
            "for word in [A, B] { args.push(word); }",
        ],
    ),
];

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn an_argv_built_in_any_way_gives_the_findings_of_the_plain_command(
        flags in subsequence(FLAGS.to_vec(), 0..=FLAGS.len()).prop_shuffle(),
        ways in proptest::collection::vec(0..4_usize, FLAGS.len()),
    ) {
        let project = Project::new(&[]);
        project.write("sandbox.sh", format!("docker run {} a\n", flags.concat().join(" ")));
        for (file, template, steps) in LANGUAGES {
            let step = |([flag, value], way): (&[&str; 2], &usize)| {
                let (before, after) = steps[*way].split_once('A').unwrap();
                format!("{before}{flag:?}{}", after.replacen('B', &format!("{value:?}"), 1))
            };
            project.write(file, template.replace("STEPS", &flags.iter().zip(&ways).map(step).collect::<Vec<_>>().join("\n")));
        }
        let findings = project.scan(&["--strict"]);
        let found_in = |file: &str| -> BTreeSet<String> {
            let here = findings.0.iter().filter(|finding| finding["path"] == file);
            here.map(|finding| format!("{} {}", finding["rule"], finding["severity"])).collect()
        };
        prop_assert!(!found_in("sandbox.sh").is_empty());
        for (file, ..) in LANGUAGES {
            prop_assert_eq!(found_in(file), found_in("sandbox.sh"), "{}", project.read(file));
        }
    }
}
